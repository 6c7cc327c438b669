//! A world's errors in the protocol's terms.

use voxhold_proto::{ErrorCode, Refusal};
use voxhold_world::{Error, ErrorKind};

/// The refusal that tells a client about `error`.
pub fn refusal(error: &Error) -> Refusal {
    let code = match error.kind() {
        ErrorKind::NotFound => ErrorCode::NotFound,
        ErrorKind::Invalid | ErrorKind::UnknownMaterial | ErrorKind::OutsideWorld => {
            ErrorCode::Invalid
        }
        ErrorKind::Forbidden => ErrorCode::Forbidden,
        ErrorKind::Limit => ErrorCode::TooLarge,
        ErrorKind::Conflict => ErrorCode::Conflict,
        ErrorKind::Unavailable => ErrorCode::Unavailable,
        ErrorKind::OutcomeUnknown => ErrorCode::OutcomeUnknown,
        ErrorKind::Damaged => ErrorCode::Corrupt,
    };
    Refusal::new(code, error)
}
