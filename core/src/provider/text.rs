//! Cuts text for the model to a budget of bytes, masking it first. Results and tool search use it.

use std::borrow::Cow;

use crate::Json;
use crate::secrets::ModelMask;

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
pub(crate) fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]).into() }
}

/// Lines of text, masked before they are cut. What passes the budget is counted, but neither decoded nor kept.
pub(super) struct BudgetedText<'a> {
    mask: &'a ModelMask,
    kept: String,
    budget: usize,
    total: usize,
}

impl<'a> BudgetedText<'a> {
    pub fn new(budget: usize, mask: &'a ModelMask) -> Self {
        Self { mask, kept: String::new(), budget, total: 0 }
    }

    pub fn is_cut(&self) -> bool {
        self.total > self.kept.len()
    }

    pub fn is_blank(&self) -> bool {
        !self.is_cut() && self.kept.trim().is_empty()
    }

    pub fn line(&mut self, text: &str) {
        self.start_line();
        self.append(text, text.len());
    }

    /// Adds the content of a JSON string.
    pub fn json_line(&mut self, string: &Json) {
        self.start_line();
        let escaped = &string.as_str()[1..string.as_str().len() - 1];
        // A credential that begins within the room has to be read to its end.
        let wanted = if self.room() == 0 { 0 } else { self.room().saturating_add(self.mask.reach()) };
        let (end, length) = measure(escaped, wanted);
        let start = Json::assembled(format!("\"{}\"", &escaped[..end]));
        self.append(&start.string().unwrap_or_default(), length);
    }

    /// The text, which with its note is within the budget, unless the note alone is larger.
    pub fn finish(mut self) -> String {
        if !self.is_cut() {
            return self.kept;
        }
        let note = |missing: usize| format!("[Cut: {missing} more bytes are not shown.]");
        let room = self.budget.saturating_sub(note(self.total).len() + 1);
        self.kept.truncate(self.kept.floor_char_boundary(room));
        let gap = if self.kept.is_empty() { "" } else { "\n" };
        format!("{}{gap}{}", self.kept, note(self.total - self.kept.len()))
    }

    fn room(&self) -> usize {
        if self.is_cut() { 0 } else { self.budget - self.total }
    }

    fn start_line(&mut self) {
        if self.total > 0 {
            self.append("\n", 1);
        }
    }

    /// `start` is the beginning of a text of `length` bytes.
    fn append(&mut self, start: &str, length: usize) {
        let room = self.room();
        let (masked, covered) = if room == 0 { ("".into(), 0) } else { self.mask.start(start, room) };
        self.kept.push_str(&masked[..masked.floor_char_boundary(room)]);
        self.total += masked.len() + (length - covered);
    }
}

/// For the inside of a JSON string: where the part ends that decodes to at most `room` bytes,
/// and the length of the whole once decoded.
fn measure(escaped: &str, room: usize) -> (usize, usize) {
    let (mut at, mut length, mut end) = (0, 0, 0);
    while at < escaped.len() {
        let rest = &escaped.as_bytes()[at..];
        let (span, decoded) = match rest {
            [b'\\', b'u', ..] => {
                let unit = escaped.get(at + 2..at + 6).and_then(|digits| u32::from_str_radix(digits, 16).ok());
                unit.and_then(char::from_u32).map_or((12, 4), |character| (6, character.len_utf8()))
            }
            [b'\\', ..] => (2, 1),
            _ => {
                let plain = memchr::memchr(b'\\', rest).unwrap_or(rest.len());
                if length < room {
                    end = escaped.floor_char_boundary(at + plain.min(room - length));
                }
                (plain, plain)
            }
        };
        at += span;
        length += decoded;
        if length <= room {
            end = at.min(escaped.len());
        }
    }
    (end, length)
}
