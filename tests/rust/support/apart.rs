//! Running a test's body in a process of its own, as an app that was opened from the desktop.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const INSIDE: &str = "TOOLBERTH_TEST_APART";

/// The app's home folder, which starts empty.
pub fn home() -> PathBuf {
    std::env::var_os("HOME").unwrap().into()
}

/// Runs this test binary again for the test that `body` is written in. `None` in that second process.
pub fn rerun<F: AsyncFnOnce()>(home: &Path, variables: &[(&str, &str)], body: F) -> Option<Output> {
    if std::env::var_os(INSIDE).is_some() {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(body());
        return None;
    }
    let (_, test) = std::any::type_name::<F>().trim_end_matches("::{{closure}}").split_once("::").unwrap();
    let mut app = Command::new(std::env::current_exe().unwrap());
    app.args(["--exact", "--include-ignored", test])
        .env_clear()
        .env(INSIDE, "1")
        .env("HOME", home)
        .env("PATH", "/usr/bin:/bin");
    Some(app.envs(variables.iter().copied()).output().unwrap())
}

pub fn with_environment(variables: &[(&str, &str)], body: impl AsyncFnOnce()) {
    let home = tempfile::tempdir().unwrap();
    if let Some(Output { status, stdout, stderr }) = rerun(home.path(), variables, body) {
        let output = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        assert!(status.success() && output.contains(" 1 passed"), "{status}\n{output}");
    }
}

/// Lowers one of this process's limits, which its servers inherit.
macro_rules! cap {
    ($resource:ident, $value:expr) => {{
        let limit = libc::rlimit { rlim_cur: $value, rlim_max: $value };
        // SAFETY: the pointer is to a whole `rlimit`.
        assert_eq!(unsafe { libc::setrlimit(libc::$resource, &limit) }, 0);
    }};
}
pub(crate) use cap;
