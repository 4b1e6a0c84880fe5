//! Parses server-sent events under a size limit, for `http_streams`.

use std::time::Duration;

use bytes::Bytes;

use super::envelope::too_large;
use super::lines::{Lines, any_line_break};
use super::overflow::Overflow;
use crate::Result;

pub(crate) struct ServerEvent {
    /// Empty for the default, `message`.
    pub(crate) name: Bytes,
    pub(crate) data: Bytes,
    /// In place of `data`, if that is too large.
    pub(crate) overflow: Option<Overflow>,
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
    /// All lines, once there are several.
    joined_data: Vec<u8>,
    overflow: Option<Overflow>,
    /// The start of the unfinished line has gone to `overflow`.
    is_in_skipped_line: bool,
    pub(crate) resumption: Resumption,
}

impl EventStream {
    pub(crate) fn push(&mut self, chunk: &[u8]) {
        self.lines.room().extend_from_slice(chunk);
    }

    pub(super) fn is_overflowing(&self) -> bool {
        self.overflow.is_some()
    }

    /// It fails only for an event that seems to have no end.
    pub(crate) fn next(&mut self, max_bytes: usize) -> Result<Option<ServerEvent>> {
        loop {
            let line = self.lines.next(any_line_break);
            let pending = line.as_ref().map_or(self.lines.unfinished().len(), |(line, _)| line.len());
            if pending + self.first_data.as_ref().map_or(0, Bytes::len) + self.joined_data.len() > max_bytes {
                let overflow = self.overflow.get_or_insert_default();
                overflow.push(&self.first_data.take().unwrap_or_default());
                overflow.push(&std::mem::take(&mut self.joined_data));
            }
            let Some((line, ending)) = line else { return self.skip_if_overflowing(max_bytes).map(|()| None) };
            let ends_crlf = std::mem::replace(&mut self.after_carriage_return, ending == b'\r') && ending == b'\n';
            let was_skipped = std::mem::take(&mut self.is_in_skipped_line);
            if let Some(overflow) = &mut self.overflow
                && (was_skipped || line.starts_with(b"data"))
            {
                overflow.push(&line);
            } else if !line.is_empty() {
                self.read_field(&line);
            } else if !ends_crlf && let Some(event) = self.finish_event() {
                return Ok(Some(event));
            }
        }
    }

    /// The event that the stream's end left without its blank line. It may be only half of one.
    pub(super) fn unfinished(&mut self, max_bytes: usize) -> Result<Option<ServerEvent>> {
        self.push(b"\n\n\n");
        self.next(max_bytes)
    }

    fn skip_if_overflowing(&mut self, max_bytes: usize) -> Result<()> {
        let Some(overflow) = &mut self.overflow else { return Ok(()) };
        self.is_in_skipped_line |= !self.lines.unfinished().is_empty();
        overflow.push(self.lines.unfinished());
        self.lines.skip_unfinished();
        if overflow.is_endless(max_bytes) { Err(too_large(max_bytes)) } else { Ok(()) }
    }

    fn read_field(&mut self, line: &Bytes) {
        let (name, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.get(1..).unwrap_or_default();
        let value = line.slice_ref(value.strip_prefix(b" ").unwrap_or(value));
        match name.strip_prefix("\u{feff}".as_bytes()).unwrap_or(name) {
            b"data" if self.first_data.is_none() && self.joined_data.is_empty() => self.first_data = Some(value),
            b"data" => {
                let first = self.first_data.take().unwrap_or_default();
                self.joined_data.extend_from_slice(&first);
                self.joined_data.push(b'\n');
                self.joined_data.extend_from_slice(&value);
            }
            b"event" => self.name = value,
            b"id" => self.id = Some(value),
            b"retry" => {
                if let Some(ms) = std::str::from_utf8(&value).ok().and_then(|digits| digits.parse::<u32>().ok()) {
                    self.resumption.pause = Some(Duration::from_millis(ms.into()));
                }
            }
            _ => {}
        }
    }

    fn finish_event(&mut self) -> Option<ServerEvent> {
        if let Some(id) = self.id.take() {
            self.resumption.last_id = (!id.is_empty()).then_some(id);
        }
        let name = std::mem::take(&mut self.name);
        let joined = std::mem::take(&mut self.joined_data);
        let overflow = self.overflow.take();
        let data = match self.first_data.take() {
            Some(only_line) => only_line,
            None if joined.is_empty() && overflow.is_none() => return None,
            None => joined.into(),
        };
        Some(ServerEvent { name, data, overflow })
    }
}
