//! The everyday deploy: a few changes and a hook in a large stack.

use super::{
    Bench, Sample, Site,
    apply::{APPLY, documents, write_stack},
};
use anyhow::Result;
use serde_json::json;
use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};
use xtask::sandbox::Controller;

const HOOK_TIME: Duration = Duration::from_secs(1);
const HOOK: &str = "---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: team-0, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: 'example.com/app:1'}]}}}
";

/// Five Deployments get a new image, and five others a new ConfigMap, each in another namespace.
fn release(number: usize) -> Vec<(String, String)> {
    let mut documents = documents(100);
    for (path, text) in &mut documents {
        let is_in = |spaces: std::ops::Range<usize>, plural| {
            spaces
                .into_iter()
                .any(|space| path.ends_with(&format!("/team-{space}/{plural}/app-0")))
        };
        if is_in(0..5, "deployments") {
            *text = text.replace("app:1", &format!("app:1.{number}"));
        } else if is_in(5..10, "configmaps") {
            *text = text.replace("info", &format!("info-{number}"));
        }
    }
    documents.push((String::new(), HOOK.into()));
    documents
}

/// Completes each Job, and tells how long that took from seeing it.
fn run_jobs(site: &Site) -> (Controller, mpsc::Receiver<Duration>) {
    let (finish, finished) = mpsc::channel();
    let controller = site.sandbox.api.control("/apis/batch/v1/jobs", move |api, job| {
        if job["status"]["succeeded"].is_null() {
            let began = Instant::now();
            thread::sleep(HOOK_TIME);
            let time = &job["metadata"]["creationTimestamp"];
            let conditions = ["SuccessCriteriaMet", "Complete"].map(|kind| json!({"type": kind, "status": "True"}));
            api.set_status(job, json!({"succeeded": 1, "startTime": time, "completionTime": time, "conditions": conditions}))?;
            finish.send(began.elapsed())?;
        }
        Ok(())
    });
    (controller, finished)
}

impl Bench {
    pub(super) fn everyday(&self) -> Result<()> {
        let site = Site::start(20)?;
        let (_controller, hook_times) = run_jobs(&site);
        let mut number = 0;
        write_stack(&site, &release(number))?;
        self.report(1, ["First"], || Ok([site.measure(&self.kstack, APPLY)?]))?;
        let titles = [
            "Unchanged",
            "10 changes and a hook",
            "The same, less the hook's own time",
        ];
        let [unchanged, _, own] = self.report(self.many_runs(), titles, || {
            let unchanged = site.measure(&self.kstack, APPLY)?;
            number += 1;
            write_stack(&site, &release(number))?;
            let deploy = site.measure(&self.kstack, APPLY)?;
            let hook = hook_times.recv_timeout(HOOK_TIME)?.as_secs_f64();
            Ok([unchanged, deploy, Sample::of_seconds(deploy.seconds - hook)])
        })?;
        self.compare(own, unchanged, "unchanged");
        Ok(())
    }
}
