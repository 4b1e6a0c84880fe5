//! A host's running operations, and the side of an operation that does the work.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::oneshot;

use super::driver::Driver;
use super::mailbox::{Mailbox, Outcome, next_id};
use super::{Operation, Update};
use crate::config::options::FOREVER;
use crate::policy::visible_name;
use crate::system::fork::CreatorProcess;
use crate::timing::locks::SharedLock;
use crate::words::operation as words;
use crate::{Answer, Error, Prompt, Question, Result};

pub(crate) struct Operations {
    pub(crate) runtime: Handle,
    pub(crate) creator: CreatorProcess,
    pub(super) max_queued: usize,
    /// Set only for a lent runtime of one thread.
    pub(super) driver: OnceLock<Driver>,
    /// `None` once the host is closed.
    running: Mutex<Option<BTreeMap<u64, Arc<Mailbox>>>>,
    prompts: Mutex<HashMap<u64, oneshot::Sender<Answer>>>,
}

impl Operations {
    pub(crate) fn new(runtime: Handle, max_queued: usize) -> Arc<Self> {
        let running = Mutex::new(Some(BTreeMap::new()));
        Arc::new(Self {
            runtime,
            creator: CreatorProcess::here(),
            max_queued,
            driver: OnceLock::new(),
            running,
            prompts: Mutex::default(),
        })
    }

    /// From now on a blocking wait first checks that it would not hold up the runtime itself.
    pub(crate) fn note_lent_runtime(&self) {
        if self.runtime.runtime_flavor() == RuntimeFlavor::CurrentThread {
            self.driver.get_or_init(|| Driver::of(self.runtime.clone()));
        }
    }

    /// Runs the future that `work` makes. The operation ends exactly once, however that future ends.
    pub(crate) fn start<T, F>(self: &Arc<Self>, work: impl FnOnce(Waiter) -> F) -> Operation<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        if let Err(error) = self.creator.check() {
            return Operation::ready(Err(error));
        }
        let mailbox = Mailbox::new(Some(self.clone()));
        match &mut *self.running.lock() {
            Some(running) => running.insert(mailbox.id, mailbox.clone()),
            None => return Operation::ready(Err(Error::closed())),
        };
        let mut ending = Ending { mailbox: mailbox.clone(), outcome: None };
        // Boxed, because an async block would hold the future twice over.
        let work = Box::pin(work(Waiter { mailbox: mailbox.clone(), call: None }));
        let task = self.runtime.spawn(async move {
            let outcome = work.await;
            ending.set(outcome.map(|value| Box::new(value) as Outcome));
        });
        mailbox.attach(task.abort_handle());
        Operation::new(mailbox)
    }

    /// An operation that ends well when `work` does, or when the runtime ends first.
    pub(crate) fn after_closing(&self, work: impl Future<Output = ()> + Send + 'static) -> Operation<()> {
        let mailbox = Mailbox::new(None);
        let ending = Ending { mailbox: mailbox.clone(), outcome: Some(Ok(Box::new(()))) };
        self.runtime.spawn(async move {
            work.await;
            drop(ending);
        });
        Operation::new(mailbox)
    }

    pub(crate) fn answer(&self, prompt: u64, answer: Answer) -> Result<()> {
        self.creator.check()?;
        let delivered = self.prompts.lock().remove(&prompt).is_some_and(|asker| asker.send(answer).is_ok());
        if delivered { Ok(()) } else { Err(words::prompt_over(prompt)) }
    }

    /// For a prompt that has no handler.
    pub(super) fn pass(&self, prompt: u64) {
        self.prompts.lock().remove(&prompt);
    }

    /// Stops every operation and refuses new ones.
    pub(crate) fn close(&self) {
        let running = self.running.lock().take();
        for mailbox in running.unwrap_or_default().values() {
            mailbox.stop(Error::closed);
        }
    }
}

/// Ends the operation when dropped, which covers a result, an abort, a panic and a runtime that shuts down.
struct Ending {
    mailbox: Arc<Mailbox>,
    outcome: Option<Result<Outcome>>,
}

