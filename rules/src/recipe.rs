//! Recipes, and whether a crafting grid matches one.

use serde::{Deserialize, Serialize};

/// The side of the crafting grid.
pub(crate) const SIDE: usize = 3;

/// One way to make an item. It takes one item from each filled slot of the grid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// The columns of its pattern, which may lie anywhere in the grid, or mirrored. 0 if shapeless.
    pub width: u8,
    /// Row by row, the items that each place accepts. None means that it stays empty.
    pub ingredients: Vec<Vec<String>>,
    /// What it makes.
    pub item: String,
    /// How many.
    pub count: u16,
}

impl Recipe {
    /// Whether the items in a grid, row by row, are this recipe's.
    pub fn matches(&self, grid: [Option<&str>; SIDE * SIDE]) -> bool {
        if self.width == 0 {
            return self.matches_in_any_order(grid);
        }
        let width = usize::from(self.width);
        let height = self.ingredients.len() / width;
        let lies_at = |left: usize, top: usize, is_mirrored: bool| {
            grid.iter().enumerate().all(|(slot, &item)| {
                let (x, y) = ((slot % SIDE).wrapping_sub(left), (slot / SIDE).wrapping_sub(top));
                if x >= width || y >= height {
                    return item.is_none();
                }
                accepts(
                    &self.ingredients[y * width + if is_mirrored { width - 1 - x } else { x }],
                    item,
                )
            })
        };
        let fits = |length: usize| 0..(SIDE + 1).saturating_sub(length);
        fits(width).any(|x| fits(height).any(|y| lies_at(x, y, false) || lies_at(x, y, true)))
    }

    fn matches_in_any_order(&self, grid: [Option<&str>; SIDE * SIDE]) -> bool {
        if grid.iter().flatten().count() != self.ingredients.len() {
            return false;
        }
        // Each set of slots that the ingredients so far could have used. Taking the first that fits
        // would fail where two ingredients accept the same item.
        let mut used = vec![0u16];
        for wanted in &self.ingredients {
            let slots = (0..grid.len()).filter(|&slot| accepts(wanted, grid[slot]));
            let grown = slots.flat_map(|slot| {
                used.iter()
                    .filter(move |&&set| set >> slot & 1 == 0)
                    .map(move |set| set | 1 << slot)
            });
            used = grown.collect();
            used.sort_unstable();
            used.dedup();
        }
        !used.is_empty()
    }
}

fn accepts(wanted: &[String], item: Option<&str>) -> bool {
    item.map_or(wanted.is_empty(), |item| wanted.iter().any(|name| name == item))
}
