//! Works out which call an error with a null id is for, where the transport does not tell. The router keeps one of these.

use crate::Error;

#[derive(Default)]
pub(super) struct UnnamedErrors {
    /// Some servers answer every notification with such an error. These many cancellations may yet get theirs.
    cancellations: usize,
    /// The newest request at the last cancellation. An answer to a later one shows that the server is past it.
    cancelled_after: u64,
    /// An error, and the newest request that it can be for.
    held: Vec<(Error, u64)>,
}

impl UnnamedErrors {
    pub(super) fn note_cancellation(&mut self, newest_id: u64) {
        // What is held may have been for the call that is given up.
        self.held.clear();
        self.cancellations += 1;
        self.cancelled_after = newest_id;
    }

    pub(super) fn note_answer(&mut self, id: u64) {
        if id > self.cancelled_after {
            self.cancellations = 0;
        }
    }

    /// `calls` is how many are waiting. More errors than that cannot all be theirs.
    pub(super) fn hold(&mut self, error: Error, newest_id: u64, calls: usize) {
        if self.cancellations > 0 {
            self.cancellations -= 1;
        } else if self.held.len() < calls {
            self.held.push((error, newest_id));
        }
    }

    /// Pairs errors with calls once no more calls are left that they could be for. `calls` come oldest first.
    pub(super) fn settle(&mut self, calls: impl Iterator<Item = u64>) -> Vec<(u64, Error)> {
        let Some((_, newest_id)) = self.held.last() else { return Vec::new() };
        let suspects: Vec<_> = calls.take_while(|id| id <= newest_id).take(self.held.len() + 1).collect();
        if suspects.len() > self.held.len() {
            return Vec::new();
        }
        let pairs = suspects.into_iter().rev().zip(self.held.drain(..).rev());
        pairs.filter(|(id, (_, newest_id))| id <= newest_id).map(|(id, (error, _))| (id, error)).collect()
    }
}
