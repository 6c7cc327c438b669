//! Each structure against a search of everything, seeded.

mod geometry;
mod sets;

use fastrand::Rng;
use voxhold_voxel::{Pos, VoxelBox};

fn pos(rng: &mut Rng, reach: i64) -> Pos {
    [(); 3].map(|()| rng.i64(-reach..reach)).into()
}

fn area(rng: &mut Rng, reach: i64) -> VoxelBox {
    let min = pos(rng, reach);
    VoxelBox::new(min, min + [(); 3].map(|()| rng.i64(1..=reach)).into())
}
