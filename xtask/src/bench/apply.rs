//! How fast an apply is.

use super::{Bench, Sample, Site};
use anyhow::Result;
use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Instant,
};
use xtask::{
    programs::{HELM, KUBECTL},
    sandbox::Api,
};

const APPLY: &str = "apply -f chart/templates --stack bench --wait=false";

/// For each namespace, 20 each of five kinds. Each document comes with its path in the API.
pub(super) fn documents(namespaces: usize, replicas: u32) -> Vec<(String, String)> {
    let mut documents = Vec::new();
    for space in 0..namespaces {
        let text =
            format!("---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: team-{space}\n");
        documents.push((format!("/api/v1/namespaces/team-{space}"), text));
        for app in 0..20 {
            let mut add = |version: &str, kind: &str, body: &str| {
                let root = if version == "v1" { "api" } else { "apis" };
                documents.push((
                    format!("/{root}/{version}/namespaces/team-{space}/{}s/app-{app}", kind.to_lowercase()),
                    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: app-{app}\n  namespace: team-{space}\n{body}"),
                ));
            };
            add("v1", "ServiceAccount", "");
            add("v1", "ConfigMap", "data:\n  LOG_LEVEL: info\n");
            add("v1", "Secret", "stringData:\n  TOKEN: not-a-real-one\n");
            let service = format!(
                "spec:\n  clusterIP: None\n  selector: {{app: app-{app}}}\n  ports: [{{port: 80}}]\n"
            );
            add("v1", "Service", &service);
            let deployment = format!(
                "spec:\n  replicas: {replicas}\n  selector: {{matchLabels: {{app: app-{app}}}}}\n  template:\n    metadata: {{labels: {{app: app-{app}}}}}\n    \
                 spec:\n      serviceAccountName: app-{app}\n      containers:\n      - name: app\n        image: example.com/app:1\n        \
                 envFrom: [{{configMapRef: {{name: app-{app}}}}}, {{secretRef: {{name: app-{app}}}}}]\n"
            );
            add("apps/v1", "Deployment", &deployment);
        }
    }
    documents
}

/// The least that an apply can cost: the Namespaces and then all else, 64 at once, over connections that are open already.
fn bare_loop(site: &Site) -> Result<Sample> {
    let clients: Vec<Api> = (0..64)
        .map(|_| site.sandbox.api_through(&site.relay.url, site.user))
        .collect();
    for client in &clients {
        client.call("GET", "/version", "", None)?;
    }
    let (namespaces, others): (Vec<_>, Vec<_>) = documents(10, 0)
        .into_iter()
        .partition(|(_, text)| text.contains("kind: Namespace"));
    let writes = namespaces.len() + others.len();
    let started = Instant::now();
    for batch in [namespaces, others] {
        let next = AtomicUsize::new(0);
        let work = |client: &Api| {
            while let Some((path, text)) = batch.get(next.fetch_add(1, Ordering::SeqCst)) {
                client.apply_text(path, text)?;
            }
            anyhow::Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = clients
                .iter()
                .map(|client| scope.spawn(|| work(client)))
                .collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().expect("no worker panics"))
        })?;
    }
    Ok(Sample {
        seconds: started.elapsed().as_secs_f64(),
        requests: writes,
        writes,
        ..Sample::default()
    })
}

/// The folder is also a Helm chart.
fn write_stack(site: &Site, namespaces: usize, replicas: u32) -> Result<()> {
    let text: String = documents(namespaces, replicas)
        .into_iter()
        .map(|(_, text)| text)
        .collect();
    let chart = site.sandbox.dir().join("chart");
    fs::create_dir_all(chart.join("templates"))?;
    fs::write(
        chart.join("Chart.yaml"),
        "{apiVersion: v2, name: bench, version: 1.0.0}",
    )?;
    Ok(fs::write(chart.join("templates/all.yaml"), text)?)
}

impl Bench {
    fn twice(
        &self,
        title: &str,
        round_trip: u64,
        namespaces: usize,
        program: &std::path::PathBuf,
        args: &str,
    ) -> Result<[f64; 2]> {
        let title = format!("{title}, {} objects, {round_trip} ms", namespaces * 101);
        self.report(
            [&format!("{title}: first"), &format!("{title}: unchanged")],
            || {
                let site = Site::start(round_trip)?;
                write_stack(&site, namespaces, 0)?;
                Ok([site.measure(program, args)?, site.measure(program, args)?])
            },
        )
    }

    pub(super) fn compare(&self, with_others: bool) -> Result<()> {
        for round_trip in [20, 0] {
            let title = |what: &str| format!("{what}, 1010 objects, {round_trip} ms");
            // In turns, so that a slow spell of the machine hits both.
            let titles = [
                title("kstack") + ": first",
                title("kstack") + ": unchanged",
                title("a bare loop"),
            ];
            let own = self
                .closely()
                .report(titles.each_ref().map(String::as_str), || {
                    let bare = bare_loop(&Site::start(round_trip)?)?;
                    let site = Site::start(round_trip)?;
                    write_stack(&site, 10, 0)?;
                    Ok([
                        site.measure(&self.kstack, APPLY)?,
                        site.measure(&self.kstack, APPLY)?,
                        bare,
                    ])
                })?;
            println!(
                "  a first apply takes {:.2} times as long as the bare loop",
                own[0] / own[2]
            );
            // Each Deployment then gets a baseline, which the bare loop has no part of.
            self.report([&(title("kstack") + ": first, at 1 replica")], || {
                let site = Site::start(round_trip)?;
                write_stack(&site, 10, 1)?;
                Ok([site.measure(&self.kstack, APPLY)?])
            })?;
            let others = [
                (KUBECTL, "apply --server-side -f chart/templates"),
                (HELM, "upgrade --install bench ./chart"),
            ];
            for (program, args) in others.into_iter().filter(|_| with_others) {
                let other = self.twice(program.name, round_trip, 10, &program.path()?, args)?;
                println!(
                    "  kstack is {:.1} and {:.1} times as fast",
                    other[0] / own[0],
                    other[1] / own[1]
                );
            }
        }
        Ok(())
    }

    pub(super) fn scale(&self) -> Result<()> {
        let (small, large) = (
            self.twice("kstack", 20, 10, &self.kstack, APPLY)?,
            self.twice("kstack", 20, 100, &self.kstack, APPLY)?,
        );
        println!(
            "  ten times the objects take {:.1} and {:.1} times as long",
            large[0] / small[0],
            large[1] / small[1]
        );
        self.waiting()
    }
}
