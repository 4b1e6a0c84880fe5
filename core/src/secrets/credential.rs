//! Finds the credentials in a row's values, for `settings`. Nothing is ever guessed from what a server sends.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

use super::naming::{may_name_identifier, names_credential, names_identifier, says_secret};
use super::shape::{is_issued_key, is_path, is_plain_word, is_random};
use super::spotting::{keyed_secrets, last_key, precedes_script};
use crate::Json;
use crate::model::ordered::Value;

/// Shorter values would blot out ordinary text.
const SHORTEST: usize = 6;
/// What stands between the pairs of a list.
const SEPARATORS: [char; 4] = [' ', ';', ',', '&'];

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
    /// It is long and random, or it is all that follows a key and may be more than that key's value.
    Likely,
}

impl Credential {
    pub(crate) fn token(text: &str) -> Self {
        Self { text: text.into(), sign: Sign::Token }
    }

    /// Any text may hold such a value by chance, and it may as well be a setting, as in `REQUIRE_AUTH=false`.
    pub(super) fn is_ordinary(&self) -> bool {
        self.text.len() < SHORTEST || is_plain_word(&self.text) && self.sign != Sign::Token
    }

    /// Whether it can change while the server stays the same one. A value that merely looks random may as well name
    /// a workspace or a database.
    pub(crate) fn is_certain(&self) -> bool {
        match self.sign {
            Sign::Password => true,
            Sign::Token | Sign::Named => !self.is_ordinary(),
            Sign::Likely => false,
        }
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
    let mut found = Collector(Vec::new());
    match label {
        Label::Key(key) => found.in_value(key, value, names_credential(key, value)),
        Label::Secret(name) => found.in_value(name, value, true),
        Label::After(previous) => found.in_argument(previous, value),
        Label::Address => found.in_value("", value, true),
    }
    found.0
}

struct Collector(Vec<Credential>);

impl Collector {
    fn add(&mut self, text: &str, sign: Sign) {
        if !text.is_empty() {
            self.0.push(Credential { text: text.into(), sign });
        }
    }

    fn in_argument(&mut self, previous: &str, argument: &str) {
        self.in_keyed_parts(argument, previous);
        let is_flag = previous.starts_with('-') && last_key(previous) == previous;
        match argument.split_once('=') {
            _ if precedes_script(previous) => {}
            Some((key, value)) if last_key(key) == key && !value.trim_matches('=').is_empty() => {
                let own = own_part(value);
                self.in_value(key, own, names_credential(key, own));
            }
            _ if is_flag && !argument.starts_with('-') => {
                self.in_value(previous, argument, names_credential(previous, argument));
            }
            _ => self.in_value("", argument, false),
        }
    }

    fn in_value(&mut self, key: &str, value: &str, is_named: bool) {
        let value = value.trim();
        if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(value) {
            return self.in_json(key, &json, is_named);
        }
        self.in_keyed_parts(value, "");
        let bare = without_scheme(value);
        if is_issued_key(bare) {
            self.add(bare, Sign::Named);
        } else if names_identifier(key) {
            // Only the parts that have a key of their own count.
        } else if let Some(address) = Url::parse(value).ok().filter(|url| url.has_host()) {
            self.in_address(&address, is_named || key.to_ascii_lowercase().contains("hook"));
        } else if is_named {
            self.add_named(value);
        } else if is_random(bare) && !is_path(value) && !may_name_identifier(key) {
            self.add(bare, Sign::Likely);
        }
    }

    fn in_json(&mut self, key: &str, json: &Value, is_named: bool) {
        match json {
            Value::String(text) => self.in_value(key, text, is_named || names_credential(key, text)),
            Value::Number(number) if says_secret(key) => self.add_named(Json::of(number).as_str()),
            Value::Array(elements) => {
                for element in elements {
                    self.in_json(key, element, is_named);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    self.in_json(key, member, false);
                }
            }
            _ => {}
        }
    }

    /// Such as `?token=…`, `Password=…;` and `user:password@`.
    fn in_keyed_parts(&mut self, text: &str, previous: &str) {
        for (range, key) in keyed_secrets(text, previous) {
            let (part, after) = (&text[range.clone()], &text[range.end..]);
            let is_in_address = after.starts_with('@');
            let is_open_ended = after.is_empty() && key != previous && !text.starts_with(' ');
            let own = if is_open_ended { own_part(part) } else { part };
            if !is_in_address && !names_credential(key, own) && key != "code" {
                continue;
            }
            for spelling in [own, &percent_decode_str(own).decode_utf8_lossy()] {
                if is_in_address { self.add(spelling, Sign::Password) } else { self.add_named(spelling) }
            }
            self.in_rest_of(part, own.len());
        }
    }

    /// What follows a credential is more pairs, or perhaps more of the credential.
    fn in_rest_of(&mut self, part: &str, own_length: usize) {
        let rest = part[own_length..].trim_start_matches(SEPARATORS);
        if begins_with_pair(rest) {
            // Without the space, the first pair's value would again be taken to reach to the end of the text.
            self.in_keyed_parts(&format!(" {rest}"), "");
        } else if !rest.is_empty() {
            self.add(part, Sign::Likely);
        }
    }

