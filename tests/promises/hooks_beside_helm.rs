//! The same charts through the real Helm and through kstack: which hooks run, in what order, and what is left.

use crate::harness::*;

const EVENTS: [&str; 8] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
];

fn hook(name: &str, kind: &str, events: &str, weight: i32, policy: &str) -> String {
    let object = match kind {
        "ConfigMap" => map(name),
        "Failing" => workload("Pod", name, "image: crash", ""),
        _ => workload("Pod", name, "", ""),
    };
    let hook = object
        .annotated("helm.sh/hook", events)
        .annotated("helm.sh/hook-weight", &weight.to_string());
    hook.annotated("helm.sh/hook-delete-policy", policy)
}

fn random_hooks(random: &mut fastrand::Rng) -> Vec<String> {
    let policies = [
        "before-hook-creation",
        "hook-succeeded",
        "before-hook-creation,hook-failed",
        "before-hook-creation,hook-succeeded",
    ];
    let mut hooks = Vec::new();
    for (name, own_weight) in [
        ("h-d", -15),
        ("h-a", 5),
        ("h-e", -5),
        ("h-c", 15),
        ("h-b", 1),
    ] {
        let mut events = Vec::from_iter(EVENTS.into_iter().filter(|_| random.u8(..3) == 0));
        events.push(random.choice(EVENTS).unwrap());
        events.dedup();
        let kind = random.choice(["Pod", "Pod", "ConfigMap"]).unwrap();
        // Within one weight kstack writes configuration first, and all at once.
        let weight = if kind == "Pod" {
            10 * random.i32(-1..2)
        } else {
            own_weight
        };
        hooks.push(hook(
            name,
            kind,
            &events.join(","),
            weight,
            random.choice(policies).unwrap(),
        ));
    }
    hooks
}

/// Whether it succeeded, what was written in order, and which hooks are there afterwards.
fn play(case: &Case, line: &str) -> (bool, Vec<String>, Vec<String>) {
    let (mut has_succeeded, before) = (false, case.live(&map("app")));
    let requests = case.requests_of(|| has_succeeded = case.shell(line).code == Some(0));
    let mut order = Vec::new();
    for request in requests
        .into_iter()
        .filter(|request| request.is_object_write())
    {
        if request.name == "app" || (request.name.starts_with("h-") && request.verb != "delete") {
            order.push(request.name);
        }
    }
    // Helm also sends what has not changed.
    order.retain(|name| name != "app" || case.live(&map("app"))["data"] != before["data"]);
    order.dedup();
    let mut left = Vec::new();
    for plural in ["configmaps", "pods"] {
        let mut objects = case
            .api
            .list(&format!("/api/v1/namespaces/{}/{plural}", case.ns));
        objects.retain(|object| object["metadata"]["deletionTimestamp"].is_null());
        let names = objects
            .iter()
            .filter_map(|object| object["metadata"]["name"].as_str());
        left.extend(
            names
                .filter(|name| name.starts_with("h-"))
                .map(String::from),
        );
    }
    (has_succeeded, order, left)
}

fn compare(hooks: &[String]) {
    let (helm, kstack) = (Case::new(), Case::new());
    for case in [&helm, &kstack] {
        case.write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: shop, version: 1.0.0}",
        );
        case.write(
            "chart/templates/hooks.yaml",
            format!("# Hooks.\n{}", hooks.join("\n---\n# Next.\n")),
        );
        case.write(
            "chart/templates/app.yaml",
            format!("# The app.\n{}", config_map("app", "k: '{{ .Values.k }}'")),
        );
    }
    let apply = |value| {
        format!("helm template s ./chart --set k={value} | kubectl-kstack apply -f - --stack s")
    };
    for (by_helm, by_kstack) in [
        ("helm install s ./chart --set k=a", apply("a")),
        ("helm upgrade s ./chart --set k=b", apply("b")),
        (
            "helm rollback s 1",
            "kubectl-kstack rollback s --to 1 --yes".into(),
        ),
        (
            "helm uninstall s",
            "kubectl-kstack delete --stack s --yes".into(),
        ),
    ] {
        let (mut expected, got) = (play(&helm, by_helm), play(&kstack, &by_kstack));
        // Helm leaves the hooks of earlier runs behind for good.
        if by_helm.contains("uninstall") {
            expected.2.retain(|name| got.2.contains(name));
        }
        assert_eq!(got, expected, "{by_helm}\n{}", hooks.join("\n"));
    }
}

#[test]
fn hooks_run_in_helms_order_and_leave_what_helm_leaves() {
    let seed = std::env::var("KSTACK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let random = &mut fastrand::Rng::with_seed(seed);
    for _ in 0..3 {
        compare(&random_hooks(random));
    }
}

#[test]
fn a_failed_hook_leaves_what_it_leaves_under_helm() {
    for (event, policy) in [
        ("pre-upgrade", "hook-failed"),
        ("post-upgrade", "hook-succeeded"),
    ] {
        compare(&[
            hook("h-first", "Pod", event, 0, "hook-succeeded"),
            hook("h-stays", "ConfigMap", event, 1, "before-hook-creation"),
            hook("h-fails", "Failing", event, 2, policy),
            hook("h-never", "Pod", event, 3, "before-hook-creation"),
        ]);
    }
}
