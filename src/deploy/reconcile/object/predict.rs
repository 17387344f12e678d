//! What a write would do, asked of the server where it can tell and worked out here where it cannot.

use super::{refusal, replace, slots::Slots, write::Write};
use crate::{
    cluster::{Error, Status},
    deploy::{
        engine::{Context, ObjectError, Rejection, compare},
        reconcile::{options::Rights, state::Grants},
    },
    manifest::{APPLIED, Json, Object, ObjectId, masking::UNKNOWN},
    ownership::Extras,
    plan::UnknownField,
};
use json_patch::PatchOperation;
use serde_json::Value;

const KNOWN_LATER: &str = "a value that it takes is known only after apply";

const MAY_BE_DEFAULTS: &str =
    "it has fields that the manifest lacks, and only the server knows whether they are defaults";

const MAY_BE_UNEDITABLE: &str = "the edit might change an immutable field";

const COMPARED_LOCALLY: &str = "compared locally, since a dry run takes the right to write; defaults and admission are not accounted for";

pub struct Prediction {
    pub after: Value,
    /// What could not be checked.
    pub unchecked: Option<String>,
    /// Why the write would fail, for a change that is shown all the same.
    pub failure: Option<ObjectError>,
    /// The server's refusal to edit an immutable field.
    pub uneditable: Option<Error>,
    /// Whether it looks like such an edit, to a preview that has not asked the server.
    pub may_be_uneditable: bool,
}

/// A prediction that asks nobody.
pub fn guess(write: &Write, unknown: &[UnknownField]) -> Prediction {
    let Some(live) = write.live else {
        return conclude(write, unknown, Value::Null);
    };
    let desired = &probe(write, unknown);
    let probing = Write { desired, ..*write };
    let migration = probing.foreseen_migration(live);
    let comparable =
        |object: &Value| compare::without_server_fields(object, write.object.resource.has_status);
    let cautious = probing.merged(live, &migration, Extras::Keep);
    let exact = probing.merged(live, &migration, Extras::Drop);
    let before = comparable(live);
    let is_in_doubt =
        comparable(&exact) != before && may_only_drop_defaults(&before, &comparable(&cautious));
    // Then the digest tells at least whether the manifest has changed.
    let digests = live
        .annotation(APPLIED)
        .zip(write.desired.annotation(APPLIED));
    let is_edited = digests.is_some_and(|(before, after)| before != after);
    let mut prediction = conclude(
        write,
        unknown,
        if is_in_doubt && is_edited {
            exact
        } else {
            cautious
        },
    );
    if is_in_doubt {
        prediction.unchecked.get_or_insert(MAY_BE_DEFAULTS.into());
    }
    if replace::is_likely_uneditable(live, &prediction.after) {
        prediction.unchecked = Some(MAY_BE_UNEDITABLE.into());
        prediction.may_be_uneditable = true;
    }
    if let Err(conflict) = probing.refuse_conflicts(&migration, live) {
        prediction.failure = Some(
            ObjectError::failed(refusal::explain(&conflict, write))
                .rejected(Some(Rejection::Conflict)),
        );
    }
    prediction
}

impl Prediction {
    /// Whether the write is sure to leave the object as it is.
    pub fn changes_nothing(&self, write: &Write) -> bool {
        let comparable =
            |object| compare::without_server_fields(object, write.object.resource.has_status);
        self.failure.is_none()
            && write
                .live
                .is_some_and(|live| comparable(live) == comparable(&self.after))
    }
}

/// Whether the server might fill in again all that would change. It gives no list an item, and metadata nothing.
fn may_only_drop_defaults(before: &Value, after: &Value) -> bool {
    json_patch::diff(before, after).iter().all(|operation| {
        let path = operation.path();
        let is_item = path.last().is_some_and(|token| token.to_index().is_ok());
        let is_in_spec = path
            .first()
            .is_some_and(|token| !["metadata", "data"].contains(&token.encoded()));
        matches!(operation, PatchOperation::Remove(_)) && is_in_spec && !is_item
    })
}

pub struct Predictor<'a> {
    pub context: Context<'a>,
    pub grants: &'a Grants,
    pub slots: &'a Slots,
    pub rights: Rights,
}

