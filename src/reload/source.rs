//! ConfigMaps, Secrets and SecretProviderClasses, reduced to digests and times. No value is kept.

use super::keys::Keys;
use crate::manifest::{
    APPLIED, Json, LAST_APPLIED, Object, ObjectId, ownership, pod::SourceKind, text::to_json,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use ring::hmac;
use serde_json::Value;
use sha1::{Digest, Sha1};
use std::fmt;

/// Annotations that change with the data, and so do not show that anything else was written.
const ECHOES: [&str; 2] = [LAST_APPLIED, APPLIED];

/// A source, within the namespace of whatever names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct SourceName {
    pub kind: SourceKind,
    pub name: String,
}

impl SourceName {
    pub fn new(kind: SourceKind, name: &str) -> Self {
        Self {
            kind,
            name: name.into(),
        }
    }

    pub fn of(id: &ObjectId) -> Option<Self> {
        SourceKind::ALL
            .into_iter()
            .find(|kind| id.is(kind.group(), kind.kind()))
            .map(|kind| Self::new(kind, &id.name))
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (word, name) = text.split_once('/')?;
        let kind = SourceKind::ALL
            .into_iter()
            .find(|kind| kind.kind().eq_ignore_ascii_case(word))?;
        Some(Self::new(kind, name))
    }

    pub fn is_class(&self) -> bool {
        self.kind == SourceKind::SecretProviderClass
    }

    pub fn id(&self, namespace: &str) -> ObjectId {
        ObjectId::new(self.kind.group(), self.kind.kind(), namespace, &self.name)
    }
}

impl fmt::Display for SourceName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind.kind().to_lowercase(), self.name)
    }
}

/// The source's own say in whether it causes reloads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub ignore: bool,
    pub matches: bool,
}

