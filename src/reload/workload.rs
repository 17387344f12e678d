//! A workload, reduced to what bears on reloading.

use super::{
    keys::{Keys, ROLLOUT_STRATEGY},
    lint,
    marker::{Markers, Stamp},
    pause::{self, Pause},
    pod::{Pod, ReplicaSet, deployment_revision},
    rules::{Rule, Rules},
    source::{Flags, SourceName, salted_hash, version_of},
    usage::{self, Use},
};
use crate::{
    manifest::{BASELINE, GroupKind, Json, Object, ObjectId, RESTART_PENDING, pod, text::to_json},
    readiness::{Readiness, judge},
};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::BTreeSet;

/// Each kind's group, name and kubectl abbreviation.
pub const KINDS: [(&str, &str, &str); 6] = [
    ("apps", "Deployment", "deploy"),
    ("apps", "StatefulSet", "sts"),
    ("apps", "DaemonSet", "ds"),
    ("argoproj.io", "Rollout", "ro"),
    ("batch", "CronJob", "cj"),
    ("batch", "Job", "job"),
];

pub fn kinds() -> impl Iterator<Item = GroupKind> {
    KINDS
        .into_iter()
        .map(|(group, kind, _)| GroupKind::new(group, kind))
}

/// Whether it is of a kind that can be restarted.
pub fn is_workload(id: &ObjectId) -> bool {
    KINDS.iter().any(|(group, kind, _)| id.is(group, kind))
}

/// Whether it runs to completion, so that a restart means running it again.
pub fn is_batch(id: &ObjectId) -> bool {
    id.group == "batch"
}

/// How far the rollout of its template has come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    /// Its controller has not seen the last change, so its status does not tell old pods from new.
    Unseen,
    Rolling,
    Failed(String),
    /// As far as it will go.
    #[default]
    Done,
}

/// How the pods of the present template are recognised.
#[derive(Clone, Debug, Default)]
enum Revision {
    #[default]
    Any,
    /// By their ReplicaSet's number.
    Numbered(u64),
    Labelled(String),
    /// A Rollout is replacing the pods that were made before this time.
    Since(Timestamp),
    /// It is paused, and has made none.
    Unmade,
}

/// Also stands for a bare pod, or for an operator's object that has pods. Those have only an identity.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub id: ObjectId,
    pub uid: String,
    pub version: u64,
    /// For a Job, the CronJob that made it, which stands for it.
    pub cron_job: Option<ObjectId>,
    /// For a Rollout with `workloadRef`, the Deployment whose template it runs.
    pub lender: Option<ObjectId>,
    pub rules: Rules,
    pub uses: Vec<Use>,
    /// The sources that Reloader counts as referenced.
    referenced: Vec<SourceName>,
    pub selector: String,
    /// Changes with whatever replaces its pods.
    pub template_digest: String,
    /// Whether its spec is still the one that it was created with.
    pub is_as_created: bool,
    pub markers: Markers,
    /// As stored.
    pub baseline: String,
    /// The sources that an apply has meant to restart it for.
    pub pending: BTreeSet<SourceName>,
    revision: Revision,
    pub progress: Progress,
    pub is_scaled_to_zero: bool,
    pub has_readiness_probe: bool,
    /// Whether a new template leaves some or all pods as they are.
    pub is_held_back: bool,
    /// A Job that will start no more pods.
    pub is_finished: bool,
    has_bad_pause_period: bool,
    pub pause: Option<Pause>,
    /// Whether a restart marks the template, and so the pods that come of it.
    marks_its_pods: bool,
    pub lints: Vec<String>,
}

impl Workload {
    pub fn read(object: &Value, keys: &Keys) -> Self {
        let template = pod::template(object).unwrap_or(&Value::Null);
        let mut markers = Markers::read(template);
        if restarts_in_place(object) {
            markers.own = Stamp::of(object).or(markers.own);
        }
        Self {
            id: object.id(),
            uid: object.uid().into(),
            version: version_of(object),
            cron_job: object
                .controller_id()
                .filter(|owner| owner.is("batch", "CronJob")),
            lender: lender(object),
            rules: Rules::read(object, template, keys),
            uses: usage::uses(&template["spec"]),
            referenced: usage::targets(&template["spec"]).into_keys().collect(),
            selector: pod::selector_text(&object["spec"]["selector"]).unwrap_or_default(),
            template_digest: template_digest(template, &object["spec"]["restartAt"]),
            is_as_created: object.generation() == Some(1),
            markers,
            baseline: object.annotation(BASELINE).unwrap_or_default().into(),
            pending: pending_restarts(object),
            revision: revision(object),
            progress: progress(object),
            is_scaled_to_zero: object["spec"]["replicas"] == 0,
            has_readiness_probe: pod::has_readiness_probe(object),
            is_held_back: inertia(object).is_some(),
            is_finished: object.kind() == "Job"
                && (object.has_condition("Complete") || object.has_condition("Failed")),
            has_bad_pause_period: pause::period(object, keys).is_some_and(|period| period.is_err()),
            pause: Pause::of(object, keys),
            marks_its_pods: object.group() == "apps"
                || (object.kind() == "Rollout" && !restarts_in_place(object)),
            lints: lint::of_workload(object, template, keys),
        }
    }

    pub fn unmanaged(id: &ObjectId) -> Self {
        Self {
            id: id.clone(),
            ..Self::default()
        }
    }

    pub fn borrow_template(&mut self, lender: &Self) {
        self.rules.inherit(&lender.rules);
        self.uses.clone_from(&lender.uses);
        self.referenced.clone_from(&lender.referenced);
    }

