//! Deciding what each generated value becomes. One that is made from another follows that one.

use super::{
    certificates::{self, Candidate, der_of},
    pattern::{decoded, encoded},
};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, HashMap};

/// A shorter value may stand inside another by chance.
const DISTINCTIVE: usize = 6;
/// Each try takes a twentieth of a second.
const MOST_PASSWORDS: usize = 16;
const MOST_BCRYPT_COST: u32 = 12;

/// The chart and its values, beside those of the last run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inputs {
    Same,
    Changed,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It makes a Job or a hook a new one.
    RunName,
    /// All of a Secret's value, which is where a password is most surely found.
    Secret,
    Other,
    /// It has a random salt, which hides whether the password has changed.
    Bcrypt,
    Time,
    /// A checksum, or an annotation that restarts pods.
    Checksum,
}

/// One mention of a generated value.
pub struct Mention {
    pub role: Role,
    /// In each render, this one first.
    pub samples: Vec<String>,
    pub former: Option<String>,
}

impl Mention {
    pub fn new_value(&self) -> &str {
        self.samples.first().map_or("", String::as_str)
    }

    /// Two renders together tell even short values apart.
    fn key(&self) -> &[String] {
        &self.samples[..self.samples.len().min(2)]
    }
}

#[derive(Default)]
pub struct Resolution {
    /// By mention. `None` leaves the new value.
    pub values: Vec<Option<String>>,
    /// By mention, why a former value is given up.
    pub objections: BTreeMap<usize, &'static str>,
    /// Each new value that is replaced, and by what.
    pub replacements: Vec<(String, String)>,
}

/// Leaves checksums out, since they depend on the result. `passwords` are those that the user has set.
pub fn resolve(
    mentions: &[Mention],
    passwords: &[String],
    inputs: Inputs,
    now: Timestamp,
) -> Resolution {
    let mut resolution = in_order(mentions, BTreeMap::new(), inputs);
    let (mut positions, mut candidates) = (Vec::new(), Vec::new());
    for (position, mention) in mentions.iter().enumerate() {
        if let Some(new) = der_of(mention.new_value()) {
            positions.push(position);
            candidates.push(Candidate {
                new,
                other: mention.samples.get(1).and_then(|other| der_of(other)),
                former: resolution.values[position].as_deref().and_then(der_of),
            });
        }
    }
    let objections = certificates::objections(&candidates, now);
    if !objections.is_empty() {
        let by_mention = objections
            .into_iter()
            .map(|(position, why)| (positions[position], why));
        resolution = in_order(mentions, by_mention.collect(), inputs);
    }
    let is_all_kept = (mentions.iter().zip(&resolution.values)).all(|(mention, value)| {
        mention.role > Role::Other || (value.is_some() && *value == mention.former)
    });
    for (position, mention) in mentions
        .iter()
        .enumerate()
        .filter(|(_, own)| own.role == Role::Bcrypt)
    {
        resolution.values[position] = match &mention.former {
            Some(former) if is_all_kept && inputs == Inputs::Same => Some(former.clone()),
            _ => rehashed(mention, mentions, &resolution.values, passwords),
        };
    }
    resolution
}

fn in_order(
    mentions: &[Mention],
    objections: BTreeMap<usize, &'static str>,
    inputs: Inputs,
) -> Resolution {
    let mut resolution = Resolution {
        values: vec![None; mentions.len()],
        objections,
        replacements: Vec::new(),
    };
    let mut order = Vec::from_iter(0..mentions.len());
    // A value is shorter than what is made from it.
    order.sort_by_key(|position| {
        (
            mentions[*position].role != Role::RunName,
            mentions[*position].new_value().len(),
            mentions[*position].role,
        )
    });
    let mut decided: HashMap<&[String], Option<String>> = HashMap::new();
    for position in order {
        let mention = &mentions[position];
        resolution.values[position] = match mention.role {
            _ if resolution.objections.contains_key(&position) => None,
            Role::Bcrypt | Role::Checksum => None,
            Role::Time => mention.former.clone().filter(|_| inputs != Inputs::Changed),
            Role::RunName | Role::Secret | Role::Other => {
                let value = decided.entry(mention.key()).or_insert_with(|| {
                    let value =
                        first_decision(mention, mentions, &decided_so_far(&resolution), inputs);
                    if mention.new_value().len() >= DISTINCTIVE {
                        let new = mention.new_value().to_owned();
                        resolution
                            .replacements
                            .push((new.clone(), value.clone().unwrap_or(new)));
                    }
                    value
                });
                value.clone()
            }
        };
    }
    resolution
}

