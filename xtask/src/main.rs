//! Tools for working on Voxhold itself.

mod samples;
mod train_codec;

use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask train-codec

Trains the compact codec's table on the worlds in the folder that VOXHOLD_CORPUS names.
A new table is a new format: see docs/codec.md.";

fn main() -> ExitCode {
    if !std::env::args().skip(1).eq(["train-codec"]) {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    }
    if let Err(error) = train_codec::run() {
        eprintln!("error: can't write the table: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
