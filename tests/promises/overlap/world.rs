//! The actors of one world. Each run goes through a proxy of its own, which records its writes and can hold them back.

use super::history::{Attempt, History, KEEP, Write};
use crate::harness::*;
use fastrand::Rng;
use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, sleep},
    time::{Duration, Instant},
};
use xtask::{
    sandbox::Api,
    server::{Reply, Request, Server},
};

const STACKS: [&str; 2] = ["a", "b"];
const POOL: usize = 10;
const HOLD_LAPSES_AFTER: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, PartialEq)]
enum Mishap {
    Outage,
    Stop,
    Kill,
}

pub struct World {
    case: Case,
    scribe: Scribe,
}

/// Lets one write through at a time, so that each has an exact before and after.
#[derive(Clone)]
struct Scribe {
    api: Api,
    collection: String,
    history: Arc<Mutex<History>>,
}

impl Scribe {
    fn record<T>(&self, by: Option<usize>, name: &str, write: impl FnOnce(&Value) -> T) -> T {
        let mut history = self.history.lock().unwrap();
        let read = || {
            self.api
                .find(&format!("{}/{name}", self.collection))
                .unwrap()
                .unwrap_or_default()
        };
        let before = read();
        let result = write(&before);
        let after = read();
        if before != after {
            history.writes.push(Write {
                by,
                name: name.into(),
                before,
                after,
            });
        }
        result
    }
}

/// Once it is down, requests wait in it. They arrive when it is back, even if their sender is dead.
struct Link {
    /// It goes down as this many writes to members have set out.
    writes_left: AtomicUsize,
    is_down: AtomicBool,
}

impl Link {
    fn carry(&self, request: &Request, scribe: &Scribe, number: usize) -> Reply {
        let name = match request.method.as_str() {
            "GET" => None,
            "POST" => serde_json::from_slice::<Value>(&request.body).unwrap()["metadata"]["name"]
                .as_str()
                .map(String::from),
            _ => request
                .target
                .split('?')
                .next()
                .and_then(|path| path.rsplit('/').next())
                .map(String::from),
        };
        let is_member_write = name
            .as_ref()
            .is_some_and(|name| !name.starts_with("kstack-"));
        if is_member_write && self.writes_left.fetch_sub(1, SeqCst) == 1 {
            self.is_down.store(true, SeqCst);
        }
        while self.is_down.load(SeqCst) {
            sleep(Duration::from_millis(10));
        }
        match name {
            Some(name) => scribe.record(Some(number), &name, |_| scribe.api.forward(request)),
            None => scribe.api.forward(request),
        }
    }
}

impl World {
    pub fn new() -> Self {
        let case = Case::new();
        let scribe = Scribe {
            api: case.api.clone(),
            collection: case.fill("/api/v1/namespaces/%ns/configmaps"),
            history: Arc::default(),
        };
        Self { case, scribe }
    }

    pub fn play(self, seed: u64) -> History {
        let mut random = Rng::with_seed(seed);
        let mut mishaps = [Mishap::Outage, Mishap::Stop, Mishap::Kill, Mishap::Outage];
        random.shuffle(&mut mishaps);
        let is_over = &AtomicBool::new(false);
        let world = &self;
        thread::scope(|scope| {
            let mut unlucky = Vec::new();
            for (stack, mishaps) in STACKS.into_iter().zip(mishaps.chunks(2)) {
                let set_id = world.found(stack);
                let mut own = random.fork();
                let id = set_id.clone();
                unlucky.push(scope.spawn(move || {
                    for mishap in mishaps {
                        while !world.run(stack, &id, &mut own, Some(*mishap)) {}
                    }
                }));
                let mut own = random.fork();
                scope.spawn(move || {
                    while !is_over.load(SeqCst) {
                        world.run(stack, &set_id, &mut own, None);
                        sleep(Duration::from_millis(own.u64(..300)));
                    }
                });
            }
            let mut own = random.fork();
            scope.spawn(move || {
                while !is_over.load(SeqCst) {
                    world.meddle(&mut own);
                    sleep(Duration::from_millis(own.u64(..1500)));
                }
            });
            let ended: Vec<_> = unlucky.into_iter().map(|actor| actor.join()).collect();
            is_over.store(true, SeqCst);
            assert!(ended.iter().all(Result::is_ok));
        });
        std::mem::take(&mut self.scribe.history.lock().unwrap())
    }

    /// Makes the stack, and returns the label of its members.
    fn found(&self, stack: &str) -> String {
        self.case
            .apply(
                &[&map(&format!("first-{stack}"))],
                &format!("--stack {stack}"),
            )
            .ok();
        let record = self.case.live(&map(&format!("kstack-{stack}")));
        record["metadata"]["labels"]["applyset.kubernetes.io/id"]
            .as_str()
            .unwrap()
            .into()
    }

