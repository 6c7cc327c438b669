//! Exports: that they import back the same, and that other readers open them.

use std::collections::HashMap;
use std::convert::Infallible;

use fastnbt::Value as Nbt;
use voxhold_formats::{ExportError, Exported, Format, Refusal, export};
use voxhold_voxel::{ChunkPos, Class, Dense, Material, MaterialId, Point, Pos, VoxelBox};

use crate::world::import;

fn material(id: MaterialId) -> Option<Material> {
    let (name, class) = match id {
        0 => ("air".into(), Class::Air),
        1 => ("stone".into(), Class::Solid),
        2 => ("minecraft:stone".into(), Class::Solid),
        3 => ("Glas für Fenster 🪟".into(), Class::SeeThrough),
        4 => ("grass".into(), Class::Solid),
        _ => (format!("mod:block[n={id}]"), Class::Solid),
    };
    let color =
        if id == 0 { [0; 3] } else { [id % 10, id / 10 % 10, id / 100].map(|n| n as u8 * 25) };
    (id < 1000).then_some(Material { name, color, class })
}

/// Scattered voxels of `kinds` materials, with a gap wider than a MagicaVoxel model.
fn id_at(Pos { x, y, z }: Pos, kinds: u32) -> MaterialId {
    let hash = fastrand::Rng::with_seed((x * 1_000_003 + y * 1009 + z) as u64).u32(..2 * kinds);
    if hash < kinds && !(200..500).contains(&x) { hash } else { 0 }
}

fn exported(format: Format, area: VoxelBox, kinds: u32) -> (Vec<u8>, Exported) {
    let (mut file, mut reads, mut cache) = (Vec::new(), 0, HashMap::new());
    let chunk = |chunk: ChunkPos| {
        reads += 1;
        let make = || {
            // Outside the box is a material that must not leak into the file.
            let mut voxels = Dense::uniform(999);
            let inside = area.intersection(chunk.voxels()).unwrap_or_default();
            inside.iter().for_each(|at| voxels.set(at.cell(), id_at(at, kinds).into()));
            voxels
        };
        Ok::<_, Infallible>(cache.entry(chunk).or_insert_with(make).clone())
    };
    let summary = export(format, area, chunk, material, &mut file).unwrap();
    assert_eq!(reads, format.reads(area));
    assert_eq!(summary.voxels, area.iter().filter(|&at| id_at(at, kinds) != 0).count() as u64);
    (file, summary)
}

pub fn sample(format: Format) -> Vec<u8> {
    exported(format, "0,0,0:3,4,5".parse().unwrap(), 6).0
}

fn boxes() -> [VoxelBox; 4] {
    ["-20,-3,29:21,34,70", "-40,0,-3:601,2,4", "5,-300,-1:8,1,2", "0,0,-100:3,2,201"]
        .map(|text| text.parse().unwrap())
}

#[test]
fn a_schematic_imports_back_with_the_same_materials() {
    for (area, kinds) in boxes().into_iter().zip([700, 6, 200, 1]) {
        let world =
            import("a.schem", &exported(Format::Schematic, area, kinds).0, area.min).unwrap();
        for at in area.iter() {
            assert_eq!(world.material(at), material(id_at(at, kinds)).as_ref(), "{at}");
        }
        assert_eq!(world.counts().values().sum::<u64>(), area.volume() as u64);
    }
}

#[test]
fn a_scene_imports_back_with_the_same_colours() {
    for (area, kinds) in boxes().into_iter().zip([256, 6, 200, 20]) {
        let (file, summary) = exported(Format::Vox, area, kinds);
        let world = import("a.vox", &file, area.min).unwrap();
        for at in area.iter() {
            let color =
                Some(id_at(at, kinds)).filter(|&id| id != 0).and_then(material).map(|m| m.color);
            assert_eq!(world.material(at).map(|material| material.color), color, "{at}");
        }
        assert_eq!((world.non_air(), summary.merged_colors), (summary.voxels, 0));
    }
}

