//! Damaged region files, hostile ones, and files of the wrong kind.

use std::fs;

use fastnbt::{LongArray, nbt};
use voxhold_formats::Fault;
use voxhold_formats::limits::COLUMN_BYTES;
use voxhold_formats::testing::{Column, Compression, Layout, RegionFile};
use voxhold_voxel::{Pos, WORLD_LIMIT};

use crate::anvil::{STONE, stone_column};
use crate::world::{World, import, mutate, refusal};

/// What is reported for column 33,-2 with these bytes, beside a sound one that must import.
fn cause(compression: u8, packed: &[u8], spoil: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut file = RegionFile::default();
    spoil(&mut file.add(&stone_column(32, -2)).add_packed([33, -2], compression, packed).0);
    let world = import("misnamed.r.7.7.mca", &file.0, Pos::default()).unwrap();
    assert_eq!((world.non_air(), world.get([33 * 16, 0, -32])), (1, None));
    let [damage] = &world.report.damaged[..] else { panic!("{:?}", world.report) };
    assert!(damage.to_string().starts_with("column 33,-2 (blocks from x=528, z=-32) of "));
    damage.cause.to_string()
}

fn cause_in_nbt(nbt: &[u8]) -> String {
    cause(2, &Compression::Zlib.pack(nbt), |_| {})
}

#[test]
fn broken_compression_loses_only_its_column() {
    for compression in [Compression::Gzip, Compression::Zlib, Compression::Lz4] {
        let mut packed = compression.pack(&stone_column(33, -2).nbt());
        let middle = packed.len() / 2;
        assert_eq!(
            cause(compression as u8, &packed, |file| file.truncate(12_293 + middle)),
            "it is cut short"
        );
        let checksum = if compression == Compression::Lz4 { 17 } else { packed.len() - 1 };
        packed[checksum] ^= 1;
        assert_eq!(cause(compression as u8, &packed, |_| {}), "its compressed data is corrupt");
    }
    assert!(cause(9, b"?", |_| {}).contains("compression isn't"));
    assert!(cause(0x82, b"", |_| {}).contains("c.33.-2.mcc"));
}

#[test]
fn a_broken_slot_loses_only_its_column() {
    const SLOT: usize = (30 * 32 + 1) * 4;
    assert_eq!(cause(2, b"", |file| file[SLOT] = 0x7f), "it is cut short");
    assert!(cause(2, b"", |file| file[SLOT + 2] = 1).contains("overlaps the header"));
    assert!(cause(2, b"", |file| file[12_288] = 0xff).contains("length field"));
    assert!(cause(2, b"", |file| file[12_288..].fill(0)).contains("wiped"));
}

#[test]
fn bombs_deep_nesting_and_huge_lengths_are_refused() {
    for compression in [Compression::Zlib, Compression::Lz4] {
        let bomb = compression.pack(&vec![0; COLUMN_BYTES + 1]);
        assert!(cause(compression as u8, &bomb, |_| {}).contains("limit of 64 MiB"));
    }
    let lists = [&b"\x0a\0\0\x09\0\0"[..], &b"\x09\0\0\0\x01".repeat(100_000)].concat();
    for nested in [b"\x0a\0\0".repeat(100_000), b"\x0a\0\x05Level".repeat(100_000), lists] {
        assert!(cause_in_nbt(&nested).contains("nested more than 512"));
    }
    assert_eq!(cause_in_nbt(b"\x0a\0\0\x0c\0\0\x7f\xff\xff\xff"), "it is cut short");
    assert!(cause_in_nbt(b"\x0a\0\0\x07\0\0\xff\xff\xff\xff").contains("negative length"));
    assert!(cause_in_nbt(b"\x0a\0\0\x09\0\0\0\x7f\xff\xff\xff").contains("unknown kind"));
}

#[test]
fn one_bad_section_keeps_its_whole_column_out() {
    let with = |y: i32, name: &str, data: Vec<i64>| {
        let sound = nbt!({"Y": 0, "block_states": {"palette": [{"Name": STONE}]}});
        let states =
            nbt!({"palette": [{"Name": STONE}, {"Name": name}], "data": LongArray::new(data)});
        let column =
            nbt!({"xPos": 33, "zPos": -2, "sections": [sound, {"Y": y, "block_states": states}]});
        cause_in_nbt(&fastnbt::to_bytes(&column).unwrap())
    };
    assert!(with(1, "dirt", vec![2; 256]).contains("outside its section's palette"));
    assert!(with(1, "dirt", vec![0; 255]).contains("wrong length"));
    assert!(with(0, "dirt", vec![0; 256]).contains("same height"));
    assert!(with(1 << 30, "dirt", vec![0; 256]).contains("2,048 blocks"));
    for name in ["", "line\nbreak", &"long".repeat(200)] {
        assert!(with(1, name, vec![0; 256]).contains("name"));
    }
    assert!(cause_in_nbt(&stone_column(32, -2).nbt()).contains("belong to another column"));
}

