//! Knowing whether a run still has the lock.

use super::{InventoryClient, LeaseState};
use crate::{
    cluster::{Error, Permit},
    inventory::lease::Lease,
};
use anyhow::{Result, bail};
use futures::future::BoxFuture;
use serde_json::Value;
use std::sync::atomic::Ordering;
use tokio_util::sync::CancellationToken;

impl InventoryClient {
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

    pub(super) fn is_trusted(&self) -> Result<bool> {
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

    /// Stops the run, given what has become of the record. The error is the explanation.
    pub(super) fn lose(&self, record: Option<&Value>) -> Result<()> {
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
