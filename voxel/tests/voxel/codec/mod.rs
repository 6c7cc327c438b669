//! Every encoding gives back the voxels that went in, and refuses bytes that are damaged.

mod format;
mod reduce;

use voxhold_voxel::codec::{self, DecodeError, Layers};
use voxhold_voxel::{CHUNK_CELLS, Cell, CellBox, Dense, Indices, Value, Width};

use crate::random::{Random, cases};

const ENCODERS: [fn(&Dense) -> Vec<u8>; 3] =
    [codec::encode, codec::encode_streamable, codec::encode_packed];

#[test]
fn every_encoding_gives_back_its_voxels_and_their_palette() {
    cases(120, |random| {
        let voxels = scene(random);
        let mut tidy = voxels.clone();
        tidy.normalise();
        let packets = ENCODERS.map(|encode| encode(&voxels));
        for packet in &packets {
            assert_eq!(codec::decode(packet).unwrap(), tidy);
            assert_eq!(codec::palette(packet).unwrap(), tidy.palette());
            assert!(packet.len() <= packets[2].len() && !codec::is_reduced(packet));
        }
        assert_eq!(codec::uniform(&packets[0]), voxels.as_uniform());
        packets[1..].iter().for_each(|packet| assert_eq!(streamed(packet).unwrap(), tidy));
    });
}

#[test]
fn palette_order_repeats_and_unused_entries_make_no_difference() {
    cases(20, |random| {
        let voxels = scene(random);
        let entries = voxels.palette().len();
        let reversed = voxels.palette().iter().rev();
        let palette = reversed.chain(voxels.palette()).chain(&[77]).copied().collect();
        let mut cells = Indices::zeroed::<u16>();
        for (cell, index) in cells.iter_mut().enumerate() {
            let old = voxels.indices().get(Cell::from_index(cell));
            *index = random.pick(&[entries - 1 - old, entries + old]) as u16;
        }
        let shuffled = Dense::new(palette, Indices::Wide(cells)).unwrap();
        ENCODERS.iter().for_each(|encode| assert_eq!(encode(&shuffled), encode(&voxels)));
    });
}

#[test]
fn the_widest_values_and_the_longest_palette_survive() {
    let extremes = [0, 1, Value::MAX - 1, Value::MAX];
    let chunks = [
        Dense::uniform(Value::MAX),
        Dense::from_fn(|cell| extremes[cell.index() / 9000]),
        Dense::from_fn(|cell| extremes[2 + cell.index() / 20_000]),
        Dense::from_fn(|cell| extremes[3 * (cell.index() / 20_000)]),
        Dense::from_fn(|cell| Value::MAX / CHUNK_CELLS as Value * cell.index() as Value),
        Dense::from_fn(|cell| (cell.index() / 128) as Value),
    ];
    for (voxels, encode) in chunks.iter().flat_map(|voxels| ENCODERS.map(|encode| (voxels, encode)))
    {
        assert_eq!(&codec::decode(&encode(voxels)).unwrap(), voxels);
    }
}

#[test]
fn noise_too_long_for_the_range_coder_is_packed() {
    let mut random = Random(1);
    let noise = Dense::from_fn(|_| random.below(256) as Value);
    assert_eq!(codec::encode_streamable(&noise), codec::encode_packed(&noise));
}

#[test]
#[cfg(feature = "zstd")]
fn zstd_takes_noise_tiles_and_wide_palettes_but_not_terrain() {
    let mut random = Random(1);
    let tile: Vec<Value> = (0..256).map(|_| random.below(6) as Value).collect();
    let tiled = Dense::from_fn(|cell| tile[cell.index() / 4 % 256]);
    let noise = Dense::from_fn(|_| random.below(40) as Value);
    let wide = Dense::from_fn(|cell| (cell.index() / 100) as Value);
    for voxels in [tiled, noise, wide] {
        let packet = codec::encode(&voxels);
        assert!(codec::needs_zstd(&packet));
        assert!(packet.len() < codec::encode_streamable(&voxels).len());
        assert_eq!(streamed(&packet), Err(DecodeError::NeedsZstd));
    }
    assert!(!codec::needs_zstd(&codec::encode(&format::hills())));
}

