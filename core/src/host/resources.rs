//! What servers offer besides tools: resources, prompts and completion. Results are MCP's JSON, as sent.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Host;
use crate::connection::{Caller, members};
use crate::operation::sized;
use crate::{Error, Json, Operation};

/// An argument to complete: of a `prompt`, or of a resource `template`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["argument", "value"]))]
pub struct CompletionRequest {
    /// The prompt's name.
    pub prompt: Option<String>,
    /// The template's URI.
    pub template: Option<String>,
    /// The argument's name.
    pub argument: String,
    /// What has been typed of it.
    pub value: String,
    /// The other arguments so far.
    pub context: BTreeMap<String, String>,
}

impl Host {
    /// All of a server's resources.
    pub fn list_resources(&self, server: &str) -> Operation<Vec<Json>> {
        self.list(server, "resources", "resources/list", "resources")
    }

    /// All of a server's resource templates.
    pub fn list_resource_templates(&self, server: &str) -> Operation<Vec<Json>> {
        self.list(server, "resources", "resources/templates/list", "resourceTemplates")
    }

    /// All of a server's prompts.
    pub fn list_prompts(&self, server: &str) -> Operation<Vec<Json>> {
        self.list(server, "prompts", "prompts/list", "prompts")
    }

    /// An object with the resource's `contents`.
    pub fn read_resource(&self, server: &str, uri: &str) -> Operation<Json> {
        self.request(server, "resources/read", &json!({ "uri": uri }), Some(uri), "contents")
    }

    /// An object with the prompt's `messages`.
    pub fn get_prompt(&self, server: &str, name: &str, arguments: &BTreeMap<String, String>) -> Operation<Json> {
        self.request(server, "prompts/get", &json!({ "name": name, "arguments": arguments }), Some(name), "messages")
    }

    /// An object whose `completion` has the suggested `values`.
    pub fn complete(&self, server: &str, request: CompletionRequest) -> Operation<Json> {
        let CompletionRequest { prompt, template, argument, value, context } = request;
        let reference = match (prompt, template) {
            (Some(name), None) => json!({ "type": "ref/prompt", "name": name }),
            (None, Some(uri)) => json!({ "type": "ref/resource", "uri": uri }),
            _ => return Operation::ready(Err(Error::invalid("a completion takes either `prompt` or `template`"))),
        };
        let params = json!({ "ref": reference, "argument": { "name": argument, "value": value }, "context": { "arguments": context } });
        self.request(server, "completion/complete", &params, None, "completion")
    }

    /// Asks for an event whenever the resource changes, also after a reconnection or a suspension. The server then never idles.
    pub fn subscribe(&self, server: &str, uri: &str) -> Operation<()> {
        let uri = uri.to_owned();
        self.engine().on_server(server, |server, waiter| async move { server.subscribe(&uri, &waiter).await })
    }

    /// Ends a subscription.
    pub fn unsubscribe(&self, server: &str, uri: &str) -> Operation<()> {
        let (engine, key, uri) = (self.engine().clone(), server.to_owned(), uri.to_owned());
        self.engine()
            .operations
            .start(|waiter| async move { engine.pool.unsubscribe(engine.roster()?.find(&key)?, &uri, &waiter).await })
    }

    fn list(
        &self,
        server: &str,
        capability: &'static str,
        method: &'static str,
        key: &'static str,
    ) -> Operation<Vec<Json>> {
        self.engine().on_server(server, |server, waiter| async move {
            let listing = server.with_connection(|connection| {
                let caller = Caller::new(waiter.clone(), &server.context.options, None, None);
                async move { caller.reading_within_deadline(connection.list(capability, method, key)).await }
            });
            let listing = listing.await?;
            sized(listing.bytes, || listing.entries.into_iter().flatten().map(|entry| entry.json().clone()).collect())
                .await
        })
    }

    fn request(
        &self,
        server: &str,
        method: &'static str,
        params: &Value,
        subject: Option<&str>,
        key: &'static str,
    ) -> Operation<Json> {
        let (params, subject) = (members(params), subject.map(str::to_owned));
        self.engine().on_server(server, |server, waiter| async move {
            let (params, subject) = (&params, subject.as_deref());
            let result = server.with_connection(|connection| {
                let caller = Caller::new(waiter.clone(), &server.context.options, None, None);
                async move {
                    let result =
                        caller.reading_within_deadline(connection.call(method, params, subject, None, &caller)).await?;
                    let whole = result.raw(key).map(|_| result.json().clone());
                    whole.ok_or_else(|| Error::protocol(format!("its answer to `{method}` has no `{key}`")))
                }
            });
            result.await
        })
    }
}
