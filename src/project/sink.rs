//! Passing one stack's events on under its name in the project.

use crate::deploy::{Answer, Event, Question, Sink};
use futures::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

pub struct Labelled<'a> {
    pub sink: &'a dyn Sink,
    /// `STACK`, or `ENVIRONMENT/STACK` in a run of several environments.
    pub label: String,
    /// For a check, whose warnings the real run repeats.
    pub is_quiet: bool,
}

impl Labelled<'_> {
    pub fn quiet(self) -> Self {
        Self {
            is_quiet: true,
            ..self
        }
    }

    pub fn note(&self, text: &str) {
        self.emit(None, Event::Note(text));
    }
}

impl Sink for Labelled<'_> {
    fn emit(&self, _stack: Option<&str>, event: Event) {
        if !self.is_quiet {
            self.sink.emit(Some(&self.label), event);
        }
    }

    fn ask<'a>(&'a self, question: Question<'a>, place: &'a str) -> LocalBoxFuture<'a, Answer> {
        self.sink.ask(question, place)
    }

    fn interruption(&self) -> CancellationToken {
        self.sink.interruption()
    }
}
