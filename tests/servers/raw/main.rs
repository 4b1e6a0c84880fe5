//! An MCP server that writes its own bytes, so that it can misbehave on request. See `tests/README.md`.

mod call;
#[path = "../common.rs"]
mod common;
mod fault;
mod http;
mod listing;
mod process;
mod server;
mod sse;
mod stdio;
mod streamable;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use common::{Fallible, Journal};
use fault::Faults;
use listing::Listing;
use server::{Server, Transport};

fn main() -> Fallible {
    let mut flags = pico_args::Arguments::from_env();
    let faults = Faults::parse(flags.values_from_str("--fault")?)?;
    let journal = Journal::start(&mut flags)?;
    if flags.contains(process::GRANDCHILD_FLAG) {
        process::run_grandchild(&faults);
    }
    let transport = match (flags.contains("--http"), flags.contains("--sse")) {
        (false, false) => Transport::Stdio,
        (true, false) => Transport::Streamable,
        (_, true) => Transport::Sse,
    };
    let (modern, stream) = (flags.contains("--modern"), flags.contains("--stream"));
    let tools: Option<PathBuf> = flags.opt_value_from_str("--tools")?;
    let listing = Listing::new(tools.as_deref(), flags.opt_value_from_str("--extra-tools")?.unwrap_or(0))?;
    common::refuse_unknown(flags)?;

    let server = Arc::new(Server::new(transport, modern, faults, journal, listing));
    process::start(&server)?;
    match transport {
        Transport::Stdio => stdio::serve(&server),
        Transport::Streamable => streamable::serve(&server, stream)?,
        Transport::Sse => sse::serve(&server)?,
    }
    Ok(())
}
