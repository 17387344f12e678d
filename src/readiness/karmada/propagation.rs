//! Following a propagation policy to all that it selects, or used to.

use super::{
    binding, departure,
    federation::{Federation, binding_of},
    policy,
};
use crate::{
    cluster::{Error, Query, Resource},
    manifest::{GroupKind, Json, Object, ObjectId},
    readiness::{freshness::Writing, verdict::Readiness},
};
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::time::Instant;

pub const OLD_PLACEMENT: &str = "Karmada has not acted on its policy's new placement";

/// How long a member gets to take its new share of the replicas up.
const DIVIDING: Duration = Duration::from_secs(30);
/// On a Service that a MultiClusterService propagates, which no policy then does.
const CLAIMED_BY: &str = "resourcetemplate.karmada.io/claimed-by";

type Templates = BTreeMap<ObjectId, (Arc<Resource>, Arc<Value>)>;

impl Federation {
    /// The members that an edit drops are known only before it.
    pub(super) async fn before_moving(&self, live: &Value) {
        for id in self
            .selected_by(live, false)
            .await
            .unwrap_or_default()
            .into_keys()
        {
            let _ = self.binding(live, &id).await;
        }
    }

    pub(super) async fn of_propagation(&self, policy: &Value) -> Result<Readiness, Error> {
        let before = self.edits.before(policy);
        if policy["spec"]["activationPreference"] == "Lazy" && before.is_some() {
            return Ok(Readiness::Noted(
                "its activationPreference is Lazy, so it applies to each object when that next changes".into(),
            ));
        }
        let mut templates = self.selected_by(policy, before.is_none()).await?;
        if let Some(before) = &before {
            templates.append(&mut self.selected_by(before, false).await?);
        }
        let mut verdicts = Vec::new();
        for (id, (resource, template)) in templates {
            let verdict = self.of_template(policy, &resource, &template).await?;
            verdicts.push(verdict.map_reason(|why| format!("{}: {why}", id.short())));
        }
        Ok(Readiness::worst(verdicts))
    }

    pub(super) fn resource_of(&self, typed: &Value) -> Option<&Arc<Resource>> {
        let version = typed["apiVersion"].text().rsplit('/').next();
        self.catalog
            .find(&GroupKind::new(typed.group(), typed.kind()), version)
    }

    async fn selected_by(&self, policy: &Value, leaves_own_out: bool) -> Result<Templates, Error> {
        let mut templates = Templates::new();
        let is_left_out = |id: &ObjectId| {
            policy::stays_in_karmada(id) || (leaves_own_out && self.edits.own.contains(id))
        };
        for selector in policy["spec"]["resourceSelectors"].items() {
            let Some(resource) = self
                .resource_of(selector)
                .filter(|own| own.namespaced || policy.namespace().is_empty())
            else {
                continue;
            };
            let query = Query::new(resource, policy.namespace());
            let namespace = selector["namespace"].as_str().unwrap_or(policy.namespace());
            let named = ObjectId::new(
                selector.group(),
                selector.kind(),
                namespace,
                selector["name"].text(),
            );
            let found = if named.name.is_empty() || (resource.namespaced && namespace.is_empty()) {
                self.mirror.list(&query).await?
            } else if is_left_out(&named) {
                continue;
            } else {
                Vec::from_iter(self.mirror.get(&query, &named).await?)
            };
            for template in found {
                if policy::selects(policy, &template)
                    && !template.is_deleting()
                    && template.label(CLAIMED_BY).is_none()
                    && !is_left_out(&template.id())
                {
                    templates.insert(template.id(), (resource.clone(), template));
                }
            }
        }
        Ok(templates)
    }

