//! What a session does with each message from the server.
//!
//! The lanes overtake each other, and one rule makes that safe: deltas apply only to a held chunk
//! that is older than they are.

use voxhold_proto::message::{self, server_message::Kind};
use voxhold_proto::message::{Deltas, Materials, ServerMessage, Terrain, Welcome};
use voxhold_proto::payload::terrain::{self, Entry};
use voxhold_proto::payload::{deltas, materials, stamps};
use voxhold_proto::{ChunkSet, ErrorCode, Refusal, frame};
use voxhold_voxel::{ChunkPos, Width};

use crate::{
    Changes, Coverage, Edited, Event, Lane, Replica, Reply, RequestId, Session, WorldInfo,
};

/// A channel's index is one byte.
const MAX_CHANNELS: usize = 1 << u8::BITS;

impl<R: Replica> Session<R> {
    /// Takes a lane's next bytes. After an error, the connection is of no more use.
    pub fn handle_bytes(&mut self, lane: Lane, bytes: &[u8]) -> Result<(), Refusal> {
        self.link.lanes[lane as usize].push(bytes);
        while let Some(frame) = self.link.lanes[lane as usize].pop()? {
            #[cfg(not(target_os = "none"))]
            if let Some(bytes) = frame::read_play(&frame) {
                self.events.push_back(Event::Play(bytes));
                continue;
            }
            self.handle_message(frame::read_server(frame)?)?;
        }
        Ok(())
    }

    fn handle_message(
        &mut self,
        ServerMessage { request, kind }: ServerMessage,
    ) -> Result<(), Refusal> {
        let id = RequestId(request);
        match (kind, self.link.welcomed) {
            // A newer server may send kinds that this release can do without.
            (None, _) => {}
            (Some(Kind::Refused(refused)), _) if request == 0 => return Err(refused.into()),
            (Some(Kind::Welcome(welcome)), false) => self.handle_welcome(welcome)?,
            (Some(Kind::Welcome(_)), true) | (Some(_), false) => {
                return Err(Refusal::malformed("order of messages"));
            }
            (Some(Kind::Materials(materials)), true) => self.define(&materials)?,
            (Some(Kind::Terrain(terrain)), true) => self.handle_terrain(terrain)?,
            (Some(Kind::Deltas(deltas)), true) => self.handle_deltas(deltas)?,
            (Some(Kind::Edited(edited)), true) => self.handle_edited(id, edited)?,
            (Some(Kind::Queried(queried)), true) => self.handle_queried(id, queried)?,
            (Some(Kind::Found(material)), true) => self.answer(id, Ok(Reply::Found(material))),
            (Some(Kind::Refused(refused)), true) => self.answer(id, Err(refused.into())),
        }
        Ok(())
    }

    fn handle_welcome(&mut self, welcome: Welcome) -> Result<(), Refusal> {
        let Welcome { world_id: id, epoch, version, channels, spawn, materials, lod_revision } =
            welcome;
        let channel = |channel: message::Channel| {
            Some((channel.name, Width::from_bytes(channel.width as usize)?))
        };
        let counted = (1..=MAX_CHANNELS).contains(&channels.len());
        let channels = channels.into_iter().map(channel).collect::<Option<_>>().filter(|_| counted);
        let channels = channels.ok_or_else(|| Refusal::malformed("channels"))?;
        let spawn = spawn.unwrap_or_default().into();
        let before =
            self.world.replace(WorldInfo { id, epoch, lod_revision, version, channels, spawn });

        // A world whose version fell was put back from a copy, even if it kept its epoch.
        let coarse = self.replica.held_coarse().map(|(_, version, _)| version);
        let newest =
            self.replica.held().map(|(_, version, _)| version).chain(coarse).max().unwrap_or(0);
        let same = |old: &WorldInfo| {
            (old.id, old.epoch, old.lod_revision) == (id, epoch, lod_revision) && newest <= version
        };
        let resumed = before.as_ref().is_some_and(same);
        if !resumed {
            if before.is_some() {
                self.abandon_requests("the server now has another world, or a restored one");
            }
            self.replica.clear();
            self.predictions = Default::default();
        }
        self.world.iter().for_each(|world| self.replica.enter(world));
        self.failed.clear();
        self.define(&materials.unwrap_or_default())?;
        self.send_held();
        self.link.welcomed = true;
        self.events.push_back(Event::Connected { resumed });
        Ok(())
    }

    fn define(&mut self, materials: &Materials) -> Result<(), Refusal> {
        materials::read(materials, |id, material| self.replica.define(id, material))
    }

