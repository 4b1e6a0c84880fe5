//! Decides whether a model's call may run, asks the person if need be, and keeps the answers. `Attempt` calls it.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::dispatch::Dispatch;
use super::outcome::Failure;
use super::{Notice, NoticeKind};
use crate::catalog::OfferedTool;
use crate::operation::{Waiter, blocking};
use crate::policy::{Consent, Verdict, decide, visible_json, visible_name};
use crate::pool::Server;
use crate::provider::clipped;
use crate::settings::{Listed, Scope};
use crate::timing::locks::SharedLock;
use crate::{Answer, Json, Question, words};

const LONGEST_REASON: usize = 2000;

/// What the person has said in one chat.
pub(super) struct Gate {
    has_approver: bool,
    /// What is allowed for the rest of the chat: one tool of a server, or with `None` all of them.
    grants: Mutex<HashSet<(Grantee, Option<String>)>>,
    /// Held from before a prompt until its answer is in force, so that the answer covers the calls that wait.
    pub(super) approval_turn: tokio::sync::Mutex<()>,
    /// Held while any prompt of the chat is open, a server's form too.
    pub(super) prompt_turn: SharedLock,
}

/// A server as it was when the person said yes. The yes does not outlast a change of its trust or of what it runs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Grantee {
    server_id: String,
    trust_period: u64,
    identity: String,
}

impl Grantee {
    fn of(server: &Server) -> Option<Self> {
        let listed = server.listed();
        let identity = server.known_identity()?;
        Some(Self { server_id: listed.id.clone(), trust_period: listed.trust_period, identity })
    }
}

impl Gate {
    pub(super) fn new(has_approver: bool) -> Self {
        Self {
            has_approver,
            grants: Mutex::default(),
            approval_turn: Default::default(),
            prompt_turn: SharedLock::default(),
        }
    }
}

fn verdict(listed: &Listed, tool: &str, consent: Consent) -> Verdict {
    decide(listed.row.trust, listed.tool_trust(tool), consent)
}

/// Whether the settings leave the tool to the person.
pub(super) fn needs_consent(server: &Server, tool: &str) -> bool {
    verdict(&server.listed(), tool, Consent::default()) != Verdict::Allow
}

impl Dispatch {
    /// The tool's server, if the settings let this reply use the tool at all.
    pub(super) fn server_for(&self, tool: &OfferedTool) -> Result<Arc<Server>, Failure> {
        let refused = |why: &str| Failure::Refused(format!("This tool cannot be used: {why}."));
        if self.only.as_ref().is_some_and(|only| *only != tool.server_id) {
            return Err(refused("the user addressed this message to another server"));
        }
        let server = self.chat.0.selection.now(self.chat.engine()).and_then(|chosen| chosen.server(&tool.server_id));
        let server = server.map_err(|error| refused(error.cause()))?;
        if !server.listed().allows_tool(tool.tool.name()) {
            return Err(refused("the user's settings forbid it"));
        }
        Ok(server)
    }

    /// By the settings and answers as they are now. `allowed_once` is whom this very call was allowed for. Stored
    /// answers count only with `live_fingerprint`, that of the tool as the running server lists it.
    pub(super) fn judge(
        &self,
        server: &Server,
        tool: &str,
        allowed_once: Option<&Grantee>,
        live_fingerprint: Option<&str>,
    ) -> Verdict {
        let listed = server.listed();
        let mut consent = Consent::default();
        if needs_consent(server, tool)
            && let Some(grantee) = Grantee::of(server)
        {
            let engine = self.chat.engine();
            if let Some(live) = live_fingerprint {
                if engine.store.learn_identity(&listed, &grantee.identity) {
                    engine.write_amended_answers();
                }
                (consent.always_tool, consent.always) = engine.store.recall(&listed, &grantee.identity, tool, live);
            }
            let grants = self.chat.0.gate.grants.lock();
            consent.once = allowed_once == Some(&grantee);
            consent.chat_tool = grants.contains(&(grantee.clone(), Some(tool.into())));
            consent.chat = grants.contains(&(grantee, None));
        }
        verdict(&listed, tool, consent)
    }

