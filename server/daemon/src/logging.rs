//! Sends logs to standard error, panics included.

use std::io::IsTerminal;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::{Log, LogFormat};

/// Sets up logging for the whole process, and makes any panic stop it.
pub(crate) fn install(log: &Log) {
    // Libraries' finer levels are noise, and could show the bytes of a request with its token.
    let others = log.level.min(LevelFilter::WARN);
    let filter = Targets::new().with_default(others).with_target("voxhold", log.level);
    let layer =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    let layer = match log.format {
        LogFormat::Text => {
            layer.with_ansi(std::io::stderr().is_terminal()).with_target(false).boxed()
        }
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter).init();

    // A panic is a broken invariant. All that was acknowledged is on disk, so stopping is safe,
    // and carrying on with one thread dead is not.
    std::panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        tracing::error!(%panic, %backtrace, "stopping on a bug");
        std::process::abort();
    }));
}
