//! Two runs and one record, on a paused clock.

use super::*;
use crate::cluster::Permit;
use crate::{
    cluster::{Reply, Store, fake},
    testing::stacks::stack,
};
use http::Method;
use tokio::time::{Instant, sleep};

const TIMES: LeaseTimes = LeaseTimes {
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

    fn inventory_client(&self) -> Arc<InventoryClient> {
        InventoryClient::with_times(&stack("s"), &self.cluster, TIMES)
    }

    async fn holder(&self) -> Arc<InventoryClient> {
        let inventory_client = self.inventory_client();
        inventory_client.read_when_free(&|_| {}).await.unwrap();
        assert!(take(&inventory_client).await);
        inventory_client
    }
}

async fn take(inventory_client: &InventoryClient) -> bool {
    inventory_client
        .take(&MemberList::default(), &|_| {})
        .await
        .unwrap()
}

#[tokio::test(start_paused = true)]
async fn of_two_runs_that_read_the_same_record_only_one_gets_it() {
    let world = World::new();
    for _ in ["no record yet", "a free record"] {
        let (first, second) = (world.inventory_client(), world.inventory_client());
        first.read().await.unwrap();
        second.read().await.unwrap();
        assert!(take(&first).await);
        assert!(!take(&second).await);
        first.release(&MemberList::default()).await.unwrap();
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
        first.release(&MemberList::default()).await.unwrap();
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
    assert!(silent.release(&MemberList::default()).await.is_err());
    assert!(silent.erase().await.is_err());
    silent.notes().labels.insert("late".into(), "note".into());
    assert!(silent.store_notes().await.is_err());
    successor.verify().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_write_renews_first_only_if_the_last_renewal_is_old() {
    let world = World::new();
    let inventory_client = world.holder().await;
    inventory_client.confirm().await.unwrap();
    assert_eq!(world.server().writes, 1);
    sleep(TIMES.trusted_for).await;
    inventory_client.confirm().await.unwrap();
    assert_eq!(world.server().writes, 2);
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_is_not_taken_for_another_run() {
    let world = World::new();
    let inventory_client = world.inventory_client();
    world.server().loses_next_reply = true;
    assert!(take(&inventory_client).await);
    world.server().loses_next_reply = true;
    inventory_client.verify().await.unwrap();
    world.server().loses_next_reply = true;
    inventory_client
        .release(&MemberList::default())
        .await
        .unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_run_that_has_not_shut_late_writes_out_leaves_that_to_the_next() {
    let world = World::new();
    world.holder().await;
    for is_fenced in [false, true] {
        let inventory_client = world.holder().await;
        assert!(inventory_client.is_inherited());
        if is_fenced {
            inventory_client.mark_fenced();
        }
        inventory_client
            .release(&MemberList::default())
            .await
            .unwrap();
    }
    assert!(!world.holder().await.is_inherited());
}

#[tokio::test(start_paused = true)]
async fn the_end_of_the_record_stops_a_run_unless_it_has_deleted_the_namespace() {
    for is_own_doing in [false, true] {
        let world = World::new();
        let inventory_client = world.holder().await;
        if is_own_doing {
            inventory_client.expect_deletion();
        }
        world.server().store.objects.clear();
        assert!(inventory_client.notice(None));
        assert_eq!(inventory_client.verify().await.is_ok(), is_own_doing);
    }
}
