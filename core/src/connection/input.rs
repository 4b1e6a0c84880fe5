//! Answers what a server may ask of us: a ping, the roots, or a person's input. The link asks for an older server's
//! requests, and `call` for a newer one's `inputRequests`.

use std::path::Path;

use rmcp::model::{ErrorCode, ErrorData};
use url::Url;

use super::forms::{Candidate, elicit, question};
use super::router::Router;
use crate::model::ordered::{Map, Value, json};
use crate::words::connection as words;
use crate::{Error, HostOptions, Json, Object};

pub(super) enum Refusal {
    NotOffered,
    NotAForm,
}

impl Refusal {
    pub(super) fn for_server(self) -> Json {
        Json::of(&match self {
            Self::NotOffered => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client does not offer that", None),
            Self::NotAForm => ErrorData::invalid_params("not a form or an http(s) address", None),
        })
    }

    pub(super) fn for_app(self, masked_method: &str) -> Error {
        let error = match self {
            Self::NotOffered => words::input_not_offered(masked_method),
            Self::NotAForm => words::input_not_a_form(masked_method),
        };
        error.advise(words::provide_input())
    }
}

/// What we declare. Sampling is never offered.
pub(super) fn capabilities(options: &HostOptions) -> Map<String, Value> {
    let mut declared = Map::new();
    if options.elicitation {
        declared.insert("elicitation".into(), json!({ "form": {}, "url": {} }));
    }
    if options.roots.is_some() {
        declared.insert("roots".into(), json!({}));
    }
    declared
}

/// `candidates` are the calls that the request may belong to.
pub(super) async fn answer(
    router: &Router,
    method: &str,
    params: Option<&Object>,
    candidates: Vec<Candidate>,
) -> Result<Json, Refusal> {
    let context = &router.context;
    match (method, &context.options.roots) {
        ("ping", _) => Ok(Json::EMPTY_OBJECT),
        ("roots/list", Some(roots)) => {
            let roots: Vec<_> = roots.iter().filter_map(|folder| root(folder)).collect();
            Ok(Json::of(&json!({ "roots": roots })))
        }
        ("elicitation/create", _) if context.options.elicitation => {
            let question = params.and_then(|params| question(context, params)).ok_or(Refusal::NotAForm)?;
            Ok(elicit(router, question, candidates).await)
        }
        _ => Err(Refusal::NotOffered),
    }
}

fn root(folder: &Path) -> Option<Value> {
    let uri = Url::from_file_path(std::path::absolute(folder).ok()?).ok()?;
    Some(json!({ "uri": uri.as_str(), "name": folder.file_name().unwrap_or_default().to_string_lossy() }))
}
