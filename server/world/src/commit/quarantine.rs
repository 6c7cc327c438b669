//! Brings a chunk whose record is damaged back into use.
//!
//! The damaged bytes are kept. One commit of the store sets them aside and writes the generated
//! chunk, at version 0, which is true of it. A commit of the world then replaces the chunk whole, so
//! that every viewer and cache lets go of what it had.

use std::sync::mpsc;

use voxhold_store::{Batch, Entry, Key, records};
use voxhold_voxel::{CHUNK_CELLS, CellBox, Chunk, ChunkPos, Delta, Effect, Form};

use super::Waiter;
use crate::check::{Remedy, set_aside};
use crate::edit::Applied;
use crate::history::{Stamp, Trace};
use crate::{Edit, Error, Outcome, World};

impl World {
    /// Sets the chunk's record aside. If memory has no sound copy to write instead, the chunk starts
    /// again from generated terrain, with any edits that were kept beside the record.
    pub(crate) fn quarantine_chunk(&self, pos: ChunkPos) -> Result<Remedy, Error> {
        // Nothing older may be left in the journal, to be replayed over the new record.
        self.flush();
        self.checkpoint()?;
        let (store, number) = (&self.shared.store, self.info.number);
        let (key, now) = (Key::chunk(number, pos.into()), self.shared.now());
        let saving = self.checkpointing.lock();
        let mut committer = self.committer.lock();
        let slot = self.map.pin(pos);
        let mut batch = Batch::default();
        if let Some(bytes) = store.get(&key)? {
            let entry = Entry { key: key.clone(), bytes };
            if crate::check::examine(&entry).is_ok() {
                return Ok(Remedy::Rewritten);
            }
            set_aside(&mut batch, entry, now);
        }

        let is_sound = |chunk: &Chunk| chunk.channels().iter().all(|all| all.to_dense().is_ok());
        if let Some(chunk) = slot.published().filter(|chunk| is_sound(chunk)) {
            batch.put(key, &record(pos, &chunk)?);
            return Ok(store.commit(&batch).map(|()| Remedy::Rewritten)?);
        }
        let generated = self.generate(pos)?;
        let mut chunk = generated.clone();
        for orphan in store.entries(Key::orphans(number, pos.into())) {
            let orphan = orphan?;
            let change = orphan.parse::<records::Change>().ok();
            let delta = change.and_then(|change| Delta::from_bytes(&change.delta));
            let delta = delta.unwrap_or_default();
            delta
                .iter()
                .try_for_each(|effect| chunk.apply(effect))
                .map_err(Error::in_chunk(pos))?;
            set_aside(&mut batch, orphan, now);
        }
        let mut applied = replacement(pos, &generated, &chunk)?;
        batch.put(key, &record(pos, &generated)?);
        store.commit(&batch)?;
        self.fill_slot(pos, &slot, Form::Packet)?;

        committer.version += 1;
        let version = committer.version;
        applied.chunk.version = version;
        let outcome = Outcome { version, changed: applied.changed, chunks: vec![(pos, version)] };
        committer.open.history.begin(version, Stamp::of(&Edit::default(), now));
        committer.add(pos, slot, applied);
        let (sender, receiver) = mpsc::sync_channel(1);
        let done = Box::new(move |answer| _ = sender.send(answer));
        committer.open.waiters.push(Waiter { answer: Ok(outcome), done });
        drop((committer, saving));
        self.flush();
        let answer = receiver.recv().expect("a flush answers every edit that was staged before it");
        answer.map(|_| Remedy::Regenerated)
    }
}

fn record(pos: ChunkPos, chunk: &Chunk) -> Result<records::Chunk, Error> {
    let folded = chunk.folded().map_err(Error::in_chunk(pos))?;
    let packets = folded.channels().iter().map(|channel| channel.packet().into_owned().into());
    Ok(records::Chunk { version: chunk.version, packets: packets.collect() })
}

/// The change from `before` to `after` that states every channel whole.
fn replacement(pos: ChunkPos, before: &Chunk, after: &Chunk) -> Result<Applied, Error> {
    let chunk = after.folded().map_err(Error::in_chunk(pos))?;
    let (mut delta, mut trace) = (Delta::default(), Trace::of(before));
    for (channel, (before, after)) in (0..).zip(before.channels().iter().zip(chunk.channels())) {
        trace.area(channel, before, CellBox::ALL).map_err(Error::in_chunk(pos))?;
        delta.push(Effect::Replace { channel, packet: &after.packet() });
    }
    Ok(Applied { chunk, delta, trace, changed: CHUNK_CELLS as u64 })
}
