//! Keeps secrets out of the logs and errors that an app gets about one server. Each server's context has a masker.

use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;

use super::finder::{Finder, Placement, excerpt, masked_start};
use super::held::UNMISTAKABLE;
use super::shape::is_plain_word;
use super::{Credential, HeldCredentials, ModelMask};
use crate::Json;

/// Shorter values, such as `1` or `true`, would blot out ordinary words.
const SHORTEST_SECRET: usize = 5;
pub(crate) const LOG_MASK: &str = "[secret]";

/// Hides every value that one server was given, and the credentials of all servers.
pub(crate) struct Masker {
    held: Arc<HeldCredentials>,
    /// Under this name `held` keeps the server's tokens.
    token_owner: String,
    own: Mutex<OwnValues>,
}

#[derive(Default)]
struct OwnValues {
    values: IndexSet<String>,
    /// `None` after a change.
    finder: Option<Arc<Finder>>,
}

impl Masker {
    pub(crate) fn new(held: Arc<HeldCredentials>, server_id: &str) -> Self {
        Self { held, token_owner: format!("tokens of {server_id}"), own: Mutex::default() }
    }

    /// Also learns the parts that servers echo alone: the value without its scheme word, and each line.
    pub(crate) fn learn(&self, value: &str) {
        let bare = value.split_once(' ').map_or("", |(_, bare)| bare);
        let mut own = self.own.lock();
        for form in [value, bare].into_iter().chain(value.lines()).map(str::trim) {
            if form.len() >= SHORTEST_SECRET && form != "false" && own.values.insert(form.into()) {
                own.finder = None;
            }
        }
    }

    /// For what an issuer or an account gave.
    pub(crate) fn learn_token(&self, token: &str) {
        self.held.learn(&self.token_owner, [Credential::token(token)]);
        // A model's mask passes over short values in places where a log must not.
        if token.len() < UNMISTAKABLE {
            self.learn(token);
        }
    }

    pub(crate) fn for_model(&self) -> ModelMask {
        self.held.mask()
    }

    /// Passes over values such as `error` or `production`, which any text may hold by chance.
    pub(crate) fn finds_secret_in(&self, text: &str) -> bool {
        let found = self.own_finder().find(text);
        found.into_iter().any(|secret| !text.get(secret).is_some_and(is_plain_word))
            || self.held.mask().finds_any_in(text)
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        masked_start(text, usize::MAX, &[&self.own_finder(), &self.held.mask().0], LOG_MASK).0.into_owned()
    }

    pub(crate) fn mask_json(&self, json: &Json) -> Json {
        let has_secret = self.mask(json.as_str()) != json.as_str();
        if has_secret { json.with_texts(&|text| self.mask(text).into()) } else { json.clone() }
    }

    /// The start of `text`, masked before it is cut so that no half of a secret shows.
    pub(crate) fn excerpt(&self, text: &str, max_bytes: usize) -> String {
        excerpt(text, max_bytes, &[&self.own_finder(), &self.held.mask().0], LOG_MASK)
    }

    fn own_finder(&self) -> Arc<Finder> {
        let OwnValues { values, finder } = &mut *self.own.lock();
        let build = || Arc::new(Finder::new(values.iter().map(|value| (value.as_str(), Placement::Anywhere))));
        finder.get_or_insert_with(build).clone()
    }
}
