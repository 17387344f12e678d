//! What all commands share once they have their input: a context for the engines, a clock, and events.

use super::{
    connection::Connection,
    sink::{Answer, Question, Sink},
};
use crate::{
    cluster::{DryRun, Stop},
    deploy::{
        engine::{Activity, Context, Event, Events, Loaded, Report, Siblings},
        reconcile::{Apply, ApplyOptions},
    },
    manifest::ClusterName,
    plan::KindRules,
    readiness::{Logs, Settle, WaitOptions},
    source::{display_name, read_text},
};
use anyhow::{Result, anyhow};
use std::{cell::RefCell, collections::HashSet, rc::Rc, time::Duration};

/// Where and how a command works.
#[derive(Clone)]
pub struct Settings {
    pub connection: Connection,
    /// Zero waits for ever.
    pub timeout: Duration,
    /// Whether the user has chosen that. If not, a wait goes on while Machines keep changing.
    pub has_timeout: bool,
    /// How many writes may be in flight.
    pub concurrency: usize,
    pub wait_options: WaitOptions,
    /// Each has readiness rules for whole kinds.
    pub rule_files: Vec<String>,
    pub siblings: Rc<Siblings>,
}

impl Settings {
    pub fn settling(mut self, settle: Settle) -> Self {
        self.wait_options.settle = settle;
        self
    }

    pub fn showing(mut self, logs: Logs) -> Self {
        self.wait_options.logs = logs;
        self
    }
}

/// One command's work on one input or stack.
pub struct Run<'a> {
    pub loaded: Loaded,
    pub settings: &'a Settings,
    kind_rules: Rc<KindRules>,
    sink: &'a dyn Sink,
    stack_name: Option<String>,
    /// A rollback meets the same in its preview and for real.
    warnings: RefCell<HashSet<String>>,
}

impl<'a> Run<'a> {
    /// Says which clusters it is about to work on.
    pub fn announced(loaded: Loaded, settings: &'a Settings, sink: &'a dyn Sink) -> Result<Self> {
        sink.emit(
            loaded.stack_name().as_deref(),
            Event::Connected(&loaded.place()),
        );
        Self::new(loaded, settings, sink)
    }

    pub fn new(loaded: Loaded, settings: &'a Settings, sink: &'a dyn Sink) -> Result<Self> {
        let mut kind_rules = KindRules::default();
        for file in &settings.rule_files {
            let added = read_text(file).and_then(|text| kind_rules.add(&text));
            added.map_err(|why| anyhow!("{}: {why}", display_name(file)))?;
        }
        let run = Self {
            stack_name: loaded.stack_name(),
            loaded,
            settings,
            kind_rules: Rc::new(kind_rules),
            sink,
            warnings: RefCell::default(),
        };
        // One file may serve many clusters, so only what looks like a slip is remarked on.
        let served = run.loaded.home.catalog();
        let catalog = run
            .loaded
            .plan
            .catalogs
            .of(&ClusterName::Home)
            .unwrap_or(&served);
        for kind in run.kind_rules.kinds() {
            if catalog.find(kind, None).is_none() && catalog.has_near_miss(kind) {
                let why = catalog.why_not(kind, None);
                run.emit(Event::Warning(&format!("a rule applies to nothing: {why}")));
            }
        }
        Ok(run)
    }

    /// The same command, going on with another input for its stack.
    pub fn with(&self, loaded: Loaded) -> Self {
        Self {
            loaded,
            kind_rules: self.kind_rules.clone(),
            stack_name: self.stack_name.clone(),
            warnings: self.warnings.clone(),
            ..*self
        }
    }

    pub fn emit(&self, event: Event) {
        if let Event::Warning(text) = event
            && !self.warnings.borrow_mut().insert(text.into())
        {
            return;
        }
        self.sink.emit(self.stack_name.as_deref(), event);
    }

    pub async fn ask(&self, question: Question<'_>) -> Answer {
        self.sink.ask(question, &self.loaded.place()).await
    }

    pub fn start_clock(&self) -> Stop {
        self.start_clock_for(self.settings.timeout)
    }

    pub fn start_clock_for(&self, timeout: Duration) -> Stop {
        let stop = Stop::new(timeout, self.sink.interruption());
        if self.settings.has_timeout || timeout != self.settings.timeout {
            return stop;
        }
        stop.postponable()
    }

    pub fn is_interrupted(&self) -> bool {
        self.sink.interruption().is_cancelled()
    }

    pub fn context<'c>(&'c self, stop: &'c Stop, events: Events<'c>) -> Context<'c> {
        Context {
            home: &self.loaded.home,
            cluster_handle: &self.loaded.home,
            remotes: &self.loaded.remotes,
            stop,
            events,
            concurrency: self.settings.concurrency,
            wait_options: self.settings.wait_options,
            kind_rules: &self.kind_rules,
            siblings: &self.settings.siblings,
        }
    }

    /// Does `work` between [`Event::Began`] and [`Event::Ended`], whose report `report_of` finds in the result.
    pub async fn during<T>(
        &self,
        activity: Activity,
        dry_run: DryRun,
        stop: &Stop,
        work: impl AsyncFnOnce(Context<'_>) -> Result<T>,
        report_of: fn(&T) -> Option<&Report>,
    ) -> Result<T> {
        self.emit(Event::Began {
            activity,
            dry_run,
            stop,
        });
        // On the heap, or the future of each command would hold several of these.
        let result = Box::pin(work(self.context(stop, &|event| self.emit(event)))).await;
        self.emit(Event::Ended(result.as_ref().ok().and_then(report_of)));
        result
    }

    /// Applies the input, or previews that.
    pub async fn reconcile(
        &self,
        activity: Activity,
        stop: &Stop,
        options: &ApplyOptions,
    ) -> Result<Report> {
        let (plan, stack) = (&self.loaded.plan, self.loaded.stack.as_ref());
        let work = async |context: Context<'_>| {
            Apply {
                context,
                plan,
                stack,
                options,
            }
            .run()
            .await
        };
        self.during(activity, options.mode.dry_run(), stop, work, |report| {
            Some(report)
        })
        .await
    }
}
