//! A chat, and the beginning of each of its replies.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::gate::Gate;
use super::gather::{gather, warm};
use super::ledger::Entry;
use super::offer::Offer;
use super::order::Queue;
use super::pin::{Lists, Pinning, Stock};
use super::selection::{Chosen, Selection};
use super::state::Saved;
use super::{ChatOptions, Mention, Notice, NoticeKind, Reply, ReplyOptions};
use crate::host::Engine;
use crate::operation::{PromptHandler, Waiter, in_place_if};
use crate::pool::Server;
use crate::provider::SentImages;
use crate::{CallRecord, Error, Format, Host, Operation, Result, Start, State};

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
    pub(super) queue: Arc<Queue>,
    on_prompt: Option<PromptHandler>,
    pub(super) lists: Mutex<Lists>,
    /// What `tools` last gave a framework.
    pub(super) handed_out: Mutex<Option<Offer>>,
    pub(super) records: Mutex<Vec<Arc<Entry>>>,
    pub(super) sent_images: Mutex<SentImages>,
    /// For each server's id, the connection that the chat's last call went to.
    pub(super) connections_used: Mutex<BTreeMap<String, String>>,
}

/// A message, and the server that its `@name` chose.
pub(super) struct Addressed {
    pub(super) typed: String,
    /// What the model gets.
    pub(super) message: String,
    pub(super) server_id: Option<String>,
}

impl Host {
    /// Opens a chat, and starts its servers in the background.
    pub fn chat(&self, options: ChatOptions) -> Result<Chat> {
        let saved = options.state.as_ref().map_or_else(|| Ok(Saved::blank()), Saved::read)?;
        let (format, pin_tools) = (options.format.unwrap_or(saved.format), options.pin_tools.or(saved.pin_tools));
        let chat = Chat(Arc::new(Conversation {
            host: self.clone(),
            format,
            lists: Mutex::new(Lists::new(format, Pinning::of(pin_tools, format), saved.pinned_list(format))),
            selection: Selection::from_options(&options, self.engine())?.unwrap_or(saved.selection),
            id: saved.id,
            pin_tools,
            is_parallel: options.parallel.unwrap_or(saved.parallel),
            gate: Gate::new(options.approver || options.on_prompt.is_some()),
            queue: Arc::default(),
            on_prompt: options.on_prompt,
            handed_out: Mutex::default(),
            records: Mutex::new(saved.records.into_iter().map(Entry::reopened).collect()),
            sent_images: Mutex::new(saved.images),
            connections_used: Mutex::new(saved.connections),
        }));
        let eager = self.engine().options.start == Start::OnChat;
        let is_due =
            |server: &&Arc<Server>| eager || server.known_tools().is_none() || server.state().0 == State::Failed;
        chat.servers()?.iter().filter(is_due).for_each(Server::start);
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
        let (chat, message) = (self.clone(), message.to_owned());
        let begin = move || {
            let addressed = chat.address(&chat.chosen()?, &message);
            let (offer, notices) = chat.offer(addressed.server_id.as_deref(), &options)?;
            if options.reset_images {
                *chat.0.sent_images.lock() = SentImages::default();
            }
            Ok(Reply::new(chat, addressed, offer, notices, options))
        };
        let pool = &self.engine().pool;
        // Learning the credentials of new rows comes first, since that changes what has to be rendered.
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
        let Addressed { message, server_id, .. } = self.address(&chosen, message);
        Ok(Mention { server: server_id.and_then(|id| chosen.name_of(&id)), message })
    }

    /// Every call of this chat so far, in order.
    pub fn records(&self) -> Vec<CallRecord> {
        self.0.records.lock().iter().map(|entry| entry.record()).collect()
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

    fn chosen(&self) -> Result<Chosen> {
        let chosen = self.0.selection.now(self.engine())?;
        Ok(if self.0.format == Format::None { chosen.without_servers() } else { chosen })
    }

    pub(super) fn servers(&self) -> Result<Vec<Arc<Server>>> {
        Ok(self.chosen()?.servers())
    }

    /// With a pinned list the model still sees every tool, so it has to see the handle too.
    fn address(&self, chosen: &Chosen, typed: &str) -> Addressed {
        let (server_id, rest) = chosen.mention(typed).unzip();
        let message = rest.filter(|_| !self.0.lists.lock().is_pinned()).unwrap_or(typed);
        Addressed { typed: typed.into(), message: message.into(), server_id }
    }

    /// Those whose tools a reply that is narrowed to `only` gathers.
    fn servers_to_list(&self, chosen: &Chosen, only: Option<&str>) -> Vec<Arc<Server>> {
        let mut servers = chosen.servers();
        if let Some(only) = only.filter(|_| !self.0.lists.lock().is_pinned()) {
            servers.retain(|server| server.listed().id == only);
        }
        servers
    }

    pub(super) fn offer(&self, only: Option<&str>, options: &ReplyOptions) -> Result<(Offer, Vec<Notice>)> {
        let (format, engine, chosen) = (self.0.format, self.engine(), self.chosen()?);
        if format == Format::None {
            return Ok((Offer::empty(format), Vec::new()));
        }
        if let Some(error) = chosen.first_absence().filter(|_| options.strict) {
            return Err(error);
        }
        let mut notices = chosen.notices();
        // The switch is stronger than a pin, which holds again once it is back on.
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
        let offer =
            lists.offer(Stock { tools: gathered.tools, incomplete, options, host: &engine.options }, &mut notices);
        if let Some(name) =
            options.app_tools.iter().find(|name| offer.list.definitions().any(|ours| ours.name == **name))
        {
            return Err(Error::invalid(format!("the app's tool `{name}` has the name of an MCP tool"))
                .with_hint("Rename it, or set `tool_prefix`."));
        }
        lists.hand_out(&offer.list);
        if offer.list.tools.all.is_empty() && !offer.searchable.all.is_empty() {
            let message =
                format!("The list lacks {} tools, so the model finds them by search.", offer.searchable.all.len());
            notices.push(Notice { kind: NoticeKind::Search, server: None, message });
        }
        Ok((offer, notices))
    }
}

impl fmt::Debug for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chat").field("id", &self.0.id).field("format", &self.0.format).finish_non_exhaustive()
    }
}
