//! Guesses a block's colour and class from the words in its name, so that mods' blocks and those
//! of future versions get likely ones too.
//!
//! A rule is a list of phrases, and a phrase matches whole words. One that ends in `$` must end
//! the name, and one that starts with `^` must start it. The first rule to match wins.

use std::sync::LazyLock;

use foldhash::HashMap;
use voxhold_voxel::Class;

use super::legacy;

/// In the order of their numbers before 1.13.
pub const DYES: [(&str, u32); 16] = [
    ("white", 0xe6eaea),
    ("orange", 0xec7414),
    ("magenta", 0xb840b0),
    ("light_blue", 0x38a8d8),
    ("yellow", 0xf6c028),
    ("lime", 0x6cb41c),
    ("pink", 0xe888a8),
    ("gray", 0x3e4448),
    ("light_gray", 0x8c8c84),
    ("cyan", 0x168890),
    ("purple", 0x7428a8),
    ("blue", 0x34389c),
    ("brown", 0x704628),
    ("green", 0x526c1e),
    ("red", 0x9e2622),
    ("black", 0x16161a),
];

const TERRACOTTA: u32 = 0x985e44;
const UNKNOWN: u32 = 0x8c8680;

/// Rules that come before the dyes, for names in which a dye's word means something else.
const UNDYED: &[(&str, u32)] = &[
    ("red_sand red_sandstone", 0xba6420),
    ("red_nether", 0x480a0c),
    ("blue_ice", 0x74a8fc),
    ("brown_mushroom", 0x967050),
    ("red_mushroom", 0xc82e2c),
];

const COLORS: &[(&str, u32)] = &[
    ("water$ bubble_column", 0x3c68d8),
    ("lava$ fire$ campfire", 0xe86818),
    ("cherry_leaves petals spore_blossom", 0xe8b0c8),
    ("spruce_leaves", 0x3c5e3c),
    ("birch_leaves", 0x5c7c3c),
    ("pale_oak_leaves pale_moss pale_hanging", 0x7c8676),
    ("leaves vine vines lily_pad sapling propagule azalea", 0x3e7428),
    ("dead dry litter", 0x8c7458),
    ("seagrass kelp pickle", 0x2e7a3c),
    ("path farmland", 0x94764a),
    ("grass fern", 0x6a9e44),
    ("moss dripleaf cactus melon cane carrots potatoes beetroots ^bamboo$", 0x5c8a2c),
    ("pumpkin_stem bush pitcher", 0x4e8432),
    ("dandelion sunflower wildflowers sponge hay wheat horn", 0xd4bc38),
    ("poppy rose tnt", 0xc42c24),
    ("cornflower tube", 0x4468d8),
    ("allium lilac peony brain bubble", 0xc870c0),
    ("daisy bluet valley cobweb cake", 0xe0e4dc),
    ("coral", 0xc8485c),
    ("snow", 0xf4fafa),
    ("ice", 0x94b8f8),
    ("glass beacon", 0xc4e0e8),
    ("coal_ore", 0x5e5e5e),
    ("nether_gold_ore nether_quartz_ore netherrack", 0x6c2c2c),
    ("iron_ore raw_iron", 0xa08c7c),
    ("copper_ore", 0x7c8474),
    ("gold_ore", 0xa09664),
    ("redstone_ore", 0x946868),
    ("lapis_ore", 0x647090),
    ("diamond_ore", 0x78a0a0),
    ("emerald_ore", 0x6c9878),
    ("sea_lantern end_rod froglight", 0xc8dcd0),
    ("redstone_lamp", 0x8e6238),
    ("redstone", 0xb01c0c),
    ("pumpkin jack shroomlight resin honey honeycomb torchflower", 0xdc8420),
    ("glowstone torch lantern candle", 0xe8bc68),
    ("magma", 0x90401c),
    ("soul", 0x504030),
    ("warped twisting sprouts", 0x2a7470),
    ("crimson wart weeping", 0x7c2434),
    ("nether_portal amethyst", 0x8458c4),
    ("nether_brick nether_bricks", 0x30181c),
    ("obsidian end_portal$ end_gateway dragon ender enchanting anchor", 0x181024),
    ("end_stone end_portal_frame", 0xdcdea0),
    ("purpur chorus shulker", 0xa47ca4),
    ("dark_prismarine", 0x345c4c),
    ("prismarine", 0x62a498),
    ("sculk", 0x0e2c36),
    ("blackstone coal", 0x28242a),
    ("basalt netherite anvil cauldron hopper debris spawner vault", 0x48464a),
    ("deepslate bedrock", 0x505054),
    ("tuff", 0x6c6e66),
    ("granite", 0x966856),
    ("diorite", 0xbebebe),
    ("andesite", 0x888a8a),
    ("piston", 0x94866c),
    ("calcite quartz bone mushroom_stem skull head target", 0xe4e0d6),
    ("dripstone", 0x866c5c),
    ("mossy lichen", 0x6e7a60),
    ("sand sandstone", 0xdacea0),
    ("gravel", 0x84807e),
    ("clay", 0xa0a6b4),
    ("terracotta pot", TERRACOTTA),
    ("packed_mud mud_brick mud_bricks", 0x8c6a50),
    ("mud muddy", 0x3e3a3c),
    ("podzol", 0x5c4020),
    ("mycelium", 0x706268),
    ("dirt roots cocoa", 0x866044),
    ("oxidized", 0x52a284),
    ("weathered", 0x6c9a70),
    ("exposed", 0xa07e68),
    ("copper lightning", 0xc06c50),
    ("gold bell light_weighted", 0xf4d040),
    ("iron chain heavy_weighted", 0xd4d4d4),
    ("diamond", 0x64e8e0),
    ("emerald slime", 0x48c860),
    ("lapis", 0x20448c),
    ("stone cobblestone furnace dispenser dropper observer smoker crafter", 0x7e7e7e),
    ("repeater comparator lever rail grindstone stonecutter lodestone tripwire", 0x989490),
    ("brick bricks", 0x966054),
    ("dark_oak", 0x42301a),
    ("pale_oak", 0xdcd2cc),
    ("spruce_log spruce_wood", 0x40301c),
    ("spruce", 0x725430),
    ("birch_log birch_wood", 0xd4d2c8),
    ("birch", 0xc2b07a),
    ("acacia_log acacia_wood", 0x686058),
    ("acacia", 0xa85a32),
    ("mangrove", 0x743630),
    ("cherry", 0xe0b0aa),
    ("bamboo scaffolding", 0xc2ae52),
    ("log wood", 0x6c5432),
    ("jungle", 0xa07450),
    ("oak planks chest barrel bookshelf table ladder lectern loom composter", 0xa2824e),
    ("note jukebox bee beehive daylight", 0x8a6640),
];

