//! `voxhold client`: a game client on the public SDK.

mod bulk;
mod fetch;
mod query;
mod values;
mod watch;

use std::time::Duration;

use anyhow::Context as _;
use clap::{Args, Subcommand};
use serde_json::json;
use voxhold_client::{Client, Edited, Invite, Op, Options};
use voxhold_store::SledStore;
use voxhold_voxel::{Pos, Value, VoxelBox};

use super::attach::{Attached, attach};
use super::{Context, block_on, stop_signal};
use crate::Server;
use values::Values;

/// How long an edit waits for a server that was lost before it could answer.
const EDIT_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Args)]
pub(super) struct ClientCommand {
    #[command(subcommand)]
    action: Action,
    /// The invite [default: the data folder's own]
    #[arg(long, global = true, env = "VOXHOLD_INVITE", hide_env_values = true)]
    invite: Option<String>,
    /// A world other than the invite's
    #[arg(long, global = true, value_name = "NAME")]
    world: Option<String>,
    /// A channel other than `block`, whose values are numbers
    #[arg(long, global = true, value_name = "NAME")]
    channel: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Download a box, and count its blocks
    Fetch(InBox),
    /// Print one block
    Get {
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: Pos,
    },
    /// Set one block
    Set {
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: Pos,
        /// A material's name
        block: String,
    },
    /// Fill a box with one block
    Fill {
        /// X0,Y0,Z0:X1,Y1,Z1, the maximum excluded
        #[arg(value_name = "BOX", allow_hyphen_values = true)]
        area: VoxelBox,
        /// A material's name
        block: String,
    },
    #[command(flatten)]
    Bulk(bulk::BulkCommand),
    /// Ask the server about a box, a point or a ray
    Query(query::QueryCommand),
    /// Print what changes in a box, until interrupted
    Watch(InBox),
}

#[derive(Args)]
struct InBox {
    /// X0,Y0,Z0:X1,Y1,Z1, the maximum excluded
    #[arg(long = "box", value_name = "BOX", allow_hyphen_values = true)]
    area: VoxelBox,
}

impl ClientCommand {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if let Some(invite) = self.invite.as_deref().filter(|invite| !invite.trim().is_empty()) {
            return block_on(self.join(context, invite.parse()?));
        }
        let folder = &context.config.store.folder;
        anyhow::ensure!(
            SledStore::exists(folder),
            "there is no world in {}. Start one with `voxhold serve`, or pass --data or --invite",
            folder.display()
        );
        match attach(&context.config)? {
            Attached::Remote(remote) => {
                block_on(self.join(context, remote.endpoint.local_invite()?))
            }
            Attached::Local(worlds) => block_on(async {
                let server =
                    Server::start_for_command(&context.config.clone().on_free_ports(), worlds)
                        .await?;
                if matches!(self.action, Action::Watch(_)) {
                    // Other commands must find this server, or there would be nothing to watch.
                    server.announce()?;
                }
                let result = self.join(context, server.endpoint().local_invite()?).await;
                result.and(server.stop().await.map_err(Into::into))
            }),
        }
    }

    async fn join(&self, context: &Context, mut invite: Invite) -> anyhow::Result<()> {
        invite.world = self.world.clone().unwrap_or(invite.world);
        let reconnect = !matches!(self.action, Action::Fetch(_) | Action::Get { .. });
        let options = Options { reconnect, request_patience: EDIT_PATIENCE, ..Options::default() };
        let client = Client::connect_with(invite, options).await?;
        let result = self.action.run(context, &client, self.channel.as_deref()).await;
        client.close().await;
        result
    }
}

impl Action {
    async fn run(
        &self,
        context: &Context,
        client: &Client,
        channel: Option<&str>,
    ) -> anyhow::Result<()> {
        let values = Values::new(client, channel)?;
        let fill = async |area, text| {
            let op = Op::fill(area, values.parse(text).await?).on_channel(values.channel);
            anyhow::Ok(client.edit(&[op]).await?)
        };
        let Edited { version, changed } = match self {
            Self::Fetch(_) | Self::Watch(_) if values.channel != 0 => {
                anyhow::bail!("fetch and watch show only blocks; use `query` for other channels")
            }
            Self::Query(query) => return query.run(context, &values).await,
            Self::Bulk(bulk) => client.edit_bulk(&[bulk.resolve(&values).await?]).await?,
            Self::Fetch(InBox { area }) => return fetch::fetch(context, client, *area).await,
            Self::Get { at } => return fetch::get(context, &values, *at).await,
            Self::Watch(InBox { area }) => {
                return tokio::select! {
                    biased;
                    () = stop_signal()? => Ok(()),
                    result = watch::watch(context, client, *area) => result,
                };
            }
            Self::Set { at, block } => fill(VoxelBox::at(*at), block).await?,
            Self::Fill { area, block } => fill(*area, block).await?,
        };
        let plural = if changed == 1 { "" } else { "s" };
        context.print(
            &json!({ "version": version, "changed": changed }),
            format_args!("Changed {changed} voxel{plural}, at version {version}."),
        )
    }
}

/// The name of the material that a value of channel 0 stands for.
fn name(client: &Client, value: Value) -> anyhow::Result<String> {
    let material = value.try_into().ok().and_then(|id| client.material(id));
    Ok(material.with_context(|| format!("the server never defined material {value}"))?.name)
}
