//! Playing the model's and the person's parts.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use toolberth::{Answer, Chat, ChatOptions, Format, Host, Mode, Prompt, Reply};

/// Gives its answers in turn, then dismisses, and keeps every prompt.
#[derive(Clone, Default)]
pub struct Approver {
    answers: Arc<Mutex<VecDeque<Answer>>>,
    prompts: Arc<Mutex<Vec<Prompt>>>,
}

impl Approver {
    pub fn saying(answers: impl IntoIterator<Item = Answer>) -> Self {
        Self { answers: Arc::new(Mutex::new(answers.into_iter().collect())), ..Self::default() }
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.prompts.lock().unwrap().clone()
    }

    pub fn chat(&self, host: &Host) -> Chat {
        let approver = self.clone();
        let options = ChatOptions::new(Format::OpenAi).mode(Mode::Auto).approve(move |prompt| {
            approver.prompts.lock().unwrap().push(prompt);
            std::future::ready(approver.answers.lock().unwrap().pop_front().unwrap_or_default())
        });
        host.chat(options).unwrap()
    }
}

/// An OpenAI chat with every server, whose person allows everything.
pub fn open_chat(host: &Host) -> Chat {
    host.chat(ChatOptions::new(Format::OpenAi).mode(Mode::Auto).approve(|_| async { Answer::Chat })).unwrap()
}

/// An OpenAI response that makes these calls.
pub fn calls(calls: &[(&str, Value)]) -> Value {
    let call = |(index, (name, arguments)): (usize, &(&str, Value))| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
        json!({ "id": format!("call_{index}"), "type": "function", "function": { "name": name, "arguments": arguments } })
    };
    let message = json!({ "role": "assistant", "content": "…", "tool_calls": calls.iter().enumerate().map(call).collect::<Vec<_>>() });
    json!({ "choices": [{ "message": message, "finish_reason": "stop" }] })
}

/// What the model is told of each call.
pub async fn run(reply: &Reply, made: &[(&str, Value)]) -> Vec<String> {
    let messages = reply.run(calls(made)).await.unwrap();
    messages[1..].iter().map(|message| message.get("content").unwrap().decode().unwrap()).collect()
}

/// The names in an OpenAI or an Anthropic list.
pub fn tool_names(reply: &Reply) -> Vec<String> {
    let name = |tool: toolberth::Json| tool.get("function").unwrap_or(tool).get("name").unwrap().decode().unwrap();
    reply.tools().elements().into_iter().map(name).collect()
}
