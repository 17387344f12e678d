//! Seeded sequences of commands, killed after any of their writes, against a model of the history.

use crate::harness::*;

const HOOK: &str = "helm.sh/hook";

#[derive(Clone, Copy, Debug, PartialEq)]
struct Release {
    version: usize,
    /// Of the Secret in another namespace, and of what cannot be edited.
    form: usize,
    has_extra: bool,
    /// Whether it has the Secret that is older than the stack.
    adopts: bool,
    is_broken: bool,
}

fn pod(name: &str, image: &str) -> String {
    workload("Pod", name, &format!("image: {image}"), "")
}

fn older() -> String {
    secret("older", "k: v")
}

fn once() -> String {
    workload("Job", "once", "", "").with(json!({"spec": {"ttlSecondsAfterFinished": 0}}))
}

impl Release {
    /// Each is what it must be after this release, or is there just if the flag is set.
    fn objects(self) -> [(String, bool); 6] {
        let form = format!("k: form{}", self.form);
        let frozen = config_map("frozen", &form).with(json!({"immutable": true}));
        [
            (config_map("app", &format!("k: v{}", self.version)), true),
            (frozen.annotated("kstack.dev/replace", "true"), true),
            (secret("far", &form).within("%ns-far"), true),
            (
                secret(&format!("far-{}", self.form), &form).within("%ns-far"),
                true,
            ),
            (map("extra"), self.has_extra),
            (pod("broken", "crash"), self.is_broken),
        ]
    }

    fn text(self) -> String {
        let mut documents = vec![
            pod("seed", "app")
                .annotated(HOOK, "pre-install")
                .annotated("helm.sh/hook-delete-policy", "hook-succeeded"),
            map("migrate").annotated(HOOK, "pre-upgrade,pre-rollback"),
            map("farewell").annotated(HOOK, "pre-delete"),
            once(),
        ];
        documents.extend(
            self.objects()
                .into_iter()
                .filter(|(_, is_there)| *is_there)
                .map(|(own, _)| own),
        );
        documents.extend(self.adopts.then(older));
        documents.join("\n---\n")
    }
}

#[derive(Debug)]
struct Revision {
    number: u64,
    result: String,
    release: Release,
    is_rollback: bool,
}

struct World {
    case: Case,
    killer: Killer,
    random: fastrand::Rng,
    /// Of this life of the stack.
    history: Vec<Revision>,
    /// How often the install hook and the Job had run before it.
    runs_before: [usize; 2],
    older_uid: Value,
    is_adopted: bool,
}

impl World {
    fn runs(&self) -> [usize; 2] {
        ["seed", "once"].map(|name| self.killer.times_created(name))
    }

    /// Gives whether it was killed.
    fn run(&mut self, command: &str, may_die: bool, release: Release, is_rollback: bool) -> bool {
        let writes = if may_die {
            self.random.usize(1..16)
        } else {
            usize::MAX
        };
        let run = self.killer.after_writes(
            &self.case,
            &format!("{command} --stack s --history-max 0"),
            writes,
        );
        println!("{release:?}, at most {writes} writes: {run}");
        let is_killed = run.code == Some(-1);
        assert!(is_killed || run.code == Some(release.is_broken.into()));
        if self.case.live(&once())["spec"]["ttlSecondsAfterFinished"] == 0 {
            eventually("the Job is gone", || !self.case.exists(&once()));
        }
        if self.case.exists(&map("kstack-s")) {
            self.check_history(release, is_rollback, is_killed);
        }
        let runs = [0, 1].map(|at| self.runs()[at] - self.runs_before[at]);
        assert!(
            runs == [1, 1] || (is_killed && runs.iter().all(|times| *times <= 1)),
            "{runs:?}"
        );
        assert_eq!(self.case.live(&older())["metadata"]["uid"], self.older_uid);
        if !is_killed && !release.is_broken {
            self.check_objects(release);
        }
        is_killed
    }

    fn check_history(&mut self, release: Release, is_rollback: bool, is_killed: bool) {
        let ending = if release.is_broken {
            "failed"
        } else {
            "succeeded"
        };
        let mut listed = self.case.revisions("s");
        let new = listed.split_off(self.history.len().min(listed.len()));
        let known = self
            .history
            .iter()
            .map(|own| (own.number, own.result.clone()));
        assert_eq!(listed, Vec::from_iter(known));
        for (number, result) in new {
            assert!(result == "interrupted" || result == ending, "{result}");
            if result == "succeeded" {
                self.check_objects(release);
            }
            self.history.push(Revision {
                number,
                result,
                release,
                is_rollback,
            });
        }
        if !is_killed {
            let last = self.history.last().unwrap();
            assert_eq!((last.release, last.result.as_str()), (release, ending));
        }
    }

