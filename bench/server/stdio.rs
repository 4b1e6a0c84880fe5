//! `bench-stdio-server FOLDER CATALOG`

mod canned;

use std::io::{BufRead, BufReader, BufWriter, Result, Write};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let mut canned = canned::Canned::new(&arguments[1], &arguments[2]);
    let mut input = BufReader::with_capacity(1 << 20, std::io::stdin());
    let mut output = BufWriter::with_capacity(1 << 16, unbuffered_stdout()?);
    let mut request = Vec::new();
    while input.read_until(b'\n', &mut request)? > 0 {
        if let Some(pieces) = canned.answer(&request) {
            pieces.iter().try_for_each(|piece| output.write_all(piece))?;
            output.write_all(b"\n")?;
        }
        // Requests that came together are answered by one write.
        if input.buffer().is_empty() {
            output.flush()?;
        }
        request.clear();
    }
    Ok(())
}

/// `Stdout` would search each write for a line break.
fn unbuffered_stdout() -> Result<std::fs::File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned();
    handle.map(Into::into)
}
