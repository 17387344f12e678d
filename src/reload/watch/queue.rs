//! The objects that need a look, each at most once, in a lane for each namespace.

use crate::manifest::ObjectId;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    time::Instant,
};

/// A namespace whose writes hang takes up no more than this.
const BUSY_PER_NAMESPACE: usize = 8;
const BUSY_IN_ALL: usize = 64;

#[derive(Default)]
pub struct Queue {
    lanes: BTreeMap<String, Lane>,
    busy: usize,
}

#[derive(Default)]
struct Lane {
    due: HashMap<ObjectId, Instant>,
    in_order: BTreeSet<(Instant, ObjectId)>,
    busy: HashSet<ObjectId>,
}

impl Queue {
    /// Of two times for one object, the earlier holds.
    pub fn add(&mut self, id: &ObjectId, due: Instant) {
        let lane = self.lanes.entry(id.namespace.clone()).or_default();
        match lane.due.get(id) {
            Some(earlier) if *earlier <= due => return,
            Some(later) => _ = lane.in_order.remove(&(*later, id.clone())),
            None => {}
        }
        lane.due.insert(id.clone(), due);
        lane.in_order.insert((due, id.clone()));
    }

    /// Each of these is busy, and is not given out again, until it is [finished](Self::finish).
    pub fn take_due(&mut self, now: Instant) -> Vec<ObjectId> {
        let mut taken = Vec::new();
        for lane in self.lanes.values_mut() {
            let room = (BUSY_PER_NAMESPACE - lane.busy.len()).min(BUSY_IN_ALL - self.busy);
            let due = lane.in_order.iter().take_while(|(due, _)| *due <= now);
            let free: Vec<_> = due
                .filter(|(_, id)| !lane.busy.contains(id))
                .take(room)
                .cloned()
                .collect();
            for entry in free {
                lane.in_order.remove(&entry);
                let (_, id) = entry;
                lane.due.remove(&id);
                lane.busy.insert(id.clone());
                self.busy += 1;
                taken.push(id);
            }
        }
        taken
    }

    pub fn finish(&mut self, id: &ObjectId) {
        let Some(lane) = self.lanes.get_mut(&id.namespace) else {
            return;
        };
        if lane.busy.remove(id) {
            self.busy -= 1;
        }
        if lane.busy.is_empty() && lane.due.is_empty() {
            self.lanes.remove(&id.namespace);
        }
    }

    pub fn is_idle(&self, now: Instant) -> bool {
        let has_due = |lane: &Lane| lane.in_order.first().is_some_and(|(due, _)| *due <= now);
        self.busy == 0 && !self.lanes.values().any(has_due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    fn id(namespace: &str, number: usize) -> ObjectId {
        ObjectId::new("apps", "Deployment", namespace, &number.to_string())
    }

    #[test]
    fn an_object_is_given_out_once_at_its_earliest_time_and_never_while_it_is_busy() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        let later = now + Duration::from_secs(1);
        for due in [later, now, later] {
            queue.add(&id("a", 0), due);
        }
        assert_eq!(queue.take_due(now), [id("a", 0)]);
        queue.add(&id("a", 0), now);
        assert_eq!(queue.take_due(later), []);
        queue.finish(&id("a", 0));
        assert_eq!(queue.take_due(later), [id("a", 0)]);
        queue.finish(&id("a", 0));
        assert!(queue.is_idle(later) && queue.lanes.is_empty());
    }

    #[test]
    fn a_namespace_that_never_finishes_leaves_room_for_the_others() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        (0..1000).for_each(|number| queue.add(&id("slow", number), now));
        assert_eq!(queue.take_due(now).len(), BUSY_PER_NAMESPACE);
        queue.add(&id("swift", 0), now);
        assert_eq!(queue.take_due(now), [id("swift", 0)]);
    }
}
