//! Map tiles, as pictures and as cached resources.

use serde_json::{Value, json};

use crate::harness::{Api, Folder};

const SIDE: i64 = 128;
const MAP: &str = "/v1/worlds/main/map";

/// The pixel that shows the voxel at `x`, `z`.
fn pixel(api: &Api, level: u8, x: i64, z: i64) -> [u8; 4] {
    let [x, z] = [x, z].map(|axis| axis >> level);
    let tile =
        api.get(&format!("{MAP}/tiles/{level}/{}/{}", x.div_euclid(SIDE), z.div_euclid(SIDE)));
    assert_eq!(tile.header("content-type"), "image/png", "{}", tile.text());
    let mut pixels = vec![[0; 4]; (SIDE * SIDE) as usize];
    let mut reader = png::Decoder::new(std::io::Cursor::new(tile.bytes)).read_info().unwrap();
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    pixels[(z.rem_euclid(SIDE) * SIDE + x.rem_euclid(SIDE)) as usize]
}

/// Which of red, green and blue is strongest in an opaque pixel.
fn hue([red, green, blue, alpha]: [u8; 4]) -> &'static str {
    assert_eq!(alpha, 255);
    [(red, "red"), (green, "green"), (blue, "blue")].into_iter().max().unwrap().1
}

fn brightness(pixel: [u8; 4]) -> u32 {
    pixel[..3].iter().copied().map(u32::from).sum()
}

fn fill(min: [i64; 3], max: [i64; 3], block: &str) -> Value {
    json!({"fill": {"min": min, "max": max, "block": block}})
}

#[test]
fn builds_show_at_any_height_and_the_void_is_transparent() {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "void"]);
    assert_eq!(server.api.get(MAP).ok()["edited"], Value::Null);
    let (low, high) = (-(1 << 52), (1 << 52) - 16);
    let ops = [
        fill([-64, low, -64], [64, low + 16, 64], "blue"),
        fill([-64, high, -64], [0, high + 16, 0], "red"),
    ];
    server.api.edit(json!(ops)).ok();

    for is_restarted in [false, true] {
        if is_restarted {
            assert!(server.terminate().success());
            server = folder.serve(&[]);
        }
        let api = &server.api;
        for level in 0..=4 {
            assert_eq!(hue(pixel(api, level, -1, -1)), "red", "level {level}");
            assert_eq!(hue(pixel(api, level, 0, -1)), "blue", "level {level}");
            assert_eq!(pixel(api, level, 64, 0), [0; 4], "level {level}");
        }
        let top = |x: i64| api.get(&format!("{MAP}/top/{x}/-1")).ok()["hit"].clone();
        assert_eq!(top(-1), json!({"at": [-1, high + 15, -1], "block": "red"}));
        assert_eq!(top(0), json!({"at": [0, low + 15, -1], "block": "blue"}));
        assert_eq!(top(64), Value::Null);
        let edited = json!({"min": [-64, low, -64], "max": [64, 1_i64 << 52, 64]});
        assert_eq!(api.get(MAP).ok()["edited"], edited);
    }
}

#[test]
fn tiles_follow_edits_and_keep_their_tag_otherwise() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let api = &server.api;
    for level in [0, 3] {
        let path = format!("{MAP}/tiles/{level}/0/0");
        let tag = api.get(&path).header("etag").to_owned();
        let status = || api.send("GET", &path, &[("if-none-match", &tag)], &[]).status;
        let x = 32 * i64::from(level);
        api.edit(json!([fill([9000, 0, x], [9016, 16, x + 16], "red")])).ok();
        assert_eq!((status(), hue(pixel(api, level, x, 8))), (304, "green"));
        api.edit(json!([fill([x, 0, 0], [x + 16, 16, 16], "red")])).ok();
        assert_eq!((status(), hue(pixel(api, level, x, 8))), (200, "red"));
    }
}

#[test]
fn a_shadow_crosses_into_the_next_tile() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let lit = pixel(&server.api, 0, 1, 1);
    server.api.edit(json!([fill([-4, 0, -4], [0, 20, 0], "brick")])).ok();
    assert!(brightness(pixel(&server.api, 0, 1, 1)) < brightness(lit));
    assert_eq!(pixel(&server.api, 0, 40, 40), lit);
}

#[test]
fn water_darkens_with_depth_and_a_shaft_shows_its_floor() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let api = &server.api;
    api.edit(json!([
        fill([10, -2, 10], [20, 0, 20], "water"),
        fill([30, -40, 10], [40, 0, 20], "water"),
        fill([50, -4096, 10], [51, 0, 11], "air"),
    ]))
    .ok();
    let [shallow, deep] = [15, 35].map(|x| pixel(api, 0, x, 15));
    assert_eq!([hue(shallow), hue(deep)], ["blue"; 2]);
    assert!(brightness(deep) < brightness(shallow), "{deep:?} {shallow:?}");
    let floor = json!({"at": [50, -4097, 10], "block": "stone"});
    assert_eq!(api.get(&format!("{MAP}/top/50/10")).ok()["hit"], floor);
}

#[test]
fn generated_terrain_covers_every_level_out_to_the_edge() {
    let folder = Folder::new();
    let server = folder.serve(&["--seed", "7"]);
    let api = &server.api;
    let spawn = api.get("/v1/worlds/main").ok()["spawn"][1].as_i64().unwrap();
    let grass = json!({"at": [0, spawn - 1, 0], "block": "grass"});
    assert_eq!(api.get(&format!("{MAP}/top/0/0")).ok()["hit"], grass);
    assert_eq!(hue(pixel(api, 0, 0, 0)), "green");
    for (level, x) in [(0, -(1 << 52)), (0, 1 << 52), (2, -700), (8, 90_000), (16, 1 << 52)] {
        assert_eq!(pixel(api, level, x, x)[3], 255, "level {level} at {x}");
    }

    assert!(api.get(&format!("{MAP}/tiles/17/0/0")).problem(400, "invalid").contains("16"));
    for far in [i64::MIN, i64::MAX] {
        api.get(&format!("{MAP}/tiles/3/{far}/0")).problem(400, "outside_world");
        api.get(&format!("{MAP}/top/{far}/0")).problem(400, "outside_world");
    }
    let stranger = [("authorization", "Bearer wrong")];
    api.send("GET", &format!("{MAP}/tiles/0/0/0"), &stranger, &[]).problem(401, "unauthorized");
}
