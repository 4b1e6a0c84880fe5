//! What a server may ask of us: a ping, the roots, or a person's input. Everything else is refused.

use rmcp::model::{ErrorCode, ErrorData};
use serde_json::{Map, Value, json};
use url::Url;

use super::exchange::Exchange;
use super::forms::{Candidate, elicit, question};
use crate::{HostOptions, Json, Object};

/// What we declare. Sampling is never offered.
pub(super) fn capabilities(options: &HostOptions) -> Map<String, Value> {
    let elicitation = options.elicitation.then(|| ("elicitation".into(), json!({ "form": {}, "url": {} })));
    elicitation.into_iter().chain(options.roots.as_ref().map(|_| ("roots".into(), json!({})))).collect()
}

/// `candidates` are the calls that the request may belong to.
pub(super) async fn answer(
    exchange: &Exchange,
    method: &str,
    params: Option<&Object>,
    candidates: Vec<Candidate>,
) -> Result<Json, ErrorData> {
    let context = &exchange.context;
    match (method, &context.options.roots) {
        ("ping", _) => Ok(Json::EMPTY_OBJECT),
        ("roots/list", Some(roots)) => {
            let root = |folder: &std::path::PathBuf| {
                let uri = Url::from_file_path(std::path::absolute(folder).ok()?).ok()?;
                Some(json!({ "uri": uri.as_str(), "name": folder.file_name().unwrap_or_default().to_string_lossy() }))
            };
            Ok(json!({ "roots": roots.iter().filter_map(root).collect::<Vec<_>>() }).into())
        }
        ("elicitation/create", _) if context.options.elicitation => {
            let invalid = || ErrorData::invalid_params("not a form or an http(s) address", None);
            let question = params.and_then(|params| question(context, params)).ok_or_else(invalid)?;
            Ok(elicit(exchange, question, candidates).await)
        }
        _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client does not offer that", None)),
    }
}
