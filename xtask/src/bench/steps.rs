//! Waiting for custom resources, which a stand-in operator makes ready.

use super::{Bench, Sample, Site};
use anyhow::Result;
use serde_json::json;
use std::{
    collections::HashSet,
    fs,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};
use xtask::sandbox::Controller;

const CHAINS: usize = 4;
const SLOW_MILLIS: u32 = 2000;
const QUICK_MILLIS: u32 = 250;

/// Each Step becomes ready after its `spec.millis`.
struct Operator {
    /// A Step's name, and the time from seeing it to having written its status.
    finished: mpsc::Receiver<(String, Duration)>,
    _controller: Controller,
}

impl Operator {
    fn start(site: &Site) -> Result<Self> {
        let api = &site.sandbox.api;
        api.define("bench.test", "v1", "Step")?;
        let (finish, finished) = mpsc::channel();
        let mut seen = HashSet::new();
        let controller = api.control("/apis/bench.test/v1/steps", move |api, step| {
            if !seen.insert(step["metadata"]["uid"].to_string()) {
                return Ok(());
            }
            let began = Instant::now();
            let (api, step, finish) = (api.clone(), step.clone(), finish.clone());
            thread::spawn(move || {
                let millis = step["spec"]["millis"].as_u64().unwrap_or_default();
                thread::sleep(Duration::from_millis(millis));
                api.set_status(&step, json!({"output": step["metadata"]["uid"]}))?;
                let name = step["metadata"]["name"].as_str().unwrap_or_default();
                anyhow::Ok(finish.send((name.into(), began.elapsed()))?)
            });
            Ok(())
        });
        // The server holds back writes to a kind for two seconds after its CRD is established.
        thread::sleep(Duration::from_secs(6));
        Ok(Self {
            finished,
            _controller: controller,
        })
    }

    /// The operator's own time on the chain that took it longest.
    fn critical_path(&self) -> Duration {
        let finished: Vec<_> = self.finished.try_iter().collect();
        let time_on = |chain| {
            let own = finished
                .iter()
                .filter(|(name, _)| name.starts_with(&format!("c{chain}-")));
            own.map(|(_, time)| *time).sum()
        };
        (0..CHAINS).map(time_on).max().unwrap_or_default()
    }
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

/// Each chain has its slow step at another depth, so that working level by level would meet it every time.
fn chains() -> String {
    let mut text = String::new();
    for chain in 0..CHAINS {
        let mut source = None;
        for depth in 0..CHAINS {
            let name = format!("c{chain}-{depth}");
            let millis = if chain == depth {
                SLOW_MILLIS
            } else {
                QUICK_MILLIS
            };
            text += &step(&name, "default", millis, source);
            source = Some(name);
        }
    }
    text
}

impl Bench {
    pub(super) fn waiting(&self) -> Result<()> {
        let waited = self.report(1, ["1,000 custom resources in 200 namespaces"], || {
            let site = Site::start(20)?;
            let _operator = Operator::start(&site)?;
            let spaces = (0..200).map(|space| {
                format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: n{space}}}}}\n")
            });
            let steps =
                (0..1000).map(|at| step(&format!("s{at}"), &format!("n{}", at % 200), 500, None));
            fs::write(
                site.sandbox.dir().join("steps.yaml"),
                spaces.chain(steps).collect::<String>(),
            )?;
            Ok([site.measure(&self.kstack, "apply -f steps.yaml --stack bench")?])
        });
        waited.map(drop)
    }

    pub(super) fn chains(&self) -> Result<()> {
        let titles = [
            "Four chains of four",
            "The operator's own time on the longest",
        ];
        let [whole, critical] = self.report(self.runs, titles, || {
            let site = Site::start(20)?;
            let operator = Operator::start(&site)?;
            fs::write(site.sandbox.dir().join("chains.yaml"), chains())?;
            let apply = site.measure(&self.kstack, "apply -f chains.yaml --stack bench")?;
            Ok([
                apply,
                Sample::of_seconds(operator.critical_path().as_secs_f64()),
            ])
        })?;
        self.compare(whole, critical, "the operator's");
        Ok(())
    }
}
