//! Which server and namespace the files, the flags and a pod select.

use super::lab::{Lab, TOKEN, wrapped};
use crate::harness::json;

#[test]
fn an_empty_field_or_flag_is_not_set() {
    let lab = Lab::new();
    let cluster = json!({"certificate-authority-data": "", "proxy-url": "", "tls-server-name": ""});
    let user = json!({
        "token": "usual", "tokenFile": "", "username": "", "password": "", "as": "", "as-uid": "", "as-groups": [],
        "client-certificate": "", "client-certificate-data": "", "client-key": "", "client-key-data": "", "exec": null,
    });
    lab.row()
        .cluster(cluster)
        .user(user)
        .context(json!({"namespace": ""}))
        .gives(&[TOKEN]);
    let names = "kubeconfig context cluster user namespace server token as as-uid certificate-authority \
                 client-certificate client-key tls-server-name username password request-timeout cache-dir";
    let flags: String = names
        .split(' ')
        .map(|name| format!(" --{name} ''"))
        .collect();
    lab.row()
        .cluster(json!({"tls-server-name": "inner.test"}))
        .context(json!({"namespace": "own"}))
        .flags(&flags)
        .gives(&[TOKEN, "named inner.test", "namespace own"]);
}

#[test]
fn files_merge_by_whole_entries() {
    let lab = Lab::new();
    lab.write(
        "unset",
        "current-context: \"\"\nclusters: null\nusers: []\npreferences: {}\n",
    );
    lab.write("empty", "");
    lab.write(
        "sub/first",
        "users: [{name: main, user: {tokenFile: token}}]\n---\n",
    );
    lab.write("sub/token", "beside-its-file\n");
    lab.write("typo", "current-context: typo");
    lab.write("twice", "users: [{name: a, user: {}}, {name: a, user: {}}]");
    let row = |files: &str| lab.row().env(&format!("KUBECONFIG={files}"));
    row("unset:empty::absent:kubeconfig:typo").gives(&[TOKEN]);
    row("sub/first:kubeconfig").gives(&["Bearer beside-its-file"]);
    row("kubeconfig:sub/first").gives(&[TOKEN]);
    row("typo:kubeconfig").is_refused("\"typo\" does not exist");
    row("typo:kubeconfig")
        .flags("--context main")
        .gives(&[TOKEN]);
    row("typo").flags("--kubeconfig kubeconfig").gives(&[TOKEN]);
    row("kubeconfig:twice").is_refused("twice");
    row("empty").gives(&["in clear text", "under /default"]);
    for flag in ["--context", "--cluster", "--user"] {
        lab.row()
            .flags(&format!("{flag} typo"))
            .is_refused("\"typo\" does not exist");
    }
}

#[test]
fn the_cluster_is_read_as_kubectl_reads_it() {
    let lab = Lab::new();
    let data = wrapped(&lab.desk.read("ca.crt"));
    for data in [data.clone(), data.replace('\n', "\r\n")] {
        lab.row()
            .cluster(json!({"certificate-authority": "", "certificate-authority-data": data}))
            .gives(&[TOKEN]);
    }
    lab.row()
        .cluster(json!({"certificate-authority-data": data}))
        .is_refused("exclude each other");
    lab.row()
        .flags("--certificate-authority in.yaml")
        .is_refused("no certificate");
    lab.row()
        .server("https://127.0.0.1:%secure/k8s/c-1/")
        .gives(&[TOKEN, "under /k8s/c-1"]);
    let named = |name: &str| lab.row().cluster(json!({"tls-server-name": name}));
    named("inner.test").gives(&[TOKEN, "named inner.test"]);
    named("wrong.test")
        .flags("-s https://127.0.0.1:%secure")
        .gives(&[TOKEN]);
    named("wrong.test")
        .flags("-s https://127.0.0.1:%secure --tls-server-name inner.test")
        .gives(&[TOKEN, "named inner.test"]);
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_pod_gives_what_nothing_else_does_with_own_mounts() {
    const MOUNT: &str = "mount -t tmpfs none /var/run && mkdir -p /var/run/secrets/kubernetes.io \
                         && cp -r account /var/run/secrets/kubernetes.io/serviceaccount";
    const ACCOUNT: &str = "Bearer account";
    let lab = Lab::new();
    lab.row().env("POD_NAMESPACE=not-in-a-pod").gives(&[TOKEN]);
    lab.write("account/token", "account\n");
    lab.write("account/namespace", "pods\n");
    lab.write("account/ca.crt", lab.desk.read("ca.crt"));
    let pod = || {
        lab.row()
            .mounting(MOUNT)
            .env("KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=%secure")
    };
    pod().gives(&[TOKEN, "namespace pods"]);
    pod()
        .env("POD_NAMESPACE=told")
        .gives(&[TOKEN, "namespace told"]);
    pod()
        .context(json!({"namespace": "default"}))
        .env("POD_NAMESPACE=told")
        .gives(&[TOKEN]);
    pod()
        .context(json!({"cluster": null, "namespace": "own"}))
        .gives(&[ACCOUNT, "namespace own"]);

    let bare = || pod().env("KUBECONFIG=absent");
    bare().gives(&[ACCOUNT, "namespace pods"]);
    bare()
        .env("POD_NAMESPACE=told")
        .gives(&[ACCOUNT, "namespace told"]);
    bare()
        .env("POD_NAMESPACE=told")
        .flags("-n flag")
        .gives(&[ACCOUNT, "namespace flag"]);
    bare()
        .flags("--token flag")
        .gives(&["Bearer flag", "namespace pods"]);
    bare()
        .flags("-s http://127.0.0.1:%plain")
        .gives(&["in clear text", "namespace pods"]);
    bare().flags("--context typo").is_refused("does not exist");
    std::fs::remove_file(lab.desk.path("account/namespace")).unwrap();
    bare().gives(&[ACCOUNT]);
}
