//! The app's descriptors: how many it is left, and who else gets them.

use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};

use serde_json::json;
use toolberth::ErrorKind;

use super::{assert_error, assert_works, serve};
use crate::support::apart::{cap, with_environment};
use crate::support::{Fixture, declaring, eventually, open, text_of};

fn assert_the_app_has_its_share() {
    let files: Result<Vec<_>, _> = (0..32).map(|_| std::fs::File::open("/dev/null")).collect();
    files.unwrap();
}

#[test]
fn bursts_of_http_calls_all_succeed_and_starve_neither_the_app_nor_another_server() {
    with_environment(&[], async || {
        let servers = ["--http", "--http --stream", "--http --modern", "--http"].map(Fixture::raw);
        cap!(RLIMIT_NOFILE, 256);
        let names = ["a", "b", "c", "stuck"];
        let host = open(declaring(servers.iter().zip(names).map(|(server, name)| server.row(name))));
        let hanging: Vec<_> = (0..400).map(|_| host.call("stuck", "hang", json!({}))).collect();
        eventually("the first calls are open", || servers[3].count("call hang") >= 64).await;
        let calls: Vec<_> = (0..1000).map(|number| host.call(names[number % 3], "sleep", json!({ "ms": 5 }))).collect();
        for call in calls {
            call.await.unwrap();
            assert_the_app_has_its_share();
        }
        drop(hanging);
        assert_eq!(text_of(&host, "stuck", "echo", json!({ "text": "in turn" })).await, "in turn");
    });
}

#[test]
fn servers_that_start_together_all_run_until_the_hosts_share_is_spent() {
    with_environment(&[], async || {
        cap!(RLIMIT_NOFILE, 256);
        let server = Fixture::raw("");
        let host = open(declaring((0..49).map(|number| server.row(&format!("s{number}")))));
        let calls: Vec<_> = (0..48).map(|number| host.call(&format!("s{number}"), "pid", json!({}))).collect();
        for call in calls {
            call.await.unwrap();
        }
        assert_error(&host.call("s48", "pid", json!({})).await.unwrap_err(), ErrorKind::Limit, "open files is 256");
        assert_the_app_has_its_share();
    });
}

#[test]
fn an_app_that_holds_many_files_is_still_left_some() {
    with_environment(&[], async || {
        cap!(RLIMIT_NOFILE, 256);
        let _files: Vec<_> = (0..180).map(|_| std::fs::File::open("/dev/null").unwrap()).collect();
        let server = Fixture::raw("");
        let host = open(declaring((0..20).map(|number| server.row(&format!("s{number}")))));
        let mut refused = Vec::new();
        for number in 0..20 {
            refused.extend(host.call(&format!("s{number}"), "pid", json!({})).await.err().map(|error| error.kind()));
        }
        assert!(
            (1..15).contains(&refused.len()) && refused.iter().all(|kind| *kind == ErrorKind::Limit),
            "{refused:?}"
        );
        assert_the_app_has_its_share();
    });
}

#[test]
fn no_server_or_watchdog_inherits_a_pipe_of_the_apps() {
    with_environment(&[], async || {
        let mut ends = [0; 2];
        // SAFETY: `ends` has room for both descriptors, which are new and get an owner each.
        let [reader, writer] = unsafe {
            assert_eq!(libc::pipe(ends.as_mut_ptr()), 0);
            libc::fcntl(ends[0], libc::F_SETFL, libc::O_NONBLOCK);
            ends.map(|end| OwnedFd::from_raw_fd(end))
        };
        let (_server, host) = serve("");
        assert_works(&host).await;
        drop(writer);
        assert_eq!(std::fs::File::from(reader).read(&mut [0]).unwrap(), 0);
    });
}
