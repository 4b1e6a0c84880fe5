//! Which tools a chat gets.

use serde_json::json;
use toolberth::{
    Assistant, ChatOptions, ErrorKind, Format, Host, HostOptions, ManagedServer, Mode, NoticeKind, Reply, ReplyOptions,
    ServerRow, Start, State,
};

use crate::support::*;

fn servers_in(reply: &Reply) -> Vec<String> {
    let mut servers: Vec<_> =
        tool_names(reply).iter().map(|name| name.split("__").next().unwrap().to_owned()).collect();
    servers.dedup();
    servers
}

fn kinds(reply: &Reply) -> Vec<(NoticeKind, String)> {
    reply.notices().into_iter().map(|notice| (notice.kind, notice.server.unwrap_or_default())).collect()
}

fn openai() -> ChatOptions {
    ChatOptions::new(Format::OpenAi)
}

async fn reply(host: &Host, options: ChatOptions) -> Reply {
    host.chat(options).unwrap().reply("hi").await.unwrap()
}

#[tokio::test]
async fn modes_and_links_choose_the_servers() {
    let fixture = Fixture::good("");
    let host =
        open(declaring([fixture.row("b"), fixture.row("a"), ServerRow { enabled: false, ..fixture.row("off") }]));
    for options in [openai(), openai().servers(["a"]).mode(Mode::Disabled), openai().mode(Mode::Manual)] {
        let reply = reply(&host, options).await;
        assert_eq!((reply.tools().as_str(), kinds(&reply)), ("[]", vec![(NoticeKind::NoTools, String::new())]));
    }
    let none = host.chat(ChatOptions::new(Format::None).mode(Mode::Auto)).unwrap().reply("@a hi").await.unwrap();
    assert_eq!((none.tools().as_str(), none.message()), ("[]", "@a hi"));
    assert!(host.status().unwrap().servers.iter().all(|server| server.state == State::Stopped));

    assert_eq!(servers_in(&reply(&host, openai().mode(Mode::Auto)).await), ["a", "b"]);
    let linked = reply(&host, openai().servers(["b", "off"])).await;
    assert_eq!((servers_in(&linked), kinds(&linked)), (vec!["b".into()], vec![(NoticeKind::Skipped, "off".into())]));
    for unknown in [openai().servers(["nosuch"]), ChatOptions { assistant: Some("nosuch".into()), ..openai() }] {
        assert_eq!(host.chat(unknown).unwrap_err().kind(), ErrorKind::NotFound);
    }
}

#[tokio::test]
async fn an_assistants_links_survive_a_rename_and_go_with_their_server() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    let row = host.save_server(fixture.row("a")).await.unwrap().row;
    host.save_server(fixture.row("other")).await.unwrap();
    let assistant = host.save_assistant(Assistant { servers: vec!["a".into()], ..Assistant::default() }).await.unwrap();
    assert_eq!((assistant.mode, assistant.servers.first()), (None, row.id.as_ref()));
    let chat = host.chat(ChatOptions { assistant: assistant.id.clone(), ..openai() }).unwrap();

    host.save_server(ServerRow { name: Some("renamed".into()), ..row }).await.unwrap();
    assert_eq!(servers_in(&chat.reply("hi").await.unwrap()), ["renamed"]);
    host.remove_server("renamed").await.unwrap();
    assert_eq!(host.assistants().unwrap(), [Assistant { servers: vec![], ..assistant.clone() }]);
    host.remove_assistant(assistant.id.as_ref().unwrap()).await.unwrap();
    assert_eq!(chat.reply("hi").await.unwrap_err().kind(), ErrorKind::NotFound);
}

