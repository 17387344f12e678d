//! The revision of one apply: stored as pending before the first write, and marked after the last.
//!
//! An apply goes on without its revision if that cannot be stored, and says so first.

use super::{
    options::{ApplyOptions, HistoryOptions},
    room::{self, NewSecrets},
};
use crate::inventory::NewValues;
use crate::{
    cluster::Error,
    deploy::engine::{Context, Fallback, Report, trim},
    inventory::{
        ApplySet, Contents, History, Packed, Revision, RevisionResult, SecretValues, is_withheld,
        last_good, quota, retained,
    },
    manifest::{Object, ObjectId, sensitive::redact_distinctive, text::shorten},
    plan::{Coverage, Plan},
};
use anyhow::{Result, bail};
use futures::future::join_all;
use serde_json::Value;
use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

/// The description is an annotation, and every listing carries it.
const LONGEST_MESSAGE: usize = 1000;
/// Another run that was about to take the lock may have used the number, and a quota may not be readable.
const TRIES: usize = 4;

/// What a new revision needs to know of the clusters.
pub struct Surroundings {
    history: History,
    /// By namespace, the values that earlier revisions have kept.
    kept: BTreeMap<ObjectId, SecretValues>,
    caller: Value,
    /// For further Secrets beside the record.
    room: Option<i64>,
}

impl Surroundings {
    pub async fn read(context: Context<'_>, plan: &Plan, set: &ApplySet) -> Result<Self> {
        let cluster = &context.home.cluster;
        let (history, kept, caller, room) = tokio::join!(
            History::list(cluster, set),
            kept_values(context, plan, set),
            cluster.user_info(),
            quota::room_for_secrets(cluster, &set.namespace)
        );
        Ok(Self {
            history: history?,
            kept,
            caller,
            room,
        })
    }
}

/// Of the namespaces in which the input has Secrets.
async fn kept_values(
    context: Context<'_>,
    plan: &Plan,
    set: &ApplySet,
) -> BTreeMap<ObjectId, SecretValues> {
    let withheld = BTreeSet::from_iter(
        plan.manifests()
            .filter(|body| is_withheld(body, &set.namespace))
            .map(|body| body.destined_id().namespace_id()),
    );
    let mut by_cluster: BTreeMap<_, Vec<&ObjectId>> = BTreeMap::new();
    for namespace in &withheld {
        by_cluster
            .entry(&namespace.cluster)
            .or_default()
            .push(namespace);
    }
    let lists = by_cluster.into_iter().map(async |(cluster, namespaces)| {
        let handle = context.cluster_handle_of(cluster).ok()?;
        Some(SecretValues::list_in(&handle, set, namespaces).await)
    });
    join_all(lists)
        .await
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}

/// What is known of a revision from the start of its run.
pub struct Intent<'a> {
    pub plan: &'a Plan,
    pub set: &'a ApplySet,
    pub options: &'a ApplyOptions,
    pub history_options: &'a HistoryOptions,
    pub labels: BTreeMap<String, String>,
    /// The former members that the run will leave in place.
    pub unpruned: Vec<ObjectId>,
    pub new_secrets: NewSecrets,
    /// Where values can be kept without waiting for the input's Secrets.
    pub roomy_namespaces: Vec<ObjectId>,
}

struct Draft<'a> {
    history: History,
    revision: Revision,
    packed: Packed,
    new_values: NewValues<'a>,
    /// Whether the last revision is a success with the same contents.
    is_repeat: bool,
    has_room: bool,
    is_stored: bool,
}

pub struct Recorder<'a> {
    pub intent: Intent<'a>,
    draft: Option<Draft<'a>>,
    fallback: Option<Fallback>,
    has_given_up: bool,
}

