//! Asking the server, by dry runs, what other deployers' writes would give.

use super::{
    deployer::{self, Deployer, Method},
    own::{Own, version},
    patch::{self, Sends},
};
use crate::{
    cluster::{Cluster, Error, Patch, Status, WriteOptions},
    deploy::engine::{compare, desired},
    inventory::helm,
    machines::{PredictedChange, PredictedVersion},
    manifest::{Json, LAST_APPLIED, Object, ObjectId, ownership},
    ownership::{Extras, merge, set},
    plan::{InputObject, secrecy},
};
use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
    sync::Arc,
};
use tokio::sync::OnceCell;

const AT_ONCE: usize = 16;
/// The beginnings of the labels and annotations that deployers add to a manifest on its way.
const DEPLOYERS_MARKS: [&str; 7] = [
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "helm.toolkit.fluxcd.io/",
    "kustomize.toolkit.fluxcd.io/name",
    "meta.helm.sh/",
];

/// The manifests of a Helm release, or why they cannot be read.
type Deployed = Rc<OnceCell<Result<Vec<Value>, String>>>;

pub struct DeployerDryRun<'a> {
    cluster: &'a Cluster,
    /// From `--field-manager`.
    manager: Option<&'a str>,
    warn: &'a dyn Fn(&str),
    /// By namespace and name.
    releases: RefCell<HashMap<(String, String), Deployed>>,
}

impl<'a> DeployerDryRun<'a> {
    pub fn new(cluster: &'a Cluster, manager: Option<&'a str>, warn: &'a dyn Fn(&str)) -> Self {
        Self {
            cluster,
            manager,
            warn,
            releases: RefCell::default(),
        }
    }

    /// A prediction for each of these that exists and that another tool may deploy. `own` gives kstack's version.
    pub async fn predicted_changes(
        &self,
        objects: &[&InputObject],
        own: impl Fn(&ObjectId) -> Own,
    ) -> Result<BTreeMap<ObjectId, PredictedChange>> {
        let wanted = objects.iter().map(|object| object.handle.wanted());
        let mut found = self.cluster.get_many(wanted.collect()).await;
        let mut foreign = Vec::new();
        // Only kstack fills in substitutions.
        for object in objects
            .iter()
            .filter(|object| object.directives.substitutions.is_empty())
        {
            let Some(live) = found.remove(object.id()).transpose()?.flatten() else {
                continue;
            };
            let deployers = self.deployers(&live, &object.body);
            if deployers
                .iter()
                .any(|deployer| deployer.method != Method::Kstack)
            {
                foreign.push((*object, live, deployers));
            }
        }
        let predicted_changes = stream::iter(foreign).map(async |(object, live, deployers)| {
            let id = object.id();
            let predicted_change = self.propose(object, live, &deployers, own(id)).await;
            Ok((
                id.clone(),
                predicted_change
                    .with_context(|| format!("the server would not take this edit of {id}"))?,
            ))
        });
        predicted_changes.buffered(AT_ONCE).try_collect().await
    }

    fn deployers(&self, live: &Value, manifest: &Value) -> Vec<Deployer> {
        if let Some(manager) = self.manager {
            if let Some(deployer) = deployer::named(manager, live, manifest) {
                return vec![deployer];
            }
            // A mistyped name owns nothing, and so would be found to remove nothing.
            (self.warn)(&format!(
                "{} has no field manager {manager:?}, so the managers that it has are used instead",
                live.id()
            ));
        }
        deployer::detect(live, manifest)
    }

