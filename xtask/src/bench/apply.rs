//! How fast an apply is.

use super::{Bench, Sample, Site};
use anyhow::Result;
use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Instant,
};
use xtask::{
    programs::{HELM, KUBECTL},
    sandbox::Api,
};

pub const APPLY: &str = "apply -f chart/templates --stack bench --wait=false";

/// For each namespace, 20 each of five kinds. Each document comes with its path in the API.
pub(super) fn documents(namespaces: usize) -> Vec<(String, String)> {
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
                "spec:\n  replicas: 1\n  selector: {{matchLabels: {{app: app-{app}}}}}\n  template:\n    metadata: {{labels: {{app: app-{app}}}}}\n    \
                 spec:\n      serviceAccountName: app-{app}\n      containers:\n      - name: app\n        image: example.com/app:1\n        \
                 envFrom: [{{configMapRef: {{name: app-{app}}}}}, {{secretRef: {{name: app-{app}}}}}]\n"
            );
            add("apps/v1", "Deployment", &deployment);
        }
    }
    documents
}

/// The least that an apply can cost: the Namespaces and then all else, 64 at once, over connections that are open already.
fn bare_loop() -> Result<[Sample; 2]> {
    let site = &Site::start(20)?;
    let clients: Vec<Api> = (0..64)
        .map(|_| site.sandbox.api_through(&site.relay.url, site.user))
        .collect();
    for client in &clients {
        client.call("GET", "/version", "", None)?;
    }
    with_servers_time(site, || send_all(&clients))
}

fn send_all(clients: &[Api]) -> Result<Sample> {
    let (namespaces, others): (Vec<_>, Vec<_>) = documents(10)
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
pub fn write_stack(site: &Site, documents: &[(String, String)]) -> Result<()> {
    let text: String = documents.iter().map(|(_, text)| text.as_str()).collect();
    site.write_chart("chart", "bench", &text)
}

/// Also gives the processor time that `work` has cost the servers.
fn with_servers_time(site: &Site, work: impl FnOnce() -> Result<Sample>) -> Result<[Sample; 2]> {
    let before = site.sandbox.processor_seconds()?;
    let sample = work()?;
    let used = site.sandbox.processor_seconds()? - before;
    Ok([sample, Sample::of_seconds(used)])
}

fn site_with_stack() -> Result<Site> {
    let site = Site::start(20)?;
    write_stack(&site, &documents(10))?;
    Ok(site)
}

fn first_and_unchanged(program: &Path, args: &str) -> Result<[Sample; 2]> {
    let site = site_with_stack()?;
    Ok([site.measure(program, args)?, site.measure(program, args)?])
}

impl Bench {
    pub(super) fn apply(&self) -> Result<()> {
        let servers = "The servers' processor time for that";
        let titles = [
            "A bare loop",
            servers,
            "kstack, first",
            servers,
            "kstack, unchanged",
        ];
        let [bare, for_bare, first, for_first, unchanged] =
            self.report(self.many_runs(), titles, || {
                let [bare, for_bare] = bare_loop()?;
                let site = &site_with_stack()?;
                let apply = || site.measure(&self.kstack, APPLY);
                let [first, for_first] = with_servers_time(site, apply)?;
                Ok([bare, for_bare, first, for_first, apply()?])
            })?;
        self.compare(for_first, for_bare, "that for the loop");
        self.compare(first, bare, "the bare loop");
        if !self.has_peers {
            return Ok(());
        }
        for (name, program, args) in [
            ("kubectl", KUBECTL, "apply --server-side -f chart/templates"),
            ("Helm", HELM, "upgrade --install bench ./chart"),
        ] {
            let titles = [&*format!("{name}, first"), &format!("{name}, unchanged")];
            let rows = self.report(1, titles, || first_and_unchanged(&program.path()?, args))?;
            self.compare(rows[0], first, "kstack");
            self.compare(rows[1], unchanged, "kstack");
        }
        Ok(())
    }
}
