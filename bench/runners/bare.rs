//! The floor: writes a request to a pipe or socket and reads the answer. `bench-bare checked` also checks that it is JSON.

mod orders;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};

use orders::{Result, timed};
use serde_json::Value;
use serde_json::value::RawValue;

const ENVELOPE: &str = r#"{"jsonrpc":"2.0","id":1,"result":}"#;
const BUFFER: usize = 1 << 20;

enum Wire {
    Closed,
    Pipe(Child, BufReader<ChildStdout>),
    Sockets { address: String, path: String, sockets: Vec<BufReader<TcpStream>> },
}

struct Bare {
    wire: Wire,
    checked: bool,
    answer: Vec<u8>,
}

fn main() -> Result {
    let checked = std::env::args().any(|argument| argument == "checked");
    let mut bare = Bare { wire: Wire::Closed, checked, answer: Vec::new() };
    while let Some(order) = orders::next() {
        let (width, request) = match order.words()[..] {
            ["open", options] => {
                timed!(order, bare.open(&serde_json::from_str::<Value>(options)?["servers"]["bench"]).map(|()| 0)?);
                continue;
            }
            ["close"] => {
                timed!(order, bare.close().map(|()| 0)?);
                continue;
            }
            ["call", width, tool, arguments] => {
                (width.parse()?, format!(r#""tools/call","params":{{"name":"{tool}","arguments":{arguments}}}"#))
            }
            ["list"] => (1, r#""tools/list""#.into()),
            _ => return Err("unknown order".into()),
        };
        let request = bare.frame(&format!(r#"{{"jsonrpc":"2.0","id":1,"method":{request}}}"#), width);
        timed!(order, bare.exchange(request.as_bytes(), width)?);
    }
    Ok(())
}

impl Bare {
    fn open(&mut self, server: &Value) -> Result {
        if let Some(url) = server["url"].as_str() {
            let (address, path) = url.trim_start_matches("http://").split_once('/').ok_or("no path")?;
            self.wire = Wire::Sockets { address: address.into(), path: path.into(), sockets: Vec::new() };
            return Ok(());
        }
        let arguments: Vec<String> = serde_json::from_value(server["args"].clone())?;
        let mut command = Command::new(server["command"].as_str().ok_or("no command")?);
        let mut child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = child.stdout.take().ok_or("no stdout")?;
        #[cfg(target_os = "linux")]
        {
            rustix::pipe::fcntl_setpipe_size(child.stdin.as_ref().ok_or("no stdin")?, BUFFER)?;
            rustix::pipe::fcntl_setpipe_size(&output, BUFFER)?;
        }
        self.wire = Wire::Pipe(child, BufReader::with_capacity(BUFFER, output));
        Ok(())
    }

    fn close(&mut self) -> Result {
        if let Wire::Pipe(mut child, _) = std::mem::replace(&mut self.wire, Wire::Closed) {
            child.wait()?;
        }
        Ok(())
    }

    fn frame(&self, request: &str, width: usize) -> String {
        match &self.wire {
            Wire::Sockets { path, .. } => {
                format!("POST /{path} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{request}", request.len())
            }
            _ => format!("{request}\n").repeat(width),
        }
    }

    fn exchange(&mut self, request: &[u8], width: usize) -> Result<usize> {
        let Self { wire, checked, answer } = self;
        let size = |message: &[u8]| -> Result<usize> {
            if *checked {
                serde_json::from_slice::<&RawValue>(message)?;
            }
            Ok(message.trim_ascii_end().len() - ENVELOPE.len())
        };
        match wire {
            Wire::Closed => Err("not open".into()),
            Wire::Pipe(child, output) => {
                child.stdin.as_mut().ok_or("no stdin")?.write_all(request)?;
                (0..width).map(|_| size(read_line(output, answer)?)).sum()
            }
            Wire::Sockets { address, sockets, .. } => {
                while sockets.len() < width {
                    let socket = TcpStream::connect(&*address)?;
                    socket.set_nodelay(true)?;
                    sockets.push(BufReader::with_capacity(1 << 16, socket));
                }
                sockets[..width].iter_mut().try_for_each(|socket| socket.get_mut().write_all(request))?;
                sockets[..width].iter_mut().map(|socket| size(read_response(socket, answer)?)).sum()
            }
        }
    }
}

fn read_line<'a>(input: &mut impl BufRead, line: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    line.clear();
    loop {
        let available = input.fill_buf()?;
        let end = memchr::memchr(b'\n', available);
        let taken = end.map_or(available.len(), |end| end + 1);
        line.extend_from_slice(&available[..taken]);
        input.consume(taken);
        match (end, taken) {
            (Some(_), _) => return Ok(line),
            (None, 0) => return Err("the server hung up".into()),
            (None, _) => {}
        }
    }
}

/// Knows only the two kinds of response that `bench-http-server` writes.
fn read_response<'a>(socket: &mut BufReader<TcpStream>, body: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    let (mut line, mut length) = (Vec::new(), None);
    while read_line(socket, &mut line)? != b"\r\n" {
        if let Some(digits) = line.strip_prefix(b"content-length: ") {
            length = Some(str::from_utf8(digits)?.trim().parse()?);
        }
    }
    if let Some(length) = length {
        body.resize(length, 0);
        socket.read_exact(body)?;
        return Ok(body);
    }
    while !read_line(socket, body)?.starts_with(b"data: ") {}
    while read_line(socket, &mut line)? != b"0\r\n" {}
    read_line(socket, &mut line)?;
    Ok(&body["data: ".len()..])
}
