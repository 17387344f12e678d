//! An apply's sources and workloads, and which of those workloads its changes reach.

use super::{
    keys::Keys,
    rules::Rule,
    source::{Flags, SourceName},
    staleness::{Change, Staleness, State},
    status::WorkloadStatus,
    usage::{Use, Via},
    workload::{Progress, Workload, is_batch, is_workload},
};
use crate::manifest::{Json, ObjectId, pod};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What an apply does, or has done, in one namespace.
#[derive(Default)]
pub struct Part {
    pub sources: BTreeMap<SourceName, Given>,
    workloads: HashMap<ObjectId, Member>,
    /// Whether any of those may have more sources than its manifest names.
    has_open_consumers: bool,
    /// Those that keep their pods and that no restart reaches, such as a bare Pod.
    unmanaged: Vec<Workload>,
}

/// A source of the input.
pub struct Given {
    flags: Flags,
    is_written: bool,
    is_deleted: bool,
    is_immutable: bool,
    changed_keys: BTreeSet<String>,
}

/// A workload of the input.
struct Member {
    /// Those that its manifest consumes or names.
    sources: BTreeSet<SourceName>,
    may_have_more: bool,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Untouched,
    KeepsItsPods,
    /// It rolls anyway, and its new pods read the new data; or it is new, or pruned.
    LosesItsPods,
    /// It has a new template, which not all of its pods may get.
    MayKeepPods,
    /// It is new and has no pods to look at: it wants none, or was created with its baseline and not waited for.
    NeedsNoLook,
    /// The apply failed on it, or skipped it.
    NotApplied,
}

/// An apply, as far as it matters here.
#[derive(Default)]
pub struct Applied {
    /// By namespace.
    pub parts: BTreeMap<String, Part>,
}

impl Applied {
    /// Takes in an object of the input. For a source, `changed_keys` are those whose values differ.
    pub fn add(
        &mut self,
        id: &ObjectId,
        manifest: &Value,
        fate: Fate,
        changed_keys: &BTreeSet<String>,
    ) {
        if let Some(name) = SourceName::of(id).filter(|name| !name.is_class()) {
            let given = Given {
                flags: Flags::of(manifest, &Keys::default()),
                is_written: matches!(fate, Fate::KeepsItsPods | Fate::LosesItsPods),
                is_deleted: false,
                is_immutable: manifest["immutable"] == true,
                changed_keys: changed_keys.clone(),
            };
            self.parts
                .entry(id.namespace.clone())
                .or_default()
                .sources
                .insert(name, given);
        } else if is_workload(id) && !is_batch(id) {
            let workload = Workload::read(manifest, &Keys::default());
            let member = Member {
                sources: workload.known_sources(),
                may_have_more: workload.has_wildcards() || pod::template(manifest).is_none(),
                fate,
            };
            let part = self.parts.entry(id.namespace.clone()).or_default();
            part.has_open_consumers |= member.may_have_more;
            part.workloads.insert(id.clone(), member);
        } else if matches!(fate, Fate::Untouched | Fate::KeepsItsPods)
            && keeps_running(id, manifest)
        {
            let part = self.parts.entry(id.namespace.clone()).or_default();
            part.unmanaged
                .push(Workload::read(manifest, &Keys::default()));
        }
    }

    /// Drops the sources among these, which no pod can have missed, so that nobody searches for their consumers. They stay
    /// beside a workload that names sources by a pattern, since its baseline has no other way to them.
    pub fn forget_unmissed(&mut self, ids: &[ObjectId]) {
        for id in ids {
            if let Some((name, part)) = SourceName::of(id).zip(self.parts.get_mut(&id.namespace))
                && !part.has_open_consumers
            {
                part.sources.remove(&name);
            }
        }
    }

    /// Takes in an object that has been pruned, as it was.
    pub fn add_deleted(&mut self, id: &ObjectId, last: &Value) {
        let Some(name) = SourceName::of(id).filter(|name| !name.is_class()) else {
            return;
        };
        let entries = last["data"].entries().chain(last["binaryData"].entries());
        let given = Given {
            flags: Flags::of(last, &Keys::default()),
            is_written: false,
            is_deleted: true,
            is_immutable: last["immutable"] == true,
            changed_keys: entries.map(|(key, _)| key.clone()).collect(),
        };
        let part = self.parts.entry(id.namespace.clone()).or_default();
        part.sources.insert(name, given);
    }
}

