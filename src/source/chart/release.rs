//! From a staged chart to manifests. It is rendered twice, and what differs between the two is a generated value.

use super::{
    crds, formers,
    past::Past,
    staged::{Release, Render, Staged},
};
use crate::{
    cluster::{Catalog, Front, Lookups, Resource},
    manifest::{
        Json, Manifest, Object, ObjectId, Provenance, RenderedChart, ValidationError, pod,
        read::{Input, Reader},
        sensitive,
        text::some_of,
    },
    ownership::marks,
    plan::hook,
    source::{
        destination::Destination,
        generated::{self, Kept, Rendered},
        patch::Patches,
        program::{Runner, blocking},
    },
};
use anyhow::{Error, Result};
use serde_json::Value;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

/// What a render finds out can change what it is for: once for the CRDs, and once for the objects that exist.
const MOST_ROUNDS: usize = 3;

struct Renderer<'a> {
    chart: Arc<Staged>,
    patches: Arc<Patches>,
    runner: Runner,
    destination: Destination<'a>,
    lookups: Option<Arc<Lookups>>,
    release: Release,
    /// The kinds that `crds/` will add.
    coming: HashSet<Resource>,
}

/// A render, and another one of just the templates that came out otherwise.
struct Pair {
    input: Input,
    notes: String,
    other: Vec<Manifest>,
}

impl Pair {
    fn failed(why: String) -> Self {
        let mut input = Input::default();
        input.errors.push(ValidationError::new(why));
        Self {
            input,
            notes: String::new(),
            other: Vec::new(),
        }
    }
}

pub async fn render(
    chart: Staged,
    patches: Arc<Patches>,
    destination: Destination<'_>,
    timeout: Duration,
) -> Result<Input> {
    let clock = crate::cluster::Stop::new(timeout, Default::default());
    let past = clock.or_fail(Past::read(destination)).await?;
    let mut renderer = Renderer {
        release: past.release(&chart, destination, past.is_installed == Some(true)),
        lookups: destination
            .clusters
            .map(|(home, _)| Lookups::new(&home.cluster)),
        chart: Arc::new(chart),
        runner: Runner::new(timeout),
        coming: HashSet::new(),
        patches,
        destination,
    };
    let Pair {
        mut input,
        mut notes,
        other,
    } = match renderer.settle(&past).await {
        Ok(pair) => pair,
        Err(why) => Pair::failed(format!("{}: {why:#}", renderer.chart.name)),
    };
    // Another stack may bring what it has missed.
    input.provenance.looked_up = renderer
        .lookups
        .iter()
        .flat_map(|own| own.named())
        .collect();
    if !input.errors.is_empty() {
        return Ok(input);
    }
    let mut provenance = std::mem::take(&mut input.provenance);
    if !other.is_empty() {
        renderer
            .keep_generated(
                &mut input.manifests,
                &mut notes,
                other,
                &past,
                &mut provenance,
            )
            .await?;
        provenance.record_version = destination.stack.map(|_| past.record_version.clone());
    }
    crds::leave_out_foreign(&mut input.manifests, &past, destination).await;
    let Renderer { chart, release, .. } = renderer;
    provenance.chart = Some(RenderedChart {
        chart: chart.version.clone(),
        release: release.name,
        release_revision: release.revision,
        inputs: chart.inputs.clone(),
    });
    provenance.notes =
        Some(sensitive::redact_distinctive(notes.trim())).filter(|text| !text.is_empty());
    input.provenance = provenance;
    Ok(input)
}

