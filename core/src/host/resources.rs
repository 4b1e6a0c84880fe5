//! What servers offer besides tools: resources, prompts and completion. Results are MCP's JSON, as sent.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Host;
use crate::connection::{Caller, FeatureList, FeatureRequest};
use crate::operation::sized;
use crate::{Json, Operation, words};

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
        self.list(server, FeatureList::Resources)
    }

    /// All of a server's resource templates.
    pub fn list_resource_templates(&self, server: &str) -> Operation<Vec<Json>> {
        self.list(server, FeatureList::ResourceTemplates)
    }

    /// All of a server's prompts.
    pub fn list_prompts(&self, server: &str) -> Operation<Vec<Json>> {
        self.list(server, FeatureList::Prompts)
    }

    /// An object with the resource's `contents`.
    pub fn read_resource(&self, server: &str, uri: &str) -> Operation<Json> {
        self.request(server, FeatureRequest::read_resource(uri))
    }

    /// An object with the prompt's `messages`.
    pub fn get_prompt(&self, server: &str, name: &str, arguments: &BTreeMap<String, String>) -> Operation<Json> {
        self.request(server, FeatureRequest::get_prompt(name, arguments))
    }

    /// An object whose `completion` has the suggested `values`.
    pub fn complete(&self, server: &str, request: CompletionRequest) -> Operation<Json> {
        let CompletionRequest { prompt, template, argument, value, context } = request;
        let request = match (prompt, template) {
            (Some(name), None) => FeatureRequest::complete_prompt(&name, &argument, &value, &context),
            (None, Some(uri)) => FeatureRequest::complete_template(&uri, &argument, &value, &context),
            _ => return Operation::ready(Err(words::connection::completion_needs_one_target())),
        };
        self.request(server, request)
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

    fn list(&self, server: &str, list: FeatureList) -> Operation<Vec<Json>> {
        self.engine().on_server(server, |server, waiter| async move {
            let listing = server.with_connection(|connection| {
                let caller = Caller::new(waiter.clone(), &server.context, None, None);
                async move { connection.list_feature(list, &caller).await }
            });
            let listing = listing.await?;
            sized(listing.bytes, || listing.entries.into_iter().flatten().map(|entry| entry.json().clone()).collect())
                .await
        })
    }

    fn request(&self, server: &str, request: FeatureRequest) -> Operation<Json> {
        self.engine().on_server(server, |server, waiter| async move {
            let request = &request;
            let result = server.with_connection(|connection| {
                let caller = Caller::new(waiter.clone(), &server.context, None, None);
                async move { connection.request_feature(request, &caller).await }
            });
            result.await
        })
    }
}
