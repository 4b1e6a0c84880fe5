//! Which parts of a value that the host holds are credentials. Nothing is ever guessed from what a server sends.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::spotting::{keyed_secrets, last_key, says_secret};

const LONGEST_WORD: usize = 11;
const SHORTEST_RANDOM: usize = 20;
/// Of letters and digits without a break. The parts of a name such as `claude-sonnet-4-5-20250929` are shorter.
const SHORTEST_RANDOM_RUN: usize = 16;

/// A value, or a part of one, that gives access to something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Credential {
    pub(crate) text: String,
    pub(crate) sign: Sign,
}

/// What showed a value to be a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    /// An issuer or an account gave it.
    Token,
    /// Its key or flag says so.
    Named,
    /// It stands before the `@` of an address.
    Password,
    /// It is long and random.
    Random,
}

impl Credential {
    pub(crate) fn token(text: &str) -> Self {
        Self { text: text.into(), sign: Sign::Token }
    }

    /// A value that merely looks random may as well name a workspace or a database.
    pub(crate) fn is_certain(&self) -> bool {
        self.sign != Sign::Random
    }
}

/// What stands before a value.
#[derive(Clone, Copy)]
pub(crate) enum Label<'a> {
    /// The name of a variable, a header or a JSON member.
    Key(&'a str),
    /// The name of a `${secret:NAME}`, which is a credential whatever it is called.
    Secret(&'a str),
    /// The argument before this one.
    After(&'a str),
    /// Nothing: the value is a server's own address.
    Address,
}

pub(crate) fn credentials_in(label: Label, value: &str) -> Vec<Credential> {
    let mut found = Found(Vec::new());
    match label {
        Label::Key(key) => found.in_value(key, value, names_credential(key, value)),
        Label::Secret(name) => found.in_value(name, value, true),
        Label::After(previous) => found.in_argument(previous, value),
        Label::Address => found.in_value("", value, true),
    }
    found.0
}

struct Found(Vec<Credential>);

impl Found {
    fn add(&mut self, text: &str, sign: Sign) {
        if !text.is_empty() {
            self.0.push(Credential { text: text.into(), sign });
        }
    }

    fn in_argument(&mut self, previous: &str, argument: &str) {
        self.in_keyed_parts(argument, previous);
        let is_flag = previous.starts_with('-') && last_key(previous) == previous;
        let (key, value) = match argument.split_once('=') {
            Some((key, value)) if last_key(key) == key && !value.trim_matches('=').is_empty() => (key, value),
            _ if is_flag && !argument.starts_with('-') => (previous, argument),
            _ => ("", argument),
        };
        self.in_value(key, value, names_credential(key, value));
    }

    fn in_value(&mut self, key: &str, value: &str, is_named: bool) {
        if key.to_ascii_lowercase().ends_with("id") {
            return;
        }
        let value = value.trim();
        if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(value) {
            return self.in_json(key, &json, is_named);
        }
        self.in_keyed_parts(value, "");
        if let Some(address) = Url::parse(value).ok().filter(|url| url.has_host()) {
            self.in_address(&address, is_named || key.to_ascii_lowercase().contains("hook"));
        } else if is_named {
            self.add_named(value);
        } else if is_random(without_scheme(value)) && !is_path(value) {
            self.add(without_scheme(value), Sign::Random);
        }
    }

    fn in_json(&mut self, key: &str, json: &Value, is_named: bool) {
        match json {
            Value::String(text) => self.in_value(key, text, is_named || names_credential(key, text)),
            Value::Number(number) if says_secret(key) => self.add_named(&number.to_string()),
            Value::Array(elements) => elements.iter().for_each(|element| self.in_json(key, element, is_named)),
            Value::Object(members) => members.iter().for_each(|(key, member)| self.in_json(key, member, false)),
            _ => {}
        }
    }

    /// Such as `?token=…`, `Password=…;` and `user:password@`.
    fn in_keyed_parts(&mut self, text: &str, previous: &str) {
        for (range, key) in keyed_secrets(text, previous) {
            let is_in_address = text[range.end..].starts_with('@');
            let part = &text[range];
            let decoded = percent_decode_str(part).decode_utf8_lossy();
            for spelling in [part, &decoded] {
                if is_in_address {
                    self.add(spelling, Sign::Password);
                } else if names_credential(key, part) || key == "code" {
                    self.add_named(spelling);
                }
            }
        }
    }

    /// A path holds a key only in an address that is itself secret. Elsewhere its random parts name pages and files.
    fn in_address(&mut self, address: &Url, is_secret: bool) {
        let segments = address.path().split('/').filter(|_| is_secret);
        for part in segments.chain([address.username()]).filter(|part| is_random(part)) {
            self.add(part, Sign::Random);
        }
        for (key, value) in address.query_pairs() {
            if is_random(&value) && !key.to_ascii_lowercase().ends_with("id") {
                self.add(&value, Sign::Random);
            }
        }
    }

    fn add_named(&mut self, value: &str) {
        if is_path(value) || value.contains("://") && !value.contains(char::is_whitespace) {
            return;
        }
        let bare = without_scheme(value);
        self.add(bare, Sign::Named);
        let pair = value.strip_prefix("Basic ").and_then(|pair| BASE64_STANDARD.decode(pair).ok());
        if let Some((_, password)) = String::from_utf8_lossy(&pair.unwrap_or_default()).split_once(':') {
            self.add(password, Sign::Named);
        }
        // The lines of a private key and the values of a cookie are also echoed one by one.
        let cookies = bare.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1));
        for part in bare.lines().chain(cookies).map(str::trim).filter(|part| *part != bare && is_random(part)) {
            self.add(part, Sign::Named);
        }
    }
}

