//! One bot: how it moves and edits, and what it notes of what it sees.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use fastrand::Rng;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval_at, timeout};
use voxhold_client::{Area, Changes, Client, Event, Events, MaterialId, Pos, Subscription};
use voxhold_voxel::Effect;

use super::{PATIENCE, Phase, Role, Swarm, check};

/// How often a bot moves. Its view changes only when it enters another chunk.
const STEP: Duration = Duration::from_millis(250);
/// In voxels a second.
const WALKING: f64 = 5.0;
const FLYING: f64 = 50.0;
/// How far a walker strays from home on each axis, which keeps the building site in its view.
const YARD: f64 = 32.0;
/// Between homes, far enough that no group sees another.
const HOME_SPACING: i64 = 4096;
const STEPS_BETWEEN_TELEPORTS: u32 = 8;
const STEPS_BETWEEN_STALLS: u32 = 8;
const STALL: Duration = Duration::from_secs(3);
/// A builder rebuilds one column of this height, from each material in turn.
const TOWER: u32 = 64;
const MATERIALS: [&str; 2] = ["glass", "sand"];

pub struct Bot {
    pub swarm: Arc<Swarm>,
    pub group: Arc<Group>,
    /// Its number in the group.
    pub place: u32,
    pub role: Role,
    pub checks: bool,
    pub random: Rng,
}

/// Bots that share a home.
#[derive(Default)]
pub struct Group {
    /// From the world's spawn point.
    home: Pos,
    /// When each voxel of the building site was last edited, and by whom.
    edited: Mutex<HashMap<Pos, (Instant, u32)>>,
}

/// A bot that has joined.
struct Player {
    client: Client,
    events: Events,
    view: Subscription,
    materials: [MaterialId; 2],
    home: Pos,
    /// East and south of home.
    offset: [f64; 2],
    heading: f64,
    steps: u32,
    edits: u32,
    /// Answers and views that it is timing.
    awaited: JoinSet<anyhow::Result<()>>,
}

impl Group {
    pub fn new(index: u32) -> Self {
        let [x, z] = [index % 32, index / 32].map(|step| i64::from(step) * HOME_SPACING);
        Self { home: Pos::new(x, 0, z), ..Self::default() }
    }
}

impl Bot {
    /// Goes through every phase, even after an error, so that the others never wait for it.
    pub async fn live(mut self) {
        let swarm = self.swarm.clone();
        let joined = self.join().await.context("joining");
        swarm.finished.add_permits(1);
        swarm.reaches(Phase::Acting).await;
        let acted = async { self.act(joined?).await }.await;
        swarm.finished.add_permits(1);
        swarm.reaches(Phase::Checking).await;
        let checked = async {
            let (client, area) = acted?;
            if self.checks {
                let _turn = swarm.turns.acquire().await;
                check::converges(&client, area, &swarm.direct).await?;
                swarm.tally.lock().replicas_matched += 1;
            }
            anyhow::Ok(())
        };
        if let Err(error) = checked.await {
            swarm.tally.lock().note_error(&error);
        }
    }

    async fn join(&mut self) -> anyhow::Result<Player> {
        let swarm = self.swarm.clone();
        let _turn = swarm.turns.acquire().await;
        let start = Instant::now();
        // A bot that reconnected would hide that it was dropped.
        let options = voxhold_client::Options {
            reconnect: false,
            connect_timeout: PATIENCE,
            ..Default::default()
        };
        let client = Client::connect_with(swarm.invite.clone(), options).await?;
        let (home, heading) = (client.world().spawn + self.group.home, self.random.f64() * TAU);
        let offset = [(); 2].map(|()| self.spread(YARD));
        let view = client.subscribe(self.area(position(home, offset)))?;
        timeout(PATIENCE, client.ready()).await??;
        swarm.tally.lock().join.note(start.elapsed());
        let mut materials = [0; 2];
        for (id, name) in materials.iter_mut().zip(MATERIALS) {
            *id = timeout(PATIENCE, client.material_id(name)).await??;
        }
        let (events, steps, edits, awaited) = (client.events(), 0, 0, JoinSet::new());
        Ok(Player { client, events, view, materials, home, offset, heading, steps, edits, awaited })
    }