#[tokio::test]
async fn a_reply_waits_ten_seconds_in_all_and_names_who_is_late() {
    let (quick, slow) = (Fixture::good(""), Fixture::raw("--fault ignore=tools/list"));
    let host = open(declaring([quick.row("quick"), slow.row("slow1"), slow.row("slow2")]));
    let chat = open_chat(&host);
    reaches(&host, "quick", State::Ready).await;
    eventually("both are asked", || slow.count("request tools/list") == 2).await;
    let (first, second, strict) =
        (chat.reply("a"), chat.reply("b"), chat.reply_with("c", ReplyOptions { strict: true, ..Default::default() }));
    advance(0.0).await;
    advance(8.0).await;
    assert!(first.next_blocking(Some(std::time::Duration::ZERO)).is_none());
    advance(2.1).await;
    for reply in [first, second] {
        let Some(toolberth::Message::Done(Ok(reply))) = reply.next_blocking(Some(std::time::Duration::ZERO)) else {
            panic!("still waiting")
        };
        assert_eq!(servers_in(&reply), ["quick"]);
        assert_eq!(kinds(&reply), [(NoticeKind::Late, "slow1".into()), (NoticeKind::Late, "slow2".into())]);
    }
    assert_eq!(strict.await.unwrap_err().server(), Some("slow1"));
    assert_eq!((slow.count("start"), status_of(&host, "slow1").state), (2, State::Connecting));
    assert_eq!(servers_in(&chat.reply("@quick only").wait().unwrap()), ["quick"]);
}

#[tokio::test]
async fn stored_catalogs_give_tools_before_any_server_runs() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let options = HostOptions { servers: [fixture.row("a")].into(), start: Start::OnCall, ..at_home(home.path()) };
    let host = switched_on(options.clone()).await;
    let first = open_chat(&host).reply("hi").await.unwrap();
    host.shutdown().await.unwrap();

    let host = open(options.clone());
    let second = open_chat(&host).reply("hi").await.unwrap();
    assert_eq!(
        (second.tools(), fixture.count("start"), status_of(&host, "a").state),
        (first.tools(), 1, State::Stopped)
    );
    assert_eq!(run(&second, &[("a__echo", json!({ "text": "started" }))]).await, ["started"]);
    host.shutdown().await.unwrap();

    let other_key = HostOptions { servers: [with_env(fixture.row("a"), "KEY", "another")].into(), ..options.clone() };
    assert_eq!(status_of(&open(other_key), "a").tool_count, None);
    let file = home.path().join("catalogs").read_dir().unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read_to_string(&file).unwrap();
    for damaged in [&whole[..whole.len() / 2], &whole.replace("echo", "ohce")] {
        std::fs::write(&file, damaged).unwrap();
        let host = open(options.clone());
        assert_eq!(status_of(&host, "a").tool_count, None);
        assert_eq!(open_chat(&host).reply("hi").await.unwrap().tools(), first.tools());
    }
}

#[tokio::test]
async fn one_accounts_catalog_is_never_shown_to_another() {
    let (home, fixture) = (new_home(), Fixture::good("--http"));
    let of = |account: Option<&str>| {
        vec![ManagedServer {
            name: Some("m".into()),
            url: fixture.url().into(),
            account: account.map(Into::into),
            ..Default::default()
        }]
    };
    let host = switched_on(at_home(home.path())).await;
    host.set_managed_servers(of(Some("ada"))).unwrap();
    host.list_tools("m").await.unwrap();
    for (account, known) in [(Some("ada"), Some(25)), (Some("bob"), None), (None, None)] {
        let host = open(at_home(home.path()));
        host.set_managed_servers(of(account)).unwrap();
        assert_eq!(status_of(&host, "m").tool_count, known, "{account:?}");
    }
}

#[tokio::test]
async fn an_expired_catalog_is_served_while_it_is_refreshed() {
    let fixture = Fixture::raw("--modern");
    let host = open(declaring([fixture.row("a")]));
    let count = host.list_tools("a").await.unwrap().len();
    advance(500.0).await;
    assert_eq!(host.list_tools("a").wait().unwrap().len(), count);
    eventually("it lists again", || fixture.count("request tools/list") == 2).await;
}

