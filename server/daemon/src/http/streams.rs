//! Counts open event streams. They never time out, so without a cap they could take every connection.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::StatusCode;
use parking_lot::Mutex;

use super::problem::Problem;

const FOR_EACH_TOKEN: usize = 32;
const IN_ALL: usize = 256;

/// How many streams each author has open.
#[derive(Clone, Default)]
pub(crate) struct Streams(Arc<Mutex<HashMap<u32, usize>>>);

/// One stream's place, until it is dropped.
pub(super) struct Place {
    streams: Streams,
    author: u32,
}

impl Streams {
    pub(super) fn open(&self, author: u32) -> Result<Place, Problem> {
        let mut open = self.0.lock();
        if open.get(&author) >= Some(&FOR_EACH_TOKEN) || open.values().sum::<usize>() >= IN_ALL {
            let detail = format!(
                "a token may have {FOR_EACH_TOKEN} streams open, and all tokens {IN_ALL}. Close one"
            );
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "limit", detail));
        }
        *open.entry(author).or_default() += 1;
        Ok(Place { streams: self.clone(), author })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.streams.0.lock().retain(|&author, count| {
            *count -= usize::from(author == self.author);
            *count > 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_token_cannot_take_every_place_and_closing_frees_one() {
        let streams = Streams::default();
        let mut held: Vec<_> = std::iter::from_fn(|| streams.open(7).ok()).collect();
        assert_eq!(held.len(), FOR_EACH_TOKEN);
        held.extend((8..).map_while(|author| streams.open(author).ok()));
        assert_eq!(held.len(), IN_ALL);
        held.swap_remove(0);
        assert!(streams.open(7).is_ok());
    }
}
