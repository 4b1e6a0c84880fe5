//! The scenarios that every language runs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use toolberth::{
    Answer, CallOptions, Chat, ChatOptions, Error, Event, Format, Host, HostOptions, Message, Operation, Reply, Update,
};

use crate::support::{Fixture, calls, next_event};

struct Stage {
    host: Host,
    fixture: Fixture,
    chat: Option<Chat>,
    reply: Arc<Mutex<Option<Reply>>>,
    prompts: Arc<Mutex<usize>>,
    events: Option<Operation<()>>,
}

#[tokio::test]
async fn every_shared_scenario_passes() {
    let scenarios: Vec<Value> = serde_json::from_str(include_str!("../scenarios/scenarios.json")).unwrap();
    for scenario in &scenarios {
        let fixture = Fixture::good("");
        let options: HostOptions = serde_json::from_value(scenario.get("host").cloned().unwrap_or(json!({}))).unwrap();
        let host = Host::open(HostOptions { servers: [fixture.row("fix")].into(), ..options }).unwrap();
        let mut stage =
            Stage { host, fixture, chat: None, reply: Arc::default(), prompts: Arc::default(), events: None };
        for step in scenario["steps"].as_array().unwrap() {
            check(&stage.perform(step).await, &step["expect"], &format!("{}: {step}", scenario["name"]));
        }
    }
}

fn check(seen: &Value, expected: &Value, place: &str) {
    assert_eq!(seen["error"], expected["error"], "{place}: {seen}");
    let holds = |whole: &Value, piece: &Value| whole.as_str().unwrap().contains(piece.as_str().unwrap());
    for (key, expected) in expected.as_object().into_iter().flatten() {
        let fits = match (key.as_str(), seen[key].as_array(), expected.as_array()) {
            ("json_contains", ..) => holds(&seen[key], expected),
            ("results", Some(all), Some(pieces)) => {
                all.len() == pieces.len() && all.iter().zip(pieces).all(|(one, piece)| holds(one, piece))
            }
            _ => seen[key] == *expected,
        };
        assert!(fits, "{place}: `{key}` is {}", seen[key]);
    }
}

fn failure(error: &Error) -> Value {
    json!({ "error": error.kind(), "may_have_run": error.may_have_run(), "message": error.to_string() })
}

impl Stage {
    async fn perform(&mut self, step: &Value) -> Value {
        match step["do"].as_str().unwrap() {
            "call" => return self.call(step).await,
            "run" => return self.run(step).await,
            "chat" => self.chat = Some(self.host.chat(self.chat_options(step)).unwrap()),
            "reply" => {
                let reply = self.chat.as_ref().unwrap().reply(step["message"].as_str().unwrap()).await.unwrap();
                *self.reply.lock().unwrap() = Some(reply.clone());
                return json!({ "message": reply.message(), "tool_count": reply.tools().elements().len() });
            }
            "watch" => self.events = Some(self.host.events()),
            "events" => {
                let mut states = Vec::new();
                while states.len() < step["expect"]["states"].as_array().unwrap().len() {
                    let state = |event| if let Event::State { state, .. } = event { Some(state) } else { None };
                    states.push(next_event(self.events.as_ref().unwrap(), state).await);
                }
                return json!({ "states": states });
            }
            "set_enabled" => self.host.set_enabled(step["enabled"] == true).await.unwrap(),
            "journal" => match step["line"].as_str() {
                Some(line) => self.fixture.sees(line).await,
                None => return json!({ "count": self.fixture.count(step["prefix"].as_str().unwrap()) }),
            },
            "close" => self.host.close(),
            other => panic!("unknown step {other}"),
        }
        json!({})
    }

    async fn call(&self, step: &Value) -> Value {
        let options =
            CallOptions { timeout: step["timeout"].as_f64().map(Duration::from_secs_f64), ..CallOptions::default() };
        let call = self.host.call_with("fix", step["tool"].as_str().unwrap(), step["arguments"].clone(), options);
        let mut progress = Vec::new();
        loop {
            match call.next().await {
                Message::Update(Update::Progress(report)) => {
                    progress.push(report.progress as u64);
                    match step["on_progress"].as_str() {
                        Some("cancel") => call.cancel(),
                        Some(_) => self.host.close(),
                        None => {}
                    }
                }
                Message::Update(Update::Prompt(prompt)) => {
                    self.host.answer(prompt.id, Answer::Accept(Some(step["form"].clone().into()))).unwrap()
                }
                Message::Update(other) => panic!("unexpected {other:?}"),
                Message::Done(Err(error)) => return failure(&error),
                Message::Done(Ok(result)) => {
                    let json = result.json().as_str();
                    return json!({ "text": result.text(), "is_error": result.is_error(), "json_contains": json, "progress": progress });
                }
            }
        }
    }

    fn chat_options(&self, step: &Value) -> ChatOptions {
        let options = ChatOptions::new(Format::OpenAi).servers(["fix"]);
        let Some(answers) = step["answers"].as_array() else { return options };
        let answers = Mutex::new(answers.clone().into_iter());
        let (host, reply, prompts) = (self.host.clone(), self.reply.clone(), self.prompts.clone());
        options.approve(move |_| {
            *prompts.lock().unwrap() += 1;
            let (answer, host, reply) =
                (answers.lock().unwrap().next().unwrap(), host.clone(), reply.lock().unwrap().clone());
            async move {
                match answer.as_str().unwrap() {
                    "throw" => panic!("the approver fails"),
                    "cancel" => reply.unwrap().cancel(),
                    "close" => host.close(),
                    _ => return serde_json::from_value(answer).unwrap(),
                }
                std::future::pending().await
            }
        })
    }

    async fn run(&self, step: &Value) -> Value {
        let reply = self.reply.lock().unwrap().clone().unwrap();
        let names: Vec<_> = step["calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(|call| (format!("fix__{}", call[0].as_str().unwrap()), &call[1]))
            .collect();
        let response =
            calls(&names.iter().map(|(name, arguments)| (name.as_str(), Value::clone(arguments))).collect::<Vec<_>>());
        let updates = Arc::new(Mutex::new(Vec::new()));
        let (seen, stop, on_progress) = (updates.clone(), reply.clone(), step["on_progress"].clone());
        let running = reply.run(response).on_update(move |update| {
            if let Update::Record(record) = update {
                seen.lock().unwrap().push(record.state);
                if record.progress.is_some() && on_progress == "cancel" {
                    stop.cancel();
                }
            }
        });
        let mut seen = match running.await {
            Ok(messages) => {
                json!({ "results": messages[1..].iter().map(|message| message.get("content")).collect::<Vec<_>>() })
            }
            Err(error) => failure(&error),
        };
        seen["prompts"] = std::mem::take(&mut *self.prompts.lock().unwrap()).into();
        seen["updates"] = json!(*updates.lock().unwrap());
        seen["states"] = reply.records().iter().map(|record| json!(record.state)).collect();
        seen["done"] = reply.is_done().into();
        seen
    }
}

/// The approver holds the reply, which holds the approver.
impl Drop for Stage {
    fn drop(&mut self) {
        self.host.close();
    }
}
