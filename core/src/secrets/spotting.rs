//! Spots the secrets in an argument or an address by the flag or key before them, for `credential` and `import`.

use std::ops::Range;

use super::naming::says_secret;

fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

/// The key that `text` ends in.
pub(super) fn last_key(text: &str) -> &str {
    &text[text.trim_end_matches(is_key_character).len()..]
}

/// As the `-c` of `sh -c` does.
pub(super) fn precedes_script(flag: &str) -> bool {
    ["-c", "-lc", "-ic", "/c", "-command"].iter().any(|known| flag.eq_ignore_ascii_case(known))
}

/// The secrets in an argument or an address, in order, each with the key that gave it away. `previous` is the
/// argument before this one.
pub(crate) fn keyed_secrets<'a>(text: &'a str, previous: &'a str) -> Vec<(Range<usize>, &'a str)> {
    let mut found = Vec::new();
    let is_flag = previous.starts_with('-') && last_key(previous) == previous;
    if is_flag && says_secret(previous) && !text.starts_with('-') {
        found.push((0..text.len(), previous));
    } else if let Some(password) = password_without_scheme(text) {
        found.push((password, "password"));
    } else {
        // In a script, a value ends with its word, and the rest must stay in sight.
        let is_script = precedes_script(previous);
        let mut done = 0;
        for (at, _) in text.match_indices(['=', ':', ' ']) {
            if at >= done
                && let Some((range, key)) = password(text, at).or_else(|| keyed(text, at, is_script))
            {
                done = range.end;
                found.push((range, key));
            }
        }
    }
    // A path to a key is not the key, and `${…}` and `$(…)` are for the program itself to expand.
    found.retain(|(range, _)| !["~/", "./", "${", "$("].iter().any(|start| text[range.clone()].starts_with(start)));
    found
}

/// The password of `scheme://user:password@host`, where `at` is the first colon.
fn password(text: &str, at: usize) -> Option<(Range<usize>, &str)> {
    let rest = text[at..].strip_prefix("://")?;
    let authority = rest.split(['/', '?', ' ', '"']).next()?;
    let (user, after_user) = authority.split_once(':')?;
    let password = match after_user.rsplit_once('@') {
        Some((password, _)) => password,
        None if is_port(after_user) || user.contains(['@', '[']) => return None,
        // People do not escape a `/` or a `?` in a password, and drivers take it.
        None => rest[user.len() + 1..].split([' ', '"']).next()?.split_once('@')?.0,
    };
    let start = at + "://".len() + user.len() + 1;
    Some((start..start + password.len(), "password"))
}

/// That of `user:password@tcp(host)` or `user/password@host:1521`. Without the port it may be `npm:name@1.0`.
fn password_without_scheme(text: &str) -> Option<Range<usize>> {
    let (account, place) = text.rsplit_once('@')?;
    let (user, password) = account.split_once([':', '/'])?;
    let has_port = place.split_once(':').is_some_and(|(_, rest)| is_port(rest.split('/').next().unwrap_or_default()));
    let is_server = has_port || place.starts_with("tcp(") || place.starts_with("unix(");
    let is_account = !user.is_empty() && last_key(user) == user && !password.starts_with("//");
    (is_server && is_account).then(|| user.len() + 1..account.len())
}

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok()
}

/// The value of `key=value`, `Key: value`, `"key": "value"` or `--key value`, where `at` is the separator.
fn keyed(text: &str, at: usize, is_script: bool) -> Option<(Range<usize>, &str)> {
    let (before, separator, after) = (&text[..at], &text[at..=at], &text[at + 1..]);
    let key = last_key(before.strip_suffix(['"', '\'']).unwrap_or(before));
    let is_whole = !is_script && key.len() == before.len();
    let in_query = separator == "=" && before[..before.len() - key.len()].ends_with(['?', '&']);
    if !(says_secret(key) || in_query && key == "code") {
        return None;
    }
    let value = after.trim_start_matches(' ');
    let is_pair = match separator {
        "=" => true,
        " " => key.starts_with('-') && !value.starts_with('-'),
        // Not `image/auth:latest` or `host-auth:8080`.
        _ => is_whole && !value.starts_with("//") || value.len() < after.len() || before.ends_with(['"', '\'']),
    };
    let (value, ends): (_, &[char]) = match value.chars().next()? {
        _ if !is_pair => return None,
        '"' => (&value[1..], &['"']),
        '\'' => (&value[1..], &['\'']),
        // ODBC quotes values with braces.
        '{' if separator == "=" && !value.starts_with("{\"") => (&value[1..], &['}']),
        _ if in_query => (value, &['&', '#', ' ', '"', '\'']),
        _ if is_whole => (value, &[]),
        _ if separator == ":" => (value, &['"', '\'', ',', '}']),
        _ => (value, &[' ', ';', '"', '\'']),
    };
    let value = ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value);
    let start = text.len() - value.len();
    Some((start..start + value.find(ends).unwrap_or(value.len()), key))
}
