//! The user's own tests of whether an object is ready or has failed.

use crate::{jsonpath::Test, manifest::Object, readiness::Readiness};
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Criteria {
    pub ready_when: Option<Test>,
    pub failed_when: Option<Test>,
    /// `Some(false)` exempts the object from every wait.
    pub wait: Option<bool>,
}

impl Criteria {
    /// The tests replace the usual verdict, except that a status from before the last change decides nothing, and a
    /// failure stands unless the object is ready. Each that is not set is taken from `for_kind`.
    pub fn refine(&self, for_kind: Option<&Self>, usual: Readiness, object: &Value) -> Readiness {
        let verdict = self.apply_tests(for_kind, usual, object);
        let wait = self.wait.or(for_kind.and_then(|kind| kind.wait));
        if wait == Some(false) && verdict != Readiness::Ready {
            return Readiness::Noted("it is exempt from waiting".into());
        }
        verdict
    }

    fn apply_tests(&self, for_kind: Option<&Self>, usual: Readiness, object: &Value) -> Readiness {
        let ready_when = self
            .ready_when
            .as_ref()
            .or(for_kind.and_then(|kind| kind.ready_when.as_ref()));
        let failed_when = self
            .failed_when
            .as_ref()
            .or(for_kind.and_then(|kind| kind.failed_when.as_ref()));
        if usual.is_unseen() && object["status"].is_object() || object.is_deleting() {
            return usual;
        }
        if let Some(test) = failed_when.filter(|test| test.holds(object)) {
            return Readiness::Failed(quote("failed-when", test, object));
        }
        match (ready_when, usual) {
            (Some(test), _) if test.holds(object) => Readiness::Ready,
            (None, usual) | (_, usual @ (Readiness::Failed(_) | Readiness::Faltering(_))) => usual,
            (Some(test), _) => Readiness::Waiting(quote("until", test, object)),
        }
    }
}

fn quote(lead: &str, test: &Test, object: &Value) -> String {
    // What was observed is left out for a Secret, whose values it would show.
    if object.id().is_secret() {
        format!("{lead} {test}")
    } else {
        format!("{lead} {test} ({})", test.observed(object))
    }
}
