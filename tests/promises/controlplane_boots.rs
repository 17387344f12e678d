//! The rendered commands and Secrets start a real control plane. Karmada's own programs are not among those run.

use crate::{controlplane::render, harness::*};
use base64::{Engine, engine::general_purpose::STANDARD};
use std::{collections::BTreeMap, fs};
use xtask::{
    process::{Guarded, free_port},
    programs::{API_SERVER, CONTROLLER_MANAGER, ETCD, Program},
    sandbox::await_start,
};

/// Mounts the pod's Secrets under the desk, and runs its command with only paths, addresses and ports changed.
fn start(
    desk: &Desk,
    objects: &BTreeMap<String, Value>,
    workload: &str,
    program: Program,
    ports: &[(u16, u16)],
    extra: &[String],
) -> Guarded {
    let pod = &objects[workload]["spec"]["template"]["spec"];
    let root = desk.path(program.name).display().to_string();
    let localize = |text: &str| {
        let hosts = regex::Regex::new(r"//[a-z0-9.-]+\.svc\.cluster\.local:").unwrap();
        let text = hosts
            .replace_all(text, "//localhost:")
            .replace("0.0.0.0", "127.0.0.1")
            .replace("$(KARMADA_ETCD_NAME)", "karmada-etcd-0");
        let text = ports.iter().fold(text, |text, (from, to)| {
            text.replace(&format!(":{from}"), &format!(":{to}"))
                .replace(&format!("port={from}"), &format!("port={to}"))
        });
        text.replace("=/", &format!("={root}/"))
    };
    for mount in pod["containers"][0]["volumeMounts"].as_array().unwrap() {
        let volume = pod["volumes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|volume| volume["name"] == mount["name"])
            .unwrap();
        let Some(secret) = volume["secret"]["secretName"].as_str() else {
            continue;
        };
        for (file, content) in objects[&format!("Secret/{secret}")]["data"]
            .as_object()
            .unwrap()
        {
            let text =
                String::from_utf8(STANDARD.decode(content.as_str().unwrap()).unwrap()).unwrap();
            desk.write(
                &format!(
                    "{}{}/{file}",
                    program.name,
                    mount["mountPath"].as_str().unwrap()
                ),
                if file.ends_with(".config") {
                    localize(&text)
                } else {
                    text
                },
            );
        }
    }
    let flags = pod["containers"][0]["command"].as_array().unwrap()[1..]
        .iter()
        .map(|flag| localize(flag.as_str().unwrap()));
    // The sandbox's etcd is too old to know these cipher suites.
    let flags: Vec<String> = flags
        .filter(|flag| !flag.starts_with("--cipher-suites"))
        .chain(extra.iter().cloned())
        .collect();
    Guarded::spawn(
        &program.path().unwrap(),
        &flags,
        &desk.path(&format!("{}.log", program.name)),
    )
    .unwrap()
}

/// The shape of a release's bundle, with one CRD of our own making.
fn write_bundle(desk: &Desk) {
    let crd = widget_crd().replace("%ns.test", "work.karmada.io");
    desk.write("crds/bases/work/widgets.yaml", &crd);
    let conversion = "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://{{name}}.{{namespace}}.svc:443/convert', caBundle: '{{caBundle}}'}}}";
    let header = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.work.karmada.io}";
    desk.write(
        "crds/patches/webhook.yaml",
        format!("{header}\nspec: {{conversion: {conversion}}}"),
    );
    desk.write("crds/kustomization.yaml", "resources: []");
    desk.shell("tar czf crds.tar.gz crds").ok();
}

#[test]
fn it_boots_takes_the_inner_objects_and_does_so_again_after_renewal() {
    let desk = Desk::new();
    let ports = [2379, 2380, 2381, 5443].map(|port| (port, free_port()));
    let flags = format!("--pki-dir pki --apiserver-address 127.0.0.1:{}", ports[3].1);
    let services = regex::Regex::new(r"karmada-[a-z-]+\.karmada-system\.svc").unwrap();
    write_bundle(&desk);
    render(&desk, &flags);
    assert_eq!(
        render(&desk, &format!("{flags} --target karmada --crds crds")),
        render(
            &desk,
            &format!("{flags} --target karmada --crds crds.tar.gz")
        )
    );

    for (round, renewal) in ["", "--renew"].into_iter().enumerate() {
        let objects = render(&desk, &format!("{flags} {renewal}"));
        let admin = STANDARD
            .decode(
                objects["Secret/karmada-admin-config"]["data"]["karmada.config"]
                    .as_str()
                    .unwrap(),
            )
            .unwrap();
        fs::write(desk.path("kubeconfig"), admin).unwrap();
        let peers = format!(
            "--initial-advertise-peer-urls=http://localhost:{}",
            ports[1].1
        );
        let _etcd = start(
            &desk,
            &objects,
            "StatefulSet/karmada-etcd",
            ETCD,
            &ports,
            &[peers],
        );
        let addresses = [
            "--advertise-address=127.0.0.1".into(),
            "--endpoint-reconciler-type=none".into(),
        ];
        let mut server = start(
            &desk,
            &objects,
            "Deployment/karmada-apiserver",
            API_SERVER,
            &ports,
            &addresses,
        );
        await_start(Some(&mut server), &desk.path("kube-apiserver.log"), || {
            desk.shell("kubectl get --raw /readyz").code == Some(0)
        })
        .unwrap();
        let manager = start(
            &desk,
            &objects,
            "Deployment/karmada-kube-controller-manager",
            CONTROLLER_MANAGER,
            &ports,
            &[format!("--secure-port={}", free_port())],
        );

        // Karmada's servers do not run here, and their names must not be looked up, so they are pointed at loopback.
        let inner = desk
            .kstack(&format!(
                "render controlplane {flags} --target karmada --crds crds.tar.gz"
            ))
            .ok()
            .never_says(&["PRIVATE"]);
        let inner = inner.says(&[
            "https://karmada-webhook.karmada-system.svc:443/convert",
            "externalName: karmada-metrics-adapter.karmada-system.svc",
        ]);
        desk.write(
            "inner.yaml",
            services.replace_all(&inner.stdout, "localhost"),
        );
        desk.kstack("apply -f inner.yaml --wait=false").ok();

        // Only the controller manager aggregates roles.
        let role = format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: r{round}}}, rules: [{{apiGroups: [round{round}], resources: [x], verbs: [get]}}]}}"
        );
        desk.on(
            &[&role.with(json!({"metadata": {"labels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}}))],
            "apply",
        )
        .ok();
        eventually("the controller manager acts", || {
            let view = desk.shell("kubectl get clusterrole view -o json");
            view.has("propagationpolicies") && view.has(&format!("round{round}"))
        });
        if round == 0 {
            desk.shell("kubectl create serviceaccount me && kubectl create token me > token")
                .ok();
        }
        let with_token = format!(
            "kubectl --kubeconfig /dev/null -s https://127.0.0.1:{} --certificate-authority pki/ca.crt --token $(cat token)",
            ports[3].1
        );
        desk.shell(&format!("{with_token} auth whoami"))
            .ok()
            .says(&["system:serviceaccount:default:me"]);
        // The lease would keep the next controller manager waiting.
        drop(manager);
        desk.shell("kubectl delete lease -n kube-system kube-controller-manager")
            .ok();
    }
}
