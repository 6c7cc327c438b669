//! Builds a glass tower at the spawn point, then reports what others change nearby.

use voxhold_client::{Area, Client, Event, Pos, VoxelBox};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = Client::connect(&std::env::var("VOXHOLD_INVITE")?).await?;
    let spawn = client.world().spawn;
    client.subscribe(Area::Around { centre: spawn, radius: 96 })?;
    client.ready().await?;

    let glass = client.material_id("glass").await?;
    let edited = client.fill(VoxelBox::new(spawn, spawn + Pos::new(2, 20, 2)), glass).await?;
    println!("{} voxels are on disk, in commit {}", edited.changed, edited.version);

    let mut events = client.events();
    while let Some(event) = events.next().await {
        if let Event::Changed(changes) = event {
            println!("{} chunks reached commit {}", changes.iter().count(), changes.version);
        }
    }
    Ok(())
}
