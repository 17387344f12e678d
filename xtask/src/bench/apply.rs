//! How fast an apply is.

use super::{Bench, Sample, Site};
use anyhow::Result;
use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};
use xtask::{
    programs::{HELM, KUBECTL},
    sandbox::Api,
};

const APPLY: &str = "apply -f chart/templates --stack bench --wait=false";

/// For each namespace, 20 each of five kinds. Each document comes with its path in the API.
fn documents(namespaces: usize) -> Vec<(String, String)> {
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
                "spec:\n  replicas: 0\n  selector: {{matchLabels: {{app: app-{app}}}}}\n  template:\n    metadata: {{labels: {{app: app-{app}}}}}\n    \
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
fn write_stack(site: &Site, namespaces: usize) -> Result<()> {
    let text: String = documents(namespaces)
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

/// A stand-in operator: each Step becomes ready after its `spec.millis`.
fn run_steps(site: &Site) -> Result<xtask::sandbox::Controller> {
    site.sandbox.api.define("bench.test", "v1", "Step")?;
    let mut seen = std::collections::HashSet::new();
    let controller = site
        .sandbox
        .api
        .control("/apis/bench.test/v1/steps", move |api, step| {
            let (api, step) = (api.clone(), step.clone());
            if seen.insert(step["metadata"]["uid"].to_string()) {
                thread::spawn(move || {
                    thread::sleep(Duration::from_millis(
                        step["spec"]["millis"].as_u64().unwrap_or_default(),
                    ));
                    api.set_status(
                        &step,
                        serde_json::json!({"output": step["metadata"]["uid"]}),
                    )
                });
            }
            Ok(())
        });
    // The server holds back writes to a kind for two seconds after its CRD is established.
    thread::sleep(Duration::from_secs(6));
    Ok(controller)
}

fn step(name: &str, namespace: &str, millis: u32, source: Option<String>) -> String {
    let mutation = source.map(|source| {
        let entry = format!("{{sourceRef: {{group: bench.test, kind: Step, name: {source}}}, sourcePath: $.status.output, targetPath: $.spec.input}}");
        format!(", config.kubernetes.io/apply-time-mutation: '[{entry}]'")
    });
    let annotations = format!(
        "kstack.dev/ready-when: $.status.output{}",
        mutation.unwrap_or_default()
    );
    let metadata =
        format!("{{name: {name}, namespace: {namespace}, annotations: {{{annotations}}}}}");
    format!(
        "---\n{{apiVersion: bench.test/v1, kind: Step, metadata: {metadata}, spec: {{millis: {millis}, input: ''}}}}\n"
    )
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
                write_stack(&site, namespaces)?;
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
            let own = self.report(titles.each_ref().map(String::as_str), || {
                let bare = bare_loop(&Site::start(round_trip)?)?;
                let site = Site::start(round_trip)?;
                write_stack(&site, 10)?;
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
        let waited = self.report(
            ["waiting on 1,000 objects in 200 namespaces, 20 ms"],
            || {
                let site = Site::start(20)?;
                let _operator = run_steps(&site)?;
                let spaces = (0..200).map(|space| {
                    format!(
                        "---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: n{space}}}}}\n"
                    )
                });
                let steps = (0..1000)
                    .map(|at| step(&format!("s{at}"), &format!("n{}", at % 200), 500, None));
                fs::write(
                    site.sandbox.dir().join("steps.yaml"),
                    spaces.chain(steps).collect::<String>(),
                )?;
                Ok([site.measure(&self.kstack, "apply -f steps.yaml --stack bench")?])
            },
        );
        waited.map(drop)
    }

    pub(super) fn chains(&self) -> Result<()> {
        let name = |chain: u32, depth: u32| format!("c{chain}-{depth}");
        let link = |(chain, depth): (u32, u32)| {
            step(
                &name(chain, depth),
                "default",
                if chain == depth { 2000 } else { 250 },
                depth.checked_sub(1).map(|before| name(chain, before)),
            )
        };
        for round_trip in [0, 20] {
            let [seconds] =
                self.report([&format!("four chains of four, {round_trip} ms")], || {
                    let site = Site::start(round_trip)?;
                    let _operator = run_steps(&site)?;
                    fs::write(
                        site.sandbox.dir().join("chains.yaml"),
                        (0..16).map(|at| link((at / 4, at % 4))).collect::<String>(),
                    )?;
                    Ok([site.measure(&self.kstack, "apply -f chains.yaml --stack bench")?])
                })?;
            println!("  {:.2} times the critical path of 2.75 s", seconds / 2.75);
        }
        Ok(())
    }
}
