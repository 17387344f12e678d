//! The epochs of one source that a workload's containers started in. Pure: it sees only digests and times.

use super::epoch::{Epoch, Look, Onset, Print, label};
use crate::reload::{
    pod::Start,
    staleness::{Certainty, Change},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const MOST_EPOCHS: usize = 12;
/// How well we know the API server's clock.
const CLOCK_ERROR_SECONDS: i64 = 2;
/// Pods that start this soon after a restart are taken for the ones that it asked for.
const ROLLOUT_SECONDS: i64 = 300;

/// The oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct History(Vec<Epoch>);

/// What a container read, against what the source held at the last look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Same(Certainty),
    Differs(Certainty, Change),
    /// The data is as it was before the container started, but has been written since.
    Returned,
    /// It read another Secret of this name, which may have had the same data.
    Replaced,
}

struct Placement {
    /// The first epoch that knew the container.
    known_in: usize,
    /// That one, or the one before.
    started_in: usize,
    certainty: Certainty,
}

impl History {
    /// The first look. The containers that started before `trusted_since` are not taken to have read what is there.
    pub fn begin(look: &Look, trusted_since: i64) -> Self {
        Self(vec![Epoch::begin(Onset::First, trusted_since, look)])
    }

    /// Takes in a later look, and says whether it shows anything new.
    pub fn observe(&mut self, look: &Look) -> bool {
        let is_resalted = self.resalt(look);
        let newcomers: Vec<&Start> = look
            .starts
            .iter()
            .copied()
            .filter(|start| !self.0.iter().any(|epoch| epoch.knew(start)))
            .collect();
        let Some(last) = self.0.last_mut() else {
            *self = Self::begin(look, look.at.as_second());
            return true;
        };
        let print = Print::of(look);
        let is_new_information = is_resalted || !newcomers.is_empty() || last.print != print;
        match infer_onset(last, &print, look, &newcomers) {
            Some((onset, since)) => self.push(Epoch::begin(onset, since, look), look),
            None => last.extend(look),
        }
        self.forget_unused(look);
        is_new_information
    }

    /// Takes in a change that was seen as it happened, at `after.at`. `before` is the look up to that moment.
    pub fn witness(&mut self, before: &Look, after: &Look) {
        self.observe(before);
        self.resalt(after);
        let print = Print::of(after);
        match self.0.last_mut() {
            Some(last) if has_same_data(&last.print, &print) => last.print = print,
            _ => self.push(
                Epoch::begin(Onset::Dated, after.at.as_second(), after),
                after,
            ),
        }
    }

    pub fn await_pods(&mut self, template_digest: &str) {
        if let Some(last) = self.0.last_mut() {
            last.awaits = Some(template_digest.into());
        }
    }

    /// When the data became what it is, at the latest.
    pub fn changed(&self) -> i64 {
        self.0.last().map_or(0, |last| last.since)
    }

    /// Whether the source existed with other data at a look no later than this.
    pub fn was_in_use_before(&self, second: i64) -> bool {
        let Some((last, earlier)) = self.0.split_last() else {
            return false;
        };
        let differs = |epoch: &Epoch| epoch.print.views != last.print.views;
        earlier.iter().any(|epoch| {
            epoch.print.exists() && epoch.until <= second + CLOCK_ERROR_SECONDS && differs(epoch)
        })
    }

    /// `None` if the history does not tell.
    pub fn compare(&self, start: &Start, keys: &[String]) -> Option<Comparison> {
        let placement = self.place(start)?;
        let (epoch, now) = (&self.0[placement.started_in], &self.0.last()?.print);
        let (then, label) = (&epoch.print, label(keys));
        if then.views.get(&label)? != now.views.get(&label)? {
            // Which of two epochs it started in does not matter if both are past.
            let has_old_data = |epoch: &Epoch| {
                epoch
                    .print
                    .views
                    .get(&label)
                    .is_some_and(|digest| Some(digest) != now.views.get(&label))
            };
            let is_either_past = self.0[placement.known_in.saturating_sub(1)..=placement.known_in]
                .iter()
                .all(has_old_data);
            let certainty = if is_either_past {
                Certainty::Certain
            } else {
                placement.certainty
            };
            return Some(match (then.exists(), now.exists()) {
                (false, _) => Comparison::Differs(certainty, Change::Created),
                (_, false) => Comparison::Differs(certainty, Change::Deleted),
                _ if then.object != now.object => Comparison::Replaced,
                _ => Comparison::Differs(certainty, Change::Edited),
            });
        }
        if placement.started_in < placement.known_in
            && self.0[placement.known_in].onset == Onset::Returned
        {
            return Some(Comparison::Returned);
        }
        let is_trusted = epoch.onset != Onset::First || start.at.as_second() >= epoch.since;
        is_trusted.then_some(Comparison::Same(placement.certainty))
    }