#[test]
fn a_scene_with_too_many_colours_keeps_its_shape_and_near_colours() {
    let area = boxes()[0];
    let (file, summary) = exported(Format::Vox, area, 700);
    assert_eq!((summary.materials, summary.merged_colors), (699, 699 - 255));
    let world = import("a.vox", &file, area.min).unwrap();
    for at in area.iter().filter(|&at| id_at(at, 700) != 0) {
        let (ours, theirs) = (material(id_at(at, 700)).unwrap(), world.material(at).unwrap());
        assert!(ours.color.iter().zip(theirs.color).all(|(a, b)| a.abs_diff(b) <= 25));
    }
}

#[test]
fn an_empty_box_makes_a_file_that_opens() {
    let (file, _) = exported(Format::Vox, boxes()[1], 1);
    assert_eq!(import("a.vox", &file, Pos::default()).unwrap().non_air(), 0);
    assert_eq!(dot_vox::load_bytes(&file).unwrap().models.len(), 1);
    let (file, _) = exported(Format::Glb, boxes()[1], 1);
    assert_eq!(&file[..4], b"glTF");
    let json: serde_json::Value = serde_json::from_slice(&file[20..]).unwrap();
    assert!(json["asset"]["version"] == "2.0" && json.get("meshes").is_none());
}

#[test]
fn other_readers_open_exports() {
    let (file, summary) = exported(Format::Vox, boxes()[1], 6);
    let scene = dot_vox::load_bytes(&file).unwrap();
    let sizes: Vec<_> =
        scene.models.iter().map(|model| [model.size.x, model.size.y, model.size.z]).collect();
    assert_eq!((sizes, scene.scenes.len()), (vec![[256, 7, 2], [129, 7, 2]], 6));
    assert_eq!(
        scene.models.iter().map(|model| model.voxels.len() as u64).sum::<u64>(),
        summary.voxels
    );

    let file = sample(Format::Schematic);
    let root: HashMap<String, Nbt> =
        fastnbt::from_reader(flate2::read::GzDecoder::new(&file[..])).unwrap();
    assert_eq!(
        ["Version", "Width", "Height", "Length"].map(|key| root[key].as_i64().unwrap()),
        [2, 3, 4, 5]
    );
    let (Nbt::Compound(palette), Nbt::ByteArray(blocks)) = (&root["Palette"], &root["BlockData"])
    else {
        panic!("{root:?}")
    };
    for at in VoxelBox::new(Pos::default(), Pos::new(3, 4, 5)).iter() {
        let state = match id_at(at, 6) {
            0 => "minecraft:air",
            2 => "minecraft:stone",
            4 => "minecraft:grass_block",
            5 => "mod:block[n=5]",
            _ => continue,
        };
        assert_eq!(palette[state], i32::from(blocks[((at.y * 5 + at.z) * 3 + at.x) as usize]));
    }
}

#[test]
fn an_export_past_a_limit_is_refused_before_any_work() {
    let refused = |format, area: &str| {
        let chunk = |_| Err("no chunk should be read");
        export(format, area.parse().unwrap(), chunk, material, Vec::new()).unwrap_err().to_string()
    };
    assert!(refused(Format::Vox, "0,0,0:1000,1000,1000").contains("1000000000 voxels"));
    assert!(refused(Format::Vox, "0,0,0:70000,1,1").contains("along one side"));
    assert!(refused(Format::Schematic, "0,0,0:4000,1,4000").contains("in a layer"));
    assert!(refused(Format::Vox, "9000000000000000,0,0:9000000000000001,1,1").contains("outside"));
    assert_eq!(Format::from_path("A.SCHEM".as_ref()), Ok(Format::Schematic));
    assert_eq!(Format::from_path("a.obj".as_ref()), Err(Refusal::Extension));
}

#[test]
fn a_failed_read_or_write_stops_the_export() {
    let area = "0,0,0:64,1,1".parse().unwrap();
    for format in [Format::Schematic, Format::Vox, Format::Glb] {
        let uniform = |value| move |_| Ok::<_, &str>(Dense::uniform(value));
        let result = export(format, area, |_| Err("cancelled"), material, Vec::new());
        assert!(matches!(result, Err(ExportError::Chunk("cancelled"))));
        let result = export(format, area, uniform(1000), material, Vec::new());
        assert!(matches!(result, Err(ExportError::UnknownMaterial(1000))));
        let result = export(format, area, uniform(1), material, &mut [0; 10][..]);
        assert!(matches!(result, Err(ExportError::Write(_))));
    }
}

