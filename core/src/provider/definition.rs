//! A tool as one format offers it, and the way back from the model's arguments to the server's.

use std::sync::OnceLock;

use super::schema::{Checker, Renames, is_quick_to_check, repair, restore};
use super::text::clipped;
use super::{Format, format};
use crate::policy::visible_json;
use crate::words::Phrase;
use crate::{DEEPEST_PORTABLE, Flaw, Json};

/// Several times the longest that real servers have.
const LONGEST_DESCRIPTION: usize = 16 * 1024;

/// A tool that the model can be offered.
#[derive(Debug)]
pub(crate) struct Definition {
    pub name: String,
    /// One element of the provider's tool list.
    pub json: Json,
    description: String,
    is_description_cut: bool,
    repaired: Json,
    original: Json,
    renames: Renames,
    checker: OnceLock<Checker>,
}

/// `name` must be legal already. `Err` is a phrase that says why the tool is withheld.
pub(crate) fn define(format: Format, name: &str, description: &str, schema: &Json) -> Result<Definition, Phrase> {
    define_among(1, format, name, description, schema)
}

/// The same for one of `sharing` tools with references, which share the room for expanding them.
pub(crate) fn define_among(
    sharing: usize,
    format: Format,
    name: &str,
    description: &str,
    schema: &Json,
) -> Result<Definition, Phrase> {
    let (repaired, renames) = repair(schema, sharing)?;
    // Some endpoints refuse a tool without a description.
    let description = if description.trim().is_empty() { name } else { description };
    let is_description_cut = description.len() > LONGEST_DESCRIPTION;
    let description = &*clipped(description, LONGEST_DESCRIPTION);
    Ok(Definition {
        name: name.to_owned(),
        json: format::tool(format, name, &Json::of(description), &repaired),
        description: description.to_owned(),
        is_description_cut,
        repaired,
        original: schema.clone(),
        renames,
        checker: OnceLock::new(),
    })
}

impl Definition {
    pub fn description(&self) -> &str {
        &self.description
    }

    pub fn is_description_cut(&self) -> bool {
        self.is_description_cut
    }

    /// The schema that the model sees.
    pub fn schema(&self) -> Json {
        self.repaired.clone()
    }

    pub fn is_quick_to_check(&self, arguments: &str) -> bool {
        is_quick_to_check(self.original.as_str(), arguments)
    }

    /// What the server gets for the model's argument text. `Err` is a message for the model.
    pub fn arguments(&self, text: &str) -> Result<Json, String> {
        let sent = match text.trim() {
            "" | "null" => Json::EMPTY_OBJECT,
            text => Json::parse(text).map_err(|error| retry(&format!("The arguments are broken ({error}).")))?,
        };
        if !sent.is_object() {
            return Err(retry(&format!("The arguments must be a JSON object, not {}.", clipped(sent.as_str(), 80))));
        }
        refuse_flaws(&sent)?;
        let checker = self.checker.get_or_init(|| Checker::new(&self.original));
        let named = restore::names(checker.schema(), &self.renames, sent);
        // A property may have come under its own name and under its stand-in.
        if !self.renames.is_empty() {
            refuse_flaws(&named)?;
        }
        let verdict = checker.check(&named);
        if verdict == Some(Ok(())) {
            return Ok(visible_json(named));
        }
        // What was JSON in a string may have stand-ins and stray nulls of its own.
        let retyped = restore::types(checker.schema(), &self.renames, named.clone());
        let mended = restore::without_stray_nulls(checker.schema(), retyped);
        refuse_flaws(&mended)?;
        let verdict = if mended == named { verdict } else { checker.check(&mended) };
        match verdict {
            Some(Err(faults)) => Err(self.explain(&faults)),
            _ => Ok(visible_json(mended)),
        }
    }

    /// The faults use the server's names, some of which the model has never seen.
    fn explain(&self, faults: &str) -> String {
        let mentioned = self.renames.iter().filter(|(_, original)| faults.contains(*original)).take(10);
        let aliases: String = mentioned.map(|(shown, original)| format!(" Write {original:?} as {shown:?}.")).collect();
        retry(&format!("The arguments do not fit the tool's schema: {faults}.{aliases}"))
    }
}

/// The person and the server must read the same arguments, whichever parser each of them has.
fn refuse_flaws(arguments: &Json) -> Result<(), String> {
    let fault = match arguments.flaw() {
        None => return Ok(()),
        Some(Flaw::RepeatedKey(key)) => format!("The key {:?} stands twice in the arguments.", clipped(&key, 80)),
        Some(Flaw::TooDeep) => format!("The arguments are nested past the limit of {DEEPEST_PORTABLE} levels."),
        Some(Flaw::HugeNumber) => "The arguments hold a number beyond the range of a double.".into(),
    };
    Err(retry(&fault))
}

fn retry(fault: &str) -> String {
    format!("{fault} The tool was not called. Correct the arguments and call it again.")
}
