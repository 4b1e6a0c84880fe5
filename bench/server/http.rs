//! `bench-http-server FOLDER CATALOG [CERTIFICATE KEY]` prints its loopback address, and ends when stdin closes.
//! The path `/stream` answers by event stream, and any other in JSON.

mod canned;

use std::error::Error;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpListener;
use std::{fs, thread};

use canned::Canned;
use native_tls::{Identity, TlsAcceptor};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let tls = match &arguments[3..] {
        [certificate, key] => Some(TlsAcceptor::new(Identity::from_pkcs8(&fs::read(certificate)?, &fs::read(key)?)?)?),
        _ => None,
    };
    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let (canned, tls) = (Canned::new(&arguments[1], &arguments[2]), tls.clone());
            thread::spawn(move || {
                socket.set_nodelay(true)?;
                match tls {
                    Some(tls) => serve(tls.accept(socket).map_err(io::Error::other)?, canned),
                    None => serve(socket, canned),
                }
            });
        }
    });
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}

fn serve(socket: impl Read + Write, mut canned: Canned) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    let (mut line, mut body) = (String::new(), Vec::new());
    while socket.read_line(&mut line)? > 0 {
        let (is_post, by_stream) = (line.starts_with("POST "), line.starts_with("POST /stream "));
        body.clear();
        while line.len() > 2 {
            line.clear();
            socket.read_line(&mut line)?;
            if let Some((name, value)) = line.split_once(':')
                && name.eq_ignore_ascii_case("content-length")
            {
                body.resize(value.trim().parse().map_err(io::Error::other)?, 0);
            }
        }
        line.clear();
        socket.read_exact(&mut body)?;

        let mut output = BufWriter::new(socket.get_mut());
        match canned.answer(&body) {
            Some(pieces) => respond(&mut output, &pieces, by_stream)?,
            None if is_post => output.write_all(b"HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\n\r\n")?,
            None => output.write_all(b"HTTP/1.1 405 Method Not Allowed\r\ncontent-length: 0\r\n\r\n")?,
        }
        output.flush()?;
    }
    Ok(())
}

fn respond(output: &mut impl Write, pieces: &[&[u8]], by_stream: bool) -> io::Result<()> {
    const EVENT: &str = "event: message\ndata: ";
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    if by_stream {
        output
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")?;
        write!(output, "{:x}\r\n{EVENT}", EVENT.len() + length + 2)?;
    } else {
        write!(output, "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n")?;
    }
    pieces.iter().try_for_each(|piece| output.write_all(piece))?;
    output.write_all(if by_stream { b"\n\n\r\n0\r\n\r\n" } else { b"" })
}
