//! Chunks in flash: what they save, and that nothing that happens to them makes the device wrong.

use voxhold_client_core::Area;
use voxhold_voxel::{ChunkBox, ChunkPos, Pos};

use super::GLASS;
use super::rig::{Flash, Rig};

/// Eight chunks of caves and ores.
fn place(number: i64) -> Area {
    let min = ChunkPos::new(2 * number, -3, 0);
    ChunkBox::new(min, min + ChunkPos::splat(2)).voxels().into()
}

/// Switches the device off and on, and gives the bytes that its first view then costs.
fn rejoin(rig: &mut Rig, flash: &Flash) -> usize {
    rig.reboot(flash.boot());
    rig.session.subscribe(place(0)).unwrap();
    let bytes = rig.settle();
    assert_eq!(rig.held().len(), 8);
    rig.assert_agrees();
    bytes
}

#[test]
fn evicted_chunks_come_back_from_flash_unless_they_changed() {
    let flash = Flash::new(32);
    let mut rig = Rig::new("normal", flash.boot());
    let view = rig.session.subscribe(place(0)).unwrap();
    let cold = rig.settle();
    let visit = |rig: &mut Rig, number| {
        rig.session.resubscribe(view, place(number)).unwrap();
        let bytes = rig.settle();
        rig.assert_agrees();
        bytes
    };
    visit(&mut rig, 1);
    let warm = visit(&mut rig, 0);
    assert!(warm < cold / 4, "{warm} of {cold}");

    visit(&mut rig, 1);
    rig.set([(Pos::new(1, -90, 1), GLASS)]);
    let changed = visit(&mut rig, 0);
    assert!(warm < changed && changed < cold / 2, "{warm}, {changed}, {cold}");
    // Flash now has two copies of that chunk.
    visit(&mut rig, 1);
    assert!(visit(&mut rig, 0) < changed);
}

#[test]
fn saved_chunks_survive_a_reboot_but_not_a_world_put_back() {
    let flash = Flash::new(32);
    let mut rig = Rig::new("normal", flash.boot());
    let cold = rejoin(&mut rig, &flash);
    rig.set([(Pos::new(1, -90, 1), GLASS)]);
    rig.settle();
    rig.session.save();
    let written = flash.0.borrow().bytes.clone();
    assert!(rejoin(&mut rig, &flash) < cold / 4);
    rig.session.save();
    assert!(flash.0.borrow().bytes == written, "a chunk was written twice");

    // The same id and epoch, but another history reaches the same version.
    let mut rig = Rig::new("normal", flash.boot());
    rig.settle();
    rig.set([(Pos::new(2, -90, 2), GLASS)]);
    rejoin(&mut rig, &flash);
}

#[test]
fn torn_write_or_damaged_flash_costs_only_a_refetch() {
    let mut rng = fastrand::Rng::with_seed(6);
    let flash = Flash::new(4);
    let mut rig = Rig::new("normal", flash.boot());
    let cold = rejoin(&mut rig, &flash);
    for round in 0..40 {
        rig.set(
            (0..8).map(|it| (Pos::new(it % 2 * 32, it / 4 * 32 - 90, it / 2 % 2 * 32), round % 30)),
        );
        rig.settle();
        flash.0.borrow_mut().power = rng.usize(..8000);
        rig.session.save();
        let mut chip = flash.0.borrow_mut();
        chip.power = usize::MAX;
        match round % 8 {
            3 => (0..20).for_each(|_| chip.bytes[rng.usize(..4 * 4096)] ^= 1 << rng.u8(..8)),
            7 => rng.fill(&mut chip.bytes),
            _ => {}
        }
        drop(chip);
        rejoin(&mut rig, &flash);
    }
    rig.session.save();
    assert!(rejoin(&mut rig, &flash) < cold / 3, "the flash is of use again");
}

#[test]
fn long_walk_wears_the_sectors_alike() {
    let flash = Flash::new(8);
    let mut rig = Rig::new("normal", flash.boot());
    let view = rig.session.subscribe(place(0)).unwrap();
    for number in 0..80 {
        rig.session.resubscribe(view, place(number)).unwrap();
        rig.settle();
    }
    let erases = &flash.0.borrow().erases;
    let (least, most) = (erases.iter().min().unwrap(), erases.iter().max().unwrap());
    assert!(*least >= 4 && most - least <= 2, "{erases:?}");
}
