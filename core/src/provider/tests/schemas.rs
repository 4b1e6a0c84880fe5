use super::*;

fn repaired(schema: Value) -> Value {
    value(&tool(schema).schema())
}

#[test]
fn properties_are_made_portable() {
    for (original, portable) in [
        (json!({"type": "array"}), json!({"type": "array", "items": {}})),
        (json!(true), json!({})),
        (json!(false), json!({"not": {}})),
        (json!("string"), json!({})),
        (json!({"const": 1}), json!({"enum": [1]})),
        (json!({"type": ["string"]}), json!({"type": "string"})),
        (json!({"type": "int", "required": true, "minLength": -1, "title": null, "x-order": 1}), json!({})),
        (
            json!({"type": ["array", "null"], "items": {"type": "string"}}),
            json!({"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]}),
        ),
        (json!({"oneOf": [{"minimum": 1}, {"maximum": 0}]}), json!({"anyOf": [{"minimum": 1}, {"maximum": 0}]})),
        (json!({"allOf": [{"type": "string"}, {"minLength": 1}]}), json!({"type": "string", "minLength": 1})),
        (json!({"items": [{}], "additionalItems": true}), json!({"prefixItems": [{}], "items": {}})),
        (json!({"minimum": 0, "exclusiveMinimum": true}), json!({"exclusiveMinimum": 0})),
        (json!({"dependencies": {"a": ["b"]}}), json!({"dependentRequired": {"a": ["b"]}})),
        (json!({"$ref": "#/$defs/a%20b~1c", "title": "Mine"}), json!({"title": "Mine", "type": "integer"})),
        (json!({"$ref": "#whole"}), json!({"title": "Theirs", "type": "integer"})),
        (json!({"$ref": "#/$defs/missing", "description": "Kept"}), json!({"description": "Kept"})),
        (json!({"$ref": "other.json"}), json!({})),
        (json!({"not": {"$ref": "#/$defs/missing"}}), json!({})),
        (json!({"not": {"type": "null"}}), json!({"not": {"type": "null"}})),
        (json!({"default": {"$ref": "data"}}), json!({"default": {"$ref": "data"}})),
    ] {
        let definitions = json!({"a b/c": {"$anchor": "whole", "title": "Theirs", "type": "integer"}});
        let schema = repaired(json!({"properties": {"p": original}, "$defs": definitions}));
        assert_eq!(schema, json!({"type": "object", "properties": {"p": portable}}), "{original}");
    }
}

#[test]
fn a_portable_schema_keeps_its_bytes() {
    let text = r#"{"type":"object","properties":{"z":{"description":"Last","type":"string"},"a":{"enum":[2,1.5]}},"required":["z"],"additionalProperties":false}"#;
    assert_eq!(define(Format::Anthropic, "t", "", &raw(text)).unwrap().schema().as_str(), text);
}

#[test]
fn roots_become_plain_objects() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let closed = |kind: &str, size: &str| {
        let properties = json!({"kind": {"const": kind}, size: number});
        json!({"properties": properties, "required": ["kind", size], "additionalProperties": false})
    };
    for (original, portable) in [
        (json!({"type": ["object", "null"], "properties": {"a": text}}), json!({"properties": {"a": text}})),
        (json!({"$ref": "#/$defs/A", "$defs": {"A": {"properties": {"a": text}}}}), json!({"properties": {"a": text}})),
        (
            json!({"allOf": [{"properties": {"a": text}}, {"properties": {"b": number}, "required": ["b"]}]}),
            json!({"properties": {"a": text, "b": number}, "required": ["b"]}),
        ),
        (
            json!({"properties": {"a": text, "b": text}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}),
            json!({"properties": {"a": text, "b": text}, "description": "Give one of these sets of arguments: (a) or (b)."}),
        ),
        (
            json!({"oneOf": [closed("circle", "radius"), closed("square", "side")]}),
            json!({
                "properties": {
                    "kind": {"anyOf": [{"enum": ["circle"]}, {"enum": ["square"]}]}, "radius": number, "side": number,
                },
                "required": ["kind"],
                "description": r#"Give one of these sets of arguments: (kind = "circle", radius) or (kind = "square", side)."#,
            }),
        ),
    ] {
        let mut portable = portable;
        portable["type"] = json!("object");
        assert_eq!(repaired(original.clone()), portable, "{original}");
    }
}

#[test]
fn recursion_is_written_out_once_and_then_named() {
    let node = json!({"type": "object", "properties": {"and": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}});
    let schema = repaired(json!({"properties": {"filter": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}}));
    assert_eq!(
        schema["properties"]["filter"]["properties"]["and"]["items"],
        json!({"type": "object", "description": "Recursive: has the same schema as `arguments.filter`."})
    );
}

#[test]
fn references_that_multiply_are_expanded_only_near_the_top() {
    let schema = repaired(chain(40, |next| json!({"type": "object", "properties": {"l": next, "r": next}})));
    assert_eq!(schema["properties"]["a"]["properties"]["l"]["properties"]["r"]["type"], "object");
    assert!(schema.to_string().len() < 4096);
}

#[test]
fn a_tool_is_withheld_only_with_a_reason() {
    let mut multiplying = chain(40, |next| json!({"allOf": [next, next]}));
    multiplying["$ref"] = json!("#/$defs/d0");
    for (schema, reason) in [
        (json!({"type": "string"}), "does not describe an object"),
        (json!({"description": "x".repeat(2 << 20)}), "the limit is 1048576"),
        (multiplying, "the limit of 65536 bytes"),
    ] {
        let why = define(Format::Gemini, "t", "", &schema.into()).unwrap_err();
        assert!(why.text.contains(reason), "{why}");
    }
}
