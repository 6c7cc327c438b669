//! Checks a replica that has followed deltas against fresh snapshots of the same view.

use std::time::Duration;

use anyhow::{Context, bail};
use tokio::time::{sleep, timeout};
use voxhold_client::{Area, Chunk, ChunkPos, Client, Invite};

use super::PATIENCE;

/// Waits until `client` holds just what a newcomer to `area` gets, voxel for voxel.
pub async fn converges(client: &Client, area: Area, server: &Invite) -> anyhow::Result<()> {
    let fresh = Client::connect_with(server.clone(), Default::default()).await?;
    fresh.subscribe(area)?;
    timeout(PATIENCE, fresh.ready()).await.context("a fresh view never came")??;
    let expected: Vec<(ChunkPos, Chunk)> = fresh.read(|session| {
        session.replica().chunks().map(|(pos, chunk)| (pos, chunk.clone())).collect()
    });
    let matches = async {
        for (pos, chunk) in &expected {
            while !client.chunk(*pos).is_ok_and(|held| same(&held, chunk)) {
                sleep(Duration::from_millis(50)).await;
            }
            tokio::task::yield_now().await;
        }
    };
    if expected.is_empty() || timeout(PATIENCE, matches).await.is_err() {
        bail!("a replica differs from the server");
    }
    Ok(())
}

fn same(a: &Chunk, b: &Chunk) -> bool {
    a.channels().iter().zip(b.channels()).all(|(a, b)| {
        (a.pending().eq(b.pending()) && a.packet() == b.packet())
            || matches!((a.to_dense(), b.to_dense()), (Ok(a), Ok(b)) if a.count_differences(&b) == 0)
    })
}
