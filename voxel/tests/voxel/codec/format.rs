//! Pins the bytes that `docs/codec.md` specifies. Stored worlds depend on every one of them.

use voxhold_voxel::{Cell, CellBox, Dense, Value, codec};

#[test]
fn uniform_is_a_tag_and_a_varint() {
    assert_eq!(codec::encode_uniform(300), [0, 0xac, 0x02]);
    assert_eq!(codec::encode(&Dense::uniform(300)), [0, 0xac, 0x02]);
}

#[test]
fn packed_is_a_header_a_palette_and_indices_from_the_low_bits() {
    let voxels = Dense::from_fn(|cell| [0, 2, 3, 9, 0x1234].get(cell.index()).map_or(0, |&id| id));
    let packet = codec::encode_packed(&voxels);
    assert_eq!(packet[..5], [1, 3, 2, 5, 0]);
    assert_eq!(packet[5..15], [0, 0, 2, 0, 3, 0, 9, 0, 0x34, 0x12]);
    assert_eq!(packet[15..18], [0b1000_1000, 0b0100_0110, 0]);
    assert_eq!(packet.len(), 15 + 3 * 4096);
}

#[test]
fn compact_example_of_the_docs() {
    let mut voxels = Dense::uniform(0);
    voxels.fill(CellBox::new(Cell::new(0, 0, 0), Cell::new(31, 3, 31)).unwrap(), 1);
    voxels.fill(CellBox::new(Cell::new(10, 4, 10), Cell::new(12, 8, 11)).unwrap(), 7);
    let packet =
        [0x03, 0xba, 0x05, 0x2d, 0xb7, 0x9a, 0x11, 0x00, 0x00, 0x1c, 0xf0, 0xca, 0x79, 0xd9, 0xf3];
    assert_eq!(codec::encode(&voxels), packet);
    assert_eq!(codec::decode(&packet).unwrap(), voxels);
}

#[test]
fn compact_terrain_keeps_its_bytes() {
    let packet = include_bytes!("hills.bin");
    assert_eq!(codec::encode(&hills()), packet);
    assert_eq!(codec::decode(packet).unwrap(), hills());
}

#[test]
fn zstd_is_a_palette_and_a_standard_frame() {
    // Written by the zstd command, not by this crate.
    let frame = [
        0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x58, 0x4d, 0x00, 0x00, 0x10, 0xaa, 0xaa, 0x01, 0x00, 0xfb,
        0xf7, 0x01, 0x16,
    ];
    let packet = [&[2, 0xd2, 0x00][..], &frame].concat();
    let stripes = Dense::from_fn(|cell| 4 * (cell.index() % 2) as Value);
    assert_eq!(codec::palette(&packet).unwrap(), [0, 4]);
    let expected =
        if cfg!(feature = "zstd") { Ok(stripes) } else { Err(codec::DecodeError::NeedsZstd) };
    assert_eq!(codec::decode(&packet), expected);
}

/// Rolling ground with strata, round pockets and specks of 80 kinds, which ask every question.
pub fn hills() -> Dense {
    Dense::from_fn(|cell| {
        let [x, y, z] = cell.to_array();
        let ground = 14 + (x * x + 3 * x * z) / 400 + z % 13 / 4;
        let pocket =
            [x % 11, y % 9, z % 12].map(|axis| axis.abs_diff(4).pow(2)).iter().sum::<usize>();
        let hash = ((cell.index() as u32).pow(2).wrapping_mul(0x9e37_79b1) >> 18) as usize;
        Value::from(match y {
            _ if y > ground => 0,
            _ if y == ground => 3,
            _ if hash < 240 => 100 + hash as u8 / 3,
            _ if pocket < 10 + x / 4 => 20 + (x / 11 + z / 12) as u8,
            _ => 1 + u8::from(y + 3 > ground),
        })
    })
}
