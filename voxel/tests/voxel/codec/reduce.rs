//! Capping a chunk's bits keeps every voxel's class, and the commonest materials.

use voxhold_voxel::{CHUNK_CELLS, Cell, Class, Dense, Value, codec};

use crate::random::cases;

/// Greys as bright as their ids. Each class but the solid one is rare.
fn look(id: Value) -> ([u8; 3], Class) {
    let class = match id % 50 {
        0 => Class::Air,
        11 => Class::Liquid,
        23 => Class::SeeThrough,
        _ => Class::Solid,
    };
    ([id as u8; 3], class)
}

#[test]
fn no_voxel_changes_class_and_the_indices_fit() {
    cases(4, |random| {
        let voxels = Dense::from_fn(|_| (random.below(30) * random.below(40) + 1) as Value);
        for (cap, bits) in [(0, 2), (2, 2), (3, 3), (4, 4), (7, 4), (8, 8)] {
            let reduced = codec::reduce(&voxels, cap, look).unwrap();
            assert_eq!(reduced.voxels().palette().len(), 1 << bits);
            for cell in (0..CHUNK_CELLS).map(Cell::from_index) {
                assert_eq!(look(reduced.voxels().get(cell)).1, look(voxels.get(cell)).1);
            }
            assert_eq!(reduced.encode_packed()[1], bits);
            for packet in [reduced.encode_packed(), reduced.encode_streamable()] {
                assert!(codec::is_reduced(&packet));
                assert_eq!(&codec::decode(&packet).unwrap(), reduced.voxels());
                assert_eq!(&super::streamed(&packet).unwrap(), reduced.voxels());
            }
        }
    });
}

#[test]
fn rare_materials_become_the_nearest_in_colour_and_air_stays_air() {
    let mut voxels = Dense::from_fn(|cell| [5, 90, 205][cell.index() % 3]);
    let rare = [(0, 0), (50, 0), (50, 0), (8, 5), (70, 90), (180, 205)];
    for (at, (id, _)) in rare.into_iter().enumerate() {
        voxels.set(Cell::from_index(at), id);
    }
    let reduced = codec::reduce(&voxels, 2, look).unwrap();
    assert_eq!(reduced.voxels().palette(), [0, 5, 90, 205]);
    for (at, (_, merged)) in rare.into_iter().enumerate() {
        assert_eq!(reduced.voxels().get(Cell::from_index(at)), merged);
    }
    assert!(codec::reduce(&voxels, 3, look).is_none());
}
