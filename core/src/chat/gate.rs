//! Trust in action: whether a model's call may run, asking the person if need be.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::dispatch::{Dispatch, Failure};
use super::ledger::Ledger;
use super::{Notice, NoticeKind};
use crate::catalog::OfferedTool;
use crate::operation::{Waiter, blocking};
use crate::options::FOREVER;
use crate::policy::{Remembered, Verdict, decide};
use crate::pool::Server;
use crate::settings::Listed;
use crate::turns::Turns;
use crate::{Answer, CallState, Json, Question, Trust};

/// What the person has said in one chat.
pub(super) struct Gate {
    has_approver: bool,
    /// Each server's id, with the target that it had at the time.
    grants: Mutex<HashSet<(String, String)>>,
    /// One prompt at a time for each server.
    turns: Turns,
}

impl Gate {
    pub(super) fn new(has_approver: bool) -> Self {
        Self { has_approver, grants: Mutex::default(), turns: Turns::default() }
    }

    fn has_granted(&self, server: &Listed) -> bool {
        server.row.trust == Trust::Ask && self.grants.lock().contains(&(server.id.clone(), server.target()))
    }

    fn grant(&self, server: &Listed) {
        self.grants.lock().insert((server.id.clone(), server.target()));
    }
}

const DENIED: &str = "The user did not allow this call.";

impl Dispatch {
    /// The server to call, once the settings and the person allow it.
    pub(super) async fn admit(
        &self,
        tool: &OfferedTool,
        arguments: &Json,
        ledger: &mut Ledger,
        waiter: &Waiter,
    ) -> Result<Arc<Server>, Failure> {
        let gate = &self.chat.0.gate;
        let (server, verdict) = self.judge(tool, ledger).await?;
        if verdict == Verdict::Allow {
            return Ok(server);
        }
        if !gate.has_approver {
            let phrase = "a call was refused because the chat has no approver; give it one, or set the server's trust to `always`";
            self.notice(Notice::about(NoticeKind::Approval, &tool.server, phrase));
            return Err(Failure::Refused("This call needs the user's approval, and nobody can be asked.".into()));
        }
        ledger.enter(CallState::Waiting);
        let turn = gate.turns.of(&tool.server_id);
        let _turn = turn.lock().await;
        // The answer to an earlier prompt may cover this call.
        let (server, Verdict::Ask(reason)) = self.judge(tool, ledger).await? else { return self.server_for(tool) };

        let asked_about = server.listed();
        let question = Question::Approval {
            tool: tool.tool.name().into(),
            arguments: arguments.clone(),
            annotations: tool.tool.annotations(),
            reason: reason.map(Into::into),
        };
        // What `always` would cover is what was listed when the person was asked.
        let shown = server.known_tools();
        let patience = server.context.options.prompt_timeout.unwrap_or(FOREVER);
        let asking = tokio::time::timeout(patience, waiter.ask(&asked_about.name, asked_about.title(), question));
        let answer = server.context.stopped.run_until_cancelled(asking).await;
        // A cancellation from before the answer must win, and it is only noticed between polls.
        tokio::task::yield_now().await;

        let server = self.server_for(tool)?;
        if answer.is_none() || server.listed().target() != asked_about.target() {
            return Err(Failure::Refused("The server's settings changed while the user was asked.".into()));
        }
        match (answer.and_then(Result::ok), shown) {
            (Some(Answer::Chat), _) | (Some(Answer::Always), None) => gate.grant(&asked_about),
            (Some(Answer::Always), Some(tools)) => {
                let (engine, listed) = (self.chat.engine().clone(), asked_about.clone());
                if let Err(error) = blocking(move || engine.store.remember(&listed, &tools)).await {
                    let phrase = format!("`always` holds for this chat only: {error}");
                    self.notice(Notice::about(NoticeKind::Approval, &tool.server, phrase));
                    gate.grant(&asked_about);
                }
            }
            _ => return Err(Failure::Refused(DENIED.into())),
        }
        Ok(server)
    }

    /// `Allow` or `Ask`, by the settings as they are now.
    async fn judge(&self, tool: &OfferedTool, ledger: &mut Ledger) -> Result<(Arc<Server>, Verdict), Failure> {
        let (server, store) = (self.server_for(tool)?, &self.chat.engine().store);
        let listed = server.listed();
        let granted = self.chat.0.gate.has_granted(&listed);
        let mut remembered = Remembered::Nothing;
        if listed.row.trust == Trust::Ask && !granted && store.has_answer(&listed) {
            if !server.is_ready() {
                ledger.enter(CallState::Running);
            }
            let live = server.live_tools(false).await?;
            remembered = store.recall(&listed, live.tool(tool.tool.name()).ok_or_else(Failure::gone)?);
        }
        // Again, because the listing may have had to wait for a start.
        let server = self.server_for(tool)?;
        let verdict = decide(server.listed().row.trust, granted, remembered);
        Ok((server, verdict))
    }

    /// The tool's server, if the settings let this reply use the tool at all.
    pub(super) fn server_for(&self, tool: &OfferedTool) -> Result<Arc<Server>, Failure> {
        let refused = |why: &str| Failure::Refused(format!("This tool cannot be used: {why}."));
        if self.only.as_ref().is_some_and(|only| *only != tool.server_id) {
            return Err(refused("the user addressed this message to another server"));
        }
        let server = self.chat.0.selection.now(self.chat.engine()).and_then(|chosen| chosen.server(&tool.server_id));
        let server = server.map_err(|error| refused(error.cause()))?;
        let listed = server.listed();
        if decide(listed.row.trust, false, Remembered::Nothing) == Verdict::Refuse
            || !listed.allows_tool(tool.tool.name())
        {
            return Err(refused("the user's settings forbid it"));
        }
        Ok(server)
    }
}
