//! What a ResourceBinding says of its template in each member cluster.

use crate::{
    manifest::{Json, Object, ObjectId, is_builtin, sensitive::redact},
    readiness::{
        freshness::Writing,
        judge,
        verdict::{Readiness, describe, has_no_status},
    },
};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};

pub const GROUP: &str = "work.karmada.io";
const TEMPLATE_GENERATION: &str = "resourceTemplateGeneration";

/// The state of a template's copy in one member cluster.
pub struct Member {
    pub name: String,
    pub readiness: Readiness,
}

pub fn id_of(template: &ObjectId) -> ObjectId {
    let kind = if template.namespace.is_empty() {
        "ClusterResourceBinding"
    } else {
        "ResourceBinding"
    };
    let name = format!("{}-{}", template.name.replace(':', "."), template.kind).to_lowercase();
    ObjectId::new(GROUP, kind, &template.namespace, &name)
}

/// A binding outlives its template for a moment, and a new template of that name must not pass by it.
pub fn is_about(binding: &Value, template: &Value) -> bool {
    binding["spec"]["resource"]["uid"] == template.uid() && !binding.is_deleting()
}

fn noticed_version(binding: &Value) -> Option<u128> {
    binding["spec"]["resource"]["resourceVersion"]
        .text()
        .parse()
        .ok()
}

/// `Ready` is all that the binding can say; see [`proves_arrival`].
pub fn verdict(template: &Value, binding: &Value, writing: Writing, now: Timestamp) -> Readiness {
    if let Writing::Edited { version, .. } = writing
        && noticed_version(binding) < version
    {
        return Readiness::Waiting("Karmada has not noticed this change yet".into());
    }
    if binding["spec"]["suspension"]["scheduling"] == true {
        return Readiness::Noted("its scheduling is suspended".into());
    }
    // One that only follows the workloads which need it has no placement, and is not scheduled.
    if binding["spec"]["placement"].is_object() {
        let scheduled = binding.condition("Scheduled");
        if let Some(refusal) = scheduled.filter(|condition| condition["status"] == "False") {
            return Readiness::Faltering(format!("not scheduled: {}", describe(refusal)));
        }
        if scheduled.is_none()
            || binding["status"]["schedulerObservedGeneration"].as_i64() < binding.generation()
        {
            return Readiness::Waiting("Karmada has not scheduled this change yet".into());
        }
    }
    summary(members(template, binding, now))
}

/// A binding stays applied and healthy through an edit. Only a workload's says which generation a member has.
pub fn proves_arrival(template: &Value, binding: &Value, writing: Writing) -> bool {
    let entries = binding["status"]["aggregatedStatus"].items();
    let tells_generation = entries
        .iter()
        .all(|entry| entry["status"][TEMPLATE_GENERATION].is_number());
    match writing {
        Writing::Created => true,
        Writing::Edited {
            is_new_generation, ..
        } => tells_generation && is_new_generation,
        // A status moves the version on, so then that says nothing.
        Writing::Untouched => {
            tells_generation
                || !has_no_status(template)
                || noticed_version(binding) >= template.resource_version().parse().ok()
        }
    }
}

/// Those that it is scheduled to, and those that it follows its users to.
pub fn member_names(binding: &Value) -> BTreeSet<&str> {
    let spec = &binding["spec"];
    let followed = spec["requiredBy"]
        .items()
        .iter()
        .flat_map(|user| user["clusters"].items());
    let clusters = spec["clusters"].items().iter().chain(followed);
    clusters.map(|cluster| cluster["name"].text()).collect()
}

pub fn members(template: &Value, binding: &Value, now: Timestamp) -> Vec<Member> {
    let (spec, names) = (&binding["spec"], member_names(binding));
    let entries: HashMap<&str, &Value> = binding["status"]["aggregatedStatus"]
        .items()
        .iter()
        .map(|entry| (entry["clusterName"].text(), entry))
        .collect();
    let suspension = &spec["suspension"];
    let member = |name: &str| {
        let is_suspended = suspension["dispatching"] == true
            || suspension["dispatchingOnClusters"]["clusterNames"]
                .items()
                .iter()
                .any(|own| own == name);
        let readiness = if is_suspended {
            Readiness::Noted("dispatching is suspended".into())
        } else {
            of_entry(template, entries.get(name).unwrap_or(&&Value::Null), now)
        };
        Member {
            name: name.into(),
            readiness,
        }
    };
    names.into_iter().map(member).collect()
}

