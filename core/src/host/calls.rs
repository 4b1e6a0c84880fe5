//! The app's own use of a server's tools. Nobody is asked about these calls.

use super::Host;
use crate::operation::blocking;
use crate::{Answer, CallOptions, Catalog, Error, Json, Operation, Result, ServerInfo, ToolResult};

impl Host {
    /// A server's tools. If they are known, this neither waits nor starts the server.
    pub fn list_tools(&self, server: &str) -> Operation<Catalog> {
        let known = self.engine().roster().and_then(|roster| roster.server(server)).map(|server| server.warm_tools());
        known.transpose().map_or_else(|| self.live_tools(server, false), Operation::ready)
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

    /// [`call`](Self::call) with options of its own.
    pub fn call_with(
        &self,
        server: &str,
        tool: &str,
        arguments: impl Into<Json>,
        options: CallOptions,
    ) -> Operation<ToolResult> {
        let (tool, arguments) = match arguments.into() {
            arguments if arguments.is_object() => (tool.to_owned(), arguments),
            arguments if arguments.is_null() => (tool.to_owned(), Json::EMPTY_OBJECT),
            _ => return Operation::ready(Err(Error::invalid("a tool's arguments must be a JSON object"))),
        };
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
