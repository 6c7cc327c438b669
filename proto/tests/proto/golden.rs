//! Literal bytes of each format, written and read back.

use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::message::{ClientMessage, Hello, client_message};
use voxhold_proto::payload::ops::{self, Op};
use voxhold_proto::payload::stamps::{self, Stamp};
use voxhold_proto::payload::terrain::{self, Entry, Snapshot};
use voxhold_proto::payload::{Effects, deltas, materials};
use voxhold_proto::{ErrorCode, Region};
use voxhold_voxel::{Cell, ChunkPos, Class, Delta, Effect, Material, Pos};

fn sets(count: usize) -> Delta {
    let mut delta = Delta::default();
    for x in 0..count {
        delta.push(Effect::Set { channel: 0, cell: Cell::new(x, 0, 1), value: 7 });
    }
    delta
}

fn all<T, E: std::fmt::Debug>(items: impl Iterator<Item = Result<T, E>>) -> Vec<T> {
    items.map(Result::unwrap).collect()
}

#[test]
fn hello_frame_arrives_whole_from_single_bytes() {
    let (token, world) = ("t".into(), "main".into());
    let hello = Hello { protocol: 1, token, world, compact: true, ..Hello::default() };
    let sent = ClientMessage { request: 0, kind: Some(client_message::Kind::Hello(hello)) };
    let mut wire = Vec::new();
    frame::write(&mut wire, &sent);
    assert_eq!(wire, b"\x0f\x12\x0d\x08\x01\x12\x01t\x1a\x04main\x30\x01");

    let mut frames = Deframer::new(15);
    for byte in wire {
        assert_eq!(frames.pop(), Ok(None));
        frames.push(&[byte]);
    }
    assert_eq!(frame::read_client(frames.pop().unwrap().unwrap()), Ok(sent));
}

#[test]
fn terrain_entries() {
    let (home, west) = (Region::default(), Region::new([-1, 0, 2]).unwrap());
    let (air, edits) = ([2, 0, 0], sets(1));
    let entries = [
        (home.set(0xffff), Entry::Snapshot(Snapshot::new(0, &air, Effects::default()))),
        (home.set(1 << 17), Entry::Snapshot(Snapshot::new(9, &air, (&edits).into()))),
        (west.set(0x21), Entry::Keep(7)),
        (west.set(2), Entry::Unload),
        (west.set(4), Entry::Failed(ErrorCode::Corrupt)),
    ];
    let mut writer = terrain::Writer::default();
    entries.iter().for_each(|&(chunks, entry)| writer.push(chunks, entry));
    let golden: [&[u8]; 5] = [
        &[0xc1, 0x1f, 0x0f, 0, 2, 0, 0],
        &[0x91, 9, 2, 0, 0, 3, 0, 4, 7],
        &[0, 1, 0, 4, 0xca, 0x21, 0, 0, 0, 0, 0, 0, 0, 7],
        &[0xc7, 0x12, 0x01],
        &[0xc9, 0x14, 0x01, 11],
    ];
    assert_eq!(writer.bytes, golden.concat());
    assert_eq!(all(terrain::read(&writer.bytes, 1)), entries);
}

#[test]
fn deltas_by_chunk() {
    let changes = [(ChunkPos::new(1, 0, 0), sets(1)), (ChunkPos::splat(-1), sets(3))];
    let mut writer = deltas::Writer::default();
    for (chunk, delta) in &changes {
        let ((region, index), mut piece) = (Region::locate(*chunk), Vec::new());
        deltas::write_piece(&mut piece, index, delta.into());
        writer.push(region, &piece);
    }
    assert_eq!(writer.bytes, [0x41, 0, 4, 7, 0, 1, 1, 1, 0xff, 9, 0, 4, 7, 1, 4, 7, 2, 4, 7]);
    let expected = changes.each_ref().map(|(chunk, delta)| (*chunk, delta.into()));
    assert_eq!(all(deltas::read(&writer.bytes)), expected);
}

