//! Times rivals side by side on a busy machine, and prints the result.

use std::hint::black_box;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The processor time that this thread has used.
pub fn thread_time() -> Duration {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The processor time that `job` takes on this thread.
pub fn time<T>(job: impl FnOnce() -> T) -> Duration {
    let start = thread_time();
    black_box(job());
    thread_time() - start
}

/// Runs the jobs in turn, `rounds` times over, and gives each one's least processor time.
pub fn best_of<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut best = [Duration::MAX; N];
    for _ in 0..rounds {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            *best = time(job).min(*best);
        }
    }
    best
}

/// Prints a Markdown table, with its first column to the left and the others to the right.
pub fn print_table(header: &[&str], rows: &[Vec<String>]) {
    let header: Vec<String> = header.iter().map(|&title| title.into()).collect();
    let width = |column: usize| {
        let cells = rows.iter().chain([&header]).filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).fold(4, usize::max)
    };
    let rule = (0..header.len()).map(|column| if column == 0 { "---" } else { "---:" }.into());
    for row in [&header, &rule.collect()].into_iter().chain(rows) {
        let cells = row.iter().enumerate().map(|(column, cell)| match (column, width(column)) {
            (0, width) => format!("{cell:width$}"),
            (_, width) => format!("{cell:>width$}"),
        });
        println!("| {} |", cells.collect::<Vec<_>>().join(" | "));
    }
    println!();
}