#[test]
fn a_packet_cut_short_is_always_refused() {
    cases(25, |random| {
        let voxels = scene(random);
        for packet in ENCODERS.map(|encode| encode(&voxels)) {
            let anywhere: Vec<usize> = (0..8).map(|_| random.below(packet.len())).collect();
            for length in (packet.len().saturating_sub(6)..packet.len()).chain(anywhere) {
                assert_eq!(codec::decode(&packet[..length]), Err(DecodeError::Damaged));
                assert!(streamed(&packet[..length]).is_err());
            }
            assert!(codec::decode(&[&packet[..], &[0; 3]].concat()).is_err());
        }
    });
}

#[test]
fn both_readers_agree_on_damaged_packets_and_neither_panics() {
    cases(40, |random| {
        let voxels = scene(random);
        for packet in ENCODERS.map(|encode| encode(&voxels)) {
            for _ in 0..10 {
                let mut packet = packet.clone();
                let reach = random.pick(&[4, 40, usize::MAX]).min(packet.len());
                let (at, any) = (random.below(reach), random.next() as u8);
                let count = random.pick(&[1, 1, 8]);
                packet[at..]
                    .iter_mut()
                    .take(count)
                    .for_each(|byte| *byte = random.pick(&[0, 3, 255, any]));
                let decoded = codec::decode(&packet);
                if !codec::needs_zstd(&packet) {
                    assert_eq!(streamed(&packet), decoded);
                }
            }
        }
    });
}

#[test]
fn an_unknown_first_byte_is_told_apart_from_damage() {
    assert_eq!(codec::decode(&[4, 0]), Err(DecodeError::UnknownEncoding));
    assert_eq!(codec::decode(&[]), Err(DecodeError::Damaged));
}

#[test]
fn one_small_reader_serves_packet_after_packet() {
    assert!(size_of::<Layers>() < 2048);
    let (mut layers, hills) = (Layers::new(), format::hills());
    let packet = codec::encode_streamable(&hills);
    for stop in [5, 32, 32] {
        let mut reader = layers.start(&packet).unwrap();
        for y in 0..stop {
            let row = reader.next_layer().unwrap().unwrap().row(7).unwrap().map(usize::from);
            assert_eq!(row, std::array::from_fn(|x| hills.indices().get(Cell::new(x, y, 7))));
        }
        let mut uniform = layers.start(&[0, 9]).unwrap();
        assert_eq!(uniform.next_layer().unwrap().unwrap().row(7), Some(&[0; 32]));
    }
}

#[test]
fn streaming_allocates_nothing() {
    for packet in [codec::encode_streamable, codec::encode_packed].map(|to| to(&format::hills())) {
        let used = allocation_counter::measure(|| {
            let mut layers = Layers::new();
            let mut reader = layers.start(&packet).unwrap();
            assert_eq!(reader.palette().nth(3), Some(3));
            (0..32).for_each(|y| assert_eq!(reader.next_layer().unwrap().unwrap().y(), y));
        });
        assert_eq!(used.count_total, 0);
    }
}

/// Boxes and specks of a few values or of very many.
fn scene(random: &mut Random) -> Dense {
    let (most, width) = (random.pick(&[1, 3, 7, 15, 70, 255, 900]), random.pick(&Width::ALL));
    let values = random.values(most, width);
    let mut voxels = Dense::uniform(random.pick(&values));
    for _ in 0..random.pick(&[0, 2, 9, 60]) {
        let mut side = || {
            let ends = [random.below(48), random.below(48)].map(|end| end.clamp(8, 39) - 8);
            [ends[0].min(ends[1]), ends[0].max(ends[1])]
        };
        let [x, y, z] = [side(), side(), side()];
        let [first, last] = [0, 1].map(|end| Cell::new(x[end], y[end], z[end]));
        voxels.fill(CellBox::new(first, last).unwrap(), random.pick(&values));
    }
    for _ in 0..random.pick(&[0, 0, 1, 40, 2000, 20_000]) {
        voxels.set(Cell::from_index(random.below(CHUNK_CELLS)), random.pick(&values));
    }
    voxels
}

/// A packet's voxels, by way of [`Layers`].
fn streamed(packet: &[u8]) -> Result<Dense, DecodeError> {
    let (mut layers, mut cells) = (Layers::new(), Indices::zeroed::<u16>());
    let mut reader = layers.start(packet)?;
    while let Some(layer) = reader.next_layer()? {
        for (x, z) in (0..1024).map(|at| (at % 32, at / 32)) {
            cells[Cell::new(x, layer.y(), z).index()] = layer.index(x, z) as u16;
        }
    }
    Ok(Dense::new(reader.palette().collect(), Indices::Wide(cells)).unwrap())
}
