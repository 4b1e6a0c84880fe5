//! Keeping secrets out of text that a server wrote.

use parking_lot::RwLock;

/// Shorter values, such as `1` or `true`, would blot out ordinary words.
const SHORTEST_SECRET: usize = 5;
const LONGEST_WORD: usize = 11;
pub(crate) const MASK: &str = "[secret]";

/// The secrets that one server was given.
#[derive(Default)]
pub(crate) struct Masker(RwLock<Vec<String>>);

impl Masker {
    /// Also learns the forms in which servers echo it: without its scheme word, line by line, and escaped.
    pub(crate) fn learn(&self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let credential = secret.split_once(' ').map_or("", |(_, credential)| credential);
        let forms = [secret, credential, &quoted[1..quoted.len() - 1], &encoded, &encoded.replace('+', "%20")];
        let mut known = self.0.write();
        for form in forms.into_iter().chain(secret.lines()).map(str::trim) {
            if form.len() >= SHORTEST_SECRET && form != "false" && !known.iter().any(|known| known == form) {
                known.push(form.to_owned());
            }
        }
        // Longest first, so that a secret which contains another goes whole.
        known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    /// Passes over values such as `error` or `production`, which any text may hold by chance.
    pub(crate) fn finds_secret_in(&self, text: &str) -> bool {
        let is_word = |value: &str| value.len() <= LONGEST_WORD && value.bytes().all(|byte| byte.is_ascii_alphabetic());
        self.0.read().iter().any(|secret| !is_word(secret) && text.contains(secret))
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.0.read().iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// The start of `text`, masked before it is cut so that no half of a secret shows.
    pub(crate) fn excerpt(&self, text: &str, max_bytes: usize) -> String {
        let known = self.0.read();
        let mut excerpt = String::new();
        let mut rest = text.trim();
        if !known.iter().any(|secret| rest[..rest.floor_char_boundary(max_bytes + secret.len())].contains(secret)) {
            let (start, cut) = rest.split_at(rest.floor_char_boundary(max_bytes));
            (excerpt, rest) = (start.to_owned(), cut);
        }
        while let Some(character) = rest.chars().next().filter(|next| excerpt.len() + next.len_utf8() <= max_bytes) {
            let secret = known.iter().find(|secret| rest.starts_with(*secret));
            let (taken, after) = rest.split_at(secret.map_or(character.len_utf8(), String::len));
            excerpt.push_str(if secret.is_some() { MASK } else { taken });
            rest = after;
        }
        if !rest.is_empty() {
            excerpt.push('…');
        }
        excerpt
    }
}
