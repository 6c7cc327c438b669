//! Sponge schematics, written by another NBT library.

use fastnbt::{ByteArray, Value as Nbt, nbt};
use voxhold_formats::testing::Compression;
use voxhold_voxel::Pos;

use crate::world::{import, mutate, refusal};

fn bytes(bytes: &[u8]) -> ByteArray {
    ByteArray::new(bytes.iter().map(|&byte| byte as i8).collect())
}

fn palette() -> Nbt {
    nbt!({"minecraft:air": 0, "stone": 1, "minecraft:oak_slab[type=top, a=b]": 300})
}

fn version_2(size: [i16; 3], blocks: &[u8]) -> Nbt {
    let [width, height, length] = size;
    nbt!({
        "Version": 2, "Width": width, "Height": height, "Length": length, "Palette": palette(),
        "BlockData": bytes(blocks), "BlockEntities": [{}], "Entities": [{}, {}],
    })
}

fn gzip(nbt: &Nbt) -> Vec<u8> {
    Compression::Gzip.pack(&fastnbt::to_bytes(nbt).unwrap())
}

/// Two by two by two, with stone east of the corner and a slab above it.
const BLOCKS: [u8; 9] = [0, 1, 0, 0, 0xac, 2, 0, 0, 0];

#[test]
fn every_version_puts_its_lowest_corner_at_the_place_given() {
    let first = nbt!({
        "Width": 2i16, "Height": 2i16, "Length": 2i16, "Palette": palette(),
        "BlockData": bytes(&BLOCKS), "TileEntities": [{}], "Offset": [I; 9, 9, 9],
    });
    let third = nbt!({"Schematic": {
        "Version": 3, "Width": 2i16, "Height": 2i16, "Length": 2i16,
        "Blocks": {"Palette": palette(), "Data": bytes(&BLOCKS), "BlockEntities": [{}]},
        "Biomes": {"Palette": {"minecraft:plains": 0}, "Data": bytes(&[0; 8])},
    }});
    let plain = fastnbt::to_bytes(&third).unwrap();
    for file in [gzip(&first), gzip(&version_2([2; 3], &BLOCKS)), gzip(&third), plain] {
        let world = import("a.schem", &file, Pos::new(-1, 31, -1)).unwrap();
        assert_eq!(world.get([0, 31, -1]), Some("minecraft:stone"));
        assert_eq!(world.get([-1, 32, -1]), Some("minecraft:oak_slab[a=b,type=top]"));
        assert_eq!((world.counts()["air"], world.get([1, 31, -1])), (6, None));
        assert_eq!(world.report.block_entities, 1);
    }
}

#[test]
fn a_schematic_without_blocks_changes_nothing() {
    let biomes = nbt!({"Schematic": {"Version": 3, "Width": 2i16, "Height": 2i16, "Length": 2i16}});
    for nbt in [biomes, version_2([0, 5, 5], &[])] {
        assert!(import("a.schem", &gzip(&nbt), Pos::default()).unwrap().chunks.is_empty());
    }
}

#[test]
fn a_broken_schematic_is_refused_whole() {
    let sound = gzip(&version_2([2; 3], &BLOCKS));
    let old = nbt!({"Width": 1i16, "Height": 1i16, "Length": 1i16, "Blocks": bytes(&[1])});
    let mut corrupt = sound.clone();
    corrupt[sound.len() - 6] ^= 1;
    for (file, cause) in [
        (sound[..sound.len() / 2].to_vec(), "cut short"),
        (corrupt, "corrupt"),
        (gzip(&version_2([2, 2, 3], &BLOCKS)), "fewer blocks"),
        (gzip(&version_2([2, 1, 2], &BLOCKS)), "more blocks"),
        (gzip(&version_2([2, 1, 1], &[2, 0])), "outside its palette"),
        (gzip(&version_2([-1; 3], &BLOCKS)), "more than 262144 chunks"),
        (gzip(&old), "MCEdit"),
    ] {
        let message = refusal("a.schem", &file);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_bomb_is_refused() {
    use std::io::Write;
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(b"\x0a\0\0\x07\0\0\x7f\xff\xff\xff").unwrap();
    (0..513).for_each(|_| bomb.write_all(&vec![0; 1 << 20]).unwrap());
    assert!(refusal("a.schem", &bomb.finish().unwrap()).contains("limit of 512 MiB"));
}

#[test]
fn changed_bytes_never_cause_a_panic() {
    let file = crate::export::sample(voxhold_formats::Format::Schematic);
    let mut nbt = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&file[..]), &mut nbt).unwrap();
    let refused = mutate(&nbt, |nbt| import("a.schem", nbt, Pos::new(-1, 2, 30)).is_ok());
    assert!((1..300).contains(&refused));
}
