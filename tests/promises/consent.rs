//! A prune that looks like a mistake is stopped before the first write.

use crate::harness::*;

const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, \
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";

#[test]
fn max_prune_refuses_before_any_write_and_counts_only_deletions() {
    let case = Case::new();
    let kept = map("kept").annotated("helm.sh/resource-policy", "keep");
    case.apply(&[&maps(3, "k: v"), &kept], "--stack s").ok();
    case.write("in.yaml", map("new"));
    case.assert_no_writes(|| {
        for (command, code) in [
            ("apply --yes", 1),
            ("apply --dry-run=server", 1),
            ("diff", 2),
        ] {
            case.kstack(&format!(
                "{command} -f in.yaml --stack s --prune --max-prune 2"
            ))
            .exits(code)
            .says(&[
                "would prune 3 objects, but --max-prune is 2: configmap/m0",
                "nothing was written",
            ]);
        }
    });
    case.kstack("apply -f in.yaml --stack s --prune --max-prune 3")
        .ok()
        .says(&["configmap/m2 pruned"]);
}

#[test]
fn without_a_terminal_a_drastic_prune_is_refused_until_it_has_consent() {
    let case = Case::new();
    let deploy = || case.apply(&[&maps(4, "k: v"), CLAIM], "--stack s --wait=false");
    deploy().ok();
    case.write("in.yaml", map("other"));
    let refused = "apply -f in.yaml --stack s --prune";
    case.assert_no_writes(|| {
        case.kstack(refused).exits(1).says(&[
            "prune  persistentvolumeclaim/data (%ns): may hold data\n  prune  4 × configmap (%ns)\n         m0, m1, m2, m3\n",
            "5 of the stack's 5 members, among them persistentvolumeclaim/data, which may hold data",
            "pass --yes",
        ]);
        for preview in ["diff", "diff -o markdown", "apply --dry-run=server"] {
            case.kstack(&format!("{preview} -f in.yaml --stack s --prune"))
                .says(&["The apply needs --yes or --expect-plan"]);
        }
    });
    let plan = case
        .kstack("diff -f in.yaml --stack s --prune -o json")
        .json();
    assert!(plan["needsConsent"].is_string());
    let id = plan["planId"].as_str().unwrap();
    case.kstack(&format!("{refused} --expect-plan {id}"))
        .ok()
        .says(&["5 pruned"]);
    deploy().ok();
    case.apply(&[&maps(4, "k: v")], "--stack s --prune --yes")
        .ok()
        .says(&["data pruned"]);
    case.apply(&[&maps(1, "k: v")], "--stack s --prune")
        .ok()
        .says(&["3 pruned"]);
}

#[test]
fn an_automatic_rollback_removes_what_the_failed_run_created_but_not_data() {
    let case = Case::new();
    case.apply(&[&map("first")], "--stack s").ok();
    let claim = CLAIM.annotated("kstack.dev/wait", "false");
    let broken = map("bad").annotated("kstack.dev/failed-when", "$.data.k");
    case.apply(
        &[&map("first"), &maps(5, "k: v"), &claim, &broken],
        "--stack s --rollback-on-failure --yes",
    )
    .exits(1)
    .says(&["6 pruned, 1 kept", "an automatic rollback never deletes"]);
    assert!(case.live(CLAIM)["metadata"]["deletionTimestamp"].is_null() && case.exists(CLAIM));
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_it_shows_the_list_and_the_context_and_asks() {
    let from_file = "kubectl kstack apply -f in.yaml --stack s --prune";
    let from_pipe = "cat in.yaml | kubectl kstack apply -f - --stack s --prune";
    for line in [from_file, from_pipe] {
        let case = Case::new();
        case.apply(&[&maps(4, "k: v")], "--stack s").ok();
        case.write("in.yaml", map("new"));
        case.assert_no_writes(|| {
            case.on_terminal("n", line).exits(1).says(&[
                "m0, m1, m2, m3",
                "This prunes 4 of the stack's 4 members",
                "Continue in context sandbox?",
            ]);
        });
        case.on_terminal("y", line).ok().says(&["4 pruned"]);
        case.apply(&[&maps(4, "k: v")], "--stack s").ok();
        case.write("in.yaml", map("new"));
        case.on_terminal("n", &format!("{line} --yes"))
            .ok()
            .says(&["4 pruned"])
            .never_says(&["[y/N]"]);
    }
}