    async fn propose(
        &self,
        object: &InputObject,
        live: Value,
        deployers: &[Deployer],
        own: Own,
    ) -> Result<PredictedChange, Error> {
        let before = compare::without_server_fields(&live, true);
        let (mut versions, mut refusal) = (Vec::new(), None);
        for deployer in deployers {
            if deployer.method == Method::Kstack {
                match &own {
                    Own::Changes(changed) => versions.push(PredictedVersion::clone(changed)),
                    Own::Leaves => {
                        versions.push(version(deployer.name(), &before, &live, Vec::new()))
                    }
                    Own::Fails => {}
                }
                continue;
            }
            match self.run_dry(object, &live, deployer).await {
                Ok(after) => versions.push(PredictedVersion {
                    is_made_anew: deployer.method == Method::Recreate,
                    ..version(
                        deployer.name(),
                        &before,
                        &after,
                        secrecy::suspect_fields(&live),
                    )
                }),
                // A write that the server refuses replaces no Machine.
                Err(error) if error.status().is_some_and(Status::is_about_content) => {
                    refusal = Some(error)
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(refusal) = refusal.filter(|_| versions.is_empty()) {
            return Err(refusal);
        }
        Ok(PredictedChange {
            live: Arc::new(live),
            before,
            versions,
            is_new: false,
        })
    }

    async fn run_dry(
        &self,
        object: &InputObject,
        live: &Value,
        deployer: &Deployer,
    ) -> Result<Value, Error> {
        let resource = &object.handle.resource;
        let options = WriteOptions::by(&deployer.manager).dry();
        let mut manifest = compare::without_server_fields(&object.body, true);
        add_deployers_marks(&mut manifest, live);
        let patched = |last: &Value, sends| {
            patch::applied(
                live,
                &compare::without_server_fields(last, true),
                &manifest,
                sends,
            )
        };
        let mut wanted = match deployer.method {
            Method::Kstack | Method::ServerSide => {
                desired::normalize(&mut manifest, resource);
                let Some(wanted) = with_inheritance(live, &manifest, deployer) else {
                    let apply = Patch::Apply {
                        object: &manifest,
                        force: true,
                    };
                    return self
                        .cluster
                        .patch(resource, object.id(), apply, options)
                        .await;
                };
                wanted
            }
            Method::ClientSide => {
                let last = live.annotation(LAST_APPLIED).unwrap_or_default();
                let last =
                    serde_json::from_str(last).unwrap_or_else(|_| written_by(live, deployer));
                patched(&last, Sends::All)
            }
            Method::Helm => match self.deployed_by_helm(live).await {
                Some(last) => patched(&last, Sends::Changes),
                None => patched(&written_by(live, deployer), Sends::All),
            },
            Method::Merge => patched(&Value::Null, Sends::All),
            Method::MergeAndRemove => patched(&written_by(live, deployer), Sends::All),
            Method::Replace | Method::Recreate => manifest.clone(),
        };
        if deployer.method == Method::Recreate {
            return Ok(wanted);
        }
        if let Some(status) = live.get("status") {
            wanted.put(&["status"], status.clone());
        }
        self.cluster
            .try_overwriting(resource, live, &wanted, options)
            .await
    }

    /// The object's manifest in the release that it names.
    async fn deployed_by_helm(&self, live: &Value) -> Option<Value> {
        let name = live.annotation(helm::RELEASE_NAME)?;
        let namespace = live.annotation(helm::RELEASE_NAMESPACE)?;
        let key = (namespace.to_owned(), name.to_owned());
        let release = self.releases.borrow_mut().entry(key).or_default().clone();
        let read = async || {
            let read = match helm::last_deployed(self.cluster, namespace, name).await {
                Ok(Some((_, manifests))) => Ok(manifests),
                Ok(None) => Err("no Secret records it as deployed".to_owned()),
                Err(error) => Err(format!("{error:#}")),
            };
            read.inspect_err(|why| {
                (self.warn)(&format!(
                    "cannot read Helm release {namespace}/{name}: {why}; the server's defaults may show as removed"
                ));
            })
        };
        let manifests = release.get_or_init(read).await.as_ref().ok()?;
        let is_it = |manifest: &&Value| {
            let id = manifest.id();
            let place = if id.namespace.is_empty() {
                namespace
            } else {
                &id.namespace
            };
            live.id().is(&id.group, &id.kind) && live.name() == id.name && live.namespace() == place
        };
        manifests.iter().find(is_it).cloned()
    }
}

fn add_deployers_marks(manifest: &mut Value, live: &Value) {
    for map in ["labels", "annotations"] {
        for (key, value) in live["metadata"][map].entries() {
            let is_mark = DEPLOYERS_MARKS.iter().any(|mark| key.starts_with(mark));
            if is_mark && manifest["metadata"][map][key].is_null() {
                manifest.put(&["metadata", map, key], value.clone());
            }
        }
    }
}

/// Stands in for a last manifest that is not known. An object without managers may have been written whole.
fn written_by(live: &Value, deployer: &Deployer) -> Value {
    let own = ownership::entries(live).filter(|entry| entry["manager"] == *deployer.manager);
    let fields = set::union(own.map(|entry| &entry["fieldsV1"]));
    let mut written = set::select(live, &fields);
    // Controllers keep these, whoever has made the object.
    for field in ["finalizers", "ownerReferences"] {
        written.take_at(&["metadata", field]);
    }
    written
}

/// The result of an apply that first takes others' fields over. `None` if there are none to take.
fn with_inheritance(live: &Value, manifest: &Value, deployer: &Deployer) -> Option<Value> {
    ownership::entries(live).find(|entry| deployer.inherits(entry))?;
    let is_ours = |entry: &&Value| {
        deployer.inherits(entry) || ownership::is_apply_by(entry, &deployer.manager)
    };
    let (ours, theirs): (Vec<&Value>, Vec<&Value>) = ownership::entries(live).partition(is_ours);
    let [ours, theirs] =
        [ours, theirs].map(|entries| set::union(entries.iter().map(|entry| &entry["fieldsV1"])));
    Some(merge::applied(live, manifest, &ours, &theirs, Extras::Drop))
}
