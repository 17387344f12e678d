//! What containers really have of their ConfigMaps.

use super::*;
use xtask::{process::portable_path, sandbox::real_node::Layer};

const VOLUME: &str = "volumes: [{name: c, configMap: {name: c}}]";
const FROM_C: &str = "envFrom: [{configMapRef: {name: c}}]";

fn mounting(sub_path: &str) -> String {
    format!("volumeMounts: [{{name: c, mountPath: /c, subPath: '{sub_path}'}}], {PROBE}")
}

#[test]
#[ignore = "needs a real node"]
fn an_immutable_source_that_is_in_use_is_neither_replaced_nor_called_current() {
    let case = case();
    let frozen = |data| config_map("c", data).with(json!({"immutable": true}));
    let web = running(
        "Deployment",
        "web",
        SERVE,
        &format!("{FROM_C}, {PROBE}"),
        "",
    );
    case.apply(&[&frozen("K: one"), &web], "--stack s").ok();
    case.assert_no_writes(|| {
        _ = case
            .apply(&[&frozen("K: two"), &web], "--stack s --replace")
            .exits(1)
            .says(&["give it a new name"])
    });
    outlast_the_tolerance();
    case.remove(&frozen(""));
    case.put(&frozen("K: two"));
    case.kstack("reload trigger --stale --wait").ok();
    assert_eq!(in_pods(&case, "web", "echo $K"), ["one"]);
    assert_eq!(
        case.kstack("reload status -o json")
            .ok()
            .entry("workloads", "web")["state"],
        "unknown"
    );
}

#[test]
#[ignore = "needs a real node"]
fn a_container_that_starts_after_a_change_may_have_the_old_file() {
    let case = case();
    let blocker = "initContainers: [{name: slow, image: 'app:1', command: [sh, -c, 'until [ -e /tmp/go ]; do sleep 1; done; true']}]";
    let web = running(
        "Deployment",
        "web",
        SERVE,
        &mounting("k"),
        &format!("{VOLUME}, {blocker}"),
    );
    case.put(&config_map("c", "k: one"));
    case.put(&web);
    let release = || {
        case.shell("kubectl exec deploy/web -c slow -- touch /tmp/go")
            .code
            == Some(0)
    };
    eventually("the pod has its volumes", || {
        case.shell("kubectl exec deploy/web -c slow -- true").code == Some(0)
    });
    outlast_the_tolerance();
    case.put(&config_map("c", "k: two"));
    eventually("it goes on", release);
    case.settle("web", 1);
    assert_eq!(
        case.kstack("reload status -o json")
            .ok()
            .entry("workloads", "web")["state"],
        "stale"
    );
}

#[test]
#[ignore = "needs a real node"]
fn files_on_their_way_and_a_sub_path_without_a_key_are_said() {
    let case = case();
    let workloads = [("web", ""), ("typo", "kay")]
        .map(|(name, path)| running("Deployment", name, SERVE, &mounting(path), VOLUME))
        .join("\n---\n");
    case.apply(&[&config_map("c", "k: one"), &workloads], "")
        .ok();
    assert_eq!(
        in_pods(&case, "typo", "test -d /c && echo folder"),
        ["folder"]
    );
    case.apply(&[&config_map("c", "k: two"), &workloads], "")
        .ok();
    let status = case
        .kstack("reload status -o json")
        .ok()
        .says(&["the new files are on their way", "is an empty folder"]);
    assert_eq!(status.entry("workloads", "typo")["state"], "missing");
}

#[test]
#[ignore = "needs a real node"]
fn restarts_settle_in_a_trigger_and_in_the_watcher_which_runs_as_a_pod() {
    let case = case();
    let archive = Layer::watcher_image("kstack:test", &portable_path(false)).unwrap();
    case.sandbox().import(&archive).unwrap();
    let script = format!("[ $K = bad ] && sleep 3 && exit 1; {SERVE}");
    let web = running("Deployment", "web", &script, FROM_C, "").annotated(AUTO, "true");
    case.apply(&[&config_map("c", "K: one"), &web], "--settle 0")
        .ok();
    case.put(&config_map("c", "K: bad"));
    case.kstack("reload trigger configmap/c --wait")
        .exits(1)
        .says(&["did not stay up"]);

    case.put(&config_map("c", "K: two"));
    case.shell(
        "kubectl-kstack render watcher -n %ns --image kstack:test --settle 6s | kubectl-kstack apply -f -",
    )
    .ok();
    let has = |value: &str| {
        case.shell("kubectl exec deploy/web -- sh -c 'echo $K'")
            .stdout
            .trim()
            == value
    };
    eventually("it has caught up", || has("two"));
    case.settle("web", 1);
    case.put(&config_map("c", "K: bad"));
    let mut log = case.start_shell("exec kubectl logs --follow deploy/kstack-reload");
    log.await_output("its rollout has failed: container main");
}
