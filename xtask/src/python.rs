//! Python's plain methods, typed values, keywords and errors. The templates beside `src` have what stays the same.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::api::{Api, Definition, Field, Form, Method, Type};
use crate::text::{GENERATED, comment, each, joined};

/// These take handlers, make objects with methods, or are tuned. They are in `_host.py`, `_chat.py` and their subclasses.
const BY_HAND: [&str; 13] = [
    "host.call",
    "host.chat",
    "host.answer",
    "host.shutdown",
    "host.events",
    "host.login",
    "chat.reply",
    "chat.tools",
    "chat.call_tool",
    "reply.tools",
    "reply.request",
    "reply.run",
    "reply.run_calls",
];

/// Views that print as their `message`.
const SENTENCES: [&str; 3] = ["Notice", "Problem", "Diagnostic"];

fn fill(template: &str, parts: &[(&str, String)]) -> String {
    let mut text = format!("# {GENERATED}\n{template}");
    for (name, part) in parts {
        text = text.replace(&format!("${name}"), part);
    }
    text
}

pub fn package(api: &Api) -> String {
    let errors: Vec<_> = api.definitions["ErrorKind"].cases.iter().map(|kind| error_class(&kind.name)).collect();
    // The package's own `ChatTool` is that view, and can also be called.
    let values: Vec<_> = classes(api).map(|class| class.name.clone()).filter(|name| name != "ChatTool").collect();
    let names = each(errors.iter().chain(&values), |name| format!("{name:?}, "));
    let parts = [("errors", errors.join(", ")), ("values", values.join(", ")), ("names", names)];
    fill(include_str!("../templates/init.py.in"), &parts)
}

fn error_class(kind: &str) -> String {
    format!("{}Error", kind.to_upper_camel_case())
}

pub fn errors(api: &Api) -> String {
    let attributes = each(&api.definitions["Error"].fields, |field| {
        let kind = if field.name == "kind" { Type::Text } else { field.kind_or_missing() };
        let default = match kind {
            Type::Text => "''",
            Type::Bool => "False",
            _ => "None",
        };
        format!("    {}: {} = {default}\n{}", field.name, given(api, &kind), docstring(1, &field.comment))
    });
    let classes = each(&api.definitions["ErrorKind"].cases, |kind| {
        let builtin = match kind.name.as_str() {
            "invalid" => ", ValueError",
            "timeout" => ", builtins.TimeoutError",
            _ => "",
        };
        let about = docstring(1, &kind.comment);
        format!("class {}(Error{builtin}):\n{about}    kind = {:?}\n", error_class(&kind.name), kind.name)
    });
    fill(include_str!("../templates/errors.py.in"), &[("attributes", attributes), ("classes", classes)])
}

fn classes(api: &Api) -> impl Iterator<Item = &Definition> {
    api.definitions.values().filter(|named| is_class(named) && named.name != "Error")
}

fn is_class(named: &Definition) -> bool {
    named.is_output && matches!(named.form, Form::Object | Form::Sent | Form::Edited)
}

pub fn values(api: &Api) -> String {
    // Each class is written after those that it converts its fields to.
    let (mut written, mut text) = (HashSet::from(["Error"]), String::new());
    for class in classes(api) {
        write_class(api, class, &mut written, &mut text);
    }
    fill(include_str!("../templates/values.py.in"), &[("classes", text)])
}

