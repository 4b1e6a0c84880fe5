//! Times small calls to one server while another does its worst, beside a bare pipe under the same load.
//!
//! `bench-neighbours SERVER FOLDER QUIET_CATALOG LOUD_CATALOG TOOL ARGUMENTS SECONDS same|restart` prints toolberth's
//! 99th percentile and the bare pipe's in seconds, the growth of the peak memory in bytes, and the rounds of load.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use toolberth::{Call, ChatOptions, Format, Host, HostOptions, Json, ServerRow, Trust};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const INTERVAL: Duration = Duration::from_millis(2);
const REQUEST: &[u8] =
    b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"bench_small\"}}\n";

fn main() -> Result {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [server, folder, quiet, loud, tool, arguments, seconds, mode] = &words[..] else {
        return Err("see the source".into());
    };
    let rows = |round: usize| {
        let loud = ServerRow::command("loud", server, [folder, loud, &round.to_string()]);
        [ServerRow::command("quiet", server, [folder, quiet]), ServerRow { trust: Trust::Always, ..loud }]
    };
    let host = Host::open(HostOptions { servers: rows(0).into(), ..HostOptions::default() })?;
    let mut child = Command::new(server).args([folder, quiet]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) =
        (child.stdin.take().ok_or("no stdin")?, BufReader::new(child.stdout.take().ok_or("no stdout")?));
    let through_host = || Ok(host.call("quiet", "bench_small", Json::NULL).wait().map(drop)?);
    let through_pipe = || Ok(input.write_all(REQUEST).and_then(|()| output.skip_until(b'\n')).map(drop)?);
    through_host()?;

    let (memory_before, is_over, duration) =
        (kib("VmRSS:"), AtomicBool::new(false), Duration::from_secs_f64(seconds.parse()?));
    let load = || -> Result<usize> {
        let (began, mut rounds) = (Instant::now(), 0);
        while rounds == 0 || began.elapsed() < duration {
            rounds += 1;
            if mode == "restart" {
                host.set_servers(rows(rounds))?;
            }
            let reply = host.chat(ChatOptions::new(Format::OpenAi).servers(["loud"]))?.reply("hi").wait()?;
            let call = Call { id: None, name: format!("loud__{tool}"), arguments: Some(Json::parse(arguments)?) };
            reply.run_calls(vec![call]).wait()?;
            // Only a call that has reached its server has a duration.
            reply.records()[0]
                .duration
                .ok_or_else(|| format!("the load did not run: {:?}", reply.records()[0].outcome))?;
        }
        Ok(rounds)
    };
    let (ours, bare, rounds) = thread::scope(|scope| {
        let timers =
            (scope.spawn(|| percentile(through_host, &is_over)), scope.spawn(|| percentile(through_pipe, &is_over)));
        let rounds = load();
        is_over.store(true, Relaxed);
        (timers.0.join().expect("no panic"), timers.1.join().expect("no panic"), rounds)
    });
    println!("{} {} {} {}", ours?, bare?, kib("VmHWM:").saturating_sub(memory_before) * 1024, rounds?);
    host.close();
    drop(input);
    Ok(child.wait().map(drop)?)
}

/// Each call is timed from when it was due, so that one long stall counts for all the calls that it holds up.
fn percentile(mut call: impl FnMut() -> Result, is_over: &AtomicBool) -> Result<f64> {
    let (mut due, mut times) = (Instant::now(), Vec::new());
    while !is_over.load(Relaxed) || due < Instant::now() || times.is_empty() {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        call()?;
        times.push(due.elapsed());
        due += INTERVAL;
    }
    times.sort_unstable();
    Ok(times[times.len() * 99 / 100].as_secs_f64())
}

fn kib(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())
        .unwrap_or_default()
}
