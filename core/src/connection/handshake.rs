//! Opens a connection for the pool, by finding the transport and the protocol that the server speaks.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ErrorCode, Implementation, ProtocolVersion};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

use super::envelope::check_control_size;
use super::http::Http;
use super::http_streams::may_pass;
use super::link::{Link, OpenTransport};
use super::outgoing::{Members, Request, Stamp};
use super::router::Router;
use super::stdio::Stdio;
use super::{Address, Connection, ServerContext, input};
use crate::model::ordered::json;
use crate::process::Launch;
use crate::words::connection as words;
use crate::{Error, ErrorKind, HostOptions, Json, Object, Result};

static MODERN: ProtocolVersion = ProtocolVersion::V_2026_07_28;
/// Newest first.
static LEGACY: [ProtocolVersion; 4] = [
    ProtocolVersion::V_2025_11_25,
    ProtocolVersion::V_2025_06_18,
    ProtocolVersion::V_2025_03_26,
    ProtocolVersion::V_2024_11_05,
];
/// Only a modern server knows this error.
const UNSUPPORTED_VERSION: i64 = ErrorCode::UNSUPPORTED_PROTOCOL_VERSION.0 as i64;
const TASKS: &str = "io.modelcontextprotocol/tasks";
/// How long a process that has read the probe may be silent before the older handshake is tried beside it.
const PROBE_PATIENCE: Duration = Duration::from_secs(1);
const HTTP_PROBE_PATIENCE: Duration = Duration::from_secs(15);
const STARTUP_POLL: Duration = Duration::from_millis(50);

pub(crate) enum Endpoint {
    Process(Launch),
    Address(Address),
}

/// How a server was reached, so that the next connection need not probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Era {
    /// Stateless, with `server/discover`.
    Modern,
    /// A session, begun with `initialize`.
    Legacy,
    /// The same over HTTP+SSE.
    Sse,
}

enum Greeting {
    Discovered(Object),
    Initialized(Object),
}

impl Connection {
    /// Tries what worked last time, then each other way that the failures leave open.
    pub(crate) async fn open(endpoint: &Endpoint, context: &Arc<ServerContext>, known: Option<Era>) -> Result<Self> {
        use Era::{Legacy, Modern, Sse};
        let ways: &[Era] = match (endpoint, known) {
            (Endpoint::Process(_), Some(Legacy)) => &[Legacy, Modern],
            (Endpoint::Process(_), _) => &[Modern, Legacy],
            (Endpoint::Address(_), Some(Legacy)) => &[Legacy, Modern, Sse],
            (Endpoint::Address(_), Some(Sse)) | (Endpoint::Address(Address { sse_first: true, .. }), None) => {
                &[Sse, Modern]
            }
            (Endpoint::Address(_), _) => &[Modern, Sse],
        };
        let mut reported = None;
        let mut surely_modern = false;
        for &way in ways {
            let way = if surely_modern { Modern } else { way };
            let error = match Self::open_by(way, surely_modern, endpoint, context).await {
                Ok(connection) => return Ok(connection),
                Err(error) => error.with_may_have_run(false),
            };
            tracing::debug!(server = %context.name, era = ?way, %error, "one way to connect failed");
            let worth_another_way = match error.kind() {
                ErrorKind::Disconnected | ErrorKind::Protocol | ErrorKind::Server => true,
                ErrorKind::Http => matches!(error.code(), None | Some(400 | 404..=406 | 415)),
                _ => return Err(error),
            };
            surely_modern = error.code() == Some(UNSUPPORTED_VERSION);
            // The first error is reported, or that of the old handshake: a process may have died of the probe alone.
            if reported.is_none() || way == Legacy {
                reported = Some(error);
            }
            if !worth_another_way {
                break;
            }
        }
        Err(reported.expect("there is at least one way"))
    }

