//! kubectl's connection flags.

use crate::{
    cluster::{ConnectionOptions, Overrides},
    manifest::duration,
};
use clap::builder::{OsStringValueParser, TypedValueParser};
use std::{path::PathBuf, time::Duration};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// The namespace to work in
    #[arg(short, long, global = true)]
    namespace: Option<String>,
    /// The kubeconfig file to use
    #[arg(long, global = true, value_name = "FILE", value_parser = path_or_empty())]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kuberc file that says which credential plugins may run
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_parser = path_or_empty())]
    kuberc: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideFlags,
}

/// The rarer flags, which `-h` leaves out.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct OverrideFlags {
    /// The kubeconfig cluster to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    cluster: Option<String>,
    /// The kubeconfig user to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    user: Option<String>,
    /// The address of the API server
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    server: Option<String>,
    /// A bearer token
    #[arg(long, global = true, hide_short_help = true)]
    token: Option<String>,
    /// The user to impersonate
    #[arg(
        long = "as",
        global = true,
        hide_short_help = true,
        value_name = "USER"
    )]
    as_user: Option<String>,
    /// A group to impersonate; repeatable
    #[arg(long, global = true, hide_short_help = true, value_name = "GROUP")]
    as_group: Vec<String>,
    /// The UID to impersonate
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    as_uid: Option<String>,
    /// An extra field of the impersonated user; repeatable
    #[arg(long, global = true, hide_short_help = true, value_name = "KEY=VALUE")]
    as_user_extra: Vec<String>,
    /// The certificate authority that signed the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    certificate_authority: Option<String>,
    /// A client certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    client_certificate: Option<String>,
    /// The client certificate's key
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    client_key: Option<String>,
    /// Do not verify the server's certificate
    #[arg(long, global = true, hide_short_help = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insecure_skip_tls_verify: Option<bool>,
    /// The name to verify the server's certificate against
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// How long to wait for the answer to one request; 0 leaves it to kstack
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", value_parser = duration_or_empty)]
    request_timeout: Option<Duration>,
    /// Do not ask for compressed replies
    #[arg(long, global = true, hide_short_help = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    disable_compression: Option<bool>,
    /// The user name for basic authentication
    #[arg(long, global = true, hide_short_help = true)]
    username: Option<String>,
    /// The password for basic authentication
    #[arg(long, global = true, hide_short_help = true)]
    password: Option<String>,
    /// Accepted as kubectl accepts it; kstack keeps no cache
    #[arg(long, global = true, hide_short_help = true, value_name = "DIR", value_parser = path_or_empty())]
    cache_dir: Option<PathBuf>,
}

impl ConnectionFlags {
    pub fn options(&self) -> ConnectionOptions {
        let Self {
            namespace,
            kubeconfig,
            context,
            kuberc,
            overrides,
        } = self.clone();
        let overrides = Overrides {
            cluster: overrides.cluster,
            user: overrides.user,
            server: overrides.server,
            token: overrides.token,
            as_user: overrides.as_user,
            as_group: overrides.as_group,
            as_uid: overrides.as_uid,
            as_user_extra: overrides.as_user_extra,
            certificate_authority: overrides.certificate_authority,
            client_certificate: overrides.client_certificate,
            client_key: overrides.client_key,
            insecure_skip_tls_verify: overrides.insecure_skip_tls_verify,
            tls_server_name: overrides.tls_server_name,
            request_timeout: overrides.request_timeout,
            disable_compression: overrides.disable_compression,
            username: overrides.username,
            password: overrides.password,
        };
        ConnectionOptions {
            namespace,
            kubeconfig,
            context,
            kuberc,
            overrides,
        }
    }
}

/// clap's own parser for paths refuses the empty one.
fn path_or_empty() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

fn duration_or_empty(text: &str) -> Result<Duration, String> {
    if text.is_empty() {
        return Ok(Duration::ZERO);
    }
    duration::parse_flag(text)
}
