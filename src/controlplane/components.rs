//! The ten components, as descriptions for one builder.
//!
//! In a flag, `{pki}` and `{config}` are the mounted Secrets, and the other braces are filled from the resource.

pub struct Component {
    /// Under `spec.components`.
    pub key: &'static str,
    /// Ends the name of its objects.
    pub suffix: &'static str,
    /// Its `app.kubernetes.io/name`.
    pub app: &'static str,
    /// The name of its container and its image.
    pub container: &'static str,
    /// The tag of an image from Kubernetes' registry. Without one, it is one of Karmada's own programs.
    pub kubernetes_tag: Option<&'static str>,
    pub binary: &'static str,
    pub flags: &'static str,
    /// What it has besides the common fields.
    pub fields: &'static [&'static str],
    pub replicas: i32,
    pub is_optional: bool,
    /// Whether the operator passes it `spec.featureGates`.
    pub takes_global_gates: bool,
    pub gates: Gates,
    pub placement: Placement,
    pub requests_cpu: bool,
    pub labels: &'static [(&'static str, &'static str)],
    pub ports: &'static [(i32, &'static str)],
    pub liveness: Option<Probe>,
    pub readiness: Option<Probe>,
    pub mounts: &'static [Mount],
    pub services: &'static [Service],
}

/// Whose feature gates a program has.
#[derive(Clone, Copy, PartialEq)]
pub enum Gates {
    None,
    Kubernetes,
    Karmada,
    Both,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Anywhere,
    ToleratesMasters,
    OnePerNode,
}

/// A timing of 0 is left unset.
#[derive(Clone, Copy)]
pub struct Probe {
    pub path: &'static str,
    pub port: i32,
    pub scheme: &'static str,
    pub delay: i32,
    pub period: i32,
    pub timeout: i32,
    pub failures: i32,
    pub successes: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mount {
    Kubeconfig,
    /// All the certificates, under this volume name.
    Pki(&'static str),
    EtcdClient,
    EtcdServer,
    WebhookCertificate,
}

pub struct Service {
    pub suffix: &'static str,
    /// Name, port and target port.
    pub ports: &'static [(&'static str, i32, i32)],
    pub style: ServiceStyle,
}

/// The operator's Services differ in what they leave to the server's defaults.
#[derive(Clone, Copy, PartialEq)]
pub enum ServiceStyle {
    Headless,
    Typed,
    Untyped,
    /// Also without the component's labels.
    Unlabelled,
    /// Also without a protocol.
    Bare,
}

const KUBERNETES_TAG: Option<&str> = Some("v1.35.2");
const GATED: &[&str] = &["extraArgs", "featureGates"];
const WITH_CONTROLLERS: &[&str] = &["extraArgs", "featureGates", "controllers"];
const METRICS: (i32, &str) = (8080, "metrics");
const HTTPS: &[(&str, i32, i32)] = &[("", 443, 443)];

const OWN_PROBE: Probe = Probe {
    path: "/healthz",
    port: 443,
    scheme: "HTTP",
    delay: 15,
    period: 15,
    timeout: 5,
    failures: 3,
    successes: 0,
};
const KUBE_PROBE: Probe = Probe {
    path: "/livez",
    port: 5443,
    scheme: "HTTPS",
    delay: 10,
    period: 10,
    timeout: 15,
    failures: 8,
    successes: 1,
};
const ETCD_PROBE: Probe = Probe {
    port: 2381,
    scheme: "HTTP",
    delay: 60,
    timeout: 5,
    failures: 3,
    ..KUBE_PROBE
};
const ADAPTER_PROBE: Probe = Probe {
    scheme: "HTTPS",
    delay: 10,
    period: 10,
    timeout: 15,
    ..OWN_PROBE
};

const fn own(
    key: &'static str,
    suffix: &'static str,
    app: &'static str,
    flags: &'static str,
) -> Component {
    Component {
        key,
        suffix,
        app,
        container: app,
        kubernetes_tag: None,
        binary: "/bin/{container}",
        flags,
        fields: &["extraArgs"],
        replicas: 1,
        is_optional: false,
        takes_global_gates: true,
        gates: Gates::Karmada,
        placement: Placement::ToleratesMasters,
        requests_cpu: false,
        labels: &[],
        ports: &[],
        liveness: None,
        readiness: None,
        mounts: &[],
        services: &[],
    }
}

