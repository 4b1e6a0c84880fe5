//! What this process holds, as the system sees it.

use std::fs;

/// Only Linux tells; elsewhere all are zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub memory_kib: usize,
    /// What of that is allocated and not freed.
    pub heap_kib: usize,
    pub threads: usize,
    pub descriptors: usize,
}

impl Usage {
    pub fn now() -> Self {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let field =
            |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
        Self {
            memory_kib: field("RssAnon:").unwrap_or_default(),
            heap_kib: heap_bytes() / 1024,
            threads: field("Threads:").unwrap_or_default(),
            descriptors: fs::read_dir("/proc/self/fd").map_or(0, Iterator::count),
        }
    }

    /// Of each figure by itself.
    pub fn median(samples: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> usize| {
            let mut all: Vec<_> = samples.iter().map(figure).collect();
            all.sort_unstable();
            all[all.len() / 2]
        };
        Self {
            memory_kib: median(|usage| usage.memory_kib),
            heap_kib: median(|usage| usage.heap_kib),
            threads: median(|usage| usage.threads),
            descriptors: median(|usage| usage.descriptors),
        }
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_bytes() -> usize {
    // SAFETY: the call takes no pointers.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn heap_bytes() -> usize {
    0
}

/// Zombies count too. Nothing is reaped.
fn has_child(kind: libc::idtype_t, id: u32) -> bool {
    let mut info = std::mem::MaybeUninit::zeroed();
    // SAFETY: `info` has room for what the call writes.
    unsafe { libc::waitid(kind, id, info.as_mut_ptr(), libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) == 0 }
}

pub fn has_children() -> bool {
    has_child(libc::P_ALL, 0)
}

/// Spares a stranger who has since got the id.
pub fn kill_child(pid: u32) -> bool {
    // SAFETY: the call takes no pointers.
    has_child(libc::P_PID, pid) && unsafe { libc::kill(pid.cast_signed(), libc::SIGKILL) } == 0
}

/// As an app on macOS has it.
pub fn limit_descriptors() {
    let limit = libc::rlimit { rlim_cur: 256, rlim_max: 256 };
    // SAFETY: the pointer is to a whole `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
}
