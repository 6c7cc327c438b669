//! A client's player: the handle that games use, and its place beside the session.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{broadcast, oneshot};
use voxhold_player::{PlayEvent, Player};
use voxhold_rules::message::{Action, Done};
use voxhold_rules::motion::{Body, Input};

use crate::shared::{Shared, State};
use crate::{Client, Error, ErrorCode, Event, MemoryReplica, Refusal, Session};

/// Events that may wait for one reader. It then loses the oldest.
const EVENTS: usize = 1024;

/// A player in the game. Clones share it, and it plays until its client closes.
///
/// It moves among the voxels that the client holds, so keep a subscription around it.
#[derive(Clone)]
pub struct Avatar {
    shared: Arc<Shared>,
    _client: Client,
}

pub(crate) struct Playing {
    player: Player,
    waiters: HashMap<u64, oneshot::Sender<Result<Done, Refusal>>>,
    events: broadcast::Sender<PlayEvent>,
    /// A player that was sent away doesn't join again by itself.
    has_left: bool,
}

impl Client {
    /// Joins the game as the player with this name, and waits for the server's content.
    ///
    /// A client has one player at a time.
    pub async fn play(&self, name: &str) -> Result<Avatar, Error> {
        let (events, mut reader) = broadcast::channel(EVENTS);
        let name: String = name.chars().take(2 * voxhold_rules::limits::NAME_CHARS).collect();
        self.shared.update(|state| {
            let (mut player, waiters) = (Player::new(name), HashMap::new());
            if state.playing.as_ref().is_some_and(|before| !before.has_left) {
                return Err(Refusal::new(ErrorCode::Conflict, "this client has a player already"));
            }
            if state.session.is_connected() {
                player.handle_connected(&mut state.session);
            }
            state.playing = Some(Playing { player, waiters, events, has_left: false });
            Ok(())
        })?;
        loop {
            tokio::select! {
                error = self.stopped() => return Err(error),
                event = reader.recv() => match event {
                    Ok(PlayEvent::Ready) => break,
                    Ok(PlayEvent::Left(refusal)) => return Err(refusal.into()),
                    Err(broadcast::error::RecvError::Closed) => return Err(Error::Closed),
                    _ => {}
                },
            }
        }
        Ok(Avatar { shared: self.shared.clone(), _client: self.clone() })
    }
}

impl Avatar {
    /// Moves by one tick, and gives where that is predicted to lead. Call it 20 times a second.
    pub fn step(&self, input: Input) -> Body {
        self.shared.update(|State { session, playing, connection, .. }| {
            let player = &mut joined(playing.as_mut()).player;
            if let Some(bytes) = player.step(input, session) {
                match connection
                    .as_ref()
                    .filter(|connection| connection.max_datagram_size().is_some())
                {
                    Some(connection) => _ = connection.send_datagram(bytes.into()),
                    None => session.send_play(bytes),
                }
            }
            player.body()
        })
    }

    /// Asks for something, and resolves once it is durable. It is sent and predicted by this call,
    /// and isn't repeated if the connection breaks.
    pub fn act(&self, action: Action) -> impl Future<Output = Result<Done, Error>> + use<> {
        let sent = self.shared.update(|state| {
            state.running()?;
            let (playing, (sender, receiver)) =
                (joined(state.playing.as_mut()), oneshot::channel());
            playing.waiters.insert(playing.player.act(action, &mut state.session)?, sender);
            Ok::<_, Error>(receiver)
        });
        async { Ok(sent?.await.map_err(|_| Error::Closed)??) }
    }

    /// Chats or, after a `/`, runs a command and gives what it printed.
    pub async fn say(&self, line: &str) -> Result<String, Error> {
        Ok(self.act(Action::Say(line.into())).await?.text)
    }

    /// Reads the player and the replica at one moment. Keep it short, as with [`Client::read`].
    pub fn read<T>(&self, read: impl FnOnce(&Player, &Session<MemoryReplica>) -> T) -> T {
        let state = self.shared.state.lock();
        read(&joined(state.playing.as_ref()).player, &state.session)
    }

    /// The player's events from now on, but for answers.
    pub fn events(&self) -> broadcast::Receiver<PlayEvent> {
        joined(self.shared.state.lock().playing.as_ref()).events.subscribe()
    }
}

impl State {
    /// The session's next event, once the player has taken those that are its own.
    pub(crate) fn poll_event(&mut self) -> Option<Event> {
        let Self { session, playing: Some(playing), connection, .. } = self else {
            return self.session.poll_event();
        };
        loop {
            playing.pass_on(session);
            let event = session.poll_event()?;
            match &event {
                Event::Connected { .. } if !playing.has_left => {
                    playing.player.handle_connected(session)
                }
                Event::Disconnected => playing.player.handle_disconnected(session),
                Event::Play(bytes) => {
                    if playing.player.handle_bytes(bytes, session).is_err() {
                        connection.iter().for_each(|broken| broken.close(0u8.into(), &[]));
                    }
                    continue;
                }
                _ => {}
            }
            return Some(event);
        }
    }

    pub(crate) fn handle_datagram(&mut self, bytes: &[u8]) {
        self.playing
            .iter_mut()
            .for_each(|playing| playing.player.handle_datagram(bytes, &self.session));
    }
}

impl Playing {
    fn pass_on(&mut self, session: &mut Session<MemoryReplica>) {
        std::iter::from_fn(|| self.player.poll_transmit())
            .for_each(|bytes| session.send_play(bytes));
        while let Some(event) = self.player.poll_event() {
            self.has_left |= matches!(event, PlayEvent::Left(_));
            match event {
                PlayEvent::Answered(action, answer) => {
                    _ = self.waiters.remove(&action).map(|waiter| waiter.send(answer));
                }
                event => _ = self.events.send(event),
            }
        }
    }
}

fn joined<T>(playing: Option<T>) -> T {
    playing.expect("an avatar's client has a player")
}
