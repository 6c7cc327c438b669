//! A player's belongings. No call here makes or loses an item, but for crafting and wear.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::recipe::SIDE;
use crate::{Content, Recipe};

/// The slots that can be held.
pub const HOTBAR: Range<u8> = 0..9;
/// The slots that picked-up items go to, the hotbar first.
pub const POCKETS: Range<u8> = 0..36;
/// The slots of the crafting grid, row by row. Without a table, only its upper left 2×2 may be used.
pub const GRID: Range<u8> = 36..45;

/// Some of one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// The item's name.
    pub item: String,
    /// At least 1.
    pub count: u16,
    /// The blocks that it has mined, if it is a tool.
    pub wear: u32,
}

/// The pockets and the crafting grid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    slots: [[Option<Stack>; 9]; 5],
}

impl Stack {
    /// Unworn items.
    pub fn new(item: impl Into<String>, count: u16) -> Self {
        Self { item: item.into(), count, wear: 0 }
    }

    /// How many of `other` could join this stack.
    pub fn room_for(&self, other: &Self, content: &Content) -> u16 {
        if self.item != other.item || self.wear != other.wear {
            return 0;
        }
        content.stack_size(&self.item).saturating_sub(self.count).min(other.count)
    }
}

impl Inventory {
    /// What is in a slot.
    pub fn get(&self, slot: u8) -> Option<&Stack> {
        self.slots.as_flattened().get(usize::from(slot))?.as_ref()
    }

    /// Each filled slot.
    pub fn iter(&self) -> impl Iterator<Item = (u8, &Stack)> {
        (0..GRID.end).filter_map(|slot| Some((slot, self.get(slot)?)))
    }

    /// How many of an item it holds in all.
    pub fn count(&self, item: &str) -> u32 {
        let stacks = self.iter().filter(|(_, stack)| stack.item == item);
        stacks.map(|(_, stack)| u32::from(stack.count)).sum()
    }

    /// Whether any of `stack` would fit the pockets.
    pub fn has_room(&self, stack: &Stack, content: &Content) -> bool {
        POCKETS.into_iter().any(|slot| self.room(slot, stack, content) > 0)
    }

    /// Puts what fits into the pockets, topping up stacks first. Returns the rest.
    #[must_use = "what didn't fit is lost otherwise"]
    pub fn add(&mut self, mut stack: Stack, content: &Content) -> Option<Stack> {
        for is_filled in [true, false] {
            for slot in POCKETS {
                if self.get(slot).is_some() == is_filled {
                    let count = self.room(slot, &stack, content);
                    self.put(slot, &stack, count);
                    stack.count -= count;
                }
            }
        }
        (stack.count > 0).then_some(stack)
    }

    /// Takes exactly `count` out of a slot, or nothing if it has fewer.
    pub fn take(&mut self, slot: u8, count: u16) -> Option<Stack> {
        let place = self.slots.as_flattened_mut().get_mut(usize::from(slot))?;
        let stack = place.as_mut().filter(|stack| (1..=stack.count).contains(&count))?;
        stack.count -= count;
        let taken = Stack { count, ..stack.clone() };
        place.take_if(|stack| stack.count == 0);
        Some(taken)
    }

    /// Moves as many of `count` as fit. A whole stack that can't join the other swaps with it.
    pub fn transfer(
        &mut self,
        [from, to]: [u8; 2],
        count: u16,
        content: &Content,
    ) -> Result<(), &'static str> {
        let held = self.get(from).filter(|held| (1..=held.count).contains(&count));
        let held = held.ok_or("that slot doesn't hold so many")?;
        if to >= GRID.end || to == from {
            return Err("that isn't another slot");
        }
        match self.room(to, held, content).min(count) {
            0 if count == held.count => self.slots.as_flattened_mut().swap(from.into(), to.into()),
            fitting => {
                let moved =
                    self.take(from, fitting).ok_or("the other slot has no room for that")?;
                self.put(to, &moved, fitting);
            }
        }
        Ok(())
    }

    /// The recipe that the grid holds now.
    pub fn preview<'a>(&self, content: &'a Content, has_table: bool) -> Option<&'a Recipe> {
        let grid =
            std::array::from_fn(|at| self.get(GRID.start + at as u8).map(|held| &*held.item));
        let is_outer = |at: usize| at % SIDE == SIDE - 1 || at / SIDE == SIDE - 1;
        let needs_table = (0..grid.len()).any(|at| is_outer(at) && grid[at].is_some());
        content.recipes.iter().find(|recipe| (has_table || !needs_table) && recipe.matches(grid))
    }

    /// Crafts the grid's recipe into the pockets `times` over, or not at all.
    pub fn craft(
        &mut self,
        content: &Content,
        has_table: bool,
        times: u16,
    ) -> Result<(), &'static str> {
        let unmatched = match self.preview(content, true) {
            Some(_) => "that recipe needs a crafting table within reach",
            None => "the crafting grid holds no recipe",
        };
        let recipe = self.preview(content, has_table).ok_or(unmatched)?;
        let mut after = self.clone();
        for slot in GRID.filter(|&slot| self.get(slot).is_some()) {
            after.take(slot, times).ok_or("the crafting grid doesn't hold enough for that many")?;
        }
        let made = recipe.count.checked_mul(times).map(|count| Stack::new(&*recipe.item, count));
        if made.is_none_or(|made| after.add(made, content).is_some()) {
            return Err("there is no room for what that would make");
        }
        *self = after;
        Ok(())
    }

    /// Wears the tool in a slot by so many blocks. At its durability it breaks.
    pub fn wear(&mut self, slot: u8, blocks: u32, content: &Content) {
        let Some(tool) = self.get(slot).and_then(|held| content.tool(&held.item)) else { return };
        let place = &mut self.slots.as_flattened_mut()[usize::from(slot)];
        if let Some(held) = place {
            held.wear = held.wear.saturating_add(blocks);
            if held.wear >= tool.durability {
                // A stack of tools is left from when the item wasn't one. Only the top one breaks.
                (held.count, held.wear) = (held.count - 1, 0);
            }
        }
        place.take_if(|held| held.count == 0);
    }

    fn room(&self, slot: u8, stack: &Stack, content: &Content) -> u16 {
        match self.get(slot) {
            Some(held) => held.room_for(stack, content),
            None => content.stack_size(&stack.item).min(stack.count),
        }
    }

    fn put(&mut self, slot: u8, like: &Stack, count: u16) {
        if count > 0 {
            let place = &mut self.slots.as_flattened_mut()[usize::from(slot)];
            place.get_or_insert_with(|| Stack { count: 0, ..like.clone() }).count += count;
        }
    }
}
