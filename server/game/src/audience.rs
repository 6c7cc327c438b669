//! What each client is sent next, and who sees which chunk. A message is encoded once for them all.

use foldhash::HashMap;
use voxhold_rules::limits::DATAGRAM_BYTES;
use voxhold_rules::message::{self, ToClient, view_around};
use voxhold_voxel::{ChunkBox, ChunkPos};
use voxhold_world::{Error, ErrorKind};

use crate::{Rights, limits};

/// Names a client of one [`Game`](crate::Game). It is never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClientId {
    pub(crate) seat: usize,
    serial: u64,
}

/// What to send one client. Each part is whole messages.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// Must arrive, in order.
    pub reliable: Vec<u8>,
    /// May be lost or reordered. Where there are no datagrams, they may follow the rest.
    pub datagrams: Vec<Vec<u8>>,
    /// More than [`limits::BACKLOG_BYTES`] was waiting, so it is lost, and the game has dropped the
    /// client. Close its connection.
    pub is_flooded: bool,
}

#[derive(Default)]
pub(crate) struct Audience {
    seats: Vec<Option<Seat>>,
    last_serial: u64,
    /// The seats whose view takes in part of each column of chunks.
    watchers: HashMap<(i64, i64), Vec<u32>>,
    encoded: Vec<u8>,
}

struct Seat {
    id: ClientId,
    rights: Rights,
    /// Empty unless it has a player.
    view: ChunkBox,
    output: Output,
    /// Actions that it may take now. Joining again doesn't renew them.
    allowance: u32,
    /// The offset of the part of the content that it is waiting for.
    content_request: Option<u32>,
}

impl Audience {
    pub fn add(&mut self, rights: Rights) -> ClientId {
        let seat = self.seats.iter().position(Option::is_none).unwrap_or(self.seats.len());
        self.seats.resize_with(self.seats.len().max(seat + 1), || None);
        self.last_serial += 1;
        let (id, (view, output)) =
            (ClientId { seat, serial: self.last_serial }, Default::default());
        self.seats[seat] = Some(Seat {
            id,
            rights,
            view,
            output,
            allowance: limits::ACTION_BURST,
            content_request: None,
        });
        id
    }

    pub fn remove(&mut self, seat: usize) {
        self.seats[seat] = None;
    }

    /// What a client may do, unless it has gone.
    pub fn rights(&self, id: ClientId) -> Option<Rights> {
        self.seats.get(id.seat)?.as_ref().filter(|seat| seat.id == id).map(|seat| seat.rights)
    }

    /// Takes `cost` actions from a seat's allowance, if it has so many.
    pub fn spend(&mut self, seat: usize, cost: u32) -> Result<(), Error> {
        let hasty = || Error::Refused(ErrorKind::Unavailable, "too many actions; slow down".into());
        let seat = self.seat(seat);
        seat.allowance = seat.allowance.checked_sub(cost).ok_or_else(hasty)?;
        Ok(())
    }

    /// Adds a tick's worth to every allowance.
    pub fn refill(&mut self) {
        for seat in self.seats.iter_mut().flatten() {
            seat.allowance = limits::ACTION_BURST.min(seat.allowance + limits::ACTIONS_PER_TICK);
        }
    }

    /// Notes the part that a seat wants, in place of any that it is still waiting for.
    pub fn request_content(&mut self, seat: usize, offset: u32) {
        self.seat(seat).content_request = Some(offset);
    }

    /// The offset that a seat is waiting for, if it can pay for the part now.
    pub fn take_content_request(&mut self, seat: usize) -> Option<u32> {
        let seat = self.seats[seat].as_mut()?;
        let offset = seat.content_request.take_if(|_| seat.allowance > limits::ACTION_RESERVE)?;
        seat.allowance -= 1;
        Some(offset)
    }

