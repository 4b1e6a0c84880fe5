//! A chat, and the beginning of each of its replies.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::gate::Gate;
use super::ledger::Entry;
use super::offer::{self, Offer};
use super::selection::{Chosen, Selection};
use super::state::Saved;
use super::{ChatOptions, Mention, Notice, NoticeKind, Reply, ReplyOptions};
use crate::catalog::OfferedTool;
use crate::digest::fresh_id;
use crate::host::Engine;
use crate::operation::{PromptHandler, Waiter};
use crate::policy::mention;
use crate::pool::Server;
use crate::{CallRecord, Error, Format, Host, Mode, Operation, Result, Start, State};

/// One conversation with a model: its servers, its format and what the person has allowed in it.
#[derive(Clone)]
pub struct Chat(pub(super) Arc<Conversation>);

pub(super) struct Conversation {
    host: Host,
    pub(super) id: String,
    pub(super) format: Format,
    pub(super) selection: Selection,
    pub(super) pin_tools: bool,
    pub(super) gate: Gate,
    on_prompt: Option<PromptHandler>,
    /// The pinned list; or else the last one, which the next reply takes over if nothing has changed.
    pub(super) offer: Mutex<Option<Arc<Offer>>>,
    /// What `tools` last gave a framework.
    pub(super) handed_out: Mutex<Option<Arc<Offer>>>,
    pub(super) records: Mutex<Vec<Arc<Entry>>>,
}