fn names_credential(key: &str, value: &str) -> bool {
    const KEYS_OF_DATA: [&str; 8] = ["sort", "partition", "primary", "hash", "range", "cache", "project", "public"];
    const STRONG_WORDS: [&str; 5] = ["token", "secret", "password", "apikey", "pat"];
    let lower = key.to_ascii_lowercase().replace("api_key", "apikey");
    let words: Vec<_> = lower.split(['-', '_', '.']).collect();
    match words[..] {
        [.., kind, "key"] if KEYS_OF_DATA.contains(&kind) => false,
        [.., "credential" | "credentials" | "jwt"] => true,
        _ if says_secret(key) => true,
        // `TOKEN_GITHUB` holds one, and `TOKEN_LIMIT` does not, so the value has to look the part.
        _ => {
            words.iter().any(|word| STRONG_WORDS.contains(word))
                && value.contains(|character: char| character.is_ascii_digit())
                && value.chars().filter(char::is_ascii_alphabetic).count() >= 3
        }
    }
}

fn without_scheme(value: &str) -> &str {
    const SCHEMES: [&str; 6] = ["bearer", "basic", "token", "bot", "apikey", "key"];
    match value.split_once(' ') {
        Some((scheme, rest)) if SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known)) => rest.trim_start(),
        _ => value,
    }
}

/// Such as `postgres` or `Production`, which any text may hold by chance.
pub(super) fn is_plain_word(value: &str) -> bool {
    let is_in_one_case =
        |letters: &[u8]| letters.iter().all(u8::is_ascii_lowercase) || letters.iter().all(u8::is_ascii_uppercase);
    match value.as_bytes() {
        [first, rest @ ..] => value.len() <= LONGEST_WORD && first.is_ascii_alphabetic() && is_in_one_case(rest),
        [] => true,
    }
}

fn is_path(value: &str) -> bool {
    let is_on_drive = value.get(1..3).is_some_and(|colon| colon == ":\\" || colon == ":/");
    let is_anchored = is_on_drive || ["/", "~/", "./", "../", "\\\\"].iter().any(|start| value.starts_with(start));
    let is_spelled_so =
        value.chars().all(|character| character.is_alphanumeric() || "/\\._-~:@ ()".contains(character));
    // One base64 key in 64 begins with a slash.
    let is_base64 =
        value.len().is_multiple_of(4) && value.chars().all(|each| each.is_ascii_alphanumeric() || each == '/');
    let is_key = is_base64 && value.contains(char::is_uppercase) && looks_drawn(value);
    is_anchored && is_spelled_so && !is_key
}

fn is_random(value: &str) -> bool {
    let is_token = value.chars().all(|character| character.is_ascii_alphanumeric() || "+/=_.~-:".contains(character));
    let runs = value.split(['.', ':', '~']).map(|part| part.replace(['-', '_', '+', '/', '='], ""));
    let has_long_run = value.split(|character: char| !character.is_ascii_alphanumeric()).any(|run| run.len() >= 10);
    is_token
        && value.len() >= SHORTEST_RANDOM
        && !is_host_or_file(value)
        && has_long_run
        && runs.filter(|run| run.len() >= SHORTEST_RANDOM_RUN).any(|run| looks_drawn(&run))
}

