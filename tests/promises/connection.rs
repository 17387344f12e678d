//! kstack connects wherever and however kubectl does.

use crate::harness::*;
use std::{
    io::{BufReader, Write},
    sync::{Arc, Mutex},
};
use xtask::{
    relay,
    sandbox::Sandbox,
    server::{Identity, Listener, Reply, Server, read_request},
};

fn with_user(case: &Case, user: Value) {
    let mut kubeconfig = case.kubeconfig(&case.user);
    kubeconfig["users"][0]["user"] = user;
    case.write("kubeconfig", kubeconfig);
}

#[test]
fn kubeconfigs_merge_with_the_first_winning_and_missing_files_skipped() {
    let case = Case::new();
    let mut second = case.kubeconfig(&case.user);
    case.write(
        "first",
        json!({"current-context": "sandbox", "contexts": second["contexts"]}),
    );
    second["contexts"][0]["context"]["namespace"] = "loses".into();
    case.write("second", second);
    case.write("in.yaml", map("a"));
    case.shell("KUBECONFIG=absent:first:second kubectl kstack apply -f in.yaml")
        .ok();
    assert!(case.exists(&map("a")));
    case.kstack("apply -f in.yaml --context typo")
        .exits(1)
        .says(&["context \"typo\" does not exist"]);
    case.kstack("apply -f in.yaml --kubeconfig absent")
        .exits(1)
        .says(&["absent"]);
}

#[test]
fn flags_alone_are_enough_and_the_token_is_never_logged() {
    let case = Case::new();
    let (url, token, ca) = (
        case.sandbox().url(),
        case.sandbox().token(&case.user),
        case.sandbox().dir().join("server.crt"),
    );
    std::fs::remove_file(case.path("kubeconfig")).unwrap();
    let flags = format!("-n %ns -s {url} --token {token} -v=9");
    case.apply(&[&map("a")], "")
        .exits(1)
        .says(&["no cluster is configured"]);
    case.apply(
        &[&map("a")],
        &format!("{flags} --certificate-authority {}", ca.display()),
    )
    .ok()
    .says(&["PATCH /api/v1"])
    .never_says(&[&token]);
    case.apply(
        &[&map("a")],
        &format!("{flags} --insecure-skip-tls-verify --disable-compression --request-timeout 50"),
    )
    .ok();
    let wrong_name = format!(
        "{flags} --certificate-authority {} --tls-server-name other",
        ca.display()
    );
    case.apply(&[&map("a")], &wrong_name)
        .exits(1)
        .says(&["certificate"]);
}

#[test]
fn impersonation_reaches_the_server() {
    let case = Case::new();
    case.apply(&[&map("a")], "--as nobody")
        .exits(1)
        .says(&["User \"nobody\" cannot get"]);
    case.apply(
        &[&map("a")],
        "--as nobody --as-group x --as-group system:masters --as-uid 7",
    )
    .ok();
    case.apply(&[&map("a")], "--as-group x")
        .exits(1)
        .says(&["need --as"]);
}

#[test]
fn an_exec_plugin_runs_once_and_again_when_its_token_is_refused() {
    let case = Case::new();
    let reply = |token: &str| json!({"kind": "ExecCredential", "status": {"token": token}});
    let good = reply(&case.sandbox().token(&case.user));
    case.write(
        "plugin",
        format!(
            "echo run >> runs; if rm expired 2>/dev/null; then echo '{}'; else echo '{good}'; fi",
            reply("old")
        ),
    );
    with_user(
        &case,
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["plugin"]}}),
    );
    case.apply(&[&map("a"), &map("b")], "").ok();
    assert_eq!(case.read("runs").lines().count(), 1);
    case.write("expired", "");
    case.apply(&[&map("c")], "").ok();
    assert_eq!(case.read("runs").lines().count(), 3);
    with_user(
        &case,
        json!({"exec": {"command": "absent-plugin", "installHint": "Install it with care."}}),
    );
    case.apply(&[&map("a")], "")
        .exits(1)
        .says(&["absent-plugin", "Install it with care."]);
}

