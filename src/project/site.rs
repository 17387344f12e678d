//! An environment's cluster, once it is known to be the right one, and the project's stacks that it has.

use super::{
    file::{Environment, OutputValues, Stack},
    lock::Pins,
    pins::{cluster_identity, drop_unused},
    setup::{ENVIRONMENT, PROJECT, Setup},
    sink::Labelled,
};
use crate::{
    cluster::{ClusterHandle, Query, Resource},
    deploy::{ChangeRequest, Claim, Connection, Event},
    inventory::{self, ApplySet, Record, Summary},
    manifest::{Object, ObjectId, ValidationError, ValidationErrors},
};
use anyhow::{Context, Result, anyhow, bail};
use futures::future::try_join_all;
use serde_json::Value;
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

pub struct Site<'a> {
    pub setup: &'a Setup<'a>,
    pub environment: &'a Environment,
    connection: Connection,
    pub home: ClusterHandle,
    /// The lock's, with what this run has added.
    pins: RefCell<Pins>,
    /// By the stack's full name.
    records: BTreeMap<String, Found>,
    /// The project's stacks that the file no longer has here.
    pub dropped: Vec<ApplySet>,
    /// Why there may be more of those.
    pub unlisted: Option<String>,
    /// All that have a record, and so may have members to hand over.
    pub existing: Rc<[inventory::Stack]>,
}

pub struct Found {
    pub body: Value,
    /// `None` if it is damaged, which the run of its stack reports.
    pub record: Option<Record>,
}

impl<'a> Site<'a> {
    /// Those of all the environments that were named.
    pub async fn open_all(setup: &'a Setup<'a>) -> Result<Vec<Self>> {
        let opening = setup.environments().map(async |environment| {
            let connection = setup.connection(environment)?;
            let home = connection
                .home()
                .await
                .with_context(|| format!("environment {}", environment.name))?;
            Self::open(setup, environment, connection, home).await
        });
        let sites = try_join_all(opening).await?;
        setup.check_names(sites.iter().flat_map(Self::sets))?;
        Ok(sites)
    }

    pub async fn open(
        setup: &'a Setup<'a>,
        environment: &'a Environment,
        connection: Connection,
        home: ClusterHandle,
    ) -> Result<Self> {
        let mut site = Self {
            pins: RefCell::new(setup.lock.of(&environment.name)),
            records: BTreeMap::new(),
            dropped: Vec::new(),
            unlisted: None,
            existing: Rc::default(),
            setup,
            environment,
            connection,
            home,
        };
        site.check_identity().await?;
        setup.sink.emit(None, Event::Connected(&site.place()));
        site.read_records().await?;
        Ok(site)
    }

    pub fn place(&self) -> String {
        format!(
            "{} (environment {})",
            self.home.cluster.place(),
            self.environment.name
        )
    }

    pub fn identity(&self) -> Option<String> {
        self.pins.borrow().cluster.clone()
    }

    async fn check_identity(&self) -> Result<()> {
        let found = cluster_identity(&self.home.cluster).await?;
        let pinned = self
            .pins
            .borrow_mut()
            .cluster
            .get_or_insert(found.clone())
            .clone();
        if pinned != found {
            bail!(
                self.setup
                    .wrong_cluster(self.environment, &self.home.cluster.place(), &found)
            );
        }
        Ok(())
    }

    async fn read_records(&mut self) -> Result<()> {
        let (cluster, resource) = (&self.home.cluster, Resource::builtin("", "ConfigMap"));
        let (project, environment) = (&self.setup.project.name, &self.environment.name);
        let query = Query::new(&resource, "")
            .labelled(&format!("{PROJECT}={project},{ENVIRONMENT}={environment}"));
        let mut bodies = match cluster.list(&query).await {
            Err(error) if error.is_forbidden() => {
                self.unlisted = Some(error.to_string());
                let namespaces = self
                    .stacks()
                    .iter()
                    .map(|stack| stack.set.namespace.clone());
                cluster
                    .list_in(&query, &namespaces.collect())
                    .await
                    .unwrap_or_default()
            }
            listed => listed
                .with_context(|| format!("cannot list the stacks of environment {environment}"))?,
        };
        let listed: std::collections::HashSet<ObjectId> = bodies.iter().map(Object::id).collect();
        let others = self
            .stacks()
            .iter()
            .map(|stack| stack.set.parent_id())
            .filter(|id| !listed.contains(id));
        // The stack's own run says why one cannot be read.
        bodies.extend(
            cluster
                .get_many(others.map(|id| (resource.clone(), id)).collect())
                .await
                .into_values()
                .flatten()
                .flatten(),
        );
        let mut existing = Vec::new();
        for body in bodies {
            let Some(set) = Summary::of(&body, cluster.now()).map(|summary| summary.set()) else {
                continue;
            };
            if body.id() != set.parent_id() {
                continue;
            }
            let stack = inventory::Stack::ApplySet(set.clone());
            self.records.insert(
                set.full_name(),
                Found {
                    record: stack.open_record(body.clone()).ok(),
                    body,
                },
            );
            existing.push(stack);
            if self.stack_of(&set).is_none() {
                self.dropped.push(set);
            }
        }
        self.existing = existing.into();
        Ok(())
    }

