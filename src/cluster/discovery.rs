//! Asking the server which kinds it serves: in two requests, or group by group on servers older than 1.27.

use super::{
    catalog::Catalog,
    client::Cluster,
    error::Error,
    resource::{Query, Resource},
};
use crate::manifest::{Json, Object, ObjectId};
use futures::future::join_all;
use http::{Request, header};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResource;
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;

/// The reply of `/api` or `/apis`: `items` if it is aggregated, else `versions` or `groups`. kube's own type refuses a
/// whole reply in which one resource has no verbs.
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
    pub async fn discover_fresh(&self) -> Result<Catalog, Error> {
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
        match self.resources_of(&resource.group, &resource.version).await {
            Ok(list) => Ok(list.iter().any(|own| own.name == resource.plural)),
            Err(error) if error.is_not_found() => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn resources_of(&self, group: &str, version: &str) -> Result<Vec<APIResource>, Error> {
        let list = if group.is_empty() {
            self.client.list_core_api_resources(version).await
        } else {
            self.client
                .list_api_group_resources(&format!("{group}/{version}"))
                .await
        };
        Ok(list.map_err(|error| self.own_error(error))?.resources)
    }

    pub async fn discover(&self) -> Result<Catalog, Error> {
        let root = async |url: &str| {
            let request = Request::get(url).header(header::ACCEPT, ACCEPT_AGGREGATED_DISCOVERY_V2);
            let request = request
                .body(Vec::new())
                .map_err(|error| Error::Protocol(error.to_string()))?;
            self.fetch::<Root>(request).await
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
                (group, version, self.resources_of(group, version).await)
            });
        for (group, version, list) in join_all(lists).await {
            match list {
                Ok(list) => add_listed(&mut catalog, group, version, &list),
                Err(_) => catalog.mark_failing(group),
            }
        }
        Ok(catalog)
    }
}

fn is_stored(has_verb: impl Fn(&str) -> bool) -> bool {
    has_verb("list") && has_verb("delete")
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
                stored: is_stored(|verb| resource["verbs"].items().iter().any(|own| own == verb)),
            });
        }
    }
}

fn add_listed(catalog: &mut Catalog, group: &str, version: &str, resources: &[APIResource]) {
    for resource in resources
        .iter()
        .filter(|resource| !resource.name.contains('/'))
    {
        let status = format!("{}/status", resource.name);
        catalog.add(Resource {
            group: group.into(),
            version: version.into(),
            kind: resource.kind.clone(),
            plural: resource.name.clone(),
            namespaced: resource.namespaced,
            has_status: resources.iter().any(|other| other.name == status),
            stored: is_stored(|verb| resource.verbs.iter().any(|own| own == verb)),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::fake::{self, Reply},
        manifest::GroupKind,
    };
    use kube::core::discovery::v2::APIGroupDiscoveryList;
    use serde_json::json;

    #[tokio::test(start_paused = true)]
    async fn an_older_server_is_asked_group_by_group_and_one_that_fails_hides_no_other() {
        let group = |name| json!({"name": name, "versions": [{"version": "v1"}]});
        let cluster = fake::cluster(move |request| match request.uri().path() {
            "/api" => Reply::json(json!({"versions": []})),
            "/apis" => Reply::json(json!({"groups": [group("apps"), group("down.test")]})),
            "/apis/apps/v1" => Reply::json(json!({"resources": [
                {"name": "deployments", "kind": "Deployment", "namespaced": true, "verbs": ["list", "delete"]},
                {"name": "deployments/status", "kind": "Deployment"},
                {"name": "deployments/scale", "kind": "Scale"},
            ]})),
            _ => Reply::refusal(503),
        });
        let catalog = cluster.discover().await.unwrap();
        let expected = Resource {
            has_status: true,
            ..(*Resource::builtin("apps", "Deployment")).clone()
        };
        let found: Vec<&Resource> = catalog.preferred().map(|own| &**own).collect();
        assert_eq!(found, [&expected]);
        assert!(catalog.failing_groups().contains("down.test"));
    }

    #[tokio::test(start_paused = true)]
    async fn a_resource_without_verbs_is_read_though_kube_would_refuse_it() {
        let resource =
            json!({"resource": "views", "responseKind": {"kind": "View"}, "verbs": null});
        let versions = json!([{"version": "v1", "resources": [resource]}]);
        let reply = json!({"items": [{"metadata": {"name": "a.test"}, "versions": versions}]});
        assert!(APIGroupDiscoveryList::deserialize(&reply).is_err());
        let catalog = fake::cluster(move |_| Reply::json(reply.clone()))
            .discover()
            .await
            .unwrap();
        assert!(
            catalog
                .find(&GroupKind::new("a.test", "View"), None)
                .is_some()
        );
    }
}
