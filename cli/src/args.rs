//! The commands, their options and their help.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueHint};
use serde::de::DeserializeOwned;
use toolberth::{Format, ImportSource, SecretStore, Transport, Trust};

/// Add, import, test and call MCP servers
#[derive(Parser)]
#[command(
    name = "toolberth",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  toolberth import
  toolberth add time -- uvx mcp-server-time
  toolberth tools time
  toolberth call time get_current_time timezone=UTC

Exit codes:
  0 success, 1 the tool reported an error, 2 misuse, 3 a failure, 130 interrupted"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// The folder for settings [default: $TOOLBERTH_HOME, or toolberth in your config folder]
    #[arg(long, global = true, value_name = "DIR", conflicts_with = "config")]
    pub home: Option<PathBuf>,
    /// Use another app's server list in place, and store nothing
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where secrets are kept
    #[arg(long, global = true, value_name = "KIND", env = "TOOLBERTH_SECRET_STORE", hide_env_values = true)]
    #[arg(value_parser = one_of::<SecretStore>(["system", "file", "memory"]))]
    pub secret_store: Option<SecretStore>,
    /// How long a server may take to connect, and to answer a call
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Say on stderr what toolberth does. Twice: also each message to and from servers, with secrets masked
    #[arg(long, short, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add a server
    Add(Box<Add>),
    /// Bring in servers from another app or a snippet
    Import(Import),
    /// Show the servers, without starting any
    #[command(after_help = "Examples:\n  toolberth list\n  toolberth --config .mcp.json list --json")]
    List,
    /// Show what each server costs in a request, or one server's tools
    Tools(Tools),
    /// Call a tool
    Call(Call),
    /// Connect to a server and list its tools, leaving nothing running
    #[command(after_help = "Example:\n  toolberth test git")]
    Test {
        /// The server
        name: String,
    },
    /// Test all servers side by side, with a cure for each fault
    #[command(after_help = "Examples:\n  toolberth doctor\n  toolberth --config .cursor/mcp.json doctor --timeout 20")]
    Doctor,
    /// Sign in to a server in the browser
    #[command(after_help = "Examples:\n  toolberth login issues\n  toolberth login issues --no-browser")]
    Login {
        /// The server
        name: String,
        /// Only print the address
        #[arg(long)]
        no_browser: bool,
    },
    /// Forget a server's sign-in
    #[command(after_help = "Example:\n  toolberth logout issues")]
    Logout {
        /// The server
        name: String,
    },
    /// Set one of a server's secrets, from a hidden prompt or stdin
    #[command(
        after_help = "Examples:\n  toolberth secret github GITHUB_TOKEN\n  gh auth token | toolberth secret github GITHUB_TOKEN"
    )]
    Secret {
        /// The server
        name: String,
        /// One of its variables or headers, or the NAME of a ${secret:NAME}
        key: String,
    },
    /// Turn a server on, or without a name the master switch
    #[command(after_help = "Examples:\n  toolberth enable git\n  toolberth enable")]
    Enable {
        /// The server
        name: Option<String>,
    },
    /// Turn a server off, or without a name the master switch
    #[command(after_help = "Examples:\n  toolberth disable git\n  toolberth disable")]
    Disable {
        /// The server
        name: Option<String>,
    },
    /// Say whether a model's calls to a server need approval
    #[command(after_help = "Examples:\n  toolberth trust time always\n  toolberth trust shell never")]
    Trust {
        /// The server
        name: String,
        /// Ask the person, always allow, or never offer its tools
        #[arg(value_parser = one_of::<Trust>(["ask", "always", "never"]))]
        level: Trust,
    },
    /// Remove a server and its secrets
    #[command(after_help = "Example:\n  toolberth remove git")]
    Remove {
        /// The server
        name: String,
    },
    /// Print a shell's completion script
    #[command(after_help = "Examples:\n  source <(toolberth completions bash)\n  toolberth completions fish | source")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(override_usage = "toolberth add NAME [OPTIONS] -- COMMAND...\n       toolberth add NAME [OPTIONS] --url URL")]
#[command(after_help = "\
A value that you leave out is read from a hidden prompt, or from a line of stdin.

Examples:
  toolberth add git -- uvx mcp-server-git
  toolberth add search --env API_KEY -- npx -y search-server
  toolberth add docs --url https://example.com/mcp --header Authorization
  toolberth add wiki --url https://wiki.example.com/mcp --ca-file company.pem --call-timeout 600
  toolberth add db --secret dsn -- db-server '${secret:dsn}'")]
