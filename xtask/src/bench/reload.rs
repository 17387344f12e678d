//! How fast and how small `reload` is in a large cluster.

use super::{
    Bench, Sample, Site,
    others::in_parallel,
    site::{USER, peak_mb},
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::{
    fs,
    process::Child,
    thread,
    time::{Duration, Instant},
};
use xtask::{programs::KUBECTL, sandbox::Api};

const WORKLOADS: usize = 2000;
/// With those of the workloads, there are 10,000.
const LOOSE_SECRETS: usize = 8000;

fn put(api: &Api, version: &str, kind: &str, name: &str, mut object: Value) -> Result<Value> {
    (object["apiVersion"], object["kind"]) = (version.into(), kind.into());
    (object["metadata"]["name"], object["metadata"]["namespace"]) = (name.into(), "default".into());
    api.apply("bench", &object)
}

/// A Deployment with a ConfigMap, a Secret and two running pods.
fn add_workload(api: &Api, name: &str) -> Result<()> {
    put(api, "v1", "ConfigMap", name, json!({"data": {"k": "v"}}))?;
    put(api, "v1", "Secret", name, json!({"stringData": {"k": "v"}}))?;
    let spec = json!({"containers": [{"name": "app", "image": "app", "envFrom": [{"configMapRef": {"name": name}}, {"secretRef": {"name": name}}]}]});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
    let owner = put(
        api,
        "apps/v1",
        "Deployment",
        name,
        json!({"metadata": {"annotations": {"reloader.stakater.com/auto": "true"}}, "spec": {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template}}),
    )?;
    let set = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{name}-hash"), "uid": owner["metadata"]["uid"], "controller": true});
    (0..2).try_for_each(|replica| {
        let metadata =
            json!({"labels": {"app": name, "pod-template-hash": "hash"}, "ownerReferences": [set]});
        let pod = put(
            api,
            "v1",
            "Pod",
            &format!("{name}-{replica}"),
            json!({"metadata": metadata, "spec": spec}),
        )?;
        let state = json!({"running": {"startedAt": pod["metadata"]["creationTimestamp"]}});
        api.set_status(
            &pod,
            json!({"phase": "Running", "containerStatuses": [{"name": "app", "state": state}]}),
        )
        .map(drop)
    })
}

/// A running `reload watch`, with its log in a file.
struct Watcher<'a> {
    site: &'a Site,
    child: Child,
}

impl<'a> Watcher<'a> {
    fn start(bench: &Bench, site: &'a Site) -> Result<Self> {
        let log = fs::File::create(site.sandbox.dir().join("log"))?;
        // No controller would ever end a rollout here.
        let mut command = site.command(
            &bench.kstack,
            "reload watch -A --log-level=debug --max-parallel=2000",
        );
        Ok(Self {
            site,
            child: command.stdout(log.try_clone()?).stderr(log).spawn()?,
        })
    }

    /// Its processor time, and its requests, from before `act` until the log has `text` this often.
    fn measure(
        &mut self,
        text: &str,
        times: usize,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<Sample> {
        let (requests, seconds) = (self.site.sandbox.audit(USER).len(), self.processor_time()?);
        act()?;
        let started = Instant::now();
        while fs::read_to_string(self.site.sandbox.dir().join("log"))?
            .matches(text)
            .count()
            < times
        {
            ensure!(
                started.elapsed() < Duration::from_secs(300),
                "the watcher never logged {text:?}"
            );
            thread::sleep(Duration::from_millis(200));
        }
        let requests = self.site.sandbox.audit(USER).split_off(requests);
        let lists = requests
            .iter()
            .filter(|request| request.verb == "list")
            .count();
        ensure!(
            lists == 0 || text.contains("baseline"),
            "{text:?} took {lists} lists"
        );
        Ok(Sample {
            seconds: self.processor_time()? - seconds,
            requests: requests.len(),
            writes: requests.iter().filter(|request| request.is_write()).count(),
            peak_mb: peak_mb(self.child.id()),
            ..Sample::default()
        })
    }

    fn processor_time(&self) -> Result<f64> {
        xtask::process::processor_seconds(self.child.id())
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Bench {
    pub(super) fn reload(&self) -> Result<()> {
        let site = Site::start(0)?;
        let api = &site.sandbox.api;
        put(api, "v1", "ServiceAccount", "default", json!({}))?;
        in_parallel(WORKLOADS, |at| add_workload(api, &format!("app-{at}")))?;
        let [own, other] = self.report(
            self.runs,
            [
                "`reload status -A`",
                "`kubectl get pods,deploy,cm,secret -A -o json`",
            ],
            || {
                Ok([
                    site.measure(&self.kstack, "reload status -A")?,
                    site.measure(&KUBECTL.path()?, "get pods,deploy,cm,secret -A -o json")?,
                ])
            },
        )?;
        self.compare(other, own, "kstack");

        in_parallel(LOOSE_SECRETS, |at| {
            let value: String = std::iter::repeat_with(fastrand::alphanumeric)
                .take(10_000)
                .collect();
            put(
                api,
                "v1",
                "Secret",
                &format!("s-{at}"),
                json!({"stringData": {"k": value}}),
            )
            .map(drop)
        })?;
        let change = |at: usize| {
            put(
                api,
                "v1",
                "ConfigMap",
                &format!("app-{at}"),
                json!({"data": {"k": "new"}}),
            )
            .map(drop)
        };
        let delete = |at: usize| {
            api.delete(&format!("/api/v1/namespaces/default/secrets/s-{at}"))
                .map(drop)
        };
        let mut watcher = Watcher::start(self, &site)?;
        let samples = [
            watcher.measure("baseline is stored", WORKLOADS, || Ok(()))?,
            watcher.measure("restarted for", WORKLOADS, || {
                in_parallel(WORKLOADS, change)
            })?,
            watcher.measure(": Deleted", 700, || in_parallel(700, delete))?,
            watcher.measure(": Deleted", 7700, || {
                in_parallel(7000, |at| delete(700 + at))
            })?,
        ];
        let titles = [
            "`reload watch` starting, and storing 2,000 baselines",
            "Then restarting 2,000 workloads",
            "Then 700 Secrets deleted",
            "Then 7,000 Secrets deleted",
        ];
        let [.., few, many] = self.report(1, titles, || Ok(samples))?;
        self.compare(many, few, "that of 700");
        Ok(())
    }
}
