//! The reference pages: `docs/api.md` and `docs/messages.md`.

use heck::ToUpperCamelCase;
use indoc::formatdoc;

use crate::api::{Api, Definition, Field, Form, Method, Type};
use crate::text::{GENERATED, each, joined};

pub fn api(api: &Api) -> String {
    let objects = each(["host", "chat", "reply"], |object| {
        let rows = each(api.methods_of(object), method);
        format!(
            "## {} methods\n\n| Method | Gives | What it does |\n|---|---|---|\n{rows}\n",
            object.to_upper_camel_case()
        )
    });
    let types = each(api.definitions.values(), definition);
    formatdoc! {"
        <!-- {GENERATED} -->
        # API reference

        Every method and type, spelled as in JSON, which is what C and C++ pass and get. Python has the same names. Swift
        spells them in camel case, and [its guide](swift.md) lists the types that it names otherwise.

        A method that *waits* gives an operation in C, and is awaited in Swift and with `AsyncHost`. What is *optional*
        may be `null` or missing. A later release may add fields and cases, so keep or ignore those that you do not know.
        An operation's updates are a [`Progress`](#progress), a [`CallRecord`](#callrecord), a [`Prompt`](#prompt), an
        [`Event`](#event) or a [`Diagnostic`](#diagnostic), with one more key, `type`. Its failure is an [`Error`](#error).

        {objects}## Types
        {types}"
    }
}

fn method(method: &Method) -> String {
    let parameters = each(&method.parameters, |Field { name, kind, .. }| format!("<br>`{name}`: {}", linked(kind)));
    let waits = if method.waits { ", waits" } else { "" };
    format!("| **`{}`**{waits}{parameters} | {} | {} |\n", method.name, linked(&method.result), method.comment)
}

fn definition(Definition { name, comment, form, fields, cases, .. }: &Definition) -> String {
    let mut page = format!("\n### {name}\n\n{comment}\n");
    if *form == Form::Edited {
        page += "\nAny field may be left out, and further keys are kept.\n";
    }
    if !fields.is_empty() {
        page += "\n| Field | Type | Meaning |\n|---|---|---|\n";
        page += &each(fields, |field| {
            format!("| `{}` | {} | {} |\n", field.name, linked(&field.kind_or_missing()), field.comment)
        });
    }
    if !cases.is_empty() {
        page += if *form == Form::Object {
            "\n| `kind` | Meaning |\n|---|---|\n"
        } else {
            "\n| Value | Meaning |\n|---|---|\n"
        };
        page += &each(cases, |case| match &case.fields[..] {
            [value] if *form == Form::Choice => {
                format!("| `{{{:?}: …}}` | {} It holds: {}. |\n", case.name, case.comment, linked(&value.kind))
            }
            fields => {
                let fields =
                    each(fields, |field| format!("<br>`{}`: {}. {}", field.name, linked(&field.kind), field.comment));
                format!("| `{:?}` | {}{} |\n", case.name, case.comment, fields.trim_end())
            }
        });
    }
    page
}

fn linked(kind: &Type) -> String {
    let words = in_words(kind);
    let Some(name) = kind.name() else { return words };
    words.replace(&format!("`{name}`"), &format!("[`{name}`](#{})", name.to_lowercase()))
}

pub fn in_words(kind: &Type) -> String {
    match kind {
        Type::Nothing => "nothing".into(),
        Type::Bool => "boolean".into(),
        Type::Integer => "integer".into(),
        Type::Number => "number".into(),
        Type::Seconds => "seconds".into(),
        Type::UnixTime => "seconds since 1970".into(),
        Type::Text => "string".into(),
        Type::Path => "path".into(),
        Type::Address => "URL".into(),
        Type::Base64 => "base64".into(),
        Type::Json => "any JSON".into(),
        Type::JsonObject => "object".into(),
        Type::Pair => "[string, string]".into(),
        Type::List(inner) => format!("array of {}", in_words(inner)),
        Type::Map(inner) => format!("object of {}", in_words(inner)),
        Type::Optional(inner) => format!("optional {}", in_words(inner)),
        Type::Named(name) => format!("`{name}`"),
    }
}

pub fn messages() -> String {
    let rows = joined(toolberth::bridge::templates(), "\n", |template| {
        let words = template.words.replace('|', "\\|").replace('<', "\\<").replace('\n', " ");
        let words = words.replace("{{", "{").replace("}}", "}");
        format!("| `{}` | {words} |", template.code)
    });
    formatdoc! {"
        <!-- {GENERATED} -->
        # Messages

        An error has a `cause_code`, a `hint_code` and `parameters`, and a notice has a `code` and `parameters`. Match on the
        codes, or translate by them: they and their parameters are stable, while the words may change. `{{name}}` stands for
        a parameter. Where one message wraps another, `inner_code` is the code of that one and `root_code` of the
        innermost. An error with the parameter `lines` ends in `common.last_output`. A notice of an error has
        that error's `cause_code` as its `code`, and its `hint_code` as a parameter. A row's problems have
        [codes of their own](settings.md#problems).

        | Code | Words |
        |---|---|
        {rows}"
    }
}
