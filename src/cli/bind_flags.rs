//! The flags that give names to other clusters.

use super::session::Session;
use crate::{
    cluster::Cluster,
    manifest::ClusterName,
    stack::remote::{Binding, Remotes},
};
use anyhow::Result;

#[derive(clap::Args, Default)]
pub struct BindFlags {
    /// Say which cluster kstack.dev/cluster: NAME means: context:CONTEXT, kubeconfig:FILE or secret:NAMESPACE/NAME[:KEY]; repeatable
    #[arg(long, value_name = "NAME=WHERE")]
    pub bind: Vec<Binding>,
    /// Take a cluster that is gone for good off the stack's record, with its members; repeatable
    #[arg(long, value_name = "NAME", value_parser = remote_name)]
    forget_cluster: Vec<ClusterName>,
}

impl BindFlags {
    pub async fn open(&self, home: &Cluster, session: &Session) -> Result<Remotes> {
        Ok(Remotes::open(home, &session.connection, &self.bind, &self.forget_cluster).await?)
    }
}

fn remote_name(text: &str) -> Result<ClusterName, String> {
    match ClusterName::parse(text)? {
        ClusterName::Home => {
            Err("home has the stack's record; `kubectl kstack delete` removes that".into())
        }
        remote => Ok(remote),
    }
}
