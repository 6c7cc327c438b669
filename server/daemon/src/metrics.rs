//! The server's figures, for Prometheus.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use voxhold_world::{WorldStats, Worlds};

/// The registry, and the metrics that more than one listener feeds.
pub(crate) struct Metrics {
    /// Each listener adds its own metrics here.
    pub registry: Mutex<Registry>,
    http_requests: Family<[(&'static str, String); 2], Counter>,
    edit_seconds: Histogram,
}

/// Reads the worlds' own counters at each scrape.
#[derive(Debug)]
struct WorldCollector(Weak<Worlds>);

impl Metrics {
    pub fn new(worlds: &Arc<Worlds>) -> Self {
        let mut registry = Registry::with_prefix("voxhold");
        let http_requests = Family::default();
        let edit_seconds = Histogram::new(exponential_buckets(0.000_25, 2.0, 16));
        registry.register("http_requests", "HTTP requests answered", http_requests.clone());
        registry.register(
            "edit_seconds",
            "Time from an edit's arrival to its answer",
            edit_seconds.clone(),
        );
        registry.register_collector(Box::new(WorldCollector(Arc::downgrade(worlds))));
        registry.register_collector(Box::new(crate::process::Process::new()));
        Self { registry: registry.into(), http_requests, edit_seconds }
    }

    /// `route` is the pattern that matched, never the path that a user typed.
    pub fn count_request(&self, route: &str, status: u16) {
        let labels = [("route", route.into()), ("status", status.to_string())];
        self.http_requests.get_or_create(&labels).inc();
    }

    pub fn time_edit(&self, took: Duration) {
        self.edit_seconds.observe(took.as_secs_f64());
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry.lock())
            .expect("writing to a string can't fail");
        text
    }
}

impl Collector for WorldCollector {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let Some(worlds) = self.0.upgrade() else { return Ok(()) };
        let counters = worlds.counters();
        for (name, help, counter) in [
            ("commits", "Edits that changed something", &counters.commits),
            ("voxels_changed", "Voxels that edits changed", &counters.voxels_changed),
            ("flushes", "Groups of edits written to disk", &counters.flushes),
            ("chunks_read", "Chunks read from the store", &counters.chunks_read),
            ("chunks_generated", "Chunks that a generator made", &counters.chunks_generated),
            (
                "chunks_downsampled",
                "Chunks halved into a coarser level",
                &counters.chunks_downsampled,
            ),
            ("chunks_saved", "Chunks that checkpoints wrote", &counters.chunks_saved),
            ("chunks_evicted", "Chunks dropped to stay in budget", &counters.chunks_evicted),
        ] {
            let metric = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
            ConstCounter::new(counter.load(Relaxed)).encode(metric)?;
        }
        for (name, help, value) in [
            ("resident_bytes", "Memory that chunks take", worlds.resident_bytes() as u64),
            (
                "residency_budget_bytes",
                "Memory that chunks may take",
                worlds.residency_bytes() as u64,
            ),
            ("store_disk_bytes", "Disk space that the store takes", worlds.store().disk_bytes()),
            (
                "store_writable",
                "1 while edits are accepted",
                worlds.store().writable().is_ok().into(),
            ),
        ] {
            let metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            ConstGauge::new(value).encode(metric)?;
        }

        let each: Vec<_> = worlds.list().into_iter().map(|world| (world.stats(), world)).collect();
        let mut by_world = |name, help, read: fn(&WorldStats) -> u64| {
            let mut metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            each.iter().try_for_each(|(stats, world)| {
                let labels = [("world", &*world.info().name)];
                ConstGauge::new(read(stats)).encode(metric.encode_family(&labels)?)
            })
        };
        by_world("world_version", "The last durable commit", |stats| stats.version)?;
        by_world("resident_chunks", "Chunks in memory", |stats| stats.resident_chunks as u64)?;
        by_world("history_bytes", "What history takes of its cap", |stats| stats.history_bytes)?;
        by_world("journal_bytes", "What a restart would replay", |stats| stats.journal_bytes as u64)
    }
}
