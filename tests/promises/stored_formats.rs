//! What an earlier release stored opens whole. The samples in `fixtures/stored` are as their releases wrote them.

use crate::harness::{reloading::*, *};
use xtask::sandbox::Sandbox;

fn sample(name: &str) -> String {
    std::fs::read_to_string(xtask::root().join("fixtures/stored").join(name)).unwrap()
}

/// Creates the objects of a sample, each with the field managers that it had.
fn restore(case: &Case, name: &str) {
    for object in parse(&sample(name)).as_array().unwrap() {
        let mut bare = object.clone();
        let managers = bare["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("managedFields");
        case.put(&bare.to_string());
        case.edit(
            &bare.to_string(),
            json!({"metadata": {"managedFields": managers}}),
        );
    }
}

fn statuses(case: &Case) -> Vec<String> {
    let report = case
        .kstack("status --stack format-1/old -o json")
        .ok()
        .json();
    let rows = report["objects"].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    rows.map(|row| format!("{} {}", text(&row["name"]), text(&row["status"])))
        .collect()
}

#[test]
fn a_stack_record_of_format_1_is_read_migrated_and_pruned() {
    // The sample's digests cover its namespaces, so it cannot move into the case's own.
    let case = Case::alone(Sandbox::start_bare());
    restore(&case, "stack-record-1.json");
    let all = [
        "dropped Ready",
        "stays Ready",
        "format-1 Ready",
        "elsewhere Ready",
        "format-1:dropped Ready",
    ];
    assert_eq!(statuses(&case), all);
    case.kstack("delete --stack format-1/old --dry-run")
        .ok()
        .says(&["format-1:dropped deleted", "elsewhere deleted"]);

    case.write("in.yaml", sample("stack-input.yaml"));
    let apply = |flags: &str| {
        case.kstack(&format!("apply -f in.yaml --stack format-1/old {flags}"))
            .ok()
    };
    let requests = case
        .requests_of(|| _ = apply("").says(&["stays unchanged", "configmap/dropped not pruned"]));
    assert!(requests.iter().all(|request| !request.is_object_write()));
    case.assert_no_writes(|| _ = apply(""));
    assert_eq!(statuses(&case), all);
    apply("--prune").says(&["configmap/dropped pruned", "format-1:dropped pruned"]);
    case.remove(&map("stays").within("format-1"));
    assert_eq!(
        statuses(&case),
        ["format-1 Ready", "elsewhere Ready", "stays NotFound"]
    );

    // Format 1 has no names, but a kind with no member left is still missed.
    restore(&case, "stack-record-1.json");
    case.shell("kubectl delete clusterrole format-1:dropped")
        .ok();
    case.kstack("status --stack format-1/old --wait")
        .exits(1)
        .says(&["no member of this kind is left"]);
}

#[test]
fn revisions_of_format_1_beside_a_record_of_format_2_are_listed_rolled_back_to_and_deleted() {
    let case = Case::alone(Sandbox::start_bare());
    restore(&case, "revisions-1.json");
    let run = |command: &str| {
        case.kstack(&format!("{command} --stack revision-1/old"))
            .ok()
    };
    run("history").says(&["first: 3 created", "second: 3 configured"]);
    run("diff");
    run("rollback --yes").says(&["left as they are: secret/far"]);
    let settings = map("settings").within("revision-1");
    assert_eq!(case.live(&settings)["data"]["k"], "first");
    run("delete --yes").says(&["configmap/farewell run: pre-delete hook"]);
    assert!(case.api.list("/api/v1/secrets").is_empty());
}

#[test]
fn a_memo_with_a_finished_job_and_a_record_of_format_4_keep_what_they_know() {
    let case = Case::alone(Sandbox::start_bare());
    for (file, namespace) in [
        ("stack-memo-2.json", "memo-2"),
        ("stack-record-4.json", "format-4"),
    ] {
        restore(&case, file);
        let run = |command: &str| {
            case.kstack(&format!("{command} --stack {namespace}/old"))
                .ok()
        };
        run("history").says(&["rollback to 1", "third"]);
        case.assert_no_writes(|| _ = run("diff"));
        let rollback = run("rollback --yes").says(&["revision 3", "job.batch/once unchanged"]);
        assert_eq!(
            case.live(&map("settings").within(namespace))["data"]["k"],
            "first"
        );
        // The older sample has no values, and knows what it adopted by UIDs that are gone.
        if namespace == "format-4" {
            rollback.says(&["configmap/older detached", "secret/far configured"]);
        }
        run("rollback --to 2 --yes").says(&["job.batch/once unchanged"]);
    }
}

#[test]
fn a_reload_marker_of_format_1_still_says_what_the_pods_run_on() {
    let case = Case::new();
    case.put(&config_map("c", "k: v, other: x"));
    let container = "env: [{name: K, valueFrom: {configMapKeyRef: {name: c, key: k}}}]";
    let annotations = parse(&sample("reload-marker-1.json"));
    let marked = deployment("d", container)
        .with(json!({"spec": {"template": {"metadata": {"annotations": annotations}}}}));
    deploy_without_kstack(&case, &[&marked]);
    case.settle("d", 1);
    outlast_the_tolerance();
    let state = || {
        case.kstack("reload status -o json")
            .ok()
            .entry("workloads", "d")["state"]
            .clone()
    };
    case.put(&config_map("c", "k: v, other: edited"));
    assert_eq!(state(), "current");
    case.put(&config_map("c", "k: edited, other: edited"));
    assert_eq!(state(), "stale");
}

#[test]
fn a_reload_marker_of_format_2_and_a_baseline_of_format_1_show_a_removed_key() {
    let case = Case::new();
    let marker = json!({"spec": {"template": {"metadata": {"annotations": parse(&sample("reload-marker-2.json"))}}}});
    let baseline = json!({"metadata": {"annotations": parse(&sample("reload-baseline-1.json"))}});
    let workloads = [
        consumer("marked", "c").with(marker),
        consumer("based", "c").with(baseline),
        consumer("bare", "c"),
    ];
    deploy_without_kstack(
        &case,
        &[
            &config_map("c", "k: v, other: x"),
            &workloads[0],
            &workloads[1],
            &workloads[2],
        ],
    );
    case.kstack("reload status")
        .ok()
        .says(&["marker matches", "it started with this data"]);
    case.edit(&map("c"), json!({"data": {"other": null}}));
    case.kstack("reload status deploy/based")
        .ok()
        .says(&["changed after the pod started"]);
    case.kstack("reload status deploy/marked")
        .ok()
        .never_says(&["marker matches"]);
    assert_eq!(verdict(&case, "bare"), "likely current");
}

#[test]
fn a_pki_folder_of_format_1_is_used_as_it_is() {
    let desk = Desk::new();
    let first = desk
        .kstack("render controlplane --pki-dir made")
        .ok()
        .stdout;
    // The sample names the files. Their keys are made afresh, since none is committed.
    desk.write("pki/pki.json", sample("pki-folder-1/pki.json"));
    for name in sample("pki-folder-1/files.txt")
        .lines()
        .filter(|name| *name != "pki.json")
    {
        std::fs::copy(desk.path("made").join(name), desk.path("pki").join(name)).unwrap();
    }
    assert!(desk.kstack("render controlplane --pki-dir pki").ok().stdout == first);
    desk.shell("diff -r made pki").ok();
}

#[test]
fn a_stack_record_of_format_3_knows_its_clusters_and_their_members() {
    let edge = Case::new();
    let home = edge.twin_in(std::sync::Arc::new(Sandbox::start_bare().unwrap().into()));
    restore(&home, "stack-record-3.json");
    restore(&edge, "stack-record-3-edge.json");
    home.write("edge.json", edge.kubeconfig(&edge.user));
    home.write("in.yaml", sample("spanning-input.yaml"));
    let status = home.kstack("status --stack format-3/old -o json").exits(1);
    assert_eq!(status.entry("objects", "base")["status"], "Ready");
    assert_eq!(status.entry("objects", "remote")["cluster"], "edge");

    // The sample was made with another cluster than this one.
    let apply = "apply -f in.yaml --stack format-3/old --bind edge=kubeconfig:edge.json";
    home.kstack(apply)
        .exits(1)
        .says(&["bound to another cluster"]);
    edge.assert_no_writes(|| {
        _ = home
            .kstack(&format!("{apply} --forget-cluster edge"))
            .ok()
            .says(&["2 unchanged"])
    });

    // Every stack of its name has the same label there, so what is not on its record is another's.
    let bound = "--stack format-3/old --bind edge=kubeconfig:edge.json";
    let remote = map("other")
        .within("format-3")
        .annotated("kstack.dev/cluster", "edge");
    let record = map("kstack-old").within("format-3");
    let members = home.live(&record)["binaryData"].take();
    home.apply(&[&remote], bound).ok();
    home.edit(&record, json!({"binaryData": members}));
    home.apply(&[&remote], bound)
        .exits(1)
        .says(&["whose home is another cluster"]);
}

#[test]
fn a_project_and_a_lock_of_format_1_are_read() {
    let case = Case::new();
    case.write("kstack.yaml", sample("project-1.yaml"));
    case.write("kstack.lock", sample("project-lock-1.yaml"));
    let pinned = &parse(&case.read("kstack.lock"))["environments"]["staging"];
    case.kstack("status -e staging --context sandbox")
        .exits(1)
        .says(&["is not the cluster that kstack.lock has for staging"]);
    case.kstack("lock -e prod --from staging --context sandbox")
        .ok();
    let lock = parse(&case.read("kstack.lock"));
    assert_eq!(lock["environments"]["staging"], *pinned);
    assert_eq!(lock["environments"]["prod"]["charts"], pinned["charts"]);
}
