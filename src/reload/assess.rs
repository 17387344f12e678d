//! The one assessment behind `status`, `trigger`, `watch` and `apply --reload`.

use super::{
    baseline::{Baseline, History, Look},
    keys::Keys,
    pod::Pod,
    rules::Rule,
    snapshot::{NamespaceSnapshot, PodCoverage, ReadCoverage, SourceCoverage},
    source::{Flags, Source, SourceName, deleted_hash},
    staleness::{Staleness, State},
    status::{SourceStatus, WorkloadStatus},
    usage::{Use, Via},
    usage_check::UsageCheck,
    workload::{Progress, Workload, is_batch, is_workload},
};
use jiff::Timestamp;
use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

pub const DEFAULT_TOLERANCE: Duration = Duration::from_secs(2);
/// Kubernetes mounts its own CA into every pod, and rotates it in place.
const INJECTED: [&str; 2] = ["kube-root-ca.crt", "openshift-service-ca.crt"];

#[derive(Clone, Copy)]
pub struct Assessor<'a> {
    pub snapshot: &'a NamespaceSnapshot,
    pub read_coverage: ReadCoverage,
    pub tolerance: Duration,
    pub now: Timestamp,
    pub auto_reload_all: bool,
}

/// One workload and one state of one of its sources.
struct Pairing<'a> {
    assessor: &'a Assessor<'a>,
    workload: &'a Workload,
    name: &'a SourceName,
    source: Option<&'a Source>,
    rule: Rule,
    /// The template's.
    keys: Vec<String>,
    uses: Vec<(&'a Pod, Use)>,
}

impl<'a> Assessor<'a> {
    pub fn assess(&self, workload: &Workload) -> WorkloadStatus {
        self.assess_from(workload, Baseline::parse(&workload.baseline))
    }

    /// With a baseline that may know more than the stored one.
    pub fn assess_from(&self, workload: &Workload, mut baseline: Baseline) -> WorkloadStatus {
        let pods = self.snapshot.pods_of(&workload.id);
        let names = self.sources_of(workload, &pods, &baseline);
        baseline
            .0
            .retain(|name, _| names.contains(name) || workload.rules.names(name));
        let mut stale = HashSet::new();
        let (mut sources, mut obstacle, mut is_baseline_changed) = (Vec::new(), None, false);
        for name in &names {
            let Some(source) = self.snapshot.source(name, &self.read_coverage) else {
                sources.extend(self.unread(workload, name));
                continue;
            };
            let pairing = self.pair(workload, &pods, name, source);
            // A first look says nothing that markers and times do not.
            let was_known = baseline.0.contains_key(name);
            is_baseline_changed |= pairing.observe(&mut baseline);
            let history = baseline
                .0
                .get(name)
                .filter(|_| was_known && self.read_coverage.pods == PodCoverage::Read);
            let status = pairing.status(history, &mut stale);
            // Otherwise a pattern would gather every generation of a ConfigMap with a hash in its name.
            let is_forgotten =
                source.is_none() && history.is_some() && !pods.is_empty() && status.stale_pods == 0;
            if is_forgotten && workload.has_wildcards() && !workload.known_sources().contains(name)
            {
                baseline.0.remove(name);
            }
            sources.push(status);
            obstacle = obstacle.or_else(|| pairing.obstacle());
        }
        let has_present_pods = pods.iter().any(|pod| !self.is_superseded(workload, pod));
        WorkloadStatus {
            id: workload.id.clone(),
            template_digest: workload.template_digest.clone(),
            pods: pods.len(),
            has_present_pods,
            awaits_new_pods: workload.progress == Progress::Rolling
                && !pods.is_empty()
                && !has_present_pods,
            has_pods_elsewhere: self.read_coverage.pods == PodCoverage::Elsewhere
                && pods.is_empty(),
            stale_pods: stale.len(),
            last_reload: workload.markers.last_reload(),
            sources,
            obstacle,
            // What has no pods and wants none needs no baseline yet.
            is_baseline_changed: is_baseline_changed
                && !(workload.is_scaled_to_zero && pods.is_empty()),
            baseline,
        }
    }

    /// Takes a change into the baseline as it happens, `self.now` being its time. `None` is a source that does not exist.
    pub fn witness(
        &self,
        workload: &Workload,
        name: &SourceName,
        before: Option<&Source>,
        after: Option<&Source>,
        baseline: &mut Baseline,
    ) {
        let pods = self.snapshot.pods_of(&workload.id);
        let (before, after) = (
            self.pair(workload, &pods, name, before),
            self.pair(workload, &pods, name, after),
        );
        if !before.has_history() || !after.has_history() {
            return;
        }
        let (mut earlier, later) = (before.look(), after.look());
        // The news of a change can be overtaken by that of the pods which started on it.
        if let Some(source) = after.source {
            earlier.starts.retain(|start| {
                start.version < source.version || start.at.as_second() < self.now.as_second()
            });
        }
        let history = baseline
            .0
            .entry(name.clone())
            .or_insert_with(|| before.first_history(&earlier));
        history.witness(&earlier, &later);
    }

