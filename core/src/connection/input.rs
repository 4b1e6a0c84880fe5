//! What a server may ask of us: a ping, the roots, or a person's input. Everything else is refused.

use std::sync::Arc;

use indexmap::IndexMap;
use rmcp::model::{ErrorCode, ErrorData};
use serde_json::{Map, Value, json};
use url::Url;

use super::{Caller, ServerContext};
use crate::{Answer, HostOptions, Json, Object, Question};

/// What we declare. Sampling is never offered.
pub(super) fn capabilities(options: &HostOptions) -> Map<String, Value> {
    let elicitation = options.elicitation.then(|| ("elicitation".into(), json!({ "form": {}, "url": {} })));
    elicitation.into_iter().chain(options.roots.as_ref().map(|_| ("roots".into(), json!({})))).collect()
}

/// `callers` are the calls that the request may belong to; none of them times out while a person is asked.
pub(super) async fn answer(
    context: &ServerContext,
    method: &str,
    params: Option<&Object>,
    callers: &[Arc<Caller>],
) -> Result<Json, ErrorData> {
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
            Ok(elicit(context, params.and_then(|params| question(context, params)).ok_or_else(invalid)?, callers).await)
        }
        _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client does not offer that", None)),
    }
}

fn question(context: &ServerContext, params: &Object) -> Option<Question> {
    let message = context.masker.mask(&params.string("message").unwrap_or_default());
    match params.string("mode").as_deref() {
        None | Some("form") => {
            Some(Question::Form { message, schema: params.get("requestedSchema").filter(Json::is_object)? })
        }
        Some("url") => {
            // The app will open it, so it must not be able to name a file or another app.
            let url = Url::parse(&params.string("url")?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
            Some(Question::Url { message, url: url.into() })
        }
        Some(_) => None,
    }
}

async fn elicit(context: &ServerContext, question: Question, callers: &[Arc<Caller>]) -> Json {
    let subscriber = callers.is_empty().then(|| context.events.first_subscriber()).flatten();
    let (title, patience) = (context.title.lock().clone(), context.options.prompt_timeout);
    let _pauses: Vec<_> = callers.iter().map(|caller| caller.deadline.pause()).collect();
    // An older server does not say which call asks, so the question passes on when a call ends without answering it.
    let asked = async {
        for waiter in callers.iter().map(|caller| &caller.waiter).chain(&subscriber) {
            tokio::select! {
                biased;
                answer = waiter.ask(&context.name, &title, question.clone(), patience) => return Some(answer),
                () = waiter.ended() => {}
            }
        }
        None
    };
    let answer = context.stopped.run_until_cancelled(asked).await;
    match (answer.flatten(), question) {
        (Some(Answer::Accept(values)), Question::Form { schema, .. }) => match filled_in(values, &schema) {
            Some(content) => Json::assembled(format!(r#"{{"action":"accept","content":{content}}}"#)),
            None => {
                context.log("[toolberth] a form counts as dismissed: the answer is not an object of its fields");
                json!({ "action": "cancel" }).into()
            }
        },
        (Some(Answer::Accept(_)), _) => json!({ "action": "accept" }).into(),
        (Some(Answer::Decline | Answer::Deny | Answer::DenyBecause(_)), _) => json!({ "action": "decline" }).into(),
        _ => json!({ "action": "cancel" }).into(),
    }
}

/// The values over the form's defaults. `None` if they are something else, such as a handler's way to say no.
fn filled_in(values: Option<Json>, schema: &Json) -> Option<Json> {
    let members = |object: Option<Object>| -> IndexMap<String, Json> {
        object.iter().flat_map(Object::members).map(|(key, value)| (key.into_owned(), value)).collect()
    };
    let fields = members(schema.get("properties").and_then(|properties| properties.object()));
    let mut given = members(Some(values.unwrap_or(Json::EMPTY_OBJECT).object()?));
    given.retain(|_, value| !value.is_null());
    let defaults = fields.iter().filter_map(|(key, field)| Some((key.clone(), field.get("default")?)));
    let fits = given.keys().all(|key| fields.contains_key(key));
    fits.then(|| Json::of(&defaults.chain(given).collect::<IndexMap<_, _>>()))
}
