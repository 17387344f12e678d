//! A server for unit tests, in the place of the connections. It needs no socket, so tokio's clock can be paused.

use super::{
    client::Cluster,
    connect::{Body, Endpoint, Service},
    sender::Sender,
    transport::Transport,
};
use crate::manifest::{Json, Object};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::time::{Instant, sleep};
use tower::BoxError;

pub enum Reply {
    Whole(u16, String),
    /// A success whose body begins so, and then gives a space after each of these pauses, for ever.
    Endless(String, Duration),
    HangUp,
    Silence,
}

impl Reply {
    pub fn json(body: Value) -> Self {
        Self::Whole(200, body.to_string())
    }

    pub fn refusal(code: u16) -> Self {
        Self::Whole(
            code,
            json!({"message": format!("refused with {code}")}).to_string(),
        )
    }

    pub fn list(version: &str, items: &[Value]) -> Self {
        Self::json(json!({"metadata": {"resourceVersion": version}, "items": items}))
    }

    async fn into_response(self, now: Timestamp) -> Result<Response<Body>, BoxError> {
        let (status, body) = match self {
            Self::Whole(status, text) => {
                (status, Full::from(text).map_err(Into::into).boxed_unsync())
            }
            Self::Endless(text, pause) => {
                let spaces = stream::repeat(()).then(move |()| async move {
                    sleep(pause).await;
                    " ".to_owned()
                });
                let frames = stream::iter([text])
                    .chain(spaces)
                    .map(|text| Ok(Frame::data(text.into())));
                (200, StreamBody::new(frames).boxed_unsync())
            }
            Self::HangUp => return Err("connection reset".into()),
            Self::Silence => std::future::pending().await,
        };
        let date = now.strftime("%a, %d %b %Y %T GMT").to_string();
        Ok(Response::builder()
            .status(status)
            .header("date", date)
            .body(body)?)
    }
}

/// The server's clock is tokio's.
pub fn cluster(answer: impl Fn(&Request<Bytes>) -> Reply + Send + Sync + 'static) -> Cluster {
    let (answer, epoch, started) = (Arc::new(answer), Timestamp::now(), Instant::now());
    let service = tower::service_fn(move |request: Request<Full<Bytes>>| {
        let answer = answer.clone();
        async move {
            let (head, body) = request.into_parts();
            let request = Request::from_parts(head, body.collect().await?.to_bytes());
            answer(&request)
                .into_response(epoch + started.elapsed())
                .await
        }
    });
    let kubeconfig = json!({
        "current-context": "fake",
        "contexts": [{"name": "fake", "context": {"cluster": "fake"}}],
        "clusters": [{"name": "fake", "cluster": {"server": "https://server.test"}}],
    });
    let endpoint = Endpoint::from_untrusted(&kubeconfig.to_string()).unwrap();
    let transport = Transport::of(Service::new(service));
    Cluster::over(Sender::new(endpoint, transport, Arc::new(|_| {})))
}

/// Answers with these in turn, and logs each request's method and URL.
pub fn scripted(
    replies: impl IntoIterator<Item = Reply, IntoIter: Send + 'static>,
) -> (Cluster, Arc<Mutex<Vec<String>>>) {
    let (replies, log) = (
        Mutex::new(replies.into_iter()),
        Arc::new(Mutex::new(Vec::new())),
    );
    let requests = log.clone();
    let cluster = cluster(move |request| {
        log.lock()
            .unwrap()
            .push(format!("{} {}", request.method(), request.uri()));
        replies.lock().unwrap().next().unwrap_or(Reply::Silence)
    });
    (cluster, requests)
}

/// Objects by name, with creates, reads and merge patches that are conditional on the version. Nothing can be listed.
#[derive(Default)]
pub struct Store {
    pub objects: BTreeMap<String, Value>,
    version: u64,
}

impl Store {
    pub fn answer(&mut self, request: &Request<Bytes>) -> Reply {
        let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let name = match *request.method() {
            Method::POST => body.name(),
            _ => request.uri().path().rsplit('/').next().unwrap_or_default(),
        };
        let is_outdated =
            |stored: &Value| ![stored.resource_version(), ""].contains(&body.resource_version());
        let mut object = match (request.method().clone(), self.objects.get(name)) {
            (Method::GET, Some(stored)) => return Reply::json(stored.clone()),
            (Method::POST, None) => json!({"metadata": {"uid": name}}),
            (Method::PATCH, Some(stored)) if !is_outdated(stored) => stored.clone(),
            (_, Some(_)) => return Reply::refusal(409),
            (_, None) => return Reply::refusal(404),
        };
        json_patch::merge(&mut object, &body);
        self.version += 1;
        object.put(&["metadata", "resourceVersion"], self.version.to_string());
        self.objects.insert(name.into(), object.clone());
        Reply::json(object)
    }
}
