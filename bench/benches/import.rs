//! Reading real region files into chunks, against `fastanvil` looking at every block of them; then
//! the other formats, in and out. The first table runs the release binary, so build that first.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fs::File;
use std::hint::black_box;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use fastanvil::{Chunk, JavaChunk};
use voxhold_bench::corpus;
use voxhold_bench::timing::{best_of, print_table};
use voxhold_formats::testing::{Compression, RegionFile};
use voxhold_formats::{Format, Source, export};
use voxhold_voxel::{Dense, Pos, VoxelBox};

const ROUNDS: usize = 5;

fn main() {
    whole_imports();
    regions();
    models();
    exports();
}

/// `voxhold import` into a new folder, from its start to its exit, against two threads of `fastanvil`.
fn whole_imports() {
    let binary = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("voxhold");
    let rows = [
        "anvil/prismarine-1.19.4.r.0.0.mca",
        "anvil/minestom.r.1.1.mca",
        "anvil/prismarine-1.16.r.0.-1.mca",
    ]
    .map(|name| {
        let source = tempfile::tempdir().unwrap();
        let files = [0, 1, 2, 3].map(|x| source.path().join(format!("r.{x}.0.mca")));
        (0..).zip(&files).for_each(|(x, file)| full_region(name, x).write(file).unwrap());
        let mut best = [Duration::MAX; 2];
        for _ in 0..ROUNDS {
            let (data, start) = (tempfile::tempdir().unwrap(), Instant::now());
            let mut import = Command::new(&binary);
            let output =
                import.arg("import").arg(source.path()).arg("--data").arg(data.path()).output();
            assert!(output.expect("the release binary is built").status.success());
            let middle = Instant::now();
            std::thread::scope(|scope| {
                for half in files.chunks(2) {
                    scope.spawn(move || half.iter().for_each(|file| read_with_fastanvil(file)));
                }
            });
            best = [best[0].min(middle - start), best[1].min(middle.elapsed())];
        }
        vec![
            name.into(),
            millis(best[0]),
            millis(best[1]),
            format!("{:.1}×", best[1].div_duration_f64(best[0])),
        ]
    });
    print_table(&["4,096 columns from", "Whole import, ms", "fastanvil, ms", "Ratio"], &rows);
}

/// The region at `region_x`, 0, with the finished columns of a corpus file repeated to fill it.
fn full_region(name: &str, region_x: i32) -> RegionFile {
    let mut source =
        fastanvil::Region::from_stream(File::open(corpus::path(name)).unwrap()).unwrap();
    let is_finished = |nbt: &Vec<u8>| {
        JavaChunk::from_bytes(nbt).is_ok_and(|column| column.status().ends_with("full"))
    };
    let columns: Vec<Vec<u8>> =
        source.iter().flatten().map(|column| column.data).filter(is_finished).collect();
    let mut region = RegionFile::default();
    for (slot, mut nbt) in (0..1024).zip(columns.into_iter().cycle()) {
        let position = [region_x * 32 + slot % 32, slot / 32];
        for (tag, value) in [b"\x03\x00\x04xPos", b"\x03\x00\x04zPos"].into_iter().zip(position) {
            let at = nbt.windows(tag.len()).position(|bytes| bytes == tag).unwrap() + tag.len();
            nbt[at..at + 4].copy_from_slice(&value.to_be_bytes());
        }
        region.add_packed(position, Compression::Zlib as u8, &Compression::Zlib.pack(&nbt));
    }
    region
}

fn regions() {
    let mut rows = Vec::new();
    for name in corpus::regions() {
        let path = corpus::path(&name);
        let [ours, shifted, theirs] = best_of(
            ROUNDS,
            [&mut || read(&path, Pos::default()), &mut || read(&path, Pos::splat(5)), &mut || {
                read_with_fastanvil(&path)
            }],
        );
        let ratio = format!("{:.1}×", theirs.div_duration_f64(ours));
        rows.push(vec![name, millis(ours), millis(shifted), millis(theirs), ratio]);
    }
    print_table(&["Region", "Ours, ms", "Off the grid, ms", "fastanvil, ms", "Ratio"], &rows);
}

fn models() {
    // `fastanvil` panics on the first of these.
    let names = [
        "anvil/prismarine-1.12.2.r.0.-1.mca",
        "schem/nucleation-large_schematic.schem",
        "vox/vengi-test-transform.vox",
    ];
    let rows = names.map(|name| {
        let [time] = best_of(ROUNDS, [&mut || read(&corpus::path(name), Pos::default())]);
        vec![name.into(), millis(time)]
    });
    print_table(&["File", "Read, ms"], &rows);
}

fn exports() {
    let region = corpus::load("anvil/prismarine-1.19.4.r.0.0.mca");
    let chunks: HashMap<_, _> = region.chunks.into_iter().collect();
    let area = VoxelBox::new(Pos::new(0, -64, 0), Pos::new(192, 192, 192));
    let rows = [Format::Schematic, Format::Vox, Format::Glb].map(|format| {
        let write = |out: &mut dyn io::Write| {
            let chunk = |chunk| Ok::<Dense, Infallible>(chunks[&chunk].clone());
            let material = |id| region.materials.get(id as usize).cloned();
            export(format, area, chunk, material, out).expect("the box is within the limits");
        };
        let [time] = best_of(ROUNDS, [&mut || write(&mut io::sink())]);
        let mut file = Vec::new();
        write(&mut file);
        vec![format!("{format:?}"), millis(time), (file.len() / 1000).to_string()]
    });
    print_table(&["Export of 192×256×192", "ms", "KB"], &rows);
}

fn read(path: &Path, at: Pos) {
    let source = Source::open(path, at).expect("the corpus is sound");
    (0..source.batches()).for_each(|index| drop(black_box(source.read(index))));
}

/// Looks at the blocks of finished columns only, as an import does.
fn read_with_fastanvil(path: &Path) {
    let file = File::open(path).expect("the corpus is there");
    let mut region = fastanvil::Region::from_stream(file).expect("the corpus is sound");
    for column in region.iter().flatten() {
        let Ok(column) = JavaChunk::from_bytes(&column.data) else { continue };
        let status = column.status();
        if !["full", "fullchunk", "postprocessed"].iter().any(|full| status.ends_with(full)) {
            continue;
        }
        for y in column.y_range() {
            for cell in 0..256 {
                black_box(column.block(cell % 16, y, cell / 16));
            }
        }
    }
}

fn millis(time: Duration) -> String {
    format!("{:.1}", time.as_secs_f64() * 1e3)
}
