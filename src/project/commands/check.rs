//! All that must hold before an environment's first write: no stack is sure to fail, the plan is the reviewed one, and
//! what is drastic has the user's consent.

use crate::{
    deploy::{
        Action, Answer, Consent, ConsentRequest, Mode, Question, Rejection, Report,
        lasting_refusals,
    },
    manifest::{ValidationError, ValidationErrors},
    project::{
        planning::Planned,
        previews::{Manner, Previews},
    },
};
use anyhow::{Result, bail};

/// What the check has found, and the apply goes by.
pub struct Checked {
    /// By the stack's position.
    pub consents: Vec<Consent>,
    /// For each dropped stack, what may go.
    pub dropped: Vec<Report>,
    /// Whether the stacks that could be previewed must go in just so.
    pub is_reviewed: bool,
    request: Option<ConsentRequest>,
}

impl Planned<'_> {
    /// `expected` has the plan ID of each environment, or none.
    pub(super) async fn check(&self, expected: &[String]) -> Result<Checked, ValidationErrors> {
        let mode = if expected.is_empty() {
            Mode::ServerDryRun
        } else {
            Mode::Diff
        };
        let previews = self.preview(&Manner::Check(mode)).await?;
        ValidationErrors::check(self.refusals(&previews))?;
        self.check_plan_id(&previews, expected)?;
        let is_given = matches!(self.site.setup.request.options.consent, Consent::Given);
        let mut request = ConsentRequest {
            concerns: Vec::new(),
            deletions: Default::default(),
            with_data: Default::default(),
            overwritten: Default::default(),
            unplaced: Default::default(),
        };
        let mut consents = Vec::new();
        let reports = previews
            .stacks
            .iter()
            .map(|preview| preview.as_ref().map(|own| &own.report));
        let sets = self
            .site
            .stacks()
            .iter()
            .map(|stack| &stack.set)
            .chain(&self.going);
        for (set, report) in sets.zip(reports.chain(previews.dropped.iter().map(Some))) {
            let outcomes = report.iter().flat_map(|report| &report.outcomes);
            let losses = outcomes.filter(|own| {
                own.action == Some(Action::Pruned)
                    || (own.id.is_secret() && own.action == Some(Action::Configured))
            });
            if let Some(concern) = report.and_then(|report| report.needs_consent.as_ref()) {
                request.concerns.push(format!(
                    "{} (stack {})",
                    concern.trim_start_matches("this "),
                    self.site.name_of(set)
                ));
                let with_data = losses.clone().filter(|own| own.preview.loses_data);
                request
                    .with_data
                    .extend(with_data.map(|own| own.id.clone()));
                request.deletions.extend(
                    losses
                        .clone()
                        .filter(|own| own.action == Some(Action::Pruned))
                        .map(|own| own.id.clone()),
                );
            }
            consents.push(if is_given {
                Consent::Given
            } else {
                let placements = report.iter().flat_map(|report| &report.placements);
                let unplaced = placements
                    .filter(|own| own.leaves_all)
                    .map(|own| &own.policy);
                Consent::For(losses.map(|own| &own.id).chain(unplaced).cloned().collect())
            });
        }
        // A plan that was reviewed has said what it needs consent for.
        let needs_asking = !request.concerns.is_empty() && !is_given && expected.is_empty();
        Ok(Checked {
            consents,
            dropped: previews.dropped,
            is_reviewed: !expected.is_empty(),
            request: needs_asking.then_some(request),
        })
    }

    pub(super) fn check_plan_id(
        &self,
        previews: &Previews,
        expected: &[String],
    ) -> Result<(), ValidationErrors> {
        if expected.is_empty()
            || self
                .plan_id(previews)
                .is_some_and(|id| expected.contains(&id))
        {
            return Ok(());
        }
        let name = &self.site.environment.name;
        Err(ValidationErrors(vec![ValidationError::new(format!(
            "the plan for {name} is not {}: the input, the flags or the cluster have changed since it was reviewed; run `kubectl kstack diff -e {name}` again, with this apply's flags",
            expected.join(" or ")
        ))]))
    }

    /// What admission refuses may pass once an earlier stack has changed.
    fn refusals(&self, previews: &Previews) -> Vec<ValidationError> {
        let mut is_after_change = vec![false; self.slots.len()];
        let mut faults = Vec::new();
        for position in crate::project::order::sorted(&self.graph) {
            let may_change = |earlier: usize| match &previews.stacks[earlier] {
                Some(preview) => preview.report.has_changes(),
                None => self.is_selected(earlier),
            };
            is_after_change[position] = self
                .graph
                .of(position)
                .iter()
                .any(|edge| is_after_change[edge.to] || may_change(edge.to));
            let slot = self.slots[position].borrow();
            let Some((loaded, preview)) =
                slot.loaded.as_ref().zip(previews.stacks[position].as_ref())
            else {
                continue;
            };
            for outcome in lasting_refusals(&loaded.plan, &preview.report.outcomes) {
                let is_by_admission = matches!(
                    outcome.preview.rejection,
                    Some(Rejection::Forbidden | Rejection::Denied)
                );
                if !(is_by_admission && is_after_change[position]) {
                    let fault = ValidationError {
                        origin: outcome.origin.clone(),
                        ..ValidationError::new(&outcome.message).about(&outcome.id)
                    };
                    faults.extend(self.site.faults_of(
                        &self.stack(position).set,
                        ValidationErrors(vec![fault]).into(),
                    ));
                }
            }
        }
        faults
    }

    pub(super) async fn ask(&self, checked: &Checked) -> Result<()> {
        let Some(request) = &checked.request else {
            return Ok(());
        };
        match self
            .site
            .setup
            .sink
            .ask(Question::Apply(request), &self.site.place())
            .await
        {
            Answer::Yes => Ok(()),
            Answer::No => bail!("nothing was written"),
            Answer::NobodyToAsk => bail!(
                "nothing was written: {request}; if that is meant, pass --yes, or --expect-plan with the ID that `diff` prints"
            ),
        }
    }
}
