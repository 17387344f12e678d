//! What all commands do first: connect, read the input, and check the one against the other.

use super::{connection::Connection, run::Settings, sink::Sink};
use crate::{
    cluster::{ClusterHandle, Remotes, Resource},
    deploy::engine::{Event, LoadRequest, Loaded, Purpose, load},
    inventory::{ApplySet, Stack},
    manifest::{ValidationError, ValidationErrors, read::Input},
    plan::{HookSelection, Namespace},
    source::{Destination, Prepared, Source},
};
use anyhow::{Result, anyhow};
use futures::future::OptionFuture;
use kube::core::Selector;

/// What a command works on.
#[derive(Clone, Default)]
pub struct Scope {
    pub source: Option<Source>,
    /// `[NAMESPACE/]NAME`
    pub stack: Option<String>,
    /// Which part of the source counts.
    pub selector: Option<Selector>,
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
    pub takes_from: &'a [Stack],
    pub coming: &'a [Resource],
}

impl<'a> Intent<'a> {
    pub fn new(purpose: Purpose<'a>, hook_selection: HookSelection) -> Self {
        Self {
            purpose,
            hook_selection,
            helm_release: None,
            is_for_writing: false,
            adopts: false,
            takes_from: &[],
            coming: &[],
        }
    }
}

/// A scope, with the clusters that it is for.
pub(super) struct Placed<'a> {
    pub scope: &'a Scope,
    pub connection: &'a Connection,
    pub home: &'a ClusterHandle,
    pub remotes: &'a Remotes,
    pub intent: Intent<'a>,
}

impl Scope {
    /// Reads the input while it connects.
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
        let home = &home?;
        // Only now, since the command that writes the input may also write a bound kubeconfig.
        let remotes = &connection.remotes(home).await?;
        let placed = Placed {
            scope: self,
            connection,
            home,
            remotes,
            intent,
        };
        let input = OptionFuture::from(prepared.map(|own| placed.finish(own, sink))).await;
        placed.plan(input.transpose()?).await
    }
}

impl Placed<'_> {
    fn stack(&self) -> Result<Option<ApplySet>> {
        let namespace = self.connection.namespace_or(self.home.cluster.namespace());
        let set = self
            .scope
            .stack
            .as_ref()
            .map(|name| ApplySet::parse(name, namespace.name()));
        set.transpose().map_err(|why| anyhow!(why))
    }

    fn namespace<'a>(&'a self, stack: Option<&'a ApplySet>) -> Namespace<'a> {
        let of_context = self.home.cluster.namespace();
        if self
            .scope
            .source
            .as_ref()
            .is_none_or(|source| source.chart.is_none())
        {
            return self.connection.namespace_or(of_context);
        }
        // As in Helm, a release lives where its record does, and its objects may be anywhere.
        let default = stack.map_or(of_context, |set| &set.namespace);
        Namespace::Default(self.connection.namespace_or(default).name())
    }

    pub async fn finish(&self, prepared: Prepared, sink: &dyn Sink) -> Result<Input> {
        let (stack, intent) = (self.stack()?, self.intent);
        let destination = Destination {
            clusters: Some((self.home, self.remotes)),
            namespace: match intent.purpose {
                Purpose::ApplyIn(fresh) => fresh,
                _ => self.namespace(stack.as_ref()).name(),
            },
            stack: stack.as_ref(),
            helm_release: intent.helm_release,
            is_for_writing: intent.is_for_writing,
            adopts: intent.adopts,
            takes_from: intent.takes_from,
            coming: intent.coming,
            note: &|text| sink.emit(None, Event::Note(text)),
        };
        prepared.finish(destination).await
    }

    pub async fn plan(&self, input: Option<Input>) -> Result<Loaded> {
        let stack = self.stack()?;
        let request = LoadRequest {
            input,
            stack: stack.clone(),
            selector: self.scope.selector.as_ref(),
            namespace: self.namespace(stack.as_ref()),
            purpose: self.intent.purpose,
            hook_selection: self.intent.hook_selection,
            coming: self.intent.coming,
        };
        Box::pin(load::load(self.home.clone(), self.remotes.clone(), request)).await
    }
}
