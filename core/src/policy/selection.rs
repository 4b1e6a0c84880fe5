//! Which servers a message gets: by mode, then by `@name`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which servers a chat gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// None.
    Disabled,
    /// Every active server.
    Auto,
    /// The active servers that are linked. An unset mode means this.
    #[default]
    Manual,
}

impl Mode {
    pub(crate) fn includes(self, linked: bool) -> bool {
        self == Self::Auto || self == Self::Manual && linked
    }
}

/// If `message` begins with `@` and one of `names`: that name's index, and the rest of the message.
pub(crate) fn mention<'m, 'n>(message: &'m str, names: impl IntoIterator<Item = &'n str>) -> Option<(usize, &'m str)> {
    let after = message.trim_start().strip_prefix('@')?;
    let (handle, rest) = after.split_once(char::is_whitespace).unwrap_or((after, ""));
    let handle = handle.strip_suffix([',', ':']).unwrap_or(handle);
    Some((names.into_iter().position(|name| name.eq_ignore_ascii_case(handle))?, rest.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_choose_servers() {
        for (mode, linked, unlinked) in
            [(Mode::Disabled, false, false), (Mode::Auto, true, true), (Mode::default(), true, false)]
        {
            assert_eq!((mode.includes(true), mode.includes(false)), (linked, unlinked), "{mode:?}");
        }
    }

    #[test]
    fn only_a_leading_handle_of_the_set_counts() {
        for (message, expected) in [
            ("@files list my desktop", Some((1, "list my desktop"))),
            ("@FILES\nlist", Some((1, "list"))),
            ("@files, list", Some((1, "list"))),
            ("@files", Some((1, ""))),
            ("@filesystem hi", None),
            ("@files.txt is missing", None),
            ("@nosuch hi", None),
            ("mail me @files", None),
            ("@", None),
        ] {
            assert_eq!(mention(message, ["git", "files"]), expected, "{message}");
        }
    }
}
