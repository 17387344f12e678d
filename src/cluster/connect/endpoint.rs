//! Deciding the server, the route to it and the credentials. Nothing here reads a file or the environment.

use super::{
    address::Address,
    credentials::Credentials,
    flags::{ConnectionOptions, Overrides, given},
    pem::Pem,
    selection::Selection,
    surroundings::{Pod, Surroundings},
    tls::Trust,
};
use crate::manifest::ObjectId;
use anyhow::{Context as _, Result, bail, ensure};
use kube::config::{AuthInfo, Cluster};
use rustls::pki_types::ServerName;
use std::time::Duration;

/// Everything that is needed to connect.
pub struct Endpoint {
    pub(in crate::cluster) server: Address,
    pub(in crate::cluster) proxy: Option<Address>,
    pub(in crate::cluster) trust: Trust,
    /// The name that the server's certificate must have, if not the host's.
    pub(in crate::cluster) server_name: Option<ServerName<'static>>,
    pub(in crate::cluster) credentials: Credentials,
    /// Only the fields that impersonate.
    pub(in crate::cluster) impersonation: AuthInfo,
    pub(in crate::cluster) compression: bool,
    pub(in crate::cluster) request_timeout: Option<Duration>,
    /// The kubeconfig context, unless the server comes from somewhere else.
    pub(in crate::cluster) context: Option<String>,
    namespace: String,
    /// Whether the kubeconfig names the proxy, and not the environment.
    has_own_proxy: bool,
}

impl Endpoint {
    pub(in crate::cluster) fn new(
        mut selection: Selection,
        flags: &ConnectionOptions,
        surroundings: &Surroundings,
    ) -> Result<Self> {
        let flags = &flags.overrides;
        let impersonation = impersonation(&selection.user)?;
        let is_contexts_server = selection.cluster.server.is_some()
            && given(&flags.server).is_none()
            && given(&flags.cluster).is_none();
        if selection.cluster.server.is_none() {
            match &surroundings.pod {
                Some(pod) => use_service_account(&mut selection, pod, flags),
                None => selection.cluster.server = surroundings.default_server.clone(),
            }
        }
        let server = server(&selection)?;
        let cluster = &selection.cluster;
        let proxy = match &cluster.proxy_url {
            Some(url) => Some(own_proxy(url).context("proxy-url is not usable")?),
            None => surroundings.proxies.for_target(&server)?,
        };
        let (trust, server_name) = if server.is_encrypted() {
            (trust(cluster)?, server_name(cluster)?)
        } else {
            (Trust::System, None)
        };
        let pods_namespace = || surroundings.pod.as_ref()?.namespace.clone();
        let credentials = Credentials::choose(&selection, &server)?;
        let namespace = selection.namespace.or_else(pods_namespace);
        Ok(Self {
            has_own_proxy: cluster.proxy_url.is_some(),
            credentials,
            compression: cluster.disable_compression != Some(true),
            request_timeout: flags.request_timeout.filter(|timeout| !timeout.is_zero()),
            context: selection.context_name.filter(|_| is_contexts_server),
            namespace: namespace.unwrap_or("default".into()),
            server,
            proxy,
            trust,
            server_name,
            impersonation,
        })
    }

    /// `-n`, else the context's namespace, else the pod's, else `default`.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn host(&self) -> &str {
        self.server.host()
    }

    /// The Service that the server's name stands for, if that is a name from inside a cluster.
    pub fn service(&self) -> Option<ObjectId> {
        match self.server.host().split('.').collect::<Vec<_>>()[..] {
            [name, namespace, "svc", ..] => Some(ObjectId::new("", "Service", namespace, name)),
            _ => None,
        }
    }

    /// The same server at another host. Its certificate must still have the name that the kubeconfig gives.
    pub(in crate::cluster) fn moved(
        mut self,
        host: &str,
        surroundings: &Surroundings,
    ) -> Result<Self> {
        if self.server_name.is_none() {
            self.server_name = Some(ServerName::try_from(self.server.host().to_owned())?);
        }
        self.server = self.server.at_host(host)?;
        if !self.has_own_proxy {
            self.proxy = surroundings.proxies.for_target(&self.server)?;
        }
        Ok(self)
    }

    pub fn with_request_timeout(self, timeout: Duration) -> Self {
        Self {
            request_timeout: Some(timeout),
            ..self
        }
    }
}

/// The kubeconfig's credentials were not meant for the pod's cluster, and of the flags kubectl heeds only these two.
fn use_service_account(selection: &mut Selection, pod: &Pod, flags: &Overrides) {
    let authority = given(&flags.certificate_authority).or(pod.authority_file.as_deref());
    selection.cluster = Cluster {
        server: Some(pod.server.clone()),
        certificate_authority: authority.map(String::from),
        disable_compression: selection.cluster.disable_compression,
        ..Cluster::default()
    };
    selection.user = AuthInfo::default();
    match given(&flags.token) {
        Some(token) => selection.user.token = Some(token.into()),
        None => selection.user.token_file = Some(pod.token_file.clone()),
    }
}

