use super::*;

const HUGE: &str = "123456789012345678901234567890";

fn calls(turn: &ModelTurn) -> Vec<[&str; 3]> {
    turn.calls.iter().map(|call| [call.id.as_str(), &call.name, &call.arguments]).collect()
}

fn replay(turn: &ModelTurn) -> String {
    turn.replay.iter().map(Json::as_str).collect::<Vec<_>>().join(",")
}

#[test]
fn a_turn_is_replayed_as_received_from_the_whole_response_or_its_part() {
    let message = r#"{"role": "assistant", "content": null, "reasoning_details": [{"n": HUGE}], "tool_calls": [ {"id": "c", "type": "function", "function": {"name": "t", "arguments": "{\"n\": HUGE}"}, "extra_content": {}} ]}"#;
    let items = r#"{"type": "reasoning", "encrypted_content": "e"},{"type": "function_call", "id": "fc", "call_id": "c", "name": "t", "arguments": "{\"n\": HUGE}"}"#;
    let blocks = r#"[{"type": "thinking", "signature": "s"},{"type": "server_tool_use", "id": "x"},{"type": "tool_use", "id": "c", "name": "t", "input": {"n": HUGE}}]"#;
    let assistant = format!(r#"{{"role":"assistant","content":{blocks}}}"#);
    let wire = r#"{"role": "model", "parts": [ {"functionCall": {"id": "c", "name": "t", "args": {"n": HUGE}}, "thoughtSignature": "s"} ]}"#;
    let dumped = r#"{"parts": [{"text": null, "function_call": {"id": "c", "args": {"n": HUGE}, "name": "t"}}], "role": "model"}"#;
    let call = r#"{"id": "c", "name": "t", "arguments": {"n": HUGE}}"#;
    for (format, part, wrappers, replayed) in [
        (Format::OpenAi, message, &[r#"{"choices": [{"message": @, "finish_reason": "stop"}]}"#, "@"][..], message),
        (Format::OpenAiResponses, items, &[r#"{"error": null, "status": "completed", "output": [@]}"#, "[@]"], items),
        (
            Format::Anthropic,
            blocks,
            &[r#"{"role": "assistant", "content": @, "stop_reason": "tool_use"}"#, "@"],
            &assistant,
        ),
        (Format::Gemini, wire, &[r#"{"candidates": [{"content": @, "finishReason": "STOP"}]}"#, "@"], wire),
        (Format::Gemini, dumped, &[r#"{"candidates": [{"content": @}], "prompt_feedback": null}"#], dumped),
        (Format::Mcp, call, &["@", "[@]"], call),
    ] {
        for wrapper in wrappers {
            let turn = turn(format, &raw(&wrapper.replace('@', part).replace("HUGE", HUGE))).unwrap();
            assert_eq!(replay(&turn), replayed.replace("HUGE", HUGE));
            assert_eq!(calls(&turn), [["c", "t", &format!(r#"{{"n": {HUGE}}}"#)]]);
            assert_eq!(turn.ending, TurnEnding::Normal);
        }
    }
}

#[test]
fn what_compatible_endpoints_get_wrong_is_mended_in_the_replay() {
    let call = |id, arguments| json!({"id": id, "type": "function", "function": {"name": "t", "arguments": arguments}});
    let sent = json!([
        call("", json!("")), call("a", json!(null)), call("a", json!({"x": 1})), call("b", json!("{\"x\"")),
        {"name": "t", "arguments": "{}"},
    ]);
    let turn = turn(Format::OpenAi, &json!({"role": "assistant", "tool_calls": sent}).into()).unwrap();
    let ids = ["minted_1", "a", "minted_2", "b", "minted_3"];
    let texts = ["", "", r#"{"x":1}"#, "{\"x\"", "{}"];
    assert_eq!(calls(&turn), ids.into_iter().zip(texts).map(|(id, text)| [id, "t", text]).collect::<Vec<_>>());
    for (place, arguments) in ["{}", "{}", r#"{"x":1}"#, "{}", "{}"].into_iter().enumerate() {
        let replayed = &value(&turn.replay[0])["tool_calls"][place];
        assert_eq!((&replayed["id"], &replayed["function"]["arguments"]), (&json!(ids[place]), &json!(arguments)));
    }
}

#[test]
fn gemini_calls_need_no_id_or_arguments() {
    let turn = turn(Format::Gemini, &raw(r#"[{"functionCall":{"name":"t"}}]"#)).unwrap();
    assert_eq!(calls(&turn), [["", "t", ""]]);
    assert_eq!(replay(&turn), r#"{"parts":[{"functionCall":{"name":"t"}}],"role":"model"}"#);
}

#[test]
fn another_formats_response_is_refused_by_name() {
    let responses = [
        json!({"choices": [{"message": {"role": "assistant", "content": "hi"}}]}),
        json!({"output": [{"type": "message", "role": "assistant", "content": []}]}),
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "t", "input": {}}]}),
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "hi"}]}}]}),
    ];
    for (real, response) in PROVIDERS.into_iter().zip(responses.map(Json::from)) {
        for format in PROVIDERS.into_iter().chain([Format::Mcp]).filter(|format| *format != real) {
            let error = turn(format, &response).unwrap_err();
            assert_eq!(error.hint(), Some(format!("Open the chat with the format `{real}`.").as_str()));
        }
        assert!(turn(Format::None, &response).unwrap().calls.is_empty());
    }
}

#[test]
fn what_is_no_answer_is_refused_with_its_cause() {
    let for_all = [
        (json!({"error": {"message": "Overloaded"}}), "Overloaded"),
        (json!([{"error": "Quota"}]), "Quota"),
        (json!({"id": 1}), "not a model's answer"),
        (json!("hello"), "not a model's answer"),
        (json!({"role": "user", "content": "hi"}), "not a model's answer"),
    ];
    let for_one = [
        (Format::OpenAi, (json!({"choices": [{"delta": {"content": "h"}}]}), "run_calls")),
        (Format::Gemini, (json!({"promptFeedback": {"blockReason": "SAFETY"}}), "SAFETY")),
        (Format::OpenAiResponses, (json!({"status": "queued", "output": []}), "not finished")),
        (Format::OpenAiResponses, (json!({"status": "in_progress", "output": []}), "not finished")),
    ];
    let cases = PROVIDERS.into_iter().flat_map(|format| for_all.clone().map(|case| (format, case))).chain(for_one);
    for (format, (response, expected)) in cases {
        let error = turn(format, &response.into()).unwrap_err().to_string();
        assert!(error.contains(expected), "{format}: {error}");
    }
}
