//! What the user has asked of a project, and the request that it makes for each stack.

use super::{
    file::{Environment, Project, Stack, unknown},
    lock::Lock,
    pins::Resolver,
    sink::Labelled,
};
use crate::{
    deploy::{ApplyOptions, ChangeRequest, Connection, Replacing, Scope, Settings, Sink, Wait},
    inventory::ApplySet,
    manifest::text::random_suffix,
    ownership::{Conflicts, Manager},
    readiness::Settle,
};
use anyhow::{Result, anyhow, bail, ensure};
use std::path::PathBuf;

/// The labels of a stack's record, by which a project finds its stacks.
pub const PROJECT: &str = "kstack.dev/project";
pub const ENVIRONMENT: &str = "kstack.dev/environment";

#[derive(Clone, Default)]
pub struct Selection {
    pub file: Option<PathBuf>,
    pub environments: Vec<String>,
    /// Empty for all.
    pub stacks: Vec<String>,
}

pub struct Request {
    pub selection: Selection,
    /// For all stacks. Each one's entry adds to them.
    pub settings: Settings,
    pub options: ApplyOptions,
    pub regenerates: bool,
}

pub struct Setup<'a> {
    pub request: &'a Request,
    pub project: Project,
    pub lock: Lock,
    pub resolver: Resolver,
    /// The positions of the environments that were named.
    pub chosen: Vec<usize>,
    pub sink: &'a dyn Sink,
    /// What the revisions of this run share.
    pub run: String,
}

impl<'a> Setup<'a> {
    /// If no environment is named, all are.
    pub fn open(request: &'a Request, sink: &'a dyn Sink) -> Result<Self> {
        let project = Project::open(request.selection.file.as_deref())?;
        let (options, named) = (
            &request.settings.connection.options,
            &request.selection.environments,
        );
        ensure!(
            options.explicit_namespace().is_none(),
            "-n cannot go with a project, whose file gives each stack its namespace"
        );
        for name in named {
            project.position(name)?;
        }
        let is_chosen = |position: &usize| {
            named.is_empty() || named.contains(&project.environments[*position].name)
        };
        Ok(Self {
            chosen: (0..project.environments.len()).filter(is_chosen).collect(),
            lock: Lock::open(&project)?,
            resolver: Resolver::default(),
            run: random_suffix(),
            request,
            project,
            sink,
        })
    }

    pub fn environments(&self) -> impl Iterator<Item = &Environment> {
        self.chosen
            .iter()
            .map(|position| &self.project.environments[*position])
    }

    pub fn only_environment(&self, command: &str) -> Result<&Environment> {
        match Vec::from_iter(self.environments())[..] {
            [only] => Ok(only),
            _ => bail!("{command} takes one environment at a time"),
        }
    }

    pub fn is_narrowed(&self) -> bool {
        !self.request.selection.stacks.is_empty()
    }

    pub fn selects(&self, set: &ApplySet) -> bool {
        let named = &self.request.selection.stacks;
        named.is_empty() || named.contains(&set.name) || named.contains(&set.full_name())
    }

