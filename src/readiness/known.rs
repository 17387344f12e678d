//! Judging an object by its row in the table.

use super::{
    conditions::{Conditions, is_true},
    conventions,
    table::{MANAGED_RESOURCE, RULES, Rule, StatusCheck},
    verdict::{Readiness, UNREPORTED, UNSEEN, describe, has_no_status},
};
use crate::manifest::{Json, Object, ObjectId, duration, likeness, sensitive::redact};
use serde_json::Value;

/// `None` for a kind that the table does not have.
pub fn judge(object: &Value) -> Option<Readiness> {
    let rule = rule_for(object)?;
    if object.group() == "argoproj.io"
        && let Some(verdict) = argo(object)
    {
        return Some(verdict);
    }
    if let Some(failure) = rule
        .failed
        .iter()
        .find(|check| shortfall(check, object).is_none())
    {
        return Some(Readiness::Failed(tell(failure, object)));
    }
    let busy = || {
        let check = rule
            .busy
            .iter()
            .find(|check| shortfall(check, object).is_none())?;
        Some(Readiness::Waiting(tell(check, object)))
    };
    let objection = rule
        .ready
        .iter()
        .find_map(|check| shortfall(check, object))
        .or_else(busy);
    Some(objection.unwrap_or(Readiness::Ready))
}

/// Why waiting cannot make an object of the table ready, if that is so.
pub fn idleness(object: &Value) -> Option<&'static str> {
    let (_, why) = rule_for(object)?
        .idle
        .iter()
        .find(|(check, _)| shortfall(check, object).is_none())?;
    Some(why)
}

fn rule_for(object: &Value) -> Option<&'static Rule> {
    let group = object.group();
    let fits = |rule: &&Rule| {
        let is_in_group =
            rule.group == group || (rule.group.starts_with('.') && group.ends_with(rule.group));
        is_in_group && (rule.kinds.is_empty() || rule.kinds.contains(&object.kind()))
    };
    RULES.iter().find(fits).or(object["spec"]["forProvider"]
        .is_object()
        .then_some(&MANAGED_RESOURCE))
}

/// How the object falls short of the check; `None` if it meets it.
fn shortfall(check: &StatusCheck, object: &Value) -> Option<Readiness> {
    let conditions = Conditions::of(object);
    match check {
        StatusCheck::Holds(kind) => unless_true(conditions, kind, object),
        StatusCheck::HoldsIfPresent(kind) => conditions
            .get(kind)
            .and_then(|_| unless_true(conditions, kind, object)),
        StatusCheck::FirstOf(_)
            if conditions.current().is_empty() && !conditions.are_all_behind() =>
        {
            shortfall(
                &StatusCheck::Field("/status/phase", &["Provisioned", "Running"]),
                object,
            )
        }
        StatusCheck::FirstOf(kinds) => {
            let kind = kinds
                .iter()
                .find(|kind| conditions.get(kind).is_some())
                .or(kinds.first())?;
            unless_true(conditions, kind, object)
        }
        StatusCheck::Because(kind, reasons) => {
            let condition = conditions
                .get(kind)
                .filter(|condition| !conditions.is_behind(condition));
            let is_met =
                condition.is_some_and(|condition| reasons.contains(&condition["reason"].text()));
            (!is_met).then(|| Readiness::Waiting(UNREPORTED.into()))
        }
        StatusCheck::Field(pointer, values) => match field(object, pointer) {
            Some(value) if values.contains(&value.as_str()) => None,
            Some(_) => Some(trouble(object).unwrap_or(Readiness::Waiting(tell(check, object)))),
            None => Some(unreported(object)),
        },
        StatusCheck::ParentsAccept => parents(object),
        StatusCheck::PartsAgree => conventions::of_parts(object),
        StatusCheck::ReplicasReady => conventions::of_replicas(object),
        StatusCheck::NoSurplus => surplus(object),
        StatusCheck::Annotated(key) => object.annotation(key).is_none().then(|| unreported(object)),
        StatusCheck::AnnotatedAs(key, value) => {
            (object.annotation(key) != Some(value)).then(|| unreported(object))
        }
        StatusCheck::All(checks) => checks.iter().find_map(|check| shortfall(check, object)),
        StatusCheck::Reached(pointer, goal) => {
            let (actual, wanted) = field(object, pointer).zip(field(object, goal))?;
            (actual != wanted).then(|| {
                Readiness::Waiting(format!(
                    "{}, and {} is wanted",
                    tell(&StatusCheck::Field(pointer, &[]), object),
                    redact(&wanted)
                ))
            })
        }
        StatusCheck::SyncedThisGeneration => unsynced(object),
        StatusCheck::MembersHealthy => {
            let mut entries = object["status"]["aggregatedStatus"].items().iter();
            let member = entries.find(|entry| entry["health"] == "Unhealthy")?;
            Some(Readiness::Waiting(format!(
                "member {} is not healthy",
                member["clusterName"].text()
            )))
        }
    }
}

