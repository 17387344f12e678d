//! Sending one request: credentials, deadlines, throttling, retries and warnings.

use super::{
    Error, Status,
    config::Endpoint,
    connect::{Body, USER_AGENT},
    error::causes,
    retry::{self, Attempts},
    throttle::{Slot, Throttle},
    transport::Transport,
};
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{HeaderMap, Method, Response, header};
use http_body_util::{BodyExt, Full};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

/// The first request is a cheap one, so silence means a dead server. Later ones may wait 30 s for a webhook.
const FIRST_ANSWER: Duration = Duration::from_secs(10);
const LATER_ANSWER: Duration = Duration::from_secs(35);
/// After this many lost requests, each gets a connection of its own, so that one cut no longer takes all with it.
const LOSSES_TOLERATED: u32 = 3;

/// What the client has to say besides its results.
pub enum Notice<'a> {
    /// A `Warning` header.
    Warning(&'a str),
    /// A finished attempt, for `-v`. Bodies are never included: they may hold Secrets.
    Exchange {
        method: &'a str,
        url: &'a str,
        outcome: String,
        took: Duration,
    },
}

pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;

/// The right to write, which can run out. It is asked before every attempt, since a retry may come much later.
pub trait Permit: Send + Sync {
    fn confirm(&self) -> BoxFuture<'_, Result<(), Error>>;
}

#[derive(Clone)]
pub struct Cluster {
    shared: Arc<Shared>,
    skips_queue: bool,
    hides_warnings: bool,
    permit: Option<Arc<dyn Permit>>,
}

struct Shared {
    endpoint: Endpoint,
    transport: tokio::sync::Mutex<Arc<Transport>>,
    throttle: Throttle,
    health: Mutex<Health>,
    notify: Notify,
}

#[derive(Default)]
struct Health {
    has_answered: bool,
    /// When requests began to fail, if none has got a proper answer since.
    failing_since: Option<Instant>,
    last_success: Option<Instant>,
    losses: u32,
    clock_offset: SignedDuration,
    refreshed_credentials: Option<Instant>,
}

pub(super) struct Call {
    pub method: Method,
    pub url: String,
    pub accept: &'static str,
    pub content_type: &'static str,
    pub body: Bytes,
}

pub(super) enum Received {
    Whole(Vec<u8>),
    Part(Vec<u8>),
}

impl Received {
    pub fn into_bytes(self) -> Vec<u8> {
        let (Self::Whole(bytes) | Self::Part(bytes)) = self;
        bytes
    }
}

impl Call {
    pub fn get(url: String) -> Self {
        let json = "application/json";
        Self {
            method: Method::GET,
            url,
            accept: json,
            content_type: json,
            body: Bytes::new(),
        }
    }
}

impl Cluster {
    /// Gets the credentials, which may run a plugin. The first request makes the connection.
    pub async fn connect(endpoint: Endpoint, notify: Notify) -> Result<Self, Error> {
        let transport = Arc::new(Transport::open(&endpoint).await?).into();
        let shared = Shared {
            endpoint,
            transport,
            throttle: Throttle::new(),
            health: Mutex::default(),
            notify,
        };
        Ok(Self {
            shared: Arc::new(shared),
            skips_queue: false,
            hides_warnings: false,
            permit: None,
        })
    }

    /// A client for another cluster that reports to the same place.
    pub async fn connect_other(&self, endpoint: Endpoint) -> Result<Self, Error> {
        Self::connect(endpoint, self.shared.notify.clone()).await
    }

    /// The same client, but its requests do not queue behind others: a lock must be renewed on time.
    pub fn urgent(&self) -> Self {
        Self {
            skips_queue: true,
            ..self.clone()
        }
    }

    /// The same client, for reading kinds that the user did not ask about, whose deprecation is not their concern.
    pub fn quiet(&self) -> Self {
        Self {
            hides_warnings: true,
            ..self.clone()
        }
    }

    /// The same client, but it writes only with this permit.
    pub fn under(&self, permit: Arc<dyn Permit>) -> Self {
        Self {
            permit: Some(permit),
            ..self.clone()
        }
    }

