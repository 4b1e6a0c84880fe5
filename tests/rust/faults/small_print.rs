//! Small rules of the protocol about a tool's definition.

use serde_json::{Value, json};
use toolberth::{Host, Json};

use super::serve;
use crate::support::{Fixture, text_of};

fn listing(flags: &str, tools: Value) -> (Fixture, Host, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, tools.to_string()).unwrap();
    let (server, host) = serve(&format!("{flags} --tools {}", file.path().display()));
    (server, host, file)
}

#[tokio::test]
async fn a_server_without_tasks_is_not_asked_for_one() {
    let tool = json!({ "name": "task_param", "description": "Shows", "execution": { "taskSupport": "required" } });
    let (_server, host, _file) = listing("", json!([tool]));
    assert_eq!(text_of(&host, "s", "task_param", json!({})).await, "null");
}

#[tokio::test]
async fn a_title_may_stand_among_the_annotations() {
    let annotations = json!({ "title": "Inner" });
    let tools = json!([{ "name": "a", "annotations": annotations }, { "name": "b", "title": "Outer", "annotations": annotations }]);
    let (_server, host, _file) = listing("", tools);
    let titles: Vec<_> = host.list_tools("s").await.unwrap().iter().filter_map(|tool| tool.title()).collect();
    assert_eq!(titles, ["Inner", "Outer"]);
}

#[tokio::test]
async fn a_whole_number_is_mirrored_in_digits() {
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer", "x-mcp-header": "N" } } });
    let tool = json!({ "name": "header", "description": "Shows", "inputSchema": schema });
    let (_server, host, _file) = listing("--modern --http", json!([tool]));
    let huge = "9007199254740993";
    for (number, header) in
        [("42.0", "42"), ("-4.2e1", "-42"), (huge, huge), (r#""42.0""#, "42.0"), ("null", "not set")]
    {
        let arguments = Json::parse(format!(r#"{{"name":"mcp-param-n","n":{number}}}"#)).unwrap();
        assert_eq!(host.call("s", "header", arguments).await.unwrap().text(), header);
    }
}