impl Predictor<'_> {
    pub async fn ask_server(
        &self,
        write: &Write<'_>,
        unknown: &[UnknownField],
    ) -> Result<Prediction, ObjectError> {
        let asked = self.context.stop.unless(async {
            let _slot = self.slots.acquire().await;
            let desired = &probe(write, unknown);
            Box::pin(Write { desired, ..*write }.run_dry()).await
        });
        let error = match asked.await.map_err(ObjectError::not_started)? {
            Ok(answer) => return Ok(conclude(write, unknown, answer)),
            Err(error) => error,
        };
        let cluster_handle = self.context.cluster_handle;
        let binding = self
            .grants
            .pending_for(cluster_handle, write.object, &error)
            .await;
        if let Some(why) = binding
            .map(needs_first)
            .or_else(|| excuse(&error, write.changed_dependencies, unknown))
        {
            return Ok(Prediction {
                unchecked: Some(why),
                ..guess(write, unknown)
            });
        }
        if self.rights == Rights::MayLack && error.status().is_some_and(Status::is_by_authorizer) {
            let mut prediction = guess(write, unknown);
            prediction.unchecked = Some(if prediction.may_be_uneditable {
                format!("{MAY_BE_UNEDITABLE}; {COMPARED_LOCALLY}")
            } else {
                COMPARED_LOCALLY.into()
            });
            return Ok(prediction);
        }
        if !refusal::is_of_edit(&error, write) {
            let rejection = refusal::classify(&error, &write.object.id);
            return Err(ObjectError::failed(refusal::explain(&error, write)).rejected(rejection));
        }
        Ok(Prediction {
            uneditable: Some(error),
            unchecked: None,
            ..guess(write, unknown)
        })
    }
}

/// The present value of an unknown field stands in for it, since the placeholder may not be valid.
fn probe(write: &Write, unknown: &[UnknownField]) -> Value {
    let mut probe = write.desired.clone();
    for UnknownField { pointer, .. } in unknown {
        if let Some(field) = probe.pointer_mut(pointer)
            && let Some(present) = write.live.and_then(|live| live.pointer(pointer))
        {
            field.clone_from(present);
        }
    }
    probe
}

fn conclude(write: &Write, unknown: &[UnknownField], updated: Value) -> Prediction {
    let mut after = match write.live {
        // A new object is shown as written, without the defaults that the server adds.
        None => write.desired.clone(),
        Some(_) => updated,
    };
    mark_unknown(&mut after, write.desired, unknown);
    let unchecked = (!unknown.is_empty()).then(|| KNOWN_LATER.into());
    Prediction {
        after,
        unchecked,
        failure: None,
        uneditable: None,
        may_be_uneditable: false,
    }
}

pub fn mark_unknown(after: &mut Value, desired: &Value, unknown: &[UnknownField]) {
    if unknown.is_empty() {
        return;
    }
    let is_secret = desired.id().is_secret();
    // Several tokens may share one field, so each works on the result of the one before.
    let mut shown = desired.clone();
    for UnknownField { pointer, token } in unknown {
        // By now a Secret's `stringData` has become `data`.
        let pointer = if is_secret {
            pointer.replacen("/stringData/", "/data/", 1)
        } else {
            pointer.clone()
        };
        let Some(field) = shown.pointer_mut(&pointer) else {
            continue;
        };
        *field = match token {
            Some(token) if !is_secret => field.text().replace(token, UNKNOWN).into(),
            _ => UNKNOWN.into(),
        };
        if let Some(predicted) = after.pointer_mut(&pointer) {
            predicted.clone_from(field);
        }
    }
}

pub fn needs_first(id: &ObjectId) -> String {
    format!("{} has to be applied first", id.short())
}

/// Why a refusal says nothing about the real apply, if that is so.
pub fn excuse(
    error: &Error,
    changed_dependencies: &[ObjectId],
    unknown: &[UnknownField],
) -> Option<String> {
    let status = error.status()?;
    let blocker = changed_dependencies.iter().find(|id| match status.code {
        _ if id.is_crd() => true,
        _ if status.is_webhook_down() => id.is_webhook_configuration(),
        403 | 404 => status.message.contains(&id.name),
        _ => false,
    });
    if let Some(id) = blocker {
        return Some(needs_first(id));
    }
    if status.message.contains("does not support dry run") {
        return Some(error.to_string());
    }
    let is_about_values = matches!(status.code, 400 | 422)
        || (status.is_schema_mismatch() && !status.message.contains("not declared"));
    (is_about_values && !unknown.is_empty()).then(|| KNOWN_LATER.into())
}
