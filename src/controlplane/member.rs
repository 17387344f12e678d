//! Joining a member cluster in push mode: the objects that `karmadactl join` makes, as manifests.

use super::{
    host::namespace,
    references::{self, KARMADA},
};
use crate::manifest::{ClusterName, Json, MUTATION, Object, ObjectId, READY_WHEN};
use http::Uri;
use serde_json::{Value, json};
use std::str::FromStr;

/// In Karmada and in each member, where the credentials are kept.
pub const NAMESPACE: &str = "karmada-cluster";
const SYSTEM_LABEL: &str = "karmada.io/system";
const IMPERSONATOR: &str = "karmada-impersonator";
const RBAC: &str = "rbac.authorization.k8s.io";
/// Karmada's limit, which leaves room for the prefix of the member's execution namespace.
const LONGEST_NAME: usize = 48;

#[derive(Clone)]
pub struct Member {
    pub name: ClusterName,
    /// Where Karmada's pods reach its API server.
    endpoint: String,
}

impl FromStr for Member {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, endpoint) = text
            .split_once('=')
            .ok_or("expected NAME=URL, as in edge=https://edge.example.com:6443")?;
        if [KARMADA, "impersonator"].contains(&name) || name.ends_with("-impersonator") {
            return Err(format!(
                "the name {name} would clash with the control plane's own objects; choose another"
            ));
        }
        if name.len() > LONGEST_NAME {
            return Err(format!(
                "Karmada takes names of up to {LONGEST_NAME} characters"
            ));
        }
        let is_usable = |url: Uri| {
            url.scheme_str() == Some("https")
                && url
                    .authority()
                    .is_some_and(|host| !host.as_str().contains('@'))
        };
        if !endpoint.parse().is_ok_and(is_usable) {
            return Err("the address must be an https:// URL with no login in it".into());
        }
        Ok(Self {
            name: ClusterName::parse(name)?,
            endpoint: endpoint.trim_end_matches('/').into(),
        })
    }
}

pub fn credentials_namespace(cluster: &ClusterName) -> Value {
    let mut object = namespace(NAMESPACE);
    object.set_label(SYSTEM_LABEL, "true");
    references::send_to(&mut object, cluster);
    object
}

fn metadata(name: &str) -> Value {
    json!({"name": name, "namespace": NAMESPACE, "labels": {SYSTEM_LABEL: "true"}})
}

impl Member {
    /// The member's objects, and then Karmada's.
    pub(super) fn render(&self) -> Vec<Value> {
        let account = format!("karmada-{}", self.name);
        let mut objects = vec![credentials_namespace(&self.name)];
        objects.extend(self.account(&account));
        objects.extend(self.account(IMPERSONATOR));
        let rights = self.rights(&account);
        let prerequisites = [
            self.credentials(
                &self.name.to_string(),
                &account,
                &[("ca.crt", "caBundle"), ("token", "token")],
            ),
            self.credentials(
                &format!("{}-impersonator", self.name),
                IMPERSONATOR,
                &[("token", "token")],
            ),
        ];
        let needed: Vec<ObjectId> = rights
            .iter()
            .chain(&prerequisites)
            .map(Object::destined_id)
            .collect();
        objects.extend(rights);
        objects.extend(prerequisites);
        let mut cluster = self.cluster();
        references::depend(&mut cluster, &needed);
        objects.push(cluster);
        objects
    }

    /// A ServiceAccount, and the Secret that the token controller fills for it.
    fn account(&self, name: &str) -> [Value; 2] {
        let mut account =
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(name)});
        let annotations =
            json!({"kubernetes.io/service-account.name": name, READY_WHEN: "$.data.token"});
        let mut token = json!({
            "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token",
            "metadata": {"name": name, "namespace": NAMESPACE, "annotations": annotations},
        });
        references::send_to(&mut account, &self.name);
        references::send_to(&mut token, &self.name);
        // The token controller deletes the Secret of an account that does not exist.
        references::depend(&mut token, [&account.destined_id()]);
        [account, token]
    }

    fn rights(&self, account: &str) -> [Value; 2] {
        let name = format!("karmada-controller-manager:{account}");
        let (api_version, metadata) = (
            format!("{RBAC}/v1"),
            json!({"name": name, "labels": {SYSTEM_LABEL: "true"}}),
        );
        let role = json!({
            "apiVersion": api_version, "kind": "ClusterRole", "metadata": metadata,
            "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, {"nonResourceURLs": ["*"], "verbs": ["get"]}],
        });
        let binding = json!({
            "apiVersion": api_version, "kind": "ClusterRoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": NAMESPACE}],
        });
        [role, binding].map(|mut object| {
            references::send_to(&mut object, &self.name);
            object
        })
    }

    /// Karmada's copy of an account's token. Each of `keys` is a key there and its key here.
    fn credentials(&self, name: &str, account: &str, keys: &[(&str, &str)]) -> Value {
        let source = json!({"cluster": self.name, "kind": "Secret", "namespace": NAMESPACE, "name": account});
        let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata(name)});
        let mut mutation = Vec::new();
        for (from, to) in keys {
            let (source_path, target_path) = (format!("$.data['{from}']"), format!("$.data.{to}"));
            mutation.push(
                json!({"sourceRef": source, "sourcePath": source_path, "targetPath": target_path}),
            );
            secret.put(&["data", to], "");
        }
        secret.set_annotation(MUTATION, &Value::from(mutation).to_string());
        references::send_to(&mut secret, &ClusterName::new(KARMADA));
        secret
    }

    fn cluster(&self) -> Value {
        let source = json!({"cluster": self.name, "kind": "Namespace", "name": "kube-system"});
        let mutation = json!([{"sourceRef": source, "sourcePath": "$.metadata.uid", "targetPath": "$.spec.id"}]);
        let mut cluster = json!({
            "apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster",
            "metadata": {"name": self.name, "annotations": {MUTATION: mutation.to_string()}},
            "spec": {
                "syncMode": "Push", "apiEndpoint": self.endpoint, "id": "",
                "secretRef": {"namespace": NAMESPACE, "name": self.name},
                "impersonatorSecretRef": {"namespace": NAMESPACE, "name": format!("{}-impersonator", self.name)},
            },
        });
        references::send_to(&mut cluster, &ClusterName::new(KARMADA));
        cluster
    }
}