impl<'a> Intent<'a> {
    async fn draft(&self, context: Context<'_>, surroundings: Surroundings) -> Result<Draft<'a>> {
        let Surroundings {
            history,
            kept,
            caller,
            room,
        } = surroundings;
        let (contents, new_values) = self.contents(&kept);
        let (packed, is_short_elsewhere) = tokio::join!(
            contents.pack(),
            room::is_short_elsewhere(context, &history, &self.new_secrets)
        );
        let packed = packed?;
        let revision = Revision {
            number: history.next_number(),
            time: context.home.cluster.now(),
            user: caller["username"]
                .as_str()
                .map_or_else(whoami::username, String::from),
            message: shorten(
                &redact_distinctive(&self.history_options.message),
                LONGEST_MESSAGE,
            ),
            result: RevisionResult::Pending,
            summary: String::new(),
            is_partial: self.plan.coverage == Coverage::Part,
            field_manager: self.options.manager.0.clone(),
            rollback_to: self.plan.rollback_to,
            source: shorten(&self.plan.provenance.source, LONGEST_MESSAGE),
            run: self.history_options.run.clone(),
            chart: contents.chart.as_ref().map(|own| own.chart.clone()),
        };
        let needed = packed.parts() + self.new_secrets.beside(self.set);
        Ok(Draft {
            is_repeat: history.ends_with(&packed)?,
            has_room: room::lack(room, needed) == 0 && !is_short_elsewhere,
            is_stored: false,
            history,
            revision,
            packed,
            new_values,
        })
    }

    fn contents(&self, kept: &BTreeMap<ObjectId, SecretValues>) -> (Contents<'a>, NewValues<'a>) {
        let (plan, set) = (self.plan, self.set);
        let (mut contents, new_values) = Contents::of(plan.manifests(), &set.namespace, kept);
        contents
            .withheld
            .extend(plan.withheld.iter().map(Cow::Borrowed));
        contents.unpruned.clone_from(&self.unpruned);
        contents.chart.clone_from(&plan.provenance.chart);
        contents.decrypted.clone_from(&plan.provenance.decrypted);
        (contents, new_values)
    }
}

impl<'a> Recorder<'a> {
    pub fn new(intent: Intent<'a>) -> Self {
        Self {
            intent,
            draft: None,
            fallback: None,
            has_given_up: false,
        }
    }

    /// Only reads. `known` is what has been read already.
    pub async fn prepare(
        &mut self,
        context: Context<'_>,
        known: Option<Surroundings>,
    ) -> Result<()> {
        self.draft = None;
        let surroundings = match known {
            Some(known) => known,
            None => Surroundings::read(context, self.intent.plan, self.intent.set).await?,
        };
        let newest = surroundings.history.next_number();
        let revisions = surroundings.history.revisions()?;
        self.fallback = last_good(&revisions).map(|good| Fallback {
            revision: good.number,
            newest,
        });
        self.draft = Some(self.intent.draft(context, surroundings).await?);
        Ok(())
    }

    pub fn history(&self) -> Option<&History> {
        Some(&self.draft.as_ref()?.history)
    }

    /// The number that the revision has, or is to have.
    pub fn number(&self) -> Option<u32> {
        Some(self.draft.as_ref()?.revision.number)
    }

    pub fn is_repeat(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.is_repeat)
    }

    pub fn has_fallback(&self) -> bool {
        self.fallback.is_some()
    }

