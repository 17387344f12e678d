//! kube's client for one cluster, over our own service.

use super::{
    connect::Endpoint,
    error::Error,
    sender::{Delivery, Notify, Permit, ReplyMode, Sender},
    transport::Transport,
};
use http::{Request, Response};
use jiff::Timestamp;
use kube::client::Body;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone)]
pub struct Cluster {
    pub(super) client: kube::Client,
    sender: Arc<Sender>,
    delivery: Delivery,
}

impl Cluster {
    /// Gets the credentials, which may run a plugin. The first request makes the connection.
    pub async fn connect(endpoint: Endpoint, notify: Notify) -> Result<Self, Error> {
        let transport = Transport::open(&endpoint).await?;
        Ok(Self::over(Sender::new(endpoint, transport, notify)))
    }

    pub(super) fn over(sender: Sender) -> Self {
        let sender = Arc::new(sender);
        let shared = sender.clone();
        let service = tower::service_fn(move |request| {
            let sender = shared.clone();
            // A task of its own sends the request and unpacks the reply while the caller's thread is busy deciding.
            let sending =
                AbortOnDropHandle::new(tokio::spawn(async move { sender.send(request).await }));
            async {
                sending
                    .await
                    .map_err(|error| Error::Protocol(error.to_string()))?
            }
        });
        Self {
            client: kube::Client::new(service, sender.endpoint.namespace()),
            sender,
            delivery: Delivery::default(),
        }
    }

    /// A client for another cluster that reports to the same place.
    pub async fn connect_other(&self, endpoint: Endpoint) -> Result<Self, Error> {
        Self::connect(endpoint, self.sender.notify.clone()).await
    }

    /// The same client, but its requests do not queue behind others: a lock must be renewed on time.
    pub fn urgent(&self) -> Self {
        let mut urgent = self.clone();
        urgent.delivery.skips_queue = true;
        urgent
    }

    /// The same client, for reading kinds that the user did not ask about, whose deprecation is not their concern.
    pub fn quiet(&self) -> Self {
        let mut quiet = self.clone();
        quiet.delivery.hides_warnings = true;
        quiet
    }

    /// The same client, but it writes only with this permit.
    pub fn under(&self, permit: Arc<dyn Permit>) -> Self {
        let mut permitted = self.clone();
        permitted.delivery.permit = Some(permit);
        permitted
    }

    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The time on the API server's clock, to within a second or two.
    pub fn now(&self) -> Timestamp {
        self.sender.now()
    }

    /// The cluster as its user knows it: by its context, or else by its address.
    pub fn place(&self) -> String {
        match &self.sender.endpoint.context {
            Some(name) => format!("context {name}"),
            None => self.server(),
        }
    }

    /// Host and port.
    pub fn server(&self) -> String {
        self.sender.server()
    }

    pub(super) fn prepare(
        &self,
        mut request: Request<Vec<u8>>,
        reply: ReplyMode,
    ) -> Request<Vec<u8>> {
        let delivery = Delivery {
            reply,
            ..self.delivery.clone()
        };
        request.extensions_mut().insert(delivery);
        request
    }

    pub(super) async fn send(
        &self,
        request: Request<Vec<u8>>,
        reply: ReplyMode,
    ) -> Result<Response<Body>, Error> {
        let request = self.prepare(request, reply).map(Body::from);
        self.client
            .send(request)
            .await
            .map_err(|error| self.own_error(error))
    }

    /// Unlike [`kube::Client::request`], it never logs a reply, which may be a Secret.
    pub(super) async fn fetch<T: DeserializeOwned>(
        &self,
        request: Request<Vec<u8>>,
    ) -> Result<T, Error> {
        let reply = self.send(request, ReplyMode::Whole).await?;
        decode(&self.bytes_of(reply).await?)
    }

    pub(super) async fn bytes_of(&self, reply: Response<Body>) -> Result<bytes::Bytes, Error> {
        let bytes = reply.into_body().collect_bytes().await;
        bytes.map_err(|error| self.own_error(error))
    }

    pub(super) fn own_error(&self, error: kube::Error) -> Error {
        match error {
            kube::Error::Service(cause) => match cause.downcast::<Error>() {
                Ok(own) => *own,
                Err(cause) => self.sender.connection_error(&*cause),
            },
            kube::Error::Api(status) => (*status).into(),
            kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => not_json(),
            other => self.sender.connection_error(&other),
        }
    }
}

pub(super) fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|_| not_json())
}

/// The parser's own message can quote the reply.
fn not_json() -> Error {
    Error::Protocol("the server's reply is not the JSON of a Kubernetes API".into())
}