#[test]
fn nothing_lands_outside_the_world() {
    let mut file = RegionFile::default();
    file.add(&stone_column(0, 0)).add(&stone_column(1, 0));
    let near_edge = |gap| import("r.0.0.mca", &file.0, Pos::new(WORLD_LIMIT - gap, 0, 0));
    assert_eq!(near_edge(20).err(), Some(Fault::OutsideWorld));
    assert_eq!(near_edge(31).unwrap().report.columns, 2);
    assert_eq!(import("r.0.0.mca", &file.0, Pos::splat(i64::MAX)).err(), Some(Fault::OutsideWorld));
}

#[test]
fn a_damaged_file_in_a_folder_is_reported_once() {
    let folder = tempfile::tempdir().unwrap();
    RegionFile::default().add(&stone_column(0, 0)).write(&folder.path().join("r.0.0.mca")).unwrap();
    fs::write(folder.path().join("r.1.0.mca"), [0; 100]).unwrap();
    fs::write(folder.path().join("r.2.0.mca"), "not a region\n".repeat(1000)).unwrap();
    let world = World::import(folder.path(), Pos::default()).unwrap();
    assert_eq!(world.report.to_string(), "Read 1 column. Left out 2 damaged files.");
}

#[test]
fn the_wrong_file_or_folder_gets_a_message_that_says_what_to_do() {
    let gzip = |value| Compression::Gzip.pack(&fastnbt::to_bytes(&value).unwrap());
    let mut wiped = RegionFile::default();
    wiped.add_packed([1, 2], 2, b"junk");
    for (name, bytes, advice) in [
        ("notes.mca", b"some text".repeat(2000), "isn't a Minecraft region file"),
        ("r.0.0.mca", vec![0; 100], "cut short"),
        ("r.1.0.mca", wiped.0, "column 33,2"),
        ("house.schem", vec![], "empty"),
        ("world.zip", b"PK\x03\x04".into(), "unpack it"),
        ("world.tar.gz", Compression::Gzip.pack(b"world/"), "unpack an archive"),
        ("level.dat", gzip(nbt!({"Data": {}})), "name the folder"),
        ("a.litematic", gzip(nbt!({"Version": 6, "Regions": {}})), "Litematica"),
    ] {
        let message = refusal(name, &bytes);
        assert!(message.contains(advice), "{name}: {message}");
    }
    let folder = tempfile::tempdir().unwrap();
    let message =
        |name| World::import(&folder.path().join(name), Pos::default()).err().unwrap().to_string();
    assert!(message("missing\n").contains("missing\\n"));
    assert!(message("").contains("no region files"));
    fs::create_dir(folder.path().join("db")).unwrap();
    assert!(message("").contains("Bedrock"));
}

#[test]
fn changed_bytes_never_cause_a_panic() {
    for layout in [Layout::Numeric, Layout::Straddled, Layout::Current] {
        let mut column = Column::new(0, 0);
        column.layout = layout;
        column.set([1, 2, 3], "legacy:1[meta=2]").set([4, 20, 6], "legacy:300[meta=0]");
        let refused = mutate(&column.nbt(), |nbt| {
            import("r.0.0.mca", &RegionFile::default().add_packed([0, 0], 3, nbt).0, Pos::default())
                .is_ok_and(|world| world.report.columns == 1)
        });
        assert!((1..300).contains(&refused));
    }
}

#[test]
fn a_slot_that_points_at_a_distant_columns_data_is_reported() {
    let mut file = RegionFile::default();
    file.add(&stone_column(5, 20)).0.copy_within((20 * 32 + 5) * 4..(20 * 32 + 6) * 4, 0);
    let report = import("r.0.0.mca", &file.0, Pos::default()).unwrap().report;
    assert_eq!((report.columns, report.damaged[0].column), (1, Some([0, 0])));
}