impl Flags {
    pub fn of(object: &Value, keys: &Keys) -> Self {
        Self {
            ignore: object.annotation(&keys.ignore) == Some("true"),
            matches: object.annotation(&keys.matches) == Some("true"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Key {
    name: String,
    digest: [u8; 20],
    /// No earlier than the last change of the value, and perhaps later: a manager has one time for all its fields.
    pub written: Option<Timestamp>,
    /// Whether that manager has metadata too.
    is_with_metadata: bool,
}

/// Where a method takes `keys`, none means all.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Reloader's hash, which must not be published for a Secret. An ignored source has none.
    hash: Option<String>,
    /// In the order of their names.
    keys: Vec<Key>,
    metadata: [u8; 20],
    /// A Secret's UID, which only those who may read the Secret know. A ConfigMap needs none.
    pub salt: String,
    /// That of the Secret which had this name before, if we saw it.
    pub former_salt: Option<String>,
    pub created: Option<Timestamp>,
    pub immutable: bool,
    pub flags: Flags,
    pub version: u64,
}

impl Source {
    pub fn read(object: &Value, annotation_keys: &Keys) -> Self {
        let flags = Flags::of(object, annotation_keys);
        let is_secret = object.kind() == "Secret";
        let (mut keys, mut entries) = (Vec::new(), Vec::new());
        for (name, value) in object["data"]
            .entries()
            .chain(object["binaryData"].entries())
        {
            // A ConfigMap's `binaryData` stays base64, as in Reloader.
            let value = if flags.ignore {
                Vec::new()
            } else if is_secret {
                STANDARD.decode(value.text()).unwrap_or_default()
            } else {
                value.text().into()
            };
            let entry = [name.as_bytes(), b"=", &value].concat();
            let writer = last_writer(object, name);
            keys.push(Key {
                name: name.clone(),
                digest: Sha1::digest(&entry).into(),
                written: writer.and_then(|writer| writer["time"].time()),
                is_with_metadata: writer.is_some_and(owns_metadata),
            });
            entries.push(entry);
        }
        keys.sort_by(|a, b| a.name.cmp(&b.name));
        keys.shrink_to_fit();
        Self {
            hash: (!flags.ignore).then(|| reloader_hash(entries)),
            keys,
            metadata: metadata_digest(object),
            salt: if is_secret {
                object.uid().into()
            } else {
                String::new()
            },
            former_salt: None,
            created: object.created(),
            immutable: object["immutable"] == true,
            flags,
            version: version_of(object),
        }
    }

    /// Remembers the salt of the Secret that had this name before, if this is another.
    pub fn succeed(&mut self, former: &Self) {
        self.former_salt = if former.salt == self.salt {
            former.former_salt.clone()
        } else {
            Some(former.salt.clone())
        };
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key.name == name)
    }

    pub fn consumed<'a>(&'a self, keys: &'a [String]) -> impl Iterator<Item = &'a Key> {
        self.keys
            .iter()
            .filter(|key| keys.is_empty() || keys.contains(&key.name))
    }

    fn unconsumed<'a>(&'a self, keys: &'a [String]) -> impl Iterator<Item = &'a Key> {
        self.keys
            .iter()
            .filter(|key| !keys.is_empty() && !keys.contains(&key.name))
    }

    pub fn written(&self, keys: &[String]) -> Option<Timestamp> {
        self.consumed(keys).filter_map(|key| key.written).max()
    }

    /// Whether the manager that last wrote these keys has nothing else, so that its time is that of a change to them.
    pub fn is_time_exact(&self, keys: &[String]) -> bool {
        let written = self.written(keys);
        let is_latest = |key: &Key| key.written == written;
        written.is_some()
            && !self
                .consumed(keys)
                .any(|key| is_latest(key) && key.is_with_metadata)
            && !self.unconsumed(keys).any(is_latest)
    }

    /// The hash that goes into a marker: Reloader's own for a ConfigMap.
    pub fn marker_hash(&self) -> Option<String> {
        let hash = self.hash.as_ref()?;
        if self.salt.is_empty() {
            return Some(hash.clone());
        }
        Some(salted_hash(&self.salt, hash.as_bytes(), hash.len()))
    }

    /// Whether a marker with this hash, ours or Reloader's, was made of the same data. `None` if that is not known.
    pub fn has_hash(&self, hash: &str) -> Option<bool> {
        Some(self.hash.as_ref()? == hash || self.marker_hash()? == hash)
    }

    /// One digest of just these keys, as markers of format 1 have it. It is never written anywhere.
    pub fn plain_digest(&self, keys: &[String]) -> String {
        reloader_hash(self.consumed(keys).map(|key| key.digest.to_vec()).collect())
    }

    /// A digest of these keys that can be published. `None` if it has none of them.
    pub fn salted_digest(&self, keys: &[String], salt: &str) -> Option<String> {
        let digests: Vec<u8> = self.consumed(keys).flat_map(|key| key.digest).collect();
        (!digests.is_empty()).then(|| salted_hash(salt, &digests, 16))
    }

    /// The same, of all else that a write can change.
    pub fn salted_rest(&self, keys: &[String]) -> String {
        let others = self.unconsumed(keys).flat_map(|key| key.digest);
        let digests: Vec<u8> = others.chain(self.metadata).collect();
        salted_hash(&self.salt, &digests, 8)
    }
}

/// The first `length` hex digits of an HMAC. Without the salt, no guess of `content` can be tested against them.
pub fn salted_hash(salt: &str, content: &[u8], length: usize) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, salt.as_bytes());
    hex::encode(hmac::sign(&key, content))[..length].into()
}

/// Zero if it is no number.
pub fn version_of(object: &Value) -> u64 {
    object.resource_version().parse().unwrap_or_default()
}

fn last_writer<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    let owns_key = |entry: &&Value| {
        ["data", "binaryData", "stringData"]
            .iter()
            .any(|field| ownership::owns(entry, &[field, key]))
    };
    ownership::entries(object)
        .filter(owns_key)
        .max_by_key(|entry| entry["time"].time())
}

