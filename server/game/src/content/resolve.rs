//! Joins files into one [`Content`], and checks every number and every name that they refer to.

use std::collections::{BTreeMap, BTreeSet};

use voxhold_rules::Content;
use voxhold_rules::content::{
    Block, Collision, DEFAULT_HARDNESS, DEFAULT_STACK, Face, Item, Loot, Shape, Tool,
};

use super::files::{self, File, Name, Place};
use super::textures::{Picture, Textures};
use super::{ContentError, recipes};

const SIDES: [&str; 6] = ["west", "east", "bottom", "top", "north", "south"];
pub const LARGEST_STACK: u16 = 9999;

type Entries<'a, T> = BTreeMap<&'a str, (Place<'a>, &'a T)>;

/// What entries may refer to.
pub struct Known<'a> {
    blocks: BTreeSet<&'a str>,
    items: BTreeSet<&'a str>,
    textures: Textures,
}

/// An entry of the second layer replaces its namesake in the first.
pub fn resolve(
    layers: [Vec<File>; 2],
    pictures: Vec<(String, Picture)>,
) -> Result<Content, ContentError> {
    let blocks = by_name(&layers, "blocks", |file| &file.blocks, |block| &block.name)?;
    let items = by_name(&layers, "items", |file| &file.items, |item| &item.name)?;
    let known = Known {
        blocks: blocks.keys().copied().collect(),
        items: blocks.keys().chain(items.keys()).copied().collect(),
        textures: Textures::new(pictures)?,
    };
    let (mut content, mut all_items) = (Content::default(), BTreeMap::new());
    for (name, &(place, entry)) in &blocks {
        let block = known.block(place, entry)?;
        let (aliases, places) = (block.aliases.clone(), Some(block.name.clone()));
        let (stack, id) = (DEFAULT_STACK, entry.id);
        let item = Item {
            name: block.name.clone(),
            id,
            aliases,
            stack,
            places,
            tool: None,
            food: 0,
            icon: None,
        };
        all_items.insert(name, (place, item));
        content.blocks.push(block);
    }
    for (name, &(place, entry)) in &items {
        let of_block = all_items.remove(name).map(|(_, item)| item);
        all_items.insert(name, (place, known.item(place, entry, of_block)?));
    }
    let mut taken: BTreeMap<String, &str> =
        known.items.iter().map(|&name| (name.into(), name)).collect();
    // A clash with the built-in set is the fault of the file that a person can change.
    let mut in_order: Vec<_> = all_items.values().collect();
    in_order.sort_by_key(|(place, _)| !layers[0].iter().any(|file| file.path == place.file));
    for (place, item) in in_order {
        let ids = item.id.iter().map(|id| ("id", id.to_string()));
        for (field, word) in ids.chain(item.aliases.iter().map(|alias| ("aliases", alias.clone())))
        {
            if let Some(other) =
                taken.insert(word.clone(), &item.name).filter(|&other| other != item.name)
            {
                return Err(place.error(field, format!("{word} already means the item {other:?}")));
            }
        }
    }
    content.items = all_items.into_values().map(|(_, item)| item).collect();
    let mut recipe_bytes = 0;
    for file in layers.iter().rev().flatten() {
        for (index, recipe) in file.recipes.iter().enumerate() {
            let place = Place { file: &file.path, list: "recipes", index };
            recipes::expand(place, recipe, &known, &mut content.recipes, &mut recipe_bytes)?;
        }
    }
    content.textures = known.textures.into_list();
    Ok(content)
}

