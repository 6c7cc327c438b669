//! What one token may do, and how fast. HTTP and the game port both ask here.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

/// A token that has been idle may spend this many seconds' worth of requests at once.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(5).unwrap();

/// How much a token may do. Each role includes those before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads, queries and watches.
    Viewer = 0,
    /// Also edits, and adds materials.
    Builder = 1,
    /// Also runs the server, or its one world.
    Admin = 2,
}

/// Whoever presented a valid token. All of one token's callers share its rate limit.
#[derive(Clone)]
pub(crate) struct Caller(Arc<Rights>);

pub(crate) struct Rights {
    /// The token's number, which history and retry ids go by.
    pub author: u32,
    pub name: String,
    pub role: Role,
    /// The only world that it is for.
    pub world: Option<String>,
    /// Cancelled once the token is revoked.
    pub revoked: CancellationToken,
    limit: Option<(NonZeroU32, DefaultDirectRateLimiter)>,
}

/// Why a caller is turned away.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Denial {
    #[error("this needs a token")]
    NoToken,
    #[error("the server doesn't know this token")]
    UnknownToken,
    #[error("the token has been revoked")]
    Revoked,
    #[error("this needs the role {needed}, and the token has the role {held}")]
    Role { needed: Role, held: Role },
    #[error("the token is only for the world {0:?}")]
    World(String),
    #[error("the token is past its limit of {per_second} requests a second. Slow down")]
    Rate { per_second: NonZeroU32, wait: Duration },
}

impl Caller {
    pub(super) fn new(
        (author, name): (u32, &str),
        role: Role,
        world: Option<String>,
        per_second: Option<NonZeroU32>,
    ) -> Self {
        let limit = per_second.map(|rate| {
            let quota = Quota::per_second(rate).allow_burst(rate.saturating_mul(BURST_SECONDS));
            (rate, RateLimiter::direct(quota))
        });
        let revoked = CancellationToken::new();
        Self(Arc::new(Rights { author, name: name.into(), role, world, revoked, limit }))
    }

    /// Whether the caller may know of this world.
    pub fn sees(&self, world: &str) -> bool {
        self.world.as_deref().is_none_or(|own| own == world)
    }

    /// Whether this is a named token, as only those can be revoked.
    pub fn is_revocable(&self) -> bool {
        self.author > super::ANONYMOUS.0
    }

    /// Checks that the caller has the role `needed` in `world`, or with `None` in all worlds. The
    /// answer is the same whether or not that world exists.
    pub fn check(&self, needed: Role, world: Option<&str>) -> Result<(), Denial> {
        let denial = match &self.world {
            Some(own) if world != Some(own) => Denial::World(own.clone()),
            _ if self.role < needed => Denial::Role { needed, held: self.role },
            _ => return Ok(()),
        };
        Err(if self.author == super::ANONYMOUS.0 { Denial::NoToken } else { denial })
    }

    /// Counts one request against the rate limit, unless it is past it.
    pub fn spend(&self) -> Result<(), Denial> {
        let Some((per_second, limiter)) = &self.limit else { return Ok(()) };
        limiter.check().map_err(|until| {
            let wait = until.wait_time_from(limiter.clock().now());
            Denial::Rate { per_second: *per_second, wait }
        })
    }
}

impl Deref for Caller {
    type Target = Rights;

    fn deref(&self) -> &Rights {
        &self.0
    }
}

impl Role {
    /// The role with this number in the store. A number that isn't known gives the least.
    pub(crate) fn stored(number: u8) -> Self {
        *Self::value_variants().get(usize::from(number)).unwrap_or(&Self::Viewer)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no role is hidden").get_name())
    }
}