    fn sources_of(
        &self,
        workload: &Workload,
        pods: &[&Pod],
        baseline: &Baseline,
    ) -> BTreeSet<SourceName> {
        let mut names: BTreeSet<&SourceName> =
            workload.uses.iter().map(|usage| &usage.source).collect();
        let of_pods = pods
            .iter()
            .flat_map(|pod| &pod.uses)
            .map(|usage| &usage.source);
        names.extend(of_pods.filter(|name| !INJECTED.contains(&name.name.as_str())));
        let known = workload.known_sources();
        names.extend(
            known
                .iter()
                .filter(|name| self.snapshot.sources.contains_key(name)),
        );
        names.extend(baseline.0.keys().filter(|name| workload.rules.names(name)));
        if workload.has_wildcards() {
            names.extend(
                self.snapshot
                    .sources
                    .keys()
                    .filter(|name| workload.rules.names(name)),
            );
        }
        names.into_iter().cloned().collect()
    }

    fn unread(&self, workload: &Workload, name: &SourceName) -> Option<SourceStatus> {
        (self.read_coverage.of(name.kind) == SourceCoverage::Forbidden).then(|| SourceStatus {
            source: name.clone(),
            staleness: Staleness::certain(
                State::Unknown,
                &format!("no permission to read {}", name.kind.plural()),
            ),
            rule: workload.rule(name, Flags::default(), self.auto_reload_all),
            stale_pods: 0,
            due: None,
            is_forbidden: true,
            hash: None,
        })
    }

    fn pair(
        &'a self,
        workload: &'a Workload,
        pods: &[&'a Pod],
        name: &'a SourceName,
        source: Option<&'a Source>,
    ) -> Pairing<'a> {
        let mut uses = Vec::new();
        let is_named = workload.rules.names(name);
        for pod in pods {
            let before = uses.len();
            let own = pod.uses.iter().filter(|usage| usage.source == *name);
            uses.extend(own.map(|usage| (*pod, usage.clone())));
            if is_named
                && uses.len() == before
                && let Some(container) = pod.containers.first()
            {
                uses.push((*pod, Use::by_annotation(name, &container.name)));
            }
        }
        let flags = match source {
            Some(source) => source.flags,
            None => self.snapshot.gone.get(name).copied().unwrap_or_default(),
        };
        Pairing {
            assessor: self,
            workload,
            name,
            source,
            rule: workload.rule(name, flags, self.auto_reload_all),
            keys: workload.keys_of(name),
            uses,
        }
    }

    pub fn is_superseded(&self, workload: &Workload, pod: &Pod) -> bool {
        workload.has_superseded(pod, self.snapshot.set_of(pod))
    }

    /// The workload's annotations that can never act.
    pub fn warnings(&self, workload: &Workload, keys: &Keys) -> Vec<String> {
        let mut warnings = workload.lints.clone();
        for (kind, pattern) in workload.rules.patterns() {
            let (key, text) = (keys.named(kind), &pattern.text);
            let mut existing = self.snapshot.sources.keys();
            if !pattern.is_valid() {
                warnings.push(format!("{key}: {text:?} is not a valid pattern"));
            } else if self.read_coverage.of(kind) == SourceCoverage::All
                && !existing.any(|source| source.kind == kind && pattern.matches(&source.name))
            {
                warnings.push(format!(
                    "{key} names {text:?}, but no such {} exists",
                    kind.kind()
                ));
            }
        }
        warnings
    }
}

