//! The questions that a command asks before it does harm.

use super::console::{self as screen, message, plain};
use crate::{
    deploy::{Action, ConsentRequest, Question, Report},
    manifest::text::count,
};
use console::style;

/// On stderr, whether or not anyone can be asked.
pub fn print_stakes(question: &Question) {
    match question {
        Question::Apply(request) => print_consent_request(request),
        Question::Delete { preview } => print_intent(preview),
        Question::RollBackStacks(stacks) => {
            for concern in stacks
                .iter()
                .filter_map(|(.., preview)| preview.needs_consent.as_ref())
            {
                screen::warn(concern);
            }
        }
        Question::RollBack { preview, .. } => {
            if let Some(concern) = &preview.needs_consent {
                screen::warn(concern);
            }
        }
    }
}

pub fn text(question: &Question, place: &str) -> String {
    let place = plain(place);
    match question {
        Question::Apply(request) => {
            format!(
                "This {}.\nApply it in {place}?",
                plain(request.concerns.join(", and "))
            )
        }
        Question::RollBack {
            stack, revision, ..
        } => {
            format!(
                "Roll {} back to revision {revision} in {place}?",
                plain(stack)
            )
        }
        Question::RollBackStacks(stacks) => {
            let each = stacks
                .iter()
                .map(|(name, revision, _)| format!("{name} to revision {revision}"));
            format!(
                "Roll back {} in {place}?",
                plain(Vec::from_iter(each).join(", "))
            )
        }
        Question::Delete { preview } => {
            format!(
                "Delete {} from {place}?",
                count(preview.count(Action::Deleted), "object")
            )
        }
    }
}

/// What a deletion would do, on stderr, before the question is asked.
fn print_intent(report: &Report) {
    for outcome in report
        .outcomes
        .iter()
        .filter(|outcome| outcome.action != Some(Action::Absent))
    {
        let verb = match outcome.action {
            Some(Action::Deleted) => style("delete").red(),
            Some(Action::Run) => style("run   ").red(),
            Some(Action::Detached) => style("detach").yellow(),
            _ => style("keep  ").yellow(),
        };
        let remark = if outcome.message.is_empty() {
            String::new()
        } else {
            format!(": {}", message(&outcome.message))
        };
        screen::err(format!(
            "  {} {}{remark}",
            verb.for_stderr(),
            plain(&outcome.id)
        ));
    }
}

/// Lists on stderr what would be lost.
fn print_consent_request(request: &ConsentRequest) {
    for (verb, ids) in [
        ("prune", &request.deletions),
        ("overwrite", &request.overwritten),
    ] {
        for id in ids {
            screen::err(format!(
                "  {} {}",
                style(verb).red().for_stderr(),
                plain(id)
            ));
        }
    }
}