fn owns_metadata(entry: &Value) -> bool {
    let annotations = ownership::fields_at(entry, &["metadata", "annotations"]).entries();
    let mut names = annotations.filter_map(|(field, _)| field.strip_prefix("f:"));
    names.any(|name| !ECHOES.contains(&name))
        || ownership::owns(entry, &["immutable"])
        || ["labels", "ownerReferences", "finalizers"]
            .iter()
            .any(|field| ownership::owns(entry, &["metadata", field]))
}

fn metadata_digest(object: &Value) -> [u8; 20] {
    let metadata = &object["metadata"];
    let annotations = metadata["annotations"].entries();
    let annotations: Vec<_> = annotations
        .filter(|(name, _)| !ECHOES.contains(&name.as_str()))
        .collect();
    let all = (
        annotations,
        &metadata["labels"],
        &metadata["ownerReferences"],
        &metadata["finalizers"],
        &object["immutable"],
    );
    Sha1::digest(to_json(&all)).into()
}

pub fn reloader_hash(mut entries: Vec<Vec<u8>>) -> String {
    entries.sort();
    hex::encode(Sha1::digest(entries.join(&b';')))
}

pub fn deleted_hash() -> String {
    reloader_hash(vec![b"__RELOADER_EMPTY_DELETE_MARKER__".into()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn hashes_are_reloaders() {
        let map = |data: Value| json!({"kind": "ConfigMap", "data": data});
        let secret = |data: Value| json!({"kind": "Secret", "data": data});
        let vectors = [
            (map(json!({})), "da39a3ee5e6b4b0d3255bfef95601890afd80709"),
            (
                map(json!({"k": "v"})),
                "b68eb7a45f9800a87b60f6ab40080bb3f3a5112d",
            ),
            (
                secret(json!({"k": "dg=="})),
                "b68eb7a45f9800a87b60f6ab40080bb3f3a5112d",
            ),
            (
                map(json!({"b": "2", "a": "1"})),
                "f83e99e324ba68ccc373a58ef1eb42f8ab88646a",
            ),
            (
                map(json!({"a": "1;b=2"})),
                "f83e99e324ba68ccc373a58ef1eb42f8ab88646a",
            ),
            (
                map(json!({"a": "1", "a.b": "2", "a1": "3", "B": "4", "a_": "5"})),
                "4cc4ca66ed2e4ad468fa1b3521243e6f6ad129b6",
            ),
            (
                json!({"data": {"k": "v"}, "binaryData": {"bin": "AP/+AQ=="}}),
                "18ad8b8519b4700f4db5e9a7bab2b570f747e3dd",
            ),
            (
                map(json!({"e": "", "u": "é\n"})),
                "ea06ac2051054405d38412a6c318a2eadfda6a49",
            ),
            (
                secret(json!({"username": "YWRtaW4=", "password": "czNjcjN0"})),
                "c6cceb2f1c84498af4f4cda76071f8bc2afd425b",
            ),
            (
                secret(json!({"k": "dg==", "bin": "AP/+AQ=="})),
                "68ecb3383a2c05dafd83a9b836d369184878262c",
            ),
        ];
        for (object, expected) in vectors {
            let source = Source::read(&object, &Keys::default());
            assert_eq!(source.has_hash(expected), Some(true), "{object}");
        }
        assert_eq!(deleted_hash(), "aae45badef99284e4dae01d6046154ea9d99532f");
    }

    #[test]
    fn what_is_published_of_a_secret_depends_on_its_uid() {
        let published = |uid: &str| {
            let object = json!({"kind": "Secret", "metadata": {"uid": uid}, "data": {"k": "dg==", "other": "dg=="}});
            let (source, keys) = (Source::read(&object, &Keys::default()), ["k".to_owned()]);
            [
                source.marker_hash().unwrap(),
                source.salted_digest(&keys, &source.salt).unwrap(),
                source.salted_rest(&keys),
            ]
        };
        assert_eq!(published("a"), published("a"));
        assert!(
            published("a")
                .iter()
                .all(|digest| !published("b").contains(digest))
        );
    }
}
