//! Word tricks on rows and square matrices of bits.

/// The places of a word's set bits, from the lowest up.
#[inline(always)]
pub(super) fn ones(mut word: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

/// Extends each bit of `seeds` upward through the unbroken bits of `through` just above it.
#[inline(always)]
pub(super) fn spread(seeds: u32, through: u32) -> u32 {
    // A carry runs through the ones and clears them.
    let entries = seeds << 1 & through;
    seeds | entries | through & !through.wrapping_add(entries)
}

/// Mirrors the square of the first `PADDED - 2` words and bits about its diagonal.
#[inline]
pub(super) fn transpose<const PADDED: usize>(rows: &mut [u32; PADDED]) {
    let rows = &mut rows[..PADDED - 2];
    swap_blocks::<16>(rows, 0x0000_ffff);
    swap_blocks::<8>(rows, 0x00ff_00ff);
    swap_blocks::<4>(rows, 0x0f0f_0f0f);
    swap_blocks::<2>(rows, 0x3333_3333);
    swap_blocks::<1>(rows, 0x5555_5555);
}

/// [`transpose`] for a square with its padding, which is two bits too wide for it.
#[inline]
pub(super) fn transpose_padded<const PADDED: usize>(rows: &mut [u64; PADDED]) {
    let last = PADDED - 1;
    let column = |x: usize| rows.iter().rfold(0, |bits, row| bits << 1 | row >> x & 1);
    let (edges, [first_row, last_row]) = ([column(0), column(last)], [rows[0], rows[last]]);
    let mut inner = [0; PADDED];
    inner.iter_mut().zip(&rows[1..]).for_each(|(inner, row)| *inner = (row >> 1) as u32);
    inner.iter_mut().for_each(|row| *row &= u32::MAX >> (34 - PADDED));
    transpose(&mut inner);
    for x in 1..last {
        rows[x] = first_row >> x & 1 | u64::from(inner[x - 1]) << 1 | (last_row >> x & 1) << last;
    }
    [rows[0], rows[last]] = edges;
}

/// In each square of twice `SIZE`, swaps the two blocks that are off the diagonal.
#[inline(always)]
fn swap_blocks<const SIZE: usize>(rows: &mut [u32], low_bits: u32) {
    for square in rows.chunks_exact_mut(2 * SIZE) {
        let (first, second) = square.split_at_mut(SIZE);
        for (first, second) in first.iter_mut().zip(second) {
            let changed = (*first >> SIZE ^ *second) & low_bits;
            *first ^= changed << SIZE;
            *second ^= changed;
        }
    }
}