    /// Two environments, or two projects, can have one cluster and one namespace by mistake.
    pub fn check_owners(&self) -> Result<(), ValidationErrors> {
        let own = (
            self.setup.project.name.as_str(),
            self.environment.name.as_str(),
        );
        let mut faults = Vec::new();
        for stack in self
            .stacks()
            .iter()
            .filter(|stack| self.setup.selects(&stack.set))
        {
            let owner = self
                .found(&stack.set)
                .and_then(|found| found.body.label(PROJECT).zip(found.body.label(ENVIRONMENT)));
            if let Some((project, environment)) = owner.filter(|owner| *owner != own) {
                faults.push(stack.fault(format!(
                    "in {}, it belongs to environment {environment} of project {project}; if that has been renamed, `apply --adopt` takes it",
                    self.home.cluster.place()
                )));
            }
        }
        faults.retain(|_| !matches!(self.setup.request.options.claim, Claim::Adopt));
        ValidationErrors::check(faults)
    }

    pub fn stacks(&self) -> &'a [Stack] {
        &self.environment.stacks
    }

    /// Those of the file, and then the dropped ones.
    pub fn sets(&self) -> impl Iterator<Item = &ApplySet> {
        self.stacks()
            .iter()
            .map(|stack| &stack.set)
            .chain(&self.dropped)
    }

    fn stack_of(&self, set: &ApplySet) -> Option<&'a Stack> {
        let stack = &self.stacks()[self.environment.position(&set.name)?];
        (stack.set.namespace == set.namespace).then_some(stack)
    }

    pub fn found(&self, set: &ApplySet) -> Option<&Found> {
        self.records.get(&set.full_name())
    }

    pub fn record(&self, set: &ApplySet) -> Option<&Record> {
        self.found(set)?.record.as_ref()
    }

    /// A dropped stack may have a namesake in the file.
    pub fn name_of(&self, set: &ApplySet) -> String {
        match self.stack_of(set) {
            None if self.environment.position(&set.name).is_some() => set.full_name(),
            _ => set.name.clone(),
        }
    }

    pub fn sink_for(&self, set: &ApplySet) -> Labelled<'a> {
        self.setup.sink_for(self.environment, &self.name_of(set))
    }

    /// With no source.
    pub fn change(&self, set: &ApplySet) -> ChangeRequest {
        let mut change =
            self.setup
                .change(self.environment, &self.connection, set, self.stack_of(set));
        change.options.takes_from = self.existing.clone();
        change
    }

    pub async fn change_with_source(
        &self,
        stack: &Stack,
        outputs: &OutputValues,
    ) -> Result<ChangeRequest> {
        let (mut change, mut source) = (self.change(&stack.set), stack.source(outputs)?);
        if let Some(chart) = &mut source.chart {
            chart.regenerates = self.setup.request.regenerates;
            if !chart.location.is_local() {
                let pinned = self.pins.borrow().charts.get(stack.name()).cloned();
                let pin = match pinned.filter(|pin| pin.is_for(&chart.location)) {
                    Some(pin) => pin,
                    None => self
                        .setup
                        .resolver
                        .newest(&chart.location, change.settings.timeout)
                        .await
                        .map_err(|why| anyhow!(why))?,
                };
                pin.narrow(&mut chart.location);
                self.pins
                    .borrow_mut()
                    .charts
                    .insert(stack.name().into(), pin);
            }
        }
        change.scope.source = Some(source);
        Ok(change)
    }

    /// Before the first write, so that no cluster has what the lock does not tell of.
    pub fn store_pins(&self) -> Result<()> {
        let mut pins = self.pins.borrow().clone();
        drop_unused(&mut pins, self.environment);
        if self.setup.lock.store(&self.environment.name, &pins)? {
            let note = format!(
                "{} has new pins for {}; commit it.",
                self.setup.lock.path.display(),
                self.environment.name
            );
            self.setup.sink.emit(None, Event::Note(&note));
        }
        Ok(())
    }

    /// An error of one stack as faults, each with a place.
    pub fn faults_of(&self, set: &ApplySet, error: anyhow::Error) -> Vec<ValidationError> {
        let mut faults = match error.downcast::<ValidationErrors>() {
            Ok(ValidationErrors(faults)) => faults,
            Err(error) => vec![ValidationError::new(format!("{error:#}"))],
        };
        let label = self.sink_for(set).label;
        for fault in &mut faults {
            if fault.origin.is_none() {
                fault.origin = self.stack_of(set).map(|stack| stack.origin.clone());
                fault.message = format!("stack {label}: {}", fault.message);
            } else {
                fault.message += &format!(" (stack {label})");
            }
        }
        faults
    }
}

impl Setup<'_> {
    pub fn wrong_cluster(&self, environment: &Environment, place: &str, found: &str) -> String {
        let name = &environment.name;
        let is_pinned_to_it =
            |other: &&Environment| self.lock.of(&other.name).cluster.as_deref() == Some(found);
        let other = self.project.environments.iter().find(is_pinned_to_it);
        let whose = other
            .map(|other| format!(", but that of {}", other.name))
            .unwrap_or_default();
        format!(
            "{place} is not the cluster that {} has for {name}{whose}; --context chooses another, and if {name} has a new cluster, `kubectl kstack lock -e {name} --repin` says so",
            self.lock.path.display()
        )
    }
}
