use super::images::png;
use super::*;
use crate::ToolResult;

fn result(result: Value) -> ToolResult {
    ToolResult::read(Json::from(result).object().unwrap()).unwrap()
}

/// With its images, as the first result of a chat.
fn present(format: Format, result: &ToolResult, max_text_bytes: usize, max_image_bytes: usize) -> ModelResult {
    let presenter = Presenter { format, mask: Default::default(), max_text_bytes };
    let admit = |data: &Json| SentImages::default().admit(format, data, max_image_bytes);
    let images: Vec<_> = presenter.present(result, &[]).1.iter().map(admit).collect();
    presenter.present(result, &images).0
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image(data: &str) -> Value {
    json!({"type": "image", "mimeType": "image/jpeg", "data": data})
}

#[test]
fn every_part_of_a_result_is_said_once() {
    let link = json!({"type": "resource_link", "uri": "file:///a", "name": "a"});
    let resource = json!({"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}});
    let audio = json!({"type": "audio", "mimeType": "audio/wav", "data": "AAAA"});
    for (content, structured, expected) in [
        (json!([text("a"), text("b")]), json!(null), "a\nb"),
        (json!([]), json!(null), "[The result is empty.]"),
        (json!([text(" ")]), json!(null), "[The result is empty.]"),
        (json!([]), json!({"n": 6}), r#"{"n":6}"#),
        (json!([text("6 items")]), json!({"n": 6}), "6 items\n{\"n\":6}"),
        (json!([text(r#"{"b": 2, "a": 1}"#)]), json!({"a": 1, "b": 2}), r#"{"b": 2, "a": 1}"#),
        (json!([text("hi")]), json!({"result": "hi"}), "hi"),
        (json!([text("a"), text("1")]), json!({"result": ["a", 1]}), "a\n1"),
        (json!([link]), json!(null), r#"[Link to a resource "file:///a" "a"]"#),
        (json!([resource]), json!(null), "[Resource \"file:///a\"]\ninside"),
        (
            json!([audio]),
            json!(null),
            r#"[Audio "audio/wav", about 3 bytes. Not shown: only text and images can be passed on.]"#,
        ),
        (json!([{"type": "video", "data": "AAAA"}]), json!(null), r#"[Content of type "video". Not shown.]"#),
    ] {
        let result = result(json!({"content": content, "structuredContent": structured}));
        assert_eq!(present(Format::Anthropic, &result, 1000, 1000).text, expected);
    }
}

#[test]
fn base64_is_never_pasted_and_a_cut_spares_the_sizes_of_a_scaled_image() {
    let data = png(4000, 10);
    let small = result(json!({"content": [image(&data)], "structuredContent": {"copy": data}}));
    assert!(!present(Format::OpenAi, &small, 1000, 1 << 20).text.contains(&data[..20]));
    let long = result(json!({"content": [text(&"x".repeat(5000)), image(&data)]}));
    let shown = present(Format::Anthropic, &long, 1000, 1 << 20);
    assert!(
        shown.text.len() <= 1000 && shown.text.contains("is 4000x10 pixels, and is shown at 2000x5"),
        "{}",
        shown.text
    );
}

#[test]
fn an_error_for_anthropic_holds_no_image_itself() {
    let failed = result(json!({"content": [image(&png(1, 1))], "isError": true}));
    let (call, shown) = (ModelCall::default(), present(Format::Anthropic, &failed, 1000, 1000));
    let blocks = value(&result_messages(Format::Anthropic, &[(&call, &shown), (&call, &shown)])[0])["content"].take();
    let kinds: Vec<_> = blocks.as_array().unwrap().iter().map(|block| block["type"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["tool_result", "tool_result", "text", "image", "text", "image"]);
    assert_eq!(blocks[0]["content"].as_array().unwrap().len(), 1);
}

#[test]
fn text_is_cut_between_characters_and_the_loss_is_counted() {
    let pieces = ["a", "é", "读", "😀", r"\n", r"\\", r#"\""#, r"\u00e9", r"\u8bfb", r"\ud83d\ude00"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut block = || {
            let escaped: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            format!(r#"{{"type":"text","text":"x{escaped}"}}"#)
        };
        let result = raw(&format!(r#"{{"content":[{},{}]}}"#, block(), block()));
        let result = ToolResult::read(result.object().unwrap()).unwrap();
        let (whole, budget) = (result.text(), random.usize(..130));
        let shown = present(Format::Gemini, &result, budget, 0).text;
        if whole.len() <= budget {
            assert_eq!(shown, whole);
            continue;
        }
        let (kept, note) = shown.split_once("[Cut: ").unwrap();
        let kept = kept.strip_suffix('\n').unwrap_or(kept);
        assert!(whole.starts_with(kept) && (shown.len() <= budget || kept.is_empty()), "{shown}");
        assert!(shown.len() + 8 > budget, "{shown} wastes a budget of {budget}");
        assert_eq!(note, format!("{} more bytes are not shown.]", whole.len() - kept.len()));
    }
}

#[test]
fn the_error_mark_counts_against_the_budget() {
    let failed = result(json!({"content": [text(&"x".repeat(100))], "isError": true}));
    let call = ModelCall { id: "a".into(), name: "t".into(), ..ModelCall::default() };
    let messages = result_messages(Format::OpenAi, &[(&call, &present(Format::OpenAi, &failed, 100, 0))]);
    let content = messages[0].object().unwrap().string("content").unwrap();
    assert!(content.starts_with("Error: x") && content.len() <= 100, "{content}");
}

#[test]
fn each_format_carries_images_and_errors_its_own_way() {
    let data = png(1, 1);
    let mut good = present(Format::Mcp, &result(json!({"content": [image(&data)]})), 1000, 1000);
    good.text = "ok".into();
    let url = format!("data:image/png;base64,{data}");
    let expected = [
        json!([
            {"role": "tool", "tool_call_id": "a", "content": "ok"},
            {"role": "tool", "tool_call_id": "b", "content": "Error: no"},
            {"role": "user", "content": [
                text("An image from the result of tool call a. The user did not send it."),
                {"type": "image_url", "image_url": {"url": url}},
            ]},
        ]),
        json!([
            {"type": "function_call_output", "call_id": "a", "output": [
                {"type": "input_text", "text": "ok"}, {"type": "input_image", "image_url": url},
            ]},
            {"type": "function_call_output", "call_id": "b", "output": "Error: no"},
        ]),
        json!([{"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "a", "is_error": false, "content": [
                text("ok"), {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
            ]},
            {"type": "tool_result", "tool_use_id": "b", "is_error": true, "content": [text("no")]},
        ]}]),
        json!([{"role": "user", "parts": [
            {"functionResponse": {"id": "a", "name": "t", "response": {"output": "ok"}, "parts": [
                {"inlineData": {"mimeType": "image/png", "data": data}},
            ]}},
            {"functionResponse": {"id": "b", "name": "t", "response": {"error": "no"}}},
        ]}]),
        json!([
            {"id": "a", "isError": false, "content": [text("ok"), {"type": "image", "mimeType": "image/png", "data": data}]},
            {"id": "b", "isError": true, "content": [text("no")]},
        ]),
    ];
    let [a, b] = ["a", "b"].map(|id| ModelCall { id: id.into(), name: "t".into(), ..ModelCall::default() });
    for (format, expected) in Format::ALL.into_iter().zip(expected) {
        let messages = result_messages(format, &[(&a, &good), (&b, &ModelResult::failure("no"))]);
        assert_eq!(value(&Json::array(&messages)), expected, "{format}");
        assert_eq!(result_messages(format, &[]), []);
    }
}