/// The issuer is a stand-in, and the token that it hands out is a service account's.
#[test]
fn an_expired_oidc_token_is_refreshed() {
    let case = Case::new();
    case.shell("kubectl create serviceaccount me && kubectl create rolebinding me --clusterrole cluster-admin --serviceaccount %ns:me").ok();
    let token = case
        .shell("kubectl create token me")
        .ok()
        .stdout
        .trim()
        .to_owned();
    let (identity, port) = (Identity::generate(), xtask::process::free_port());
    let issuer = Server::https(port, &identity, move |request| {
        match request.method.as_str() {
            "GET" => Reply::new(
                200,
                json!({"token_endpoint": format!("https://127.0.0.1:{port}/token")}).to_string(),
            ),
            _ => Reply::new(200, json!({"id_token": token}).to_string()),
        }
    });
    case.write("issuer.crt", identity.certificate.pem());
    let config = json!({
        "id-token": "e30.eyJleHAiOjF9.x", "refresh-token": "r", "client-id": "c", "client-secret": "s", "idp-issuer-url": issuer.url,
    });
    with_user(
        &case,
        json!({"auth-provider": {"name": "oidc", "config": config}}),
    );
    case.write("in.yaml", map("a"));
    case.shell("SSL_CERT_FILE=issuer.crt kubectl kstack apply -f in.yaml")
        .ok();
}

#[test]
fn a_proxy_is_used_with_its_login() {
    let case = Case::new();
    let (port, logins) = (case.sandbox().port, Arc::new(Mutex::new(Vec::new())));
    let seen = logins.clone();
    let proxy = Listener::start(0, move |mut client| {
        let request = read_request(&mut BufReader::new(&client))?.unwrap();
        seen.lock()
            .unwrap()
            .push(request.header("proxy-authorization").map(String::from));
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        relay::join(&client, port)
    });
    case.write("in.yaml", map("a"));
    case.shell(&format!(
        "HTTPS_PROXY=http://127.0.0.1:{} kubectl kstack apply -f in.yaml",
        proxy.port
    ))
    .ok();
    assert!(
        logins.lock().unwrap().is_empty(),
        "loopback is exempt from the environment's proxy"
    );
    let mut kubeconfig = case.kubeconfig(&case.user);
    kubeconfig["clusters"][0]["cluster"]["proxy-url"] =
        format!("http://me:p%40ss@127.0.0.1:{}", proxy.port).into();
    case.write("kubeconfig", kubeconfig);
    case.kstack("apply -f in.yaml").ok();
    assert_eq!(
        logins.lock().unwrap()[0].as_deref(),
        Some("Basic bWU6cEBzcw==")
    );
}

#[test]
#[ignore = "needs mount namespaces"]
fn in_a_pod_the_service_account_is_used_with_own_mounts() {
    let case = Case::new();
    // The files have a fixed path, so they are mounted where only this one command sees them.
    case.write("account/token", case.sandbox().token(&case.user));
    case.write("account/namespace", "%ns");
    case.write(
        "account/ca.crt",
        std::fs::read_to_string(case.sandbox().dir().join("server.crt")).unwrap(),
    );
    case.write("in.yaml", map("a"));
    let run = |flags: &str| {
        let folder = "/var/run/secrets/kubernetes.io";
        let inside = format!(
            "mount -t tmpfs none /var/run && mkdir -p {folder} && cp -r account {folder}/serviceaccount && kubectl-kstack apply -f in.yaml {flags}"
        );
        case.shell(&format!(
            "KUBECONFIG= KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT={} unshare -rm sh -c '{inside}'",
            case.sandbox().port
        ))
    };
    run("--context typo").exits(1);
    assert!(!case.exists(&map("a")));
    run("").ok();
    assert!(case.exists(&map("a")));
}

