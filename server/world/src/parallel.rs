//! Spreads one large job over the cores.
//!
//! The threads belong to the job, so the system shares the cores between it and smaller jobs, which
//! would queue behind it in a pool.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A thread costs about as much to start as one chunk to encode, so each must have several to do.
const ITEMS_PER_THREAD: usize = 4;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

/// `work` for each of `items`, in their order. After an error, no later item is started, and the
/// error of the earliest item that failed is returned.
pub fn parallel_map<T: Sync, R: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let threads = CORES.min(items.len() / ITEMS_PER_THREAD);
    if threads <= 1 {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let run = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let results = taken.map_while(|index| {
            let result = work(items.get(index)?).inspect_err(|_| next.store(items.len(), Relaxed));
            Some((index, result))
        });
        results.collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(run)).collect();
        let mut results = run();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
