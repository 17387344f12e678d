//! What all commands do first: connect, read the input, and make a context for the engines.

use super::{
    connection::Connection,
    sink::{Answer, Question, Sink},
};
use crate::{
    cluster::{DryRun, Stop},
    deploy::{
        engine::{Activity, Context, Event, Events, LoadRequest, Loaded, Purpose, Report, load},
        reconcile::{Apply, ApplyOptions},
    },
    inventory::ApplySet,
    manifest::{ValidationError, ValidationErrors},
    plan::{HookSelection, KindRules, Namespace},
    readiness::{Logs, Settle, WaitOptions},
    source::{Destination, Source, display_name, read_text},
};
use anyhow::{Result, anyhow};
use futures::future::OptionFuture;
use kube::core::Selector;
use std::{cell::RefCell, collections::HashSet, rc::Rc, time::Duration};

/// What a command works on.
#[derive(Clone, Default)]
pub struct Scope {
    pub source: Option<Source>,
    /// `[NAMESPACE/]NAME`
    pub stack: Option<String>,
    /// Which part of the source counts.
    pub selector: Option<Selector>,
}

/// Where and how a command works.
#[derive(Clone)]
pub struct Settings {
    pub connection: Connection,
    /// Zero waits for ever.
    pub timeout: Duration,
    /// How many writes may be in flight.
    pub concurrency: usize,
    pub wait_options: WaitOptions,
    /// Each has readiness rules for whole kinds.
    pub rule_files: Vec<String>,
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

/// What a command is going to do with its input.
#[derive(Clone, Copy)]
pub struct Intent<'a> {
    pub purpose: Purpose<'a>,
    pub hook_selection: HookSelection,
    /// These are as in [`Destination`].
    pub helm_release: Option<&'a str>,
    pub is_for_writing: bool,
    pub adopts: bool,
}

impl<'a> Intent<'a> {
    pub fn new(purpose: Purpose<'a>, hook_selection: HookSelection) -> Self {
        Self {
            purpose,
            hook_selection,
            helm_release: None,
            is_for_writing: false,
            adopts: false,
        }
    }
}

impl Scope {
    /// Reads the input while it connects, and checks the one against the other.
    pub(super) async fn load(
        &self,
        settings: &Settings,
        intent: Intent<'_>,
        sink: &dyn Sink,
    ) -> Result<Loaded> {
        let connection = &settings.connection;
        let preparing = OptionFuture::from(
            self.source
                .as_ref()
                .map(|source| source.prepare(settings.timeout)),
        );
        let (prepared, home) = tokio::join!(preparing, connection.home());
        let mut prepared = prepared.transpose()?;
        if let (Err(error), Some(input)) = (&home, prepared.as_mut().map(|own| &mut own.input))
            && !input.errors.is_empty()
        {
            input
                .errors
                .push(ValidationError::new(format!("{error:#}")));
            return Err(ValidationErrors(std::mem::take(&mut input.errors)).into());
        }
        let home = home?;
        // Only now, since the command that writes the input may also write a bound kubeconfig.
        let remotes = connection.remotes(&home).await?;
        let mut namespace = connection.namespace_or(home.cluster.namespace());
        let set = self
            .stack
            .as_ref()
            .map(|name| ApplySet::parse(name, namespace.name()));
        let set = set.transpose().map_err(|why| anyhow!(why))?;
        if self
            .source
            .as_ref()
            .is_some_and(|source| source.chart.is_some())
        {
            // As in Helm, a release lives where its record does, and its objects may be anywhere.
            let of_stack = set.as_ref().map(|set| set.namespace.as_str());
            namespace = Namespace::Default(
                connection
                    .namespace_or(of_stack.unwrap_or(namespace.name()))
                    .name(),
            );
        }
        let destination = Destination {
            clusters: Some((&home, &remotes)),
            namespace: match intent.purpose {
                Purpose::ApplyIn(fresh) => fresh,
                _ => namespace.name(),
            },
            stack: set.as_ref(),
            helm_release: intent.helm_release,
            is_for_writing: intent.is_for_writing,
            adopts: intent.adopts,
            note: &|text| sink.emit(None, Event::Note(text)),
        };
        let input = OptionFuture::from(prepared.map(|own| own.finish(destination)))
            .await
            .transpose()?;
        let request = LoadRequest {
            input,
            stack: set.clone(),
            selector: self.selector.as_ref(),
            namespace,
            purpose: intent.purpose,
            hook_selection: intent.hook_selection,
        };
        Box::pin(load::load(home.clone(), remotes, request)).await
    }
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
        let catalog = run.loaded.home.catalog();
        for kind in run.kind_rules.kinds() {
            if catalog.find(kind, None).is_none() && catalog.is_mistaken(kind) {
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
        Stop::new(timeout, self.sink.interruption())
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