fn unless_true(conditions: Conditions, kind: &str, object: &Value) -> Option<Readiness> {
    match conditions.get(kind) {
        None => Some(unreported(object)),
        Some(condition) if conditions.is_behind(condition) => {
            Some(Readiness::Waiting(UNSEEN.into()))
        }
        Some(condition) if is_true(condition) => None,
        Some(condition) if condition["status"] == "Unknown" => {
            Some(Readiness::Waiting(describe(condition)))
        }
        Some(condition) => Some(Readiness::Troubled(describe(condition))),
    }
}

/// What is looked for is not there, but the rest of the status may say why, as Strimzi's `NotReady` does.
fn unreported(object: &Value) -> Readiness {
    conventions::objection(object).unwrap_or(Readiness::Waiting(UNREPORTED.into()))
}

fn trouble(object: &Value) -> Option<Readiness> {
    conventions::objection(object).filter(|objection| matches!(objection, Readiness::Troubled(_)))
}

fn field(object: &Value, pointer: &str) -> Option<String> {
    match object.pointer(pointer)? {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

/// What the object says at the place that the check looks at.
fn tell(check: &StatusCheck, object: &Value) -> String {
    match check {
        StatusCheck::Field(pointer, _) => {
            let name = pointer.trim_start_matches("/status/").replace('/', ".");
            let value = field(object, pointer).unwrap_or_default();
            let beside = pointer
                .rsplit_once('/')
                .and_then(|(parent, _)| field(object, &format!("{parent}/message")));
            redact(&match beside {
                Some(message) => format!("{name} is {value}: {message}"),
                None => format!("{name} is {value}"),
            })
        }
        StatusCheck::Holds(kind) | StatusCheck::Because(kind, _) => Conditions::of(object)
            .get(kind)
            .map(describe)
            .unwrap_or_default(),
        _ => String::new(),
    }
}

fn unsynced(object: &Value) -> Option<Readiness> {
    let (synced, _) = object["status"]["syncedResourceVersion"]
        .text()
        .split_once('-')?;
    if synced.parse::<i64>().ok()? >= object.generation()? {
        return None;
    }
    let spec = &object["spec"];
    let is_never_refreshed =
        duration::parse(spec["refreshInterval"].text()).is_ok_and(|time| time.is_zero());
    Some(match spec["refreshPolicy"].text() {
        "CreatedOnce" => Readiness::Noted("it is synced only once".into()),
        "" | "Periodic" if is_never_refreshed && object.kind() == "ExternalSecret" => {
            Readiness::Noted("it is synced only once".into())
        }
        _ => Readiness::Waiting(UNSEEN.into()),
    })
}

fn parents(route: &Value) -> Option<Readiness> {
    let named = route["spec"]["parentRefs"].items();
    let takes_defaults = !["", "None"].contains(&route["spec"]["useDefaultGateways"].text());
    if named.is_empty() && route["spec"].is_object() && !takes_defaults {
        return Some(Readiness::Noted(
            "it names no parent, so no Gateway takes it up".into(),
        ));
    }
    let is_about = |entry: &Value, parent: &Value| {
        parent_id(&entry["parentRef"], route) == parent_id(parent, route)
    };
    // Some controllers leave their entry behind when a route moves to another Gateway.
    let mut entries: Vec<&Value> = route["status"]["parents"].items().iter().collect();
    if !named.is_empty() && !takes_defaults {
        entries.retain(|entry| named.iter().any(|parent| is_about(entry, parent)));
    }
    if entries.is_empty() {
        return Some(Readiness::Waiting(
            "no Gateway has reported on it yet".into(),
        ));
    }
    if let Some(objection) = entries.iter().find_map(|entry| of_parent(entry, route)) {
        return Some(objection);
    }
    // A controller that does not support the route need not say so.
    let silent = named
        .iter()
        .find(|parent| !entries.iter().any(|entry| is_about(entry, parent)))?;
    let name = parent_id(silent, route).short();
    Some(Readiness::Unchecked(format!(
        "{name} has not reported on it"
    )))
}

fn parent_id(reference: &Value, route: &Value) -> ObjectId {
    ObjectId::new(
        reference["group"].as_str().unwrap_or(route.group()),
        reference["kind"].as_str().unwrap_or("Gateway"),
        reference["namespace"].as_str().unwrap_or(route.namespace()),
        reference["name"].text(),
    )
}

fn of_parent(entry: &Value, route: &Value) -> Option<Readiness> {
    let conditions = Conditions::within(entry, route);
    if let Some(objection) = unless_true(conditions, "Accepted", route) {
        return Some(objection);
    }
    if let Some(dropped) = conditions
        .get("PartiallyInvalid")
        .filter(|own| is_true(own))
    {
        return Some(Readiness::Troubled(describe(dropped)));
    }
    conditions.get("ResolvedRefs")?;
    unless_true(conditions, "ResolvedRefs", route)
}

fn surplus(object: &Value) -> Option<Readiness> {
    let wanted = object["spec"]["replicas"].as_i64()?;
    let have = object["status"]["replicas"].as_i64()?;
    (have > wanted).then(|| Readiness::Waiting(format!("{have} replicas, and {wanted} are wanted")))
}

/// What a row cannot say of Argo's kinds.
fn argo(object: &Value) -> Option<Readiness> {
    match object.kind() {
        _ if has_no_status(object) => None,
        "Application" => application(object),
        "Rollout" => rollout(object),
        _ => None,
    }
}

fn application(object: &Value) -> Option<Readiness> {
    let (spec, status) = (&object["spec"], &object["status"]);
    // It has no observedGeneration, but says what it last compared. With several sources, `source` does not count.
    let compared = &status["sync"]["comparedTo"];
    let source = if spec["sources"].items().is_empty() {
        "source"
    } else {
        "sources"
    };
    // Argo CD fills in a destination's server or name.
    let is_compared = likeness::is_same(&spec[source], &compared[source])
        && (compared["destination"].is_null()
            || likeness::is_within(&spec["destination"], &compared["destination"]));
    if compared.is_object() && !spec[source].is_null() && !is_compared {
        // A source that cannot be fetched, or that its project does not allow, is never compared.
        let causes = ["ComparisonError", "InvalidSpecError", "UnknownError"];
        let error = status["conditions"]
            .items()
            .iter()
            .find(|condition| causes.contains(&condition["type"].text()));
        return Some(error.map_or(Readiness::Waiting(UNSEEN.into()), |error| {
            Readiness::Troubled(describe(error))
        }));
    }
    if let Some(error) = status["conditions"]
        .items()
        .iter()
        .find(|condition| condition["type"].text().ends_with("Error"))
    {
        return Some(Readiness::Troubled(describe(error)));
    }
    // One suspended object gives that health, and does not keep the others from being synced.
    let is_syncing = ["Running", "Terminating"].contains(&status["operationState"]["phase"].text());
    if status["health"]["status"] == "Suspended"
        && status["sync"]["status"] == "Synced"
        && !is_syncing
    {
        return Some(Readiness::Noted("it is suspended".into()));
    }
    let automated = &spec["syncPolicy"]["automated"];
    let is_manual =
        (automated.is_null() || automated["enabled"] == false) && object["operation"].is_null();
    (is_manual && status["sync"]["status"] == "OutOfSync")
        .then(|| Readiness::Noted("it is out of sync, and is only synced by hand".into()))
}

fn rollout(object: &Value) -> Option<Readiness> {
    let (spec, status) = (&object["spec"], &object["status"]);
    // The generation is given as text. Releases before 0.10 put a hash there.
    let seen = status["observedGeneration"].text().parse::<i64>().ok();
    let is_restart_due = status["restartedAt"].time() < spec["restartAt"].time();
    let workload = object.annotation("rollout.argoproj.io/workload-generation");
    let is_workload_unseen =
        workload.is_some_and(|generation| status["workloadObservedGeneration"] != generation);
    if is_workload_unseen
        || seen
            .zip(object.generation())
            .is_some_and(|(seen, generation)| seen < generation)
    {
        return Some(Readiness::Waiting(UNSEEN.into()));
    }
    let is_inconclusive = status["pauseConditions"]
        .items()
        .iter()
        .any(|pause| pause["reason"].text().starts_with("Inconclusive"));
    match status["phase"].text() {
        "" if status["abort"] == true => Some(Readiness::Failed("it was aborted".into())),
        "" if status["conditions"].is_array() => {
            Some(conventions::objection(object).unwrap_or(Readiness::Ready))
        }
        "Healthy" if is_restart_due => Some(Readiness::Waiting("restarting its pods".into())),
        "Healthy" => stale_health(object),
        // Like an inconclusive AnalysisRun, this is no success, and only a person can end it.
        "Paused" if is_inconclusive => Some(Readiness::Failed(
            "its analysis was inconclusive, so it is paused until it is promoted or aborted".into(),
        )),
        "Paused" if awaits_promotion(object) => {
            Some(Readiness::Noted("it is paused until it is promoted".into()))
        }
        _ => None,
    }
}

/// When it only scales, or cannot make a ReplicaSet, the controller names the new generation beside the old counts.
fn stale_health(rollout: &Value) -> Option<Readiness> {
    if let Some(refusal) = Conditions::of(rollout)
        .get("Progressing")
        .filter(|own| own["reason"] == "ReplicaSetCreateError")
    {
        return Some(Readiness::Troubled(describe(refusal)));
    }
    let spec = &rollout["spec"];
    let least = spec["strategy"]["canary"]["minPodsPerReplicaSet"].as_i64();
    let wanted = spec["replicas"].as_i64()?.max(least.unwrap_or(0));
    let have = rollout["status"]["updatedReplicas"].as_i64()?;
    (have > wanted).then(|| Readiness::Waiting(format!("{have} replicas, and {wanted} are wanted")))
}

/// As opposed to a pause that ends by itself.
fn awaits_promotion(rollout: &Value) -> bool {
    let strategy = &rollout["spec"]["strategy"];
    if strategy["blueGreen"].is_object() {
        return strategy["blueGreen"]["autoPromotionEnabled"] == false;
    }
    let index = rollout["status"]["currentStepIndex"]
        .as_u64()
        .and_then(|index| usize::try_from(index).ok());
    let step = index.and_then(|index| strategy["canary"]["steps"].get(index));
    step.is_some_and(|step| step["pause"].is_object() && step["pause"]["duration"].is_null())
}
