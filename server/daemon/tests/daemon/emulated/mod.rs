//! The RISC-V build under QEMU, against the real server. `.ci/steps/device` runs these.

mod impostors;
mod machine;

use std::{env, fs};

use serde_json::json;
use voxhold_bench::corpus;
use voxhold_voxel::{CHUNK_CELLS, Cell, ChunkPos, Pos, VoxelBox, codec};

use crate::game::{invite, serve_again};
use crate::harness::{Folder, Server, wait_for};
use machine::Machine;

const RAM_BYTES: i64 = 72 << 10;
const STACK_BYTES: i64 = 4 << 10;
/// The mean is held to this. The busiest chunks take longer.
const DECODE_INSTRUCTIONS: i64 = 1_600_000;
const CHUNKS: usize = 24;

/// The natural terrain of the corpus. The codec was trained on the first and the last.
const REGIONS: [&str; 6] = [
    "fastnbt-1.19.4",
    "minestom.r.1.1",
    "prismarine-1.19.4.r.0.0",
    "prismarine-1.20.6.r.0.0",
    "prismarine-1.21.1.r.0.0",
    "querz.r.0.0",
];

fn view(device: &mut Machine, VoxelBox { min, max }: VoxelBox) -> i64 {
    device.numbers(&format!("view {} {}", words(min), words(max)))[0]
}

fn words(Pos { x, y, z }: Pos) -> String {
    format!("{x} {y} {z}")
}

/// Checks the hash of each chunk that the device holds, and gives the instructions that it takes to
/// decode each one that isn't uniform.
fn check_chunks(device: &mut Machine, server: &Server, world: &str) -> Vec<i64> {
    let check = |&[x, y, z, hash, reduced, instructions]: &[i64; 6]| {
        let chunk = server.api.get(&format!("/v1/worlds/{world}/chunks/{x}/{y}/{z}"));
        let voxels = codec::decode(&chunk.bytes).unwrap();
        let cells = (0..CHUNK_CELLS)
            .map(|cell| (voxels.get(Cell::from_index(cell)) as u32) << 15 ^ cell as u32);
        let mixed =
            cells.map(|word| word.wrapping_mul(0x9e37_79b1).rotate_left(15).wrapping_pow(3));
        assert_eq!(
            (hash, reduced),
            (mixed.fold(0, u32::wrapping_add).into(), 0),
            "chunk {x},{y},{z}"
        );
        codec::uniform(&chunk.bytes).is_none().then_some(instructions)
    };
    device.numbers("chunks").as_chunks().0.iter().filter_map(check).collect()
}

#[test]
#[ignore = "needs QEMU and the corpus"]
fn real_terrain_and_live_edits_hash_as_on_the_server_within_the_targets() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    println!("region, chunks, mean and most instructions, chunks over, heap, stack, RAM");
    let mut missed = false;
    for (number, name) in REGIONS.into_iter().enumerate() {
        let (file, world) = (format!("anvil/{name}.mca"), format!("w{number}"));
        folder.json(&["import", corpus::path(&file).to_str().unwrap(), "--world", &world]);
        let chunks = corpus::load(&file).chunks;
        let columns: Vec<ChunkPos> = chunks.iter().map(|it| it.0).filter(|it| it.y == 1).collect();
        let middle = |axis: fn(&ChunkPos) -> i64| {
            columns.iter().map(axis).sum::<i64>() / columns.len() as i64
        };
        let at = ChunkPos::new(middle(|it| it.x), 1, middle(|it| it.z)).origin() + Pos::splat(31);
        let (chip, invite) = (
            tempfile::tempdir().unwrap(),
            voxhold_client::Invite { world: world.clone(), ..invite(&server) },
        );
        let mut device = Machine::boot(chip.path(), "probe", &invite);
        assert_eq!(device.ask("join"), "ok");
        let area = VoxelBox::at(at).grown(96);
        // Some regions are smaller than the device.
        let in_view = chunks
            .iter()
            .filter(|(pos, voxels)| area.chunks().contains(*pos) && voxels.as_uniform().is_none());
        let least = CHUNKS.min(in_view.count());
        let cold = view(&mut device, area);
        let decodes = check_chunks(&mut device, &server, &world);

        // The device's own edit, then enough of another's to fill the overlay, across eight chunks.
        assert_eq!(device.ask(&format!("set {} 5", words(at))), "ok");
        for round in 0..8 {
            let spots =
                VoxelBox::at(at).grown(4).iter().skip(round).step_by(8).filter(|&spot| spot != at);
            let ops: Vec<_> = spots
                .map(|spot| json!({"set": {"at": spot.to_array(), "block": "brick"}}))
                .collect();
            server.api.post(&format!("/v1/worlds/{world}/edits"), json!({ "ops": ops })).ok();
        }
        let fill = json!({"fill": {"min": (at - Pos::splat(1)).to_array(), "max": (at + Pos::splat(2)).to_array(), "block": "gold_ore"}});
        let version = &server
            .api
            .post(&format!("/v1/worlds/{world}/edits"), json!({"ops": [fill]}))
            .ok()["version"];
        for corner in VoxelBox::new(at, at + Pos::splat(2)).iter() {
            assert_eq!(device.ask(&format!("await {} {version}", words(corner))), "ok");
        }
        check_chunks(&mut device, &server, &world);
        let [18, 1, ground, quads] =
            device.numbers(&format!("read {}", words(at + Pos::splat(1))))[..]
        else {
            panic!("the reads are wrong")
        };
        assert!(ground == at.y + 1 && quads > 0);

        // Away and back pages through flash, and so does a reboot.
        view(&mut device, VoxelBox::at(at + Pos::new(0, 999, 0)));
        let warm = view(&mut device, area);
        assert_eq!(device.ask("save"), "ok");
        let [arena, session, heap, stack] = device.numbers("usage")[..] else { panic!() };
        let mut device = Machine::boot(chip.path(), "probe", &invite);
        assert_eq!(device.ask("join"), "ok");
        let rebooted = view(&mut device, area);
        let again = check_chunks(&mut device, &server, &world).len();

        let over = decodes.iter().filter(|&&it| it > DECODE_INSTRUCTIONS).count();
        let (count, most) = (decodes.len(), *decodes.iter().max().unwrap());
        let (mean, ram) =
            (decodes.iter().sum::<i64>() / count as i64, arena + session + heap + stack);
        println!(
            "{name}, {count}, {mean}, {most}, {over}, {heap}, {stack}, {ram}; bytes {cold} cold, {warm} back, {rebooted} rebooted with {again} chunks"
        );
        missed |=
            count < least || mean > DECODE_INSTRUCTIONS || stack > STACK_BYTES || ram > RAM_BYTES;
        missed |= warm.max(rebooted) > cold / 2 || again < least;
    }
    assert!(!missed);
}

