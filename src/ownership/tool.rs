//! Which program a field manager is, as far as its name tells.

use crate::manifest::Json;
use serde_json::Value;

/// Has every field of an object that had no managers when it was first applied.
pub const UNTRACKED: &str = "before-first-apply";
pub const CLIENT_SIDE: &str = "kubectl-client-side-apply";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    /// See [`UNTRACKED`].
    Untracked,
    Kubectl(Command),
    K9s,
    /// kpt, or cli-utils' own program.
    Kpt,
    Helm,
    /// Flux's or Fleet's, which have Helm built in.
    HelmController,
    FluxKustomize,
    ArgoCd,
    ConfigSync,
    /// Cluster API's controllers and its providers', most of which go by their program's name.
    ClusterApi,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// A server-side apply, or a command that names no manager of its own, as `rollout undo` and `cordon`.
    Unnamed,
    ClientSideApply,
    /// The API server, which keeps the last-applied annotation up for a server-side apply.
    LastApplied,
    Create,
    /// `autoscale`, `expose` and `run`, which make an object from flags.
    Generate,
    Replace,
    /// `edit`, `set`, `label` and the like.
    Edit,
}

impl Tool {
    /// Of an entry of `managedFields`.
    pub fn of(entry: &Value) -> Self {
        Self::named(entry["manager"].text())
    }

    pub fn named(manager: &str) -> Self {
        // Helm is named after its program file, as in `helm3` or `helm.exe`.
        let program = manager.trim_end_matches(".exe");
        let starts = |prefix| manager.starts_with(prefix);
        match manager {
            UNTRACKED => Self::Untracked,
            "kubectl" => Self::Kubectl(Command::Unnamed),
            CLIENT_SIDE => Self::Kubectl(Command::ClientSideApply),
            "kubectl-last-applied" => Self::Kubectl(Command::LastApplied),
            "kubectl-create" => Self::Kubectl(Command::Create),
            "kubectl-autoscale" | "kubectl-expose" | "kubectl-run" => {
                Self::Kubectl(Command::Generate)
            }
            "kubectl-replace" => Self::Kubectl(Command::Replace),
            "k9s" => Self::K9s,
            "helm-controller" | "fleetagent" => Self::HelmController,
            "kustomize-controller" => Self::FluxKustomize,
            "configsync.gke.io" => Self::ConfigSync,
            "manager" => Self::ClusterApi,
            _ if starts("kubectl") => Self::Kubectl(Command::Edit),
            _ if starts("kpt") || starts("kapply") => Self::Kpt,
            _ if starts("argocd-") => Self::ArgoCd,
            _ if starts("capi-") || starts("rke2controlplane") => Self::ClusterApi,
            _ if program.trim_end_matches(|c: char| c.is_ascii_digit()) == "helm" => Self::Helm,
            _ => Self::Other,
        }
    }

    pub fn is_kubectl(self) -> bool {
        matches!(self, Self::Kubectl(_))
    }

    /// Whether it goes on applying, so that its fields are a conflict and no inheritance.
    pub fn is_reconciler(self) -> bool {
        matches!(
            self,
            Self::ArgoCd | Self::ConfigSync | Self::FluxKustomize | Self::HelmController
        )
    }

    pub fn deploys_as_helm(self) -> bool {
        matches!(self, Self::Helm | Self::HelmController)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_resembles_a_tools_is_not_taken_for_it() {
        for (manager, tool) in [
            ("helm3.exe", Tool::Helm),
            ("helm-controller", Tool::HelmController),
            ("helmfile", Tool::Other),
            ("kubectl-expose", Tool::Kubectl(Command::Generate)),
            ("kubectl-label", Tool::Kubectl(Command::Edit)),
            ("cert-manager", Tool::Other),
        ] {
            assert_eq!(Tool::named(manager), tool, "{manager}");
        }
    }
}