    pub fn namespace(&self) -> &str {
        self.shared.endpoint.namespace()
    }

    /// The time on the API server's clock, to within a second or two.
    pub fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        now.checked_add(self.health().clock_offset).unwrap_or(now)
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.shared
            .health
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn fetch<T: DeserializeOwned>(&self, call: Call) -> Result<T, Error> {
        decode(&self.send(call).await?)
    }

    pub(super) async fn send(&self, call: Call) -> Result<Vec<u8>, Error> {
        Ok(self.send_within(&call, Duration::MAX).await?.into_bytes())
    }

    /// Gives up on a reply that is still arriving `reading_time` after it began.
    pub(super) async fn send_within(
        &self,
        call: &Call,
        reading_time: Duration,
    ) -> Result<Received, Error> {
        let (mut started, mut failed) = (None, 0);
        loop {
            let mut slot = if self.skips_queue {
                None
            } else {
                Some(self.shared.throttle.enter(call.body.len()).await)
            };
            let started = *started.get_or_insert_with(Instant::now);
            let attempt = async { self.read(self.open(call, false).await?, reading_time).await };
            let error = match attempt.await {
                Ok(received) => {
                    slot.inspect(Slot::note_success);
                    self.health().last_success = Some(Instant::now());
                    return Ok(received);
                }
                Err(error @ Error::NotPermitted(_)) => return Err(error),
                Err(error) => error,
            };
            // The others go on in the narrower window. After any other failure the server gets a rest from this slot.
            if let Some(slot) = slot.take_if(|_| error.code() == Some(429)) {
                slot.note_pushback();
            }
            failed += 1;
            let since_success = self.health().last_success.unwrap_or(started).elapsed();
            let attempts = Attempts {
                failed,
                elapsed: started.elapsed(),
                since_answer: self.note_failure(&error),
                since_success,
            };
            sleep(retry::pause(&error, &attempts).ok_or(error)?).await;
        }
    }

    fn note_failure(&self, error: &Error) -> Option<Duration> {
        let mut health = self.health();
        if error.status().is_none() {
            health.losses += 1;
        }
        if !error.is_refusal() {
            health.failing_since.get_or_insert_with(Instant::now);
        }
        health.has_answered.then(|| {
            health
                .failing_since
                .map(|since| since.elapsed())
                .unwrap_or_default()
        })
    }

    /// One attempt, up to the reply's headers. Refused credentials are renewed and tried once more.
    pub(super) async fn open(&self, call: &Call, is_watch: bool) -> Result<Body, Error> {
        let transport = self.transport(None).await?;
        match self.exchange(&transport, call, is_watch).await {
            Err(error) if error.code() == Some(401) => {
                let renewed = self.transport(Some(&transport)).await?;
                self.exchange(&renewed, call, is_watch).await
            }
            result => result,
        }
    }

    async fn transport(&self, refused: Option<&Arc<Transport>>) -> Result<Arc<Transport>, Error> {
        let mut current = self.shared.transport.lock().await;
        // A plugin that keeps giving bad credentials is not run again for each of a thousand requests.
        let just_renewed = self
            .health()
            .refreshed_credentials
            .is_some_and(|time| time.elapsed().as_secs() < 1);
        if current.is_expired()
            || (refused.is_some_and(|old| Arc::ptr_eq(old, &current)) && !just_renewed)
        {
            *current = Arc::new(Transport::open(&self.shared.endpoint).await?);
            self.health().refreshed_credentials = Some(Instant::now());
        }
        Ok(current.clone())
    }

