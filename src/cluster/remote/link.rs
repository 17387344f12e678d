//! One try at reaching a bound cluster.

use super::binding::{Access, Binding};
use crate::{
    cluster::{
        client::Cluster,
        connect::{ConnectionOptions, Endpoint},
        error::Error,
        handle::ClusterHandle,
        resource::Resource,
    },
    manifest::{Json, Object, ObjectId, text::some_of},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;
use std::time::Duration;
use tokio::{net::lookup_host, time::timeout};

/// Where Cluster API keeps a kubeconfig in its Secret.
const USUAL_KEY: &str = "value";
const LOOKUP: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Link {
    pub cluster_handle: ClusterHandle,
    pub identity: String,
}

/// Why a cluster has not been reached.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    /// It may be coming into being.
    #[error("{0}")]
    Passing(String),
    /// Waiting will not help.
    #[error("{0}")]
    Lasting(String),
    /// The binding itself is wrong.
    #[error("{0}")]
    Misbound(String),
}

pub struct Connector<'a> {
    pub binding: &'a Binding,
    pub home: &'a Cluster,
    pub flags: &'a ConnectionOptions,
}

impl Connector<'_> {
    pub async fn dial(&self) -> Result<Link, Obstacle> {
        let endpoint = self.outside(self.endpoint().await?).await?;
        let connected = self.home.connect_other(endpoint).await;
        let cluster = connected.map_err(|error| Obstacle::Lasting(self.unreached(error)))?;
        let (catalog, identity) = tokio::try_join!(cluster.discover(), identity(&cluster))
            .map_err(|error| self.of_answer(error))?;
        let identity =
            identity.ok_or_else(|| self.passing("it has no namespace kube-system yet"))?;
        Ok(Link {
            cluster_handle: ClusterHandle::new(self.binding.name.clone(), cluster, catalog),
            identity,
        })
    }

    async fn endpoint(&self) -> Result<Endpoint, Obstacle> {
        let endpoint = match &self.binding.access {
            Access::Context(context) => self.flags.resolve_context(context),
            Access::Kubeconfig(path) => self.flags.resolve_file(path),
            Access::Secret { id, key } => {
                Endpoint::from_untrusted(&self.read_secret(id, key.as_deref()).await?)
            }
        };
        endpoint.map_err(|error| self.misbound(&format!("{error:#}")))
    }

    async fn read_secret(&self, id: &ObjectId, key: Option<&str>) -> Result<String, Obstacle> {
        let secret = match self.home.get(&Resource::builtin("", "Secret"), id).await {
            Ok(Some(secret)) => secret,
            Ok(None) => return Err(self.passing(format!("{id} does not exist"))),
            Err(error) if error.is_refusal() => {
                return Err(Obstacle::Lasting(self.unreached(error)));
            }
            Err(error) => return Err(self.passing(error)),
        };
        let keys: Vec<&str> = secret["data"]
            .entries()
            .map(|(key, _)| key.as_str())
            .collect();
        let key = match (key, &keys[..]) {
            (Some(key), _) => key,
            (None, [only]) => only,
            (None, _) => USUAL_KEY,
        };
        let encoded = secret["data"][key].text();
        if encoded.is_empty() {
            let others = if keys.is_empty() {
                String::new()
            } else {
                format!("; its keys are {}", some_of(&keys, 5))
            };
            return Err(self.passing(format!("{id} has nothing under the key {key}{others}")));
        }
        Ok(String::from_utf8_lossy(&STANDARD.decode(encoded).unwrap_or_default()).into())
    }

    /// A control plane that runs at home has a kubeconfig before its load balancer has an address, so the kubeconfig
    /// can only name the Service.
    async fn outside(&self, endpoint: Endpoint) -> Result<Endpoint, Obstacle> {
        let Some(id) = endpoint.service() else {
            return Ok(endpoint);
        };
        let service = self.home.get(&Resource::builtin("", "Service"), &id).await;
        if matches!(service, Ok(None)) && !resolves(endpoint.host()).await {
            return Err(self.passing(format!("{id} does not exist")));
        }
        let Some(service) = service
            .ok()
            .flatten()
            .filter(|service| service["spec"]["type"] == "LoadBalancer")
        else {
            return Ok(endpoint);
        };
        let host = balancer_host(&service)
            .ok_or_else(|| self.passing(format!("{id} has no load balancer address")))?;
        endpoint
            .through(host)
            .map_err(|error| Obstacle::Lasting(self.unreached(format!("{id}: {error:#}"))))
    }

    fn of_answer(&self, error: Error) -> Obstacle {
        // A new cluster may answer before the rights of its administrator are set up.
        let may_be_new = matches!(self.binding.access, Access::Secret { .. });
        if matches!(error.code(), Some(401 | 403)) && !may_be_new {
            return Obstacle::Lasting(self.unreached(error));
        }
        self.passing(error)
    }

    fn passing(&self, why: impl ToString) -> Obstacle {
        Obstacle::Passing(self.unreached(why))
    }

    fn misbound(&self, why: &str) -> Obstacle {
        Obstacle::Misbound(format!("--bind {}: {why}", self.binding))
    }

    fn unreached(&self, why: impl ToString) -> String {
        format!(
            "cluster {} is not reachable: {}",
            self.binding.name,
            why.to_string()
        )
    }
}

/// Outside its cluster, a Service's name can keep a resolver busy for many seconds.
async fn resolves(host: &str) -> bool {
    matches!(timeout(LOOKUP, lookup_host((host, 0))).await, Ok(Ok(_)))
}

fn balancer_host(service: &Value) -> Option<&str> {
    let ingress = &service["status"]["loadBalancer"]["ingress"][0];
    [ingress["ip"].text(), ingress["hostname"].text()]
        .into_iter()
        .find(|host| !host.is_empty())
}

/// The UID of `kube-system`, which lasts as long as the cluster's storage does.
pub async fn identity(cluster: &Cluster) -> Result<Option<String>, Error> {
    let namespace = cluster
        .get(
            &Resource::builtin("", "Namespace"),
            &ObjectId::of_namespace("kube-system"),
        )
        .await?;
    Ok(namespace.map(|namespace| namespace.uid().into()))
}
