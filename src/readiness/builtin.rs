//! Kubernetes' own kinds: kstatus, corrected where it calls an object current too early or waits in vain.

use super::{
    kstatus::{self, Status},
    pods,
    verdict::{Doubt, NO_ADDRESS, Readiness, UNSEEN, describe},
};
use crate::manifest::{Json, Object, quantity, text::count};
use jiff::Timestamp;
use serde_json::Value;

pub fn judge(object: &Value, now: Timestamp) -> Readiness {
    let (spec, status) = (&object["spec"], &object["status"]);
    if object.group() == "apps" && spec["updateStrategy"]["type"] == "OnDelete" {
        return on_delete(object);
    }
    let (verdict, message) = kstatus::compute(object, now);
    match (verdict, object.group(), object.kind()) {
        (Status::Current, "batch", "Job") if object.has_condition("Complete") => Readiness::Ready,
        (Status::Current, "batch", "Job") => Readiness::Waiting("running".into()),
        (Status::Current, "", "Pod") if status["phase"] == "Failed" => {
            let cause = pods::trouble(object).unwrap_or_else(|| "no reason given".into());
            Readiness::Failed(format!("the pod failed: {cause}"))
        }
        (Status::Current, "", "Service")
            if spec["type"] == "LoadBalancer"
                && status["loadBalancer"]["ingress"].items().is_empty() =>
        {
            Readiness::Waiting(NO_ADDRESS.into())
        }
        (Status::Current, "", "PersistentVolumeClaim") => bound_claim(object),
        (Status::Current, "apps", "DaemonSet") if status["desiredNumberScheduled"] == 0 => {
            Readiness::Noted("it matches no node, so it runs no pod".into())
        }
        (Status::Current, "apps", "StatefulSet") if spec["minReadySeconds"].as_u64() > Some(0) => {
            let (available, wanted) = (
                status["availableReplicas"].as_u64().unwrap_or(0),
                spec["replicas"].as_u64().unwrap_or(1),
            );
            if available < wanted {
                Readiness::Waiting(format!("{available}/{wanted} pods available"))
            } else {
                Readiness::Ready
            }
        }
        (Status::Current, ..) => Readiness::Ready,
        (Status::Failed, "", "Pod") => Readiness::Failed(pods::trouble(object).unwrap_or(message)),
        (Status::Failed, ..) => Readiness::Failed(message),
        (_, "", "Pod") => {
            pods::trouble(object).map_or(Readiness::Waiting(message), Readiness::Troubled)
        }
        (_, "", "PersistentVolumeClaim") if status["phase"] == "Lost" => {
            Readiness::Troubled("its volume is lost".into())
        }
        (_, "", "PersistentVolumeClaim") => Readiness::InDoubt(Doubt::Unbound),
        (Status::NotReady, ..) => Readiness::Troubled(message),
        _ => Readiness::Waiting(message),
    }
}

fn bound_claim(claim: &Value) -> Readiness {
    let status = &claim["status"];
    let (wanted, present) = (
        claim["spec"]["resources"]["requests"]["storage"].text(),
        status["capacity"]["storage"].text(),
    );
    if present.is_empty() || quantity::magnitude(present) >= quantity::magnitude(wanted) {
        return Readiness::Ready;
    }
    let error = ["ControllerResizeError", "NodeResizeError"]
        .into_iter()
        .find_map(|kind| claim.condition(kind));
    let state = status["allocatedResourceStatuses"]["storage"].text();
    // The state may be about an earlier, larger request.
    let is_of_this_size = status["allocatedResources"]["storage"]
        .as_str()
        .is_none_or(|tried| tried == wanted);
    if is_of_this_size && (state.ends_with("Infeasible") || state.ends_with("Failed")) {
        Readiness::Failed(format!(
            "it cannot grow from {present} to {wanted}: {}",
            error.map_or(state.into(), describe)
        ))
    } else if let Some(error) = error {
        Readiness::Troubled(format!(
            "it has not grown from {present} to {wanted}: {}",
            describe(error)
        ))
    } else if claim.has_condition("FileSystemResizePending") {
        Readiness::InDoubt(Doubt::FileSystem)
    } else {
        Readiness::Waiting(format!("growing from {present} to {wanted}"))
    }
}

/// Its pods must run, but only deleting them brings them up to date.
fn on_delete(workload: &Value) -> Readiness {
    let status = &workload["status"];
    let counter = |name: &str| status[name].as_u64().unwrap_or(0);
    if status["observedGeneration"].as_i64() < workload.generation() {
        return Readiness::Waiting(UNSEEN.into());
    }
    let (wanted, ready, updated) = match workload.kind() {
        "DaemonSet" => (
            counter("desiredNumberScheduled"),
            counter("numberReady"),
            counter("updatedNumberScheduled"),
        ),
        _ => (
            workload["spec"]["replicas"].as_u64().unwrap_or(1),
            counter("readyReplicas"),
            counter("updatedReplicas"),
        ),
    };
    if ready < wanted {
        return Readiness::Waiting(format!("{ready}/{wanted} pods ready"));
    }
    match wanted.saturating_sub(updated) {
        0 => Readiness::Ready,
        old => {
            let pods = count(usize::try_from(old).unwrap_or(usize::MAX), "pod");
            Readiness::Noted(format!(
                "its strategy is OnDelete, so the change reaches {pods} only on deletion"
            ))
        }
    }
}
