//! The side-by-side run. In each round both servers start afresh, and take turns at each measure.

mod chart;
mod results;
mod terrain;
mod trial;
mod valence;
mod voxhold;

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

use crate::{process, server};
use results::Results;
use terrain::{Script, Terrain};
use trial::{Figures, TICK, Trial};
use valence::Valence;
use voxhold::Voxhold;

/// Edits before any are measured, enough to touch every chunk: so many ticks of so many.
const WARM_UP: (usize, usize) = (10, 500);

#[derive(Args)]
pub struct Options {
    /// Region files, by their paths in the folder that VOXHOLD_CORPUS names
    #[arg(default_values = ["anvil/prismarine-1.19.4.r.0.0.mca", "anvil/minestom.r.1.1.mca"])]
    terrains: Vec<String>,
    /// Starts of each server on each terrain. Each figure is the median
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=99))]
    rounds: u32,
    /// Clients that see every edit
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u16).range(21..=2000))]
    viewers: u16,
    /// How long each kind of edit goes on
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=30))]
    seconds: u32,
    /// The `voxhold` to start [default: a release build of this source]
    #[arg(long, value_name = "FILE")]
    server: Option<PathBuf>,
    /// Also draw the ratios, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
}

struct Binaries {
    voxhold: PathBuf,
    valence: PathBuf,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let terrains = options.terrains.iter().map(|name| Terrain::load(name));
    let terrains = terrains.collect::<anyhow::Result<Vec<_>>>()?;
    let binaries = Binaries {
        voxhold: server::binary(options.server.clone())?,
        valence: process::build("loadtest/valence", "target/valence", "valence-peer")?,
    };
    let mut results = Vec::new();
    for (name, terrain) in options.terrains.iter().zip(&terrains) {
        let mut rounds = Vec::new();
        for round in 1..=options.rounds {
            eprintln!("{name}: round {round} of {}", options.rounds);
            let folder = tempfile::tempdir()?;
            let round = run_round(&options, &binaries, terrain, folder.path());
            rounds.push(crate::runtime()?.block_on(round)?);
        }
        results.push(Results::new(name, terrain.solid.len(), &rounds));
    }
    if options.json {
        println!("{:#}", serde_json::to_value(&results)?);
    } else {
        results.iter().for_each(Results::print);
    }
    Ok(options.chart.map_or(Ok(()), |path| fs::write(path, chart::draw(&results)))?)
}

/// Our figures, then Valence's.
async fn run_round(
    options: &Options,
    Binaries { voxhold, valence }: &Binaries,
    terrain: &Terrain,
    folder: &Path,
) -> anyhow::Result<[Figures; 2]> {
    let (view, chunks) = (terrain.bounds, terrain.solid.len());
    fs::write(folder.join("materials"), "air")?;
    fs::write(folder.join("chunks"), "")?;
    let their_bare = Trial::new(Valence::start(valence, folder, view).await?).bare_bytes().await?;
    let our_bare = Voxhold::start(voxhold, &folder.join("bare"), view).await?;
    let our_bare = Trial::new(our_bare).bare_bytes().await?;

    terrain.export(folder)?;
    Voxhold::import(voxhold, &folder.join("data"), terrain)?;
    let mut ours = Trial::new(Voxhold::start(voxhold, &folder.join("data"), view).await?);
    let mut our = ours.measure_joins(chunks, our_bare).await?;
    let mut theirs = Trial::new(Valence::start(valence, folder, view).await?);
    let mut their = theirs.measure_joins(chunks, their_bare).await?;

    let mut script = Script::new(terrain);
    let first: Vec<_> = (0..WARM_UP.0).map(|_| script.tick(WARM_UP.1, true)).collect();
    ours.warm_up(options.viewers.into(), &first).await?;
    theirs.warm_up(options.viewers.into(), &first).await?;
    let per_second = 1000 / TICK.as_millis() as usize;
    for (rate, scattered, our, their) in [
        (2_000, true, &mut our.slow, &mut their.slow),
        (20_000, true, &mut our.fast, &mut their.fast),
        (2_000, false, &mut our.one_chunk, &mut their.one_chunk),
    ] {
        let ticks = 0..options.seconds as usize * per_second;
        let ticks: Vec<_> = ticks.map(|_| script.tick(rate / per_second, scattered)).collect();
        *our = ours.measure_edits(&ticks).await?;
        *their = theirs.measure_edits(&ticks).await?;
    }
    Ok([our, their])
}
