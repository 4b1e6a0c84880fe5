//! What a row says for itself: its timeouts, its client key, and a token that the app refreshes.

use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use toolberth::{Entry, ErrorKind, Json, Message, ServerRow, State, Update};

use crate::support::*;

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_rows_call_timeout_replaces_the_hosts_also_past_max_call_time() {
    let fixture = Fixture::raw("");
    let host = open(declaring([ServerRow { call_timeout: Some(20 * MINUTE), ..fixture.row("a") }]));
    let call = host.call("a", "hang", Json::NULL);
    assert!(matches!(call.next().await, Message::Update(Update::Progress(_))));
    advance(19.0 * 60.0).await;
    assert!(call.next_blocking(Some(Duration::ZERO)).is_none());
    advance(2.0 * 60.0).await;
    assert_eq!(call.await.unwrap_err().kind(), ErrorKind::Timeout);
}

#[cfg(unix)]
#[tokio::test]
async fn a_rows_connect_timeout_replaces_the_hosts() {
    let silent = ServerRow::command("a", "sleep", ["600"]);
    let host = open(declaring([ServerRow { connect_timeout: Some(Duration::from_millis(50)), ..silent }]));
    let error = host.list_tools("a").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Timeout && error.cause().contains("50ms"), "{error}");
}

#[tokio::test]
async fn an_edited_timeout_holds_at_once_and_restarts_nothing() {
    let fixture = Fixture::raw("");
    let host = open(declaring([fixture.row("a")]));
    let pid = pid_of(&host, "a").await;
    host.set_servers([ServerRow { idle_timeout: Some(MINUTE), ..fixture.row("a") }]).unwrap();
    assert_eq!(pid_of(&host, "a").await, pid);
    advance(2.0 * 60.0).await;
    reaches(&host, "a", State::Stopped).await;
}

