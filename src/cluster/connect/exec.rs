//! Exec credential plugins.
//!
//! kube can run them too, but does so several times for each client, cannot be told that a token was refused, and
//! quotes the plugin's output in its errors.

use super::{grant::Grant, kuberc, pem::Pem, tls};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use kube::config::{Cluster, ExecConfig, ExecInteractiveMode};
use serde_json::{Value, json};
use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::Stdio,
};

/// The extension of a cluster that holds its settings for plugins.
const CLUSTER_EXTENSION: &str = "client.authentication.k8s.io/exec";

pub struct Plugin {
    pub config: ExecConfig,
    pub cluster: Cluster,
    /// The value of `--kuberc`.
    pub kuberc: Option<PathBuf>,
}

impl Plugin {
    pub async fn grant(&self) -> Result<Grant> {
        let reply = self.run().await?;
        if let (Some(asked), Some(given)) = (&self.config.api_version, reply["apiVersion"].as_str())
        {
            ensure!(asked == given, "the exec plugin did not answer in {asked}");
        }
        let field = |name: &str| {
            reply["status"][name]
                .as_str()
                .filter(|text| !text.is_empty())
        };
        let identity = match (field("clientCertificateData"), field("clientKeyData")) {
            (Some(chain), Some(key)) => Some(tls::identity(chain.as_bytes(), key.as_bytes())?),
            (None, None) => None,
            _ => bail!("the exec plugin gave only one of a certificate and its key"),
        };
        let authorization = match field("token") {
            Some(token) => Grant::bearer(token, None)?.authorization,
            None if identity.is_some() => None,
            None => bail!("the exec plugin gave neither a token nor a certificate"),
        };
        Ok(Grant {
            authorization,
            identity,
            expires: field("expirationTimestamp").and_then(|time| time.parse().ok()),
        })
    }

    async fn run(&self) -> Result<Value> {
        let config = &self.config;
        let program = config
            .command
            .as_deref()
            .context("the kubeconfig's exec section has no command")?;
        kuberc::ensure_allowed(program, self.kuberc.as_ref())?;
        let interactive = match (&config.interactive_mode, io::stdin().is_terminal()) {
            (Some(ExecInteractiveMode::Never), _) => false,
            (Some(ExecInteractiveMode::Always), false) => {
                bail!("{program} needs a terminal, and standard input is not one")
            }
            (_, is_terminal) => is_terminal,
        };
        let mut request = json!({"apiVersion": config.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
        if config.provide_cluster_info {
            request["spec"]["cluster"] = self.cluster_info()?;
        }
        // On Windows, `Command` would find only an `.exe`, and several clouds ship a `.cmd`.
        let found = which::which(program).unwrap_or_else(|_| program.into());
        let mut command = tokio::process::Command::new(found);
        for variable in config.env.iter().flatten() {
            if let Some(name) = variable.get("name") {
                command.env(name, variable.get("value").map_or("", String::as_str));
            }
        }
        let child = command
            .args(config.args.iter().flatten())
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(if interactive {
                Stdio::inherit()
            } else {
                Stdio::null()
            })
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                let hint = config.install_hint.as_deref().unwrap_or_default();
                anyhow!("cannot run {program}: {error}. {hint}")
            })?;
        let output = child.wait_with_output().await.context(program.to_owned())?;
        ensure!(
            output.status.success(),
            "{program} failed with {}",
            output.status
        );
        // kubectl takes YAML too.
        serde_json::from_slice(&output.stdout)
            .or_else(|_| serde_yaml::from_slice(&output.stdout))
            .ok()
            .filter(Value::is_object)
            .with_context(|| format!("{program} did not print an ExecCredential"))
    }

    fn cluster_info(&self) -> Result<Value> {
        let cluster = &self.cluster;
        let authority = Pem::from_fields(
            "certificate-authority",
            cluster.certificate_authority.as_deref(),
            cluster.certificate_authority_data.as_deref(),
        )?;
        let authority = authority.as_ref().map(Pem::read).transpose()?;
        let mut extensions = cluster.extensions.iter().flatten();
        let settings = extensions.find(|named| named.name == CLUSTER_EXTENSION);
        let mut info = json!({
            "server": cluster.server,
            "tls-server-name": cluster.tls_server_name,
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
            "certificate-authority-data": authority.map(|pem| STANDARD.encode(pem)),
            "proxy-url": cluster.proxy_url,
            "disable-compression": cluster.disable_compression,
        });
        if let Some(fields) = info.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && *value != false);
        }
        info["config"] = json!(settings.map(|named| &named.extension));
        Ok(info)
    }
}