pub struct Add {
    /// What the model sees: letters, digits, - and _. Other text becomes its title
    pub name: String,
    /// The program and its arguments
    #[arg(last = true, required_unless_present = "url", value_hint = ValueHint::CommandName)]
    pub command: Vec<String>,
    /// A variable for the program
    #[arg(long, short, value_name = "KEY[=VALUE]", conflicts_with = "url")]
    pub env: Vec<String>,
    /// The folder that the program runs in
    #[arg(long, value_name = "DIR", conflicts_with = "url", value_hint = ValueHint::DirPath)]
    pub cwd: Option<String>,
    /// The server's address
    #[arg(long, conflicts_with = "command", value_hint = ValueHint::Url)]
    pub url: Option<String>,
    /// A header for every request
    #[arg(long, short = 'H', value_name = "NAME[: VALUE]", conflicts_with = "command")]
    pub header: Vec<String>,
    /// The transport to try first
    #[arg(long, conflicts_with = "command", value_parser = one_of::<Transport>(["http", "sse"]))]
    pub transport: Option<Transport>,
    /// Ask for the value of a ${secret:NAME}
    #[arg(long, value_name = "NAME")]
    pub secret: Vec<String>,
    /// The values of --env and --header typed here are not secret, so keep them in the settings file
    #[arg(long)]
    pub plain: bool,
    /// Whether calls to a tool, or to those that match a * pattern, need approval
    #[arg(long, value_name = "TOOL=ask|always|never", value_parser = tool_trust)]
    pub tool_trust: Vec<(String, Trust)>,
    /// How long this server may take to answer a call
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub call_timeout: Option<Duration>,
    /// How long this server may take to connect
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub connect_timeout: Option<Duration>,
    /// How long this server may go unused before it is stopped
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub idle_timeout: Option<Duration>,
    #[command(flatten)]
    pub security: Security,
    #[command(flatten)]
    pub sign_in: SignIn,
}

// PEM text begins with hyphens. It is let in so that `add` can refuse it, because clap's own error would print it.
#[derive(Args)]
#[command(next_help_heading = "Securing the connection")]
pub struct Security {
    /// A PEM file of certificates to trust beside the system's
    #[arg(long, value_name = "FILE", conflicts_with = "command", allow_hyphen_values = true)]
    pub ca_file: Option<String>,
    /// A PEM file with the certificate to show to the server
    #[arg(long, value_name = "FILE", conflicts_with = "command", allow_hyphen_values = true)]
    pub client_cert: Option<String>,
    /// A PEM file with that certificate's key, or - to move the key from a pipe to the secret store
    #[arg(long, value_name = "FILE", requires = "client_cert", allow_hyphen_values = true)]
    pub client_key: Option<String>,
    /// Let credentials travel over plain http: to a public address
    #[arg(long, conflicts_with = "command")]
    pub allow_http: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Signing in")]
pub struct SignIn {
    /// An OAuth client that was registered beforehand
    #[arg(long, value_name = "ID", conflicts_with = "command")]
    pub client_id: Option<String>,
    /// Ask for that client's secret
    #[arg(long, requires = "client_id")]
    pub client_secret: bool,
    /// The issuer to sign in with, if the server names none or its metadata gives another name
    #[arg(long, value_name = "URL", conflicts_with = "command", value_hint = ValueHint::Url)]
    pub issuer: Option<String>,
    /// Go on with PKCE although the issuer does not list it
    #[arg(long, conflicts_with = "command")]
    pub assume_pkce: bool,
    /// Send no `resource` to the issuer. Its tokens are then not bound to this server
    #[arg(long, conflicts_with = "command")]
    pub omit_resource: bool,
    /// A further parameter of the address that the browser opens
    #[arg(long, value_name = "KEY=VALUE", conflicts_with = "command", value_parser = pair)]
    pub oauth_param: Vec<(String, String)>,
}

#[derive(Args)]
#[command(after_help = "\
Importing starts nothing and never changes the source.

Examples:
  toolberth import
  toolberth import ~/.cursor/mcp.json --dry-run
  toolberth import .mcp.json --only github
  pbpaste | toolberth import -")]
pub struct Import {
    /// The list, or - for stdin. Without it, finds your lists and asks about each
    pub file: Option<PathBuf>,
    /// Show what would be imported, and store nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Take only this server
    #[arg(long, value_name = "NAME", requires = "file")]
    pub only: Vec<String>,
    /// The app that wrote the list, if its path does not tell
    #[arg(long, value_name = "APP", requires = "file", value_parser = PossibleValuesParser::new(ImportSource::dialects()))]
    pub dialect: Option<String>,
    /// Import every list that is found, without asking
    #[arg(long, short, conflicts_with = "dry_run")]
    pub yes: bool,
}

#[derive(Args)]
#[command(after_help = "Examples:\n  toolberth tools\n  toolberth tools git\n  toolberth tools --format openai")]
pub struct Tools {
    /// The server
    pub name: Option<String>,
    /// Print the tools as a model gets them: openai, openai-responses, anthropic, gemini or mcp
    #[arg(long)]
    pub format: Option<Format>,
    /// Ask the servers again, although their tools are known
    #[arg(long)]
    pub refresh: bool,
}

#[derive(Args)]
#[command(after_help = r#"Examples:
  toolberth call git git_log repo_path=. max_count=3
  toolberth call git git_status '{"repo_path": "."}'
  toolberth call git git_status - < arguments.json
  toolberth call browser screenshot --output page.png"#)]
pub struct Call {
    /// The server
    pub name: String,
    /// The tool
    pub tool: String,
    /// A JSON object, - to read one from stdin, or KEY=VALUE pairs typed by the tool's schema
    pub arguments: Vec<String>,
    /// Save the result's image, audio or file here. Further ones are numbered
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// One of the core's enums, by the names that it has in JSON.
fn one_of<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    names.into().try_map(|name| serde_json::from_value(name.into()))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected a name, = and a value")?;
    Ok((key.into(), value.into()))
}

fn tool_trust(text: &str) -> Result<(String, Trust), &'static str> {
    let (tool, level) = pair(text)?;
    Ok((tool, serde_json::from_value(level.into()).map_err(|_| "expected ask, always or never after the =")?))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected a number above 0")
}
