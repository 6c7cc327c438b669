//! What deltas, sky and materials cost on the wire.

use voxhold_client_core::{Area, Capabilities, Event, Op, Reply};
use voxhold_voxel::{Channel, Class, Dense, Filter, Material, Pos, VoxelBox};
use voxhold_world::Edit;

use crate::link::LAN;
use crate::sim::{Sim, ball};
use crate::streaming::{set, viewer};

/// The live lane's bytes per edit, for broadcasts of 100 random edits in `area`.
fn bytes_per_edit(area: VoxelBox) -> f32 {
    let mut sim = Sim::new("void");
    let player = viewer(&mut sim, area.into());
    let before = sim[player].bytes[0];
    for _ in 0..10 {
        let rng = &mut sim.rng;
        let ops = (0..100).map(|_| {
            let at = area.size().map(|side| rng.i64(0..side as i64));
            voxhold_world::Op::set(area.min + at.into(), rng.u32(1..30))
        });
        let edit = Edit::new(ops.collect());
        sim.server.world.edit(edit).unwrap();
        sim.settle();
    }
    sim.assert_holds(player, &[area.into()]);
    (sim[player].bytes[0] - before) as f32 / 1000.0
}

#[test]
fn edits_cost_a_few_bytes_each() {
    let scattered = bytes_per_edit("0,-64,0:384,96,384".parse().unwrap());
    let together = bytes_per_edit("0,0,0:32,32,32".parse().unwrap());
    println!("{scattered} bytes scattered, {together} inside one chunk");
    assert!(scattered < 5.2 && together < 3.2);
}

#[test]
fn fill_travels_as_a_fill_and_only_to_its_viewers() {
    let (mut sim, area) = (Sim::new("normal"), ball([0; 3], 1));
    let (near, far) = (viewer(&mut sim, area), viewer(&mut sim, ball([100, 0, 0], 0)));
    let before = [sim[near].bytes, sim[far].bytes];
    let fill = voxhold_world::Op::fill("-20,-20,-20:20,20,20".parse().unwrap(), 5);
    sim.server.world.edit(Edit::new(vec![fill])).unwrap();
    sim.settle();
    sim.assert_holds(near, &[area]);
    assert!(sim[near].bytes[0] - before[0][0] < 128);
    assert_eq!((sim[near].bytes[1], sim[far].bytes), (before[0][1], before[1]));
}

#[test]
fn many_viewers_get_edits_in_broadcasts_at_most_fifty_milliseconds_apart() {
    let mut sim = Sim::new("void");
    for _ in 0..200 {
        let player = sim.join(Capabilities::default(), LAN);
        sim[player].session.subscribe(ball([0; 3], 0)).unwrap();
    }
    sim.settle();
    for step in 0..100 {
        set(&sim, Pos::default(), 1 + step % 2);
        sim.step();
    }
    sim.settle();
    let broadcasts = sim[0].events.iter().filter(|event| matches!(event, Event::Changed(_)));
    assert!((10..=12).contains(&broadcasts.count()));
}

#[test]
fn empty_space_costs_next_to_nothing() {
    let mut sim = Sim::new("void");
    let player = viewer(&mut sim, Area::Box("0,0,0:1024,1024,1024".parse().unwrap()));
    assert_eq!(sim.held(player).len(), 32 * 32 * 32);
    assert!(sim[player].bytes[1] < 32 * 32 * 32 / 4);
}

#[test]
fn large_table_is_defined_by_use_and_a_large_snapshot_comes_in_parts() {
    let mut sim = Sim::new("void");
    let name = |number: u32| format!("{number}{}", "x".repeat(number as usize % 500));
    let material = |number| Material { name: name(number), color: [1; 3], class: Class::Solid };
    let world = sim.server.world.clone();
    let ids = world.define(&(0..20_000).map(material).collect::<Vec<_>>()).unwrap();
    let voxels = Dense::from_fn(|_| ids[sim.rng.usize(10_000..10_100)].into());
    let put = voxhold_world::Op::Put {
        channel: 0,
        chunk: Default::default(),
        voxels: Channel::from_dense(voxels),
        filter: Filter::Any,
    };
    world.edit(Edit::new(vec![put])).unwrap();

    let device = Capabilities { max_frame_bytes: 1024, zstd: false, ..Capabilities::default() };
    for (player, capabilities) in [device, Capabilities::default()].into_iter().enumerate() {
        sim.join(capabilities, LAN);
        sim[player].session.subscribe(ball([0; 3], 0)).unwrap();
        let lookup = sim[player].session.lookup(&name(19_999)).unwrap();
        sim.settle();
        sim[player].session.edit(&[Op::set(Pos::default(), ids[15_000 + player])]).unwrap();
        sim.settle();
        sim.assert_holds(player, &[ball([0; 3], 0)]);
        assert_eq!(sim[player].answer(lookup), Some(Ok(Reply::Found(ids[19_999]))));
        let replica = sim[player].session.replica();
        assert_eq!(replica.material_id(&name(19_999)), Some(ids[19_999]));
        assert_eq!(replica.material(ids[19_998]), None);
    }
}