impl Host {
    /// Opens a chat, and starts its servers in the background.
    pub fn chat(&self, options: ChatOptions) -> Result<Chat> {
        let saved = options.state.as_ref().map(Saved::read).transpose()?;
        let format = options.format.or(saved.as_ref().map(|saved| saved.format)).unwrap_or_default();
        let pin_tools =
            options.pin_tools.or(saved.as_ref().map(|saved| saved.pin_tools)).unwrap_or(format.pins_tools());
        let selection =
            Selection::from_options(&options, self.engine())?.or(saved.as_ref().map(|saved| saved.selection.clone()));
        let chat = Chat(Arc::new(Conversation {
            host: self.clone(),
            id: saved.as_ref().map_or_else(fresh_id, |saved| saved.id.clone()),
            format,
            selection: selection.unwrap_or(Selection::Direct { mode: Mode::default(), links: Vec::new() }),
            pin_tools,
            gate: Gate::new(options.approver || options.on_prompt.is_some()),
            on_prompt: options.on_prompt,
            offer: Mutex::new(saved.as_ref().filter(|_| pin_tools).and_then(|saved| saved.pinned_offer(format))),
            handed_out: Mutex::default(),
            records: Mutex::new(saved.map(Saved::into_records).unwrap_or_default()),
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
        let servers = match self.servers() {
            Ok(servers) => servers,
            Err(error) => return Operation::ready(Err(error)),
        };
        let (only, message) = self.narrow(message, &servers);
        let (chat, message, only) = (self.clone(), message.to_owned(), only.map(|server| server.listed().id.clone()));
        let needed: Vec<_> = servers.into_iter().filter(|server| self.lists(server, only.as_deref())).collect();
        let is_warm = needed.iter().all(|server| server.known_tools().is_some());
        let begin = move || {
            let (offer, notices) = chat.offer(only.as_deref(), &options)?;
            Ok(Reply::new(chat, message, offer, only, notices, options))
        };
        if is_warm {
            return Operation::ready(begin());
        }
        let host = self.engine().options.clone();
        self.start(|_| async move {
            offer::warm(&needed, &host).await;
            begin()
        })
    }

    /// What `@name` would do to a message, for a composer to show.
    pub fn preview(&self, message: &str) -> Result<Mention> {
        let servers = self.servers()?;
        let (server, message) = self.narrow(message, &servers);
        Ok(Mention { server: server.map(|server| server.context.name.clone()), message: message.into() })
    }

    /// Every call of this chat so far, in order.
    pub fn records(&self) -> Vec<CallRecord> {
        self.0.records.lock().iter().map(|entry| entry.record()).collect()
    }

    /// For the bridge: in a forked child, even a getter could wait for a lock that nobody will release.
    pub(crate) fn check_process(&self) -> Result<()> {
        self.engine().operations.birthplace.check()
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

    pub(super) fn servers(&self) -> Result<Vec<Arc<Server>>> {
        Ok(self.servers_of(&self.0.selection.now(self.engine())?))
    }

    fn servers_of(&self, chosen: &Chosen) -> Vec<Arc<Server>> {
        if self.0.format == Format::None { Vec::new() } else { chosen.servers() }
    }

    /// With a pinned list the model still sees every tool, so it has to see the handle too.
    fn narrow<'s, 'm>(&self, message: &'m str, servers: &'s [Arc<Server>]) -> (Option<&'s Arc<Server>>, &'m str) {
        match mention(message, servers.iter().map(|server| server.context.name.as_str())) {
            Some((place, rest)) => (Some(&servers[place]), if self.0.pin_tools { message } else { rest }),
            None => (None, message),
        }
    }

    /// Whether a reply that is narrowed to `only` lists the server's tools.
    fn lists(&self, server: &Server, only: Option<&str>) -> bool {
        self.0.pin_tools || only.is_none_or(|id| server.listed().id == id)
    }

    pub(super) fn offer(&self, only: Option<&str>, options: &ReplyOptions) -> Result<(Arc<Offer>, Vec<Notice>)> {
        let Conversation { format, pin_tools, .. } = *self.0;
        let chosen = self.0.selection.now(self.engine())?;
        if let Some(error) = chosen.first_absence().filter(|_| options.strict && format != Format::None) {
            return Err(error);
        }
        let mut notices = if format == Format::None { Vec::new() } else { chosen.notices() };
        // The switch is stronger than a pin, which holds again once it is back on.
        if chosen.is_switched_off() {
            return Ok((Arc::new(Offer::new(format, Vec::new(), false)), notices));
        }
        let servers: Vec<_> = self.servers_of(&chosen).into_iter().filter(|server| self.lists(server, only)).collect();
        let tools = offer::gather(&servers, format, options.strict, &mut notices)?;
        let by_search = Offer::needs_search(format, &tools, options);

        let mut last = self.0.offer.lock();
        let offer = match last.clone() {
            Some(last)
                if last.search.is_some() == by_search
                    && last.tools.iter().map(Arc::as_ptr).eq(tools.iter().map(Arc::as_ptr)) =>
            {
                last
            }
            Some(pinned) if pin_tools => {
                notices.extend(waiting_changes(&pinned, &tools));
                pinned
            }
            _ => last.insert(Arc::new(Offer::new(format, tools, by_search))).clone(),
        };
        if let Some(name) = options.app_tools.iter().find(|name| offer.listed().any(|ours| ours.name == **name)) {
            return Err(Error::invalid(format!("the app's tool `{name}` has the name of an MCP tool"))
                .with_hint("Rename it, or set `tool_prefix`."));
        }
        if offer.search.is_some() {
            let message =
                format!("{} tools are too many to send, so the model finds them by search.", offer.tools.len());
            notices.push(Notice { kind: NoticeKind::Search, server: None, message });
        }
        Ok((offer, notices))
    }
}

fn waiting_changes(pinned: &Offer, current: &[Arc<OfferedTool>]) -> Vec<Notice> {
    let known: HashSet<_> = pinned.tools.iter().map(|tool| &tool.definition.json).collect();
    let changed = current.iter().filter(|tool| !known.contains(&tool.definition.json));
    let servers: BTreeSet<_> = changed.map(|tool| tool.server.as_str()).collect();
    let phrase = "its new or changed tools wait for a new chat, because this one keeps its first list";
    servers.into_iter().map(|server| Notice::about(NoticeKind::Pinned, server, phrase)).collect()
}

impl fmt::Debug for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chat").field("id", &self.0.id).field("format", &self.0.format).finish_non_exhaustive()
    }
}
