//! Whether reconciled objects come to rest, which those of a hot loop or a perpetual diff never do.

use crate::{
    cluster::{WHILE_WAITING, WatchChange, watch_query},
    deploy::{
        engine::{Context, Target},
        status::{Health, rows},
    },
    manifest::{Json, Object, ObjectId, duration, sensitive::redact, text::some_of},
    plan::{Handle, Plan},
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};
use tokio::{sync::Notify, time::sleep};

/// One may be a controller's last word.
const REWRITES_THAT_FAIL: usize = 2;

/// What was seen of one object.
#[derive(Default)]
struct Log {
    /// `None` until it has been listed, and once it is gone.
    last: Option<Value>,
    rewrites: Vec<Instant>,
    /// Those of the last rewrite.
    fields: BTreeSet<String>,
    was_deleted: bool,
    /// Why it is not being watched just now.
    blindness: Option<String>,
    is_listed: bool,
}

impl Log {
    fn see(&mut self, object: Option<Value>, now: Instant) {
        self.was_deleted |= object.as_ref().is_some_and(Object::is_deleting);
        match (&self.last, &object) {
            (Some(last), Some(object)) if last.uid() == object.uid() => {
                let fields = changed_fields(last, object);
                if !fields.is_empty() {
                    self.rewrites.push(now);
                    self.fields = fields;
                }
            }
            (None, Some(_)) => {}
            _ => self.was_deleted = true,
        }
        self.last = object;
    }

    /// Rewrites that end in the first half of the period are an object that settles.
    fn complaint(&self, began: Instant, period: Duration) -> Option<String> {
        let time = duration::brief(period);
        let goes_on = self
            .rewrites
            .last()
            .is_some_and(|last| last.saturating_duration_since(began) >= period / 2);
        if self.was_deleted {
            return Some("not stable: it was deleted after it had reconciled".into());
        }
        if self.rewrites.len() < REWRITES_THAT_FAIL || !goes_on {
            let why = self.blindness.as_ref()?;
            return Some(format!("cannot tell whether it is stable: {why}"));
        }
        let writers = self
            .last
            .iter()
            .flat_map(|last| last["metadata"]["managedFields"].items());
        let by = writers
            .max_by_key(|entry| entry["time"].time())
            .map(|entry| format!(" by {}", entry["manager"]));
        Some(redact(&format!(
            "not stable: rewritten {} times in {time}, last{} at {}",
            self.rewrites.len(),
            by.unwrap_or_default(),
            some_of(&self.fields, 3)
        )))
    }
}

/// Only their paths, since the values may be a Secret's.
fn changed_fields(before: &Value, after: &Value) -> BTreeSet<String> {
    let mut fields = BTreeSet::new();
    for operation in json_patch::diff(before, after).iter() {
        let keys: Vec<String> = operation
            .path()
            .tokens()
            .map(|key| key.decoded().into())
            .collect();
        if keys.first().is_some_and(|key| key != "metadata") {
            fields.insert(format!(".{}", keys.join(".")));
        }
    }
    fields
}

/// Watches the objects for `period`, and says what is wrong with those that do not stay as they are.
pub async fn complaints(
    context: Context<'_>,
    plan: &Plan,
    objects: &[&Handle],
    period: Duration,
) -> BTreeMap<ObjectId, String> {
    let mut complaints = rewrites(context, objects, period).await;
    let ending = rows::run(context, Target::Input(plan), false).await;
    let mut unready = HashMap::new();
    for row in ending.iter().flat_map(|status| &status.rows) {
        if row.status != Health::Ready {
            unready.insert(&row.id, &row.message);
        }
    }
    for Handle { id, .. } in objects {
        let complaint = match (&ending, unready.get(id)) {
            (Err(error), _) => format!("cannot tell whether it is still ready: {error:#}"),
            (_, Some(why)) => format!("not stable: it was ready, and is not any more: {why}"),
            (_, None) => continue,
        };
        complaints.entry(id.clone()).or_insert(complaint);
    }
    complaints
}