fn by_name<'a, T>(
    layers: &'a [Vec<File>; 2],
    list: &'static str,
    entries: impl Fn(&'a File) -> &'a Vec<T>,
    name: impl Fn(&'a T) -> &'a Name,
) -> Result<Entries<'a, T>, ContentError> {
    let mut all = Entries::new();
    for layer in layers {
        let mut own = Entries::new();
        for (file, (index, entry)) in layer
            .iter()
            .flat_map(|file| std::iter::repeat(file).zip(entries(file).iter().enumerate()))
        {
            let (place, name) = (Place { file: &file.path, list, index }, &*name(entry).0);
            if name.contains(char::is_whitespace)
                || name.contains('|')
                || name == "air"
                || name == voxhold_space::ABSENT
            {
                return Err(
                    place.error("name", "a name has no space or `|`, and isn't `air` or `absent`")
                );
            } else if let Some((first, _)) = own.insert(name, (place, entry)) {
                return Err(place.error("name", format!("{name:?} is already in {}", first.file)));
            }
        }
        all.extend(own);
    }
    Ok(all)
}

impl Known<'_> {
    pub fn item_name(
        &self,
        place: Place<'_>,
        field: &str,
        name: &str,
    ) -> Result<String, ContentError> {
        let unknown = || place.error(field, format!("there is no item named {name:?}"));
        self.items.get(name).map(|&name| name.into()).ok_or_else(unknown)
    }

    fn block_name(
        &self,
        place: Place<'_>,
        field: &str,
        Name(name): &Name,
    ) -> Result<String, ContentError> {
        let unknown = || place.error(field, format!("there is no block named {name:?}"));
        self.blocks.get(&**name).map(|&name| name.into()).ok_or_else(unknown)
    }

    fn texture(
        &self,
        place: Place<'_>,
        field: &str,
        name: &Option<Name>,
    ) -> Result<Option<u32>, ContentError> {
        let Some(Name(name)) = name else { return Ok(None) };
        let unknown = || {
            place.error(field, format!("there is no texture {name:?}; add a PNG file of that name"))
        };
        self.textures.index(name.strip_suffix(".png").unwrap_or(name)).ok_or_else(unknown).map(Some)
    }

    fn block(&self, place: Place<'_>, entry: &files::Block) -> Result<Block, ContentError> {
        let (name, shape) = (entry.name.0.clone(), entry.shape.unwrap_or(Shape::Cube));
        let texture =
            self.texture(place, "texture", &entry.texture)?.or(self.textures.index(&name));
        let transparent = entry.transparent || matches!(shape, Shape::Cross | Shape::Liquid);
        let mut faces = [Face { texture, rotation: 0, transparent }; 6];
        let mut stated: Vec<_> = entry.faces.iter().map(|(side, face)| (&*side.0, face)).collect();
        stated.sort_by_key(|(side, _)| *side != "side");
        for (side, face) in stated {
            let field = |name: &str| format!("faces.{side}{name}");
            let indices = match SIDES.iter().position(|&known| known == side) {
                Some(index) => vec![index],
                None if side == "side" => vec![0, 1, 4, 5],
                None => {
                    return Err(
                        place.error(&field(""), format!("a face is side, {}", SIDES.join(", ")))
                    );
                }
            };
            if face.rotation.is_some_and(|degrees| ![0, 90, 180, 270].contains(&degrees)) {
                return Err(place.error(&field(".rotation"), "a rotation is 0, 90, 180 or 270"));
            }
            for index in indices {
                let Face { texture, rotation, transparent } = &mut faces[index];
                *texture = self.texture(place, &field(".texture"), &face.texture)?.or(*texture);
                *rotation = face.rotation.unwrap_or(*rotation);
                *transparent = face.transparent.unwrap_or(*transparent);
            }
        }
        let color = match &entry.color {
            Some(Name(text)) => {
                parse_color(text).ok_or_else(|| place.error("color", "a colour is #rrggbb"))?
            }
            None => faces[3].texture.map_or([0x80; 3], |index| self.textures.color(index)),
        };
        if entry.tier > 0 && entry.tool.is_none() {
            return Err(place.error("tier", "a tier needs a `tool`"));
        }
        let own = || Loot { item: name.clone(), count: [1; 2], chance: 1.0, tool: None };
        let drops = entry.drops.as_ref().map_or_else(
            || Ok(vec![own()]),
            |all| {
                all.iter().enumerate().map(|(index, loot)| self.loot(place, index, loot)).collect()
            },
        )?;
        let hardness =
            place.within("hardness", entry.hardness.unwrap_or(DEFAULT_HARDNESS), 0.0..=86400.0)?;
        let held_by = entry.held_by.iter().map(|name| self.block_name(place, "held_by", name));
        Ok(Block {
            aliases: entry.aliases.iter().map(|alias| alias.0.clone()).collect(),
            hardness: (!entry.unbreakable && shape != Shape::Liquid).then_some(hardness),
            tool: entry.tool.clone().map(|tool| tool.0),
            tier: entry.tier,
            collision: entry.collision.unwrap_or(match shape {
                Shape::Cube => Collision::Full,
                Shape::Slab => Collision::Slab,
                Shape::Cross => Collision::None,
                Shape::Liquid => Collision::Liquid,
            }),
            light: place.within("light", entry.light, 0..=15)?,
            held_by: held_by.collect::<Result<_, _>>()?,
            table: entry.table,
            name,
            color,
            shape,
            faces,
            drops,
        })
    }

    fn loot(
        &self,
        place: Place<'_>,
        index: usize,
        entry: &files::Loot,
    ) -> Result<Loot, ContentError> {
        let field = |name: &str| format!("drops[{index}].{name}");
        let least = place.within(&field("count"), entry.count.unwrap_or(1), 0..=LARGEST_STACK)?;
        let most = place.within(
            &field("max_count"),
            entry.max_count.unwrap_or(least),
            least..=LARGEST_STACK,
        )?;
        Ok(Loot {
            item: self.item_name(place, &field("item"), &entry.item.0)?,
            count: [least, most],
            chance: place.within(&field("chance"), entry.chance.unwrap_or(1.0), 0.0..=1.0)?,
            tool: entry.tool.clone().map(|tool| tool.0),
        })
    }

    /// `of_block` is what the item would be for its namesake block alone.
    fn item(
        &self,
        place: Place<'_>,
        entry: &files::Item,
        of_block: Option<Item>,
    ) -> Result<Item, ContentError> {
        let tool = entry.tool.as_ref().map(|tool| {
            Ok(Tool {
                kind: tool.kind.0.clone(),
                tier: place.within("tool.tier", tool.tier.unwrap_or(1), 1..=u8::MAX)?,
                speed: place.within("tool.speed", tool.speed, 0.01..=1000.0)?,
                durability: place.within("tool.durability", tool.durability, 1..=u32::MAX)?,
            })
        });
        let (usual, most) = if tool.is_some() { (1, 1) } else { (DEFAULT_STACK, LARGEST_STACK) };
        let places = entry.places.as_ref().map(|name| self.block_name(place, "places", name));
        let own_icon = self.textures.index(&entry.name.0).filter(|_| of_block.is_none());
        let (id, aliases, placed) =
            of_block.map(|item| (item.id, item.aliases, item.places)).unwrap_or_default();
        Ok(Item {
            name: entry.name.0.clone(),
            id: entry.id.or(id),
            aliases: aliases
                .into_iter()
                .chain(entry.aliases.iter().map(|alias| alias.0.clone()))
                .collect(),
            stack: place.within("stack", entry.stack.unwrap_or(usual), 1..=most)?,
            places: places.transpose()?.or(placed),
            tool: tool.transpose()?,
            food: entry.food,
            icon: self.texture(place, "icon", &entry.icon)?.or(own_icon),
        })
    }
}

fn parse_color(text: &str) -> Option<[u8; 3]> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let is_plain = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let [_, color @ ..] = u32::from_str_radix(digits, 16).ok().filter(|_| is_plain)?.to_be_bytes();
    Some(color)
}
