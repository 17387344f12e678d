//! The sink that shows a command's events to its user, and asks them its questions.

use super::{session::Session, signals::interrupt};
use crate::{
    cluster::DryRun,
    deploy::{Activity, Answer, Event, Question, Sink},
    output::{
        console,
        progress::Progress,
        question,
        run::{Reporter, RunFormat},
    },
};
use futures::future::LocalBoxFuture;
use std::{cell::RefCell, collections::HashMap, rc::Weak};
use tokio_util::sync::CancellationToken;

pub struct Terminal<'a> {
    session: &'a Session,
    format: RunFormat,
    is_stdin_the_input: bool,
    /// Whether several stacks report at once, so that each line begins with the name of its own.
    is_for_project: bool,
    /// For the activities that are under way, by stack.
    reporters: RefCell<HashMap<String, Reporter>>,
    progress: RefCell<Weak<Progress>>,
    /// Sees the events that only one command has.
    observer: Option<&'a dyn Fn(&Event)>,
}

impl<'a> Terminal<'a> {
    pub fn new(session: &'a Session, format: RunFormat) -> Self {
        Self {
            session,
            format,
            is_stdin_the_input: false,
            is_for_project: false,
            reporters: RefCell::default(),
            progress: RefCell::default(),
            observer: None,
        }
    }

    pub fn for_project(session: &'a Session, format: RunFormat) -> Self {
        Self {
            is_for_project: true,
            ..Self::new(session, format)
        }
    }

    pub fn with_input_on_stdin(self, is_stdin_the_input: bool) -> Self {
        Self {
            is_stdin_the_input,
            ..self
        }
    }

    pub fn observed_by(self, observer: &'a dyn Fn(&Event)) -> Self {
        Self {
            observer: Some(observer),
            ..self
        }
    }

    fn show(&self, stack: &str, event: Event) {
        match event {
            Event::Connected(place) => console::name_place(place),
            Event::Began {
                activity,
                dry_run,
                stop,
            } => {
                let is_reading = matches!(activity, Activity::Waiting | Activity::Reading);
                self.session
                    .note_clock(stop, dry_run == DryRun::None && !is_reading);
                let reporter = Reporter::new(
                    activity,
                    self.format,
                    dry_run,
                    &mut self.progress.borrow_mut(),
                );
                self.reporters.borrow_mut().insert(stack.into(), reporter);
            }
            Event::Ended(report) => {
                if let Some((reporter, report)) =
                    self.reporters.borrow_mut().remove(stack).zip(report)
                {
                    reporter.finish(report);
                }
            }
            Event::Error(text) => console::error(text),
            Event::Warning(text) => console::warn(text),
            Event::Note(text) => console::note(text),
            event => {
                if let Some(reporter) = self.reporters.borrow().get(stack) {
                    reporter.on(event);
                }
            }
        }
    }
}

impl Sink for Terminal<'_> {
    fn emit(&self, stack: Option<&str>, event: Event) {
        if let Some(observer) = self.observer {
            observer(&event);
        }
        match stack.filter(|_| self.is_for_project) {
            Some(stack) => console::labelled(stack, || self.show(stack, event)),
            None => self.show("", event),
        }
    }

    fn ask<'a>(&'a self, question: Question<'a>, place: &'a str) -> LocalBoxFuture<'a, Answer> {
        Box::pin(async move {
            question::print_stakes(&question);
            if !console::can_ask(self.is_stdin_the_input) {
                return Answer::NobodyToAsk;
            }
            let text = question::text(&question, place);
            let asking = tokio::task::spawn_blocking(move || console::confirm(&text));
            // Ctrl-C is a no.
            match interrupt().run_until_cancelled_owned(asking).await {
                Some(Ok(true)) => Answer::Yes,
                _ => Answer::No,
            }
        })
    }

    fn interruption(&self) -> CancellationToken {
        interrupt()
    }
}
