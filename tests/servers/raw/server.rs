//! The protocol, apart from any transport: messages in, answers out.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, atomic::AtomicU64};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::call::{Call, Channel};
use crate::common::{Journal, MODERN_VERSION};
use crate::fault::{Fault, Faults};
use crate::listing::Listing;
use crate::{process, tools};

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const UNSUPPORTED_VERSION: i64 = -32022;

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    Streamable,
    Sse,
}

/// Any message from the client.
#[derive(Deserialize)]
pub struct Message {
    pub id: Option<Value>,
    /// Empty in a response.
    #[serde(default)]
    pub method: String,
    #[serde(default)]
    pub params: Params,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Params {
    pub name: String,
    pub arguments: Option<Box<RawValue>>,
    pub cursor: Option<String>,
    pub request_id: Value,
    pub notifications: Value,
    pub request_state: Value,
    pub task: Value,
    #[serde(rename = "_meta")]
    pub meta: Value,
}

impl Params {
    /// The arguments as they were sent, or `null` if there were none.
    pub fn arguments_text(&self) -> &str {
        self.arguments.as_deref().map_or("null", RawValue::get)
    }
}

pub enum Answer {
    /// A result, to which the modern era adds its `resultType`.
    Complete(String),
    /// A result that goes out byte for byte.
    Verbatim(String),
    Error(Value),
    /// Nothing more is sent.
    Silence,
}

impl Answer {
    pub fn complete(result: Value) -> Self {
        Self::Complete(result.to_string())
    }

    pub fn error(code: i64, message: &str) -> Self {
        Self::Error(json!({"code": code, "message": message}))
    }
}

/// What can happen to a request while it runs.
pub enum Signal {
    Cancelled,
    ToolsChanged,
    EndListen { abrupt: bool },
}

pub struct Request {
    pub id: Value,
    pub method: String,
    pub params: Params,
    pub signals: Receiver<Signal>,
    /// Its place among the open requests: ids are unique only within a session.
    pub key: String,
}

impl Request {
    /// The tool's name, or the method if it is not a call.
    pub fn label(&self) -> &str {
        if self.method == "tools/call" { &self.params.name } else { &self.method }
    }
}

struct Open {
    label: String,
    signals: Sender<Signal>,
}

pub struct Server {
    pub transport: Transport,
    pub modern: bool,
    pub faults: Faults,
    pub journal: Journal,
    pub listing: Listing,
    /// Requests that are neither answered nor cancelled.
    open: Mutex<HashMap<String, Open>>,
    /// The server's own requests, by id, each waiting for the client's response.
    pub questions: Mutex<HashMap<String, Sender<String>>>,
    /// Numbers the server's requests, its sessions and its events.
    pub serial: AtomicU64,
}

impl Server {
    pub fn new(transport: Transport, modern: bool, faults: Faults, journal: Journal, listing: Listing) -> Self {
        let (open, questions, serial) = Default::default();
        Self { transport, modern, faults, journal, listing, open, questions, serial }
    }

    /// Takes in one message, in order of arrival. A request comes back, to be answered on any thread.
    pub fn accept(&self, session: &str, message: Message, text: &str) -> Option<Request> {
        let Message { id, method, params } = message;
        let Some(id) = id else {
            self.journal.record(format_args!("notification {method}"));
            if method == "notifications/cancelled" {
                self.cancel(&format!("{session} {}", params.request_id));
            }
            return None;
        };
        if method.is_empty() {
            let waiting = self.questions.lock().unwrap().remove(id.as_str()?)?;
            let _ = waiting.send(text.trim().to_owned());
            return None;
        }
        self.journal.record(format_args!("request {method}"));
        if method == "tools/call" {
            self.journal.record(format_args!("call {} {}", params.name, params.arguments_text()));
        }
        let (sender, signals) = mpsc::channel();
        let request = Request { key: format!("{session} {id}"), id, method, params, signals };
        let open = Open { label: request.label().to_owned(), signals: sender };
        self.open.lock().unwrap().insert(request.key.clone(), open);
        Some(request)
    }

    pub fn cancel(&self, key: &str) {
        if let Some(open) = self.open.lock().unwrap().remove(key) {
            self.journal.record(format_args!("cancelled {}", open.label));
            let _ = open.signals.send(Signal::Cancelled);
        }
    }

    pub fn signal_listeners(&self, signal: impl Fn() -> Signal) {
        for open in self.open.lock().unwrap().values().filter(|open| open.label == "subscriptions/listen") {
            let _ = open.signals.send(signal());
        }
    }

    /// Runs a request and sends its answer, if it has one.
    pub fn respond(&self, request: &Request, channel: &dyn Channel) {
        if let Some(message) = self.encode(request, self.run(request, channel)) {
            let _ = channel.send(&message);
        }
    }

