//! `rename`
//!
//! Both records say that they are being renamed before anything else is written, and each later step can be repeated.

use super::{connection::Connection, sink::Sink};
use crate::{
    cluster::{Attempt, Stop, WriteOptions},
    deploy::engine::{Context, Event, load, trim, under_lock},
    inventory::{
        ApplySet, Contents, History, InventoryClient, Notes, Record, Renaming, SecretValues, Stack,
        is_withheld, listing, members, user_labels,
    },
    manifest::{Object, ValidationError, ValidationErrors, ownership::MANAGER},
    ownership::{PART_OF, marks},
    plan::{LiveObject, Plan},
};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

const PARALLEL: usize = 32;

pub struct RenameRequest {
    /// `[NAMESPACE/]NAME`
    pub from: String,
    /// Without a namespace, the record stays in its own.
    pub to: String,
    pub connection: Connection,
    pub timeout: Duration,
    pub is_preview: bool,
}

#[derive(Serialize)]
pub struct RenameReport {
    pub from: String,
    pub to: String,
    pub members: usize,
    pub revisions: usize,
}

pub async fn rename(request: &RenameRequest, sink: &dyn Sink) -> Result<RenameReport> {
    let (home, old) = request.connection.find_stack(&request.from).await?;
    let new = ApplySet::parse(&request.to, &old.namespace).map_err(|why| anyhow!(why))?;
    let (from, to) = (old.full_name(), new.full_name());
    ensure!(from != to, "the stack is called {to} already");
    let remotes = request.connection.remotes(&home).await?;
    let stop = Stop::new(request.timeout, sink.interruption());
    let context = Context {
        home: &home,
        cluster_handle: &home,
        remotes: &remotes,
        stop: &stop,
        events: &|event: Event| sink.emit(Some(&from), event),
        concurrency: PARALLEL,
        wait_options: Default::default(),
        kind_rules: &Default::default(),
        siblings: &Default::default(),
    };
    let (old, new) = (
        load::at_home(old, &home, &remotes).await?,
        load::at_home(new, &home, &remotes).await?,
    );
    let client_of =
        |set: &ApplySet| InventoryClient::new(&Stack::ApplySet(set.clone()), &home.cluster);
    let rename = Rename {
        source: client_of(&old),
        target: client_of(&new),
        renaming: Renaming {
            from: from.clone(),
            to,
        },
        old,
        new,
    };
    loop {
        if let Some(report) = rename.attempt(context, request.is_preview).await? {
            return Ok(report);
        }
    }
}

struct Rename {
    old: ApplySet,
    new: ApplySet,
    source: Arc<InventoryClient>,
    target: Arc<InventoryClient>,
    renaming: Renaming,
}

