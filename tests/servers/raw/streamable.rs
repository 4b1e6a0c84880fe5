//! The Streamable HTTP transport, and its faults of sessions and streams.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU16, Ordering};

use crate::call::{Call, Channel, write_endless};
use crate::common::Fallible;
use crate::fault::Fault;
use crate::http::{self, EVENTS, Exchange, HTML, JSON, TEXT, write_chunk, write_event};
use crate::server::{Answer, INVALID_PARAMS, METHOD_NOT_FOUND, Server, UNSUPPORTED_VERSION};
use crate::tools::text;

const SESSION_HEADER: &str = "mcp-session-id";

struct Endpoint<'a> {
    server: &'a Server,
    always_stream: bool,
    sessions: Mutex<HashSet<String>>,
    /// The status for a session that the server does not know.
    expired_status: AtomicU16,
    /// The answers that cut streams still owe, by the id of their last event.
    owed: Mutex<HashMap<String, String>>,
}

pub fn serve(server: &Server, always_stream: bool) -> io::Result<()> {
    let (sessions, owed) = Default::default();
    let endpoint = Endpoint { server, always_stream, sessions, expired_status: AtomicU16::new(404), owed };
    http::serve(server, "/mcp", |exchange| match exchange.verb.as_str() {
        "POST" => endpoint.post(exchange),
        "GET" if server.faults.has(Fault::SilentStream) => endpoint.silent_stream(exchange),
        "GET" => endpoint.resume(exchange),
        "DELETE" if !server.modern => {
            endpoint.sessions.lock().unwrap().remove(exchange.header(SESSION_HEADER).unwrap_or_default());
            server.journal.record("delete");
            exchange.respond(200, "", "")
        }
        _ => exchange.refuse(405, "", ""),
    })
}

