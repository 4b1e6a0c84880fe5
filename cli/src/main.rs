//! The `toolberth` command: a thin client of the core.

mod args;
mod commands;
mod glossary;
mod input;
mod outcome;
mod output;
mod table;
mod verbose;
mod waiting;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let args::Cli { command, global } = args::Cli::parse();
    let run = || commands::run(command, &global);
    let outcome = if global.verbose > 0 { verbose::with_diagnostics(run) } else { run() };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(stop) => stop.report(global.json),
    }
}