    /// Also remembers the members that it names.
    async fn binding(
        &self,
        policy: &Value,
        template: &ObjectId,
    ) -> Result<Option<Arc<Value>>, Error> {
        let Some((resource, id)) = binding_of(&self.catalog, template) else {
            return Ok(None);
        };
        let found = self
            .mirror
            .get(&Query::new(&resource, policy.namespace()), &id)
            .await?;
        if let Some(binding) = &found {
            let mut holders = self.edits.holders.borrow_mut();
            holders
                .entry(template.clone())
                .or_default()
                .extend(departure::holders(binding));
        }
        Ok(found)
    }

    async fn of_template(
        &self,
        policy: &Value,
        resource: &Resource,
        template: &Value,
    ) -> Result<Readiness, Error> {
        let waiting = |why: &str| Ok(Readiness::Waiting(why.into()));
        let (is_selected, claimant) = (
            policy::selects(policy, template),
            policy::claimant(template),
        );
        let is_ours = claimant == Some(policy.id());
        match claimant {
            Some(_) if is_selected && !is_ours => return Ok(Readiness::Ready),
            Some(_) if is_ours && !is_selected => {
                return waiting("Karmada has not released it yet");
            }
            None if !is_selected && self.policy_for(template).await.is_none() => {
                return Ok(Readiness::Noted(
                    "no policy selects it now, so its copies stay as they are".into(),
                ));
            }
            _ => {}
        }
        let id = template.id();
        let found = self.binding(policy, &id).await?;
        let is_bound = |own: &Arc<Value>| {
            binding::is_about(own, template)
                && claimant.is_some()
                && policy::claimant(own) == claimant
        };
        let Some(binding) = found.filter(is_bound) else {
            return match policy["spec"]["activationPreference"].text() {
                "Lazy" => Ok(Readiness::Noted(
                    "its policy is lazy, so it is sent on at its own next change".into(),
                )),
                _ => waiting("Karmada has not bound it yet"),
            };
        };
        if self.has_old_placement(&binding) {
            return waiting(OLD_PLACEMENT);
        }
        let verdict = binding::verdict(template, &binding, Writing::Untouched, self.cluster.now());
        if verdict.is_unready() {
            return Ok(verdict);
        }
        if let Some(why) = undivided(template, &binding) {
            let since = *self
                .edits
                .undivided_since
                .borrow_mut()
                .entry(id)
                .or_insert_with(Instant::now);
            // An override may set the count.
            return if since.elapsed() < DIVIDING {
                waiting(&why)
            } else {
                Ok(Readiness::Unchecked(why))
            };
        }
        let mut dropped = &self
            .edits
            .holders
            .borrow()
            .get(&id)
            .cloned()
            .unwrap_or_default()
            - &departure::holders(&binding);
        if binding["spec"]["preserveResourcesOnDeletion"] == true {
            dropped.clear();
        }
        let departed = departure::of_moved(&self.cluster, resource, template, &mut dropped).await;
        self.edits.holders.borrow_mut().insert(id, dropped);
        Ok(Readiness::worst([verdict, departed]))
    }
}

/// New weights change no generation, so only the members' counts show that they have arrived.
fn undivided(template: &Value, binding: &Value) -> Option<String> {
    let is_divided =
        binding["spec"]["placement"]["replicaScheduling"]["replicaSchedulingType"] == "Divided";
    let is_scaled_there = template
        .label("resourcetemplate.karmada.io/retain-replicas")
        .is_some();
    if !is_divided || is_scaled_there || template.group() != "apps" {
        return None;
    }
    binding["spec"]["clusters"]
        .items()
        .iter()
        .find_map(|cluster| {
            let entries = binding["status"]["aggregatedStatus"].items();
            let entry = entries
                .iter()
                .find(|entry| entry["clusterName"] == cluster["name"])?;
            let (wanted, has) = (
                cluster["replicas"].as_i64()?,
                entry["status"]["replicas"].as_i64().unwrap_or(0),
            );
            (wanted != has).then(|| {
                format!(
                    "member {} has {has} pods, and is to have {wanted}",
                    cluster["name"].text()
                )
            })
        })
}
