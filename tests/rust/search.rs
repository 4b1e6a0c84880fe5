//! Catalogs that are too large to send.

use serde_json::{Value, json};
use toolberth::{Answer, NoticeKind, ReplyOptions, ServerRow};

use crate::support::*;

const FIXED: [&str; 2] = ["mcp_search_tools", "mcp_call_tool"];

#[tokio::test]
async fn search_takes_over_past_the_providers_count_or_the_apps_budget() {
    let fixture = Fixture::good("--extra-tools 103");
    let chat = open_chat(&open(declaring([fixture.row("a")])));
    for (options, count) in [
        (ReplyOptions::default(), 128),
        (ReplyOptions { app_tools: vec!["clock".into()], ..Default::default() }, 2),
        (ReplyOptions { max_tool_bytes: Some(4000), ..Default::default() }, 2),
    ] {
        let reply = chat.reply_with("hi", options).await.unwrap();
        assert_eq!(tool_names(&reply).len(), count);
        assert_eq!(reply.notices().iter().any(|notice| notice.kind == NoticeKind::Search), count == 2);
    }
}

#[tokio::test]
async fn trust_handles_and_records_apply_to_the_real_tool() {
    let (fixture, approver) = (Fixture::good("--extra-tools 200"), Approver::saying([Answer::Chat]));
    let chat = approver.chat(&open(declaring([fixture.row("a"), fixture.row("b")])));
    let reply = chat.reply("@a hi").await.unwrap();
    assert_eq!(tool_names(&reply), FIXED);
    let found = run(&reply, &[(FIXED[0], json!({ "query": "echo" }))]).await;
    assert!(
        found[0].contains("a__echo") && found[0].contains("\"text\"") && !found[0].contains("b__echo"),
        "{found:?}"
    );

    let through = |name| (FIXED[1], json!({ "name": name, "arguments": { "text": "found" } }));
    let told = run(&reply, &[through("a__echo"), through("b__echo")]).await;
    assert!(told[0] == "found" && told[1].contains("There is no tool"), "{told:?}");
    assert_eq!((json!(approver.prompts())[0]["tool"].as_str(), &*reply.records()[1].tool), (Some("echo"), "echo"));
    assert_eq!(chat.reply("@a again").await.unwrap().tools(), reply.tools());
}

/// The requests are model-labelled. `query` is what a model would search for; `request` is the person's own sentence.
#[tokio::test]
#[ignore = "needs the catalogs of real servers"]
async fn slow_search_finds_the_right_tool_among_real_ones() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/search/catalogs");
    let row = |path: std::path::PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        ServerRow::command(name, env!("CARGO_BIN_EXE_raw-server"), ["--tools", path.to_str().unwrap()])
    };
    let rows: Vec<_> = folder.read_dir().unwrap().map(|entry| row(entry.unwrap().path())).collect();
    let requests: Vec<Value> = serde_json::from_str(include_str!("../search/requests.json")).unwrap();
    assert!(rows.len() >= 10 && requests.len() >= 100);
    let chat = open_chat(&open(declaring(rows)));
    let whole = chat
        .reply_with("hi", ReplyOptions { max_tools: Some(usize::MAX), strict: true, ..Default::default() })
        .await
        .unwrap();
    assert_eq!(whole.notices(), []);

    let (mut hits, mut firsts, mut found_bytes) = ([0, 0], [0, 0], Vec::new());
    for request in &requests {
        let reply = chat.reply("hi").await.unwrap();
        assert!(reply.tools().as_str().len() * 10 < whole.tools().as_str().len());
        let found =
            run(&reply, &["query", "request"].map(|key| (FIXED[0], json!({ "query": request[key], "limit": 5 }))))
                .await;
        let right = |found: &str| {
            request["tools"].as_array().unwrap().iter().any(|tool| found.contains(&format!("\"name\":{tool}")))
        };
        for (way, found) in found.iter().enumerate() {
            hits[way] += usize::from(right(found));
            firsts[way] += usize::from(found.lines().next().is_some_and(right));
        }
        found_bytes.push(reply.tools().as_str().len() + found[0].len());
    }
    println!("of {}, by keywords and by sentence: top five {hits:?}, first {firsts:?}", requests.len());
    let (average, largest) = (found_bytes.iter().sum::<usize>() / requests.len(), found_bytes.iter().max().unwrap());
    println!("bytes: {} for all; with search {average} on average, {largest} at most", whole.tools().as_str().len());
    assert!(hits[0] * 10 >= requests.len() * 9);
}

#[tokio::test]
async fn what_a_search_finds_counts_against_the_replys_text() {
    let fixture = Fixture::good("--extra-tools 200");
    let options = ReplyOptions { max_reply_bytes: Some(400), ..Default::default() };
    let reply = open_chat(&open(declaring([fixture.row("a")]))).reply_with("hi", options).await.unwrap();
    let search = [(FIXED[0], json!({ "query": "extra" }))];
    assert!(run(&reply, &search).await[0].len() <= 400);
    assert!(run(&reply, &search).await[0].contains("did not run"));
}
