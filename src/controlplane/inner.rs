//! Everything that goes into the Karmada API server itself.

use super::{
    components::{AGGREGATED_API_SERVER, Component, METRICS_ADAPTER, SEARCH, WEBHOOK},
    crds::Bundle,
    host::namespace,
    plane::{Plane, string_map},
    workload::{Labels, non_empty},
};
use crate::manifest::ValidationError;
use base64::{Engine, engine::general_purpose::STANDARD};
use k8s_openapi::{
    ByteString,
    api::{admissionregistration::v1 as admission, core::v1 as core, rbac::v1 as rbac},
    apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement, ObjectMeta},
    kube_aggregator::pkg::apis::apiregistration::v1 as registration,
};
use serde_json::{Value, json};

const SYSTEM_NAMESPACE: &str = "karmada-system";
const PROTECTION: &str = "resourcedeletionprotection";

/// A webhook's stem is its kind in lower case. These are in the operator's order, each after its group.
const MUTATING: &str = "policy/propagationpolicy policy/clusterpropagationpolicy policy/overridepolicy work/resourcebinding \
    work/clusterresourcebinding work/work autoscaling/federatedhpa networking/multiclusterservice";
const VALIDATING: &str = "policy/propagationpolicy policy/clusterpropagationpolicy policy/overridepolicy \
    policy/clusteroverridepolicy config/resourceinterpreterwebhookconfiguration config/resourceinterpretercustomization \
    policy/federatedresourcequota networking/multiclusteringress autoscaling/federatedhpa autoscaling/cronfederatedhpa \
    networking/multiclusterservice */resourcedeletionprotection work/resourcebinding";

/// The component, its APIServices, and their group and version priorities.
const AGGREGATED: [(&Component, &[&str], (i32, i32)); 3] = [
    (
        &AGGREGATED_API_SERVER,
        &["v1alpha1.cluster.karmada.io"],
        (2000, 10),
    ),
    (
        &METRICS_ADAPTER,
        &[
            "v1beta1.metrics.k8s.io",
            "v1beta1.custom.metrics.k8s.io",
            "v1beta2.custom.metrics.k8s.io",
        ],
        (100, 200),
    ),
    (&SEARCH, &["v1alpha1.search.karmada.io"], (2000, 10)),
];

const SHARED_WITH_TENANTS: [(&str, [&str; 2]); 5] = [
    (
        "autoscaling.karmada.io",
        ["cronfederatedhpas", "federatedhpas"],
    ),
    (
        "multicluster.x-k8s.io",
        ["serviceexports", "serviceimports"],
    ),
    (
        "networking.karmada.io",
        ["multiclusteringresses", "multiclusterservices"],
    ),
    (
        "policy.karmada.io",
        ["overridepolicies", "propagationpolicies"],
    ),
    ("work.karmada.io", ["resourcebindings", "works"]),
];

pub fn render(
    plane: &Plane,
    ca: &str,
    crds: Option<Bundle>,
) -> Result<Vec<Value>, Vec<ValidationError>> {
    let webhook = plane.name_of(WEBHOOK.suffix);
    let placeholders = [
        ("{{name}}", webhook.as_str()),
        ("{{namespace}}", &plane.namespace),
        ("{{caBundle}}", &STANDARD.encode(ca)),
    ];
    let mut objects = vec![namespace(SYSTEM_NAMESPACE)];
    objects.extend(
        crds.map(|bundle| bundle.patched(&placeholders))
            .transpose()?
            .unwrap_or_default(),
    );
    objects.extend(webhook_configurations(
        &format!("https://{webhook}.{}.svc:443", plane.namespace),
        ca,
    ));
    objects.extend(api_services(plane, ca));
    objects.extend(roles());
    Ok(objects)
}

fn metadata(name: &str, labels: Labels) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.into()),
        labels: non_empty(labels),
        ..Default::default()
    }
}

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn webhook_configurations(server: &str, ca: &str) -> [Value; 2] {
    let hooks = |action: &'static str, table: &'static str| {
        table
            .split_whitespace()
            .filter_map(|entry| entry.split_once('/'))
            .map(move |(group, stem)| hook(action, group, stem, server, ca))
    };
    // The two kinds of webhook have the same fields, as far as they are used here.
    let mutating =
        hooks("mutate", MUTATING).filter_map(|hook| serde_json::from_value(json!(hook)).ok());
    let named = |name| metadata(name, string_map([("app", WEBHOOK.app)]));
    [
        json!(admission::MutatingWebhookConfiguration {
            metadata: named("mutating-config"),
            webhooks: Some(mutating.collect())
        }),
        json!(admission::ValidatingWebhookConfiguration {
            metadata: named("validating-config"),
            webhooks: Some(hooks("validate", VALIDATING).collect())
        }),
    ]
}

