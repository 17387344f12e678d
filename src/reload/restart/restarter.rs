//! Carrying a request out.

use super::{
    batch::Jobs,
    report::{Ending, Restart},
};
use crate::{
    cluster::{Cluster, DryRun, Error, Patch, Resource, WriteOptions},
    manifest::{BASELINE, Json, Object, RESTART_PENDING, pod, text::to_json},
    reload::{
        keys::Keys,
        marker::{self, LAST_RELOADED, LastReloaded, Stamp, WRITE, whole_seconds},
        pause,
        source::deleted_hash,
        status::{Aim, RestartRequest},
        usage,
        workload::{Workload, inertia, restarts_in_place, template_digest},
    },
};
use serde_json::{Value, json};
use std::sync::Arc;

const TRIES: u32 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Set an annotation on the pod template
    #[default]
    Annotations,
    /// Set a STAKATER_ variable in a container
    EnvVars,
}

#[derive(Clone, Copy)]
pub struct Restarter<'a> {
    pub cluster: &'a Cluster,
    pub keys: &'a Keys,
    pub strategy: Strategy,
    pub dry_run: DryRun,
    pub includes_jobs: bool,
    /// Only a watcher stays to resume a Deployment.
    pub honours_pauses: bool,
}

impl Restarter<'_> {
    pub async fn restart(
        &self,
        resource: &Arc<Resource>,
        request: &RestartRequest,
    ) -> Result<Restart, Error> {
        let stamp = Stamp::new(self.cluster.now(), &request.hashes);
        let mut tries = 0;
        loop {
            tries += 1;
            match self.attempt(resource, request, &stamp).await {
                Err(error) if error.is_conflict() && tries < TRIES => {}
                result => return result,
            }
        }
    }

    async fn attempt(
        &self,
        resource: &Arc<Resource>,
        request: &RestartRequest,
        stamp: &Stamp,
    ) -> Result<Restart, Error> {
        let live = self.cluster.get(resource, &request.id).await?;
        let Some(live) = live.filter(|live| !live.is_deleting()) else {
            return Ok(Restart::new(
                request,
                Ending::Skipped,
                "it no longer exists",
            ));
        };
        if let Some(why) = self.objection(&live) {
            return Ok(Restart::new(request, Ending::Skipped, why));
        }
        let workload = Workload::read(&live, self.keys);
        let mut restart = Restart::new(request, Ending::Restarted, "");
        if !self.honours_pauses || workload.pause.is_none() {
            restart.warnings.extend(inertia(&live));
        }
        // Our own stamp is already there if the reply to the last try was lost.
        let is_done = workload
            .markers
            .own
            .as_ref()
            .is_some_and(|own| own.at == stamp.at);
        let is_overtaken = request
            .template_digest
            .as_ref()
            .is_some_and(|digest| *digest != workload.template_digest);
        if is_done || is_overtaken || request.aim == Aim::Follow {
            restart.result = if is_done {
                Ending::Restarted
            } else {
                Ending::UpToDate
            };
            restart.object = Some((resource.clone(), live));
            return Ok(restart);
        }
        if let Some(why) = &request.obstacle {
            return Ok(Restart::new(request, Ending::HeldBack, why));
        }
        let template = self.marked_template(request, &live, stamp);
        let jobs = Jobs {
            cluster: self.cluster,
            options: self.write_options(),
        };
        match live.kind() {
            "CronJob" => {
                jobs.start(&live, template, &request.change_id, &mut restart)
                    .await?
            }
            "Job" => jobs.rerun(&live, template, &mut restart).await?,
            _ => {
                let patched = self
                    .patch(resource, request, &live, template, stamp)
                    .await?;
                restart.object = patched.map(|object| (resource.clone(), object));
            }
        }
        Ok(restart)
    }

    fn objection(&self, live: &Value) -> Option<&'static str> {
        match live.kind() {
            "CronJob" if live["spec"]["suspend"] == true => Some("it is suspended"),
            "CronJob" if !self.includes_jobs => {
                Some("its next run will read the new data; --include-jobs starts one now")
            }
            "Job" if !self.includes_jobs => Some("--include-jobs runs it again"),
            "Job" if !live["metadata"]["finalizers"].items().is_empty() => {
                Some("its finalizer could keep it from being made again")
            }
            _ if pod::template(live).is_none() && !restarts_in_place(live) => {
                Some("it has no pod template")
            }
            _ => None,
        }
    }

    fn marked_template(&self, request: &RestartRequest, live: &Value, stamp: &Stamp) -> Value {
        let mut template = pod::template(live).cloned().unwrap_or_default();
        template.set_annotation(marker::OWN, &stamp.text());
        let targets = usage::targets(&template["spec"]);
        let first_container = template["spec"]["containers"][0]["name"].text().to_owned();
        for (source, hash) in &request.hashes {
            if !request.causes.is_empty() && !request.causes.contains(source) {
                continue;
            }
            let target = targets.get(source).unwrap_or(&first_container);
            match self.strategy {
                Strategy::Annotations => {
                    let last = LastReloaded {
                        r#type: marker::type_name(source),
                        name: source.name.clone(),
                        namespace: request.id.namespace.clone(),
                        hash: hash.clone(),
                        container_refs: vec![target.clone()],
                        observed_at: stamp.at.as_second(),
                    };
                    template.set_annotation(LAST_RELOADED, &to_json(&last));
                }
                Strategy::EnvVars => {
                    let value = Some(hash.as_str()).filter(|hash| *hash != deleted_hash());
                    set_variable(&mut template, target, &marker::variable_name(source), value);
                }
            }
        }
        template
    }

    /// `None` if nothing is to be sent.
    fn write_options(&self) -> Option<WriteOptions<'static>> {
        match self.dry_run {
            DryRun::None => Some(WRITE),
            DryRun::Server => Some(WRITE.dry()),
            DryRun::Client => None,
        }
    }

    /// Conditional on the version that was read, which is what makes two watchers restart a workload once.
    async fn patch(
        &self,
        resource: &Resource,
        request: &RestartRequest,
        live: &Value,
        mut template: Value,
        stamp: &Stamp,
    ) -> Result<Option<Value>, Error> {
        let mut patch = json!({"metadata": {"resourceVersion": live.resource_version()}});
        let mut baseline = request.baseline.clone();
        if restarts_in_place(live) {
            let restart_at = Value::from(whole_seconds(stamp.at));
            baseline.await_pods(&template_digest(
                pod::template(live).unwrap_or(&Value::Null),
                &restart_at,
            ));
            patch.put(&["spec", "restartAt"], restart_at);
            patch.set_annotation(marker::OWN, &stamp.text());
        } else {
            baseline.await_pods(&template_digest(&template, &live["spec"]["restartAt"]));
            if self.strategy == Strategy::Annotations {
                template.take_at(&["spec"]);
            }
            patch.put(&["spec", "template"], template);
        }
        if let Some(text) = baseline.text().filter(|_| !baseline.0.is_empty()) {
            patch.set_annotation(BASELINE, &text);
        }
        if live.annotation(RESTART_PENDING).is_some() {
            patch.put(&["metadata", "annotations", RESTART_PENDING], Value::Null);
        }
        if self.honours_pauses {
            pause::begin(live, stamp.at, self.keys, &mut patch);
        }
        let Some(options) = self.write_options() else {
            return Ok(None);
        };
        let patched = self
            .cluster
            .patch(resource, &live.id(), Patch::Merge(&patch), options)
            .await?;
        Ok((!options.dry_run).then_some(patched))
    }
}

/// Puts a variable first in a container's environment, as Reloader's patch does, or removes it.
fn set_variable(template: &mut Value, container: &str, name: &str, value: Option<&str>) {
    let containers = template
        .pointer_mut("/spec/containers")
        .and_then(Value::as_array_mut);
    for own in containers
        .into_iter()
        .flatten()
        .filter(|own| own["name"] == container)
    {
        let first = value.map(|value| json!({"name": name, "value": value}));
        let others = own["env"]
            .items()
            .iter()
            .filter(|variable| variable["name"] != name);
        let variables: Value = first.into_iter().chain(others.cloned()).collect();
        own.put(&["env"], variables);
    }
}
