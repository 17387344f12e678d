//! The questions that a command asks before it does harm.

use super::console::{self as screen, message, plain};
use crate::{
    deploy::{Action, ConsentRequest, Question, Report},
    manifest::{
        ObjectId,
        text::{count, some_of},
    },
};
use console::style;
use std::collections::BTreeMap;

/// Up to this many objects of a kind get a line each.
const FEW: usize = 2;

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
                "This {}.\nContinue in {place}?",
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
            // A long list scrolls its first lines away.
            let losing = preview
                .outcomes
                .iter()
                .filter(|outcome| outcome.preview.loses_data);
            let warning =
                match plain(some_of(losing.map(|outcome| outcome.id.shortest()), 8)).as_str() {
                    "" => String::new(),
                    names => format!("This deletes {names}, which may hold data.\n"),
                };
            let going = count(preview.count(Action::Deleted), "object");
            match preview.count(Action::Detached) + preview.count(Action::Kept) {
                0 => format!("{warning}Delete {going} from {place}?"),
                staying => {
                    format!("{warning}Delete {going} from {place}, and leave {staying} there?")
                }
            }
        }
    }
}

/// In the order in which they are listed, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    LosesData,
    RunsHook,
    /// The user may take it for gone.
    Stays,
    Ordinary,
}

/// What a line says of each of its objects.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Heading<'a> {
    gravity: Gravity,
    verb: &'static str,
    remark: &'a str,
}

impl<'a> Heading<'a> {
    fn of_deletion(verb: &'static str, loses_data: bool, remark: &'a str) -> Self {
        if loses_data {
            let remark = if remark.is_empty() {
                "may hold data"
            } else {
                remark
            };
            return Self {
                gravity: Gravity::LosesData,
                verb,
                remark,
            };
        }
        Self {
            gravity: Gravity::Ordinary,
            verb,
            remark,
        }
    }
}

/// What a deletion would do, on stderr, before the question is asked.
fn print_intent(report: &Report) {
    let listed = report.outcomes.iter().filter_map(|outcome| {
        let remark = outcome.message.as_str();
        let (gravity, verb) = match outcome.action {
            Some(Action::Absent) => return None,
            Some(Action::Deleted) => {
                return Some((
                    Heading::of_deletion("delete", outcome.preview.loses_data, remark),
                    &outcome.id,
                ));
            }
            Some(Action::Run) => (Gravity::RunsHook, "run"),
            Some(Action::Detached) => (Gravity::Stays, "detach"),
            _ => (Gravity::Stays, "keep"),
        };
        Some((
            Heading {
                gravity,
                verb,
                remark,
            },
            &outcome.id,
        ))
    });
    print_grouped(listed);
}

/// Lists on stderr what would be lost.
fn print_consent_request(request: &ConsentRequest) {
    let pruned = request.deletions.iter().map(|id| {
        (
            Heading::of_deletion("prune", request.with_data.contains(id), ""),
            id,
        )
    });
    let overwritten = request.overwritten.iter().map(|id| {
        (
            Heading {
                gravity: Gravity::LosesData,
                verb: "overwrite",
                remark: "",
            },
            id,
        )
    });
    print_grouped(pruned.chain(overwritten));
}

/// Every object is named. Those of one heading, kind and namespace share a line, unless they are few.
fn print_grouped<'a>(listed: impl Iterator<Item = (Heading<'a>, &'a ObjectId)>) {
    let mut groups: BTreeMap<(Heading, ObjectId), Vec<&ObjectId>> = BTreeMap::new();
    for (heading, id) in listed {
        let nameless = ObjectId {
            name: String::new(),
            ..id.clone()
        };
        groups.entry((heading, nameless)).or_default().push(id);
    }
    for ((heading, nameless), ids) in groups {
        let verb = style(format!("{:6}", heading.verb)).for_stderr();
        let verb = match heading.gravity {
            Gravity::LosesData => verb.red().bold(),
            Gravity::Stays => verb.yellow(),
            Gravity::RunsHook | Gravity::Ordinary => verb.red(),
        };
        let remark = match heading.remark {
            "" => String::new(),
            remark => format!(": {}", message(remark)),
        };
        if ids.len() <= FEW {
            for id in ids {
                screen::err(format!("  {verb} {}{remark}", plain(id)));
            }
            continue;
        }
        let kind = plain(nameless).replacen('/', "", 1);
        screen::err(format!("  {verb} {} × {kind}{remark}", ids.len()));
        let names = Vec::from_iter(ids.iter().map(|id| plain(&id.name)));
        screen::err(format!("         {}", names.join(", ")));
    }
}
