//! Kills, power cuts and full disks, on the real binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Api, Folder, Server, wait_for};

const WRITERS: i64 = 3;
/// The most edits that a writer sends in one round.
const ROUND_EDITS: i64 = 3000;

/// Each writer makes numbered edits that span chunks, one after another.
#[derive(Default)]
struct Ledger {
    acknowledged: [AtomicI64; WRITERS as usize],
}

/// The voxels that a writer's edit sets, in three chunks that are far apart.
fn marks(writer: i64, number: i64) -> [[i64; 3]; 3] {
    [-1000, 0, 1000].map(|y| [number % 64 - 32, y + number / 4096, number / 64 % 64 + writer * 64])
}

fn edit(writer: i64, number: i64) -> Value {
    let mut ops: Vec<Value> =
        marks(writer, number).map(|at| json!({"set": {"at": at, "block": "glass"}})).into();
    // Now and then, a journal record larger than one of the store's parts.
    if number % 16 == 0 {
        let block = ["sand", "dirt"][(number / 16 % 2) as usize];
        ops.extend((0..4000).map(|index| json!({"set": {"at": [index % 200, 500 + writer, index / 200 * 7], "block": block}})));
    }
    json!({"id": format!("{writer}-{number}"), "ops": ops})
}

impl Ledger {
    /// Edits from every writer until the server is killed, `delay` after the first is answered.
    fn run(&self, server: Server, delay: Duration) {
        let before = self.total();
        std::thread::scope(|scope| {
            for (writer, acknowledged) in (0..).zip(&self.acknowledged) {
                let api = server.api.clone();
                scope.spawn(move || {
                    let first = acknowledged.load(SeqCst);
                    for number in first..first + ROUND_EDITS {
                        let body = edit(writer, number).to_string();
                        let Ok(answer) =
                            api.try_send("POST", "/v1/worlds/main/edits", &[], body.as_bytes())
                        else {
                            return;
                        };
                        // An edit that landed unacknowledged is sent again, and counts as the first time.
                        assert!(answer.ok()["changed"].as_u64() >= Some(3), "{}", answer.text());
                        acknowledged.store(number + 1, SeqCst);
                    }
                });
            }
            wait_for("an edit to be answered", || (self.total() > before).then_some(()));
            std::thread::sleep(delay);
            drop(server);
        });
    }

    /// Checks each writer's last `depth` acknowledged edits, and the one that was under way.
    fn check(&self, api: &Api, depth: i64) {
        for (writer, acknowledged) in (0..).zip(&self.acknowledged) {
            let count = acknowledged.load(SeqCst);
            let present = |number| marks(writer, number).map(|at| api.block(at) == "glass");
            for number in (count - depth).max(0)..count {
                assert_eq!(
                    present(number),
                    [true; 3],
                    "edit {number} of {count} by writer {writer}"
                );
            }
            assert!(matches!(present(count), [true, true, true] | [false, false, false]));
        }
    }

    fn total(&self) -> i64 {
        self.acknowledged.iter().map(|count| count.load(SeqCst)).sum()
    }
}

/// A budget this small forces chunks to be written and evicted all through a round.
fn serve(folder: &Folder) -> Server {
    let mut command = folder.serve_command(&["--generator", "flat"]);
    command.env("VOXHOLD__STORE__RESIDENCY", "64 KiB");
    folder.start(command)
}

#[test]
fn no_acknowledged_edit_is_lost_or_half_applied_in_fifty_kills() {
    let (folder, ledger, mut rng) = (Folder::new(), Ledger::default(), fastrand::Rng::with_seed(1));
    for round in 0..50 {
        let mut server = serve(&folder);
        ledger.check(&server.api, 3);
        if round % 10 == 9 {
            assert!(server.terminate().success());
            server = serve(&folder);
        }
        ledger.run(server, Duration::from_millis(rng.u64(5..120)));
    }
    ledger.check(&serve(&folder).api, i64::MAX);
}

