//! `render watcher` gives manifests that work, with no right to spare.

use crate::harness::{reloading::*, *};

fn render(desk: &Desk, flags: &str) -> Vec<Value> {
    let run = desk
        .kstack(&format!(
            "render watcher --image kstack:test -o json {flags}"
        ))
        .ok();
    run.json()["items"].as_array().unwrap().clone()
}

fn of_kind<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .collect()
}

#[test]
fn the_rendered_command_works_with_the_rendered_accounts_token() {
    for flags in [
        "",
        "--namespace-selector 'kubernetes.io/metadata.name in (%ns)' --include-jobs",
    ] {
        let case = Case::new();
        let batch = |kind: &str, name: &str| {
            workload(kind, name, "envFrom: [{configMapRef: {name: c}}]", "").annotated(AUTO, "true")
        };
        deploy_without_kstack(
            &case,
            &[
                &map("c"),
                &opted("d", "c"),
                &batch("Job", "job"),
                &batch("CronJob", "cron"),
            ],
        );
        case.shell("kubectl label namespace %ns pod-security.kubernetes.io/enforce=restricted pod-security.kubernetes.io/warn=restricted").ok();
        let objects = render(&case, &format!("-n %ns --debounce 100ms {flags}"));
        case.apply(
            &[&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()],
            "--warnings-as-errors",
        )
        .ok();
        case.shell("kubectl label namespace %ns pod-security.kubernetes.io/enforce- pod-security.kubernetes.io/warn-").ok();

        let token = case.shell("kubectl create token kstack-reload").ok().stdout;
        let mut kubeconfig = case.kubeconfig(&case.guest);
        kubeconfig["users"][0]["user"] = json!({"token": token.trim()});
        case.write("account", kubeconfig);
        eventually("the role takes effect", || {
            case.shell("kubectl --kubeconfig account auth can-i watch secrets")
                .code
                == Some(0)
        });
        let container =
            &of_kind(&objects, "Deployment")[0]["spec"]["template"]["spec"]["containers"][0];
        let words = ["command", "args"]
            .iter()
            .flat_map(|field| container[field].as_array().unwrap());
        let line: Vec<String> = words
            .map(|word| format!("'{}'", word.as_str().unwrap()))
            .collect();
        let mut run = case.start_shell(&format!(
            "KUBECONFIG=account exec {} --listen=127.0.0.1:0",
            line.join(" ")
        ));
        let address = address(run.await_output(" watching "));
        for probe in ["livenessProbe", "readinessProbe"] {
            assert!(
                page(
                    &address,
                    container[probe]["httpGet"]["path"].as_str().unwrap()
                )
                .starts_with("HTTP/1.1 200")
            );
        }

        run.until("it keeps a baseline", || {
            case.live(&opted("d", "c"))["metadata"]["annotations"][BASELINE].is_string()
        });
        set(&case, "c", "new");
        let restarted = if flags.is_empty() {
            &["d"][..]
        } else {
            &["d", "job", "cron"]
        };
        run.until("it restarts them", || {
            restarted
                .iter()
                .all(|name| events(&case, "Reloaded", name).len() == 1)
        });
        run.signal("TERM")
            .finish()
            .ok()
            .never_says(&["Warning", "error"]);
    }
}

#[test]
fn the_rights_follow_the_flags() {
    let desk = Desk::new();
    let rights = |flags: &str, kind: &str| {
        let objects = render(&desk, flags);
        of_kind(&objects, kind)
            .iter()
            .map(|role| format!("{} {}", role["metadata"]["namespace"], role["rules"]))
            .collect::<Vec<_>>()
    };
    assert!(
        rights("--namespaces a,b", "ClusterRole").is_empty() && rights("-A", "Role").is_empty()
    );
    assert_eq!(rights("--namespaces a,b", "Role").len(), 2);
    assert_eq!(
        rights("--namespaces a --namespace-selector x", "ClusterRole"),
        [r#"null [{"apiGroups":[""],"resources":["namespaces"],"verbs":["list","watch"]}]"#]
    );
    for (flags, absent) in [
        ("", "jobs"),
        ("", "namespaces"),
        ("--resources-to-ignore secrets", "\"secrets\""),
        (
            "--resources-to-ignore secretproviderclasses",
            "secrets-store",
        ),
        ("--ignored-workload-types rollouts", "argoproj"),
        ("--include-jobs --ignored-workload-types jobs", "delete"),
        ("--dry-run", "patch"),
        ("--webhook-url http://hook.example.com", "deployments"),
    ] {
        assert!(
            !rights(&format!("-A {flags}"), "ClusterRole")[0].contains(absent),
            "{flags}"
        );
    }

    let shipped = parse(
        &std::fs::read_to_string(xtask::root().join("fixtures/rbac/reload-watch.yaml")).unwrap(),
    );
    let widest = render(&desk, "--namespace-selector x --include-jobs");
    assert_eq!(
        shipped["rules"],
        of_kind(&widest, "ClusterRole")[0]["rules"]
    );
    desk.kstack("render watcher --image i --namespace-selector 'a b'")
        .exits(1)
        .says(&["--namespace-selector"]);
}

#[test]
fn an_empty_flag_does_not_widen_the_watcher() {
    let desk = Desk::new();
    for flag in ["--namespace-selector ''", "--namespaces-to-ignore="] {
        desk.kstack(&format!("render watcher -n shop --image x {flag}"))
            .ok()
            .never_says(&["ClusterRole", "--all-namespaces"]);
    }
}
