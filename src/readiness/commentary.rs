//! What happens around an object while it is waited for: its containers' logs and restarts, and new Warning Events.

use super::{
    events, logs,
    pod_watches::{PodWatches, Pods},
    pods,
    verdict::{Logs, describe},
};
use crate::{
    cluster::Cluster,
    manifest::{Json, Object, pod, sensitive, text::shorten},
};
use futures::{StreamExt, future::OptionFuture, stream::FuturesUnordered};
use jiff::{SignedDuration, Timestamp};
use kube::core::subresource::LogParams;
use serde_json::Value;
use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet, VecDeque},
    pin::Pin,
    sync::Arc,
    time::Duration,
};
use tokio::{
    sync::Semaphore,
    time::{interval, sleep},
};
use tokio_util::sync::CancellationToken;

const MOST_LOGS: usize = 12;
/// The logs of servers may never end, and must leave room for those of hooks.
const MOST_SERVER_LOGS: usize = 6;
const MOST_LINES_OF_A_LOG: usize = 1000;
const MOST_LINES: usize = 20_000;
const LONGEST_LINE: usize = 1000;
const MOST_WARNINGS_OF_AN_OBJECT: usize = 10;
const MOST_WARNINGS: usize = 100;
const KEPT_LINES: usize = 10;
/// A shorter wait needs no comment, and so costs no request.
const TICK: Duration = Duration::from_secs(1);
/// How long the end of a task's log is waited for.
const LAST_LINES: Duration = Duration::from_secs(2);

/// Masked, and on one line.
#[derive(Clone, Copy)]
pub enum Remark<'a> {
    /// `source` is empty where there is only one container.
    Log {
        source: &'a str,
        line: &'a str,
    },
    Warning(&'a str),
}

/// What all waits in one cluster share.
pub struct Commentary {
    cluster: Cluster,
    logs: Logs,
    slots: Semaphore,
    server_slots: Semaphore,
    lines: Cell<usize>,
    warnings: Cell<usize>,
    /// By the UID of each task, the last lines of its pods, which may be gone by the time that it has failed.
    last_lines: RefCell<HashMap<String, VecDeque<String>>>,
}

struct Subject<'a> {
    object: &'a Value,
    is_task: bool,
    since: Timestamp,
    show: &'a dyn Fn(Remark),
}

impl Commentary {
    pub fn new(cluster: &Cluster, logs: Logs) -> Self {
        Self {
            cluster: cluster.quiet(),
            logs,
            slots: Semaphore::new(MOST_LOGS),
            server_slots: Semaphore::new(MOST_SERVER_LOGS),
            lines: Cell::new(0),
            warnings: Cell::new(0),
            last_lines: RefCell::default(),
        }
    }

    pub fn last_lines(&self, task: &Value) -> Vec<String> {
        self.last_lines
            .borrow()
            .get(task.uid())
            .cloned()
            .unwrap_or_default()
            .into()
    }

    pub async fn during<T>(
        &self,
        watches: &PodWatches,
        object: &Value,
        show: &dyn Fn(Remark),
        wait: Pin<&mut impl Future<Output = T>>,
    ) -> T {
        let is_task = object.id().is("batch", "Job")
            || (object.id().is("", "Pod") && object["spec"]["restartPolicy"] != "Always");
        // Events have whole seconds.
        let since = self
            .cluster
            .now()
            .saturating_sub(SignedDuration::from_secs(2))
            .unwrap_or_default();
        let (subject, ended) = (
            Subject {
                object,
                is_task,
                since,
                show,
            },
            CancellationToken::new(),
        );
        let waiting = async {
            let _on_end = ended.clone().drop_guard();
            wait.await
        };
        let cut_off = async {
            ended.cancelled().await;
            if is_task {
                sleep(LAST_LINES).await;
            }
        };
        let commenting = async {
            tokio::select! {
                biased;
                () = cut_off => {}
                () = self.comment(watches, &subject, &ended) => {}
            }
        };
        tokio::join!(biased; waiting, commenting).0
    }

    async fn comment(
        &self,
        watches: &PodWatches,
        subject: &Subject<'_>,
        ended: &CancellationToken,
    ) {
        if !subject.is_task {
            sleep(TICK).await;
        }
        let has_pods = pods::has_pods(subject.object);
        let mut watched = OptionFuture::from(has_pods.then(|| watches.pods(subject.object)))
            .await
            .flatten();
        let mut following = FuturesUnordered::new();
        // By pod, container and run.
        let mut runs: HashMap<(String, String, u64), CancellationToken> = HashMap::new();
        let (mut said, mut ticks) = (HashSet::new(), interval(TICK));
        ticks.reset();
        loop {
            let pods = watched.as_mut().map(Pods::now).unwrap_or_default();
            for pod in &pods {
                for container in pods::containers(pod) {
                    let (name, restarts) = (
                        container["name"].text(),
                        container["restartCount"].as_u64().unwrap_or(0),
                    );
                    self.tell_of_restart(subject, pod, container, &mut said);
                    let is_wanted = self.wants_log(subject, pod);
                    let key = (pod.uid().to_owned(), name.to_owned(), restarts);
                    match runs.get(&key) {
                        Some(stop) if !is_wanted => stop.cancel(),
                        None if is_wanted && has_started(container) => {
                            let stop = runs.entry(key).or_default().clone();
                            let log =
                                self.follow(subject, pod.clone(), name.to_owned(), pods.len());
                            following.push(stop.run_until_cancelled_owned(log));
                        }
                        _ => {}
                    }
                }
            }
            if ended.is_cancelled() {
                return following.map(drop).collect().await;
            }
            let mut is_tick = false;
            tokio::select! {
                () = ended.cancelled() => {}
                Some(_) = following.next() => {}
                Some(()) = OptionFuture::from(watched.as_mut().map(Pods::changed)) => {}
                _ = ticks.tick() => is_tick = true,
            }
            if is_tick {
                ended
                    .run_until_cancelled(self.tell_of_events(watches, subject, &pods, &mut said))
                    .await;
            }
        }
    }

