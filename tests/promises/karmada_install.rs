//! `render controlplane --target all` through one apply. The shared sandbox is the host and the member, and a second one
//! stands in for the Karmada API server. Nothing aggregated runs there, so a CRD serves the Cluster kind.

use crate::harness::*;
use std::sync::Arc;
use xtask::sandbox::Sandbox;

const FLAGS: &str = "--stack karmada --bind karmada=kubeconfig:karmada.json";
const MEMBER: &str = "--member home=https://host.test:6443";

fn definition(group: &str, kind: &str, plural: &str) -> String {
    let spec =
        json!({"group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural}});
    let crd =
        widget_crd().with(json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec}));
    crd.replace("\"v1\"", "\"v1alpha1\"")
}

fn write_crds(desk: &Desk) {
    for (group, kind, plural) in [
        (
            "policy.karmada.io",
            "PropagationPolicy",
            "propagationpolicies",
        ),
        (
            "work.karmada.io",
            "ClusterResourceBinding",
            "clusterresourcebindings",
        ),
        ("work.karmada.io", "Work", "works"),
    ] {
        desk.write(
            &format!("crds/{plural}.yaml"),
            definition(group, kind, plural),
        );
    }
}

fn render(desk: &Desk, flags: &str) -> Run {
    desk.kstack(&format!("render controlplane -n %ns-plane --pki-dir pki --apiserver-address 127.0.0.1 --target all --crds crds {flags}"))
}

/// Writes `all.json`, without the APIServices and the references to them.
fn render_without_api_services(desk: &Desk, flags: &str) {
    let mut list = render(desk, &format!("{flags} -o json")).ok().json();
    let items = list["items"].as_array_mut().unwrap();
    items.retain(|item| item["kind"] != "APIService");
    for item in items {
        if let Some(references) =
            item.pointer_mut("/metadata/annotations/config.kubernetes.io~1depends-on")
        {
            let kept: Vec<&str> = references
                .as_str()
                .unwrap()
                .split(',')
                .filter(|one| !one.contains("/APIService/"))
                .collect();
            *references = kept.join(",").into();
        }
    }
    desk.write("all.json", list);
}

#[track_caller]
fn assert_in_order(run: &Run, names: &[&str]) {
    let places: Vec<_> = names
        .iter()
        .map(|name| run.stdout.find(&format!("{name} ")))
        .collect();
    assert!(
        places.iter().all(Option::is_some) && places.is_sorted(),
        "wanted {names:?}: {run}"
    );
}

#[test]
fn one_apply_installs_and_joins_and_a_delete_keeps_the_controllers_for_the_finalizers() {
    let host = Case::new();
    let karmada = host.twin_in(Arc::new(Sandbox::start().unwrap().into()));
    host.write("karmada.json", karmada.kubeconfig(&karmada.user));
    karmada.install(&definition("cluster.karmada.io", "Cluster", "clusters"));
    let clusters = "/apis/cluster.karmada.io/v1alpha1/clusters";
    let _controller = karmada.api.control(clusters, |api, cluster| {
        api.set_status(
            cluster,
            json!({"conditions": [{"type": "Ready", "status": "True"}]}),
        )
        .map(drop)
    });
    write_crds(&host);
    let apply = || {
        host.kstack(&format!("apply -f all.json --prune {FLAGS}"))
            .ok()
    };
    let (controller, cluster) = (
        "deployment.apps/karmada-controller-manager",
        "karmada:cluster.cluster.karmada.io/home",
    );
    let (policies, works) = (
        "/propagationpolicies.policy.karmada.io",
        "/works.work.karmada.io",
    );

    render_without_api_services(&host, MEMBER);
    let installed = apply().says(&["all ready"]);
    assert_in_order(
        &installed,
        &[
            "deployment.apps/karmada-apiserver",
            works,
            controller,
            cluster,
        ],
    );
    let token = |case: &Case, name: &str| {
        case.live(&secret(name, "").within("karmada-cluster"))["data"].clone()
    };
    let (made, carried) = (token(&host, "karmada-home"), token(&karmada, "home"));
    assert_eq!(
        carried,
        json!({"token": made["token"], "caBundle": made["ca.crt"]})
    );
    assert_eq!(
        token(&karmada, "home-impersonator")["token"],
        token(&host, "karmada-impersonator")["token"]
    );
    installed.never_says(&[made["token"].as_str().unwrap()]);
    assert_eq!(
        karmada.api.list(clusters)[0]["spec"]["id"],
        host.live(&namespace("kube-system"))["metadata"]["uid"]
    );
    host.assert_no_writes(|| karmada.assert_no_writes(|| _ = apply()));

    // Someone's policy stops the deletion while the member still has its workloads.
    let policy = json!({"apiVersion": "policy.karmada.io/v1alpha1", "kind": "PropagationPolicy", "metadata": {"name": "p"}});
    karmada.api.apply("someone", &policy).unwrap();
    host.kstack(&format!("delete --yes {FLAGS}"))
        .exits(1)
        .says(&["from outside the stack"])
        .never_says(&[" deleted"]);

    let lease = "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader, namespace: karmada-system}}";
    karmada.put(lease);
    karmada
        .api
        .delete(&xtask::sandbox::Api::path_of(&policy))
        .unwrap();
    let deleted = host
        .kstack(&format!("delete --yes --wait=false {FLAGS}"))
        .ok();
    let last = [
        "deployment.apps/karmada-kube-controller-manager",
        "deployment.apps/karmada-apiserver",
        "statefulset.apps/karmada-etcd",
    ];
    assert_in_order(
        &deleted,
        &[
            &[
                policies,
                cluster,
                works,
                controller,
                "karmada:namespace/karmada-system",
            ],
            &last[..],
        ]
        .concat(),
    );
    assert_in_order(
        &deleted,
        &[
            cluster,
            "clusterrolebinding.rbac.authorization.k8s.io/karmada-controller-manager:karmada-home",
        ],
    );
}

#[test]
fn the_whole_install_has_an_order_and_its_flags_are_checked() {
    let desk = Desk::new();
    write_crds(&desk);
    let optional = "--set components.karmadaSearch={} --set components.karmadaDescheduler={}";
    desk.write(
        "all.yaml",
        render(
            &desk,
            &format!("{optional} --member edge=https://edge.test"),
        )
        .ok()
        .stdout,
    );
    desk.kstack("graph -f all.yaml").ok().says(&[
        "edge:secret/karmada-edge",
        "karmada:cluster.cluster.karmada.io/edge",
    ]);
    for (flags, why) in [
        ("--member edge", "expected NAME=URL"),
        ("--member edge=edge.test:6443", "https://"),
        ("--member karmada=https://a.test", "choose another"),
        (
            "--member a=https://a.test --member a=https://b.test",
            "given twice",
        ),
        ("--output-dir out", "cannot tell clusters apart"),
    ] {
        render(&desk, flags).exits(1).says(&[why]);
    }
    let balanced = "--set components.karmadaAPIServer.serviceType=LoadBalancer";
    let without_address = |flags: &str| {
        desk.kstack(&format!(
            "render controlplane --pki-dir pki --target all --crds crds --apiserver-address none {flags}"
        ))
        .ok()
    };
    without_address("").says(&["works only inside the host cluster"]);
    without_address(balanced)
        .says(&["kstack.dev/ready-when: $.status.loadBalancer"])
        .never_says(&["works only inside"]);
}
