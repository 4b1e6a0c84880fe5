//! Finds the messages of a process that does not keep to one a line, for `stdio`: those that are indented over several
//! lines, and those behind a `Content-Length` header. Plain noise can look like the start of either, so neither may
//! swallow a proper line.

use bytes::Bytes;

use super::labels::is_label;
use super::lines::{Lines, line_feed, shared};

pub(super) enum Piece {
    Line(Bytes),
    /// Several lines that make one object. It may be a message, or a dump of something in a log.
    Block(Bytes),
    /// A block or an indented line below a label such as `received:`.
    Quoted(Bytes),
}

impl Piece {
    pub(super) fn text(&self) -> &Bytes {
        let (Self::Line(text) | Self::Block(text) | Self::Quoted(text)) = self;
        text
    }
}

#[derive(Default)]
pub(super) struct Framing {
    /// What the last header said, while only other headers and blank lines have followed.
    announced_bytes: Option<usize>,
    block: Vec<u8>,
    /// The line that showed a block to be none.
    put_back: Option<Bytes>,
    /// Whether the last line that was not blank was a label.
    follows_label: bool,
}

impl Framing {
    /// A block is cut off once it is longer than `limit`.
    pub(super) fn next(&mut self, lines: &mut Lines, limit: usize) -> Option<Piece> {
        loop {
            if let Some(body) = self.announced_body(lines) {
                self.follows_label = false;
                return Some(Piece::Line(body));
            }
            let line = self.put_back.take().or_else(|| Some(lines.next(line_feed)?.0))?;
            if self.block.is_empty() && line.trim_ascii_end() != b"{" {
                self.note_header(&line);
                let is_quoted = self.follows_label && matches!(line.first(), Some(b' ' | b'\t'));
                if !line.trim_ascii().is_empty() {
                    self.follows_label = is_label(&line);
                }
                return Some(if is_quoted { Piece::Quoted(line) } else { Piece::Line(line) });
            }
            let is_last = line.starts_with(b"}");
            if self.block.is_empty() || is_last || matches!(line.first(), Some(b' ' | b'\t' | b'"' | b']')) {
                self.block.extend_from_slice(&line);
                self.block.push(b'\n');
                if !is_last && self.block.len() <= limit {
                    continue;
                }
            } else {
                self.put_back = Some(line);
            }
            self.announced_bytes = None;
            let block = shared(std::mem::take(&mut self.block));
            return Some(if std::mem::take(&mut self.follows_label) {
                Piece::Quoted(block)
            } else {
                Piece::Block(block)
            });
        }
    }

    fn note_header(&mut self, line: &[u8]) {
        let after = |name: &str| {
            let (start, rest) = line.split_at_checked(name.len())?;
            start.eq_ignore_ascii_case(name.as_bytes()).then_some(rest)
        };
        if let Some(length) = after("content-length:") {
            self.announced_bytes = str::from_utf8(length.trim_ascii()).ok().and_then(|length| length.parse().ok());
        } else if self.announced_bytes.is_some() && after("content-type:").is_none() && !line.trim_ascii().is_empty() {
            self.announced_bytes = None;
        }
    }

    /// Such a body has no line break after it. It is taken only if an object ends just where the header said.
    fn announced_body(&mut self, lines: &mut Lines) -> Option<Bytes> {
        let (body, rest) = lines.unfinished().split_at_checked(self.announced_bytes?)?;
        let ends_there = matches!(rest.first(), None | Some(b'C' | b'c' | b'\r' | b'\n'));
        if !self.block.is_empty() || !body.starts_with(b"{") || !body.ends_with(b"}") || !ends_there {
            return None;
        }
        Some(lines.take(self.announced_bytes.take()?))
    }
}