    fn is_stored(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.is_stored)
    }

    /// Beside the taking of the lock, and so only if it is one write that can be taken back. [`Self::store`] does the rest.
    pub async fn store_early(&mut self, context: Context<'_>) {
        let (intent, Some(draft)) = (&self.intent, &mut self.draft) else {
            return;
        };
        let existing = draft
            .new_values
            .keys()
            .filter(|namespace| !intent.new_secrets.is_fresh(namespace));
        let rooms = existing.map(async |namespace| {
            intent
                .new_secrets
                .leave_room(context, namespace)
                .await
                .then(|| namespace.clone())
        });
        let adding = async {
            let is_one_write = draft.has_room && draft.packed.parts() == 1;
            is_one_write
                && draft
                    .history
                    .add(draft.revision.clone(), &draft.packed, &intent.labels)
                    .await
                    .is_ok()
        };
        let (is_stored, roomy) = tokio::join!(adding, join_all(rooms));
        draft.is_stored = is_stored;
        self.intent.roomy_namespaces = roomy.into_iter().flatten().collect();
    }

    /// For a run that has not got the lock, or has changed nothing.
    pub async fn withdraw(&mut self) {
        if let Some(draft) = self.draft.take().filter(|draft| draft.is_stored) {
            // If it stays, it shows as interrupted.
            let _ = draft
                .history
                .remove(|number| number == draft.revision.number)
                .await;
        }
    }

    /// Under the lock. It warns if the revision cannot be stored.
    pub async fn store(&mut self, context: Context<'_>) {
        if let Some(draft) = &mut self.draft {
            draft.history.through(&context.home.cluster);
        }
        if self.is_stored() || self.has_given_up {
            return;
        }
        let why = match context.stop.finishing(self.try_storing(context)).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => format!("{error:#}"),
            Err(stopped) => stopped.to_string(),
        };
        (self.draft, self.has_given_up) = (None, true);
        self.warn(context, &why);
    }

    async fn try_storing(&mut self, context: Context<'_>) -> Result<()> {
        let mut hidden_lack = 0;
        for tries in 1..=TRIES {
            self.prepare(context, None).await?;
            let (intent, Some(draft)) = (&self.intent, &mut self.draft) else {
                break;
            };
            if !draft.has_room || hidden_lack > 0 {
                let need = room::Need {
                    parts: draft.packed.parts(),
                    new_secrets: &intent.new_secrets,
                    hidden_lack: std::mem::take(&mut hidden_lack),
                };
                let made = room::make(context, intent.set, &draft.history, need).await;
                // Revisions and values may have gone.
                self.prepare(context, None).await?;
                made?;
            }
            let (intent, Some(draft)) = (&self.intent, &mut self.draft) else {
                break;
            };
            let Err(error) = draft
                .history
                .add(draft.revision.clone(), &draft.packed, &intent.labels)
                .await
            else {
                draft.is_stored = true;
                return Ok(());
            };
            match error.downcast_ref::<Error>() {
                Some(cause) if tries < TRIES && cause.is_conflict() => {}
                Some(cause) if tries < TRIES && quota::is_exceeded(cause) => {
                    hidden_lack = draft.packed.parts()
                }
                _ => return Err(error),
            }
        }
        bail!("it was refused again and again")
    }

    pub fn take_new_values(&mut self) -> NewValues<'a> {
        let stored = self.draft.as_mut().filter(|draft| draft.is_stored);
        stored
            .map(|draft| std::mem::take(&mut draft.new_values))
            .unwrap_or_default()
    }

    /// Whether the run, which did not expect to need a revision, turns out to.
    pub fn is_missed_by(&self, report: &Report) -> bool {
        !self.is_stored() && (!report.succeeded() || report.has_changes())
    }

    /// Marks the revision and trims the history. The apply has had its effect either way, so a failure is only a warning.
    pub async fn conclude(&mut self, context: Context<'_>, report: &mut Report) {
        if report.succeeded() && !report.has_changes() && self.is_repeat() {
            let _ = context.stop.finishing(self.withdraw()).await;
        }
        report.fallback = self.fallback;
        let Some(draft) = self.draft.as_ref().filter(|draft| draft.is_stored) else {
            return;
        };
        let tally = report
            .tally()
            .into_iter()
            .map(|(word, number)| format!("{number} {word}"));
        let revision = Revision {
            time: context.home.cluster.now(),
            result: if report.succeeded() {
                RevisionResult::Succeeded
            } else {
                RevisionResult::Failed
            },
            summary: Vec::from_iter(tally).join(", "),
            ..draft.revision.clone()
        };
        let marking = async {
            draft.history.mark(&revision).await?;
            report.revision = Some(revision.number);
            let mut revisions = draft.history.revisions()?;
            revisions.retain(|own| own.number < revision.number);
            revisions.push(revision.clone());
            let kept = retained(&revisions, self.intent.history_options.limit);
            trim::keep_only(context, self.intent.set, &draft.history, |number| {
                kept.contains(&number)
            })
            .await
        };
        match context.stop.finishing(marking).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.warn(context, &format!("{error:#}")),
            Err(stopped) => self.warn(context, &stopped.to_string()),
        }
    }

    fn warn(&self, context: Context<'_>, why: &str) {
        let name = &self.intent.set.name;
        context.warn(&format!("the history of stack {name} cannot be kept up, so this apply may not be there to roll back to: {why}"));
    }
}
