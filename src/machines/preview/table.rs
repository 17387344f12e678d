//! What Cluster API's and its providers' controllers do when a field changes, in both API shapes.
//!
//! A field is harmless only if a row here names it. A `**` row is harmless only where the controller drops that whole
//! part before it compares. The first row that fits counts.

/// A row's answer. Most of them depend on the values or on the Machines, and are settled later.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    NoEffect(&'static str),
    InPlace,
    Might(&'static str),
    Replaces,
    /// A label or an annotation that is handed down to Machines.
    MachineKey,
    /// One that stays on its object.
    OwnKey,
    Replicas,
    Paused,
    /// Of a health check.
    Health,
    /// It steers rollouts and remediation that have another cause, and may hold them back.
    Pace,
    StrategyType,
    RolloutAfter,
    RolloutBefore,
    /// Of a reference, in which only the group counts.
    ApiVersion,
    /// It replaces, unless it goes between absent and this.
    Defaulted(&'static str),
    InitOrJoin,
    /// A whole entry of a topology's workers.
    Workers,
    /// It matters only to the class's patches.
    ForPatches,
}

use Rule::{
    ApiVersion, Defaulted, ForPatches, Health, InPlace, InitOrJoin, MachineKey, Might, NoEffect,
    OwnKey, Pace, Paused, Replaces, Replicas, RolloutAfter, RolloutBefore, StrategyType, Workers,
};

/// Patterns of paths, as [`super::edits::after_prefix`] reads them.
pub type Rows = &'static [(&'static str, Rule)];
/// Rows, each set with the path that it stands below.
pub type Table = &'static [(&'static str, Rows)];

pub const ONLY_FUTURE: &str = "only future Machines get it";
pub const UP_TO_THE_PROVIDER: &str = "that is the provider's choice";
pub const FUTURE: Rule = NoEffect(ONLY_FUTURE);
pub const PROVIDERS_CHOICE: Rule = Might(UP_TO_THE_PROVIDER);
pub const NOT_COMPARED: Rule = NoEffect("");
const OTHER_CLASS: Rule = Might("it depends on how the two classes differ");
const OTHER_TEMPLATE: Rule = Might("it does if the new template's spec differs");
const OLDER_SHAPE: Rule = Might("it depends on the version of Cluster API");

pub const OWN_METADATA: Rows = &[
    ("metadata.labels|annotations.*", OwnKey),
    ("metadata.finalizers", NOT_COMPARED),
];

const METADATA: Rows = &[("metadata.labels|annotations.*", MachineKey)];

const HANDED_DOWN: Rows = &[
    (
        "nodeDrainTimeout|nodeVolumeDetachTimeout|nodeDeletionTimeout",
        InPlace,
    ),
    (
        "deletion.nodeDrainTimeoutSeconds|nodeVolumeDetachTimeoutSeconds|nodeDeletionTimeoutSeconds",
        InPlace,
    ),
    ("readinessGates|taints|minReadySeconds", InPlace),
];

const REFERENCE: Rows = &[
    ("apiGroup|kind|name", Replaces),
    ("apiVersion", ApiVersion),
    ("namespace|uid|resourceVersion|fieldPath", NOT_COMPARED),
];

const SCALE: Rows = &[("replicas", Replicas)];

const FORCED: Rows = &[
    ("rolloutAfter", RolloutAfter),
    ("rollout.after", RolloutAfter),
];

const NAMING: Rows = &[(
    "machineNaming|machineNamingStrategy|naming|namingStrategy.template",
    FUTURE,
)];

const STRATEGY: Rows = &[
    ("strategy|rolloutStrategy.type", StrategyType),
    ("rollout.strategy.type", StrategyType),
    (
        "strategy|rolloutStrategy.rollingUpdate.maxSurge|maxUnavailable|deletePolicy",
        Pace,
    ),
    (
        "rollout.strategy.rollingUpdate.maxSurge|maxUnavailable",
        Pace,
    ),
    ("deletion.order", Pace),
    ("deletePolicy", Pace),
    ("strategy|healthCheck.remediation.maxInFlight", Pace),
    (
        "remediation.maxInFlight|maxRetry|minHealthyPeriodSeconds|retryPeriodSeconds",
        Pace,
    ),
    (
        "remediationStrategy.maxRetry|minHealthyPeriod|retryPeriod",
        Pace,
    ),
    ("healthCheck|machineHealthCheck.**", Health),
];

pub const DEPLOYMENT: Table = &[
    ("template", METADATA),
    ("template.spec", HANDED_DOWN),
    ("template.spec.infrastructureRef", REFERENCE),
    ("template.spec.bootstrap.configRef", REFERENCE),
    ("", SCALE),
    ("", FORCED),
    ("", NAMING),
    ("", STRATEGY),
    (
        "",
        &[
            ("template.spec.version|failureDomain", Replaces),
            ("template.spec.bootstrap.dataSecretName", Replaces),
            ("minReadySeconds", InPlace),
            ("paused", Paused),
            ("progressDeadlineSeconds|revisionHistoryLimit", NOT_COMPARED),
        ],
    ),
];

pub const POOL: Table = &[
    ("template", METADATA),
    ("", SCALE),
    ("", &[("**", PROVIDERS_CHOICE)]),
];

pub const MACHINE: Table = &[("", HANDED_DOWN)];

/// What KubeadmControlPlane and RKE2ControlPlane have in common.
pub const CONTROL_PLANE: Table = &[
    ("machineTemplate", METADATA),
    ("machineTemplate", HANDED_DOWN),
    ("machineTemplate.spec", HANDED_DOWN),
    ("machineTemplate.infrastructureRef", REFERENCE),
    ("machineTemplate.spec.infrastructureRef", REFERENCE),
    ("", SCALE),
    ("", STRATEGY),
    ("", &[("version", Replaces)]),
];

