//! Tests of the layer through the functions that a chat calls.

mod arguments;
mod endings;
mod generated;
mod images;
mod results;
mod schemas;
mod search;
mod turns;

use super::*;
use crate::Json;
use crate::model::ordered::{Value, json};

const PROVIDERS: [Format; 4] = [Format::OpenAi, Format::OpenAiResponses, Format::Anthropic, Format::Gemini];

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

fn raw(text: &str) -> Json {
    Json::parse(text).unwrap()
}

fn value(json: &Json) -> Value {
    json.decode().unwrap()
}

fn tool(schema: Value) -> Definition {
    define(Format::OpenAi, "s__t", "A tool.", &schema.into()).unwrap()
}

fn turn(format: Format, response: &Json) -> crate::Result<ModelTurn> {
    let mut minted = 0;
    read_turn(format, response, || {
        minted += 1;
        format!("minted_{minted}")
    })
}

/// A schema whose property `a` leads through `length` definitions, each made by `link` from a reference to the next.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> Value {
    let links = (0..length).map(|at| (format!("d{at}"), link(json!({"$ref": format!("#/$defs/d{}", at + 1)}))));
    let definitions: Value = links.chain([(format!("d{length}"), json!({"type": "string"}))]).collect();
    json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": definitions})
}

#[test]
fn formats_go_by_their_names() {
    let names = ["openai", "openai-responses", "anthropic", "gemini", "mcp", "none"];
    for (place, name) in names.into_iter().enumerate() {
        let format: Format = name.parse().unwrap();
        assert_eq!((format as usize, format.to_string(), json!(format)), (place, name.to_owned(), json!(name)));
        assert_eq!(Json::of(name).decode::<Format>().unwrap(), format);
    }
    assert!("claude".parse::<Format>().unwrap_err().to_string().contains("`anthropic`"));
}

#[test]
fn each_format_has_its_own_list() {
    let schema = json!({"type": "object", "properties": {}});
    let (name, description) = ("s__t", "Say \"hi\".");
    let lists = [
        json!([{"type": "function", "function": {"name": name, "description": description, "parameters": schema}}]),
        json!([{"type": "function", "name": name, "description": description, "parameters": schema, "strict": false}]),
        json!([{"name": name, "description": description, "input_schema": schema}]),
        json!([{"functionDeclarations": [{"name": name, "description": description, "parametersJsonSchema": schema}]}]),
        json!([{"name": name, "description": description, "inputSchema": schema}]),
        json!([]),
    ];
    for (format, list) in Format::ALL.into_iter().zip(lists) {
        let definition = define(format, name, description, &Json::EMPTY_OBJECT).unwrap();
        assert_eq!(value(&tool_list(format, [&definition.json].into_iter())), list);
        assert_eq!(tool_list(format, [].into_iter()).as_str(), "[]");
    }
}

#[test]
fn a_tool_without_a_description_is_described_by_its_name() {
    assert_eq!(define(Format::Gemini, "s__t", " ", &Json::EMPTY_OBJECT).unwrap().description(), "s__t");
}

#[test]
fn a_user_message_has_the_shape_of_its_format() {
    assert_eq!(value(&user_message(Format::Anthropic, "hi", "@a hi")), json!({"role": "user", "content": "hi"}));
    assert_eq!(value(&user_message(Format::Gemini, "", "hi")), json!({"role": "user", "parts": [{"text": "hi"}]}));
}
