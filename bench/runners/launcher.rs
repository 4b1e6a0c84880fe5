//! Times whole processes. It is a program of its own so that it can run inside the Swift toolchain's wrapper.

mod orders;

use std::fs::File;
use std::process::{Command, Stdio};

use orders::{Result, timed};

fn main() -> Result {
    while let Some(order) = orders::next() {
        let ["launch", input, program, ref arguments @ ..] = order.words()[..] else {
            return Err("unknown order".into());
        };
        timed!(order, {
            let output =
                Command::new(program).args(arguments).stdin(File::open(input)?).stderr(Stdio::inherit()).output()?;
            if !output.status.success() {
                return Err(format!("{program}: {}", output.status).into());
            }
            // A runner prints the size of what it got. Of any other program, the output's length counts.
            let printed = String::from_utf8(output.stdout)?;
            printed.split_whitespace().filter_map(|word| word.parse().ok()).max().unwrap_or(printed.len())
        });
    }
    Ok(())
}