    /// Moves a view, or ends it. Returns the parts that are new to it.
    pub fn set_view(&mut self, seat: usize, centre: Option<ChunkPos>) -> Vec<ChunkBox> {
        let view = centre.map(view_around).unwrap_or_default();
        let before = std::mem::replace(&mut self.seat(seat).view, view);
        if view == before {
            return Vec::new();
        }
        let columns = |of: ChunkBox, but: ChunkBox| {
            let flat = |area: ChunkBox| {
                ChunkBox::new(ChunkPos { y: 0, ..area.min }, ChunkPos { y: 1, ..area.max })
            };
            flat(of).around(flat(but)).flat_map(ChunkBox::iter).map(|pos| (pos.x, pos.z))
        };
        for column in columns(before, view) {
            let seats = self.watchers.get_mut(&column).expect("a view's columns are listed");
            seats.retain(|&other| other as usize != seat);
            if seats.is_empty() {
                self.watchers.remove(&column);
            }
        }
        for column in columns(view, before) {
            self.watchers.entry(column).or_default().push(seat as u32);
        }
        if let Some(centre) = centre {
            self.send(seat, &ToClient::View(centre.into()));
        }
        view.around(before).collect()
    }

    pub fn send(&mut self, seat: usize, message: &ToClient) {
        self.encode(message);
        self.seats[seat].iter_mut().for_each(|seat| seat.output.add_reliable(&self.encoded));
    }

    pub fn send_datagram(&mut self, seat: usize, message: &ToClient) {
        self.encode(message);
        self.seats[seat].iter_mut().for_each(|seat| seat.output.add_datagram(&self.encoded));
    }

    /// Sends to every player.
    pub fn announce(&mut self, message: &ToClient) {
        self.encode(message);
        for seat in self.seats.iter_mut().flatten().filter(|seat| !seat.view.is_empty()) {
            seat.output.add_reliable(&self.encoded);
        }
    }

    /// Sends to those who see `chunk` or, if something has just left it, the chunk `before`.
    pub fn show(&mut self, chunk: ChunkPos, before: Option<ChunkPos>, message: &ToClient) {
        self.encode(message);
        self.each_watcher(chunk, |seat, bytes| seat.output.add_reliable(bytes));
        if let Some(before) = before {
            self.each_watcher(before, |seat, bytes| {
                if !seat.view.contains(chunk) {
                    seat.output.add_reliable(bytes);
                }
            });
        }
    }

    /// Sends to those who see `chunk` and have room left in this tick's datagrams.
    pub fn show_datagram(&mut self, chunk: ChunkPos, message: &ToClient) {
        self.encode(message);
        self.each_watcher(chunk, |seat, bytes| seat.output.add_datagram(bytes));
    }

    /// Hands over each output, and returns the clients that were flooded.
    pub fn drain(&mut self, mut take: impl FnMut(ClientId, Output)) -> Vec<ClientId> {
        let mut flooded = Vec::new();
        for Seat { id, output, .. } in self.seats.iter_mut().flatten() {
            flooded.extend(output.is_flooded.then_some(*id));
            if output.is_flooded || !output.reliable.is_empty() || !output.datagrams.is_empty() {
                take(*id, std::mem::take(output));
            }
        }
        flooded
    }

    #[inline]
    fn each_watcher(&mut self, chunk: ChunkPos, mut visit: impl FnMut(&mut Seat, &[u8])) {
        for &seat in self.watchers.get(&(chunk.x, chunk.z)).into_iter().flatten() {
            if let Some(seat) = &mut self.seats[seat as usize]
                && (seat.view.min.y..seat.view.max.y).contains(&chunk.y)
            {
                visit(seat, &self.encoded);
            }
        }
    }

    fn encode(&mut self, message: &ToClient) {
        self.encoded.clear();
        message::write(&mut self.encoded, message);
    }

    fn seat(&mut self, seat: usize) -> &mut Seat {
        self.seats[seat].as_mut().expect("the seat is taken")
    }
}

impl Output {
    #[inline]
    fn add_reliable(&mut self, message: &[u8]) {
        if self.is_flooded || self.reliable.len() + message.len() > limits::BACKLOG_BYTES {
            *self = Self { is_flooded: true, ..Self::default() };
        } else {
            self.reliable.extend_from_slice(message);
        }
    }

    #[inline]
    fn add_datagram(&mut self, message: &[u8]) {
        if self.datagrams.last().is_none_or(|last| last.len() + message.len() > DATAGRAM_BYTES) {
            if self.datagrams.len() == limits::DATAGRAMS_PER_TICK {
                return;
            }
            self.datagrams.push(Vec::with_capacity(DATAGRAM_BYTES));
        }
        self.datagrams.last_mut().into_iter().for_each(|last| last.extend_from_slice(message));
    }
}
