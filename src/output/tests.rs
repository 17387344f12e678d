//! One report, as each printer shows it.

use super::{
    Format, console,
    diff::{self, Detail},
    graph::{self, GraphFormat},
    history,
    json::{ApplyJson, DiffJson},
    markdown, question, run,
    streams::Stream,
};
use crate::{
    deploy::{Action, Outcome, OutcomeState, Question, Report},
    manifest::{ObjectId, masking},
    readiness::ReadyLevel,
    testing::{
        assert_snapshot,
        stacks::{object, plan_of},
    },
};
use serde_json::json;
use std::{cell::RefCell, time::Duration};

thread_local! {
    static CAPTURED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Says whether a test has taken the text.
pub fn capture(stream: Stream, text: &str) -> bool {
    CAPTURED.with_borrow_mut(|captured| {
        let Some(captured) = captured else {
            return false;
        };
        for line in ::console::strip_ansi_codes(text).lines() {
            let prefix = if stream == Stream::Err { "2> " } else { "" };
            *captured += &format!("{prefix}{line}\n");
        }
        true
    })
}

/// The lines of stderr begin with `2>`.
fn printed(print: impl FnOnce()) -> String {
    CAPTURED.set(Some(String::new()));
    print();
    CAPTURED.take().unwrap()
}

fn outcome(name: &str, action: Action, state: OutcomeState) -> Outcome {
    Outcome {
        action: Some(action),
        state,
        ..Outcome::new(&ObjectId::new("", "ConfigMap", "ns", name))
    }
}

fn edit(kind: &str, name: &str, before: &str, after: &str) -> Outcome {
    let [before, after] = [before, after]
        .map(|value| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "data": {"k": value}}));
    let mut outcome = outcome(name, Action::Configured, OutcomeState::Ready);
    outcome.id.kind = kind.into();
    outcome.preview.change = Some(masking::change(Some(before), Some(after), Vec::new()).written());
    outcome
}

fn report() -> Report {
    let failed = Outcome {
        message: "refused: \u{1b}[2J<b>@someone</b>".into(),
        details: vec!["a line\u{7} of its log".into()],
        ..outcome("bad", Action::Created, OutcomeState::Failed)
    };
    Report {
        outcomes: vec![
            edit("ConfigMap", "plain", "old", "```\nnew"),
            edit(
                "Secret",
                "hidden",
                "Zmlyc3Qtb2YtdHdv",
                "c2Vjb25kLW9mLXR3bw==",
            ),
            outcome("same", Action::Unchanged, OutcomeState::Ready),
            outcome("old", Action::Pruned, OutcomeState::Ready),
            failed,
        ],
        plan_id: Some("0123".into()),
        needs_consent: Some("this prunes what may hold data".into()),
        ..Report::default()
    }
}

#[test]
fn a_diff_as_text_markdown_and_json() {
    let report = &report();
    let text = printed(|| {
        diff::print_changes(report, Detail::Changes);
        diff::print_changes(report, Detail::Summary);
        diff::print_plan(report);
    });
    assert_snapshot("diff.txt", &text);
    assert_snapshot(
        "diff.md",
        &markdown::comment(report, "context prod", &[], Detail::Changes),
    );
    assert_snapshot(
        "diff.json",
        &printed(|| console::json(&DiffJson::new(report, &[]))),
    );
}

#[test]
fn an_apply_as_json_and_the_question_before_a_deletion() {
    assert_snapshot(
        "apply.json",
        &printed(|| console::json(&ApplyJson::new(&report(), None))),
    );
    let outcomes = [Action::Deleted, Action::Kept, Action::Absent];
    let preview = &Report {
        outcomes: outcomes
            .map(|action| outcome("a", action, OutcomeState::Done))
            .into(),
        ..Report::default()
    };
    let asked = Question::Delete { preview };
    assert_eq!(
        printed(|| question::print_stakes(&asked)).lines().count(),
        2
    );
    assert_eq!(
        question::text(&asked, "context prod"),
        "Delete 1 object from context prod, and leave 1 there?"
    );
}

#[test]
fn a_comment_stays_within_its_limit_and_keeps_what_destroys() {
    let long = "line\n".repeat(400);
    let mut outcomes =
        Vec::from_iter((0..900).map(|number| edit("ConfigMap", &format!("m{number}"), "", &long)));
    outcomes.push(outcome("last", Action::Pruned, OutcomeState::Ready));
    let report = Report {
        outcomes,
        ..Report::default()
    };
    let comment = markdown::comment(&report, "prod", &[], Detail::Changes);
    assert!(comment.len() < 65_536 && comment.contains("left out for space"));
    assert!(comment.contains("configmap/last"));
}

#[test]
fn all_ready_is_said_only_if_every_object_was_seen_to_be() {
    let summary = |change: fn(&mut Report)| {
        let mut report = Report::default();
        report
            .outcomes
            .push(outcome("a", Action::Created, OutcomeState::Ready));
        change(&mut report);
        run::summary(&report, Duration::from_secs(1))
    };
    assert!(summary(|_| {}).contains("1 created; all ready"));
    let doubts: [fn(&mut Report); 4] = [
        |report| report.outcomes[0].state = OutcomeState::Done,
        |report| report.outcomes[0].state = OutcomeState::TimedOut,
        |report| report.outcomes[0].reach(ReadyLevel::Unchecked("no status".into())),
        |report| report.errors.push("the record was not updated".into()),
    ];
    for doubt in doubts {
        assert!(!summary(doubt).contains("all ready"), "{}", summary(doubt));
    }
}

#[test]
fn a_graph_in_each_format() {
    let plan = plan_of(
        "{apiVersion: v1, kind: Namespace, metadata: {name: ns}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{envFrom: [{configMapRef: {name: a}}]}]}}",
    );
    let formats = [GraphFormat::Tree, GraphFormat::Dot, GraphFormat::Mermaid];
    let text = printed(|| {
        formats
            .into_iter()
            .for_each(|format| graph::print(&plan, format))
    });
    assert_snapshot("graph.txt", &text);
}

#[test]
fn a_history_and_one_of_its_revisions() {
    let revision = serde_json::from_value(json!({
        "revision": 2, "time": "2026-01-02T03:04:05Z", "user": "ci\u{1b}", "message": "two\nlines",
        "result": "failed", "summary": "1 failed", "partial": true, "fieldManager": "kstack",
    }));
    let revisions = [revision.unwrap()];
    let manifest =
        object("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: 'yes'}}");
    let text = printed(|| {
        history::print_list(&revisions, Format::Text);
        history::print_one(&revisions[0], &[manifest], Format::Text).unwrap();
    });
    assert_snapshot("history.txt", &text);
}
