//! Carrying the controller's jobs out, and telling of them.

use super::{
    alert::Alerts,
    controller::{Attempt, Controller, Job, Task},
    monitor::Monitor,
    record,
    settings::{self, WatchSettings},
    workload_state::Changes,
};
use crate::{
    cluster::Error,
    manifest::{Object, ObjectId},
    reload::{
        baseline, pause,
        restart::{Ending, Restart, Restarter},
        workload::Workload,
    },
};
use futures::future::OptionFuture;
use std::{
    cell::RefCell,
    time::{Duration, Instant},
};
use tokio::sync::RwLock;

const RETRY: Duration = Duration::from_secs(30);

pub struct Worker<'a, 's> {
    pub controller: &'a RefCell<Controller<'s>>,
    pub settings: &'a WatchSettings,
    pub restarter: Restarter<'a>,
    pub monitor: &'a Monitor,
    pub alerts: Option<&'a Alerts>,
    pub report: &'a dyn Fn(&Restart),
    /// Read for as long as a Job is being deleted and made again, which a stop must wait for.
    pub rerunning: &'a RwLock<()>,
}

impl Worker<'_, '_> {
    pub async fn work(&self, Job { id, uid, task }: Job) {
        match task {
            Task::Restart(attempt) => self.restart(*attempt, &uid).await,
            Task::Report(restart) => self.tell(&restart, &uid).await,
            Task::StoreBaseline(text) => self.store(&id, &uid, &text).await,
            Task::Resume(suspects) => self.resume(&id, suspects).await,
            Task::CallWebhook => self.call_webhook(&id).await,
        }
        self.controller.borrow_mut().finish(&id);
    }

    async fn restart(
        &self,
        Attempt {
            request,
            changes,
            suspects,
        }: Attempt,
        uid: &str,
    ) {
        let id = &request.id;
        let resource = settings::resource(&id.group, &id.kind);
        let _rerunning =
            OptionFuture::from((id.kind == "Job").then(|| self.rerunning.read())).await;
        let restart = match self.restarter.restart(&resource, &request).await {
            Ok(restart) => restart,
            Err(error) => {
                let why = format!("{error}; trying again");
                if self.controller.borrow_mut().note_failure(id, &why, changes) {
                    self.tell(&Restart::new(&request, Ending::Failed, why), uid)
                        .await;
                }
                return;
            }
        };
        self.note_restart(&restart, changes, suspects);
        // The next look tells of one that was overtaken.
        if restart.result != Ending::UpToDate {
            self.tell(&restart, uid).await;
        }
    }

    fn note_restart(&self, restart: &Restart, changes: Changes, suspects: Vec<ObjectId>) {
        let mut controller = self.controller.borrow_mut();
        match controller.workload_state(&restart.id) {
            // A newer template has overtaken it, but that one's pods may have started before the change.
            Some(workload_state) if restart.result == Ending::UpToDate => {
                workload_state.take_back(changes)
            }
            Some(workload_state) => workload_state.note_restart(&restart.causes),
            None => {}
        }
        // Another watcher's rollout takes a slot here too, so that two copies roll no more than one would.
        if let Some((_, object)) = restart
            .object
            .as_ref()
            .filter(|(_, object)| object.id() == restart.id)
        {
            controller.note_rollout(
                Workload::read(object, self.restarter.keys),
                suspects,
                self.restarter.cluster.now(),
            );
        }
    }

    async fn tell(&self, restart: &Restart, uid: &str) {
        (self.report)(restart);
        if self.settings.is_dry_run()
            || matches!(
                restart.result,
                Ending::UpToDate | Ending::AlreadyRun | Ending::Skipped
            )
        {
            return;
        }
        self.monitor
            .count_reload(&restart.id.namespace, restart.is_success());
        if let Some(alerts) = self.alerts.filter(|_| restart.is_success()) {
            alerts.send(restart);
        }
        if let Err(error) = record::event(self.restarter.cluster, restart, uid).await {
            tracing::warn!("{}: cannot record an Event: {error}", restart.id);
        }
    }

    async fn store(&self, id: &ObjectId, uid: &str, text: &str) {
        let Restarter { cluster, keys, .. } = self.restarter;
        let stored = baseline::store(
            cluster,
            &settings::resource(&id.group, &id.kind),
            id,
            uid,
            text,
        )
        .await;
        let mut controller = self.controller.borrow_mut();
        match stored {
            Ok(object) => {
                tracing::debug!("{id}: its baseline is stored");
                controller
                    .store
                    .put_reply(Workload::read(&object, keys), cluster.now());
            }
            Err(error) if error.is_not_found() => {}
            // A restart must not wait for this, so it counts as no failure.
            Err(error) => {
                let why = format!("cannot note what its pods started with: {error}");
                if controller
                    .workload_state(id)
                    .is_some_and(|workload_state| workload_state.is_first_failure_to_store())
                {
                    tracing::warn!("{id}: {why}");
                }
                if !error.is_refusal() {
                    controller.queue.add(id, Instant::now() + RETRY);
                }
            }
        }
    }

    async fn resume(&self, id: &ObjectId, suspects: Vec<ObjectId>) {
        let Restarter { cluster, keys, .. } = self.restarter;
        let resumed = pause::resume(cluster, id, keys).await;
        let mut controller = self.controller.borrow_mut();
        match resumed {
            Ok(resumption) => {
                if resumption.was_paused {
                    tracing::info!("{id} resumed after its pause period");
                }
                if let Some(deployment) = resumption.deployment {
                    controller.note_rollout(
                        Workload::read(&deployment, keys),
                        suspects,
                        cluster.now(),
                    );
                }
            }
            Err(error) => self.note_failure_to_resume(&mut controller, id, &error),
        }
    }

    fn note_failure_to_resume(&self, controller: &mut Controller, id: &ObjectId, error: &Error) {
        let why = format!("cannot resume {id}: {error}; trying again");
        if controller.note_failure(id, &why, Changes::new()) && !error.is_conflict() {
            tracing::warn!("{why}");
        }
    }

    async fn call_webhook(&self, source: &ObjectId) {
        let Some(webhook) = &self.settings.webhook else {
            return;
        };
        if self.settings.is_dry_run() {
            return tracing::info!("{source} has changed; the webhook is not called (dry run)");
        }
        match webhook
            .post(
                "application/json",
                r#"{"webhook":"update successful"}"#.into(),
            )
            .await
        {
            Ok(()) => tracing::info!("{source} has changed; the webhook has been called"),
            Err(why) => {
                tracing::warn!("{source} has changed, but the webhook failed: {why}; trying again");
                self.controller
                    .borrow_mut()
                    .queue
                    .add(source, Instant::now() + RETRY);
            }
        }
    }
}
