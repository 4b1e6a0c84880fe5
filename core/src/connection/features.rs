//! The requests for what servers offer besides tools: resources, prompts and completion. The host calls these.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::listing::Listing;
use super::outgoing::Members;
use super::{Caller, Connection};
use crate::model::ordered::{Value, json};
use crate::words::connection as words;
use crate::{Error, Json, Result};

type Arguments = BTreeMap<String, String>;

#[derive(Clone, Copy)]
pub(crate) enum FeatureList {
    Resources,
    ResourceTemplates,
    Prompts,
}

pub(crate) struct FeatureRequest {
    method: &'static str,
    params: Members,
    subject: Option<String>,
    /// What its result must have.
    key: &'static str,
}

impl FeatureRequest {
    pub(crate) fn read_resource(uri: &str) -> Self {
        let params = Members::of(&json!({ "uri": uri }));
        Self { method: "resources/read", params, subject: Some(uri.into()), key: "contents" }
    }

    pub(crate) fn get_prompt(name: &str, arguments: &Arguments) -> Self {
        let params = Members::of(&json!({ "name": name, "arguments": arguments }));
        Self { method: "prompts/get", params, subject: Some(name.into()), key: "messages" }
    }

    /// `value` is what has been typed of `argument`, and `others` are the other arguments so far.
    pub(crate) fn complete_prompt(name: &str, argument: &str, value: &str, others: &Arguments) -> Self {
        Self::complete(json!({ "type": "ref/prompt", "name": name }), argument, value, others)
    }

    pub(crate) fn complete_template(uri: &str, argument: &str, value: &str, others: &Arguments) -> Self {
        Self::complete(json!({ "type": "ref/resource", "uri": uri }), argument, value, others)
    }

    fn complete(reference: Value, argument: &str, value: &str, others: &Arguments) -> Self {
        let argument = json!({ "name": argument, "value": value });
        let params =
            Members::of(&json!({ "ref": reference, "argument": argument, "context": { "arguments": others } }));
        Self { method: "completion/complete", params, subject: None, key: "completion" }
    }
}

impl Connection {
    pub(crate) async fn list_feature(&self, list: FeatureList, caller: &Caller) -> Result<Listing> {
        let listing = match list {
            FeatureList::Resources => self.list("resources", "resources/list", "resources"),
            FeatureList::ResourceTemplates => self.list("resources", "resources/templates/list", "resourceTemplates"),
            FeatureList::Prompts => self.list("prompts", "prompts/list", "prompts"),
        };
        caller.reading_within_deadline(listing).await
    }

    /// The whole result, as it was sent.
    pub(crate) async fn request_feature(&self, request: &FeatureRequest, caller: &Arc<Caller>) -> Result<Json> {
        let FeatureRequest { method, params, subject, key } = request;
        let result =
            caller.reading_within_deadline(self.call(method, params, subject.as_deref(), None, caller)).await?;
        if result.raw(key).is_none() {
            return Err(Error::server_bug(words::answer_lacks_key(method, key)));
        }
        Ok(result.json().clone())
    }
}
