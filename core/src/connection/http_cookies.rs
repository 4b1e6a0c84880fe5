//! The cookies of one connection, by which a load balancer keeps a session on one backend. They stay in memory, and
//! all of a connection's requests go to one origin.

use cookie_store::CookieStore;
use parking_lot::Mutex;
use reqwest::header::{COOKIE, HeaderMap, SET_COOKIE};
use url::Url;

use crate::system::net;

const MOST_COOKIES: usize = 50;
const MAX_COOKIE_BYTES: usize = 4096;

/// Empty until the server sets one, so that other servers' calls pay nothing.
#[derive(Default)]
pub(super) struct Cookies(Mutex<Option<CookieStore>>);

impl Cookies {
    pub(super) fn keep(&self, response: &HeaderMap, url: &Url) {
        let lines = response.get_all(SET_COOKIE).iter().take(MOST_COOKIES).filter_map(|line| line.to_str().ok());
        for line in lines.filter(|line| line.len() <= MAX_COOKIE_BYTES) {
            let mut store = self.0.lock();
            let store = store.get_or_insert_default();
            if let Err(error) = store.parse(line, url) {
                tracing::debug!(%error, "a cookie is not kept");
            }
            if store.iter_any().count() > MOST_COOKIES {
                // Expired ones go first. If that makes no room, the newcomer goes.
                let newcomer = line.split('=').next().unwrap_or_default().trim();
                let is_full = store.iter_unexpired().count() > MOST_COOKIES;
                let kept = store.iter_unexpired().filter(|cookie| !is_full || cookie.name() != newcomer);
                *store = CookieStore::from_cookies(kept.cloned().map(Ok::<_, ()>), false).unwrap_or_default();
            }
        }
    }

    /// Adds them to the row's own `Cookie` header, whose names they do not replace.
    pub(super) fn add_to(&self, request: &mut HeaderMap, url: &Url) {
        let store = self.0.lock();
        let Some(store) = &*store else { return };
        let own = request.get(COOKIE).map(|own| String::from_utf8_lossy(own.as_bytes())).unwrap_or_default();
        let mut pairs: Vec<_> =
            own.split(';').map(str::trim).filter(|pair| !pair.is_empty()).map(String::from).collect();
        for (name, value) in store.get_request_values(url) {
            if !own.split(';').any(|pair| pair.split('=').next().map(str::trim) == Some(name)) {
                pairs.push(format!("{name}={value}"));
            }
        }
        if let Some(header) = net::secret_header(&pairs.join("; ")).filter(|header| !header.is_empty()) {
            request.insert(COOKIE, header);
        }
    }
}
