use voxhold_voxel::{
    ApplyError, Cell, CellBox, Cells, Channel, Chunk, ChunkPos, Delta, Dense, Editing, Effect,
    Form, Layout, Pos, QueryError, Value, VoxelBox, codec,
};

use crate::random::cases;

fn stripes(axis: usize) -> Dense {
    Dense::from_fn(|cell| cell.to_array()[axis] as Value * 100)
}

fn two_channels() -> Chunk {
    Chunk::new(4, [0, 1].map(|axis| Channel::from_packet(codec::encode(&stripes(axis)))))
}

#[test]
fn drafts_and_deltas_agree_with_a_dense_chunk() {
    cases(40, |random| {
        let (old, mut model, mut delta) = (two_channels(), stripes(1), Delta::default());
        let mut draft = old.edit(random.pick(&[Editing::Hot, Editing::Deferred]));
        let (origin, channel) = (ChunkPos::default(), 1);
        for _ in 0..random.pick(&[1, 20, 300]) {
            let (cell, value) = (random.point(origin.voxels()).cell(), random.below(500) as Value);
            if random.below(30) == 0 {
                let area = random.area(origin.voxels()).cells_in(origin).unwrap();
                draft.fill(channel, area, value).unwrap();
                model.fill(area, value);
                delta.push(Effect::Fill { channel, area, value });
            } else {
                draft.set(channel, cell, value).unwrap();
                model.set(cell, value);
                delta.push(Effect::Set { channel, cell, value });
            }
            assert_eq!(draft.get(channel, cell).unwrap(), model.get(cell));
        }
        let (mut committed, mut replayed) = (old.clone(), old.clone());
        assert_eq!(committed.commit(draft).unwrap(), 5);
        let delta = Delta::from_bytes(delta.as_bytes()).unwrap();
        delta.iter().for_each(|effect| replayed.apply(effect).unwrap());
        assert!(committed.channels()[0].shares_base(&old.channels()[0]));
        for chunk in [committed.folded().unwrap(), committed.shrunk(), committed, replayed] {
            assert_eq!(chunk.channels()[1].to_dense().unwrap(), model);
        }
        assert_eq!(old.channels()[1].to_dense().unwrap(), stripes(1));
    });
}

#[test]
fn commit_over_a_newer_version_is_refused_and_loses_nothing() {
    let mut chunk = two_channels();
    let (mut first, mut second) = (chunk.edit(Editing::Deferred), chunk.edit(Editing::Hot));
    first.set(0, Cell::default(), 1).unwrap();
    second.fill(0, CellBox::ALL, 2).unwrap();
    chunk.commit(first).unwrap();
    assert!(!chunk.channels()[0].has(Form::Dense), "a deferred edit decodes nothing");
    let conflict = chunk.commit(second).unwrap_err();
    assert_eq!((conflict.current, conflict.draft.get(0, Cell::default()).unwrap()), (5, 2));
    assert_eq!(chunk.channels()[0].get(Cell::default()), Ok(1));
}

#[test]
fn replacing_a_channel_discards_its_writes_and_shares_the_others() {
    let old = two_channels();
    let (mut chunk, mut draft) = (old.clone(), old.edit(Editing::Hot));
    draft.set(0, Cell::default(), 1).unwrap();
    draft.replace(0, Channel::uniform(8)).unwrap();
    assert!(matches!(draft.set(2, Cell::default(), 1), Err(ApplyError::NoChannel(2))));
    chunk.commit(draft).unwrap();
    assert_eq!(chunk.channels()[0].as_uniform(), Some(8));
    assert!(chunk.channels()[1].shares_base(&old.channels()[1]));
}

#[test]
fn block_of_all_channels_is_copied_at_once() {
    let (chunk, block) = (two_channels(), VoxelBox::new(Pos::splat(2), Pos::splat(4)));
    let (mut xs, mut ys) = ([0u16; 8], [0u64; 8]);
    let buffers = &mut [Cells::U16(&mut xs), Cells::U64(&mut ys)];
    chunk.copy_channels(block, Layout::Morton, buffers).unwrap();
    assert_eq!(xs, [200, 300, 200, 300, 200, 300, 200, 300]);
    assert_eq!(ys, [200, 200, 300, 300, 200, 200, 300, 300]);
    let narrow = &mut [Cells::U8(&mut [0; 8]), Cells::U64(&mut ys)];
    assert_eq!(chunk.copy_channels(block, Layout::Morton, narrow), Err(QueryError::TooWide(300)));
}
