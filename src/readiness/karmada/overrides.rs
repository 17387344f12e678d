//! Following an override policy to the members' copies. Each Work says which overrides it has been made with.

use super::{binding, edits::Delivery, federation::Federation, placement, policy};
use crate::{
    cluster::{Error, Query},
    manifest::{GroupKind, Json, Object, ObjectId, likeness},
    readiness::{
        judge::judge,
        verdict::{Readiness, describe},
    },
};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tokio::time::Instant;

const PARALLEL: usize = 8;
/// A Work does not say which of its generations the member has, and a field that has gone leaves no trace in the copy.
const LEAST_LAG: Duration = Duration::from_secs(1);
/// A Work that has not changed after this is taken to come out the same without the override.
const REMAKE_LAG: Duration = Duration::from_secs(10);
/// A copy that still differs after this is taken to have been changed by the member.
const MOST_LAG: Duration = Duration::from_secs(15);

/// The overriders of a policy that are meant for one member.
#[derive(Default, PartialEq)]
struct Overriders {
    certain: Vec<Value>,
    /// Those whose rule goes by more than names and labels.
    possible: Vec<Value>,
}

impl Overriders {
    fn are(&self, applied: &[Value]) -> bool {
        let has = |list: &[Value], one: &Value| list.iter().any(|own| likeness::is_same(own, one));
        self.certain.iter().all(|own| has(applied, own))
            && applied
                .iter()
                .all(|own| has(&self.certain, own) || has(&self.possible, own))
    }
}

fn applied_by(policy: &Value, work: &Value) -> Vec<Value> {
    let key = match policy.namespace() {
        "" => "policy.karmada.io/applied-cluster-overrides",
        _ => "policy.karmada.io/applied-overrides",
    };
    let recorded: Value =
        serde_json::from_str(work.annotation(key).unwrap_or_default()).unwrap_or_default();
    let items = recorded.items().iter();
    let own = items.filter(|item| item["policyName"] == policy.name());
    own.map(|item| item["overriders"].clone()).collect()
}

impl Federation {
    pub(super) async fn of_override(
        &self,
        policy: &Value,
        before: Option<&Value>,
    ) -> Result<Readiness, Error> {
        let Some(works) = self.works().await? else {
            return Ok(Readiness::Unchecked(
                "this server has no Works to tell of the members".into(),
            ));
        };
        let verdicts = stream::iter(&works).map(|work| self.of_work(policy, before, work));
        Ok(Readiness::worst(
            verdicts.buffered(PARALLEL).try_collect::<Vec<_>>().await?,
        ))
    }

    async fn works(&self) -> Result<Option<Vec<Arc<Value>>>, Error> {
        match self
            .catalog
            .find(&GroupKind::new(binding::GROUP, "Work"), None)
        {
            Some(resource) => self.mirror.list(&Query::new(resource, "")).await.map(Some),
            None => Ok(None),
        }
    }

    /// Karmada leaves a Work's list of overrides as it is when the last one goes. Then only its generation tells.
    pub(super) async fn before_overriding(&self) {
        for work in self.works().await.unwrap_or_default().into_iter().flatten() {
            self.edits
                .earlier_works
                .borrow_mut()
                .insert(work.uid().into(), (work.generation(), Instant::now()));
        }
    }

    fn is_remade(&self, work: &Value) -> bool {
        let earlier = self.edits.earlier_works.borrow().get(work.uid()).copied();
        earlier.is_none_or(|(generation, time)| {
            generation != work.generation() || time.elapsed() > REMAKE_LAG
        })
    }

    async fn of_work(
        &self,
        policy: &Value,
        before: Option<&Value>,
        work: &Value,
    ) -> Result<Readiness, Error> {
        let manifest = &work["spec"]["workload"]["manifests"][0];
        // Karmada makes other Works for its own ends, and does not override those.
        let has_binding = ["resourcebinding", "clusterresourcebinding"]
            .iter()
            .any(|kind| {
                work.label(&format!("{kind}.karmada.io/permanent-id"))
                    .is_some()
            });
        let is_in_reach = ["", manifest.namespace()].contains(&policy.namespace());
        let Some(member) = work
            .namespace()
            .strip_prefix("karmada-es-")
            .filter(|_| has_binding && is_in_reach && !work.is_deleting())
        else {
            return Ok(Readiness::Ready);
        };
        let wanted = self.overriders(policy, manifest, member).await?;
        let is_affected = match before {
            Some(before) => self.overriders(before, manifest, member).await? != wanted,
            None => wanted != Overriders::default(),
        };
        let is_applied = wanted.are(&applied_by(policy, work))
            || (wanted.certain.is_empty() && (!is_affected || self.is_remade(work)));
        let verdict = if !is_applied {
            Readiness::Waiting("Karmada has not applied this change to it".into())
        } else if is_affected {
            self.of_copy(work, manifest, member).await
        } else {
            Readiness::Ready
        };
        Ok(
            verdict
                .map_reason(|why| format!("{} in member {member}: {why}", manifest.id().short())),
        )
    }