/// Groups of flags that several components share.
pub const FLAG_GROUPS: [(&str, &str); 4] = [
    (
        "{delegated}",
        "authentication-kubeconfig={config} authorization-kubeconfig={config}",
    ),
    (
        "{serving}",
        "tls-cert-file={pki}/karmada.crt tls-private-key-file={pki}/karmada.key tls-min-version=VersionTLS13 audit-log-path=- \
         audit-log-maxage=0 audit-log-maxbackup=0 bind-address=$(POD_IP)",
    ),
    (
        "{estimator}",
        "scheduler-estimator-ca-file={pki}/ca.crt scheduler-estimator-cert-file={pki}/karmada.crt \
         scheduler-estimator-key-file={pki}/karmada.key",
    ),
    (
        "{storage}",
        "etcd-cafile={pki}/etcd-client/{etcd-ca} etcd-certfile={pki}/etcd-client/{etcd-client}.crt \
         etcd-keyfile={pki}/etcd-client/{etcd-client}.key etcd-servers={etcd-servers}",
    ),
];

pub const ETCD: Component = Component {
    gates: Gates::Kubernetes,
    kubernetes_tag: Some("3.6.6-0"),
    binary: "/usr/local/bin/etcd",
    fields: &["volumeData", "serverCertSANs", "peerCertSANs"],
    takes_global_gates: false,
    placement: Placement::Anywhere,
    ports: &[(2379, "client"), (2380, "server"), (2381, "metrics")],
    liveness: Some(ETCD_PROBE),
    readiness: Some(Probe {
        path: "/readyz",
        delay: 10,
        period: 5,
        failures: 30,
        ..ETCD_PROBE
    }),
    mounts: &[Mount::EtcdServer],
    services: &[
        Service {
            suffix: "etcd",
            ports: &[("client", 2379, 2379), ("server", 2380, 2380)],
            style: ServiceStyle::Headless,
        },
        Service {
            suffix: "etcd-client",
            ports: &[("client", 2379, 2379)],
            style: ServiceStyle::Typed,
        },
    ],
    ..own(
        "etcd",
        "etcd",
        "etcd",
        "name=$(KARMADA_ETCD_NAME) listen-client-urls=https://0.0.0.0:2379 listen-peer-urls=http://0.0.0.0:2380 \
         listen-metrics-urls=http://0.0.0.0:2381 advertise-client-urls={etcd-servers} initial-cluster={etcd-members} \
         initial-cluster-state=new client-cert-auth=true trusted-ca-file={pki}/etcd/etcd-ca.crt \
         cert-file={pki}/etcd/etcd-server.crt key-file={pki}/etcd/etcd-server.key data-dir=/var/lib/etcd snapshot-count=10000 \
         log-level=debug cipher-suites=TLS_AES_128_GCM_SHA256,TLS_AES_256_GCM_SHA384,TLS_CHACHA20_POLY1305_SHA256,\
         TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA,\
         TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,\
         TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,\
         TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,\
         TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
    )
};

pub const API_SERVER: Component = Component {
    gates: Gates::Kubernetes,
    container: "kube-apiserver",
    kubernetes_tag: KUBERNETES_TAG,
    binary: "{container}",
    fields: &[
        "extraArgs",
        "featureGates",
        "certSANs",
        "serviceSubnet",
        "serviceType",
        "serviceAnnotations",
        "loadBalancerClass",
        "extraVolumes",
        "extraVolumeMounts",
        "sidecarContainers",
    ],
    takes_global_gates: false,
    placement: Placement::Anywhere,
    ports: &[(5443, "http")],
    liveness: Some(KUBE_PROBE),
    readiness: Some(Probe {
        path: "/readyz",
        failures: 3,
        ..KUBE_PROBE
    }),
    mounts: &[Mount::Pki("apiserver-cert"), Mount::EtcdClient],
    services: &[Service {
        suffix: "apiserver",
        ports: &[("client", 5443, 5443)],
        style: ServiceStyle::Typed,
    }],
    ..own(
        "karmadaAPIServer",
        "apiserver",
        "karmada-apiserver",
        "allow-privileged=true authorization-mode=Node,RBAC client-ca-file={pki}/ca.crt \
         disable-admission-plugins=StorageObjectInUseProtection,ServiceAccount enable-admission-plugins=NodeRestriction \
         enable-bootstrap-token-auth=true bind-address=0.0.0.0 secure-port=5443 \
         service-account-issuer=https://kubernetes.default.svc.{domain} service-account-key-file={pki}/karmada.key \
         service-account-signing-key-file={pki}/karmada.key service-cluster-ip-range={subnet} \
         proxy-client-cert-file={pki}/front-proxy-client.crt proxy-client-key-file={pki}/front-proxy-client.key \
         requestheader-allowed-names=front-proxy-client requestheader-client-ca-file={pki}/front-proxy-ca.crt \
         requestheader-extra-headers-prefix=X-Remote-Extra- requestheader-group-headers=X-Remote-Group \
         requestheader-username-headers=X-Remote-User tls-cert-file={pki}/apiserver.crt \
         tls-private-key-file={pki}/apiserver.key tls-min-version=VersionTLS13 max-requests-inflight=1500 \
         max-mutating-requests-inflight=500 v=2 {storage}",
    )
};

