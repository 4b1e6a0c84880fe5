//! Tells from the name of a key or a flag whether its value is a secret. `credential` and `spotting` ask.

/// The words of a key, in lower case. Both `apiKey` and `API_KEY` give `api` and `key`.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in key.chars() {
        if character.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push('_');
        }
        spaced.push(character);
    }
    spaced.split(['-', '_', '.']).map(str::to_ascii_lowercase).collect()
}

/// Whether the last word of a flag or key says that its value is secret: `--api-key` does, `--key-file` does not.
pub(super) fn says_secret(key: &str) -> bool {
    const ENDINGS: &[&str] =
        &["token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "authorization"];
    const WORDS: &[&str] = &[
        "key",
        "pat",
        "pass",
        "passcode",
        "pw",
        "pwd",
        "auth",
        "bearer",
        "cookie",
        "creds",
        "mnemonic",
        "sig",
        "signature",
    ];
    let word = key.rsplit(['-', '_', '.']).next().unwrap_or_default().to_ascii_lowercase();
    !key.starts_with("--no-")
        && (key.ends_with("Key") || WORDS.contains(&&*word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

pub(super) fn names_credential(key: &str, value: &str) -> bool {
    const KEYS_OF_DATA: [&str; 8] = ["sort", "partition", "primary", "hash", "range", "cache", "project", "locale"];
    const STRONG_WORDS: [&str; 7] = ["token", "tokens", "secret", "secrets", "password", "apikey", "pat"];
    let words = words(key);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words[..] {
        [.., kind, "key"] if KEYS_OF_DATA.contains(&kind) => false,
        [.., "credential" | "credentials" | "jwt"] => true,
        _ if says_secret(key) => true,
        // `TOKEN_GITHUB` holds one, and `TOKEN_LIMIT` does not, so the value has to look the part.
        _ => {
            let is_api_key = words.windows(2).any(|pair| matches!(pair, ["api", "key" | "keys"]));
            let letters = value.chars().filter(char::is_ascii_alphabetic).count();
            (is_api_key || words.iter().any(|word| STRONG_WORDS.contains(word)))
                && value.contains(|character: char| character.is_ascii_digit())
                && (letters >= 3 || value.starts_with(char::is_alphabetic))
        }
    }
}

/// Whether the value names something that a model may have to pass back, however random it looks.
pub(super) fn names_identifier(key: &str) -> bool {
    const LAST_WORDS: [&str; 8] = ["id", "ids", "uuid", "guid", "sha", "commit", "address", "tenant"];
    match &words(key)[..] {
        [.., kind, last] if last == "key" => kind == "public" || kind == "file",
        [.., last] => LAST_WORDS.contains(&last.as_str()),
        [] => false,
    }
}

/// Such as `clientid`, but also `SENDGRID`.
pub(super) fn may_name_identifier(key: &str) -> bool {
    key.to_ascii_lowercase().ends_with("id")
}