    async fn open_by(way: Era, surely_modern: bool, endpoint: &Endpoint, context: &Arc<ServerContext>) -> Result<Self> {
        let (router, from_server) = Router::new(context);
        let transport = match endpoint {
            Endpoint::Process(launch) => OpenTransport::Stdio(Stdio::launch(launch, &router).await?),
            Endpoint::Address(address) => OpenTransport::Http(Http::new(address, &router).await?),
        };
        let link = Link::new(router, transport, from_server);
        if let (Era::Sse, OpenTransport::Http(http)) = (way, &link.transport) {
            http.open_sse().await?;
        }
        let greeting = match (way, &link.transport) {
            (Era::Modern, OpenTransport::Stdio(stdio)) => probe_process(&link, stdio, surely_modern).await,
            (Era::Modern, OpenTransport::Http(http)) => probe_address(&link, http).await,
            (Era::Legacy | Era::Sse, _) => initialize(&link).await,
        };
        let greeting = greeting.map_err(|error| match &link.transport {
            OpenTransport::Http(http) => http.with_redirect(error),
            OpenTransport::Stdio(_) => error,
        });
        let greeting = greeting.map_err(|error| error.within(|cause| words::handshake_failed(cause)))?;
        let connection = Self::after_greeting(link, way, greeting).await?;
        if let OpenTransport::Http(http) = &connection.link.transport {
            http.route.lock().is_connecting = false;
        }
        Ok(connection)
    }

    async fn after_greeting(link: Link, way: Era, greeting: Greeting) -> Result<Self> {
        let context = &link.router.context;
        match greeting {
            Greeting::Discovered(result) => {
                check_control_size(result.json().as_str(), words::greeting_too_large)?;
                let stamp = stamp(&context.options, result.get("capabilities").as_ref());
                let about = result.get("_meta").and_then(|meta| meta.get("io.modelcontextprotocol/serverInfo"));
                Ok(Self::new(link, Era::Modern, Some(stamp), MODERN.as_str(), &result, about))
            }
            Greeting::Initialized(result) => {
                check_control_size(result.json().as_str(), words::greeting_too_large)?;
                let version = result.string("protocolVersion").unwrap_or_default();
                if !LEGACY.iter().any(|known| known.as_str() == version) {
                    return Err(no_common_version(&context.excerpt(&version)));
                }
                if let OpenTransport::Http(http) = &link.transport {
                    http.begin_session(&version);
                }
                link.notify("notifications/initialized").await?;
                let era = if way == Era::Sse { Era::Sse } else { Era::Legacy };
                Ok(Self::new(link, era, None, &version, &result, result.get("serverInfo")))
            }
        }
    }
}

fn identity(options: &HostOptions) -> Implementation {
    Implementation::new(&options.app_name, env!("CARGO_PKG_VERSION"))
}

/// Tasks and log messages are asked only of a server whose `capabilities` offer them.
fn stamp(options: &HostOptions, capabilities: Option<&Json>) -> Stamp {
    let offers = |key| capabilities.and_then(|capabilities| capabilities.get(key));
    let mut ours = input::capabilities(options);
    if offers("extensions").and_then(|extensions| extensions.get(TASKS)).is_some() {
        ours.insert("extensions".into(), json!({ TASKS: {} }));
    }
    let mut meta = json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientInfo": identity(options),
        "io.modelcontextprotocol/clientCapabilities": ours,
    });
    if offers("logging").is_some() {
        meta["io.modelcontextprotocol/logLevel"] = "info".into();
    }
    Stamp { version: MODERN.as_str(), meta: Members::of(&meta) }
}

async fn initialize(link: &Link) -> Result<Greeting> {
    let options = &link.router.context.options;
    let capabilities = input::capabilities(options);
    let params = Members::of(
        &json!({ "protocolVersion": LEGACY[0], "capabilities": capabilities, "clientInfo": identity(options) }),
    );
    link.request(Request::new("initialize", &params, None)).await.map(Greeting::Initialized)
}

