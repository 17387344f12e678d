//! The writes that may be under way at once, and the line before them.

use tokio::sync::{Mutex, Semaphore, SemaphorePermit, watch};

pub struct Slots {
    free: Semaphore,
    /// How many wait for one with their write prepared.
    in_line: watch::Sender<usize>,
    longest_line: usize,
    /// Lets those outside look at the line one at a time.
    turnstile: Mutex<()>,
}

/// Counts for as long as it lives, since a wait can be given up.
struct Place<'a>(&'a watch::Sender<usize>);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|length| *length -= 1);
    }
}

impl Slots {
    pub fn new(count: usize) -> Self {
        Self {
            free: Semaphore::new(count),
            in_line: watch::Sender::new(0),
            longest_line: count,
            turnstile: Mutex::default(),
        }
    }

    pub async fn acquire(&self) -> Option<SemaphorePermit<'_>> {
        self.in_line.send_modify(|length| *length += 1);
        let _place = Place(&self.in_line);
        self.free.acquire().await.ok()
    }

    /// Waits until the line is short. A prepared write takes far more memory than an object that has not begun.
    pub async fn await_room(&self) {
        let _turn = self.turnstile.lock().await;
        let mut lengths = self.in_line.subscribe();
        let _ = lengths.wait_for(|length| *length < self.longest_line).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::FutureExt;

    #[tokio::test]
    async fn there_is_room_again_once_someone_leaves_the_line() {
        let slots = Slots::new(1);
        let _taken = slots.acquire().await;
        assert!(slots.await_room().now_or_never().is_some());
        let mut waiting = Box::pin(slots.acquire());
        assert!((&mut waiting).now_or_never().is_none());
        assert!(slots.await_room().now_or_never().is_none());
        drop(waiting);
        assert!(slots.await_room().now_or_never().is_some());
    }
}
