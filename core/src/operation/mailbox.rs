//! One operation's unread messages. Its task posts them, and `Operation` or an `Inbox` takes them out.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::update::{UnreadUpdates, Update};
use super::{Message, Operations};
use crate::system::fork::CreatorProcess;
use crate::words::operation as words;
use crate::{Error, Result};

pub(crate) type Outcome = Box<dyn Any + Send>;

/// Tells an inbox that the mailbox has one more message.
pub(super) type Announcer = Arc<dyn Fn(Arc<Mailbox>) + Send + Sync>;

pub(super) struct Mailbox {
    pub(super) id: u64,
    pub(super) creator: CreatorProcess,
    /// `None` for an operation that was over from the start.
    pub(super) owner: Option<Arc<Operations>>,
    /// Set once a call may have reached its tool.
    pub(super) sent: AtomicBool,
    state: Mutex<Contents>,
    arrived: Condvar,
    ending: Notify,
}

#[derive(Default)]
struct Contents {
    queue: UnreadUpdates,
    ended: bool,
    outcome: Option<Result<Outcome>>,
    task: Option<AbortHandle>,
    /// Otherwise a stop aborts the task, which then ends the operation.
    ends_when_stopped: bool,
    /// Why the task was aborted.
    stopped: Option<Error>,
    waker: Option<Waker>,
    inbox: Option<Announcer>,
}

impl Contents {
    fn take(&mut self) -> Option<Message<Outcome>> {
        if let Some(update) = self.queue.pop() {
            return Some(Message::Update(update));
        }
        if !self.ended {
            return None;
        }
        Some(Message::Done(self.outcome.take().unwrap_or_else(|| Err(words::outcome_taken()))))
    }
}

pub(super) fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Mailbox {
    pub(super) fn new(owner: Option<Arc<Operations>>) -> Arc<Self> {
        Arc::new(Self {
            id: next_id(),
            creator: CreatorProcess::here(),
            owner,
            sent: AtomicBool::new(false),
            state: Mutex::default(),
            arrived: Condvar::new(),
            ending: Notify::new(),
        })
    }

    pub(super) fn without_task() -> Arc<Self> {
        let mailbox = Self::new(None);
        mailbox.state.lock().ends_when_stopped = true;
        mailbox
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.lock().ended
    }

    pub(super) fn unread(&self) -> usize {
        self.state.lock().queue.len()
    }

    pub(super) fn attach(&self, task: AbortHandle) {
        let mut state = self.state.lock();
        if state.stopped.is_some() {
            drop(state);
            task.abort();
        } else if !state.ended {
            state.task = Some(task);
        }
    }

    /// Aborts the task, which then ends the operation with `reason`.
    pub(super) fn stop(self: &Arc<Self>, reason: impl FnOnce() -> Error) {
        if !self.creator.is_here() {
            return;
        }
        let mut state = self.state.lock();
        if state.ended || state.stopped.is_some() {
            return;
        }
        let reason = state.stopped.insert(reason()).clone();
        let task = state.task.take();
        let ends_now = state.ends_when_stopped;
        drop(state);
        if let Some(task) = task {
            task.abort();
        } else if ends_now {
            self.end(Err(reason));
        }
    }

    /// Whether `step` ran. A stop comes wholly before it or after it.
    pub(super) fn unless_stopped(&self, step: impl FnOnce()) -> bool {
        let state = self.state.lock();
        if state.stopped.is_none() {
            step();
        }
        state.stopped.is_none()
    }

    pub(super) fn stop_reason(&self) -> Option<Error> {
        self.state.lock().stopped.clone()
    }

    pub(super) fn post(self: &Arc<Self>, update: Update) {
        let limit = self.owner.as_ref().map_or(usize::MAX, |owner| owner.max_queued);
        let mut state = self.state.lock();
        if state.ended {
            return;
        }
        if state.queue.len() >= limit && state.stopped.is_none() {
            drop(state);
            return self.stop(|| Error::past_limit(words::too_many_unread(), "max_queued_events", limit));
        }
        if state.queue.push(update) {
            self.announce(state);
        }
    }

    pub(super) fn end(self: &Arc<Self>, outcome: Result<Outcome>) {
        let mut state = self.state.lock();
        state.ended = true;
        state.task = None;
        state.outcome = Some(outcome);
        state.queue.drop_prompts(|_| true);
        self.announce(state);
        self.ending.notify_waiters();
    }

    pub(super) async fn ended(&self) {
        let ending = self.ending.notified();
        if !self.has_ended() {
            ending.await;
        }
    }

    fn announce(self: &Arc<Self>, mut state: parking_lot::MutexGuard<'_, Contents>) {
        let (waker, inbox) = (state.waker.take(), state.inbox.clone());
        drop(state);
        self.arrived.notify_all();
        if let Some(waker) = waker {
            waker.wake();
        }
        if let Some(inbox) = inbox {
            inbox(self.clone());
        }
    }

    pub(super) fn forward(self: &Arc<Self>, inbox: Announcer) {
        let mut state = self.state.lock();
        state.inbox = Some(inbox.clone());
        let waiting = state.queue.len() + usize::from(state.outcome.is_some());
        drop(state);
        for _ in 0..waiting {
            inbox(self.clone());
        }
    }

    pub(super) fn poll(&self, context: &Context<'_>) -> Poll<Message<Outcome>> {
        if let Err(error) = self.creator.check() {
            return Poll::Ready(Message::Done(Err(error)));
        }
        let mut state = self.state.lock();
        if let Some(message) = state.take() {
            return Poll::Ready(message);
        }
        state.waker = Some(context.waker().clone());
        Poll::Pending
    }

    pub(super) fn try_take(&self) -> Option<Message<Outcome>> {
        self.state.lock().take()
    }

    pub(super) fn wait(&self, deadline: Option<Instant>) -> Option<Message<Outcome>> {
        if let Err(error) = self.creator.check() {
            return Some(Message::Done(Err(error)));
        }
        let mut state = self.state.lock();
        loop {
            if let Some(message) = state.take() {
                return Some(message);
            }
            match deadline {
                Some(deadline) if self.arrived.wait_until(&mut state, deadline).timed_out() => return state.take(),
                Some(_) => {}
                None => self.arrived.wait(&mut state),
            }
        }
    }
}
