//! A run's access to a stack's record, and to the lock on it that keeps two runs apart.
//!
//! Every write to the record is conditional on its version. A run reads the record, surveys the cluster, and takes the
//! lock only if it has something to write. If that write succeeds, no other run has come between.

mod holding;

use super::facts::{self, Facts, MemberFacts};
use super::{
    lease::{HELD_BY, Lease, LeaseObserver, LeaseTimes, Renewal},
    member_list::MemberList,
    stack::{Record, Stack},
    stack_state::StackState,
};
use crate::manifest::ObjectId;
use crate::{
    cluster::{Attempt, Cluster, Error, Identities, Propagation, WriteOptions},
    manifest::{
        ClusterName, Json, Object,
        text::{random_suffix, to_json},
    },
};
use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};
use tokio_util::sync::CancellationToken;

/// The last run that gave the lock up. By this a run whose reply was lost tells its own release from a takeover.
const RELEASED_BY: &str = "kstack.dev/released-by";
const POLL: Duration = Duration::from_millis(300);

pub struct InventoryClient {
    pub stack: Stack,
    pub times: LeaseTimes,
    cluster: Cluster,
    run: String,
    /// The record as last read or written. Its lock is kept through each write, so that no two cross.
    record: tokio::sync::Mutex<Option<Value>>,
    lease_state: Mutex<LeaseState>,
    /// Written with the next member list.
    notes: Mutex<Notes>,
    /// How many calls of [`Self::store_notes`] have begun, and how many of those have had their notes stored.
    notes_asked: AtomicU64,
    notes_stored: AtomicU64,
    /// The clusters that the record is known to name, including those that were first reached under this lock.
    recorded_clusters: Mutex<Identities>,
    /// The lock was taken from a run that never gave it up, whose last writes may still be on their way.
    is_inherited: AtomicBool,
    expects_deletion: AtomicBool,
    lost: CancellationToken,
}

/// What a run puts on the record beside its members. `None` leaves the record's as it is.
#[derive(Default)]
pub struct Notes {
    pub stack_state: Option<StackState>,
    pub facts: Option<Facts>,
    pub labels: BTreeMap<String, String>,
}

#[derive(Clone)]
enum LeaseState {
    NotHeld,
    Held(Renewal),
    /// The record has been seen to change, so the lock must be renewed before the next write.
    InDoubt,
    /// The record has gone with its namespace, which the run deleted as its last act.
    Dissolved,
    Lost(String),
}

impl InventoryClient {
    pub fn new(stack: &Stack, cluster: &Cluster) -> Arc<Self> {
        Self::with_times(stack, cluster, LeaseTimes::default())
    }

    pub fn with_times(stack: &Stack, cluster: &Cluster, times: LeaseTimes) -> Arc<Self> {
        Arc::new(Self {
            times,
            stack: stack.clone(),
            cluster: cluster.urgent(),
            run: random_suffix(),
            record: tokio::sync::Mutex::default(),
            lease_state: Mutex::new(LeaseState::NotHeld),
            notes: Mutex::default(),
            notes_asked: AtomicU64::new(0),
            notes_stored: AtomicU64::new(0),
            recorded_clusters: Mutex::default(),
            is_inherited: AtomicBool::new(false),
            expects_deletion: AtomicBool::new(false),
            lost: CancellationToken::new(),
        })
    }

    fn lease_state(&self) -> MutexGuard<'_, LeaseState> {
        self.lease_state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn recorded_clusters(&self) -> MutexGuard<'_, Identities> {
        self.recorded_clusters
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn read(&self) -> Result<Option<Record>> {
        let body = self.fetch().await?;
        self.record.lock().await.clone_from(&body);
        body.map(|body| self.open(&body)).transpose()
    }

    async fn fetch(&self) -> Result<Option<Value>> {
        let record = self
            .cluster
            .get(&self.stack.record_resource(), &self.stack.record_id())
            .await;
        record.with_context(|| format!("cannot read the record of {}", self.stack))
    }

    /// Reads the record once no other run holds it.
    pub async fn read_when_free(&self, note: &dyn Fn(&str)) -> Result<Option<Record>> {
        let body = self.read_unopened(note).await?;
        body.map(|body| self.open(&body)).transpose()
    }