/// `None` if the server is an older one.
async fn discover(link: &Link) -> Result<Option<Greeting>> {
    let context = &link.router.context;
    let stamp = stamp(&context.options, None);
    let asked_to_wait = context.quiet_until();
    let mut repeated = false;
    loop {
        let answer = link.request(Request::new("server/discover", Members::NONE, Some(&stamp))).await;
        let supported = match &answer {
            Ok(result) => result.get("supportedVersions"),
            Err(error) if error.code() == Some(UNSUPPORTED_VERSION) => {
                error.data().and_then(|data| data.get("supported"))
            }
            // A server that asks us to wait has said nothing of its age.
            Err(error) if error.code() == Some(429) || context.quiet_until() > asked_to_wait => {
                return Err(error.clone());
            }
            Err(error) => match error.kind() {
                ErrorKind::Server | ErrorKind::Http | ErrorKind::Protocol | ErrorKind::Disconnected => None,
                _ => return Err(error.clone()),
            },
        };
        let Some(supported) = supported else { return Ok(None) };
        let has = |version: &ProtocolVersion| {
            supported.elements().iter().any(|one| one.string().as_deref() == Some(version.as_str()))
        };
        match answer {
            Ok(result) if has(&MODERN) => return Ok(Some(Greeting::Discovered(result))),
            // It refused the very version that it names, so it is asked once more.
            Err(_) if has(&MODERN) && !repeated => repeated = true,
            _ if LEGACY.iter().any(has) => return Ok(None),
            _ => return Err(no_common_version(&context.excerpt(supported.as_str()))),
        }
    }
}

/// Asks in the new way, and then in the old. Some gateways answer 401 to any method that they do not know, so
/// credentials count as refused only once both ways have failed.
async fn probe_address(link: &Link, http: &Http) -> Result<Greeting> {
    let mut renewed = false;
    loop {
        match http.holding_refusals(one_way_then_the_other(link)).await {
            (Err(error), Some(refusal)) if error.kind() != ErrorKind::NeedsSignIn && !may_pass(&error) => {
                http.renew(refusal, renewed).await?;
            }
            (outcome, _) => return outcome,
        }
        renewed = true;
    }
}

/// Over HTTP, silence nearly always means a cold start. A few older servers never answer the probe, though, so after
/// a long wait they get `initialize` too. Only its success ends the wait for the probe.
async fn one_way_then_the_other(link: &Link) -> Result<Greeting> {
    let patience = HTTP_PROBE_PATIENCE.min(link.router.context.timeouts().connect / 3);
    let mut probe = std::pin::pin!(discover(link));
    if let Ok(answer) = timeout(patience, &mut probe).await {
        return match answer? {
            Some(greeting) => Ok(greeting),
            None => initialize(link).await,
        };
    }
    let mut old_way = std::pin::pin!(initialize(link));
    tokio::select! {
        answer = &mut probe => match answer? {
            Some(greeting) => Ok(greeting),
            None => old_way.await,
        },
        greeting = &mut old_way => match greeting {
            Ok(greeting) => Ok(greeting),
            Err(refusal) => probe.await?.ok_or(refusal),
        },
    }
}

/// Asks in the new way. Older servers refuse that or stay silent; those that exit are launched again by the caller.
async fn probe_process(link: &Link, stdio: &Stdio, surely_modern: bool) -> Result<Greeting> {
    let patience = PROBE_PATIENCE.min(link.router.context.timeouts().connect / 4);
    let silence = async {
        while stdio.bytes_read() == 0 {
            sleep(STARTUP_POLL).await;
        }
        sleep(patience).await;
    };
    let mut discovering = pin!(discover(link));
    let mut initializing = pin!(initialize(link));
    tokio::select! {
        biased;
        discovered = &mut discovering => return match discovered? {
            Some(greeting) => Ok(greeting),
            None => initializing.await,
        },
        () = silence, if !surely_modern => {}
    }
    // The server has read the probe and is silent, so the old handshake now runs beside it.
    let initialized = tokio::select! {
        biased;
        discovered = &mut discovering => match discovered? {
            Some(_) => timeout(patience, initializing).await.ok().and_then(Result::ok),
            None => return initializing.await,
        },
        initialized = &mut initializing => match initialized {
            Ok(greeting) => return Ok(greeting),
            // A slow new server refuses the old handshake, and may yet answer.
            Err(error) => match timeout(10 * patience, discovering).await.unwrap_or(Ok(None))? {
                Some(_) => None,
                None => return Err(error),
            },
        },
    };
    // It is a new server that was only slow. The old handshake makes some of those exit and others change to the old
    // protocol, so it is probed again.
    let greeting = timeout(10 * patience, discover(link)).await.unwrap_or(Ok(None))?.or(initialized);
    greeting.ok_or_else(|| words::ended_at_initialize().with_code(UNSUPPORTED_VERSION))
}

fn no_common_version(offered: &str) -> Error {
    words::no_common_version(offered, &LEGACY[LEGACY.len() - 1], &MODERN)
}
