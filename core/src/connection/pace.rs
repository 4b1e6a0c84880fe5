//! Has the reader of one server leave room for the others, during a flood or a huge message.

use std::cell::Cell;
use std::time::Duration;

use super::lines::{CHUNK_BYTES, LARGE_BYTES};

/// The work between two turns of the other tasks. Each message counts as some bytes more.
const MOST_WORK: usize = 2 * CHUNK_BYTES;
const WORK_OF_A_MESSAGE: usize = 1024;
/// What is read of a huge message between two rests.
const BYTES_BETWEEN_RESTS: usize = 8 * CHUNK_BYTES;
const REST: Duration = Duration::from_micros(500);
/// For how many rests one message of another server counts.
const RESTS_FOR_A_MESSAGE: u32 = 16;

thread_local! {
    /// Counts the messages that all readers on this thread have read.
    static MESSAGES: Cell<u64> = const { Cell::new(0) };
}

#[derive(Default)]
pub(super) struct Pace {
    work: usize,
    bytes_since_rest: usize,
    messages_seen: u64,
    rests_left: u32,
}

impl Pace {
    pub(super) async fn after_reading(&mut self, bytes: usize) {
        self.work += bytes;
        if self.work >= MOST_WORK {
            self.work = 0;
            tokio::task::yield_now().await;
        }
    }

    pub(super) async fn after_message(&mut self) {
        MESSAGES.set(MESSAGES.get() + 1);
        self.messages_seen += 1;
        self.after_reading(WORK_OF_A_MESSAGE).await;
    }

    /// At full speed, a pipe's writer and its reader keep two cores busy, and on a small machine the other servers and
    /// their callers then wait for one. So the reader of a huge message rests, but only while others are in use.
    pub(super) async fn within_message(&mut self, bytes: usize, unfinished_bytes: usize) {
        if unfinished_bytes <= LARGE_BYTES {
            return;
        }
        self.bytes_since_rest += bytes;
        if self.bytes_since_rest < BYTES_BETWEEN_RESTS {
            return;
        }
        self.bytes_since_rest = 0;
        if self.messages_seen != MESSAGES.get() {
            self.messages_seen = MESSAGES.get();
            self.rests_left = RESTS_FOR_A_MESSAGE;
        }
        if self.rests_left > 0 {
            self.rests_left -= 1;
            tokio::time::sleep(REST).await;
        }
    }
}
