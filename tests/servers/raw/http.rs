//! Just enough HTTP/1.1 for the two HTTP transports, and the faults that they share.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;

use flate2::{Compression, write::GzEncoder};

use crate::fault::Fault;
use crate::server::{Message, Server};
use crate::{common, process};

pub const JSON: &str = "content-type: application/json\r\n";
pub const EVENTS: &str = "content-type: text/event-stream\r\n";
pub const TEXT: &str = "content-type: text/plain\r\n";
pub const HTML: &str = "content-type: text/html\r\n";

/// One request, and the socket on which to answer it. Header lines passed to it end in CRLF.
pub struct Exchange<'a> {
    server: &'a Server,
    pub socket: &'a TcpStream,
    pub verb: String,
    pub target: String,
    headers: Vec<(String, String)>,
    pub body: String,
}

/// Serves each connection on a thread of its own, until stdin closes. An error from `handle` closes the connection.
pub fn serve(server: &Server, path: &str, handle: impl Fn(&Exchange) -> io::Result<()> + Sync) -> io::Result<()> {
    let listener = common::listen(path)?;
    process::start_slowly(&server.faults);
    let converse = |socket: TcpStream| -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut reader = BufReader::new(&socket);
        loop {
            let exchange = Exchange::read(server, &socket, &mut reader)?;
            exchange.refuse_by_fault().unwrap_or_else(|| handle(&exchange))?;
        }
    };
    thread::scope(|scope| {
        for socket in listener.incoming().flatten() {
            server.journal.record("connect");
            scope.spawn(|| converse(socket));
        }
    });
    Ok(())
}

