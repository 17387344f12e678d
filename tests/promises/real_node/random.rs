//! Seeded edits of images, environment, mounts, probes and sources, some of them broken.

use super::*;

#[derive(Debug)]
struct Release {
    image: &'static str,
    variable: u8,
    /// `None` has no volume, and an empty one the whole of it.
    sub_path: Option<&'static str>,
    /// The port. Nothing listens on 1.
    probe: Option<u16>,
    /// The container exits a moment after it starts with `crash`.
    setting: &'static str,
    password: u8,
    file: u8,
}

impl Release {
    fn is_broken(&self) -> bool {
        self.image == "missing" || self.probe == Some(1) || self.setting == "crash"
    }

    fn mend(&mut self) {
        self.image = if self.image == "missing" {
            "1"
        } else {
            self.image
        };
        self.probe.take_if(|port| *port == 1);
        self.setting = if self.setting == "crash" {
            "a"
        } else {
            self.setting
        };
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        match random.u8(..7) {
            0 => self.image = random.choice(["1", "2", "3", "missing"]).unwrap(),
            1 => self.variable += 1,
            2 => self.sub_path = random.choice([None, Some(""), Some("file")]).unwrap(),
            3 => self.probe = random.choice([None, Some(8080), Some(1)]).unwrap(),
            4 => self.setting = random.choice(["a", "b", "crash"]).unwrap(),
            5 => self.password += 1,
            _ => self.file += 1,
        }
    }

    fn text(&self, kind: &str) -> String {
        let mut container = format!(
            "image: 'app:{}', env: [{{name: VARIABLE, value: v{}}}], envFrom: [{{configMapRef: {{name: settings}}}}, {{secretRef: {{name: key}}}}]",
            self.image, self.variable
        );
        if let Some(port) = self.probe {
            container +=
                &format!(", readinessProbe: {{tcpSocket: {{port: {port}}}, periodSeconds: 1}}");
        }
        let mut pod = "";
        if let Some(path) = self.sub_path {
            container += &format!(
                ", volumeMounts: [{{name: files, mountPath: '/files/{path}', subPath: '{path}'}}]"
            );
            pod = "volumes: [{name: files, configMap: {name: files}}]";
        }
        let script = format!("[ $SETTING = crash ] && sleep 2 && exit 1; {SERVE}");
        [
            config_map("settings", &format!("SETTING: {}", self.setting)),
            secret("key", &format!("PASSWORD: password{}", self.password)),
            config_map("files", &format!("file: f{}", self.file)),
            running(kind, "web", &script, &container, pod),
        ]
        .join("\n---\n")
    }
}

fn play(kind: &str, seed: u64) {
    let (case, offset) = (
        case(),
        std::env::var("KSTACK_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap()),
    );
    let random = &mut fastrand::Rng::with_seed(seed + 10 * offset);
    let mut release = Release {
        image: "1",
        variable: 0,
        sub_path: Some("file"),
        probe: None,
        setting: "a",
        password: 0,
        file: 0,
    };
    for _ in 0..8 {
        // Only a timeout ends the wait for a probe that never passes.
        let flags = if release.is_broken() {
            "--timeout 15s"
        } else {
            "--failure-grace 10s"
        };
        let run = case.apply(
            &[&release.text(kind)],
            &format!("--stack s --settle 6s {flags}"),
        );
        println!("{release:?}{run}");
        assert_eq!(run.code, Some(release.is_broken().into()));
        if !release.is_broken() {
            let Release {
                image,
                variable,
                setting,
                password,
                ..
            } = release;
            assert_eq!(
                in_pods(&case, "web", "echo $VERSION $VARIABLE $SETTING $PASSWORD"),
                [format!("{image} v{variable} {setting} password{password}")]
            );
            if release.sub_path.is_some()
                && in_pods(&case, "web", "cat /files/file") != [format!("f{}", release.file)]
            {
                assert_eq!(release.sub_path, Some(""));
                case.kstack("reload status -o json")
                    .ok()
                    .says(&["the new files are on their way"]);
            }
        }
        release.mend();
        for _ in 0..2 {
            release.edit(random);
        }
    }
}

#[test]
#[ignore = "needs a real node"]
fn exit_0_means_that_a_deployments_containers_run_what_was_applied() {
    play("Deployment", 1);
}

#[test]
#[ignore = "needs a real node"]
fn exit_0_means_that_a_stateful_sets_containers_run_what_was_applied() {
    play("StatefulSet", 2);
}

#[test]
#[ignore = "needs a real node"]
fn exit_0_means_that_a_daemon_sets_containers_run_what_was_applied() {
    play("DaemonSet", 3);
}
