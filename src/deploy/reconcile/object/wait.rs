//! Waiting until one object of an apply is ready.

use super::revert::{self, Author, Reverted};
use super::stuck_pods;
use crate::readiness::{Remark, Suspects, after_image_edit};
use crate::{
    deploy::{
        engine::{Context, Event, ObjectError, Outcome, ttl},
        reconcile::options::Mode,
    },
    manifest::{Object, is_builtin, sensitive},
    plan::{Directives, Handle, hook, is_expected},
    readiness::{Freshness, Goal, Readiness, ReadyLevel, Waiter, Writing},
};
use futures::future::OptionFuture;
use regex::Regex;
use serde_json::Value;
use std::cell::RefCell;
use std::{
    borrow::Cow,
    cell::Cell,
    pin::{Pin, pin},
    sync::Arc,
};
use tokio::time::Instant;

pub struct ReadinessWait<'a> {
    pub context: Context<'a>,
    pub waiter: &'a Waiter,
    pub mode: &'a Mode,
    pub object: &'a Handle,
    pub directives: &'a Directives,
    /// `None` for an object outside the input.
    pub manifest: Option<&'a Value>,
}

impl ReadinessWait<'_> {
    pub fn judge(&self, state: &Value) -> Readiness {
        // Its TTL may be deleting it already.
        if ttl::has_ttl(state) && state.has_condition("Complete") && state.is_deleting() {
            return Readiness::Ready;
        }
        let for_kind = self.context.kind_rules.of(&self.object.id);
        let verdict = self
            .directives
            .criteria
            .refine(for_kind, self.waiter.judge(state), state);
        let is_running = state.id().is("", "Pod") && state["status"]["phase"] != "Succeeded";
        if hook::is_hook(state) && is_running && !verdict.is_unready() {
            return Readiness::Waiting("running".into());
        }
        let has_expectations = self.mode.is_test()
            && (!self.directives.expect.is_empty() || self.expected_error().is_some());
        let is_untouched = self.object.resource.has_status
            && !is_builtin(&self.object.id.group)
            && state["status"].is_null();
        if !verdict.is_unready() && has_expectations && is_untouched {
            return Readiness::Waiting("it has no status yet".into());
        }
        verdict
    }

    fn expected_error(&self) -> Option<&Regex> {
        match self.mode {
            Mode::Test { expect_error } => self
                .directives
                .expect_error
                .as_ref()
                .or(expect_error.as_ref()),
            _ => None,
        }
    }

    /// `before` is the object before its step, and `written` after.
    pub async fn until_ready(
        &self,
        before: Option<&Value>,
        written: Arc<Value>,
    ) -> Result<(Arc<Value>, ReadyLevel), ObjectError> {
        let status = RefCell::default();
        let waiting = pin!(self.until_accepted(before, written.clone(), &status));
        if after_image_edit(self.judge(&written), before, &written) == Readiness::Ready {
            return waiting.await;
        }
        let may_delete = self.manifest.is_some() && stuck_pods::may_have_some(&written);
        let deleting = OptionFuture::from(may_delete.then(|| {
            let id = &self.object.id;
            Box::pin(stuck_pods::keep_deleting(
                self.context,
                self.waiter,
                id,
                &written,
                &status,
            ))
        }));
        let both = pin!(async {
            tokio::select! {
                biased;
                result = waiting => result,
                Some(never) = deleting => match never {},
            }
        });
        self.commented(&written, both).await
    }

    /// For an object that has been called ready. `since` is when, and `suspects` are the containers that must stay up.
    pub async fn until_confirmed(
        &self,
        state: Arc<Value>,
        suspects: Option<Suspects>,
        since: Instant,
    ) -> Result<Arc<Value>, ObjectError> {
        let Handle { resource, id, .. } = self.object;
        let goal = Goal {
            resource,
            id,
            writing: Writing::Untouched,
            judge: &|now| Readiness::of_same(state.uid(), now, |now| self.judge(now)),
            is_final: &|_| false,
            on_waiting: &|reason| self.context.emit(Event::Waiting { id, reason }),
        };
        let waiting = pin!(async {
            match suspects {
                Some(suspects) => {
                    self.waiter
                        .until_settled(goal, state.clone(), suspects, since)
                        .await
                }
                None => self.waiter.until(goal, Some(state.clone())).await,
            }
        });
        let reached = self.commented(&state, waiting).await;
        Ok(reached
            .map_err(|unready| ObjectError::from(unready).reported_if(true))?
            .object
            .unwrap_or_default())
    }

    async fn commented<T>(&self, object: &Value, wait: Pin<&mut impl Future<Output = T>>) -> T {
        let id = &self.object.id;
        let show = |remark: Remark| self.context.emit(Event::Remark { id, remark });
        self.waiter.commenting(object, &show, wait).await
    }

    /// Keeps the latest `status` up to date.
    async fn until_accepted(
        &self,
        before: Option<&Value>,
        written: Arc<Value>,
        status: &RefCell<Value>,
    ) -> Result<(Arc<Value>, ReadyLevel), ObjectError> {
        let freshness = Freshness::after(before, &written);
        let writing = Writing::between(before, &written);
        let mut accepted = written.clone();
        loop {
            let judge = |now: &Value| {
                if stuck_pods::may_have_some(now) {
                    status.replace(now["status"].clone());
                }
                let verdict =
                    after_image_edit(freshness.qualify(self.judge(now), now), before, now);
                self.await_expected(verdict, freshness, now)
            };
            let (state, ready_level) = self.wait(&accepted, &judge, writing).await?;
            let Some(reverted) = self.reverted(&accepted, &state) else {
                return Ok((state, ready_level));
            };
            // Watches leave the field managers out.
            let cluster = &self.context.cluster_handle.cluster;
            let read = self
                .context
                .stop
                .finishing(cluster.get(&self.object.resource, &self.object.id))
                .await;
            let live = read.ok().and_then(Result::ok).flatten().unwrap_or_default();
            let author = match reverted.author(&live) {
                Author::Controller => {
                    accepted = state;
                    continue;
                }
                Author::Other(manager) => format!("{manager:?}"),
                Author::Unknown => "someone else".into(),
            };
            let field = sensitive::redact(&reverted.to_string());
            return Err(ObjectError::failed(format!(
                "{field} was changed by {author} while kstack was waiting, so this change is no longer in effect"
            )));
        }
    }

    fn reverted(&self, accepted: &Value, now: &Value) -> Option<Reverted> {
        let is_edited =
            now.uid() == accepted.uid() && now.resource_version() != accepted.resource_version();
        let mut manifest = Cow::Borrowed(self.manifest.filter(|_| is_edited)?);
        for path in &self.directives.ignored_fields {
            for pointer in path.locate(&manifest) {
                if let Some(field) = manifest.to_mut().pointer_mut(&pointer) {
                    *field = Value::Null;
                }
            }
        }
        revert::find(&manifest, accepted, now)
    }

    /// Also ends, whatever the verdict, on a state in which a field has been reverted.
    async fn wait(
        &self,
        accepted: &Arc<Value>,
        judge: &dyn Fn(&Value) -> Readiness,
        writing: Writing,
    ) -> Result<(Arc<Value>, ReadyLevel), ObjectError> {
        let Handle { resource, id, .. } = self.object;
        let has_status = Cell::new(false);
        let judge = |now: &Value| match self.reverted(accepted, now) {
            Some(_) => Readiness::Ready,
            None => judge(now),
        };
        let goal = Goal {
            resource,
            id,
            writing,
            judge: &|now| {
                has_status.set(now.is_some_and(|now| now["status"].is_object()));
                Readiness::of_same(accepted.uid(), now, judge)
            },
            is_final: &|trouble| {
                self.expected_error()
                    .is_some_and(|pattern| is_expected(pattern, trouble))
            },
            on_waiting: &|reason| self.context.emit(Event::Waiting { id, reason }),
        };
        match self.waiter.until(goal, Some(accepted.clone())).await {
            Ok(reached) => Ok((reached.object.unwrap_or_default(), reached.ready_level)),
            Err(unready) => Err(ObjectError::from(unready).reported_if(has_status.get())),
        }
    }

    /// Says in the outcome how a wait has ended well.
    pub fn conclude(&self, state: &Value, ready_level: ReadyLevel, outcome: &mut Outcome) {
        let is_judged = says_something(&state["status"])
            || self.directives.criteria.ready_when.is_some()
            || self.context.kind_rules.of(&self.object.id).is_some();
        let has_expectations = self.mode.is_test() && !self.directives.expect.is_empty();
        outcome.test.has_evidence = match ready_level {
            ReadyLevel::Ready => is_judged || has_expectations,
            ReadyLevel::Noted(_) => has_expectations,
            ReadyLevel::Unchecked(_) => false,
        };
        outcome.reach(ready_level);
        outcome.test.unmet = self.unmet_expectations(state);
    }

    /// A status that names no generation may be from before an update, so a test waits for the one that it expects.
    fn await_expected(&self, verdict: Readiness, freshness: Freshness, now: &Value) -> Readiness {
        if !self.mode.is_test() || !freshness.is_undated(now) {
            return verdict;
        }
        if !matches!(verdict, Readiness::Ready | Readiness::InDoubt(_)) {
            return verdict;
        }
        if self.directives.expect_error.is_some() {
            return Readiness::Waiting("it has not failed yet".into());
        }
        match self.unmet_expectations(now).as_slice() {
            [] => verdict,
            unmet => Readiness::Waiting(unmet.join("; ")),
        }
    }

    /// In a test, the `kstack.dev/expect` tests that do not hold.
    fn unmet_expectations(&self, state: &Value) -> Vec<String> {
        if !self.mode.is_test() {
            return Vec::new();
        }
        sensitive::register_secret(state);
        let unmet = self
            .directives
            .expect
            .iter()
            .filter(|test| !test.holds(state));
        unmet
            .map(|test| format!("expected {test}, but {}", test.observed(state)))
            .collect()
    }
}

/// A Service's status, for one, is only empty maps.
pub fn says_something(status: &Value) -> bool {
    match status {
        Value::Null => false,
        Value::Object(map) => map.values().any(says_something),
        _ => true,
    }
}
