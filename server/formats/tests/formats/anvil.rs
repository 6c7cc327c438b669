//! Sound worlds, in every layout, compression and arrangement of folders.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use fastnbt::{LongArray, nbt};
use voxhold_formats::testing::{Column, Compression, Layout, RegionFile};
use voxhold_formats::{KEEP, Piece, Source};
use voxhold_voxel::{Class, Pos};

use crate::world::{World, import};

pub const STONE: &str = "minecraft:stone";

pub fn stone_column(x: i32, z: i32) -> Column {
    let mut column = Column::new(x, z);
    column.set([1, 2, 3], STONE);
    column
}

fn import_column(column: &Column) -> World {
    import("r.0.0.mca", &RegionFile::default().add(column).0, Pos::default()).unwrap()
}

fn write_region(path: &Path, column: &Column) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    RegionFile::default().add(column).write(path).unwrap();
}

#[test]
fn every_layout_and_palette_size_gives_its_blocks_at_any_offset() {
    use Layout::{Current, Numeric, Padded, Snapshot, Straddled, Unsectioned};
    let mut random = fastrand::Rng::with_seed(1);
    let compressions = [Compression::Gzip, Compression::Zlib, Compression::None, Compression::Lz4];
    for (round, at) in [Pos::default(), Pos::new(-7, 1003, 21)].into_iter().enumerate() {
        let (mut file, mut blocks) = (RegionFile::default(), HashMap::new());
        for (x, layout) in (-32..).zip([Unsectioned, Numeric, Straddled, Padded, Snapshot, Current])
        {
            for (z, states) in (64..).zip([3, 20, 40, 100, 200, 400, 3000]) {
                let mut column = Column::new(x, z);
                (column.layout, column.compression) =
                    (layout, compressions[(z as usize + round) % 4]);
                for state in 0..states {
                    let name = match layout {
                        Unsectioned | Numeric => {
                            format!("legacy:{}[meta={}]", state + 1, state % 16)
                        }
                        _ => format!("mod:block[n={state}]"),
                    };
                    let [cx, y, cz] =
                        [random.i32(..) & 15, random.i32(32..48), random.i32(..) & 15];
                    column.set([cx, y, cz], &name);
                    blocks
                        .insert(Pos::from([x * 16 + cx, y, z * 16 + cz].map(i64::from)) + at, name);
                }
                file.add(&column);
            }
        }
        let world = import("any name", &file.0, at).unwrap();
        assert_eq!((world.report.columns, &world.report.damaged), (42, &vec![]));
        assert_eq!(world.non_air(), blocks.len() as u64);
        blocks.iter().for_each(|(&at, name)| assert_eq!(world.get(at), Some(&**name), "{at}"));
        assert_eq!(world.counts().values().sum::<u64>(), 7 * 256 * (5 * 256 + 384));
    }
}

#[test]
fn a_finished_column_replaces_its_whole_height_and_nothing_else() {
    let mut unfinished = stone_column(1, 0);
    unfinished.status = "minecraft:carvers";
    let mut file = RegionFile::default();
    let world =
        import("r.0.0.mca", &file.add(&stone_column(0, 0)).add(&unfinished).0, Pos::default())
            .unwrap();
    assert_eq!(world.get([1, 2, 3]), Some(STONE));
    assert_eq!([[0, -64, 0], [15, 319, 15]].map(|at| world.get(at)), [Some("air"); 2]);
    assert_eq!(
        [[0, -65, 0], [0, 320, 0], [17, 2, 3], [0, 0, 16]].map(|at| world.get(at)),
        [None; 4]
    );
    assert_eq!(world.report.to_string(), "Read 1 column. Left out 1 unfinished column.");
}

#[test]
fn four_columns_make_whole_chunks_and_the_sky_needs_no_grids() {
    let (folder, mut file) = (tempfile::tempdir().unwrap(), RegionFile::default());
    for [x, z] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
        file.add(&stone_column(x, z));
    }
    file.write(&folder.path().join("r.0.0.mca")).unwrap();
    let pieces = Source::open(folder.path(), Pos::default()).unwrap().read(0).pieces;
    assert_eq!(pieces.len(), 12);
    for piece in &pieces {
        match piece {
            Piece::Voxels { chunk, voxels } => {
                assert!(chunk.y == 0 && !voxels.palette().contains(&KEEP))
            }
            Piece::Fill { area, material } => {
                assert_eq!((*area, *material), (piece.chunk().voxels(), 0))
            }
        }
    }
}

#[test]
fn names_are_spelled_one_way_and_suggest_colours_and_classes() {
    use Class::{Air, Liquid, SeeThrough, Solid};
    let material = |layout, state| {
        let mut column = Column::new(0, 0);
        column.layout = layout;
        import_column(column.set([0, 0, 0], state)).material([0, 0, 0]).unwrap().clone()
    };
    let modern = |state| material(Layout::Current, state);
    assert_eq!(modern("oak_slab[type=top,b=1,b1=2]").name, "minecraft:oak_slab[b=1,b1=2,type=top]");
    for (state, class) in [
        ("minecraft:cave_air", Air),
        ("minecraft:water[level=0]", Liquid),
        ("minecraft:water_cauldron", SeeThrough),
        ("minecraft:short_grass", SeeThrough),
        ("minecraft:grass_block", Solid),
        ("minecraft:packed_ice", Solid),
        ("mod:maple_leaves", SeeThrough),
        ("mod:whatever", Solid),
    ] {
        assert_eq!(modern(state).class, class, "{state}");
    }
    let [red, green, blue] = modern("minecraft:grass_block").color;
    assert!(green > red && green > blue);
    for (old, new) in [("legacy:35[meta=4]", "yellow_wool"), ("legacy:9[meta=0]", "water")] {
        let (old, new) = (material(Layout::Numeric, old), modern(new));
        assert_eq!((old.color, old.class), (new.color, new.class));
    }
}

