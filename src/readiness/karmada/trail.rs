//! Following one template from Karmada to its members.

use super::{
    arrival::Arrivals,
    binding::{self, Member},
    departure,
    federation::Federation,
    policy, propagation,
};
use crate::{
    cluster::{Observation, Resource},
    manifest::{Json, Object},
    readiness::{freshness::Writing, judge::judge, verdict::Readiness},
};
use futures::{StreamExt, stream::LocalBoxStream};
use serde_json::Value;
use std::{collections::BTreeSet, time::Duration};
use tokio::time::sleep;

const ASK_MEMBERS_EVERY: Duration = Duration::from_millis(500);

pub struct Trail<'a> {
    federation: &'a Federation,
    resource: &'a Resource,
    writing: Writing,
    /// `None` until the binding is first needed.
    updates: Option<LocalBoxStream<'static, Observation>>,
    binding: Observation,
    arrivals: Arrivals,
    is_asking_members: bool,
}

impl<'a> Trail<'a> {
    pub fn new(federation: &'a Federation, resource: &'a Resource, writing: Writing) -> Self {
        Self {
            federation,
            resource,
            writing,
            updates: None,
            binding: Observation::Absent,
            arrivals: Arrivals::default(),
            is_asking_members: false,
        }
    }

    pub async fn verdict(&mut self, template: &Value) -> Readiness {
        let (federation, id) = (self.federation, template.id());
        let now = federation.cluster.now();
        self.is_asking_members = false;
        if policy::acts_on_karmada(&id) && self.selecting_policy(template).await.is_none() {
            return judge(template, now);
        }
        self.look(template).await;
        let binding = match &self.binding {
            Observation::Present(binding) if binding::is_about(binding, template) => {
                binding.clone()
            }
            Observation::Unreadable(error) if error.is_refusal() => {
                return Readiness::Unchecked(format!("its binding cannot be read: {error}"));
            }
            Observation::Unreadable(error) => return Readiness::Waiting(error.to_string()),
            Observation::Present(_) | Observation::Absent => return self.unbound(template).await,
        };
        if federation.has_old_placement(&binding) {
            return Readiness::Waiting(propagation::OLD_PLACEMENT.into());
        }
        let verdict = binding::verdict(template, &binding, self.writing, now);
        if verdict != Readiness::Ready {
            return verdict;
        }
        if binding::proves_arrival(template, &binding, self.writing) {
            return Readiness::Ready;
        }
        self.is_asking_members = true;
        let members = self
            .members(template)
            .into_iter()
            .map(|member| member.name)
            .collect();
        self.arrivals
            .check(&federation.cluster, self.resource, template, members)
            .await
    }

    /// Finds the binding, the first time that it is called.
    pub async fn look(&mut self, template: &Value) {
        if self.updates.is_none() {
            self.updates = Some(self.federation.follow(&template.id()));
            self.changed().await;
        }
    }

    async fn selecting_policy(&self, template: &Value) -> Option<String> {
        let policy = match policy::claimant(template) {
            Some(claimant) => claimant,
            None => self.federation.policy_for(template).await?,
        };
        Some(policy.short())
    }

    async fn unbound(&self, template: &Value) -> Readiness {
        if let Some(policy) = self.selecting_policy(template).await {
            return Readiness::Waiting(format!(
                "{policy} selects it, but Karmada has not bound it yet"
            ));
        }
        // Karmada gives such an object no status, so this cluster has controllers of its own beside Karmada's CRDs.
        let status = &template["status"];
        if status["observedGeneration"].as_i64() > Some(0)
            || !status["conditions"].items().is_empty()
        {
            return judge(template, self.federation.cluster.now());
        }
        Readiness::Unchecked("no propagation policy matches it, so it reaches no member".into())
    }

    /// As of the last look.
    pub fn members(&self, template: &Value) -> Vec<Member> {
        match &self.binding {
            Observation::Present(binding) if binding::is_about(binding, template) => {
                binding::members(template, binding, self.federation.cluster.now())
            }
            _ => Vec::new(),
        }
    }

    /// As of the last look, the members whose copies go with the template.
    pub fn holders(&self, template: &Value) -> BTreeSet<String> {
        match &self.binding {
            Observation::Present(binding)
                if binding["spec"]["resource"]["uid"] == template.uid() =>
            {
                departure::holders(binding)
            }
            _ => BTreeSet::new(),
        }
    }

    /// Whether the template's pods, if it has any, are in other clusters.
    pub fn is_bound(&self) -> bool {
        matches!(self.binding, Observation::Present(_))
    }

    /// Returns when the verdict may have changed.
    pub async fn changed(&mut self) {
        let Some(updates) = &mut self.updates else {
            return std::future::pending().await;
        };
        tokio::select! {
            Some(observation) = updates.next() => self.binding = observation,
            () = sleep(ASK_MEMBERS_EVERY), if self.is_asking_members => {}
            else => std::future::pending().await,
        }
    }
}
