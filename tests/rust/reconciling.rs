//! Any sequence of edits, switch flips, crashes and calls ends with exactly the wanted servers running.

use serde_json::json;
use toolberth::{Host, ServerRow};

use crate::support::*;

const SERVERS: usize = 4;

/// What one server should be doing.
#[derive(Default)]
struct Expectation {
    row: Option<ServerRow>,
    /// Known as long as nothing has happened that may restart it.
    pid: Option<u32>,
}

impl Expectation {
    fn is_wanted(&self, switched_on: bool) -> bool {
        switched_on && self.row.as_ref().is_some_and(|row| row.enabled && row.command.is_some())
    }

    async fn call(&mut self, host: &Host, name: &str, switched_on: bool) {
        let answer = host.call(name, "pid", json!({})).await.map(|result| result.text().parse().unwrap());
        assert_eq!(answer.is_ok(), self.is_wanted(switched_on), "{answer:?}");
        assert!(self.pid.is_none() || self.pid == answer.clone().ok(), "an untouched server restarted");
        self.pid = answer.ok();
    }
}

#[tokio::test]
async fn the_wanted_servers_run_and_untouched_ones_never_restart() {
    for seed in 0..12 {
        let (home, mut random) = (new_home(), fastrand::Rng::with_seed(seed));
        let host = switched_on(at_home(home.path())).await;
        let fixtures: [_; SERVERS] = std::array::from_fn(|_| Fixture::raw(""));
        let mut expected: [Expectation; SERVERS] = Default::default();
        let mut on = true;
        for step in 0..50 {
            let index = random.usize(..SERVERS);
            let (name, server) = (format!("s{index}"), &mut expected[index]);
            let action = random.u8(..12);
            println!("seed {seed}, step {step}: action {action} on {name}");
            let (row, may_restart) = match (action, server.row.clone()) {
                (0, _) => {
                    on = !on || random.bool();
                    host.set_enabled(on).await.unwrap();
                    expected.iter_mut().for_each(|server| server.pid = server.pid.filter(|_| on));
                    continue;
                }
                (_, None) => (fixtures[index].row(&name), true),
                (1, _) => {
                    host.remove_server(&name).await.unwrap();
                    *server = Expectation::default();
                    continue;
                }
                (2, _) => {
                    host.call(&name, "crash", json!({})).await.unwrap_err();
                    server.pid = None;
                    continue;
                }
                (3, Some(row)) => (ServerRow { enabled: !row.enabled, ..row }, true),
                (4, Some(row)) => (
                    ServerRow {
                        command: row.command.clone().xor(fixtures[index].row(&name).command),
                        env: [].into(),
                        ..row
                    },
                    true,
                ),
                (5, Some(row)) => (with_env(row, "STEP", &step.to_string()), true),
                (6 | 7, Some(row)) => (trusted(ServerRow { title: Some(step.to_string()), ..row }), false),
                _ => {
                    server.call(&host, &name, on).await;
                    continue;
                }
            };
            *server = Expectation {
                row: Some(host.save_server(row).await.unwrap().row),
                pid: server.pid.filter(|_| !may_restart),
            };
        }
        for (index, server) in expected.iter_mut().enumerate() {
            server.call(&host, &format!("s{index}"), on).await;
            eventually("only the wanted process runs", || fixtures[index].running() == Vec::from_iter(server.pid))
                .await;
        }
    }
}