fn hook(
    action: &str,
    group: &str,
    stem: &str,
    server: &str,
    ca: &str,
) -> admission::ValidatingWebhook {
    let plural = stem.strip_suffix('y').map_or_else(
        || format!("{stem}{}", if stem.ends_with('s') { "es" } else { "s" }),
        |start| format!("{start}ies"),
    );
    let scope = if stem.starts_with("cluster") || group == "config" {
        "Cluster"
    } else {
        "Namespaced"
    };
    let (operations, api_group, resource, scope): (&[&str], _, _, _) = match (action, stem) {
        (_, PROTECTION) => (&["DELETE"], "*".to_owned(), "*".to_owned(), "*"),
        ("mutate", "resourcebinding" | "clusterresourcebinding") => {
            (&["CREATE"], format!("{group}.karmada.io"), plural, scope)
        }
        _ => (
            &["CREATE", "UPDATE"],
            format!("{group}.karmada.io"),
            plural,
            scope,
        ),
    };
    let is_named_for_group = matches!(
        (action, stem),
        ("mutate", "federatedhpa") | (_, "resourceinterpreterwebhookconfiguration")
    );
    let protected = LabelSelectorRequirement {
        key: "resourcetemplate.karmada.io/deletion-protected".into(),
        operator: "Exists".into(),
        values: None,
    };
    admission::ValidatingWebhook {
        name: format!(
            "{}.karmada.io",
            if is_named_for_group { group } else { stem }
        ),
        client_config: admission::WebhookClientConfig {
            url: Some(format!("{server}/{action}-{stem}")),
            ca_bundle: Some(ByteString(ca.into())),
            service: None,
        },
        rules: Some(vec![admission::RuleWithOperations {
            operations: Some(strings(operations)),
            api_groups: Some(vec![api_group]),
            api_versions: Some(strings(&["*"])),
            resources: Some(vec![resource]),
            scope: Some(scope.into()),
        }]),
        object_selector: (stem == PROTECTION).then(|| LabelSelector {
            match_expressions: Some(vec![protected]),
            match_labels: None,
        }),
        failure_policy: Some("Fail".into()),
        side_effects: if (action, stem) == ("validate", "resourcebinding") {
            "NoneOnDryRun"
        } else {
            "None"
        }
        .into(),
        admission_review_versions: strings(&["v1"]),
        timeout_seconds: Some(if stem == "resourceinterpretercustomization" {
            10
        } else {
            3
        }),
        ..Default::default()
    }
}

fn api_services(plane: &Plane, ca: &str) -> Vec<Value> {
    let mut objects = Vec::new();
    for (component, names, (group_priority_minimum, version_priority)) in AGGREGATED
        .into_iter()
        .filter(|(component, ..)| plane.runs(component))
    {
        let (name, namespace) = (
            plane.name_of(component.suffix),
            Some(SYSTEM_NAMESPACE.to_owned()),
        );
        let spec = core::ServiceSpec {
            type_: Some("ExternalName".into()),
            external_name: Some(format!("{name}.{}.svc", plane.namespace)),
            ..Default::default()
        };
        let own = ObjectMeta {
            namespace: namespace.clone(),
            ..metadata(&name, Labels::new())
        };
        objects.push(json!(core::Service {
            metadata: own,
            spec: Some(spec),
            status: None
        }));
        let labels = if component.is(&METRICS_ADAPTER) {
            Labels::new()
        } else {
            string_map([("app", component.app), ("apiserver", "true")])
        };
        objects.extend(names.iter().map(|api| {
            let (version, group) = api.split_once('.').unwrap_or_default();
            let spec = registration::APIServiceSpec {
                group: Some(group.into()),
                version: Some(version.into()),
                group_priority_minimum,
                version_priority,
                ca_bundle: Some(ByteString(ca.into())),
                service: Some(registration::ServiceReference {
                    name: Some(name.clone()),
                    namespace: namespace.clone(),
                    port: None,
                }),
                insecure_skip_tls_verify: None,
            };
            json!(registration::APIService {
                metadata: metadata(api, labels.clone()),
                spec: Some(spec),
                status: None
            })
        }));
    }
    objects
}

fn roles() -> [Value; 4] {
    let (system, proxy_admin, api_group) = (
        ("karmada.io/system", "true"),
        "cluster-proxy-admin",
        "rbac.authorization.k8s.io",
    );
    let rule = |group: &str, resources: Vec<String>, verbs: &[&str]| rbac::PolicyRule {
        api_groups: Some(strings(&[group])),
        resources: Some(resources),
        verbs: strings(verbs),
        ..Default::default()
    };
    let aggregated = |into: &str, verbs: &[&str]| {
        let rules = SHARED_WITH_TENANTS.map(|(group, plurals)| {
            let status =
                |plural| (group != "policy.karmada.io").then(|| format!("{plural}/status"));
            rule(
                group,
                plurals
                    .into_iter()
                    .flat_map(|plural| [Some(plural.into()), status(plural)])
                    .flatten()
                    .collect(),
                verbs,
            )
        });
        let labels = string_map([
            system,
            ("kubernetes.io/bootstrapping", "rbac-defaults"),
            (&format!("{api_group}/aggregate-to-{into}"), "true"),
        ]);
        let annotations = Some(string_map([(
            "rbac.authorization.kubernetes.io/autoupdate",
            "true",
        )]));
        let metadata = ObjectMeta {
            annotations,
            ..metadata(&format!("karmada-{into}"), labels)
        };
        json!(rbac::ClusterRole {
            metadata,
            rules: Some(rules.into()),
            aggregation_rule: None
        })
    };
    let proxy = rule("cluster.karmada.io", strings(&["clusters/proxy"]), &["*"]);
    [
        json!(rbac::ClusterRole {
            metadata: metadata(proxy_admin, string_map([system])),
            rules: Some(vec![proxy]),
            aggregation_rule: None
        }),
        json!(rbac::ClusterRoleBinding {
            metadata: metadata(proxy_admin, Labels::new()),
            role_ref: rbac::RoleRef {
                api_group: api_group.into(),
                kind: "ClusterRole".into(),
                name: proxy_admin.into()
            },
            subjects: Some(vec![rbac::Subject {
                kind: "User".into(),
                name: "system:admin".into(),
                ..Default::default()
            }]),
        }),
        aggregated("view", &["get", "list", "watch"]),
        aggregated(
            "edit",
            &["create", "delete", "deletecollection", "patch", "update"],
        ),
    ]
}
