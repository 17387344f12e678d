//! Two runs and one record, on a paused clock.

use super::*;
use crate::{
    cluster::fake::{self, Reply, Store},
    stack::testing::stack,
};
use http::Method;
use tokio::time::{Instant, sleep};

const TIMES: LockTimes = LockTimes {
    renew_every: Duration::from_secs(10),
    trusted_for: Duration::from_secs(30),
    lapses_after: Duration::from_secs(60),
};

#[derive(Default)]
struct Server {
    store: Store,
    writes: usize,
    loses_next_reply: bool,
}

struct World {
    server: Arc<Mutex<Server>>,
    cluster: Cluster,
}

impl World {
    fn new() -> Self {
        let server = Arc::new(Mutex::new(Server::default()));
        let shared = server.clone();
        let cluster = fake::cluster(move |request| {
            let mut server = shared.lock().unwrap();
            let reply = server.store.answer(request);
            server.writes += usize::from(request.method() != Method::GET);
            if std::mem::take(&mut server.loses_next_reply) {
                return Reply::HangUp;
            }
            reply
        });
        Self { server, cluster }
    }

    fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap()
    }

    fn ledger(&self) -> Arc<Ledger> {
        Ledger::with_times(&stack("s"), &self.cluster, TIMES)
    }

    async fn holder(&self) -> Arc<Ledger> {
        let ledger = self.ledger();
        ledger.read_when_free(&|_| {}).await.unwrap();
        assert!(take(&ledger).await);
        ledger
    }
}

async fn take(ledger: &Ledger) -> bool {
    ledger.take(&Roster::default(), &|_| {}).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn of_two_runs_that_read_the_same_record_only_one_gets_it() {
    let world = World::new();
    for _ in ["no record yet", "a free record"] {
        let (first, second) = (world.ledger(), world.ledger());
        first.read().await.unwrap();
        second.read().await.unwrap();
        assert!(take(&first).await);
        assert!(!take(&second).await);
        first.release(&Roster::default()).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_waits_for_as_long_as_the_holder_renews() {
    let (world, began) = (World::new(), Instant::now());
    let first = world.holder().await;
    let working = async {
        for _ in 0..20 {
            sleep(TIMES.renew_every).await;
            first.verify().await.unwrap();
        }
        first.release(&Roster::default()).await.unwrap();
    };
    let waiting = async { (world.holder().await, began.elapsed()) };
    let ((), (second, waited)) = tokio::join!(working, waiting);
    assert_eq!(waited.as_secs(), 200);
    assert!(!second.is_inherited());
}

#[tokio::test(start_paused = true)]
async fn a_run_that_has_been_overtaken_may_neither_write_nor_release() {
    let (world, began) = (World::new(), Instant::now());
    let silent = world.holder().await;
    let successor = world.holder().await;
    assert!(began.elapsed() > TIMES.trusted_for && successor.is_inherited());
    let refusal = silent.confirm().await.unwrap_err().to_string();
    assert!(refusal.contains("has taken over stack s"), "{refusal}");
    assert!(silent.lost().is_cancelled());
    assert!(silent.release(&Roster::default()).await.is_err());
    assert!(silent.erase().await.is_err());
    successor.verify().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_write_renews_first_only_if_the_last_renewal_is_old() {
    let world = World::new();
    let ledger = world.holder().await;
    ledger.confirm().await.unwrap();
    assert_eq!(world.server().writes, 1);
    sleep(TIMES.trusted_for).await;
    ledger.confirm().await.unwrap();
    assert_eq!(world.server().writes, 2);
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_is_not_taken_for_another_run() {
    let world = World::new();
    let ledger = world.ledger();
    world.server().loses_next_reply = true;
    assert!(take(&ledger).await);
    world.server().loses_next_reply = true;
    ledger.verify().await.unwrap();
    world.server().loses_next_reply = true;
    ledger.release(&Roster::default()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_run_that_has_not_shut_late_writes_out_leaves_that_to_the_next() {
    let world = World::new();
    world.holder().await;
    for is_fenced in [false, true] {
        let ledger = world.holder().await;
        assert!(ledger.is_inherited());
        if is_fenced {
            ledger.mark_fenced();
        }
        ledger.release(&Roster::default()).await.unwrap();
    }
    assert!(!world.holder().await.is_inherited());
}

#[tokio::test(start_paused = true)]
async fn the_end_of_the_record_stops_a_run_unless_it_has_deleted_the_namespace() {
    for is_own_doing in [false, true] {
        let world = World::new();
        let ledger = world.holder().await;
        if is_own_doing {
            ledger.dissolve();
        }
        world.server().store.objects.clear();
        assert!(ledger.notice(None));
        assert_eq!(ledger.verify().await.is_ok(), is_own_doing);
    }
}
