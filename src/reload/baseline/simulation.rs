//! Random writes, starts and looks, with the baseline's verdicts held against what each container really read.

use super::{
    Baseline,
    epoch::Look,
    history::{Comparison, History},
};
use crate::{
    manifest::pod::SourceKind,
    reload::{
        keys::Keys,
        pod::Start,
        source::{Source, SourceName},
        staleness::Certainty,
    },
};
use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::json;

static ALL_KEYS: Vec<String> = Vec::new();

#[derive(Clone, Debug)]
enum Step {
    /// By the data's one manager, whose time moves in any case.
    Write {
        value: u8,
        label: u8,
    },
    ReplaceContainer(usize),
    Look,
}

struct World {
    second: i64,
    version: u64,
    value: u8,

    source: Source,
    /// Each with the value that it read.
    containers: Vec<(Start, u8)>,
}

impl World {
    fn new() -> Self {
        let mut world = Self {
            second: 1000,
            version: 0,
            value: 0,
            source: Source::default(),
            containers: Vec::new(),
        };
        world.write(0, 0);
        for _ in 0..2 {
            let container = world.start();
            world.containers.push(container);
        }
        world
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_second(self.second).unwrap()
    }

    fn write(&mut self, value: u8, label: u8) {
        (self.value, self.version) = (value, self.version + 1);
        let writer = json!({"time": self.now(), "fieldsV1": {"f:data": {"f:k": {}}, "f:metadata": {"f:labels": {}}}});
        let metadata = json!({"labels": {"chart": label}, "resourceVersion": self.version.to_string(), "managedFields": [writer]});
        self.source = Source::read(
            &json!({"metadata": metadata, "data": {"k": value.to_string()}}),
            &Keys::default(),
        );
    }

    fn start(&mut self) -> (Start, u8) {
        self.version += 1;
        (
            Start {
                id: self.version.to_string(),
                at: self.now(),
                pod_created: self.now(),
                version: self.version,
            },
            self.value,
        )
    }

    fn look<'a>(&'a self, source: &'a Source) -> Look<'a> {
        Look {
            source: Some(source),
            views: [&ALL_KEYS].into(),
            starts: self.containers.iter().map(|(start, _)| start).collect(),
            at: self.now(),
            template_digest: "",
            is_as_created: false,
            awaits_pods: false,
        }
    }

    /// What the history says of each container, beside whether that really has the present value.
    fn verdicts(&self, history: &History) -> Vec<(Option<Comparison>, bool)> {
        let name = SourceName::new(SourceKind::ConfigMap, "c");
        let stored = Baseline([(name.clone(), history.clone())].into())
            .text()
            .unwrap();
        let mut history = Baseline::parse(&stored).0.remove(&name).unwrap();
        history.observe(&self.look(&self.source));
        self.containers
            .iter()
            .map(|(start, read)| (history.compare(start, &[]), *read == self.value))
            .collect()
    }
}

/// Each step with the seconds that pass before it.
fn steps() -> impl Strategy<Value = Vec<(i64, Step)>> {
    let step = prop_oneof![
        (0..3u8, 0..2u8).prop_map(|(value, label)| Step::Write { value, label }),
        (0..2usize).prop_map(Step::ReplaceContainer),
        Just(Step::Look),
    ];
    prop::collection::vec((prop::sample::select(&[0, 0, 1, 5, 60][..]), step), 0..24)
}

fn is_right((verdict, is_current): (Option<Comparison>, bool)) -> bool {
    match verdict {
        Some(Comparison::Same(Certainty::Certain)) => is_current,
        Some(Comparison::Differs(Certainty::Certain, _)) => !is_current,
        _ => false,
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_witness_of_every_write_is_always_certain_and_right(steps in steps()) {
        let mut world = World::new();
        let mut history = History::begin(&world.look(&world.source), 0);
        for (pause, step) in steps {
            world.second += pause;
            match step {
                Step::Write { value, label } => {
                    let before = world.source.clone();
                    world.write(value, label);
                    history.witness(&world.look(&before), &world.look(&world.source));
                }
                Step::ReplaceContainer(at) => world.containers[at] = world.start(),
                Step::Look => _ = history.observe(&world.look(&world.source)),
            }
            history.observe(&world.look(&world.source));
            prop_assert!(world.verdicts(&history).into_iter().all(is_right), "{history:?}");
        }
    }

    #[test]
    fn a_container_that_was_seen_once_is_judged_right_whatever_is_written_unseen(steps in steps()) {
        let mut world = World::new();
        let mut history = History::begin(&world.look(&world.source), 0);
        for (pause, step) in steps {
            world.second += pause;
            match step {
                Step::Write { value, label } => world.write(value, label),
                Step::ReplaceContainer(at) => {
                    history.observe(&world.look(&world.source));
                    world.containers[at] = world.start();
                    history.observe(&world.look(&world.source));
                }
                Step::Look => _ = history.observe(&world.look(&world.source)),
            }
            prop_assert!(world.verdicts(&history).into_iter().all(is_right), "{history:?}");
        }
    }
}
