//! Putting the former values back into a render.

use super::{
    fields::{self, Field, Rendered, with_both_spellings},
    pattern::{Pattern, decoded, encoded, with_current_text},
    resolve::{Inputs, Mention, Resolution, Role, resolve},
    times::has_current_time,
};
use crate::{
    manifest::{Json, Object, pod},
    plan::{as_text, hook},
};
use jiff::Timestamp;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

pub struct Kept {
    pub objects: Vec<KeptObject>,
    /// Whether a former text did not have the fixed parts that the renders suggest. More renders make sure of those.
    pub is_in_doubt: bool,
    /// By the reason, the fields whose former values were given up.
    pub renewals: BTreeMap<&'static str, BTreeSet<String>>,
    replacements: Vec<(String, String)>,
}

pub struct KeptObject {
    pub body: Value,
    /// With the fields that have new values left empty, if there are any.
    pub repeatable: Option<Value>,
}

impl Kept {
    /// Another text of the same render.
    pub fn applied_to(&self, text: &str) -> String {
        let replacements = self.replacements.iter().rev();
        replacements.fold(text.into(), |text, (new, kept)| text.replace(new, kept))
    }
}

/// A field, taken apart.
struct Place {
    object: usize,
    field: Field,
    /// How often it is in base64.
    layers: usize,
    pattern: Pattern,
    mentions: Range<usize>,
}

pub fn keep(objects: &[Rendered], inputs: Inputs, now: Timestamp) -> Kept {
    let (mut places, mut mentions, mut is_in_doubt) = (Vec::new(), Vec::new(), false);
    for (position, object) in objects.iter().enumerate() {
        for field in fields::of(object) {
            let (place, fits) = Place::new(position, &object.body, field, &mut mentions, now);
            is_in_doubt |= !fits;
            places.push(place);
        }
    }
    let mut resolution = resolve(&mentions, &given_passwords(objects, &places), inputs, now);
    let mut bodies = Vec::from_iter(objects.iter().map(|object| object.body.clone()));
    for place in &places {
        place.write(&mut bodies, &mentions, &resolution);
    }
    let has_new_values = (mentions.iter().zip(&resolution.values))
        .any(|(own, value)| own.role < Role::Checksum && value.is_none());
    for place in &places {
        let is_outdated =
            has_changed_sources(place.object, objects, &bodies).unwrap_or(has_new_values);
        for position in place
            .mentions
            .clone()
            .filter(|position| mentions[*position].role == Role::Checksum)
        {
            resolution.values[position] =
                mentions[position].former.clone().filter(|_| !is_outdated);
        }
        place.write(&mut bodies, &mentions, &resolution);
    }
    let mut kept = Kept {
        objects: Vec::from_iter(bodies.into_iter().map(|body| KeptObject {
            body,
            repeatable: None,
        })),
        is_in_doubt,
        renewals: BTreeMap::new(),
        replacements: std::mem::take(&mut resolution.replacements),
    };
    for place in &places {
        place.note_new_values(&mut kept, &mentions, &resolution);
    }
    kept
}

impl Place {
    /// Also says whether its former text, if it has one, fits.
    fn new(
        object: usize,
        body: &Value,
        field: Field,
        mentions: &mut Vec<Mention>,
        now: Timestamp,
    ) -> (Self, bool) {
        let mut samples =
            Vec::from_iter([&field.value].into_iter().chain(&field.others).map(as_text));
        let (mut formers, mut layers) = (Vec::from_iter(field.formers.iter().map(as_text)), 0);
        while let Some(inner) = samples
            .iter()
            .map(|own| decoded(own))
            .collect::<Option<Vec<_>>>()
            && formers
                .first()
                .is_none_or(|former| decoded(former).is_some())
        {
            formers = formers
                .iter()
                .filter_map(|former| decoded(former))
                .collect();
            (samples, layers) = (inner, layers + 1);
        }
        let pattern = Pattern::of(&samples[0], &samples[1..]);
        let of_others = Vec::from_iter(samples[1..].iter().filter_map(|other| pattern.fit(other)));
        let mut located = Vec::from_iter(formers.iter().map(|former| pattern.locate(former)));
        // A list has several candidates, and those that fit as they are go first.
        let fitting = formers
            .iter()
            .position(|former| pattern.fit(former).is_some());
        if let Some(position) =
            fitting.filter(|_| field.pointer.ends_with(|c: char| c.is_ascii_digit()))
        {
            located.swap(0, position);
        }
        let mut fits = formers.is_empty() || pattern.generated.is_empty() || fitting == Some(0);
        let start = mentions.len();
        for (position, new) in pattern.generated.iter().enumerate() {
            let samples = Vec::from_iter(
                [new]
                    .into_iter()
                    .chain(of_others.iter().map(|own| &own[position]))
                    .cloned(),
            );
            let role = role_of(body, &field, new, pattern.is_all_generated(), now);
            let found = located.iter().find_map(|values| values[position].clone());
            let former = found.clone().map(|former| match role {
                Role::Secret | Role::Other => with_current_text(&former, &samples),
                _ => former,
            });
            fits &= former == found;
            mentions.push(Mention {
                role,
                samples,
                former,
            });
        }
        (
            Self {
                object,
                field,
                layers,
                pattern,
                mentions: start..mentions.len(),
            },
            fits,
        )
    }

