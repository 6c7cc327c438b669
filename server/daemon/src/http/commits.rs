//! Streams a world's commits as server-sent events.
//!
//! Commits are read back from history, so a follower costs no queue however slow it is, and can
//! resume after a restart.

use std::convert::Infallible;
use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use utoipa::IntoParams;
use voxhold_voxel::{ChunkPos, Effect, VoxelBox};
use voxhold_world::history::Recorded;
use voxhold_world::{Error, Following, World};

use super::App;
use super::extract::{InWorld, Query, WorldPath};
use super::history::StampJson;
use super::problem::{Problem, Problems};
use super::streams;
use super::values::{BoxJson, JsonValue, channel_name};
use crate::access::Caller;
use crate::server::{State, blocking};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Resume {
    /// The last event's id, or a version of this epoch. The `Last-Event-ID` header overrides it.
    after: Option<String>,
}

#[derive(Serialize)]
struct CommitJson {
    #[serde(flatten)]
    stamp: StampJson,
    /// A box around the changes.
    #[serde(flatten)]
    area: BoxJson,
    changes: Vec<ChangeJson>,
}

#[derive(Serialize)]
struct ChangeJson {
    #[serde(flatten)]
    place: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    channel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<JsonValue<'static>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<JsonValue<'static>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Place {
    Voxel {
        at: [i64; 3],
    },
    Box {
        min: [i64; 3],
        max: [i64; 3],
    },
    /// So much changed that the follower should fetch the chunk.
    Chunk {
        chunk: [i64; 3],
    },
}

struct Follower {
    state: Arc<State>,
    world: Arc<World>,
    /// The last commit that was sent.
    version: u64,
    news: Arc<Notify>,
    _following: Following,
    _place: streams::Place,
}

/// Every commit from now on, or after the one named.
///
/// The events are `ready`, then `commit`. `restart` says that commits were missed, so that whatever
/// was built from them must be read again.
#[utoipa::path(get, path = "/v1/worlds/{world}/commits", tag = "history", operation_id = "commits",
    params(WorldPath, Resume), responses(
    (status = OK, description = "The events.", content_type = "text/event-stream"), Problems))]
pub(super) async fn follow(
    state: App,
    InWorld(world): InWorld,
    Query(Resume { after }): Query<Resume>,
    axum::Extension(caller): axum::Extension<Caller>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    let _place = state.streams.open(caller.author)?;
    if state.worlds.retention().bytes == 0 {
        let detail = "commits are streamed from history, and the setting history.size is 0";
        return Err(Problem::new(StatusCode::CONFLICT, "conflict", detail));
    }
    let header = headers.get("last-event-id").map(|id| id.to_str().unwrap_or_default().into());
    let after = header.or(after).map(|id: String| parse_id(&id, world.info().epoch)).transpose()?;

    let (news, ended) = (Arc::new(Notify::new()), state.until_deleted(&world));
    let told = news.clone();
    let _following = world.follow(move |_| told.notify_one());
    let (version, horizon) = (world.version(), world.history_horizon().version);
    let (name, version) = match after {
        None => ("ready", version),
        Some((epoch, after))
            if epoch == world.info().epoch && (horizon..=version).contains(&after) =>
        {
            ("ready", after)
        }
        Some(_) => ("restart", version),
    };
    let follower = Follower { state: state.0, world, version, news, _following, _place };
    let events = stream::iter([follower.landmark(name)])
        .chain(stream::unfold(follower, Follower::next).flat_map(stream::iter))
        .take_until(ended.cancelled_owned());
    Ok(Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()))
}

impl Follower {
    /// Waits for the next events. After a failure the stream ends, and can be resumed.
    async fn next(mut self) -> Option<(Vec<Event>, Self)> {
        while self.world.version() == self.version {
            self.news.notified().await;
        }
        blocking(move || {
            let events = match self.world.commits_after(self.version) {
                Ok(commits) if !commits.is_empty() => {
                    commits.into_iter().map(|commit| self.commit(commit)).collect()
                }
                Ok(_)
                | Err(Error::Forgotten(_) | Error::Store(voxhold_store::Error::Corrupt(_))) => {
                    self.version = self.world.version();
                    vec![self.landmark("restart")]
                }
                Err(_) => return None,
            };
            Some((events, self))
        })
        .await
    }

    fn commit(&mut self, Recorded { version, stamp, changed, chunks }: Recorded) -> Event {
        self.version = version;
        let effects = || chunks.iter().flat_map(|(pos, delta)| delta.iter().map(|it| (*pos, it)));
        let areas = effects().map(|(pos, effect)| effect.area().in_chunk(pos));
        let area = areas.reduce(VoxelBox::hull).unwrap_or_default().into();
        let changes = effects().map(|(pos, effect)| self.change(pos, effect)).collect();
        let stamp = StampJson::new(&self.state, version, stamp, changed);
        self.event("commit", &CommitJson { stamp, area, changes })
    }

    fn change(&self, pos: ChunkPos, effect: Effect<'_>) -> ChangeJson {
        let (place, value) = match effect {
            Effect::Set { cell, value, .. } => {
                (Place::Voxel { at: pos.voxel(cell).into() }, Some(value))
            }
            Effect::Fill { area, value, .. } => {
                let area = area.in_chunk(pos);
                (Place::Box { min: area.min.into(), max: area.max.into() }, Some(value))
            }
            Effect::Replace { .. } => (Place::Chunk { chunk: pos.into() }, None),
        };
        let value = value.map(|value| JsonValue::show(&self.world, effect.channel(), value));
        match channel_name(&self.world, effect.channel()) {
            None => ChangeJson { place, channel: None, block: value, value: None },
            channel => ChangeJson { place, channel, block: None, value },
        }
    }

    fn landmark(&self, name: &str) -> Event {
        let epoch = format!("{:016x}", self.world.info().epoch);
        self.event(name, &serde_json::json!({ "epoch": epoch, "version": self.version }))
    }

    fn event(&self, name: &str, data: &impl Serialize) -> Event {
        let id = format!("{:016x}-{}", self.world.info().epoch, self.version);
        Event::default().event(name).id(id).json_data(data).expect("events are plain data")
    }
}

/// An epoch and a version.
fn parse_id(id: &str, present_epoch: u64) -> Result<(u64, u64), Problem> {
    let (epoch, version) = match id.trim().split_once('-') {
        Some((epoch, version)) => (u64::from_str_radix(epoch, 16).ok(), version),
        None => (Some(present_epoch), id.trim()),
    };
    let wrong = || Problem::invalid(format!("{id:?} is neither an event's id nor a version"));
    epoch.zip(version.parse().ok()).ok_or_else(wrong)
}
