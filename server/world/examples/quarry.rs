//! An application with its own generator, edit rule, records and tick: a robot digs a shaft, and
//! its tally of stone survives any crash. Run it twice on one folder.
//!
//! `cargo run -p voxhold-world --example quarry -- FOLDER`

use std::sync::{Arc, mpsc};
use std::time::Duration;

use voxhold_terrain::{GenerateError, Generator};
use voxhold_voxel::{AIR, ChunkBox, ChunkPos, Dense, MaterialId, Pos};
use voxhold_world::{
    Background, Edit, Error, ErrorKind, Op, Options, Origin, Pace, Records, Ticker, WorldSpec,
    Worlds,
};

const STONE: MaterialId = 1;

/// Stone below y = 0.
struct Bedrock;

impl Generator for Bedrock {
    fn uniform(&self, chunks: ChunkBox) -> Option<MaterialId> {
        (chunks.max.y <= 0).then_some(STONE).or((chunks.min.y >= 0).then_some(AIR))
    }

    fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        Ok(Dense::uniform(if chunk.y < 0 { STONE } else { AIR }.into()))
    }

    fn surface(&self, _x: i64, _z: i64) -> i64 {
        0
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("name a data folder")?;
    let generators = Arc::new(|name: &str, version, seed| match name {
        "bedrock" => Ok((Arc::new(Bedrock) as Arc<dyn Generator>, 1)),
        _ => voxhold_terrain::built_in(name, version, seed),
    });
    let worlds =
        Worlds::open_folder(folder.as_ref(), Options { generators, ..Options::default() })?;
    let _background = Background::start(&worlds)?;
    let world = worlds.get("main").or_else(|_| worlds.create(WorldSpec::new("main", "bedrock")))?;

    let _rule = world.add_rule(|edit, origin| {
        if origin == Origin::Request && edit.ops.iter().any(|op| op.area().min.y < 0) {
            return Err(Error::Refused(ErrorKind::Forbidden, "only the robot digs".into()));
        }
        Ok(())
    });
    if let Err(refusal) = world.edit(Edit::new(vec![Op::set(Pos::new(5, -1, 5), AIR)])) {
        println!("refused: {refusal}");
    }

    let stored = world.record("quarry", b"dug")?.unwrap_or_else(|| vec![0; 8]);
    let mut dug = i64::from_be_bytes(stored.as_slice().try_into()?);
    let (reports, durable) = mpsc::channel();
    let _ticker = Ticker::start("robot", Duration::from_millis(50), move |_| {
        let (tally, reports, mut records) = (dug + 1, reports.clone(), Records::default());
        records.put("quarry", "dug", tally.to_be_bytes());
        let edit = Edit::new(vec![Op::set(Pos::new(0, -tally, 0), AIR)]);
        // The hole and the tally are one commit, so they never disagree.
        match world.stage(edit, records, move |done| _ = reports.send(done.map(|_| tally))) {
            Ok(()) => dug = tally,
            Err(refusal) => eprintln!("the robot waits: {refusal}"),
        }
        Pace::Tick
    })?;
    for tally in durable.iter().take(5) {
        println!("dug {} stone", tally?);
    }
    Ok(())
}
