//! Random edits by kubectl and the real Helm, with the watcher killed and restarted, against what the pods really have.

use crate::harness::{reloading::*, *};
use std::{thread::sleep, time::Duration};
use xtask::programs::HELM;

const STEPS: usize = 16;
const WORKLOADS: [&str; 3] = ["whole", "one-key", "secret"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    HelmLabel,
    HelmData(&'static str),
    HelmDataAndImage,
    Patch(&'static str),
    AddOrRemoveKey,
    Annotate,
    RolloutRestart(&'static str),
    DeletePod(&'static str),
    KillOrStartWatcher,
}

impl Step {
    fn pick(random: &mut fastrand::Rng) -> Self {
        let key = random.choice(["used", "unused", "password"]).unwrap();
        let workload = random.choice(WORKLOADS).unwrap();
        match random.u8(..12) {
            0 => Self::HelmLabel,
            1 | 2 => Self::HelmData(key),
            3 => Self::HelmDataAndImage,
            4 | 5 => Self::Patch(key),
            6 => Self::AddOrRemoveKey,
            7 => Self::Annotate,
            8 => Self::RolloutRestart(workload),
            9 => Self::DeletePod(workload),
            _ => Self::KillOrStartWatcher,
        }
    }
}

struct Trial {
    case: Case,
    random: fastrand::Rng,
    values: Value,
    watcher: Option<Running>,
    /// Whether pods have been replaced since the watcher last saw them.
    has_unseen_pods: bool,
    history: Vec<Step>,
}

impl Trial {
    fn start(seed: u64) -> Self {
        let case = Case::new();
        let label = json!({"metadata": {"labels": {"chart": "v{{ .Values.chart }}"}}});
        let web = |name: &str, container: &str| {
            let container = format!("image: 'app:{{{{ .Values.image }}}}', {container}");
            deployment(name, &container)
                .annotated(AUTO, "true")
                .with(label.clone())
        };
        let templates = [
            config_map(
                "c",
                "used: 'v{{ .Values.used }}', unused: 'v{{ .Values.unused }}'",
            )
            .with(label.clone()),
            secret("s", "")
                .with(json!({"data": {"password": "{{ printf `v%v` .Values.password | b64enc }}"}}))
                .with(label.clone()),
            web("whole", "envFrom: [{configMapRef: {name: c}}]"),
            web(
                "one-key",
                "env: [{name: K, valueFrom: {configMapKeyRef: {name: c, key: used}}}]",
            ),
            web("secret", "envFrom: [{secretRef: {name: s}}]"),
        ];
        case.write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: shop, version: 1.0.0}",
        );
        for (number, template) in templates.iter().enumerate() {
            case.write(&format!("chart/templates/{number}.yaml"), template);
        }
        deploy_with_canary(&case, &[]);
        let values = json!({"chart": 0, "image": 0, "used": 0, "unused": 0, "password": 0});
        let random = fastrand::Rng::with_seed(seed);
        let mut trial = Self {
            case,
            random,
            values,
            watcher: None,
            has_unseen_pods: false,
            history: Vec::new(),
        };
        trial.helm_upgrade();
        trial.await_rollouts();
        trial.watcher = Some(watch(&trial.case, "--debounce 200ms"));
        trial
    }

    fn helm_upgrade(&mut self) {
        self.case.write("values.json", &self.values);
        let helm = HELM.path().unwrap();
        self.case
            .shell(&format!(
                "{} upgrade --install shop ./chart -f values.json --force-conflicts",
                helm.display()
            ))
            .ok();
    }

    fn bump(&mut self, name: &str) {
        self.values[name] = (self.values[name].as_u64().unwrap() + 1).into();
    }

    fn edit(&mut self, step: Step) {
        // There are few values, so that data is often changed back.
        let value = self.random.u8(..3);
        let line = match step {
            Step::HelmLabel | Step::HelmData(_) | Step::HelmDataAndImage => {
                self.bump("chart");
                if let Step::HelmData(key) = step {
                    self.values[key] = value.into();
                } else if step == Step::HelmDataAndImage {
                    self.values["used"] = value.into();
                    self.bump("image");
                }
                return self.helm_upgrade();
            }
            Step::Patch("password") => {
                format!(r#"patch secret s -p '{{"stringData": {{"password": "v{value}"}}}}'"#)
            }
            Step::Patch(key) => {
                format!(r#"patch configmap c -p '{{"data": {{"{key}": "v{value}"}}}}'"#)
            }
            Step::AddOrRemoveKey => {
                let extra = if self.case.live(&map("c"))["data"]["extra"].is_null() {
                    "\"x\""
                } else {
                    "null"
                };
                format!(r#"patch configmap c -p '{{"data": {{"extra": {extra}}}}}'"#)
            }
            Step::Annotate => format!(
                "annotate --overwrite configmap/c secret/s step={}",
                self.history.len()
            ),
            Step::RolloutRestart(name) => format!("rollout restart deployment/{name}"),
            Step::DeletePod(name) => format!("delete pods -l app={name}"),
            Step::KillOrStartWatcher => return,
        };
        self.case.shell(&format!("kubectl {line}")).ok();
    }

    fn await_rollouts(&self) {
        WORKLOADS
            .iter()
            .for_each(|name| await_rollout(&self.case, name));
        // Times have whole seconds.
        sleep(Duration::from_millis(1100));
    }

    fn rollouts(&self) -> [u64; 3] {
        WORKLOADS.map(|name| {
            let live = self.case.live(&deployment(name, ""));
            live["metadata"]["annotations"]["deployment.kubernetes.io/revision"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap()
        })
    }

    fn stale(&self) -> [bool; 3] {
        WORKLOADS.map(|name| has_stale_pod(&self.case, name))
    }

    /// The watcher is stopped during each edit, so that the truth can be read before it acts.
    fn take(&mut self, step: Step) {
        self.history.push(step);
        if let Some(watcher) = &mut self.watcher {
            watcher.signal("STOP");
        }
        self.edit(step);
        self.await_rollouts();
        let (stale, before) = (self.stale(), self.rollouts());
        let mut watcher = match (self.watcher.take(), step) {
            (Some(_), Step::KillOrStartWatcher) => return,
            (Some(running), _) => running,
            (None, Step::KillOrStartWatcher) => watch(&self.case, "--debounce 200ms"),
            (None, _) => {
                self.has_unseen_pods |= matches!(
                    step,
                    Step::HelmDataAndImage | Step::RolloutRestart(_) | Step::DeletePod(_)
                );
                return;
            }
        };
        drain(&self.case, watcher.signal("CONT"));
        if std::mem::take(&mut self.has_unseen_pods) {
            self.restart_what_cannot_be_known(stale);
        }
        let expected = [0, 1, 2].map(|at| before[at] + u64::from(stale[at]));
        watcher.until("the stale ones are restarted", || {
            self.rollouts()
                .iter()
                .zip(expected)
                .all(|(now, expected)| *now >= expected)
        });
        self.await_rollouts();
        drain(&self.case, &mut watcher);
        assert_eq!(
            (self.rollouts(), self.stale()),
            (expected, [false; 3]),
            "{:?}",
            self.history
        );
        self.watcher = Some(watcher);
    }

    /// A pod that started between two writes, with nobody looking, may have read either. `status` must say so.
    fn restart_what_cannot_be_known(&self, stale: [bool; 3]) {
        for (name, _) in WORKLOADS
            .iter()
            .zip(stale)
            .filter(|(_, is_stale)| *is_stale)
        {
            if verdict(&self.case, name) == "likely stale" {
                eprintln!("{name} is only likely stale after {:?}", self.history);
                self.case
                    .kstack(&format!("reload trigger --stale deploy/{name}"))
                    .ok();
            }
        }
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let status = self.case.kstack("reload status").stdout;
            let baselines = WORKLOADS.map(|name| {
                self.case.live(&deployment(name, ""))["metadata"]["annotations"][BASELINE].clone()
            });
            eprintln!(
                "after {:?}, {:?} are stale\n{status}{baselines:#?}",
                self.history,
                self.stale()
            );
        }
    }
}

/// `KSTACK_SEEDS=1,2,3` tries others.
#[test]
fn no_pod_is_left_stale_and_none_is_rolled_for_nothing() {
    let seeds = std::env::var("KSTACK_SEEDS").unwrap_or("1".into());
    std::thread::scope(|scope| {
        for seed in seeds.split(',') {
            scope.spawn(|| {
                let mut trial = Trial::start(seed.parse().unwrap());
                for _ in 0..STEPS {
                    let step = Step::pick(&mut trial.random);
                    trial.take(step);
                }
                if trial.watcher.is_none() {
                    trial.take(Step::KillOrStartWatcher);
                }
            });
        }
    });
}
