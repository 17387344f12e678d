//! The pages that probes and Prometheus ask for.

use crate::cluster::Page;
use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// Longer than an API server takes to restart.
const STALL: Duration = Duration::from_secs(60);
const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Starting,
    Watching,
    /// The API server does not answer, or lets no source be watched.
    CutOff,
}

struct Pulse {
    condition: Condition,
    /// The last time that it was not cut off.
    last_well: Instant,
}

pub struct Monitor {
    pulse: Mutex<Pulse>,
    registry: Registry,
    reloads: Family<Labels, Counter>,
    /// A counter's name would get a suffix that Reloader's lacks.
    reloads_by_namespace: Option<Family<Labels, Gauge>>,
    stale: Gauge,
}

impl Monitor {
    pub fn new(counts_by_namespace: bool) -> Self {
        let mut registry = Registry::default();
        let reloads = Family::<Labels, Counter>::default();
        for success in [true, false] {
            reloads
                .get_or_create(&vec![("success", success.to_string())])
                .inc_by(0);
        }
        registry.register(
            "reloader_reload_executed",
            "Restarts that were made, and that failed or were held back",
            reloads.clone(),
        );
        let reloads_by_namespace = counts_by_namespace.then(Family::<Labels, Gauge>::default);
        if let Some(family) = &reloads_by_namespace {
            registry.register(
                "reloader_reload_executed_total_by_namespace",
                "The same for each namespace",
                family.clone(),
            );
        }
        let stale = Gauge::default();
        registry.register(
            "kstack_stale_workloads",
            "Workloads with a pod that runs on old configuration",
            stale.clone(),
        );
        let pulse = Mutex::new(Pulse {
            condition: Condition::Starting,
            last_well: Instant::now(),
        });
        Self {
            pulse,
            registry,
            reloads,
            reloads_by_namespace,
            stale,
        }
    }

    fn pulse(&self) -> MutexGuard<'_, Pulse> {
        self.pulse.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn beat(&self, condition: Condition, stale_workloads: usize) {
        let mut pulse = self.pulse();
        pulse.condition = condition;
        if condition != Condition::CutOff {
            pulse.last_well = Instant::now();
        }
        self.stale
            .set(stale_workloads.try_into().unwrap_or(i64::MAX));
    }

    pub fn count_reload(&self, namespace: &str, success: bool) {
        let mut labels = vec![("success", success.to_string())];
        self.reloads.get_or_create(&labels).inc();
        if let Some(family) = &self.reloads_by_namespace {
            labels.push(("namespace", namespace.into()));
            family.get_or_create(&labels).inc();
        }
    }

    pub fn page(&self, path: &str, now: Instant) -> Page {
        let plain = |text: &str| Page::Found {
            content_type: "text/plain",
            text: text.into(),
        };
        let Pulse {
            condition,
            last_well,
        } = *self.pulse();
        let silence = now - last_well;
        match (path, condition) {
            ("/live" | "/ready", _) if silence > STALL => Page::Unavailable(format!(
                "stalled: nothing has been watched for {}s",
                silence.as_secs()
            )),
            ("/live", _) => plain("alive"),
            ("/ready", Condition::Watching) => plain("ready"),
            ("/ready", Condition::Starting) => Page::Unavailable("starting".into()),
            ("/ready", Condition::CutOff) => {
                Page::Unavailable("cut off from the API server".into())
            }
            ("/metrics", _) => {
                let mut text = String::new();
                match encode(&mut text, &self.registry) {
                    Ok(()) => Page::Found {
                        content_type: METRICS_TYPE,
                        text,
                    },
                    Err(error) => Page::Unavailable(error.to_string()),
                }
            }
            _ => Page::NotFound,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_unready_as_soon_as_it_is_cut_off_and_dead_only_when_that_lasts() {
        let monitor = Monitor::new(false);
        let answers = |later: Duration| {
            ["/live", "/ready"].map(|path| {
                matches!(
                    monitor.page(path, Instant::now() + later),
                    Page::Found { .. }
                )
            })
        };
        assert_eq!(answers(Duration::ZERO), [true, false]);
        monitor.beat(Condition::Watching, 0);
        assert_eq!(answers(Duration::ZERO), [true, true]);
        assert_eq!(answers(STALL * 2), [false, false]);
        monitor.beat(Condition::CutOff, 0);
        assert_eq!(answers(Duration::ZERO), [true, false]);
        assert_eq!(answers(STALL * 2), [false, false]);
    }
}