    /// Each stack that was named must be among these.
    pub fn check_names<'s>(&self, known: impl Iterator<Item = &'s ApplySet>) -> Result<()> {
        let known = Vec::from_iter(known);
        for name in &self.request.selection.stacks {
            if !known
                .iter()
                .any(|set| set.name == *name || set.full_name() == *name)
            {
                let names =
                    Vec::from_iter(self.environments().map(|own| own.name.as_str())).join(", ");
                bail!(
                    "in {names}: {}",
                    unknown("stack", name, known.iter().map(|set| set.name.as_str()))
                );
            }
        }
        Ok(())
    }

    pub fn sink_for(&self, environment: &Environment, stack: &str) -> Labelled<'a> {
        let label = if self.chosen.len() > 1 {
            format!("{}/{stack}", environment.name)
        } else {
            stack.into()
        };
        Labelled {
            sink: self.sink,
            label,
            is_quiet: false,
        }
    }

    /// `--context` is a name, or else `ENVIRONMENT=NAME` for each of several.
    pub fn connection(&self, environment: &Environment) -> Result<Connection> {
        let mut connection = self.request.settings.connection.clone();
        let given = connection
            .options
            .context
            .take()
            .filter(|text| !text.is_empty());
        let pairs = given
            .iter()
            .flat_map(|text| text.split(','))
            .map(|pair| pair.split_once('='));
        let pairs = pairs.map(|pair| pair.filter(|(name, _)| self.project.position(name).is_ok()));
        let chosen = match pairs.collect::<Option<Vec<_>>>() {
            Some(pairs) => pairs
                .iter()
                .find(|(name, _)| *name == environment.name)
                .map(|(_, context)| context.to_string()),
            None if self.chosen.len() == 1 => given.clone(),
            None => bail!(
                "with several environments, write --context as {}=CONTEXT,…",
                environment.name
            ),
        };
        connection.options.context = chosen.or(environment.context.clone());
        Ok(connection)
    }

    /// With no source yet. A stack that the file has dropped has no entry.
    pub fn change(
        &self,
        environment: &Environment,
        connection: &Connection,
        set: &ApplySet,
        stack: Option<&Stack>,
    ) -> ChangeRequest {
        let mut change = ChangeRequest {
            scope: Scope {
                stack: Some(set.full_name()),
                ..Scope::default()
            },
            settings: Settings {
                connection: connection.clone(),
                ..self.request.settings.clone()
            },
            options: self.request.options.clone(),
            creates_namespace: true,
            helm_release: None,
        };
        change.settings.connection.options.namespace = Some(set.namespace.clone());
        let labels = [
            (PROJECT, &self.project.name),
            (ENVIRONMENT, &environment.name),
        ];
        change
            .options
            .record_labels
            .extend(labels.map(|(key, value)| (key.into(), value.clone())));
        if let Some(history) = &mut change.options.history_options {
            history.run = Some(self.run.clone());
        }
        if let Some(stack) = stack {
            self.add_entry(&mut change, stack);
        }
        change
    }

    fn add_entry(&self, change: &mut ChangeRequest, stack: &Stack) {
        let (
            ChangeRequest {
                settings,
                options,
                helm_release,
                ..
            },
            entry,
        ) = (change, &stack.entry);
        helm_release.clone_from(&entry.from_helm);
        if let Some(timeout) = stack.timeout.filter(|_| !settings.has_timeout) {
            (settings.timeout, settings.has_timeout) = (timeout, true);
        }
        settings.rule_files.splice(..0, stack.rule_files());
        let bindings = &mut settings.connection.bindings;
        let unbound = stack
            .bindings
            .iter()
            .filter(|own| bindings.iter().all(|given| given.name != own.name));
        bindings.extend(Vec::from_iter(unbound.cloned()));
        let waiting = &mut settings.wait_options;
        waiting.is_strict |= entry.strict;
        waiting.fails_fast |= entry.fail_fast;
        if let Some(time) = stack.settle.filter(|_| !waiting.settle.covers_all) {
            waiting.settle = Settle {
                time,
                covers_all: true,
            };
        }
        options.skips_hooks |= entry.no_hooks;
        options.reload &= entry.reload != Some(false);
        options.max_prune = options.max_prune.or(entry.max_prune);
        if entry.wait == Some(false) {
            options.wait = Wait::Dependencies;
        }
        if entry.replace {
            options.replacing = Replacing::Any;
        }
        if entry.force_conflicts {
            options.conflicts = Conflicts::Force;
        }
        if let Some(manager) = entry.field_manager.clone().filter(|name| !name.is_empty()) {
            options.manager = Manager(manager);
        }
        if let Some((history, limit)) = options.history_options.as_mut().zip(entry.history_max) {
            history.limit = limit;
        }
    }
}

impl Project {
    pub fn position(&self, environment: &str) -> Result<usize> {
        let names = || self.environments.iter().map(|own| own.name.as_str());
        let position = names().position(|name| name == environment);
        position.ok_or_else(|| {
            anyhow!(
                "{}: {}",
                self.path.display(),
                unknown("environment", environment, names())
            )
        })
    }
}