    /// A path holds a key only in an address that is itself secret, is a server's, or ends as `/v3/KEY` does.
    /// Elsewhere its random parts name pages and files.
    fn in_address(&mut self, address: &Url, is_secret: bool) {
        let segments: Vec<_> = address.path().split('/').collect();
        let holds_key = is_secret
            || segments.iter().any(|segment| ["mcp", "sse"].contains(segment))
            || matches!(segments[..], [.., "v1" | "v2" | "v3", _]);
        let mut parts = if holds_key { segments } else { Vec::new() };
        parts.push(address.username());
        for part in parts.into_iter().filter(|part| is_random(part)) {
            self.add(part, Sign::Likely);
        }
        for (key, value) in address.query_pairs() {
            if is_random(&value) && !may_name_identifier(&key) && !names_identifier(&key) {
                self.add(&value, Sign::Likely);
            }
        }
    }

    fn add_named(&mut self, value: &str) {
        let is_address = value.contains("://") && !value.contains(char::is_whitespace);
        let is_method = ["oauth1", "oauth2"].iter().any(|method| value.eq_ignore_ascii_case(method));
        if is_path(value) || is_address || is_method {
            return;
        }
        let bare = without_scheme(value);
        self.add(bare, Sign::Named);
        let pair = value.strip_prefix("Basic ").and_then(|pair| BASE64_STANDARD.decode(pair).ok());
        if let Some((_, password)) = String::from_utf8_lossy(&pair.unwrap_or_default()).split_once(':') {
            self.add(password, Sign::Named);
        }
        // The lines of a private key, the values of a cookie and the keys of a list are also echoed one by one.
        let cookies = bare.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1));
        for part in
            bare.split(['\n', ',']).chain(cookies).map(str::trim).filter(|part| *part != bare && is_random(part))
        {
            self.add(part, Sign::Named);
        }
    }
}

/// Of all that follows `key=`, the part that is certain to be that key's value. A cookie is itself a list of pairs.
fn own_part(rest: &str) -> &str {
    let bare = without_scheme(rest);
    let ends_value =
        |(at, separator): &(usize, &str)| *separator == " " || begins_with_pair(bare[at + 1..].trim_start());
    match bare.match_indices(SEPARATORS).find(ends_value) {
        Some((at, _)) if !bare[..at].trim_end_matches('=').contains('=') && !bare.starts_with(['{', '[']) => {
            &rest[..rest.len() - bare.len() + at]
        }
        _ => rest,
    }
}

fn begins_with_pair(text: &str) -> bool {
    const LONGEST_KEY: usize = 64;
    let Some(end) = text.bytes().take(LONGEST_KEY).position(|byte| byte == b'=' || byte == b':') else { return false };
    // ADO.NET has keys such as `User Id`.
    end > 0 && text[..end].split(' ').all(|word| !word.is_empty() && last_key(word) == word)
}

fn without_scheme(value: &str) -> &str {
    const SCHEMES: [&str; 6] = ["bearer", "basic", "token", "bot", "apikey", "key"];
    match value.split_once(' ') {
        Some((scheme, rest)) if SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known)) => rest.trim_start(),
        _ => value,
    }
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
            (After("-c"), "TOKEN=abc123 run", &["abc123"]),
            (Key("DSN"), "Password=hunter2;Server=test;Token=abc123", &["abc123", "hunter2"]),
            (Key("DSN"), "password=hunter2 host=test", &["hunter2"]),
            (Key("HEADERS"), "Authorization:Bearer abc123,X-A:b", &["abc123"]),
            (After("x"), "--password=open sesame", &["open", "open sesame"]),
            (Key("DSN"), "postgres://u:Xy7/kQ?9@h/db", &["Xy7/kQ?9"]),
            (Key("DB_HYBRID"), "root:hunter2@tcp(localhost)/db", &["hunter2"]),
            (Key("ORACLE"), "scott/hunter2@db:1521/orcl", &["hunter2"]),
            (Key("ODBC"), "Driver={ODBC};Pwd={a;b 99};Uid=a", &["a;b 99"]),
            (After("mcp-remote"), "https://example.com/s/RANDOM/mcp", &["RANDOM"]),
            (Key("NODE"), "https://example.com/v3/RANDOM", &["RANDOM"]),
            (Key("GITLAB"), "glpat-abcdefgh-eOcaze-abcd", &["glpat-abcdefgh-eOcaze-abcd"]),
            (Key("API_KEY_SENDGRID"), "tk-55512", &["tk-55512"]),
            (Key("DB_PW"), "hunter2", &["hunter2"]),
            (Secret("sendgrid"), "hunter2", &["hunter2"]),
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
            ("AUTH", "oauth2"),
            ("MAX_TOKENS", "100000"),
            ("PACKAGE", "playwright-mcp-server"),
            ("PACKAGE", "npm:server@1.2.3"),
            ("REGISTRY", "https://example.com:8080/@scope/name"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "credentials.json"),
            ("S3_KEY", "reports/2024/q1.csv"),
            ("projectKey", "acme-web"),
            ("ALLOWED_PAGE_IDS", "RANDOM"),
            ("FIGMA_FILE_KEY", "RANDOM"),
            ("GITHUB_SHA", "RANDOM"),
        ] {
            assert_eq!(texts(Label::Key(key), value), [""; 0], "{key}={value}");
        }
        assert_eq!(texts(Label::After("--project-id"), "RANDOM"), [""; 0]);
    }
}
