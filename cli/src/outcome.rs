//! How a command ends, and its exit code.

use std::process::ExitCode;

use toolberth::{Error, ErrorKind};

use crate::output;

const TOOL_ERROR: u8 = 1;
/// As clap has it.
const MISUSE: u8 = 2;
const FAILURE: u8 = 3;
/// As a shell reports SIGINT.
pub const INTERRUPTED: u8 = 130;

pub type Outcome<T = ()> = Result<T, Stop>;

/// Any end but success.
pub enum Stop {
    Error(Error),
    /// The tool ran, and said that it failed.
    ToolError,
    /// A failure that has been printed.
    Reported,
    Interrupted,
    /// The reader, such as `head`, has seen enough.
    ClosedPipe,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Stop {
    pub fn misuse(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Error::new(ErrorKind::Invalid, cause).with_hint(hint).into()
    }

    /// A file or a stream of the command's own failed.
    pub fn io(cause: String) -> Self {
        Error::new(ErrorKind::Settings, cause).into()
    }

    pub fn report(self, as_json: bool) -> ExitCode {
        ExitCode::from(match self {
            Self::Error(error) => {
                if as_json {
                    output::aside(output::block(&format!("{}\n", output::object!("error": error))));
                } else {
                    output::error(&error);
                }
                // A server's broken row is no fault of this command line.
                let is_wrong = matches!(error.kind(), ErrorKind::Invalid | ErrorKind::NotFound);
                if is_wrong && error.server().is_none() { MISUSE } else { FAILURE }
            }
            Self::ToolError => TOOL_ERROR,
            Self::Reported => FAILURE,
            Self::Interrupted => INTERRUPTED,
            Self::ClosedPipe => 0,
        })
    }
}