fn write_class<'a>(api: &'a Api, class: &'a Definition, written: &mut HashSet<&'a str>, text: &mut String) {
    if !is_class(class) || !written.insert(&class.name) {
        return;
    }
    let mut fields: Vec<_> = class.fields.iter().filter(|field| !field.is_write_only).cloned().collect();
    for field in class.cases.iter().flat_map(|case| &case.fields) {
        if fields.iter().all(|known| known.name != field.name) {
            fields.push(Field { has_default: true, ..field.clone() });
        }
    }
    for name in fields.iter().filter_map(|field| field.kind.name()) {
        write_class(api, &api.definitions[name], written, text);
    }
    // Rows and MCP's objects are passed on and edited as dicts. A tool is a view, which copies nothing.
    let is_outcome = api.methods.iter().any(|method| method.result.name() == Some(&class.name));
    let base = match class.form {
        Form::Sent | Form::Edited if is_outcome && class.name != "Tool" => "Document",
        _ if SENTENCES.contains(&class.name.as_str()) => "Sentence",
        _ => "View",
    };
    *text += &format!("class {}({base}):\n{}", class.name, docstring(1, &class.comment));
    if !class.cases.is_empty() {
        let kinds = each(&class.cases, |case| format!(" `{}`: {}", case.name, case.comment));
        let about = format!("Attributes of other kinds are `None`.{kinds}");
        *text += &format!("    kind: {}\n{}", literal(class), docstring(1, &about));
    }
    *text += &each(&fields, |field| attribute(api, class, field));
}

fn attribute(api: &Api, class: &Definition, field: &Field) -> String {
    let (key, name) = (&field.name, field.name.to_snake_case());
    let mut reader = converter(api, &field.kind).map(|convert| format!(", {convert}")).unwrap_or_default();
    // The settings file leaves out what is empty.
    let (kind, empty) = match field.kind {
        Type::List(_) if class.form == Form::Edited => (field.kind.clone(), ", empty=list"),
        Type::Map(_) if class.form == Form::Edited => (field.kind.clone(), ", empty=dict"),
        _ => (field.kind_or_missing(), ""),
    };
    reader += empty;
    let reader = if reader.is_empty() && *key == name { reader } else { format!(" = field({key:?}{reader})") };
    let mut text = format!("    {name}: {}{reader}\n", given(api, &kind));
    if *field.kind.required() == Type::Base64 {
        text += &docstring(1, "In base64, as it was sent.");
        text += &format!("    bytes: bytes | None = field({key:?}, from_base64)\n");
    }
    text + &docstring(1, &field.comment)
}

/// What turns decoded JSON into the type, unless it is that already.
fn converter(api: &Api, kind: &Type) -> Option<String> {
    match kind.required() {
        Type::List(inner) => Some(format!("each({})", converter(api, inner)?)),
        _ if kind.is("Error") => Some("error_from".into()),
        _ => api.definition(kind).filter(|named| is_class(named)).map(|named| named.name.clone()),
    }
}

/// An object of options is not passed as one value, but as keywords.
fn is_keywords(api: &Api, kind: &Type) -> bool {
    api.definition(kind).is_some_and(|named| named.form == Form::Object && !named.is_output)
}

pub fn options(api: &Api) -> String {
    let parameters = api.methods.iter().flat_map(|method| &method.parameters).map(|parameter| parameter.kind.clone());
    let kinds: Vec<_> = parameters.chain([Type::Named("HostOptions".into())]).collect();
    let is_used = |named: &&Definition| kinds.iter().any(|kind| kind.is(&named.name) && is_keywords(api, kind));
    let classes = each(api.definitions.values().filter(is_used), |class| {
        let keys = each(&class.fields, |field| {
            format!("    {}: {}\n{}", field.name, taken(api, &field.kind), docstring(1, &field.comment))
        });
        format!("class {}(TypedDict, total=False):\n{keys}", class.name)
    });
    fill(include_str!("../templates/options.pyi.in"), &[("classes", classes)])
}

pub fn methods(api: &Api) -> String {
    let objects = each(["host", "chat", "reply"], |object| {
        let methods = api.methods_of(object).filter(|method| !BY_HAND.contains(&method.path().as_str()));
        format!("class {}Methods(Object):\n{}", object.to_upper_camel_case(), each(methods, |one| method(api, one)))
    });
    let values = joined(classes(api), ", ", |class| class.name.clone());
    fill(include_str!("../templates/methods.py.in"), &[("values", values), ("classes", objects)])
}