fn keeps_running(id: &ObjectId, manifest: &Value) -> bool {
    let is_known =
        id.is("", "Pod") || id.is("", "ReplicationController") || id.is("apps", "ReplicaSet");
    is_known
        && manifest["spec"]["replicas"] != 0
        && !matches!(
            manifest["spec"]["restartPolicy"].text(),
            "Never" | "OnFailure"
        )
}

impl Part {
    /// Each of the objects that no restart reaches, with the sources whose change its pods miss.
    pub fn stale_unmanaged(&self) -> impl Iterator<Item = (&ObjectId, Vec<SourceName>)> {
        let each = self.unmanaged.iter();
        each.map(|workload| (&workload.id, self.concerning(workload)))
            .filter(|(_, sources)| !sources.is_empty())
    }

    /// The workloads of the input whose baselines the apply may have outdated.
    pub fn touched_consumers(&self) -> impl Iterator<Item = &ObjectId> {
        let is_written =
            |name: &SourceName| self.sources.get(name).is_some_and(|given| given.is_written);
        let is_touched = move |member: &Member| match member.fate {
            Fate::NotApplied => false,
            Fate::Untouched => member.sources.iter().any(is_written),
            Fate::KeepsItsPods | Fate::LosesItsPods | Fate::MayKeepPods | Fate::NeedsNoLook => {
                !member.sources.is_empty() || member.may_have_more
            }
        };
        self.workloads
            .iter()
            .filter(move |(_, member)| is_touched(member))
            .map(|(id, _)| id)
    }

    pub fn consumers(&self) -> impl Iterator<Item = &ObjectId> {
        let workloads = self.workloads.iter();
        let consuming =
            workloads.filter(|(_, member)| !member.sources.is_empty() || member.may_have_more);
        consuming.map(|(id, _)| id)
    }

    pub fn is_idle(&self) -> bool {
        !self.has_written_sources() && self.touched_consumers().next().is_none()
    }

    pub fn has_written_sources(&self) -> bool {
        self.sources.values().any(|given| given.is_written)
    }

    /// Whether it is known without reading that no baseline is due. One that wants no pods may still lend its
    /// template to a Rollout, so it is not left out of a snapshot with others.
    pub fn needs_no_look(&self) -> bool {
        let is_spared = |id| {
            self.workloads
                .get(id)
                .is_some_and(|member| member.fate == Fate::NeedsNoLook)
        };
        let mut touched = self.touched_consumers().peekable();
        touched.peek().is_some() && touched.all(is_spared)
    }

    pub fn has_changed_data(&self) -> bool {
        self.sources
            .values()
            .any(|given| !given.changed_keys.is_empty())
    }

    pub fn has(&self, workload: &ObjectId) -> bool {
        self.workloads.contains_key(workload)
    }

    /// Whether the workload reads a changed key in a way that only new pods mend.
    fn needs_new_pods(&self, workload: &Workload, name: &SourceName) -> bool {
        let Some(given) = self.sources.get(name).filter(|_| workload.involves(name)) else {
            return false;
        };
        let mut uses: Vec<Use> = workload.uses_of(name).cloned().collect();
        // As in Reloader, to name a source is no wish to be restarted when it goes.
        if uses.is_empty() && !given.is_deleted {
            uses.push(Use::by_annotation(name, ""));
        }
        let is_refreshed = |usage: &Use| {
            usage.via == Via::Volume
                && !usage.is_init
                && !given.is_immutable
                && !workload.rule(name, given.flags, false).reloads()
        };
        uses.iter().any(|usage| {
            !is_refreshed(usage) && given.changed_keys.iter().any(|key| usage.reads(key))
        })
    }

    fn keeps_its_pods(&self, workload: &Workload) -> bool {
        let fate = self.workloads.get(&workload.id).map(|member| member.fate);
        !matches!(
            fate,
            Some(Fate::LosesItsPods | Fate::MayKeepPods | Fate::NeedsNoLook)
        ) && !workload.is_scaled_to_zero
    }

    pub fn may_keep_pods(&self, workload: &Workload) -> bool {
        let member = self.workloads.get(&workload.id);
        member.is_some_and(|member| member.fate == Fate::MayKeepPods)
    }

