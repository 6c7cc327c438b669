//! What a voxel holds on one channel.

/// A voxel's value on one channel. The channel's [`Width`] says how much of it may be used.
pub type Value = u128;

/// The size of a channel's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Width {
    /// One byte.
    U8 = 1,
    /// Two bytes.
    U16 = 2,
    /// Four bytes, as a material id has.
    U32 = 4,
    /// Eight bytes.
    U64 = 8,
    /// Sixteen bytes.
    U128 = 16,
}

impl Width {
    /// Every width, narrowest first.
    pub const ALL: [Self; 5] = [Self::U8, Self::U16, Self::U32, Self::U64, Self::U128];

    /// The width of that many bytes, if there is one.
    pub fn from_bytes(bytes: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|width| width.bytes() == bytes)
    }

    /// The narrowest width that holds `value`.
    pub fn of(value: Value) -> Self {
        Self::ALL.into_iter().find(|width| value <= width.max_value()).unwrap_or(Self::U128)
    }

    /// Bytes per value.
    pub const fn bytes(self) -> usize {
        self as usize
    }

    /// The largest value that fits.
    pub const fn max_value(self) -> Value {
        Value::MAX >> (128 - 8 * self.bytes())
    }
}
