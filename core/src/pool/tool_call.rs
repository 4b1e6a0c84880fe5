//! Calling a tool, with what its definition asks of the call and of the result.

use std::sync::Arc;

use super::Server;
use crate::connection::{Caller, Connection, ProgressSink};
use crate::operation::Waiter;
use crate::provider::check_against;
use crate::{CallOptions, Error, Json, Result, Tool, ToolResult};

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
        let caller = Caller::new(waiter.clone(), host, options.timeout, sink);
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
            (Some(INVALID_PARAMS), None) => {
                let unknown = Error::not_found("tool", name, tools.iter().map(Tool::name));
                error.with_hint(format!("It lists no tool `{name}`. {}", unknown.hint().unwrap_or_default()))
            }
            _ => error,
        })?;
        let result =
            ToolResult::read(result).and_then(|result| match options.check_output.unwrap_or(host.check_output) {
                true => self.check_output(tool, result),
                false => Ok(result),
            });
        result.map_err(|error| error.with_may_have_run(true))
    }

    fn check_output(&self, tool: Option<&Tool>, result: ToolResult) -> Result<ToolResult> {
        let Some(schema) = tool.and_then(Tool::output_schema).filter(|_| !result.is_error()) else { return Ok(result) };
        let structured = result.structured().ok_or("there is none".to_owned());
        let why = structured.and_then(|structured| check_against(&schema, &structured)).err();
        why.map_or(Ok(result), |why| {
            Err(Error::protocol(format!(
                "the structured result does not fit the tool's `outputSchema`: {}",
                self.context.excerpt(&why)
            )))
        })
    }
}
