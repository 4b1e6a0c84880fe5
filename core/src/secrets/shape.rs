//! Tells `credential` what a value looks like: a word, a path or something drawn at random.

const LONGEST_WORD: usize = 11;
const SHORTEST_RANDOM: usize = 20;
/// Of letters and digits without a break. The parts of a name such as `claude-sonnet-4-5-20250929` are shorter.
const SHORTEST_RANDOM_RUN: usize = 16;

/// Such as `postgres` or `Production`, which any text may hold by chance.
pub(super) fn is_plain_word(value: &str) -> bool {
    let is_in_one_case =
        |letters: &[u8]| letters.iter().all(u8::is_ascii_lowercase) || letters.iter().all(u8::is_ascii_uppercase);
    match value.as_bytes() {
        [first, rest @ ..] => value.len() <= LONGEST_WORD && first.is_ascii_alphabetic() && is_in_one_case(rest),
        [] => true,
    }
}

pub(super) fn is_path(value: &str) -> bool {
    const FILE_TYPES: [&str; 22] = [
        "cfg", "conf", "crt", "csv", "db", "der", "env", "ini", "jks", "json", "key", "md", "p12", "p8", "pem", "pfx",
        "ppk", "pub", "toml", "txt", "yaml", "yml",
    ];
    let is_file = value.rsplit_once('.').is_some_and(|(_, ending)| FILE_TYPES.contains(&ending));
    let is_on_drive = value.get(1..3).is_some_and(|colon| colon == ":\\" || colon == ":/");
    let is_anchored = is_on_drive || ["/", "~/", "./", "../", "\\\\"].iter().any(|start| value.starts_with(start));
    let is_spelled_so =
        value.chars().all(|character| character.is_alphanumeric() || "/\\._-~:@ ()".contains(character));
    // One base64 key in 64 begins with a slash.
    let is_base64 =
        value.len().is_multiple_of(4) && value.chars().all(|each| each.is_ascii_alphanumeric() || each == '/');
    let is_key = is_base64 && value.contains(char::is_uppercase) && looks_drawn(value);
    (is_anchored || is_file) && is_spelled_so && !is_key
}

fn is_one_token(value: &str) -> bool {
    value.len() >= SHORTEST_RANDOM
        && value.chars().all(|character| character.is_ascii_alphanumeric() || "+/=_.~-:".contains(character))
}

/// Whether it begins as the keys of a well-known service do. A few of those look like words by chance.
pub(crate) fn is_issued_key(value: &str) -> bool {
    const PREFIXES: [&str; 22] = [
        "AIza",
        "BSA",
        "SG.",
        "eyJ",
        "gho_",
        "ghp_",
        "ghs_",
        "ghu_",
        "github_pat_",
        "glpat-",
        "hf_",
        "hvs.",
        "lin_api_",
        "npm_",
        "ntn_",
        "rk_live_",
        "sk-",
        "sk_live_",
        "sk_test_",
        "tvly-",
        "xoxb-",
        "xoxp-",
    ];
    let is_mixed = |rest: &str| rest.contains(char::is_uppercase) && rest.contains(char::is_lowercase);
    is_one_token(value) && PREFIXES.iter().filter_map(|prefix| value.strip_prefix(prefix)).any(is_mixed)
}

pub(super) fn is_random(value: &str) -> bool {
    let runs = || value.split(|character: char| !character.is_ascii_alphanumeric());
    let is_long = |part: &&str| part.bytes().filter(u8::is_ascii_alphanumeric).count() >= SHORTEST_RANDOM_RUN;
    let is_hex_key = |run: &str| run.len() >= 32 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_one_token(value)
        && !is_host_or_file(value)
        && !value.starts_with("arn:")
        && runs().any(|run| run.len() >= 10)
        && (value.split(['.', ':', '~']).filter(is_long).any(looks_drawn) || runs().any(is_hex_key))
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
    let joined: Vec<_> = text.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = joined.windows(2).filter(changes_kind).count();
    let mut consonants = text.split(|letter: char| !letter.is_ascii_alphabetic() || "aeiouyAEIOUY".contains(letter));
    changes * 4 >= joined.len() || consonants.any(|run| run.len() >= 7)
}
