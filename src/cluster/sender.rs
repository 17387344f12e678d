//! The service under kube's client: credentials, deadlines, throttling, retries and warnings.

use super::{
    connect::{Body, Endpoint, USER_AGENT},
    error::{Error, Status, causes},
    retry::{self, Attempts},
    throttle::{Slot, Throttle},
    transport::Transport,
};
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{HeaderMap, HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, Full};
use jiff::{SignedDuration, Timestamp};
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::time::{Instant, sleep, timeout};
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

/// How one request is to be sent. It travels through kube's client as an extension of the request.
#[derive(Clone, Default)]
pub struct Delivery {
    pub skips_queue: bool,
    pub hides_warnings: bool,
    pub permit: Option<Arc<dyn Permit>>,
    pub reply: ReplyMode,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ReplyMode {
    /// Read to its end, and asked for again if that fails.
    #[default]
    Whole,
    /// The same, but one that is still arriving after this long is passed on as [`Incomplete`].
    WholeWithin(Duration),
    /// Asked for once, and passed on as it arrives.
    Stream,
    /// The same, for a reply that may never end.
    Watch,
}

/// An extension of a reply of which only the beginning was read.
#[derive(Clone, Copy)]
pub struct Incomplete;

pub struct Sender {
    pub endpoint: Endpoint,
    pub notify: Notify,
    transport: tokio::sync::Mutex<Arc<Transport>>,
    throttle: Throttle,
    health: Mutex<Health>,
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

impl Sender {
    pub fn new(endpoint: Endpoint, transport: Transport, notify: Notify) -> Self {
        Self {
            endpoint,
            notify,
            transport: Arc::new(transport).into(),
            throttle: Throttle::new(),
            health: Mutex::default(),
        }
    }

    /// The time on the API server's clock, to within a second or two.
    pub fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        now.checked_add(self.health().clock_offset).unwrap_or(now)
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Any reply but a success is an error.
    pub async fn send(
        &self,
        request: Request<kube::client::Body>,
    ) -> Result<Response<Body>, Error> {
        let (mut head, body) = request.into_parts();
        let delivery: Delivery = head.extensions.remove().unwrap_or_default();
        let body = body
            .collect_bytes()
            .await
            .map_err(|error| Error::Protocol(error.to_string()))?;
        let request = &Request::from_parts(head, body);
        match delivery.reply {
            ReplyMode::Whole => {
                self.send_until_answered(request, &delivery, Duration::MAX)
                    .await
            }
            ReplyMode::WholeWithin(time) => {
                self.send_until_answered(request, &delivery, time).await
            }
            ReplyMode::Stream | ReplyMode::Watch => {
                Ok(Response::new(self.open(request, &delivery).await?))
            }
        }
    }

