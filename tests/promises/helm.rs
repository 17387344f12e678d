//! Taking a release over from the real Helm.

use crate::harness::*;
use xtask::programs::HELM;

#[test]
fn a_release_becomes_a_stack_and_helm_can_no_longer_delete_it() {
    let helm = HELM.path().unwrap().display().to_string();
    for mode in ["--server-side=true", "--server-side=false"] {
        let case = Case::new();
        let web = |container| deployment("web", container).with(json!({"spec": {"replicas": 0}}));
        case.write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: shop, version: 1.0.0}",
        );
        let old = [
            config_map("a", "k: old, dropped: x"),
            map("dropped"),
            web("env: [{name: OLD, value: x}]"),
        ];
        case.write(
            "chart/templates/all.yaml",
            format!("# A chart.\n{}", old.join("\n---\n# Next.\n")),
        );
        case.shell(&format!("{helm} install shop ./chart {mode}"))
            .ok();
        case.edit(&map("a"), json!({"data": {"operator": "stays"}}));

        let new = [config_map("a", "k: new"), web("")].join("\n---\n");
        case.apply(&[&new], "--stack s --from-helm other")
            .exits(1)
            .says(&["there is no Helm release"]);
        case.apply(&[&map("unrelated")], "--stack s --from-helm shop --prune")
            .exits(1)
            .says(&["none of the objects"]);
        case.assert_no_writes(|| {
            case.on(&[&new], "diff --stack s --from-helm shop --prune")
                .exits(1)
                .says(&["-  dropped: x", "2 to change, 1 to prune"]);
        });
        case.apply(
            &[&new, &workload("Job", "broken", "image: crash", "")],
            "--stack s --from-helm shop",
        )
        .exits(1);
        case.shell(&format!("{helm} status shop")).ok();
        case.apply(&[&new], "--stack s --from-helm shop")
            .ok()
            .says(&["configmap/dropped not pruned", "is retired"]);
        assert_eq!(
            case.live(&map("a"))["data"],
            json!({"k": "new", "operator": "stays"})
        );
        assert!(case.live(&web(""))["spec"]["template"]["spec"]["containers"][0]["env"].is_null());

        case.shell(&format!("{helm} uninstall shop"))
            .exits(1)
            .says(&["not found"]);
        case.kstack("apply -f in.yaml --stack s --from-helm shop --prune")
            .ok()
            .says(&["configmap/dropped pruned"]);
        case.kstack("delete --stack s --yes").ok();
        case.shell(&format!("{helm} install shop ./chart {mode}"))
            .ok();
    }
}

#[test]
fn a_takeover_that_would_change_a_secret_needs_consent() {
    let case = Case::new();
    case.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: db, version: 1.0.0}",
    );
    case.write("chart/templates/all.yaml", secret("db", "password: in-use"));
    case.shell("helm install db ./chart").ok();
    let flags = "--stack s --from-helm db";
    case.assert_no_writes(|| {
        case.apply(&[&secret("db", "password: made-up")], flags)
            .exits(1)
            .says(&["changes the data that Helm left in secret/db", "--yes"])
            .never_says(&["in-use", "made-up"]);
    });
    case.apply(&[&secret("db", "password: in-use, more: x")], flags)
        .ok();
}