pub const KUBEADM: Table = &[
    ("", FORCED),
    ("", NAMING),
    (
        "",
        &[
            ("rolloutBefore.certificatesExpiryDays", RolloutBefore),
            ("rollout.before.certificatesExpiryDays", RolloutBefore),
        ],
    ),
    (
        "kubeadmConfigSpec.clusterConfiguration",
        &[
            (
                "dns.**",
                NoEffect("CoreDNS is updated on the running Machines"),
            ),
            (
                "controlPlaneEndpoint",
                Might("it does before Cluster API 1.12"),
            ),
            (
                "apiVersion|kind|clusterName|kubernetesVersion|networking.**",
                OLDER_SHAPE,
            ),
            ("apiServer.timeoutForControlPlane", OLDER_SHAPE),
        ],
    ),
    (
        "kubeadmConfigSpec.joinConfiguration",
        &[
            // In v1beta2 it has moved to `timeouts`, which is compared.
            ("discovery.timeout", OLDER_SHAPE),
            ("discovery.**", FUTURE),
        ],
    ),
    (
        "kubeadmConfigSpec.initConfiguration|joinConfiguration",
        &[
            ("apiVersion|kind", OLDER_SHAPE),
            ("timeouts.controlPlaneComponentHealthCheckSeconds", FUTURE),
            (
                "nodeRegistration.imagePullPolicy",
                Defaulted("IfNotPresent"),
            ),
            ("**", InitOrJoin),
        ],
    ),
    (
        "kubeadmConfigSpec",
        &[
            ("format", Defaulted("cloud-config")),
            ("useExperimentalRetryJoin", OLDER_SHAPE),
            ("**", Replaces),
        ],
    ),
];

pub const RKE2: Table = &[(
    "",
    &[
        (
            "serverConfig|agentConfig|files|privateRegistriesConfig.**",
            Replaces,
        ),
        ("preRKE2Commands|postRKE2Commands|gzipUserData", Replaces),
        ("registrationAddress|registrationMethod", FUTURE),
        (
            "manifestsConfigMapReference.apiVersion|kind|name|namespace|uid|resourceVersion|fieldPath",
            FUTURE,
        ),
    ],
)];

/// The contract fixes no more than this for a control plane.
pub const OTHER_CONTROL_PLANE: Table = &[
    ("", SCALE),
    ("", &[("version", Replaces), ("**", PROVIDERS_CHOICE)]),
];

const TOPOLOGY_ENTRY: Rows = &[
    ("variables.overrides.**", ForPatches),
    ("class", OTHER_CLASS),
    ("failureDomain", Replaces),
];

pub const CLUSTER: Table = &[
    (
        "",
        &[
            ("paused", Paused),
            ("availabilityGates", NOT_COMPARED),
            ("clusterNetwork.apiServerPort|serviceDomain", FUTURE),
            ("clusterNetwork.pods|services.cidrBlocks", FUTURE),
            ("topology.version", Replaces),
            ("topology.class|classNamespace|classRef.**", OTHER_CLASS),
            ("topology.variables.**", ForPatches),
            (
                "topology.workers.machineDeployments|machinePools.*",
                Workers,
            ),
        ],
    ),
    ("topology.controlPlane", METADATA),
    ("topology.controlPlane", HANDED_DOWN),
    ("topology.controlPlane", SCALE),
    ("topology.controlPlane", FORCED),
    ("topology.controlPlane", STRATEGY),
    ("topology.controlPlane", TOPOLOGY_ENTRY),
    (
        "topology.workers.machineDeployments|machinePools.*",
        METADATA,
    ),
    ("topology.workers.machineDeployments|machinePools.*", SCALE),
    (
        "topology.workers.machineDeployments|machinePools.*",
        TOPOLOGY_ENTRY,
    ),
    ("topology.workers.machineDeployments.*", HANDED_DOWN),
    ("topology.workers.machineDeployments.*", FORCED),
    ("topology.workers.machineDeployments.*", STRATEGY),
    (
        "topology.workers.machinePools.*",
        &[("**", PROVIDERS_CHOICE)],
    ),
];

const CLASS_ENTRY: Rows = &[
    (
        "templateRef|ref|machineInfrastructure|bootstrap|infrastructure.**",
        OTHER_TEMPLATE,
    ),
    ("template.bootstrap|infrastructure.**", OTHER_TEMPLATE),
    (
        "failureDomain|failureDomains",
        Might("it replaces them unless the Cluster sets its own"),
    ),
];

pub const CLASS: Table = &[
    (
        "",
        &[
            ("variables|patches.**", ForPatches),
            ("availabilityGates", NOT_COMPARED),
            ("infrastructure.ref|templateRef.*", PROVIDERS_CHOICE),
            ("infrastructure.naming.template", NOT_COMPARED),
            ("infrastructureNamingStrategy.template", NOT_COMPARED),
        ],
    ),
    ("controlPlane", METADATA),
    ("controlPlane", HANDED_DOWN),
    ("controlPlane", NAMING),
    ("controlPlane", STRATEGY),
    ("controlPlane", CLASS_ENTRY),
    ("workers.*.*", METADATA),
    ("workers.*.*.template", METADATA),
    ("workers.*.*", NAMING),
    ("workers.*.*", CLASS_ENTRY),
    ("workers.machineDeployments.*", HANDED_DOWN),
    ("workers.machineDeployments.*", STRATEGY),
];
