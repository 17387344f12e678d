//! From the command to a true verdict, on a node that runs containers.

use super::{Bench, Sample, Site};
use anyhow::{Context, Result};
use std::{
    collections::HashSet,
    path::Path,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};
use xtask::{
    programs::HELM,
    sandbox::{Controller, real_node},
};

const HOOK: &str = "apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: migrate, image: 'app:{{ .Values.version }}', command: ['true']}]}
";
const TIER: &str = "---
{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}, ports: [{port: 8080}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {LOG_LEVEL: info}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
      - name: main
        image: 'app:{{ .Values.version }}'
        envFrom: [{configMapRef: {name: NAME}}]
        readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}
";
/// For the old pods of one run to go before the next begins.
const PAUSE: Duration = Duration::from_secs(2);

/// Tells when the API server first shows each pod of the tiers as ready.
fn watch_pods(site: &Site) -> (Controller, mpsc::Receiver<Instant>) {
    let (tell, told) = mpsc::channel();
    let mut seen = HashSet::new();
    let controller = site.sandbox.api.control("/api/v1/pods", move |_, pod| {
        let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
        let is_ready = conditions.any(|own| own["type"] == "Ready" && own["status"] == "True");
        if is_ready
            && pod["metadata"]["labels"]["app"].is_string()
            && seen.insert(pod["metadata"]["uid"].to_string())
        {
            tell.send(Instant::now())?;
        }
        Ok(())
    });
    (controller, told)
}

impl Bench {
    pub(super) fn rollout(&self) -> Result<()> {
        if let Some(why) = real_node::obstacle() {
            println!("The rollout is not measured, since there is no real node: {why}.");
            return Ok(());
        }
        let (site, helm) = (Site::with_real_node(20)?, HELM.path()?);
        let tiers = ["db", "api", "web"].map(|name| TIER.replace("NAME", name));
        site.write_chart("shop", "shop", &(HOOK.to_owned() + &tiers.concat()))?;
        let (_controller, ready_times) = watch_pods(&site);
        let deploy = |program: &Path, args: &str, version: usize| {
            let sample = site.measure(
                program,
                &format!("{args} --create-namespace --set version={version}"),
            )?;
            thread::sleep(PAUSE);
            let (last_ready, ended) = ready_times
                .try_iter()
                .last()
                .zip(sample.ended)
                .context("no pod became ready")?;
            anyhow::ensure!(
                last_ready <= ended,
                "{args} ended before its last pod was ready"
            );
            Ok([
                sample,
                Sample::of_seconds((ended - last_ready).as_secs_f64()),
            ])
        };
        let mut version = 0;
        let mut turn = || {
            version = version % 3 + 1;
            let [own, own_lag] = deploy(
                &self.kstack,
                "apply --chart ./shop --stack shop -n one",
                version,
            )?;
            let [other, other_lag] = deploy(
                &helm,
                "upgrade --install shop ./shop -n two --wait",
                version,
            )?;
            Ok([own, own_lag, other, other_lag])
        };
        // The node unpacks each image at its first use.
        turn()?;
        let lag = "Of that, after the last pod was ready";
        let titles = ["kstack", lag, "`helm upgrade --install --wait`", lag];
        let [own, _, other, _] = self.report(self.many_runs(), titles, turn)?;
        self.compare(other, own, "kstack");
        Ok(())
    }
}
