//! Serving a few pages of text, for probes and metrics.

use bytes::Bytes;
use http::{Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};
use tokio::{net::TcpListener, time::sleep};

/// After a failure to accept, such as running out of file descriptors.
const REST: Duration = Duration::from_millis(100);

pub enum Page {
    Found {
        content_type: &'static str,
        text: String,
    },
    /// With the reason.
    Unavailable(String),
    NotFound,
}

/// Answers each path with `page`, on the runtime's workers, so that it answers even while the main thread is stuck.
pub async fn start(
    address: &str,
    page: impl Fn(&str) -> Page + Send + Sync + 'static,
) -> io::Result<SocketAddr> {
    let listener = bind(address).await?;
    let bound = listener.local_addr()?;
    let page = Arc::new(page);
    let answer =
        move |request: Request<Incoming>| std::future::ready(respond(page(request.uri().path())));
    tokio::spawn(accept(listener, answer));
    Ok(bound)
}

pub(super) type Reply = http::Result<Response<Full<Bytes>>>;

/// For ever.
pub(super) async fn accept<F: Future<Output = Reply> + Send + 'static>(
    listener: TcpListener,
    answer: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static,
) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(REST).await;
            continue;
        };
        // The timer is what drops a client that never finishes its request.
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(stream), service_fn(answer.clone()));
        tokio::spawn(connection);
    }
}

/// As in Go, `:9090` means every address of either family, where the host has both.
async fn bind(address: &str) -> io::Result<TcpListener> {
    match address.strip_prefix(':').and_then(|port| port.parse().ok()) {
        Some(port) => {
            let any: [SocketAddr; 2] = [
                (Ipv6Addr::UNSPECIFIED, port).into(),
                (Ipv4Addr::UNSPECIFIED, port).into(),
            ];
            TcpListener::bind(&any[..]).await
        }
        None => TcpListener::bind(address).await,
    }
}

fn respond(page: Page) -> Reply {
    let (status, content_type, text) = match page {
        Page::Found { content_type, text } => (StatusCode::OK, content_type, text),
        Page::Unavailable(why) => (StatusCode::SERVICE_UNAVAILABLE, "text/plain", why),
        Page::NotFound => (StatusCode::NOT_FOUND, "text/plain", "not found".into()),
    };
    Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, content_type)
        .body(text.into())
}
