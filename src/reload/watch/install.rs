//! The manifests that run the watcher in a cluster, with no more rights than its settings need.

use super::settings::{Kind, WatchSettings};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const RBAC: &str = "rbac.authorization.k8s.io";
const PORT: u16 = 9090;
/// The `nonroot` user of the image.
const USER: u32 = 65532;

pub struct Installation<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub image: &'a str,
    pub settings: &'a WatchSettings,
    /// The flags of `reload watch` that give those settings.
    pub flags: &'a [String],
}

/// The verbs for each API group and resource.
#[derive(Default)]
struct Rights(BTreeMap<(String, String), BTreeSet<&'static str>>);

impl Rights {
    fn grant(&mut self, group: &str, resource: &str, verbs: &[&'static str]) {
        self.0
            .entry((group.into(), resource.into()))
            .or_default()
            .extend(verbs);
    }

    fn grant_for(&mut self, kind: Kind, settings: &WatchSettings) {
        let resource = kind.resource();
        let (group, plural) = (&resource.group, &resource.plural);
        self.grant(group, plural, &["list", "watch"]);
        let Kind::Workload { kind, .. } = kind else {
            return;
        };
        self.grant(group, plural, &["get"]);
        if !settings.sends_writes() {
            return;
        }
        match kind {
            "CronJob" => self.grant(group, "jobs", &["get", "create"]),
            "Job" => self.grant(group, plural, &["create", "delete"]),
            _ => self.grant(group, plural, &["patch"]),
        }
        if !settings.is_dry_run() {
            self.grant("", "events", &["create"]);
            if kind == "Deployment" {
                self.grant(group, "deployments/status", &["patch"]);
            }
        }
    }

    fn rules(&self) -> Value {
        let mut alike = BTreeMap::<_, Vec<&String>>::new();
        for ((group, resource), verbs) in &self.0 {
            alike.entry((group, verbs)).or_default().push(resource);
        }
        let rules = alike.into_iter().map(|((group, verbs), resources)| json!({"apiGroups": [group], "resources": resources, "verbs": verbs}));
        rules.collect()
    }
}

impl Installation<'_> {
    pub fn render(&self) -> Vec<Value> {
        // By namespace, where the empty one is the whole cluster.
        let mut rights = BTreeMap::<String, Rights>::new();
        for kind in self.settings.kinds() {
            for scope in self.settings.scopes(kind) {
                rights
                    .entry(scope)
                    .or_default()
                    .grant_for(kind, self.settings);
            }
        }
        let mut objects = vec![
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": self.metadata(self.namespace)}),
        ];
        for (scope, rights) in &rights {
            objects.extend(self.role_and_binding(scope, rights));
        }
        objects.push(self.deployment());
        objects
    }

    fn labels(&self) -> Value {
        json!({"app.kubernetes.io/name": "kstack-reload", "app.kubernetes.io/instance": self.name})
    }

    /// Outside its own namespace, the name tells it from a watcher that is installed elsewhere.
    fn metadata(&self, namespace: &str) -> Value {
        let name = if namespace == self.namespace {
            self.name.into()
        } else {
            format!("{}-{}", self.name, self.namespace)
        };
        let mut metadata = json!({"name": name, "labels": self.labels()});
        if !namespace.is_empty() {
            metadata["namespace"] = namespace.into();
        }
        metadata
    }

    fn role_and_binding(&self, scope: &str, rights: &Rights) -> [Value; 2] {
        let kind = if scope.is_empty() {
            "ClusterRole"
        } else {
            "Role"
        };
        let (api_version, metadata) = (format!("{RBAC}/v1"), self.metadata(scope));
        let role = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "rules": rights.rules()});
        let binding = json!({
            "apiVersion": api_version,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": metadata["name"]},
            "subjects": [{"kind": "ServiceAccount", "name": self.name, "namespace": self.namespace}],
        });
        [role, binding]
    }

    fn deployment(&self) -> Value {
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": self.metadata(self.namespace),
            "spec": {
                "replicas": 1,
                "selector": {"matchLabels": self.labels()},
                "template": {
                    "metadata": {"labels": self.labels()},
                    "spec": {
                        "serviceAccountName": self.name,
                        "securityContext": {
                            "runAsNonRoot": true,
                            "runAsUser": USER,
                            "seccompProfile": {"type": "RuntimeDefault"},
                        },
                        "containers": [self.container()],
                    },
                },
            },
        })
    }

    fn container(&self) -> Value {
        let mut args = vec![
            "reload".to_owned(),
            "watch".into(),
            format!("--listen=:{PORT}"),
        ];
        // The kubelet would take `$(NAME)` for a variable.
        args.extend(self.flags.iter().map(|flag| flag.replace('$', "$$")));
        let probe =
            |path: &str| json!({"httpGet": {"path": path, "port": "http"}, "timeoutSeconds": 5});
        json!({
            "name": "watcher",
            "image": self.image,
            "command": ["kubectl-kstack"],
            "args": args,
            "envFrom": [{"secretRef": {"name": self.name, "optional": true}}],
            "ports": [{"name": "http", "containerPort": PORT}],
            "livenessProbe": probe("/live"),
            "readinessProbe": probe("/ready"),
            "resources": {"requests": {"cpu": "10m", "memory": "96Mi"}},
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
        })
    }
}
