//! The HTTP+SSE transport of protocol 2024-11-05: answers go out on one long stream, and requests come in by POST.

use std::collections::HashMap;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::call::{Call, Channel, write_endless};
use crate::fault::Fault;
use crate::http::{self, EVENTS, Exchange, HTML, TEXT, write_chunk, write_event};
use crate::server::Server;
use crate::tools::text;

/// The open streams, by the path to which their client posts.
type Streams = Mutex<HashMap<String, Arc<Stream>>>;

struct Stream {
    server: Arc<Server>,
    socket: Mutex<TcpStream>,
    closed: AtomicBool,
}

pub fn serve(server: &Arc<Server>) -> io::Result<()> {
    let streams = Streams::default();
    http::serve(server, "/sse", |exchange| match (exchange.verb.as_str(), exchange.target.starts_with("/messages")) {
        ("GET", false) => open(server, &streams, exchange),
        ("POST", true) => post(server, &streams, exchange),
        _ => exchange.refuse(405, TEXT, "Method Not Allowed"),
    })
}

fn open(server: &Arc<Server>, streams: &Streams, exchange: &Exchange) -> io::Result<()> {
    let path = format!("/messages?session={}", server.serial.fetch_add(1, Ordering::Relaxed));
    let socket = Mutex::new(exchange.socket.try_clone()?);
    let stream = Arc::new(Stream { server: server.clone(), socket, closed: AtomicBool::new(false) });
    streams.lock().unwrap().insert(path.clone(), stream.clone());
    exchange.start_chunks(EVENTS)?;
    let endpoint = server.faults.value(Fault::Endpoint).unwrap_or(&path);
    write_event(server, exchange.socket, &format!("event: endpoint\ndata: {endpoint}"))?;

    let until_closed = io::copy(&mut { exchange.socket }, &mut io::sink());
    stream.closed.store(true, Ordering::Relaxed);
    streams.lock().unwrap().remove(&path);
    until_closed.map(drop)
}

fn post(server: &Server, streams: &Streams, exchange: &Exchange) -> io::Result<()> {
    let stream = streams.lock().unwrap().get(&exchange.target).cloned();
    let Some(stream) = stream else { return exchange.refuse(404, TEXT, "unknown session") };
    let Some(message) = exchange.message() else { return exchange.refuse(400, TEXT, "not JSON-RPC") };
    let Some(request) = server.accept(&exchange.target, message, &exchange.body) else { return exchange.acknowledge() };

    let call = Call::new(server, &request, &*stream);
    let argument = |name| call.argument::<&str>(name).ok();
    match request.label() {
        "http_error" => {
            let status = call.argument("status").unwrap_or(500);
            return exchange.respond(status, HTML, &exchange.error_page(argument("header")));
        }
        "hang_up" => return exchange.hang_up(),
        "cut" => stream.socket.lock().unwrap().shutdown(Shutdown::Both)?,
        "header" => {
            let value = argument("name").and_then(|name| exchange.header(name)).unwrap_or("not set");
            stream.send(&server.encode(&request, text(value)).expect("a result is a message"))?;
        }
        _ => drop(thread::spawn(move || stream.server.respond(&request, &*stream))),
    }
    exchange.respond(202, TEXT, "Accepted")
}

impl Channel for Stream {
    fn send(&self, message: &str) -> io::Result<()> {
        write_event(&self.server, &self.socket.lock().unwrap(), &format!("event: message\ndata: {message}"))
    }

    fn send_endless(&self, start: &str) -> io::Result<()> {
        let socket = self.socket.lock().unwrap();
        write_endless(&format!("data: {start}"), |bytes| write_chunk(&socket, bytes))
    }

    fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }
}
