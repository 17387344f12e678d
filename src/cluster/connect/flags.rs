//! Which cluster to reach, and as whom. Each field means what kubectl's flag of its name does.

use std::{path::PathBuf, time::Duration};

#[derive(Clone, Debug, Default)]
pub struct ConnectionOptions {
    pub namespace: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub kuberc: Option<PathBuf>,
    pub overrides: Overrides,
}

/// What takes the place of the kubeconfig's own settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub server: Option<String>,
    pub token: Option<String>,
    pub as_user: Option<String>,
    pub as_group: Vec<String>,
    pub as_uid: Option<String>,
    pub as_user_extra: Vec<String>,
    pub certificate_authority: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub insecure_skip_tls_verify: Option<bool>,
    pub tls_server_name: Option<String>,
    pub request_timeout: Option<Duration>,
    pub disable_compression: Option<bool>,
    pub username: Option<String>,
    pub password: Option<String>,
}

impl ConnectionOptions {
    pub fn explicit_namespace(&self) -> Option<&str> {
        given(&self.namespace)
    }
}

/// A flag's value, unless it is empty: scripts pass `--context "$CONTEXT"` whether or not the variable is set.
pub(super) fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|text| !text.is_empty())
}