    /// The sources whose change, by this apply or an interrupted one, concerns the workload by its spec alone.
    pub fn concerning(&self, workload: &Workload) -> Vec<SourceName> {
        let names = self
            .sources
            .keys()
            .filter(|name| workload.pending.contains(name) || self.needs_new_pods(workload, name));
        names
            .filter(|_| self.keeps_its_pods(workload))
            .cloned()
            .collect()
    }

    /// Whether `--reload` is for this pair. A workload outside the input must have opted in.
    pub fn may_restart(&self, workload: &Workload, name: &SourceName) -> bool {
        let Some(given) = self.sources.get(name) else {
            return false;
        };
        let rule = workload.rule(name, given.flags, false);
        match self.workloads.get(&workload.id).map(|member| member.fate) {
            Some(Fate::MayKeepPods) if workload.is_held_back => false,
            Some(Fate::Untouched | Fate::KeepsItsPods | Fate::MayKeepPods) => {
                workload.involves(name) && !matches!(rule, Rule::Ignored | Rule::Excluded)
            }
            Some(Fate::LosesItsPods | Fate::NeedsNoLook | Fate::NotApplied) => false,
            None => rule.reloads(),
        }
    }

    /// Of [`Self::concerning`], what its pods have missed. In a preview the sources have not changed yet, so the pods
    /// cannot say.
    pub fn missed(
        &self,
        workload: &Workload,
        status: &WorkloadStatus,
        is_preview: bool,
    ) -> Vec<SourceName> {
        if self.may_keep_pods(workload) {
            return self.missed_despite_new_template(workload, status, is_preview);
        }
        let mut names = self.concerning(workload);
        names.retain(|name| {
            let own = status.sources.iter().find(|own| own.source == *name);
            let is_changed = self.needs_new_pods(workload, name);
            match own.and_then(|own| own.due.as_ref()) {
                Some(staleness) => {
                    // A Secret that was made anew leaves no digest to compare, but the run that did it has left word.
                    let is_replaced = staleness.change == Some(Change::Replaced)
                        && workload.pending.contains(name);
                    is_changed || is_replaced || self.is_surely_stale(name, staleness)
                }
                None => (is_changed && is_preview) || !status.has_present_pods || own.is_none(),
            }
        });
        names
    }

    /// Whoever changes a template expects new pods, so it does not matter which run has changed the source.
    fn missed_despite_new_template(
        &self,
        workload: &Workload,
        status: &WorkloadStatus,
        is_preview: bool,
    ) -> Vec<SourceName> {
        let missed = status.sources.iter().filter(|own| {
            if self.needs_new_pods(workload, &own.source) {
                return is_preview || own.stale_pods > 0;
            }
            self.sources.contains_key(&own.source)
                && self.is_surely_stale(&own.source, &own.staleness)
        });
        missed.map(|own| own.source.clone()).collect()
    }

    /// The sources of the input that the workload could be restarted for and is stale on, whoever changed them.
    pub fn stale_on(&self, workload: &Workload, status: &WorkloadStatus) -> Vec<SourceName> {
        let stale = status.sources.iter().filter(|own| {
            let is_stale = |staleness| self.is_surely_stale(&own.source, staleness);
            own.due.as_ref().is_some_and(is_stale) && self.may_restart(workload, &own.source)
        });
        stale.map(|own| own.source.clone()).collect()
    }

    /// What an earlier run has restarted a workload outside the input for, if its old pods are still there.
    pub fn unfinished(&self, workload: &Workload, status: &WorkloadStatus) -> Vec<SourceName> {
        if self.has(&workload.id) || workload.progress == Progress::Done {
            return Vec::new();
        }
        let lagging = status.sources.iter().filter(|own| {
            own.stale_pods > 0 && own.due.is_none() && self.may_restart(workload, &own.source)
        });
        lagging.map(|own| own.source.clone()).collect()
    }

    fn is_surely_stale(&self, name: &SourceName, staleness: &Staleness) -> bool {
        // Making it anew is the only way to change an immutable Secret, and leaves no digest to compare.
        let is_immutable = self
            .sources
            .get(name)
            .is_some_and(|given| given.is_immutable);
        let is_replaced = is_immutable && staleness.change == Some(Change::Replaced);
        staleness.state == State::Stale && (staleness.is_certain() || is_replaced)
    }
}
