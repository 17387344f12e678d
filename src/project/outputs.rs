//! The values that stacks take from each other's objects: as they are, and as they will be.

use super::{
    file::{Output, OutputValues, Stack},
    site::Site,
};
use crate::{
    cluster::{Resource, Stop},
    deploy::{Action, Outcome},
    manifest::{
        GroupKind, Json, MUTATION, Object, ObjectId, Origin, Provenance, is_builtin, sensitive,
    },
    plan::secrecy,
};
use anyhow::{Context, Result, anyhow, bail};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;
use std::{borrow::Cow, sync::Arc, time::Duration};

const POLL: Duration = Duration::from_millis(250);

/// What is known of the object that an output is of, beside its live state.
#[derive(Default)]
pub struct Prospect {
    /// What its manifest gives the field, if that is sure to be written as it is.
    pub written: Option<Value>,
    /// What the preview of its stack would do to it. `None` before that preview.
    pub action: Option<Action>,
    /// Whether its stack is itself known only after apply.
    pub is_unknown: bool,
}

pub enum Foreseen {
    Known(OutputValues),
    /// With what it waits for.
    Unknown(String),
}

impl Output {
    /// The group may be left out.
    fn is_of_kind(&self, group: &str, kind: &str) -> bool {
        kind.eq_ignore_ascii_case(&self.kind.kind)
            && (self.kind.group.is_empty() || self.kind.group == group)
    }

    pub fn is_of(&self, id: &ObjectId, default_namespace: &str) -> bool {
        let is_there = id.namespace == self.namespace
            || (id.namespace.is_empty() && self.namespace == default_namespace);
        self.is_of_kind(&id.group, &id.kind)
            && id.name == self.name
            && id.cluster.is_home()
            && is_there
    }

    /// A Secret's key is given as text, and is masked from here on.
    fn select(&self, object: &Value) -> Result<Option<Value>> {
        let mut found = self.path.select(object);
        if found.len() > 1 {
            bail!("{self} selects {} values; it must select one", found.len());
        }
        let Some(mut value) = found
            .pop()
            .map(Cow::into_owned)
            .filter(|value| !value.is_null())
        else {
            return Ok(None);
        };
        let is_secret = object.id().is_secret() && !self.path.starts_with(&["metadata"]);
        if is_secret
            && let Ok(Ok(text)) = STANDARD.decode(value.text()).map(String::from_utf8)
            && self.path.starts_with(&["data"])
            && value.is_string()
        {
            value = text.into();
        }
        let is_from_secret = |pointer: &String| {
            self.path.reaches(object, pointer)
                || self
                    .path
                    .locate(object)
                    .iter()
                    .any(|own| pointer.starts_with(own))
        };
        if is_secret || secrecy::suspect_fields(object).iter().any(is_from_secret) {
            sensitive::register_decrypted(&value);
        }
        Ok(Some(value))
    }

    /// What a manifest gives the field, unless that is new in each render or waits for a mutation.
    pub fn written_in(
        &self,
        body: &Value,
        origin: Option<&Origin>,
        provenance: &Provenance,
    ) -> Option<Value> {
        let mut body = provenance
            .repeatable(origin, body.name())
            .unwrap_or(body)
            .clone();
        if body.annotation(MUTATION).is_some() || self.path.is_under_status() {
            return None;
        }
        if body.id().is_secret() {
            for (key, value) in body.take_at(&["stringData"]).unwrap_or_default().entries() {
                body.put(
                    &["data", key],
                    value.as_str().map(|text| STANDARD.encode(text)),
                );
            }
        }
        self.select(&body).ok()?.filter(|value| value != "")
    }

    pub fn action_in(&self, outcomes: &[Outcome], default_namespace: &str) -> Action {
        let own = outcomes
            .iter()
            .find(|outcome| self.is_of(&outcome.id, default_namespace));
        own.and_then(|outcome| outcome.action)
            .unwrap_or(Action::Unchanged)
    }

    fn resource(&self, site: &Site) -> Option<Arc<Resource>> {
        let catalog = site.home.catalog();
        let named = catalog
            .preferred()
            .filter(|own| self.is_of_kind(&own.group, &own.kind));
        named
            .min_by_key(|own| (!own.group.is_empty(), !is_builtin(&own.group)))
            .cloned()
    }

