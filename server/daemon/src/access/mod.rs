//! Decides who a token belongs to, and keeps the named tokens.
//!
//! The store has every token ever made, as a hash, and memory mirrors it. Tokens are random and
//! long, so a fast hash hides them as well as a slow one would.

mod admin_token;
mod caller;

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::SystemTime;

use base64::prelude::*;
use parking_lot::{Mutex, RwLock};
use ring::digest::{SHA256, digest};
use voxhold_store::{Batch, Key, Store, records};
use voxhold_world::{Worlds, check_name};

use crate::{Config, DEFAULT_WORLD, Error};
pub use caller::Role;
pub(crate) use caller::{Caller, Denial};

/// The authors and names that no named token may have.
const ADMIN: (u32, &str) = (0, "admin");
const ANONYMOUS: (u32, &str) = (1, "anonymous");
/// Live tokens. Each is in memory, at about 500 bytes.
const TOKENS: usize = 1 << 20;
const TOKEN_BYTES: usize = 24;

/// The tokens that the server accepts.
pub(crate) struct Access {
    admin_token: String,
    anonymous: Option<Caller>,
    default_rate: u32,
    known: RwLock<Known>,
    /// Held while a token is made or revoked, so that no request waits for the disk.
    writer: Mutex<()>,
    worlds: Arc<Worlds>,
}

/// What a new token may do.
pub(crate) struct Grant {
    pub name: String,
    pub role: Role,
    pub world: Option<String>,
    pub rate: Option<u32>,
}

/// Why a token wasn't made or revoked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TokenError {
    #[error("there is no token named {0:?}")]
    Unknown(String),
    #[error("a token named {0:?} exists. Revoke it first, or choose another name")]
    Taken(String),
    #[error(
        "the name {0:?} is the server's own: see admin.token, and the setting access.anonymous"
    )]
    Reserved(String),
    #[error("the server has {TOKENS} tokens, which is the limit. Revoke some")]
    TooMany,
    #[error(transparent)]
    World(#[from] voxhold_world::Error),
}

#[derive(Default)]
struct Known {
    /// The live tokens, by hash.
    callers: HashMap<[u8; 32], Caller>,
    /// Every named token, by number.
    records: HashMap<u32, records::Token>,
    /// The numbers of all that had each name. Only the last can be live.
    numbers: BTreeMap<String, Vec<u32>>,
}

impl Access {
    /// Reads the named tokens from the store, and the admin's from the data folder.
    pub fn open(config: &Config, worlds: Arc<Worlds>) -> Result<Self, Error> {
        let admin_token = admin_token::read_or_create(&config.store.folder)?;
        let (settings, default_rate) = (&config.access, config.access.requests_per_second);
        let anonymous = settings.anonymous.role().map(|role| {
            let world = settings.anonymous_world.clone();
            Caller::new(ANONYMOUS, role, world, NonZeroU32::new(default_rate))
        });
        let mut known = Known::default();
        known.callers.insert(hash(&admin_token), Caller::new(ADMIN, Role::Admin, None, None));
        load(&**worlds.store(), &mut known, default_rate).map_err(voxhold_world::Error::from)?;
        let (known, writer) = (known.into(), Mutex::default());
        Ok(Self { admin_token, anonymous, default_rate, known, writer, worlds })
    }

    pub fn admin_token(&self) -> &str {
        &self.admin_token
    }

    /// Whose token this is. No token at all, or the word `anonymous`, asks for anonymous access.
    pub fn authenticate(&self, token: &str) -> Result<Caller, Denial> {
        if token.is_empty() || token == ANONYMOUS.1 {
            return self.anonymous.clone().ok_or(Denial::NoToken);
        }
        self.known.read().callers.get(&hash(token)).cloned().ok_or(Denial::UnknownToken)
    }

    /// Whether the token with this number has the role admin.
    pub fn is_admin(&self, author: u32) -> bool {
        let role = self.known.read().records.get(&author).map(|token| Role::stored(token.role));
        author == ADMIN.0 || role == Some(Role::Admin)
    }

    /// The name of an edit's author, even if its token has been revoked. A world that was restored
    /// from another server has authors that this one doesn't know, and those show as `#NUMBER`.
    pub fn name_of(&self, author: u32) -> String {
        let own = [ADMIN, ANONYMOUS].into_iter().find(|&(number, _)| number == author);
        let named = || self.known.read().records.get(&author).map(|token| token.name.clone());
        own.map(|(_, name)| name.into()).or_else(named).unwrap_or_else(|| format!("#{author}"))
    }

    /// The authors that [`Access::name_of`] gives this name, oldest first. Never none.
    pub fn numbers_of(&self, name: &str) -> Result<Vec<u32>, TokenError> {
        let own = [ADMIN, ANONYMOUS].into_iter().find(|&(_, own)| own == name);
        let number = own.map(|(number, _)| number).or_else(|| name.strip_prefix('#')?.parse().ok());
        let numbers = number.map(|number| vec![number]);
        let numbers = numbers.or_else(|| self.known.read().numbers.get(name).cloned());
        numbers.ok_or_else(|| TokenError::Unknown(name.into()))
    }