#[test]
fn stamps_merge_and_split() {
    let stamp =
        |mask, version, bytes| Stamp { chunks: Region::default().set(mask), version, bytes };
    let unmerged = vec![stamp(4, 6, 300), stamp(1, 5, 0), stamp(2, 5, 0)];
    let payloads: Vec<_> = stamps::write(unmerged.clone(), 1024).collect();
    assert_eq!(payloads, [[0xc1, 0x13, 0x01, 5, 0x82, 6, 0xac, 2]]);
    assert_eq!(all(stamps::read(&payloads[0])), [stamp(3, 5, 0), stamp(4, 6, 300)]);
    assert_eq!(stamps::write(unmerged, 56).count(), 2);
}

#[test]
fn operations() {
    let fill = Op::fill("0,7,64:2,8,65".parse().unwrap(), 300u32).on_channel(2).expecting(1u8);
    let edit = [Op::set(Pos::new(-1, 7, 64), 1u8), fill];
    let payload = ops::write(&edit).unwrap();
    assert_eq!(payload, [0, 1, 14, 0x80, 1, 1, 7, 2, 0, 0, 4, 2, 2, 2, 0xac, 2, 1]);
    assert_eq!(all(ops::read(&payload)), edit);
}

#[test]
fn material_columns() {
    let material =
        |name: &str| Material { name: name.into(), color: [1, 2, 3], class: Class::Solid };
    let table = [(9, material("sand")), (4, material("sandstone"))];
    let message = materials::write(table.iter().map(|(id, material)| (*id, material)), true);
    assert_eq!(message.ids, [18, 9][..]);
    assert_eq!(message.looks, [1, 2, 3, 3, 1, 2, 3, 3][..]);
    assert_eq!(message.names, b"\0sand\xff\x04stone\xff"[..]);
    let mut read = Vec::new();
    materials::read(&message, |id, material| read.push((id, material.clone()))).unwrap();
    assert_eq!(read, table);
}

#[test]
#[cfg(feature = "zstd")]
fn compressed_materials_round_trip_with_and_without_names() {
    let name = |id| format!("{}é[{id:04}]", "long".repeat(id as usize % 100));
    let material = |id| Material { name: name(id), color: [id as u8; 3], class: Class::Liquid };
    let table: Vec<_> = (0..4096).map(material).collect();
    for named in [true, false] {
        let message = materials::compress(materials::write((0..).zip(&table), named), 3);
        assert!(message.zstd);
        let mut seen = 0;
        let check = |id, read: &Material| {
            let name = if named { name(id) } else { String::new() };
            assert_eq!(*read, Material { name, ..material(id) });
            seen += 1;
        };
        materials::read(&message, check).unwrap();
        assert_eq!(seen, table.len());
    }
}

#[test]
fn query_answer_and_bulk_operation() {
    use voxhold_proto::payload::{bulk, query};
    use voxhold_voxel::{Answer, Clip, Filter, Pos, Query};

    let asked = Query::Nearest { centre: Pos::new(-1, 2, 64), radius: 9, filter: Filter::Equal(7) };
    assert_eq!(query::write(3, &asked), [3, 5, 1, 4, 0x80, 1, 9, 2, 7]);
    assert_eq!(query::read(&query::write(3, &asked)), Ok((3, asked)));

    let clip = Clip::new([3, 1, 1], vec![0, 200], vec![1, 1, 0]).unwrap();
    let packed_clip = [3, 1, 1, 2, 0, 0xc8, 1, 2, 1, 1, 0];
    let answer = Answer::Copy(clip.clone());
    assert_eq!(query::write_answer(&answer), [&[4][..], &packed_clip].concat());
    assert_eq!(query::read_answer(&query::write_answer(&answer)), Ok(answer));

    let paste = bulk::Bulk::Paste { channel: 0, at: Pos::splat(1), clip, filter: Filter::NonZero };
    let packed = bulk::write(std::slice::from_ref(&paste)).unwrap();
    assert_eq!(packed, [&[2, 0, 1, 2, 2, 2][..], &packed_clip].concat());
    assert_eq!(bulk::read(&packed).collect::<Vec<_>>(), [Ok(paste)]);
}