fn of_entry(template: &Value, entry: &Value, now: Timestamp) -> Readiness {
    if entry["applied"] != true {
        // Karmada retries, and a namespace or a CRD may just not have got there yet.
        return match entry["appliedMessage"].text() {
            "" => Readiness::Waiting("not applied yet".into()),
            refusal => Readiness::Faltering(redact(refusal)),
        };
    }
    let status = &entry["status"];
    let is_workload = template.group() == "apps";
    let generation = status[TEMPLATE_GENERATION].as_i64();
    if (is_workload || generation.is_some()) && generation < template.generation() {
        return Readiness::Waiting("it does not have this change yet".into());
    }
    if let Some(shortfall) = missing_pods(status).filter(|_| is_workload) {
        return Readiness::Waiting(shortfall);
    }
    // Karmada calls every kind healthy for which it has no rule.
    if !is_builtin(template.group()) || template.kind() == "Job" {
        let copy = json!({
            "apiVersion": template["apiVersion"], "kind": template["kind"],
            "spec": template["spec"], "status": status,
        });
        match judge::judge(&copy, now) {
            Readiness::Ready | Readiness::InDoubt(_) => {}
            other => return other,
        }
    }
    match entry["health"].text() {
        "Healthy" => Readiness::Ready,
        "Unhealthy" => Readiness::Waiting("not healthy yet".into()),
        _ => Readiness::Waiting("its health is not known yet".into()),
    }
}

/// Karmada calls a workload healthy while its old pods are still there. A count of zero is left out.
fn missing_pods(status: &Value) -> Option<String> {
    let count = |fields: [&str; 2]| {
        fields
            .iter()
            .find_map(|field| status[field].as_i64())
            .unwrap_or(0)
    };
    let all = count(["replicas", "desiredNumberScheduled"]);
    let stages = [
        (["updatedReplicas", "updatedNumberScheduled"], "updated"),
        (["availableReplicas", "numberAvailable"], "available"),
    ];
    let (fields, word) = stages
        .into_iter()
        .find(|(fields, _)| count(*fields) < all)?;
    Some(format!("{}/{all} pods {word}", count(fields)))
}

/// The worst member speaks for all.
fn summary(members: Vec<Member>) -> Readiness {
    let rank = |member: &Member| std::cmp::Reverse(member.readiness.severity());
    let Some(worst) = members.iter().min_by_key(|member| rank(member)) else {
        return Readiness::Noted("it is scheduled to no member".into());
    };
    let place = match members
        .iter()
        .filter(|member| rank(member) == rank(worst))
        .count()
        - 1
    {
        0 => format!("member {}", worst.name),
        others => format!("member {} and {others} more", worst.name),
    };
    worst
        .readiness
        .clone()
        .map_reason(|why| format!("{place}: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(kind: &str, entries: Value) -> String {
        let api_version = match kind {
            "Deployment" => "apps/v1",
            "Job" => "batch/v1",
            "Widget" => "example.com/v1",
            _ => "v1",
        };
        let template =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}});
        let clusters: Value = entries
            .items()
            .iter()
            .map(|entry| json!({"name": entry["clusterName"]}))
            .collect();
        let binding = json!({"spec": {"requiredBy": [{"clusters": clusters}]}, "status": {"aggregatedStatus": entries}});
        format!(
            "{:?}",
            verdict(
                &template,
                &binding,
                Writing::Untouched,
                Timestamp::UNIX_EPOCH
            )
        )
    }

    fn healthy(name: &str, status: Value) -> Value {
        json!({"clusterName": name, "applied": true, "health": "Healthy", "status": status})
    }

    #[test]
    fn the_worst_member_is_named() {
        let refusing = |name: &str| json!({"clusterName": name, "appliedMessage": "no room"});
        let entries =
            json!([healthy("a", Value::Null), {"clusterName": "b"}, refusing("c"), refusing("d")]);
        assert_eq!(
            said("ConfigMap", entries),
            r#"Faltering("member c and 1 more: no room")"#
        );
        assert_eq!(
            said("ConfigMap", json!([])),
            r#"Noted("it is scheduled to no member")"#
        );
    }

    #[test]
    fn healthy_is_not_taken_at_its_word() {
        let cases = [
            ("Deployment", json!({TEMPLATE_GENERATION: 1}), "Waiting"),
            (
                "Deployment",
                json!({TEMPLATE_GENERATION: 2, "replicas": 3, "updatedReplicas": 2, "availableReplicas": 3}),
                "Waiting",
            ),
            ("Deployment", json!({TEMPLATE_GENERATION: 2}), "Ready"),
            ("Job", json!({"active": 1}), "Waiting"),
            (
                "Job",
                json!({"conditions": [{"type": "Failed", "status": "True"}]}),
                "Failed",
            ),
            (
                "Job",
                json!({"conditions": [{"type": "Complete", "status": "True"}]}),
                "Ready",
            ),
            (
                "Widget",
                json!({"conditions": [{"type": "Ready", "status": "False"}]}),
                "Troubled",
            ),
            ("Widget", Value::Null, "Ready"),
        ];
        for (kind, status, expected) in cases {
            let verdict = said(kind, json!([healthy("a", status.clone())]));
            assert!(verdict.starts_with(expected), "{kind} {status}: {verdict}");
        }
    }
}
