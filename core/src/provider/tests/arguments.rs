use super::*;

fn passed(tool: &Definition, text: &str) -> String {
    tool.arguments(text).unwrap().to_string()
}

#[test]
fn nothing_is_an_empty_object() {
    for text in ["", " \n", "null", "{}"] {
        assert_eq!(passed(&tool(json!({})), text), "{}");
    }
}

#[test]
fn good_arguments_keep_their_bytes() {
    let text = r#"{ "n" : 123456789012345678901234567890, "x": 1.50, "s": "\u00e9", "free": null }"#;
    assert_eq!(passed(&tool(json!({"properties": {"n": {"type": "integer"}, "$x": {}}})), text), text);
}

#[test]
fn only_optional_nulls_that_cannot_be_null_are_dropped() {
    let tool = tool(json!({
        "properties": {
            "optional": {"$ref": "#/$defs/Text"},
            "nullable": {"anyOf": [{"$ref": "#/$defs/Text"}, {"type": "null"}]},
            "rows": {"items": {"properties": {"must": {"type": "integer"}, "may": {"enum": [1]}}, "required": ["must"]}},
        },
        "$defs": {"Text": {"type": "string"}},
    }));
    assert_eq!(
        passed(
            &tool,
            r#"{"optional":null,"nullable":null,"rows":[{"must":123456789012345678901234567890,"may":null}]}"#
        ),
        r#"{"nullable":null,"rows":[{"must":123456789012345678901234567890}]}"#
    );
    assert!(tool.arguments(r#"{"rows":[{"must":null}]}"#).unwrap_err().contains("at /rows/0/must"));
}

#[test]
fn refused_names_get_stand_ins_and_come_back() {
    let tool = tool(json!({
        "properties": {"$top": {"type": "integer"}, "ids[]": {}, "ids__": {}, "map": {"type": "object"}, "next": {"$ref": "#"}},
        "required": ["$top"],
    }));
    let schema = value(&tool.schema());
    let shown: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
    assert_eq!((shown[0].as_str(), shown[2].as_str(), &schema["required"]), ("_top", "ids__", &json!(["_top"])));
    let sent = json!({"_top": 1, shown[1]: 2, "ids__": 3, "map": {"_top": 4}, "next": {"_top": 5}});
    assert_eq!(
        passed(&tool, &sent.to_string()),
        r#"{"$top":1,"ids[]":2,"ids__":3,"map":{"_top":4},"next":{"$top":5}}"#
    );
    assert!(tool.arguments("{}").unwrap_err().contains(r#"Write "$top" as "_top"."#));
}

#[test]
fn bad_arguments_get_a_message_to_act_on() {
    let tool = tool(json!({
        "properties": {"path": {"type": "string"}, "id": {"oneOf": [{"type": "integer"}, {"type": "null"}]}},
        "required": ["path"],
        "additionalProperties": false,
    }));
    for (text, expected) in [
        (r#"{"path": "a"#, "not valid JSON"),
        ("[1]", "must be a JSON object"),
        ("{}", r#""path" is a required property"#),
        (r#"{"path": 1}"#, r#"at /path: the value is not of type "string""#),
        (r#"{"path": "a", "extra": 1}"#, "'extra'"),
        (r#"{"path": "a", "id": "1"}"#, r#"no alternative fits (at /id: the value is not of type "integer", or"#),
    ] {
        let message = tool.arguments(text).unwrap_err();
        assert!(message.contains(expected) && message.contains("was not called"), "{message}");
    }
    assert!(tool.arguments(&json!({"path": ["x".repeat(100_000)]}).to_string()).unwrap_err().len() < 500);
}

#[test]
fn a_schema_that_does_not_compile_blocks_nothing() {
    for property in [json!({"type": "int"}), json!({"pattern": "("}), json!({"$ref": "other.json"})] {
        let schema = json!({"properties": {"a": property, "b": {"type": "string"}}, "required": ["c"]});
        assert_eq!(passed(&tool(schema.clone()), r#"{"a":1,"b":null}"#), r#"{"a":1}"#);
        assert_eq!(check_against(&schema.into(), &raw("{}")), Ok(()));
    }
}

#[test]
fn values_are_checked_but_their_formats_are_not() {
    let schema = raw(r#"{"$schema":"http://json-schema.org/draft-07/schema#","type":"string","format":"date-time"}"#);
    assert_eq!(check_against(&schema, &raw(r#""2026-01-01 10:00""#)), Ok(()));
    assert_eq!(check_against(&schema, &raw("1")), Err(r#"the value is not of type "string""#.into()));
}

#[test]
fn a_check_that_would_not_end_is_left_to_the_server() {
    let branch = json!({"properties": {"a": {"$ref": "#"}}});
    let nested = (0..60).fold(json!(1), |inner, _| json!({"a": inner}));
    for (schema, arguments) in [
        (chain(60, |next| json!({"anyOf": [next, next]})), json!({"a": 1})),
        (chain(990, |next| next), json!({"a": 1})),
        (chain(10_000, |next| next), json!({"a": 1})),
        (json!({"type": "object", "anyOf": [branch, branch]}), nested),
    ] {
        assert_eq!(passed(&tool(schema), &arguments.to_string()), arguments.to_string());
    }
    assert!(tool(chain(190, |next| next)).arguments(r#"{"a":1}"#).is_err());
}
