//! The flags that give names to other clusters.

use super::session::Session;
use crate::{cluster::Binding, deploy::Connection, manifest::ClusterName};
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
    pub fn connection(&self, session: &Session) -> Connection {
        Connection {
            bindings: self.bind.clone(),
            forgotten: self.forget_cluster.clone(),
            ..session.connection()
        }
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
