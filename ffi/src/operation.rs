//! Waiting for one operation, or for many through an inbox.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use toolberth::bridge::{self, Output};
use toolberth::{Answer, Inbox, Json, Message, Operation, Result, Update};

use crate::boundary::{finish, give, give_if_any};
use crate::error::{Failure, invalid};
use crate::handles::{self, tberth_error, tberth_handle, tberth_inbox, tberth_operation};
use crate::status::tberth_status;
use crate::text::tberth_json;
use crate::value::Value;

/// An event handle, for `WaitForMultipleObjects`.
#[cfg(windows)]
pub type tberth_descriptor = *mut std::ffi::c_void;

/// A file descriptor, for `poll`.
#[cfg(not(windows))]
pub type tberth_descriptor = std::ffi::c_int;

/// What a message says.
#[repr(C)]
pub enum tberth_message_kind {
    /// The operation worked. This is its last message.
    TBERTH_MESSAGE_DONE = 0,
    /// The operation failed. This is its last message.
    TBERTH_MESSAGE_FAILED = 1,
    /// A call made progress: a `Progress`.
    TBERTH_MESSAGE_PROGRESS = 2,
    /// A model's call changed: a `CallRecord`.
    TBERTH_MESSAGE_RECORD = 3,
    /// A person is needed: a `Prompt`.
    TBERTH_MESSAGE_PROMPT = 4,
    /// A prompt needs no answer any more.
    TBERTH_MESSAGE_WITHDRAWN = 5,
    /// Something happened in the host: an `Event`.
    TBERTH_MESSAGE_EVENT = 6,
    /// A line for a developer's log, from `tberth_diagnostics`: a `Diagnostic`.
    TBERTH_MESSAGE_DIAGNOSTIC = 7,
}

/// What an operation says next.
#[repr(C)]
pub struct tberth_message {
    kind: tberth_message_kind,
    /// Which operation it is from: what `tberth_inbox_add` gave.
    id: u64,
    /// The id of the prompt that is raised or withdrawn, or else zero.
    prompt: u64,
    /// Yours to free. The outcome if the operation is done, an error if it failed, and otherwise a JSON object.
    payload: tberth_handle,
}

impl tberth_message {
    fn of(id: u64, message: Message<Output>) -> Result<Self> {
        use tberth_message_kind::*;
        let (kind, prompt, payload) = match message {
            Message::Done(Ok(output)) => (TBERTH_MESSAGE_DONE, 0, handles::insert(output)),
            Message::Done(Err(error)) => (TBERTH_MESSAGE_FAILED, 0, handles::insert(Failure::of(error))),
            Message::Update(update) => {
                let (kind, prompt) = match &update {
                    Update::Progress(_) => (TBERTH_MESSAGE_PROGRESS, 0),
                    Update::Record(_) => (TBERTH_MESSAGE_RECORD, 0),
                    Update::Prompt(prompt) => (TBERTH_MESSAGE_PROMPT, prompt.id),
                    Update::Withdrawn { id } => (TBERTH_MESSAGE_WITHDRAWN, *id),
                    Update::Diagnostic(_) => (TBERTH_MESSAGE_DIAGNOSTIC, 0),
                    _ => (TBERTH_MESSAGE_EVENT, 0),
                };
                (kind, prompt, handles::insert(Value::of(Json::encode(&update)?)))
            }
        };
        Ok(Self { kind, id, prompt, payload })
    }
}

type SharedOperation = Arc<Operation<Output>>;

fn timeout(timeout_ms: i32) -> Option<Duration> {
    u64::try_from(timeout_ms).ok().map(Duration::from_millis)
}

/// Waits for the operation's end, dismissing any prompt. With a NULL `out` the outcome is discarded.
///
/// Any thread; it blocks, and meanwhile another may cancel the operation. It frees `operation`, whatever the outcome.
/// `*out` is yours: a value, or the reply that `tberth_chat_reply` began.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_operation_wait(
    operation: tberth_operation,
    out: Option<&mut tberth_handle>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    finish(error, || {
        let running: SharedOperation = handles::get(operation)?;
        let outcome = loop {
            match running.next_blocking(None) {
                Some(Message::Done(outcome)) => break outcome,
                Some(Message::Update(Update::Prompt(prompt))) => _ = running.answer(prompt.id, Answer::default()),
                _ => {}
            }
        };
        handles::remove(operation);
        let output = outcome?;
        if let Some(out) = out {
            *out = handles::insert(output);
        }
        Ok(())
    })
}