    pub fn rule(&self, source: &SourceName, flags: Flags, auto_reload_all: bool) -> Rule {
        let is_referenced = self.referenced.contains(source);
        match self
            .rules
            .decide(source, flags, is_referenced, auto_reload_all)
        {
            rule if rule.reloads() && self.has_bad_pause_period => Rule::NotOptedIn,
            rule => rule,
        }
    }

    pub fn uses_of<'a>(&'a self, source: &'a SourceName) -> impl Iterator<Item = &'a Use> {
        self.uses
            .iter()
            .filter(move |usage| usage.source == *source)
    }

    /// Whether it consumes the source or names it.
    pub fn involves(&self, source: &SourceName) -> bool {
        self.uses_of(source).next().is_some() || self.rules.names(source)
    }

    /// The keys of a source that any container consumes. Empty means all.
    pub fn keys_of(&self, source: &SourceName) -> Vec<String> {
        usage::union(self.uses_of(source).map(|usage| &usage.keys))
    }

    /// The sources that it consumes or names exactly.
    pub fn known_sources(&self) -> BTreeSet<SourceName> {
        let named = self
            .rules
            .patterns()
            .filter_map(|(kind, pattern)| Some(SourceName::new(kind, pattern.exact_name()?)));
        self.uses
            .iter()
            .map(|usage| usage.source.clone())
            .chain(named)
            .collect()
    }

    /// Whether there may be more than those.
    pub fn has_wildcards(&self) -> bool {
        self.rules
            .patterns()
            .any(|(_, pattern)| pattern.exact_name().is_none())
    }

    /// Whether the pod is from an earlier template, so that another restart would do nothing more for it.
    pub fn has_superseded(&self, pod: &Pod, set: Option<&ReplicaSet>) -> bool {
        let is_earlier = match &self.revision {
            Revision::Any => false,
            Revision::Numbered(number) => set
                .and_then(|set| set.revision)
                .is_some_and(|own| own < *number),
            Revision::Labelled(label) => pod.revision.as_ref().is_some_and(|own| own != label),
            Revision::Since(time) => pod.mounted.pod_created <= *time,
            Revision::Unmade => true,
        };
        // The markers tell at once, where the status first needs its controller.
        is_earlier || (self.marks_its_pods && !self.markers.is_same_restart(&pod.markers))
    }
}

pub fn pending_restarts(object: &Value) -> BTreeSet<SourceName> {
    let names = object.annotation(RESTART_PENDING).unwrap_or_default();
    names.split(',').filter_map(SourceName::parse).collect()
}

pub fn template_digest(template: &Value, restart_at: &Value) -> String {
    salted_hash("", to_json(&(template, restart_at)).as_bytes(), 12)
}

/// A Rollout without a template of its own has no other way.
pub fn restarts_in_place(object: &Value) -> bool {
    object.kind() == "Rollout"
        && (object.annotation(ROLLOUT_STRATEGY) == Some("restart") || lender(object).is_some())
}

fn lender(object: &Value) -> Option<ObjectId> {
    let reference = &object["spec"]["workloadRef"];
    let name = reference["name"].as_str()?;
    Some(ObjectId::new(
        reference.group(),
        reference.kind(),
        object.namespace(),
        name,
    ))
}

fn revision(object: &Value) -> Revision {
    let (spec, status) = (&object["spec"], &object["status"]);
    let labelled =
        |label: Option<&str>| label.map_or(Revision::Any, |label| Revision::Labelled(label.into()));
    match object.kind() {
        "Deployment"
            if spec["paused"] == true
                && status["replicas"].is_number()
                && status["updatedReplicas"].is_null() =>
        {
            Revision::Unmade
        }
        "Deployment" => deployment_revision(object).map_or(Revision::Any, Revision::Numbered),
        "StatefulSet" => labelled(status["updateRevision"].as_str()),
        // After a rollback, up-to-date pods can have an older generation.
        "DaemonSet"
            if status["updatedNumberScheduled"].as_u64()
                < status["desiredNumberScheduled"].as_u64() =>
        {
            labelled(object.annotation("deprecated.daemonset.template.generation"))
        }
        "Rollout" => match spec["restartAt"].time() {
            Some(asked) if status["restartedAt"].time() < Some(asked) => Revision::Since(asked),
            _ => labelled(status["currentPodHash"].as_str()),
        },
        _ => Revision::Any,
    }
}

fn progress(object: &Value) -> Progress {
    // The time bears only on the verdicts of pods.
    match judge(object, Timestamp::UNIX_EPOCH) {
        verdict if verdict.is_unseen() => Progress::Unseen,
        Readiness::Failed(why) => Progress::Failed(why),
        verdict if verdict.is_unready() => Progress::Rolling,
        _ => Progress::Done,
    }
}

/// Why a new template leaves some or all pods as they are.
pub fn inertia(object: &Value) -> Option<String> {
    let strategy = &object["spec"]["updateStrategy"];
    if object["spec"]["paused"] == true {
        return Some("it is paused, so no pod restarts until it is resumed".into());
    }
    if strategy["type"] == "OnDelete" {
        return Some(
            "its update strategy is OnDelete, so no pod restarts until it is deleted".into(),
        );
    }
    let partition = strategy["rollingUpdate"]["partition"]
        .as_i64()
        .filter(|partition| *partition > 0)?;
    Some(format!(
        "it has a partition, so pods below ordinal {partition} do not restart"
    ))
}
