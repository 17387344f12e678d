//! A stack in the formats of cli-utils (a ConfigMap) and kpt (a ResourceGroup), which list every member.

use super::member_list::MemberList;
use crate::{
    cluster::{Cluster, Query, Resource, WriteOptions},
    manifest::{
        Json, Manifest, Object, ObjectId, Origin, ValidationError, read::Input, text::some_of,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

const INVENTORY_ID: &str = "cli-utils.sigs.k8s.io/inventory-id";
const RBAC: &str = "rbac.authorization.k8s.io";

/// Which existing objects a stack may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InventoryPolicy {
    /// Only the inventory's own objects
    #[default]
    Strict,
    /// Also objects that belong to no inventory
    Adopt,
    /// Also objects of other inventories
    ForceAdopt,
}

#[derive(Clone, Debug)]
pub struct KptInventory {
    pub id: String,
    pub record: ObjectId,
}

impl KptInventory {
    /// Takes the inventory object out of the input, if there is one.
    pub fn extract(input: &mut Input, namespace: &str) -> Option<Self> {
        let is_candidate = |manifest: &mut Manifest| {
            let id = manifest.body.id();
            id.is("kpt.dev", "ResourceGroup")
                || id.is("kpt.dev", "Kptfile")
                || (id.is("", "ConfigMap") && manifest.body.label(INVENTORY_ID).is_some())
        };
        let candidates = input
            .manifests
            .extract_if(.., is_candidate)
            .chain(input.local.extract_if(.., is_candidate));
        let found = candidates.filter_map(|Manifest { origin, body }| {
            let (id, mut record) = match (body.kind(), &body["inventory"]) {
                ("Kptfile", Value::Null) => return None,
                ("Kptfile", block) => (
                    block["inventoryID"].text(),
                    ObjectId::new(
                        "kpt.dev",
                        "ResourceGroup",
                        block["namespace"].text(),
                        block["name"].text(),
                    ),
                ),
                _ => (body.label(INVENTORY_ID).unwrap_or_default(), body.id()),
            };
            if record.namespace.is_empty() {
                record.namespace = namespace.into();
            }
            Some((
                origin,
                Self {
                    id: id.into(),
                    record,
                },
            ))
        });
        let mut found = without_subpackages(found.collect()).into_iter();
        let (origin, inventory) = found.next()?;
        input.errors.extend(found.map(|(second, _)| {
            ValidationError::at(
                &second,
                format!("a second inventory; the first is at {origin}"),
            )
        }));
        if inventory.id.is_empty() || inventory.record.name.is_empty() {
            input.errors.push(ValidationError::at(
                &origin,
                format!("an inventory needs a name and an ID (the label {INVENTORY_ID})"),
            ));
        }
        Some(inventory)
    }

    /// cli-utils finds a ConfigMap inventory by its ID, whatever name the package has for it by now.
    pub async fn find_record(&mut self, cluster: &Cluster) -> anyhow::Result<()> {
        if !self.is_config_map() {
            return Ok(());
        }
        let query = Query::new(&self.resource(), &self.record.namespace)
            .labelled(&format!("{INVENTORY_ID}={}", self.id))
            .metadata_only();
        let found = match cluster.list_as(&query, |record| Some(record.id())).await {
            Err(error) if error.is_refusal() => return Ok(()),
            found => found?,
        };
        match &found[..] {
            [] => {}
            _ if found.contains(&self.record) => {}
            [only] => self.record = only.clone(),
            _ => anyhow::bail!(
                "several inventories have the ID {}: {}",
                self.id,
                some_of(&found, 5)
            ),
        }
        Ok(())
    }

    fn is_config_map(&self) -> bool {
        self.record.kind == "ConfigMap"
    }

    pub(super) fn resource(&self) -> Arc<Resource> {
        let resource = Resource::builtin(&self.record.group, &self.record.kind);
        if self.is_config_map() {
            resource
        } else {
            Arc::new(Resource {
                version: "v1alpha1".into(),
                ..(*resource).clone()
            })
        }
    }

    /// These formats do not tell current members from former ones.
    pub(super) fn member_list(&self, record: &Value) -> Result<MemberList, String> {
        match record.label(INVENTORY_ID) {
            Some(id) if id == self.id => Ok(MemberList {
                current: self.entries(record)?,
                ..MemberList::default()
            }),
            other => Err(format!(
                "its inventory ID is {:?}, but the input's is {:?}",
                other.unwrap_or_default(),
                self.id
            )),
        }
    }

    fn entries(&self, record: &Value) -> Result<BTreeSet<ObjectId>, String> {
        if self.is_config_map() {
            record["data"]
                .entries()
                .map(|(key, _)| {
                    decode(key).ok_or_else(|| format!("its entry {key:?} cannot be read"))
                })
                .collect()
        } else {
            let entries = record["spec"]["resources"].items().iter();
            entries
                .map(|entry| {
                    ObjectId::deserialize(entry)
                        .map_err(|_| format!("its entry {entry} cannot be read"))
                })
                .collect()
        }
    }

    /// Whether the format can hold this object's cluster and name.
    pub fn can_record(&self, id: &ObjectId) -> bool {
        let key = encode(id);
        let is_valid_key = key.len() <= 253
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        let fits_a_key = is_valid_key && decode(&key).as_ref() == Some(id);
        id.cluster.is_home() && (!self.is_config_map() || fits_a_key)
    }

    pub(super) fn patch(&self, record: &Value, member_list: &MemberList) -> Value {
        let old = self.entries(record).unwrap_or_default();
        let new = &member_list.current | &member_list.former;
        let mut patch = json!({"metadata": {"labels": {INVENTORY_ID: self.id}}});
        if self.is_config_map() {
            for id in new.difference(&old) {
                patch.put(&["data", &encode(id)], "");
            }
            for id in old.difference(&new) {
                patch.put(&["data", &encode(id)], Value::Null);
            }
        } else if new != old {
            patch.put(
                &["spec", "resources"],
                if new.is_empty() {
                    Value::Null
                } else {
                    json!(new)
                },
            );
        }
        patch
    }

    /// kpt installs the ResourceGroup CRD on demand, so a package may expect the same of us.
    pub(super) async fn install_definition(
        &self,
        cluster: &Cluster,
        note: &dyn Fn(&str),
    ) -> anyhow::Result<()> {
        let is_served = async || {
            anyhow::Ok(
                cluster
                    .discover()
                    .await?
                    .find(&self.record.group_kind(), None)
                    .is_some(),
            )
        };
        if self.is_config_map() || is_served().await? {
            return Ok(());
        }
        note("installing the ResourceGroup CRD");
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "resourcegroups.kpt.dev"},
            "spec": {
                "group": "kpt.dev", "scope": "Namespaced", "names": {"kind": "ResourceGroup", "plural": "resourcegroups"},
                "versions": [{
                    "name": "v1alpha1", "served": true, "storage": true, "subresources": {"status": {}},
                    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
                }],
            },
        });
        let resource = Resource::definitions();
        // One that someone else has installed meanwhile is as good.
        cluster
            .apply_over(&resource, definition, None, false, WriteOptions::REAL)
            .await?;
        while !is_served().await? {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }
}

