//! What a player does with each message from the server.

use voxhold_proto::Refusal;
use voxhold_proto::message::Refused;
use voxhold_rules::Content;
use voxhold_rules::limits::{CONTENT_BYTES, MESSAGE_BYTES};
use voxhold_rules::message::{self, Done, ToClient, ToServer};
use voxhold_rules::motion::Body;
use voxhold_voxel::VoxelBox;

use crate::{PlayEvent, Player, Scene, Surroundings};

impl Player {
    /// Takes the next bytes of the reliable stream. After an error, the connection is of no more use.
    pub fn handle_bytes(&mut self, bytes: &[u8], scene: &mut impl Scene) -> Result<(), Refusal> {
        let mut incoming = std::mem::take(&mut self.link.incoming);
        incoming.extend_from_slice(bytes);
        let mut rest = &incoming[..];
        while let Some(known) = message::read(&mut rest) {
            known.map_or(Ok(()), |message| self.handle(message, scene))?;
        }
        if rest.len() > MESSAGE_BYTES {
            return Err(Refusal::malformed("game message: it never ends"));
        }
        incoming.drain(..incoming.len() - rest.len());
        self.link.incoming = incoming;
        Ok(())
    }

    /// Takes a datagram.
    pub fn handle_datagram(&mut self, mut bytes: &[u8], scene: &impl Scene) {
        while let Some(known) = message::read(&mut bytes) {
            known.into_iter().for_each(|message| self.handle_motion(message, scene));
        }
    }

    fn handle(&mut self, message: ToClient, scene: &mut impl Scene) -> Result<(), Refusal> {
        let refusal = |(code, message)| Refusal::from(Refused { code, message });
        match message {
            ToClient::Joined { entity, body, topology, absent } => {
                (self.entity, self.body) = (Some(entity), body);
                self.around = Surroundings::new(topology, absent);
            }
            ToClient::Left { code, reason } => {
                self.handle_disconnected(scene);
                self.events.push_back(PlayEvent::Left(refusal((code, reason))));
            }
            ToClient::Rules { mode, revision, bytes } => {
                self.handle_rules(mode, revision, bytes as usize)?
            }
            ToClient::Content { revision, offset, part } => {
                self.handle_content(revision, offset, &part)?
            }
            ToClient::Inventory(inventory) => {
                self.inventory = *inventory;
                self.events.push_back(PlayEvent::Inventory);
            }
            ToClient::Answer(action, answer) => {
                let done = answer.map(|done| Done { text: printable(done.text, "\n"), ..done });
                self.answer(action, done.map_err(refusal), scene);
            }
            ToClient::Chat { from, text } => {
                self.events.push_back(PlayEvent::Chat {
                    from: printable(from, ""),
                    text: printable(text, ""),
                });
            }
            ToClient::View(centre) => self.around.set_view(centre.into()),
            ToClient::Entity { tick, entity } => self.around.show(tick, entity),
            ToClient::Gone(id) => _ = self.around.entities.remove(&id),
            ToClient::Blocker { name, area } => {
                let area = area.map(|[min, max]| VoxelBox::new(min.into(), max.into()));
                self.around
                    .blockers
                    .set(&name, area.filter(|&area| VoxelBox::WORLD.encloses(area)));
            }
            ToClient::Attachment { at, name, data } => {
                let (attachments, key) = (&mut self.around.attachments, (at.into(), name));
                attachments.remove(&key);
                attachments.extend(data.map(|data| (key, data)));
            }
            ToClient::You { .. } | ToClient::Moved { .. } => self.handle_motion(message, scene),
        }
        Ok(())
    }

    fn handle_motion(&mut self, message: ToClient, scene: &impl Scene) {
        match message {
            ToClient::You { tick, next_input, body }
                if tick >= self.link.tick && self.entity.is_some() =>
            {
                self.link.tick = tick;
                self.reconcile(next_input, body, scene);
            }
            ToClient::Moved { tick, chunk, moves } => {
                moves.into_iter().for_each(|step| self.around.shift(tick, chunk.into(), step));
            }
            _ => {}
        }
    }

    /// Starts from where the server says, and replays the inputs that it hasn't used.
    fn reconcile(&mut self, next_input: u64, body: Body, scene: &impl Scene) {
        let unused =
            self.link.next_input.saturating_sub(next_input).try_into().unwrap_or(usize::MAX);
        self.link.inputs.drain(..self.link.inputs.len().saturating_sub(unused));
        let predicted = std::mem::replace(&mut self.body, body);
        for index in 0..self.link.inputs.len() {
            self.simulate(self.link.inputs[index], scene);
        }
        self.events.extend((self.body.at != predicted.at).then_some(PlayEvent::Corrected));
    }

    fn handle_rules(
        &mut self,
        mode: voxhold_rules::Mode,
        revision: u64,
        bytes: usize,
    ) -> Result<(), Refusal> {
        self.mode = mode;
        if bytes > CONTENT_BYTES {
            return Err(Refusal::malformed("content: it is too large"));
        } else if self.revision == Some(revision) {
            self.link.download = None;
            self.events.push_back(PlayEvent::Ready);
        } else if self.link.download.as_ref().is_none_or(|(wanted, ..)| *wanted != revision) {
            self.link.download = Some((revision, bytes, Vec::new()));
            self.send(&ToServer::Content(0));
        }
        Ok(())
    }

    fn handle_content(&mut self, revision: u64, offset: u32, part: &[u8]) -> Result<(), Refusal> {
        // Any other part was asked for before a reload.
        let is_next = |(wanted, _, held): &mut (u64, usize, Vec<u8>)| {
            (*wanted, held.len()) == (revision, offset as usize)
        };
        let Some((_, length, mut held)) = self.link.download.take_if(is_next) else {
            return Ok(());
        };
        held.extend_from_slice(part);
        if held.len() < length && !part.is_empty() {
            self.send(&ToServer::Content(held.len() as u32));
            self.link.download = Some((revision, length, held));
        } else {
            self.content =
                Content::from_bytes(&held).ok_or_else(|| Refusal::malformed("content"))?.into();
            self.revision = Some(revision);
            self.events.push_back(PlayEvent::Ready);
        }
        Ok(())
    }
}

/// A peer's text ends up in terminals and logs.
fn printable(mut text: String, allowed: &str) -> String {
    text.retain(|letter| !letter.is_control() || allowed.contains(letter));
    text
}