impl<'a> Exchange<'a> {
    fn read(server: &'a Server, socket: &'a TcpStream, reader: &mut BufReader<&TcpStream>) -> io::Result<Self> {
        let mut lines = reader.by_ref().lines();
        let first = lines.next().ok_or(ErrorKind::UnexpectedEof)??;
        let mut words = first.split(' ').map(str::to_owned);
        let (verb, target) = words.next().zip(words.next()).ok_or(ErrorKind::InvalidData)?;
        let mut headers = Vec::new();
        while let Some((name, value)) = lines.next().ok_or(ErrorKind::UnexpectedEof)??.split_once(':') {
            headers.push((name.to_owned(), value.trim().to_owned()));
        }
        let mut exchange = Self { server, socket, verb, target, headers, body: String::new() };
        let length = exchange.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        reader.take(length).read_to_string(&mut exchange.body)?;
        Ok(exchange)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0.eq_ignore_ascii_case(name)).map(|header| header.1.as_str())
    }

    pub fn message(&self) -> Option<Message> {
        serde_json::from_str(&self.body).ok()
    }

    fn refuse_by_fault(&self) -> Option<io::Result<()>> {
        let faults = &self.server.faults;
        if let Some(url) = faults.value(Fault::Redirect) {
            return Some(self.refuse(307, &format!("location: {url}\r\n"), ""));
        }
        if let Some(status) = faults.number(Fault::Moved)
            && matches!(&*self.target, "/mcp" | "/sse")
        {
            return Some(self.refuse(status, &format!("location: {}/\r\n", self.target), ""));
        }
        if let Some(status) = faults.number(Fault::Busy) {
            return Some(self.refuse(status, "retry-after: 59.5\r\n", ""));
        }
        // Like a load balancer, which sends a request without its cookie to a backend that lacks the session.
        if faults.has(Fault::Sticky)
            && (self.header("mcp-session-id").is_some() || self.target.starts_with("/messages"))
            && !self.header("cookie").is_some_and(|cookies| cookies.contains("backend=b"))
        {
            return Some(self.refuse(404, TEXT, "unknown session"));
        }
        if let Some(token) = faults.value(Fault::Bearer)
            && self.header("authorization") != Some(&format!("Bearer {token}"))
        {
            return Some(self.refuse(401, "www-authenticate: Bearer realm=\"raw-server\"\r\n", ""));
        }
        let leaked = faults.value(Fault::LeakHeader);
        let status = faults.number(Fault::Status).or(leaked.and(Some(500)))?;
        Some(self.refuse(status, HTML, &self.error_page(leaked)))
    }

    /// An HTML page that quotes the named request header, as careless gateways do.
    pub fn error_page(&self, leaked_header: Option<&str>) -> String {
        let leak = leaked_header.and_then(|name| self.header(name)).map(|value| format!("<p>You sent {value}</p>"));
        let padding = "<p>Please try again later.</p>\n".repeat(200);
        format!("<html><body><h1>Something broke</h1>{}\n{padding}</body></html>", leak.unwrap_or_default())
    }

    /// Answers a request that the protocol never gets to see.
    pub fn refuse(&self, status: u16, headers: &str, body: &str) -> io::Result<()> {
        let what = self.message().map_or_else(|| self.verb.clone(), |message| message.method);
        self.server.journal.record(format_args!("refused {status} {what}"));
        self.respond(status, headers, body)
    }

    /// Acknowledges a notification or a response.
    pub fn acknowledge(&self) -> io::Result<()> {
        let faults = &self.server.faults;
        if faults.has(Fault::NotificationText) {
            return self.respond(200, TEXT, "Accepted");
        }
        self.respond(faults.number(Fault::NotificationStatus).unwrap_or(202), "", "")
    }

    pub fn respond(&self, status: u16, headers: &str, body: &str) -> io::Result<()> {
        let (mut headers, mut body) = (self.with_faults(headers), body.as_bytes().to_vec());
        if self.server.faults.has(Fault::Gzip) {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&body)?;
            body = encoder.finish()?;
            headers += "content-encoding: gzip\r\n";
        }
        let length = if status == 204 { String::new() } else { format!("content-length: {}\r\n", body.len()) };
        { self.socket }.write_all(&[format!("HTTP/1.1 {status} \r\n{headers}{length}\r\n").as_bytes(), &body].concat())
    }

    pub fn start_chunks(&self, headers: &str) -> io::Result<()> {
        let headers = self.with_faults(headers);
        { self.socket }.write_all(format!("HTTP/1.1 200 \r\n{headers}transfer-encoding: chunked\r\n\r\n").as_bytes())
    }

    fn with_faults(&self, headers: &str) -> String {
        let faults = &self.server.faults;
        let mut headers = match faults.has(Fault::Mislabelled) {
            true if headers.contains(JSON) => headers.replace(JSON, EVENTS),
            true => headers.replace(EVENTS, JSON),
            false => headers.to_owned(),
        };
        if faults.has(Fault::Sticky) && self.header("mcp-session-id").is_none() {
            headers += "set-cookie: backend=b; Path=/; HttpOnly\r\nset-cookie: gone=1; Max-Age=0\r\n";
        }
        headers
    }

    pub fn hang_up(&self) -> io::Result<()> {
        self.socket.shutdown(Shutdown::Both)
    }

    pub fn is_closed(&self) -> bool {
        let _ = self.socket.set_nonblocking(true);
        let closed = self.socket.peek(&mut [0]).map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |n| n == 0);
        let _ = self.socket.set_nonblocking(false);
        closed
    }
}

/// An empty chunk ends the body.
pub fn write_chunk(mut socket: &TcpStream, bytes: &[u8]) -> io::Result<()> {
    socket.write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
}

pub fn write_event(server: &Server, socket: &TcpStream, fields: &str) -> io::Result<()> {
    let is_unfinished = server.faults.has(Fault::UnfinishedEvent) && fields.contains(r#""result":"#);
    let event = if is_unfinished { fields.to_owned() } else { format!("{fields}\n\n") };
    let event = if server.faults.has(Fault::Crlf) { event.replace('\n', "\r\n") } else { event };
    write_chunk(socket, event.as_bytes())
}
