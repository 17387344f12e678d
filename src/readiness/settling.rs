//! Whether a workload's new containers stay up. Without a readiness probe, being ready proves nothing.

use super::{pod_watches::Pods, pods, verdict::Readiness};
use crate::manifest::{Json, Object, duration, pod};
use jiff::Timestamp;
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep_until};

/// How far the watch on pods may be behind that on their workload.
const LAG: Duration = Duration::from_secs(2);

/// Which containers must stay up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suspects {
    All,
    Restarted,
}

/// What the pods show at one moment.
#[derive(Debug, Default, PartialEq)]
struct Finding {
    /// Until the youngest container has been up for long enough.
    left: Duration,
    /// Of the containers that have not been.
    restarts: u64,
    crash: Option<String>,
    is_down: bool,
}

fn examine(pods: &[Arc<Value>], suspects: Suspects, time: Duration, now: Timestamp) -> Finding {
    let mut found = Finding::default();
    for pod in pods
        .iter()
        .filter(|pod| !pod.is_deleting() && !pod::has_ended(pod))
    {
        for container in pods::lasting_containers(pod) {
            let (state, restarts) = (
                &container["state"],
                container["restartCount"].as_u64().unwrap_or(0),
            );
            // A node's clock may be behind.
            let started = state["running"]["startedAt"]
                .time()
                .map(|at| pod.created().map_or(at, |created| at.max(created)));
            let age =
                started.map(|at| Duration::try_from(now.duration_since(at)).unwrap_or_default());
            let end = [&state["terminated"], &container["lastState"]["terminated"]]
                .into_iter()
                .find(|end| end.is_object());
            let is_done =
                state["terminated"]["exitCode"] == 0 && pod["spec"]["restartPolicy"] != "Always";
            if is_done
                || age.is_some_and(|age| {
                    age >= time || (suspects == Suspects::Restarted && restarts == 0)
                })
            {
                continue;
            }
            found.left = found.left.max(age.map_or(Duration::ZERO, |age| time - age));
            found.restarts = found.restarts.saturating_add(restarts);
            if let Some(end) = end {
                let (name, code) = (container["name"].text(), &end["exitCode"]);
                found.crash = Some(format!(
                    "container {name} of pod {} did not stay up: it exited with {code}",
                    pod.name()
                ));
                found.is_down |= started.is_none();
            }
        }
    }
    found
}

pub struct Settling {
    suspects: Suspects,
    time: Duration,
    /// `None` if they may not be read. Then the workload must stay ready for the whole time.
    pods: Option<Pods>,
    /// No container that counts is younger than this, whatever its node's clock says.
    calm_since: Instant,
    restarts: u64,
    has_crashed: bool,
    due: Option<Instant>,
}

impl Settling {
    /// `ready_since` is when the workload was found ready.
    pub fn new(
        suspects: Suspects,
        time: Duration,
        pods: Option<Pods>,
        ready_since: Instant,
    ) -> Self {
        Self {
            suspects,
            time,
            pods,
            calm_since: ready_since,
            restarts: 0,
            has_crashed: false,
            due: None,
        }
    }

    pub fn qualify(&mut self, verdict: Readiness, workload: &Value, now: Timestamp) -> Readiness {
        self.due = None;
        let mut left = if self.suspects == Suspects::All {
            self.time
        } else {
            Duration::ZERO
        };
        if let Some(pods) = self.pods.as_mut().map(Pods::now) {
            let found = examine(&pods, self.suspects, self.time, now);
            let has_restarted =
                found.restarts > std::mem::replace(&mut self.restarts, found.restarts);
            if let Some(crash) = found.crash.filter(|_| found.is_down || has_restarted) {
                (self.has_crashed, self.calm_since) = (true, Instant::now());
                return if matches!(verdict, Readiness::Failed(_)) {
                    verdict
                } else {
                    Readiness::Faltering(crash)
                };
            }
            let ready = pods.iter().filter(|pod| pod.has_condition("Ready")).count();
            let lags = workload["status"]["readyReplicas"].as_u64() > Some(ready as u64);
            left = if lags {
                found
                    .left
                    .max(LAG.saturating_sub(self.calm_since.elapsed()))
            } else {
                found.left
            };
        } else if verdict.is_unready() {
            (self.has_crashed, self.calm_since) = (true, Instant::now());
        }
        left = left.min(self.time.saturating_sub(self.calm_since.elapsed()));
        if verdict != Readiness::Ready || left.is_zero() {
            return verdict;
        }
        self.due = Some(Instant::now() + left);
        let after = if self.has_crashed {
            " after a crash"
        } else {
            ""
        };
        Readiness::Waiting(format!(
            "settling{after}: its containers must stay up for {}",
            duration::brief(self.time)
        ))
    }

    /// Whether only time is lacking.
    pub fn is_all_well(&self) -> bool {
        self.due.is_some() && !self.has_crashed
    }

    pub async fn changed(&mut self) {
        let due = self.due;
        tokio::select! {
            Some(()) = futures::future::OptionFuture::from(self.pods.as_mut().map(Pods::changed)) => {}
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            else => std::future::pending().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn found(suspects: Suspects, container: Value) -> Finding {
        let pod = json!({
            "metadata": {"name": "p", "creationTimestamp": "2026-01-01T00:00:00Z"},
            "spec": {"restartPolicy": "Always"},
            "status": {"phase": "Running", "containerStatuses": [container]},
        });
        let now = "2026-01-01T00:01:00Z".parse().unwrap();
        examine(&[Arc::new(pod)], suspects, Duration::from_secs(10), now)
    }

    fn running(since: &str, restarts: u64) -> Value {
        let last = if restarts > 0 {
            json!({"terminated": {"exitCode": 1}})
        } else {
            json!({})
        };
        let state = json!({"running": {"startedAt": format!("2026-01-01T00:{since}Z")}});
        json!({"name": "c", "state": state, "lastState": last, "restartCount": restarts})
    }

    #[test]
    fn the_time_counts_from_the_containers_start() {
        assert_eq!(found(Suspects::All, running("00:57", 0)).left.as_secs(), 7);
        assert_eq!(
            found(Suspects::All, running("00:50", 3)),
            Finding::default()
        );
        assert_eq!(found(Suspects::All, running("09:00", 0)).left.as_secs(), 10);
    }

    #[test]
    fn a_workload_that_is_trusted_is_held_up_only_by_a_restart() {
        assert_eq!(
            found(Suspects::Restarted, running("00:57", 0)),
            Finding::default()
        );
        let restarted = found(Suspects::Restarted, running("00:57", 1));
        assert!(restarted.crash.is_some() && !restarted.is_down && restarted.restarts == 1);
    }

    #[test]
    fn a_server_that_exits_with_0_has_not_stayed_up() {
        let ended = found(
            Suspects::All,
            json!({"name": "c", "state": {"terminated": {"exitCode": 0}}}),
        );
        assert!(ended.is_down);
    }
}
