//! The measures of the side-by-side run, their targets, and their medians over the rounds.

use serde::Serialize;
use voxhold_bench::timing::print_table;

use super::trial::Figures;

/// A measure's name, its unit, the ratio that we aim for, and where to find it.
type Measure = (&'static str, &'static str, Option<f64>, fn(&Figures) -> f64);

const MEASURES: [Measure; 11] = [
    ("Join, bytes a chunk", "B", Some(2.2), |run| run.join_bytes_per_chunk),
    ("First join, CPU a chunk", "µs", Some(5.0), |run| run.first_join_us_per_chunk),
    ("Later joins, CPU a chunk", "µs", Some(2.0), |run| run.later_join_us_per_chunk),
    ("CPU an edit, 2,000 a second", "ns", Some(2.0), |run| run.slow.ns),
    ("CPU an edit, 20,000 a second", "ns", Some(2.0), |run| run.fast.ns),
    ("CPU an edit, inside one chunk", "ns", None, |run| run.one_chunk.ns),
    ("Bytes an edit, 2,000 a second", "B", Some(2.0), |run| run.slow.bytes),
    ("Bytes an edit, 20,000 a second", "B", Some(2.0), |run| run.fast.bytes),
    ("Bytes an edit, inside one chunk", "B", Some(1.0), |run| run.one_chunk.bytes),
    ("Memory a served chunk", "KB", Some(5.0), |run| run.bytes_per_served_chunk / 1e3),
    ("Memory a client", "KB", None, |run| run.bytes_per_client / 1e3),
];

/// One terrain's results.
#[derive(Serialize)]
pub struct Results {
    pub terrain: String,
    /// Those that aren't all air.
    chunks: usize,
    pub rows: Vec<Row>,
    /// The fewest that a viewer of ours got, in any measure of any round. Valence ticks 20 times.
    broadcasts_per_second: f64,
}

#[derive(Serialize)]
pub struct Row {
    pub measure: &'static str,
    unit: &'static str,
    voxhold: f64,
    valence: f64,
    /// Valence's figure over ours: the median of the rounds' own ratios.
    pub ratio: f64,
    pub target: Option<f64>,
}

impl Results {
    pub fn new(terrain: &str, chunks: usize, rounds: &[[Figures; 2]]) -> Self {
        let row = |(measure, unit, target, figure): Measure| Row {
            measure,
            unit,
            voxhold: median(rounds.iter().map(|[ours, _]| figure(ours))),
            valence: median(rounds.iter().map(|[_, theirs]| figure(theirs))),
            ratio: median(rounds.iter().map(|[ours, theirs]| figure(theirs) / figure(ours))),
            target,
        };
        let edits = rounds.iter().flat_map(|[ours, _]| [ours.slow, ours.fast, ours.one_chunk]);
        let broadcasts_per_second =
            edits.map(|edits| edits.broadcasts_per_second).fold(f64::INFINITY, f64::min);
        let rows = MEASURES.map(row).into();
        Self { terrain: terrain.into(), chunks, rows, broadcasts_per_second }
    }

    pub fn print(&self) {
        let Self { terrain, chunks, broadcasts_per_second: rate, .. } = self;
        println!("{terrain}: {chunks} chunks, at least {rate:.1} broadcasts a second\n");
        let row = |&Row { measure, unit, voxhold, valence, ratio, target }| {
            let figure = |value: f64| {
                let decimals = [10.0, 100.0].iter().filter(|&&limit| value < limit).count();
                format!("{value:.decimals$} {unit}")
            };
            let target = target.map_or_else(String::new, |target| {
                format!("{target}×{}", if ratio < target { ", short" } else { "" })
            });
            vec![measure.into(), figure(voxhold), figure(valence), format!("{ratio:.2}×"), target]
        };
        let rows: Vec<_> = self.rows.iter().map(row).collect();
        print_table(&["Measure", "Voxhold", "Valence", "Ratio", "Target"], &rows);
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
