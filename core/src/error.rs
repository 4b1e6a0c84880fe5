//! The one error type.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Json;

/// Stands between a cause and the lines of a server's log that follow it.
pub(crate) const LOG_TAIL: &str = ". Its last output:";

/// The result of anything that toolberth does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// An argument, option or server row is wrong.
    Invalid,
    /// No server, assistant or prompt has that name.
    NotFound,
    /// The server or the whole host is switched off.
    Disabled,
    /// The server could not be started or reached.
    Connect,
    /// The connection ended before the answer came.
    Disconnected,
    /// A time limit passed.
    Timeout,
    /// The app cancelled the operation.
    Cancelled,
    /// The host is closed, or was inherited through `fork`.
    Closed,
    /// The server answered with a JSON-RPC error.
    Server,
    /// The server answered with an HTTP error status.
    Http,
    /// The server broke the protocol.
    Protocol,
    /// The server needs a sign-in first.
    NeedsSignIn,
    /// A sign-in was tried and failed.
    SignIn,
    /// A settings file could not be read or written.
    Settings,
    /// The secret store could not be read or written.
    Secret,
    /// A stated limit of size, depth or number was passed.
    Limit,
    /// A bug in toolberth.
    Internal,
}

/// A failure, with its cause and its cure.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Error(Box<Details>);

/// Writes `kind`, `cause`, `hint`, `server`, `code`, `data` and `may_have_run`, and the whole as `message`.
impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            details: &'a Details,
            message: String,
        }
        Whole { details: &self.0, message: self.to_string() }.serialize(serializer)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    cause: String,
    hint: Option<String>,
    server: Option<String>,
    code: Option<i64>,
    data: Option<Json>,
    may_have_run: bool,
    #[serde(skip)]
    for_model: Option<Box<Quoted>>,
}

/// What a server said, with only credentials masked. The app's own `cause` and `data` hide every stored value.
#[derive(Clone, PartialEq, Eq)]
struct Quoted {
    cause: String,
    data: Option<Json>,
}

impl fmt::Debug for Quoted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Quoted").finish_non_exhaustive()
    }
}

impl Error {
    /// An error whose `cause` is a sentence without its full stop.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.into(),
            hint: None,
            server: None,
            code: None,
            data: None,
            may_have_run: false,
            for_model: None,
        }))
    }

    /// Adds the cure, as whole sentences.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// The stable kind.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What happened. `Display` adds the server and the hint.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The name of the server concerned.
    pub fn server(&self) -> Option<&str> {
        self.0.server.as_deref()
    }

    /// The JSON-RPC code of a [`ErrorKind::Server`] error, or the status of an [`ErrorKind::Http`] one.
    pub fn code(&self) -> Option<i64> {
        self.0.code
    }

    /// The `data` of a JSON-RPC error.
    pub fn data(&self) -> Option<&Json> {
        self.0.data.as_ref()
    }

    /// Whether the call may have reached the tool, so that repeating it could do its work twice.
    pub fn may_have_run(&self) -> bool {
        self.0.may_have_run
    }

    /// Whether the connection ended before the server read the request, so that a new one can take it.
    pub(crate) fn never_arrived(&self) -> bool {
        self.kind() == ErrorKind::Disconnected && !self.may_have_run()
    }

    /// Whether the server refused a call before running it, because our copy of the tool's schema is old.
    pub(crate) fn rests_on_old_schema(&self) -> bool {
        self.code() == Some(rmcp::model::ErrorCode::HEADER_MISMATCH.0.into()) && !self.may_have_run()
    }

    /// Whether the call may have done part of its work, or may be doing it still. A server's own error ends a call.
    pub(crate) fn is_outcome_unknown(&self) -> bool {
        self.may_have_run() && self.kind() != ErrorKind::Server
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    /// Names the option that sets the limit, so that the cure is always the same sentence.
    pub(crate) fn limit(cause: impl fmt::Display, option: &str, value: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, format!("{cause} (`{option}` is {value})"))
            .with_hint(format!("If that is expected, raise `{option}` when opening the host."))
    }

    /// Suggests the nearest of `known`.
    pub(crate) fn not_found<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 12;
        let known: Vec<_> = known.into_iter().collect();
        let hint = match crate::policy::nearest(name, known.iter().copied()) {
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None if known.is_empty() => "There are none yet.".into(),
            None if known.len() > MOST_LISTED => format!("Check the name against the {} that there are.", known.len()),
            None => format!("There are: `{}`.", known.join("`, `")),
        };
        Self::new(ErrorKind::NotFound, format!("there is no {what} `{name}`")).with_hint(hint)
    }

    pub(crate) fn protocol(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Protocol, cause).with_hint("This is a bug in the server; update it or tell its makers.")
    }

    pub(crate) fn panicked() -> Self {
        Self::new(ErrorKind::Internal, "toolberth panicked").with_hint("This is a bug; please report it.")
    }

    pub(crate) fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the host is closed").with_hint("Open a new host.")
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the operation was cancelled")
    }

    pub(crate) fn about(mut self, server: &str) -> Self {
        self.0.server = Some(server.to_owned());
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_code(mut self, code: i64) -> Self {
        self.0.code = Some(code);
        self
    }

    pub(crate) fn with_data(mut self, data: Option<Json>) -> Self {
        self.0.data = data;
        self
    }

    pub(crate) fn with_may_have_run(mut self, may_have_run: bool) -> Self {
        self.0.may_have_run = may_have_run;
        self
    }

    pub(crate) fn map_cause(mut self, change: impl Fn(&str) -> String) -> Self {
        self.0.cause = change(&self.0.cause);
        self.0.for_model.iter_mut().for_each(|quoted| quoted.cause = change(&quoted.cause));
        self
    }

    pub(crate) fn with_version_for_model(mut self, cause: String, data: Option<Json>) -> Self {
        if (&cause, &data) != (&self.0.cause, &self.0.data) {
            self.0.for_model = Some(Box::new(Quoted { cause, data }));
        }
        self
    }

    /// The error as a model and a saved chat get it.
    pub(crate) fn into_version_for_model(mut self) -> Self {
        if let Some(quoted) = self.0.for_model.take() {
            (self.0.cause, self.0.data) = (quoted.cause, quoted.data);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(server) = self.server() {
            write!(f, "server `{server}`: ")?;
        }
        f.write_str(self.cause())?;
        // A cause may end in lines of the server's own output.
        let mut gap = if self.cause().contains('\n') { "\n" } else { ". " };
        if self.may_have_run() {
            write!(f, "{gap}The call may have run and was not repeated.")?;
            gap = " ";
        }
        self.hint().map_or(Ok(()), |hint| write!(f, "{gap}{hint}"))
    }
}

impl std::error::Error for Error {}

/// An error and all its sources on one line. HTTP and keychain errors keep the useful part deep inside.
pub(crate) fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
