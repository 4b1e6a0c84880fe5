//! `call`

use std::path::{Path, PathBuf};

use toolberth::{Content, HostOptions, Json, ToolResult};

use super::Context;
use crate::args::Call;
use crate::outcome::{Outcome, Stop};
use crate::{input, output, waiting};

const SHAPES: &str = r#"Give KEY=VALUE pairs, one JSON object such as '{"a": 1}', or - to read one from stdin."#;

/// One JSON object, or else pairs.
type Arguments = (Option<Json>, Vec<(String, String)>);

impl Context<'_> {
    pub(super) fn call(&self, call: &Call) -> Outcome {
        let Call { name, tool, .. } = call;
        let (whole, pairs) = arguments(&call.arguments)?;
        // Without pairs too, for its refusal of a name that the server does not list.
        let typed = waiting::wait(&format!("Starting {name}"), self.host.arguments_from(name, tool, pairs))??;
        let arguments = whole.unwrap_or(typed);
        let result = waiting::wait(tool, self.host.call(name, tool, arguments))??;

        // Neither a full disk nor a closed pipe may lose the other half of the result.
        let printed = if self.global.json { output::json(&result) } else { print(&result, call.output.is_some()) };
        if result.is_error() {
            output::say(format!("`{tool}` reported an error."));
            return Err(Stop::ToolError);
        }
        call.output.as_deref().map_or(Ok(()), |path| save(&result, path)).and(printed)
    }
}

fn arguments(words: &[String]) -> Outcome<Arguments> {
    let text = match words {
        [only] if only == "-" => input::text(HostOptions::default().max_message_bytes)?,
        [only] if only.trim_start().starts_with(['{', '[']) => only.clone(),
        _ => {
            let pairs = words.iter().enumerate().map(|(index, word)| {
                let pair = word.split_once('=').map(|(key, text)| (key.into(), text.into()));
                pair.ok_or_else(|| Stop::misuse(format!("argument {} has no `=`", index + 1), SHAPES))
            });
            return Ok((None, pairs.collect::<Outcome<_>>()?));
        }
    };
    match Json::parse(text) {
        Ok(json) if json.is_object() => Ok((Some(json), Vec::new())),
        Ok(_) => Err(Stop::misuse("the arguments are not a JSON object", SHAPES)),
        Err(error) => Err(Stop::misuse(format!("the arguments cannot be read: {}", error.cause()), SHAPES)),
    }
}

fn print(result: &ToolResult, is_saving: bool) -> Outcome {
    let string = |value: Option<Json>| Some(value?.string()?.into_owned());
    let mut has_text = false;
    for block in result.content() {
        let embedded = || string(block.get("resource")?.get("text"));
        if let Some(text) = block.text().or_else(embedded).or_else(|| string(block.get("uri"))) {
            has_text = true;
            output::text(&text)?;
        } else if block.bytes().is_none() {
            output::note(&format!("The result has a block of type `{}`. See it with `--json`.", block.kind()));
        } else if !is_saving {
            output::note(&format!("The result has {}. Save it with `--output FILE`.", media_type(&block)));
        }
    }
    result.structured().filter(|_| !has_text).map_or(Ok(()), |structured| output::json(&structured))
}

fn media_type(block: &Content) -> String {
    format!("binary data ({})", block.mime_type().unwrap_or_else(|| block.kind()))
}

fn save(result: &ToolResult, path: &Path) -> Outcome {
    let files: Vec<_> = result.content().iter().filter_map(Content::bytes).collect();
    if files.is_empty() {
        return Err(Stop::io(format!(
            "the call ran, but its result has no image, audio or file for {}",
            path.display()
        )));
    }
    // Only the file that the person named is overwritten.
    let further = (2..).map(|number| numbered(path, number)).filter(|path| !path.exists());
    for (bytes, path) in files.into_iter().zip(std::iter::once(path.into()).chain(further)) {
        let failed = |error| Stop::io(format!("the call ran, but {} could not be written: {error}", path.display()));
        std::fs::write(&path, &bytes).map_err(failed)?;
        output::say(format!("Saved {} to {}.", output::count(bytes.len(), "byte"), path.display()));
    }
    Ok(())
}

fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}