fn server(selection: &Selection) -> Result<Address> {
    let Some(url) = &selection.cluster.server else {
        match &selection.cluster_name {
            Some(name) => {
                bail!("cluster {name:?} does not exist in the kubeconfig, or has no server")
            }
            None => bail!(
                "no cluster is configured: set KUBECONFIG, pass --kubeconfig, --context or --server, or run inside a pod"
            ),
        }
    };
    let address = Address::parse(url).context("the server's address is not usable")?;
    ensure!(
        matches!(address.scheme(), "http" | "https"),
        "the server's address must start with https:// or http://"
    );
    Ok(address)
}

fn own_proxy(url: &str) -> Result<Address> {
    let proxy = Address::parse(url)?;
    let is_known = proxy.is_socks() || matches!(proxy.scheme(), "http" | "https");
    ensure!(
        is_known && url.contains("://"),
        "it must start with http://, https:// or socks5://"
    );
    Ok(proxy)
}

fn trust(cluster: &Cluster) -> Result<Trust> {
    let authority = Pem::from_fields(
        "certificate-authority",
        cluster.certificate_authority.as_deref(),
        cluster.certificate_authority_data.as_deref(),
    )?;
    match (authority, cluster.insecure_skip_tls_verify == Some(true)) {
        (Some(_), true) => {
            bail!("a certificate authority and insecure-skip-tls-verify exclude each other")
        }
        (Some(authority), false) => Ok(Trust::Authority(authority)),
        (None, true) => Ok(Trust::Anyone),
        (None, false) => Ok(Trust::System),
    }
}

fn server_name(cluster: &Cluster) -> Result<Option<ServerName<'static>>> {
    let name = cluster.tls_server_name.clone().map(ServerName::try_from);
    name.transpose().context("tls-server-name is not usable")
}

fn impersonation(user: &AuthInfo) -> Result<AuthInfo> {
    let extras = user.impersonate_user_extra.as_ref();
    let needs_user = user.impersonate_uid.is_some()
        || user.impersonate_groups.is_some()
        || extras.is_some_and(|extras| !extras.is_empty());
    ensure!(
        !needs_user || user.impersonate.is_some(),
        "--as-group, --as-uid and --as-user-extra need --as"
    );
    Ok(AuthInfo {
        impersonate: user.impersonate.clone(),
        impersonate_uid: user.impersonate_uid.clone(),
        impersonate_groups: user.impersonate_groups.clone(),
        impersonate_user_extra: user.impersonate_user_extra.clone(),
        ..AuthInfo::default()
    })
}

#[cfg(test)]
mod tests {
    use crate::cluster::connect::{endpoint::*, kubeconfig::Kubeconfig};

    const FILE: &str = "
        clusters: [{name: far, cluster: {server: 'https://far.test', tls-server-name: inner.test}}]
        contexts:
        - {name: bare, context: {cluster: far}}
        - {name: explicit, context: {cluster: far, namespace: default}}
        - {name: local, context: {namespace: own}}";

    fn in_pod(context: &str, overrides: Overrides) -> Result<Endpoint> {
        let flags = ConnectionOptions {
            context: Some(context.into()),
            overrides,
            ..ConnectionOptions::default()
        };
        let surroundings = Surroundings {
            pod: Some(Pod {
                server: "https://near.test".into(),
                token_file: "token".into(),
                authority_file: None,
                namespace: Some("pods".into()),
            }),
            ..Surroundings::default()
        };
        let selection = Selection::new(&Kubeconfig::from_text(FILE)?, &flags)?;
        Endpoint::new(selection, &flags, &surroundings)
    }

    #[test]
    fn a_pod_gives_the_server_and_the_namespace_each_only_if_nothing_else_does() {
        let cases = [
            ("", "near.test", "pods"),
            ("local", "near.test", "own"),
            ("bare", "far.test", "pods"),
            ("explicit", "far.test", "default"),
        ];
        for (context, host, namespace) in cases {
            let endpoint = in_pod(context, Overrides::default()).unwrap();
            let found = (endpoint.server.host(), endpoint.namespace());
            assert_eq!(found, (host, namespace), "{context}");
        }
        assert!(in_pod("typo", Overrides::default()).is_err());
    }

    #[test]
    fn another_server_drops_the_files_name_for_it_and_an_empty_one_does_not() {
        for (server, is_kept) in [("https://other.test", false), ("", true)] {
            let overrides = Overrides {
                server: Some(server.into()),
                ..Overrides::default()
            };
            let endpoint = in_pod("bare", overrides).unwrap();
            assert_eq!(endpoint.server_name.is_some(), is_kept);
            assert_eq!(endpoint.context.is_some(), is_kept);
        }
    }
}