impl Renderer<'_> {
    /// Renders until the result agrees with what it was rendered for.
    async fn settle(&mut self, past: &Past) -> Result<Pair> {
        let Some((home, _)) = self.destination.clusters else {
            return self.pair().await;
        };
        let catalog = home.catalog();
        if !self.release.is_upgrade {
            let chart = self.chart.clone();
            let kinds = blocking(move || crds::kinds_in(&chart.crd_files))
                .await
                .map_err(Error::msg)?;
            self.coming = crds::unserved(kinds, &catalog);
        }
        let mut pair = self.pair().await?;
        for _ in 1..MOST_ROUNDS {
            let definitions = pair
                .input
                .manifests
                .iter()
                .filter(|manifest| crds::is_from_crds(manifest));
            let coming = crds::unserved(
                definitions.flat_map(|crd| Resource::defined_by(&crd.body)),
                &catalog,
            );
            let is_in_doubt = past.is_installed.is_none() && !self.release.is_upgrade;
            let is_installed = is_in_doubt && self.any_exists(&pair.input.manifests).await;
            if coming == self.coming && !is_installed {
                break;
            }
            self.coming = coming;
            if is_installed {
                self.release = past.release(&self.chart, self.destination, true);
            }
            pair = self.pair().await?;
        }
        Ok(pair)
    }

    /// What a deletion leaves behind tells nothing.
    async fn any_exists(&self, manifests: &[Manifest]) -> bool {
        let bodies = manifests.iter().map(|manifest| &manifest.body);
        let telling = bodies.filter(|body| !hook::is_hook(body) && !body.id().is_container());
        let wanted = telling.filter_map(|body| formers::place(body, self.destination));
        let found = formers::read_live(wanted.collect(), self.destination).await;
        let mut existing = found.into_values().flatten().flatten();
        existing.any(|live| {
            live.annotation("helm.sh/resource-policy") != Some("keep")
                || marks::owner(&live).is_some()
        })
    }

    async fn pair(&self) -> Result<Pair> {
        self.chart
            .set_revision(self.release.revision)
            .map_err(Error::msg)?;
        let (first, other) =
            tokio::join!(self.once(Vec::new(), true), self.once(Vec::new(), false));
        let (first, mut other) = (first?, other?.files);
        for text in other.values_mut() {
            generated::shift_current_times(text, jiff::Timestamp::now());
        }
        other.retain(|name, text| first.files.get(name) != Some(text));
        let (input, other) = tokio::join!(self.parse(first.files), self.parse(other));
        let mut input = input?;
        input.remarks = first.remarks;
        Ok(Pair {
            input,
            notes: first.notes,
            other: other?.manifests,
        })
    }

    /// The `assumed` objects are found by `lookup`.
    async fn once(&self, assumed: Vec<Value>, has_crds: bool) -> Result<Render> {
        let mut front = None;
        if let Some(((home, _), lookups)) = self.destination.clusters.zip(self.lookups.clone()) {
            let mut catalog = Catalog::clone(&home.catalog());
            for kind in self.coming.iter().chain(self.destination.coming) {
                catalog.add(kind.clone());
            }
            front = Some(Front::start(lookups, &catalog, assumed).await?);
        }
        let (chart, runner, release) = (
            self.chart.clone(),
            self.runner.clone(),
            self.release.clone(),
        );
        let rendering = blocking(move || {
            let server = front.as_ref().map(|front| front.url.as_str());
            chart.render(&runner, &release, server, has_crds)
        });
        rendering.await.flatten().map_err(Error::msg)
    }

    /// And patches.
    async fn parse(&self, files: BTreeMap<String, String>) -> Result<Input> {
        let (patches, runner, namespace) = (
            self.patches.clone(),
            self.runner.clone(),
            self.release.namespace.clone(),
        );
        let parsing = blocking(move || {
            let mut reader = Reader::default();
            for (name, text) in files {
                // Its lines are not those of the template.
                reader.add(&format!("rendered {name}"), Ok(text));
            }
            let mut input = reader.finish();
            patches.apply(&runner, &mut input.manifests, &namespace)?;
            Ok(input)
        });
        parsing.await.flatten().map_err(Error::msg)
    }

    /// One more render, of the templates of these manifests.
    async fn again(
        &self,
        manifests: &[Manifest],
        assumed: Vec<Value>,
    ) -> Result<(Vec<Manifest>, String)> {
        let Render {
            mut files, notes, ..
        } = self.once(assumed, false).await?;
        let wanted: HashSet<&str> = manifests
            .iter()
            .map(|manifest| &*manifest.origin.file)
            .collect();
        files.retain(|name, _| wanted.contains(format!("rendered {name}").as_str()));
        Ok((self.parse(files).await?.manifests, notes))
    }

    async fn keep_generated(
        &self,
        manifests: &mut [Manifest],
        notes: &mut String,
        other: Vec<Manifest>,
        past: &Past,
        provenance: &mut Provenance,
    ) -> Result<()> {
        let (positions, mut objects) = concerned(manifests, &other);
        self.take_what_later_renders_will_find(&mut objects, &positions, manifests, &other, notes)
            .await;
        if !self.chart.regenerates {
            let name = |body: &Value| ObjectId::new(body.group(), body.kind(), "", body.name());
            let names = manifests
                .iter()
                .map(|manifest| name(&manifest.body))
                .collect();
            formers::add_to(&mut objects, &names, past, self.destination).await?;
        }
        let inputs = past.inputs(&self.chart);
        let mut kept = generated::keep(&objects, inputs, jiff::Timestamp::now());
        // Two random values can share a character by chance, which then looks like the text around them.
        if kept.is_in_doubt {
            let (third, fourth) = tokio::join!(
                self.again(&other, Vec::new()),
                self.again(&other, Vec::new())
            );
            for (render, _) in [third?, fourth?] {
                let partners = partners(manifests, &render);
                for (object, position) in objects.iter_mut().zip(&positions) {
                    object
                        .others
                        .extend(partners.get(position).map(|body| (*body).clone()));
                }
            }
            kept = generated::keep(&objects, inputs, jiff::Timestamp::now());
        }
        self.say_what_is_new(&kept);
        *notes = kept.applied_to(notes);
        for (object, position) in kept.objects.into_iter().zip(positions) {
            let manifest = &mut manifests[position];
            sensitive::register_secret(&object.body);
            if let Some(repeatable) = object.repeatable {
                provenance.without_generated.insert(
                    (manifest.origin.clone(), object.body.name().into()),
                    repeatable,
                );
            }
            manifest.body = object.body;
        }
        Ok(())
    }

    /// A chart that looks its own password up makes one up at each mention for as long as it finds none, so that its
    /// checksum is of another password. Without this, the second apply would restart the pods.
    async fn take_what_later_renders_will_find(
        &self,
        objects: &mut [Rendered],
        positions: &[usize],
        manifests: &[Manifest],
        other: &[Manifest],
        notes: &mut String,
    ) {
        let missed = self
            .lookups
            .as_ref()
            .map(|lookups| lookups.missed())
            .unwrap_or_default();
        let mut assumed = Vec::new();
        for object in objects.iter().filter(|object| !object.others.is_empty()) {
            if let Some((_, id)) =
                formers::place(&object.body, self.destination).filter(|(_, id)| missed.contains(id))
            {
                let mut body = generated::with_both_spellings(&object.body);
                body.take_at(&["stringData"]);
                body.put(&["metadata", "namespace"], id.namespace);
                assumed.push(body);
            }
        }
        if assumed.is_empty() {
            return;
        }
        // A chart may refuse to be installed over its own objects.
        let Ok((later, later_notes)) = self.again(other, assumed).await else {
            return;
        };
        let partners = partners(manifests, &later);
        for (object, position) in objects.iter_mut().zip(positions) {
            if let Some(later) = partners.get(position) {
                generated::take_from(object, later);
            }
        }
        *notes = later_notes;
    }

    fn say_what_is_new(&self, kept: &Kept) {
        for (why, places) in &kept.renewals {
            (self.destination.note)(&format!(
                "generated anew, since {why}: {}",
                some_of(places, 5)
            ));
        }
    }
}

