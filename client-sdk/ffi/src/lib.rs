//! The desktop client for C. It runs QUIC on a thread of its own, and the caller polls for events.
//!
//! The library also exports the device core. `include/voxhold.h` is generated from both, and says
//! what is asked of every pointer.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header states the one contract")]

mod error;
mod reads;

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::mpsc;

use tokio::runtime::{Builder, Runtime};
use voxhold_client::{Area, Client, Error, Events, Op, Subscription};
use voxhold_ffi_device::VoxholdStatus::{self, Invalid};
use voxhold_ffi_device::{
    Unpacker, VoxholdBox, VoxholdEvent, VoxholdEventKind, VoxholdFill, VoxholdPos, array, text,
};

use error::{Failure, report};

/// How many areas a client's view may have.
pub const VOXHOLD_VIEW_SLOTS: usize = 16;

/// A connection to one world, with a replica of what is in view. It reconnects by itself. Any
/// number of threads may use a `const` one together; otherwise it is for one at a time.
pub struct VoxholdClient {
    client: Client,
    events: Events,
    unpacker: Unpacker,
    outcomes: (mpsc::Sender<Outcome>, mpsc::Receiver<Outcome>),
    last_request: u64,
    slots: [Option<Subscription>; VOXHOLD_VIEW_SLOTS],
    /// Dropped last.
    runtime: Runtime,
}

/// A request's number and its answer, or 0 and why the client stopped.
type Outcome = (u64, Result<u64, Error>);

/// Joins the world that an invite names. It blocks for up to 5 seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_client_connect(
    invite: *const c_char,
    client: Option<&mut MaybeUninit<Box<VoxholdClient>>>,
) -> VoxholdStatus {
    report(client, || {
        // SAFETY: the header's contract.
        let invite = unsafe { text(invite)? };
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("voxhold")
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| Failure::new(VoxholdStatus::Internal, error))?;
        let client = runtime.block_on(Client::connect(invite))?;
        let (events, outcomes) = (client.events(), mpsc::channel());
        let (unpacker, last_request, slots) = Default::default();
        let handle =
            VoxholdClient { client, events, unpacker, outcomes, last_request, slots, runtime };
        let watched = handle.client.clone();
        handle.await_outcome(0, async move { Err(watched.stopped().await) });
        Ok(Box::new(handle))
    })
}

/// Says goodbye and frees the client. Unanswered edits may or may not apply.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_close(client: Option<Box<VoxholdClient>>) {
    if let Some(handle) = client {
        handle.runtime.block_on(handle.client.close());
    }
}

/// Takes the oldest event, and says whether there was one. It never waits. If the event has a
/// `status`, `voxhold_last_error` may say more.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_poll(
    client: Option<&mut VoxholdClient>,
    event: Option<&mut MaybeUninit<VoxholdEvent>>,
) -> bool {
    let Some(VoxholdClient { events, unpacker, outcomes, .. }) = client else { return false };
    let outcome = outcomes.1.try_recv().ok().map(|(request, outcome)| {
        let answer =
            VoxholdEvent::answer(request, outcome.map_err(|error| Failure::from(error).note()));
        if request == 0 {
            VoxholdEvent { kind: VoxholdEventKind::Stopped, ..answer }
        } else {
            answer
        }
    });
    let next = outcome.or_else(|| unpacker.next(|| events.try_next()));
    next.map(|next| event.map(|event| event.write(next))).is_some()
}

/// A good place to start.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_spawn(
    client: Option<&VoxholdClient>,
    at: Option<&mut MaybeUninit<VoxholdPos>>,
) -> VoxholdStatus {
    report(at, || Ok(client.ok_or(Invalid)?.client.world().spawn.to_array().into()))
}

/// Makes one area of the view the chunks that a box touches.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_view_box(
    client: Option<&mut VoxholdClient>,
    slot: usize,
    area: VoxholdBox,
) -> VoxholdStatus {
    report(None, || client.ok_or(Invalid)?.view(slot, Some(Area::Box(area.into()))))
}

/// Makes one area of the view a ball. Call it every frame: it sends nothing unless other chunks
/// are covered.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_view_around(
    client: Option<&mut VoxholdClient>,
    slot: usize,
    centre: VoxholdPos,
    radius: u32,
) -> VoxholdStatus {
    report(None, || {
        client.ok_or(Invalid)?.view(slot, Some(Area::Around { centre: centre.into(), radius }))
    })
}

/// Takes one area out of the view.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_view_none(
    client: Option<&mut VoxholdClient>,
    slot: usize,
) -> VoxholdStatus {
    report(None, || client.ok_or(Invalid)?.view(slot, None))
}

/// Sends an atomic edit, which reads show at once. An event answers `request` when the edit is on
/// the server's disk, or was refused and undone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_client_edit(
    client: Option<&mut VoxholdClient>,
    fills: *const VoxholdFill,
    count: usize,
    request: Option<&mut MaybeUninit<u64>>,
) -> VoxholdStatus {
    report(request, || {
        // SAFETY: the header's contract.
        let (handle, fills) = (client.ok_or(Invalid)?, unsafe { array(fills, count)? });
        let edit = handle.client.edit(&fills.iter().map(Op::from).collect::<Vec<_>>());
        Ok(handle.request(async { Ok(edit.await?.version) }))
    })
}

/// Asks for the id of a material. An event answers `request`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_client_lookup(
    client: Option<&mut VoxholdClient>,
    name: *const c_char,
    request: Option<&mut MaybeUninit<u64>>,
) -> VoxholdStatus {
    report(request, || {
        // SAFETY: the header's contract.
        let (handle, name) = (client.ok_or(Invalid)?, unsafe { text(name)? }.to_owned());
        let client = handle.client.clone();
        Ok(handle.request(async move { Ok(client.material_id(&name).await?.into()) }))
    })
}

impl VoxholdClient {
    fn view(&mut self, slot: usize, area: Option<Area>) -> Result<(), Failure> {
        let slot = self.slots.get_mut(slot).ok_or(Invalid)?;
        match (*slot, area) {
            (Some(known), Some(area)) => self.client.resubscribe(known, area)?,
            (None, Some(area)) => *slot = Some(self.client.subscribe(area)?),
            (_, None) => slot.take().into_iter().for_each(|known| self.client.unsubscribe(known)),
        }
        Ok(())
    }

    fn request(
        &mut self,
        answer: impl Future<Output = Result<u64, Error>> + Send + 'static,
    ) -> u64 {
        self.last_request += 1;
        self.await_outcome(self.last_request, answer);
        self.last_request
    }

    fn await_outcome(
        &self,
        request: u64,
        outcome: impl Future<Output = Result<u64, Error>> + Send + 'static,
    ) {
        let sender = self.outcomes.0.clone();
        self.runtime.spawn(async move { _ = sender.send((request, outcome.await)) });
    }
}
