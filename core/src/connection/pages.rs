//! A request that an older server refuses until the person has visited some pages. `call` has them shown, and the request
//! sent again.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::envelope::MAX_CONTROL_BYTES;
use super::forms::{Candidate, elicit, is_acceptance, question};
use super::outgoing::Request;
use super::waiting::Waiting;
use super::{Caller, Connection};
use crate::words::exchange as words;
use crate::{Error, Json, Object, Question, Result};

pub(super) const PAGES_REQUIRED: i64 = -32042;
const MOST_PAGES: usize = 16;
/// Some servers make up a new address for every refusal. The person gets this long for one before they see the next.
const TIME_FOR_A_PAGE: Duration = Duration::from_secs(30);

struct Page {
    id: Option<String>,
    url: String,
    question: Question,
}

/// The `data` of the refusal, if `error` is one.
pub(super) fn demand_in(error: &Json) -> Option<Json> {
    let is_refusal = error.get("code")?.decode::<i64>().ok()? == PAGES_REQUIRED;
    error.get("data").filter(|data| is_refusal && data.as_str().len() <= MAX_CONTROL_BYTES)
}

impl Connection {
    /// The first outcome of `request` that is not such a refusal.
    pub(super) async fn after_pages(
        &self,
        request: Request<'_>,
        mut refusal: Error,
        caller: &Arc<Caller>,
    ) -> Result<Object> {
        let router = &self.link.router;
        let mut completions = router.completed_pages.subscribe();
        let mut accepted_urls = HashSet::new();
        let mut unfinished_ids = HashSet::new();
        let mut waiting = Waiting::default();
        let mut rounds = 0;
        loop {
            // Without pages the number may be the server's own, and says nothing about whether the call ran.
            let Some(mut pages) = self.pages_of(&refusal, caller) else { return Err(refusal) };
            refusal = refusal.with_may_have_run(false);
            if !self.context().options.elicitation {
                return Err(refusal.advise(words::page_needs_elicitation()));
            }
            pages.retain(|page| !accepted_urls.contains(&page.url));
            let is_busy = waiting.on_page_since.is_some_and(|since| since.elapsed() < TIME_FOR_A_PAGE);
            if !pages.is_empty() && (unfinished_ids.is_empty() || !is_busy) {
                self.count_round(&mut rounds)?;
                unfinished_ids.clear();
                for page in pages {
                    let asking = vec![Candidate { id: None, caller: caller.clone() }];
                    if !is_acceptance(&elicit(router, page.question, asking).await) {
                        return Err(refusal.advise(words::page_not_accepted()));
                    }
                    accepted_urls.insert(page.url);
                    unfinished_ids.insert(page.id.unwrap_or_default());
                }
                waiting = Waiting::for_page();
            }
            // A server need not announce that a page is done, so it is also asked from time to time.
            tokio::select! {
                paused = waiting.pause(router, caller) => paused?,
                () = all_finished(&mut unfinished_ids, &mut completions), if !unfinished_ids.is_empty() => {}
            }
            match self.link.request(request).await {
                Err(error) if error.code() == Some(PAGES_REQUIRED) => refusal = error,
                outcome => return outcome,
            }
        }
    }

    /// `None` unless it lists pages, and nothing else.
    fn pages_of(&self, refusal: &Error, caller: &Caller) -> Option<Vec<Page>> {
        let demand = caller.demanded_pages.lock().take().or_else(|| refusal.data().cloned())?;
        let listed = demand.get("elicitations")?.objects();
        if listed.is_empty() || listed.len() > MOST_PAGES {
            return None;
        }
        let page = |params: Option<Object>| {
            let params = params?;
            let question = question(self.context(), &params).filter(|asked| matches!(asked, Question::Url { .. }))?;
            Some(Page { id: params.string("elicitationId"), url: params.string("url")?, question })
        };
        listed.into_iter().map(page).collect()
    }
}

async fn all_finished(ids: &mut HashSet<String>, completions: &mut Receiver<String>) {
    while !ids.is_empty() {
        match completions.recv().await {
            Ok(id) => _ = ids.remove(&id),
            Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return,
        }
    }
}
