//! All that was written in a world, in order, and the invariants over it.

use crate::harness::Value;
use std::collections::BTreeMap;

pub const KEEP: &str = "helm.sh/resource-policy";

#[derive(Clone, Debug)]
pub struct Attempt {
    pub stack: &'static str,
    /// The label that its members carry.
    pub set_id: String,
    /// By name, the value of `data.v`. A deletion has none.
    pub input: BTreeMap<String, String>,
    pub adopts: bool,
    pub removes: bool,
    /// Moments are lengths of the history.
    pub started: usize,
    pub ended: usize,
    pub succeeded: bool,
}

/// A request that changed a ConfigMap. A missing object is null.
#[derive(Debug)]
pub struct Write {
    /// The number of the attempt, or `None` for the foreign writer.
    pub by: Option<usize>,
    pub name: String,
    pub before: Value,
    pub after: Value,
}

impl Write {
    fn is_to_record(&self) -> bool {
        self.name.starts_with("kstack-")
    }
}

#[derive(Default)]
pub struct History {
    pub attempts: Vec<Attempt>,
    pub writes: Vec<Write>,
}

fn set_of(object: &Value) -> Option<&str> {
    object["metadata"]["labels"]["applyset.kubernetes.io/part-of"].as_str()
}

impl History {
    pub fn check(&self) {
        for write in &self.writes {
            if let Some(number) = write.by.filter(|_| !write.is_to_record()) {
                self.check_was_entitled(&self.attempts[number], write);
            }
        }
        for (number, attempt) in self.attempts.iter().enumerate() {
            for name in attempt.input.keys().filter(|_| attempt.succeeded) {
                self.check_left_in_place(number, name);
            }
        }
        let successes = self
            .attempts
            .iter()
            .filter(|attempt| attempt.succeeded)
            .count();
        let deletions = self
            .writes
            .iter()
            .filter(|write| write.by.is_some() && write.after.is_null())
            .count();
        assert!(
            successes >= 4 && deletions > 0,
            "too little happened: {:#?}",
            self.attempts
        );
    }

    /// Nothing foreign was changed.
    fn check_was_entitled(&self, attempt: &Attempt, write: &Write) {
        let Write {
            name,
            before,
            after,
            ..
        } = write;
        let is_copy = before["data"]["copy"].is_string();
        let was_member = set_of(before) == Some(&attempt.set_id) && !is_copy;
        let is_entitled = if after.is_null() {
            let is_protected = before["metadata"]["annotations"][KEEP].is_string();
            was_member && attempt.removes && !attempt.input.contains_key(name) && !is_protected
        } else {
            let may_join =
                attempt.input.contains_key(name) && (set_of(before).is_none() || attempt.adopts);
            (was_member || may_join) && before["data"]["theirs"] == after["data"]["theirs"]
        };
        assert!(is_entitled, "{attempt:#?} had no right to {write:#?}");
    }

    /// A run that exits 0 left its objects in place, unless a later run rightly took or removed them.
    fn check_left_in_place(&self, number: usize, name: &str) {
        let attempt = &self.attempts[number];
        let is_in_place = |object: &Value| {
            set_of(object) == Some(&attempt.set_id) && object["data"]["v"] == attempt.input[name]
        };
        let writes: Vec<(usize, &Write)> = self
            .writes
            .iter()
            .enumerate()
            .filter(|(_, write)| write.name == name)
            .collect();
        let placed = writes
            .iter()
            .rposition(|(moment, write)| *moment < attempt.ended && is_in_place(&write.after));
        let Some(placed) = placed else {
            panic!("{name} was never in place for {attempt:#?}")
        };
        let undone = writes[placed..]
            .iter()
            .find(|(_, write)| !is_in_place(&write.after));
        if let Some((moment, undoing)) = undone {
            assert!(
                *moment >= attempt.started,
                "{name} was not in place during {attempt:#?}"
            );
            self.check_came_later(number, undoing);
        }
    }

    fn check_came_later(&self, number: usize, undoing: &Write) {
        let Some(other) = undoing.by else { return };
        let attempt = &self.attempts[number];
        // Another stack's right to the object has been checked already.
        let is_later = self.attempts[other].stack != attempt.stack
            || self.turn_of(other) >= self.turn_of(number);
        assert!(
            is_later,
            "{attempt:#?} was undone by the earlier {:#?} with {undoing:#?}; {number} and {other} in\n{}",
            self.attempts[other],
            self.outline()
        );
    }

    /// A line for each write.
    fn outline(&self) -> String {
        let line = |Write {
                        by, name, after, ..
                    }: &Write| {
            let lock = &after["metadata"]["annotations"]["kstack.dev/held-by"];
            format!(
                "{by:?} {name} {} {lock}\n",
                after["metadata"]["resourceVersion"]
            )
        };
        self.writes.iter().map(line).collect()
    }

    /// When the attempt took the hold, or began if it never needed that.
    fn turn_of(&self, number: usize) -> usize {
        let taken = self
            .writes
            .iter()
            .position(|write| write.by == Some(number) && write.is_to_record());
        taken.unwrap_or(self.attempts[number].started)
    }
}
