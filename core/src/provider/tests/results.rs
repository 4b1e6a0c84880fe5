use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::ToolResult;

fn result(result: Value) -> ToolResult {
    ToolResult::read(Json::from(result).object().unwrap()).unwrap()
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn png(height: u32) -> String {
    STANDARD.encode([b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", &height.to_be_bytes()[..], &[8, 6, 0, 0, 0]].concat())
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
fn an_image_goes_by_its_real_type_or_is_named() {
    let gif = STANDARD.encode(b"GIF89a\x01\0\x01\0\0\0\0;....................");
    for (format, data, limit, outcome) in [
        (Format::Anthropic, png(1), 29, Ok("image/png")),
        (Format::OpenAi, format!("data:image/png;base64,{}\n", png(9000)), 99, Ok("image/png")),
        (Format::Anthropic, gif.clone(), 99, Ok("image/gif")),
        (Format::Gemini, gif, 99, Err("not of a type")),
        (Format::Anthropic, png(9000), 99, Err("8000 pixels")),
        (Format::Anthropic, png(1), 28, Err("limit of 28 bytes")),
        (Format::Anthropic, png(1) + "!", 99, Err("not base64")),
        (Format::Anthropic, STANDARD.encode("<svg width='1' height='1'></svg>"), 99, Err("not of a type")),
    ] {
        let result = result(json!({"content": [image(&data)], "structuredContent": {"copy": data}}));
        let shown = present(format, &result, 1000, limit);
        assert_eq!(shown.images.first().map(|image| image.media_type), outcome.ok());
        assert!(shown.text.contains(outcome.err().unwrap_or("[Image")), "{}", shown.text);
        assert!(!shown.text.contains(&data[..20]), "{}", shown.text);
    }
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
    let call = ModelCall { id: "a".into(), name: "t".into(), arguments: String::new() };
    let messages = result_messages(Format::OpenAi, &[(&call, &present(Format::OpenAi, &failed, 100, 0))]);
    let content = messages[0].object().unwrap().string("content").unwrap();
    assert!(content.starts_with("Error: x") && content.len() <= 100, "{content}");
}

#[test]
fn each_format_carries_images_and_errors_its_own_way() {
    let data = png(1);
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
    let [a, b] = ["a", "b"].map(|id| ModelCall { id: id.into(), name: "t".into(), arguments: String::new() });
    for (format, expected) in Format::ALL.into_iter().zip(expected) {
        let messages = result_messages(format, &[(&a, &good), (&b, &ModelResult::failure("no"))]);
        assert_eq!(value(&Json::array(&messages)), expected, "{format}");
        assert_eq!(result_messages(format, &[]), []);
    }
}
