//! Reading the inputs of an environment's stacks. One may need another's outputs, and a chart must see another's CRDs.

use super::{
    file::{Output, OutputValues},
    order,
    outputs::{self, Foreseen, Prospect},
    site::Site,
};
use crate::{
    cluster::{Remotes, Resource},
    manifest::{GroupKind, Object, ObjectId, ValidationError, read::Input},
    plan::{Edge, Graph, Need},
    source::{is_from_crds, unserved},
};
use futures::future::join_all;
use std::collections::{HashMap, HashSet};

/// A chart that sees more kinds may define more, but that must end.
const MOST_RENDERS: usize = 4;

pub enum Reading {
    /// Not yet, or not at all if the run leaves the stack out.
    Unread,
    Read(Box<Read>),
    /// It cannot be read until other stacks have been applied, for this reason.
    Later(String),
    Failed(Vec<ValidationError>),
}

pub struct Read {
    pub input: Input,
    pub remotes: Remotes,
    pub outputs: OutputValues,
    /// The kinds of other stacks that it was rendered with.
    seen: HashSet<Resource>,
    /// The kinds that it used without those.
    first_kinds: HashSet<GroupKind>,
    renders: usize,
}

impl Read {
    fn kinds(&self) -> HashSet<GroupKind> {
        self.input
            .manifests
            .iter()
            .map(|manifest| manifest.body.id().group_kind())
            .collect()
    }
}

struct Inputs<'a> {
    site: &'a Site<'a>,
    readings: Vec<Reading>,
    is_wanted: &'a [bool],
    /// Two charts would use each other's new kinds, so each sees only those of the charts above it in the file.
    goes_by_the_file: bool,
}

/// Also gives the kinds that the inputs define, and that the cluster does not serve yet.
pub async fn read_all(site: &Site<'_>, is_wanted: &[bool]) -> (Vec<Reading>, Vec<Resource>) {
    let readings = is_wanted.iter().map(|_| Reading::Unread).collect();
    let mut inputs = Inputs {
        site,
        readings,
        is_wanted,
        goes_by_the_file: false,
    };
    loop {
        let mut visible = inputs.visible_kinds();
        let due = Vec::from_iter(
            (0..is_wanted.len()).filter(|position| inputs.is_due(*position, &visible[*position])),
        );
        if due.is_empty() {
            let coming = inputs.new_kinds().into_iter().flatten().collect();
            return (inputs.readings, coming);
        }
        let reads = due
            .iter()
            .map(|position| inputs.read(*position, std::mem::take(&mut visible[*position])));
        for (position, reading) in due.iter().zip(join_all(reads).await) {
            inputs.readings[*position] = reading;
        }
        inputs.drop_shared_crds();
    }
}