fn decided_so_far(resolution: &Resolution) -> Vec<(&str, &str)> {
    resolution
        .replacements
        .iter()
        .rev()
        .map(|(new, kept)| (new.as_str(), kept.as_str()))
        .collect()
}

fn first_decision(
    mention: &Mention,
    mentions: &[Mention],
    earlier: &[(&str, &str)],
    inputs: Inputs,
) -> Option<String> {
    if mention.role == Role::RunName && inputs == Inputs::Changed {
        return None;
    }
    let new = mention.new_value();
    if let Some(derived) = derived(new, earlier) {
        return (derived != new).then_some(derived);
    }
    let same = mentions
        .iter()
        .filter(|other| other.key() == mention.key() && other.former.is_some());
    same.min_by_key(|other| other.role)?.former.clone()
}

/// What a value becomes if it is made of nothing random but earlier ones.
fn derived(new: &str, earlier: &[(&str, &str)]) -> Option<String> {
    let sha256 = |text: &str| hex::encode(Sha256::digest(text));
    if let Some((_, kept)) = earlier
        .iter()
        .find(|(own, _)| new.len() == 64 && sha256(own) == new)
    {
        return Some(sha256(kept));
    }
    let replaced = |text: &str| {
        let (mut result, mut rest) = (text.to_owned(), text.to_owned());
        for (own, kept) in earlier {
            (result, rest) = (result.replace(own, kept), rest.replace(own, ""));
        }
        (rest.len() < text.len()).then_some((result, rest))
    };
    let is_all_known = |rest: &str| {
        rest.split(|c: char| !c.is_alphanumeric())
            .all(|word| word.len() < 3)
    };
    match replaced(new) {
        Some((result, rest)) => is_all_known(&rest).then_some(result),
        None => Some(encoded(&replaced(&decoded(new)?)?.0)),
    }
}

/// A hash of what its password has become: the former hash, if that is one.
fn rehashed(
    mention: &Mention,
    mentions: &[Mention],
    values: &[Option<String>],
    passwords: &[String],
) -> Option<String> {
    let hash_in = |text: &str| text.get(text.find("$2")?..)?.get(..60).map(String::from);
    let (text, new) = (mention.new_value(), hash_in(mention.new_value())?);
    let former = mention.former.as_deref().and_then(hash_in);
    let is_of = |password: &str, hash: &str| {
        let cost = hash.get(4..6).and_then(|cost| cost.parse::<u32>().ok());
        cost.is_some_and(|cost| cost <= MOST_BCRYPT_COST)
            && bcrypt::verify(password, hash).unwrap_or(false)
    };
    let generated = mentions
        .iter()
        .zip(values)
        .filter(|(own, _)| own.role <= Role::Other);
    let mut pairs = Vec::from_iter(
        generated
            .map(|(own, value)| (own.new_value(), value.as_deref().unwrap_or(own.new_value()))),
    );
    pairs.extend(passwords.iter().map(|own| (own.as_str(), own.as_str())));
    pairs.retain(|(own, kept)| own.len() <= 72 && (former.is_some() || own != kept));
    pairs.dedup();
    let (own, kept) = pairs
        .into_iter()
        .take(MOST_PASSWORDS)
        .find(|(own, _)| is_of(own, &new))?;
    let hash = match former {
        Some(former) if is_of(kept, &former) => former,
        _ if own == kept => return None,
        _ => bcrypt::hash_with_result(kept, 10)
            .ok()?
            .format_for_version(bcrypt::Version::TwoA),
    };
    Some(text.replace(&new, &hash))
}
