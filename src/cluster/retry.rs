//! Which failures are worth another try, and when.

use super::error::{Error, Status};
use backon::{BackoffBuilder, ExponentialBuilder};
use std::time::Duration;

/// Long enough for an API server to restart.
const OUTAGE: Duration = Duration::from_secs(20);
/// For how long a server may turn every request away.
const THROTTLED: Duration = Duration::from_secs(60);
/// A server that has served us this lately is not overloaded, only narrower than we had thought.
const LATELY: Duration = Duration::from_secs(1);
const SERVER_ERROR_TRIES: u32 = 10;
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
/// Before jitter, which adds up to as much again.
const LONGEST_PAUSE: Duration = Duration::from_millis(650);

pub struct Attempts {
    pub failed: u32,
    pub elapsed: Duration,
    /// Since any request of this client last got a proper answer; `None` if none ever did.
    pub since_answer: Option<Duration>,
    /// Since any request of this client last succeeded.
    pub since_success: Duration,
}

/// The pause before the next try, or `None` to give up.
pub fn pause(error: &Error, attempts: &Attempts) -> Option<Duration> {
    // Once the server is known to be down, the requests still queued fail at once instead of each waiting it out.
    let in_outage = attempts
        .since_answer
        .is_some_and(|silence| silence > OUTAGE);
    let again = match error {
        Error::Api(status) if status.code == 429 => {
            attempts.elapsed.min(attempts.since_success) < THROTTLED
        }
        Error::Api(status)
            if status.is_webhook_down() || error.is_refusal() || status.code == 501 =>
        {
            false
        }
        Error::Api(_) => attempts.failed < SERVER_ERROR_TRIES && !in_outage,
        Error::Connection { .. } if attempts.since_answer.is_none() => attempts.failed < 4,
        Error::Connection { .. } => attempts.elapsed < OUTAGE && !in_outage,
        Error::Silent { .. } => {
            attempts.since_answer.is_some() && attempts.failed < 2 && !in_outage
        }
        Error::Credentials(_)
        | Error::Protocol(_)
        | Error::Unreached(_)
        | Error::NotPermitted(_) => false,
    };
    // A priority level asks for up to 32 s once it has been refusing for a while, though a seat is free at once.
    let has_seats = |status: &&Status| {
        status.code == 429 && status.is_by_priority_level && attempts.since_success < LATELY
    };
    let asked = error
        .status()
        .filter(|status| !has_seats(status))
        .and_then(|status| status.retry_after)
        .map(|pause| pause.min(OUTAGE));
    again.then(|| asked.unwrap_or_default().max(backoff(attempts.failed)))
}

/// Doubles from 25 ms to about a second, with jitter so that concurrent requests spread out.
pub fn pauses() -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(SHORTEST_PAUSE)
        .with_max_delay(LONGEST_PAUSE)
        .with_jitter()
        .without_max_times()
}

/// One of the [`pauses`], for a loop that does more between its tries than wait.
pub fn backoff(failures: u32) -> Duration {
    let mut pauses = pauses().build();
    // By the tenth failure the pause has stopped growing.
    let earlier_failures = failures.clamp(1, 10) as usize - 1;
    pauses.nth(earlier_failures).unwrap_or(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn api(code: u16, retry_after: Option<Duration>) -> Error {
        Error::Api(Box::new(Status {
            code,
            retry_after,
            ..Default::default()
        }))
    }

    #[test]
    fn a_busy_server_is_asked_again_for_as_long_as_it_serves_some() {
        let shed = Error::Api(Box::new(Status {
            code: 429,
            retry_after: Some(Duration::from_secs(8)),
            is_by_priority_level: true,
            ..Default::default()
        }));
        let after = |since_success| {
            let attempts = Attempts {
                failed: 1,
                elapsed: 10 * THROTTLED,
                since_answer: Some(Duration::ZERO),
                since_success,
            };
            pause(&shed, &attempts)
        };
        assert!(after(Duration::ZERO).is_some_and(|pause| pause <= 2 * SHORTEST_PAUSE));
        assert_eq!(after(LATELY), Some(Duration::from_secs(8)));
        assert_eq!(after(THROTTLED), None);
    }

    #[test]
    fn retries_are_bounded_and_honour_the_server() {
        let after = |failed| Attempts {
            failed,
            elapsed: Duration::ZERO,
            since_answer: Some(Duration::ZERO),
            since_success: Duration::ZERO,
        };
        assert_eq!(
            pause(&api(429, Some(Duration::from_secs(3))), &after(1)),
            Some(Duration::from_secs(3))
        );
        assert!(pause(&api(503, None), &after(1)).is_some());
        assert_eq!(pause(&api(503, None), &after(SERVER_ERROR_TRIES)), None);
        assert_eq!(pause(&api(422, None), &after(1)), None);
        assert_eq!(
            pause(
                &api(503, None),
                &Attempts {
                    since_answer: Some(2 * OUTAGE),
                    ..after(1)
                }
            ),
            None
        );
    }
}