impl Ending {
    fn set(&mut self, outcome: Result<Outcome>) {
        self.outcome = Some(outcome);
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        // An abort misses a task that is in its last poll, where it may see the host closing and report something else.
        let stopped = self.mailbox.stop_reason();
        let outcome = match (self.outcome.take(), stopped) {
            (Some(outcome), None) => outcome,
            (_, stopped) => {
                let error =
                    if std::thread::panicking() { Error::panicked() } else { stopped.unwrap_or_else(Error::closed) };
                Err(error.with_may_have_run(self.mailbox.sent.load(Ordering::Relaxed)))
            }
        };
        if let Some(owner) = &self.mailbox.owner
            && let Some(running) = &mut *owner.running.lock()
        {
            running.remove(&self.mailbox.id);
        }
        self.mailbox.end(outcome);
    }
}

/// Whoever waits for an operation, as its work sees them.
#[derive(Clone)]
pub(crate) struct Waiter {
    mailbox: Arc<Mailbox>,
    call: Option<Arc<ChatCall>>,
}

/// The model's call that prompts are about.
#[derive(Clone)]
pub(crate) struct ChatCall {
    pub(crate) chat_id: String,
    /// With `record_id`, `None` if it is not known which of the chat's calls is meant.
    pub(crate) call_id: Option<String>,
    pub(crate) record_id: Option<String>,
    /// Held while one of the chat's prompts is open.
    pub(crate) prompt_turn: SharedLock,
}

impl Waiter {
    pub(crate) fn for_call(&self, call: ChatCall) -> Self {
        Self { mailbox: self.mailbox.clone(), call: Some(Arc::new(call)) }
    }

    pub(crate) fn for_whole_chat(&self) -> Self {
        let whole = |call: &ChatCall| Arc::new(ChatCall { call_id: None, record_id: None, ..call.clone() });
        Self { mailbox: self.mailbox.clone(), call: self.call.as_deref().map(whole) }
    }

    pub(crate) fn chat_id(&self) -> Option<&str> {
        self.call.as_ref().map(|call| call.chat_id.as_str())
    }

    pub(crate) fn operation_id(&self) -> u64 {
        self.mailbox.id
    }

    pub(crate) fn post(&self, update: Update) {
        self.mailbox.post(update);
    }

    /// From now on a cancellation must admit that the call may have run.
    pub(crate) fn mark_sent(&self) {
        self.mailbox.sent.store(true, Ordering::Relaxed);
    }

    /// For work that a cancellation cannot stop once it has begun. Whether it is to begin.
    pub(crate) fn begin_unless_stopped(&self) -> bool {
        self.mailbox.unless_stopped(|| self.mark_sent())
    }

    /// Waits until the operation has ended, after which nobody reads its prompts.
    pub(crate) async fn ended(&self) {
        self.mailbox.ended().await;
    }

    /// Waits for a person, who has `patience` from when the prompt is raised. Dropping the future withdraws it.
    pub(crate) async fn ask(
        &self,
        server: &str,
        title: &str,
        question: Question,
        patience: Option<Duration>,
    ) -> Answer {
        self.ask_if_handled(server, title, question, patience).await.unwrap_or_default()
    }

    /// `None` if the operation has no handler for prompts.
    pub(crate) async fn ask_if_handled(
        &self,
        server: &str,
        title: &str,
        question: Question,
        patience: Option<Duration>,
    ) -> Option<Answer> {
        let owner = self.mailbox.owner.as_ref()?;
        let call = self.call.as_deref();
        let _turn = OptionFuture::from(call.map(|call| call.prompt_turn.lock())).await;
        let (asker, answer) = oneshot::channel();
        let open = OpenPrompt { waiter: self, owner, id: next_id() };
        owner.prompts.lock().insert(open.id, asker);
        self.post(Update::Prompt(Prompt {
            id: open.id,
            server: server.into(),
            title: visible_name(title).into(),
            chat_id: call.map(|call| call.chat_id.clone()),
            call_id: call.and_then(|call| call.call_id.clone()),
            record_id: call.and_then(|call| call.record_id.clone()),
            question,
        }));
        let answer = tokio::time::timeout(patience.unwrap_or(FOREVER), answer).await;
        answer.map_or(Some(Answer::Dismiss), Result::ok)
    }
}

struct OpenPrompt<'a> {
    waiter: &'a Waiter,
    owner: &'a Operations,
    id: u64,
}

impl Drop for OpenPrompt<'_> {
    fn drop(&mut self) {
        if self.owner.prompts.lock().remove(&self.id).is_some() {
            self.waiter.post(Update::Withdrawn { id: self.id });
        }
    }
}