    /// The error is why it cannot be read, and the inner one why it has no value yet.
    async fn live(&self, site: &Site<'_>) -> Result<Result<Value, String>> {
        let Some(resource) = self.resource(site) else {
            return Ok(Err(site.home.catalog().why_not(
                &GroupKind::new(&self.kind.group, &self.kind.kind),
                None,
            )));
        };
        let namespace = if resource.namespaced {
            &self.namespace
        } else {
            ""
        };
        let id = ObjectId::new(&resource.group, &resource.kind, namespace, &self.name);
        let Some(object) = site
            .home
            .cluster
            .get(&resource, &id)
            .await
            .with_context(|| format!("cannot read {id}"))?
        else {
            return Ok(Err(format!("{id} does not exist")));
        };
        sensitive::register_secret(&object);
        Ok(self.select(&object)?.ok_or_else(|| {
            format!(
                "{self} selects nothing: {}",
                self.path.explain_miss(&object)
            )
        }))
    }
}

/// Each with its stack's position, and its key.
fn taken<'a>(
    site: &Site<'a>,
    stack: &'a Stack,
) -> impl Iterator<Item = (usize, &'a (String, String), &'a Output)> {
    let environment = site.environment;
    stack.takes.iter().filter_map(move |key| {
        let position = environment.position(&key.0)?;
        Some((
            position,
            key,
            environment.stacks[position].outputs.get(&key.1)?,
        ))
    })
}

pub async fn foresee(
    site: &Site<'_>,
    stack: &Stack,
    prospect_of: impl Fn(usize, &Output) -> Prospect,
) -> Result<Foreseen> {
    let mut values = OutputValues::new();
    for (position, key, output) in taken(site, stack) {
        let Prospect {
            written,
            action,
            is_unknown,
        } = prospect_of(position, output);
        let (source, name) = key;
        let live = output
            .live(site)
            .await
            .with_context(|| format!("output {name} of {source}"))?;
        let value = match (action, &live) {
            _ if is_unknown => None,
            (None | Some(Action::Unchanged | Action::Ignored), Ok(live)) => Some(live.clone()),
            (Some(Action::Configured), Ok(live))
                if written.is_none() && !output.path.is_under_status() =>
            {
                Some(live.clone())
            }
            _ => written,
        };
        match (value, live) {
            (Some(value), _) => _ = values.insert(key.clone(), value),
            (None, Err(why)) if !site.setup.selects(&site.stacks()[position].set) => {
                bail!("output {name} of {source}: {why}; apply stack {source} first")
            }
            // Nothing that this run does will bring it.
            (None, Err(why))
                if action == Some(Action::Unchanged)
                    && !is_unknown
                    && why.contains("selects nothing")
                    && !output.path.is_under_status() =>
            {
                bail!("output {name} of {source}: {why}")
            }
            (None, _) => {
                return Ok(Foreseen::Unknown(format!(
                    "it uses the output {name} of {source}"
                )));
            }
        }
    }
    Ok(Foreseen::Known(values))
}

/// Their stacks are ready. A controller may fill a field in some time after that.
pub async fn read(
    site: &Site<'_>,
    stack: &Stack,
    stop: &Stop,
    on_waiting: impl Fn(&str),
) -> Result<OutputValues> {
    let mut values = OutputValues::new();
    for (_, key, output) in taken(site, stack) {
        let (title, mut is_first) = (format!("output {} of {}", key.1, key.0), true);
        loop {
            let why = match stop
                .or_fail(output.live(site))
                .await
                .with_context(|| title.clone())?
            {
                Ok(value) => {
                    values.insert(key.clone(), value);
                    break;
                }
                Err(why) => why,
            };
            if std::mem::take(&mut is_first) {
                on_waiting(&format!("waiting for {title}: {why}"));
            }
            let pause = async {
                tokio::time::sleep(POLL).await;
                if output.resource(site).is_none() {
                    let _ = site.home.refresh().await;
                }
            };
            stop.unless(pause)
                .await
                .map_err(|stopped| anyhow!("{stopped} waiting for {title}: {why}"))?;
        }
    }
    Ok(values)
}
