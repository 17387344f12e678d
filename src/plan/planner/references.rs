//! Finding what an object's `depends-on` and mutation sources name.

use super::Planner;
use crate::{
    manifest::{Object, ObjectId},
    plan::node::{Handle, InputObject, Node},
};

impl Planner<'_> {
    pub(super) fn resolve_references(&mut self, position: usize) {
        let Some(object) = self.plan.nodes[position].written() else {
            return;
        };
        let referrer = object.handle.clone();
        let mut directives = object.directives.clone();
        // A hook's phase and weight place it, and it may well be gone.
        directives
            .depends_on
            .retain(|id| !self.names_only_a_hook(&referrer, id));
        for id in &mut directives.depends_on {
            self.resolve(&referrer, id, None, "depends-on");
        }
        for substitution in &mut directives.substitutions {
            if self.names_only_a_hook(&referrer, &substitution.source) {
                let source = substitution.source.short();
                self.errors.push(referrer.error(format!(
                    "its mutation source {source} is a hook, which does not run in every apply"
                )));
            }
            let version = substitution.source_version.as_deref();
            self.resolve(
                &referrer,
                &mut substitution.source,
                version,
                "mutation source",
            );
        }
        if let Some(stored) = self.plan.nodes.directives_mut(position) {
            *stored = directives;
        }
    }

    fn names_only_a_hook(&self, referrer: &Handle, id: &ObjectId) -> bool {
        let is_meant = |own: &ObjectId| {
            let namespace = if id.namespace.is_empty() && !own.namespace.is_empty() {
                &referrer.id.namespace
            } else {
                &id.namespace
            };
            own.is_namesake_of(id) && own.namespace == *namespace
        };
        let mut hooks = self
            .plan
            .hooks
            .iter()
            .map(|manifest| manifest.body.destined_id());
        hooks.any(|own| is_meant(&own) && self.plan.object(&own).is_none())
    }

    /// Gives a reference its namespace, and adds a node for it if it is outside the input.
    fn resolve(&mut self, referrer: &Handle, id: &mut ObjectId, version: Option<&str>, role: &str) {
        if self.plan.has_late_kind(id) {
            let is_meant = |own: &&ObjectId| {
                own.is_namesake_of(id) && (id.namespace.is_empty() || own.namespace == id.namespace)
            };
            if let Some(own) = self
                .plan
                .objects()
                .map(InputObject::id)
                .find(is_meant)
                .filter(|own| **own != referrer.id)
            {
                *id = own.clone();
                return;
            }
        }
        let resource = match self.resource(id, version) {
            Ok(resource) => resource,
            Err(_)
                if self
                    .unknown
                    .contains(&(id.cluster.clone(), id.group_kind())) =>
            {
                return;
            }
            Err(why) => {
                self.errors
                    .push(referrer.error(format!("{role} {}: {why}", id.short())));
                return;
            }
        };
        if !resource.namespaced {
            id.namespace.clear();
        } else if id.namespace.is_empty() && referrer.resource.namespaced {
            id.namespace.clone_from(&referrer.id.namespace);
        } else if id.namespace.is_empty() {
            id.namespace = self.namespace.name().into();
        }
        if *id == referrer.id {
            self.errors
                .push(referrer.error(format!("self-reference: its {role} is the object itself")));
        } else if self.plan.nodes.position(id).is_none() {
            let handle = Handle {
                id: id.clone(),
                resource,
                ..referrer.clone()
            };
            self.plan.nodes.push(Node::Outside(handle));
        }
    }
}