impl<'a> Pairing<'a> {
    fn usage_checks(&self) -> impl Iterator<Item = UsageCheck<'_>> {
        self.uses.iter().filter_map(|(pod, usage)| {
            Some(UsageCheck {
                pod,
                usage,
                container: pod.container(&usage.container)?,
                source: self.source,
                is_opted_in: self.rule.reloads(),
                tolerance: self.assessor.tolerance,
                now: self.assessor.now,
            })
        })
    }

    fn has_history(&self) -> bool {
        let id = &self.workload.id;
        self.assessor.read_coverage.pods == PodCoverage::Read
            && is_workload(id)
            && !is_batch(id)
            && !self.name.is_class()
            && self.rule != Rule::Ignored
    }

    fn look(&self) -> Look<'_> {
        let of_template = self.workload.uses_of(self.name).map(|usage| &usage.keys);
        let mut views: BTreeSet<_> = of_template
            .chain(self.uses.iter().map(|(_, usage)| &usage.keys))
            .collect();
        if views.is_empty() {
            views.insert(&self.keys);
        }
        Look {
            source: self.source,
            views,
            starts: self
                .usage_checks()
                .map(|usage_check| usage_check.start())
                .collect(),
            at: self.assessor.now,
            template_digest: &self.workload.template_digest,
            is_as_created: self.workload.is_as_created,
            awaits_pods: self.workload.progress != Progress::Done,
        }
    }

    /// Says whether the baseline has learnt something.
    fn observe(&self, baseline: &mut Baseline) -> bool {
        if self.rule == Rule::Ignored {
            return baseline.0.remove(self.name).is_some();
        }
        if !self.has_history() {
            return false;
        }
        let look = self.look();
        match baseline.0.get_mut(self.name) {
            Some(history) => history.observe(&look),
            None => {
                baseline
                    .0
                    .insert(self.name.clone(), self.first_history(&look));
                true
            }
        }
    }

    /// A new baseline must not vouch for a container that markers and times speak against.
    fn first_history(&self, look: &Look) -> History {
        let is_doubted = |usage_check: &UsageCheck| {
            usage_check
                .judge(None)
                .is_some_and(|staleness| staleness.state != State::Current)
        };
        let doubted = self.usage_checks().filter(is_doubted);
        let trusted_since = doubted
            .map(|usage_check| usage_check.start().at.as_second() + 1)
            .max();
        History::begin(look, trusted_since.unwrap_or(0))
    }

    fn judge(&self, usage_check: &UsageCheck, history: Option<&History>) -> Option<Staleness> {
        if !self.name.is_class() {
            return usage_check.judge(history);
        }
        let (snapshot, class) = (self.assessor.snapshot, &self.name.name);
        self.source?;
        Some(usage_check.judge_mount(match usage_check.usage.via {
            Via::Annotation => snapshot.newest_mount(class),
            _ => snapshot.mount_of(usage_check.pod, class),
        }))
    }

    /// Adds the names of the stale pods to `stale`.
    fn status(&self, history: Option<&History>, stale: &mut HashSet<String>) -> SourceStatus {
        let (mut findings, mut due, mut stale_here) = (Vec::new(), Vec::new(), HashSet::new());
        for usage_check in self.usage_checks() {
            let Some(staleness) = self.judge(&usage_check, history) else {
                continue;
            };
            if staleness.state == State::Stale {
                stale_here.insert(usage_check.pod.name.clone());
            }
            if staleness.is_outdated()
                && !self.assessor.is_superseded(self.workload, usage_check.pod)
            {
                due.push(staleness.clone());
            }
            findings.push(staleness);
        }
        let of_template = self
            .workload
            .uses_of(self.name)
            .filter(|_| !self.workload.is_finished);
        let mut uses = of_template.chain(self.uses.iter().map(|(_, usage)| usage));
        let missing = uses.find_map(|usage| {
            Staleness::absence(usage, self.source)
                .or_else(|| Staleness::empty_mount(usage, self.source))
        });
        let stale_pods = stale_here.len();
        stale.extend(stale_here);
        SourceStatus {
            source: self.name.clone(),
            staleness: missing
                .or(Staleness::worst(findings))
                .unwrap_or_else(|| self.without_pods()),
            rule: self.rule,
            stale_pods,
            due: Staleness::worst(due),
            is_forbidden: false,
            hash: self.hash(),
        }
    }

    fn without_pods(&self) -> Staleness {
        if self.assessor.read_coverage.pods == PodCoverage::Elsewhere {
            return Staleness::certain(
                State::Unknown,
                "its pods live in Karmada's member clusters; ask each of those",
            );
        }
        match self.source {
            None => Staleness::certain(State::Current, "absent, and nothing requires it"),
            Some(_) => Staleness::certain(State::Current, "no running pod uses it"),
        }
    }

    fn hash(&self) -> Option<String> {
        let Some(source) = self.source else {
            return Some(deleted_hash());
        };
        if self.name.is_class() && !source.flags.ignore {
            return Some(
                self.assessor
                    .snapshot
                    .newest_mount(&self.name.name)?
                    .hash
                    .clone(),
            );
        }
        source.marker_hash()
    }

    fn obstacle(&self) -> Option<String> {
        let staleness = self
            .workload
            .uses_of(self.name)
            .find_map(|usage| Staleness::absence(usage, self.source))?;
        Some(format!(
            "new pods would not start: {}: {}",
            self.name, staleness.evidence
        ))
    }
}