#[test]
fn a_servers_warning_is_printed_once() {
    let case = Case::new();
    let old = |name: &str| {
        workload(
            "CronJob",
            name,
            "",
            "nodeSelector: {beta.kubernetes.io/os: linux}",
        )
    };
    let run = case.apply(&[&old("a"), &old("b")], "").ok();
    assert_eq!(
        run.stderr
            .matches("nodeSelector[beta.kubernetes.io/os]: deprecated")
            .count(),
        1,
        "{run}"
    );
    case.apply(&[&old("c")], "--warnings-as-errors").exits(1);
}

#[test]
fn a_broken_api_service_stops_only_what_needs_it_and_is_never_taken_for_empty() {
    let case = Case::alone(Sandbox::start_bare());
    case.install(&widget_crd());
    case.apply(&[&map("a"), &map("b"), &widget("w", "")], "--stack s")
        .ok();
    let service =
        "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.%ns.test}}";
    let broken = json!({"spec": {"service": {"namespace": "default", "name": "absent"}, "insecureSkipTLSVerify": true}});
    case.edit(service, merged_with_manual_label(broken));
    eventually("the group is stale", || {
        case.apply(&[&widget("w", "")], "--dry-run=client")
            .has("registered but not answering")
    });

    case.apply(&[&map("a")], "--stack s --prune")
        .exits(1)
        .says(&["configmap/b pruned", "may remain", "%ns.test"]);
    let kinds = &case.live(&map("kstack-s"))["metadata"]["annotations"]["applyset.kubernetes.io/contains-group-kinds"];
    assert!(kinds.as_str().unwrap().contains("Widget"), "{kinds}");
    case.apply(&[&map("c")], "").ok();
}

/// The API server would put an APIService of its own making right again.
fn merged_with_manual_label(mut patch: Value) -> Value {
    patch["metadata"] = json!({"labels": {"kube-aggregator.kubernetes.io/automanaged": null}});
    patch
}

#[test]
fn a_kuberc_decides_whether_a_credential_plugin_runs() {
    let case = Case::new();
    let mut kubeconfig = case.kubeconfig(&case.user);
    let version = "client.authentication.k8s.io/v1";
    case.write(
        "reply",
        json!({"apiVersion": version, "status": kubeconfig["users"][0]["user"]}),
    );
    let exec =
        json!({"apiVersion": version, "command": "sh", "args": ["-c", "touch ran; cat reply"]});
    kubeconfig["users"][0]["user"] = json!({"exec": exec});
    case.write("kubeconfig", kubeconfig);
    case.write(".kube/kuberc", "credentialPluginPolicy: DenyAll");
    case.write(
        "listed",
        "{credentialPluginPolicy: Allowlist, credentialPluginAllowlist: [{command: sh}]}",
    );
    case.kstack("status")
        .exits(1)
        .says(&["the credential plugin sh was not run", "DenyAll"]);
    case.shell("KUBERC=absent kubectl-kstack status")
        .exits(1)
        .says(&["kuberc absent"]);
    assert!(!case.path("ran").exists());
    case.kstack("status --kuberc listed").ok();
    case.shell("KUBERC=off kubectl-kstack status").ok();
}

#[test]
fn hundreds_of_watches_need_few_open_files() {
    let case = Case::new();
    let names = Vec::from_iter((0..30).map(|number| format!("%ns-{number}")));
    let line = format!(
        "ulimit -n 64; exec kubectl-kstack reload watch --namespaces {}",
        names.join(",")
    );
    let mut run = case.start_shell(&line);
    run.until("all its watches are open", || {
        case.audit()
            .iter()
            .filter(|request| request.verb == "watch")
            .count()
            >= 6 * names.len()
    });
    run.await_output(" watching ")
        .so_far()
        .never_says(&["Too many open files"]);
}
