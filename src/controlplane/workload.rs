//! The one builder that turns a component's description and settings into its Deployment or StatefulSet.

use super::{
    command::{CONFIG_PATH, PKI_PATH, command},
    components::{Component, ETCD, Mount, Placement, Probe},
    plane::{Plane, string_map},
    spec::{Settings, or_default},
};
use k8s_openapi::{
    api::{apps::v1 as apps, core::v1 as core},
    apimachinery::pkg::{
        api::resource::Quantity,
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement, ObjectMeta},
        util::intstr::IntOrString,
    },
};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const APP: &str = "app.kubernetes.io/name";
const INSTANCE: &str = "app.kubernetes.io/instance";
const ETCD_DATA: &str = "etcd-data";

pub type Labels = BTreeMap<String, String>;

pub fn managed_by() -> Labels {
    string_map([("app.kubernetes.io/managed-by", "kstack")])
}

pub fn non_empty<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

impl Plane {
    pub(super) fn metadata(
        &self,
        suffix: &str,
        labels: Labels,
        annotations: &Labels,
    ) -> ObjectMeta {
        let (name, namespace) = (Some(self.name_of(suffix)), Some(self.namespace.clone()));
        ObjectMeta {
            name,
            namespace,
            labels: Some(labels),
            annotations: non_empty(annotations.clone()),
            ..Default::default()
        }
    }

    pub(super) fn selector(&self, component: &Component) -> Labels {
        let own = component
            .labels
            .iter()
            .map(|(key, value)| ((*key).into(), (*value).into()));
        string_map([(APP, component.app), (INSTANCE, &self.name)])
            .into_iter()
            .chain(own)
            .collect()
    }
}

impl Mount {
    /// The volume's name, its path, and the suffix of its Secret's name.
    pub(super) fn describe(self, component: &Component) -> (&'static str, String, String) {
        match self {
            Self::Kubeconfig => (
                "karmada-config",
                CONFIG_PATH.into(),
                format!("{}-config", component.suffix),
            ),
            Self::Pki(volume) => (volume, PKI_PATH.into(), "cert".into()),
            Self::EtcdClient => (
                "etcd-client-cert",
                format!("{PKI_PATH}/etcd-client"),
                "etcd-cert".into(),
            ),
            Self::EtcdServer => ("etcd-cert", format!("{PKI_PATH}/etcd"), "etcd-cert".into()),
            Self::WebhookCertificate => ("cert", "/var/serving-cert".into(), "webhook-cert".into()),
        }
    }
}

pub struct Builder<'a> {
    pub plane: &'a Plane,
    pub component: &'a Component,
    pub settings: &'a Settings,
}