    async fn exchange(
        &self,
        transport: &Transport,
        call: &Call,
        is_watch: bool,
    ) -> Result<Body, Error> {
        if let Some(permit) = &self.permit
            && call.method != Method::GET
        {
            permit.confirm().await?;
        }
        let request = http::Request::builder()
            .method(&call.method)
            .uri(self.shared.endpoint.server.join(&call.url))
            .header(header::ACCEPT, call.accept)
            .header(header::CONTENT_TYPE, call.content_type)
            .header(header::USER_AGENT, USER_AGENT)
            .body(Full::new(call.body.clone()))
            .map_err(|error| Error::Protocol(format!("cannot make the request: {error}")))?;
        let separate = is_watch || self.health().losses >= LOSSES_TOLERATED;
        let service = if separate {
            &transport.separate
        } else {
            &transport.shared
        };
        let started = Instant::now();
        let response = self
            .within_patience(service.clone().oneshot(request))
            .await
            .and_then(|response| response.map_err(|error| self.connection_error(&*error)));
        let outcome = response
            .as_ref()
            .map_or_else(ToString::to_string, |response| {
                response.status().to_string()
            });
        let (method, url) = (call.method.as_str(), call.url.as_str());
        (self.shared.notify)(Notice::Exchange {
            method,
            url,
            outcome,
            took: started.elapsed(),
        });
        self.check(response?).await
    }

    async fn check(&self, response: Response<Body>) -> Result<Body, Error> {
        let (head, body) = response.into_parts();
        for warning in head
            .headers
            .get_all(header::WARNING)
            .iter()
            .filter(|_| !self.hides_warnings)
        {
            (self.shared.notify)(Notice::Warning(&warning_text(&String::from_utf8_lossy(
                warning.as_bytes(),
            ))));
        }
        if !head.status.is_server_error() {
            self.note_answer(&head.headers);
        }
        if head.status.is_success() {
            return Ok(body);
        }
        let reply = self.read(body, LATER_ANSWER).await?.into_bytes();
        let mut status = Status::from_reply(head.status, &reply);
        status.is_by_priority_level = head
            .headers
            .contains_key("x-kubernetes-pf-prioritylevel-uid");
        let seconds = head
            .headers
            .get(header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        status.retry_after = seconds.map(Duration::from_secs);
        Err(Error::Api(Box::new(status)))
    }

    fn note_answer(&self, headers: &HeaderMap) {
        let date = headers.get(header::DATE).map(|date| date.as_bytes());
        let time = date.and_then(|date| {
            jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(date)
                .ok()
        });
        let mut health = self.health();
        (health.has_answered, health.failing_since) = (true, None);
        if let Some(offset) = time.map(|time| time.duration_since(Timestamp::now())) {
            // The header has whole seconds, so a small offset is only rounding.
            health.clock_offset = if offset.abs().as_secs() < 2 {
                SignedDuration::ZERO
            } else {
                offset
            };
        }
    }

    async fn read(&self, mut body: Body, time: Duration) -> Result<Received, Error> {
        let (mut bytes, began) = (Vec::new(), Instant::now());
        while let Some(frame) = self.within_patience(body.frame()).await? {
            if began.elapsed() > time && !bytes.is_empty() {
                return Ok(Received::Part(bytes));
            }
            if let Ok(data) = frame
                .map_err(|error| self.connection_error(&*error))?
                .into_data()
            {
                bytes.extend_from_slice(&data);
            }
        }
        Ok(Received::Whole(bytes))
    }

    async fn within_patience<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        let default = if self.health().has_answered {
            LATER_ANSWER
        } else {
            FIRST_ANSWER
        };
        let waited = self.shared.endpoint.request_timeout.unwrap_or(default);
        timeout(waited, work).await.map_err(|_| Error::Silent {
            server: self.server(),
            waited,
        })
    }

    pub(super) fn connection_error(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        Error::Connection {
            server: self.server(),
            cause: causes(error),
        }
    }

    /// The cluster as its user knows it: by its context, or else by its address.
    pub fn place(&self) -> String {
        match &self.shared.endpoint.context {
            Some(name) => format!("context {name}"),
            None => self.server(),
        }
    }

    /// Host and port.
    pub fn server(&self) -> String {
        self.shared.endpoint.server.authority().into()
    }
}

pub(super) fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    // The parser's own message can quote the reply.
    serde_json::from_slice(bytes).map_err(|_| {
        Error::Protocol("the server's reply is not the JSON of a Kubernetes API".into())
    })
}

/// The text of `299 - "text"`.
fn warning_text(header: &str) -> String {
    let quoted = header.splitn(3, ' ').nth(2).unwrap_or(header);
    serde_json::from_str(quoted).unwrap_or_else(|_| quoted.trim_matches('"').into())
}
