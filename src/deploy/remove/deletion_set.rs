//! The objects that are due to go, and which of them must stay for the sake of others.

use super::{
    retention,
    step::{self, RemoveRules, RemoveStep},
};
use crate::{
    cluster::Remotes,
    deploy::engine::Siblings,
    manifest::ObjectId,
    plan::{InputObject, LiveObject, Need, Plan, Targets, connector_references, usage},
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
};

pub struct DeletionSet<'a> {
    pub plan: Plan,
    pub rules: RemoveRules<'a>,
    /// Why a node is needed. A removal adds to this when it finds that an object stays after all.
    needed: RefCell<HashMap<usize, (String, Reach)>>,
    /// The objects that leave the stack without being deleted, each with the reason.
    detached: BTreeMap<ObjectId, &'static str>,
}

/// Whether an object that stays also spares its Namespace and its CRD.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    /// Those are left to the guard, which keeps them too, and fails the run because they hold something foreign.
    WithoutContainers,
    WithContainers,
}

impl<'a> DeletionSet<'a> {
    pub fn new(objects: Vec<LiveObject>, rules: RemoveRules<'a>) -> Self {
        Self::detaching(objects, rules, BTreeMap::new())
    }

    pub fn detaching(
        objects: Vec<LiveObject>,
        rules: RemoveRules<'a>,
        detached: BTreeMap<ObjectId, &'static str>,
    ) -> Self {
        let deletion_set = Self {
            plan: Plan::of_live(objects),
            rules,
            needed: RefCell::default(),
            detached,
        };
        for (position, object) in deletion_set.plan.nodes.inputs() {
            if !matches!(
                step::decide(
                    object,
                    Some(&object.body),
                    None,
                    deletion_set.detached.get(object.id()).copied(),
                    rules
                ),
                RemoveStep::Delete { .. }
            ) {
                let is_protected =
                    retention::protection(&object.body, rules.delete_reason).is_some();
                deletion_set.spare_dependencies(
                    position,
                    if is_protected {
                        Reach::WithContainers
                    } else {
                        Reach::WithoutContainers
                    },
                );
            }
        }
        deletion_set
    }

