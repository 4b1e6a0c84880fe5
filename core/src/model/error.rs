//! The one error type. Its words come from `words`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Json;
use crate::words::{Parameters, Phrase, common};

/// The result of anything that toolberth does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[schemars(with = "WithMessage")]
pub struct Error(Box<Details>);

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct WithMessage {
    #[serde(flatten)]
    details: Details,
    /// Server, cause and hint together, for a person.
    message: String,
}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WithMessage { details: *self.0.clone(), message: self.to_string() }.serialize(serializer)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Details {
    /// The stable kind.
    kind: ErrorKind,
    /// What happened.
    cause: String,
    /// What to do about it.
    hint: Option<String>,
    /// The name of the server concerned.
    server: Option<String>,
    /// The JSON-RPC code or the HTTP status.
    code: Option<i64>,
    /// The `data` of a JSON-RPC error.
    data: Option<Json>,
    /// Whether the call may have reached the tool, so that repeating it could do its work twice.
    may_have_run: bool,
    /// The stable code of `cause`. Only an error from outside the core, or from an older chat, has none.
    cause_code: Option<String>,
    /// The stable code of `hint`.
    hint_code: Option<String>,
    /// The values in `cause` and `hint`, by name.
    #[serde(default, skip_serializing_if = "Parameters::is_empty")]
    parameters: Parameters,
    /// The end of `cause` that quotes the server's log.
    #[serde(skip)]
    last_output: String,
    #[serde(skip)]
    for_model: Option<Box<ModelVersion>>,
}

/// What a server said, with only credentials masked. The app's own `cause` and `data` hide every stored value.
#[derive(Clone, PartialEq, Eq)]
struct ModelVersion(Error);

impl fmt::Debug for ModelVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelVersion").finish_non_exhaustive()
    }
}

