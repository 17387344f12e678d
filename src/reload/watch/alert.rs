//! A message to a chat for each restart, as Reloader's `ALERT_` variables ask.

use crate::{cluster::Webhook, reload::restart::Restart};
use serde_json::json;

#[derive(Clone, Copy)]
enum Sink {
    Slack,
    /// Teams and Google Chat.
    JsonText,
    Plain,
}

pub struct Alerts {
    webhook: Webhook,
    sink: Sink,
    preface: Option<String>,
}

impl Alerts {
    /// `variable` gives an environment variable that is set and not empty.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        if variable("ALERT_ON_RELOAD")? != "true" {
            return None;
        }
        let Some(url) = variable("ALERT_WEBHOOK_URL") else {
            tracing::warn!("ALERT_ON_RELOAD is set without ALERT_WEBHOOK_URL, so no alert is sent");
            return None;
        };
        Some(Self {
            webhook: Webhook {
                url,
                proxy: variable("ALERT_WEBHOOK_PROXY"),
            },
            sink: match variable("ALERT_SINK")
                .unwrap_or_default()
                .to_lowercase()
                .as_str()
            {
                "slack" => Sink::Slack,
                "teams" | "gchat" => Sink::JsonText,
                _ => Sink::Plain,
            },
            preface: variable("ALERT_ADDITIONAL_INFO"),
        })
    }

    /// Returns at once, so that a slow chat delays no restart.
    pub fn send(&self, restart: &Restart) {
        let (content_type, body) = self.message(restart);
        let webhook = self.webhook.clone();
        tokio::spawn(async move {
            if let Err(why) = webhook.post(content_type, body).await {
                tracing::warn!("an alert was not delivered: {why}");
            }
        });
    }

    fn message(&self, restart: &Restart) -> (&'static str, String) {
        let bold = |text: &str| match self.sink {
            Sink::Plain => text.to_owned(),
            Sink::Slack | Sink::JsonText => format!("*{text}*"),
        };
        let causes: Vec<String> = restart
            .causes
            .iter()
            .map(|name| format!("{} {}", name.kind.kind(), bold(&name.name)))
            .collect();
        let id = &restart.id;
        let mut text = format!(
            "Restarted {} {} in namespace {} because {} changed",
            id.kind,
            bold(&id.name),
            bold(&id.namespace),
            causes.join(" and ")
        );
        if let Some(preface) = &self.preface {
            text = format!("{preface} : {text}");
        }
        match self.sink {
            Sink::Slack => {
                let attachment = json!({"color": "good", "author_name": "kstack", "text": text});
                (
                    "application/json",
                    json!({"attachments": [attachment]}).to_string(),
                )
            }
            Sink::JsonText => ("application/json", json!({"text": text}).to_string()),
            Sink::Plain => ("text/plain", text),
        }
    }
}