#[test]
fn a_mesh_has_exactly_the_visible_faces_in_their_materials() {
    for (area, kinds) in boxes().into_iter().zip([5, 300, 4, 2]) {
        let at = |at: Pos| if area.contains(at) { id_at(at, kinds) } else { 0 };
        let mut expected = HashMap::new();
        for (voxel, axis) in area.iter().flat_map(|voxel| [0, 1, 2].map(|axis| (voxel, axis))) {
            for sign in [-1, 1] {
                let normal = Pos::from([0, 1, 2].map(|other| if other == axis { sign } else { 0 }));
                let (id, facing) = (at(voxel), at(voxel + normal));
                if id != 0 && id != facing && material(facing).unwrap().class != Class::Solid {
                    let name = material(id).unwrap().name.split('[').next().unwrap().to_owned();
                    expected.insert((voxel - area.min, normal), name);
                }
            }
        }
        let model = gltf::Gltf::from_slice(&exported(Format::Glb, area, kinds).0).unwrap();
        for primitive in model.meshes().next().unwrap().primitives() {
            let reader = primitive.reader(|_| model.blob.as_deref());
            let whole = |vector: [f32; 3]| Pos::from(vector.map(|axis| axis as i64));
            let positions: Vec<Pos> = reader.read_positions().unwrap().map(whole).collect();
            let normals: Vec<Pos> = reader.read_normals().unwrap().map(whole).collect();
            let indices: Vec<u32> = reader.read_indices().unwrap().into_u32().collect();
            for face in indices.chunks(6) {
                let [a, b, c] = [0, 1, 2].map(|corner| positions[face[corner] as usize]);
                let (u, v, normal) = (b - a, c - a, normals[face[0] as usize]);
                let cross =
                    Pos::new(u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x);
                assert_eq!(cross.map(i64::signum), normal);
                let behind = c - normal;
                let voxels = VoxelBox::new(a.zip(behind, i64::min), a.zip(behind, i64::max));
                for voxel in voxels.iter() {
                    assert_eq!(
                        expected.remove(&(voxel, normal)).as_deref(),
                        primitive.material().name()
                    );
                }
            }
        }
        assert_eq!(expected, HashMap::new());
    }
}

#[test]
fn a_schematic_with_a_former_block_name_claims_a_version_that_had_it() {
    let version = |name: &str| {
        let (mut file, chunk) = (Vec::new(), |_| Ok::<_, Infallible>(Dense::uniform(1)));
        let named = |id| Some(Material { name: name.into(), ..material(id)? });
        export(Format::Schematic, VoxelBox::at(Pos::default()), chunk, named, &mut file).unwrap();
        let root: HashMap<String, Nbt> =
            fastnbt::from_reader(flate2::read::GzDecoder::new(&file[..])).unwrap();
        root["DataVersion"].as_i64().unwrap()
    };
    assert_eq!(["minecraft:grass", "minecraft:short_grass"].map(version), [3465, 3955]);
}

#[test]
fn missing_voxels_are_exported_as_air() {
    let absent = Material { name: voxhold_space::ABSENT.into(), color: [0; 3], class: Class::Air };
    let material = |id| if id == 9 { Some(absent.clone()) } else { material(id) };
    for format in [Format::Schematic, Format::Vox, Format::Glb] {
        let [sparse, dense] = [9, 0].map(|missing| {
            let voxels = Dense::from_fn(|cell| [0, 1, missing][cell.index() % 3]);
            let (chunk, mut file) = (|_| Ok::<_, Infallible>(voxels.clone()), Vec::new());
            export(format, "0,0,0:5,4,3".parse().unwrap(), chunk, material, &mut file).unwrap();
            file
        });
        assert!(sparse == dense, "{format:?}");
    }
}
