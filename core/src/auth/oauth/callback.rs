//! Where the browser comes back to during `login`: a listener on loopback, or an address that the app catches.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::{Host, Url};

use super::failed;
use super::issuer::parameter;
use crate::system::net;
use crate::{Result, words};

const DEFAULT_ADDRESS: &str = "http://127.0.0.1/callback";
const NAMED_ADDRESS: &str = "http://localhost/callback";
/// Cookies of every other app on `localhost` come along.
const MAX_REQUEST_BYTES: u64 = 256 * 1024;
const MAX_VISITORS: usize = 64;
const VISIT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Callback {
    pub(super) address: String,
    listener: Option<TcpListener>,
}

impl Callback {
    /// Where the port is free to choose, that of the `earlier` address comes first, so that its registration holds.
    pub(super) async fn open(configured: Option<&str>, earlier: Option<&str>) -> Result<Self> {
        let was_named = earlier.is_some_and(|earlier| earlier.starts_with("http://localhost:"));
        let address = configured.unwrap_or(if was_named { NAMED_ADDRESS } else { DEFAULT_ADDRESS });
        let url = Url::parse(address).ok().filter(|url| url.scheme() != "http" || net::is_loopback(url));
        let mut url = url.ok_or_else(|| words::auth::bad_redirect_uri(address))?;
        if url.scheme() != "http" {
            return Ok(Self { address: address.to_owned(), listener: None });
        }
        let ip: IpAddr = match url.host() {
            Some(Host::Ipv4(ip)) => ip.into(),
            Some(Host::Ipv6(ip)) => ip.into(),
            _ => Ipv4Addr::LOCALHOST.into(),
        };
        let cannot_listen =
            |error: io::Error| failed(words::auth::cannot_listen(address, error)).advise(words::auth::free_the_port());
        if let Some(port) = url.port().filter(|port| *port != 0) {
            let listener = TcpListener::bind((ip, port)).await.map_err(cannot_listen)?;
            return Ok(Self { address: address.to_owned(), listener: Some(listener) });
        }
        let earlier_port = earlier.and_then(|earlier| Url::parse(earlier).ok()?.port());
        let listener = match TcpListener::bind((ip, earlier_port.unwrap_or(0))).await {
            Ok(listener) => listener,
            Err(_) => TcpListener::bind((ip, 0)).await.map_err(cannot_listen)?,
        };
        _ = url.set_port(Some(listener.local_addr().map_err(cannot_listen)?.port()));
        Ok(Self { address: url.into(), listener: Some(listener) })
    }

    /// Changes `127.0.0.1` to `localhost` or back. Some issuers register only one of them.
    pub(super) fn respell(&mut self) {
        self.address = match self.address.strip_prefix("http://localhost") {
            Some(rest) => format!("http://127.0.0.1{rest}"),
            None => self.address.replacen("127.0.0.1", "localhost", 1),
        };
    }

    pub(super) fn is_listening(&self) -> bool {
        self.listener.is_some()
    }

    /// The first request that carries `state`. Visitors are served side by side: browsers open idle connections.
    pub(super) async fn arrival(&self, state: &str) -> Result<Url> {
        let Some(listener) = &self.listener else { return std::future::pending().await };
        let mut visitors = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = listener.accept(), if visitors.len() < MAX_VISITORS => match accepted {
                    Ok((stream, _)) => visitors.push(tokio::time::timeout(VISIT_TIMEOUT, serve(stream, state))),
                    Err(error) if matches!(error.kind(), io::ErrorKind::ConnectionAborted | io::ErrorKind::ConnectionReset) => {}
                    Err(error) => return Err(failed(words::auth::cannot_listen(&self.address, error))),
                },
                Some(visit) = visitors.next() => if let Ok(Some(url)) = visit {
                    return Ok(url);
                },
            }
        }
    }
}

pub(super) fn has_state(url: &Url, state: &str) -> bool {
    parameter(url, "state").is_some_and(|given| given == state)
}

/// Answers one request with a short page. Returns its address if it carries `state`.
async fn serve(mut stream: TcpStream, state: &str) -> Option<Url> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
    let request = lines.next_line().await.ok()??;
    // Closing with unread headers would reset the connection before the page shows.
    while lines.next_line().await.is_ok_and(|line| line.is_some_and(|line| !line.is_empty())) {}
    let target = request.strip_prefix("GET ").and_then(|rest| rest.split(' ').next());
    let url = target.and_then(|target| Url::parse(DEFAULT_ADDRESS).ok()?.join(target).ok());
    let url = url.filter(|url| has_state(url, state));
    let (status, text) = match &url {
        Some(url) if parameter(url, "code").is_some() => ("200 OK", "You can close this page and return to the app."),
        Some(_) => ("200 OK", "The sign-in did not finish. The app says why."),
        None => ("404 Not Found", "This is not the sign-in that the app is waiting for."),
    };
    let page = format!("<!doctype html><html lang=en><title>Sign-in</title><p>{text}</p></html>");
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\n\r\n{page}",
        page.len()
    );
    _ = stream.write_all(response.as_bytes()).await;
    url
}
