//! The command line of `helm template`, for Helm 3 and 4.

use crate::source::program::Runner;
use std::{process::Command, sync::Mutex};

/// What a chart sees when there is no cluster to ask. Helm 3 would say 1.20, which many charts refuse.
const ASSUMED_KUBERNETES: &str = "1.34.0";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Helm {
    Three,
    Four,
}

/// Without the user's settings for a cluster and its releases, and without debugging, which prints what was rendered.
pub fn command() -> Command {
    let mut command = Command::new("helm");
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if ["HELM_KUBE", "HELM_DRIVER", "HELM_DEBUG"]
            .iter()
            .any(|start| text.starts_with(start))
        {
            command.env_remove(&name);
        }
    }
    command
}

impl Helm {
    pub fn find(runner: &Runner) -> Result<Self, String> {
        static FOUND: Mutex<Option<Helm>> = Mutex::new(None);
        let mut found = FOUND
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(helm) = *found {
            return Ok(helm);
        }
        let mut command = command();
        command.args(["version", "--template", "{{.Version}}"]);
        let version = runner.run(command, &[])?.stdout;
        Ok(*found.insert(Self::of(String::from_utf8_lossy(&version).trim())?))
    }

    fn of(version: &str) -> Result<Self, String> {
        let mut numbers = version
            .trim_start_matches('v')
            .split('.')
            .map(|text| text.parse().unwrap_or(0));
        match (numbers.next(), numbers.next()) {
            (Some(3), Some(13..)) => Ok(Self::Three),
            (Some(4..), _) => Ok(Self::Four),
            _ => Err(format!(
                "helm {version} cannot render against a cluster; install 3.13 or later"
            )),
        }
    }

    /// `kubeconfig` is all that it may know of any cluster.
    pub fn template(self, kubeconfig: &str, has_cluster: bool) -> Command {
        let mut command = command();
        command
            .env("KUBECONFIG", kubeconfig)
            // No folder can be made below a file, so nothing is cached.
            .env("KUBECACHEDIR", format!("{kubeconfig}/none"))
            .env("HELM_NO_PLUGINS", "1")
            .envs([("HELM_BURST_LIMIT", "10000"), ("HELM_QPS", "10000")])
            .args(["template", "--disable-openapi-validation"]);
        // With --output-dir, neither refuses kinds that are yet to come, or objects that are not Helm's.
        match self {
            _ if !has_cluster => command.args(["--kube-version", ASSUMED_KUBERNETES]),
            Self::Three => command.args(["--dry-run=server", "--validate"]),
            Self::Four => command.arg("--dry-run=server"),
        };
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helm_without_real_lookups_is_refused() {
        assert_eq!(Helm::of("v3.13"), Ok(Helm::Three));
        assert_eq!(Helm::of("v4.0.0-rc.1"), Ok(Helm::Four));
        assert!(Helm::of("v3.12.3").unwrap_err().contains("3.13 or later"));
    }
}
