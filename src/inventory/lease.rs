//! The lock on a stack: the annotation that says who is changing it, and how long that can be relied on.

use crate::manifest::Object;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::{Duration, SystemTime};
use tokio::time::Instant;

pub const HELD_BY: &str = "kstack.dev/held-by";

/// All runs on one stack must agree on these.
#[derive(Clone, Copy)]
pub struct LeaseTimes {
    pub renew_every: Duration,
    /// A run writes nothing on a lock older than this, which leaves a margin before anyone else may take it.
    pub trusted_for: Duration,
    pub lapses_after: Duration,
}

impl Default for LeaseTimes {
    fn default() -> Self {
        Self {
            renew_every: Duration::from_secs(3),
            trusted_for: Duration::from_secs(7),
            lapses_after: Duration::from_secs(12),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Lease {
    pub holder: String,
    pub run: String,
    /// On the API server's clock, so that runs on different machines agree.
    pub renewed: Timestamp,
}

impl Lease {
    pub fn new(run: &str, renewed: Timestamp) -> Self {
        let host = whoami::fallible::hostname().unwrap_or_default();
        let holder = format!("{}@{host} (pid {})", whoami::username(), std::process::id());
        Self {
            holder,
            run: run.into(),
            renewed,
        }
    }

    /// The record's lock, even if it has lapsed.
    pub fn on(record: &Value) -> Option<Self> {
        serde_json::from_str(record.annotation(HELD_BY)?).ok()
    }
}

/// Who has the lock, unless the lock has lapsed.
pub fn holder(record: &Value, now: Timestamp, times: LeaseTimes) -> Option<String> {
    let lease = Lease::on(record)?;
    let age = now.duration_since(lease.renewed);
    (age.as_secs_f64() < times.lapses_after.as_secs_f64()).then_some(lease.holder)
}

/// The moment at which a renewal was sent, on two clocks: the steady one stands still while a laptop sleeps.
#[derive(Clone, Copy)]
pub struct Renewal {
    steady: Instant,
    wall: SystemTime,
}

impl Renewal {
    pub fn now() -> Self {
        Self {
            steady: Instant::now(),
            wall: SystemTime::now(),
        }
    }

    pub fn is_trusted(self, times: LeaseTimes) -> bool {
        self.steady.elapsed() < times.trusted_for
            && self.wall.elapsed().is_ok_and(|age| age < times.trusted_for)
    }
}

/// Watches another run's lock. One whose time lies in the future still lapses once nobody renews it.
#[derive(Default)]
pub struct LeaseObserver {
    times: LeaseTimes,
    /// The record's version, and when it was first seen.
    seen: Option<(String, Instant)>,
}

impl LeaseObserver {
    pub fn new(times: LeaseTimes) -> Self {
        Self { times, seen: None }
    }

    pub fn holder(&mut self, record: &Value, now: Timestamp) -> Option<String> {
        let holder = holder(record, now, self.times)?;
        match &self.seen {
            Some((version, since)) if version == record.resource_version() => {
                (since.elapsed() <= self.times.lapses_after).then_some(holder)
            }
            _ => {
                self.seen = Some((record.resource_version().into(), Instant::now()));
                Some(holder)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use tokio::time::advance;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn record(version: &str, renewed: i64) -> Value {
        let lease = json!({"holder": "ann", "run": "1", "renewed": at(renewed)});
        json!({"metadata": {"resourceVersion": version, "annotations": {HELD_BY: lease.to_string()}}})
    }

    #[test]
    fn a_hold_lapses_twelve_seconds_after_its_renewal() {
        assert_eq!(
            holder(&record("1", 100), at(111), LeaseTimes::default()).as_deref(),
            Some("ann")
        );
        assert_eq!(
            holder(&record("1", 100), at(112), LeaseTimes::default()),
            None
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_hold_from_the_future_lapses_once_it_stops_changing() {
        let mut observer = LeaseObserver::default();
        assert!(observer.holder(&record("1", 9000), at(0)).is_some());
        advance(Duration::from_secs(10)).await;
        assert!(observer.holder(&record("2", 9000), at(10)).is_some());
        advance(Duration::from_secs(10)).await;
        assert!(observer.holder(&record("2", 9000), at(20)).is_some());
        advance(Duration::from_secs(3)).await;
        assert!(observer.holder(&record("2", 9000), at(23)).is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn a_renewal_is_distrusted_as_soon_as_either_clock_says_so() {
        let renewal = Renewal::now();
        advance(Duration::from_secs(6)).await;
        assert!(renewal.is_trusted(LeaseTimes::default()));
        let before_sleep = Renewal {
            wall: SystemTime::now() - Duration::from_secs(12),
            ..renewal
        };
        assert!(!before_sleep.is_trusted(LeaseTimes::default()));
        advance(Duration::from_secs(1)).await;
        assert!(!renewal.is_trusted(LeaseTimes::default()));
    }
}
