//! `graph -e`

use crate::{
    cluster::{Catalog, Stop},
    deploy::{self, Event, Sink},
    plan::{Graph, Plan},
    project::{
        file::Environment,
        order::{self, Known},
        planning::Planned,
        setup::{Request, Setup},
        site::Site,
    },
};
use anyhow::{Context, Result};
use futures::future::try_join_all;

pub struct StackGraph {
    pub names: Vec<String>,
    pub graph: Graph,
}

/// It does without the cluster if that does not answer.
pub async fn graph(request: &Request, sink: &dyn Sink) -> Result<StackGraph> {
    let mut whole = Request {
        selection: request.selection.clone(),
        settings: request.settings.clone(),
        options: request.options.clone(),
        ..*request
    };
    whole.selection.stacks.clear();
    let (setup, narrowed) = (&Setup::open(&whole, sink)?, &Setup::open(request, sink)?);
    let environment = setup.only_environment("graph")?;
    narrowed.check_names(environment.stacks.iter().map(|stack| &stack.set))?;
    let connection = setup.connection(environment)?;
    let graph = match Stop::new(deploy::GRAPH_PATIENCE, Default::default())
        .or_fail(connection.home())
        .await
    {
        Ok(home) => {
            let mut planned = Planned::all(vec![
                Site::open(setup, environment, connection, home).await?,
            ])
            .await?;
            planned.pop().context("there is no environment")?.graph
        }
        Err(error) => {
            sink.emit(
                None,
                Event::Note(&format!(
                    "the stacks are read without their cluster: {error:#}"
                )),
            );
            without_cluster(setup, environment).await?
        }
    };
    let mut is_shown = vec![false; graph.size()];
    for position in
        (0..graph.size()).filter(|position| narrowed.selects(&environment.stacks[*position].set))
    {
        is_shown[position] = true;
        for (is_shown, is_needed) in is_shown.iter_mut().zip(order::needed_by(&graph, position)) {
            *is_shown |= is_needed;
        }
    }
    let shown = Vec::from_iter((0..graph.size()).filter(|position| is_shown[*position]));
    let renumbered = graph.all().filter_map(|edge| {
        let (from, to) = (
            shown.binary_search(&edge.from).ok()?,
            shown.binary_search(&edge.to).ok()?,
        );
        Some(crate::plan::Edge {
            from,
            to,
            ..edge.clone()
        })
    });
    Ok(StackGraph {
        names: shown
            .iter()
            .map(|position| environment.stacks[*position].name().into())
            .collect(),
        graph: Graph::build(shown.len(), renumbered.collect(), Vec::new()).0,
    })
}

/// A stack that takes outputs has only the edges that the file gives it.
async fn without_cluster(setup: &Setup<'_>, environment: &Environment) -> Result<Graph> {
    let pins = setup.lock.of(&environment.name);
    let reads = environment
        .stacks
        .iter()
        .map(async |stack| -> Result<Option<Plan>> {
            if !stack.takes.is_empty() {
                return Ok(None);
            }
            let mut source = stack.source(&Default::default())?;
            if let Some((chart, pin)) = source
                .chart
                .as_mut()
                .zip(pins.charts.get(stack.name()))
                .filter(|(chart, pin)| pin.is_for(&chart.location))
            {
                pin.narrow(&mut chart.location);
            }
            let sink = setup.sink_for(environment, stack.name());
            deploy::plan_without_cluster(&source, &stack.set, setup.request.settings.timeout, &sink)
                .await
                .map(Some)
        });
    let plans = try_join_all(reads).await?;
    let known = plans.iter().map(|plan| Known {
        plan: plan.as_ref(),
        looked_up: &[],
    });
    Ok(order::infer(
        &Vec::from_iter(known),
        &environment.edges,
        &Catalog::default(),
    )
    .0)
}