impl Rename {
    /// `None` if another run has changed the old record meanwhile.
    async fn attempt(
        &self,
        context: Context<'_>,
        is_preview: bool,
    ) -> Result<Option<RenameReport>> {
        let (stop, note) = (context.stop, |text: &str| context.note(text));
        let record = stop.or_fail(self.source.read_when_free(&note)).await?;
        let begun = stop.or_fail(self.target.read_when_free(&note)).await?;
        if let Some(begun) = &begun {
            ensure!(
                self.is_under_way(begun),
                "there is a stack {} already",
                self.renaming.to
            );
        }
        let Some(mut record) = record else {
            let Some(begun) = begun else {
                bail!(listing::not_found(&self.source.stack, &context.home.cluster).await);
            };
            if !is_preview {
                stop.finishing(self.finish(context)).await??;
            }
            return Ok(Some(self.report(
                &begun,
                &History::list(&context.home.cluster, &self.new).await?,
            )?));
        };
        if !self.is_under_way(&record) {
            record.stack_state.ensure_not_renaming()?;
        }
        record.agree_with(context.remotes, &|text| context.warn(text))?;
        let (members, history) = stop
            .or_fail(self.look_ahead(context, &mut record, begun.is_some()))
            .await?;
        let report = self.report(&record, &history)?;
        if is_preview {
            return Ok(Some(report));
        }
        record.stack_state.renaming = Some(self.renaming.clone());
        self.source.notes().stack_state = Some(record.stack_state.clone());
        if !stop
            .finishing(self.source.take(&record.member_list, &note))
            .await??
        {
            return Ok(None);
        }
        let work = async |context: Context<'_>| {
            context
                .stop
                .or_fail(self.pass_on(context, &record, &members))
                .await
        };
        if let Err(error) = under_lock(&self.source, context, work).await {
            let _ = stop
                .finishing(self.source.release(&record.member_list))
                .await;
            let Renaming { from, to } = &self.renaming;
            bail!(
                "{error:#}; run this again to finish, or undo it with `kubectl kstack rename {to} {from}`"
            );
        }
        stop.finishing(self.source.erase()).await??;
        stop.finishing(self.finish(context)).await??;
        Ok(Some(report))
    }

    /// In either direction.
    fn is_under_way(&self, record: &Record) -> bool {
        let Renaming { from, to } = &self.renaming;
        let stored = record.stack_state.renaming.as_ref();
        stored.is_some_and(|own| {
            (&own.from, &own.to) == (from, to) || (&own.from, &own.to) == (to, from)
        })
    }

    fn report(&self, record: &Record, history: &History) -> Result<RenameReport> {
        let Renaming { from, to } = self.renaming.clone();
        Ok(RenameReport {
            from,
            to,
            members: record.member_list.ids().count(),
            revisions: history.revisions()?.len(),
        })
    }

    /// Finds the members, and all that would stop the rename half way.
    async fn look_ahead(
        &self,
        context: Context<'_>,
        record: &mut Record,
        has_begun: bool,
    ) -> Result<(Vec<LiveObject>, History)> {
        let (home, plan) = (context.home, Plan::default());
        let found = members::read(
            &self.source.stack,
            home,
            context.remotes,
            Some(record),
            &plan,
        )
        .await;
        let mut errors = Vec::from_iter(
            found
                .unread
                .errors
                .iter()
                .map(|error| ValidationError::new(error.to_string())),
        );
        let members = Vec::from_iter(found.objects.into_values());
        let tries = stream::iter(&members).map(|member| self.relabel(context, member, true));
        let tried: Vec<Result<()>> = tries.buffered(context.concurrency).collect().await;
        errors.extend(
            tried
                .into_iter()
                .filter_map(Result::err)
                .map(|error| ValidationError::new(format!("{error:#}"))),
        );
        ValidationErrors::check(errors)?;
        let history = History::list(&home.cluster, &self.old)
            .await
            .context("cannot read the stack's history")?;
        let adopted = history.adopted().await.unwrap_or_default();
        let member_list = &mut record.member_list;
        for member in &members {
            if adopted.contains(member.body.uid()) {
                member_list.facts.entry(member.id()).or_default().adopted = true;
            }
            if member_list.has_unlisted && !member_list.former.contains(&member.id()) {
                member_list.current.insert(member.id());
            }
        }
        member_list.has_unlisted = false;
        if !has_begun {
            let stray = History::list(&home.cluster, &self.new)
                .await?
                .size(|_| true);
            ensure!(
                stray == 0,
                "there is a history of a stack {} already; {}",
                self.renaming.to,
                self.new.repair_advice()
            );
            self.target.notes().labels = user_labels(&record.body);
            self.target.try_creating(member_list).await?;
        }
        Ok((members, history))
    }

    async fn pass_on(
        &self,
        context: Context<'_>,
        record: &Record,
        members: &[LiveObject],
    ) -> Result<()> {
        let (mut member_list, labels) = (record.member_list.clone(), user_labels(&record.body));
        for (id, facts) in &mut member_list.facts {
            if let Some(run) = &mut facts.ran {
                run.label
                    .get_or_insert_with(|| self.old.id_in(&id.cluster).into());
            }
        }
        *self.target.notes() = Notes {
            stack_state: Some(record.stack_state.clone()),
            facts: None,
            labels: labels.clone(),
        };
        ensure!(
            self.target.store(&member_list).await?,
            "another run has made a stack {}",
            self.renaming.to
        );

        let history = History::list(&context.home.cluster, &self.old).await?;
        self.copy_history(context, &history, &labels).await?;
        let relabelling = stream::iter(members).map(|member| self.relabel(context, member, false));
        relabelling
            .buffer_unordered(context.concurrency)
            .try_collect::<()>()
            .await?;
        if self.old.namespace == self.new.namespace {
            history.pass_releases_to(&self.new).await?;
        }
        trim::keep_only(context, &self.old, &history, |_| false).await
    }

    /// Which Secrets a revision may hold depends on its namespace, so each is stored anew.
    async fn copy_history(
        &self,
        context: Context<'_>,
        history: &History,
        labels: &BTreeMap<String, String>,
    ) -> Result<()> {
        let mut copy = History::list(&context.home.cluster, &self.new).await?;
        let copied = Vec::from_iter(copy.revisions()?.iter().map(|revision| revision.number));
        copy.remove(|number| !copied.contains(&number)).await?;
        for revision in history
            .revisions()?
            .into_iter()
            .filter(|own| !copied.contains(&own.number))
        {
            let (revision, mut stored) = history.read(revision.number).await?;
            if let Some(error) = stored
                .restore_values(&self.old, context.home, context.remotes)
                .await
                .pop()
            {
                return Err(error).context("cannot read the values of the stack's Secrets");
            }
            let manifests = || stored.manifests.iter().map(AsRef::as_ref);
            let secrets = manifests().filter(|body| is_withheld(body, &self.new.namespace));
            let mut kept = BTreeMap::new();
            for namespace in
                BTreeSet::from_iter(secrets.map(|secret| secret.destined_id().namespace_id()))
            {
                let handle = context.cluster_handle_of(&namespace.cluster)?;
                kept.insert(
                    namespace.clone(),
                    SecretValues::list(&handle, &self.new, &namespace).await?,
                );
            }
            let (mut contents, new_values) = Contents::of(manifests(), &self.new.namespace, &kept);
            for (namespace, secrets) in &new_values {
                let handle = context.cluster_handle_of(&namespace.cluster)?;
                SecretValues::add(&handle, &self.new, namespace, secrets, labels).await?;
            }
            contents.withheld.extend(stored.withheld.iter().cloned());
            contents.unpruned.clone_from(&stored.unpruned);
            copy.add(revision, &contents.pack().await?, labels).await?;
        }
        Ok(())
    }

    async fn relabel(
        &self,
        context: Context<'_>,
        member: &LiveObject,
        dry_run: bool,
    ) -> Result<()> {
        let handle = context.cluster_handle_of(&member.cluster)?;
        let patch = json!({"metadata": {"labels": {PART_OF: self.new.id_in(&member.cluster)}}});
        // Under any other manager it would pass for a copy.
        let options = WriteOptions {
            manager: marks::applier(&member.body).unwrap_or(MANAGER),
            dry_run,
        };
        let mut seen = member.body.clone();
        loop {
            let attempt = handle
                .cluster
                .merge_over(&member.resource, &seen, patch.clone(), options)
                .await;
            match attempt.with_context(|| format!("cannot change the label of {}", member.id()))? {
                Attempt::Outdated { now: Some(now), .. }
                    if self.source.stack.has_marked(&now, &member.cluster) =>
                {
                    seen = now
                }
                Attempt::Outdated { .. } | Attempt::Done(_) => return Ok(()),
            }
        }
    }

    async fn finish(&self, context: Context<'_>) -> Result<()> {
        let note = |text: &str| context.note(text);
        loop {
            let mut record = self
                .target
                .read_when_free(&note)
                .await?
                .context("the new record has been deleted")?;
            record.stack_state.renaming = None;
            self.target.notes().stack_state = Some(record.stack_state);
            if self.target.store(&record.member_list).await? {
                return Ok(());
            }
        }
    }
}
