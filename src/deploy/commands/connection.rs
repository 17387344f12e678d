//! The clusters of a request.

use crate::{
    cluster::{Binding, Cluster, ClusterHandle, ConnectionOptions, Notify, Remotes},
    inventory::ApplySet,
    manifest::ClusterName,
    plan::Namespace,
};
use anyhow::{Result, anyhow};

#[derive(Clone)]
pub struct Connection {
    /// For home.
    pub options: ConnectionOptions,
    /// Hears of each request, and of the server's warnings.
    pub notify: Notify,
    pub bindings: Vec<Binding>,
    /// The clusters that are gone for good.
    pub forgotten: Vec<ClusterName>,
}

impl Connection {
    pub async fn connect(&self) -> Result<Cluster> {
        Ok(Cluster::connect(self.options.resolve()?, self.notify.clone()).await?)
    }

    pub async fn home(&self) -> Result<ClusterHandle> {
        let cluster = self.connect().await?;
        let catalog = cluster.discover().await?;
        Ok(ClusterHandle::home(cluster, catalog))
    }

    pub(super) async fn remotes(&self, home: &ClusterHandle) -> Result<Remotes> {
        Ok(Remotes::open(
            &home.cluster,
            &self.options,
            &self.bindings,
            &self.forgotten,
        )
        .await?)
    }

    /// The namespace that was asked for, or else the default.
    pub(super) fn namespace_or<'a>(&'a self, default: &'a str) -> Namespace<'a> {
        match self.options.explicit_namespace() {
            Some(name) => Namespace::Required(name),
            None => Namespace::Default(default),
        }
    }

    /// Connects, for a command that works on a stack alone.
    pub(super) async fn find_stack(&self, name: &str) -> Result<(ClusterHandle, ApplySet)> {
        let home = self.home().await?;
        let namespace = self.namespace_or(home.cluster.namespace());
        let set = ApplySet::parse(name, namespace.name()).map_err(|why| anyhow!(why))?;
        Ok((home, set))
    }
}
