//! Who is playing, and what is kept of them between visits.

use std::collections::VecDeque;

use voxhold_rules::limits::NAME_CHARS;
use voxhold_rules::message::{Kind, ToClient};
use voxhold_rules::motion::{Body, Input, Terrain};
use voxhold_rules::{Inventory, Mode, Stack};
use voxhold_space::{Handle, Point, VOXEL};
use voxhold_voxel::Pos;
use voxhold_world::{Error, ErrorKind};

use crate::commit::{Change, decode, encode, on_the_wire};
use crate::mining::Mining;
use crate::{ClientId, Game, conflict, forbidden, limits};

pub(crate) const SHELF: &str = "game.players";
/// What a newcomer to a creative world holds.
const STARTER: [&str; 9] =
    ["stone", "dirt", "planks", "log", "brick", "glass", "sand", "stone_slab", "torch"];
/// How far from the spawn point a place with room is looked for.
const SPAWN_REACH: i64 = 16;

/// What a token may do. Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Moves and chats.
    Viewer,
    /// Also mines, places and handles items.
    Builder,
    /// Also commands other players, and does in survival what a builder does in creative.
    Admin,
}

/// Who asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rights {
    /// The author of their edits. A player's name is its own only together with this.
    pub author: u32,
    /// What they may do.
    pub role: Role,
}

/// The author, then the name in lower case.
pub(crate) type PlayerKey = Vec<u8>;
pub(crate) type Saved = (Point, Inventory);

pub(crate) struct Player {
    pub client: ClientId,
    pub rights: Rights,
    pub name: String,
    pub key: PlayerKey,
    pub handle: Handle,
    pub body: Body,
    pub saved_at: Point,
    /// The number of the first of `inputs`.
    pub next_input: u64,
    pub inputs: VecDeque<Input>,
    /// The last input that was used.
    pub input: Input,
    /// Ticks that have passed and that no input has used.
    pub credit: u32,
    /// Ticks for which it has fallen as fast as can be.
    pub plunge: u32,
    pub mining: Mining,
    pub inventory: Inventory,
}

impl Rights {
    /// Those of the server's own admin token.
    pub const ADMIN: Self = Self { author: 0, role: Role::Admin };

    pub(crate) fn check(self, needed: Role) -> Result<(), Error> {
        if self.role >= needed {
            return Ok(());
        }
        let [needed, held] = [needed, self.role].map(|role| format!("{role:?}").to_lowercase());
        Err(forbidden(format!("this needs the role {needed}, and the token has the role {held}")))
    }
}

impl Game {
    /// The names of those who are playing, in order.
    pub fn players(&self) -> Vec<&str> {
        let mut names: Vec<&str> =
            self.players.iter().flatten().map(|player| &*player.name).collect();
        names.sort_unstable();
        names
    }

    /// What a player who is playing has.
    pub fn inventory(&self, name: &str) -> Option<&Inventory> {
        self.seat_of(name).ok().map(|seat| &self.player(seat).inventory)
    }

    pub(crate) fn join(&mut self, client: ClientId, rights: Rights, name: &str) {
        self.leave(client.seat);
        let paid = self.entities.audience.spend(client.seat, limits::JOIN_COST);
        if let Err(error) = paid.and_then(|()| self.admit(client, rights, name.trim())) {
            self.dismiss(client.seat, &error);
        }
    }

    /// Takes the player out of a seat, if it has one.
    pub(crate) fn leave(&mut self, seat: usize) {
        let Some(player) = self.players[seat].take() else { return };
        self.names.remove(&player.name.to_lowercase());
        self.entities.audience.set_view(seat, None);
        self.entities.remove(player.handle);
        for request in player.mining.unanswered() {
            self.answer(player.client, request, Err(conflict("the player has left")));
        }
        // Anyone may be let in to view, and mustn't be able to fill the disk with names.
        if player.rights.role > Role::Viewer || player.inventory.iter().next().is_some() {
            let (saved, mut change) = ((player.body.at, player.inventory), Change::default());
            change.records.put(SHELF, player.key.clone(), encode(&saved));
            self.leaves += 1;
            change.notice.stored = Some((player.key.clone(), self.leaves));
            self.away.insert(player.key, (self.leaves, saved));
            // If the store refuses, only the position is new, and `away` keeps it.
            _ = self.commit(change);
        }
    }

    pub(crate) fn seat_of(&self, name: &str) -> Result<usize, Error> {
        let unknown =
            || Error::Refused(ErrorKind::NotFound, format!("nobody named {name:?} is playing"));
        self.names.get(&name.to_lowercase()).copied().ok_or_else(unknown)
    }

