//! What follows for a run from where its input came from.

use crate::{
    deploy::{engine::Context, reconcile::step::ApplyRules},
    inventory::{History, Record, Stack},
    manifest::{Object, ValidationError, ValidationErrors, sensitive},
    plan::Plan,
};

/// Values that were generated for the stack as it was would overwrite those of a run that has come between.
pub fn check_is_current(
    plan: &Plan,
    rules: ApplyRules,
    record: Option<&Record>,
) -> Result<(), ValidationErrors> {
    let version = record.map_or("", |record| record.body.resource_version());
    match plan
        .provenance
        .record_version
        .as_ref()
        .or(rules.options.expected_record.as_ref())
    {
        Some(rendered_for) if rendered_for != version => {
            Err(ValidationErrors(vec![ValidationError::new(
                "another run has changed the stack since its input was read; run this again",
            )]))
        }
        _ => Ok(()),
    }
}

/// The old side of a diff shows what earlier runs have decrypted.
pub async fn mask_former_values(
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
    record: Option<&Record>,
) {
    if !rules.options.mode.is_diff() {
        return;
    }
    let is_safe = match rules.stack {
        Some(Stack::ApplySet(set)) if record.is_some_and(|own| own.stack_state.has_decrypted) => {
            match History::list(&context.home.cluster, set).await {
                Ok(history) => history.register_decrypted().await.unwrap_or(false),
                Err(_) => false,
            }
        }
        _ => plan.provenance.decrypted.is_empty(),
    };
    if !is_safe {
        sensitive::note_unknown_decrypted();
    }
}
