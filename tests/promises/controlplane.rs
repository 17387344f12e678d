//! `render controlplane` gives what the operator would create, and keeps its keys safe.

use crate::harness::*;
use base64::{Engine, engine::general_purpose::STANDARD};
use std::{collections::BTreeMap, fs};

pub fn render(desk: &Desk, flags: &str) -> BTreeMap<String, Value> {
    let items = desk
        .kstack(&format!("render controlplane -o json {flags}"))
        .ok()
        .json()["items"]
        .take();
    by_name(items)
}

fn by_name(items: Value) -> BTreeMap<String, Value> {
    let name = |object: &Value| {
        format!(
            "{}/{}",
            object["kind"].as_str().unwrap(),
            object["metadata"]["name"].as_str().unwrap()
        )
    };
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|object| (name(object), object.clone()))
        .collect()
}

pub fn fixture() -> String {
    format!(
        "-f {}",
        xtask::root().join("fixtures/karmada.yaml").display()
    )
}

fn openssl(desk: &Desk, args: &str) -> Run {
    desk.shell(&format!("openssl {args}")).ok()
}

fn make_ca(desk: &Desk, key: &str) {
    openssl(desk, key);
    openssl(
        desk,
        "req -x509 -key own.key -out own.crt -days 400 -subj /DC=com/DC=example/CN=own -addext basicConstraints=critical,CA:TRUE",
    );
}