    /// The author that now goes by this name.
    pub fn live_number_of(&self, name: &str) -> Result<u32, TokenError> {
        let own = [ADMIN, ANONYMOUS].into_iter().find(|&(_, own)| own == name);
        let number = own.map(|(number, _)| number).or_else(|| Some(self.live(name)?.number));
        number.ok_or_else(|| TokenError::Unknown(name.into()))
    }

    /// Every named token, revoked ones too, in order of name.
    pub fn list(&self) -> Vec<records::Token> {
        let known = self.known.read();
        known.numbers.values().flatten().map(|number| known.records[number].clone()).collect()
    }

    /// Durably makes a token, and returns its secret, which is kept nowhere.
    pub fn create(&self, grant: Grant) -> Result<(records::Token, String), TokenError> {
        let Grant { name, role, world, rate } = grant;
        check_name("token", &name)?;
        check_unreserved(&name)?;
        // The default world comes with the first start, and tokens may be made before that.
        if let Some(world) = world.as_deref().filter(|&world| world != DEFAULT_WORLD) {
            self.worlds.get(world)?;
        }
        let _writer = self.writer.lock();
        if self.live(&name).is_some() {
            return Err(TokenError::Taken(name));
        } else if self.known.read().callers.len() > TOKENS {
            return Err(TokenError::TooMany);
        }
        self.worlds.store().writable().map_err(voxhold_world::Error::from)?;
        let secret = new_token();
        let token = records::Token {
            number: self.unused_number(),
            name,
            role: role as u8,
            world,
            rate,
            hash: hash(&secret),
            created_ms: now_ms(),
            revoked_ms: None,
        };
        self.save(&token)?;
        tracing::info!(name = token.name, %role, world = token.world, "made a token");
        Ok((token, secret))
    }

    /// Durably revokes a token, which ends its connections.
    pub fn revoke(&self, name: &str) -> Result<records::Token, TokenError> {
        check_unreserved(name)?;
        let _writer = self.writer.lock();
        let token = self.live(name).ok_or_else(|| TokenError::Unknown(name.into()))?;
        let token = records::Token { revoked_ms: Some(now_ms()), ..token };
        self.save(&token)?;
        tracing::info!(name, "revoked a token");
        Ok(token)
    }

    fn live(&self, name: &str) -> Option<records::Token> {
        let known = self.known.read();
        let last = &known.records[known.numbers.get(name)?.last()?];
        last.revoked_ms.is_none().then(|| last.clone())
    }

    /// Random, so that a world restored into another store never takes a stranger for one of its
    /// authors or owners, and so that nodes which share a store need no counter.
    fn unused_number(&self) -> u32 {
        loop {
            let number = getrandom::u32().expect("the system has a source of randomness");
            if number > ANONYMOUS.0 && !self.known.read().records.contains_key(&number) {
                return number;
            }
        }
    }

    fn save(&self, token: &records::Token) -> Result<(), voxhold_world::Error> {
        let mut batch = Batch::default();
        batch.put(Key::token(token.number), token);
        self.worlds.store().commit(&batch)?;
        self.known.write().take_in(token.clone(), self.default_rate);
        Ok(())
    }
}

impl Known {
    /// Brings memory up to a stored record. Doing so twice changes nothing.
    fn take_in(&mut self, token: records::Token, default_rate: u32) {
        if token.revoked_ms.is_some() {
            self.callers.remove(&token.hash).inspect(|caller| caller.revoked.cancel());
        } else {
            let rate = NonZeroU32::new(token.rate.unwrap_or(default_rate));
            let (role, world) = (Role::stored(token.role), token.world.clone());
            let caller = || Caller::new((token.number, &token.name), role, world, rate);
            self.callers.entry(token.hash).or_insert_with(caller);
        }
        if !self.records.contains_key(&token.number) {
            self.numbers.entry(token.name.clone()).or_default().push(token.number);
        }
        self.records.insert(token.number, token);
    }
}

fn load(store: &dyn Store, known: &mut Known, rate: u32) -> Result<(), voxhold_store::Error> {
    let mut tokens: Vec<records::Token> = store.records(Key::tokens()).collect::<Result<_, _>>()?;
    tokens.sort_by_key(|token| (token.revoked_ms.is_none(), token.created_ms));
    tokens.into_iter().for_each(|token| known.take_in(token, rate));
    Ok(())
}

fn check_unreserved(name: &str) -> Result<(), TokenError> {
    match [ADMIN, ANONYMOUS].iter().any(|(_, own)| own.eq_ignore_ascii_case(name)) {
        true => Err(TokenError::Reserved(name.into())),
        false => Ok(()),
    }
}

/// The prefix lets scanners and people tell what a leaked token is, and keeps a `-` from leading.
fn new_token() -> String {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    format!("vxh_{}", BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

fn hash(token: &str) -> [u8; 32] {
    digest(&SHA256, token.as_bytes()).as_ref().try_into().expect("SHA-256 gives 32 bytes")
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
