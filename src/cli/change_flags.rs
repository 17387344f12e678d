//! The flags of the commands that change a stack, or preview that.

use super::readiness_flags::{LogsFlag, SettleFlag};
use super::{
    bind_flags::BindFlags,
    input::{InputFlags, NOT_WITH_PROJECT},
    project_flags::ProjectFlags,
    readiness_flags::ReadinessFlags,
    session::Session,
    stack_flags::PaceFlags,
};
use crate::{
    deploy::{
        ApplyOptions, ChangeRequest, Claim, HistoryOptions, Mode, Replacing, Scope, Settings, Wait,
    },
    inventory::InventoryPolicy,
    manifest::{ownership::MANAGER, selector},
    ownership::{Conflicts, Manager},
    project,
};
use clap::builder::BoolishValueParser;
use kube::core::Selector;

/// How objects are written, whether they come from files or from a revision.
#[derive(clap::Args)]
pub struct WriteFlags {
    /// Refuse to start if the prune would delete more than this many objects
    #[arg(long, value_name = "N")]
    max_prune: Option<usize>,
    /// Prune a Namespace or CRD, or drop a CRD's field, even if other objects are lost by that; prune without the right to list pods
    #[arg(long)]
    force: bool,
    /// Take over fields that another manager owns, and all that Helm or `kubectl create` has set
    #[arg(long)]
    force_conflicts: bool,
    /// Delete and recreate what cannot be edited, unless it holds data
    #[arg(long)]
    replace: bool,
    /// Leave hooks out
    #[arg(long)]
    no_hooks: bool,
    /// Wait until every object is ready, not just those that others depend on
    #[arg(long, default_value_t = true, value_name = "BOOL", action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub wait: bool,
    /// Restart the workloads whose ConfigMaps and Secrets change
    #[arg(long, default_value_t = true, value_name = "BOOL", action = clap::ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    reload: bool,
    #[command(flatten)]
    pub binds: BindFlags,
    #[command(flatten)]
    pub readiness: ReadinessFlags,
    #[command(flatten)]
    settle: SettleFlag,
    #[command(flatten)]
    logs: LogsFlag,
    #[command(flatten)]
    pub pace: PaceFlags,
}

impl WriteFlags {
    pub fn settings(&self, session: &Session) -> Settings {
        self.pace
            .settings(self.binds.connection(session), &self.readiness)
            .settling(self.settle.settle())
            .showing(self.logs.logs)
    }

    pub fn options(&self, mode: Mode) -> ApplyOptions {
        ApplyOptions {
            mode,
            force: self.force,
            max_prune: self.max_prune,
            reload: self.reload,
            skips_hooks: self.no_hooks,
            wait: if self.wait {
                Wait::All
            } else {
                Wait::Dependencies
            },
            conflicts: if self.force_conflicts {
                Conflicts::Force
            } else {
                Conflicts::Refuse
            },
            replacing: if self.replace {
                Replacing::Any
            } else {
                Replacing::Annotated
            },
            ..ApplyOptions::default()
        }
    }
}

#[derive(clap::Args)]
pub struct HistoryFlags {
    /// A note for the stack's history
    #[arg(short, long, value_name = "TEXT")]
    pub message: Option<String>,
    /// How many revisions to keep; 0 keeps all
    #[arg(long, default_value_t = 10, value_name = "N")]
    pub history_max: usize,
}

impl HistoryFlags {
    pub fn options(&self) -> HistoryOptions {
        HistoryOptions {
            message: self.message.clone().unwrap_or_default(),
            limit: self.history_max,
            run: None,
        }
    }
}

/// What `apply` does, and so what `diff` previews.
#[derive(clap::Args)]
#[command(mut_arg("env", |env| env.conflicts_with_all(NOT_WITH_PROJECT).conflicts_with_all(["selector", "from_helm"]).group("renderable")))]
#[command(group = clap::ArgGroup::new("recorded").args(["stack", "env"]).multiple(true))]
pub struct ChangeFlags {
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    pub project: ProjectFlags,
    /// Record the objects as members of this stack
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    pub stack: Option<String>,
    /// Take only the objects with these labels
    #[arg(short = 'l', long, value_parser = selector::parse)]
    pub selector: Option<Selector>,
    /// Delete members that are no longer in the input
    #[arg(long)]
    prune: bool,
    /// Consent to pruning data or most of the stack, and to changing the Secrets of a Helm release
    #[arg(short, long)]
    pub yes: bool,
    /// Take over objects that belong to another stack
    #[arg(long, conflicts_with = "inventory_policy")]
    adopt: bool,
    /// Take over a deployed Helm release, and then hide it from Helm
    #[arg(
        long,
        value_name = "[NAMESPACE/]RELEASE",
        requires = "stack",
        conflicts_with = "selector"
    )]
    from_helm: Option<String>,
    /// Which existing objects a kpt or cli-utils inventory may take
    #[arg(long, value_enum, default_value_t, value_name = "POLICY")]
    inventory_policy: InventoryPolicy,
    /// Create the namespace if it is missing; it does not become a member
    #[arg(long)]
    create_namespace: bool,
    /// A label for the stack's record and revisions, besides those that all members share; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = label)]
    record_label: Vec<(String, String)>,
    /// The name under which the applied fields are owned
    #[arg(long, default_value = MANAGER, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    field_manager: String,
    /// Accepted as kubectl accepts it; every apply is server-side
    #[arg(long, hide = true)]
    server_side: bool,
    #[command(flatten)]
    pub write: WriteFlags,
}

impl ChangeFlags {
    /// For all the stacks of a project, from the request that one would have.
    pub fn for_project(&self, change: ChangeRequest) -> project::Request {
        let request = self
            .project
            .request(self.stack.as_deref(), change.settings, change.options);
        project::Request {
            regenerates: self.input.regenerates(),
            ..request
        }
    }

    pub fn request(&self, session: &Session, mode: Mode) -> ChangeRequest {
        ChangeRequest {
            scope: Scope {
                source: self.input.source(),
                stack: self.stack.clone(),
                selector: self.selector.clone(),
            },
            settings: self.write.settings(session),
            options: ApplyOptions {
                manager: Manager(self.field_manager.clone()),
                claim: if self.adopt {
                    Claim::Adopt
                } else {
                    Claim::Within(self.inventory_policy)
                },
                prune: self.prune,
                record_labels: self.record_label.clone(),
                ..self.write.options(mode)
            },
            creates_namespace: self.create_namespace,
            helm_release: self.from_helm.clone(),
        }
    }
}

fn label(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, _))
            if key.starts_with("kstack.dev/") || key.starts_with("applyset.kubernetes.io/") =>
        {
            Err("that label is kstack's own".into())
        }
        Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
        _ => Err("write it as KEY=VALUE".into()),
    }
}
