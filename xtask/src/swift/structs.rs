//! Swift's structs. Each function gives the head of a declaration, and its members at the indent `pad`.

use super::enums;
use super::spelling::{INTERNAL_TYPES, Spelled, about, member, type_name};
use crate::api::{Api, Definition, Field, Form, Type};
use crate::text::{each, list};

/// What the core reports has constants. What an app makes has variables, and an initialiser for all of them.
pub fn plain(api: &Api, named: &Definition, name: &str, pad: &str) -> (String, String) {
    let spelled = |field: &Field| Spelled::of(&named.name, field, &field.kind_or_missing());
    if INTERNAL_TYPES.contains(&name) {
        let properties = each(&named.fields, |field| format!("{pad}let {}\n", spelled(field).declared()));
        return (format!("struct {name}: Encodable"), properties);
    }
    let keyword = if named.is_input { "var" } else { "let" };
    let mut members = each(&named.fields, |field| {
        format!("{}{pad}public {keyword} {}\n", about(pad, &field.comment), spelled(field).declared())
    });
    if !named.cases.is_empty() {
        let (head, cases) = enums::of_kinds(named, "Question", &format!("{pad}    "));
        members += &format!("{pad}/// What is asked.\n{pad}public let question: Question\n\n");
        members += &format!("{pad}/// What is asked.\n{pad}{head} {{\n{cases}{pad}}}\n");
    }
    if named.is_input {
        let parameters: Vec<_> = named.fields.iter().map(|field| spelled(field).with_default()).collect();
        members += &format!("\n{pad}/// Whatever is `nil` is left to the core.\n");
        members += &list(pad, "public init(", &parameters, ") {");
        members += &each(&named.fields, |field| format!("{pad}    self.{0} = {0}\n", spelled(field).name));
        members += &format!("{pad}}}\n");
    }
    let is_hashable = named.cases.is_empty() && named.fields.iter().all(|field| is_hashable(api, &field.kind));
    let comparison = if is_hashable { "Hashable" } else { "Equatable" };
    let has_id = named.fields.iter().any(|field| field.name == "id" && !field.kind.is_optional());
    let identity = if has_id { ", Identifiable" } else { "" };
    let safety = if named.name == "Error" { "Error" } else { "Sendable" };
    (format!("public struct {name}: {safety}, Codable, {comparison}{identity}"), members)
}

fn is_hashable(api: &Api, kind: &Type) -> bool {
    match kind {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => is_hashable(api, inner),
        Type::Named(name) => api.definitions[name].form == Form::Word,
        Type::Json | Type::JsonObject => false,
        _ => true,
    }
}

/// Each property is read from the JSON when it is used, and is empty if a server left it out.
pub fn sent(named: &Definition, name: &str, pad: &str) -> (String, String) {
    let properties = each(&named.fields, |field| {
        let part = format!("json[{:?}]", field.name);
        let (kind, value) = match (field.kind.required(), field.kind.is_optional()) {
            (Type::Bool, _) => (&Type::Bool, format!("{part} == true")),
            (list @ Type::List(inner), _) if **inner == Type::Text => (list, format!("{part}?.strings ?? []")),
            (list @ Type::List(_), _) => (list, format!("{part}?.parts() ?? []")),
            (Type::Text, false) => (&field.kind, format!("{part}?.string ?? \"\"")),
            (Type::Text, true) => (&field.kind, format!("{part}?.string")),
            (Type::Integer, true) => (&field.kind, format!("{part}?.int")),
            (Type::Base64, true) => (&field.kind, format!("{part}?.base64")),
            (Type::Named(_), false) => (&field.kind, format!(".init(json: {part} ?? .null)")),
            (_, false) => (&field.kind, format!("{part} ?? .null")),
            (_, true) => (&field.kind, part),
        };
        let declared = Spelled::of(&named.name, field, kind).declared();
        format!("{}{pad}public var {declared} {{ {value} }}\n", about(pad, &field.comment))
    });
    let storage = format!("{pad}public let json: JSON\n\n{pad}public init(json: JSON) {{ self.json = json }}\n");
    (format!("public struct {name}: MCPValue"), format!("{storage}\n{properties}"))
}

/// Coded as in the settings file. A value of the wrong type goes to `other`, with the keys that are not known.
pub fn edited(named: &Definition, name: &str, pad: &str) -> (String, String) {
    let (mut properties, mut readings, mut writings) = (String::new(), String::new(), Vec::new());
    for field in &named.fields {
        let (key, property, kind) = (&field.name, member(name, &field.name), type_name(field.kind.required()));
        let (declared, reading, writing) = match field.kind {
            Type::Bool if field.is_write_only => (" = false".into(), String::new(), format!("{property} ? true : nil")),
            Type::List(_) => {
                (format!(": {kind} = []"), format!("take({key:?}) ?? []"), format!("Fields.list({property})"))
            }
            Type::Map(_) => {
                (format!(": {kind} = [:]"), format!("takeMap({key:?})"), format!("try Fields.map({property})"))
            }
            _ => (format!(": {kind}?"), format!("take({key:?})"), property.clone()),
        };
        let access = if field.is_read_only { "public private(set)" } else { "public" };
        properties += &format!("{}{pad}{access} var {property}{declared}\n", about(pad, &field.comment));
        if !field.is_write_only {
            readings += &format!("{pad}    {property} = fields.{reading}\n");
        }
        if !field.is_read_only {
            writings.push(format!("{key:?}: {writing}"));
        }
    }
    let writings = list(&format!("{pad}    "), "let known: Arguments = [", &writings, "]");
    let members = format!(
        "{properties}{pad}/// Keys that are not known, and values of the wrong type. A property that is set replaces its key.\n\
         {pad}public var other: [String: JSON] = [:]\n\n\
         {pad}/// An empty one, for an editor to fill in.\n{pad}public init() {{}}\n\n\
         {pad}public init(from decoder: any Decoder) throws {{\n{pad}    var fields = try Fields(from: decoder)\n\
         {readings}{pad}    other = fields.rest\n{pad}}}\n\n\
         {pad}public func encode(to encoder: any Encoder) throws {{\n\
         {writings}{pad}    try Fields.encode(known, other: other, to: encoder)\n{pad}}}\n"
    );
    (format!("public struct {name}: Sendable, Codable, Equatable"), members)
}
