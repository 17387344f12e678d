//! A run's access to a stack's record, and to the hold on it that keeps two runs apart.
//!
//! Every write to the record is conditional on its version. A run reads the record, surveys the cluster, and takes the
//! hold only if it has something to write. If that write succeeds, no other run has come between.

use super::{
    hold::{HOLD, Hold, LockTimes, Renewal, Vigil},
    memo::Memo,
    roster::Roster,
    stack::{Record, Stack},
};
use crate::{
    cluster::{Attempt, Cluster, Error, Permit, Propagation, WriteOptions},
    manifest::{
        ClusterName, Json, Object,
        text::{random_suffix, to_json},
    },
    stack::remote::Identities,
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

/// The last run that gave the hold up. By this a run whose reply was lost tells its own release from a takeover.
const RELEASED_BY: &str = "kstack.dev/released-by";
const POLL: Duration = Duration::from_millis(300);

pub struct Ledger {
    pub stack: Stack,
    pub times: LockTimes,
    cluster: Cluster,
    run: String,
    /// The record as last read or written. Its lock is kept through each write, so that no two cross.
    record: tokio::sync::Mutex<Option<Value>>,
    grip: Mutex<Grip>,
    /// Written with the next roster. `None` leaves the record's as it is.
    memo: Mutex<Option<Memo>>,
    /// The clusters that the record is known to name, including those that were first reached under this hold.
    enrolled: Mutex<Identities>,
    /// The hold was taken from a run that never gave it up, whose last writes may still be on their way.
    is_inherited: AtomicBool,
    is_dissolving: AtomicBool,
    lost: CancellationToken,
}

#[derive(Clone)]
enum Grip {
    NotHeld,
    Held(Renewal),
    /// The record has been seen to change, so the hold must be renewed before the next write.
    InDoubt,
    /// The record has gone with its namespace, which the run deleted as its last act.
    Dissolved,
    Lost(String),
}

impl Ledger {
    pub fn new(stack: &Stack, cluster: &Cluster) -> Arc<Self> {
        Self::with_times(stack, cluster, LockTimes::default())
    }

    pub fn with_times(stack: &Stack, cluster: &Cluster, times: LockTimes) -> Arc<Self> {
        Arc::new(Self {
            times,
            stack: stack.clone(),
            cluster: cluster.urgent(),
            run: random_suffix(),
            record: tokio::sync::Mutex::default(),
            grip: Mutex::new(Grip::NotHeld),
            memo: Mutex::default(),
            enrolled: Mutex::default(),
            is_inherited: AtomicBool::new(false),
            is_dissolving: AtomicBool::new(false),
            lost: CancellationToken::new(),
        })
    }

    fn grip(&self) -> MutexGuard<'_, Grip> {
        self.grip.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enrolled(&self) -> MutexGuard<'_, Identities> {
        self.enrolled.lock().unwrap_or_else(PoisonError::into_inner)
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
        let mut vigil = Vigil::new(self.times);
        let mut announced = None;
        loop {
            let Some(record) = self.read().await? else {
                return Ok(None);
            };
            let Some(holder) = vigil.holder(&record.body, self.cluster.now()) else {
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

    /// Whether the record that was read would have to change to list `roster`. It fails if that cannot be stored.
    pub async fn would_change(&self, roster: &Roster) -> Result<bool> {
        let record = self.record.lock().await;
        let patch = self.patch_for(record.as_ref(), roster)?;
        Ok(record.as_ref().is_none_or(|record| {
            let mut patched = record.clone();
            json_patch::merge(&mut patched, &patch);
            patched != *record
        }))
    }

    fn patch_for(&self, record: Option<&Value>, roster: &Roster) -> Result<Value> {
        let mut roster = Cow::Borrowed(roster);
        if !self.enrolled().is_empty()
            || !roster.identities.is_empty()
            || !roster.foundations.is_empty()
        {
            roster.to_mut().identities.extend(self.enrolled().clone());
            roster.to_mut().tidy();
        }
        let patch = self
            .stack
            .record_patch(record.unwrap_or(&Value::Null), &roster);
        let mut patch = patch.map_err(|why| anyhow!("{}: {why}", self.stack))?;
        if let Some(memo) = &*self.memo.lock().unwrap_or_else(PoisonError::into_inner) {
            memo.add_to(&mut patch);
        }
        Ok(patch)
    }

    pub fn remember(&self, memo: Option<Memo>) {
        *self.memo.lock().unwrap_or_else(PoisonError::into_inner) = memo;
    }

    /// Takes the hold and writes the roster. Returns false if another run has changed the record since it was read.
    pub async fn take(&self, roster: &Roster, note: &dyn Fn(&str)) -> Result<bool> {
        let mut record = self.record.lock().await;
        if let (None, Stack::Inventory(inventory)) = (&*record, &self.stack) {
            inventory.install_definition(&self.cluster, note).await?;
        }
        let patch = self.patch_for(record.as_ref(), roster)?;
        let is_inherited = record.as_ref().and_then(Hold::on).is_some();
        self.is_inherited.store(is_inherited, Ordering::SeqCst);
        self.hold(&mut record, patch).await
    }

    /// Puts a cluster's identity on the record, so that a later run knows that there may be members in it.
    pub async fn enrol(&self, cluster: &ClusterName, identity: &str) -> Result<()> {
        if self.enrolled().contains_key(cluster) {
            return Ok(());
        }
        let mut record = self.record.lock().await;
        let Some(body) = record
            .clone()
            .filter(|_| !self.enrolled().contains_key(cluster))
        else {
            return Ok(());
        };
        let mut roster = self
            .stack
            .open_record(body)
            .map_err(anyhow::Error::msg)?
            .roster;
        if roster
            .identities
            .insert(cluster.clone(), identity.into())
            .is_none()
        {
            let patch = self.patch_for(record.as_ref(), &roster)?;
            if !self.hold(&mut record, patch).await? {
                return self.lose(record.as_ref());
            }
        }
        self.enrolled().insert(cluster.clone(), identity.into());
        Ok(())
    }

    pub fn is_inherited(&self) -> bool {
        self.is_inherited.load(Ordering::SeqCst)
    }

    /// No write of an earlier holder can land any more.
    pub fn mark_fenced(&self) {
        self.is_inherited.store(false, Ordering::SeqCst);
    }

    /// Makes sure of the hold, taking it now if the run did not expect to write.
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
        match &*self.grip() {
            Grip::Held(renewal) => Ok(renewal.is_trusted(self.times)),
            Grip::NotHeld | Grip::InDoubt => Ok(false),
            Grip::Dissolved => Ok(true),
            Grip::Lost(why) => bail!("{why}"),
        }
    }

    pub fn is_held(&self) -> bool {
        matches!(*self.grip(), Grip::Held(_) | Grip::InDoubt)
    }

    /// Asks the server where the run stands: by a renewal, or without the hold by a look at the record.
    pub async fn verify(&self) -> Result<()> {
        let mut record = self.record.lock().await;
        let grip = self.grip().clone();
        match grip {
            Grip::Held(_) | Grip::InDoubt => self.renew(&mut record).await,
            Grip::NotHeld if self.fetch().await?.is_none() => self.lose(None),
            Grip::NotHeld | Grip::Dissolved => Ok(()),
            Grip::Lost(why) => bail!(why),
        }
    }

    /// Takes in a state of the record that a watch has shown. Returns whether it calls for [`Self::verify`].
    pub fn notice(&self, record: Option<&Value>) -> bool {
        let mut grip = self.grip();
        match *grip {
            Grip::Held(_) if !record.is_some_and(|record| self.is_ours(record)) => {
                *grip = Grip::InDoubt;
                true
            }
            Grip::NotHeld => record.is_none(),
            _ => false,
        }
    }

    /// Cancelled once the run has lost its hold or its record.
    pub fn lost(&self) -> CancellationToken {
        self.lost.clone()
    }

    /// Announces that the run is about to delete the record's namespace, so that the record's end is no loss.
    pub fn dissolve(&self) {
        self.is_dissolving.store(true, Ordering::SeqCst);
    }

    /// Writes the final roster and gives up the hold. It fails if the hold was lost.
    pub async fn release(&self, roster: &Roster) -> Result<()> {
        let mut record = self.record.lock().await;
        self.is_trusted()?;
        let Some(current) = record.as_ref().filter(|_| self.is_held()) else {
            return Ok(());
        };
        let mut patch = self.patch_for(Some(current), roster)?;
        // A hold that lapsed long ago passes the need for a fence on to the next run, without making it wait.
        let lapsed = || to_json(&Hold::new(&self.run, Timestamp::UNIX_EPOCH));
        patch.put(
            &["metadata", "annotations", HOLD],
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

    /// Deletes the record, and the hold with it. It fails, and leaves the record, if the hold was lost.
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
        if record.is_some() && self.hold(record, json!({})).await? {
            return Ok(());
        }
        self.lose(record.as_ref())
    }

    /// Writes the hold along with `patch`. If that is refused, `record` is what stood in the way.
    async fn hold(&self, record: &mut Option<Value>, mut patch: Value) -> Result<bool> {
        let renewal = Renewal::now();
        patch.set_annotation(HOLD, &to_json(&Hold::new(&self.run, self.cluster.now())));
        match self.write(record, patch).await? {
            Attempt::Done(()) => {
                *self.grip() = Grip::Held(renewal);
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
        Hold::on(record).is_some_and(|hold| hold.run == self.run)
    }

    /// Stops the run, given what has become of the record. The error is the explanation.
    fn lose(&self, record: Option<&Value>) -> Result<()> {
        if record.is_none() && self.is_dissolving.load(Ordering::SeqCst) {
            *self.grip() = Grip::Dissolved;
            return Ok(());
        }
        let stack = &self.stack;
        let what = match record.map(Hold::on) {
            None => format!("the record of {stack} was deleted during this run"),
            Some(Some(hold)) => format!("{} has taken over {stack}", hold.holder),
            Some(None) => format!("another run has changed {stack} meanwhile"),
        };
        let why = format!("{what}, so nothing more was written; run this again");
        *self.grip() = Grip::Lost(why.clone());
        self.lost.cancel();
        bail!(why)
    }
}

impl Permit for Ledger {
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
