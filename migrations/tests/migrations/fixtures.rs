use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use voxhold_store::{FORMAT_VERSION, MemoryStore};
use voxhold_voxel::{Pos, VoxelBox};
use voxhold_world::backup::{self, Choice};
use voxhold_world::history::{Rollback, Selection};
use voxhold_world::{Edit, Op, Options, Progress, Worlds, check};

fn fixtures() -> impl Iterator<Item = PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    (1..=FORMAT_VERSION).map(|format| root.join(format!("fixtures/{format}")))
}

fn options() -> Options {
    Options { clock: Arc::new(|| Duration::from_secs(1_800_000_000)), ..Options::default() }
}

/// What `examples/fixture.rs` wrote.
fn assert_whole(worlds: &Worlds) {
    assert_eq!(check::check(&**worlds.store(), &Progress::default()).unwrap().damaged, 0);
    let [world] = &worlds.list()[..] else { panic!("one world wasn't deleted") };
    let (info, marble) = (world.info(), world.material_id("marble").unwrap());
    assert_eq!(
        (&*info.name, &*info.generator, info.seed, world.version()),
        ("main", "normal", 7, 2)
    );
    assert_eq!(info.bounds, Some(VoxelBox::new(Pos::splat(-1000), Pos::splat(1000))));
    assert_eq!(world.material(marble).unwrap().color, [1, 2, 3]);
    let value = |channel, at: [i64; 3]| world.get(channel, at.into()).unwrap().value;
    assert_eq!([value(0, [543; 3]), value(0, [-1, -33, 32])], [marble.into(); 2]);
    assert_eq!([value(0, [-40, -14, 5]), value(0, [-40, -13, 5])], [0, 1]);
    assert_eq!(value(1, [601, 603, 606]), 601 * 603 * 606);

    let ops = vec![Op::set(Pos::new(-1, -33, 32), marble)];
    let retried = world.edit(Edit { author: 6, id: Some(b"once".into()), ops }).unwrap();
    assert_eq!((retried.version, retried.changed), (2, 1));
    let area = VoxelBox::new(Pos::new(-50, -30, 0), Pos::new(-30, -10, 20));
    let selection = Selection { authors: Some(vec![5]), area, ..Selection::default() };
    world.rollback(&Rollback { selection, ..Rollback::default() }).unwrap();
    assert_eq!([value(0, [-40, -14, 5]), value(0, [543; 3])], [1, marble.into()]);
}

#[test]
fn folder_of_every_format_opens_whole() {
    for fixture in fixtures() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("store")).unwrap();
        for name in ["conf", "db"] {
            let file = fs::File::open(fixture.join(format!("store/{name}.zst"))).unwrap();
            let bytes = zstd::decode_all(file).unwrap();
            fs::write(folder.path().join("store").join(name), bytes).unwrap();
        }
        assert_whole(&Worlds::open_folder(folder.path(), options()).unwrap());
    }
}

#[test]
fn backup_of_every_format_restores_whole() {
    for fixture in fixtures() {
        let file = &fs::read(fixture.join("worlds.backup")).unwrap()[..];
        let (store, progress) = (Arc::new(MemoryStore::default()), Progress::default());
        let contents = backup::verify(file, &progress).unwrap();
        contents.restore(file, &*store, &Choice::default(), &options(), &progress).unwrap();
        assert_whole(&Worlds::open(store, options()).unwrap());
    }
}
