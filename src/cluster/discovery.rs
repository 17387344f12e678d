//! Asking the server which kinds it serves: in two requests, or group by group on servers older than 1.30.

use super::{Catalog, Cluster, Error, Query, Resource, client::Call, resource::version_url};
use crate::manifest::{Json, Object, ObjectId};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;

const AGGREGATED: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/// The reply of `/api` or `/apis`: `items` if it is aggregated, else `versions` or `groups`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Root {
    items: Vec<Value>,
    versions: Vec<String>,
    groups: Vec<Value>,
}

impl Cluster {
    /// As [`Self::discover`], for when an absence will be acted on. Discovery lists a new CRD's kind only some time after
    /// the server has begun to store it, so the CRDs themselves are consulted too, where they may be read.
    pub async fn discover_surely(&self) -> Result<Catalog, Error> {
        let definitions = Resource::definitions();
        let query = Query::new(&definitions, "").metadata_only();
        let (catalog, defined) =
            tokio::join!(self.discover(), self.list_as(&query, |crd| Some(crd.id())));
        let mut catalog = catalog?;
        let defined = match defined {
            Err(error) if error.is_refusal() => return Ok(catalog),
            defined => defined?,
        };
        let discovered: HashSet<ObjectId> = catalog
            .preferred()
            .map(|resource| resource.definition_id())
            .collect();
        for id in defined.iter().filter(|id| !discovered.contains(id)) {
            match self.get(&definitions, id).await {
                Ok(Some(crd)) if crd.has_condition("Established") => catalog.add_defined_by(&crd),
                Err(error) if !error.is_refusal() => return Err(error),
                Ok(_) | Err(_) => {}
            }
        }
        Ok(catalog)
    }

    /// Asks about one resource, which costs far less than discovering all.
    pub async fn serves(&self, resource: &Resource) -> Result<bool, Error> {
        let call = Call::get(version_url(&resource.group, &resource.version));
        match self.fetch::<Value>(call).await {
            Ok(list) => Ok(list["resources"]
                .items()
                .iter()
                .any(|own| own["name"] == resource.plural)),
            Err(error) if error.is_not_found() => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub async fn discover(&self) -> Result<Catalog, Error> {
        let root = |url: &str| {
            self.fetch::<Root>(Call {
                accept: AGGREGATED,
                ..Call::get(url.into())
            })
        };
        let (core, named) = tokio::try_join!(root("/api"), root("/apis"))?;
        let mut catalog = Catalog::default();
        core.items
            .iter()
            .chain(&named.items)
            .for_each(|group| add_aggregated(&mut catalog, group));

        let core_versions = core.versions.iter().map(|version| ("", version.as_str()));
        let named_versions = named.groups.iter().flat_map(|group| {
            group["versions"]
                .items()
                .iter()
                .map(|version| (group["name"].text(), version["version"].text()))
        });
        let lists = core_versions
            .chain(named_versions)
            .map(|(group, version)| async move {
                (
                    group,
                    version,
                    self.fetch::<Value>(Call::get(version_url(group, version)))
                        .await,
                )
            });
        for (group, version, list) in join_all(lists).await {
            match list {
                Ok(list) => add_listed(&mut catalog, group, version, list["resources"].items()),
                Err(_) => catalog.mark_failing(group),
            }
        }
        Ok(catalog)
    }
}

fn is_stored(resource: &Value) -> bool {
    ["list", "delete"]
        .iter()
        .all(|verb| resource["verbs"].items().iter().any(|known| known == verb))
}

fn add_aggregated(catalog: &mut Catalog, group: &Value) {
    let name = group["metadata"]["name"].text();
    for version in group["versions"].items() {
        if version["freshness"] == "Stale" {
            catalog.mark_failing(name);
        }
        for resource in version["resources"].items() {
            catalog.add(Resource {
                group: name.into(),
                version: version["version"].text().into(),
                kind: resource["responseKind"]["kind"].text().into(),
                plural: resource["resource"].text().into(),
                namespaced: resource["scope"] == "Namespaced",
                has_status: resource["subresources"]
                    .items()
                    .iter()
                    .any(|sub| sub["subresource"] == "status"),
                stored: is_stored(resource),
            });
        }
    }
}

fn add_listed(catalog: &mut Catalog, group: &str, version: &str, resources: &[Value]) {
    for resource in resources
        .iter()
        .filter(|resource| !resource["name"].text().contains('/'))
    {
        let plural = resource["name"].text();
        catalog.add(Resource {
            group: group.into(),
            version: version.into(),
            kind: resource["kind"].text().into(),
            plural: plural.into(),
            namespaced: resource["namespaced"] == true,
            has_status: resources
                .iter()
                .any(|other| other["name"] == format!("{plural}/status")),
            stored: is_stored(resource),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::GroupKind;
    use serde_json::json;

    #[test]
    fn reads_an_older_servers_resource_list() {
        let list = json!([
            {"name": "deployments", "kind": "Deployment", "namespaced": true, "verbs": ["list", "delete"]},
            {"name": "deployments/status", "kind": "Deployment"},
            {"name": "deployments/scale", "kind": "Scale"},
        ]);
        let mut catalog = Catalog::default();
        add_listed(&mut catalog, "apps", "v1", list.items());
        let expected = Resource {
            has_status: true,
            ..(*Resource::builtin("apps", "Deployment")).clone()
        };
        assert_eq!(
            **catalog
                .find(&GroupKind::new("apps", "Deployment"), None)
                .unwrap(),
            expected
        );
        assert_eq!(catalog.preferred().count(), 1);
    }
}
