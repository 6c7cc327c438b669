//! Seeds, and the integer hashes that all randomness comes from.

/// The seed that a user's text stands for: a whole number is itself, and other text is hashed.
/// Spaces around it are ignored.
pub fn parse_seed(text: &str) -> u64 {
    let text = text.trim();
    let number = text.parse().or_else(|_| text.parse().map(i64::cast_unsigned));
    number.unwrap_or_else(|_| text.bytes().fold(0, |seed, byte| stir(seed, byte.into())))
}

/// A new seed from a seed and a number, with every bit depending on all of theirs.
#[inline]
pub(crate) const fn stir(seed: u64, number: u64) -> u64 {
    // SplitMix64's step and finaliser.
    let mut bits = seed.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