pub const AGGREGATED_API_SERVER: Component = Component {
    gates: Gates::Both,
    fields: &["extraArgs", "featureGates", "certSANs"],
    placement: Placement::Anywhere,
    mounts: &[
        Mount::Kubeconfig,
        Mount::Pki("apiserver-cert"),
        Mount::EtcdClient,
    ],
    services: &[Service {
        suffix: "aggregated-apiserver",
        ports: HTTPS,
        style: ServiceStyle::Typed,
    }],
    ..own(
        "karmadaAggregatedAPIServer",
        "aggregated-apiserver",
        "karmada-aggregated-apiserver",
        "kubeconfig={config} {delegated} {serving} {storage}",
    )
};

pub const KUBE_CONTROLLER_MANAGER: Component = Component {
    gates: Gates::Kubernetes,
    kubernetes_tag: KUBERNETES_TAG,
    binary: "{container}",
    fields: WITH_CONTROLLERS,
    takes_global_gates: false,
    placement: Placement::OnePerNode,
    liveness: Some(Probe {
        path: "/healthz",
        port: 10257,
        ..KUBE_PROBE
    }),
    mounts: &[Mount::Pki("karmada-certs"), Mount::Kubeconfig],
    ..own(
        "kubeControllerManager",
        "kube-controller-manager",
        "kube-controller-manager",
        "allocate-node-cidrs=true kubeconfig={config} {delegated} bind-address=0.0.0.0 client-ca-file={pki}/ca.crt \
         cluster-cidr=10.244.0.0/16 cluster-name=karmada cluster-signing-cert-file={pki}/ca.crt \
         cluster-signing-key-file={pki}/ca.key controllers=namespace,garbagecollector,serviceaccount-token,\
         ttl-after-finished,bootstrapsigner,csrcleaner,csrsigning,clusterrole-aggregation leader-elect=true \
         node-cidr-mask-size=24 root-ca-file={pki}/ca.crt service-account-private-key-file={pki}/karmada.key \
         service-cluster-ip-range=10.96.0.0/12 use-service-account-credentials=true v=2",
    )
};

pub const CONTROLLER_MANAGER: Component = Component {
    fields: WITH_CONTROLLERS,
    ports: &[METRICS],
    liveness: Some(Probe {
        port: 10357,
        ..OWN_PROBE
    }),
    mounts: &[Mount::Kubeconfig],
    ..own(
        "karmadaControllerManager",
        "controller-manager",
        "karmada-controller-manager",
        "kubeconfig={config} cluster-status-update-frequency=10s leader-elect-resource-namespace=karmada-system \
         metrics-bind-address=$(POD_IP):8080 health-probe-bind-address=$(POD_IP):10357 v=2",
    )
};

const SCHEDULER: Component = Component {
    fields: GATED,
    ports: &[METRICS],
    liveness: Some(Probe {
        port: 10351,
        ..OWN_PROBE
    }),
    mounts: &[Mount::Pki("karmada-certs"), Mount::Kubeconfig],
    ..own(
        "karmadaScheduler",
        "scheduler",
        "karmada-scheduler",
        "kubeconfig={config} metrics-bind-address=$(POD_IP):8080 health-probe-bind-address=$(POD_IP):10351 \
         enable-scheduler-estimator=true leader-elect-resource-namespace=karmada-system {estimator} v=2",
    )
};

