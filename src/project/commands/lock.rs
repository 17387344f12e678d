//! `lock`: pin on purpose, move to newer charts, or promote those of one environment to another.

use crate::{
    deploy::{Event, Sink},
    manifest::ValidationErrors,
    project::{
        file::Environment,
        lock::Pins,
        pins::{cluster_identity, drop_unused, remote_chart},
        setup::{Request, Setup},
    },
};
use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use serde::Serialize;

pub struct LockRequest {
    pub request: Request,
    /// The environment whose chart versions are copied.
    pub from: Option<String>,
    /// Whether the cluster at hand replaces the pinned one.
    pub repins: bool,
}

#[derive(Serialize)]
pub struct LockChange {
    pub environment: String,
    /// `None` for the cluster.
    pub stack: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// An error means that the file is as it was.
pub async fn lock(request: &LockRequest, sink: &dyn Sink) -> Result<Vec<LockChange>> {
    let setup = &Setup::open(&request.request, sink)?;
    setup.check_names(
        setup
            .environments()
            .flat_map(|own| &own.stacks)
            .map(|stack| &stack.set),
    )?;
    let mut updates = Vec::new();
    for environment in setup.environments() {
        let mut pins = setup.lock.of(&environment.name);
        drop_unused(&mut pins, environment);
        if let Some(from) = &request.from {
            promote(setup, from, environment, &mut pins)?;
        } else {
            pin_cluster(setup, environment, request.repins, &mut pins).await?;
            if !request.repins || pins.charts.is_empty() {
                update_charts(setup, environment, &mut pins).await?;
            }
        }
        updates.push((&environment.name, pins));
    }
    let mut changes = Vec::new();
    for (name, pins) in updates {
        changes.extend(differences(name, &setup.lock.of(name), &pins));
        setup.lock.store(name, &pins)?;
    }
    Ok(changes)
}

async fn pin_cluster(
    setup: &Setup<'_>,
    environment: &Environment,
    repins: bool,
    pins: &mut Pins,
) -> Result<()> {
    let connection = setup.connection(environment)?;
    let reading = async {
        let cluster = connection.connect().await?;
        anyhow::Ok((cluster_identity(&cluster).await?, cluster.place()))
    };
    match (reading.await, &pins.cluster) {
        (Ok((found, place)), Some(pinned)) if *pinned != found && !repins => {
            bail!(setup.wrong_cluster(environment, &place, &found))
        }
        (Ok((found, _)), _) => pins.cluster = Some(found),
        (Err(error), _) if repins => {
            return Err(error).with_context(|| format!("environment {}", environment.name));
        }
        // Whoever updates charts need not have access to production.
        (Err(_), Some(_)) => {}
        (Err(error), None) => {
            let warning = format!(
                "the cluster of {} is left for its first apply to pin: {error:#}",
                environment.name
            );
            setup.sink.emit(None, Event::Warning(&warning));
        }
    }
    Ok(())
}

async fn update_charts(
    setup: &Setup<'_>,
    environment: &Environment,
    pins: &mut Pins,
) -> Result<(), ValidationErrors> {
    let selected = environment
        .stacks
        .iter()
        .filter(|stack| setup.selects(&stack.set));
    let resolving = selected
        .filter_map(|stack| Some((stack, remote_chart(stack)?)))
        .map(async |(stack, location)| {
            (
                stack,
                setup
                    .resolver
                    .newest(&location, setup.request.settings.timeout)
                    .await,
            )
        });
    let mut faults = Vec::new();
    for (stack, resolved) in join_all(resolving).await {
        match resolved {
            Ok(pin) => _ = pins.charts.insert(stack.name().into(), pin),
            Err(why) => faults.push(stack.fault(why)),
        }
    }
    ValidationErrors::check(faults)
}

fn promote(setup: &Setup, from: &str, environment: &Environment, pins: &mut Pins) -> Result<()> {
    let source = &setup.project.environments[setup.project.position(from)?];
    ensure!(
        from != environment.name,
        "--from names the environment that the versions come from, and -e those that they go to"
    );
    let (promoted, mut faults) = (setup.lock.of(from).charts, Vec::new());
    for stack in environment
        .stacks
        .iter()
        .filter(|stack| setup.selects(&stack.set) && source.position(stack.name()).is_some())
    {
        match (remote_chart(stack), promoted.get(stack.name())) {
            (None, _) => {}
            (Some(location), Some(pin)) if pin.is_for(&location) => _ = pins.charts.insert(stack.name().into(), pin.clone()),
            (Some(_), Some(pin)) => faults.push(stack.fault(format!(
                "{from} has {} {}, but {} asks for another chart or range; change the project file, or leave the stack out with --stack",
                pin.chart, pin.version, environment.name
            ))),
            (Some(_), None) => faults.push(stack.fault(format!("{from} has no version of it yet; apply or lock {from} first"))),
        }
    }
    Ok(ValidationErrors::check(faults)?)
}

fn differences(environment: &str, before: &Pins, after: &Pins) -> Vec<LockChange> {
    let change = |stack: Option<&String>, before, after| LockChange {
        environment: environment.into(),
        stack: stack.cloned(),
        before,
        after,
    };
    let mut changes = Vec::new();
    if before.cluster != after.cluster {
        changes.push(change(None, before.cluster.clone(), after.cluster.clone()));
    }
    for name in before
        .charts
        .keys()
        .chain(after.charts.keys())
        .collect::<std::collections::BTreeSet<_>>()
    {
        let [old, new] = [before, after].map(|pins| pins.charts.get(name));
        if old != new {
            changes.push(change(
                Some(name),
                old.map(|pin| pin.version.clone()),
                new.map(|pin| pin.version.clone()),
            ));
        }
    }
    changes
}