impl Endpoint<'_> {
    fn post(&self, exchange: &Exchange) -> io::Result<()> {
        let server = self.server;
        let Some(message) = exchange.message() else { return exchange.refuse(400, TEXT, "not JSON-RPC") };
        if let ("server/discover", Some(status)) = (&*message.method, server.faults.number(Fault::DiscoverStatus)) {
            return exchange.refuse(status, HTML, &exchange.error_page(None));
        }
        let fresh = || format!("session-{}", server.serial.fetch_add(1, Ordering::Relaxed));
        let mut headers = String::new();
        let session = match (&*message.method, exchange.header(SESSION_HEADER)) {
            ("server/discover", None) if server.faults.has(Fault::ProbeSession) => {
                let refusal = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no such method"}}"#;
                return exchange.respond(200, &format!("{JSON}{SESSION_HEADER}: {}\r\n", fresh()), refusal);
            }
            // Without sessions, the ids of different clients collide unless each request stands alone.
            (method, _) if server.modern || method == "server/discover" => fresh(),
            ("initialize", None) => {
                let session = fresh();
                self.sessions.lock().unwrap().insert(session.clone());
                headers = format!("{SESSION_HEADER}: {session}\r\n");
                session
            }
            (_, None) => return exchange.refuse(400, TEXT, "no session"),
            (method, Some(session)) => {
                let expires = method == "tools/call" && server.faults.has(Fault::AlwaysExpired);
                if expires || !self.sessions.lock().unwrap().contains(session) {
                    return exchange.refuse(self.expired_status.load(Ordering::Relaxed), TEXT, "unknown session");
                }
                session.to_owned()
            }
        };
        let Some(request) = server.accept(&session, message, &exchange.body) else { return exchange.acknowledge() };

        let reply = Reply { endpoint: self, exchange, headers, streaming: Cell::new(false) };
        let answer = match self.run(&Call::new(server, &request, &reply), &reply) {
            Ok(Some(answer)) => answer,
            Ok(None) => return Ok(()),
            Err(problem) => Answer::error(INVALID_PARAMS, &problem.to_string()),
        };
        let status = match &answer {
            Answer::Error(error) if server.modern && error["code"] == METHOD_NOT_FOUND => 404,
            Answer::Error(error) if error["code"] == UNSUPPORTED_VERSION || request.method == "server/discover" => 400,
            Answer::Error(_) => server.faults.number(Fault::RefusalStatus).unwrap_or(200),
            _ => 200,
        };
        reply.finish(status, server.encode(&request, answer))
    }

    /// Runs a request. There is no answer to send if its tool has dealt with the connection itself.
    fn run(&self, call: &Call, reply: &Reply) -> Fallible<Option<Answer>> {
        let (server, exchange) = (self.server, reply.exchange);
        Ok(match call.request.label() {
            "header" => Some(text(exchange.header(call.argument("name")?).unwrap_or("not set"))),
            "expire" => {
                self.expired_status.store(call.argument_or("status", 404)?, Ordering::Relaxed);
                self.sessions.lock().unwrap().clear();
                Some(text("ok"))
            }
            "http_error" => {
                let page = exchange.error_page(call.argument("header")?);
                let pause =
                    call.argument::<Option<&str>>("retry_after")?.map(|pause| format!("retry-after: {pause}\r\n"));
                exchange.respond(call.argument_or("status", 500)?, &(pause.unwrap_or_default() + HTML), &page)?;
                None
            }
            "redirect" => {
                let location = format!("location: {}\r\n", call.argument::<&str>("to")?);
                exchange.respond(call.argument("status")?, &location, "")?;
                None
            }
            "hang_up" => {
                exchange.hang_up()?;
                None
            }
            "cut" => {
                let (resume, abrupt) = (call.argument_or("resume", false)?, call.argument_or("abrupt", false)?);
                if resume {
                    let id = format!("event-{}", server.serial.fetch_add(1, Ordering::Relaxed));
                    let answer = server.encode(call.request, text("resumed")).expect("a result is a message");
                    self.owed.lock().unwrap().insert(id.clone(), answer);
                    reply.event(&format!("id: {id}\nretry: 10\ndata: "))?;
                    if call.argument_or("half", false)? {
                        write_chunk(exchange.socket, b"id: half\ndata: {\"jsonrpc\":")?;
                    }
                } else {
                    reply.event(": working")?;
                }
                if abrupt {
                    exchange.hang_up()?;
                }
                (!abrupt).then_some(Answer::Silence)
            }
            _ => Some(server.run(call.request, reply)),
        })
    }

    /// Stays open until its session is forgotten or its client leaves.
    fn silent_stream(&self, exchange: &Exchange) -> io::Result<()> {
        let session = exchange.header(SESSION_HEADER);
        let is_forgotten = || session.is_some_and(|session| !self.sessions.lock().unwrap().contains(session));
        if is_forgotten() {
            return exchange.refuse(404, TEXT, "unknown session");
        }
        exchange.start_chunks(EVENTS)?;
        self.server.journal.record("stream");
        while !is_forgotten() && !exchange.is_closed() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        write_chunk(exchange.socket, b"")
    }

    /// Sends the rest of a stream that was cut.
    fn resume(&self, exchange: &Exchange) -> io::Result<()> {
        let owed = exchange.header("last-event-id").and_then(|id| self.owed.lock().unwrap().remove_entry(id));
        let Some((id, answer)) = owed else { return exchange.refuse(405, "", "") };
        self.server.journal.record(format_args!("resume {id}"));
        exchange.start_chunks(EVENTS)?;
        write_event(self.server, exchange.socket, &format!("id: {id}-end\ndata: {answer}"))?;
        write_chunk(exchange.socket, b"")
    }
}

/// The response to one POST: plain JSON, unless something is sent before the answer.
struct Reply<'a> {
    endpoint: &'a Endpoint<'a>,
    exchange: &'a Exchange<'a>,
    headers: String,
    streaming: Cell<bool>,
}

impl Reply<'_> {
    fn start_stream(&self) -> io::Result<()> {
        if self.streaming.replace(true) {
            return Ok(());
        }
        self.exchange.start_chunks(&format!("{EVENTS}{}", self.headers))
    }

    fn event(&self, fields: &str) -> io::Result<()> {
        self.start_stream()?;
        write_event(self.endpoint.server, self.exchange.socket, fields)
    }

    fn finish(&self, status: u16, answer: Option<String>) -> io::Result<()> {
        let as_stream = self.streaming.get() || self.endpoint.always_stream && status == 200;
        match answer {
            Some(answer) if !as_stream => {
                return self.exchange.respond(status, &format!("{JSON}{}", self.headers), &answer);
            }
            Some(answer) => self.send(&answer)?,
            None => self.start_stream()?,
        }
        write_chunk(self.exchange.socket, b"")
    }
}

impl Channel for Reply<'_> {
    fn send(&self, message: &str) -> io::Result<()> {
        self.event(&format!("event: message\ndata: {message}"))
    }

    fn send_endless(&self, start: &str) -> io::Result<()> {
        let (kind, field) = if self.endpoint.always_stream { (EVENTS, "data: ") } else { (JSON, "") };
        self.exchange.start_chunks(kind)?;
        write_endless(&format!("{field}{start}"), |bytes| write_chunk(self.exchange.socket, bytes))
    }

    fn is_closed(&self) -> bool {
        self.exchange.is_closed()
    }
}
