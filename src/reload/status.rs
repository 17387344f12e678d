//! The state of each workload: its pods' findings gathered by source.

use super::{
    rules::Rule,
    snapshot::{Snapshot, Sources},
    source::{Flags, Mount, SourceName, deleted_hash},
    staleness::{Finding, Question, State, absence},
    usage::{Use, Via},
    workload::{Pod, Workload},
};
use crate::manifest::{ObjectId, pod::SourceKind};
use jiff::Timestamp;
use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

pub struct SourceStatus {
    pub source: SourceName,
    pub finding: Finding,
    pub rule: Rule,
    pub stale_pods: usize,
}

pub struct WorkloadStatus {
    pub id: ObjectId,
    pub pods: usize,
    /// Whether its pods are in Karmada's member clusters, and so were not looked at.
    pub has_pods_elsewhere: bool,
    pub stale_pods: usize,
    pub last_reload: Option<Timestamp>,
    pub sources: Vec<SourceStatus>,
}

impl WorkloadStatus {
    pub fn state(&self) -> State {
        self.sources
            .iter()
            .map(|source| source.finding.state)
            .max()
            .unwrap_or(State::Current)
    }

    /// Whether Reloader on its default flags would do it. It leaves Rollouts alone unless it is told otherwise.
    pub fn is_reloaded_by_default(&self, source: &SourceStatus) -> bool {
        source.rule.reloads() && self.id.kind != "Rollout"
    }
}

pub struct Assessor<'a> {
    pub snapshot: &'a Snapshot,
    pub tolerance: Duration,
    pub now: Timestamp,
    pub auto_reload_all: bool,
}

