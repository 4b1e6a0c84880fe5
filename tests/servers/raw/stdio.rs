//! The stdio transport, and its faults of framing and of pipes.

use std::io::{self, BufRead, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::call::{Channel, write_endless};
use crate::fault::Fault;
use crate::server::{Request, Server};
use crate::{process, tools};

const NOISE: &[u8] =
    b"Server ready\n\n{\"level\":\"info\",\"id\":1,\"msg\":\"listening\"}\n[1,2]\n{\"cut\":\n\xff\xfe\n";

struct Stdout<'a>(&'a Server);

impl Channel for Stdout<'_> {
    fn send(&self, message: &str) -> io::Result<()> {
        let has = |fault| self.0.faults.has(fault);
        let noise = if has(Fault::StdoutNoise) { NOISE } else { b"" };
        let bom = if has(Fault::Bom) { "\u{feff}" } else { "" };
        let end = if has(Fault::Crlf) { "\r\n" } else { "\n" };
        io::stdout().write_all(&[noise, bom.as_bytes(), message.as_bytes(), end.as_bytes()].concat())
    }

    fn send_endless(&self, start: &str) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        write_endless(start, |bytes| stdout.write_all(bytes))
    }
}

pub fn serve(server: &Arc<Server>) {
    process::start_slowly(&server.faults);
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(message) => server.accept("", message, &line).into_iter().for_each(|request| dispatch(server, request)),
            Err(error) => server.journal.record(format_args!("unreadable {error}")),
        }
    }
    if server.faults.has(Fault::SaveAtEnd) {
        thread::sleep(Duration::from_millis(100));
        eprintln!("saving");
        server.journal.record("saved");
    }
    if server.faults.has(Fault::Stubborn) {
        process::linger();
    }
}

fn dispatch(server: &Arc<Server>, request: Request) {
    let answer_ok = || server.encode(&request, tools::text("ok")).map(|message| Stdout(server).send(&message));
    match request.label() {
        "exit_after" => {
            answer_ok();
            std::process::exit(0)
        }
        "stop_reading" => {
            answer_ok();
            process::linger()
        }
        "close_stdin" => {
            process::close_stdin();
            answer_ok();
            process::linger()
        }
        "close_stdout" => process::close_stdout(),
        _ if server.faults.has(Fault::Sequential) => server.respond(&request, &Stdout(server)),
        _ => {
            let server = server.clone();
            thread::spawn(move || server.respond(&request, &Stdout(&server)));
        }
    }
}
