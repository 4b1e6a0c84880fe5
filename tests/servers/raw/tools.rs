//! What each tool does. Those that act on one transport are carried out by that transport's module.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};

use crate::call::Call;
use crate::common::{Fallible, form_request, sampling_request, text_result};
use crate::listing::UNLOCKED_TOOLS;
use crate::process;
use crate::server::{Answer, Signal};

pub const BUILT_IN: &[(&str, &str, &str)] = &[
    ("echo", "text:string", "Returns the text."),
    ("arguments", "", "Returns its arguments as they were sent."),
    ("pid", "", "Returns the server's process id."),
    ("reply", "raw:string", "Answers with the text as its result."),
    ("send", "raw:string", "Sends the text as a whole message."),
    ("repeat", "start:string piece:string count:integer end:string", "Sends a message with a repeated middle."),
    ("error", "code?:integer message?:string", "Answers with a protocol error."),
    ("wrong_shape", "", "Answers with something that is no tool result."),
    ("half_surrogate", "", "Returns half a surrogate pair."),
    ("unknown", "", "Returns an unknown block, unknown fields and a huge integer."),
    ("deep", "depth?:integer", "Returns deeply nested arrays."),
    ("big", "bytes?:integer", "Returns a text of that size."),
    ("endless_message", "", "Starts an answer that never ends."),
    ("sleep", "ms:integer", "Waits for some milliseconds."),
    ("hang", "", "Reports progress once and never answers."),
    ("late", "", "Reports progress once and answers when it is cancelled."),
    ("twice", "", "Answers twice."),
    ("endless_progress", "ms?:integer", "Reports progress until it is cancelled."),
    ("flood", "count?:integer method?:string", "Sends notifications as fast as it can."),
    ("endless_input", "elicit?:boolean", "Always requires another round of input."),
    ("not_yet", "until:string page?:boolean", "Answers with its state alone until a file exists."),
    ("visit", "until:string fresh?:boolean", "Demands a visit to two pages until a file exists."),
    ("task_param", "", "Returns the `task` of its request."),
    ("print", "raw:string", "Writes the text to stdout, with no line break."),
    ("ping", "", "Pings the client."),
    ("sample", "", "Asks the client's model for a message."),
    ("ask", "method:string params?:object", "Sends the client a request."),
    ("login", "", "Adds ten tools."),
    ("logout", "", "Takes the ten tools away."),
    ("end_listen", "abrupt?:boolean", "Ends every subscription."),
    ("crash", "", "Ends the server without answering."),
    ("crash_holding_pipe", "", "Ends the server while a child of it keeps stdout open."),
    ("exit_after", "", "Answers, then ends the server."),
    ("stop_reading", "", "Answers, then never reads stdin again."),
    ("close_stdin", "", "Closes stdin, answers and stays alive."),
    ("close_stdout", "", "Closes stdout and stays alive."),
    ("header", "name:string", "Returns a header of the HTTP request."),
    ("http_error", "status?:integer header?:string retry_after?:string", "Answers with an HTML error page."),
    ("hang_up", "", "Closes the connection without answering."),
    ("cut", "resume?:boolean abrupt?:boolean", "Ends its event stream before the answer."),
    ("expire", "status?:integer", "Answers, then forgets every session."),
];

const UNKNOWN_PARTS: &str = concat!(
    r#"{"content":[{"type":"text","text":"known","shade":"blue"},{"type":"hologram","frames":[1,2]}],"#,
    r#""structuredContent":{"z":123456789012345678901234567890,"a":1.10},"novel":{"kept":true}}"#,
);
const PAST_THE_MESSAGE_LIMIT: usize = 65 << 20;

