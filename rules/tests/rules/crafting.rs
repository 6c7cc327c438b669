use voxhold_rules::{Content, GRID, Inventory, Recipe, Stack};

/// Each letter is an item, and each word the items that one place accepts.
fn recipe(width: u8, places: &str) -> Recipe {
    let place = |word: &str| word.chars().filter(|&item| item != '.').map(String::from).collect();
    Recipe {
        width,
        ingredients: places.split(' ').map(place).collect(),
        item: "x".into(),
        count: 4,
    }
}

fn matches(recipe: &Recipe, grid: &str) -> bool {
    recipe.matches(std::array::from_fn(|at| Some(&grid[at..=at]).filter(|&item| item != ".")))
}

#[test]
fn pattern_matches_anywhere_and_mirrored_but_not_turned() {
    let hook = recipe(2, "a ab . c");
    assert!(["aa..c....", "....ab..c", "ba.c....."].iter().all(|grid| matches(&hook, grid)));
    assert!(!["ba..c....", ".c.aa....", "aa..c...a"].iter().any(|grid| matches(&hook, grid)));
}

#[test]
fn shapeless_recipe_finds_the_one_way_that_fits() {
    let mix = recipe(0, "ab a");
    assert!(
        matches(&mix, "a.......b") && !matches(&mix, "b.......b") && !matches(&mix, "aab......")
    );
}

#[test]
fn crafting_takes_all_that_it_needs_or_nothing() {
    let content = Content { recipes: vec![recipe(1, "a")], ..Content::default() };
    let mut inventory = Inventory::default();
    assert_eq!(inventory.add(Stack::new("a", 3), &content), None);
    inventory.transfer([0, GRID.end - 1], 3, &content).unwrap();
    let before = inventory.clone();
    assert!(inventory.craft(&content, false, 1).unwrap_err().contains("table"));
    assert!(
        inventory.craft(&content, true, 4).is_err() && inventory.craft(&content, true, 0).is_err()
    );
    assert_eq!(inventory, before);
    inventory.craft(&content, true, 2).unwrap();
    assert_eq!((inventory.count("a"), inventory.count("x")), (1, 8));

    assert_eq!(inventory.add(Stack::new("x", 36 * 64), &content), Some(Stack::new("x", 8)));
    assert!(inventory.craft(&content, true, 1).unwrap_err().contains("no room"));
    assert_eq!(inventory.count("a"), 1);
}