    pub fn run(&self, request: &Request, channel: &dyn Channel) -> Answer {
        let call = Call::new(self, request, channel);
        let method = request.method.as_str();
        let aimed = |fault| self.faults.value(fault) == Some(method);
        match method {
            _ if aimed(Fault::Ignore) => call.hang(),
            _ if aimed(Fault::Refuse) => Answer::error(-32603, "refused on request"),
            _ if aimed(Fault::WrongShape) => Answer::Verbatim("[42]".into()),
            "server/discover" => self.discover(&call),
            "initialize" if self.modern => {
                let data = json!({"supported": [MODERN_VERSION], "requested": "2025-11-25"});
                Answer::Error(json!({"code": UNSUPPORTED_VERSION, "message": "Unsupported version", "data": data}))
            }
            "initialize" => {
                let usual = if self.transport == Transport::Sse { "2024-11-05" } else { "2025-11-25" };
                let version = self.faults.value(Fault::Version).unwrap_or(usual);
                Answer::complete(
                    json!({"protocolVersion": version, "capabilities": capabilities(), "serverInfo": identity()}),
                )
            }
            "ping" | "logging/setLevel" if !self.modern => Answer::complete(json!({})),
            "subscriptions/listen" if self.modern => listen(&call),
            "tools/list" => self.listing.page(self, request.params.cursor.as_deref()),
            "tools/call" => {
                if self.faults.has(Fault::StderrFlood) {
                    process::flood_stderr();
                }
                tools::run(&call).unwrap_or_else(|problem| Answer::error(INVALID_PARAMS, &problem.to_string()))
            }
            _ => Answer::error(METHOD_NOT_FOUND, "Method not found"),
        }
    }

    /// Closes a request with the message that answers it. An unanswered one stays open, to be cancelled later.
    pub fn encode(&self, request: &Request, answer: Answer) -> Option<String> {
        let (member, body) = match answer {
            Answer::Complete(result) if self.modern => {
                ("result", format!(r#"{{"resultType":"complete",{}"#, &result[1..]))
            }
            Answer::Complete(result) | Answer::Verbatim(result) => ("result", result),
            Answer::Error(error) => ("error", error.to_string()),
            Answer::Silence => return None,
        };
        self.open.lock().unwrap().remove(&request.key);
        let id = match &request.id {
            Value::Number(number) if self.faults.has(Fault::StringIds) => &json!(number.to_string()),
            id => id,
        };
        Some(format!(r#"{{"jsonrpc":"2.0","id":{id},"{member}":{body}}}"#))
    }

    fn discover(&self, call: &Call) -> Answer {
        let has = |fault| self.faults.has(fault);
        if has(Fault::DiscoverExit) {
            eprintln!("expected an initialize request");
            std::process::exit(1)
        } else if has(Fault::DiscoverFlood) {
            process::flood_stderr();
            call.hang()
        } else if has(Fault::DiscoverIgnore) {
            call.hang()
        } else if has(Fault::DiscoverInvalidParams) {
            Answer::error(INVALID_PARAMS, "Invalid request parameters")
        } else if has(Fault::DiscoverEmpty) {
            Answer::Verbatim("{}".into())
        } else if self.modern {
            Answer::complete(json!({
                "supportedVersions": [self.faults.value(Fault::Version).unwrap_or(MODERN_VERSION)],
                "capabilities": capabilities(),
                "ttlMs": 0,
                "cacheScope": "private",
                "_meta": {"io.modelcontextprotocol/serverInfo": identity()},
            }))
        } else {
            Answer::error(METHOD_NOT_FOUND, "Method not found")
        }
    }
}

fn listen(call: &Call) -> Answer {
    let meta = json!({"io.modelcontextprotocol/subscriptionId": call.request.id});
    let wants_tools = call.request.params.notifications["toolsListChanged"] == true;
    let accepted = if wants_tools { json!({"toolsListChanged": true}) } else { json!({}) };
    call.notify("notifications/subscriptions/acknowledged", json!({"_meta": meta, "notifications": accepted}));
    loop {
        match call.next_signal() {
            Signal::ToolsChanged if wants_tools => {
                call.notify("notifications/tools/list_changed", json!({"_meta": meta}));
            }
            Signal::ToolsChanged => {}
            Signal::EndListen { abrupt: false } => return Answer::complete(json!({"_meta": meta})),
            Signal::EndListen { abrupt: true } | Signal::Cancelled => return Answer::Silence,
        }
    }
}

fn capabilities() -> Value {
    json!({"tools": {"listChanged": true}, "resources": {"subscribe": true}, "logging": {}})
}

fn identity() -> Value {
    json!({"name": "raw-server", "version": "1.0.0"})
}
