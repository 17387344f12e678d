//! Telling from a live object who deploys it, and how. Pure.

use crate::{
    inventory::helm,
    manifest::{Json, LAST_APPLIED, Object, ownership},
    ownership::{CLIENT_SIDE, Command, Tool, UNTRACKED, marks, set},
    plan::annotations,
};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Deployer {
    pub manager: String,
    pub method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Kstack,
    ServerSide,
    /// As `kubectl apply` does, by the annotation with the last manifest.
    ClientSide,
    /// As Helm 3 does, by the manifest of the deployed release.
    Helm,
    Replace,
    /// Deletes the object, and makes it anew.
    Recreate,
    /// Sets the manifest's fields, and removes none.
    Merge,
    /// Also removes what the manager has written and the manifest lacks.
    MergeAndRemove,
}

impl Deployer {
    fn new(manager: &str, method: Method) -> Self {
        Self {
            manager: manager.into(),
            method,
        }
    }

    pub fn kstack() -> Self {
        Self::new(ownership::MANAGER, Method::Kstack)
    }

    /// As it reads in "if … deploys it".
    pub fn name(&self) -> String {
        match self.method {
            Method::Merge => "a tool that removes no field".into(),
            Method::MergeAndRemove => "a tool that removes the fields that a manifest drops".into(),
            _ => self.manager.clone(),
        }
    }

    /// Whether its server-side apply first takes over this entry's fields, and so removes those that it lacks.
    pub fn inherits(&self, entry: &Value) -> bool {
        let other = Tool::of(entry);
        let is_update = entry["operation"] == "Update";
        let is_own_update = is_update && entry["manager"] == self.manager;
        match Tool::named(&self.manager) {
            // Flux undoes whatever kubectl has done.
            Tool::FluxKustomize => other.is_kubectl() || other == Tool::Untracked || is_own_update,
            Tool::Kubectl(Command::Unnamed) | Tool::ArgoCd => {
                is_update
                    && (other == Tool::Kubectl(Command::ClientSideApply)
                        || owns_last_applied(entry))
            }
            own => is_own_update && own.deploys_as_helm(),
        }
    }
}

/// All who may deploy the object. There is more than one where that cannot be told.
pub fn detect(live: &Value, manifest: &Value) -> Vec<Deployer> {
    let entries: Vec<&Value> = ownership::entries(live)
        .filter(|entry| !is_a_controllers(entry))
        .collect();
    let shares_spec =
        |entry: &&Value| has_any_of(ownership::fields_at(entry, &["spec"]), &manifest["spec"]);
    let known = |entries: &[&Value]| {
        let mut found: Vec<Deployer> = Vec::new();
        for deployer in entries
            .iter()
            .filter_map(|entry| of_entry(entry, live, manifest))
        {
            if !found.contains(&deployer) {
                found.push(deployer);
            }
        }
        found
    };
    let sharing: Vec<&Value> = entries.iter().copied().filter(shares_spec).collect();
    let mut found = known(&sharing);
    if found.is_empty() && live.annotation(LAST_APPLIED).is_some() {
        found.push(Deployer::new(CLIENT_SIDE, Method::ClientSide));
    }
    if found.is_empty() && live.annotation(helm::RELEASE_NAME).is_some() {
        found.push(Deployer::new("helm", Method::Helm));
    }
    // Who has only made the object does not deploy it, if someone else is known to.
    let is_unknown = |entry: &&Value| {
        let is_creator = matches!(
            Tool::of(entry),
            Tool::Untracked | Tool::Kubectl(Command::Create)
        );
        of_entry(entry, live, manifest).is_none()
            && !is_a_persons(entry)
            && (found.is_empty() || !is_creator)
    };
    let mut unknown: Vec<&Value> = sharing.into_iter().filter(is_unknown).collect();
    if found.is_empty() && unknown.is_empty() {
        found = known(&entries);
    }
    if found.is_empty() && entries.is_empty() && ownership::entries(live).next().is_some() {
        // Any operator may go by the name of Cluster API's own.
        unknown.extend(
            ownership::entries(live)
                .filter(|entry| entry["manager"] == "manager")
                .filter(shares_spec),
        );
        found.push(Deployer::kstack());
    }
    if found.is_empty() {
        found.push(Deployer::new(ownership::MANAGER, Method::Merge));
        if unknown.is_empty() {
            found.push(Deployer::new(UNTRACKED, Method::MergeAndRemove));
        }
    }
    let managers = unknown.iter().map(|entry| entry["manager"].text());
    found.extend(managers.map(|manager| Deployer::new(manager, Method::MergeAndRemove)));
    found
}