    /// One apply or deletion. Returns whether it got far enough for the mishap to befall it.
    fn run(
        &self,
        stack: &'static str,
        set_id: &str,
        random: &mut Rng,
        mishap: Option<Mishap>,
    ) -> bool {
        let (number, command) = self.draw(stack, set_id, random);
        let writes_left = if mishap.is_some() {
            random.usize(1..4)
        } else {
            usize::MAX
        };
        let link = Arc::new(Link {
            writes_left: writes_left.into(),
            is_down: false.into(),
        });
        let proxy = Server::https(0, &self.case.sandbox().identity, {
            let (link, scribe) = (link.clone(), self.scribe.clone());
            move |request| link.carry(request, &scribe, number)
        });
        let kubeconfig = self
            .case
            .sandbox()
            .kubeconfig(&self.case.user, &self.case.ns, &proxy.url);
        self.case.write(&format!("kubeconfig-{number}"), kubeconfig);
        let mut running = self.case.start(&format!(
            "{command} --stack {stack} --kubeconfig kubeconfig-{number}"
        ));
        eventually("the run ends or its link goes down", || {
            link.is_down.load(SeqCst) || running.so_far().code.is_some()
        });
        let is_befallen = link.is_down.load(SeqCst);
        if is_befallen {
            match mishap {
                Some(Mishap::Stop) => running.signal("STOP"),
                Some(Mishap::Kill) => running.signal("KILL"),
                Some(Mishap::Outage) | None => &mut running,
            };
            self.outlast_the_hold(stack);
            link.is_down.store(false, SeqCst);
            running.signal("CONT");
        }
        let run = running.finish();
        assert!(matches!(run.code, Some(-1..=1)), "{run}");
        let mut history = self.scribe.history.lock().unwrap();
        history.attempts[number].ended = history.writes.len();
        history.attempts[number].succeeded = run.code == Some(0);
        is_befallen
    }

    /// Chooses what a run does. Returns its number in the history, and its command.
    fn draw(&self, stack: &'static str, set_id: &str, random: &mut Rng) -> (usize, String) {
        let is_deletion = random.u8(..12) == 0;
        let size = if is_deletion { 0 } else { 6 };
        let input = (0..size)
            .map(|_| {
                (
                    format!("m{}", random.usize(..POOL)),
                    format!("v{}", random.u8(..2)),
                )
            })
            .collect();
        let mut history = self.scribe.history.lock().unwrap();
        let attempt = Attempt {
            stack,
            set_id: set_id.into(),
            input,
            adopts: random.u8(..4) > 0,
            removes: is_deletion || random.u8(..4) > 0,
            started: history.writes.len(),
            ended: 0,
            succeeded: false,
        };
        let number = history.attempts.len();
        let documents: Vec<String> = attempt
            .input
            .iter()
            .map(|(name, value)| config_map(name, &format!("v: {value}")))
            .collect();
        self.case
            .write(&format!("{number}.yaml"), documents.join("\n---\n"));
        let command = if is_deletion {
            "delete --yes".into()
        } else {
            format!(
                "apply -f {number}.yaml --adopt={} --prune={}",
                attempt.adopts, attempt.removes
            )
        };
        history.attempts.push(attempt);
        (number, command)
    }

    /// The worst moment for held-back writes to arrive is just after another run of the stack has succeeded.
    fn outlast_the_hold(&self, stack: &str) {
        let successes = || {
            let history = self.scribe.history.lock().unwrap();
            history
                .attempts
                .iter()
                .filter(|attempt| attempt.stack == stack && attempt.succeeded)
                .count()
        };
        let began = Instant::now();
        sleep(HOLD_LAPSES_AFTER / 2);
        let before = successes();
        while began.elapsed() < HOLD_LAPSES_AFTER
            || (successes() == before && began.elapsed() < 2 * HOLD_LAPSES_AFTER)
        {
            sleep(Duration::from_millis(10));
        }
    }

    /// Someone else edits, protects, deletes, replaces or copies an object.
    fn meddle(&self, random: &mut Rng) {
        let case = &self.case;
        let name = format!("m{}", random.usize(..POOL));
        let manifest = config_map(&name, "theirs: replaced");
        let choice = random.u8(..5);
        if choice == 0 {
            let original = case.live(&manifest);
            let marks = json!({"labels": original["metadata"]["labels"], "annotations": original["metadata"]["annotations"]});
            let copy = format!("copy-{}", random.u32(..));
            self.scribe.record(None, &copy, |_| {
                case.put(&config_map(&copy, "copy: x").with(json!({"metadata": marks})))
            });
            return;
        }
        self.scribe.record(None, &name, |live| match choice {
            _ if live.is_null() => drop(case.put(&manifest)),
            1 => case.edit(
                &manifest,
                json!({"data": {"theirs": random.u32(..).to_string()}}),
            ),
            2 => case.edit(
                &manifest,
                json!({"metadata": {"annotations": {KEEP: "keep"}}}),
            ),
            3 => case.remove(&manifest),
            _ => {
                case.remove(&manifest);
                case.put(&manifest);
            }
        });
    }
}
