//! Whether the Secrets that a revision has no values for are still as it applied them.

use super::engine::{Action, Context, Outcome, Report};
use crate::{
    cluster::Resource,
    inventory::Revision,
    manifest::{Json, Object, ownership, sensitive, text::some_of},
    plan::{Plan, hook},
};
use futures::future::join_all;
use serde_json::Value;

/// A revision's time is from our estimate of the server's clock.
const CLOCK_ERROR_SECONDS: i64 = 2;

pub async fn of_withheld(context: Context<'_>, plan: &Plan, revision: &Revision) -> Report {
    let resource = &Resource::builtin("", "Secret");
    let secrets = plan.withheld.iter().filter(|stub| !hook::is_hook(stub));
    let reads = secrets.map(async |stub| {
        let id = stub.destined_id();
        let live = match context.cluster_handle_of(&id.cluster) {
            Ok(cluster_handle) => cluster_handle
                .cluster
                .get(resource, &id)
                .await
                .map_err(|error| error.to_string()),
            Err(obstacle) => Err(obstacle.to_string()),
        };
        (stub, id, live)
    });
    let mut report = Report::default();
    for (stub, id, live) in join_all(reads).await {
        let mut outcome = Outcome::new(&id);
        match live {
            Ok(None) => outcome.set(
                Action::Created,
                "it is gone, and the revision has no values for it",
            ),
            Ok(Some(live)) => {
                sensitive::register_secret(&live);
                match changed_keys(stub, &live, revision).as_slice() {
                    [] => outcome.action = Some(Action::Unchanged),
                    keys => outcome.set(
                        Action::Configured,
                        format!("written since the revision: {}", some_of(keys, 5)),
                    ),
                }
            }
            Err(why) => {
                report.uncompared.push(id.short());
                outcome.unchecked = Some(format!("not compared: {why}"));
            }
        }
        report.outcomes.push(outcome);
    }
    report
}

/// Whoever changes a value takes the key from its manager, unless that is the same manager at a later time.
fn changed_keys<'a>(stub: &'a Value, live: &Value, revision: &Revision) -> Vec<&'a String> {
    let applied = ownership::entries(live).find(|entry| {
        ownership::is_apply_by(entry, &revision.field_manager)
            && entry["time"].time().is_none_or(|time| {
                time.as_second() <= revision.time.as_second() + CLOCK_ERROR_SECONDS
            })
    });
    let keys = stub["data"].entries().chain(stub["stringData"].entries());
    keys.map(|(key, _)| key)
        .filter(|key| !applied.is_some_and(|entry| ownership::owns(entry, &["data", key])))
        .collect()
}
