//! Certificates, and a TLS listener to put in front of a fixture server.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::support::Fixture;

pub type Authority = CertifiedIssuer<'static, KeyPair>;

pub struct Identity {
    pub certificate: rcgen::Certificate,
    pub key: KeyPair,
}

/// For a certificate that lists `name`.
pub fn named(name: &str) -> CertificateParams {
    CertificateParams::new([name.to_owned()]).unwrap()
}

pub fn as_authority(mut params: CertificateParams, common_name: &str) -> CertificateParams {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}

pub fn expired(mut params: CertificateParams) -> CertificateParams {
    params.not_after = rcgen::date_time_ymd(2020, 1, 1);
    params
}

pub fn authority(name: &str) -> Authority {
    Authority::self_signed(as_authority(CertificateParams::default(), name), KeyPair::generate().unwrap()).unwrap()
}

pub fn issued(params: CertificateParams, authority: &Authority) -> Identity {
    let key = KeyPair::generate().unwrap();
    Identity { certificate: params.signed_by(&key, authority).unwrap(), key }
}

pub fn self_signed(params: CertificateParams) -> Identity {
    let key = KeyPair::generate().unwrap();
    Identity { certificate: params.self_signed(&key).unwrap(), key }
}

/// With `clients`, it wants a certificate from that authority.
pub fn config(own: &Identity, version: &'static SupportedProtocolVersion, clients: Option<&Authority>) -> ServerConfig {
    #[allow(deprecated, reason = "it is the provider that the core is built with")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
    });
    let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&[version]).unwrap();
    let (chain, key) = (vec![own.certificate.der().clone()], own.key.serialize_der().try_into().unwrap());
    builder.with_client_cert_verifier(verifier).with_single_cert(chain, key).unwrap()
}

/// Gives the `https:` address of `server`. If `config` offers HTTP/2 and the client takes it, every answer is 418.
pub async fn front(server: &Fixture, config: ServerConfig) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://localhost:{}/mcp", listener.local_addr().unwrap().port());
    let (acceptor, backend) = (TlsAcceptor::from(Arc::new(config)), server.url().split('/').nth(2).unwrap().to_owned());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(converse(acceptor.clone(), socket, backend.clone()));
        }
    });
    url
}

/// Answers each request with the JSON that `page` gives for its path, or else with 404. Gives its origin.
pub async fn site(config: ServerConfig, page: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("https://localhost:{}", listener.local_addr().unwrap().port());
    let (acceptor, page) = (TlsAcceptor::from(Arc::new(config)), Arc::new(page));
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (accepting, page) = (accept(acceptor.clone(), socket), page.clone());
            let answer = hyper::service::service_fn(move |request: hyper::Request<_>| {
                let body = page(request.uri().path());
                let head = hyper::Response::builder().status(if body.is_some() { 200 } else { 404 });
                std::future::ready(head.header("content-type", "application/json").body(body.unwrap_or_default()))
            });
            tokio::spawn(async move {
                let client = hyper_util::rt::TokioIo::new(accepting.await?);
                hyper::server::conn::http1::Builder::new().serve_connection(client, answer).await.ok()
            });
        }
    });
    origin
}

async fn accept(acceptor: TlsAcceptor, socket: TcpStream) -> Option<tokio_rustls::server::TlsStream<TcpStream>> {
    match acceptor.accept(socket).into_fallible().await {
        Ok(client) => Some(client),
        Err((_, mut socket)) => {
            // Closing with unread bytes would reset the connection, and the alert could be lost.
            _ = tokio::io::copy(&mut socket, &mut tokio::io::sink()).await;
            None
        }
    }
}

async fn converse(acceptor: TlsAcceptor, socket: TcpStream, backend: String) -> std::io::Result<()> {
    let Some(mut client) = accept(acceptor, socket).await else { return Ok(()) };
    if client.get_ref().1.alpn_protocol() == Some(b"h2") {
        let teapot = hyper::service::service_fn(async |_| hyper::Response::builder().status(418).body(String::new()));
        let http2 = hyper::server::conn::http2::Builder::new(hyper_util::rt::TokioExecutor::new());
        return http2
            .serve_connection(hyper_util::rt::TokioIo::new(client), teapot)
            .await
            .map_err(std::io::Error::other);
    }
    tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(backend).await?).await.map(drop)
}