    async fn overriders(
        &self,
        policy: &Value,
        manifest: &Value,
        member: &str,
    ) -> Result<Overriders, Error> {
        let (spec, mut overriders) = (&policy["spec"], Overriders::default());
        let goes_by_labels = |selector: &Value| {
            selector["kind"] == manifest["kind"] && selector["labelSelector"].is_object()
        };
        // An override may have changed the manifest's labels.
        let mut template = None;
        if let Some(resource) = self
            .resource_of(manifest)
            .filter(|_| spec["resourceSelectors"].items().iter().any(goes_by_labels))
        {
            template = self
                .mirror
                .get(&Query::new(resource, policy.namespace()), &manifest.id())
                .await?;
        }
        if !policy::selects(policy, template.as_deref().unwrap_or(manifest)) {
            return Ok(overriders);
        }
        // The older form has its one rule in the spec itself.
        let rules = match spec["overrideRules"].items() {
            [] if spec["overriders"].is_object() => std::slice::from_ref(spec),
            rules => rules,
        };
        for rule in rules {
            let target = &rule["targetCluster"];
            let cluster = if target["labelSelector"].is_object() {
                self.member(member).await
            } else {
                None
            };
            match placement::admits(target, member, cluster.as_deref()) {
                Some(true) => overriders.certain.push(rule["overriders"].clone()),
                Some(false) => {}
                None => overriders.possible.push(rule["overriders"].clone()),
            }
        }
        Ok(overriders)
    }

    async fn member(&self, name: &str) -> Option<Arc<Value>> {
        let id = ObjectId::new(policy::MEMBERS_GROUP, "Cluster", "", name);
        let query = Query::new(self.catalog.find(&id.group_kind(), None)?, "");
        self.mirror.get(&query, &id).await.ok()?
    }

    async fn of_copy(&self, work: &Value, manifest: &Value, member: &str) -> Readiness {
        if work["spec"]["suspendDispatching"] == true {
            return Readiness::Noted("dispatching is suspended".into());
        }
        let key = (work.uid().to_owned(), work.generation());
        let delivery = *self
            .edits
            .works
            .borrow_mut()
            .entry(key.clone())
            .or_insert(Delivery::SeenAt(Instant::now()));
        let (Delivery::SeenAt(seen), Some(resource)) = (delivery, self.resource_of(manifest))
        else {
            return Readiness::Ready;
        };
        if let Some(refusal) = work
            .condition("Applied")
            .filter(|own| own["status"] == "False")
        {
            return Readiness::Faltering(describe(refusal));
        }
        let on_its_way = Readiness::Waiting("it does not have this change yet".into());
        if seen.elapsed() < LEAST_LAG {
            return on_its_way;
        }
        let copy = match self
            .cluster
            .get_in_member(member, resource, &manifest.id())
            .await
        {
            Ok(copy) => copy,
            Err(error)
                if error.is_refusal() && seen.elapsed() > MOST_LAG || error.is_forbidden() =>
            {
                return Readiness::Unchecked(format!("the member cannot be asked: {error}"));
            }
            Err(error) => return Readiness::Waiting(error.to_string()),
        };
        let has_arrived = has_arrived(manifest, &copy);
        match judge(&copy, self.cluster.now()) {
            _ if !has_arrived && seen.elapsed() < MOST_LAG => on_its_way,
            verdict if verdict.is_unready() => verdict,
            _ if !has_arrived => {
                Readiness::Unchecked("the copy differs from what Karmada has sent".into())
            }
            Readiness::Ready | Readiness::InDoubt(_) => {
                self.edits.works.borrow_mut().insert(key, Delivery::Ready);
                Readiness::Ready
            }
            verdict => verdict,
        }
    }
}

fn has_arrived(manifest: &Value, copy: &Value) -> bool {
    let mut content = manifest
        .entries()
        .filter(|(key, _)| !["metadata", "status"].contains(&key.as_str()));
    content.all(|(key, value)| likeness::is_within(value, &copy[key]))
        && ["labels", "annotations"]
            .iter()
            .all(|key| likeness::is_within(&manifest["metadata"][key], &copy["metadata"][key]))
}
