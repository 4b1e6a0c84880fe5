//! The public `Chat`: opening one, and beginning each reply with the tools that it offers.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::gate::Gate;
use super::gather::{gather, warm};
use super::ledger::SharedRecord;
use super::mention::AddressedMessage;
use super::offer::Offer;
use super::order::CallOrder;
use super::pin::{AvailableTools, Pinning, RememberedLists};
use super::selection::{ChosenServers, Selection};
use super::state::SavedChat;
use super::{ChatOptions, Mention, Notice, NoticeKind, Reply, ReplyOptions};
use crate::host::Engine;
use crate::operation::{PromptHandler, Waiter, in_place_if};
use crate::pool::Server;
use crate::provider::SentImages;
use crate::{CallRecord, Format, Host, Operation, Result, Start, State, words};

/// One conversation with a model: its servers, its format and what the person has allowed in it.
#[derive(Clone)]
pub struct Chat(pub(super) Arc<Conversation>);

pub(super) struct Conversation {
    host: Host,
    pub(super) id: String,
    pub(super) format: Format,
    pub(super) selection: Selection,
    /// As the app gave it.
    pub(super) pin_tools: Option<bool>,
    pub(super) is_parallel: bool,
    pub(super) gate: Gate,
    pub(super) order: Arc<CallOrder>,
    on_prompt: Option<PromptHandler>,
    pub(super) lists: Mutex<RememberedLists>,
    /// What `tools` last gave a framework.
    pub(super) handed_out: Mutex<Option<Offer>>,
    pub(super) records: Mutex<Vec<Arc<SharedRecord>>>,
    pub(super) sent_images: Mutex<SentImages>,
    /// For each server's id, the connection that the chat's last call went to.
    pub(super) connections_used: Mutex<BTreeMap<String, String>>,
}

impl Host {
    /// Opens a chat, and starts its servers in the background.
    pub fn chat(&self, options: ChatOptions) -> Result<Chat> {
        let saved = match &options.state {
            Some(state) => SavedChat::read(state)?,
            None => SavedChat::blank(),
        };
        let format = options.format.unwrap_or(saved.format);
        let pin_tools = options.pin_tools.or(saved.pin_tools);
        let chat = Chat(Arc::new(Conversation {
            host: self.clone(),
            format,
            lists: Mutex::new(RememberedLists::new(format, Pinning::of(pin_tools, format), saved.pinned_list(format))),
            selection: Selection::from_options(&options, self.engine())?.unwrap_or(saved.selection),
            id: saved.id,
            pin_tools,
            is_parallel: options.parallel.unwrap_or(saved.parallel),
            gate: Gate::new(options.approver || options.on_prompt.is_some()),
            order: Arc::default(),
            on_prompt: options.on_prompt,
            handed_out: Mutex::default(),
            records: Mutex::new(saved.records.into_iter().map(SharedRecord::reopened).collect()),
            sent_images: Mutex::new(saved.images),
            connections_used: Mutex::new(saved.connections),
        }));
        let starts_all = self.engine().options.start == Start::OnChat;
        for server in chat.servers()? {
            if starts_all || server.known_tools().is_none() || server.state().0 == State::Failed {
                server.start();
            }
        }
        Ok(chat)
    }
}

impl Chat {
    /// Stays the same when the chat is saved and reopened.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Begins the reply to a person's message, waiting a while for tools that are not yet known.
    pub fn reply(&self, message: &str) -> Operation<Reply> {
        self.reply_with(message, ReplyOptions::default())
    }

    /// [`reply`](Self::reply) with options of its own.
    pub fn reply_with(&self, message: &str, options: ReplyOptions) -> Operation<Reply> {
        let needed = match self.chosen() {
            Ok(chosen) => self.servers_to_list(&chosen, self.address(&chosen, message).server_id.as_deref()),
            Err(error) => return Operation::ready(Err(error)),
        };
        let chat = self.clone();
        let message = message.to_owned();
        let begin = move || {
            let addressed = chat.address(&chat.chosen()?, &message);
            let (offer, notices) = chat.offer(addressed.server_id.as_deref(), &options)?;
            if options.reset_images {
                *chat.0.sent_images.lock() = SentImages::default();
            }
            Ok(Reply::new(chat, addressed, offer, notices, options))
        };
        let pool = &self.engine().pool;
        // This learns the credentials of new rows, which may mean that a list has to be rendered again.
        pool.mask();
        let is_at_hand =
            |server: &Arc<Server>| !server.is_worth_waiting_for() && server.is_quick_to_render(self.0.format);
        if needed.iter().all(is_at_hand) && pool.knows_stored_credentials() {
            return Operation::ready(begin());
        }
        let chat = self.clone();
        self.start(|_| async move {
            chat.prepare(&needed).await;
            in_place_if(needed.iter().all(|server| server.is_quick_to_render(chat.0.format)), begin).await?
        })
    }

