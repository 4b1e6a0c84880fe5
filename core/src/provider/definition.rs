//! A tool as one format offers it, and the way back from the model's arguments to the server's.

use std::sync::OnceLock;

use super::schema::{Checker, Renames, repair, restore};
use super::text::clipped;
use super::{Format, format};
use crate::Json;

/// A tool that the model can be offered.
#[derive(Debug)]
pub(crate) struct Definition {
    pub name: String,
    /// One element of the provider's tool list.
    pub json: Json,
    description: String,
    repaired: Json,
    original: Json,
    renames: Renames,
    checker: OnceLock<Checker>,
}

/// `name` must be legal already. `Err` is a phrase that says why the tool is withheld.
pub(crate) fn define(format: Format, name: &str, description: &str, schema: &Json) -> Result<Definition, String> {
    let (repaired, renames) = repair(schema)?;
    // Some endpoints refuse a tool without a description.
    let description = if description.trim().is_empty() { name } else { description };
    Ok(Definition {
        name: name.to_owned(),
        json: format::tool(format, name, &Json::of(description), &repaired),
        description: description.to_owned(),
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

    /// The schema that the model sees.
    pub fn schema(&self) -> Json {
        self.repaired.clone()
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
        let checker = self.checker.get_or_init(|| Checker::new(&self.original));
        let named = restore::names(checker.schema(), &self.renames, sent);
        let verdict = checker.check(&named);
        if verdict == Some(Ok(())) {
            return Ok(named);
        }
        let trimmed = restore::without_stray_nulls(checker.schema(), named.clone());
        match if trimmed == named { verdict } else { checker.check(&trimmed) } {
            Some(Err(faults)) => Err(self.explain(&faults)),
            _ => Ok(trimmed),
        }
    }

    /// The faults use the server's names, some of which the model has never seen.
    fn explain(&self, faults: &str) -> String {
        let mentioned = self.renames.iter().filter(|(_, original)| faults.contains(*original)).take(10);
        let aliases: String = mentioned.map(|(shown, original)| format!(" Write {original:?} as {shown:?}.")).collect();
        retry(&format!("The arguments do not fit the tool's schema: {faults}.{aliases}"))
    }
}

fn retry(fault: &str) -> String {
    format!("{fault} The tool was not called. Correct the arguments and call it again.")
}