    /// Whether the record that was read would have to change to list `member_list`. It fails if that cannot be stored.
    pub async fn would_change(&self, member_list: &MemberList) -> Result<bool> {
        let record = self.record.lock().await;
        // Facts are moved out of an older memo only by a run that writes anyway.
        if let Some(body) = record
            .as_ref()
            .filter(|body| !facts::in_memo(body).is_empty())
        {
            return Ok(self.open(body)?.member_list != *member_list);
        }
        drop(record);
        self.would_write(member_list).await
    }

    /// As [`Self::would_change`], for a record that need not open.
    pub async fn would_write(&self, member_list: &MemberList) -> Result<bool> {
        let record = self.record.lock().await;
        let patch = self.patch_for(record.as_ref(), member_list)?;
        Ok(record.as_ref().is_none_or(|record| changes(&patch, record)))
    }

    /// For the same record as it was read, with other labels for its members.
    pub async fn as_that_of(&self, stack: &Stack) -> Arc<Self> {
        let other = Self::new(stack, &self.cluster);
        other
            .record
            .lock()
            .await
            .clone_from(&*self.record.lock().await);
        other
    }

    fn open(&self, body: &Value) -> Result<Record> {
        let record = self.stack.open_record(body.clone());
        record.map_err(|why| anyhow!("{}: {why}", self.stack.record_id()))
    }

