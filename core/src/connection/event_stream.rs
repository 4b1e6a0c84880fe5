//! Server-sent events, under a size limit.

use std::time::Duration;

use bytes::Bytes;

use super::envelope::too_large;
use super::lines::{Lines, any_line_break};
use crate::Result;

pub(crate) struct ServerEvent {
    /// Empty for the default, `message`.
    pub(crate) name: Bytes,
    pub(crate) data: Bytes,
}

/// Where to take up a stream that was cut.
#[derive(Clone, Default)]
pub(crate) struct Resumption {
    pub(crate) last_id: Option<Bytes>,
    pub(crate) pause: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct EventStream {
    lines: Lines,
    after_carriage_return: bool,
    name: Bytes,
    id: Option<Bytes>,
    /// The first line is kept apart, so that the usual event of one line is never copied.
    first_data: Option<Bytes>,
    more_data: Vec<u8>,
    pub(crate) resumption: Resumption,
}

impl EventStream {
    pub(crate) fn push(&mut self, chunk: &[u8]) {
        self.lines.room().extend_from_slice(chunk);
    }

    pub(crate) fn next(&mut self, max_bytes: usize) -> Result<Option<ServerEvent>> {
        loop {
            let line = self.lines.next(any_line_break);
            let pending = line.as_ref().map_or(self.lines.unfinished().len(), |(line, _)| line.len());
            if pending + self.first_data.as_ref().map_or(0, Bytes::len) + self.more_data.len() > max_bytes {
                return Err(too_large(max_bytes));
            }
            let Some((line, ending)) = line else { return Ok(None) };
            let ends_crlf = std::mem::replace(&mut self.after_carriage_return, ending == b'\r') && ending == b'\n';
            if !line.is_empty() {
                self.read_field(&line);
            } else if let Some(event) = (!ends_crlf).then(|| self.finish_event()).flatten() {
                return Ok(Some(event));
            }
        }
    }

    fn read_field(&mut self, line: &Bytes) {
        let (name, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.get(1..).unwrap_or_default();
        let value = line.slice_ref(value.strip_prefix(b" ").unwrap_or(value));
        match name.strip_prefix("\u{feff}".as_bytes()).unwrap_or(name) {
            b"data" if self.first_data.is_none() => self.first_data = Some(value),
            b"data" => self.more_data.extend(b"\n".iter().chain(&value)),
            b"event" => self.name = value,
            b"id" => self.id = Some(value),
            b"retry" => {
                let milliseconds = std::str::from_utf8(&value).ok().and_then(|digits| digits.parse::<u32>().ok());
                self.resumption.pause =
                    milliseconds.map(|ms| Duration::from_millis(ms.into())).or(self.resumption.pause);
            }
            _ => {}
        }
    }

    fn finish_event(&mut self) -> Option<ServerEvent> {
        if let Some(id) = self.id.take() {
            self.resumption.last_id = (!id.is_empty()).then_some(id);
        }
        let (name, more) = (std::mem::take(&mut self.name), std::mem::take(&mut self.more_data));
        let first = self.first_data.take()?;
        Some(ServerEvent { name, data: if more.is_empty() { first } else { [&first[..], &more].concat().into() } })
    }
}