#[tokio::test]
async fn timeouts_are_stored_as_typed_and_one_that_is_no_time_is_a_problem() {
    let home = new_home();
    let host = open(at_home(home.path()));
    let timed = row(json!({ "name": "a", "command": "x", "call_timeout": 600, "idle_timeout": 0.5 }));
    assert_eq!(host.save_server(timed).await.unwrap().row.call_timeout, Some(10 * MINUTE));
    let file = std::fs::read_to_string(host.settings_path().unwrap()).unwrap();
    assert!(file.contains(r#""call_timeout": 600,"#) && file.contains(r#""idle_timeout": 0.5"#), "{file}");
    for wrong in [json!(0), json!(-1), json!("30s")] {
        let problems = host.check_server(row(json!({ "name": "b", "command": "x", "call_timeout": wrong }))).unwrap();
        assert_eq!(problems[0].code, "call_timeout.type");
    }
    assert_eq!(host.check_server(row(json!({ "name": "b", "command": "x", "connectTimeout": 5 }))).unwrap(), []);
}

#[tokio::test]
async fn a_client_key_is_a_secret_that_is_bound_to_its_address() {
    const KEY: &str = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIFakeFakeFake\n-----END PRIVATE KEY-----\n";
    let home = new_home();
    let host = open(at_home(home.path()));
    let given = row(json!({ "name": "a", "url": "https://a.test/mcp", "client_cert": "a.pem", "client_key": KEY }));
    let saved = host.save_server(given).await.unwrap();
    assert_eq!((&saved.row.client_key, &saved.problems), (&Some(Entry::Secret), &vec![]));
    assert!(!std::fs::read_to_string(host.settings_path().unwrap()).unwrap().contains("Fake"));

    let moved = ServerRow { url: Some("https://b.test/mcp".into()), ..saved.row.clone() };
    assert_eq!(host.check_server(moved).unwrap()[0].code, "secrets.moved");
    host.save_server(ServerRow { client_key: Some(Entry::Deleted), ..saved.row }).await.unwrap();
    assert_eq!(host.set_secret("a", "client_key", KEY).await.unwrap().row.client_key, Some(Entry::Secret));
}

#[tokio::test]
async fn a_refreshed_token_in_a_declared_header_ends_no_call() {
    let fixture = Fixture::raw("--http --fault bearer=first-0123456789");
    let with = |name: &str, value: &str| {
        let mut row = fixture.row("a");
        row.headers.insert("Authorization".into(), "Bearer first-0123456789".into());
        row.headers.insert("X-Workspace".into(), "one".into());
        row.headers.insert(name.into(), value.into());
        [row]
    };
    let host = open(declaring(with("X-Workspace", "one")));
    let start = async || {
        let call = host.call("a", "hang", Json::NULL);
        assert!(matches!(call.next().await, Message::Update(Update::Progress(_))));
        call
    };
    let in_flight = start().await;
    host.set_servers(with("Authorization", "Bearer second-0123456789")).unwrap();
    assert_eq!(status_of(&host, "a").state, State::Ready);
    host.set_servers(with("Authorization", "Bearer first-0123456789")).unwrap();
    pid_of(&host, "a").await;
    assert!(in_flight.next_blocking(Some(Duration::ZERO)).is_none());

    // Any other header may choose whose data a session reaches.
    host.set_servers(with("X-Workspace", "two")).unwrap();
    assert!(in_flight.await.is_err());
    pid_of(&host, "a").await;

    host.set_servers(with("X-Workspace", "one")).unwrap();
    pid_of(&host, "a").await;
    host.set_servers(with("Authorization", "Bearer second-0123456789")).unwrap();
    assert_eq!(host.call("a", "pid", Json::NULL).await.unwrap_err().kind(), ErrorKind::NeedsSignIn);
    host.set_servers(with("Authorization", "Bearer first-0123456789")).unwrap();
    pid_of(&host, "a").await;
}

/// An address for `fixture`. A POST that holds `word` waits there until the sender that it hands out is dropped.
async fn holding(fixture: &Fixture, word: &'static str) -> (String, mpsc::UnboundedReceiver<oneshot::Sender<()>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let backend = fixture.url().split('/').nth(2).unwrap().to_owned();
    let url = fixture.url().replace(&backend, &listener.local_addr().unwrap().to_string());
    let (hold, held) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (mut from_client, mut to_client) = client.into_split();
            let (mut from_server, mut to_server) = TcpStream::connect(&backend).await.unwrap().into_split();
            tokio::spawn(async move { tokio::io::copy(&mut from_server, &mut to_client).await });
            let hold = hold.clone();
            tokio::spawn(async move {
                let mut buffer = [0; 8192];
                while let Ok(size @ 1..) = from_client.read(&mut buffer).await {
                    if buffer.starts_with(b"POST") && String::from_utf8_lossy(&buffer[..size]).contains(word) {
                        let (release, released) = oneshot::channel();
                        _ = hold.send(release);
                        _ = released.await;
                    }
                    _ = to_server.write_all(&buffer[..size]).await;
                }
            });
        }
    });
    (url, held)
}

#[tokio::test]
async fn a_call_that_left_with_the_old_token_is_sent_again_with_the_new() {
    let fixture = Fixture::raw("--http --fault bearer=valid-0123456789");
    let (url, mut held) = holding(&fixture, "stale-0123456789").await;
    let with = |token: &str| [row(json!({ "name": "a", "url": url, "headers": { "Authorization": token } }))];
    let host = open(declaring(with("Bearer valid-0123456789")));
    pid_of(&host, "a").await;
    host.set_servers(with("Bearer stale-0123456789")).unwrap();
    let call = host.call("a", "pid", Json::NULL);
    let release = held.recv().await.unwrap();
    host.set_servers(with("Bearer valid-0123456789")).unwrap();
    drop(release);
    call.await.unwrap();
    assert_eq!(status_of(&host, "a").state, State::Ready);
}

#[tokio::test]
async fn a_key_in_a_command_line_that_stands_in_command_is_masked() {
    let host = open(declaring([row(json!({ "name": "a", "command": "nosuch --token PLANT6abcdef99" }))]));
    let error = host.list_tools("a").await.unwrap_err();
    let shown = json!([error, host.status().unwrap()]).to_string();
    assert!(shown.contains("nosuch --token [secret]") && !shown.contains("PLANT"), "{shown}");
}
