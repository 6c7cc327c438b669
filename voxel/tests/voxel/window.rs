use voxhold_voxel::{Array, Channel, ChunkBox, LocalWorld, Pos, VoxelBox, Voxels, Window};

use crate::oracle::{self, Truth};
use crate::random::cases;

#[test]
fn window_equals_the_world_after_any_moves_and_edits() {
    cases(40, |random| {
        let (space, side) = (VoxelBox::at(Pos::splat(0)).grown(14), random.pick(&[1, 4, 7]));
        let mut world = LocalWorld::<Array<u8>>::new(8, None).unwrap();
        world.set_empty(ChunkBox::new([-2; 3].into(), [2; 3].into())).unwrap();
        let (mut window, mut centre) = (Window::new(side, u8::MAX).unwrap(), Pos::splat(0));
        for _ in 0..20 {
            for _ in 0..random.pick(&[0, 1, 12]) {
                let near = window.bounds().intersection(space).unwrap_or(space);
                let area = [random.area(space), VoxelBox::at(random.point(near))][random.below(2)];
                world.fill(area, random.below(4) as u128).unwrap();
                window.invalidate(area);
                assert_eq!(window.get(area.min), None);
            }
            let step = VoxelBox::at(centre).grown(random.pick(&[1, 1, 3, 9]));
            centre = random.point(step);
            window.follow(&world, centre, |value| value as u8).unwrap();
            assert!(window.bounds().contains(centre));
            for at in window.bounds().iter() {
                assert_eq!(window.get(at).map(u128::from), world.voxel(at).ok().flatten());
            }
        }
        let truth = |at| window.get(at).map_or(Truth::Unknown, |cell| Truth::Holds(cell.into()));
        oracle::check(random, &window, window.bounds(), &[0, 1, 2], &truth);
    });
}

#[test]
fn window_reads_only_what_changed() {
    let (world, mut buffer) = (Channel::uniform(1), [0u16; 125]);
    let mut window = Window::over(5, u16::MAX, &mut buffer[..]).unwrap();
    let follow = |window: &mut Window<_, _>, x| window.follow(&world, Pos::new(x, 9, 9), |_| 1);
    assert_eq!([9, 9, 10, 9].map(|x| follow(&mut window, x).unwrap()), [125, 0, 25, 25]);
    window.invalidate(VoxelBox::new(Pos::splat(0), Pos::splat(8)));
    window.invalidate(VoxelBox::new(Pos::splat(10), Pos::splat(99)));
    window.invalidate(VoxelBox::at(Pos::splat(12)));
    assert_eq!(window.get(Pos::splat(9)), Some(1));
    assert_eq!(follow(&mut window, 9), Ok(1 + 8));
    assert!(Window::over(5, 0u8, [0; 124]).is_none() && Window::new(0, 0u8).is_none());
}

#[test]
fn failed_read_is_tried_again() {
    let (mut window, at) = (Window::new(3, 0u8).unwrap(), Pos::splat(5));
    assert!(window.follow(&Channel::from_packet([0xff]), at, |_| 1).is_err());
    assert_eq!(window.get(at), None);
    assert_eq!(window.follow(&Channel::uniform(1), at, |_| 1), Ok(27));
}
