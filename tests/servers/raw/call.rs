//! What a running request can do: read its arguments, notify, ask the client and wait.

use std::io;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::Fallible;
use crate::server::{Answer, Request, Server, Signal};

/// How often a waiting request looks whether its connection has closed.
const PULSE: Duration = Duration::from_millis(10);

/// The way back to the client.
pub trait Channel {
    fn send(&self, message: &str) -> io::Result<()>;

    /// Sends the start of a message, then filler until the client stops listening.
    fn send_endless(&self, start: &str) -> io::Result<()>;

    fn is_closed(&self) -> bool {
        false
    }
}

/// The body of [`Channel::send_endless`], for any way of writing bytes.
pub fn write_endless(start: &str, mut write: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    write(start.as_bytes())?;
    loop {
        write(&[b'x'; 1 << 16])?;
    }
}

pub struct Call<'a> {
    pub server: &'a Server,
    pub request: &'a Request,
    pub channel: &'a dyn Channel,
    arguments: Value,
}

impl<'a> Call<'a> {
    pub fn new(server: &'a Server, request: &'a Request, channel: &'a dyn Channel) -> Self {
        // Arguments that `Value` cannot hold are still good for the tools that return them as text.
        let arguments = serde_json::from_str(request.params.arguments_text()).unwrap_or_default();
        Self { server, request, channel, arguments }
    }

    pub fn argument<'s, T: Deserialize<'s>>(&'s self, name: &str) -> Fallible<T> {
        T::deserialize(&self.arguments[name]).map_err(|error| format!("argument {name}: {error}").into())
    }

    pub fn argument_or<'s, T: Deserialize<'s>>(&'s self, name: &str, default: T) -> Fallible<T> {
        Ok(self.argument::<Option<T>>(name)?.unwrap_or(default))
    }

    /// A failure to send shows at the next wait.
    pub fn notify(&self, method: &str, params: Value) {
        let _ = self.channel.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn report_progress(&self, progress: u64) {
        if let Some(token) = self.request.params.meta.get("progressToken") {
            self.notify("notifications/progress", json!({"progressToken": token, "progress": progress}));
        }
    }

    /// Sends a request and returns the client's whole response, unless the call is cancelled first.
    pub fn ask(&self, mut request: Value) -> Option<String> {
        let id = format!("question-{}", self.server.serial.fetch_add(1, Ordering::Relaxed));
        let (sender, response) = mpsc::channel();
        request["jsonrpc"] = json!("2.0");
        request["id"] = json!(id);
        self.server.questions.lock().unwrap().insert(id, sender);
        self.channel.send(&request.to_string()).ok()?;
        while self.pause(Duration::ZERO) {
            if let Ok(response) = response.recv_timeout(PULSE) {
                return Some(response);
            }
        }
        None
    }

    /// Waits that long, and says whether the client still wants an answer.
    pub fn pause(&self, duration: Duration) -> bool {
        self.wait(Instant::now().checked_add(duration)).is_none()
    }

    pub fn hang(&self) -> Answer {
        self.next_signal();
        Answer::Silence
    }

    pub fn next_signal(&self) -> Signal {
        self.wait(None).expect("a wait without a deadline ends by a signal")
    }

    fn wait(&self, deadline: Option<Instant>) -> Option<Signal> {
        loop {
            let left = deadline.map_or(PULSE, |deadline| deadline.saturating_duration_since(Instant::now()));
            match self.request.signals.recv_timeout(left.min(PULSE)) {
                Ok(signal) => return Some(signal),
                Err(RecvTimeoutError::Disconnected) => return Some(Signal::Cancelled),
                Err(RecvTimeoutError::Timeout) if self.channel.is_closed() => {
                    // Closing the stream is how a modern client cancels. A legacy one must still say so.
                    if self.server.modern {
                        self.server.cancel(&self.request.key);
                    }
                    return Some(Signal::Cancelled);
                }
                Err(RecvTimeoutError::Timeout) if left.is_zero() => return None,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}