#[tokio::test]
async fn the_list_is_the_same_bytes_whatever_the_order_and_history() {
    let tools =
        [json!({ "name": "x", "inputSchema": { "type": "object" } }), json!({ "name": "y", "description": "Why." })];
    let (forward, backward) = (Fixture::listing(&json!(tools)), Fixture::listing(&json!([tools[1], tools[0]])));
    let host = open(declaring([forward.row("a"), backward.row("b")]));
    let first = open_chat(&host).reply("hi").await.unwrap();
    assert_eq!(tool_names(&first), ["a__x", "a__y", "b__x", "b__y"]);

    advance(601.0).await;
    reaches(&host, "a", State::Stopped).await;
    host.set_servers([ServerRow { title: Some("B".into()), ..backward.row("b") }, forward.row("a")]).unwrap();
    host.refresh_tools("a").await.unwrap();
    let mirrored = open(declaring([forward.row("b"), backward.row("a")]));
    for host in [&host, &mirrored] {
        assert_eq!(open_chat(host).reply("hi").await.unwrap().tools(), first.tools());
    }
}

#[tokio::test]
async fn a_changed_list_reaches_the_next_reply_unless_the_chat_is_pinned() {
    let fixture = Fixture::good("");
    let host = open(declaring([trusted(fixture.row("a")), trusted(fixture.row("b"))]));
    let pinning = ChatOptions { pin_tools: Some(true), ..ChatOptions::new(Format::Anthropic).mode(Mode::Auto) };
    let (free, pinned) = (open_chat(&host), host.chat(pinning).unwrap());
    let (before, first) = (free.reply("hi").await.unwrap(), pinned.reply("@a hi").await.unwrap());
    assert_eq!((first.message(), servers_in(&first)), ("@a hi", vec!["a".into(), "b".into()]));
    let turn = json!({ "content": [{ "type": "tool_use", "id": "1", "name": "b__pid", "input": {} }] });
    assert!(first.run(turn).await.unwrap()[1].as_str().contains("addressed this message to another server"));

    text_of(&host, "a", "add_tool", json!({ "name": "fresh" })).await;
    eventually("the change is fetched", || status_of(&host, "a").tool_count == Some(26)).await;
    assert_eq!((tool_names(&before).len(), tool_names(&free.reply("hi").await.unwrap()).len()), (50, 51));
    assert!(run(&before, &[("a__fresh", json!({}))]).await[0].contains("There is no tool"));
    let reopened = host.chat(ChatOptions { state: Some(pinned.state()), ..ChatOptions::default() }).unwrap();
    for chat in [pinned, reopened] {
        let later = chat.reply("hi").await.unwrap();
        assert_eq!((later.tools(), kinds(&later)), (first.tools(), vec![(NoticeKind::Pinned, "a".into())]));
    }
}

#[tokio::test]
async fn a_handle_narrows_the_set_and_never_widens_it() {
    let fixture = Fixture::good("");
    let host = open(declaring(["files", "git", "outside"].map(|name| fixture.row(name))));
    let chat = host.chat(openai().servers(["files", "git"])).unwrap();
    for (typed, sent, servers) in
        [("@FILES list it", "list it", &["files"][..]), ("@outside hi", "@outside hi", &["files", "git"])]
    {
        let reply = chat.reply(typed).await.unwrap();
        assert_eq!(servers_in(&reply), servers);
        assert_eq!(reply.user_message(), json!({ "role": "user", "content": sent }).into());
        assert_eq!((reply.message(), &*chat.preview(typed).unwrap().message), (sent, sent));
    }
}

#[tokio::test]
async fn awkward_names_are_made_legal_and_routed_by_table() {
    let names = ["读取", "写入", "b__c", "a.b", "a_b", &"x".repeat(80)];
    let fixture = Fixture::listing(&names.iter().map(|name| json!({ "name": name, "description": name })).collect());
    let host = open(HostOptions { tool_prefix: "mcp__".into(), ..declaring([trusted(fixture.row("s"))]) });
    let reply = open_chat(&host).reply("hi").await.unwrap();
    for tool in reply.tools().decode::<Vec<serde_json::Value>>().unwrap() {
        let name = tool["function"]["name"].as_str().unwrap();
        assert!(name.starts_with("mcp__s__") && name.len() <= 64 && name.is_ascii(), "{name}");
        run(&reply, &[(name, json!({}))]).await;
        assert_eq!(
            fixture.lines("call").last().unwrap(),
            &format!("{} {{}}", tool["function"]["description"].as_str().unwrap())
        );
    }
    assert_eq!(fixture.count("call"), names.len());
}

