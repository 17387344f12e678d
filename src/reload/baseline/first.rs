//! The baseline that a workload is created with, which saves a second write.

use super::{Baseline, History, Look, epoch::FIRST_TEMPLATE};
use crate::{
    manifest::{Object, ObjectId, pod},
    reload::{
        assess::DEFAULT_TOLERANCE,
        keys::Keys,
        rules::Rule,
        source::{Source, SourceName},
        workload::{Workload, is_batch, is_workload},
    },
};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};

/// The sources that one apply has written in one cluster.
#[derive(Default)]
pub struct FirstBaselines {
    /// Each with the time at which the server gave it back.
    written: HashMap<ObjectId, (Source, Timestamp)>,
    keys: Keys,
}

impl FirstBaselines {
    pub fn note_written(&mut self, object: &Value, now: Timestamp) {
        let id = object.id();
        if SourceName::of(&id).is_some_and(|name| !name.is_class()) {
            self.written
                .insert(id, (Source::read(object, &self.keys), now));
        }
    }

    /// The annotation's text. `None` if no baseline is due, or if it takes a source that the apply has not written.
    pub fn of(&self, manifest: &Value) -> Option<String> {
        let id = manifest.id();
        if !is_workload(&id) || is_batch(&id) || pod::template(manifest).is_none() {
            return None;
        }
        let workload = Workload::read(manifest, &self.keys);
        if workload.is_scaled_to_zero || workload.has_wildcards() {
            return None;
        }
        let mut baseline = Baseline::default();
        for name in workload.known_sources() {
            if name.is_class() {
                continue;
            }
            let (source, seen) = self.written.get(&name.id(&id.namespace))?;
            if workload.rule(&name, source.flags, false) == Rule::Ignored {
                continue;
            }
            let all_keys = Vec::new();
            let mut views = BTreeSet::from_iter(workload.uses_of(&name).map(|usage| &usage.keys));
            if views.is_empty() {
                views.insert(&all_keys);
            }
            let look = Look {
                source: Some(source),
                views,
                starts: Vec::new(),
                at: *seen,
                template_digest: FIRST_TEMPLATE,
                is_as_created: true,
                awaits_pods: true,
            };
            // A new workload may adopt the pods that a deleted one has left, and those may have read older data.
            let written = look.written().unwrap_or(seen.as_second());
            let trusted_since = written - DEFAULT_TOLERANCE.as_secs() as i64;
            let history = History::begin(&look, trusted_since);
            baseline.0.insert(name, history);
        }
        baseline.text().filter(|_| !baseline.0.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        manifest::pod::SourceKind,
        reload::{baseline::Comparison, pod::Start},
    };
    use serde_json::json;

    const NOW: i64 = 1_700_000_000;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(NOW + second).unwrap()
    }

    fn consumer(sources: &[&str]) -> Value {
        let each = sources
            .iter()
            .map(|name| json!({"configMapRef": {"name": name}}));
        let pod = json!({"containers": [{"name": "main", "envFrom": Value::from_iter(each)}]});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"}, "spec": {"template": {"spec": pod}}})
    }

    fn after_writing(name: &str) -> FirstBaselines {
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"k": "v"}});
        let mut baselines = FirstBaselines::default();
        baselines.note_written(&map, at(0));
        baselines
    }

    #[test]
    fn every_source_must_have_been_written() {
        let baselines = after_writing("a");
        assert!(baselines.of(&consumer(&["a"])).is_some());
        assert_eq!(baselines.of(&consumer(&["a", "b"])), None);
        assert_eq!(baselines.of(&consumer(&[])), None);
    }

    #[test]
    fn it_vouches_for_new_pods_and_not_for_adopted_ones() {
        let baseline = Baseline::parse(&after_writing("a").of(&consumer(&["a"])).unwrap());
        let history = &baseline.0[&SourceName::new(SourceKind::ConfigMap, "a")];
        let compare = |second| {
            let start = Start {
                id: "id".into(),
                at: at(second),
                pod_created: at(second),
                version: 0,
            };
            let mut history = history.clone();
            let map = json!({"kind": "ConfigMap", "data": {"k": "v"}});
            history.observe(&Look {
                source: Some(&Source::read(&map, &Keys::default())),
                views: [&Vec::new()].into(),
                starts: vec![&start],
                at: at(60),
                template_digest: "",
                is_as_created: true,
                awaits_pods: false,
            });
            history.compare(&start, &[])
        };
        assert!(matches!(compare(1), Some(Comparison::Same(_))));
        assert_eq!(compare(-3600), None);
    }
}
