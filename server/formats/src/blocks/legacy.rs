//! What Minecraft's numeric block ids look like, as words that the rules for names understand.

use super::looks::DYES;

const WOODS: [&str; 6] = ["oak", "spruce", "birch", "jungle", "acacia", "dark_oak"];

/// One word for each id from 0 to 255, sixteen to a paragraph.
const BLOCKS: &str = "
    air stone grass_block dirt cobblestone planks sapling bedrock water water lava lava sand gravel
    gold_ore iron_ore

    coal_ore log leaves sponge glass lapis_ore lapis_block dispenser sandstone note_block red_bed
    rail rail piston cobweb short_grass

    dead_bush piston piston_head wool moving_piston dandelion poppy brown_mushroom red_mushroom
    gold_block iron_block smooth_stone stone_slab bricks tnt bookshelf

    mossy_cobblestone obsidian torch fire spawner oak_stairs chest redstone_wire diamond_ore
    diamond_block crafting_table wheat farmland furnace furnace oak_sign

    oak_door ladder rail cobblestone_stairs oak_sign lever stone_pressure_plate iron_door
    oak_pressure_plate redstone_ore redstone_ore redstone_torch redstone_torch stone_button snow ice

    snow_block cactus clay sugar_cane jukebox oak_fence pumpkin netherrack soul_sand glowstone
    nether_portal jack_o_lantern cake repeater repeater stained_glass

    oak_trapdoor stone stone_bricks brown_mushroom_block red_mushroom_block iron_bars glass_pane
    melon pumpkin_stem melon_stem vine oak_fence_gate brick_stairs stone_brick_stairs mycelium
    lily_pad

    nether_bricks nether_brick_fence nether_brick_stairs nether_wart enchanting_table brewing_stand
    cauldron end_portal end_portal_frame end_stone dragon_egg redstone_lamp redstone_lamp planks
    slab cocoa

    sandstone_stairs emerald_ore ender_chest tripwire_hook tripwire emerald_block spruce_stairs
    birch_stairs jungle_stairs command_block beacon cobblestone_wall flower_pot carrots potatoes
    oak_button

    skeleton_skull anvil chest gold_pressure_plate iron_pressure_plate comparator comparator
    daylight_detector redstone_block nether_quartz_ore hopper quartz_block quartz_stairs rail
    dropper terracotta

    stained_glass_pane leaves log acacia_stairs dark_oak_stairs slime_block barrier iron_trapdoor
    prismarine sea_lantern hay_block carpet terracotta coal_block packed_ice tall_grass

    white_banner white_banner daylight_detector red_sandstone red_sandstone_stairs red_sandstone
    red_sandstone_slab spruce_fence_gate birch_fence_gate jungle_fence_gate dark_oak_fence_gate
    acacia_fence_gate spruce_fence birch_fence jungle_fence dark_oak_fence

    acacia_fence spruce_door birch_door jungle_door acacia_door dark_oak_door end_rod chorus_plant
    chorus_flower purpur_block purpur_pillar purpur_stairs purpur_block purpur_slab end_stone_bricks
    beetroots

    dirt_path end_gateway command_block command_block frosted_ice magma_block nether_wart_block
    red_nether_bricks bone_block structure_void observer shulker_box shulker_box shulker_box
    shulker_box shulker_box

    shulker_box shulker_box shulker_box shulker_box shulker_box shulker_box shulker_box shulker_box
    shulker_box shulker_box shulker_box concrete concrete concrete concrete concrete

    concrete concrete concrete concrete concrete concrete concrete concrete concrete concrete
    concrete concrete concrete_powder unknown unknown structure_block";

/// The modern name of a block that looks like this one. `None` for a mod's block.
pub fn look_alike(id: usize, meta: usize) -> Option<String> {
    let block = BLOCKS.split_ascii_whitespace().nth(id)?;
    let variant = match id {
        1 => ["", "granite", "granite", "diorite", "diorite", "andesite", "andesite"].get(meta),
        3 => ["", "coarse", "podzol"].get(meta),
        12 => ["", "red"].get(meta),
        5 | 6 | 125 | 126 => WOODS.get(meta & 7),
        17 | 18 => WOODS.get(meta & 3),
        161 | 162 => WOODS.get(4 + (meta & 3)),
        35 | 95 | 159 | 160 | 171 | 251 | 252 => DYES.get(meta).map(|(dye, _)| dye),
        219..=250 => Some(&DYES[(id - 219) % DYES.len()].0),
        _ => None,
    };
    Some(match variant {
        Some(variant) if !variant.is_empty() => format!("{variant}_{block}"),
        _ => block.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_paragraph_names_sixteen_ids() {
        let counts = BLOCKS.split("\n\n").map(|ids| ids.split_ascii_whitespace().count());
        assert_eq!(counts.collect::<Vec<_>>(), [16; 16]);
    }
}