/// Removes the differences that are allowed.
fn comparable(node: &mut Value) {
    node.as_array_mut()
        .into_iter()
        .flatten()
        .for_each(comparable);
    let is_secret = node["kind"] == "Secret";
    let Some(map) = node.as_object_mut() else {
        return;
    };
    for (key, value) in map.iter_mut() {
        match key.as_str() {
            "data" if is_secret => value
                .as_object_mut()
                .unwrap()
                .values_mut()
                .for_each(|value| *value = "".into()),
            "app.kubernetes.io/managed-by" if value == "kstack" => {
                *value = "karmada-operator".into()
            }
            _ => comparable(value),
        }
    }
    map.retain(|key, value| {
        key != "ownerReferences"
            && !key.starts_with("config.kubernetes.io/")
            && (*value != json!({}) || key == "emptyDir")
    });
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn with_operator_compat_it_equals_the_operators_output() {
    for name in ["minimal", "seed", "ha", "external-etcd", "nodeport"] {
        let desk = Desk::new();
        make_ca(&desk, "ecparam -genkey -name prime256v1 -out own.key");
        let file = xtask::conformance::path(&format!("karmada/{name}/karmada.yaml"));
        let mut ours = render(
            &desk,
            &format!(
                "-f {} --operator-compat --pki-dir pki --ca-cert own.crt --ca-key own.key",
                file.display()
            ),
        );
        let mut theirs = by_name(
            xtask::conformance::json(&format!("karmada/{name}/expected.json"))["items"].take(),
        );
        assert_eq!(
            Vec::from_iter(ours.keys()),
            Vec::from_iter(theirs.keys()),
            "{name}"
        );
        for (ours, theirs) in ours.values_mut().zip(theirs.values_mut()) {
            comparable(ours);
            comparable(theirs);
            assert_eq!(ours.to_string(), theirs.to_string(), "{name}");
        }
    }
}

#[test]
fn no_program_gets_a_feature_gate_that_it_lacks() {
    let desk = Desk::new();
    let settings = "--set components.karmadaDescheduler={} --set featureGates.Failover=true --set featureGates.PropagateDep=true \
                    --set components.karmadaAPIServer.featureGates.Failover=true";
    let gates = |flags: &str| {
        let run = desk
            .kstack(&format!("render controlplane {settings} -o json {flags}"))
            .ok();
        let of = |suffix: &str| {
            let items = run.json()["items"].as_array().unwrap().clone();
            let workload = items
                .iter()
                .find(|item| {
                    item["kind"] == "Deployment"
                        && item["metadata"]["name"] == format!("karmada-{suffix}")
                })
                .unwrap();
            let command = workload["spec"]["template"]["spec"]["containers"][0]["command"]
                .as_array()
                .unwrap();
            command
                .iter()
                .find_map(|flag| flag.as_str().unwrap().strip_prefix("--feature-gates="))
                .unwrap_or_default()
                .to_owned()
        };
        (["descheduler", "apiserver", "scheduler"].map(of), run)
    };
    let (passed, run) = gates("");
    assert_eq!(passed, ["", "", "Failover=true"]);
    run.says(&[
        "did you mean PropagateDeps?",
        "Failover is unknown to kube-apiserver",
    ])
    .never_says(&["unknown to karmada-descheduler"]);
    let (passed, run) = gates("--operator-compat");
    assert_eq!(passed[0], "Failover=true,PropagateDep=true");
    run.says(&["Failover is unknown to karmada-descheduler", "will crash"]);
}

#[test]
fn by_default_the_fields_that_the_operator_ignores_take_effect() {
    let desk = Desk::new();
    let settings = [
        "privateRegistry.registry=mirror.test/k",
        "hostCluster.networking.dnsDomain=corp.test",
        "featureGates.A=true",
        "components.karmadaScheduler.featureGates.B=false",
        "components.kubeControllerManager.controllers=[namespace]",
        "components.karmadaAggregatedAPIServer.certSANs=[agg.test]",
        "components.etcd.local.peerCertSANs=[peer.test]",
    ];
    let flags = settings
        .map(|setting| format!("--set '{setting}'"))
        .join(" ");
    let effects = [
        "mirror.test/k/karmada-scheduler:v9",
        "mirror.test/k/etcd:",
        "svc.corp.test:2379",
        "--feature-gates=A=true,B=false",
        "--controllers=namespace\n",
    ];
    desk.kstack(&format!(
        "render controlplane {flags} --karmada-version v9 --pki-dir new"
    ))
    .ok()
    .says(&effects)
    .never_says(&["cluster.local"]);
    desk.kstack(&format!(
        "render controlplane {flags} --karmada-version v9 --pki-dir old --operator-compat"
    ))
    .ok()
    .never_says(&effects);
    for (file, name) in [
        ("karmada", "agg.test"),
        ("etcd-server", "peer.test"),
        ("apiserver", "svc.corp.test"),
    ] {
        openssl(&desk, &format!("x509 -text -in new/{file}.crt")).says(&[name]);
        openssl(&desk, &format!("x509 -text -in old/{file}.crt")).never_says(&[name]);
    }
}

#[test]
fn what_would_break_later_is_refused_with_its_path() {
    let desk = Desk::new();
    let run = desk.kstack("render controlplane --name 1st --pki-dir pki");
    assert_eq!(run.exits(1).says(&["metadata.name: "]).stdout, "");
    desk.kstack("render controlplane --set metadata.namspace=x")
        .exits(1)
        .says(&["did you mean namespace?"]);
    assert!(!desk.path("pki").exists());
}

#[test]
fn keys_are_printed_only_when_asked_for_and_output_can_be_narrowed() {
    let desk = Desk::new();
    desk.kstack("render controlplane")
        .ok()
        .says(&["--pki-dir"])
        .never_says(&["kind: Secret"]);
    let chosen = render(&desk, "--name x -n y --component webhook --pki-dir pki");
    let expected = [
        "Deployment/x-karmada-webhook",
        "Namespace/y",
        "Secret/x-karmada-webhook-cert",
        "Secret/x-karmada-webhook-config",
        "Service/x-karmada-webhook",
    ];
    assert_eq!(Vec::from_iter(chosen.keys()), expected);
    desk.kstack("render controlplane --component search")
        .exits(1)
        .says(&["spec.components.karmadaSearch"]);
    desk.kstack("render controlplane --pki-dir pki --output-dir out")
        .ok();
    assert_eq!(
        desk.shell("kubectl kustomize out")
            .ok()
            .stdout
            .matches("\nkind: ")
            .count(),
        render(&desk, "--pki-dir pki").len()
    );
    desk.kstack("graph -f out").ok();
}

#[test]
fn a_pki_is_made_once_and_only_its_leaves_are_ever_reissued() {
    let desk = Desk::new();
    let files = || {
        fs::read_dir(desk.path("pki"))
            .unwrap()
            .map(|file| file.unwrap())
            .map(|file| (file.file_name(), fs::read(file.path()).unwrap()))
    };
    let changed_by = |flags: &str| {
        let before: BTreeMap<_, _> = files().collect();
        render(&desk, &format!("--pki-dir pki {flags}"));
        let changed: std::collections::BTreeSet<_> = files()
            .filter(|(name, bytes)| before[name] != *bytes)
            .map(|(name, _)| name.into_string().unwrap())
            .collect();
        Vec::from_iter(changed).join(" ")
    };
    assert_eq!(
        desk.kstack("render controlplane --pki-dir pki").ok().stdout,
        desk.kstack("render controlplane --pki-dir pki").ok().stdout
    );
    assert_eq!(desk.shell("find pki -type f ! -perm 600").ok().stdout, "");
    assert_eq!(
        desk.read("pki/pki.json"),
        "{\"formatVersion\":1,\"isCustomCa\":false}\n"
    );
    assert_eq!(
        changed_by("--set 'components.etcd.local.serverCertSANs=[e.test]'"),
        "etcd-server.crt"
    );
    assert_eq!(changed_by("--target karmada"), "");
    assert_eq!(
        changed_by("--renew"),
        "admin.crt admin.kubeconfig apiserver.crt etcd-client.crt etcd-server.crt front-proxy-client.crt karmada.config karmada.crt"
    );

    let secrets = render(&desk, "--pki-dir pki --apiserver-address out.test:443");
    let config = |name: &str| {
        String::from_utf8(
            STANDARD
                .decode(secrets[name]["data"]["karmada.config"].as_str().unwrap())
                .unwrap(),
        )
        .unwrap()
    };
    assert!(config("Secret/karmada-admin-config").contains("https://out.test:443"));
    assert!(
        config("Secret/karmada-scheduler-config")
            .contains("https://karmada-apiserver.karmada-system.svc.cluster.local:5443")
    );
    openssl(
        &desk,
        "verify -CAfile pki/ca.crt -verify_hostname out.test -purpose sslserver pki/apiserver.crt",
    );
    desk.kstack(
        "render controlplane --pki-dir pki --renew --set customCertificate.leafCertValidityDays=5",
    )
    .ok()
    .says(&["apiserver.crt expires within 5 days"]);

    for damage in [
        "rm ca.key",
        "rm pki.json",
        "rm *.crt *.key pki.json",
        "echo > etcd-client.crt",
        "cp admin.key karmada.key",
        "cp etcd-ca.crt ca.crt; cp etcd-ca.key ca.key",
    ] {
        let before = desk
            .shell(&format!(
                "rm -rf bad; cp -r pki bad; cd bad; {damage}; cat *"
            ))
            .ok()
            .stdout;
        assert_eq!(
            desk.kstack("render controlplane --pki-dir bad --renew")
                .exits(1)
                .says(&["damaged or incomplete"])
                .stdout,
            ""
        );
        assert_eq!(desk.shell("cat bad/*").stdout, before);
    }
}

#[test]
fn the_users_ca_signs_in_any_common_form_and_is_never_swapped() {
    let keys = [
        "genrsa -traditional -out own.key 2048",
        "genrsa -out own.key 2048",
        "ecparam -genkey -name secp384r1 -out own.key",
    ];
    for key in keys {
        let desk = Desk::new();
        let named = "--pki-dir pki --set customCertificate.apiServerCACert.name=own";
        make_ca(&desk, key);
        desk.kstack(&format!("render controlplane {named}"))
            .exits(1)
            .says(&["--ca-cert and --ca-key"]);
        render(
            &desk,
            &format!("{named} --ca-cert own.crt --ca-key own.key"),
        );
        render(&desk, named);
        assert_eq!(desk.read("pki/ca.key"), desk.read("own.key"));
        openssl(
            &desk,
            "verify -CAfile own.crt pki/apiserver.crt pki/admin.crt",
        );
        make_ca(&desk, key);
        desk.kstack(&format!(
            "render controlplane {named} --ca-cert own.crt --ca-key own.key"
        ))
        .exits(1)
        .says(&["never replaced"]);
        desk.kstack("render controlplane --ca-cert own.crt --ca-key pki/ca.key")
            .exits(1)
            .says(&["not the certificate's"]);
    }
}

#[test]
fn the_host_objects_pass_strict_validation_and_start_in_order() {
    let case = Case::new();
    let render = format!(
        "kubectl kstack render controlplane {} -n %ns --pki-dir pki --set components.karmadaAPIServer.serviceType=ClusterIP",
        fixture()
    );
    case.shell(&format!(
        "{render} | kubectl kstack apply -f - --stack karmada"
    ))
    .ok();
    case.assert_order(
        "patch",
        &[
            "secrets/fleet-karmada-etcd-cert",
            "statefulsets/fleet-karmada-etcd",
            "deployments/fleet-karmada-apiserver",
            "deployments/fleet-karmada-search",
        ],
    );
    case.assert_no_writes(|| {
        _ = case
            .shell(&format!(
                "{render} | kubectl kstack apply -f - --stack karmada"
            ))
            .ok()
    });
    case.shell(&format!("{render} | kubectl apply --validate=strict -f -"))
        .ok();
}

/// A limit on the size of files stands in for the disk: the certificates fit, and the kubeconfigs do not.
#[test]
fn a_full_disk_leaves_no_partial_pki() {
    let desk = Desk::new();
    let line = format!(
        "kubectl-kstack render controlplane {} --pki-dir pki > /dev/null",
        fixture()
    );
    desk.shell(&format!("trap '' XFSZ; ulimit -f 3; {line}"))
        .exits(1)
        .says(&["cannot write"]);
    assert_eq!(fs::read_dir(desk.path("pki")).unwrap().count(), 0);
    desk.shell(&line).ok();
}

#[test]
fn a_render_that_fails_leaves_the_pki_alone_and_the_folder_remembers_its_address() {
    let desk = Desk::new();
    render(&desk, "--pki-dir pki --apiserver-address out.test");
    let before = desk.read("pki/apiserver.crt");
    desk.write("empty/notes.txt", "");
    desk.kstack("render controlplane --pki-dir pki --target all --crds empty")
        .exits(1);
    assert_eq!(desk.read("pki/apiserver.crt"), before);
    // The second is a folder that has the address in its kubeconfig alone.
    for index in [desk.read("pki/pki.json"), r#"{"formatVersion":1}"#.into()] {
        desk.write("pki/pki.json", index);
        render(&desk, "--pki-dir pki");
        assert_eq!(desk.read("pki/apiserver.crt"), before);
        assert!(desk.read("pki/admin.kubeconfig").contains("out.test"));
    }
    desk.kstack("render controlplane --pki-dir pki --apiserver-address none")
        .ok()
        .says(&["no longer name out.test"]);
    render(&desk, "--pki-dir pki");
    assert!(!desk.read("pki/admin.kubeconfig").contains("out.test"));

    desk.kstack("render controlplane --pki-dir pik --target karmada")
        .exits(1)
        .says(&["pik holds no PKI"]);
    assert!(!desk.path("pik").exists());
}
