//! Finding what the lock pins: which cluster this is, and which archive a chart's name means.

use super::{
    file::{Environment, Stack},
    lock::{ChartPin, Pins},
};
use crate::{
    cluster::{Cluster, Resource},
    manifest::{Object, ObjectId},
    source::{self, ChartLocation, display_name},
};
use anyhow::{Context, Result};
use std::{cell::RefCell, collections::HashMap, rc::Rc, time::Duration};
use tokio::sync::OnceCell;

pub async fn cluster_identity(cluster: &Cluster) -> Result<String> {
    let found = cluster
        .get(
            &Resource::builtin("", "Namespace"),
            &ObjectId::of_namespace("kube-system"),
        )
        .await;
    let failure = || {
        format!(
            "cannot tell which cluster {} is, by its namespace kube-system",
            cluster.place()
        )
    };
    Ok(found
        .with_context(failure)?
        .with_context(failure)?
        .uid()
        .into())
}

pub fn remote_chart(stack: &Stack) -> Option<ChartLocation> {
    stack
        .chart_location()
        .filter(|location| !location.is_local())
}

/// Keeps only the pins of stacks that the environment has with a remote chart.
pub fn drop_unused(pins: &mut Pins, environment: &Environment) {
    pins.charts.retain(|name, _| {
        environment
            .position(name)
            .is_some_and(|own| remote_chart(&environment.stacks[own]).is_some())
    });
}

/// Without any login that its address has.
fn name_of(location: &ChartLocation) -> String {
    match &location.repository {
        Some(repository) => format!(
            "{}/{}",
            display_name(repository).trim_end_matches('/'),
            location.reference
        ),
        None => display_name(&location.reference),
    }
}

impl ChartPin {
    pub fn is_for(&self, location: &ChartLocation) -> bool {
        self.chart == name_of(location) && self.wanted == location.version
    }

    pub fn narrow(&self, location: &mut ChartLocation) {
        location.digest = Some(self.digest.trim_start_matches("sha256:").into());
        // A reference with a digest of its own takes no version.
        if !location.reference.contains("@sha256:") {
            location.version = Some(self.version.clone());
        }
    }
}

type Resolved = Rc<OnceCell<Result<ChartPin, String>>>;

/// Asks once for each chart and range, so that all environments of a run get the same answer.
#[derive(Default)]
pub struct Resolver(RefCell<HashMap<(String, Option<String>), Resolved>>);

impl Resolver {
    pub async fn newest(
        &self,
        location: &ChartLocation,
        timeout: Duration,
    ) -> Result<ChartPin, String> {
        let (chart, wanted) = (name_of(location), location.version.clone());
        let resolved = self
            .0
            .borrow_mut()
            .entry((chart.clone(), wanted.clone()))
            .or_default()
            .clone();
        let resolve = async || {
            let (version, digest) = source::resolve(location.clone(), timeout)
                .await
                .map_err(|why| format!("chart {chart}: {why}"))?;
            Ok(ChartPin {
                chart,
                wanted,
                version,
                digest: format!("sha256:{digest}"),
            })
        };
        resolved.get_or_init(resolve).await.clone()
    }
}