#[test]
fn kill_while_opening_never_starts_an_empty_world() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(2));
    let mut kill_early = || {
        for _ in 0..15 {
            let mut command = folder.serve_command(&["--generator", "flat"]);
            let mut child = command
                .stdout(std::process::Stdio::null())
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(Duration::from_micros(rng.u64(..40_000)));
            child.kill().unwrap();
            child.wait().unwrap();
        }
    };
    kill_early();
    serve(&folder).api.post("/v1/worlds/main/edits", edit(0, 0)).ok();
    kill_early();
    assert_eq!(serve(&folder).api.block(marks(0, 0)[2]), "glass");
}

/// An ext4 image, mounted until dropped. It writes nothing back for two minutes unless asked to.
struct Disk {
    image: PathBuf,
    mounted: PathBuf,
}

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

impl Disk {
    fn create(image: PathBuf, mebibytes: u64) -> Self {
        std::fs::File::create(&image).unwrap().set_len(mebibytes << 20).unwrap();
        run(Command::new("mkfs.ext4").args(["-q", "-b", "4096", "-m", "0"]).arg(&image));
        Self::mount(image)
    }

    fn mount(image: PathBuf) -> Self {
        let mounted = image.with_extension("mounted");
        std::fs::create_dir(&mounted).unwrap();
        run(Command::new("mount").args(["-o", "loop,commit=120"]).args([&image, &mounted]));
        Self { image, mounted }
    }

    /// The disk as a power cut would leave it: the image has only what the file system has written.
    fn cut(self, copy: &Path) -> Self {
        run(Command::new("cp").arg("--sparse=always").args([&self.image, copy]));
        Self::mount(copy.into())
    }

    fn folder(&self) -> Folder {
        Folder::at(&self.mounted.join("data"))
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(&self.mounted).status();
        let _ = std::fs::remove_file(&self.image);
    }
}

#[test]
#[ignore = "mounts a disk image, which takes root"]
fn as_root_no_acknowledged_edit_is_lost_in_a_power_cut() {
    let (scratch, ledger, mut rng) =
        (tempfile::tempdir().unwrap(), Ledger::default(), fastrand::Rng::with_seed(3));
    let mut disk = Disk::create(scratch.path().join("first.img"), 256);
    let mut token = None;
    for round in 0..20 {
        let server = serve(&disk.folder());
        assert_eq!(token.get_or_insert_with(|| server.api.token.clone()), &server.api.token);
        ledger.check(&server.api, 10);
        ledger.run(server, Duration::from_millis(rng.u64(5..500)));
        disk = disk.cut(&scratch.path().join(format!("{round}.img")));
    }
    ledger.check(&serve(&disk.folder()).api, i64::MAX);
}

#[test]
#[ignore = "mounts a disk image, which takes root"]
fn as_root_full_disk_refuses_edits_says_why_and_recovers() {
    let scratch = tempfile::tempdir().unwrap();
    let disk = Disk::create(scratch.path().join("small.img"), 96);
    let server = serve(&disk.folder());
    let set = |api: &Api, x| api.edit(json!([{"set": {"at": [x, 5, 0], "block": "glass"}}]));
    (0..100).for_each(|x| _ = set(&server.api, x).ok());

    let hog = disk.mounted.join("hog");
    assert!(std::fs::write(&hog, vec![1; 96 << 20]).is_err());
    let refuses_and_reads = |api: &Api| {
        (100..110).for_each(|x| assert!(set(api, x).problem(503, "unavailable").contains("full")));
        assert!(api.get("/readyz").problem(503, "unavailable").contains("disk is nearly full"));
        assert!((0..100).all(|x| api.block([x, 5, 0]) == "glass"));
    };
    refuses_and_reads(&server.api);
    drop(server);
    let server = serve(&disk.folder());
    refuses_and_reads(&server.api);

    std::fs::remove_file(hog).unwrap();
    wait_for("the server to be ready", || (server.api.get("/readyz").status == 200).then_some(()));
    set(&server.api, 110).ok();
    drop(server);
    let server = serve(&disk.folder());
    assert!((0..111).all(|x| (server.api.block([x, 5, 0]) == "glass") != (100..110).contains(&x)));
}