    fn wants_log(&self, subject: &Subject, pod: &Value) -> bool {
        let spec = &subject.object["spec"];
        // Such a Job deletes its pod as it fails.
        let may_lose_it = pod["spec"]["restartPolicy"] == "OnFailure"
            || spec["activeDeadlineSeconds"].is_number();
        self.lines.get() < MOST_LINES
            && match self.logs {
                Logs::None => subject.is_task && may_lose_it,
                Logs::Hooks => subject.is_task,
                Logs::All => {
                    subject.is_task
                        || (!pod.has_condition("Ready")
                            && !pod.is_deleting()
                            && !pod::has_ended(pod))
                }
            }
    }

    async fn follow(&self, subject: &Subject<'_>, pod: Arc<Value>, container: String, pods: usize) {
        let _server_slot =
            OptionFuture::from((!subject.is_task).then(|| self.server_slots.acquire())).await;
        let _slot = self.slots.acquire().await;
        let source = match (pods, pods::containers(&pod).count()) {
            (1, 1) => String::new(),
            (1, _) => container.clone(),
            (_, 1) => pod.name().into(),
            _ => format!("{}/{container}", pod.name()),
        };
        let show = |line: &str| {
            if self.logs != Logs::None {
                (subject.show)(Remark::Log {
                    source: &source,
                    line,
                });
            }
        };
        if let Err(secret) = logs::learn_secrets(&self.cluster, &pod).await {
            return show(&format!(
                "(the log is not shown: it may quote secret/{secret}, which cannot be read to mask it)"
            ));
        }
        let params = LogParams {
            container: Some(container.clone()),
            follow: true,
            tail_lines: (!subject.is_task).then_some(KEPT_LINES as i64),
            ..LogParams::default()
        };
        let mut shown = 0;
        let each = |line: &str| {
            shown += 1;
            if shown > MOST_LINES_OF_A_LOG || self.lines.replace(self.lines.get() + 1) >= MOST_LINES
            {
                show("(the rest of the log is not shown)");
                return false;
            }
            let line = shorten(
                &sensitive::redact(line.trim_end()).replace('\t', "    "),
                LONGEST_LINE,
            );
            show(&line);
            if subject.is_task && !line.is_empty() {
                let mut kept = self.last_lines.borrow_mut();
                let kept = kept.entry(subject.object.uid().into()).or_default();
                kept.push_back(line);
                kept.drain(..kept.len().saturating_sub(KEPT_LINES));
            }
            true
        };
        // A failure is explained at the end anyway, and a log that cannot be read is no failure.
        let _ = self.cluster.follow_log(&pod.id(), &params, each).await;
    }

    fn tell_of_restart(
        &self,
        subject: &Subject,
        pod: &Value,
        container: &Value,
        said: &mut HashSet<String>,
    ) {
        let (end, restarts) = (
            &container["lastState"]["terminated"],
            &container["restartCount"],
        );
        let is_new = restarts.as_u64() > Some(0) && end["finishedAt"].time() >= Some(subject.since);
        let name = container["name"].text();
        if is_new && self.may_say(said, format!("{name} {restarts}")) {
            let (code, reason) = (&end["exitCode"], end["reason"].text());
            let text = format!(
                "pod {}: container {name} restarted after it exited with {code} ({reason})",
                pod.name()
            );
            (subject.show)(Remark::Warning(&text));
        }
    }

    async fn tell_of_events(
        &self,
        watches: &PodWatches,
        subject: &Subject<'_>,
        pods: &[Arc<Value>],
        said: &mut HashSet<String>,
    ) {
        let others = pods
            .iter()
            .map(Arc::as_ref)
            .filter(|pod| pod.uid() != subject.object.uid() && !pod.is_deleting());
        for about in [subject.object].into_iter().chain(others) {
            if self.warnings.get() >= MOST_WARNINGS {
                return;
            }
            let Some(group) = watches.warnings(&about.id()).await else {
                return;
            };
            let all = group.borrow().clone();
            for event in all
                .iter()
                .filter(|event| events::last_seen(event) >= Some(subject.since))
            {
                // Many pods, and many tries, give the same one in other words.
                let kind = format!("{} {:?}", event["reason"], events::probe_of(event));
                if ["", about.uid()].contains(&event["involvedObject"]["uid"].text())
                    && self.may_say(said, kind)
                {
                    let mut event = [(**event).clone()];
                    events::mask(&self.cluster, about, &mut event).await;
                    let place = if about.uid() == subject.object.uid() {
                        String::new()
                    } else {
                        format!("pod {}: ", about.name())
                    };
                    (subject.show)(Remark::Warning(&shorten(
                        &format!("{place}{}", describe(&event[0]).trim_end()),
                        LONGEST_LINE,
                    )));
                }
            }
        }
    }

    fn may_say(&self, said: &mut HashSet<String>, key: String) -> bool {
        let may = said.len() < MOST_WARNINGS_OF_AN_OBJECT
            && self.warnings.get() < MOST_WARNINGS
            && said.insert(key);
        self.warnings.set(self.warnings.get() + usize::from(may));
        may
    }
}

fn has_started(container: &Value) -> bool {
    let state = &container["state"];
    state["running"].is_object()
        || state["terminated"].is_object()
        || container["lastState"]["terminated"].is_object()
}
