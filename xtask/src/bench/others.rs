//! How fast and how small the other commands are.

use super::{Bench, Site};
use anyhow::Result;
use serde_json::{Value, json};
use std::thread;
use xtask::{
    fleet::{Fleet, install_small_crds},
    karmada,
    sandbox::Api,
};

pub(super) fn in_parallel(size: usize, make: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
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

impl Bench {
    pub(super) fn machines(&self) -> Result<()> {
        let site = Site::start(20)?;
        let fleet = Fleet {
            api: site.sandbox.api.clone(),
            namespace: "default".into(),
            version: "v1beta2",
        };
        install_small_crds(&fleet.api, "v1beta2")?;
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
        self.report(
            self.runs,
            ["`diff machines`, 1,000 Machines and Nodes"],
            || Ok([site.measure(&self.kstack, &args)?]),
        )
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
            "An unchanged apply through Karmada, 1,000 Deployments over 100 members",
            "`status` of the same",
        ];
        self.report(self.runs, titles, || {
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
        self.report(
            self.runs,
            ["`--help`", "`render controlplane`, with new keys"],
            || Ok([site.measure(&self.kstack, "--help")?, render()?]),
        )
        .map(drop)
    }
}
