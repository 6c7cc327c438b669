//! The `voxhold` command.

fn main() -> std::process::ExitCode {
    voxhold::cli::main()
}