    fn place(&self, start: &Start) -> Option<Placement> {
        let first_to_know = self.0.iter().position(|epoch| epoch.knew(start))?;
        // A watch that lagged can have made an epoch seem to last longer than it did.
        let last_begun = self.0.iter().rposition(|epoch| {
            epoch.onset != Onset::First && epoch.since < start.pod_created.as_second()
        });
        let known_in = first_to_know.max(last_begun.unwrap_or(0));
        let epoch = &self.0[known_in];
        let is_earlier = match epoch.onset {
            _ if known_in == 0 => false,
            Onset::First => false,
            Onset::Dated | Onset::Bounded | Onset::Returned => {
                start.precedes(epoch.since, epoch.version)
            }
            Onset::Versioned | Onset::Undated => {
                start.at.as_second() <= epoch.since && start.version < epoch.version
            }
        };
        let is_certain = match (epoch.onset, is_earlier) {
            (Onset::Bounded | Onset::Returned | Onset::Undated, true) => false,
            // The pod's version may be that of some later change to it.
            (Onset::Versioned | Onset::Undated, false) => start.at.as_second() > epoch.since,
            _ => true,
        };
        Some(Placement {
            known_in,
            started_in: known_in - usize::from(is_earlier),
            certainty: Certainty::when(is_certain),
        })
    }

    fn push(&mut self, epoch: Epoch, look: &Look) {
        self.0.push(epoch);
        // A pod's version moves on, so what it has shown is written down.
        for start in &look.starts {
            if let Some(Placement {
                known_in,
                started_in,
                certainty: Certainty::Certain,
            }) = self.place(start)
                && started_in < known_in
                && (start.at.as_second() == self.0[known_in].since
                    || self.0[known_in].onset == Onset::Versioned)
            {
                self.0[started_in].starts.push(start.id.clone());
            }
        }
    }

    /// Keeps the epochs that a container needs, and the last two, since a start may be reported late.
    fn forget_unused(&mut self, look: &Look) {
        let mut kept = BTreeSet::from([self.0.len().saturating_sub(2), self.0.len() - 1]);
        for placement in look.starts.iter().filter_map(|start| self.place(start)) {
            kept.extend([placement.known_in, placement.started_in]);
        }
        let surplus = kept.len().saturating_sub(MOST_EPOCHS);
        let epochs = std::mem::take(&mut self.0).into_iter().enumerate();
        self.0 = epochs
            .filter(|(index, _)| kept.contains(index))
            .skip(surplus)
            .map(|(_, epoch)| epoch)
            .collect();
        if surplus > 0 {
            // What the oldest containers read is no longer known.
            self.0[0].onset = Onset::First;
        }
    }

    /// Carries the digests of a deleted Secret over to its successor. Says whether there were any.
    fn resalt(&mut self, look: &Look) -> bool {
        let Some(former_salt) = look.source.and_then(|source| source.former_salt.as_ref()) else {
            return false;
        };
        let (as_former, now) = (Print::salted(look, former_salt), Print::of(look));
        let mut is_resalted = false;
        for epoch in self
            .0
            .iter_mut()
            .filter(|epoch| epoch.print.object == as_former.object)
        {
            epoch.print.object.clone_from(&now.object);
            for (label, digest) in &mut epoch.print.views {
                if as_former.views.get(label) == Some(digest) {
                    digest.clone_from(&now.views[label]);
                }
            }
            is_resalted = true;
        }
        is_resalted
    }
}

/// As far as the sets of keys that both know.
fn has_same_data(before: &Print, now: &Print) -> bool {
    let is_same = |(label, digest)| {
        before
            .views
            .get(label)
            .is_none_or(|earlier| earlier == digest)
    };
    before.exists() == now.exists() && before.object == now.object && now.views.iter().all(is_same)
}

/// How and when a new epoch began while nobody was looking, if one did. `newcomers` have started since `last`.
fn infer_onset(
    last: &Epoch,
    print: &Print,
    look: &Look,
    newcomers: &[&Start],
) -> Option<(Onset, i64)> {
    let written = look.written();
    let were_awaited = last
        .awaits
        .as_ref()
        .is_some_and(|digest| look.has_template(digest))
        && newcomers
            .iter()
            .all(|start| start.at.as_second() <= last.until.saturating_add(ROLLOUT_SECONDS));
    let is_only_change = last.print.rest == print.rest;
    let is_time_exact = is_only_change
        || look
            .source
            .is_some_and(|source| source.is_time_exact(&look.keys()));
    if has_same_data(&last.print, print) {
        let written = written.filter(|written| *written > last.until)?;
        if were_awaited
            || !newcomers
                .iter()
                .any(|start| start.precedes(written, look.version()))
        {
            return None;
        }
        let onset = if is_time_exact {
            Onset::Returned
        } else {
            Onset::Bounded
        };
        return Some((onset, written));
    }
    let created = look
        .source
        .and_then(|source| source.created)
        .map(|time| time.as_second());
    match written {
        // A key that is removed takes its time with it.
        Some(written)
            if written + CLOCK_ERROR_SECONDS >= last.until && print.size >= last.print.size =>
        {
            let is_exact = is_time_exact || were_awaited || created == Some(written);
            Some((
                if is_exact {
                    Onset::Dated
                } else {
                    Onset::Bounded
                },
                written,
            ))
        }
        _ if is_only_change || were_awaited => Some((Onset::Versioned, look.at.as_second())),
        _ => Some((Onset::Undated, look.at.as_second())),
    }
}
