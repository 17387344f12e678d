//! From a `Karmada` resource to the host's objects.

use super::{KARMADA_VERSION, Overrides, host, load, plane::Plane};
use crate::{
    manifest::{ValidationErrors, yaml},
    testing::{assert_snapshot, stacks::manifests},
};

fn plane(name: &str, spec: &str) -> anyhow::Result<Plane> {
    let resource = format!(
        "{{apiVersion: operator.karmada.io/v1alpha1, kind: Karmada, metadata: {{name: '{name}'}}, spec: {spec}}}"
    );
    let overrides = Overrides {
        name: None,
        namespace: None,
        assignments: &[],
        karmada_version: KARMADA_VERSION,
        is_compatible: false,
    };
    Ok(load(manifests(&resource).pop(), &overrides)?.0)
}

fn refusal(name: &str, spec: &str) -> String {
    let error = plane(name, spec).err().expect(spec);
    match error.downcast_ref() {
        Some(ValidationErrors(errors)) => {
            errors.iter().map(|error| error.message.as_str()).collect()
        }
        None => format!("{error:#}"),
    }
}

#[test]
fn the_default_control_plane() {
    let objects = host::render(&plane("karmada", "{}").unwrap(), None, &[]);
    let texts = objects.iter().map(|object| yaml::write(object).unwrap());
    assert_snapshot("controlplane.yaml", &Vec::from_iter(texts).join("---\n"));
}

#[test]
fn what_would_break_later_is_refused_with_its_path() {
    let cases = [
        (
            "{componets: {}}",
            "spec.componets: unknown field; did you mean components?",
        ),
        (
            "{components: {karmadaSearch: {}}}",
            "spec.components.etcd: it is required",
        ),
        (
            "{components: {etcd: {}, karmadaWebhook: {featureGates: {}}}}",
            "spec.components.karmadaWebhook.featureGates: unknown field",
        ),
        (
            "{components: {etcd: {}, karmadaWebhook: {extraArgs: {v: 3}}}}",
            "karmadaWebhook.extraArgs.v: invalid type: integer `3`, expected a string; put it in quotes",
        ),
        (
            "{components: {etcd: {local: {tolerations: [{kye: a}]}}}}",
            "etcd.local.tolerations[0].kye: unknown field",
        ),
        (
            "{components: {etcd: {local: {resources: {limits: {memory: 1GB}}}}}}",
            "resources.limits.memory: 1GB is not a quantity",
        ),
        (
            "{components: {etcd: {local: {}, external: {endpoints: [a], secretRef: {name: karmada-etcd-cert}}}}}",
            "either local or external",
        ),
        (
            "{components: {etcd: {external: {endpoints: [a], secretRef: {name: x}}}}}",
            "secretRef.name: it must be karmada-etcd-cert",
        ),
        (
            "{components: {etcd: {local: {volumeData: {emptyDir: {}, hostPath: {path: /a}}}}}}",
            "local.volumeData: emptyDir and hostPath",
        ),
        (
            "{components: {etcd: {local: {labels: {app.kubernetes.io/name: x}}}}}",
            "labels.app.kubernetes.io/name: the selector needs",
        ),
        (
            "{components: {etcd: {local: {replicas: -1}}}}",
            "local.replicas: it cannot be negative",
        ),
        (
            "{components: {etcd: {local: {podDisruptionBudgetConfig: {}}}}}",
            "exactly one of",
        ),
        (
            "{components: {etcd: {local: {tolerations: [{value: false}]}}}}",
            "tolerations[0].value: invalid type",
        ),
        (
            "{components: {etcd: {}, karmadaAPIServer: {serviceType: LoadBalancer, loadBalancerClass: 'a b'}}}",
            "loadBalancerClass: it must be",
        ),
        (
            "{crdTarball: {}}",
            "spec.crdTarball.httpSource: it is required",
        ),
        (
            "{hostCluster: {secretRef: {name: far}}}",
            "cannot be reached through ClusterIP",
        ),
    ];
    for (spec, message) in cases {
        let refusal = refusal("karmada", spec);
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn a_name_that_its_objects_could_not_have_is_refused() {
    for name in ["1st", "a.b", "on", &"a".repeat(35)] {
        assert!(refusal(name, "{}").contains("metadata.name: "), "{name}");
    }
}

#[test]
fn settings_that_no_cluster_would_take_are_refused_together() {
    let server =
        "{serviceSubnet: 10.96.0.0/200, labels: {a: 'b c!'}, sidecarContainers: [{name: side}]}";
    let refusal = refusal(
        "k",
        &format!("{{components: {{karmadaAPIServer: {server}}}}}"),
    );
    for field in ["serviceSubnet", "labels.a", "sidecarContainers[0].image"] {
        assert!(refusal.contains(field), "{refusal}");
    }
}
