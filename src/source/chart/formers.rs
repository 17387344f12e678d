//! Finding what a rendered object was before: in the cluster, and in the last revision.

use super::past::Past;
use crate::{
    cluster::{Found, Wanted},
    manifest::{ClusterName, Object, ObjectId, sensitive},
    plan::hook,
    source::{
        destination::Destination,
        generated::{Rendered, could_be_named},
    },
};
use anyhow::{Result, bail};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// Where a manifest would land. `None` if its kind is not served there, so that it cannot exist.
pub fn place(body: &Value, destination: Destination) -> Option<Wanted> {
    let (home, remotes) = destination.clusters?;
    let mut id = body.destined_id();
    let catalog = remotes.or_home(home, &id.cluster).ok()?.catalog();
    let version = crate::manifest::split_api_version(body["apiVersion"].as_str()?).1;
    let resource = catalog.find(&id.group_kind(), Some(version))?.clone();
    if !resource.namespaced {
        id.namespace.clear();
    } else if id.namespace.is_empty() {
        id.namespace = destination.namespace.into();
    }
    (!id.name.is_empty()).then_some((resource, id))
}

pub async fn read_live(wanted: Vec<Wanted>, destination: Destination<'_>) -> Found {
    let mut by_cluster: BTreeMap<ClusterName, Vec<Wanted>> = BTreeMap::new();
    for own in wanted {
        by_cluster
            .entry(own.1.cluster.clone())
            .or_default()
            .push(own);
    }
    let mut found = Found::new();
    for (name, wanted) in by_cluster {
        if let Some(Ok(handle)) = destination
            .clusters
            .map(|(home, remotes)| remotes.or_home(home, &name))
        {
            found.extend(handle.cluster.quiet().get_many(wanted).await);
        }
    }
    found
}

/// Gives each object its former states. `names` are those of the whole render.
pub async fn add_to(
    objects: &mut [Rendered],
    names: &HashSet<ObjectId>,
    past: &Past,
    destination: Destination<'_>,
) -> Result<()> {
    let mut stored = past.manifests(destination).await?;
    let mut places = Vec::new();
    for object in objects.iter_mut() {
        let is_it = |former: &Value| is_former_of(former, object, names, destination.namespace);
        // A hook may have a twin among the ordinary objects.
        let is_alike =
            |former: &Value| is_it(former) && hook::is_hook(former) == hook::is_hook(&object.body);
        let position = stored
            .iter()
            .position(is_alike)
            .or_else(|| stored.iter().position(is_it));
        let former = position.map(|position| stored.remove(position));
        let mut place = place(&object.body, destination);
        if let Some(((_, id), former)) = place.as_mut().zip(former.as_ref()) {
            id.name = former.name().into();
        }
        object.formers.extend(former);
        places.push(place);
    }
    let found = read_live(places.iter().flatten().cloned().collect(), destination).await;
    for (object, place) in objects.iter_mut().zip(places) {
        match place
            .as_ref()
            .and_then(|(_, id)| Some((id, found.get(id)?)))
        {
            // A run that was cut short has stored values that agree, and may have written only some.
            Some((_, Ok(Some(live)))) if past.is_half_written() => {
                object.formers.push(live.clone())
            }
            Some((_, Ok(Some(live)))) => object.formers.insert(0, live.clone()),
            Some((id, Err(error))) if destination.is_for_writing && object.formers.is_empty() => {
                bail!("cannot read {id} to keep its generated values: {error}")
            }
            _ => {}
        }
        object.formers.iter().for_each(sensitive::register_secret);
    }
    Ok(())
}

fn is_former_of(
    former: &Value,
    object: &Rendered,
    names: &HashSet<ObjectId>,
    default_namespace: &str,
) -> bool {
    let body = &object.body;
    if (former.group(), former.kind()) != (body.group(), body.kind())
        || former.destination() != body.destination()
    {
        return false;
    }
    let namespace = Some(body.namespace())
        .filter(|own| !own.is_empty())
        .unwrap_or(default_namespace);
    let has_its_name = former.name() == body.name()
        && former["metadata"]["generateName"] == body["metadata"]["generateName"];
    let is_anothers = names.contains(&ObjectId::new(
        former.group(),
        former.kind(),
        "",
        former.name(),
    ));
    ["", namespace].contains(&former.namespace())
        && (has_its_name || (!is_anothers && could_be_named(object, former.name())))
}