    fn patch_for(&self, record: Option<&Value>, member_list: &MemberList) -> Result<Value> {
        let (mut member_list, notes) = (member_list.clone(), self.notes());
        member_list
            .identities
            .extend(self.recorded_clusters().clone());
        if let Some(facts) = &notes.facts {
            member_list.facts.clone_from(facts);
        }
        member_list.tidy();
        let patch = self
            .stack
            .record_patch(record.unwrap_or(&Value::Null), &member_list);
        let mut patch = patch.map_err(|why| anyhow!("{}: {why}", self.stack))?;
        if let Some(stack_state) = &notes.stack_state {
            stack_state.add_to(&mut patch);
        }
        for (key, value) in &notes.labels {
            patch.set_label(key, value);
        }
        Ok(patch)
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes what the record says of a member, and returns once that is stored.
    pub async fn note_member(
        &self,
        id: &ObjectId,
        change: impl FnOnce(&mut MemberFacts),
    ) -> Result<()> {
        let is_changed = {
            let mut notes = self.notes();
            let facts = notes
                .facts
                .get_or_insert_default()
                .entry(id.clone())
                .or_default();
            let before = facts.clone();
            change(facts);
            *facts != before
        };
        if is_changed {
            self.store_notes().await
        } else {
            Ok(())
        }
    }

    /// Those who ask during one write share the next.
    pub async fn store_notes(&self) -> Result<()> {
        let call = self.notes_asked.fetch_add(1, Ordering::SeqCst) + 1;
        let mut record = self.record.lock().await;
        // To find that out from the record would have each of thousands unpack the whole list.
        let is_stored = self.notes_stored.load(Ordering::SeqCst) >= call;
        let Some(body) = record.as_ref().filter(|_| !is_stored) else {
            return Ok(());
        };
        let asked = self.notes_asked.load(Ordering::SeqCst);
        let patch = self.patch_for(Some(body), &self.open(body)?.member_list)?;
        if !changes(&patch, body) || self.lease(&mut record, patch).await? {
            self.notes_stored.store(asked, Ordering::SeqCst);
            return Ok(());
        }
        self.lose(record.as_ref())
    }

    /// Asks the server whether it would take the record.
    pub async fn try_dry(&self, member_list: &MemberList) -> Result<()> {
        let record = self.record.lock().await;
        let patch = self.patch_for(record.as_ref(), member_list)?;
        match self
            .send(record.as_ref(), patch, WriteOptions::REAL.dry())
            .await
        {
            // Whoever previews need not have the rights to apply, and the apply may bring the namespace.
            Err(error) if is_by_admission(&error) => Err(self.refusal(error)),
            _ => Ok(()),
        }
    }

    fn refusal(&self, error: Error) -> anyhow::Error {
        let advice = if is_by_admission(&error) && error.to_string().contains("label") {
            " (--record-label KEY=VALUE gives it a label)"
        } else {
            ""
        };
        anyhow::Error::from(error)
            .context(format!("cannot write the record of {}{advice}", self.stack))
    }

    /// Reads the record, even a damaged one, once no other run holds it.
    pub async fn read_unopened(&self, note: &dyn Fn(&str)) -> Result<Option<Value>> {
        let mut observer = LeaseObserver::new(self.times);
        let mut announced = None;
        loop {
            let body = self.fetch().await?;
            self.record.lock().await.clone_from(&body);
            let Some(holder) = body
                .as_ref()
                .and_then(|body| observer.holder(body, self.cluster.now()))
            else {
                return Ok(body);
            };
            if announced.as_ref() != Some(&holder) {
                note(&format!(
                    "waiting for {holder}, who is changing {}",
                    self.stack
                ));
                announced = Some(holder);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Takes the lock and writes the member list. Returns false if another run has changed the record since it was read.
    pub async fn take(&self, member_list: &MemberList, note: &dyn Fn(&str)) -> Result<bool> {
        let mut record = self.record.lock().await;
        if let (None, Stack::Inventory(inventory)) = (&*record, &self.stack) {
            inventory.install_definition(&self.cluster, note).await?;
        }
        let patch = self.patch_for(record.as_ref(), member_list)?;
        let is_inherited = record.as_ref().and_then(Lease::on).is_some();
        self.is_inherited.store(is_inherited, Ordering::SeqCst);
        self.lease(&mut record, patch).await
    }

    /// Writes the member list and the notes without the lock. Returns false if the record has changed since it was read.
    pub async fn store(&self, member_list: &MemberList) -> Result<bool> {
        let mut record = self.record.lock().await;
        let patch = self.patch_for(record.as_ref(), member_list)?;
        Ok(match self.write(&mut record, patch.clone()).await? {
            Attempt::Done(()) => true,
            // The reply to this very write may have been lost.
            Attempt::Outdated { now, .. } => now.is_some_and(|now| !changes(&patch, &now)),
        })
    }

    /// Fails if the server would not create the record.
    pub async fn try_creating(&self, member_list: &MemberList) -> Result<()> {
        let sent = self
            .send(
                None,
                self.patch_for(None, member_list)?,
                WriteOptions::REAL.dry(),
            )
            .await;
        sent.map(drop).map_err(|error| self.refusal(error))
    }

    /// Puts a cluster's identity on the record, so that a later run knows that there may be members in it.
    pub async fn record_cluster(&self, cluster: &ClusterName, identity: &str) -> Result<()> {
        if self.recorded_clusters().contains_key(cluster) {
            return Ok(());
        }
        let mut record = self.record.lock().await;
        let Some(body) = record
            .clone()
            .filter(|_| !self.recorded_clusters().contains_key(cluster))
        else {
            return Ok(());
        };
        let mut member_list = self.open(&body)?.member_list;
        if member_list
            .identities
            .insert(cluster.clone(), identity.into())
            .is_none()
        {
            let patch = self.patch_for(record.as_ref(), &member_list)?;
            if !self.lease(&mut record, patch).await? {
                return self.lose(record.as_ref());
            }
        }
        self.recorded_clusters()
            .insert(cluster.clone(), identity.into());
        Ok(())
    }

    /// Writes the final member list and gives up the lock. It fails if the lock was lost.
    pub async fn release(&self, member_list: &MemberList) -> Result<()> {
        let mut record = self.record.lock().await;
        self.is_trusted()?;
        let Some(current) = record.as_ref().filter(|_| self.is_held()) else {
            return Ok(());
        };
        let mut patch = self.patch_for(Some(current), member_list)?;
        // A lock that lapsed long ago passes the need for a fence on to the next run, without making it wait.
        let lapsed = || to_json(&Lease::new(&self.run, Timestamp::UNIX_EPOCH));
        patch.put(
            &["metadata", "annotations", HELD_BY],
            self.is_inherited().then(lapsed),
        );
        patch.set_annotation(RELEASED_BY, &self.run);
        match self.write(&mut record, patch).await? {
            Attempt::Done(()) => Ok(()),
            Attempt::Outdated { now: Some(now), .. }
                if now.annotation(RELEASED_BY) == Some(&self.run) =>
            {
                Ok(())
            }

            Attempt::Outdated { now, .. } => self.lose(now.as_ref()),
        }
    }

    /// Deletes the record, and the lock with it. It fails, and leaves the record, if the lock was lost.
    pub async fn erase(&self) -> Result<()> {
        self.ensure_held().await?;
        let mut record = self.record.lock().await;
        while let Some(seen) = record.take() {
            let attempt = self
                .cluster
                .delete_seen(
                    &self.stack.record_resource(),
                    &seen,
                    Propagation::Background,
                )
                .await;
            match attempt.with_context(|| format!("the record of {} remains", self.stack))? {
                Attempt::Outdated { now: Some(now), .. } if self.is_ours(&now) => {
                    *record = Some(now)
                }
                Attempt::Outdated { now: Some(now), .. } if now.uid() == seen.uid() => {
                    self.lose(Some(&now))?
                }
                Attempt::Outdated { .. } | Attempt::Done(_) => {}
            }
        }
        Ok(())
    }

    async fn renew(&self, record: &mut Option<Value>) -> Result<()> {
        if record.is_some() && self.lease(record, json!({})).await? {
            return Ok(());
        }
        self.lose(record.as_ref())
    }

    /// Writes the lock along with `patch`. If that is refused, `record` is what stood in the way.
    async fn lease(&self, record: &mut Option<Value>, mut patch: Value) -> Result<bool> {
        // After a loss, `record` is the successor's own version, over which a write would go through.
        self.is_trusted()?;
        let renewal = Renewal::now();
        patch.set_annotation(
            HELD_BY,
            &to_json(&Lease::new(&self.run, self.cluster.now())),
        );
        match self.write(record, patch).await? {
            Attempt::Done(()) => {
                *self.lease_state() = LeaseState::Held(renewal);
                Ok(true)
            }
            Attempt::Outdated { now, .. } => {
                *record = now;
                Ok(false)
            }
        }
    }

    async fn write(&self, record: &mut Option<Value>, patch: Value) -> Result<Attempt<()>> {
        loop {
            let attempt = self
                .send(record.as_ref(), patch.clone(), WriteOptions::REAL)
                .await;
            match attempt.map_err(|error| self.refusal(error))? {
                Attempt::Done(written) => {
                    *record = Some(written);
                    return Ok(Attempt::Done(()));
                }
                // The conflict came from a lost reply, or from a controller that wrote the status.
                Attempt::Outdated { now: Some(now), .. } if self.is_ours(&now) => {
                    *record = Some(now)
                }
                outdated => return Ok(outdated.map(drop)),
            }
        }
    }

    async fn send(
        &self,
        seen: Option<&Value>,
        patch: Value,
        options: WriteOptions<'_>,
    ) -> Result<Attempt<Value>, Error> {
        let resource = self.stack.record_resource();
        if let Some(seen) = seen {
            return self
                .cluster
                .merge_over(&resource, seen, patch, options)
                .await;
        }
        let id = self.stack.record_id();
        let metadata = json!({"name": id.name, "namespace": id.namespace});
        let mut record =
            json!({"apiVersion": resource.api_version(), "kind": id.kind, "metadata": metadata});
        json_patch::merge(&mut record, &patch);
        self.cluster.create_new(&resource, &record, options).await
    }

    fn is_ours(&self, record: &Value) -> bool {
        Lease::on(record).is_some_and(|lease| lease.run == self.run)
    }
}

fn changes(patch: &Value, record: &Value) -> bool {
    let mut patched = record.clone();
    json_patch::merge(&mut patched, patch);
    patched != *record
}

fn is_by_admission(error: &Error) -> bool {
    error
        .status()
        .is_some_and(|status| matches!(status.code, 400 | 403 | 422) && !status.is_by_authorizer())
}

#[cfg(test)]
mod tests;
