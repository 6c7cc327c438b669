//! What the process takes from its machine, as metrics.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use rustix::time::{ClockId, clock_gettime};

#[derive(Debug)]
pub(crate) struct Process {
    start_seconds: u64,
}

impl Process {
    pub fn new() -> Self {
        let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { start_seconds: since_1970.as_secs() }
    }
}

impl Collector for Process {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let cpu = clock_gettime(ClockId::ProcessCPUTime);
        let (name, help) = ("process_cpu_seconds", "Processor time used, on all cores");
        ConstCounter::new(cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9)
            .encode(encoder.encode_descriptor(name, help, None, MetricType::Counter)?)?;

        let memory = memory_stats::memory_stats().map(|memory| memory.physical_mem as u64);
        for (name, help, value) in [
            ("process_memory_bytes", "The process's resident memory", memory),
            ("process_start_time_seconds", "When the server started", Some(self.start_seconds)),
        ] {
            if let Some(value) = value {
                let metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
                ConstGauge::new(value).encode(metric)?;
            }
        }
        Ok(())
    }
}