/// kpt applies a subpackage's objects under the inventory of the package around it.
fn without_subpackages(mut found: Vec<(Origin, KptInventory)>) -> Vec<(Origin, KptInventory)> {
    let folder = |origin: &Origin| Path::new(&*origin.file).with_file_name("");
    let folders: Vec<PathBuf> = found.iter().map(|(origin, _)| folder(origin)).collect();
    found.retain(|(origin, inventory)| {
        let own = folder(origin);
        inventory.is_config_map()
            || !folders
                .iter()
                .any(|outer| own != *outer && own.starts_with(outer))
    });
    found
}

/// `NAMESPACE_NAME_GROUP_KIND`. RBAC names may hold colons, which a ConfigMap key cannot.
fn encode(id: &ObjectId) -> String {
    let name = if id.group == RBAC {
        id.name.replace(':', "__")
    } else {
        id.name.clone()
    };
    format!("{}_{name}_{}_{}", id.namespace, id.group, id.kind)
}

fn decode(key: &str) -> Option<ObjectId> {
    let (namespace, rest) = key.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    let id = ObjectId::new(group, kind, namespace, &name.replace("__", ":"));
    // cli-utils writes a name with an underscore but cannot read it back, so such a name is refused both ways.
    (!id.name.contains('_') && !name.is_empty() && !kind.is_empty() && encode(&id) == key)
        .then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn keys_are_those_of_cli_utils() {
        let cases = [
            (
                "prod_web_apps_Deployment",
                ObjectId::new("apps", "Deployment", "prod", "web"),
            ),
            ("_prod__Namespace", ObjectId::of_namespace("prod")),
            (
                "_system__a_rbac.authorization.k8s.io_ClusterRole",
                ObjectId::new(RBAC, "ClusterRole", "", "system:a"),
            ),
        ];
        for (key, id) in cases {
            assert_eq!(encode(&id), key);
            assert_eq!(decode(key), Some(id));
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_key_never_names_another_object(name in "[a_:é]{1,5}", group in "(|apps|rbac\\.authorization\\.k8s\\.io)") {
            let id = ObjectId::new(&group, "Role", "ns", &name);
            let inventory = KptInventory { id: "i".into(), record: ObjectId::new("", "ConfigMap", "ns", "i") };
            prop_assert!(!inventory.can_record(&id) || decode(&encode(&id)) == Some(id));
            prop_assert!(decode(&name).is_none_or(|other| encode(&other) == name));
        }
    }
}
