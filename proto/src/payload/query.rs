//! Queries and their answers. An answer has the tag of its query.

use alloc::vec::Vec;

use voxhold_voxel::{Answer, Hit, Hits, Query, RayHit};

use super::terms::{Term, pack, take};
use crate::Refusal;

/// Packs a query about the channel with this index.
pub fn write(channel: u8, query: &Query) -> Vec<u8> {
    let mut packed = Vec::new();
    let out = &mut packed;
    channel.write(out);
    match query {
        Query::Any { area, filter } => pack!(out, 0, area, filter),
        Query::Count { area, filter } => pack!(out, 1, area, filter),
        Query::Histogram { area, filter } => pack!(out, 2, area, filter),
        Query::Hits { area, filter, limit } => pack!(out, 3, area, filter, limit),
        Query::Copy { area } => pack!(out, 4, area),
        Query::Nearest { centre, radius, filter } => pack!(out, 5, centre, radius, filter),
        Query::Ray { voxel, offset, direction, reach, filter } => {
            pack!(out, 6, voxel, offset, direction, reach, filter)
        }
    }
    packed
}

/// The channel and the query that [`write()`] packed.
pub fn read(payload: &[u8]) -> Result<(u8, Query), Refusal> {
    whole(payload, "query", |input| {
        let channel = take(input)?;
        let query = match take::<u8>(input)? {
            0 => Query::Any { area: take(input)?, filter: take(input)? },
            1 => Query::Count { area: take(input)?, filter: take(input)? },
            2 => Query::Histogram { area: take(input)?, filter: take(input)? },
            3 => Query::Hits { area: take(input)?, filter: take(input)?, limit: take(input)? },
            4 => Query::Copy { area: take(input)? },
            5 => {
                Query::Nearest { centre: take(input)?, radius: take(input)?, filter: take(input)? }
            }
            6 => {
                let (voxel, offset, direction) = (take(input)?, take(input)?, take(input)?);
                Query::Ray { voxel, offset, direction, reach: take(input)?, filter: take(input)? }
            }
            _ => return None,
        };
        Some((channel, query))
    })
}

/// Packs an answer. Lists run to the end of the payload.
pub fn write_answer(answer: &Answer) -> Vec<u8> {
    let mut packed = Vec::new();
    let out = &mut packed;
    match answer {
        Answer::Any(any) => pack!(out, 0, any),
        Answer::Count(count) => pack!(out, 1, count),
        Answer::Histogram(counts) => {
            pack!(out, 2);
            counts
                .iter()
                .flat_map(|(value, count)| [value, count])
                .for_each(|term| term.write(out));
        }
        Answer::Hits(Hits { found, more }) => {
            pack!(out, 3, more);
            found.iter().for_each(|hit| hit.write(out));
        }
        Answer::Copy(clip) => pack!(out, 4, clip),
        Answer::Nearest(None) => pack!(out, 5),
        Answer::Nearest(Some(hit)) => pack!(out, 5, hit),
        Answer::Ray(None) => pack!(out, 6),
        Answer::Ray(Some(hit)) => pack!(out, 6, hit.at, hit.value, hit.normal, hit.distance),
    }
    packed
}

/// The answer that [`write_answer`] packed.
pub fn read_answer(payload: &[u8]) -> Result<Answer, Refusal> {
    whole(payload, "answer", |input| {
        Some(match take::<u8>(input)? {
            0 => Answer::Any(take(input)?),
            1 => Answer::Count(take(input)?),
            2 => Answer::Histogram(rest::<(u128, u128), _>(input, |input| {
                Some((take(input)?, take(input)?))
            })?),
            3 => Answer::Hits(Hits { more: take(input)?, found: rest(input, take)? }),
            4 => Answer::Copy(take(input)?),
            5 if input.is_empty() => Answer::Nearest(None),
            5 => Answer::Nearest(Some(take(input)?)),
            6 if input.is_empty() => Answer::Ray(None),
            6 => {
                let Hit { at, value } = take(input)?;
                Answer::Ray(Some(RayHit {
                    at,
                    value,
                    normal: take(input)?,
                    distance: take(input)?,
                }))
            }
            _ => return None,
        })
    })
}

/// What `read` makes of all of `payload`.
fn whole<T>(
    mut payload: &[u8],
    what: &'static str,
    read: impl FnOnce(&mut &[u8]) -> Option<T>,
) -> Result<T, Refusal> {
    read(&mut payload).filter(|_| payload.is_empty()).ok_or_else(|| Refusal::malformed(what))
}

/// Items up to the end of `input`.
fn rest<T, C: Default + Extend<T> + IntoIterator<Item = T>>(
    input: &mut &[u8],
    item: impl FnMut(&mut &[u8]) -> Option<T>,
) -> Option<C> {
    // Collecting a map would link a sort.
    let mut all = C::default();
    for item in super::items(core::mem::take(input), "answer", item) {
        all.extend([item.ok()?]);
    }
    Some(all)
}

impl Term for Hit {
    fn write(&self, out: &mut Vec<u8>) {
        self.at.write(out);
        self.value.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(Self { at: take(input)?, value: take(input)? })
    }
}