    pub(crate) fn player(&self, seat: usize) -> &Player {
        self.players[seat].as_ref().expect("the seat has a player")
    }

    pub(crate) fn player_mut(&mut self, seat: usize) -> &mut Player {
        self.players[seat].as_mut().expect("the seat has a player")
    }

    /// The nearest place to `wanted` that exists and has room. `None` asks for the spawn point.
    pub(crate) fn place_near(&self, wanted: Option<Point>) -> Result<Point, Error> {
        let topology = self.voxels.topology();
        let mut wanted = wanted.unwrap_or_else(|| topology.floor(self.world.spawn()));
        if self.check_room(wanted, None).is_ok() {
            return Ok(wanted);
        } else if self.world.layout().sparse {
            let geometry = self.world.geometry();
            let site = voxhold_space::Site { placement: Default::default(), ..geometry.site() };
            let closest = site.closest((wanted + Point::new(0, VOXEL / 2, 0)).to_voxels());
            wanted =
                topology.floor(closest.ok_or_else(|| conflict("this world has no voxels yet"))?.0);
        }
        let (middle, span) = (topology.voxel_of(wanted), -SPAWN_REACH..=SPAWN_REACH);
        let mut steps: Vec<Pos> =
            span.clone().flat_map(|x| span.clone().map(move |z| Pos::new(x, 0, z))).collect();
        steps.sort_by_key(|step| step.x * step.x + step.z * step.z);
        let mut places = steps.into_iter().map(|step| topology.floor(middle + step));
        places
            .find(|&at| self.check_room(at, None).is_ok())
            .ok_or_else(|| conflict("there is no room"))
    }

    fn admit(&mut self, client: ClientId, rights: Rights, name: &str) -> Result<(), Error> {
        check_name(name)?;
        if let Ok(other) = self.seat_of(name) {
            if self.player(other).rights.author != rights.author {
                return Err(conflict(format!("somebody named {name:?} is playing already")));
            }
            self.leave(other);
            self.dismiss(other, &conflict("this player has joined from somewhere else"));
        }
        let key = [&rights.author.to_be_bytes(), name.to_lowercase().as_bytes()].concat();
        let saved: Option<Saved> = match self.away.get(&key) {
            Some((_, saved)) => Some(saved.clone()),
            None => {
                self.world.record(SHELF, &key)?.map(|bytes| decode(SHELF, &bytes)).transpose()?
            }
        };
        let (at, inventory) = saved.unzip();
        let body = Body::at(self.place_near(at).or_else(|_| self.place_near(None))?);
        let inventory = inventory.unwrap_or_else(|| self.starter(rights));

        let (seat, entity, rules) = (client.seat, self.entities.next_id, self.rules());
        let (topology, absent) = (self.voxels.topology(), self.world.absent());
        let audience = &mut self.entities.audience;
        audience.send(seat, &ToClient::Joined { entity, body, topology, absent });
        audience.send(seat, &ToClient::Inventory(inventory.clone().into()));
        for (name, area) in self.voxels.blockers.iter() {
            audience.send(seat, &crate::fixtures::blocker_news(name, Some(area)));
        }
        audience.send(seat, &rules);
        self.names.insert(name.to_lowercase(), seat);
        self.players[seat] = Some(Player {
            handle: self.entities.insert(entity, body.at, Kind::Player(name.into())),
            name: name.into(),
            saved_at: body.at,
            next_input: 0,
            inputs: VecDeque::new(),
            input: Input::default(),
            credit: 0,
            plunge: 0,
            mining: Mining::default(),
            client,
            rights,
            key,
            body,
            inventory,
        });
        self.follow_body(seat);
        Ok(())
    }

    fn starter(&self, rights: Rights) -> Inventory {
        let (content, mut inventory) = (self.library.content(), Inventory::default());
        if self.settings.mode == Mode::Creative && rights.role > Role::Viewer {
            let known = STARTER.into_iter().filter(|item| content.item(item).is_some());
            known.for_each(|item| _ = inventory.add(Stack::new(item, 1), content));
        }
        inventory
    }

    fn dismiss(&mut self, seat: usize, error: &Error) {
        let (code, reason) = on_the_wire(error);
        self.entities.audience.send(seat, &ToClient::Left { code, reason });
    }
}

fn check_name(name: &str) -> Result<(), Error> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    if is_plain && name.starts_with(char::is_alphabetic) && name.chars().count() <= NAME_CHARS {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a player's name is 1 to {NAME_CHARS} letters, digits, '-', '_' or '.', and starts with a letter"
    )))
}
