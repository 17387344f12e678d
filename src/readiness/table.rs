//! What ready means for the kinds that most clusters run, by each project's own API documentation.

use crate::manifest::ObjectId;

/// Something that can be true of an object.
pub enum StatusCheck {
    /// This condition is true.
    Holds(&'static str),
    /// This condition is true, if the object has it.
    HoldsIfPresent(&'static str),
    /// The first of these conditions that the object has is true, where API versions name it differently. One that has
    /// no conditions at all, as in the oldest versions, is in the phase `Running` or `Provisioned`.
    FirstOf(&'static [&'static str]),
    /// This condition has one of these reasons.
    Because(&'static str, &'static [&'static str]),
    /// The field at this JSON pointer has one of these values.
    Field(&'static str, &'static [&'static str]),
    /// Every Gateway that has taken the route up has accepted it, and found its backends.
    ParentsAccept,
    /// As many replicas are updated and ready as are wanted.
    ReplicasReady,
    /// No more replicas are left than are wanted.
    NoSurplus,
    /// It has this annotation, with any value.
    Annotated(&'static str),
    /// It has this annotation, with this value.
    AnnotatedAs(&'static str, &'static str),
    /// All of these are so.
    All(&'static [StatusCheck]),
    /// The field at the first pointer, if it is set, has reached the one at the second.
    Reached(&'static str, &'static str),
    /// `syncedResourceVersion` starts with the present generation.
    SyncedThisGeneration,
    /// No member cluster of a binding is unhealthy.
    MembersHealthy,
    /// No condition further down objects, such as a listener's.
    PartsAgree,
}

pub struct Rule {
    /// A leading dot stands for every group that ends so.
    pub group: &'static str,
    /// Empty for every kind of the group.
    pub kinds: &'static [&'static str],
    /// All of these hold once it is ready.
    pub ready: &'static [StatusCheck],
    /// Any of these keeps it waiting all the same.
    pub busy: &'static [StatusCheck],
    /// Any of these is final.
    pub failed: &'static [StatusCheck],
    /// With any of these, waiting cannot make it ready, for the reason given.
    pub idle: &'static [(StatusCheck, &'static str)],
}

use StatusCheck::{
    All, Annotated, AnnotatedAs, Because, Field, FirstOf, Holds, HoldsIfPresent, MembersHealthy,
    NoSurplus, ParentsAccept, PartsAgree, Reached, ReplicasReady, SyncedThisGeneration,
};

const fn rule(
    group: &'static str,
    kinds: &'static [&'static str],
    ready: &'static [StatusCheck],
) -> Rule {
    Rule {
        group,
        kinds,
        ready,
        busy: &[],
        failed: &[],
        idle: &[],
    }
}

const READY: &[StatusCheck] = &[Holds("Ready")];
const PHASE: &str = "/status/phase";
const PAUSED: &str = "it is paused";
const UNDISPATCHED: &str = "dispatching is suspended";
const GATEWAY: &str = "gateway.networking.k8s.io";
const ARGO: &str = "argoproj.io";

/// The first row that fits an object decides.
pub const RULES: &[Rule] = &[
    rule(
        "apiregistration.k8s.io",
        &["APIService"],
        &[Holds("Available")],
    ),
    // Gateway API
    rule(GATEWAY, &["GatewayClass"], &[Holds("Accepted")]),
    rule(
        GATEWAY,
        &["Gateway", "ListenerSet"],
        &[
            Holds("Accepted"),
            Holds("Programmed"),
            HoldsIfPresent("ResolvedRefs"),
            PartsAgree,
        ],
    ),
    rule(
        GATEWAY,
        &["GRPCRoute", "HTTPRoute", "TCPRoute", "TLSRoute", "UDPRoute"],
        &[ParentsAccept],
    ),
    // cert-manager
    Rule {
        busy: &[Holds("Issuing")],
        ..rule("cert-manager.io", &["Certificate"], READY)
    },
    Rule {
        failed: &[
            Because("Ready", &["Denied", "Failed"]),
            Holds("Denied"),
            Holds("InvalidRequest"),
        ],
        ..rule("cert-manager.io", &["CertificateRequest"], READY)
    },
    rule("cert-manager.io", &["ClusterIssuer", "Issuer"], READY),
    // External Secrets
    rule(
        "external-secrets.io",
        &["ClusterExternalSecret", "ClusterSecretStore", "SecretStore"],
        READY,
    ),
    rule(
        "external-secrets.io",
        &["ExternalSecret", "PushSecret"],
        &[Holds("Ready"), SyncedThisGeneration],
    ),
    // Flux. Its alerts and providers are plain data, and `Stalled` fails any kind.
    Rule {
        idle: &[(
            Field("/spec/type", &["oci"]),
            "an OCI repository is not reconciled",
        )],
        ..rule("source.toolkit.fluxcd.io", &["HelmRepository"], READY)
    },
    rule(
        ".toolkit.fluxcd.io",
        &[
            "Bucket",
            "GitRepository",
            "HelmChart",
            "HelmRelease",
            "ImagePolicy",
            "ImageRepository",
            "ImageUpdateAutomation",
            "Kustomization",
            "OCIRepository",
            "Receiver",
        ],
        READY,
    ),
    // Argo CD, Rollouts and Workflows
    Rule {
        busy: &[Field(
            "/status/operationState/phase",
            &["Running", "Terminating"],
        )],
        idle: &[(
            AnnotatedAs("argocd.argoproj.io/skip-reconcile", "true"),
            PAUSED,
        )],
        ..rule(
            ARGO,
            &["Application"],
            &[
                Field("/status/sync/status", &["Synced"]),
                Field("/status/health/status", &["Healthy"]),
            ],
        )
    },
    Rule {
        busy: &[Holds("ErrorOccurred"), Holds("RolloutProgressing")],
        ..rule(ARGO, &["ApplicationSet"], &[Holds("ResourcesUpToDate")])
    },
    Rule {
        failed: &[Field(PHASE, &["Degraded"])],
        ..rule(ARGO, &["Rollout"], &[Field(PHASE, &["Healthy"])])
    },
    Rule {
        failed: &[Field(PHASE, &["Error", "Failed", "Inconclusive"])],
        ..rule(
            ARGO,
            &["AnalysisRun", "Experiment"],
            &[Field(PHASE, &["Successful"])],
        )
    },
    Rule {
        failed: &[Field(PHASE, &["Error", "Failed"])],
        ..rule(ARGO, &["Workflow"], &[Field(PHASE, &["Succeeded"])])
    },
    // Crossplane; see also `MANAGED_RESOURCE`
    Rule {
        idle: &[(
            All(&[
                Field("/spec/revisionActivationPolicy", &["Manual"]),
                Because("Installed", &["InactivePackageRevision"]),
            ]),
            "its revision is only activated by hand",
        )],
        ..rule(
            "pkg.crossplane.io",
            &["Configuration", "Function", "Provider"],
            &[Holds("Installed"), Holds("Healthy")],
        )
    },
    rule(
        "apiextensions.crossplane.io",
        &["CompositeResourceDefinition"],
        &[Holds("Established")],
    ),
    // Cluster API: v1beta1 says `Ready` where v1beta2 says `Available`
    Rule {
        busy: CLUSTER_API_BUSY,
        failed: &[Field(PHASE, &["Failed"])],
        idle: CLUSTER_API_IDLE,
        ..rule(
            "cluster.x-k8s.io",
            &["Cluster", "Machine"],
            &[FirstOf(&["Ready", "Available"])],
        )
    },
    Rule {
        busy: CLUSTER_API_BUSY,
        idle: CLUSTER_API_IDLE,
        ..rule(
            "cluster.x-k8s.io",
            &["MachineDeployment", "MachineSet"],
            &[
                FirstOf(&["Ready", "Available", "MachinesReady"]),
                ReplicasReady,
            ],
        )
    },
    Rule {
        busy: CLUSTER_API_BUSY,
        idle: CLUSTER_API_IDLE,
        ..rule(
            "controlplane.cluster.x-k8s.io",
            &["KubeadmControlPlane", "RKE2ControlPlane"],
            &[FirstOf(&["Ready", "Available"]), ReplicasReady, NoSurplus],
        )
    },
    // In v1beta2 a pool has no condition that sums it up.
    Rule {
        idle: CLUSTER_API_IDLE,
        ..rule(
            "cluster.x-k8s.io",
            &["MachinePool"],
            &[Field(PHASE, &["Running"]), ReplicasReady],
        )
    },
    // Karmada
    rule("operator.karmada.io", &["Karmada"], READY),
    rule("cluster.karmada.io", &["Cluster"], READY),
    Rule {
        idle: &[
            (
                Field("/spec/suspension/scheduling", &["true"]),
                "its scheduling is suspended",
            ),
            (
                Field("/spec/suspension/dispatching", &["true"]),
                UNDISPATCHED,
            ),
        ],
        ..rule(
            "work.karmada.io",
            &["ClusterResourceBinding", "ResourceBinding"],
            &[Holds("FullyApplied"), MembersHealthy],
        )
    },
    Rule {
        idle: &[(Field("/spec/suspendDispatching", &["true"]), UNDISPATCHED)],
        ..rule("work.karmada.io", &["Work"], &[Holds("Applied")])
    },
    // Knative
    rule("eventing.knative.dev", &["Broker", "Trigger"], READY),
    rule("flows.knative.dev", &[], READY),
    rule("messaging.knative.dev", &[], READY),
    rule("operator.knative.dev", &[], READY),
    rule("serving.knative.dev", &[], READY),
    rule("sources.knative.dev", &[], READY),
    // KEDA
    Rule {
        busy: &[Holds("Fallback")],
        // `Paused` is also true under a pause in one direction, through which KEDA goes on working.
        idle: &[
            (AnnotatedAs("autoscaling.keda.sh/paused", "true"), PAUSED),
            (Annotated("autoscaling.keda.sh/paused-replicas"), PAUSED),
        ],
        ..rule("keda.sh", &["ScaledJob", "ScaledObject"], READY)
    },
    // Strimzi
    Rule {
        idle: &[
            (Holds("ReconciliationPaused"), PAUSED),
            (Holds("Unmanaged"), "it is not managed"),
        ],
        ..rule(
            "kafka.strimzi.io",
            &[
                "Kafka",
                "KafkaBridge",
                "KafkaConnect",
                "KafkaConnector",
                "KafkaMirrorMaker2",
                "KafkaTopic",
                "KafkaUser",
            ],
            READY,
        )
    },
    // CloudNativePG
    Rule {
        idle: &[(Holds("cnpg.io/hibernation"), "it is hibernating")],
        ..rule(
            "postgresql.cnpg.io",
            &["Cluster"],
            // It names no generation, so the phase may be from before the edit.
            &[
                Field(PHASE, &["Cluster in healthy state"]),
                Reached("/status/readyInstances", "/spec/instances"),
                Reached("/status/image", "/spec/imageName"),
            ],
        )
    },
    Rule {
        failed: &[Field(PHASE, &["failed"])],
        ..rule(
            "postgresql.cnpg.io",
            &["Backup"],
            &[Field(PHASE, &["completed"])],
        )
    },
    // Elastic. Yellow is the lasting health of a single node, which has nowhere to put replicas.
    rule(
        "elasticsearch.k8s.elastic.co",
        &["Elasticsearch"],
        &[
            Field(PHASE, &["Ready"]),
            Field("/status/health", &["green", "yellow"]),
            Reached("/status/version", "/spec/version"),
        ],
    ),
    rule(
        ".k8s.elastic.co",
        &[
            "Agent",
            "ApmServer",
            "Beat",
            "ElasticMapsServer",
            "EnterpriseSearch",
            "Kibana",
            "Logstash",
        ],
        // The version is that of the oldest pod, and the health that of any.
        &[
            Field("/status/health", &["green"]),
            Reached("/status/version", "/spec/version"),
        ],
    ),
    // RabbitMQ
    Rule {
        idle: &[
            (
                Field(
                    "/metadata/labels/rabbitmq.com~1pauseReconciliation",
                    &["true"],
                ),
                PAUSED,
            ),
            (
                // The spec alone does not say that the operator has done it.
                All(&[
                    Field("/spec/replicas", &["0"]),
                    Because("AllReplicasReady", &["ScaledToZero"]),
                ]),
                "it is scaled to zero",
            ),
        ],
        ..rule(
            "rabbitmq.com",
            &["RabbitmqCluster"],
            &[
                Holds("ReconcileSuccess"),
                Holds("AllReplicasReady"),
                Holds("ClusterAvailable"),
            ],
        )
    },
    rule(
        "rabbitmq.com",
        &[
            "Binding",
            "Exchange",
            "Federation",
            "Permission",
            "Policy",
            "Queue",
            "Shovel",
            "User",
            "Vhost",
        ],
        READY,
    ),
    // The Prometheus operator. `Available` counts the pods of any revision.
    Rule {
        // Under a pause it calls each generation reconciled, and applies none.
        busy: &[Field("/spec/paused", &["true"])],
        idle: &[(
            All(&[Field("/spec/mode", &["DaemonSet"]), Holds("Reconciled")]),
            "its operator does not report on a DaemonSet's pods",
        )],
        ..rule(
            "monitoring.coreos.com",
            &[
                "Alertmanager",
                "Prometheus",
                "PrometheusAgent",
                "ThanosRuler",
            ],
            &[Holds("Reconciled"), Holds("Available"), ReplicasReady],
        )
    },
    // Volume snapshots
    rule(
        "snapshot.storage.k8s.io",
        &["VolumeSnapshot", "VolumeSnapshotContent"],
        &[Field("/status/readyToUse", &["true"])],
    ),
];

const CLUSTER_API_BUSY: &[StatusCheck] = &[
    Holds("RollingOut"),
    Holds("ScalingUp"),
    Holds("ScalingDown"),
];
const CLUSTER_API_IDLE: &[(StatusCheck, &str)] = &[
    (Holds("Paused"), PAUSED),
    (Annotated("cluster.x-k8s.io/paused"), PAUSED),
];

/// Crossplane's providers have groups without number, so their resources are known by `spec.forProvider`.
pub const MANAGED_RESOURCE: Rule = Rule {
    // A provider that runs Terraform in the background is `Synced` as soon as an update has begun.
    busy: &[Because("AsyncOperation", &["Ongoing"])],
    idle: &[(Because("Synced", &["ReconcilePaused"]), PAUSED)],
    ..rule("", &[], &[Holds("Synced"), Holds("Ready")])
};

/// Whether the kind's CRD declares a status that an object in good order may never get, or not for a long time.
pub fn needs_no_status(id: &ObjectId) -> bool {
    let (group, kind) = (id.group.as_str(), id.kind.as_str());
    match group {
        "extensions.istio.io"
        | "networking.istio.io"
        | "security.istio.io"
        | "telemetry.istio.io" => true,
        // The kinds that run something have a row above.
        "monitoring.coreos.com" | "notification.toolkit.fluxcd.io" => true,
        "cilium.io" => kind.ends_with("NetworkPolicy"),
        "autoscaling.k8s.io" => kind == "VerticalPodAutoscaler",
        ARGO => kind == "CronWorkflow",
        _ if group.ends_with(".cluster.x-k8s.io") => kind.ends_with("Template"),
        // Crossplane's providers only count their users.
        _ => kind.ends_with("ProviderConfig"),
    }
}