    pub(super) fn refuse_without_approver(&self, tool: &OfferedTool) -> Result<(), Failure> {
        if self.chat.0.gate.has_approver {
            return Ok(());
        }
        self.notice(Notice::about(NoticeKind::Approval, &tool.server, words::chat::no_approver()));
        Err(Failure::Refused("This call needs the user's approval, and nobody can be asked.".into()))
    }

    /// Asks the person, and puts the answer in force. Gives whom the call is now allowed for, which is nobody if the
    /// server's trust changed meanwhile.
    pub(super) async fn ask(
        &self,
        server: &Arc<Server>,
        tool: &OfferedTool,
        arguments: &Json,
        reason: Option<&str>,
        waiter: &Waiter,
    ) -> Result<Option<Grantee>, Failure> {
        let listed = server.listed();
        let grantee = Grantee::of(server);
        let name = tool.tool.name();
        // A stored answer covers what was listed when the person was asked.
        let catalog = server.known_tools();
        let current = catalog.as_ref().and_then(|catalog| catalog.tool(name)).unwrap_or(&tool.tool).clone();
        let hints = current.annotations().map(|hints| self.chat.engine().pool.mask().json(&hints));
        let question = Question::Approval {
            tool: visible_name(name).into(),
            arguments: arguments.clone(),
            annotations: hints
                .filter(|hints| hints.flaw().is_none())
                .map(|hints| hints.with_texts(&visible_name))
                .map(visible_json),
            reason: reason.map(Into::into),
        };
        tracing::debug!(server = %listed.name, reason, "the person is asked about a call");
        let asking = waiter.ask(&listed.name, listed.title(), question, server.context.options.prompt_timeout);
        let answer = server.context.stopped.run_until_cancelled(asking).await;
        // A cancellation from before the answer must win, and it is only noticed between polls.
        tokio::task::yield_now().await;

        let is_same_server = Arc::ptr_eq(&self.server_for(tool)?, server);
        let answer = match answer {
            Some(answer) if is_same_server => answer,
            _ => return Err(Failure::Refused("The server's settings changed while the user was asked.".into())),
        };
        let (only_tool, is_stored) = match answer {
            Answer::Once => return Ok(grantee),
            Answer::ChatTool => (Some(name.to_owned()), false),
            Answer::Chat => (None, false),
            Answer::AlwaysTool => (Some(name.to_owned()), true),
            Answer::Always => (None, true),
            Answer::DenyBecause(why) if !why.trim().is_empty() => {
                let why = clipped(why.trim(), LONGEST_REASON);
                return Err(Failure::Refused(format!("The user did not allow this call, and says: {why}")));
            }
            _ => return Err(Failure::Refused("The user did not allow this call.".into())),
        };
        let Some(grantee) = grantee else { return Ok(None) };
        if Grantee::of(server).as_ref() != Some(&grantee) {
            tracing::debug!(server = %listed.name, "an answer is void, because the server changed while it was given");
            return Ok(None);
        }
        if is_stored && let Some(catalog) = catalog {
            let engine = self.chat.engine().clone();
            let identity = grantee.identity.clone();
            let is_for_tool = only_tool.is_some();
            let stored = blocking(move || {
                let scope = if is_for_tool { Scope::Tool(&current) } else { Scope::Server(&catalog) };
                engine.remember(&listed, &identity, scope)
            });
            let Err(error) = stored.await else { return Ok(Some(grantee)) };
            tracing::debug!(server = %tool.server, %error, "an answer could not be stored");
            let phrase = words::chat::answer_not_stored(&error);
            self.notice(Notice::about(NoticeKind::Approval, &tool.server, phrase).caused_by(&error));
        }
        self.chat.0.gate.grants.lock().insert((grantee.clone(), only_tool));
        Ok(Some(grantee))
    }
}
