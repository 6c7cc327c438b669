//! `voxhold game` and `voxhold console`.

use clap::{Args, Subcommand};
use ureq::http::Method;
use voxhold_rules::Mode;

use super::Context;
use super::attach::with_api;
use crate::DEFAULT_WORLD;
use crate::http::game::{ContentJson, GameChange, GameJson, Line, Printed};

#[derive(Args)]
pub(super) struct GameCommand {
    #[command(subcommand)]
    action: Action,
    /// The world
    #[arg(long, global = true, value_name = "NAME", default_value = DEFAULT_WORLD)]
    world: String,
}

#[derive(Subcommand)]
enum Action {
    /// Print the mode and the players
    Show,
    /// Change how the world is played
    Set {
        /// creative or survival
        #[arg(long, required_unless_present = "capacity")]
        mode: Option<Mode>,
        /// How many entities may stand in one voxel, or 0 for any number
        #[arg(long, value_name = "N")]
        capacity: Option<u32>,
    },
    /// Read the content folder again, for every world
    Reload,
}

#[derive(Args)]
pub(super) struct Console {
    /// The world
    #[arg(long, value_name = "NAME", default_value = DEFAULT_WORLD)]
    world: String,
    /// A command such as /help, or words to say. Quote it if a word starts with a minus
    #[arg(required = true)]
    line: Vec<String>,
}

impl GameCommand {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let path = route(&self.world, "game")?;
        let game: GameJson = match self.action {
            Action::Show => with_api(context, |api| api.call(Method::GET, &path, None::<&()>))?,
            Action::Set { mode, capacity } => {
                let change = GameChange { mode: mode.map(|mode| mode.to_string()), capacity };
                with_api(context, |api| api.post(&path, &change))?
            }
            Action::Reload => {
                let content: ContentJson =
                    with_api(context, |api| api.post("/v1/content/reload", &()))?;
                let ContentJson { blocks, items, recipes, textures, .. } = content;
                let text = format!(
                    "Loaded {blocks} blocks, {items} items, {recipes} recipes and {textures} textures."
                );
                return context.print(&content, text);
            }
        };
        let players =
            if game.players.is_empty() { "nobody".into() } else { game.players.join(", ") };
        let capacity = if game.capacity == 0 { "any".into() } else { game.capacity.to_string() };
        let GameJson { mode, entities, .. } = game;
        context.print(
            &game,
            format_args!(
                "Mode: {mode}\nCapacity: {capacity}\nEntities: {entities}\nPlaying: {players}"
            ),
        )
    }
}

impl Console {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let (path, line) = (route(&self.world, "console")?, Line { line: self.line.join(" ") });
        let printed: Printed = with_api(context, |api| api.post(&path, &line))?;
        if printed.text.is_empty() && !context.json {
            Ok(())
        } else {
            context.print(&printed, &printed.text)
        }
    }
}

fn route(world: &str, end: &str) -> anyhow::Result<String> {
    voxhold_world::check_name("world", world)?;
    Ok(format!("/v1/worlds/{world}/{end}"))
}