impl Inputs<'_> {
    fn get(&self, position: usize) -> Option<&Read> {
        match &self.readings[position] {
            Reading::Read(read) => Some(read),
            _ => None,
        }
    }

    fn is_due(&self, position: usize, visible: &HashSet<Resource>) -> bool {
        let stack = &self.site.stacks()[position];
        let is_pending = |position: usize| {
            self.is_wanted[position] && matches!(self.readings[position], Reading::Unread)
        };
        match self.get(position) {
            Some(read) => {
                stack.entry.chart.is_some() && read.seen != *visible && read.renders < MOST_RENDERS
            }
            None => {
                is_pending(position)
                    && !stack
                        .takes
                        .iter()
                        .filter_map(|(source, _)| self.site.environment.position(source))
                        .any(is_pending)
            }
        }
    }

    async fn read(&self, position: usize, visible: HashSet<Resource>) -> Reading {
        let (site, earlier) = (self.site, self.get(position));
        let stack = &site.stacks()[position];
        let reading = async {
            let outputs =
                match outputs::foresee(site, stack, |source, output| self.prospect(source, output))
                    .await?
                {
                    Foreseen::Known(outputs) => outputs,
                    Foreseen::Unknown(why) => return Ok(Reading::Later(why)),
                };
            let (change, mut sink) = (
                site.change_with_source(stack, &outputs).await?,
                site.sink_for(&stack.set),
            );
            sink.is_quiet = earlier.is_some() || !site.setup.selects(&stack.set);
            let (input, remotes) = change
                .read(&site.home, &Vec::from_iter(visible.iter().cloned()), &sink)
                .await?;
            let mut read = Read {
                input,
                remotes,
                outputs,
                seen: visible,
                first_kinds: HashSet::new(),
                renders: 1,
            };
            (read.first_kinds, read.renders) = earlier.map_or((read.kinds(), 1), |own| {
                (own.first_kinds.clone(), own.renders + 1)
            });
            anyhow::Ok(Reading::Read(Box::new(read)))
        };
        Box::pin(reading)
            .await
            .unwrap_or_else(|error| Reading::Failed(site.faults_of(&stack.set, error)))
    }

    fn prospect(&self, source: usize, output: &Output) -> Prospect {
        let namespace = &self.site.stacks()[source].set.namespace;
        let is_applied = self.site.setup.selects(&self.site.stacks()[source].set);
        let written = self
            .get(source)
            .filter(|_| is_applied)
            .and_then(|Read { input, .. }| {
                let manifest = input
                    .manifests
                    .iter()
                    .find(|own| output.is_of(&own.body.destined_id(), namespace))?;
                output.written_in(&manifest.body, Some(&manifest.origin), &input.provenance)
            });
        Prospect {
            written,
            ..Prospect::default()
        }
    }

    /// By stack, what its CRDs will add to the cluster in this run.
    fn new_kinds(&self) -> Vec<HashSet<Resource>> {
        let catalog = self.site.home.catalog();
        let of_stack = |position: usize| {
            let is_applied = self.site.setup.selects(&self.site.stacks()[position].set);
            let manifests = self
                .get(position)
                .filter(|_| is_applied)
                .into_iter()
                .flat_map(|read| &read.input.manifests);
            let definitions =
                manifests.filter(|own| own.body.id().is_crd() && own.body.destination().is_home());
            unserved(
                definitions.flat_map(|crd| Resource::defined_by(&crd.body)),
                &catalog,
            )
        };
        (0..self.readings.len()).map(of_stack).collect()
    }

    /// By stack, the new kinds of all stacks that can go before it.
    fn visible_kinds(&mut self) -> Vec<HashSet<Resource>> {
        let (new_kinds, size) = (self.new_kinds(), self.readings.len());
        let mut visible = vec![HashSet::new(); size];
        let definers = (0..size).flat_map(|position| {
            new_kinds[position]
                .iter()
                .map(move |kind| (kind.group_kind(), position))
        });
        let definers: HashMap<GroupKind, usize> = definers.collect();
        if definers.is_empty() {
            return visible;
        }
        let graph_by = |kinds_of: &dyn Fn(&Read) -> HashSet<GroupKind>| {
            let mut edges = self.site.environment.edges.clone();
            for from in 0..size {
                let used = self.get(from).map(kinds_of).unwrap_or_default();
                let others = used
                    .iter()
                    .filter_map(|kind| definers.get(kind))
                    .filter(|to| **to != from);
                edges.extend(others.map(|to| Edge::new(from, *to, Need::Ready, "")));
            }
            Graph::build(size, edges, Vec::new())
        };
        let (certain, _) = graph_by(&|read| read.first_kinds.clone());
        let has_cycle = !graph_by(&Read::kinds).1.is_empty();
        self.goes_by_the_file |= has_cycle;
        let order = order::sorted(&certain);
        for (place, definer) in order
            .iter()
            .enumerate()
            .filter(|(_, own)| !new_kinds[**own].is_empty())
        {
            let is_earlier = order::needed_by(&certain, *definer);
            for (own_place, position) in order.iter().enumerate() {
                let is_hidden = self.goes_by_the_file && own_place < place;
                if position != definer && !is_earlier[*position] && !is_hidden {
                    visible[*position].extend(new_kinds[*definer].iter().cloned());
                }
            }
        }
        visible
    }

    /// Many charts ship the same `crds/`. Each CRD stays with the stack that has it, or else goes to the first.
    fn drop_shared_crds(&mut self) {
        let mut keepers: HashMap<ObjectId, (bool, bool, usize)> = HashMap::new();
        for (position, stack) in self.site.stacks().iter().enumerate() {
            let manifests = self
                .get(position)
                .into_iter()
                .flat_map(|read| &read.input.manifests);
            for crd in manifests.filter(|own| own.body.id().is_crd()) {
                let id = crd.body.destined_id();
                let is_member = self
                    .site
                    .record(&stack.set)
                    .is_some_and(|record| record.member_list.current.contains(&id));
                let claim = (is_from_crds(crd), !is_member, position);
                keepers
                    .entry(id)
                    .and_modify(|best| *best = claim.min(*best))
                    .or_insert(claim);
            }
        }
        for (position, reading) in self.readings.iter_mut().enumerate() {
            if let Reading::Read(read) = reading {
                let is_kept = |id| {
                    keepers
                        .get(&id)
                        .is_none_or(|(.., keeper)| *keeper == position)
                };
                read.input
                    .manifests
                    .retain(|own| !is_from_crds(own) || is_kept(own.body.destined_id()));
            }
        }
    }
}
