//! How fast and how small the other commands are.

use super::{Bench, Sample, Site, peak_mb};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    thread,
    time::Instant,
};
use xtask::{
    fleet::{Fleet, install_schemaless_crds},
    karmada,
    programs::KUBECTL,
    sandbox::Api,
};

fn in_parallel(size: usize, make: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    const THREADS: usize = 8;
    thread::scope(|scope| {
        let make = &make;
        let threads: Vec<_> = (0..THREADS)
            .map(|first| scope.spawn(move || (first..size).step_by(THREADS).try_for_each(make)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("it does not panic"))
    })
}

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
        json!({"spec": {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template}}),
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

impl Bench {
    pub(super) fn reload(&self) -> Result<()> {
        let site = Site::start(0)?;
        put(
            &site.sandbox.api,
            "v1",
            "ServiceAccount",
            "default",
            json!({}),
        )?;
        in_parallel(2000, |at| {
            add_workload(&site.sandbox.api, &format!("app-{at}"))
        })?;
        self.report(
            [
                "reload status -A, 2,000 workloads, 4,000 pods, 0 ms",
                "kubectl get pods,deploy,cm,secret -A -o json",
            ],
            || {
                Ok([
                    site.measure(&self.kstack, "reload status -A")?,
                    site.measure(&KUBECTL.path()?, "get pods,deploy,cm,secret -A -o json")?,
                ])
            },
        )?;

        let site = Site::start(0)?;
        let value = || {
            std::iter::repeat_with(fastrand::alphanumeric)
                .take(10_000)
                .collect::<String>()
        };
        in_parallel(10_000, |at| {
            put(
                &site.sandbox.api,
                "v1",
                "Secret",
                &format!("s-{at}"),
                json!({"stringData": {"k": value()}}),
            )
            .map(drop)
        })?;
        let watching = || {
            let (started, mut child) = (
                Instant::now(),
                site.command(&self.kstack, "reload watch -A")
                    .stderr(Stdio::piped())
                    .spawn()?,
            );
            let mut lines = child
                .stderr
                .take()
                .into_iter()
                .flat_map(|stderr| BufReader::new(stderr).lines().map_while(Result::ok));
            let is_watching = lines.any(|line| line.contains("watching"));
            let sample = Sample {
                seconds: started.elapsed().as_secs_f64(),
                peak_mb: peak_mb(child.id()),
                ..Sample::default()
            };
            child.kill().and_then(|()| child.wait())?;
            ensure!(is_watching, "reload watch did not start");
            Ok([sample])
        };
        self.report(
            ["reload watch, 10,000 Secrets of 10 kB, until it watches"],
            watching,
        )
        .map(drop)
    }

    pub(super) fn machines(&self) -> Result<()> {
        let site = Site::start(20)?;
        let fleet = Fleet {
            api: site.sandbox.api.clone(),
            namespace: "default".into(),
            version: "v1beta2",
        };
        install_schemaless_crds(&fleet.api)?;
        fleet.api.apply("bench", &fleet.cluster())?;
        let control_plane = fleet.api.apply(
            "bench",
            &fleet.control_plane(json!({"labels": {"tier": "gold"}}), [120, 300, 10]),
        )?;
        in_parallel(1000, |at| {
            let name = format!("m-{at}");
            fleet.api.set_status(
                &fleet.sync(&control_plane, &name)?,
                json!({"nodeRef": {"name": name}}),
            )?;
            let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "annotations": {"from": "rke2"}}});
            fleet.api.apply("bench", &node).map(drop)
        })?;
        let args = format!(
            "diff machines --workload-kubeconfig {}",
            site.kubeconfig.display()
        );
        self.report(["diff machines, 1,000 Machines and Nodes, 20 ms"], || {
            Ok([site.measure(&self.kstack, &args)?])
        })
        .map(drop)
    }

    pub(super) fn karmada(&self) -> Result<()> {
        let site = Site::start(20)?;
        let api = &site.sandbox.api;
        karmada::install_schemaless_binding(api)?;
        let template = json!({"metadata": {"labels": {"app": "app"}}, "spec": {"containers": [{"name": "app", "image": "app"}]}});
        let deployment = |at: usize| {
            json!({
                "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": format!("app-{at}"), "namespace": "default"},
                "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "app"}}, "template": template},
            })
        };
        let list = json!({"apiVersion": "v1", "kind": "List", "items": (0..1000).map(deployment).collect::<Value>()});
        std::fs::write(site.sandbox.dir().join("apps.json"), list.to_string())?;
        let apply = "apply -f apps.json --stack bench";
        site.measure(&self.kstack, &format!("{apply} --wait=false"))?;
        in_parallel(1000, |at| {
            let live = api.get(&Api::path_of(&deployment(at))).unwrap_or_default();
            let entries =
                (0..100).map(|member| karmada::healthy(&format!("member-{member}"), &live));
            karmada::bind(api, &live, entries.collect()).map(drop)
        })?;
        let titles = [
            "apply through Karmada, 1,000 objects, 100 members, 20 ms",
            "status of the same",
        ];
        self.report(titles, || {
            Ok([
                site.measure(&self.kstack, apply)?,
                site.measure(&self.kstack, "status --stack bench")?,
            ])
        })
        .map(drop)
    }

    pub(super) fn startup(&self) -> Result<()> {
        let site = Site::start(0)?;
        let render = || {
            site.measure(
                &self.kstack,
                &format!("render controlplane --pki-dir pki-{}", fastrand::u32(..)),
            )
        };
        self.report(["--help", "render controlplane, with new keys"], || {
            Ok([site.measure(&self.kstack, "--help")?, render()?])
        })
        .map(drop)
    }
}
