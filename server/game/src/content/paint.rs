//! Paints the built-in textures, 16 pixels a side, in the colours of the built-in materials.

use super::textures::Picture;

const SIDE: i32 = 16;
const CLEAR: Pixel = [0; 4];
const STONE: u32 = 0x85868a;
const DIRT: u32 = 0x82603f;
const WOOD: u32 = 0xb58d56;
const HANDLE: u32 = 0x7a5a32;
const TIERS: [(&str, u32); 4] =
    [("wooden", WOOD), ("stone", STONE), ("iron", 0xd8d8de), ("diamond", 0x6fe3e6)];

type Pixel = [u8; 4];

/// Each picture that isn't a built-in material's own: its name, its pattern and its colour.
const OTHERS: [(&str, &str, u32); 15] = [
    ("grass_side", "fringe", 0x6fa845),
    ("dry_grass_side", "fringe", 0xaaad55),
    ("log_top", "rings", WOOD),
    ("birch_log_top", "rings", 0xd9c592),
    ("crafting_table", "frame", WOOD),
    ("crafting_table_top", "grid", WOOD),
    ("torch", "torch", 0xffc94a),
    ("flower", "flower", 0xe04a6a),
    ("stick", "stick", HANDLE),
    ("apple", "fruit", 0xd2352f),
    ("coal", "lump", 0x3b3b40),
    ("diamond", "gem", 0x6fe3e6),
    ("iron_ingot", "bar", 0xd8d8de),
    ("copper_ingot", "bar", 0xc8794a),
    ("gold_ingot", "bar", 0xecc840),
];

pub fn all() -> impl Iterator<Item = Picture> {
    let blocks = voxhold_terrain::materials().into_iter().skip(1).map(|material| {
        let (pattern, [red, green, blue]) = (material.name.rsplit('_').next(), material.color);
        picture(
            &material.name,
            pattern.unwrap_or_default(),
            u32::from_be_bytes([0, red, green, blue]),
        )
    });
    let tools = TIERS.into_iter().flat_map(|(tier, color)| {
        ["pickaxe", "axe", "shovel"].map(|tool| picture(&format!("{tier}_{tool}"), tool, color))
    });
    blocks.chain(tools).chain(OTHERS.map(|(name, pattern, color)| picture(name, pattern, color)))
}

fn picture(name: &str, pattern: &str, color: u32) -> Picture {
    let pixels: Vec<_> =
        (0..SIDE * SIDE).map(|at| pixel(pattern, color, at % SIDE, at / SIDE)).collect();
    Picture::new(name.into(), SIDE as u16, &pixels)
}

fn pixel(pattern: &str, color: u32, x: i32, y: i32) -> Pixel {
    // From −`amount` to `amount`, and the same for the same place.
    let noise = |x: i32, y: i32, amount: i32| {
        let seed =
            xxhash_rust::xxh3::xxh3_64([x, y, color as i32].map(i32::to_le_bytes).as_flattened());
        (seed % (2 * amount as u64 + 1)) as i32 - amount
    };
    let (grain, blotch) = (noise(x, y, 5), noise(x / 2 + 20, y / 2, 6));
    let own = |percent: i32| shade(color, percent + grain);
    let with_alpha = |[red, green, blue, _]: Pixel, alpha| [red, green, blue, alpha];
    // From the middle, in half pixels.
    let (u, v) = (2 * x - 15, 2 * y - 15);
    let (ring, is_edge) = (u.abs().max(v.abs()) / 2, u.abs().max(v.abs()) == 15);
    // Along and across a handle that rises to the right.
    let (along, across) = (x - y, x + y - 15);
    match pattern {
        "ore" if noise((x + 1) / 2, (y + 1) / 2, 10) > 4 && !is_edge => own(blotch),
        "ore" => pixel("stone", STONE, x, y),
        "fringe" if y < 4 + noise(x, 0, 1) => own(blotch),
        "fringe" => pixel("dirt", DIRT, x, y),
        "leaves" if noise(x, y + 20, 10) > 7 => with_alpha(own(0), 0),
        "leaves" | "gravel" | "lava" => own(2 * grain + 2 * blotch),
        "log" | "cactus" => own(noise(x, (y + 5 * x) / 6, 14)),
        "rings" => own(if is_edge { -40 } else { -14 * (ring % 2) }),
        "sandstone" => own(noise(0, y / 2, 8)),
        "planks" if y % 4 == 3 || x == (3 + 7 * (y / 4)) % SIDE => own(-26),
        "planks" => own(5 + noise(x / 5, y, 4)),
        "frame" if ring >= 6 => shade(HANDLE, grain),
        "frame" => pixel("planks", color, x, y),
        "grid" => own(if x % 5 == 0 || y % 5 == 0 { -38 } else { 6 }),
        "brick" if y % 4 == 3 || (x + 4 * (y / 4)) % 8 == 7 => shade(0xb9ab9c, grain),
        "cobblestone" if y % 4 == 0 || (x + 3 * (y / 4)) % 5 == 0 => own(-24),
        "cobblestone" => own(12 + noise((x + 3 * (y / 4)) / 5, y / 4, 14)),
        "glass" if is_edge || (across == -7 && along.abs() < 4) => own(0),
        "glass" => with_alpha(own(0), 0),
        "water" => with_alpha(own(noise(x / 4, y, 5)), 180),
        "snow" | "ice" | "white" | "black" | "red" | "yellow" | "green" | "blue" => {
            shade(color, grain / 2)
        }
        "torch" | "flower" if u.abs() == 1 && y >= 8 => {
            shade(if pattern == "torch" { HANDLE } else { 0x3f8232 }, grain)
        }
        "torch" if u.abs() <= 3 && (4..8).contains(&y) && u.abs() + 4 <= 2 * y - 3 => {
            own(40 - 16 * u.abs())
        }
        "flower" if u.abs() == 1 && (4..6).contains(&y) => shade(0xf2cb3a, 0),
        "flower" if u * u + (v + 6).pow(2) < 40 => own(blotch),
        "fruit" if x == 8 && (1..4).contains(&y) => shade(HANDLE, 0),
        "fruit" | "lump" if u * u + (v - 2).pow(2) < 110 => own(-u - v + blotch),
        "gem" if v > -9 && u.abs() + (v + 2).abs() < 15 => own(if v < -2 { 20 } else { -2 * u }),
        "bar" if v.abs() < 6 && u.abs() < 11 + v / 2 => own(if v < -2 { 16 } else { -2 * v }),
        "pickaxe" if across.abs() < 9 && (0..3).contains(&(along - 6 + across * across / 14)) => {
            own(-across)
        }
        "axe" if (-7..3).contains(&across) && (along - 6).abs() < 2 - across.min(0) / 3 => {
            own(-2 * across)
        }
        "shovel" if 2 * (along - 8).pow(2) + 3 * across * across < 50 => own(-3 * across),
        "pickaxe" | "axe" | "shovel" | "stick"
            if (0..2).contains(&across) && (-11..10).contains(&along) =>
        {
            shade(HANDLE, grain - 20 * across)
        }
        "torch" | "flower" | "fruit" | "lump" | "gem" | "bar" | "pickaxe" | "axe" | "shovel"
        | "stick" => CLEAR,
        _ => own(blotch),
    }
}

fn shade(color: u32, percent: i32) -> Pixel {
    let [_, red, green, blue] = color
        .to_be_bytes()
        .map(|level| (i32::from(level) * (100 + percent) / 100).clamp(0, 255) as u8);
    [red, green, blue, u8::MAX]
}