    fn write(&self, bodies: &mut [Value], mentions: &[Mention], resolution: &Resolution) {
        let value = |position: usize| {
            resolution.values[position]
                .as_deref()
                .unwrap_or(mentions[position].new_value())
        };
        let mut text = self
            .pattern
            .filled(&Vec::from_iter(self.mentions.clone().map(value)));
        for _ in 0..self.layers {
            text = encoded(&text);
        }
        let Some(node) = bodies[self.object].pointer_mut(&self.field.pointer) else {
            return;
        };
        *node = match &self.field.value {
            Value::String(_) => text.into(),
            // A random word may look like a number.
            _ => (self
                .field
                .formers
                .iter()
                .find(|former| as_text(former) == text)
                .cloned())
            .or_else(|| serde_json::from_str(&text).ok())
            .unwrap_or(text.into()),
        };
    }

    fn note_new_values(&self, kept: &mut Kept, mentions: &[Mention], resolution: &Resolution) {
        let object = &mut kept.objects[self.object];
        for position in self.mentions.clone() {
            let (mention, value) = (&mentions[position], &resolution.values[position]);
            // A hash that was made just now has a new salt too.
            if value.is_some() && (mention.role != Role::Bcrypt || *value == mention.former) {
                continue;
            }
            let repeatable = object.repeatable.get_or_insert_with(|| object.body.clone());
            repeatable.pointer_mut(&self.field.pointer).map(Value::take);
            let why = match resolution.objections.get(&position) {
                _ if self.field.formers.is_empty() => continue,
                Some(why) => why,
                None if matches!(mention.role, Role::Secret | Role::Other)
                    && mention.former.is_none() =>
                {
                    "the field had no such value"
                }
                None => continue,
            };
            let place = format!("{} {}", object.body.id().shortest(), self.field.label);
            kept.renewals.entry(why).or_default().insert(place);
        }
    }
}

fn role_of(body: &Value, field: &Field, value: &str, is_whole: bool, now: Timestamp) -> Role {
    let (pointer, label) = (&field.pointer, field.label.to_lowercase());
    let is_secret = body.id().is_secret() && !pointer.starts_with("/metadata");
    let is_in_metadata =
        pointer.contains("/metadata/annotations/") || pointer.contains("/metadata/labels/");
    let is_hex = value.len() >= 8 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_called_so = ["checksum", "digest"]
        .iter()
        .any(|word| label.contains(word))
        || (!is_secret
            && ["hash", "sha1", "sha256"]
                .iter()
                .any(|word| label.contains(word)));
    let restarts_pods = pod::template_path(body).is_some_and(|path| {
        let template: String = path.iter().map(|key| format!("/{key}")).collect();
        pointer.starts_with(&format!("{template}/metadata/annotations/"))
    });
    match () {
        () if pointer == "/metadata/name"
            && (hook::is_hook(body) || body.id().is("batch", "Job")) =>
        {
            Role::RunName
        }
        () if has_current_time(value, now) => Role::Time,
        () if value.contains("$2a$") && value.len() >= 60 => Role::Bcrypt,
        () if restarts_pods || (is_hex && (is_in_metadata || is_called_so)) => Role::Checksum,
        () if is_secret && is_whole => Role::Secret,
        () => Role::Other,
    }
}

/// The values that the user has put in these Secrets, of which a chart may make hashes.
fn given_passwords(objects: &[Rendered], places: &[Place]) -> Vec<String> {
    let mut passwords = Vec::new();
    for (position, object) in objects
        .iter()
        .enumerate()
        .filter(|(_, object)| object.body.id().is_secret())
    {
        for (key, value) in with_both_spellings(&object.body)["stringData"].entries() {
            if !places
                .iter()
                .any(|place| place.object == position && place.field.label == *key)
            {
                passwords.extend(value.as_str().map(String::from));
            }
        }
    }
    passwords
}

/// Whether what a checksum in this object is most likely of has changed: the configuration that its pods use.
/// `None` if they use none of the chart's.
fn has_changed_sources(position: usize, objects: &[Rendered], bodies: &[Value]) -> Option<bool> {
    let spec = pod::template(&bodies[position]).map_or(&Value::Null, |template| &template["spec"]);
    let used = Vec::from_iter(
        pod::references(spec).map(|reference| (reference.kind.kind(), reference.name)),
    );
    let sources = objects
        .iter()
        .zip(bodies)
        .filter(|(_, body)| used.contains(&(body.kind(), body.name())));
    sources
        .map(|(object, body)| !has_former_data(body, &object.formers))
        .reduce(|one, other| one || other)
}

fn has_former_data(body: &Value, formers: &[Value]) -> bool {
    let data = |object: &Value| {
        let object = with_both_spellings(object);
        let entries = object["data"]
            .entries()
            .chain(object["binaryData"].entries());
        BTreeMap::from_iter(entries.map(|(key, value)| (key.clone(), value.clone())))
    };
    let new = data(body);
    match formers {
        // Others may have added keys to a live object, and there is no revision to tell which.
        [live] if !live.uid().is_empty() => {
            let live = data(live);
            new.iter().all(|(key, value)| live.get(key) == Some(value))
        }
        _ => formers.iter().any(|former| data(former) == new),
    }
}
