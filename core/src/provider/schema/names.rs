//! Stand-ins for property names that a provider would refuse.
//!
//! The rule is Anthropic's. It is kept in every format, since the others reach its models through gateways.

use indexmap::{IndexMap, IndexSet};

use crate::model::digest::digest;

const LONGEST: usize = 64;
const DIGEST_DIGITS: usize = 8;

/// The server's name for each name that only the model sees.
pub(in crate::provider) type Renames = IndexMap<String, String>;

fn is_legal_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}

pub(super) fn is_legal(name: &str) -> bool {
    (1..=LONGEST).contains(&name.len()) && name.chars().all(is_legal_character)
}

/// `names` are all the property names of one schema.
pub(super) fn stand_ins(names: &IndexSet<&str>) -> Renames {
    let mut renames = Renames::new();
    for name in names.iter().filter(|name| !is_legal(name)) {
        let mut shown: String = name.chars().map(|each| if is_legal_character(each) { each } else { '_' }).collect();
        while !is_legal(&shown) || names.contains(shown.as_str()) || renames.contains_key(&shown) {
            let suffix = digest([*name, &shown]);
            shown.truncate(LONGEST - DIGEST_DIGITS - 1);
            shown.extend(["_", &suffix[..DIGEST_DIGITS]]);
        }
        renames.insert(shown, (*name).to_owned());
    }
    renames
}
