//! What can go wrong with a request.

use crate::manifest::{duration, sensitive::redact};
use serde::Deserialize;
use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", redact(&.0.message))]
    Api(Box<Status>),
    #[error("cannot reach {server}: {cause}")]
    Connection { server: String, cause: String },
    #[error("{server} did not answer within {}", duration::brief(*.waited))]
    Silent { server: String, waited: Duration },
    #[error("cannot get credentials: {0}")]
    Credentials(String),
    #[error("{0}")]
    Protocol(String),
    /// A named cluster to which there is no connection, and why.
    #[error("{0}")]
    Unreached(String),
    /// The write was never sent, because its permit had run out.
    #[error("{0}")]
    NotPermitted(String),
}

/// The API server's refusal.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub code: u16,
    pub reason: String,
    pub message: String,
    pub details: Details,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
    /// Whether the request has met the server's priority and fairness filter.
    #[serde(skip)]
    pub is_by_priority_level: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Details {
    pub kind: String,
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    pub reason: String,
    pub message: String,
    pub field: String,
}

impl Status {
    /// Proxies answer with pages of their own, so the body need not be a Status.
    pub(super) fn from_reply(code: http::StatusCode, body: &[u8]) -> Self {
        let mut status: Self = serde_json::from_slice(body).unwrap_or_default();
        status.code = code.as_u16();
        if status.message.is_empty() {
            let text: String = String::from_utf8_lossy(body)
                .trim()
                .chars()
                .take(200)
                .collect();
            status.message = format!("the server answered {code}: {text}")
                .trim_end_matches([':', ' '])
                .into();
        }
        if code == http::StatusCode::UNAUTHORIZED {
            status.message = format!(
                "the server did not accept the credentials ({})",
                status.message
            );
        }
        status
    }

    /// An admission or conversion webhook could not be reached, as opposed to having refused.
    pub fn is_webhook_down(&self) -> bool {
        self.code >= 500
            && ["failed calling webhook", "conversion webhook"]
                .iter()
                .any(|text| self.message.contains(text))
    }

    /// The server reports a manifest that does not fit its schema as its own fault, with a 500.
    pub fn is_schema_mismatch(&self) -> bool {
        self.message.contains("failed to create typed") || self.is_version_mismatch()
    }

    /// The caller lacks a right, as opposed to admission having refused.
    pub fn is_by_authorizer(&self) -> bool {
        self.code == 403
            && (self.message.contains("\" cannot ") || self.message.contains("attempting to grant"))
    }

    /// The object was refused for what it holds.
    pub fn is_about_content(&self) -> bool {
        matches!(self.code, 400 | 422) || self.is_schema_mismatch()
    }

    /// An apply fails this way if the object does not fit the schema of an API version in which some manager wrote it.
    pub fn is_version_mismatch(&self) -> bool {
        let says = |text: &str| self.message.contains(text);
        self.code == 500
            && !says("failed to create typed")
            && !self.is_webhook_down()
            && (says("field not declared in schema") || says(": expected "))
    }
}

impl From<kube::core::Status> for Error {
    fn from(status: kube::core::Status) -> Self {
        Self::Api(Box::new(Status {
            code: status.code,
            reason: status.reason,
            message: status.message,
            ..Status::default()
        }))
    }
}

impl From<kube::core::request::Error> for Error {
    fn from(error: kube::core::request::Error) -> Self {
        Self::Protocol(error.to_string())
    }
}

impl Error {
    pub fn status(&self) -> Option<&Status> {
        if let Self::Api(status) = self {
            Some(status)
        } else {
            None
        }
    }

    pub fn code(&self) -> Option<u16> {
        self.status().map(|status| status.code)
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// The server refused for a reason that waiting will not change.
    pub fn is_refusal(&self) -> bool {
        self.status().is_some_and(|status| {
            (status.code < 500 && status.code != 429) || status.is_schema_mismatch()
        })
    }
}

/// An error's causes on one line, outermost first, without the layers that only say "client error".
pub(super) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut texts: Vec<String> = Vec::new();
    for text in std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string)
    {
        if !text.starts_with("client error")
            && !texts.last().is_some_and(|last| last.contains(&text))
        {
            texts.push(text);
        }
    }
    texts.join(": ")
}
