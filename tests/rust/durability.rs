//! The settings file against other processes, SIGKILL and a disk that refuses.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;
use toolberth::{Assistant, Host, ServerRow};

use crate::support::*;

/// This binary again, running one of the tests below that only make sense in a process of their own.
fn rerun(test: &str, home: &Path, role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("durability::{test}"), "--ignored", "--nocapture"]);
    command.env("TEST_HOME", home).env("TEST_ROLE", role).stdout(Stdio::piped());
    command
}

fn assignment() -> (PathBuf, String) {
    (std::env::var("TEST_HOME").unwrap().into(), std::env::var("TEST_ROLE").unwrap())
}

#[test]
#[ignore = "a part of other tests"]
fn count_to_200() {
    let (home, role) = assignment();
    let host = Host::open(at_home(&home)).unwrap();
    for number in 0..200 {
        host.save_assistant(Assistant { id: Some(format!("{role}-{number}")), ..Assistant::default() }).wait().unwrap();
    }
}

#[test]
fn four_processes_lose_no_edit() {
    let home = new_home();
    let editors = ["a", "b", "c", "d"].map(|role| rerun("count_to_200", home.path(), role).spawn().unwrap());
    assert!(editors.into_iter().all(|editor| editor.wait_with_output().unwrap().status.success()));
    assert_eq!(Host::open(at_home(home.path())).unwrap().assistants().unwrap().len(), 800);
}

fn numbered(url: &str, number: u32) -> ServerRow {
    row(
        json!({ "id": "a", "name": "a", "title": number.to_string(), "url": url, "headers": { "key": format!("key-{number}") } }),
    )
}

/// The row's number, which its secret must match.
fn whole_number(host: &Host) -> u32 {
    assert_eq!(host.status().unwrap().settings_error, None);
    let number = status_of(host, "a").title;
    assert_eq!(host.call("a", "header", json!({ "name": "key" })).wait().unwrap().text(), format!("key-{number}"));
    number.parse().unwrap()
}

#[test]
#[ignore = "a part of other tests"]
fn write_until_killed() {
    let (home, url) = assignment();
    let host = Host::open(at_home(&home)).unwrap();
    host.set_enabled(true).wait().unwrap();
    for number in 0..100_000 {
        host.save_server(numbered(&url, number)).wait().unwrap();
        println!("saved");
    }
}

#[test]
fn a_kill_at_any_moment_leaves_a_whole_file_and_its_secret() {
    let (home, fixture, mut random) = (new_home(), Fixture::raw("--http"), fastrand::Rng::with_seed(1));
    for _ in 0..25 {
        let mut writer = rerun("write_until_killed", home.path(), fixture.url()).spawn().unwrap();
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        assert!(lines.by_ref().any(|line| line.unwrap().ends_with("saved")));
        // Not a wait for anything: it chooses the moment of the kill.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..8000)));
        _ = (writer.kill(), writer.wait());
        whole_number(&Host::open(at_home(home.path())).unwrap());
    }
    // The kills may or may not have left one.
    std::fs::write(home.path().join(".writing-left"), "key-0").unwrap();
    Host::open(at_home(home.path())).unwrap().remove_server("a").wait().unwrap();
    assert!(!all_files(home.path()).contains("key-"), "{}", all_files(home.path()));
}

#[test]
#[ignore = "a part of other tests"]
fn add_and_remove_until_killed() {
    let (home, name) = assignment();
    let host = Host::open(at_home(&home)).unwrap();
    for _ in 0..100_000 {
        let id = host.save_server(row(json!({ "name": name, "url": "http://x/", "headers": { "key": "key-1" } })));
        let id = id.wait().unwrap().row.id.unwrap();
        println!("saved");
        host.remove_server(&id).wait().unwrap();
    }
}

