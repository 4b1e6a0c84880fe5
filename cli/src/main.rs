//! The `toolberth` command: a thin client of the core.

mod args;
mod commands;
mod glossary;
mod input;
mod outcome;
mod output;
mod table;
mod waiting;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let args::Cli { command, global } = args::Cli::parse();
    commands::run(command, &global).map_or_else(|stop| stop.report(global.json), |()| ExitCode::SUCCESS)
}