/// The operation's next message, or `TBERTH_EMPTY` after `timeout_ms`.
///
/// Any thread; it blocks unless `timeout_ms` is zero. The message's `payload` is yours, and so is `operation` still.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_operation_next(
    operation: tberth_operation,
    timeout_ms: i32,
    out: Option<&mut tberth_message>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    give_if_any(out, error, || {
        let operation: SharedOperation = handles::get(operation)?;
        let message = operation.next_blocking(timeout(timeout_ms));
        message.map(|message| tberth_message::of(operation.id(), message)).transpose()
    })
}

/// Answers a prompt as `tberth_host_answer` does, for code that has no host at hand.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_operation_answer(
    operation: tberth_operation,
    prompt: u64,
    answer: tberth_json,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    finish(error, || {
        let answer =
            Some(answer.read("answer")?).filter(|answer| !answer.is_empty()).map(bridge::answer).transpose()?;
        handles::get::<SharedOperation>(operation)?.answer(prompt, answer.unwrap_or_default())
    })
}

/// Stops the work and tells the server. The operation then ends with `TBERTH_CANCELLED`, unless it had ended already.
///
/// Any thread; it does not block. `operation` is still yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_operation_cancel(operation: tberth_operation) -> tberth_status {
    finish(None, || handles::get(operation).map(|operation: SharedOperation| operation.cancel()))
}

/// Says that this thread is handling a message with this `id`, or none if it is zero, and gives the id that it replaces.
/// Meanwhile a call through that message's chat fails at once, where waiting for it would never end.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_set_handling(id: u64) -> u64 {
    bridge::set_handling(id)
}

/// An inbox that can be freed while threads wait on it.
pub(crate) struct SharedInbox {
    inbox: Inbox<Output>,
    freed: AtomicBool,
}

impl SharedInbox {
    /// Wakes one waiter, which wakes the next in its turn. The last to leave drops the inbox.
    pub(crate) fn close(&self) {
        self.freed.store(true, Ordering::Release);
        _ = self.inbox.add(Operation::ready(Ok(Output::Json(Json::NULL))));
    }
}

fn shared(inbox: tberth_inbox) -> Result<Arc<SharedInbox>> {
    handles::get(inbox)
}

/// Makes an empty inbox. It can serve operations of any number of hosts.
///
/// Any thread. `*out` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_inbox_open(out: Option<&mut tberth_inbox>, error: Option<&mut tberth_error>) -> tberth_status {
    give(out, error, || Ok(handles::insert(Arc::new(SharedInbox { inbox: Inbox::new()?, freed: false.into() }))))
}

/// Sends an operation's messages to the inbox. `*id`, unless `id` is NULL, gets the number that they will carry.
///
/// Any thread; it does not block. It frees `operation`, and on failure cancels it.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_inbox_add(
    inbox: tberth_inbox,
    operation: tberth_operation,
    id: Option<&mut u64>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    finish(error, || {
        let operation = Arc::try_unwrap(handles::take::<SharedOperation>(operation)?).map_err(|operation| {
            operation.cancel();
            invalid("another thread is using the operation").with_hint("Wait for it or add it to an inbox, not both.")
        })?;
        let added = shared(inbox)?.inbox.add(operation)?;
        if let Some(id) = id {
            *id = added;
        }
        Ok(())
    })
}

/// The oldest unread message, or `TBERTH_EMPTY` after `timeout_ms`.
///
/// Any thread; it blocks unless `timeout_ms` is zero, and each message goes to one caller. Its `payload` is yours.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_inbox_next(
    inbox: tberth_inbox,
    timeout_ms: i32,
    out: Option<&mut tberth_message>,
    error: Option<&mut tberth_error>,
) -> tberth_status {
    give_if_any(out, error, || {
        let shared = shared(inbox)?;
        let letter = shared.inbox.next(timeout(timeout_ms).unwrap_or(Duration::MAX))?;
        if shared.freed.load(Ordering::Acquire) {
            shared.close();
            return Err(invalid("the inbox was freed"));
        }
        letter.map(|letter| tberth_message::of(letter.operation, letter.message)).transpose()
    })
}

/// Cancels the operation that was added as `id`. Its last message still arrives.
///
/// Any thread; it does not block. Nothing to free.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_inbox_cancel(inbox: tberth_inbox, id: u64) -> tberth_status {
    finish(None, || shared(inbox).map(|shared| shared.inbox.cancel(id)))
}

/// What to wait on: it is readable while a message is unread. Then call `tberth_inbox_next` until `TBERTH_EMPTY`.
///
/// Any thread. The descriptor is borrowed from the inbox: do not read or close it.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_inbox_descriptor(inbox: tberth_inbox, out: Option<&mut tberth_descriptor>) -> tberth_status {
    give(out, None, || Ok(shared(inbox)?.inbox.descriptor()))
}