    fn check_objects(&mut self, release: Release) {
        use base64::{Engine, engine::general_purpose::STANDARD};
        for (manifest, is_there) in release.objects() {
            let (wanted, live) = (parse(&manifest), self.case.live(&manifest));
            assert_eq!(!live.is_null(), is_there, "{manifest}");
            match wanted["stringData"]["k"].as_str() {
                Some(value) => assert_eq!(live["data"]["k"], STANDARD.encode(value)),
                None => assert!(!is_there || live["data"] == wanted["data"], "{manifest}"),
            }
        }
        let other = format!("far-{}", 1 - release.form);
        assert!(!self.case.exists(&secret(&other, "").within("%ns-far")));
        self.is_adopted =
            self.case.live(&older())["metadata"]["labels"]["applyset.kubernetes.io/part-of"]
                .is_string();
        assert_eq!(self.is_adopted, release.adopts);
    }

    fn last_good(revisions: &[Revision]) -> Option<Release> {
        Some(
            revisions
                .iter()
                .rfind(|own| own.result == "succeeded")?
                .release,
        )
    }

    fn apply(&mut self, version: usize) {
        let last_good = Self::last_good(&self.history);
        let release = Release {
            version,
            form: self.random.usize(..2),
            has_extra: self.random.bool(),
            // A prune would rightly delete what was adopted, and a first apply that adopts is no install.
            adopts: self.is_adopted || (last_good.is_some() && self.random.bool()),
            is_broken: self.random.u8(..4) == 0,
        };
        self.is_adopted |= release.adopts;
        self.case.write("in.yaml", release.text());
        let command = "apply -f in.yaml --prune --yes";
        if !self.run(command, true, release, false) {
            return;
        }
        let has_ended = Self::last_good(&self.history) == Some(release);
        match last_good.filter(|_| !has_ended && self.random.bool()) {
            Some(target) => self.roll_back_to(target),
            None => _ = self.run(command, false, release, false),
        }
    }

    fn roll_back(&mut self) {
        let Some((last, earlier)) = self.history.split_last() else {
            return;
        };
        match if last.is_rollback {
            Some(last.release)
        } else {
            Self::last_good(earlier)
        } {
            Some(target) => self.roll_back_to(target),
            None => {
                _ = self
                    .case
                    .kstack("rollback s --yes")
                    .exits(1)
                    .says(&["no earlier revision"])
            }
        }
    }

    fn roll_back_to(&mut self, target: Release) {
        if self.run("rollback --yes", true, target, true) {
            self.run("rollback --yes", false, target, true);
        }
    }

    fn delete(&mut self) {
        if self.history.is_empty() {
            return;
        }
        let (case, command) = (&self.case, "delete --stack s --yes");
        let farewells = self.killer.times_created("farewell");
        println!(
            "{}",
            self.killer
                .after_writes(case, command, self.random.usize(1..24))
        );
        if case.exists(&map("kstack-s")) {
            case.kstack(command).ok();
        }
        assert!(self.killer.times_created("farewell") > farewells);
        assert!(self.is_adopted || case.exists(&older()));
        _ = case.api.delete(&case.path_of(&map("farewell")));
        self.older_uid = case.put(&older())["metadata"]["uid"].clone();
        let left = "kubectl get configmaps,secrets,pods,jobs -o name; kubectl get secrets -n %ns-far -o name";
        case.shell(left).never_says(&[
            "kstack", "app", "frozen", "far", "extra", "seed", "migrate", "broken",
        ]);
        (self.history, self.runs_before, self.is_adopted) = (Vec::new(), self.runs(), false);
    }
}

/// `KSTACK_SEED` plays another sequence.
#[test]
fn the_history_stays_true_wherever_a_run_is_killed() {
    let seed = std::env::var("KSTACK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let case = Case::new();
    case.put(&namespace("%ns-far"));
    let mut world = World {
        killer: Killer::new(&case),
        older_uid: case.put(&older())["metadata"]["uid"].clone(),
        case,
        random: fastrand::Rng::with_seed(seed),
        history: Vec::new(),
        runs_before: [0, 0],
        is_adopted: false,
    };
    for version in 0..30 {
        match world.random.u8(..10) {
            0..6 => world.apply(version),
            6..9 => world.roll_back(),
            _ => world.delete(),
        }
    }
}