const CLASSES: &[(&str, Class)] = &[
    ("^water$ ^lava$ flowing bubble_column", Class::Liquid),
    // Full cubes whose names have a word from the rules below.
    ("sea_lantern jack_o_lantern packed_ice blue_ice mushroom_stem muddy", Class::Solid),
    ("slime honey", Class::SeeThrough),
    ("block$ planks$ wool$ concrete$ powder$ terracotta$ mosaic$ dirt$", Class::Solid),
    // Cubes that light passes through.
    ("glass ice leaves spawner vault beacon grate barrier ^light$ void portal$", Class::SeeThrough),
    // Built things that fill part of their cube.
    (
        "fence wall$ bars chain door trapdoor ladder scaffolding sign banner carpet bed rail torch \
         lantern candle campfire fire button lever plate wire tripwire repeater comparator rod \
         skull head pot potted anvil bell stand cauldron hopper chest cake conduit grindstone \
         lectern detector egg cobweb gateway moving ^snow$ sensor shrieker vein frogspawn",
        Class::SeeThrough,
    ),
    // Things that grow.
    (
        "grass seagrass fern bush sapling propagule vine vines kelp lily cane ^bamboo$ cactus \
         mushroom fungus roots sprouts wart lichen dripleaf azalea blossom petals litter pickle \
         coral cocoa wheat carrots potatoes beetroots crop melon_stem pumpkin_stem chorus bud \
         cluster pointed hanging flower wildflowers dandelion poppy orchid allium bluet tulip \
         daisy cornflower rose sunflower lilac peony torchflower pitcher eyeblossom",
        Class::SeeThrough,
    ),
];

/// The colour and class for a material's name.
pub fn of(name: &str) -> ([u8; 3], Class) {
    static CLASS_RULES: LazyLock<Rules<Class>> = LazyLock::new(|| Rules::new(CLASSES));
    let (block, properties) = name.split_once('[').unwrap_or((name, ""));
    let (namespace, words) = block.split_once(':').unwrap_or(("", block));
    let look_alike = match namespace {
        "color"
            if words.len() == 6
                && let Ok(color) = u32::from_str_radix(words, 16) =>
        {
            return (channels(color), Class::Solid);
        }
        "legacy" => {
            let meta = properties.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
            words.parse().ok().and_then(|id| legacy::look_alike(id, meta))
        }
        _ => None,
    };
    let words = look_alike.as_deref().unwrap_or(words);
    (color(words), CLASS_RULES.find(words).unwrap_or(Class::Solid))
}

fn color(words: &str) -> [u8; 3] {
    static RULES: LazyLock<[Rules<u32>; 2]> = LazyLock::new(|| [UNDYED, COLORS].map(Rules::new));
    let [undyed, others] = &*RULES;
    let dyed =
        |(dye, color): &(&str, u32)| Some((words.strip_prefix(dye)?.strip_prefix('_')?, *color));
    match (undyed.find(words), DYES.iter().find_map(dyed)) {
        (Some(color), _) => channels(color),
        (_, Some(("terracotta", dye))) => {
            let (dye, clay) = (channels(dye), channels(TERRACOTTA));
            [0, 1, 2].map(|channel| dye[channel].midpoint(clay[channel]))
        }
        (_, Some((_, dye))) => channels(dye),
        _ => channels(others.find(words).unwrap_or(UNKNOWN)),
    }
}

fn channels(color: u32) -> [u8; 3] {
    let [_, channels @ ..] = color.to_be_bytes();
    channels
}

/// Each phrase's rank and answer.
struct Rules<T>(HashMap<&'static str, (usize, T)>);

impl<T: Copy> Rules<T> {
    fn new(rules: &[(&'static str, T)]) -> Self {
        let ranked = rules.iter().enumerate().rev().flat_map(|(rank, &(phrases, answer))| {
            phrases.split_ascii_whitespace().map(move |phrase| (phrase, (rank, answer)))
        });
        Self(ranked.collect())
    }

    fn find(&self, words: &str) -> Option<T> {
        const LONGEST_PHRASE_WORDS: usize = 3;
        let marked = format!("^{words}$");
        let gaps = || marked.match_indices('_').map(|(gap, _)| gap);
        let starts = [0, 1].into_iter().chain(gaps().map(|gap| gap + 1));
        let phrases = starts.flat_map(|start| {
            let ends = gaps().filter(move |&gap| gap > start).take(LONGEST_PHRASE_WORDS);
            ends.chain([marked.len() - 1, marked.len()]).map(move |end| start..end)
        });
        let matches = phrases.filter_map(|phrase| self.0.get(&marked[phrase]));
        matches.min_by_key(|(rank, _)| *rank).map(|&(_, answer)| answer)
    }
}
