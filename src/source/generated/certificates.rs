//! Generated certificates and keys. Those that belong together are kept together, and only while they still serve.

use super::pattern::decoded;
use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use petgraph::unionfind::UnionFind;
use std::collections::BTreeMap;
use x509_parser::{oid_registry::OID_X509_EXT_AUTHORITY_KEY_IDENTIFIER, prelude::*};

/// One generated value, as DER.
pub struct Candidate {
    pub new: Vec<u8>,
    /// In another render.
    pub other: Option<Vec<u8>>,
    pub former: Option<Vec<u8>>,
}

/// The first PEM block, which may be indented, in a JSON string or in base64.
pub fn der_of(text: &str) -> Option<Vec<u8>> {
    let text = decoded(text)
        .unwrap_or_else(|| text.into())
        .replace("\\n", "");
    let body = text.split_once("-----BEGIN ")?.1.split("-----").nth(1)?;
    STANDARD
        .decode(String::from_iter(body.split_whitespace()))
        .ok()
}

fn parse(der: &[u8]) -> Option<X509Certificate<'_>> {
    X509Certificate::from_der(der)
        .ok()
        .map(|(_, certificate)| certificate)
}

/// Whether `other` is the same certificate, its issuer or its key.
fn is_related(certificate: &[u8], other: &[u8]) -> bool {
    let Some(parsed) = parse(certificate) else {
        return certificate == other;
    };
    match parse(other) {
        Some(issuer) => {
            certificate == other || parsed.verify_signature(Some(issuer.public_key())).is_ok()
        }
        // A private key holds its public one. The last bytes of an RSA key are its exponent, which all share.
        None => {
            let public = &parsed.public_key().subject_public_key.data;
            let middle = public
                .get(public.len() / 2..)
                .and_then(|rest| rest.get(..16));
            middle.is_some_and(|middle| other.windows(16).any(|window| window == middle))
        }
    }
}

/// What a chart decides about a certificate.
fn facts(der: &[u8]) -> Vec<String> {
    let Some(certificate) = parse(der) else {
        return Vec::new();
    };
    let names = certificate.subject_alternative_name().ok().flatten();
    let mut names = Vec::from_iter(
        names
            .iter()
            .flat_map(|own| &own.value.general_names)
            .map(ToString::to_string),
    );
    names.sort();
    let authority = certificate.get_extension_unique(&OID_X509_EXT_AUTHORITY_KEY_IDENTIFIER);
    vec![
        certificate.subject().to_string(),
        certificate.issuer().to_string(),
        names.join(" "),
        hex::encode(
            authority
                .ok()
                .flatten()
                .map_or(&[][..], |extension| extension.value),
        ),
        hex::encode(certificate.public_key().raw),
    ]
}

impl Candidate {
    fn objection(&self, now: Timestamp) -> Option<&'static str> {
        let Some(former) = &self.former else {
            return Some("a certificate or key that belongs with it is new");
        };
        let (new, old) = (facts(&self.new), facts(former));
        let other = self.other.as_deref().map(facts).unwrap_or_default();
        // What two renders disagree on is random.
        let is_changed = |position: usize| {
            other.get(position) == new.get(position) && old.get(position) != new.get(position)
        };
        if (0..new.len()).any(is_changed) {
            return Some("the certificate's names or issuer have changed");
        }
        let validity = parse(former)?.validity().clone();
        let (start, end) = (
            validity.not_before.timestamp(),
            validity.not_after.timestamp(),
        );
        (end - now.as_second() < (end - start) / 3)
            .then_some("two thirds of the certificate's life are over")
    }
}

/// By position, why a value cannot be kept.
pub fn objections(candidates: &[Candidate], now: Timestamp) -> BTreeMap<usize, &'static str> {
    let mut groups = UnionFind::new(candidates.len());
    let mut own = Vec::from_iter(candidates.iter().map(|candidate| candidate.objection(now)));
    for (position, one) in candidates.iter().enumerate() {
        for (other_position, other) in candidates.iter().enumerate() {
            if position == other_position || !is_related(&one.new, &other.new) {
                continue;
            }
            groups.union(position, other_position);
            if let (Some(one), Some(other)) = (&one.former, &other.former)
                && !is_related(one, other)
            {
                own[position].get_or_insert("the certificates and keys in use do not match");
            }
        }
    }
    let of_group = |position| {
        (0..own.len())
            .filter(|other| groups.equiv(position, *other))
            .find_map(|other| own[other])
    };
    (0..own.len())
        .filter_map(|position| Some((position, of_group(position)?)))
        .collect()
}
