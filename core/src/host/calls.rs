//! The host's methods for the app's own use of a server's tools. These calls need no approval.

use super::Host;
use crate::operation::blocking;
use crate::{Answer, CallOptions, Catalog, Json, Operation, Result, ServerInfo, ToolResult, words};

impl Host {
    /// A server's tools. If they are known, this neither waits nor starts the server.
    pub fn list_tools(&self, server: &str) -> Operation<Catalog> {
        let known = self.engine().roster().and_then(|roster| roster.server(server)).map(|server| server.warm_tools());
        match known {
            Ok(Some(catalog)) => Operation::ready(Ok(catalog)),
            Ok(None) => self.live_tools(server, false),
            Err(error) => Operation::ready(Err(error)),
        }
    }

    /// Asks the server for its tools again.
    pub fn refresh_tools(&self, server: &str) -> Operation<Catalog> {
        self.live_tools(server, true)
    }

    fn live_tools(&self, server: &str, refresh: bool) -> Operation<Catalog> {
        self.engine().on_server(server, |server, _| async move { server.live_tools(refresh).await })
    }

    /// Calls a tool, starting its server if need be. `arguments` is a JSON object, or `null` for none.
    pub fn call(&self, server: &str, tool: &str, arguments: impl Into<Json>) -> Operation<ToolResult> {
        self.call_with(server, tool, arguments, CallOptions::default())
    }

    /// Calls a tool as [`call`](Self::call) does, with options of its own.
    pub fn call_with(
        &self,
        server: &str,
        tool: &str,
        arguments: impl Into<Json>,
        options: CallOptions,
    ) -> Operation<ToolResult> {
        let arguments = match arguments.into() {
            arguments if arguments.is_object() => arguments,
            arguments if arguments.is_null() => Json::EMPTY_OBJECT,
            _ => return Operation::ready(Err(words::host::arguments_not_an_object())),
        };
        let tool = tool.to_owned();
        self.engine().on_server(server, |server, waiter| async move {
            server.call_tool(&tool, &arguments, &options, &waiter).await
        })
    }

    /// A tool's arguments from a form's fields or a command line's `key=value`, typed by the running server's schema.
    /// A value is text unless the schema asks for something else, and then it is read as JSON. A list takes a JSON
    /// array, or its key once for each item.
    pub fn arguments_from(&self, server: &str, tool: &str, pairs: Vec<(String, String)>) -> Operation<Json> {
        let tool = tool.to_owned();
        self.engine().on_server(server, |server, _| async move {
            let catalog = server.live_tools(false).await?;
            blocking(move || catalog.find(&tool)?.arguments_from(&pairs)).await
        })
    }

    /// What the server says about itself, including its instructions. This starts it.
    pub fn server_info(&self, server: &str) -> Operation<ServerInfo> {
        self.engine().on_server(server, |server, _| async move { server.info().await })
    }

    /// Answers a prompt by its id, from any thread.
    pub fn answer(&self, prompt: u64, answer: Answer) -> Result<()> {
        self.engine().operations.answer(prompt, answer)
    }
}
