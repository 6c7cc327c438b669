//! The `voxhold` command: results on standard output, and progress and logs on standard error.

mod attach;
mod backup;
mod client;
mod export;
mod game;
mod health;
mod history;
mod import;
mod output;
mod pinned;
mod region;
mod remote;
mod serve;
mod token;
mod upkeep;
mod watch;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use serde::Serialize;

use crate::{Config, logging};

/// An authoritative voxel world server.
#[derive(Parser)]
#[command(name = "voxhold", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server, creating the data folder and a world if there are none
    Serve(serve::Serve),
    /// Import a schematic, a MagicaVoxel scene, or a Minecraft world, region folder or region file
    Import(import::Import),
    /// Write a box of a world as a .schem, .vox or .glb file
    Export(export::Export),
    /// List who changed what and when, newest first
    History(history::History),
    /// Take changes back, leaving later work alone
    Rollback(history::Rollback),
    /// Write every world, as of one moment, to one file
    Backup(backup::Backup),
    /// Verify a backup, and bring its worlds back. The server must be stopped
    Restore(backup::Restore),
    /// Verify every stored record
    Check(upkeep::Check),
    /// Give unused disk space back. The server must be stopped
    Compact,
    /// Bring data of an older format up to date. The server must be stopped
    Migrate(upkeep::Migrate),
    /// Read, edit or watch a world as a game client does
    Client(client::ClientCommand),
    /// Make, list and revoke the tokens that players and scripts use
    #[command(subcommand)]
    Token(token::TokenCommand),
    /// Protect boxes from edits by anyone but their owners
    Region(region::RegionCommand),
    /// Succeed if a server runs on the data folder and accepts edits
    Health,
    /// Show or change how a world is played, or reload the content
    Game(game::GameCommand),
    /// Run a game command, such as /help, or say something to the players
    Console(game::Console),
    /// Print a script that completes these commands in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Global {
    /// The data folder [default: voxhold-data]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A TOML file of settings
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
}

/// What every command works with.
struct Context {
    config: Config,
    json: bool,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the output has seen enough, as `head` does.
        Err(error) if error.is::<OutputClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, global }: Cli) -> anyhow::Result<()> {
    let mut config = Config::load(global.config.as_deref())?;
    if let Some(folder) = global.data {
        config.store.folder = folder;
    }
    logging::install(&config.log);
    let context = Context { config, json: global.json };
    match command {
        Command::Serve(serve) => serve.run(context),
        Command::Game(game) => game.run(&context),
        Command::Console(console) => console.run(&context),
        Command::Token(token) => token.run(&context),
        Command::Region(region) => region.run(&context),
        Command::Health => health::run(&context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "voxhold", &mut script);
            let script = String::from_utf8(script)?;
            context.print(&serde_json::json!({ "script": script }), script.trim_end())
        }
        Command::Client(client) => client.run(&context),
        Command::Import(import) => import.run(&context),
        Command::Export(export) => export.run(&context),
        Command::History(history) => history.run(&context),
        Command::Rollback(rollback) => rollback.run(&context),
        Command::Backup(backup) => backup.run(&context),
        Command::Restore(restore) => restore.run(&context),
        Command::Check(check) => check.run(&context),
        Command::Compact => upkeep::compact(&context),
        Command::Migrate(migrate) => migrate.run(&context),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
struct OutputClosed;

impl Context {
    /// Prints one result, as a line of JSON or as `text`.
    fn print(&self, json: &impl Serialize, text: impl std::fmt::Display) -> anyhow::Result<()> {
        let line = if self.json { serde_json::to_string(json)? } else { text.to_string() };
        writeln!(std::io::stdout(), "{line}").map_err(|error| match error.kind() {
            std::io::ErrorKind::BrokenPipe => OutputClosed.into(),
            _ => error.into(),
        })
    }
}

/// Tells the user something on standard error. If that is closed, there is nobody to tell.
fn note(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// Runs `task` to its end, without waiting for work that it left behind on other threads.
fn block_on<T>(task: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(task);
    runtime.shutdown_background();
    result
}

/// Starts listening for SIGINT and SIGTERM. The future ends at the first of them.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
