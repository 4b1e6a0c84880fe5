//! Pipes, signals and process groups.

use std::os::unix::process::ExitStatusExt;
use std::thread;

use serde_json::json;
use toolberth::{ErrorKind, Host, ServerRow};

use super::{assert_error, assert_works, failure, serve};
use crate::support::apart::{home, rerun, with_environment};
use crate::support::{Fixture, declaring, eventually, is_alive, open, pid_of};

const RAW: &str = env!("CARGO_BIN_EXE_raw-server");

fn kill(pid: u32) {
    // SAFETY: the call takes no pointers.
    assert_eq!(unsafe { libc::kill(pid.cast_signed(), libc::SIGKILL) }, 0);
}

async fn all_end(pids: impl IntoIterator<Item = String>) {
    let pids: Vec<u32> = pids.into_iter().map(|pid| pid.parse().unwrap()).collect();
    assert!(!pids.is_empty());
    eventually("every process is gone", || !pids.iter().any(|pid| is_alive(*pid))).await;
}

#[tokio::test]
async fn the_next_call_works_after_a_kill_while_idle() {
    let (server, host) = serve("");
    let first = pid_of(&host, "s").await;
    kill(first);
    // The host shares this thread, so it has not yet noticed.
    while is_alive(first) {}
    assert_works(&host).await;
    assert_eq!((server.count("start"), server.count("call echo")), (2, 1));
}

#[tokio::test]
async fn an_exit_is_noticed_while_a_grandchild_holds_the_pipe() {
    let (server, host) = serve("");
    let error = failure(&host, "crash_holding_pipe", json!({})).await;
    for words in ["exit status: 3", "crashing on request", "may have run"] {
        assert_error(&error, ErrorKind::Disconnected, words);
    }
    all_end(server.lines("grandchild")).await;
    assert_works(&host).await;
}

#[tokio::test]
async fn a_closed_output_is_noticed_while_the_server_lives() {
    let (server, host) = serve("");
    assert_error(&failure(&host, "close_stdout", json!({})).await, ErrorKind::Disconnected, "may have run");
    assert_works(&host).await;
    assert_eq!(server.running().len(), 1);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_call_to_a_server_that_closed_its_input_goes_to_a_new_one() {
    let (server, host) = serve("");
    crate::support::text_of(&host, "s", "close_stdin", json!({})).await;
    assert_works(&host).await;
    assert_eq!((server.count("start"), server.running().len()), (2, 1));
}

#[tokio::test]
async fn a_server_is_first_asked_to_stop_by_the_end_of_its_input() {
    let goodbye = tempfile::NamedTempFile::new().unwrap();
    let args = ["-c", r#""$0"; echo $? >"$1""#, RAW, goodbye.path().to_str().unwrap()];
    // However loaded the machine, the server gets its chance before any signal.
    let close_timeout = crate::support::PATIENCE;
    let host = open(toolberth::HostOptions { close_timeout, ..declaring([ServerRow::command("s", "/bin/sh", args)]) });
    assert_works(&host).await;
    host.shutdown().await.unwrap();
    assert_eq!(std::fs::read_to_string(goodbye).unwrap(), "0\n");
}

#[tokio::test]
async fn closing_ends_a_stubborn_server_and_its_child_even_in_a_group_of_their_own() {
    for flags in ["--fault stubborn", "--fault stubborn --fault own-session"] {
        let (server, host) = serve(flags);
        assert_works(&host).await;
        host.shutdown().await.unwrap();
        all_end([server.lines("start"), server.lines("grandchild")].concat()).await;
    }
}

#[test]
fn nothing_survives_a_killed_app() {
    let folder = tempfile::tempdir().unwrap();
    let app = rerun(folder.path(), &[], async || {
        let journal = home().join("journal");
        let stubborn = ["--journal", journal.to_str().unwrap(), "--fault", "stubborn", "--fault", "own-session"];
        let rows = [ServerRow::command("s", RAW, stubborn[..4].to_vec()), ServerRow::command("apart", RAW, stubborn)];
        let host = open(declaring(rows));
        for server in ["s", "apart"] {
            pid_of(&host, server).await;
        }
        kill(std::process::id());
    });
    assert_eq!(app.unwrap().status.signal(), Some(libc::SIGKILL));
    let journal = std::fs::read_to_string(folder.path().join("journal")).unwrap();
    let pids = journal.lines().filter_map(|line| line.strip_prefix("start ").or(line.strip_prefix("grandchild ")));
    assert_eq!(pids.clone().count(), 4);
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap()
        .block_on(all_end(pids.map(String::from)));
}

#[test]
fn a_server_outlives_the_thread_that_first_called_it() {
    let server = Fixture::raw("");
    let options = declaring([server.row("s")]);
    let pid = |host: &Host| host.call("s", "pid", json!({})).wait().unwrap().text();
    let opener = thread::spawn(move || Host::open(options).map(|host| (pid(&host), host)));
    let (first, host) = opener.join().unwrap().unwrap();
    assert_eq!(pid(&host), first);
    host.close();
}

/// A child of the app that never runs a program, as `multiprocessing` makes them.
fn fork_and_linger() -> u32 {
    // SAFETY: the child makes only system calls that are allowed after `fork`.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            (0..3).for_each(|stream| _ = libc::close(stream));
            libc::sleep(120);
            libc::_exit(0);
        }
        child.cast_unsigned()
    }
}

#[tokio::test]
async fn a_server_gets_the_end_of_its_input_and_time_to_save_when_the_app_just_exits() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let app = std::thread::spawn(move || {
        rerun(folder.path(), &[], async || {
            let journal = home().join("journal");
            let row = ServerRow::command("s", RAW, ["--journal", journal.to_str().unwrap(), "--fault", "save-at-end"]);
            let host =
                open(toolberth::HostOptions { close_timeout: std::time::Duration::from_secs(10), ..declaring([row]) });
            assert_works(&host).await;
            std::fs::write(home().join("fork"), fork_and_linger().to_string()).unwrap();
            std::process::exit(0);
        });
        folder
    });
    let folder = app.join().unwrap();
    eventually("it has saved", || std::fs::read_to_string(&journal).unwrap().contains("saved")).await;
    kill(std::fs::read_to_string(folder.path().join("fork")).unwrap().parse().unwrap());
}

#[test]
fn a_server_gets_the_end_of_its_input_when_an_app_that_has_forked_closes() {
    with_environment(&[], async || {
        let server = Fixture::raw("--fault save-at-end");
        let host = open(toolberth::HostOptions {
            close_timeout: std::time::Duration::from_secs(20),
            ..declaring([server.row("s")])
        });
        assert_works(&host).await;
        let fork = fork_and_linger();
        host.shutdown().await.unwrap();
        kill(fork);
        assert_eq!(server.count("saved"), 1);
    });
}

#[tokio::test]
async fn an_answer_that_came_while_the_app_was_paused_counts() {
    for way in ["", "--http"] {
        let (server, host) = serve(way);
        assert_works(&host).await;
        let limit = std::time::Duration::from_secs(1);
        let options = toolberth::CallOptions { timeout: Some(limit), ..Default::default() };
        let call = host.call_with("s", "repeat", json!({
            "start": r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[],"a":""#, "piece": "x", "count": 2 << 20, "end": "\"}}",
        }), options);
        while server.count("call repeat") == 0 {
            tokio::task::yield_now().await;
        }
        // This is the pause: the host shares this thread.
        thread::sleep(2 * limit);
        call.await.unwrap();
    }
}