async fn rewrites(
    context: Context<'_>,
    objects: &[&Handle],
    period: Duration,
) -> BTreeMap<ObjectId, String> {
    let mut sizes: HashMap<_, usize> = HashMap::new();
    for Handle { id, resource, .. } in objects {
        *sizes.entry((&id.cluster, resource)).or_default() += 1;
    }
    let mut groups: HashMap<_, Vec<&ObjectId>> = HashMap::new();
    for Handle { id, resource, .. } in objects {
        // Not by the stack's label, which a controller may take off.
        let query = watch_query(resource, id, sizes[&(&id.cluster, resource)]);
        groups.entry((&id.cluster, query)).or_default().push(id);
    }
    let logs: BTreeMap<&ObjectId, RefCell<Log>> = objects
        .iter()
        .map(|object| (&object.id, RefCell::default()))
        .collect();
    let news = Notify::new();
    let follows = groups.iter().map(async |((cluster, query), ids)| {
        let own: HashMap<&str, &RefCell<Log>> =
            ids.iter().map(|id| (id.name.as_str(), &logs[id])).collect();
        let report = |change| {
            take(change, &own);
            news.notify_one();
        };
        let keep = |object: Value| own.contains_key(object.name()).then_some(object);
        let why = match context.cluster_handle_of(cluster) {
            Ok(cluster_handle) => cluster_handle
                .cluster
                .follow(query, WHILE_WAITING, keep, report)
                .await
                .to_string(),
            Err(obstacle) => obstacle.to_string(),
        };
        set_blindness(&own, Some(why));
        news.notify_one();
    });

    let is_awaited =
        |log: &RefCell<Log>| !log.borrow().is_listed && log.borrow().blindness.is_none();
    let mut began = Instant::now();
    let watching = async {
        while logs.values().any(is_awaited) {
            news.notified().await;
        }
        began = Instant::now();
        sleep(period).await;
    };
    let ending = context.stop.unless(async {
        tokio::select! {
            _ = join_all(follows) => {}
            () = watching => {}
        }
    });
    let stopped = ending.await.err();

    let mut complaints = BTreeMap::new();
    for (id, log) in &logs {
        let cut_short =
            stopped.map(|stopped| format!("{stopped} before it had been stable for long enough"));
        if let Some(complaint) = log.borrow().complaint(began, period).or(cut_short) {
            complaints.insert((*id).clone(), complaint);
        }
    }
    complaints
}

/// `logs` are by name.
fn take(change: WatchChange<Value>, logs: &HashMap<&str, &RefCell<Log>>) {
    let now = Instant::now();
    match change {
        WatchChange::Listed(objects, _) => {
            let mut objects: HashMap<String, Value> = objects
                .into_iter()
                .map(|object| (object.name().into(), object))
                .collect();
            for (name, log) in logs {
                let mut log = log.borrow_mut();
                log.see(objects.remove(*name), now);
                log.is_listed = true;
            }
        }
        WatchChange::Updated(object) => {
            if let Some(log) = logs.get(object.name()) {
                log.borrow_mut().see(Some(object), now);
            }
        }
        WatchChange::Deleted(object) => {
            if let Some(log) = logs.get(object.name()) {
                log.borrow_mut().see(None, now);
            }
        }
        WatchChange::Interrupted(error) => set_blindness(logs, Some(error.to_string())),
        WatchChange::Watching => set_blindness(logs, None),
        WatchChange::Expired => {}
    }
}

fn set_blindness(logs: &HashMap<&str, &RefCell<Log>>, why: Option<String>) {
    for log in logs.values() {
        log.borrow_mut().blindness.clone_from(&why);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const PERIOD: Duration = Duration::from_secs(10);

    /// For an object of which `field` is rewritten at these seconds.
    fn complaint(field: &str, seconds: &[u64]) -> Option<String> {
        let (mut log, began) = (Log::default(), Instant::now());
        for second in [0].iter().chain(seconds) {
            log.see(
                Some(json!({field: {"n": second}})),
                began + Duration::from_secs(*second),
            );
        }
        log.complaint(began, PERIOD)
    }

    #[test]
    fn one_write_fails_an_object_that_it_deletes() {
        let (mut log, began) = (Log::default(), Instant::now());
        log.see(Some(json!({})), began);
        assert_eq!(log.complaint(began, PERIOD), None);
        log.see(
            Some(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})),
            began,
        );
        assert!(log.complaint(began, PERIOD).is_some());
    }

    #[test]
    fn rewrites_fail_only_if_they_go_on() {
        assert_eq!(complaint("status", &[1, 2, 3]), None);
        assert_eq!(complaint("status", &[9]), None);
        assert_eq!(complaint("metadata", &[1, 9]), None);
        assert_eq!(
            complaint("spec", &[1, 9]).as_deref(),
            Some("not stable: rewritten 2 times in 10s, last at .spec.n")
        );
    }
}
