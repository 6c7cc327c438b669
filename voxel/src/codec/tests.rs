use super::*;

#[test]
fn every_index_width_round_trips() {
    for entries in [1, 2, 3, 7, 16, 200, 3000] {
        let voxels = Dense::from_fn(|cell| ((cell.index() * 7 % entries) as Value) << 70);
        for packet in [encode(&voxels), encode_packed(&voxels)] {
            assert_eq!(decode(&packet).unwrap(), voxels);
            assert_eq!(palette(&packet).unwrap(), voxels.palette());
        }
    }
}