    /// Waits a while for the servers' tools, and for the credentials that their descriptions must not show.
    pub(super) async fn prepare(&self, servers: &[Arc<Server>]) {
        tokio::join!(warm(servers), self.engine().pool.read_stored_credentials());
    }

    /// What `@name` would do to a message, for a composer to show.
    pub fn preview(&self, message: &str) -> Result<Mention> {
        let chosen = self.chosen()?;
        let AddressedMessage { message, server_id, .. } = self.address(&chosen, message);
        Ok(Mention { server: server_id.and_then(|id| chosen.name_of(&id)), message })
    }

    /// Every call of this chat so far, in order.
    pub fn records(&self) -> Vec<CallRecord> {
        self.0.records.lock().iter().map(|shared| shared.record()).collect()
    }

    /// For the bridge: in a forked child, even a getter could wait for a lock that nobody will release.
    pub(crate) fn check_process(&self) -> Result<()> {
        self.engine().operations.creator.check()
    }

    pub(super) fn engine(&self) -> &Arc<Engine> {
        self.0.host.engine()
    }

    /// Starts an operation whose prompts go to the chat's approver.
    pub(super) fn start<T, F>(&self, work: impl FnOnce(Waiter) -> F) -> Operation<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let mut operation = self.engine().operations.start(work);
        operation.on_prompt.clone_from(&self.0.on_prompt);
        operation
    }

    fn chosen(&self) -> Result<ChosenServers> {
        let chosen = self.0.selection.now(self.engine())?;
        Ok(if self.0.format == Format::None { chosen.without_servers() } else { chosen })
    }

    pub(super) fn servers(&self) -> Result<Vec<Arc<Server>>> {
        Ok(self.chosen()?.servers())
    }

    /// Takes `@name` off the message. With a pinned list the model still sees every tool, so there it stays.
    fn address(&self, chosen: &ChosenServers, typed: &str) -> AddressedMessage {
        let (server_id, rest) = chosen.mention(typed).unzip();
        let message = match rest {
            Some(rest) if !self.0.lists.lock().is_pinned() => rest,
            _ => typed,
        };
        AddressedMessage { typed: typed.into(), message: message.into(), server_id }
    }

    /// The servers whose tools a reply needs. `only` is the id of the one that `@name` chose.
    fn servers_to_list(&self, chosen: &ChosenServers, only: Option<&str>) -> Vec<Arc<Server>> {
        let mut servers = chosen.servers();
        if let Some(only) = only
            && !self.0.lists.lock().is_pinned()
        {
            servers.retain(|server| server.listed().id == only);
        }
        servers
    }

    pub(super) fn offer(&self, only: Option<&str>, options: &ReplyOptions) -> Result<(Offer, Vec<Notice>)> {
        let format = self.0.format;
        let engine = self.engine();
        let chosen = self.chosen()?;
        if format == Format::None {
            return Ok((Offer::empty(format), Vec::new()));
        }
        if options.strict
            && let Some(error) = chosen.first_absence()
        {
            return Err(error);
        }
        let mut notices = chosen.notices();
        // A host that is switched off offers not even a pinned list. The pin holds again once it is back on.
        if chosen.is_switched_off() {
            return Ok((Offer::empty(format), notices));
        }
        notices.extend(only.and_then(|id| chosen.why_unusable(id)));
        // The credentials of all rows are learned here, before any description is masked.
        engine.pool.mask();
        let gathered = gather(&self.servers_to_list(&chosen, only), format, options.strict, &mut notices)?;
        let expected = chosen.expected_names();
        let incomplete = (gathered.known_servers < expected.len()).then_some(expected);

        let mut lists = self.0.lists.lock();
        let offer = lists
            .offer(AvailableTools { tools: gathered.tools, incomplete, options, host: &engine.options }, &mut notices);
        if let Some(name) =
            options.app_tools.iter().find(|name| offer.list.definitions().any(|ours| ours.name == **name))
        {
            return Err(words::chat::app_tool_name_taken(name));
        }
        lists.hand_out(&offer.list);
        if offer.list.tools.all.is_empty() && !offer.searchable.all.is_empty() {
            notices.push(Notice::new(NoticeKind::Search, words::chat::tools_by_search(offer.searchable.all.len())));
        }
        Ok((offer, notices))
    }
}

impl fmt::Debug for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chat").field("id", &self.0.id).field("format", &self.0.format).finish_non_exhaustive()
    }
}