    async fn send_until_answered(
        &self,
        request: &Request<Bytes>,
        delivery: &Delivery,
        reading_time: Duration,
    ) -> Result<Response<Body>, Error> {
        let (mut started, mut failed) = (None, 0);
        loop {
            let mut slot = if delivery.skips_queue {
                None
            } else {
                Some(self.throttle.enter(request.body().len()).await)
            };
            let started = *started.get_or_insert_with(Instant::now);
            let attempt = async {
                self.read(self.open(request, delivery).await?, reading_time)
                    .await
            };
            let error = match attempt.await {
                Ok((bytes, is_whole)) => {
                    slot.inspect(Slot::note_success);
                    self.health().last_success = Some(Instant::now());
                    let body = Full::new(Bytes::from(bytes)).map_err(Into::into);
                    let mut reply = Response::new(body.boxed_unsync());
                    if !is_whole {
                        reply.extensions_mut().insert(Incomplete);
                    }
                    return Ok(reply);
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
    async fn open(&self, request: &Request<Bytes>, delivery: &Delivery) -> Result<Body, Error> {
        let transport = self.transport(None).await?;
        match self.exchange(&transport, request, delivery).await {
            Err(error) if error.code() == Some(401) => {
                let renewed = self.transport(Some(&transport)).await?;
                self.exchange(&renewed, request, delivery).await
            }
            result => result,
        }
    }

    async fn transport(&self, refused: Option<&Arc<Transport>>) -> Result<Arc<Transport>, Error> {
        let mut current = self.transport.lock().await;
        // A plugin that keeps giving bad credentials is not run again for each of a thousand requests.
        let just_renewed = self
            .health()
            .refreshed_credentials
            .is_some_and(|time| time.elapsed().as_secs() < 1);
        if current.is_expired()
            || (refused.is_some_and(|old| Arc::ptr_eq(old, &current)) && !just_renewed)
        {
            *current = Arc::new(Transport::open(&self.endpoint).await?);
            self.health().refreshed_credentials = Some(Instant::now());
        }
        Ok(current.clone())
    }

    async fn exchange(
        &self,
        transport: &Transport,
        request: &Request<Bytes>,
        delivery: &Delivery,
    ) -> Result<Body, Error> {
        if let Some(permit) = &delivery.permit
            && request.method() != Method::GET
        {
            permit.confirm().await?;
        }
        let url = request.uri().to_string();
        let mut attempt = request.clone().map(Full::new);
        *attempt.uri_mut() = (self.endpoint.server.join(&url).parse())
            .map_err(|error| Error::Protocol(format!("cannot make the request: {error}")))?;
        let headers = attempt.headers_mut();
        headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        let json = HeaderValue::from_static("application/json");
        headers.entry(header::ACCEPT).or_insert(json);
        let is_unsteady = self.health().losses >= LOSSES_TOLERATED;
        let sending = async {
            match delivery.reply {
                _ if is_unsteady => transport.separate.clone().oneshot(attempt).await,
                ReplyMode::Watch => transport.watches.send(attempt).await,
                _ => transport.shared.clone().oneshot(attempt).await,
            }
        };
        let started = Instant::now();
        let response = self
            .within_patience(sending)
            .await
            .and_then(|response| response.map_err(|error| self.connection_error(&*error)));
        let outcome = response
            .as_ref()
            .map_or_else(ToString::to_string, |response| {
                response.status().to_string()
            });
        (self.notify)(Notice::Exchange {
            method: request.method().as_str(),
            url: &url,
            outcome,
            took: started.elapsed(),
        });
        self.check(response?, delivery).await
    }

    async fn check(&self, response: Response<Body>, delivery: &Delivery) -> Result<Body, Error> {
        let (head, body) = response.into_parts();
        for warning in head
            .headers
            .get_all(header::WARNING)
            .iter()
            .filter(|_| !delivery.hides_warnings)
        {
            (self.notify)(Notice::Warning(&warning_text(&String::from_utf8_lossy(
                warning.as_bytes(),
            ))));
        }
        if !head.status.is_server_error() {
            self.note_answer(&head.headers);
        }
        if head.status.is_success() {
            return Ok(body);
        }
        let (reply, _) = self.read(body, LATER_ANSWER).await?;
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

    /// Also says whether that is all of it.
    async fn read(&self, mut body: Body, time: Duration) -> Result<(Vec<u8>, bool), Error> {
        let (mut bytes, began) = (Vec::new(), Instant::now());
        while let Some(frame) = self.within_patience(body.frame()).await? {
            if began.elapsed() > time && !bytes.is_empty() {
                return Ok((bytes, false));
            }
            if let Ok(data) = frame
                .map_err(|error| self.connection_error(&*error))?
                .into_data()
            {
                bytes.extend_from_slice(&data);
            }
        }
        Ok((bytes, true))
    }

    async fn within_patience<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        let default = if self.health().has_answered {
            LATER_ANSWER
        } else {
            FIRST_ANSWER
        };
        let waited = self.endpoint.request_timeout.unwrap_or(default);
        timeout(waited, work).await.map_err(|_| Error::Silent {
            server: self.server(),
            waited,
        })
    }

    pub fn connection_error(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        Error::Connection {
            server: self.server(),
            cause: causes(error),
        }
    }

    /// Host and port.
    pub fn server(&self) -> String {
        self.endpoint.server.authority().into()
    }
}

/// The text of `299 - "text"`.
fn warning_text(header: &str) -> String {
    let quoted = header.splitn(3, ' ').nth(2).unwrap_or(header);
    serde_json::from_str(quoted).unwrap_or_else(|_| quoted.trim_matches('"').into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::{
            client::Cluster,
            fake::{self, Reply},
            operations::{Patch, WriteOptions},
            resource::{Query, Resource},
        },
        manifest::ObjectId,
    };
    use serde_json::{Value, json};
    use std::{
        iter::repeat_with,
        sync::atomic::{AtomicU32, Ordering::SeqCst},
    };

    async fn write(cluster: &Cluster) -> Result<Value, Error> {
        let (maps, id) = (
            Resource::builtin("", "ConfigMap"),
            ObjectId::new("", "ConfigMap", "ns", "a"),
        );
        cluster
            .patch(&maps, &id, Patch::Merge(&json!({})), WriteOptions::REAL)
            .await
    }

    fn success() -> Reply {
        Reply::json(json!({}))
    }

    #[tokio::test(start_paused = true)]
    async fn passing_failures_are_tried_again_and_a_refusal_is_not() {
        let passing = [429, 500, 502, 503, 504].map(Reply::refusal).into_iter();
        let (cluster, requests) =
            fake::scripted(passing.chain([Reply::HangUp, success(), Reply::refusal(422)]));
        write(&cluster).await.unwrap();
        assert_eq!(write(&cluster).await.unwrap_err().code(), Some(422));
        assert_eq!(requests.lock().unwrap().len(), 8);
    }

    #[tokio::test(start_paused = true)]
    async fn a_lasting_server_error_fails_with_its_cause() {
        let (cluster, requests) = fake::scripted(repeat_with(|| {
            Reply::Whole(503, "the backend is gone".into())
        }));
        let error = write(&cluster).await.unwrap_err().to_string();
        assert!(
            error.contains("503") && error.contains("the backend is gone"),
            "{error}"
        );
        assert_eq!(requests.lock().unwrap().len(), 10);
    }

    #[tokio::test(start_paused = true)]
    async fn silence_fails_soon_on_first_contact_and_after_two_long_tries_later() {
        for (answers, expected) in [(0, FIRST_ANSWER), (1, 2 * LATER_ANSWER)] {
            let (cluster, _) = fake::scripted(repeat_with(success).take(answers));
            for _ in 0..answers {
                write(&cluster).await.unwrap();
            }
            let started = Instant::now();
            assert!(matches!(write(&cluster).await, Err(Error::Silent { .. })));
            assert_eq!(started.elapsed().as_secs(), expected.as_secs());
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_outage_is_waited_out_for_twenty_seconds_and_only_once() {
        let replies = [success()].into_iter().chain(repeat_with(|| Reply::HangUp));
        let (cluster, _) = fake::scripted(replies);
        write(&cluster).await.unwrap();
        let started = Instant::now();
        for _ in 0..3 {
            assert!(matches!(
                write(&cluster).await,
                Err(Error::Connection { .. })
            ));
        }
        assert!((20..25).contains(&started.elapsed().as_secs()));
    }

    struct Tickets(AtomicU32);

    impl Permit for Tickets {
        fn confirm(&self) -> BoxFuture<'_, Result<(), Error>> {
            let left = self.0.fetch_sub(1, SeqCst);
            Box::pin(async move {
                (left > 0)
                    .then_some(())
                    .ok_or(Error::NotPermitted("spent".into()))
            })
        }
    }

    #[tokio::test(start_paused = true)]
    async fn each_try_of_a_write_needs_the_permit() {
        let (cluster, requests) = fake::scripted(repeat_with(|| Reply::refusal(503)));
        let cluster = cluster.under(Arc::new(Tickets(AtomicU32::new(2))));
        assert!(matches!(write(&cluster).await, Err(Error::NotPermitted(_))));
        assert_eq!(requests.lock().unwrap().len(), 2);
    }

    #[tokio::test(start_paused = true)]
    async fn a_list_that_arrives_too_slowly_is_read_in_smaller_pages() {
        let begun = format!(
            r#"{{"items": [{}"#,
            r#"{"resourceVersion": "1"},"#.repeat(3)
        );
        let trickle = Reply::Endless(begun, Duration::from_secs(1));
        let (cluster, requests) = fake::scripted([trickle, Reply::list("1", &[json!({})])]);
        let query = Query::new(&Resource::builtin("", "ConfigMap"), "");
        assert_eq!(cluster.list(&query).await.unwrap().len(), 1);
        assert!(requests.lock().unwrap()[1].ends_with("limit=2"));
    }
}
