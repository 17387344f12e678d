//! The one context, cluster and user that count, with the flags laid over them.

use super::{
    flags::{ConnectionOptions, Overrides, given},
    kubeconfig::{Context, Kubeconfig, UserOrigin},
};
use anyhow::{Context as _, Result};
use kube::config::{AuthInfo, Cluster};
use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

pub struct Selection {
    pub context_name: Option<String>,
    /// The cluster that is asked for, which need not exist.
    pub cluster_name: Option<String>,
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub user_origin: Option<UserOrigin>,
    pub namespace: Option<String>,
    /// The value of `--kuberc`.
    pub kuberc: Option<PathBuf>,
}

impl Selection {
    pub fn new(file: &Kubeconfig, flags: &ConnectionOptions) -> Result<Self> {
        let overrides = &flags.overrides;
        let context_name = given(&flags.context).or(file.current_context.as_deref());
        let context: Context = pick(&file.contexts, "context", context_name, None)?;
        let cluster_flag = given(&overrides.cluster);
        let user_flag = given(&overrides.user);
        let mut cluster = pick(
            &file.clusters,
            "cluster",
            cluster_flag,
            context.cluster.as_deref(),
        )?;
        let mut user = pick(&file.users, "user", user_flag, context.user.as_deref())?;
        override_cluster(&mut cluster, overrides);
        override_credentials(&mut user.info, overrides);
        override_impersonation(&mut user.info, overrides)?;
        Ok(Self {
            context_name: context_name.map(String::from),
            cluster_name: cluster_flag.map(String::from).or(context.cluster),
            cluster,
            user: user.info,
            user_origin: user.origin,
            kuberc: flags.kuberc.clone(),
            namespace: flags
                .explicit_namespace()
                .map(String::from)
                .or(context.namespace),
        })
    }
}

/// A name that the user demanded must exist. One that only a context refers to may dangle, as it may for kubectl.
fn pick<T: Clone + Default>(
    entries: &BTreeMap<String, T>,
    noun: &str,
    demanded: Option<&str>,
    referred_to: Option<&str>,
) -> Result<T> {
    match demanded {
        Some(name) => entries
            .get(name)
            .cloned()
            .with_context(|| format!("{noun} {name:?} does not exist in the kubeconfig")),
        None => {
            let found = entries.get(referred_to.unwrap_or_default());
            Ok(found.cloned().unwrap_or_default())
        }
    }
}

fn set<T: From<String>>(field: &mut Option<T>, flag: &Option<String>) {
    if let Some(value) = given(flag) {
        *field = Some(value.to_owned().into());
    }
}

/// A switch that is `=false` counts as not given, like any other empty value.
fn override_cluster(cluster: &mut Cluster, flags: &Overrides) {
    let is_insecure = flags.insecure_skip_tls_verify == Some(true);
    if is_insecure || given(&flags.certificate_authority).is_some() {
        cluster.certificate_authority = None;
        cluster.certificate_authority_data = None;
        cluster.insecure_skip_tls_verify = Some(is_insecure);
    }
    if given(&flags.server).is_some() {
        // It was the name of the server that is being replaced.
        cluster.tls_server_name = None;
    }
    if flags.disable_compression == Some(true) {
        cluster.disable_compression = Some(true);
    }
    set(&mut cluster.server, &flags.server);
    set(&mut cluster.tls_server_name, &flags.tls_server_name);
    set(
        &mut cluster.certificate_authority,
        &flags.certificate_authority,
    );
}

fn override_credentials(user: &mut AuthInfo, flags: &Overrides) {
    if given(&flags.client_certificate).is_some() {
        user.client_certificate_data = None;
    }
    if given(&flags.client_key).is_some() {
        user.client_key_data = None;
    }
    set(&mut user.client_certificate, &flags.client_certificate);
    set(&mut user.client_key, &flags.client_key);
    set(&mut user.token, &flags.token);
    set(&mut user.username, &flags.username);
    set(&mut user.password, &flags.password);
}

fn override_impersonation(user: &mut AuthInfo, flags: &Overrides) -> Result<()> {
    set(&mut user.impersonate, &flags.as_user);
    set(&mut user.impersonate_uid, &flags.as_uid);
    if !flags.as_group.is_empty() {
        user.impersonate_groups = Some(flags.as_group.clone());
    }
    let mut extras: HashMap<String, Vec<String>> = HashMap::new();
    for extra in &flags.as_user_extra {
        let (key, value) = extra
            .split_once('=')
            .context("--as-user-extra takes KEY=VALUE")?;
        extras.entry(key.into()).or_default().push(value.into());
    }
    user.impersonate_user_extra
        .get_or_insert_default()
        .extend(extras);
    Ok(())
}
