//! Lets one structure live on the heap or in a caller's slice.

use alloc::vec::Vec;

/// A `Vec`, which grows, or a slice, which doesn't.
pub trait Memory<T>: AsRef<[T]> + AsMut<[T]> {
    /// The most items that there can be.
    fn limit(&self) -> usize;

    /// Makes the length at least `len`, which is within the limit.
    fn grow_to(&mut self, len: usize);
}

impl<T: Default> Memory<T> for Vec<T> {
    fn limit(&self) -> usize {
        usize::MAX
    }

    fn grow_to(&mut self, len: usize) {
        self.resize_with(len.max(self.len()), T::default);
    }
}

impl<T> Memory<T> for &mut [T] {
    fn limit(&self) -> usize {
        self.len()
    }

    fn grow_to(&mut self, _: usize) {}
}
