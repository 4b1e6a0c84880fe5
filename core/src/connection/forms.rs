//! Puts a server's form or page before the right person, for `input`, and words their answer for the server.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use url::Url;

use super::form_values::filled_in;
use super::router::Router;
use super::{Caller, ServerContext, outgoing};
use crate::model::ordered::json;
use crate::operation::Waiter;
use crate::{Answer, Json, Object, Question};

/// Most calls are over by then, which shows whose question it is.
const SHORT_WAIT: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(20);

/// A call that a question may belong to.
pub(super) struct Candidate {
    /// The id of the call's request. `None` if the question is known to belong to this call.
    pub(super) id: Option<u64>,
    pub(super) caller: Arc<Caller>,
}

pub(super) fn question(context: &ServerContext, params: &Object) -> Option<Question> {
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

/// `candidates` come oldest first. None of them times out while a person is asked.
pub(super) async fn elicit(router: &Router, question: Question, mut candidates: Vec<Candidate>) -> Json {
    let context = &router.context;
    let title = context.title.lock().clone();
    let patience = context.options.prompt_timeout;
    let asked = async {
        let waiters = whom_to_ask(router, &mut candidates).await;
        let _pauses: Vec<_> = candidates.iter().map(|candidate| candidate.caller.deadline.pause()).collect();
        // The question passes on when a call has no handler, or ends without answering it.
        for waiter in waiters {
            tokio::select! {
                biased;
                answer = waiter.ask_if_handled(&context.name, &title, question.clone(), patience) => if answer.is_some() {
                    return answer;
                },
                () = waiter.ended() => {}
            }
        }
        None
    };
    let answer = context.stopped.run_until_cancelled(asked).await;
    let action = match (answer.flatten(), question) {
        (Some(Answer::Accept(values)), Question::Form { schema, .. }) => match filled_in(values, &schema) {
            Ok(content) => return outgoing::filled_in_form(&content),
            Err(reason) => {
                context.log(&format!("[toolberth] a form counts as dismissed: {reason}"));
                "cancel"
            }
        },
        (Some(Answer::Accept(_)), _) => "accept",
        (Some(Answer::Decline | Answer::Deny | Answer::DenyBecause(_)), _) => "decline",
        _ => "cancel",
    };
    Json::of(&json!({ "action": action }))
}

/// An older server over stdio does not say which call asks, and one chat must never get another's question.
async fn whom_to_ask(router: &Router, candidates: &mut Vec<Candidate>) -> Vec<Waiter> {
    let context = &router.context;
    let began = Instant::now();
    if candidates.is_empty() {
        return context.events.first_subscriber().into_iter().collect();
    }
    loop {
        let chat_of = |candidate: &Candidate| candidate.caller.waiter.chat_id().map(str::to_owned);
        match &candidates[..] {
            [only] => return vec![only.caller.waiter.clone()],
            // The newest call is the likeliest to be asking.
            all if all.windows(2).all(|pair| chat_of(&pair[0]) == chat_of(&pair[1])) => {
                return all.iter().rev().map(|candidate| candidate.caller.waiter.for_whole_chat()).collect();
            }
            _ => {}
        }
        if let Some(subscriber) = context.events.first_subscriber()
            && began.elapsed() >= SHORT_WAIT
        {
            return vec![subscriber];
        }
        if began.elapsed() >= context.timeouts().call / 2 {
            context.log("[toolberth] a form is cancelled: several chats have calls in flight, and it names none");
            return Vec::new();
        }
        sleep(LOOK_AGAIN).await;
        // Only an answer shows that a call is not the one that asks.
        candidates
            .retain(|call| call.id.is_none_or(|id| router.is_waiting(id)) || call.caller.has_given_up.load(Relaxed));
    }
}

/// Whether `answer`, which `elicit` gave, accepts a page. A form's acceptance has values.
pub(super) fn is_acceptance(answer: &Json) -> bool {
    answer.as_str() == r#"{"action":"accept"}"#
}