#[test]
#[ignore = "needs QEMU"]
fn application_walks_builds_reconnects_and_draws() {
    let (folder, chip) = (Folder::new(), tempfile::tempdir().unwrap());
    let mut server = folder.serve(&["--seed", "7"]);
    let invite = invite(&server);
    let mut device = Machine::boot(chip.path(), "play", &invite);
    let frame = || fs::read(chip.path().join("frame.bin")).unwrap();
    let count = |server: &Server, at: Pos, block: &str| {
        let VoxelBox { min, max } = VoxelBox::at(at).grown(12);
        let query = json!({"histogram": {"min": min.to_array(), "max": max.to_array()}});
        server.api.post("/v1/worlds/main/query", query).ok()["counts"][block].as_u64().unwrap_or(0)
    };
    device.hear();
    let mut press = |button: &str, times: usize| {
        let answers: Vec<_> = (0..times).map(|_| device.numbers(button)).collect();
        let [x, y, z, before, last] = answers[times - 1][..] else { panic!() };
        println!("{button}: at {x},{y},{z}, after frames of {before} and {last} instructions");
        Pos::new(x, y, z)
    };

    let start = press("wait", 1);
    let before = frame();
    press("place", 1);
    assert!(count(&server, start, "brick") == 1 && frame() != before);

    // An edit made while the server is away arrives once it is back.
    assert!(server.terminate().success());
    let server = serve_again(&folder, &invite);
    press("dig", 1);
    assert_eq!(count(&server, start, "brick"), 0);
    assert!(frame() == before, "the picture isn't as it was");

    // Someone else digs a pond and builds a hut.
    let fill = |(min, max, block): ([i64; 3], [i64; 3], &str)| {
        let [min, max] = [min, max].map(|corner| (start + corner.into()).to_array());
        json!({"fill": {"min": min, "max": max, "block": block}})
    };
    let works = [
        ([0, -3, -9], [7, 0, -3], "sand"),
        ([1, -2, -8], [6, 0, -4], "water"),
        ([-8, -4, -14], [-2, 0, -9], "cobblestone"),
        ([-8, 0, -14], [-3, 3, -10], "brick"),
        ([-6, 0, -13], [-5, 2, -10], "air"),
        ([-4, 1, -13], [-3, 2, -11], "glass"),
        ([-9, 3, -15], [-2, 4, -9], "planks"),
        ([-8, 4, -14], [-3, 5, -10], "planks"),
    ];
    server.api.edit(works.map(fill).into_iter().collect()).ok();
    wait_for("the hut to show", || (press("wait", 1) == start && frame() != before).then_some(()));
    if let Some(path) = env::var_os("VOXHOLD_FRAME") {
        fs::write(path, frame()).unwrap();
    }
    press("right", 8);
    let end = press("forward", 30);
    assert!(end.x > start.x + 8, "{start} to {end}");
}