    fn handle_terrain(&mut self, terrain: Terrain) -> Result<(), Refusal> {
        let Terrain { batch, entries, ready, trimmed } = terrain;
        if batch == 0 {
            return self.parts.push(&entries);
        }
        let mut parts = core::mem::take(&mut self.parts);
        let handled = parts.join(&entries).and_then(|entries| self.handle_entries(entries));
        parts.clear();
        self.parts = parts;
        handled?;
        self.link.ack = Some(batch);
        let coverage = if trimmed { Coverage::Trimmed } else { Coverage::Whole };
        if self.view.complete(ready, coverage) {
            self.events.push_back(Event::Ready(coverage));
        }
        Ok(())
    }

    fn handle_entries(&mut self, entries: &[u8]) -> Result<(), Refusal> {
        let channels = self.world.as_ref().map_or(0, |world| world.channels.len());
        for entry in terrain::read(entries, channels) {
            let (chunks, entry) = entry?;
            match chunks.region.level() {
                0 => self.handle_entry(chunks, entry),
                _ => self.handle_coarse(chunks, entry),
            }
        }
        Ok(())
    }

    fn handle_coarse(&mut self, chunks: ChunkSet, entry: Entry<'_>) {
        let mut changed = chunks.region.set(0);
        for index in chunks.indices() {
            match self.replica.handle_coarse(chunks.region.lod(index), entry) {
                Ok(is_changed) => changed.mask |= u64::from(is_changed) << index,
                Err(_) => self.resync_all(chunks.region.set(1 << index)),
            }
        }
        self.events.extend((changed.mask != 0).then_some(Event::Coarse(changed)));
    }

    fn handle_entry(&mut self, chunks: ChunkSet, entry: Entry<'_>) {
        match entry {
            Entry::Snapshot(snapshot) => {
                let mut loaded = chunks;
                for pos in chunks.iter() {
                    let failed_before = self.failed.remove(&pos).is_some();
                    if self.replica.insert(pos, snapshot).is_err() {
                        loaded.mask &= !ChunkSet::from(pos).mask;
                        self.fail(pos.into(), ErrorCode::Corrupt);
                        // Once, since the server may have nothing better.
                        if !failed_before && self.failure(pos).is_some() {
                            self.resync(pos);
                        }
                    }
                    self.settle(pos);
                }
                self.events.extend((loaded.mask != 0).then_some(Event::Loaded(loaded)));
            }
            Entry::Keep(version) => {
                for pos in chunks.iter() {
                    if self.replica.version(pos).is_some() {
                        continue;
                    }
                    match self.replica.recall(pos, version) {
                        Ok(()) => self.events.push_back(Event::Loaded(pos.into())),
                        Err(_) => self.resync(pos),
                    }
                }
            }
            Entry::Unload => {
                for pos in chunks.iter() {
                    self.replica.unload(pos);
                    self.drop_chunk(pos);
                }
                self.events.push_back(Event::Unloaded(chunks));
            }
            Entry::Failed(code) => self.fail(chunks, code),
        }
    }

    fn handle_deltas(&mut self, Deltas { version, chunks }: Deltas) -> Result<(), Refusal> {
        for change in deltas::read(&chunks) {
            let (pos, effects) = change?;
            if self.replica.version(pos).is_none_or(|held| held >= version) {
                continue;
            }
            if self.replica.apply(pos, version, effects).is_err() {
                self.replica.remove(pos);
                self.events.push_back(Event::Unloaded(pos.into()));
                self.resync(pos);
            }
            self.settle(pos);
        }
        self.events.push_back(Event::Changed(Changes { version, payload: chunks }));
        Ok(())
    }

    fn handle_edited(&mut self, id: RequestId, edited: message::Edited) -> Result<(), Refusal> {
        let message::Edited { version, changed, reached } = edited;
        for stamp in stamps::read(&reached) {
            let stamp = stamp?;
            stamp.chunks.iter().for_each(|pos| self.predictions.expire_at(pos, id, stamp.version));
        }
        self.answer(id, Ok(Reply::Edited(Edited { version, changed })));
        Ok(())
    }

    fn fail(&mut self, chunks: ChunkSet, code: ErrorCode) {
        for pos in chunks.iter() {
            self.drop_chunk(pos);
            if self.failed.len() < self.allowance.failures {
                self.failed.insert(pos, code);
            }
        }
        self.events.push_back(Event::Failed(chunks, code));
    }

    fn drop_chunk(&mut self, pos: ChunkPos) {
        self.replica.remove(pos);
        self.failed.remove(&pos);
        self.settle(pos);
    }
}
