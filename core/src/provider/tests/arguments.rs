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
        (r#"{"path": true}"#, r#"at /path: the value is not of type "string""#),
        (r#"{"path": "a", "extra": 1}"#, "'extra'"),
        (r#"{"path": "a", "id": "one"}"#, r#"no alternative fits (at /id: the value is not of type "integer", or"#),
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
        (chain(60, |next| json!({"anyOf": [next, next]})), json!({"a": true})),
        (chain(990, |next| next), json!({"a": true})),
        (chain(10_000, |next| next), json!({"a": true})),
        (json!({"type": "object", "anyOf": [branch, branch]}), nested),
    ] {
        assert_eq!(passed(&tool(schema), &arguments.to_string()), arguments.to_string());
    }
    assert!(tool(chain(190, |next| next)).arguments(r#"{"a":true}"#).is_err());
}

#[test]
fn a_value_is_mended_only_where_the_schema_leaves_one_reading() {
    let list = json!({"type": "array", "items": {"properties": {"n": {"type": "integer"}, "$k": {}}}});
    for (schema, sent, expected) in [
        (json!({"type": "integer"}), r#""5812""#, Some("5812")),
        (json!({"type": "integer"}), r#""123456789012345678901234567890""#, Some("123456789012345678901234567890")),
        (json!({"anyOf": [{"type": "number"}, {"type": "null"}]}), r#""1.50""#, Some("1.50")),
        (json!({"enum": [1, 2]}), r#""2""#, Some("2")),
        (json!({"type": "boolean"}), r#""false""#, Some("false")),
        (json!({"type": "string"}), "1.10", Some(r#""1.10""#)),
        (list.clone(), r#""[{\"n\": \"7\", \"_k\": 1}]""#, Some(r#"[{"n":7,"$k":1}]"#)),
        (json!({"type": ["integer", "string"]}), r#""5""#, Some(r#""5""#)),
        (json!({}), r#""5""#, Some(r#""5""#)),
        (json!({"type": "integer"}), r#""007""#, None),
        (json!({"type": "integer"}), r#""5.5""#, None),
        (json!({"type": "integer"}), r#""1,234""#, None),
        (json!({"type": "boolean"}), r#""yes""#, None),
        (json!({"type": "boolean"}), "1", None),
        (json!({"type": "string"}), "true", None),
        (json!({"type": "array"}), r#""a""#, None),
        (json!({"type": ["integer", "null"]}), r#""null""#, None),
        (list, r#""[{\"n\": 1, \"n\": 2}]""#, None),
    ] {
        // The other member fails the first check in every case, so the mending always gets its turn.
        let tool = tool(json!({"properties": {"a": schema, "b": {"type": "integer"}}}));
        let mended = tool.arguments(&format!(r#"{{"a":{sent},"b":"1"}}"#)).ok().map(|json| json.to_string());
        assert_eq!(mended, expected.map(|value| format!(r#"{{"a":{value},"b":1}}"#)), "{schema} {sent}");
    }
}

#[test]
fn a_null_that_the_schema_allows_in_any_spelling_is_kept() {
    for property in [
        json!({"type": "string", "nullable": true}),
        json!({"type": "string", "x-nullable": true}),
        json!({"type": "string", "enum": ["a"], "nullable": true}),
        json!({"$ref": "#/$defs/Text", "nullable": true}),
        json!({"allOf": [{"$ref": "#/$defs/Text"}], "nullable": true}),
        json!({"oneOf": [{"type": "string"}, {"type": "integer"}], "nullable": true}),
        json!({"$ref": "#/$defs/Nullable"}),
        json!({"type": ["string", "null"]}),
    ] {
        let definitions = json!({"Text": {"type": "string"}, "Nullable": {"type": "string", "nullable": true}});
        let tool = tool(json!({"properties": {"default": property}, "$defs": definitions}));
        assert_eq!(passed(&tool, r#"{"default":null}"#), r#"{"default":null}"#, "{property}");
        assert_eq!(check_against(&tool.schema(), &raw(r#"{"default":null}"#)), Ok(()), "{}", tool.schema());
        assert!(tool.arguments(r#"{"default":[]}"#).is_err(), "{property}");
    }
}

#[test]
fn arguments_that_parsers_read_differently_are_refused() {
    let tool = tool(json!({"properties": {"$top": {}}}));
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(197), "]".repeat(197));
    for (text, expected) in [
        (r#"{"path": "private", "path": "notes"}"#, r#""path" stands twice"#),
        (r#"{"a": [{"path": 1, "p\u0061th": 2}]}"#, r#""path" stands twice"#),
        (r#"{"$top": 1, "_top": 2}"#, r#""$top" stands twice"#),
        (r#"{"a": 1e999}"#, "range of a double"),
        (&format!(r#"{{"a": -{}}}"#, "9".repeat(400)), "range of a double"),
        (&deep, "100 levels"),
    ] {
        assert!(tool.arguments(text).unwrap_err().contains(expected), "{text:.60}");
    }
}

#[test]
fn direction_marks_in_arguments_are_spelled_out_and_keep_their_value() {
    let text = "{\"path\":\r\"a\u{202e}txt.sh\u{9b}\u{e0041}\"}";
    let shown = tool(json!({})).arguments(text).unwrap();
    assert_eq!(shown.as_str(), r#"{"path": "a\u202etxt.sh\u009b\udb40\udc41"}"#);
    assert_eq!(value(&shown), value(&raw(text)));
}

#[test]
fn a_pattern_that_a_provider_refuses_is_hidden_but_still_enforced() {
    let tool = tool(json!({"properties": {"name": {"type": "string", "pattern": r"^\p{L}+$"}}}));
    assert!(!tool.schema().as_str().contains("pattern"));
    assert!(tool.arguments(r#"{"name": "Zoë"}"#).is_ok() && tool.arguments(r#"{"name": "R2"}"#).is_err());
}