impl Builder<'_> {
    pub fn pod_labels(&self) -> Labels {
        self.plane
            .selector(self.component)
            .into_iter()
            .chain(self.settings.labels.clone())
            .collect()
    }

    pub fn workload(&self) -> Value {
        let (plane, component, settings) = (self.plane, self.component, self.settings);
        let metadata = plane.metadata(
            component.suffix,
            managed_by().into_iter().chain(self.pod_labels()).collect(),
            &settings.annotations,
        );
        let selector = LabelSelector {
            match_labels: Some(plane.selector(component)),
            ..Default::default()
        };
        let pod_metadata = ObjectMeta {
            labels: Some(self.pod_labels()),
            annotations: metadata.annotations.clone(),
            ..Default::default()
        };
        let template = core::PodTemplateSpec {
            metadata: Some(pod_metadata),
            spec: Some(self.pod()),
        };
        let replicas = Some(settings.replicas.unwrap_or(component.replicas));
        if !component.is(&ETCD) {
            let spec = apps::DeploymentSpec {
                replicas,
                selector,
                template,
                ..Default::default()
            };
            return json!(apps::Deployment {
                metadata,
                spec: Some(spec),
                status: None
            });
        }
        let claim =
            settings
                .volume_data
                .volume_claim
                .as_ref()
                .map(|claim| core::PersistentVolumeClaim {
                    metadata: ObjectMeta {
                        name: Some(ETCD_DATA.into()),
                        ..Default::default()
                    },
                    spec: Some(claim.spec.clone()),
                    status: None,
                });
        let spec = apps::StatefulSetSpec {
            replicas,
            selector,
            template,
            service_name: metadata.name.clone(),
            pod_management_policy: Some("Parallel".into()),
            volume_claim_templates: claim.map(|claim| vec![claim]),
            ..Default::default()
        };
        let mut set = json!(apps::StatefulSet {
            metadata,
            spec: Some(spec),
            status: None
        });
        // k8s-openapi gives even an embedded claim its type, which the operator does not.
        if let Some(claim) = set
            .pointer_mut("/spec/volumeClaimTemplates/0")
            .and_then(Value::as_object_mut)
        {
            claim.retain(|key, _| key != "apiVersion" && key != "kind");
        }
        set
    }

    fn pod(&self) -> core::PodSpec {
        let (component, settings) = (self.component, self.settings);
        let secrets = component.mounts.iter().map(|mount| {
            let (name, _, secret) = mount.describe(component);
            let secret = core::SecretVolumeSource {
                secret_name: Some(self.plane.name_of(&secret)),
                ..Default::default()
            };
            core::Volume {
                name: name.into(),
                secret: Some(secret),
                ..Default::default()
            }
        });
        let master = core::Toleration {
            key: Some("node-role.kubernetes.io/master".into()),
            operator: Some("Exists".into()),
            ..Default::default()
        };
        core::PodSpec {
            automount_service_account_token: Some(false),
            priority_class_name: Some(
                or_default(&settings.priority_class_name, "system-node-critical").into(),
            ),
            affinity: settings.affinity.clone().or_else(|| {
                (component.placement == Placement::OnePerNode).then(|| self.one_per_node())
            }),
            tolerations: non_empty(settings.tolerations.clone())
                .or((component.placement == Placement::ToleratesMasters).then_some(vec![master])),
            containers: std::iter::once(self.container())
                .chain(settings.sidecar_containers.clone())
                .collect(),
            volumes: Some(
                secrets
                    .chain(self.data_volume())
                    .chain(settings.extra_volumes.clone())
                    .collect(),
            ),
            ..Default::default()
        }
    }

    fn data_volume(&self) -> Option<core::Volume> {
        let data = &self.settings.volume_data;
        let is_temporary =
            data.empty_dir.is_some() || (data.host_path.is_none() && data.volume_claim.is_none());
        // The operator drops an emptyDir's medium and size limit.
        let empty_dir = is_temporary.then(|| {
            self.plane
                .unless_compatible(data.empty_dir.clone())
                .unwrap_or_default()
        });
        let volume = core::Volume {
            name: ETCD_DATA.into(),
            empty_dir,
            host_path: data.host_path.clone(),
            ..Default::default()
        };
        (self.component.is(&ETCD) && (is_temporary || data.host_path.is_some())).then_some(volume)
    }

    fn one_per_node(&self) -> core::Affinity {
        let is = |key: &str, value: &str| LabelSelectorRequirement {
            key: key.into(),
            operator: "In".into(),
            values: Some(vec![value.into()]),
        };
        let expressions = vec![is(APP, self.component.app), is(INSTANCE, &self.plane.name)];
        let term = core::PodAffinityTerm {
            label_selector: Some(LabelSelector {
                match_expressions: Some(expressions),
                ..Default::default()
            }),
            topology_key: "kubernetes.io/hostname".into(),
            ..Default::default()
        };
        let apart = core::PodAntiAffinity {
            required_during_scheduling_ignored_during_execution: Some(vec![term]),
            ..Default::default()
        };
        core::Affinity {
            pod_anti_affinity: Some(apart),
            ..Default::default()
        }
    }

    fn image(&self) -> String {
        let (plane, component, settings) = (self.plane, self.component, self.settings);
        let public = if component.kubernetes_tag.is_some() {
            "registry.k8s.io"
        } else {
            "docker.io/karmada"
        };
        let private = plane
            .unless_compatible(plane.spec.private_registry.as_ref())
            .map_or("", |own| own.registry.trim_end_matches('/'));
        let repository = format!("{}/{}", or_default(private, public), component.container);
        let tag = component.kubernetes_tag.unwrap_or(&plane.karmada_version);
        format!(
            "{}:{}",
            or_default(&settings.image_repository, &repository),
            or_default(&settings.image_tag, tag)
        )
    }

    fn container(&self) -> core::Container {
        let (component, settings) = (self.component, self.settings);
        let mounts = component.mounts.iter().map(|mount| {
            let (name, mount_path, _) = mount.describe(component);
            let read_only =
                (!matches!(mount, Mount::Kubeconfig | Mount::EtcdServer)).then_some(true);
            core::VolumeMount {
                name: name.into(),
                mount_path,
                read_only,
                ..Default::default()
            }
        });
        let data = component.is(&ETCD).then(|| core::VolumeMount {
            name: ETCD_DATA.into(),
            mount_path: "/var/lib/etcd".into(),
            ..Default::default()
        });
        let ports = component
            .ports
            .iter()
            .map(|(port, name)| core::ContainerPort {
                container_port: *port,
                name: non_empty((*name).into()),
                protocol: (!name.is_empty()).then(|| "TCP".into()),
                ..Default::default()
            });
        let requests = component
            .requests_cpu
            .then(|| [("cpu".into(), Quantity("100m".into()))].into());
        core::Container {
            name: component.container.into(),
            image: Some(self.image()),
            image_pull_policy: Some(or_default(&settings.image_pull_policy, "IfNotPresent").into()),
            command: Some(command(self.plane, component, settings)),
            env: self.variable().map(|variable| vec![variable]),
            ports: non_empty(ports.collect()),
            liveness_probe: component.liveness.map(probe),
            readiness_probe: component.readiness.map(probe),
            resources: non_empty(settings.resources.clone()).or(non_empty(
                core::ResourceRequirements {
                    requests,
                    ..Default::default()
                },
            )),
            volume_mounts: Some(
                data.into_iter()
                    .chain(mounts)
                    .chain(settings.extra_volume_mounts.clone())
                    .collect(),
            ),
            ..Default::default()
        }
    }

    /// The one thing that the command needs to know about its pod.
    fn variable(&self) -> Option<core::EnvVar> {
        let (name, api_version, field_path) = match self.component.kubernetes_tag {
            None => ("POD_IP", None, "status.podIP"),
            Some(_) if self.component.is(&ETCD) => {
                ("KARMADA_ETCD_NAME", Some("v1".into()), "metadata.name")
            }
            Some(_) => return None,
        };
        let field_ref = Some(core::ObjectFieldSelector {
            api_version,
            field_path: field_path.into(),
        });
        Some(core::EnvVar {
            name: name.into(),
            value: None,
            value_from: Some(core::EnvVarSource {
                field_ref,
                ..Default::default()
            }),
        })
    }
}

fn probe(probe: Probe) -> core::Probe {
    let (path, scheme) = (Some(probe.path.into()), Some(probe.scheme.into()));
    core::Probe {
        http_get: Some(core::HTTPGetAction {
            path,
            scheme,
            port: IntOrString::Int(probe.port),
            ..Default::default()
        }),
        initial_delay_seconds: non_empty(probe.delay),
        period_seconds: non_empty(probe.period),
        timeout_seconds: non_empty(probe.timeout),
        failure_threshold: non_empty(probe.failures),
        success_threshold: non_empty(probe.successes),
        ..Default::default()
    }
}
