//! Passing over a message that is too large, so that it fails its own call and no other.

use super::envelope::{EDGE_BYTES, id_in_wreckage};

/// A message that goes on for this much more is taken to have no end.
const MOST_SKIPPED_BYTES: usize = 1 << 30;

/// The two ends of the message, one of which has its id.
#[derive(Default)]
pub(crate) struct Overflow {
    head: Vec<u8>,
    tail: Vec<u8>,
    pub(super) bytes: usize,
}

impl Overflow {
    pub(super) fn push(&mut self, part: &[u8]) {
        self.head.extend(part.iter().take(EDGE_BYTES - self.head.len()));
        self.tail.extend(&part[part.len().saturating_sub(EDGE_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(EDGE_BYTES));
        self.bytes = self.bytes.saturating_add(part.len());
    }

    pub(super) fn is_endless(&self, max_bytes: usize) -> bool {
        self.bytes > max_bytes.saturating_add(MOST_SKIPPED_BYTES)
    }

    /// The id of the request that it answers.
    pub(super) fn id(&self) -> Option<u64> {
        id_in_wreckage(&[&self.head[..], &self.tail].concat())
    }
}
