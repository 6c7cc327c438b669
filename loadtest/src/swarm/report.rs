//! What the bots note as they go, and the report that is made of it.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;
use voxhold_bench::timing::print_table;

use crate::process::Usage;

#[derive(Default)]
pub struct Tally {
    pub join: Delays,
    pub teleport: Delays,
    pub edit_to_answer: Delays,
    pub edit_to_viewer: Delays,
    pub received_bytes: u64,
    pub replicas_matched: u32,
    errors: BTreeMap<String, u32>,
}

/// In microseconds, to three digits.
pub struct Delays(Histogram<u64>);

#[derive(Serialize)]
pub struct Report {
    bots: u32,
    seconds: f64,
    /// How many bots each error ended.
    pub errors: BTreeMap<String, u32>,
    replicas_matched: u32,
    join: Latency,
    teleport: Latency,
    edit_to_answer: Latency,
    edit_to_viewer: Latency,
    edits_per_second: f64,
    delivered_edits_per_second: f64,
    received_bytes_per_second: f64,
    bot_cores: f64,
    server_cores: Option<f64>,
    /// At the start, and after each tenth of the run.
    server_resident_bytes: Vec<u64>,
}

#[derive(Serialize)]
struct Latency {
    count: u64,
    p50_ms: f64,
    p90_ms: f64,
    p99_ms: f64,
    max_ms: f64,
}

impl Tally {
    pub fn note_error(&mut self, error: &anyhow::Error) {
        *self.errors.entry(format!("{error:#}")).or_default() += 1;
    }
}

impl Delays {
    pub fn note(&mut self, delay: Duration) {
        self.0.record(delay.as_micros() as u64).expect("the histogram grows");
    }

    fn summary(&self) -> Latency {
        let [p50_ms, p90_ms, p99_ms, max_ms] =
            [0.5, 0.9, 0.99, 1.0].map(|share| self.0.value_at_quantile(share) as f64 / 1e3);
        Latency { count: self.0.len(), p50_ms, p90_ms, p99_ms, max_ms }
    }
}

impl Default for Delays {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three digits are allowed"))
    }
}

impl Report {
    pub fn new(bots: u32, took: Duration, tally: &Tally, server: &[Usage], own: Duration) -> Self {
        let seconds = took.as_secs_f64();
        let server_cpu = server.last().zip(server.first()).map(|(end, start)| end.cpu - start.cpu);
        Self {
            bots,
            seconds,
            errors: tally.errors.clone(),
            replicas_matched: tally.replicas_matched,
            join: tally.join.summary(),
            teleport: tally.teleport.summary(),
            edit_to_answer: tally.edit_to_answer.summary(),
            edit_to_viewer: tally.edit_to_viewer.summary(),
            edits_per_second: tally.edit_to_answer.0.len() as f64 / seconds,
            delivered_edits_per_second: tally.edit_to_viewer.0.len() as f64 / seconds,
            received_bytes_per_second: tally.received_bytes as f64 / seconds,
            bot_cores: own.div_duration_f64(took),
            server_cores: server_cpu.map(|cpu| cpu.div_duration_f64(took)),
            server_resident_bytes: server.iter().map(|usage| usage.resident_bytes).collect(),
        }
    }

    pub fn print(&self) {
        let latencies = [
            ("Join to whole view", &self.join),
            ("Teleport to whole view", &self.teleport),
            ("Edit to answer", &self.edit_to_answer),
            ("Edit to viewer", &self.edit_to_viewer),
        ];
        let latencies = latencies.into_iter().filter(|(_, latency)| latency.count > 0);
        let rows = latencies.map(|(name, &Latency { count, p50_ms, p90_ms, p99_ms, max_ms })| {
            let times = [p50_ms, p90_ms, p99_ms, max_ms].map(|ms| format!("{ms:.1}"));
            [name.into(), count.to_string()].into_iter().chain(times).collect()
        });
        print_table(&["ms", "Count", "p50", "p90", "p99", "Most"], &rows.collect::<Vec<_>>());

        let mut rows = Vec::new();
        let mut row = |name: &str, value: String| rows.push(vec![name.into(), value]);
        row("Bots", self.bots.to_string());
        row("Bots that failed or were dropped", self.errors.values().sum::<u32>().to_string());
        row("Replicas checked and equal", self.replicas_matched.to_string());
        row("Edits a second", format!("{:.0}", self.edits_per_second));
        row("Edits delivered a second", format!("{:.0}", self.delivered_edits_per_second));
        row("MB received a second", format!("{:.2}", self.received_bytes_per_second / 1e6));
        row("Cores used by the bots", format!("{:.2}", self.bot_cores));
        if let Some(cores) = self.server_cores {
            let megabytes = |bytes: &u64| format!("{:.0}", *bytes as f64 / 1e6);
            let memory: Vec<_> = self.server_resident_bytes.iter().map(megabytes).collect();
            row("Cores used by the server", format!("{cores:.2}"));
            row("Server's resident MB, start to end", memory.join(" "));
        }
        print_table(&["Measure", "Result"], &rows);
        self.errors.iter().for_each(|(error, bots)| println!("{bots} × {error}"));
    }
}
