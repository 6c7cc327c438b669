//! Writes the fixture of the present format: a data folder, and a backup of it.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use voxhold_store::{FORMAT_VERSION, SledStore};
use voxhold_voxel::{Class, Filter, Material, Pos, VoxelBox, Width};
use voxhold_world::{ChannelSpec, Edit, Op, Options, Progress, Shape, WorldSpec, Worlds, backup};

/// The clock stops here, and stands here in the test too.
const NOW: Duration = Duration::from_secs(1_800_000_000);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let (time, next) = (Arc::new(AtomicU64::new(NOW.as_secs() - 3 * 86_400)), AtomicU64::new(1));
    let clock = time.clone();
    let options = Options {
        clock: Arc::new(move || Duration::from_secs(clock.load(Relaxed))),
        random: Arc::new(move || next.fetch_add(1, Relaxed)),
        ..Options::default()
    };
    let worlds = Worlds::open_folder(folder.path(), options)?;
    let cube = |min: i64, max: i64| VoxelBox::new(Pos::splat(min), Pos::splat(max));
    let world = worlds.create(WorldSpec {
        seed: Some(7),
        channels: vec![ChannelSpec { name: "tag".into(), width: Width::U128 }],
        bounds: Some(cube(-1000, 1000)),
        ..WorldSpec::new("main", "normal")
    })?;
    let marble = Material { name: "marble".into(), color: [1, 2, 3], class: Class::Solid };
    let marble = world.define(&[marble])?[0];

    // Saved: a uniform chunk, natural terrain with a hole in it, and noise.
    let shape = Shape::Sphere { centre: Pos::new(-40, -20, 5), radius: 6 };
    let hole = Op::Paint { channel: 0, shape, filter: Filter::Any, value: 0 };
    let tag =
        |at: Pos| Op::Set { channel: 1, at, value: (at.x * at.y * at.z) as u128, expect: None };
    let ops =
        [Op::fill(cube(512, 544), marble), hole].into_iter().chain(cube(600, 607).iter().map(tag));
    world.edit(Edit { author: 5, ..Edit::new(ops.collect()) })?;
    world.checkpoint()?;
    // Only in the journal, with a retry id, and late enough to close a segment of history.
    time.store(NOW.as_secs(), Relaxed);
    let ops = vec![Op::set(Pos::new(-1, -33, 32), marble)];
    world.edit(Edit { author: 6, id: Some(b"once".into()), ops })?;
    worlds.create(WorldSpec::new("gone", "void"))?;
    worlds.delete("gone")?;

    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/{FORMAT_VERSION}"));
    if fixture.exists() {
        fs::remove_dir_all(&fixture)?;
    }
    fs::create_dir_all(fixture.join("store"))?;
    let file = fs::File::create(fixture.join("worlds.backup"))?;
    backup::write(&**worlds.store(), NOW, file, &Progress::default())?;
    drop((world, worlds));
    SledStore::open(folder.path())?.compact()?;
    // Sled pads its file to megabytes.
    for name in ["conf", "db"] {
        let file = fs::File::open(folder.path().join("store").join(name))?;
        fs::write(fixture.join(format!("store/{name}.zst")), zstd::encode_all(file, 19)?)?;
    }
    println!("wrote {}", fixture.display());
    Ok(())
}
