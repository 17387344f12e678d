//! A run's access to a stack's record, and to the lock on it that keeps two runs apart.
//!
//! Every write to the record is conditional on its version. A run reads the record, surveys the cluster, and takes the
//! lock only if it has something to write. If that write succeeds, no other run has come between.

use super::{
    lease::{HELD_BY, Lease, LeaseObserver, LeaseTimes, Renewal},
    member_list::MemberList,
    stack::{Record, Stack},
    stack_state::StackState,
};
use crate::{
    cluster::{Attempt, Cluster, Error, Identities, Permit, Propagation, WriteOptions},
    manifest::{
        ClusterName, Json, Object,
        text::{random_suffix, to_json},
    },
};
use anyhow::{Context, Result, anyhow, bail};
use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::{
    borrow::Cow,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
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
    /// Written with the next member list. `None` leaves the record's as it is.
    stack_state: Mutex<Option<StackState>>,
    /// The clusters that the record is known to name, including those that were first reached under this lock.
    recorded_clusters: Mutex<Identities>,
    /// The lock was taken from a run that never gave it up, whose last writes may still be on their way.
    is_inherited: AtomicBool,
    expects_deletion: AtomicBool,
    lost: CancellationToken,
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
            stack_state: Mutex::default(),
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
        let record = body.map(|body| self.stack.open_record(body)).transpose();
        record.map_err(|why| anyhow!("{}: {why}", self.stack.record_id()))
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
        let mut observer = LeaseObserver::new(self.times);
        let mut announced = None;
        loop {
            let Some(record) = self.read().await? else {
                return Ok(None);
            };
            let Some(holder) = observer.holder(&record.body, self.cluster.now()) else {
                return Ok(Some(record));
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

    /// Whether the record that was read would have to change to list `member_list`. It fails if that cannot be stored.
    pub async fn would_change(&self, member_list: &MemberList) -> Result<bool> {
        let record = self.record.lock().await;
        let patch = self.patch_for(record.as_ref(), member_list)?;
        Ok(record.as_ref().is_none_or(|record| {
            let mut patched = record.clone();
            json_patch::merge(&mut patched, &patch);
            patched != *record
        }))
    }

    fn patch_for(&self, record: Option<&Value>, member_list: &MemberList) -> Result<Value> {
        let mut member_list = Cow::Borrowed(member_list);
        if !self.recorded_clusters().is_empty()
            || !member_list.identities.is_empty()
            || !member_list.cross_cluster_dependencies.is_empty()
        {
            member_list
                .to_mut()
                .identities
                .extend(self.recorded_clusters().clone());
            member_list.to_mut().tidy();
        }
        let patch = self
            .stack
            .record_patch(record.unwrap_or(&Value::Null), &member_list);
        let mut patch = patch.map_err(|why| anyhow!("{}: {why}", self.stack))?;
        if let Some(stack_state) = &*self
            .stack_state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
        {
            stack_state.add_to(&mut patch);
        }
        Ok(patch)
    }

    pub fn remember(&self, stack_state: Option<StackState>) {
        *self
            .stack_state
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = stack_state;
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
        let mut member_list = self
            .stack
            .open_record(body)
            .map_err(anyhow::Error::msg)?
            .member_list;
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

    pub fn is_inherited(&self) -> bool {
        self.is_inherited.load(Ordering::SeqCst)
    }

    /// No write of an earlier holder can land any more.
    pub fn mark_fenced(&self) {
        self.is_inherited.store(false, Ordering::SeqCst);
    }

    /// Makes sure of the lock, taking it now if the run did not expect to write.
    pub async fn ensure_held(&self) -> Result<()> {
        while !self.is_trusted()? {
            let mut record = self.record.lock().await;
            // The writer that had the lock may have renewed it.
            if !self.is_trusted()? {
                self.renew(&mut record).await?;
            }
        }
        Ok(())
    }

    fn is_trusted(&self) -> Result<bool> {
        match &*self.lease_state() {
            LeaseState::Held(renewal) => Ok(renewal.is_trusted(self.times)),
            LeaseState::NotHeld | LeaseState::InDoubt => Ok(false),
            LeaseState::Dissolved => Ok(true),
            LeaseState::Lost(why) => bail!("{why}"),
        }
    }

    pub fn is_held(&self) -> bool {
        matches!(
            *self.lease_state(),
            LeaseState::Held(_) | LeaseState::InDoubt
        )
    }

    /// Asks the server where the run stands: by a renewal, or without the lock by a look at the record.
    pub async fn verify(&self) -> Result<()> {
        let mut record = self.record.lock().await;
        let lease_state = self.lease_state().clone();
        match lease_state {
            LeaseState::Held(_) | LeaseState::InDoubt => self.renew(&mut record).await,
            LeaseState::NotHeld if self.fetch().await?.is_none() => self.lose(None),
            LeaseState::NotHeld | LeaseState::Dissolved => Ok(()),
            LeaseState::Lost(why) => bail!(why),
        }
    }

    /// Takes in a state of the record that a watch has shown. Returns whether it calls for [`Self::verify`].
    pub fn notice(&self, record: Option<&Value>) -> bool {
        let mut lease_state = self.lease_state();
        match *lease_state {
            LeaseState::Held(_) if !record.is_some_and(|record| self.is_ours(record)) => {
                *lease_state = LeaseState::InDoubt;
                true
            }
            LeaseState::NotHeld => record.is_none(),
            _ => false,
        }
    }

    /// Cancelled once the run has lost its lock or its record.
    pub fn lost(&self) -> CancellationToken {
        self.lost.clone()
    }

    /// Announces that the run is about to delete the record's namespace, so that the record's end is no loss.
    pub fn expect_deletion(&self) {
        self.expects_deletion.store(true, Ordering::SeqCst);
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
            let attempt = self.send(record.as_ref(), patch.clone()).await;
            match attempt.with_context(|| format!("cannot write the record of {}", self.stack))? {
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

    async fn send(&self, seen: Option<&Value>, patch: Value) -> Result<Attempt<Value>, Error> {
        let resource = self.stack.record_resource();
        if let Some(seen) = seen {
            return self
                .cluster
                .merge_over(&resource, seen, patch, WriteOptions::REAL)
                .await;
        }
        let id = self.stack.record_id();
        let metadata = json!({"name": id.name, "namespace": id.namespace});
        let mut record =
            json!({"apiVersion": resource.api_version(), "kind": id.kind, "metadata": metadata});
        json_patch::merge(&mut record, &patch);
        self.cluster
            .create_new(&resource, &record, WriteOptions::REAL)
            .await
    }

    fn is_ours(&self, record: &Value) -> bool {
        Lease::on(record).is_some_and(|lease| lease.run == self.run)
    }

    /// Stops the run, given what has become of the record. The error is the explanation.
    fn lose(&self, record: Option<&Value>) -> Result<()> {
        if record.is_none() && self.expects_deletion.load(Ordering::SeqCst) {
            *self.lease_state() = LeaseState::Dissolved;
            return Ok(());
        }
        let stack = &self.stack;
        let what = match record.map(Lease::on) {
            None => format!("the record of {stack} was deleted during this run"),
            Some(Some(lease)) => format!("{} has taken over {stack}", lease.holder),
            Some(None) => format!("another run has changed {stack} meanwhile"),
        };
        let why = format!("{what}, so nothing more was written; run this again");
        *self.lease_state() = LeaseState::Lost(why.clone());
        self.lost.cancel();
        bail!(why)
    }
}

impl Permit for InventoryClient {
    fn confirm(&self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async {
            self.ensure_held()
                .await
                .map_err(|error| Error::NotPermitted(format!("{error:#}")))
        })
    }
}

#[cfg(test)]
mod tests;
