use super::*;

fn openai(message: Value, reason: &str) -> Value {
    json!({"choices": [{"message": message, "finish_reason": reason}]})
}

#[test]
fn every_reason_for_trouble_stops_and_an_empty_turn_is_not_replayed() {
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    let anthropic = |reason| json!({"role": "assistant", "content": [], "stop_reason": reason});
    let gemini = |reason| json!({"candidates": [{"content": {"role": "model"}, "finishReason": reason}]});
    for (format, response, words, replayed) in [
        (Format::OpenAi, openai(json!({"role": "assistant", "content": "So"}), "length"), "token limit", 1),
        (Format::OpenAi, openai(json!({"role": "assistant", "content": null}), "content_filter"), "filter", 0),
        (Format::OpenAi, openai(json!({"role": "assistant", "refusal": "No."}), "stop"), "refusal", 1),
        (Format::OpenAi, json!({"message": {"role": "assistant", "content": ""}, "done_reason": "length"}), "limit", 1),
        (Format::OpenAiResponses, json!({"status": "incomplete", "output": []}), "incomplete", 0),
        (Format::OpenAiResponses, json!({"status": "cancelled", "output": []}), "cancelled", 0),
        (Format::OpenAiResponses, json!({"status": "failed", "error": {"message": "Busy"}, "output": []}), "Busy", 0),
        (Format::OpenAiResponses, json!([{"type": "function_call", "status": "incomplete"}]), "incomplete", 1),
        (Format::OpenAiResponses, json!({"status": "completed", "output": [refusal]}), "refusal", 1),
        (
            Format::OpenAi,
            json!({"finish_reason": "SAFETY: X", "message": {"role": "assistant", "content": "a"}}),
            "SAFETY",
            1,
        ),
        (Format::Anthropic, anthropic("max_tokens"), "token limit", 0),
        (Format::Anthropic, anthropic("refusal"), "refusal", 0),
        (Format::Anthropic, anthropic("schema_enforcement_failed"), "schema_enforcement_failed", 0),
        (Format::Anthropic, anthropic("server_timeout"), "server_timeout", 0),
        (Format::Anthropic, anthropic("model_context_window_exceeded"), "context window", 0),
        (Format::Gemini, gemini("SAFETY"), "filter", 0),
        (Format::Gemini, gemini("MALFORMED_FUNCTION_CALL"), "could not parse", 0),
        (Format::Gemini, gemini("MISSING_THOUGHT_SIGNATURE"), "MISSING_THOUGHT_SIGNATURE", 0),
        (Format::Gemini, json!({"candidates": [{"content": null, "finish_reason": "MAX_TOKENS"}]}), "token limit", 0),
    ] {
        let turn = turn(format, &response.clone().into()).unwrap();
        assert!(matches!(&turn.ending, TurnEnding::Stopped(why) if why.contains(words)), "{response}: {turn:?}");
        assert_eq!(turn.replay.len(), replayed, "{response}");
    }
    for reason in ["pause_turn", "compaction"] {
        assert_eq!(turn(Format::Anthropic, &anthropic(reason).into()).unwrap().ending, TurnEnding::Paused);
    }
}

#[test]
fn what_an_sdks_helper_added_is_not_replayed_but_an_argument_of_that_name_is() {
    let function = json!({"name": "t", "arguments": r#"{"parsed":1}"#, "parsed_arguments": null});
    let call = json!({"id": "c", "type": "function", "function": function});
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": "", "parsed": {}}]});
    let item = json!({"type": "function_call", "call_id": "c", "arguments": r#"{"parsed":1}"#, "parsed_arguments": {}});
    let blocks =
        json!([{"type": "text", "parsed_output": null}, {"type": "tool_use", "id": "c", "input": {"parsed": 1}}]);
    for (format, response) in [
        (Format::OpenAi, json!({"role": "assistant", "parsed": null, "tool_calls": [call]})),
        (Format::OpenAiResponses, json!([message, item])),
        (Format::Anthropic, blocks),
    ] {
        let replay = Json::array(&turn(format, &response.into()).unwrap().replay);
        assert_eq!(replay.as_str().matches("parsed").count(), 1, "{replay}");
    }
}

#[test]
fn the_calls_that_only_the_app_can_answer_each_get_their_own_kind_of_output() {
    let open = ["custom_tool_call", "apply_patch_call", "shell_call", "local_shell_call", "computer_call"];
    let mut items: Vec<_> = open.iter().map(|kind| json!({"type": kind, "call_id": kind, "name": "s__t"})).collect();
    items.extend([
        json!({"type": "mcp_approval_request", "id": "asked"}),
        json!({"type": "web_search_call", "id": "theirs"}),
        json!({"type": "tool_search_call", "call_id": "theirs too", "execution": "server"}),
        json!({"type": "shell_call", "call_id": "hosted"}),
        json!({"type": "shell_call_output", "call_id": "hosted"}),
    ]);
    let turn = turn(Format::OpenAiResponses, &json!(items).into()).unwrap();
    let words = ModelResult::success("yes");
    let results: Vec<_> = turn.calls.iter().map(|call| (call, &words)).collect();
    let outputs = value(&Json::array(&result_messages(Format::OpenAiResponses, &results)));
    let kinds: Vec<_> = outputs.as_array().unwrap().iter().map(|output| output["type"].as_str().unwrap()).collect();
    assert_eq!(kinds[..5], open.map(|kind| format!("{kind}_output")));
    assert_eq!((&kinds[5..], &outputs[5]["approve"]), (&["mcp_approval_response"][..], &json!(false)));
}

#[test]
fn ollamas_own_api_gets_its_arguments_back_as_an_object() {
    let message =
        json!({"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "t", "arguments": {"n": 1}}}]});
    let turn = turn(Format::OpenAi, &json!({"message": message, "done": true, "done_reason": "stop"}).into()).unwrap();
    let messages = history(Format::OpenAi, &turn, &[(&turn.calls[0], &ModelResult::success("ok"))]);
    assert_eq!(value(&messages[0])["tool_calls"][0]["function"]["arguments"], json!({"n": 1}));
    assert_eq!(value(&messages[1])["tool_name"], "t");
}

#[test]
fn arguments_that_no_app_could_save_are_not_replayed() {
    let turn =
        turn(Format::Anthropic, &raw(r#"[{"type":"tool_use","id":"c","name":"t","input":{"n":1e999}}]"#)).unwrap();
    assert_eq!(value(&turn.replay[0])["content"][0]["input"], json!({}));
    assert_eq!(turn.calls[0].arguments, r#"{"n":1e999}"#);
}