/// By the position of a manifest, the same object in another render: the one in the same place of the same template.
fn partners<'a>(manifests: &[Manifest], other: &'a [Manifest]) -> HashMap<usize, &'a Value> {
    let mut queues: HashMap<(&str, &str), Vec<&Value>> = HashMap::new();
    for Manifest { origin, body } in other.iter().rev() {
        queues
            .entry((&origin.file, body.kind()))
            .or_default()
            .push(body);
    }
    let mut partners = HashMap::new();
    for (position, Manifest { origin, body }) in manifests.iter().enumerate() {
        if let Some(queue) = queues.get_mut(&(&*origin.file, body.kind())) {
            // A template that ranges over `keys` has no order.
            let namesake = queue.iter().rposition(|own| own.id() == body.id());
            let partner = namesake
                .map(|found| queue.remove(found))
                .or_else(|| queue.pop());
            partners.extend(partner.map(|partner| (position, partner)));
        }
    }
    partners
}

/// The objects that differ from render to render, and the configuration that their pods use, with their positions.
fn concerned(manifests: &[Manifest], other: &[Manifest]) -> (Vec<usize>, Vec<Rendered>) {
    let mut partners = partners(manifests, other);
    partners.retain(|position, partner| manifests[*position].body != **partner);
    let templates = partners
        .keys()
        .filter_map(|position| pod::template(&manifests[*position].body));
    let used = templates.flat_map(|template| pod::references(&template["spec"]));
    let used: HashSet<(&str, &str)> = used
        .map(|reference| (reference.kind.kind(), reference.name))
        .collect();
    let mut concerned = (Vec::new(), Vec::new());
    for (position, Manifest { body, .. }) in manifests.iter().enumerate() {
        let partner = partners.get(&position).map(|partner| (*partner).clone());
        if partner.is_some() || used.contains(&(body.kind(), body.name())) {
            concerned.0.push(position);
            concerned.1.push(Rendered {
                body: body.clone(),
                others: Vec::from_iter(partner),
                formers: Vec::new(),
            });
        }
    }
    concerned
}
