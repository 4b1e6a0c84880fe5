//! An operation that belongs to no host and has no task: whoever holds its feed posts the updates. Diagnostics use it.

use std::sync::Arc;

use super::mailbox::Mailbox;
use super::{Operation, Update};

pub(crate) struct Feed(Arc<Mailbox>);

impl Feed {
    /// The operation ends when it is cancelled or dropped.
    pub(crate) fn new<T: Send + 'static>() -> (Self, Operation<T>) {
        let mailbox = Mailbox::without_task();
        (Self(mailbox.clone()), Operation::new(mailbox))
    }

    /// False in a forked child, where the feed must not be used.
    pub(crate) fn is_open(&self) -> bool {
        self.0.creator.is_here() && !self.0.has_ended()
    }

    pub(crate) fn unread(&self) -> usize {
        self.0.unread()
    }

    pub(crate) fn post(&self, update: Update) {
        self.0.post(update);
    }
}
