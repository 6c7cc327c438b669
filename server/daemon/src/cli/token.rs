//! `voxhold token`.

use clap::Subcommand;
use ureq::http::Method;
use voxhold_world::check_name;

use super::attach::{require_store, with_api};
use super::{Context, note};
use crate::access::Role;
use crate::http::tokens::{IssuedToken, NewToken, TokenJson, TokenList};

#[derive(Subcommand)]
pub(super) enum TokenCommand {
    /// Make a token, and print it with an invite. It is shown only once
    Create {
        /// What history and lists call its holder
        name: String,
        /// What it may do
        #[arg(long, ignore_case = true)]
        role: Role,
        /// The only world that it is for [default: all]
        #[arg(long, value_name = "NAME")]
        world: Option<String>,
        /// Requests a second, or 0 for no limit [default: access.requests_per_second]
        #[arg(long, value_name = "N")]
        rate: Option<u32>,
    },
    /// List the named tokens
    List {
        /// Include revoked ones
        #[arg(long)]
        all: bool,
    },
    /// Revoke a token, and end its connections
    Revoke {
        /// The token's name
        name: String,
    },
}

impl TokenCommand {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        match self {
            Self::Create { name, role, world, rate } => {
                check_name("token", &name)?;
                let new = NewToken { name, role, world, rate };
                let issued: IssuedToken = with_api(context, |api| api.post("/v1/tokens", &new))?;
                let IssuedToken { token, invite, .. } = &issued;
                context.print(&issued, format_args!("token:  {token}\ninvite: {invite}"))
            }
            Self::List { all } => {
                require_store(&context.config)?;
                let mut list: TokenList =
                    with_api(context, |api| api.call(Method::GET, "/v1/tokens", None::<&()>))?;
                list.tokens.retain(|token| all || token.revoked_ms.is_none());
                if list.tokens.is_empty() && !context.json {
                    note("There are no named tokens.");
                    return Ok(());
                }
                let width = list.tokens.iter().map(|token| token.name.len()).max().unwrap_or(0);
                let rows: Vec<_> = list.tokens.iter().map(|token| row(token, width)).collect();
                context.print(&list, rows.join("\n"))
            }
            Self::Revoke { name } => {
                check_name("token", &name)?;
                require_store(&context.config)?;
                let path = format!("/v1/tokens/{name}");
                let revoked: TokenJson =
                    with_api(context, |api| api.call(Method::DELETE, &path, None::<&()>))?;
                context.print(&revoked, format_args!("Revoked {name}."))
            }
        }
    }
}

fn row(TokenJson { name, role, world, rate, revoked_ms, .. }: &TokenJson, width: usize) -> String {
    let world = world.as_ref().map_or("all worlds".into(), |world| format!("world {world}"));
    let rate = match rate {
        None => String::new(),
        Some(0) => ", no rate limit".into(),
        Some(rate) => format!(", {rate} requests a second"),
    };
    let revoked = if revoked_ms.is_some() { ", revoked" } else { "" };
    format!("{name:width$}  {role:7}  {world}{rate}{revoked}")
}
