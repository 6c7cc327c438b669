use voxhold_voxel::{Adjacency, Array, Grid, GridError, Layout, Pos, Value, VoxelBox, Voxels};

use crate::oracle;
use crate::random::cases;

#[test]
fn grid_agrees_with_an_array() {
    cases(120, |random| {
        let bits = random.pick(&[1, 2, 3, 4, 8, 16]);
        let size = [random.pick(&[1, 7, 32, 101]), 1 + random.below(9), 1 + random.below(9)];
        let len = Grid::byte_len(size, bits).unwrap();
        let mut buffer = [vec![0; len], vec![0xa5; 3]].concat();
        let mut grid = Grid::over(size, bits, &mut buffer[..]).unwrap();
        let mut array = Array::filled(size, Layout::XFastest, 0u16).unwrap();
        let all = array.bounds();
        for _ in 0..random.below(12) {
            let index = random.below(1 << bits) as u16 * u16::from(random.below(4) != 0);
            let (mut area, at) = (random.area(all), random.point(all));
            (area.min.x, area.max.x) = random.pick(&[(area.min.x, area.max.x), (0, all.max.x)]);
            grid.fill(area, index).unwrap();
            array.fill(area, index);
            grid.set(at.to_indices().unwrap(), 1).unwrap();
            array.fill(VoxelBox::at(at), 1);

            let row: Vec<u8> =
                (area.min.x..area.max.x).map(|_| random.below(1 << bits) as u8).collect();
            grid.set_row(area.min.to_indices().unwrap(), &row).unwrap();
            let mut read = vec![0; row.len()];
            grid.get_row(area.min.to_indices().unwrap(), &mut read).unwrap();
            assert_eq!(read, row);
            for (x, index) in (area.min.x..).zip(row) {
                array.fill(VoxelBox::at(Pos { x, ..area.min }), index.into());
            }
        }
        let runs: Vec<_> = grid.runs().map(|(cells, index)| vec![index; cells.len()]).collect();
        assert!(runs.iter().eq(array.cells().chunk_by(|a, b| a == b)));

        let values: Vec<Value> = array.cells().iter().map(|&index| index.into()).collect();
        oracle::check(random, &grid, all, &values, &|at| array.voxel(at).unwrap().into());
        assert_eq!(buffer[len..], [0xa5; 3]);
    });
}

#[test]
fn indices_are_packed_low_bits_first() {
    assert_eq!(Grid::new([32; 3], 3).unwrap().as_bytes().len(), 12_288);
    let mut grid = Grid::new([2, 2, 2], 3).unwrap();
    for (at, index) in [([1, 0, 0], 1), ([0, 1, 0], 6), ([0, 0, 1], 7)] {
        grid.set(at, index).unwrap();
    }
    assert_eq!(grid.as_bytes(), [0b1000_1000, 0b0111_0001, 0]);
    let named = grid.with_palette(&[0u32, 500]);
    assert_eq!(named.voxel(Pos::new(1, 0, 0)), Ok(Some(500)));
    assert!(named.voxel(Pos::new(0, 1, 0)).is_err());
    assert_eq!([2, 3, 8, 9, 17, 257].map(Grid::bits_for), [1, 2, 3, 4, 8, 16]);
}

#[test]
fn bad_writes_are_refused_and_change_nothing() {
    let mut grid = Grid::new([4, 5, 6], 2).unwrap();
    assert_eq!(grid.set([4, 0, 0], 1), Err(GridError::Outside));
    assert_eq!(grid.set([0; 3], 4), Err(GridError::TooWide(4)));
    assert_eq!(grid.fill(grid.bounds().grown(1), 1), Err(GridError::Outside));
    assert_eq!(grid.set_row([2, 0, 0], &[1; 3]), Err(GridError::Outside));
    assert_eq!(grid, Grid::new([4, 5, 6], 2).unwrap());
    assert_eq!(Grid::new([1; 3], 5), Err(GridError::Bits(5)));
    assert_eq!(Grid::new([usize::MAX; 3], 1), Err(GridError::TooLarge));
    assert_eq!(Grid::over([3; 3], 1, [0; 3]), Err(GridError::BufferTooShort(4)));
    assert_eq!(Grid::new([0, 3, 3], 1).unwrap().count_nonzero(VoxelBox::WORLD), 0);
}

#[test]
fn neighbours_stop_at_the_border() {
    let mut grid = Grid::new([3; 3], 1).unwrap();
    grid.set([1, 0, 0], 1).unwrap();
    let kinds = [Adjacency::Faces, Adjacency::Edges, Adjacency::Corners];
    assert_eq!(kinds.map(|kind| grid.neighbours([1; 3], kind).count()), [6, 18, 26]);
    assert_eq!(kinds.map(|kind| grid.neighbours([0; 3], kind).count()), [3, 6, 7]);
    assert_eq!(grid.neighbours([0; 3], Adjacency::Faces).next(), Some(([1, 0, 0], 1)));
}
