//! Swift's plain methods, structs and enums.

mod enums;
mod spelling;
mod structs;

use indoc::formatdoc;

use self::spelling::{Spelled, about, member, type_name};
use crate::api::{Api, Definition, Field, Form, Method, Type};
use crate::text::{GENERATED, each, joined, list};

pub fn types(api: &Api) -> String {
    let generated = api.definitions.values().filter(|named| !spelling::TYPES_BY_HAND.contains(&named.name.as_str()));
    let types = each(generated, |named| {
        let (outer, name) = spelling::place_of(&named.name);
        let indent = if outer.is_some() { "    " } else { "" };
        let declaration = about(indent, &named.comment) + &declaration(api, named, name, indent);
        match outer {
            _ if named.form == Form::Opaque => String::new(),
            Some(outer) => format!("\nextension {outer} {{\n{declaration}}}\n"),
            None => format!("\n{declaration}"),
        }
    });
    format!("// {GENERATED}\n\nimport Foundation\n{types}")
}

fn declaration(api: &Api, named: &Definition, name: &str, indent: &str) -> String {
    let inner = format!("{indent}    ");
    let (head, members) = match named.form {
        Form::Word => enums::of_words(api, named, name, &inner),
        Form::Choice => enums::of_choices(named, name, &inner),
        Form::Object if named.fields.is_empty() => enums::of_kinds(named, name, &inner),
        Form::Sent => structs::sent(named, name, &inner),
        Form::Edited => structs::edited(named, name, &inner),
        Form::Object | Form::Opaque => structs::plain(api, named, name, &inner),
    };
    format!("{indent}{head} {{\n{members}{indent}}}\n")
}

pub fn methods(api: &Api) -> String {
    let classes = each([("host", "MCPHost"), ("chat", "Chat"), ("reply", "Reply")], |(object, class)| {
        let plain =
            api.methods_of(object).filter(|method| !spelling::METHODS_BY_HAND.contains(&method.path().as_str()));
        let methods = joined(plain, "\n", |method| {
            joined(method.overloads(), "\n", |(_, parameters)| function(method, &parameters))
        });
        format!("\nextension {class} {{\n{methods}}}\n")
    });
    format!("// {GENERATED}\n\nimport Foundation\ninternal import ToolberthBridge\n{classes}")
}

fn function(method: &Method, parameters: &[Field]) -> String {
    let (name, about) = (member(method.object, method.name), about("    ", &method.comment));
    let result = type_name(&method.result);
    if method.is_property {
        return formatdoc! {r#"
            {about}    public var {name}: {result} {{
                    get throws {{ try native.now({:?}).decoded() }}
                }}
        "#, method.name};
    }
    let declared: Vec<_> =
        parameters.iter().enumerate().map(|(place, field)| parameter(method, place, field)).collect();
    let (effects, runner) =
        if method.waits { ("async throws", "try await native.later") } else { ("throws", "try native.now") };
    let (returns, decoding) =
        if method.result == Type::Nothing { (String::new(), "") } else { (format!(" -> {result}"), ".decoded()") };
    let is_write = ["save_", "set_", "import_"].iter().any(|verb| method.name.starts_with(verb));
    let discardable = if is_write && method.result != Type::Nothing { "    @discardableResult\n" } else { "" };
    let signature = list("    ", &format!("public func {name}("), &declared, &format!(") {effects}{returns} {{"));

    let arguments: Vec<_> = parameters.iter().map(argument).collect();
    let body = if arguments.is_empty() {
        format!("        {runner}({:?}){decoding}\n", method.name)
    } else {
        let returned = if decoding.is_empty() { "" } else { "return " };
        list("        ", "let given: Arguments = [", &arguments, "]")
            + &format!("        {returned}{runner}({:?}, given){decoding}\n", method.name)
    };
    format!("{about}{discardable}{signature}{body}    }}\n")
}

fn parameter(method: &Method, place: usize, field: &Field) -> String {
    // The method's name is the label of its first parameter, and of one that it ends in.
    let is_unlabelled = place == 0 && !field.kind.is_optional()
        || method.name.ends_with(&format!("_{}", field.name))
        || spelling::UNLABELLED.contains(&format!("{}.{}", method.path(), field.name).as_str());
    let label = if is_unlabelled { "_ " } else { "" };
    format!("{label}{}", Spelled::of(method.name, field, &field.kind).with_default())
}

fn argument(field: &Field) -> String {
    // Tuples are not `Encodable`.
    let conversion = if field.kind == Type::List(Type::Pair.into()) { ".map { [$0, $1] }" } else { "" };
    format!("{:?}: {}{conversion}", field.name, member("", &field.name))
}