/// Such as `a1b2c3d4e5f6a7b8.example.com:5432`.
fn is_host_or_file(value: &str) -> bool {
    let name = value.split([':', '/']).find(|part| part.contains('.')).unwrap_or_default();
    let ending = name.rsplit('.').next().unwrap_or_default();
    (2..=8).contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Words keep to one kind of character for a while, and have vowels.
fn looks_drawn(text: &str) -> bool {
    let changes_kind = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    let changes = text.as_bytes().windows(2).filter(changes_kind).count();
    let mut consonants = text.split(|letter: char| !letter.is_ascii_alphabetic() || "aeiouyAEIOUY".contains(letter));
    changes * 4 >= text.len() || consonants.any(|run| run.len() >= 7)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "x7Kq2mZp9Lw4Tb8Rv3Nc6Yd1";

    fn texts(label: Label, value: &str) -> Vec<String> {
        let found = credentials_in(label, &value.replace("RANDOM", RANDOM));
        let texts: std::collections::BTreeSet<_> = found.iter().map(|one| one.text.replace(RANDOM, "RANDOM")).collect();
        texts.into_iter().collect()
    }

    #[test]
    fn credentials_are_found_by_name_place_or_look() {
        use Label::*;
        for (label, value, expected) in [
            (Key("API_KEY"), "my-key-1", &["my-key-1"][..]),
            (Key("TOKEN_GITHUB"), "ghp_12345", &["ghp_12345"]),
            (Key("Authorization"), "Bearer abc.def", &["abc.def"]),
            (Key("Authorization"), "Basic bWU6aHVudGVyMg==", &["bWU6aHVudGVyMg==", "hunter2"]),
            (Key("Cookie"), "lang=en; session=RANDOM", &["RANDOM", "lang=en; session=RANDOM"]),
            (Key("ANYTHING"), "sk-RANDOM", &["sk-RANDOM"]),
            (Key("HEROKU"), "3f2b8c1e-7d4a-4e9b-a6c5-0b1d2e3f4a5b", &["3f2b8c1e-7d4a-4e9b-a6c5-0b1d2e3f4a5b"]),
            (Key("AWS_SECRET"), "/RANDOM/ab", &["/RANDOM/ab"]),
            (Key("DATABASE_URL"), "postgres://app:p%40ss1@db/orders", &["p%40ss1", "p@ss1"]),
            (Key("DATABASE"), "Server=db;Password=hunter2;Port=1", &["hunter2"]),
            (Key("REMOTE"), "https://RANDOM@example.com/a.git", &["RANDOM"]),
            (Key("WEBHOOK_URL"), "https://example.com/services/RANDOM", &["RANDOM"]),
            (Key("HEADERS"), r#"{"Authorization": "Bearer ntn_1", "Version": "2022-06-28"}"#, &["ntn_1"]),
            (Secret("anything"), "open sesame", &["open sesame"]),
            (Secret("database"), "postgres://app:hunter2@db/orders", &["hunter2"]),
            (After("--api-key"), "abc123", &["abc123"]),
            (After("-e"), "GITHUB_PAT=abc123", &["abc123"]),
            (After("-c"), "TOKEN=abc123 run", &["abc123", "abc123 run"]),
            (After("server"), "RANDOM", &["RANDOM"]),
            (Address, "https://example.com/s/RANDOM/mcp?team=blue&token=abc123", &["RANDOM", "abc123"]),
        ] {
            assert_eq!(texts(label, value), expected, "{value}");
        }
    }

    #[test]
    fn ordinary_values_are_not() {
        for (key, value) in [
            ("TABLE", "orders"),
            ("CLIENT_ID", "RANDOM"),
            ("AWS_ACCESS_KEY_ID", "RANDOM"),
            ("SORT_KEY", "created_at"),
            ("TOKEN_LIMIT", "100000"),
            ("MODEL", "claude-sonnet-4-5-20250929"),
            ("DATABASE", "MyVeryLongDatabaseName2024"),
            ("BUCKET", "acme-production-datawarehouse-exports"),
            ("SSH_KEY", "/home/me/.ssh/id_ed25519"),
            ("SSH_KEY", r"C:\Users\me\key.pem"),
            ("ROOT", "/tmp/RANDOM/notes"),
            ("HOST", "RANDOM.example.com:5432"),
            ("PAGE", "https://example.com/RANDOM?page_id=RANDOM"),
            ("AUTH", "https://example.com/login"),
        ] {
            assert_eq!(texts(Label::Key(key), value), [""; 0], "{key}={value}");
        }
        assert_eq!(texts(Label::After("--project-id"), "RANDOM"), [""; 0]);
    }
}
