//! Fetches every page of a list, within the limits. The pool lists tools with it, and `features` the rest.

use std::collections::HashSet;
use std::time::Duration;

use rmcp::model::ErrorCode;

use super::Connection;
use super::outgoing::{Members, Request};
use crate::model::ordered::json;
use crate::operation::sized;
use crate::words::connection as words;
use crate::{Error, ErrorKind, Object, Result};

/// For resources, templates and prompts. Tools have `max_tools`.
const MOST_ENTRIES: usize = 1_000_000;

/// All pages of a list.
#[derive(Default)]
pub(crate) struct Listing {
    /// `None` stands for an entry that is no object.
    pub(crate) entries: Vec<Option<Object>>,
    /// Of all pages.
    pub(crate) bytes: usize,
    pub(crate) fresh_for: Option<Duration>,
}

impl Connection {
    /// The entries under `key` that `method` lists. A server that lacks the method has none.
    pub(crate) async fn list(&self, capability: &str, method: &'static str, key: &'static str) -> Result<Listing> {
        let options = &self.context().options;
        let mut listing = Listing::default();
        // A server that declares nothing at all may just have forgotten to.
        if !self.offers(capability) && ["tools", "resources", "prompts"].iter().any(|other| self.offers(other)) {
            return Ok(listing);
        }
        let mut cursors = HashSet::new();
        let mut cursor: Option<String> = None;
        for _ in 0..options.max_pages {
            let params = match &cursor {
                Some(cursor) => &Members::of(&json!({ "cursor": cursor })),
                None => Members::NONE,
            };
            let request = Request { is_tentative: cursor.as_deref() == Some(""), ..self.request_for(method, params) };
            let page = match (self.link.request(request).await, cursor.as_deref()) {
                (Ok(page), _) => page,
                (Err(error), None) if error.code() == Some(ErrorCode::METHOD_NOT_FOUND.0.into()) => return Ok(listing),
                // Some servers end their list with an empty cursor and then refuse it.
                (Err(error), Some("")) if matches!(error.kind(), ErrorKind::Server | ErrorKind::Http) => {
                    return Ok(listing);
                }
                (Err(error), _) => return Err(error.with_may_have_run(false)),
            };
            let most = if key == "tools" { options.max_tools } else { MOST_ENTRIES };
            let missing = || Error::server_bug(words::answer_lacks_list(method, key));
            let bytes = page.json().as_str().len();
            let add_page = move || {
                let mut page = page;
                listing.entries.extend(page.take_list(key, most.saturating_add(1))?);
                listing.bytes += bytes;
                Some((listing, page))
            };
            let page;
            (listing, page) = sized(bytes, add_page).await?.ok_or_else(missing)?;
            let fresh_for = page.get("ttlMs").and_then(|ttl| ttl.decode().ok()).map(Duration::from_millis);
            listing.fresh_for = fresh_for.into_iter().chain(listing.fresh_for).min();

            if listing.bytes > options.max_message_bytes {
                let limit = options.max_message_bytes;
                return Err(Error::past_limit(words::list_too_large(key), "max_message_bytes", limit));
            }
            if listing.entries.len() > most {
                return Err(match key {
                    "tools" => Error::past_limit(words::too_many_tools(), "max_tools", most),
                    _ => words::too_many_entries(most, key),
                });
            }
            cursor = page.string("nextCursor").filter(|next| cursors.insert(next.clone()));
            if cursor.is_none() {
                return Ok(listing);
            }
        }
        Err(Error::past_limit(words::too_many_pages(key), "max_pages", options.max_pages))
    }
}