#[test]
fn palettes_of_strings_and_indices_wider_than_needed_are_read() {
    let data = LongArray::new([1 << 8].into_iter().chain([0; 511]).collect());
    let states = nbt!({"palette": ["minecraft:air", STONE], "data": data});
    let section = nbt!({"Y": 1, "block_states": states});
    let column = nbt!({"DataVersion": 5000, "xPos": 0, "zPos": 0, "sections": [section]});
    let mut file = RegionFile::default();
    file.add_packed([0, 0], 3, &fastnbt::to_bytes(&column).unwrap());
    let world = import("r.0.0.mca", &file.0, Pos::default()).unwrap();
    assert_eq!((world.get([1, 16, 0]), world.non_air()), (Some(STONE), 1));
}

#[test]
fn a_short_length_field_and_an_unpadded_file_are_read() {
    for compression in [Compression::Gzip, Compression::Zlib, Compression::None, Compression::Lz4] {
        let packed = compression.pack(&stone_column(0, 0).nbt());
        let mut file = RegionFile::default();
        file.add_packed([0, 0], compression as u8, &packed).0.truncate(8192 + 5 + packed.len());
        assert_eq!(import("r.0.0.mca", &file.0, Pos::default()).unwrap().non_air(), 1);
        file.0[8192..8196].copy_from_slice(&(packed.len() as u32).to_be_bytes());
        assert_eq!(import("r.0.0.mca", &file.0, Pos::default()).unwrap().non_air(), 1);
    }
}

#[test]
fn an_oversized_column_comes_from_the_file_beside_the_region() {
    for (name, neighbour) in [("r.-1.2.mca", false), ("renamed.mca", true)] {
        let (folder, mut file) = (tempfile::tempdir().unwrap(), RegionFile::default());
        let packed = Compression::Zlib.pack(&stone_column(-3, 70).nbt());
        fs::write(folder.path().join("c.-3.70.mcc"), packed).unwrap();
        file.add_packed([-3, 70], 0x82, &[]);
        if neighbour {
            file.add(&Column::new(-1, 95));
        }
        file.write(&folder.path().join(name)).unwrap();
        let world = World::import(&folder.path().join(name), Pos::default()).unwrap();
        assert_eq!(world.get([-47, 2, 1123]), Some(STONE));
    }
}

#[test]
fn a_world_folder_gives_its_overworld_and_counts_what_it_leaves() {
    for (overworld, nether) in
        [("", "DIM-1"), ("dimensions/minecraft/overworld", "dimensions/minecraft/the_nether")]
    {
        let folder = tempfile::tempdir().unwrap();
        let (overworld, nether) = (folder.path().join(overworld), folder.path().join(nether));
        write_region(&overworld.join("region/r.0.0.mca"), &stone_column(0, 0));
        write_region(&overworld.join("region/r.-1.0.MCA"), &stone_column(-1, 0));
        write_region(&overworld.join("region/r.0.0.mcr"), &stone_column(5, 5));
        write_region(&nether.join("region/r.0.0.mca"), &stone_column(9, 9));
        fs::write(overworld.join("region/._r.0.0.mca"), "resource fork").unwrap();
        fs::write(overworld.join("region/r.5.5.mca"), "").unwrap();
        let pigs = fastnbt::to_bytes(&nbt!({"Entities": [{"id": "pig"}, {"id": "pig"}]})).unwrap();
        fs::create_dir(overworld.join("entities")).unwrap();
        let entities = overworld.join("entities/r.0.0.mca");
        RegionFile::default().add_packed([0, 0], 3, &pigs).write(&entities).unwrap();

        let report = |path: &Path| World::import(path, Pos::default()).unwrap().report.to_string();
        assert_eq!(
            report(folder.path()),
            "Read 2 columns. Left out 2 entities, 1 other dimension."
        );
        assert_eq!(report(&overworld.join("region")), "Read 2 columns. Left out 2 entities.");
        assert_eq!(report(&nether), "Read 1 column. Left out nothing.");
        assert_eq!(report(&entities), "Left out 1 column without blocks, 2 entities.");
    }
}

#[test]
fn a_copy_beside_minecrafts_own_files_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let import = || World::import(folder.path(), Pos::default()).unwrap();
    write_region(&folder.path().join("r.0.0 - Copy.mca"), &stone_column(0, 0));
    assert_eq!(import().non_air(), 1);
    write_region(&folder.path().join("r.0.0.mca"), &Column::new(0, 0));
    assert_eq!(import().non_air(), 0);
    assert_eq!(import().report.to_string(), "Read 1 column. Left out 1 file not named r.X.Z.mca.");
}
