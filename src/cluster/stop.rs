//! The reasons to stop waiting: the deadline, Ctrl-C, and the loss of the right to write.

use std::time::Duration;
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

/// How long a write that is already on its way may take to be answered after a stop.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("timed out")]
    TimedOut,
    #[error("interrupted")]
    Interrupted,
    #[error("lost the stack's lock")]
    LockLost,
}

#[derive(Clone)]
pub struct Stop {
    deadline: watch::Sender<Option<Instant>>,
    /// The first deadline, if it may be postponed.
    earliest: Option<Instant>,
    interrupt: CancellationToken,
    lock_lost: CancellationToken,
}

impl Stop {
    /// A timeout of zero never ends.
    pub fn new(timeout: Duration, interrupt: CancellationToken) -> Self {
        Self {
            deadline: watch::Sender::new(
                Instant::now()
                    .checked_add(timeout)
                    .filter(|_| !timeout.is_zero()),
            ),
            earliest: None,
            interrupt,
            lock_lost: CancellationToken::new(),
        }
    }

    /// For a timeout that the user has not chosen.
    pub fn postponable(self) -> Self {
        let earliest = *self.deadline.borrow();
        Self { earliest, ..self }
    }

    /// Moves the deadline, if it may be moved, and never before the first one.
    pub fn postpone_to(&self, time: Instant) {
        if let Some(earliest) = self.earliest {
            self.deadline
                .send_modify(|deadline| *deadline = deadline.map(|_| time.max(earliest)));
        }
    }

    /// The same stop, which also comes when `lock_lost` is cancelled.
    pub fn or_on_loss(&self, lock_lost: CancellationToken) -> Self {
        Self {
            lock_lost,
            ..self.clone()
        }
    }

    /// The same stop with a new deadline.
    pub fn renewed(&self, timeout: Duration) -> Self {
        Self::new(timeout, self.interrupt.clone()).or_on_loss(self.lock_lost.clone())
    }

    /// The same stop, for work that a first Ctrl-C must let finish.
    pub fn uninterrupted(&self) -> Self {
        Self {
            interrupt: CancellationToken::new(),
            ..self.clone()
        }
    }

    pub fn reason(&self) -> Option<Stopped> {
        if self.lock_lost.is_cancelled() {
            return Some(Stopped::LockLost);
        }
        if self.interrupt.is_cancelled() {
            return Some(Stopped::Interrupted);
        }
        self.deadline
            .borrow()
            .filter(|deadline| *deadline <= Instant::now())
            .map(|_| Stopped::TimedOut)
    }

    pub async fn stopped(&self) -> Stopped {
        tokio::select! {
            () = self.lock_lost.cancelled() => Stopped::LockLost,
            () = self.interrupt.cancelled() => Stopped::Interrupted,
            () = self.until_deadline() => Stopped::TimedOut,
        }
    }

    async fn until_deadline(&self) {
        let mut changes = self.deadline.subscribe();
        loop {
            let deadline = *changes.borrow_and_update();
            tokio::select! {
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => return,
                _ = changes.changed() => {}
            }
        }
    }

    /// The time that `work` takes does not count.
    pub async fn paused_for<T>(&self, work: impl Future<Output = T>) -> T {
        let (deadline, began) = (self.deadline.send_replace(None), Instant::now());
        let result = work.await;
        self.deadline
            .send_replace(deadline.and_then(|deadline| deadline.checked_add(began.elapsed())));
        result
    }

    /// Runs `work` unless it is time to stop, and abandons it when that time comes.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Result<T, Stopped> {
        if let Some(reason) = self.reason() {
            return Err(reason);
        }
        tokio::select! {
            biased;
            result = work => Ok(result),
            reason = self.stopped() => Err(reason),
        }
    }

    /// As [`Self::unless`], for work that can fail.
    pub async fn or_fail<T, E: Into<anyhow::Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> anyhow::Result<T> {
        self.unless(work).await?.map_err(Into::into)
    }

    /// Lets a write that has begun finish, within reason, so that the report can say what became of it.
    pub async fn finishing<T>(&self, write: impl Future<Output = T>) -> Result<T, Stopped> {
        let late = async {
            let reason = self.stopped().await;
            sleep(GRACE).await;
            reason
        };
        tokio::select! {
            biased;
            result = write => Ok(result),
            reason = late => Err(reason),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::future::pending;

    const MINUTE: Duration = Duration::from_secs(60);

    #[tokio::test(start_paused = true)]
    async fn a_wait_ends_at_the_deadline_and_a_write_gets_its_grace() {
        let stop = Stop::new(MINUTE, CancellationToken::new());
        let started = Instant::now();
        assert_eq!(stop.unless(pending::<()>()).await, Err(Stopped::TimedOut));
        assert_eq!(started.elapsed(), MINUTE);
        assert_eq!(stop.finishing(sleep(GRACE / 2)).await, Ok(()));
        assert_eq!(
            stop.finishing(sleep(GRACE * 2)).await,
            Err(Stopped::TimedOut)
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_does_not_count_for_any_waiter() {
        let (stop, started) = (Stop::new(MINUTE, CancellationToken::new()), Instant::now());
        tokio::join!(stop.stopped(), stop.paused_for(sleep(2 * MINUTE)));
        assert_eq!(stop.stopped().await, Stopped::TimedOut);
        assert_eq!(started.elapsed(), 3 * MINUTE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_lost_hold_stops_only_the_work_under_it() {
        let outer = Stop::new(Duration::ZERO, CancellationToken::new());
        let loss = CancellationToken::new();
        let inner = outer.or_on_loss(loss.clone());
        loss.cancel();
        assert_eq!(inner.stopped().await, Stopped::LockLost);
        assert_eq!(outer.unless(sleep(100 * MINUTE)).await, Ok(()));
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_default_deadline_moves_and_never_before_the_first() {
        for (is_default, to, expected) in [(true, 3, 3), (true, 0, 1), (false, 3, 1)] {
            let (mut stop, started) = (Stop::new(MINUTE, CancellationToken::new()), Instant::now());
            if is_default {
                stop = stop.postponable();
            }
            stop.postpone_to(started + 9 * MINUTE);
            stop.postpone_to(started + to * MINUTE);
            stop.stopped().await;
            assert_eq!(started.elapsed(), expected * MINUTE);
        }
    }
}
