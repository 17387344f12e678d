//! One stack across clusters: the shared sandbox is home, and a second one is `edge`.

use crate::harness::*;
use base64::{Engine, engine::general_purpose::STANDARD};
use std::sync::{Arc, LazyLock, RwLock};
use xtask::{process::free_port, relay, sandbox::Sandbox, server::Listener};

static EDGE: LazyLock<Arc<RwLock<Sandbox>>> =
    LazyLock::new(|| Arc::new(Sandbox::start_bare().unwrap().into()));

const BIND: &str = "--bind edge=kubeconfig:edge.json";
const BY_SECRET: &str = "--stack s --bind edge=secret:%ns/edge-kubeconfig";

/// Two cases with a namespace of the same name. The first has the kubeconfigs `edge.json` and `down.json`.
fn pair() -> (Case, Case) {
    let home = Case::new();
    let edge = home.twin_in(EDGE.clone());
    home.write("edge.json", edge.kubeconfig(&edge.user));
    home.write("down.json", edge.inline_kubeconfig(&local(free_port())));
    (home, edge)
}

fn local(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

fn kubeconfig_secret(kubeconfig: &Value) -> String {
    secret("edge-kubeconfig", "").with(json!({"stringData": {"value": kubeconfig.to_string()}}))
}

fn access_to(edge: &Case) -> String {
    kubeconfig_secret(&edge.inline_kubeconfig(&edge.sandbox().url()))
}

fn at_edge(manifest: &str) -> String {
    manifest.annotated("kstack.dev/cluster", "edge")
}

#[test]
fn a_stack_spans_two_clusters_through_every_command() {
    let (home, edge) = pair();
    let key = secret("key", "token: s3cr3t-value");
    let same_name = at_edge(&config_map("c", "token: ''")).fed(&[(
        "cluster: home, kind: Secret, name: key",
        "$.data.token",
        "$.data.token",
        "",
    )]);
    let back = config_map("c", "uid: ''").fed(&[(
        "cluster: edge, kind: Namespace, name: kube-system",
        "$.metadata.uid",
        "$.data.uid",
        "",
    )]);
    let dropped = at_edge(&map("dropped")).depends_on("home:/namespaces/%ns/ConfigMap/c");
    let all = [&*key, &same_name, &back, &dropped];
    let flags = &format!("--stack s --prune {BIND}");
    let encoded = STANDARD.encode("s3cr3t-value");

    home.on(&all, "graph")
        .ok()
        .says(&["edge:configmap/dropped", "edge:namespace/kube-system"]);
    home.on(&all, &format!("diff {flags}"))
        .exits(1)
        .says(&["planned/edge:configmap/c", "planned/configmap/c"])
        .never_says(&[&encoded]);
    let run = home
        .apply(&all, &format!("{flags} -o json"))
        .ok()
        .never_says(&[&encoded]);
    assert_eq!(run.entry("objects", "dropped")["cluster"], "edge");
    assert_eq!(edge.live(&map("c"))["data"]["token"], encoded);
    assert_eq!(
        home.live(&map("c"))["data"]["uid"],
        edge.live(&namespace("kube-system"))["metadata"]["uid"]
    );
    assert!(!home.exists(&map("dropped")) && !edge.exists(&map("kstack-s")));
    home.assert_no_writes(|| {
        edge.assert_no_writes(|| _ = home.apply(&all, flags).ok().says(&["4 unchanged"]))
    });
    home.kstack(&format!("status --stack s {BIND}"))
        .ok()
        .says(&["edge:configmap/dropped", "4 Ready"]);

    let rotated = secret("key", "token: other-value");
    let fewer = [&*rotated, &same_name, &back];
    home.on(&fewer, &format!("diff {flags}"))
        .exits(1)
        .never_says(&[&encoded, &STANDARD.encode("other-value")]);
    home.apply(&fewer, flags).ok().says(&[
        "edge:configmap/dropped pruned",
        "edge:configmap/c configured",
    ]);
    assert!(!edge.exists(&map("dropped")));
    home.kstack("history --stack s --revision 1")
        .ok()
        .says(&["kstack.dev/cluster: edge"]);
    home.kstack(&format!("rollback --stack s --yes {BIND}"))
        .ok()
        .says(&["edge:configmap/dropped created"])
        .never_says(&[&encoded]);
    assert_eq!(edge.live(&map("c"))["data"]["token"], encoded);

    home.kstack(&format!("delete --stack s --yes {BIND}")).ok();
    assert!(!edge.exists(&map("c")) && !edge.exists(&map("dropped")) && !home.exists(&map("c")));
}

#[test]
fn a_name_that_is_unbound_or_bound_to_another_cluster_stops_every_write() {
    let (home, edge) = pair();
    let input = [&*map("a"), &at_edge(&map("b"))];
    let refused = |flags: &str, why: &str| {
        home.assert_no_writes(|| {
            edge.assert_no_writes(|| {
                _ = home
                    .apply(&input, &format!("--stack s {flags}"))
                    .exits(1)
                    .says(&[why])
            })
        });
    };
    refused("", "cluster edge is not bound");
    refused(
        "--bind edge=context:nowhere",
        "context \"nowhere\" does not exist",
    );
    refused(
        "--bind edge=context:sandbox",
        "edge is the current context's own cluster",
    );
    refused(
        &format!("{BIND} --bind west=kubeconfig:edge.json"),
        "bound to the same cluster",
    );

    home.apply(&input, &format!("--stack s {BIND}")).ok();
    home.assert_no_writes(|| {
        home.kstack("delete --stack s --yes")
            .exits(1)
            .says(&["cluster edge is not bound"]);
        home.apply(&input[..1], "--stack s --prune")
            .exits(1)
            .says(&["cluster edge is not bound"]);
    });

    let other = home.twin_in(Arc::new(Sandbox::start_bare().unwrap().into()));
    home.write("other.json", other.kubeconfig(&other.user));
    let rebound = "--bind edge=kubeconfig:other.json";
    other.assert_no_writes(|| refused(rebound, "bound to another cluster"));
    home.apply(
        &input,
        &format!("--stack s --prune {rebound} --forget-cluster edge"),
    )
    .ok();
    assert!(other.exists(&map("b")) && edge.exists(&map("b")));
    refused(BIND, "bound to another cluster");
}

#[test]
fn an_unreachable_cluster_is_not_empty_and_holds_back_only_its_dependents() {
    let (home, edge) = pair();
    let (base, free) = (map("base"), map("free"));
    let remote = at_edge(&map("remote")).depends_on("home:/namespaces/%ns/ConfigMap/base");
    home.apply(&[&base, &free, &remote], &format!("--stack s {BIND}"))
        .ok();
    let down = "--stack s --bind edge=kubeconfig:down.json";

    let status = home.kstack(&format!("status {down} -o json")).exits(1);
    assert_eq!(status.entry("objects", "remote")["status"], "Unknown");
    home.on(&[&base, &free, &remote], &format!("diff {down}"))
        .exits(2)
        .says(&["cluster edge is not reachable", "0 to create"]);

    let after = map("after").depends_on("edge:/namespaces/%ns/ConfigMap/remote");
    let mut run = home.start_on(
        &[&base, &free, &remote, &after, &map("new")],
        &format!("apply {down}"),
    );
    run.await_output("cluster edge is not reachable")
        .await_output("configmap/new created");
    run.signal("INT").finish().exits(1);
    assert!(!home.exists(&after));

    home.apply(&[&free], &format!("{down} --prune"))
        .exits(1)
        .says(&[
            "configmap/new pruned",
            "members in cluster edge may depend on it",
        ]);
    home.kstack(&format!("delete {down} --yes"))
        .exits(1)
        .says(&["configmap/free deleted", "--forget-cluster edge"]);
    assert!(home.exists(&base) && edge.exists(&remote));
    home.kstack(&format!("delete --stack s --yes {BIND}")).ok();
    assert!(!home.exists(&base) && !edge.exists(&remote));
}

#[test]
fn a_cluster_may_come_into_being_during_the_run() {
    let (home, edge) = pair();
    let port = free_port();
    let input = [
        &*map("machines"),
        &at_edge(&widget_crd()).depends_on("home:/namespaces/%ns/ConfigMap/machines"),
        &at_edge(&widget("w", "")),
    ];
    let flags = BY_SECRET;
    home.on(&input, &format!("diff {flags}"))
        .exits(1)
        .says(&["3 to create", "is taken to be new"]);

    let mut run = home.start_on(&input, &format!("apply {flags}"));
    run.await_output("secret/edge-kubeconfig (%ns) does not exist");
    home.put(&kubeconfig_secret(&edge.inline_kubeconfig(&local(port))));
    run.await_output("cannot reach 127.0.0.1");
    let upstream = edge.sandbox().port;
    let _server = Listener::start(port, move |client| relay::join(&client, upstream));
    run.finish().ok().says(&["edge:widget.%ns.test/w created"]);
    assert!(edge.exists(&widget("w", "")));

    // Its identity reached the record, or this would find nothing to delete.
    home.kstack("delete --stack s --yes")
        .exits(1)
        .says(&["cluster edge is not bound"]);
    home.kstack(&format!("delete --yes {flags}"))
        .ok()
        .says(&["edge:widget.%ns.test/w deleted"]);
}

#[test]
fn a_cluster_is_emptied_before_the_secret_that_leads_to_it_goes() {
    let (home, edge) = pair();
    let access = access_to(&edge);
    let held = at_edge(&map("held")).finalized();
    let flags = BY_SECRET;
    home.apply(&[&held, &access], flags).ok();
    let mut run = home.start(&format!("delete --yes {flags}"));
    run.await_output("held by finalizer");
    assert!(home.exists(&access));
    edge.edit(&held, json!({"metadata": {"finalizers": null}}));
    run.finish().ok();
    assert!(!home.exists(&access));
}

#[test]
fn a_kubeconfig_from_a_secret_runs_no_plugin_and_reads_no_file() {
    let (home, edge) = pair();
    let mut with_plugin = edge.inline_kubeconfig(&edge.sandbox().url());
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": ["ran"], "interactiveMode": "Never"});
    with_plugin["users"][0]["user"] = json!({"exec": exec});
    for (kubeconfig, why) in [
        (with_plugin, "credential plugin"),
        (edge.kubeconfig(&edge.user), "local file"),
    ] {
        home.put(&kubeconfig_secret(&kubeconfig));
        home.assert_no_writes(|| {
            home.apply(
                &[&map("a"), &at_edge(&map("b"))],
                "--bind edge=secret:%ns/edge-kubeconfig",
            )
            .exits(1)
            .says(&[why]);
        });
    }
    assert!(!home.path("ran").exists());
}

#[test]
fn a_server_behind_a_service_is_reached_once_its_load_balancer_has_an_address() {
    let (home, edge) = pair();
    let mut kubeconfig =
        edge.inline_kubeconfig(&format!("https://api.%ns.svc:{}", edge.sandbox().port));
    kubeconfig["clusters"][0]["cluster"]["tls-server-name"] = "localhost".into();
    home.write("inside.json", kubeconfig);
    let balancer = service("api").with(json!({"spec": {"type": "LoadBalancer"}}));
    home.put(&balancer);
    let mut run = home.start_on(
        &[&at_edge(&map("a"))],
        "apply --bind edge=kubeconfig:inside.json",
    );
    run.await_output("service/api (%ns) has no load balancer address");
    home.set_status(
        &balancer,
        json!({"loadBalancer": {"ingress": [{"ip": "127.0.0.1"}]}}),
    );
    run.finish().ok();
    assert!(edge.exists(&map("a")));
}

#[test]
fn a_stack_of_the_same_name_at_the_edge_is_another_stack() {
    let (home, edge) = pair();
    edge.apply(&[&map("theirs")], "--stack s").ok();
    let flags = &format!("--stack s --prune {BIND}");
    home.apply(&[&at_edge(&map("theirs"))], flags)
        .exits(1)
        .says(&["only with --adopt"]);
    home.apply(&[&at_edge(&map("ours"))], flags).ok();
    edge.apply(&[&map("theirs")], "--stack s --prune")
        .ok()
        .never_says(&["ours"]);
    home.kstack(&format!("delete --stack s --yes {BIND}")).ok();
    assert!(edge.exists(&map("theirs")) && !edge.exists(&map("ours")));
}

#[test]
fn hooks_run_in_their_own_cluster() {
    let (home, edge) = pair();
    let hook = |name: &str, when: &str| at_edge(&map(name)).annotated("helm.sh/hook", when);
    let flags = &format!("--stack s {BIND}");
    home.apply(
        &[
            &map("a"),
            &hook("before", "pre-install"),
            &hook("last", "post-delete"),
        ],
        flags,
    )
    .ok();
    assert!(edge.exists(&map("before")) && !edge.exists(&map("last")));
    home.kstack(&format!("delete --yes {flags}")).ok();
    assert!(
        !edge.exists(&map("before")) && edge.exists(&map("last")) && !home.exists(&map("last"))
    );
}

#[test]
fn what_leads_to_a_cluster_stays_for_as_long_as_it_is_needed() {
    let (home, edge) = pair();
    let (access, remote) = (access_to(&edge), at_edge(&map("a")));
    let hook = at_edge(&map("last"))
        .annotated("helm.sh/hook", "post-delete")
        .ready_when("$.data.open");
    home.apply(&[&access, &remote, &hook], BY_SECRET).ok();
    home.apply(&[&remote, &hook], &format!("{BY_SECRET} --prune"))
        .ok()
        .says(&["kept: it leads to cluster edge"]);

    let mut run = home.start(&format!("delete --yes {BY_SECRET}"));
    run.until("the hook has started", || edge.exists(&hook));
    assert!(home.exists(&access));
    edge.edit(&hook, json!({"data": {"open": "yes"}}));
    run.finish().ok();
    assert!(!home.exists(&access));
}

#[test]
fn what_a_late_cluster_had_already_is_not_taken_for_new() {
    let (home, edge) = pair();
    edge.put(&map("theirs"));
    home.apply(&[&map("h")], BY_SECRET).ok();
    let input = [&*access_to(&edge), &map("h"), &at_edge(&map("theirs"))];

    let plan = home
        .on(&input, &format!("diff {BY_SECRET} -o json"))
        .exits(1)
        .json();
    let reviewed = format!("{BY_SECRET} --expect-plan {}", plan["planId"]);
    edge.assert_no_writes(|| {
        _ = home
            .apply(&input, &reviewed)
            .exits(1)
            .says(&["was reviewed as new"])
    });

    home.remove(input[0]);
    home.apply(&input, BY_SECRET).ok();
    home.kstack(&format!("rollback --to 1 --yes {BY_SECRET}"))
        .ok()
        .says(&["edge:configmap/theirs detached"]);
    assert!(edge.exists(&map("theirs")));
}

#[test]
fn a_cluster_that_answers_late_is_on_the_record_even_if_nothing_is_written_there() {
    let (home, edge) = pair();
    let input = [&*access_to(&edge), &at_edge(&map("a")), &at_edge(&map("b"))];
    home.apply(&input, BY_SECRET).ok();
    home.remove(input[0]);
    home.apply(&input, &format!("{BY_SECRET} --forget-cluster edge"))
        .ok()
        .says(&["forgets 2 members", "edge:configmap/a unchanged"]);
    home.kstack("delete --stack s --yes")
        .exits(1)
        .says(&["cluster edge is not bound"]);

    home.remove(input[0]);
    let pruning = || home.apply(&input[..2], &format!("{BY_SECRET} --prune"));
    pruning()
        .exits(1)
        .says(&["answered only after the start; run this again"])
        .never_says(&["--forget-cluster"]);
    pruning().ok().says(&["edge:configmap/b pruned"]);
}

#[test]
fn a_rollback_keeps_the_only_copy_of_a_moved_secret() {
    let (home, edge) = pair();
    let (token, flags) = (secret("t", "k: value"), &format!("--stack s {BIND}"));
    home.apply(&[&at_edge(&token), &map("h")], flags).ok();
    home.apply(&[&at_edge(&token)], &format!("--stack two {BIND}"))
        .exits(1)
        .says(&["belongs to stack s"]);
    home.apply(&[&token, &map("h")], &format!("{flags} --prune"))
        .ok();
    edge.shell("kubectl delete secrets -l kstack.dev/values-of")
        .ok();
    home.kstack(&format!("rollback --yes {flags}"))
        .ok()
        .says(&["not brought back: edge:secret/t"]);
    assert!(home.exists(&token));
}

#[test]
fn a_delete_hook_in_an_unbound_cluster_stops_the_deletion() {
    let (home, _edge) = pair();
    let backup = at_edge(&map("backup")).annotated("helm.sh/hook", "pre-delete");
    home.apply(&[&map("a"), &backup], &format!("--stack s {BIND}"))
        .ok();
    home.kstack("delete --stack s --yes")
        .exits(1)
        .says(&["cluster edge is not bound"]);
    assert!(home.exists(&map("a")));
    home.kstack(&format!("delete --stack s --yes {BIND}"))
        .ok()
        .says(&["edge:configmap/backup run"]);
}

#[test]
fn stacks_of_one_name_from_two_homes_are_told_apart_in_a_third_cluster() {
    let (first, edge) = pair();
    let second = first.twin_in(Arc::new(Sandbox::start_bare().unwrap().into()));
    second.write("edge.json", edge.kubeconfig(&edge.user));
    let flags = &format!("--stack s --prune {BIND}");
    let (shared, own) = (at_edge(&map("shared")), at_edge(&map("own")));
    first.apply(&[&shared, &map("a")], flags).ok();
    second
        .apply(&[&shared, &own], flags)
        .exits(1)
        .says(&["only with --adopt"]);
    second.apply(&[&own], flags).ok().never_says(&["Warning"]);
    second
        .apply(&[&shared, &own], &format!("{flags} --adopt"))
        .ok();
    first.apply(&[&map("a")], flags).ok();
    assert!(edge.exists(&map("shared")) && edge.exists(&map("own")));
}

#[test]
fn configuration_reaches_the_pods_of_another_cluster() {
    let edge = Case::new();
    let home = edge.twin_in(EDGE.clone());
    home.write("edge.json", edge.kubeconfig(&edge.user));
    let apply = |data: &str| {
        let input = [
            at_edge(&config_map("c", data)),
            at_edge(&consumer("d", "c")),
        ];
        home.apply(&[&input[0], &input[1]], &format!("--stack s {BIND}"))
            .ok()
    };
    apply("k: v");
    apply("k: new").says(&["edge:deployment.apps/d restarted for configmap/c"]);
    edge.settle("d", 1);
    assert!(!reloading::has_stale_pod(&edge, "d"));
}