const DESCHEDULER: Component = Component {
    gates: Gates::None,
    is_optional: true,
    ports: &[METRICS],
    liveness: Some(Probe {
        port: 10358,
        ..OWN_PROBE
    }),
    mounts: SCHEDULER.mounts,
    ..own(
        "karmadaDescheduler",
        "descheduler",
        "karmada-descheduler",
        "kubeconfig={config} metrics-bind-address=$(POD_IP):8080 health-probe-bind-address=$(POD_IP):10358 \
         leader-elect-resource-namespace=karmada-system {estimator} v=2",
    )
};

pub const WEBHOOK: Component = Component {
    ports: &[(8443, ""), METRICS],
    readiness: Some(Probe {
        path: "/readyz",
        port: 8443,
        scheme: "HTTPS",
        delay: 0,
        period: 0,
        timeout: 0,
        failures: 0,
        successes: 0,
    }),
    mounts: &[Mount::Kubeconfig, Mount::WebhookCertificate],
    services: &[Service {
        suffix: "webhook",
        ports: &[("", 443, 8443)],
        style: ServiceStyle::Bare,
    }],
    ..own(
        "karmadaWebhook",
        "webhook",
        "karmada-webhook",
        "kubeconfig={config} bind-address=$(POD_IP) metrics-bind-address=$(POD_IP):8080 \
         health-probe-bind-address=$(POD_IP):8000 secure-port=8443 cert-dir=/var/serving-cert v=2",
    )
};

pub const METRICS_ADAPTER: Component = Component {
    gates: Gates::None,
    replicas: 2,
    takes_global_gates: false,
    requests_cpu: true,
    liveness: Some(ADAPTER_PROBE),
    readiness: Some(Probe {
        path: "/readyz",
        delay: 1,
        period: 3,
        ..ADAPTER_PROBE
    }),
    mounts: &[Mount::Kubeconfig, Mount::Pki("karmada-cert")],
    services: &[Service {
        suffix: "metrics-adapter",
        ports: HTTPS,
        style: ServiceStyle::Unlabelled,
    }],
    ..own(
        "karmadaMetricsAdapter",
        "metrics-adapter",
        "karmada-metrics-adapter",
        "kubeconfig={config} metrics-bind-address=$(POD_IP):8080 {delegated} client-ca-file={pki}/ca.crt {serving}",
    )
};

pub const SEARCH: Component = Component {
    gates: Gates::Kubernetes,
    is_optional: true,
    takes_global_gates: false,
    placement: Placement::Anywhere,
    requests_cpu: true,
    labels: &[("apiserver", "true")],
    liveness: Some(Probe {
        path: "/livez",
        scheme: "HTTPS",
        ..OWN_PROBE
    }),
    mounts: &[
        Mount::Pki("k8s-certs"),
        Mount::Kubeconfig,
        Mount::EtcdClient,
    ],
    services: &[Service {
        suffix: "search",
        ports: HTTPS,
        style: ServiceStyle::Untyped,
    }],
    ..own(
        "karmadaSearch",
        "search",
        "karmada-search",
        AGGREGATED_API_SERVER.flags,
    )
};

pub static ALL: [Component; 10] = [
    ETCD,
    API_SERVER,
    AGGREGATED_API_SERVER,
    KUBE_CONTROLLER_MANAGER,
    CONTROLLER_MANAGER,
    SCHEDULER,
    DESCHEDULER,
    WEBHOOK,
    METRICS_ADAPTER,
    SEARCH,
];

impl Component {
    pub fn is(&self, other: &Self) -> bool {
        self.key == other.key
    }

    /// Where its settings stand in the resource.
    pub fn path(&self) -> String {
        format!(
            "spec.components.{}{}",
            self.key,
            if self.is(&ETCD) { ".local" } else { "" }
        )
    }

    /// By any of the names that it goes by.
    pub fn find(name: &str) -> Result<&'static Self, String> {
        let found = ALL.iter().find(|own| {
            [own.suffix, own.app, own.key, own.container]
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name))
        });
        found.ok_or_else(|| {
            format!(
                "the components are {}",
                ALL.each_ref().map(|own| own.suffix).join(", ")
            )
        })
    }
}