/// The deployer that `--field-manager` names. `None` if no manager of that name has written the object.
pub fn named(manager: &str, live: &Value, manifest: &Value) -> Option<Deployer> {
    if manager == ownership::MANAGER {
        return Some(Deployer::kstack());
    }
    let is_it = |entry: &&Value| {
        entry["manager"] == manager || (manager == "kubectl" && entry["manager"] == CLIENT_SIDE)
    };
    let own = ownership::entries(live).filter(is_it);
    let entry = own.max_by_key(|entry| (entry["operation"] == "Apply", entry["time"].time()))?;
    of_entry(entry, live, manifest).or(Some(Deployer::new(manager, Method::MergeAndRemove)))
}

/// `None` if the entry does not show how its manager deploys.
fn of_entry(entry: &Value, live: &Value, manifest: &Value) -> Option<Deployer> {
    let manager = entry["manager"].text();
    let tool = Tool::of(entry);
    let has_argo_option =
        |wanted| tool == Tool::ArgoCd && annotations::has_argo_option(manifest, wanted);
    let is_apply = entry["operation"] == "Apply";
    let method =
        if is_apply && (manager == ownership::MANAGER || marks::applier(live) == Some(manager)) {
            Method::Kstack
        } else if has_argo_option("Replace=true") && has_argo_option("Force=true") {
            Method::Recreate
        } else if has_argo_option("Replace=true") || tool == Tool::Kubectl(Command::Replace) {
            Method::Replace
        } else if is_apply {
            Method::ServerSide
        } else if tool.deploys_as_helm() {
            Method::Helm
        } else if live.annotation(LAST_APPLIED).is_some()
            && (manager == CLIENT_SIDE || tool == Tool::ArgoCd || owns_last_applied(entry))
        {
            Method::ClientSide
        } else {
            return None;
        };
    Some(Deployer::new(manager, method))
}

fn has_any_of(fields: &Value, content: &Value) -> bool {
    set::members(fields).any(|(name, below)| {
        set::child(content, name)
            .is_some_and(|child| set::is_leaf(below) || has_any_of(below, child))
    })
}

fn owns_last_applied(entry: &Value) -> bool {
    ownership::owns(entry, &["metadata", "annotations", LAST_APPLIED])
}

fn is_a_controllers(entry: &Value) -> bool {
    matches!(
        Tool::of(entry),
        Tool::ClusterApi | Tool::Kubectl(Command::LastApplied)
    )
}

/// Whoever did this by hand has no manifest to deploy again.
fn is_a_persons(entry: &Value) -> bool {
    match Tool::of(entry) {
        Tool::Kubectl(command) => !matches!(command, Command::Unnamed | Command::Create),
        tool => tool == Tool::K9s,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Each manager has one field of the spec, and the manifest has only `a`.
    fn methods(managers: &[(&str, &str, &str)]) -> Vec<Method> {
        let entries = managers.iter().map(|(manager, operation, field)| {
            json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": {format!("f:{field}"): {}}}})
        });
        let live = json!({"metadata": {"managedFields": entries.collect::<Value>()}});
        let found = detect(&live, &json!({"spec": {"a": 1}}));
        found.iter().map(|deployer| deployer.method).collect()
    }

    #[test]
    fn the_deployer_is_who_has_the_manifests_fields() {
        let beside = [
            ("manager", "Update", "a"),
            ("kubectl-edit", "Update", "a"),
            ("autoscaler", "Apply", "b"),
        ];
        for (deployer, method) in [
            (("kustomize-controller", "Apply", "a"), Method::ServerSide),
            (("helm-controller", "Update", "a"), Method::Helm),
            (("kubectl-replace", "Update", "a"), Method::Replace),
            (("kstack", "Apply", "a"), Method::Kstack),
        ] {
            assert_eq!(methods(&[&beside[..], &[deployer]].concat()), [method]);
        }
        assert_eq!(
            methods(&[("capi-topology", "Apply", "a")]),
            [Method::Kstack]
        );
    }

    #[test]
    fn an_unknown_writer_may_remove_fields_or_not() {
        let either = [Method::Merge, Method::MergeAndRemove];
        assert_eq!(
            methods(&[("terraform", "Update", "a"), ("autoscaler", "Apply", "b")]),
            either
        );
        assert_eq!(methods(&[]), either);
        let beside_a_scaler = [("terraform", "Update", "a"), ("scaler", "Apply", "a")];
        assert_eq!(
            methods(&beside_a_scaler),
            [Method::ServerSide, Method::MergeAndRemove]
        );
        assert_eq!(
            methods(&[("manager", "Update", "a")]),
            [Method::Kstack, Method::MergeAndRemove]
        );
    }
}
