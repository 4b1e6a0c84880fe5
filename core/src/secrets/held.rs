//! The credentials of all of a host's servers, which are masked in whatever goes to a model or into a saved chat.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use indexmap::IndexSet;
use parking_lot::Mutex;

use super::credential::{Credential, Sign};
use super::finder::{Finder, Placement, excerpt, masked_start};
use super::spelling::Unescaped;
use crate::Json;

/// What a model sees in place of a credential. No text holds it by chance.
pub(crate) const MODEL_MASK: &str = "[credential-hidden-by-toolberth]";
/// From this length on, a value is not part of a word or of some base64 by chance.
pub(super) const UNMISTAKABLE: usize = 12;
/// How many replaced credentials of one owner stay masked. They may still be valid, but refreshed tokens would pile up.
const MOST_FORMER: usize = 64;

#[derive(Default)]
pub(crate) struct HeldCredentials(Mutex<Held>);

#[derive(Default)]
struct Held {
    /// The newest come last.
    by_owner: HashMap<String, IndexSet<Credential>>,
    /// `None` after a change.
    mask: Option<ModelMask>,
}

impl HeldCredentials {
    /// Adds the credentials that `owner` has now.
    pub(crate) fn learn(&self, owner: &str, credentials: impl IntoIterator<Item = Credential>) {
        let current: IndexSet<_> = credentials.into_iter().collect();
        if current.is_empty() {
            return;
        }
        let held = &mut *self.0.lock();
        let known = held.by_owner.entry(owner.into()).or_default();
        if !current.is_subset(known) {
            held.mask = None;
        }
        known.retain(|former| !current.contains(former));
        known.drain(..known.len().saturating_sub(MOST_FORMER));
        known.extend(current);
    }

    /// For those that are known now.
    pub(crate) fn mask(&self) -> ModelMask {
        let Held { by_owner, mask } = &mut *self.0.lock();
        mask.get_or_insert_with(|| ModelMask::new(by_owner.values().flatten())).clone()
    }
}

/// Hides credentials, and alters nothing else.
#[derive(Clone, Default)]
pub(crate) struct ModelMask(pub(super) Arc<Finder>);

impl ModelMask {
    fn new<'a>(credentials: impl Iterator<Item = &'a Credential>) -> Self {
        let mut secrets = Vec::new();
        for credential @ Credential { text, sign } in credentials {
            if credential.is_ordinary() {
                if *sign == Sign::Password {
                    secrets.push((text.clone(), Placement::InAddress));
                }
            } else if text.len() < UNMISTAKABLE {
                secrets.push((text.clone(), Placement::Apart));
            } else {
                secrets.extend(within_base64(text).chain([text.clone()]).map(|form| (form, Placement::Anywhere)));
            }
        }
        Self(Arc::new(Finder::new(secrets.iter().map(|(text, place)| (text.as_str(), *place)))))
    }

    /// Whether both know the same credentials.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn finds_any_in(&self, text: &str) -> bool {
        !self.0.find(text).is_empty()
    }

    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.start(text, usize::MAX).0
    }

    /// The first `bytes` of `text`, masked before the cut, and how much of `text` that covers.
    pub(crate) fn start<'a>(&self, text: &'a str, bytes: usize) -> (Cow<'a, str>, usize) {
        masked_start(text, bytes, &[&self.0], MODEL_MASK)
    }

    /// How much text past a cut [`start`](Self::start) has to see.
    pub(crate) fn reach(&self) -> usize {
        self.0.reach()
    }

    pub(crate) fn excerpt(&self, text: &str, bytes: usize) -> String {
        excerpt(text, bytes, &[&self.0], MODEL_MASK)
    }

    pub(crate) fn json(&self, json: &Json) -> Json {
        if self.finds_any_in(json.as_str()) { json.with_texts(&|text| self.text(text)) } else { json.clone() }
    }

    /// Whether a model has copied the mask into these arguments.
    pub(crate) fn is_quoted_in(arguments: &str) -> bool {
        let inside = MODEL_MASK.trim_matches(['[', ']']);
        let is_escaped_in = |plain: Unescaped| memchr::memmem::find(&plain.bytes, inside.as_bytes()).is_some();
        arguments.contains(inside) || Unescaped::new(arguments).is_some_and(is_escaped_in)
    }
}

/// The digits that `text` alone decides in the base64 of anything that holds it, for each of the three alignments.
fn within_base64(text: &str) -> impl Iterator<Item = String> {
    let aligned = (0..3).flat_map(move |before: usize| {
        let bytes = [&[0; 2][..before], text.as_bytes()].concat();
        let own = (before * 8).div_ceil(6)..bytes.len() * 8 / 6;
        [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD].map(|alphabet| alphabet.encode(&bytes)[own.clone()].to_owned())
    });
    aligned.collect::<IndexSet<_>>().into_iter()
}
