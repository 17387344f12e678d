//! How much may be in flight. Both limits are found as TCP finds a link's.
//!
//! The number of requests is cut when the server pushes back, and regained slowly. The number of bytes starts at what
//! a slow link carries well within the server's time limit, and grows for as long as requests are quick.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

const WIDEST: usize = 256;
/// A window grows by one after this many times its width in successes.
const ROUNDS_PER_STEP: usize = 2;
const FIRST_KILOBYTES: u32 = 1024;
const MOST_KILOBYTES: u32 = 64 * 1024;
const QUICK: Duration = Duration::from_secs(1);

pub struct Throttle {
    requests: Semaphore,
    kilobytes: Semaphore,
    window: Mutex<Window>,
}

struct Window {
    width: usize,
    /// Permits in use that must not come back, because the window has narrowed since.
    owed: usize,
    successes: usize,
    /// How often it has narrowed. The refusals of requests that were sent before the last time are no news.
    cuts: u64,
    kilobytes: u32,
}

pub struct Slot<'a> {
    throttle: &'a Throttle,
    request: Option<SemaphorePermit<'a>>,
    kilobytes: Option<SemaphorePermit<'a>>,
    cuts_before: u64,
    entered: Instant,
}

impl Throttle {
    pub fn new() -> Self {
        let window = Window {
            width: WIDEST,
            owed: 0,
            successes: 0,
            cuts: 0,
            kilobytes: FIRST_KILOBYTES,
        };
        Self {
            requests: Semaphore::new(WIDEST),
            kilobytes: Semaphore::new(FIRST_KILOBYTES as usize),
            window: Mutex::new(window),
        }
    }

    fn window(&self) -> MutexGuard<'_, Window> {
        self.window.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a request with a body of this size.
    pub async fn enter(&self, bytes: usize) -> Slot<'_> {
        // Two always fit, so that one is on its way while the other is answered.
        let weight = u32::try_from(bytes >> 10)
            .unwrap_or(u32::MAX)
            .min(FIRST_KILOBYTES / 2);
        let kilobytes = self.kilobytes.acquire_many(weight).await.ok();
        let request = self.requests.acquire().await.ok();
        Slot {
            throttle: self,
            request,
            kilobytes,
            cuts_before: self.window().cuts,
            entered: Instant::now(),
        }
    }
}

impl Slot<'_> {
    pub fn note_pushback(&self) {
        let requests = &self.throttle.requests;
        let mut window = self.throttle.window();
        if window.cuts != self.cuts_before {
            return;
        }
        let in_flight = window.width.saturating_sub(requests.available_permits());
        // A refusal at a quiet moment says little of what the server can take.
        let width = (in_flight * 2 / 3).max(window.width / 4).max(1);
        let cut = window.width - width;
        window.owed += cut - requests.forget_permits(cut);
        window.width = width;
        window.successes = 0;
        window.cuts += 1;
    }

    pub fn note_success(&self) {
        let mut window = self.throttle.window();
        let weight = self
            .kilobytes
            .as_ref()
            .map_or(0, SemaphorePermit::num_permits);
        if self.entered.elapsed() < QUICK && window.kilobytes < MOST_KILOBYTES {
            window.kilobytes += u32::try_from(weight).unwrap_or(0);
            self.throttle.kilobytes.add_permits(weight);
        }
        window.successes += 1;
        if window.width < WIDEST && window.successes >= ROUNDS_PER_STEP * window.width {
            window.width += 1;
            window.successes = 0;
            match window.owed.checked_sub(1) {
                Some(owed) => window.owed = owed,
                None => self.throttle.requests.add_permits(1),
            }
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut window = self.throttle.window();
        if let Some(permit) = self.request.take().filter(|_| window.owed > 0) {
            window.owed -= 1;
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::{FutureExt, future::join_all};

    #[tokio::test]
    async fn a_burst_of_refusals_narrows_it_once_and_successes_widen_it() {
        let throttle = Throttle::new();
        throttle.enter(0).await.note_pushback();
        assert_eq!(throttle.requests.available_permits(), WIDEST / 4);
        throttle.enter(0).await.note_pushback();
        let slots = join_all((0..12).map(|_| throttle.enter(0))).await;
        slots.iter().for_each(Slot::note_pushback);
        drop(slots);
        assert_eq!(throttle.requests.available_permits(), 8);
        for _ in 0..ROUNDS_PER_STEP * (8 + 9) {
            throttle.enter(0).await.note_success();
        }
        assert_eq!(throttle.requests.available_permits(), 10);
    }

    #[tokio::test]
    async fn large_bodies_wait_for_each_other_and_small_ones_do_not() {
        let throttle = Throttle::new();
        let _large = join_all((0..2).map(|_| throttle.enter(3 << 20))).await;
        assert!(throttle.enter(200_000).now_or_never().is_none());
        assert!(throttle.enter(100).now_or_never().is_some());
    }
}
