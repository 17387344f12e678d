//! Looking at a workload's pods from time to time while it is waited for.

use super::{diagnosis::Diagnosis, verdict::WaitOptions};
use std::time::Duration;
use tokio::time::Instant;

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub struct PodDiagnosis {
    wait_options: WaitOptions,
    due: Instant,
    pause: Duration,
    cause: Option<String>,
    /// Since when every look has found pods that cannot start.
    blocked_since: Option<Instant>,
    is_hopeless: bool,
}

impl PodDiagnosis {
    pub fn new(wait_options: WaitOptions) -> Self {
        Self {
            wait_options,
            due: Instant::now() + FIRST_PAUSE,
            pause: FIRST_PAUSE,
            cause: None,
            blocked_since: None,
            is_hopeless: false,
        }
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    pub fn record(&mut self, found: Diagnosis) {
        let now = Instant::now();
        self.cause = found.summary;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        self.due = now + self.pause;
        if !self.wait_options.fails_fast {
            return;
        }
        self.blocked_since = found.is_blocked.then(|| self.blocked_since.unwrap_or(now));
        // The verdict comes from a fresh look, at the moment when the grace runs out.
        let grace_left = self
            .blocked_since
            .map(|since| self.wait_options.grace.saturating_sub(now - since));
        self.is_hopeless = grace_left == Some(Duration::ZERO);
        self.due = now
            + grace_left
                .unwrap_or(self.wait_options.grace.max(FIRST_PAUSE))
                .min(self.pause);
    }

    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }

    /// With `--fail-fast`, whether pods have been unable to start for the whole grace.
    pub fn is_hopeless(&self) -> bool {
        self.is_hopeless
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which a wait gives up, if its pods are blocked at the given seconds.
    async fn gives_up_at(fails_fast: bool, is_blocked: fn(u64) -> bool) -> Option<u64> {
        let mut pod_diagnosis = PodDiagnosis::new(WaitOptions {
            grace: Duration::from_secs(30),
            fails_fast,
            ..WaitOptions::default()
        });
        for second in 0..300 {
            if pod_diagnosis.is_due() {
                pod_diagnosis.record(Diagnosis {
                    is_blocked: is_blocked(second),
                    ..Diagnosis::default()
                });
            }
            if pod_diagnosis.is_hopeless() {
                return Some(second);
            }
            tokio::time::advance(Duration::from_secs(1)).await;
        }
        None
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_blockage_that_lasts_for_the_grace_ends_the_wait() {
        assert_eq!(gives_up_at(true, |_| true).await, Some(32));
        assert_eq!(gives_up_at(true, |second| second < 25).await, None);
        assert_eq!(gives_up_at(false, |_| true).await, None);
    }
}
