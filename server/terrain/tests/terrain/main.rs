//! What every generator promises, and what `normal` should look like.

mod contract;
mod normal;

use std::sync::Arc;

use voxhold_terrain::{Generator, built_in, materials};
use voxhold_voxel::{Cell, ChunkPos, Dense, Value};

fn generator(name: &str, seed: u64) -> Arc<dyn Generator> {
    built_in(name, None, seed).unwrap().0
}

fn id(name: &str) -> Value {
    materials().iter().position(|material| material.name == name).unwrap() as Value
}

/// The height and material of each column's highest cell that isn't air, x fastest.
fn tops(terrain: &dyn Generator, level: u8, x: i64, z: i64) -> Vec<(i64, Value)> {
    let mut tops = vec![None; 1024];
    for y in (-1..=512 >> 5 >> level).rev() {
        let voxels: Dense = terrain.generate_coarse(level, ChunkPos::new(x, y, z)).unwrap();
        if voxels.as_uniform() == Some(0) {
            continue;
        }
        for (column, top) in tops.iter_mut().enumerate().filter(|(_, top)| top.is_none()) {
            let voxel = |at| (y * 32 + at as i64, voxels.get(Cell::new(column, at, column / 32)));
            *top = (0..32).rev().map(voxel).find(|&(_, value)| value != 0);
        }
    }
    tops.into_iter().map(Option::unwrap).collect()
}
