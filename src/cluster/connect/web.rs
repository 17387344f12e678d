//! Requests to servers other than the cluster's, which never get its credentials.

use super::{
    address::Address,
    proxy::Proxies,
    route::{Body, Protocol, Route, USER_AGENT},
    tls::{self, Trust},
};
use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};
use http_body_util::{BodyExt, Full};
use std::time::Duration;
use tokio::time::timeout;
use tower::{BoxError, ServiceExt, service_fn};
use tower_http::follow_redirect::FollowRedirect;

const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// Follows redirects, and returns once the headers have arrived.
pub async fn send(
    request: Request<Full<Bytes>>,
    trust: &Trust,
) -> Result<Response<Body>, BoxError> {
    let trust = trust.clone();
    let client = FollowRedirect::new(service_fn(move |request| hop(request, trust.clone(), None)));
    timeout(LONGEST_SILENCE, client.oneshot(request)).await?
}

/// As [`send`], but a redirect is the answer. `proxy` overrides the environment's.
pub async fn send_once(
    request: Request<Full<Bytes>>,
    proxy: Option<&str>,
) -> Result<Response<Body>, BoxError> {
    let proxy = proxy.map(Address::parse).transpose()?;
    timeout(LONGEST_SILENCE, hop(request, Trust::System, proxy)).await?
}

/// The whole body, or more than `limit` bytes of it.
pub async fn read(mut body: Body, limit: u64) -> Result<Vec<u8>, BoxError> {
    let mut bytes = Vec::new();
    while bytes.len() as u64 <= limit
        && let Some(frame) = timeout(LONGEST_SILENCE, body.frame()).await?
    {
        if let Ok(data) = frame?.into_data() {
            bytes.extend_from_slice(&data);
        }
    }
    Ok(bytes)
}

/// Each hop of a redirect has its own host, and so its own proxy and login.
async fn hop(
    mut request: Request<Full<Bytes>>,
    trust: Trust,
    proxy: Option<Address>,
) -> Result<Response<Body>, BoxError> {
    let target = Address::parse(&request.uri().to_string())?;
    let route = Route {
        proxy: match proxy {
            Some(chosen) => Some(chosen),
            None => Proxies::from_environment().for_target(&target)?,
        },
        tls: tls::client_config(&trust, None)?,
        server_name: None,
        compression: true,
    };
    let headers = request.headers_mut();
    headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
    if let Some(login) = &target.login {
        headers
            .entry(header::AUTHORIZATION)
            .or_insert(login.header());
    }
    *request.uri_mut() = target.url;
    route.pool(Protocol::Http1).oneshot(request).await
}
