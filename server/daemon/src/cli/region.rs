//! `voxhold region`.

use clap::{Args, Subcommand};
use ureq::http::Method;
use voxhold_voxel::VoxelBox;
use voxhold_world::check_name;

use super::attach::{require_store, with_api};
use super::{Context, note};
use crate::DEFAULT_WORLD;
use crate::http::regions::{Protection, RegionJson, RegionList};

#[derive(Args)]
pub(super) struct RegionCommand {
    #[command(subcommand)]
    action: Action,
    /// The world
    #[arg(long, global = true, value_name = "NAME", default_value = DEFAULT_WORLD)]
    world: String,
}

#[derive(Subcommand)]
enum Action {
    /// Protect a box, in place of any region of the same name
    Set {
        /// The region's name
        name: String,
        /// X0,Y0,Z0:X1,Y1,Z1, the maximum excluded
        #[arg(long = "box", value_name = "BOX", allow_hyphen_values = true)]
        area: VoxelBox,
        /// The name of a token that may edit it, or `admin`. Repeat it for more [default: nobody]
        #[arg(long = "owner", value_name = "NAME", value_delimiter = ',')]
        owners: Vec<String>,
    },
    /// List the world's regions
    List,
    /// Remove a region's protection
    Remove {
        /// The region's name
        name: String,
    },
}

impl RegionCommand {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        // Names that pass are safe in a path.
        check_name("world", &self.world)?;
        require_store(&context.config)?;
        let all = format!("/v1/worlds/{}/regions", self.world);
        let call = |method, name: &str, body: Option<&Protection>| {
            check_name("region", name)?;
            with_api(context, |api| api.call::<RegionJson>(method, &format!("{all}/{name}"), body))
        };
        match self.action {
            Action::Set { name, area, owners } => {
                let owners = owners.iter().map(|owner| owner.trim().into()).collect();
                let protection = Protection { min: area.min.into(), max: area.max.into(), owners };
                let region = call(Method::PUT, &name, Some(&protection))?;
                context.print(&region, row(&region, 0))
            }
            Action::List => {
                let list: RegionList =
                    with_api(context, |api| api.call(Method::GET, &all, None::<&()>))?;
                if list.regions.is_empty() && !context.json {
                    note("There are no protected regions.");
                    return Ok(());
                }
                let width = list.regions.iter().map(|region| region.name.len()).max().unwrap_or(0);
                let rows: Vec<_> = list.regions.iter().map(|region| row(region, width)).collect();
                context.print(&list, rows.join("\n"))
            }
            Action::Remove { name } => {
                context.print(&call(Method::DELETE, &name, None)?, format_args!("Removed {name}."))
            }
        }
    }
}

fn row(RegionJson { name, min, max, owners }: &RegionJson, width: usize) -> String {
    let owners = if owners.is_empty() { "nobody".into() } else { owners.join(", ") };
    format!("{name:width$}  {}  owned by {owners}", VoxelBox::new((*min).into(), (*max).into()))
}