#[test]
fn a_kill_during_a_removal_leaves_no_secret_behind() {
    let (home, mut random) = (new_home(), fastrand::Rng::with_seed(2));
    for number in 0..25 {
        let mut writer = rerun("add_and_remove_until_killed", home.path(), &format!("s{number}")).spawn().unwrap();
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        assert!(lines.by_ref().any(|line| line.unwrap().ends_with("saved")));
        // Not a wait for anything: it chooses the moment of the kill.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..8000)));
        _ = (writer.kill(), writer.wait());
    }
    let host = Host::open(at_home(home.path())).unwrap();
    host.set_enabled(true).wait().unwrap();
    host.servers()
        .unwrap()
        .iter()
        .for_each(|server| host.remove_server(server.row.id.as_ref().unwrap()).wait().unwrap());
    assert!(!all_files(home.path()).contains("key-"), "{}", all_files(home.path()));
}

#[cfg(unix)]
fn obstruct(home: &Path, obstacle: &str) {
    use std::os::unix::fs::PermissionsExt;
    match obstacle {
        "read-only" => {
            for entry in home.read_dir().unwrap() {
                std::fs::set_permissions(entry.unwrap().path(), PermissionsExt::from_mode(0o666)).unwrap();
            }
            std::fs::set_permissions(home, PermissionsExt::from_mode(0o555)).unwrap();
            // SAFETY: takes no pointers. Root ignores permissions, so it becomes somebody else; for others this fails.
            unsafe { libc::seteuid(65534) };
        }
        // SAFETY: the limit is a valid struct, and this process exists only for this test.
        "size-limit" => unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 200, rlim_max: 200 });
        },
        _ => assert!(std::fs::write(home.join("filler"), vec![1; 1 << 20]).is_err()),
    }
}

#[cfg(unix)]
#[test]
#[ignore = "a part of other tests"]
fn write_against_an_obstacle() {
    use toolberth::{HostOptions, SecretStore};
    let ((home, role), fixture) = (assignment(), Fixture::raw("--http"));
    let (obstacle, store) = role.split_once(' ').unwrap();
    let secret_store = Some(if store == "file" { SecretStore::File } else { SecretStore::Memory });
    let host = Host::open(HostOptions { secret_store, ..at_home(&home) }).unwrap();
    host.set_enabled(true).wait().unwrap();
    host.save_server(numbered(fixture.url(), 1)).wait().unwrap();
    let before = std::fs::read(home.join("settings.json")).unwrap();
    obstruct(&home, obstacle);
    for error in
        [host.save_server(numbered(fixture.url(), 2)).wait().unwrap_err(), host.remove_server("a").wait().unwrap_err()]
    {
        assert!(error.to_string().contains("could not write"), "{error}");
    }
    assert_eq!((std::fs::read(home.join("settings.json")).unwrap(), whole_number(&host)), (before, 1));
}

#[cfg(unix)]
#[test]
fn a_refused_write_keeps_the_old_file_and_its_secrets() {
    for role in ["read-only file", "read-only memory", "size-limit file", "size-limit memory"] {
        let home = new_home();
        // The removal writes a short file, which this makes too long for the size limit.
        std::fs::write(home.path().join("settings.json"), json!({ "padding": " ".repeat(300) }).to_string()).unwrap();
        let output = rerun("write_against_an_obstacle", home.path(), role).output().unwrap();
        std::fs::set_permissions(home.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        assert!(output.status.success(), "{role}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "mounts a small file system, in a namespace of its own"]
fn slow_a_full_disk_keeps_the_old_file_and_its_secrets() {
    for role in ["full file", "full memory"] {
        let home = new_home();
        let inner = rerun("write_against_an_obstacle", home.path(), role);
        let mut outer = Command::new("unshare");
        outer.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            r#"mount -t tmpfs -o size=64k none "$TEST_HOME" && exec "$@""#,
            "sh",
        ]);
        outer.arg(inner.get_program()).args(inner.get_args()).env("TEST_HOME", home.path()).env("TEST_ROLE", role);
        let output = outer.output().unwrap();
        assert!(output.status.success(), "{role}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
