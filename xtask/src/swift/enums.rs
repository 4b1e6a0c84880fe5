//! Swift's enums. Each function gives the head of a declaration, and its members at the indent `pad`.

use super::spelling::{Spelled, about, member, type_name};
use crate::api::{Api, Case, Definition, Form};
use crate::text::{each, list};

/// One that the core reports gets the case `unknown`, so that a newer library cannot make decoding fail.
pub fn of_words(api: &Api, named: &Definition, name: &str, pad: &str) -> (String, String) {
    let reports = api.definitions.values().filter(|other| other.is_output && other.form == Form::Object);
    let mut reported =
        reports.flat_map(|other| other.fields.iter().chain(other.cases.iter().flat_map(|case| &case.fields)));
    let spelled = |case: &Case| member(&named.name, &case.name);
    if !reported.any(|field| field.kind.name() == Some(&named.name)) {
        let cases = each(&named.cases, |case| {
            format!("{}{pad}case {} = {:?}\n", about(pad, &case.comment), spelled(case), case.name)
        });
        return (format!("public enum {name}: String, Sendable, Codable, CaseIterable"), cases);
    }
    let cases = each(&named.cases, |case| format!("{}{pad}case {}\n", about(pad, &case.comment), spelled(case)));
    let all: Vec<_> = named.cases.iter().map(|case| format!(".{}", spelled(case))).collect();
    let all = list(pad, "public static let allCases: [Self] = [", &all, "]");
    let words = each(&named.cases, |case| format!("{pad}    case .{}: {:?}\n", spelled(case), case.name));
    let members = format!(
        "{cases}{pad}/// What a newer library reports.\n{pad}case unknown(String)\n\n{all}\n\
         {pad}public var rawValue: String {{\n{pad}    switch self {{\n{words}\
         {pad}    case .unknown(let word): word\n{pad}    }}\n{pad}}}\n\n\
         {pad}public init(from decoder: any Decoder) throws {{\n\
         {pad}    self = try Self.decodeAnyWord(from: decoder)\n{pad}}}\n"
    );
    (format!("public enum {name}: OpenEnum"), members)
}

/// One whose `kind` says which fields it has.
pub fn of_kinds(named: &Definition, name: &str, pad: &str) -> (String, String) {
    let cases = each(&named.cases, |case| {
        let values: Vec<_> = case.fields.iter().map(|field| Spelled::of(name, field, &field.kind).declared()).collect();
        about(pad, &case.comment) + &list(pad, &format!("case {}(", member(name, &case.name)), &values, ")")
    });
    let kinds: Vec<_> = named.cases.iter().map(|case| format!("{:?}", case.name)).collect();
    let kinds = list(pad, "static let kinds: Set = [", &kinds, "]");
    (format!("public enum {name}: Sendable, Codable, Equatable, KindedEnum"), format!("{cases}\n{kinds}"))
}

/// One that only goes to the core.
pub fn of_choices(named: &Definition, name: &str, pad: &str) -> (String, String) {
    let (mut cases, mut encodings) = (String::new(), String::new());
    for case in &named.cases {
        let (key, spelled) = (&case.name, member(name, &case.name));
        cases += &about(pad, &case.comment);
        if let [value] = &case.fields[..] {
            let default = if value.kind.is_optional() { " = nil" } else { "" };
            cases += &format!("{pad}case {spelled}({}{default})\n", type_name(&value.kind));
            encodings += &format!("{pad}    case .{spelled}(let value): try [{key:?}: JSON(encoding: value)]\n");
        } else {
            cases += &format!("{pad}case {spelled}\n");
            encodings += &format!("{pad}    case .{spelled}: {key:?}\n");
        }
    }
    let encoder =
        format!("{pad}func json() throws -> JSON {{\n{pad}    switch self {{\n{encodings}{pad}    }}\n{pad}}}\n");
    (format!("public enum {name}: Sendable, Codable, Equatable"), format!("{cases}\n{encoder}"))
}
