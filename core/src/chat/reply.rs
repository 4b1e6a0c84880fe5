//! The reply to one message: its tools, and where its rounds stand.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::dispatch::Dispatch;
use super::mention::AddressedMessage;
use super::offer::Offer;
use super::round::Rounds;
use super::{Chat, Notice, ReplyOptions};
use crate::provider::{request_fields, user_message};
use crate::{CallRecord, Json, ToolResult};

const CANCELLED: &str = "The reply was cancelled.";

/// Everything between a person's message and the model's last word on it.
#[derive(Clone)]
pub struct Reply(pub(super) Arc<ReplyState>);

pub(super) struct ReplyState {
    /// The person's text with its `@name`.
    typed: String,
    message: String,
    pub(super) dispatch: Dispatch,
    pub(super) app_tools: Vec<String>,
    pub(super) max_rounds: usize,
    pub(super) rounds: Mutex<Rounds>,
    /// Rounds run one after another.
    pub(super) round_lock: tokio::sync::Mutex<()>,
}

impl Reply {
    pub(crate) fn check_process(&self) -> crate::Result<()> {
        self.0.dispatch.chat.check_process()
    }

    pub(super) fn new(
        chat: Chat,
        AddressedMessage { typed, message, server_id: only }: AddressedMessage,
        offer: Offer,
        notices: Vec<Notice>,
        options: ReplyOptions,
    ) -> Self {
        let host = chat.engine().options.clone();
        let format = chat.0.format;
        Self(Arc::new(ReplyState {
            typed,
            message,
            dispatch: Dispatch { only, notices: Mutex::new(notices), ..Dispatch::new(chat, offer, format, &options) },
            max_rounds: options.max_rounds.unwrap_or(host.max_rounds),
            rounds: Mutex::new(Rounds::new(options.max_reply_bytes.unwrap_or(host.max_reply_bytes))),
            app_tools: options.app_tools,
            round_lock: tokio::sync::Mutex::default(),
        }))
    }

    /// Its records carry this as `reply_id`.
    pub fn id(&self) -> &str {
        &self.0.dispatch.reply_id
    }

    /// The person's text, less its `@name`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// That text as a message in the chat's format.
    pub fn user_message(&self) -> Json {
        user_message(self.0.dispatch.format, self.message(), &self.0.typed)
    }

    /// The provider's `tools`, as a JSON array. It is the same in every round.
    pub fn tools(&self) -> &Json {
        &self.0.dispatch.offer.list.json
    }

    /// The request's fields for tools: `{"tools": […]}`, or `{}` when there are none, since providers refuse an empty
    /// list.
    pub fn request(&self) -> Json {
        request_fields(self.tools())
    }

    /// Whether the model has had its last word, or the reply has stopped.
    pub fn is_done(&self) -> bool {
        let rounds = self.0.rounds.lock();
        rounds.done || rounds.stopped.is_some()
    }

    /// Why the reply ended early, as a sentence to show.
    pub fn stopped(&self) -> Option<String> {
        self.0.rounds.lock().stopped.clone()
    }

    /// What a person may want to know, such as a server that was late.
    pub fn notices(&self) -> Vec<Notice> {
        self.0.dispatch.notices.lock().clone()
    }

    /// Its calls so far, in the model's order.
    pub fn records(&self) -> Vec<CallRecord> {
        self.0.dispatch.calls.lock().iter().map(|(shared, _)| shared.record()).collect()
    }

    /// The whole result of a call, by its record's `id` or `call_id`, however little of it the model got.
    pub fn result(&self, id: &str) -> Option<ToolResult> {
        let matches = |record: CallRecord| record.id == id || record.call_id == id;
        self.0.dispatch.calls.lock().iter().rfind(|(shared, _)| matches(shared.record()))?.1.clone()
    }

    /// Stops the reply: its calls are cancelled and its prompts withdrawn. `run` still gives every call a result.
    pub fn cancel(&self) {
        if self.0.dispatch.chat.engine().operations.creator.is_here() {
            self.0.rounds.lock().stopped.get_or_insert_with(|| CANCELLED.into());
            self.0.dispatch.cancelled.cancel();
        }
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").field("id", &self.id()).field("done", &self.is_done()).finish_non_exhaustive()
    }
}
