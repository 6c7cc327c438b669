//! Turns a recipe as written into one recipe for each of its variants.

use std::collections::BTreeMap;

use voxhold_rules::Recipe;

use super::ContentError;
use super::files::{self, Name, Place};
use super::resolve::{Known, LARGEST_STACK};

/// Recipes in all, variants included. A preview tries each.
const RECIPES: usize = 1 << 16;
/// Items that one ingredient accepts.
const ALTERNATIVES: usize = 256;
/// Bytes of the ingredients' names in all recipes, with every variant and alternative written out.
const INGREDIENT_BYTES: usize = 32 << 20;
/// What a name takes in memory besides its letters.
const NAME_OVERHEAD_BYTES: usize = 32;

/// Adds a recipe's variants to `out`. `bytes` is the running total of all recipes' ingredients.
pub fn expand(
    place: Place<'_>,
    entry: &files::Recipe,
    known: &Known<'_>,
    out: &mut Vec<Recipe>,
    bytes: &mut usize,
) -> Result<(), ContentError> {
    let (width, places) = lay_out(place, entry)?;
    let count = place.within("count", entry.count.unwrap_or(1), 1..=LARGEST_STACK)?;
    let plain = [BTreeMap::new()];
    for variant in if entry.variants.is_empty() { &plain[..] } else { &entry.variants } {
        if out.len() == RECIPES {
            return Err(place.error("variants", format!("there may be {RECIPES} recipes in all")));
        }
        let ingredient = |found: &Option<(String, &Name)>| {
            let Some((field, Name(text))) = found else { return Ok(Vec::new()) };
            let text = filled(text, variant);
            place.within(field, text.split('|').count(), 1..=ALTERNATIVES)?;
            text.split('|').map(|name| known.item_name(place, field, name.trim())).collect()
        };
        let ingredients: Vec<Vec<String>> =
            places.iter().map(ingredient).collect::<Result<_, _>>()?;
        *bytes += ingredients
            .iter()
            .flatten()
            .map(|name| name.len() + NAME_OVERHEAD_BYTES)
            .sum::<usize>();
        if *bytes > INGREDIENT_BYTES {
            let cause = format!(
                "all recipes' ingredients may take {} MiB, with every variant and alternative written out",
                INGREDIENT_BYTES >> 20
            );
            return Err(place.error("variants", cause));
        }
        let item = known.item_name(place, "makes", &filled(&entry.makes.0, variant))?;
        out.push(Recipe { width, ingredients, item, count });
    }
    Ok(())
}

type Places<'a> = Vec<Option<(String, &'a Name)>>;

/// The pattern's width without its empty margins, and each place's field and text.
fn lay_out<'a>(
    place: Place<'_>,
    entry: &'a files::Recipe,
) -> Result<(u8, Places<'a>), ContentError> {
    if entry.pattern.is_empty() == entry.ingredients.is_empty() {
        return Err(place.error("pattern", "a recipe has either a `pattern` or `ingredients`"));
    } else if entry.pattern.is_empty() {
        place.within("ingredients", entry.ingredients.len(), 1..=9)?;
        let each = entry.ingredients.iter().enumerate();
        return Ok((
            0,
            each.map(|(index, name)| Some((format!("ingredients[{index}]"), name))).collect(),
        ));
    }
    let mut cells = BTreeMap::new();
    for (y, row) in entry.pattern.iter().enumerate() {
        for (x, letter) in row.chars().enumerate().filter(|(_, letter)| !" .".contains(*letter)) {
            let unknown =
                || place.error(&format!("pattern[{y}]"), format!("{letter:?} isn't in the `key`"));
            cells.insert(
                (x, y),
                (format!("key.{letter}"), entry.key.get(&letter).ok_or_else(unknown)?),
            );
        }
    }
    let span = |axis: fn(&(usize, usize)) -> usize| {
        let span = cells.keys().map(axis).min()?..cells.keys().map(axis).max()? + 1;
        (span.len() <= 3).then_some(span)
    };
    let misfit = || place.error("pattern", "a pattern takes from 1×1 to 3×3 places");
    let (xs, ys) = span(|at| at.0).zip(span(|at| at.1)).ok_or_else(misfit)?;
    let places = ys.flat_map(|y| xs.clone().map(move |x| (x, y))).map(|at| cells.remove(&at));
    Ok((xs.len() as u8, places.collect()))
}

/// `text` with each `{word}` that the variant has replaced, once.
fn filled(text: &str, variant: &BTreeMap<Name, Name>) -> String {
    let mut parts = text.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |whole, part| {
        let known = part
            .split_once('}')
            .and_then(|(word, rest)| Some((variant.get(&Name(word.into()))?, rest)));
        known.map_or_else(
            || format!("{whole}{{{part}"),
            |(value, rest)| format!("{whole}{}{rest}", value.0),
        )
    })
}