#[tokio::test]
async fn nameless_and_filtered_tools_are_neither_offered_nor_callable() {
    let fixture = Fixture::listing(
        &json!([{ "description": "nameless" }, { "name": "bare" }, { "name": "denied" }, { "name": "unlisted" }]),
    );
    let row = ServerRow {
        enabled_tools: Some(vec!["bare".into(), "denied".into()]),
        disabled_tools: vec!["denied".into()],
        ..trusted(fixture.row("a"))
    };
    let host = open(declaring([row.clone()]));
    let reply = open_chat(&host).reply("hi").await.unwrap();
    assert_eq!((tool_names(&reply), kinds(&reply)), (vec!["a__bare".into()], vec![(NoticeKind::Withheld, "a".into())]));
    assert!(reply.tools().as_str().contains(r#""parameters":{"type":"object","properties":{}}"#));
    run(&reply, &[("a__denied", json!({})), ("a__unlisted", json!({}))]).await;
    host.set_servers([ServerRow { enabled_tools: Some(vec![]), ..row }]).unwrap();
    run(&reply, &[("a__bare", json!({}))]).await;
    assert_eq!(fixture.count("call"), 0);
    assert_eq!(text_of(&host, "a", "denied", json!({})).await, "{}");
}

#[tokio::test]
async fn the_switch_beats_a_pin_and_a_lost_link_is_noticed() {
    let fixture = Fixture::good("");
    let host = open(declaring([fixture.row("a")]));
    let chat = host.chat(ChatOptions::new(Format::Anthropic).servers(["a"])).unwrap();
    for (enabled, count) in [(false, 0), (true, 25), (false, 0), (true, 25)] {
        host.set_enabled(enabled).await.unwrap();
        assert_eq!(tool_names(&chat.reply("hi").await.unwrap()).len(), count);
    }
    host.set_servers([]).unwrap();
    assert_eq!(kinds(&chat.reply("hi").await.unwrap()), [(NoticeKind::Skipped, "a".into())]);
    let strict = chat.reply_with("hi", ReplyOptions { strict: true, ..Default::default() }).await;
    assert_eq!(strict.unwrap_err().kind(), ErrorKind::NotFound);
}

#[tokio::test]
async fn an_ordinary_word_in_the_environment_does_not_keep_a_catalog_off_the_disk() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let options =
        HostOptions { servers: [with_env(fixture.row("a"), "MODE", "string")].into(), ..at_home(home.path()) };
    switched_on(options.clone()).await.list_tools("a").await.unwrap();
    assert_eq!(status_of(&open(options), "a").tool_count, Some(25));
}

#[tokio::test]
async fn no_server_can_make_the_list_too_large_for_a_request() {
    let wordy = Fixture::listing(&json!([{ "name": "wordy", "description": "word ".repeat(2_000_000) }]));
    let crowded = Fixture::raw("--extra-tools 19000");
    let host = open(HostOptions { warm_timeout: PATIENCE, ..declaring([wordy.row("wordy"), crowded.row("crowded")]) });
    for (server, names, kind) in [
        ("wordy", &["wordy__wordy"][..], NoticeKind::Withheld),
        ("crowded", &["mcp_search_tools", "mcp_call_tool"], NoticeKind::Search),
    ] {
        let reply = reply(&host, ChatOptions::new(Format::Anthropic).servers([server])).await;
        assert!(tool_names(&reply) == names && reply.tools().as_str().len() < 20_000);
        assert_eq!((reply.request().get("tools").as_ref(), kinds(&reply)[0].0), (Some(reply.tools()), kind));
    }
}
