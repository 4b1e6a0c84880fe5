//! Cuts a byte stream into lines without copying a large one, for the stdio transport and for event streams.

use bytes::buf::Limit;
use bytes::{BufMut, Bytes};

/// The room kept for a read, and the size from which a line takes the buffer with it.
pub(super) const CHUNK_BYTES: usize = 64 * 1024;
pub(super) const LARGE_BYTES: usize = 6 << 20;

#[derive(Default)]
pub(super) struct Lines {
    buffer: Vec<u8>,
    /// Where the unfinished line begins.
    start: usize,
    /// Up to here there is no line break.
    searched: usize,
    /// The size of the last large line; the next is probably like it.
    last_large: usize,
}

impl Lines {
    /// The buffer to append to, with room for a read.
    pub(super) fn room(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        self.searched -= self.start;
        self.start = 0;
        let expected = if self.buffer.len() >= CHUNK_BYTES / 2 { self.last_large } else { 0 };
        self.buffer.reserve(CHUNK_BYTES + expected.saturating_sub(self.buffer.len()));
        &mut self.buffer
    }

    /// The same for reading from a pipe. Far into a large line the memory is new, and so slow to fill that a whole
    /// pipe's worth would hold up the other servers.
    pub(super) fn room_for_one_read(&mut self) -> Limit<&mut Vec<u8>> {
        let most = if self.unfinished().len() > LARGE_BYTES { 2 * CHUNK_BYTES } else { usize::MAX };
        self.room().limit(most)
    }

    /// The next whole line and the byte that ended it, which `find_break` locates.
    pub(super) fn next(&mut self, find_break: impl Fn(&[u8]) -> Option<usize>) -> Option<(Bytes, u8)> {
        let Some(found) = find_break(&self.buffer[self.searched..]) else {
            self.searched = self.buffer.len();
            return None;
        };
        let (start, end) = (self.start, self.searched + found);
        let ending = self.buffer[end];
        // Handing the buffer over copies what follows the line, so that must be the smaller part.
        if end - start < CHUNK_BYTES.max(self.buffer.len() / 2) {
            (self.start, self.searched) = (end + 1, end + 1);
            return Some((Bytes::copy_from_slice(&self.buffer[start..end]), ending));
        }
        let rest = self.buffer[end + 1..].to_vec();
        let mut line = std::mem::replace(&mut self.buffer, rest);
        (self.start, self.searched, self.last_large) = (0, 0, end - start);
        if line.capacity() > 2 * line.len() {
            line.shrink_to_fit();
        }
        Some((shared(line).slice(start..end), ending))
    }

    /// The next `count` bytes, which must have come, whatever lines they hold.
    pub(super) fn take(&mut self, count: usize) -> Bytes {
        let (start, end) = (self.start, self.start + count);
        if count < CHUNK_BYTES.max(self.buffer.len() / 2) {
            (self.start, self.searched) = (end, self.searched.max(end));
            return Bytes::copy_from_slice(&self.buffer[start..end]);
        }
        let rest = Self { buffer: self.buffer[end..].to_vec(), ..Self::default() };
        shared(std::mem::replace(self, rest).buffer).slice(start..end)
    }

    /// What has come of the line that is not yet whole.
    pub(super) fn unfinished(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub(super) fn skip_unfinished(&mut self) {
        drop(shared(std::mem::take(self).buffer));
    }
}

/// Freeing tens of megabytes takes milliseconds, so a runtime's thread that drops the last part leaves it to another.
pub(super) fn shared(buffer: Vec<u8>) -> Bytes {
    if buffer.capacity() > LARGE_BYTES { Bytes::from_owner(Large(buffer)) } else { buffer.into() }
}

struct Large(Vec<u8>);

impl AsRef<[u8]> for Large {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Large {
    fn drop(&mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let buffer = std::mem::take(&mut self.0);
            runtime.spawn_blocking(move || drop(buffer));
        }
    }
}

pub(super) fn line_feed(bytes: &[u8]) -> Option<usize> {
    memchr::memchr(b'\n', bytes)
}

pub(super) fn any_line_break(bytes: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', bytes)
}
