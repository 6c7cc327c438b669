//! Shows a trainer the questions that the `compact` model asks. Only `cargo xtask train-codec`
//! needs this.

use super::table::LENGTH;
pub use super::table::WEIGHTS;
use super::{Chunk, Coder, Native, Shares};
use crate::Dense;

/// Holds weights that are being trained.
pub trait Learner {
    /// The weight at `slot`, which the next question rests on.
    fn weight(&mut self, slot: usize) -> i8;

    /// The answer to a question whose weights gave a yes `chance` in 65,536.
    fn learn(&mut self, chance: u16, yes: bool);
}

/// Asks every question about `voxels`, unless `compact` wouldn't take them.
pub fn replay(voxels: &Dense, learner: &mut impl Learner) {
    let voxels = crate::codec::normalised(voxels);
    if let Some(chunk) = Chunk::new(&voxels).filter(|_| voxels.palette().len() > 1) {
        chunk.replay::<Native>(&mut Lesson(learner));
    }
}

struct Lesson<'a, L>(&'a mut L);

impl<L: Learner> Coder for Lesson<'_, L> {
    fn weight(&mut self, slot: usize) -> i32 {
        if slot == LENGTH { 0 } else { self.0.weight(slot).into() }
    }

    fn bit(&mut self, chance: u16, truth: impl FnOnce() -> bool) -> bool {
        let yes = truth();
        self.0.learn(chance, yes);
        yes
    }

    fn share<T>(
        &mut self,
        _: u32,
        truth: impl FnOnce() -> Shares<T>,
        _: impl FnOnce(u32) -> Shares<T>,
    ) -> Option<T> {
        Some(truth().answer)
    }
}
