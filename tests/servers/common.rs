//! What the two fixture servers share: the journal, the listening socket and the way tools are described.

use std::error::Error;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::{process, thread};

use pico_args::Arguments;
use serde_json::{Map, Value, json};

pub const MODERN_VERSION: &str = "2026-07-28";

pub type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// A file of events, one a line, from which tests count launches, runs and cancellations.
pub struct Journal(Option<File>);

impl Journal {
    /// Opens the file that `--journal` names, if any, and records this launch.
    pub fn start(flags: &mut Arguments) -> Fallible<Self> {
        let path: Option<PathBuf> = flags.opt_value_from_str("--journal")?;
        let journal = Self(path.map(|path| File::options().create(true).append(true).open(path)).transpose()?);
        journal.record(format_args!("start {}", process::id()));
        Ok(journal)
    }

    pub fn record(&self, event: impl Display) {
        if let Some(mut file) = self.0.as_ref() {
            // One write, so that lines from several threads and processes stay whole.
            let line = one_line(&event.to_string()) + "\n";
            file.write_all(line.as_bytes()).expect("the journal is writable");
        }
    }
}

/// Leaves the meaning of JSON as it is, since a line break can only stand between its tokens.
pub fn one_line(text: &str) -> String {
    text.replace(['\r', '\n'], " ")
}

pub fn refuse_unknown(flags: Arguments) -> Fallible {
    match flags.finish().first() {
        Some(flag) => Err(format!("unknown argument {}; see tests/README.md", flag.display()).into()),
        None => Ok(()),
    }
}

/// Binds a free loopback port, prints its URL, and ends the process when stdin closes.
pub fn listen(path: &str) -> io::Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    println!("http://{}{path}", listener.local_addr()?);
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(0);
    });
    Ok(listener)
}

/// A tool's definition. `parameters` reads like `text:string count?:integer`, where `?` marks an optional one.
pub fn describe_tool(name: &str, parameters: &str, description: &str) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for (parameter, kind) in parameters.split_whitespace().filter_map(|parameter| parameter.split_once(':')) {
        properties.insert(parameter.trim_end_matches('?').into(), json!({"type": kind}));
        if !parameter.ends_with('?') {
            required.push(parameter);
        }
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    json!({"name": name, "description": description, "inputSchema": schema})
}

/// One of the numbered tools that lengthen a list.
pub fn extra_tool(number: usize) -> Value {
    describe_tool(&format!("extra_{number}"), "text?:string", &format!("Extra tool {number}. Returns its arguments."))
}

pub fn text_result(text: impl Display) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}]})
}

pub fn form_request() -> Value {
    let schema = json!({
        "type": "object",
        "properties": {"name": {"type": "string"}, "age": {"type": "integer", "default": 30}},
        "required": ["name"],
    });
    json!({
        "method": "elicitation/create",
        "params": {"mode": "form", "message": "What is your name?", "requestedSchema": schema},
    })
}

pub fn sampling_request() -> Value {
    let message = json!({"role": "user", "content": {"type": "text", "text": "Say hello."}});
    json!({"method": "sampling/createMessage", "params": {"messages": [message], "maxTokens": 16}})
}
