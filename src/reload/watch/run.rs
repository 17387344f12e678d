//! The watcher's main loop, which joins the reflectors, the controller and the worker.

use super::{
    alert::Alerts,
    controller::Controller,
    monitor::{Condition, Monitor},
    reflector::Reflectors,
    settings::WatchSettings,
    worker::Worker,
};
use crate::reload::restart::{Restart, Restarter};
use futures::{StreamExt, stream::FuturesUnordered};
use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};
use tokio::{
    sync::RwLock,
    time::{sleep, timeout},
};

const TICK: Duration = Duration::from_millis(50);
const BEAT: Duration = Duration::from_millis(500);
const TIDYING: Duration = Duration::from_secs(600);
/// A connection that has gone silent looks like a cluster in which nothing happens, so the server is asked.
const PROBE: Duration = Duration::from_secs(10);
/// The writes of the first look at each workload delay readiness no longer than this.
const FIRST_PASS: Duration = Duration::from_secs(5);

pub struct ReloadWatcher<'a> {
    pub restarter: Restarter<'a>,
    pub settings: &'a WatchSettings,
    pub monitor: &'a Monitor,
    pub alerts: Option<&'a Alerts>,
    pub report: &'a dyn Fn(&Restart),
    pub rerunning: &'a RwLock<()>,
}

impl ReloadWatcher<'_> {
    /// Ends only if the server refuses, from the start, to let the sources be watched.
    pub async fn run(&self) -> anyhow::Error {
        let Restarter { cluster, keys, .. } = self.restarter;
        let controller = RefCell::new(Controller::new(self.settings));
        let take = |kind, scope: &str, watch_event| {
            controller
                .borrow_mut()
                .take(kind, scope, watch_event, cluster.now())
        };
        let reflectors = Reflectors::new(cluster, keys, self.settings, &take);
        let is_answered = Cell::new(true);
        tokio::select! {
            error = reflectors.run() => error,
            error = self.work(&controller) => error,
            error = self.probe(&is_answered) => error,
            error = self.beat(&controller, &is_answered) => error,
            error = tidy(&controller) => error,
        }
    }

    async fn work(&self, controller: &RefCell<Controller<'_>>) -> ! {
        let worker = Worker {
            controller,
            settings: self.settings,
            restarter: self.restarter,
            monitor: self.monitor,
            alerts: self.alerts,
            report: self.report,
            rerunning: self.rerunning,
        };
        let mut jobs = FuturesUnordered::new();
        loop {
            let next = controller
                .borrow_mut()
                .next_jobs(self.restarter.cluster.now());
            let pause = if next.is_none() { TICK } else { Duration::ZERO };
            jobs.extend(next.into_iter().flatten().map(|job| worker.work(job)));
            tokio::select! {
                Some(()) = jobs.next() => {}
                () = sleep(pause) => {}
            }
        }
    }

    async fn probe(&self, is_answered: &Cell<bool>) -> ! {
        loop {
            sleep(PROBE).await;
            let answer = timeout(PROBE, self.restarter.cluster.server_version()).await;
            let has_answer = match answer {
                Ok(Ok(_)) => true,
                Ok(Err(error)) => error.status().is_some(),
                Err(_) => false,
            };
            match (is_answered.replace(has_answer), has_answer) {
                (true, false) => tracing::warn!("the API server does not answer; trying again"),
                (false, true) => tracing::info!("the API server answers again"),
                _ => {}
            }
        }
    }

    async fn beat(&self, controller: &RefCell<Controller<'_>>, is_answered: &Cell<bool>) -> ! {
        let mut condition = Condition::Starting;
        let mut listed = None;
        loop {
            sleep(if condition == Condition::Starting {
                TICK
            } else {
                BEAT
            })
            .await;
            let (controller, now) = (controller.borrow(), Instant::now());
            let sync_status = &controller.store.sync_status;
            let is_first_pass_done = condition == Condition::Starting
                && sync_status.has_started()
                && (controller.queue.is_idle(now) || now - *listed.get_or_insert(now) > FIRST_PASS);
            if is_first_pass_done {
                condition = Condition::Watching;
            }
            let is_cut_off = sync_status.is_deaf() || !is_answered.get();
            self.monitor.beat(
                if is_cut_off {
                    Condition::CutOff
                } else {
                    condition
                },
                controller.store.stale_workloads(),
            );
            if is_first_pass_done {
                let scope = self.settings.namespaces.join(", ");
                tracing::info!(
                    "watching {}",
                    if scope.is_empty() {
                        "all namespaces"
                    } else {
                        &scope
                    }
                );
            }
        }
    }
}

async fn tidy(controller: &RefCell<Controller<'_>>) -> ! {
    loop {
        sleep(TIDYING).await;
        controller.borrow_mut().store.tidy(Instant::now());
    }
}
