//! Which values a query looks for.

use crate::Value;

/// A test of a voxel's value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Every value.
    #[default]
    Any,
    /// Every value but zero, which on the `block` channel is air.
    NonZero,
    /// This value alone.
    Equal(Value),
    /// Every value but this.
    NotEqual(Value),
    /// Values that agree with `value` in the bits of `mask`.
    Masked {
        /// The bits to compare.
        mask: Value,
        /// What they must be. Its other bits are ignored.
        value: Value,
    },
}

impl Filter {
    /// Whether `value` passes.
    #[inline]
    pub const fn matches(self, value: Value) -> bool {
        match self {
            Self::Any => true,
            Self::NonZero => value != 0,
            Self::Equal(wanted) => value == wanted,
            Self::NotEqual(unwanted) => value != unwanted,
            Self::Masked { mask, value: wanted } => (value ^ wanted) & mask == 0,
        }
    }
}
