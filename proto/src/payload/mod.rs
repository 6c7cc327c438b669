//! The packed payloads inside messages, where a protobuf message per item would cost more than it.
//!
//! Readers borrow the frame's bytes. One that meets damage gives a single error and then ends.

pub mod bulk;
mod cursor;
pub mod deltas;
pub mod materials;
pub mod ops;
pub mod query;
mod runs;
pub mod stamps;
mod terms;
pub mod terrain;

pub use deltas::Effects;

use crate::Refusal;

/// Calls `next` until `input` runs out. `what` names the payload if `next` fails.
fn items<'a, T>(
    mut input: &'a [u8],
    what: &'static str,
    mut next: impl FnMut(&mut &'a [u8]) -> Option<T>,
) -> impl Iterator<Item = Result<T, Refusal>> {
    core::iter::from_fn(move || {
        (!input.is_empty()).then(|| {
            next(&mut input).ok_or_else(|| {
                input = &[];
                Refusal::malformed(what)
            })
        })
    })
}
