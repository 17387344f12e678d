//! Writes that succeed only on the version of an object that the caller has seen.

use super::{
    client::Cluster,
    error::Error,
    operations::{Patch, Propagation, WriteOptions},
    resource::Resource,
};
use crate::manifest::{Json, Object, ObjectId};
use json_patch::jsonptr::PointerBuf;
use kube::core::params::Preconditions;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// No stored object has this version. An apply that carries it creates a missing object, and conflicts with any other.
const NO_VERSION: &str = "1";

pub enum Attempt<T> {
    Done(T),
    /// Nothing was written, unless by an earlier try whose reply was lost. `now` is the object as read afterwards.
    Outdated {
        now: Option<Value>,
        refusal: Error,
    },
}

impl<T> Attempt<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Attempt<U> {
        match self {
            Self::Done(done) => Attempt::Done(convert(done)),
            Self::Outdated { now, refusal } => Attempt::Outdated { now, refusal },
        }
    }
}

impl Cluster {
    /// A server-side apply over `seen`, or where there was no object.
    pub async fn apply_over(
        &self,
        resource: &Resource,
        mut object: Value,
        seen: Option<&Value>,
        force: bool,
        options: WriteOptions<'_>,
    ) -> Result<Attempt<Value>, Error> {
        match seen {
            Some(seen) => require_version(&mut object, seen),
            None => object.put(&["metadata", "resourceVersion"], NO_VERSION),
        }
        let id = object.id();
        let result = self
            .patch(
                resource,
                &id,
                Patch::Apply {
                    object: &object,
                    force,
                },
                options,
            )
            .await;
        self.settle(resource, &id, seen, result).await
    }

    pub async fn create_new(
        &self,
        resource: &Resource,
        object: &Value,
        options: WriteOptions<'_>,
    ) -> Result<Attempt<Value>, Error> {
        let result = self.create(resource, object, options).await;
        self.settle(resource, &object.id(), None, result).await
    }

    pub async fn merge_over(
        &self,
        resource: &Resource,
        seen: &Value,
        mut patch: Value,
        options: WriteOptions<'_>,
    ) -> Result<Attempt<Value>, Error> {
        require_version(&mut patch, seen);
        let id = seen.id();
        let result = self
            .patch(resource, &id, Patch::Merge(&patch), options)
            .await;
        self.settle(resource, &id, Some(seen), result).await
    }

    /// Makes the object `wanted`, without the managers having a say. Unlike an update, it needs only the right to patch.
    pub async fn overwrite(
        &self,
        resource: &Resource,
        seen: &Value,
        wanted: &Value,
        options: WriteOptions<'_>,
    ) -> Result<Attempt<Value>, Error> {
        let mut operations = vec![
            json!({"op": "add", "path": "/metadata/resourceVersion", "value": seen.resource_version()}),
        ];
        operations.extend(overwriting(seen, wanted));
        let id = seen.id();
        let result = self
            .patch(resource, &id, Patch::Json(&operations.into()), options)
            .await;
        self.settle(resource, &id, Some(seen), result).await
    }

    /// What [`Self::overwrite`] would give, whatever has become of `seen` since.
    pub async fn try_overwriting(
        &self,
        resource: &Resource,
        seen: &Value,
        wanted: &Value,
        options: WriteOptions<'_>,
    ) -> Result<Value, Error> {
        let operations = overwriting(seen, wanted).into();
        self.patch(
            resource,
            &seen.id(),
            Patch::Json(&operations),
            options.dry(),
        )
        .await
    }

    /// Gives the object if it lingers, and `None` if it is gone.
    pub async fn delete_seen(
        &self,
        resource: &Resource,
        seen: &Value,
        propagation: Propagation,
    ) -> Result<Attempt<Option<Value>>, Error> {
        let preconditions = Preconditions {
            uid: Some(seen.uid().into()),
            resource_version: Some(seen.resource_version().into()),
        };
        let id = seen.id();
        let result = self
            .delete_if(resource, &id, preconditions, propagation, false)
            .await;
        self.settle(resource, &id, Some(seen), result).await
    }

    /// The server reports conflicts of field ownership before it looks at the version, and quotas have conflicts of
    /// their own. So only a fresh read tells whether the object is still the one that was seen.
    async fn settle<T>(
        &self,
        resource: &Resource,
        id: &ObjectId,
        seen: Option<&Value>,
        result: Result<T, Error>,
    ) -> Result<Attempt<T>, Error> {
        let refusal = match result {
            Ok(done) => return Ok(Attempt::Done(done)),
            Err(error) if error.is_conflict() || (error.is_not_found() && seen.is_some()) => error,
            Err(error) => return Err(error),
        };
        let now = self.get(resource, id).await?;
        let is_outdated = match (seen, &now) {
            (Some(seen), Some(now)) => seen.resource_version() != now.resource_version(),
            // It may have come and gone again.
            (None, None) => refusal
                .status()
                .is_some_and(|status| status.details.kind == resource.plural),
            _ => true,
        };
        if is_outdated {
            Ok(Attempt::Outdated { now, refusal })
        } else {
            Err(refusal)
        }
    }
}

/// Without the UID, an apply would make a deleted object anew whatever its version.
fn require_version(body: &mut Value, seen: &Value) {
    body.put(&["metadata", "uid"], seen.uid());
    body.put(&["metadata", "resourceVersion"], seen.resource_version());
}

/// A JSON patch that sets whole fields, which unlike a merge patch can empty a map.
fn overwriting(seen: &Value, wanted: &Value) -> Vec<Value> {
    let keys: BTreeSet<&String> = seen
        .entries()
        .chain(wanted.entries())
        .map(|(key, _)| key)
        .collect();
    let body = keys
        .into_iter()
        .filter(|key| *key != "metadata")
        .map(|key| vec![key.as_str()]);
    let metadata =
        ["annotations", "finalizers", "labels", "ownerReferences"].map(|key| vec!["metadata", key]);
    let mut operations = Vec::new();
    for keys in body
        .chain(metadata)
        .filter(|keys| seen.at(keys) != wanted.at(keys))
    {
        let path = PointerBuf::from_tokens(keys.iter().copied());
        operations.push(match wanted.at(&keys) {
            Value::Null => json!({"op": "remove", "path": path}),
            value => json!({"op": "add", "path": path, "value": value}),
        });
    }
    operations
}
