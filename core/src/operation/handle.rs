//! The app's handle on a running operation.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, FutureExt, abortable};
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::mailbox::{Mailbox, Outcome};
use super::{Update, while_handling};
use crate::words::operation as words;
use crate::{Answer, Error, Prompt, Result};

/// What an operation says next.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "apps match on the update, and a message is moved only once")]
pub enum Message<T> {
    /// It is still running.
    Update(Update),
    /// It has ended. This is its last message.
    Done(Result<T>),
}

impl Message<Outcome> {
    pub(super) fn open<T>(self, unwrap: fn(Outcome) -> T) -> Message<T> {
        match self {
            Self::Update(update) => Message::Update(update),
            Self::Done(outcome) => Message::Done(outcome.map(unwrap)),
        }
    }
}

/// Answers a prompt, in the task that waits for the operation.
pub type PromptHandler = Arc<dyn Fn(Prompt) -> BoxFuture<'static, Answer> + Send + Sync>;

type UpdateHandler = Box<dyn Fn(&Update) + Send + Sync>;

/// Work that has started on the host's runtime. Await it, [`wait`](Self::wait) for it, read its messages one by
/// one, or hand it to an [`Inbox`](crate::Inbox). Dropping it cancels it.
#[must_use = "dropping an operation cancels it"]
pub struct Operation<T> {
    pub(super) owned: Owned,
    pub(super) unwrap: fn(Outcome) -> T,
    pub(crate) on_prompt: Option<PromptHandler>,
    on_update: Option<UpdateHandler>,
}

/// Cancels when dropped.
pub(super) struct Owned(pub(super) Arc<Mailbox>);

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.stop(Error::cancelled);
    }
}

pub(crate) fn downcast<T: 'static>(outcome: Outcome) -> T {
    *outcome.downcast().expect("an operation gives the type that it was started with")
}

impl<T: Send + 'static> Operation<T> {
    pub(super) fn new(mailbox: Arc<Mailbox>) -> Self {
        Self { owned: Owned(mailbox), unwrap: downcast, on_prompt: None, on_update: None }
    }

    /// An operation that has already ended.
    pub fn ready(outcome: Result<T>) -> Self {
        let mailbox = Mailbox::new(None);
        mailbox.end(outcome.map(|value| Box::new(value) as Outcome));
        Self::new(mailbox)
    }

    /// Replaces how the outcome is read, so that operations of different types can share an inbox.
    pub(crate) fn read_with<U>(self, unwrap: fn(Outcome) -> U) -> Operation<U> {
        Operation { owned: self.owned, unwrap, on_prompt: self.on_prompt, on_update: self.on_update }
    }

    /// Unique in this process.
    pub fn id(&self) -> u64 {
        self.owned.0.id
    }

    /// Stops the work and tells the server. The operation then ends as cancelled, unless it had ended already.
    pub fn cancel(&self) {
        self.owned.0.stop(Error::cancelled);
    }

    /// Answers a prompt that came as a message.
    pub fn answer(&self, prompt: u64, answer: Answer) -> Result<()> {
        self.owned.0.owner.as_ref().ok_or_else(Error::closed)?.answer(prompt, answer)
    }

    /// The next message. For one task at a time.
    pub async fn next(&self) -> Message<T> {
        poll_fn(|context| self.owned.0.poll(context)).await.open(self.unwrap)
    }

    /// Blocks until the next message, or gives `None` after `timeout`.
    pub fn next_blocking(&self, timeout: Option<Duration>) -> Option<Message<T>> {
        if timeout.is_none() && self.would_block_its_runtime() {
            return Some(Message::Done(Err(words::runtime_not_running())));
        }
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Some(self.owned.0.wait(deadline)?.open(self.unwrap))
    }

    /// Answers prompts while the operation is awaited or waited for. Without a handler they are dismissed.
    pub fn on_prompt<F>(mut self, handler: impl Fn(Prompt) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.on_prompt = Some(Arc::new(move |prompt| handler(prompt).boxed()));
        self
    }

    /// Sees progress, records and events while the operation is awaited or waited for.
    pub fn on_update(mut self, handler: impl Fn(&Update) + Send + Sync + 'static) -> Self {
        self.on_update = Some(Box::new(handler));
        self
    }

    /// Blocks until the end. Handlers run on this thread. It fails on the thread that runs a lent runtime of one
    /// thread, where it could never end: await the operation there.
    pub fn wait(self) -> Result<T> {
        if self.would_block_its_runtime() {
            return Err(words::runtime_not_running().with_may_have_run(self.owned.0.sent.load(Ordering::Relaxed)));
        }
        pollster::block_on(self.finish())
    }

    fn would_block_its_runtime(&self) -> bool {
        let mailbox = &self.owned.0;
        let Some(driver) = mailbox.owner.as_ref().and_then(|owner| owner.driver.get()) else { return false };
        mailbox.creator.is_here() && !mailbox.has_ended() && !driver.is_another_thread()
    }

    async fn finish(self) -> Result<T> {
        loop {
            match self.next().await {
                Message::Done(outcome) => return outcome,
                Message::Update(update @ Update::Prompt(_)) => return Box::pin(self.finish_asking(update)).await,
                Message::Update(update) => self.report(&update),
            }
        }
    }

    fn report(&self, update: &Update) {
        if let Some(handler) = &self.on_update {
            while_handling(self.id(), || handler(update));
        }
    }

    /// Runs prompt handlers side by side with the reading, so that a withdrawal can end one.
    async fn finish_asking(&self, mut update: Update) -> Result<T> {
        let mut asking = FuturesUnordered::new();
        let mut aborts = HashMap::new();
        loop {
            self.report(&update);
            match (update, self.on_prompt.clone()) {
                (Update::Prompt(prompt), None) => {
                    if let Some(owner) = &self.owned.0.owner {
                        owner.pass(prompt.id);
                    }
                }
                (Update::Prompt(prompt), Some(handler)) => {
                    let id = prompt.id;
                    let mut answer = Box::pin(async move { handler(prompt).await });
                    let operation = self.id();
                    let answer = poll_fn(move |context| while_handling(operation, || answer.poll_unpin(context)));
                    let (answer, abort) = abortable(std::panic::AssertUnwindSafe(answer).catch_unwind());
                    aborts.insert(id, abort);
                    asking.push(answer.map(move |answer| (id, answer.ok().and_then(Result::ok))));
                }
                (Update::Withdrawn { id }, _) => {
                    if let Some(handler) = aborts.remove(&id) {
                        handler.abort();
                    }
                }
                _ => {}
            }
            update = loop {
                tokio::select! {
                    message = self.next() => match message {
                        Message::Done(outcome) => return outcome,
                        Message::Update(update) => break update,
                    },
                    Some((id, answer)) = asking.next() => {
                        aborts.remove(&id);
                        _ = self.answer(id, answer.unwrap_or_default());
                    }
                }
            };
        }
    }
}

impl<T: Send + 'static> IntoFuture for Operation<T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'static, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.finish())
    }
}