impl Error {
    /// An error of the app's or of a binding's own, whose `cause` is a sentence without its full stop.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.into(),
            hint: None,
            server: None,
            code: None,
            data: None,
            may_have_run: false,
            cause_code: None,
            hint_code: None,
            parameters: Parameters::new(),
            last_output: String::new(),
            for_model: None,
        }))
    }

    /// Adds the cure, as whole sentences.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self.0.hint_code = None;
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

    /// The stable code of [`cause`](Self::cause), such as `host.switched_off`. `docs/messages.md` lists the codes.
    pub fn cause_code(&self) -> Option<&str> {
        self.0.cause_code.as_deref()
    }

    /// The stable code of [`hint`](Self::hint).
    pub fn hint_code(&self) -> Option<&str> {
        self.0.hint_code.as_deref()
    }

    /// The values in the cause and the hint, by name.
    pub fn parameters(&self) -> &Parameters {
        &self.0.parameters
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

    #[allow(clippy::disallowed_methods, reason = "this is where a phrase becomes an error")]
    pub(crate) fn of(kind: ErrorKind, cause: Phrase) -> Self {
        let mut error = Self::new(kind, cause.text);
        error.0.cause_code = Some(cause.code);
        error.0.parameters = cause.parameters;
        error
    }

    /// Sets the hint.
    pub(crate) fn advise(mut self, hint: Phrase) -> Self {
        self.0.hint = Some(hint.text);
        self.0.hint_code = Some(hint.code);
        self.0.parameters.extend(hint.parameters);
        self
    }

    /// Names the option that sets the limit, so that the cure is always the same sentence.
    pub(crate) fn past_limit(cause: Phrase, option: &str, limit: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Limit, cause)
            .within(|cause| common::past_limit(cause, option, &limit))
            .advise(common::raise_limit(option))
    }

    /// The server broke the protocol.
    pub(crate) fn server_bug(cause: Phrase) -> Self {
        Self::of(ErrorKind::Protocol, cause).advise(common::server_bug())
    }

    /// Suggests the nearest of `known`.
    pub(crate) fn not_found<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 12;
        let known: Vec<_> = known.into_iter().collect();
        let hint = match crate::policy::nearest(name, known.iter().copied()) {
            Some(nearest) => common::did_you_mean(nearest),
            None if known.is_empty() => common::none_yet(),
            None if known.len() > MOST_LISTED => common::check_the_name(known.len()),
            None => common::there_are(format!("`{}`", known.join("`, `"))),
        };
        common::not_found(what, name).advise(hint)
    }

    pub(crate) fn panicked() -> Self {
        common::panicked()
    }

    pub(crate) fn closed() -> Self {
        common::closed()
    }

    pub(crate) fn cancelled() -> Self {
        common::cancelled()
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

    /// Puts words around the cause, such as the step that failed. The first cause's code stays, as `root_code`.
    pub(crate) fn within(self, wrap: impl Fn(&str) -> Phrase) -> Self {
        self.in_both_versions(|details| {
            let outer = wrap(details.cause.strip_suffix(&details.last_output).unwrap_or(&details.cause));
            if let Some(inner_code) = details.cause_code.replace(outer.code) {
                details.parameters.entry("root_code".into()).or_insert(inner_code.clone());
                details.parameters.insert("inner_code".into(), inner_code);
            }
            details.parameters.extend(outer.parameters);
            details.cause = outer.text + &details.last_output;
        })
    }

    /// Runs `mask` over the cause and over each parameter.
    pub(crate) fn masked(self, mask: impl Fn(&str) -> String) -> Self {
        self.in_both_versions(|details| {
            let cause = mask(details.cause.strip_suffix(&details.last_output).unwrap_or(&details.cause));
            details.last_output = mask(&details.last_output);
            details.cause = cause + &details.last_output;
            for (_, value) in details.parameters.iter_mut().filter(|(name, _)| !name.ends_with("_code")) {
                *value = mask(value);
            }
        })
    }

    /// Quotes lines of the server's log after the cause, unless some are quoted already.
    pub(crate) fn with_last_output<'a>(self, lines: impl IntoIterator<Item = &'a String>) -> Self {
        let lines: String = lines.into_iter().map(|line| format!("\n  {line}")).collect();
        if lines.is_empty() || !self.0.last_output.is_empty() {
            return self;
        }
        self.in_both_versions(|details| {
            details.last_output = common::last_output(&lines).text;
            details.cause += &details.last_output;
            details.parameters.insert("lines".into(), lines.clone());
        })
    }

    pub(crate) fn cause_without_last_output(&self) -> &str {
        self.cause().strip_suffix(&self.0.last_output).unwrap_or(self.cause())
    }

    fn in_both_versions(mut self, change: impl Fn(&mut Details)) -> Self {
        change(&mut self.0);
        if let Some(version) = &mut self.0.for_model {
            change(&mut version.0.0);
        }
        self
    }

    /// `version` is the same error, made from text in which only credentials are masked. Its cause and data are kept.
    pub(crate) fn with_model_version(mut self, version: Self) -> Self {
        if (version.cause(), version.data()) != (self.cause(), self.data()) {
            self.0.for_model = Some(Box::new(ModelVersion(version)));
        }
        self
    }

    /// The error as a model and a saved chat get it.
    pub(crate) fn into_version_for_model(mut self) -> Self {
        if let Some(version) = self.0.for_model.take() {
            let Details { cause, data, parameters, last_output, .. } = *version.0.0;
            self.0.cause = cause;
            self.0.data = data;
            self.0.parameters.extend(parameters);
            self.0.last_output = last_output;
        }
        self
    }

    /// The cause and the cure, without the server's name.
    pub(crate) fn explanation(&self) -> String {
        let warning = self.may_have_run().then(|| common::may_have_run().text);
        let advice: Vec<_> = warning.as_deref().into_iter().chain(self.hint()).collect();
        if advice.is_empty() {
            return self.cause().into();
        }
        // A cause may end in lines of the server's own output.
        let gap = if self.cause().contains('\n') { "\n" } else { ". " };
        format!("{}{gap}{}", self.cause(), advice.join(" "))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(server) = self.server() {
            write!(f, "server `{server}`: ")?;
        }
        f.write_str(&self.explanation())
    }
}

impl std::error::Error for Error {}

/// An error and all its sources on one line. HTTP and keychain errors keep the useful part deep inside.
pub(crate) fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
