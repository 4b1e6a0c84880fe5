//! `call`

use std::path::{Path, PathBuf};

use toolberth::{Content, HostOptions, Json, ToolResult};

use super::Context;
use crate::args::Call;
use crate::outcome::{Outcome, Stop};
use crate::{input, output, waiting};

const SHAPES: &str = r#"Give KEY=VALUE pairs, one JSON object such as '{"a": 1}', or - to read one from stdin."#;

enum Arguments<'a> {
    Json(Json),
    Pairs(Vec<(&'a str, &'a str)>),
}

impl Context<'_> {
    pub(super) fn call(&self, call: &Call) -> Outcome {
        let Call { name, tool, .. } = call;
        let arguments = arguments(&call.arguments)?;
        // Starting it lists its tools afresh, so the schema is that of the server which gets the call.
        let starting = format!("Starting {name}");
        waiting::wait(&starting, self.host.server_info(name))??;
        let catalog = waiting::wait(&starting, self.host.list_tools(name))??;
        let definition = catalog.find(tool)?;
        let arguments = match arguments {
            Arguments::Json(json) => json,
            Arguments::Pairs(pairs) => definition.arguments_from(pairs)?,
        };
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

fn arguments(words: &[String]) -> Outcome<Arguments<'_>> {
    let text = match words {
        [only] if only == "-" => input::text(HostOptions::default().max_message_bytes)?,
        [only] if only.trim_start().starts_with(['{', '[']) => only.clone(),
        _ => {
            let pairs = words.iter().enumerate().map(|(index, word)| {
                word.split_once('=').ok_or_else(|| Stop::misuse(format!("argument {} has no `=`", index + 1), SHAPES))
            });
            return pairs.collect::<Outcome<_>>().map(Arguments::Pairs);
        }
    };
    match Json::parse(text) {
        Ok(json) if json.is_object() => Ok(Arguments::Json(json)),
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
    for (number, bytes) in (1..).zip(files) {
        let path = if number == 1 { path.into() } else { numbered(path, number) };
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
