//! Takes one call to a server's tool through its checks, its turn and its approval, and sends it. `Dispatch` runs it.

use std::sync::Arc;

use super::dispatch::Dispatch;
use super::gate::{Grantee, needs_consent};
use super::ledger::Ledger;
use super::order::PlaceInOrder;
use super::outcome::Failure;
use super::{Notice, NoticeKind};
use crate::catalog::OfferedTool;
use crate::connection::Connection;
use crate::operation::{Waiter, in_place_if, sized};
use crate::policy::Verdict;
use crate::pool::{Lease, Server};
use crate::settings::fingerprint;
use crate::{CallState, Json, ToolResult, words};

pub(super) struct Attempt<'a> {
    pub(super) dispatch: &'a Dispatch,
    pub(super) tool: &'a Arc<OfferedTool>,
    pub(super) place: &'a mut PlaceInOrder,
    pub(super) ledger: &'a mut Ledger,
    pub(super) waiter: &'a Waiter,
    /// Gets what the model must read before the result.
    pub(super) preface: &'a mut String,
}

/// What to do next, given the settings, the person's answers and the server's tools.
enum Step<'s> {
    Send(Lease<'s>),
    Ask(Option<&'static str>),
    /// The settings changed while the server started.
    LookAgain,
}

impl Attempt<'_> {
    pub(super) async fn run(mut self, arguments: String) -> Result<ToolResult, Failure> {
        let (dispatch, tool) = (self.dispatch, self.tool);
        let first_server = dispatch.server_for(tool)?;
        // The server must not be stopped as idle while the call waits for its turn or for the person.
        let _in_use = first_server.in_use();
        let is_quick = tool.definition.is_quick_to_check(&arguments);
        let checked = tool.clone();
        let arguments = in_place_if(is_quick, move || checked.definition.arguments(&arguments)).await?;
        let arguments = arguments.map_err(Failure::Mistake)?;
        let pool = &dispatch.chat.engine().pool;
        pool.read_stored_credentials().await;
        self.ledger.set_arguments(&arguments, &pool.mask());
        if self.place.has_to_wait() {
            self.ledger.enter(CallState::Waiting);
        }
        self.place.turn().await?;

        let mut allowed_once = None;
        match self.admit_and_send(&arguments, &mut allowed_once).await {
            // The tool's definition may have changed, so the call is judged anew.
            Err(Failure::Error(error)) if error.never_arrived() || error.rests_on_old_schema() => {
                tracing::debug!(server = %tool.server, %error, "a call that did not run is tried again");
                self.admit_and_send(&arguments, &mut allowed_once).await
            }
            outcome => outcome,
        }
    }

    async fn admit_and_send(
        &mut self,
        arguments: &Json,
        allowed_once: &mut Option<Grantee>,
    ) -> Result<ToolResult, Failure> {
        let (dispatch, tool) = (self.dispatch, self.tool);
        let mut approval_turn = None;
        loop {
            let server = dispatch.server_for(tool)?;
            let _in_use = server.in_use();
            match self.next_step(&server, allowed_once.as_ref()).await? {
                Step::Send(lease) => {
                    drop(approval_turn);
                    return self.send(&server, &lease, arguments).await;
                }
                Step::LookAgain => {}
                // The answer to an earlier prompt may cover this call, so it looks again once it has the turn.
                Step::Ask(_) if approval_turn.is_none() => {
                    dispatch.refuse_without_approver(tool)?;
                    self.ledger.enter(CallState::Waiting);
                    self.place.turn_to_ask().await;
                    approval_turn = Some(dispatch.chat.0.gate.approval_turn.lock().await);
                }
                Step::Ask(reason) => {
                    self.ledger.enter(CallState::Waiting);
                    *allowed_once = dispatch.ask(&server, tool, arguments, reason, self.waiter).await?;
                    approval_turn = None;
                }
            }
        }
    }

    /// Nothing is awaited between the last verdict and the sending, since a start can take minutes in which the
    /// settings change.
    async fn next_step<'s>(
        &mut self,
        server: &'s Arc<Server>,
        allowed_once: Option<&Grantee>,
    ) -> Result<Step<'s>, Failure> {
        let dispatch = self.dispatch;
        let name = self.tool.tool.name();
        if needs_consent(server, name) {
            server.identity().await?;
        }
        let verdict = dispatch.judge(server, name, allowed_once, None);
        let rests_on_stored_answer = verdict != Verdict::Allow;
        match verdict {
            Verdict::Allow => self.place.decided(),
            Verdict::Ask(reason) if !dispatch.chat.engine().store.has_answer(&server.listed()) => {
                return Ok(Step::Ask(reason));
            }
            Verdict::Ask(_) | Verdict::Refuse => {}
        }
        if !server.is_ready() {
            self.ledger.enter(CallState::Running);
        }
        let lease = server.lease().await?;
        let catalog = if rests_on_stored_answer { Some(server.tools_on(&lease).await?) } else { server.known_tools() };
        let live = catalog.as_ref().and_then(|catalog| catalog.tool(name)).filter(|live| live.is_for_models());
        let live_fingerprint = match live {
            Some(live) if rests_on_stored_answer => {
                let live = live.clone();
                Some(sized(live.json().as_str().len(), move || fingerprint(&live)).await?)
            }
            _ => None,
        };
        if !Arc::ptr_eq(&dispatch.server_for(self.tool)?, server) {
            return Ok(Step::LookAgain);
        }
        if live.is_none() {
            return Err(Failure::Mistake("The server no longer has this tool.".into()));
        }
        Ok(match dispatch.judge(server, name, allowed_once, live_fingerprint.as_deref()) {
            // The settings have changed, and a stored answer may cover the call now.
            Verdict::Ask(_) if live_fingerprint.is_none() => Step::LookAgain,
            Verdict::Allow => Step::Send(lease),
            Verdict::Ask(reason) => Step::Ask(reason),
            Verdict::Refuse => Step::LookAgain,
        })
    }

    async fn send(
        &mut self,
        server: &Server,
        connection: &Connection,
        arguments: &Json,
    ) -> Result<ToolResult, Failure> {
        self.place.decided();
        self.ledger.enter(CallState::Running);
        self.tell_if_restarted(connection);
        let options = &self.dispatch.call_options;
        let sink = Some(self.ledger.progress_sink());
        self.place.is_outcome_unknown = true;
        let outcome =
            server.call_tool_on(connection, self.tool.tool.name(), arguments, options, self.waiter, sink).await;
        self.place.is_outcome_unknown = outcome.as_ref().is_err_and(crate::Error::is_outcome_unknown);
        Ok(outcome?)
    }

    fn tell_if_restarted(&mut self, connection: &Connection) {
        let OfferedTool { server_id, server, .. } = &**self.tool;
        let last = self.dispatch.chat.0.connections_used.lock().insert(server_id.clone(), connection.id.clone());
        if connection.holds_state() && last.is_some_and(|last| last != connection.id) {
            *self.preface = format!(
                "[Server `{server}` has started anew since your last call to it. What it kept only in memory, such as \
                 an open page or session, is gone.]\n"
            );
            self.dispatch.notice(Notice::about(NoticeKind::Restarted, server, words::chat::server_restarted()));
        }
    }
}
