//! Our side: the server with its default settings, viewers on the SDK's core, and a builder.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, ensure};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use voxhold_client::{Client, Invite, Op, quic};
use voxhold_client_core::{Config, Event, Lane, Rejected, Replica, Session};
use voxhold_proto::payload::Effects;
use voxhold_proto::payload::terrain::Snapshot;
use voxhold_voxel::{ChunkPos, Material, MaterialId, VoxelBox};

use super::terrain::{BLOCKS, Edit, Terrain};
use super::trial::{Contender, Seen, TICK};
use crate::server::{self, Server};

pub struct Voxhold {
    server: Server,
    view: VoxelBox,
    builder: Option<Client>,
}

/// A replica without voxels. Two hundred whole ones would take more of the machine than the server.
#[derive(Default)]
struct Versions(HashMap<ChunkPos, u64, foldhash::fast::RandomState>);

impl Voxhold {
    pub fn import(binary: &Path, folder: &Path, terrain: &Terrain) -> anyhow::Result<()> {
        for tile in &terrain.tiles {
            let at = tile.origin().to_string();
            let mut import = server::command(binary, folder, &["import", "--at", &at]);
            let output = import.arg(&terrain.file).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        Ok(())
    }

    pub async fn start(binary: &Path, folder: &Path, view: VoxelBox) -> anyhow::Result<Self> {
        let server = Server::start(binary, folder, &["--generator", "void"]).await?;
        Ok(Self { server, view, builder: None })
    }
}

impl Contender for Voxhold {
    fn pid(&self) -> u32 {
        self.server.pid()
    }

    fn view(
        &self,
        seen: Arc<Seen>,
        joined: oneshot::Sender<()>,
    ) -> impl Future<Output = anyhow::Result<()>> + Send + 'static {
        watch(self.server.invite.clone(), self.view, seen, joined)
    }

    async fn play(&mut self, ticks: &[Vec<Edit>]) -> anyhow::Result<()> {
        let builder = match self.builder.take() {
            Some(builder) => builder,
            None => Client::connect_with(self.server.invite.clone(), Default::default()).await?,
        };
        let mut ids = Vec::new();
        for name in BLOCKS {
            ids.push(builder.material_id(name).await?);
        }
        let (mut clock, mut answers) = (tokio::time::interval(TICK), JoinSet::new());
        for edits in ticks {
            let ops: Vec<_> = edits.iter().map(|&(at, block)| Op::set(at, ids[block])).collect();
            clock.tick().await;
            answers.spawn(builder.edit(&ops));
        }
        self.builder = Some(builder);
        Ok(answers.join_all().await.into_iter().try_for_each(|answer| answer.map(drop))?)
    }
}

async fn watch(
    invite: Invite,
    view: VoxelBox,
    seen: Arc<Seen>,
    joined: oneshot::Sender<()>,
) -> anyhow::Result<()> {
    let connection = quic::connect(&invite).await?;
    let config = Config::new(&invite.world, &invite.token, [0; 12]);
    let mut session = Session::new(config, Versions::default());
    session.subscribe(view.into())?;
    session.handle_connected();
    let (mut send, mut live) = connection.open_bi().await?;
    let (mut terrain, mut joined, mut counted) = (None, Some(joined), 0);
    let mut pieces: [[_; 32]; 2] = Default::default();
    loop {
        if let Some(bytes) = session.poll_transmit() {
            send.write_all(&bytes).await?;
        }
        let [for_live, for_terrain] = &mut pieces;
        let read_terrain = async {
            let stream = match &mut terrain {
                Some(stream) => stream,
                unopened => unopened.insert(connection.accept_uni().await?),
            };
            stream.read_chunks(for_terrain).await
        };
        let (lane, count) = tokio::select! {
            biased;
            count = live.read_chunks(for_live) => (Lane::Live, count?),
            count = read_terrain => (Lane::Terrain, count?),
        };
        for bytes in &mut pieces[lane as usize][..count.context("the server closed a lane")?] {
            session.handle_bytes(lane, &std::mem::take(bytes))?;
        }
        let received = connection.stats().udp_rx.bytes;
        seen.bytes.fetch_add(received - std::mem::replace(&mut counted, received), Relaxed);
        while let Some(event) = session.poll_event() {
            match event {
                Event::Ready(_) => _ = joined.take().map(|joined| joined.send(())),
                Event::Failed(_, code) => anyhow::bail!("a chunk failed: {code:?}"),
                Event::Changed(changes) => {
                    let edits = changes.iter().map(|(_, effects)| effects.iter().count() as u64);
                    seen.broadcasts.fetch_add(1, Relaxed);
                    seen.edits.fetch_add(edits.sum(), Relaxed);
                }
                _ => {}
            }
        }
    }
}

impl Replica for Versions {
    fn clear(&mut self) {
        self.0.clear();
    }

    fn define(&mut self, _: MaterialId, _: &Material) {}

    fn version(&self, pos: ChunkPos) -> Option<u64> {
        self.0.get(&pos).copied()
    }

    fn insert(&mut self, pos: ChunkPos, snapshot: Snapshot<'_>) -> Result<(), Rejected> {
        self.apply(pos, snapshot.version, snapshot.effects)
    }

    fn apply(&mut self, pos: ChunkPos, version: u64, _: Effects<'_>) -> Result<(), Rejected> {
        self.0.insert(pos, version);
        Ok(())
    }

    fn remove(&mut self, pos: ChunkPos) {
        self.0.remove(&pos);
    }

    fn held(&self) -> impl Iterator<Item = (ChunkPos, u64, u32)> {
        self.0.iter().map(|(&pos, &version)| (pos, version, 0))
    }
}
