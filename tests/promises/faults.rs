//! On a bad network a run ends in the right state, or fails with the cause. It never hangs or claims a false success.

use crate::harness::*;
use std::sync::{Mutex, atomic::Ordering::SeqCst};
use xtask::{
    relay::{Conditions, Relay},
    sandbox::Sandbox,
    server::{Listener, Reply, Request},
};

/// Applies `size` ConfigMaps and a Deployment, prunes half, and checks what is left.
fn apply_and_prune(case: &Case, size: usize) {
    let documents: Vec<_> = std::iter::once(deployment("d", ""))
        .chain((0..size).map(|n| config_map(&format!("m{n}"), &format!("k: {}", "x".repeat(300)))))
        .collect();
    let documents: Vec<_> = documents.iter().map(String::as_str).collect();
    assert_eq!(
        case.apply(&documents, "--stack s")
            .ok()
            .stdout
            .matches(" created")
            .count(),
        size + 1
    );
    case.apply(&documents[..=size / 2], "--stack s --prune")
        .ok();
    assert_eq!(
        case.api
            .list(&case.fill(
                "/api/v1/namespaces/%ns/configmaps?labelSelector=applyset.kubernetes.io/part-of"
            ))
            .len(),
        size / 2
    );
    assert!(case.live(&map("kstack-s"))["metadata"]["annotations"]["kstack.dev/held-by"].is_null());
}

#[test]
fn connections_cut_in_mid_request() {
    let case = Case::new();
    let relay = Relay::start(
        case.sandbox().port,
        Conditions {
            cut_every: Some(15_000),
            ..Default::default()
        },
    );
    case.connect_through(&relay.url);
    apply_and_prune(&case, 300);
    assert!(relay.counters.cuts.load(SeqCst) > 10);
}

#[test]
fn replies_lost_after_the_write_went_through() {
    let case = Case::new();
    let seen = Mutex::new(std::collections::HashSet::new());
    let _proxy = intercept(&case, move |api, request, _| {
        let is_first_try = request.method != "GET"
            && seen
                .lock()
                .unwrap()
                .insert((request.method.clone(), request.target.clone()));
        is_first_try
            .then(|| api.forward(request))
            .map(|_| Reply::HangUp)
    });
    apply_and_prune(&case, 6);
    case.on(&[&map("tried")], "test").ok();
    case.kstack("reload trigger deploy/d").ok();
    assert_eq!(case.rollouts("d"), 2);
}

#[test]
fn too_many_requests_and_passing_server_errors() {
    let case = Case::new();
    let tries = Mutex::new(std::collections::HashMap::new());
    let _proxy = intercept(&case, move |_, request, number| {
        let failures = *tries
            .lock()
            .unwrap()
            .entry(request.target.clone())
            .and_modify(|count| *count += 1)
            .or_insert(0);
        match number {
            20..60 => Some(Reply::new(429, "").with_header("retry-after", "1")),
            _ if number % 4 == 0 && failures < 4 => Some(Reply::new(
                [500, 502, 503, 504][number / 4 % 4],
                "<html>oops</html>",
            )),
            _ => None,
        }
    });
    apply_and_prune(&case, 100);
}

#[test]
fn the_api_server_restarts_during_a_wait() {
    let case = Case::alone(Sandbox::start_bare());
    let gate = map("gate").ready_when("$.data.open");
    let mut run = case.start_on(
        &[
            &gate,
            &map("after").depends_on("/namespaces/%ns/ConfigMap/gate"),
        ],
        "apply --stack s",
    );
    run.await_output("waiting: configmap/gate");
    case.sandbox.write().unwrap().stop_api_server();
    run.await_output("cannot reach");
    case.sandbox.write().unwrap().start_api_server().unwrap();
    case.edit(&gate, json!({"data": {"open": "yes"}}));
    run.finish().ok().says(&["configmap/after created"]);
}

#[test]
fn a_server_that_never_answers_or_is_not_there() {
    let case = Case::new();
    let silent = Listener::start(0, |mut stream| {
        std::io::copy(&mut stream, &mut std::io::sink()).map(drop)
    });
    case.connect_through(&format!("https://127.0.0.1:{}", silent.port));
    case.apply(&[&map("a")], "--request-timeout 1s")
        .exits(1)
        .says(&["did not answer within 1s"]);
    drop(silent);
    case.apply(&[&map("a")], "")
        .exits(1)
        .says(&["cannot reach 127.0.0.1"]);
}