fn method(api: &Api, method: &Method) -> String {
    let (mut declared, mut passed) = (String::new(), String::new());
    for Field { name, kind, .. } in &method.parameters {
        let annotation = taken(api, kind);
        let keywords = format!("**{name}: Unpack[_options.{}]", kind.name().unwrap_or_default());
        let (declaration, value) = match kind {
            _ if kind.is("ImportSource") => {
                (format!("path: Path | None = None, /, {keywords}"), format!("{{'path': path, **{name}}}"))
            }
            _ if is_keywords(api, kind) => (keywords, name.clone()),
            Type::List(inner) if **inner == Type::Pair => {
                (format!("{name}: Iterable[tuple[str, str]]"), format!("list({name})"))
            }
            Type::Optional(inner) if **inner == Type::Bool => (format!("{name}: bool = False"), name.clone()),
            Type::Optional(_) => (format!("{name}: {annotation} = None"), name.clone()),
            _ => (format!("{name}: {annotation}"), name.clone()),
        };
        declared += &format!(", {declaration}");
        passed += &format!(", {name}={value}");
    }
    let (decorator, runner) = match method {
        Method { waits: true, result: Type::Nothing, .. } => ("    @waits\n", "return self._do"),
        Method { waits: true, .. } => ("    @waits\n", "return self._later"),
        Method { is_property: true, .. } => ("    @property\n", "return self._now"),
        Method { result: Type::Nothing, .. } => ("", "self._now"),
        _ => ("", "return self._now"),
    };
    let Method { name, result, .. } = method;
    let convert = converter(api, result).map(|convert| format!(", {convert}")).unwrap_or_default();
    let (returned, about) = (given(api, result), docstring(2, &method.comment));
    format!(
        "{decorator}    def {name}(self{declared}) -> {returned}:\n{about}        {runner}({name:?}{convert}{passed})\n"
    )
}

/// The annotation of what the core gives.
fn given(api: &Api, kind: &Type) -> String {
    match kind {
        Type::Nothing => "None".into(),
        Type::Bool => "bool".into(),
        Type::Integer => "int".into(),
        Type::Number | Type::Seconds | Type::UnixTime => "float".into(),
        Type::Text | Type::Path | Type::Address | Type::Base64 => "str".into(),
        Type::Json => "Any".into(),
        Type::JsonObject => "dict[str, Any]".into(),
        Type::Pair => "tuple[str, str]".into(),
        Type::List(inner) => format!("list[{}]", given(api, inner)),
        Type::Map(inner) => format!("dict[str, {}]", given(api, inner)),
        Type::Optional(inner) => match given(api, inner) {
            any if any == "Any" => any,
            inner => format!("{inner} | None"),
        },
        Type::Named(name) => match &api.definitions[name] {
            named if named.form == Form::Word => literal(named),
            named if is_class(named) || name == "ToolResult" => name.clone(),
            _ => "Any".into(),
        },
    }
}

/// The annotation of what the core takes, which is wider.
fn taken(api: &Api, kind: &Type) -> String {
    match kind {
        Type::Path => "Path".into(),
        Type::JsonObject => "Row".into(),
        Type::List(inner) => format!("Sequence[{}]", taken(api, inner)),
        Type::Map(inner) => format!("Mapping[str, {}]", taken(api, inner)),
        Type::Optional(inner) => format!("{} | None", taken(api, inner)),
        Type::Named(name) if name == "Servers" => name.clone(),
        Type::Named(name) => match api.definitions[name].form {
            Form::Word => given(api, kind),
            Form::Opaque | Form::Choice => "str | Row".into(),
            _ => "Row".into(),
        },
        _ => given(api, kind),
    }
}

fn literal(named: &Definition) -> String {
    format!("Literal[{}]", joined(&named.cases, ", ", |case| format!("{:?}", case.name)))
}

fn docstring(depth: usize, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let text = text.replace("`null`", "`None`").replace('\\', "\\\\");
    comment(&"    ".repeat(depth), &format!(r#"{0}{text}{0}"#, "\"\"\""))
}
