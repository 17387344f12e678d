//! Jobs and CronJobs have no pods to replace, so a restart runs them again.

use super::report::{Ending, Restart};
use crate::{
    cluster::{Cluster, Error, Resource, WriteOptions},
    manifest::{Json, Object, text::random_suffix},
    reload::source::salted_hash,
};
use serde_json::{Value, json};

/// What the server derives from a Job's name and UID, and refuses in a new one.
const GENERATED_LABELS: [&str; 4] = [
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];

/// A Job's name becomes a label value, so it has at most 63 characters.
fn suffixed(name: &str, suffix: &str) -> String {
    format!(
        "{}-{suffix}",
        name.chars()
            .take(54)
            .collect::<String>()
            .trim_end_matches(['-', '.'])
    )
}

pub struct Jobs<'a> {
    pub cluster: &'a Cluster,
    /// `None` if nothing is to be sent.
    pub options: Option<WriteOptions<'static>>,
}

impl Jobs<'_> {
    pub async fn start(
        &self,
        cron_job: &Value,
        template: Value,
        change_id: &str,
        restart: &mut Restart,
    ) -> Result<(), Error> {
        // Two watchers arrive at the same name for the same change, so that only one creates it.
        let suffix = if change_id.is_empty() {
            random_suffix()
        } else {
            salted_hash("", change_id.as_bytes(), 8)
        };
        let mut job = cron_job["spec"]["jobTemplate"].clone();
        let owner = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": cron_job.name(), "uid": cron_job.uid(), "controller": true});
        job.put(&["apiVersion"], "batch/v1");
        job.put(&["kind"], "Job");
        job.put(&["metadata", "name"], suffixed(cron_job.name(), &suffix));
        job.put(&["metadata", "namespace"], cron_job.namespace());
        job.put(&["metadata", "ownerReferences"], json!([owner]));
        job.put(&["spec", "template"], template);
        job.set_annotation("cronjob.kubernetes.io/instantiate", "manual");
        restart.message = format!("started job/{}", job.name());
        let is_first = self.create(&job, restart).await?;
        if !is_first && !change_id.is_empty() {
            restart.result = Ending::AlreadyRun;
        }
        Ok(())
    }

    pub async fn rerun(
        &self,
        old: &Value,
        template: Value,
        restart: &mut Restart,
    ) -> Result<(), Error> {
        let kept = [
            "name",
            "namespace",
            "labels",
            "annotations",
            "ownerReferences",
        ];
        let metadata: Value = old["metadata"]
            .entries()
            .filter(|(key, _)| kept.contains(&key.as_str()))
            .map(|(key, value)| (key, value.clone()))
            .collect();
        let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": old["spec"]});
        job.put(&["spec", "template"], template);
        if job["spec"]["manualSelector"] != true {
            job.take_at(&["spec", "selector"]);
            for label in GENERATED_LABELS {
                job.take_at(&["metadata", "labels", label]);
                job.take_at(&["spec", "template", "metadata", "labels", label]);
            }
        }
        restart.message = "run again".into();
        let (resource, Some(options)) = (Resource::builtin("batch", "Job"), self.options) else {
            return Ok(());
        };
        // The old Job is deleted only once the server has shown that it would take the new one.
        let mut dry_run = job.clone();
        dry_run.put(
            &["metadata", "name"],
            suffixed(old.name(), &random_suffix()),
        );
        self.cluster
            .create(&resource, &dry_run, options.dry())
            .await?;
        if options.dry_run {
            return Ok(());
        }
        self.cluster
            .delete(&resource, &old.id(), old.uid(), false)
            .await?;
        if let Err(error) = self.create(&job, restart).await {
            (restart.result, restart.message) = (
                Ending::Failed,
                format!("it was deleted, but could not be made again: {error}"),
            );
        }
        Ok(())
    }

    /// Says whether it was not there yet. It also is if the reply to an earlier try was lost.
    async fn create(&self, job: &Value, restart: &mut Restart) -> Result<bool, Error> {
        let (resource, Some(options)) = (Resource::builtin("batch", "Job"), self.options) else {
            return Ok(true);
        };
        let (created, is_first) = match self.cluster.create(&resource, job, options).await {
            Err(error) if error.is_conflict() => {
                (self.cluster.get(&resource, &job.id()).await?, false)
            }
            created => (Some(created?), true),
        };
        restart.object = created
            .filter(|_| !options.dry_run)
            .map(|job| (resource, job));
        Ok(is_first)
    }
}
