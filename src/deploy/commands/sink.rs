//! Whoever follows a command, and answers its questions.

use crate::deploy::{
    engine::{Event, Report},
    reconcile::ConsentRequest,
};
use futures::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

pub trait Sink {
    /// `stack` is `NAMESPACE/NAME`. It is `None` for a run without one, and until the input has been read.
    fn emit(&self, stack: Option<&str>, event: Event);

    /// A question is put only while nothing is locked and no clock runs. `place` is as in [`Event::Connected`].
    fn ask<'a>(&'a self, question: Question<'a>, place: &'a str) -> LocalBoxFuture<'a, Answer>;

    /// Cancelled to stop the command in an orderly way.
    fn interruption(&self) -> CancellationToken;
}

pub enum Question<'a> {
    Apply(&'a ConsentRequest),
    RollBack {
        stack: &'a str,
        revision: u32,
        preview: &'a Report,
    },
    /// Each is a stack's name, its revision, and the preview of going there.
    RollBackStacks(&'a [(&'a str, u32, &'a Report)]),
    Delete {
        preview: &'a Report,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Yes,
    No,
    NobodyToAsk,
}
