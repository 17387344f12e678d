//! Whether one container runs on what a source holds now. Pure: it sees only digests and times.

use super::{
    baseline::{Comparison, History},
    mount::{Mount, Rotation},
    pod::{Container, Pod, Start},
    source::{Source, deleted_hash},
    staleness::{Certainty, Change, Staleness, State},
    usage::{Use, Via},
};
use crate::manifest::duration::between;
use jiff::{SignedDuration, Timestamp};
use std::time::Duration;

/// A pod that starts this soon after its marker was made is taken to have read what the marker records.
const ROLLOUT: SignedDuration = SignedDuration::from_mins(5);

/// How long a kubelet may take to bring a volume up to date.
const REFRESH: SignedDuration = SignedDuration::from_mins(2);

/// One container's use of one source.
pub struct UsageCheck<'a> {
    pub pod: &'a Pod,
    pub usage: &'a Use,
    pub container: &'a Container,
    /// `None` if it does not exist.
    pub source: Option<&'a Source>,
    pub is_opted_in: bool,
    /// How far the node's clock may be from the API server's.
    pub tolerance: Duration,
    pub now: Timestamp,
}

impl<'a> UsageCheck<'a> {
    /// When the container read the source.
    pub fn start(&self) -> &'a Start {
        // A container that restarts is given the pod's mount again, and an immutable one was never updated.
        if self.container.has_restarted && self.is_frozen_volume() {
            &self.pod.mounted
        } else if self.has_started_on_old_files() {
            &self.pod.admitted
        } else {
            &self.container.start
        }
    }

    /// A container that starts well after its pod, as behind a slow pull, finds the volume as it was mounted.
    fn has_started_on_old_files(&self) -> bool {
        let (admitted, started) = (self.pod.admitted.at, self.container.start.at);
        let Some(source) = self
            .source
            .filter(|_| matches!(self.usage.via, Via::Volume | Via::SubPath))
        else {
            return false;
        };
        // A pod waits for a source that does not exist yet.
        let mounted = source
            .created
            .map_or(admitted, |created| created.max(admitted));
        let is_between = |written| {
            self.is_clearly_after(written, mounted)
                && written <= started
                && started.duration_since(written) < REFRESH
        };
        source.written(&self.usage.keys).is_some_and(is_between)
    }

    fn files(&self) -> String {
        let written = self
            .source
            .and_then(|source| source.written(&self.usage.keys));
        if written.is_some_and(|written| self.now.duration_since(written) < REFRESH) {
            format!("the new files are on their way to {}", self.usage.container)
        } else {
            format!("{} has the new files", self.usage.container)
        }
    }

    fn is_frozen_volume(&self) -> bool {
        matches!(self.usage.via, Via::Volume | Via::SubPath)
            && self.source.is_some_and(|source| source.immutable)
    }

    /// For a ConfigMap or a Secret. `None` if there is nothing to say.
    pub fn judge(&self, history: Option<&History>) -> Option<Staleness> {
        if let Some(history) = history
            && let Some(comparison) = history.compare(self.start(), &self.usage.keys)
        {
            if matches!(comparison, Comparison::Same(_)) && self.may_be_cached(history) {
                let evidence = "it is immutable and was replaced while in use, so the node may have given the old data; give it a new name";
                return Some(Staleness::certain(State::Unknown, evidence));
            }
            let changed = Timestamp::from_second(history.changed()).unwrap_or(self.now);
            return Some(self.by_baseline(comparison, &between(changed, self.now)));
        }
        if let Some(source) = self.source {
            return Some(self.by_marker_and_times(source));
        }
        let (record, _) = self.pod.markers.record_of(&self.usage.source)?;
        let evidence = "it has been deleted since the last reload, at an unknown time";
        (record.hash != deleted_hash()).then(|| Staleness::certain(State::Unknown, evidence))
    }

    /// A kubelet keeps an immutable source for as long as any pod on its node uses that name.
    fn may_be_cached(&self, history: &History) -> bool {
        let created = self
            .source
            .filter(|source| source.immutable)
            .and_then(|source| source.created);
        created.is_some_and(|created| history.was_in_use_before(created.as_second()))
    }

    fn by_baseline(&self, comparison: Comparison, age: &str) -> Staleness {
        let (certainty, change, what) = match comparison {
            Comparison::Same(certainty) => {
                return Staleness::new(State::Current, certainty, "it started with this data");
            }
            Comparison::Differs(certainty, change @ (Change::Edited | Change::Replaced)) => {
                (certainty, change, "changed after the pod started".into())
            }
            Comparison::Differs(certainty, change @ Change::Created) => {
                (certainty, change, "created after the pod started".into())
            }
            Comparison::Differs(certainty, change @ Change::Deleted) => {
                (certainty, change, "deleted after the pod started".into())
            }
            Comparison::Returned => (
                Certainty::Likely,
                Change::Edited,
                format!("changed back {age} ago, after the start"),
            ),
            Comparison::Replaced => (
                Certainty::Likely,
                Change::Replaced,
                format!("recreated {age} ago, after the pod started"),
            ),
        };
        self.outdated(certainty, change, &what)
    }

    fn by_marker_and_times(&self, source: &Source) -> Staleness {
        let (keys, started) = (&self.usage.keys, self.start().at);
        let record = self.pod.markers.record_of(&self.usage.source);
        let is_same = record
            .as_ref()
            .and_then(|(record, _)| record.is_same(source, keys));
        let stamped = record.and_then(|(_, at)| at);
        let is_from_stamp = stamped.is_some_and(|stamped| {
            started.duration_since(stamped) <= ROLLOUT
                && self
                    .pod
                    .markers
                    .restarted_at
                    .is_none_or(|time| time.as_second() < stamped.as_second())
        });
        let written = source.written(keys);
        let is_recreated = source
            .created
            .is_some_and(|created| self.is_clearly_after(created, started));
        let changed = if is_recreated {
            written.max(source.created)
        } else {
            written
        };
        let differs = is_same == Some(false);
        let changed = changed.filter(|changed| {
            self.is_clearly_after(*changed, started) || (differs && *changed > started)
        });
        if is_same == Some(true) {
            return Staleness::new(
                State::Current,
                Certainty::when(changed.is_none() || is_from_stamp),
                "the pod's marker matches",
            );
        }
        if let Some(changed) = changed {
            let what = match (is_recreated, keys.as_slice()) {
                (true, _) => "created".to_owned(),
                (_, [key]) => format!("key {key} written"),
                _ => "written".to_owned(),
            };
            let marker = if differs {
                "the pod's marker differs: "
            } else {
                ""
            };
            let certainty =
                Certainty::when(differs && (is_from_stamp || source.is_time_exact(keys)));
            return self.outdated(
                certainty,
                Change::Edited,
                &format!("{marker}{}", self.timing(&what, changed)),
            );
        }
        // A differing marker with no write since it was made means that a key was removed, which leaves no time.
        if let Some(stamped) = stamped
            && differs
            && written.is_none_or(|written| written.as_second() <= stamped.as_second())
        {
            let what = "the pod's marker differs, as it does when a key is removed";
            if self.is_clearly_after(started, stamped) {
                return Staleness::certain(State::Unknown, &format!("{what}, at an unknown time"));
            }
            return self.outdated(Certainty::Likely, Change::Edited, what);
        }
        if source.consumed(keys).any(|key| key.written.is_none()) {
            return Staleness::certain(
                State::Unknown,
                "managedFields do not say when it was written, and no baseline does",
            );
        }
        Staleness::new(
            State::Current,
            Certainty::Likely,
            "started after the last write",
        )
    }

    /// For a SecretProviderClass. Only this one mount counts, since a provider may give each pod versions of its own.
    pub fn judge_mount(&self, mount: Option<&Mount>) -> Staleness {
        let Some(mount) = mount else {
            return Staleness::certain(State::Unknown, "the driver reports no mount for the pod");
        };
        let start = self.start();
        let rotated = match mount.rotation {
            Rotation::Seen(time) if start.precedes(time.as_second(), mount.version) => time,
            Rotation::Written(time) if self.is_clearly_after(time, start.at) => time,
            // That may have been the first filling of the status, or a rotation just after the start.
            Rotation::Written(time) if time >= start.at => {
                return Staleness::new(
                    State::Current,
                    Certainty::Likely,
                    "not rotated since the pod started",
                );
            }
            _ => return Staleness::certain(State::Current, "not rotated since the pod started"),
        };
        self.outdated(
            Certainty::Certain,
            Change::Edited,
            &self.timing("rotated", rotated),
        )
    }

    fn is_clearly_after(&self, time: Timestamp, earlier: Timestamp) -> bool {
        time.duration_since(earlier).as_secs_f64() > self.tolerance.as_secs_f64()
    }

    fn timing(&self, what: &str, time: Timestamp) -> String {
        format!(
            "{what} {} ago, {} after the start",
            between(time, self.now),
            between(self.start().at, time)
        )
    }

    /// The container saw an older version. What that means depends on how it reads the source.
    fn outdated(&self, certainty: Certainty, change: Change, what: &str) -> Staleness {
        let name = &self.usage.container;
        let (state, consequence) = match self.usage.via {
            Via::Annotation => (State::Stale, "a Reloader annotation names it".into()),
            _ if self.container.is_done => (
                State::Stale,
                format!("init container {name} has already run"),
            ),
            Via::Env => (State::Stale, format!("{name} has it in its environment")),
            Via::SubPath => (State::Stale, format!("{name} mounts it with subPath")),
            Via::Volume if self.is_frozen_volume() => (
                State::Stale,
                "the mount of an immutable source never updates".into(),
            ),
            Via::Volume if self.is_opted_in => (
                State::Stale,
                format!("{}, but it has not restarted", self.files()),
            ),
            Via::Volume => (
                State::Refreshed,
                format!("{}, and might not have read them", self.files()),
            ),
        };
        Staleness {
            change: Some(change),
            ..Staleness::new(state, certainty, &format!("{what}; {consequence}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reload::{
        keys::Keys,
        marker::{LAST_RELOADED, OWN},
    };
    use serde_json::{Value, json};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn source(data: Value, written: i64) -> Source {
        let keys = data.as_object().unwrap().keys();
        let fields: Value = keys.map(|key| (format!("f:{key}"), json!({}))).collect();
        let writer = json!({"time": at(written), "fieldsV1": {"f:data": fields}});
        Source::read(
            &json!({"data": data, "metadata": {"managedFields": [writer]}}),
            &Keys::default(),
        )
    }

    fn judge(container: &Value, annotations: &Value, started: i64, source: &Source) -> Staleness {
        let pod = Pod::read(&json!({
            "metadata": {"annotations": annotations},
            "spec": {"containers": [container]},
            "status": {"containerStatuses": [{"state": {"running": {"startedAt": at(started)}}}]},
        }));
        let pod = &pod.unwrap();
        let usage_check = UsageCheck {
            pod,
            usage: &pod.uses[0],
            container: &pod.containers[0],
            source: Some(source),
            is_opted_in: false,
            tolerance: Duration::from_secs(2),
            now: at(1000),
        };
        usage_check.judge(None).unwrap()
    }

    #[test]
    fn times_alone_are_likely_and_allow_for_clocks() {
        let all = json!({"envFrom": [{"configMapRef": {"name": "c"}}]});
        for (written, expected) in [(102, State::Current), (103, State::Stale)] {
            let staleness = judge(&all, &json!({}), 100, &source(json!({"a": "1"}), written));
            assert_eq!(
                (staleness.state, staleness.certainty),
                (expected, Certainty::Likely)
            );
        }
    }

    #[test]
    fn markers_overrule_a_late_time_but_not_a_later_start() {
        let one = json!({"env": [{"valueFrom": {"configMapKeyRef": {"name": "c", "key": "a"}}}]});
        let all = json!({"envFrom": [{"configMapRef": {"name": "c"}}]});
        let old = source(json!({"a": "1", "b": "1"}), 50);
        let record = json!({"hash": old.marker_hash(), "keys": ["a"], "digest": old.plain_digest(&["a".into()])});
        let format_1 = json!({OWN: json!({"version": 1, "at": at(100), "sources": {"configmap/c": record}}).to_string()});
        let theirs = json!({LAST_RELOADED: json!({"type": "CONFIGMAP", "name": "c", "hash": old.marker_hash(), "observedAt": 100}).to_string()});
        let rewritten = source(json!({"a": "1", "b": "1"}), 200);
        let unused_changed = source(json!({"a": "1", "b": "2"}), 200);
        let used_changed = source(json!({"a": "2", "b": "1"}), 200);
        let shrunk = source(json!({"a": "1"}), 50);
        let cases = [
            (&one, &format_1, 100, &unused_changed, State::Current),
            (&one, &format_1, 100, &used_changed, State::Stale),
            (&one, &format_1, 300, &used_changed, State::Current),
            (&all, &theirs, 100, &rewritten, State::Current),
            (&all, &theirs, 100, &shrunk, State::Stale),
            (&all, &theirs, 300, &shrunk, State::Unknown),
        ];
        for (number, (container, markers, started, source, expected)) in
            cases.into_iter().enumerate()
        {
            assert_eq!(
                judge(container, markers, started, source).state,
                expected,
                "case {number}"
            );
        }
    }
}
