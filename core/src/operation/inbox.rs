//! One ordered queue for the messages of many operations, for apps that have a loop of their own.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::batching::after_this_turn;
use super::bell::{Bell, Descriptor};
use super::mailbox::{Announcer, Mailbox};
use super::{Message, Operation};
use crate::system::fork::CreatorProcess;
use crate::words::operation as words;
use crate::{Error, Result};

/// A message, and the operation that it is from.
#[derive(Debug)]
pub struct Letter<T> {
    /// What [`Inbox::add`] returned.
    pub operation: u64,
    /// What that operation says.
    pub message: Message<T>,
}

/// Collects the messages of operations that nobody waits on. Dropping it cancels them.
pub struct Inbox<T> {
    arrivals: Arc<Arrivals>,
    announcer: Announcer,
    operations: Mutex<BTreeMap<u64, Operation<T>>>,
    creator: CreatorProcess,
}

struct Arrivals {
    /// One entry for each unread message.
    unread: Mutex<VecDeque<Arc<Mailbox>>>,
    arrived: Condvar,
    bell: Bell,
    /// The bell costs two system calls, so it is left alone until somebody has its descriptor.
    is_polled: AtomicBool,
    has_rung: AtomicBool,
}

impl<T: Send + 'static> Inbox<T> {
    /// An empty inbox. It can serve operations of any number of hosts.
    pub fn new() -> Result<Self> {
        let bell = Bell::new().map_err(words::no_descriptor)?;
        let (unread, arrived, is_polled, has_rung) = Default::default();
        let arrivals = Arc::new(Arrivals { unread, arrived, bell, is_polled, has_rung });
        let weak: Weak<Arrivals> = Arc::downgrade(&arrivals);
        let announcer = Arc::new(move |mailbox| {
            let Some(arrivals) = weak.upgrade() else { return };
            let mut unread = arrivals.unread.lock();
            unread.push_back(mailbox);
            let first = unread.len() == 1;
            drop(unread);
            // Outside the lock, or the woken reader would at once block on it.
            if first {
                after_this_turn(move || {
                    let is_unread = !arrivals.unread.lock().is_empty();
                    if is_unread {
                        arrivals.wake_a_reader();
                    }
                });
            }
        });
        Ok(Self { arrivals, announcer, operations: Mutex::default(), creator: CreatorProcess::here() })
    }

    /// Takes over an operation and returns its id. Its handlers are not run; answer prompts with `Host::answer`.
    pub fn add(&self, operation: Operation<T>) -> Result<u64> {
        self.creator.check()?;
        let mailbox = operation.owned.0.clone();
        self.operations.lock().insert(mailbox.id, operation);
        mailbox.forward(self.announcer.clone());
        Ok(mailbox.id)
    }

    /// Cancels an operation. Its last message still arrives.
    pub fn cancel(&self, operation: u64) {
        if self.creator.is_here() {
            let mailbox = self.operations.lock().get(&operation).map(|operation| operation.owned.0.clone());
            if let Some(mailbox) = mailbox {
                mailbox.stop(Error::cancelled);
            }
        }
    }

    /// The oldest unread message, waiting at most `timeout` for one. A zero timeout never blocks.
    pub fn next(&self, timeout: Duration) -> Result<Option<Letter<T>>> {
        self.creator.check()?;
        let deadline = (!timeout.is_zero()).then(|| Instant::now() + timeout.min(crate::config::options::FOREVER));
        while let Some(mailbox) = self.arrivals.next(deadline) {
            let mut operations = self.operations.lock();
            let Some((operation, message)) = operations.get(&mailbox.id).zip(mailbox.try_take()) else { continue };
            let message = message.open(operation.unwrap);
            if matches!(message, Message::Done(_)) {
                operations.remove(&mailbox.id);
            }
            return Ok(Some(Letter { operation: mailbox.id, message }));
        }
        Ok(None)
    }

    /// Readable (on Windows: signalled) while a message is unread; after a wake-up, call [`next`](Self::next) until
    /// it gives `None`. Only wait on it. It is valid as long as the inbox.
    pub fn descriptor(&self) -> Descriptor {
        let arrivals = &self.arrivals;
        if self.creator.is_here() && !arrivals.is_polled.swap(true, SeqCst) && !arrivals.unread.lock().is_empty() {
            arrivals.ring();
        }
        arrivals.bell.descriptor()
    }
}

impl Arrivals {
    fn wake_a_reader(&self) {
        if !self.arrived.notify_one() && self.is_polled.load(SeqCst) {
            self.ring();
        }
    }

    fn ring(&self) {
        self.bell.ring();
        self.has_rung.store(true, SeqCst);
    }

    fn next(&self, deadline: Option<Instant>) -> Option<Arc<Mailbox>> {
        let mut unread = self.unread.lock();
        let mut slept = false;
        while unread.is_empty() && deadline.is_some_and(|deadline| Instant::now() < deadline) {
            self.arrived.wait_until(&mut unread, deadline?);
            slept = true;
        }
        let mailbox = unread.pop_front();
        if unread.is_empty() {
            if self.has_rung.swap(false, SeqCst) {
                self.bell.silence();
            }
        } else if slept {
            // The announcer woke this reader instead of ringing, so others do not know yet.
            self.wake_a_reader();
        }
        mailbox
    }
}
