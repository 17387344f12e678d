//! `status -e` and `history -e`. Neither reads an input.

use crate::{
    deploy::{Overview, Sink, revisions_in},
    inventory::{ApplySet, Revision, Summary},
    project::{
        setup::{Request, Setup},
        site::Site,
    },
};
use anyhow::Result;
use futures::future::{join_all, try_join_all};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Serialize)]
pub struct StackStatus {
    pub environment: String,
    #[serde(flatten)]
    pub overview: Overview,
    /// Whether the project file no longer has it.
    #[serde(rename = "dropped")]
    pub is_dropped: bool,
}

#[derive(Serialize)]
pub struct StackHistory {
    pub environment: String,
    pub name: String,
    pub namespace: String,
    pub revisions: Vec<Revision>,
}

fn selected<'a>(sites: &'a [Site<'a>]) -> impl Iterator<Item = (&'a Site<'a>, &'a ApplySet)> {
    sites.iter().flat_map(|site| {
        site.sets()
            .filter(|set| site.setup.selects(set))
            .map(move |set| (site, set))
    })
}

/// Also gives the time.
pub async fn status(
    request: &Request,
    waits: bool,
    sink: &dyn Sink,
) -> Result<(Vec<StackStatus>, Timestamp)> {
    let setup = &Setup::open(request, sink)?;
    let sites = Site::open_all(setup).await?;
    let rows = selected(&sites).map(async |(site, set)| {
        let is_dropped = site
            .dropped
            .iter()
            .any(|own| own.full_name() == set.full_name());
        let overview = match site
            .found(set)
            .and_then(|found| Summary::of(&found.body, site.home.cluster.now()))
        {
            Some(summary) => {
                Overview::read(
                    summary,
                    &site.home,
                    &site.change(set).settings,
                    waits && !is_dropped,
                    &site.sink_for(set),
                )
                .await
            }
            None => Overview::absent(set),
        };
        StackStatus {
            environment: site.environment.name.clone(),
            overview,
            is_dropped,
        }
    });
    Ok((
        join_all(rows).await,
        sites
            .first()
            .map_or_else(Timestamp::now, |site| site.home.cluster.now()),
    ))
}

pub async fn history(request: &Request, sink: &dyn Sink) -> Result<Vec<StackHistory>> {
    let setup = &Setup::open(request, sink)?;
    let sites = Site::open_all(setup).await?;
    let existing = selected(&sites).filter(|(site, set)| site.found(set).is_some());
    let reads = existing.map(async |(site, set)| {
        let revisions = revisions_in(&site.home, set).await?;
        Ok(StackHistory {
            environment: site.environment.name.clone(),
            name: set.name.clone(),
            namespace: set.namespace.clone(),
            revisions,
        })
    });
    try_join_all(reads).await
}

/// One revision of the one stack that was named, with its masked manifests.
pub async fn revision(
    request: &Request,
    number: u32,
    sink: &dyn Sink,
) -> Result<(Revision, Vec<serde_json::Value>)> {
    let setup = &Setup::open(request, sink)?;
    let sites = Site::open_all(setup).await?;
    let [(site, set)] = Vec::from_iter(selected(&sites))[..] else {
        anyhow::bail!("--revision is of one stack in one environment; name it with --stack");
    };
    crate::deploy::revision(
        &site.change(set).settings.connection,
        &set.full_name(),
        number,
    )
    .await
}