impl Assessor<'_> {
    /// Only the sources that `is_wanted` accepts are looked at.
    pub fn assess(
        &self,
        workload: &Workload,
        is_wanted: impl Fn(&SourceName) -> bool,
    ) -> WorkloadStatus {
        let none = Sources::default();
        let sources = self
            .snapshot
            .sources
            .get(&workload.id.namespace)
            .unwrap_or(&none);
        let pods = self
            .snapshot
            .pods
            .get(&workload.id)
            .map_or(&[][..], Vec::as_slice);
        let used = workload
            .uses
            .iter()
            .chain(pods.iter().flat_map(|pod| &pod.uses))
            .map(|usage| &usage.source);
        let has_names = SourceKind::ALL
            .iter()
            .any(|kind| !workload.rules.named(*kind).is_empty());
        let named = sources
            .found
            .keys()
            .take_while(|_| has_names)
            .filter(|source| workload.rules.names(source));
        // Kubernetes mounts its own CA into every pod, and rotates it in place.
        let is_injected = |source: &SourceName| {
            ["kube-root-ca.crt", "openshift-service-ca.crt"].contains(&source.name.as_str())
                && !workload.involves(source)
        };
        let names: BTreeSet<&SourceName> = used
            .chain(named)
            .filter(|source| is_wanted(source) && !is_injected(source))
            .collect();

        let has_pods_elsewhere = self.snapshot.is_karmada && pods.is_empty();
        let mut stale = HashSet::new();
        let each = names.into_iter().map(|name| {
            let source = sources.found.get(name);
            let rule = workload.rule(
                name,
                source.map_or(Flags::default(), |source| source.flags),
                self.auto_reload_all,
            );
            if self.snapshot.unreadable.contains(name.kind.kind()) {
                let finding = Finding::new(
                    State::Unknown,
                    format!("no permission to read {}", name.kind.plural()),
                );
                return SourceStatus {
                    source: name.clone(),
                    finding,
                    rule,
                    stale_pods: 0,
                };
            }
            let by_pod: Vec<_> = pods
                .iter()
                .filter_map(|pod| Some((pod, self.judge_pod(workload, pod, name, sources, rule)?)))
                .collect();
            let stale_here: Vec<_> = by_pod
                .iter()
                .filter(|(_, finding)| finding.state == State::Stale)
                .map(|(pod, _)| &pod.name)
                .collect();
            let stale_pods = stale_here.len();
            stale.extend(stale_here);
            let all_uses = workload
                .uses
                .iter()
                .filter(|_| !workload.is_finished)
                .chain(pods.iter().flat_map(|pod| &pod.uses));
            let missing = all_uses
                .filter(|usage| usage.source == *name)
                .find_map(|usage| absence(usage, source));
            let finding = missing
                .or(by_pod.into_iter().map(|(_, finding)| finding).max())
                .or_else(|| {
                    has_pods_elsewhere.then(|| {
                        Finding::new(
                            State::Unknown,
                            "its pods live in Karmada's member clusters; ask each of those",
                        )
                    })
                })
                .unwrap_or_else(|| {
                    Finding::new(
                        State::Current,
                        if source.is_none() {
                            "absent, and nothing requires it"
                        } else {
                            "no running pod uses it"
                        },
                    )
                });
            SourceStatus {
                source: name.clone(),
                finding,
                rule,
                stale_pods,
            }
        });
        let sources = each.collect();
        WorkloadStatus {
            id: workload.id.clone(),
            pods: pods.len(),
            has_pods_elsewhere,
            stale_pods: stale.len(),
            last_reload: workload.markers.last_reload(),
            sources,
        }
    }

    fn judge_pod(
        &self,
        workload: &Workload,
        pod: &Pod,
        name: &SourceName,
        sources: &Sources,
        rule: Rule,
    ) -> Option<Finding> {
        let Some(source) = sources.found.get(name) else {
            let had_it = pod
                .markers
                .record_of(name)
                .is_some_and(|(record, _)| record.hash != deleted_hash());
            return had_it.then(|| {
                Finding::new(
                    State::Unknown,
                    "it has been deleted since the last reload, and nothing tells when",
                )
            });
        };
        let mut uses: Vec<Use> = pod
            .uses
            .iter()
            .filter(|usage| usage.source == *name)
            .cloned()
            .collect();
        if uses.is_empty() && workload.rules.names(name) {
            let container = pod
                .containers
                .iter()
                .find(|(_, container)| container.is_running)?
                .0
                .clone();
            uses.push(Use {
                source: name.clone(),
                container,
                via: Via::Annotation,
                keys: Vec::new(),
                required: None,
            });
        }
        let findings = uses.iter().filter_map(|usage| {
            let (container, is_opted_in) = (*pod.containers.get(&usage.container)?, rule.reloads());
            let question = Question {
                pod,
                usage,
                container,
                source,
                is_opted_in,
                tolerance: self.tolerance,
                now: self.now,
            };
            if name.kind != SourceKind::SecretProviderClass {
                return Some(question.judge());
            }
            // A pod that only names the class is judged by whichever mount is the newest.
            let is_its = |mount: &&Mount| {
                if usage.via == Via::Annotation {
                    mount.hash == source.hash
                } else {
                    mount.pod == pod.name
                }
            };
            Some(
                question.judge_mount(
                    sources
                        .mounts
                        .iter()
                        .filter(|mount| mount.class == name.name)
                        .find(is_its),
                ),
            )
        });
        findings.max()
    }

    /// The workload's annotations that can never act.
    pub fn warnings(&self, workload: &Workload) -> Vec<String> {
        let sources = self.snapshot.sources.get(&workload.id.namespace);
        let patterns = SourceKind::ALL.into_iter().flat_map(|kind| {
            workload
                .rules
                .named(kind)
                .iter()
                .map(move |pattern| (kind, pattern))
        });
        let dead = patterns.filter_map(|(kind, pattern)| {
            let key = super::rules::named_key(kind);
            let mut existing = sources
                .into_iter()
                .flat_map(|sources| sources.found.keys())
                .filter(|source| source.kind == kind);
            if !pattern.is_valid() {
                return Some(format!("{key}: {:?} is not a valid pattern", pattern.text));
            }
            let is_dead = !self.snapshot.unreadable.contains(kind.kind())
                && !existing.any(|source| pattern.matches(&source.name));
            is_dead.then(|| {
                format!(
                    "{key} names {:?}, but no such {} exists",
                    pattern.text,
                    kind.kind()
                )
            })
        });
        workload.lints.iter().cloned().chain(dead).collect()
    }
}
