//! MagicaVoxel scenes, put together record by record.

use voxhold_voxel::Pos;

use crate::world::{World, import, mutate, refusal};

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn dictionary(pairs: &[(&str, &str)]) -> Vec<u8> {
    let string = |text: &str| [ints(&[text.len() as i32]), text.into()].concat();
    let entries = pairs.iter().flat_map(|(key, value)| [string(key), string(value)]);
    [ints(&[pairs.len() as i32])].into_iter().chain(entries).flatten().collect()
}

fn record(kind: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    let content = parts.concat();
    [kind.into(), ints(&[content.len() as i32, 0]), content].concat()
}

fn model(size: [i32; 3], voxels: &[[u8; 4]]) -> Vec<u8> {
    let voxels = [ints(&[voxels.len() as i32]), voxels.concat()];
    [record("SIZE", &[ints(&size)]), record("XYZI", &voxels)].concat()
}

fn transform(id: i32, child: i32, layer: i32, hidden: &str, frame: &[(&str, &str)]) -> Vec<u8> {
    let hidden = dictionary(&[("_hidden", hidden)]);
    record("nTRN", &[ints(&[id]), hidden, ints(&[child, -1, layer, 1]), dictionary(frame)])
}

fn group(id: i32, children: &[i32]) -> Vec<u8> {
    record("nGRP", &[ints(&[id, 0, children.len() as i32]), ints(children)])
}

fn shape(id: i32, model: i32) -> Vec<u8> {
    record("nSHP", &[ints(&[id, 0, 1, model, 0])])
}

fn file(records: &[Vec<u8>]) -> Vec<u8> {
    let children = records.concat();
    [b"VOX \x96\0\0\0MAIN".into(), ints(&[0, children.len() as i32]), children].concat()
}

fn scene(records: &[Vec<u8>]) -> World {
    import("a.vox", &file(records), Pos::default()).unwrap()
}

fn nested() -> Vec<Vec<u8>> {
    vec![
        model([3, 1, 1], &[[2, 0, 0, 1]]),
        // A quarter turn about z: x becomes y, and y becomes -x.
        transform(0, 1, -1, "0", &[("_r", "17"), ("_t", "100 0 0")]),
        group(1, &[2, 3, 4]),
        transform(2, 5, 0, "0", &[("_t", "0 10 5")]),
        transform(3, 5, 0, "1", &[]),
        transform(4, 5, 7, "0", &[]),
        shape(5, 0),
        record("LAYR", &[ints(&[7]), dictionary(&[("_hidden", "1")]), ints(&[-1])]),
    ]
}

#[test]
fn transforms_nest_and_hidden_nodes_and_layers_stay_out() {
    let world = scene(&nested());
    // The voxel's centre goes from (1.5, 0.5, 0.5) to (1.5, 10.5, 5.5) to (89.5, 1.5, 5.5).
    assert_eq!(world.get([89, 5, -2]), Some("color:ffffff"));
    assert_eq!(world.counts().values().sum::<u64>(), 1);
    assert_eq!(world.report.to_string(), "Read 1 model. Left out 2 hidden models.");
}

#[test]
fn a_file_without_a_palette_has_the_default_one() {
    let voxels: Vec<[u8; 4]> = (1..=255).map(|index| [index, 0, 0, index]).collect();
    let world = scene(&[model([256, 1, 1], &voxels)]);
    for (x, color) in (-127..128).zip(dot_vox::DEFAULT_PALETTE.iter()) {
        assert_eq!(world.material([x, 0, -1]).unwrap().color, [color.r, color.g, color.b], "{x}");
    }
}

#[test]
fn an_old_animation_gives_its_first_frame() {
    let [first, second] = [1, 2].map(|color| model([1; 3], &[[0, 0, 0, color]]));
    let world = scene(&[record("PACK", &[ints(&[2])]), first, second]);
    assert_eq!(world.get([0, 0, -1]), Some("color:ffffff"));
}

#[test]
fn a_broken_scene_is_refused_whole() {
    let (sound, dot) = (file(&nested()), || model([1; 3], &[[0, 0, 0, 1]]));
    let doubling = (0..40).map(|id| group(id, &[id + 1, id + 1])).chain([shape(40, 0), dot()]);
    for (bytes, cause) in [
        (sound[..sound.len() - 1].to_vec(), "cut short"),
        (
            file(&[record("SIZE", &[ints(&[1; 3])]), record("XYZI", &[ints(&[i32::MAX])])]),
            "cut short",
        ),
        (file(&[dot(), group(0, &[0])]), "a loop"),
        (file(&doubling.collect::<Vec<_>>()), "more than 262144 scene nodes"),
        (file(&[dot(), group(0, &[1])]), "node is missing"),
        (file(&[dot(), shape(0, 1)]), "model is missing"),
        (file(&[dot(), transform(0, 1, 0, "0", &[("_r", "0")])]), "rotation"),
        (file(&[]), "no model"),
    ] {
        let message = refusal("a.vox", &bytes);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn changed_bytes_never_cause_a_panic() {
    let refused = mutate(&file(&nested()), |bytes| import("a.vox", bytes, Pos::default()).is_ok());
    assert!((1..300).contains(&refused));
}
