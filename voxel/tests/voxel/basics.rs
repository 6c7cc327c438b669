//! Positions, boxes, cells, layouts, varints and dense chunks.

use std::collections::BTreeSet;

use voxhold_voxel::{
    CHUNK_CELLS, Cell, CellBox, ChunkPos, Dense, Indices, Layout, ParseError, Pos, Value, VoxelBox,
    WORLD_LIMIT, Width, varint,
};

use crate::random::cases;

#[test]
fn voxel_is_its_chunk_plus_its_cell() {
    assert_eq!(Pos::new(-1, 31, 32).chunk(), ChunkPos::new(-1, 0, 1));
    assert_eq!(Pos::new(-1, 31, 32).cell().index(), 31 + 31 * 32);
    cases(500, |random| {
        let at = random.point(VoxelBox::WORLD);
        assert_eq!(at.chunk().voxel(at.cell()), at);
    });
    assert!(VoxelBox::WORLD.contains(Pos::splat(WORLD_LIMIT)));
    assert!(!VoxelBox::WORLD.contains(Pos::splat(i64::MAX) + Pos::splat(i64::MAX)));
}

#[test]
fn text_is_parsed_or_names_its_fault() {
    let area: VoxelBox = " -1, 2,+3 : 4,5,6".parse().unwrap();
    assert_eq!(area.to_string(), "-1,2,3:4,5,6");
    for text in ["", "1,2", "1,2,3,4", "1,2,3.5", "1,2,99999999999999999999"] {
        assert_eq!(text.parse::<Pos>(), Err(ParseError::Position));
    }
    assert_eq!("1,2,3".parse::<VoxelBox>(), Err(ParseError::Box));
    assert_eq!("0,0,0:1,0,1".parse::<VoxelBox>(), Err(ParseError::EmptyBox));
}

#[test]
fn box_operations_agree_with_sets() {
    cases(300, |random| {
        let space = VoxelBox::at(Pos::splat(0)).grown(4);
        let (a, b) = (random.area(space), random.area(space));
        let set = |area: VoxelBox| area.iter().collect::<BTreeSet<Pos>>();
        assert_eq!(a.volume(), set(a).len() as u128);
        assert_eq!(set(a.intersection(b).unwrap_or_default()), &set(a) & &set(b));
        assert_eq!(a.encloses(b), set(a).is_superset(&set(b)));
        let mut around: Vec<Pos> = a.around(b).flat_map(VoxelBox::iter).collect();
        around.sort();
        assert!(around.iter().eq(&(&set(a) - &set(b))));

        let mut by_chunk = BTreeSet::new();
        for chunk in a.chunks().iter() {
            a.cells_in(chunk).unwrap().for_each_span(|span| {
                by_chunk.extend(span.map(|index| chunk.voxel(Cell::from_index(index))));
            });
        }
        assert_eq!(by_chunk, set(a));
    });
}

#[test]
fn layouts_put_cells_where_documented() {
    assert_eq!(Layout::XFastest.index([4, 5, 6], [1, 2, 3]), 1 + 4 * 2 + 20 * 3);
    assert_eq!(Layout::ZFastest.index([4, 5, 6], [1, 2, 3]), 3 + 6 * 2 + 30);
    assert_eq!(Layout::Morton.index([512; 3], [0b1_0000_0001, 0b10, 0b11]), 1 << 24 | 0b110_101);
    assert_eq!(
        [[4, 4, 2], [3; 3], [4; 3]].map(|size| Layout::Morton.cells(size)),
        [None, None, Some(64)]
    );
}

#[test]
fn varints_round_trip_and_refuse_what_does_not_fit() {
    cases(300, |random| {
        let unsigned = random.values(1, Width::U128)[1] >> random.below(128);
        let signed = random.next() as i64 >> random.below(64);
        let mut bytes = Vec::new();
        varint::write(&mut bytes, unsigned);
        assert_eq!(varint::read::<u128>(&mut &bytes[..bytes.len() - 1]), None);
        assert_eq!(varint::read::<u32>(&mut &bytes[..]), unsigned.try_into().ok());
        varint::write_signed(&mut bytes, signed);
        varint::write_bytes(&mut bytes, b"end");
        let input = &mut &bytes[..];
        assert_eq!(
            (varint::read(input), varint::read_signed(input)),
            (Some(unsigned), Some(signed))
        );
        assert_eq!(varint::read_bytes(input), Some(&b"end"[..]));
    });
    assert_eq!(varint::read::<u128>(&mut &[[0xff; 18].as_slice(), &[4]].concat()[..]), None);
}

#[test]
fn dense_chunk_agrees_with_an_array_as_its_palette_grows() {
    cases(12, |random| {
        let (mut dense, mut cells) = (Dense::uniform(0), vec![0; CHUNK_CELLS]);
        let (origin, kinds) = (ChunkPos::default(), random.pick(&[2, 250, 100_000]));
        for _ in 0..random.pick(&[5, 2000]) {
            let (cell, value) =
                (random.point(origin.voxels()).cell(), random.below(kinds) as Value);
            dense.set(cell, value);
            cells[cell.index()] = value;
        }
        let (before, area) = (dense.clone(), random.area(origin.voxels()));
        let part = area.cells_in(origin).unwrap();
        let changed = area.iter().filter(|at| cells[at.cell().index()] != 1).count();
        assert_eq!(dense.count_equal(part, 1), part.volume() - changed);
        dense.fill(part, 1);
        area.iter().for_each(|at| cells[at.cell().index()] = 1);
        assert_eq!(dense.count_differences(&before), changed);

        dense.normalise();
        assert!(dense.palette().iter().eq(cells.iter().collect::<BTreeSet<_>>()));
        assert!((0..CHUNK_CELLS).all(|index| dense.get(Cell::from_index(index)) == cells[index]));
        dense.fill(CellBox::ALL, 4);
        assert_eq!(dense.as_uniform(), Some(4));
    });
    assert!(Dense::new(Vec::new(), Indices::Narrow(Indices::zeroed())).is_none());
}
