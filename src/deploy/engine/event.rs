//! What a command says as it works.

use super::report::{Outcome, Report};
use crate::{
    cluster::{DryRun, Stop},
    manifest::ObjectId,
    plan::Node,
    readiness::Remark,
    reload::Event as ReloadEvent,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Applying,
    RollingBack,
    Deleting,
    Testing,
    Comparing,
    Waiting,
    Reading,
}

pub enum Event<'a> {
    /// The clusters that the command is about to work on, as their user knows them.
    Connected(&'a str),
    /// The events about objects that follow belong to this.
    Began {
        activity: Activity,
        dry_run: DryRun,
        stop: &'a Stop,
    },
    /// The activity has ended, with this report if it got as far.
    Ended(Option<&'a Report>),
    /// A dry run has ended, and the command goes on from it.
    Previewed(&'a Report),
    /// The `NAMESPACE/NAME` of the stack that a test is about to make.
    TestStack(&'a str),
    /// A new part of the work begins, with this title.
    Phase(&'static str),
    /// This many more objects will be worked on.
    Planned(usize),
    /// The object is waiting for another one to have its turn.
    Queued {
        id: &'a ObjectId,
        behind: &'a Node,
    },
    Waiting {
        id: &'a ObjectId,
        reason: &'a str,
    },
    /// Something has happened around an object that is being waited for.
    Remark {
        id: &'a ObjectId,
        remark: Remark<'a>,
    },
    /// Nothing is being waited for under this identity any more, though that is no end of an object.
    Forget(&'a ObjectId),
    /// The object's action is known; it may still have to become ready.
    Acted(&'a Outcome),
    Finished(&'a Outcome),
    Restart(ReloadEvent<'a>),
    /// A failure after which the command still returns its report.
    Error(&'a str),
    Warning(&'a str),
    Note(&'a str),
}

pub type Events<'a> = &'a dyn Fn(Event);
