//! Calls a tool for `host` and `chat`, and checks its result against the tool's definition.

use std::sync::Arc;

use super::Server;
use crate::connection::{Caller, Connection, ProgressSink};
use crate::operation::{Waiter, in_place_if};
use crate::provider::{check_against, is_quick_to_check};
use crate::words::Phrase;
use crate::{CallOptions, Error, Json, Result, Tool, ToolResult, words};

const INVALID_PARAMS: i64 = rmcp::model::ErrorCode::INVALID_PARAMS.0 as i64;

impl Server {
    pub(crate) async fn call_tool(
        self: &Arc<Self>,
        name: &str,
        arguments: &Json,
        options: &CallOptions,
        waiter: &Waiter,
    ) -> Result<ToolResult> {
        let call = || {
            self.with_connection(|lease| async move {
                self.call_tool_on(&lease, name, arguments, options, waiter, None).await
            })
        };
        match call().await {
            Err(error) if error.rests_on_old_schema() => Box::pin(call()).await,
            outcome => outcome,
        }
    }

    /// On this connection and no other, and under the definition that is known now.
    pub(crate) async fn call_tool_on(
        &self,
        connection: &Connection,
        name: &str,
        arguments: &Json,
        options: &CallOptions,
        waiter: &Waiter,
        sink: Option<ProgressSink>,
    ) -> Result<ToolResult> {
        let host = &self.context.options;
        let caller = Caller::new(waiter.clone(), &self.context, options.timeout, sink);
        let catalog = self.known_tools();
        let tool = catalog.as_ref().and_then(|catalog| catalog.tool(name));
        let call = async {
            let outcome = connection.call_tool(name, tool, arguments, &caller).await;
            if outcome.as_ref().is_err_and(Error::rests_on_old_schema) {
                Box::pin(self.list_tools(connection, true)).await?;
            }
            outcome
        };
        let result = caller.within_deadline(call).await;
        let tools = catalog.as_deref().unwrap_or_default();
        let result = result.map_err(|error| match (error.code(), tool) {
            (Some(INVALID_PARAMS), None) => error.advise(unlisted_tool_hint(name, tools)),
            _ => error,
        })?;
        let checked = match ToolResult::read(result) {
            Ok(result) if options.check_output.unwrap_or(host.check_output) => {
                Box::pin(self.check_output(tool, result)).await
            }
            read => read,
        };
        checked.map_err(|error| error.with_may_have_run(true))
    }

    async fn check_output(&self, tool: Option<&Tool>, result: ToolResult) -> Result<ToolResult> {
        if result.is_error() {
            return Ok(result);
        }
        let Some(schema) = tool.and_then(Tool::output_schema) else { return Ok(result) };
        if !cfg!(feature = "schema-checks") {
            return Err(words::common::feature_off("schema-checks"));
        }
        let Some(structured) = result.structured() else {
            return Err(Error::server_bug(words::pool::output_missing()));
        };
        let is_quick = is_quick_to_check(schema.as_str(), structured.as_str());
        match in_place_if(is_quick, move || check_against(&schema, &structured)).await? {
            Ok(()) => Ok(result),
            Err(reason) => Err(Error::server_bug(words::pool::output_mismatch(self.context.excerpt(&reason)))),
        }
    }
}

/// Says that the tool is not listed, and makes the same suggestion as [`Error::not_found`].
fn unlisted_tool_hint(name: &str, tools: &[Tool]) -> Phrase {
    let unknown = Error::not_found("tool", name, tools.iter().map(Tool::name));
    if let Some(nearest) = unknown.parameters().get("nearest") {
        words::pool::unlisted_tool_did_you_mean(name, nearest)
    } else if let Some(known) = unknown.parameters().get("known") {
        words::pool::unlisted_tool_there_are(name, known)
    } else if tools.is_empty() {
        words::pool::unlisted_tool_none_yet(name)
    } else {
        words::pool::unlisted_tool_check_the_name(name, tools.len())
    }
}
