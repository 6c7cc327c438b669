use voxhold_game::{Library, Role::Builder};
use voxhold_rules::Mode;
use voxhold_rules::message::Action;

use crate::rig::{Rig, load, refused};

const MARBLE: &str = r#"{"blocks": [{"name": "marble", "shape": "slab", "texture": "snow",
  "faces": {"north": {"rotation": 90}, "side": {"texture": "ice", "rotation": 180}}}]}"#;

#[test]
fn file_as_people_save_it_gives_the_same_content() {
    let clean = load(&[("a.json", MARBLE.as_bytes())]).unwrap();
    let typed = format!(
        "\u{feff}{}",
        MARBLE
            .replace('\n', "\r\n")
            .replace("marble", " Marble")
            .replace("slab", "SLAB")
            .replace("90", "90.0")
    );
    let saved =
        load(&[("A.JSON", typed.as_bytes()), ("._A.json", b"\0"), ("notes.txt", b"?")]).unwrap();
    assert_eq!(saved.revision(), clean.revision());
    let rotations = clean.content().block("marble").unwrap().faces.map(|face| face.rotation);
    assert_eq!(rotations, [180, 180, 0, 0, 90, 180]);
}

#[test]
fn error_names_the_file_and_the_field() {
    for (text, field) in [
        (r#"{"blocks": [{"name": "a"}, {"name": "b", "hardnes": 1}]}"#, "blocks[1].hardnes"),
        (r#"{"blocks": [{"name": "a", "hardness": "soft"}]}"#, "blocks[0].hardness"),
        (r#"{"blocks": [{"name": "a", "light": 16}]}"#, "blocks[0].light"),
        (r#"{"blocks": [{"name": "a"}, {"name": "A"}]}"#, "blocks[1].name"),
        (r#"{"blocks": [{"name": "a", "drops": [{"item": "b"}]}]}"#, "blocks[0].drops[0].item"),
        (
            r#"{"blocks": [{"name": "a", "faces": {"top": {"texture": "b"}}}]}"#,
            "blocks[0].faces.top.texture",
        ),
        (r#"{"items": [{"name": "a", "id": 1}]}"#, "items[0].id"),
        (r#"{"items": [{"name": "a", "aliases": ["stone"]}]}"#, "items[0].aliases"),
        (
            r#"{"recipes": [{"makes": "dirt", "pattern": ["ab"], "key": {"a": "dirt"}}]}"#,
            "recipes[0].pattern[0]",
        ),
        (
            r#"{"recipes": [{"makes": "{x}", "ingredients": ["dirt"], "variants": [{"y": "dirt"}]}]}"#,
            "recipes[0].makes",
        ),
        ("{} {}", ""),
    ] {
        let error = load(&[("mine.json", text.as_bytes())]).unwrap_err();
        assert!(error.file.ends_with("mine.json") && error.field == field, "{error}");
    }
    refused(load(&[("stone.png", b"GIF89a")]), "stone.png: it isn't a sound PNG");
}

#[test]
fn players_fetch_large_textures_after_a_reload() {
    let (mut file, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
    let grey: Vec<u8> = (0..256 * 256).map(|_| rng.u8(..)).collect();
    png::Encoder::new(&mut file, 256, 256).write_header().unwrap().write_image_data(&grey).unwrap();
    let library = load(&[("Stone.png", &file)]).unwrap();
    let mut rig = Rig::new(Mode::Creative);
    let ann = rig.join("ann", 1, Builder);
    assert_eq!(**rig.clients[ann].player.content(), *Library::built_in().content());
    rig.game.set_library(library.clone());
    rig.ticks(8);
    let content = rig.clients[ann].player.content();
    assert_eq!(**content, *library.content());
    assert_eq!(
        content.textures[content.block("stone").unwrap().faces[0].texture.unwrap() as usize].side,
        256
    );
}

#[test]
fn removed_block_is_held_as_unknown_and_comes_back() {
    let with = load(&[("a.json", MARBLE.as_bytes())]).unwrap();
    let mut rig = Rig::new(Mode::Survival);
    let ann = rig.join("ann", 1, Builder);
    rig.game.set_library(with.clone());
    rig.admin("/give marble 2 ann");
    rig.act(ann, Action::Place { at: [1, 0, 0], slot: 0 }).unwrap();
    rig.game.set_library(Library::built_in());
    rig.ticks(4);
    rig.mine(ann, [1, 0, 0], 0, false).unwrap();
    rig.ticks(20);
    rig.game.set_library(with);
    rig.admin("/give marble ann");
    assert_eq!(rig.clients[ann].player.inventory().get(0).unwrap().count, 3);
}

#[test]
fn built_in_blocks_agree_with_the_built_in_materials() {
    let library = Library::built_in();
    for (id, material) in (0..).zip(voxhold_terrain::materials()).skip(1) {
        let block = library.content().block(&material.name).unwrap();
        assert_eq!(
            (block.material().class, library.content().item(&block.name).unwrap().id),
            (material.class, Some(id))
        );
    }
    assert!(
        library
            .content()
            .blocks
            .iter()
            .flat_map(|block| block.faces)
            .all(|face| face.texture.is_some())
    );
    assert!(
        library.content().items.iter().all(|item| item.icon.is_some() || item.places.is_some())
    );
}

#[test]
fn recipes_are_refused_as_soon_as_they_expand_too_far() {
    let ingredients = vec![["log"; 60].join("|"); 9];
    let recipe = format!(
        r#"{{"makes": "stone", "ingredients": {ingredients:?}, "variants": [{}]}}"#,
        ["{}"; 1000].join(",")
    );
    let file = format!(r#"{{"recipes": [{}]}}"#, [&*recipe; 50].join(","));
    refused(load(&[("a.json", file.as_bytes())]), "recipes[1].variants: all recipes' ingredients");
}