    /// Acts until it is time to rest. Returns the client, and the view that it ended with.
    async fn act(&mut self, mut player: Player) -> anyhow::Result<(Client, Area)> {
        let (swarm, before) = (self.swarm.clone(), player.client.traffic());
        let mut every = |period: Duration| {
            let first = Instant::now() + period.mul_f64(self.random.f64());
            let mut ticks = interval_at(first.into(), period);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
            ticks
        };
        let mut steps = every(STEP);
        let mut edits = every(Duration::from_secs_f64(swarm.options.edit_rate.recip()));
        let mut rest = std::pin::pin!(swarm.reaches(Phase::Resting));
        loop {
            tokio::select! {
                event = player.events.next() => match event {
                    Some(Event::Changed(changes)) => self.see(&changes),
                    Some(_) => {}
                    None => return Err(player.client.stopped().await).context("dropped"),
                },
                _ = steps.tick() => self.step(&mut player)?,
                _ = edits.tick(), if matches!(self.role, Role::Build | Role::Fly) => {
                    self.edit(&mut player);
                }
                Some(done) = player.awaited.join_next() => done??,
                () = &mut rest => break,
            }
        }
        let received = player.client.traffic().received_bytes - before.received_bytes;
        swarm.tally.lock().received_bytes += received;
        player.awaited.join_all().await.into_iter().collect::<anyhow::Result<()>>()?;
        Ok((player.client, self.area(position(player.home, player.offset))))
    }

    fn step(&mut self, player: &mut Player) -> anyhow::Result<()> {
        let range = f64::from(self.swarm.options.range);
        player.steps += 1;
        let jumps =
            self.role == Role::Teleport && player.steps.is_multiple_of(STEPS_BETWEEN_TELEPORTS);
        match self.role {
            Role::Teleport if jumps => player.offset = [(); 2].map(|()| self.spread(range)),
            Role::Teleport => {}
            // On a circle that passes through home.
            Role::Fly => player.advance(FLYING, 2.0 * FLYING * STEP.as_secs_f64() / range),
            Role::Walk | Role::Build | Role::Stall => {
                player.advance(WALKING, self.spread(0.5));
                if player.offset.iter().any(|axis| axis.abs() > YARD) {
                    player.heading = f64::atan2(-player.offset[1], -player.offset[0]);
                }
            }
        }
        player.client.resubscribe(player.view, self.area(position(player.home, player.offset)))?;
        if jumps {
            let (client, swarm, start) =
                (player.client.clone(), self.swarm.clone(), Instant::now());
            player.awaited.spawn(async move {
                timeout(PATIENCE, client.ready()).await.context("a view never came")??;
                swarm.tally.lock().teleport.note(start.elapsed());
                Ok(())
            });
        } else if self.role == Role::Stall && player.steps.is_multiple_of(STEPS_BETWEEN_STALLS) {
            std::thread::sleep(STALL);
        }
        Ok(())
    }

    fn edit(&self, player: &mut Player) {
        let (start, swarm) = (Instant::now(), self.swarm.clone());
        let mut at = position(player.home, player.offset);
        if self.role == Role::Build {
            let plot = Pos::new((self.place % 32).into(), 0, (self.place / 32).into());
            at = player.home + plot + Pos::new(-16, i64::from(player.edits % TOWER) - 32, -16);
            self.group.edited.lock().insert(at, (start, self.place));
        }
        let answer = player.client.set(at, player.materials[(player.edits / TOWER % 2) as usize]);
        player.edits += 1;
        player.awaited.spawn(async move {
            timeout(PATIENCE, answer).await.context("an edit was never answered")??;
            swarm.tally.lock().edit_to_answer.note(start.elapsed());
            Ok(())
        });
    }

    fn see(&self, changes: &Changes) {
        // Its delay is its own doing.
        if self.role == Role::Stall {
            return;
        }
        let (now, edited) = (Instant::now(), self.group.edited.lock());
        let mut tally = self.swarm.tally.lock();
        for (chunk, effects) in changes.iter() {
            for effect in effects.iter() {
                if let Effect::Set { cell, .. } = effect
                    && let Some(&(sent, author)) = edited.get(&chunk.voxel(cell))
                    && author != self.place
                {
                    tally.edit_to_viewer.note(now.saturating_duration_since(sent));
                }
            }
        }
    }

    fn area(&self, centre: Pos) -> Area {
        Area::Around { centre, radius: self.swarm.options.radius }
    }

    /// A random number within `most` of zero.
    fn spread(&mut self, most: f64) -> f64 {
        (2.0 * self.random.f64() - 1.0) * most
    }
}

impl Player {
    fn advance(&mut self, speed: f64, turn: f64) {
        self.heading += turn;
        self.offset[0] += speed * STEP.as_secs_f64() * self.heading.cos();
        self.offset[1] += speed * STEP.as_secs_f64() * self.heading.sin();
    }
}

fn position(home: Pos, [east, south]: [f64; 2]) -> Pos {
    home + Pos::new(east as i64, 0, south as i64)
}