    pub fn step<'v>(
        &self,
        position: usize,
        object: &InputObject,
        live: Option<&'v Value>,
    ) -> RemoveStep<'v> {
        let needed = self.needed.borrow();
        step::decide(
            object,
            live,
            needed.get(&position).map(|(reason, _)| reason.as_str()),
            self.detached.get(object.id()).copied(),
            self.rules,
        )
    }

    /// The steps for the objects as they were found.
    pub fn forecast(&self) -> impl Iterator<Item = (&InputObject, RemoveStep<'_>)> {
        self.plan
            .nodes
            .inputs()
            .map(|(position, object)| (object, self.step(position, object, Some(&object.body))))
    }

    pub fn is_needed(&self, position: usize) -> bool {
        self.needed.borrow().contains_key(&position)
    }

    /// Spares what the input lives in, depends on or uses. `uses` says what an object will use once applied.
    pub fn spare_for_input(
        &self,
        input: &Plan,
        uses: impl Fn(usize, &InputObject) -> Vec<ObjectId>,
    ) {
        if self.plan.nodes.is_empty() {
            return;
        }
        let spare = |id: &ObjectId, reason: String| {
            if let Some(position) = self.plan.nodes.position(id) {
                self.spare(position, reason, Reach::WithContainers);
            }
        };
        for object in input.nodes.handles() {
            let name = object.id.short();
            spare(&object.id, "the input depends on it".into());
            let namespace = object.id.namespace_id();
            spare(
                &namespace,
                format!("it holds {name}, which the input needs"),
            );
            let definition = object
                .resource
                .definition_id()
                .in_cluster(&object.id.cluster);
            spare(
                &definition,
                format!("it defines {name}, which the input needs"),
            );
        }
        let managed = connector_references::Index::new(&self.plan.nodes);
        for (position, object) in input.nodes.inputs() {
            let mut used = self.positions(object, &uses(position, object));
            for (_, targets) in managed.targets_of(object) {
                if let Targets::Certain(targets) = targets {
                    used.extend(targets);
                }
            }
            for position in used {
                self.spare(
                    position,
                    format!("{} uses it", object.id().short()),
                    Reach::WithContainers,
                );
            }
        }
        if let Some(stack) = self.rules.stack {
            spare(
                &stack.record_namespace(),
                "it holds the stack's record".into(),
            );
        }
    }

    /// Spares what the other stacks of the project need.
    pub fn spare_for_siblings(&self, siblings: &Siblings) {
        if self.plan.nodes.is_empty() {
            return;
        }
        for plan in siblings.plans() {
            self.spare_for_input(&plan, |_, object| usage::dependencies(&object.body));
        }
    }

    /// Spares what leads to the clusters in which the input has objects.
    pub fn spare_access_objects(&self, input: &Plan, remotes: &Remotes) {
        for cluster in input.nodes.clusters() {
            for position in remotes
                .access_objects(cluster)
                .iter()
                .filter_map(|id| self.plan.nodes.position(id))
            {
                self.spare(
                    position,
                    format!("it leads to cluster {cluster}, which the input needs"),
                    Reach::WithContainers,
                );
            }
        }
    }

    pub fn spare_with_containers(&self, id: &ObjectId, reason: &str) {
        if let Some(position) = self.plan.nodes.position(id) {
            self.spare(position, reason.into(), Reach::WithContainers);
        }
    }

    /// Leaves its Namespace to the guard.
    pub fn spare_alone(&self, id: &ObjectId, reason: &str) {
        if let Some(position) = self.plan.nodes.position(id) {
            self.spare(position, reason.into(), Reach::WithoutContainers);
        }
    }

    /// Spares what is needed in a removal of which this is a part.
    pub fn spare_as_in(&self, whole: &Self) {
        for (position, (reason, reach)) in whole.needed.borrow().iter() {
            let id = whole.plan.nodes[*position].id();
            if let Some(own) = id.and_then(|id| self.plan.nodes.position(id)) {
                self.spare(own, reason.clone(), *reach);
            }
        }
    }

    /// For an object that turns out to stay, after a preview or a question has counted on its going.
    pub fn spare_dependencies_of(&self, position: usize) {
        self.spare_dependencies(position, Reach::WithoutContainers);
    }

    fn spare_dependencies(&self, position: usize, reach: Reach) {
        for (dependency, reason) in self.dependencies(position, reach) {
            self.spare(dependency, reason, reach);
        }
    }

    fn spare(&self, position: usize, reason: String, reach: Reach) {
        let mut needed = self.needed.borrow_mut();
        let mut open = vec![(position, reason)];
        while let Some((position, reason)) = open.pop() {
            if needed
                .get(&position)
                .is_none_or(|(_, earlier)| *earlier < reach)
            {
                needed.insert(position, (reason, reach));
                open.extend(self.dependencies(position, reach));
            }
        }
    }

    fn dependencies(&self, position: usize, reach: Reach) -> Vec<(usize, String)> {
        let nodes = &self.plan.nodes;
        let Some(object) = nodes[position].input() else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for edge in self.plan.graph.of(position) {
            let is_container = nodes[edge.to].id().is_some_and(ObjectId::is_container);
            if edge.need == Need::Ready && (reach == Reach::WithContainers || !is_container) {
                found.push((edge.to, format!("{} stays and depends on it", object.id())));
            }
        }
        for used in self.positions(object, &usage::dependencies(&object.body)) {
            found.push((used, format!("{} stays and uses it", object.id().short())));
        }
        found
    }

    fn positions(&self, object: &InputObject, used: &[ObjectId]) -> Vec<usize> {
        used.iter()
            .filter_map(|id| self.plan.nodes.beside(object, id))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        deploy::remove::options::DeleteReason,
        inventory::InventoryPolicy,
        testing::stacks::{live_objects, plan_of, stack},
    };

    fn deleted(going: &[&str], staying: &str) -> Vec<String> {
        let rules = RemoveRules {
            stack: Some(&stack("s")),
            delete_reason: DeleteReason::Prune,
            policy: InventoryPolicy::Strict,
        };
        let deletion_set = DeletionSet::new(live_objects(&going.join("\n---\n")), rules);
        deletion_set.spare_for_input(&plan_of(staying), |_, object| {
            usage::dependencies(&object.body)
        });
        let deletions = deletion_set
            .forecast()
            .filter(|(_, step)| matches!(step, RemoveStep::Delete { .. }));
        deletions.map(|(object, _)| object.id().short()).collect()
    }

    #[test]
    fn what_the_input_uses_stays_with_all_that_it_uses_in_turn() {
        let pod = "
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  serviceAccountName: runner
  containers: [{envFrom: [{configMapRef: {name: used}}, {configMapRef: {name: extra, optional: true}}]}]";
        let going = [
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: used}}",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}",
            "{apiVersion: v1, kind: Secret, metadata: {name: used}}",
            "{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}, imagePullSecrets: [{name: pull}]}",
            "{apiVersion: v1, kind: Secret, metadata: {name: pull}}",
        ];
        assert_eq!(deleted(&going, pod), ["configmap/extra", "secret/used"]);
    }

    #[test]
    fn a_protected_object_spares_what_it_uses() {
        let going = [
            "apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: i, annotations: {helm.sh/resource-policy: keep}}
spec: {defaultBackend: {service: {name: web}}}",
            "{apiVersion: v1, kind: Service, metadata: {name: web}}",
            "{apiVersion: v1, kind: Service, metadata: {name: other}}",
        ];
        assert_eq!(deleted(&going, ""), ["service/other"]);
    }

    #[test]
    fn a_cloud_resource_that_the_input_refers_to_stays() {
        let managed = |kind: &str, spec: &str| {
            format!(
                "{{apiVersion: compute.cnrm.cloud.google.com/v1, kind: {kind}, metadata: {{name: main}}, spec: {{{spec}}}}}"
            )
        };
        let going = [managed("ComputeNetwork", ""), managed("ComputeDisk", "")];
        let staying = managed("ComputeFirewall", "networkRef: {name: main}");
        let expected = ["computedisk.compute.cnrm.cloud.google.com/main"];
        assert_eq!(
            deleted(&going.each_ref().map(String::as_str), &staying),
            expected
        );
    }
}
