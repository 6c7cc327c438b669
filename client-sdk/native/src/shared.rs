//! The session, behind the one lock that a client's handles and its task share.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use voxhold_client_core::{Event, MemoryReplica, Refusal, Reply, RequestId, Session};
use voxhold_voxel::MaterialId;

use crate::events::Readers;
use crate::{Error, Traffic};

pub struct Shared {
    pub state: Mutex<State>,
    /// The session may have bytes to send.
    pub outgoing: Notify,
    /// The client connected, became ready or stopped.
    status: Notify,
}

pub struct State {
    pub session: Session<MemoryReplica>,
    pub waiters: HashMap<RequestId, oneshot::Sender<Result<Reply, Refusal>>>,
    pub readers: Readers,
    /// Answers to lookups, by the name as it was asked.
    pub names: HashMap<String, MaterialId>,
    pub playing: Option<crate::avatar::Playing>,
    pub connection: Option<quinn::Connection>,
    /// The traffic of the connections before this one.
    pub earlier_traffic: Traffic,
    /// Why the client has stopped for good.
    pub stopped: Option<Error>,
}

impl Shared {
    pub fn new(session: Session<MemoryReplica>) -> Self {
        let (waiters, readers, names, connection, earlier_traffic, stopped) = Default::default();
        let state = State {
            session,
            waiters,
            readers,
            names,
            playing: None,
            connection,
            earlier_traffic,
            stopped,
        };
        Self { state: Mutex::new(state), outgoing: Notify::new(), status: Notify::new() }
    }

    /// Changes the state, then hands out the events that follow and wakes the writer.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        while let Some(event) = state.poll_event() {
            match event {
                Event::Answered(request, answer) => {
                    if let Some(waiter) = state.waiters.remove(&request) {
                        _ = waiter.send(answer);
                    }
                    continue;
                }
                Event::Connected { resumed } => {
                    state.names.retain(|_, _| resumed);
                    self.status.notify_waiters();
                }
                Event::Ready(_) => self.status.notify_waiters(),
                _ => {}
            }
            state.readers.publish(&event);
        }
        self.outgoing.notify_one();
        result
    }

    /// Waits until `check` gives something, or the client stops.
    pub async fn wait<T>(&self, check: impl Fn(&State) -> Option<T>) -> Result<T, Error> {
        loop {
            let changed = self.status.notified();
            {
                let state = self.state.lock();
                state.running()?;
                if let Some(found) = check(&state) {
                    return Ok(found);
                }
            }
            changed.await;
        }
    }

    /// Stops for good, unless that has happened already.
    pub fn stop(&self, error: Error) {
        self.update(|state| {
            state.disconnect();
            state.session.abandon_requests(&error.to_string());
            state.stopped.get_or_insert(error);
        });
        self.state.lock().readers = Readers::default();
        self.status.notify_waiters();
    }
}

impl State {
    pub fn running(&self) -> Result<(), Error> {
        self.stopped.clone().map_or(Ok(()), Err)
    }

    pub fn traffic(&self) -> Traffic {
        let stats = self.connection.as_ref().map(quinn::Connection::stats).unwrap_or_default();
        Traffic {
            received_bytes: self.earlier_traffic.received_bytes + stats.udp_rx.bytes,
            sent_bytes: self.earlier_traffic.sent_bytes + stats.udp_tx.bytes,
        }
    }

    pub fn disconnect(&mut self) {
        self.earlier_traffic = self.traffic();
        if let Some(connection) = self.connection.take() {
            connection.close(0u8.into(), &[]);
        }
        self.session.handle_disconnected();
    }
}