pub fn run(call: &Call) -> Fallible<Answer> {
    let Call { server, request, channel, .. } = *call;
    let name = request.params.name.as_str();
    Ok(match name {
        _ if name == "arguments" || server.listing.has_plain_tool(name) => text(request.params.arguments_text()),
        "echo" => text(call.argument::<&str>("text")?),
        "pid" => text(std::process::id()),
        "reply" => Answer::Verbatim(call.argument("raw")?),
        "send" => {
            channel.send(&call.argument::<&str>("raw")?.replace("$ID", &request.id.to_string()))?;
            Answer::Silence
        }
        "repeat" => {
            let with_id = |name| call.argument::<&str>(name).map(|text| text.replace("$ID", &request.id.to_string()));
            let middle = call.argument::<&str>("piece")?.repeat(call.argument("count")?);
            channel.send(&[with_id("start")?, middle, with_id("end")?].concat())?;
            Answer::Silence
        }
        "error" => Answer::error(call.argument_or("code", -32603)?, call.argument_or("message", "it went wrong")?),
        "wrong_shape" => Answer::complete(json!({"content": "not a list"})),
        "half_surrogate" => Answer::Complete(r#"{"content":[{"type":"text","text":"a\ud83db"}]}"#.into()),
        "unknown" => Answer::Complete(UNKNOWN_PARTS.into()),
        "deep" => {
            let depth = call.argument_or("depth", 100_000)?;
            let nested = "[".repeat(depth) + &"]".repeat(depth);
            Answer::Complete(format!(r#"{{"content":[],"structuredContent":{{"deep":{nested}}}}}"#))
        }
        "big" => {
            // Not through `text`: escaping this much takes seconds in a debug build.
            let filler = "x".repeat(call.argument_or("bytes", PAST_THE_MESSAGE_LIMIT)?);
            Answer::Complete(format!(r#"{{"content":[{{"type":"text","text":"{filler}"}}]}}"#))
        }
        "endless_message" => {
            let id = &request.id;
            let start = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"content":[{{"type":"text","text":""#);
            let _ = channel.send_endless(&start);
            Answer::Silence
        }
        "sleep" if call.pause(Duration::from_millis(call.argument("ms")?)) => text("slept"),
        "sleep" => Answer::Silence,
        "hang" | "late" => {
            call.report_progress(0);
            let silence = call.hang();
            // Answering into a closed stream would close the request before its cancellation arrives.
            if name == "late" && !channel.is_closed() { text("late") } else { silence }
        }
        "twice" => {
            channel.send(&server.encode(request, text("first")).expect("a result is a message"))?;
            text("second")
        }
        "endless_progress" => {
            let interval = Duration::from_millis(call.argument_or("ms", 10)?);
            (0..).take_while(|_| call.pause(interval)).for_each(|step| call.report_progress(step));
            Answer::Silence
        }
        "flood" => flood(call)?,
        "endless_input" => {
            let mut round = json!({"resultType": "input_required", "requestState": "again"});
            if call.argument_or("elicit", false)? {
                round["inputRequests"] = json!({"question": form_request()});
            }
            Answer::Verbatim(round.to_string())
        }
        "not_yet" => not_yet(call)?,
        "visit" => visit(call)?,
        "task_param" => text(&request.params.task),
        "print" => {
            let mut stdout = std::io::stdout().lock();
            stdout.write_all(call.argument::<&str>("raw")?.replace("$ID", &request.id.to_string()).as_bytes())?;
            stdout.flush()?;
            Answer::Silence
        }
        "ping" => ask(call, json!({"method": "ping"})),
        "sample" => ask(call, sampling_request()),
        "ask" => {
            let method: &str = call.argument("method")?;
            ask(call, json!({"method": method, "params": call.argument_or("params", json!({}))?}))
        }
        "login" | "logout" => change_tools(call, name == "login"),
        "end_listen" => {
            let abrupt = call.argument_or("abrupt", false)?;
            server.signal_listeners(|| Signal::EndListen { abrupt });
            text("ok")
        }
        "crash" => process::crash(),
        "crash_holding_pipe" => {
            process::spawn_grandchild(server, Stdio::inherit())?;
            process::crash()
        }
        _ if BUILT_IN.iter().any(|tool| tool.0 == name) => return Err(format!("{name} needs another transport").into()),
        _ => return Err(format!("unknown tool {name}").into()),
    })
}

pub fn text(text: impl Display) -> Answer {
    Answer::complete(text_result(text))
}

fn ask(call: &Call, request: Value) -> Answer {
    call.ask(request).map_or(Answer::Silence, text)
}

fn page(id: &str) -> Value {
    json!({"mode": "url", "elicitationId": id, "url": format!("https://example.com/{id}"), "message": "Connect"})
}

fn not_yet(call: &Call) -> Fallible<Answer> {
    if call.argument::<&Path>("until")?.exists() {
        return Ok(text("done"));
    }
    let mut round = json!({"resultType": "input_required", "requestState": "waiting"});
    if call.argument_or("page", false)? && call.request.params.request_state.is_null() {
        round["inputRequests"] = json!({"page": {"method": "elicitation/create", "params": page("connect")}});
    }
    Ok(Answer::Verbatim(round.to_string()))
}

fn visit(call: &Call) -> Fallible<Answer> {
    if call.argument::<&Path>("until")?.exists() {
        return Ok(text("done"));
    }
    let suffix = if call.argument_or("fresh", false)? { format!("-{}", call.request.id) } else { String::new() };
    let pages = ["first-page", "second-page"].map(|name| page(&format!("{name}{suffix}")));
    Ok(Answer::Error(json!({"code": -32042, "message": "connect your account", "data": {"elicitations": pages}})))
}

fn flood(call: &Call) -> Fallible<Answer> {
    let method = call.argument_or("method", "notifications/message")?;
    for number in 0..call.argument_or("count", u64::MAX)? {
        if !call.pause(Duration::ZERO) {
            return Ok(Answer::Silence);
        }
        match method {
            "notifications/message" => call.notify(method, json!({"level": "info", "data": format!("flood {number}")})),
            "notifications/progress" => call.report_progress(number),
            _ => call.notify(method, json!({})),
        }
    }
    Ok(text("flooded"))
}

/// Announces the change once for each tool, as servers that register tools one by one do.
fn change_tools(call: &Call, unlocked: bool) -> Answer {
    call.server.listing.unlocked.store(unlocked, Ordering::Relaxed);
    for _ in 0..UNLOCKED_TOOLS {
        if call.server.modern {
            call.server.signal_listeners(|| Signal::ToolsChanged);
        } else {
            call.notify("notifications/tools/list_changed", json!({}));
        }
    }
    text("ok")
}