#[test]
fn a_credential_that_expires_during_the_run_is_renewed() {
    let case = Case::new();
    let token = case.sandbox().token(&case.user);
    let _proxy = intercept(&case, move |api, request, number| {
        let is_old = request.header("authorization") == Some("Bearer first");
        let headers = vec![
            ("authorization".into(), format!("Bearer {token}")),
            (
                "content-type".into(),
                request
                    .header("content-type")
                    .unwrap_or("application/json")
                    .into(),
            ),
        ];
        let passed = Request {
            method: request.method.clone(),
            target: request.target.clone(),
            headers,
            body: request.body.clone(),
        };
        Some(if is_old && number > 40 {
            Reply::new(401, "")
        } else {
            api.forward(&passed)
        })
    });
    let mut kubeconfig = parse(&case.read("kubeconfig"));
    kubeconfig["users"][0]["user"] = json!({"exec": {"command": "sh", "args": ["plugin"]}});
    case.write("kubeconfig", kubeconfig);
    case.write("plugin", r#"test -e ran && t=second || t=first; touch ran; echo "{\"status\": {\"token\": \"$t\"}}""#);
    apply_and_prune(&case, 60);
}

#[test]
fn get_create_and_patch_in_one_namespace_are_enough_to_apply_and_wait() {
    let case = Case::new();
    case.become_guest("[{apiGroups: ['', apps], resources: [configmaps, deployments], verbs: [get, create, patch]}]");
    let documents: Vec<_> = (0..15)
        .map(|n| map(&format!("m{n}")))
        .chain([deployment("d", "")])
        .collect();
    for flags in ["", "--stack s", "--stack s"] {
        case.apply(
            &documents.iter().map(String::as_str).collect::<Vec<_>>(),
            flags,
        )
        .ok();
        assert_eq!(
            case.live(&deployment("d", ""))["status"]["readyReplicas"],
            1
        );
    }
    // Polling must go on however long the wait is.
    let mut run = case.start_on(
        &[&deployment("d", "").ready_when("$.metadata.labels.go")],
        "apply",
    );
    let reads = || {
        case.sandbox()
            .audit(&case.guest)
            .iter()
            .filter(|request| request.verb == "get" && request.name == "d")
            .count()
    };
    let before = reads();
    run.until("it has polled for a while", || reads() > before + 10);
    case.edit(
        &deployment("d", ""),
        json!({"metadata": {"labels": {"go": "yes"}}}),
    );
    run.finish().ok();
    case.kstack("apply -f in.yaml --stack s --prune")
        .exits(1)
        .says(&["cannot list ConfigMap"]);
}

#[test]
fn a_priority_level_with_three_seats_slows_an_apply_and_fails_nothing() {
    let case = Case::alone(xtask::sandbox::Sandbox::start_bare());
    case.sandbox()
        .give_three_seats(&case.guest, xtask::sandbox::Shedding::Reject)
        .unwrap();
    case.write("kubeconfig", case.kubeconfig(&case.guest));
    case.apply(&[&maps(200, "k: v")], "--stack s -v 6")
        .ok()
        .says(&["200 created", "429 Too Many Requests"]);
}

#[test]
fn a_watch_that_lags_costs_no_reads() {
    let case = Case::new();
    let gates: Vec<String> = (0..20)
        .map(|at| map(&format!("g{at}")).ready_when("$.data.open"))
        .collect();
    let before = case
        .api
        .get(&case.fill("/api/v1/namespaces/%ns/configmaps"))
        .unwrap()
        .to_string();
    // The list for the shared watch is from before the writes.
    let _proxy = intercept(&case, move |_, request, _| {
        request
            .target
            .contains("configmaps?&limit=500")
            .then(|| Reply::new(200, before.clone()))
    });
    let requests = case.requests_of(|| {
        let mut run = case.start_on(&[&gates.join("\n---\n")], "apply");
        for gate in &gates {
            case.await_live(gate);
            case.edit(gate, json!({"data": {"open": "yes"}}));
        }
        run.finish().ok();
    });
    assert!(
        requests
            .iter()
            .all(|request| request.verb != "get" || request.resource != "configmaps"),
        "{requests:#?}"
    );
}
