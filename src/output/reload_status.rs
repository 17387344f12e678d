//! The table of `reload status`.

use super::{console::plain, streams, table};
use crate::{
    manifest::{duration, text::count},
    reload::{SourceStatus, State, WorkloadStatus},
};
use console::style;
use jiff::Timestamp;

struct Row {
    namespace: String,
    workload: String,
    state: String,
    stale: String,
    source: String,
    auto: String,
    reloaded: Option<String>,
    evidence: String,
}

impl Row {
    fn new(workload: &WorkloadStatus, source: &SourceStatus, now: Timestamp) -> Self {
        let state = style(word(source.staleness.state));
        let state = match source.staleness.state {
            State::Current => state.green(),
            State::Refreshed | State::Unknown => state.yellow(),
            State::Stale | State::Missing => state.red(),
        };
        let id = &workload.id;
        Self {
            namespace: plain(&id.namespace),
            workload: plain(format!("{}/{}", id.kind.to_lowercase(), id.name)),
            state: state.to_string(),
            stale: if workload.has_pods_elsewhere {
                "-".into()
            } else {
                format!("{}/{}", source.stale_pods, workload.pods)
            },
            source: plain(&source.source),
            auto: match source.rule.to_string() {
                rule if source.rule.reloads() => rule,
                rule if rule.is_empty() => "no".into(),
                rule => format!("no: {rule}"),
            },
            reloaded: workload
                .last_reload
                .map(|time| format!("{} ago", duration::between(time, now))),
            evidence: plain(&source.staleness.evidence),
        }
    }

    fn wide(&self) -> Vec<String> {
        let reloaded = self.reloaded.clone().unwrap_or("-".into());
        let cells = [
            &self.namespace,
            &self.workload,
            &self.state,
            &self.stale,
            &self.source,
            &self.auto,
            &reloaded,
            &self.evidence,
        ];
        cells.map(String::clone).into()
    }

    fn narrow(&self) -> Vec<String> {
        let mut text = format!("{}: {}", self.source, self.evidence);
        if let Some(reloaded) = &self.reloaded {
            text += &format!("; reloaded {reloaded}");
        }
        [
            &self.namespace,
            &self.workload,
            &self.state,
            &self.stale,
            &self.auto,
            &text,
        ]
        .map(String::clone)
        .into()
    }
}

const WIDE: [&str; 8] = [
    "NAMESPACE",
    "WORKLOAD",
    "STATE",
    "STALE",
    "SOURCE",
    "AUTO",
    "RELOADED",
    "EVIDENCE",
];
const NARROW: [&str; 6] = [
    "NAMESPACE",
    "WORKLOAD",
    "STATE",
    "STALE",
    "AUTO",
    "EVIDENCE",
];

fn word(state: State) -> String {
    format!("{state:?}").to_lowercase()
}

pub fn print(workloads: &[WorkloadStatus], shows_namespace: bool, now: Timestamp) {
    let mut rows = Vec::new();
    for workload in workloads {
        rows.extend(
            workload
                .sources
                .iter()
                .map(|source| Row::new(workload, source, now)),
        );
    }
    let first = usize::from(!shows_namespace);
    let cells = |layout: fn(&Row) -> Vec<String>| -> Vec<_> {
        rows.iter()
            .map(|row| layout(row).split_off(first))
            .collect()
    };
    let wide = cells(Row::wide);
    if table::fits(&WIDE[first..], &wide) {
        table::print(&WIDE[first..], wide);
    } else {
        table::print_noted(&NARROW[first..], cells(Row::narrow));
    }
    streams::write_last_line(format!("{}\n", total(workloads)));
}

/// `3 workloads: 1 stale, 1 likely stale, 1 current`
fn total(workloads: &[WorkloadStatus]) -> String {
    let mut parts = Vec::new();
    for state in [
        State::Missing,
        State::Stale,
        State::Unknown,
        State::Refreshed,
        State::Current,
    ] {
        for (is_likely, prefix) in [(false, ""), (true, "likely ")] {
            let is_so = |workload: &&WorkloadStatus| {
                workload.state() == state && workload.is_only_likely() == is_likely
            };
            match workloads.iter().filter(is_so).count() {
                0 => {}
                number => parts.push(format!("{number} {prefix}{}", word(state))),
            }
        }
    }
    format!(
        "{}: {}",
        count(workloads.len(), "workload"),
        parts.join(", ")
    )
}
