//! The client that the official conformance suite runs. It is an ordinary app: it uses only the public API.

use std::collections::BTreeMap;
use std::env;
use std::error::Error;

use serde_json::{Map, Value, json};
use toolberth::{Answer, ErrorKind, Host, HostOptions, Json, Operation, Prompt, Question};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SERVER: &str = "suite";
/// How often the person agrees to sign in for one request.
const MAX_SIGN_INS: usize = 2;

fn main() -> Outcome {
    let url = env::args().skip(1).next_back().ok_or("usage: toolberth-conformance URL")?;
    let scenario = env::var("MCP_CONFORMANCE_SCENARIO").unwrap_or_default();
    let context: Value = serde_json::from_str(&env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into()))?;
    let oauth = json!({
        "client_id": context["client_id"],
        "client_secret": context["client_secret"],
        "client_metadata_url": "https://conformance-test.local/client-metadata.json",
        "client_credentials": scenario == "auth/client-credentials-basic",
    });
    let options = json!({ "servers": { SERVER: { "url": url, "oauth": oauth } }, "elicitation": true, "roots": [] });
    let host = Host::open(serde_json::from_value::<HostOptions>(options)?)?;
    let outcome = exercise(&host, &scenario, &context);
    host.close();
    outcome
}

fn exercise(host: &Host, scenario: &str, context: &Value) -> Outcome {
    let tools = run(host, || host.list_tools(SERVER))?;
    let calls: Vec<(&str, Value)> = match scenario {
        "initialize" | "json-schema-ref-no-deref" => Vec::new(),
        "tools_call" => tools.iter().map(|tool| (tool.name(), json!({ "a": 2, "b": 3 }))).collect(),
        "http-invalid-tool-headers" => tools.iter().map(|tool| (tool.name(), json!({ "region": "eu" }))).collect(),
        "http-custom-headers" => {
            let calls = context["toolCalls"].as_array().into_iter().flatten();
            calls.filter_map(|call| Some((call["name"].as_str()?, call["arguments"].clone()))).collect()
        }
        "json-schema-2020-12-preservation" => {
            let tool = tools.iter().find(|tool| tool.name() == "json_schema_2020_12_tool").ok_or("no such tool")?;
            vec![("json_schema_echo", json!({ "schema": tool.input_schema() }))]
        }
        _ => tools.iter().map(|tool| (tool.name(), json!({}))).collect(),
    };
    for (tool, arguments) in calls {
        run(host, || host.call(SERVER, tool, arguments.clone()))?;
    }
    if scenario == "http-standard-headers" {
        for resource in run(host, || host.list_resources(SERVER))? {
            let uri = text(&resource, "uri")?;
            run(host, || host.read_resource(SERVER, &uri))?;
        }
        for prompt in run(host, || host.list_prompts(SERVER))? {
            let name = text(&prompt, "name")?;
            run(host, || host.get_prompt(SERVER, &name, &BTreeMap::new()))?;
        }
    }
    Ok(())
}

fn text(object: &Json, field: &str) -> Outcome<String> {
    Ok(object.get(field).ok_or_else(|| format!("no `{field}`"))?.decode()?)
}

/// Does what an app does when a server needs a sign-in: signs in, and asks again.
fn run<T: Send + 'static>(host: &Host, start: impl Fn() -> Operation<T>) -> toolberth::Result<T> {
    for _ in 0..MAX_SIGN_INS {
        match start().on_prompt(person).wait() {
            Err(error) if error.kind() == ErrorKind::NeedsSignIn => host.login(SERVER).on_prompt(person).wait()?,
            outcome => return outcome,
        }
    }
    start().on_prompt(person).wait()
}

async fn person(prompt: Prompt) -> Answer {
    match prompt.question {
        Question::SignIn { url } => {
            let browser = ureq::Agent::config_builder().proxy(None).build().new_agent();
            browser.get(url).call().map_or(Answer::Dismiss, |_| Answer::Accept(None))
        }
        // Ticks the boxes that have no default, and leaves the rest of the form as it is.
        Question::Form { schema, .. } => {
            let fields = schema.get("properties").and_then(|fields| fields.decode::<Map<_, _>>().ok());
            let boxes = fields
                .into_iter()
                .flatten()
                .filter(|(_, field)| field["type"] == "boolean" && field["default"].is_null());
            Answer::Accept(Some(Value::from_iter(boxes.map(|(name, _)| (name, true))).into()))
        }
        _ => Answer::Decline,
    }
}
