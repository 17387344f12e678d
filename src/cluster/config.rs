//! From the flags, the kubeconfig files and the environment to an [`Endpoint`].

use super::connect::{ConnectionOptions, Endpoint, Kubeconfig, Selection, Surroundings};

use anyhow::{Context as _, Result, ensure};
use std::path::Path;

impl ConnectionOptions {
    pub fn resolve(&self) -> Result<Endpoint> {
        let selection = Selection::new(&self.load()?, self)?;
        Endpoint::new(selection, self, &Surroundings::of_this_process())
    }

    /// Another context of the same kubeconfig.
    pub fn resolve_context(&self, context: &str) -> Result<Endpoint> {
        self.resolve_other(&self.load()?, Some(context))
    }

    /// The current context of another file.
    pub fn resolve_file(&self, path: &Path) -> Result<Endpoint> {
        self.resolve_other(&Kubeconfig::from_file(path)?, None)
    }

    /// The flags that name a server or a user are meant for the current cluster, and so are the pod's credentials.
    fn resolve_other(&self, file: &Kubeconfig, context: Option<&str>) -> Result<Endpoint> {
        let mut flags = Self {
            context: context.map(String::from),
            kuberc: self.kuberc.clone(),
            ..Self::default()
        };
        flags.overrides.request_timeout = self.overrides.request_timeout;
        let selection = Selection::new(file, &flags)?;
        ensure!(selection.cluster.server.is_some(), "it names no server");
        Endpoint::new(selection, &flags, &Surroundings::only_proxies())
    }

    pub fn context_names(&self) -> Result<Vec<String>> {
        Ok(self.load()?.contexts.into_keys().collect())
    }

    fn load(&self) -> Result<Kubeconfig> {
        match &self.kubeconfig {
            Some(path) if !path.as_os_str().is_empty() => Kubeconfig::from_file(path),
            _ => Kubeconfig::from_environment(),
        }
    }
}

impl Endpoint {
    /// The same server, reached at a load balancer's address.
    pub fn through(self, host: &str) -> Result<Self> {
        self.moved(host, &Surroundings::only_proxies())
    }

    /// From a kubeconfig that someone else may have written, such as one in a Secret.
    ///
    /// Only inline credentials are accepted: an exec plugin would run the author's program here, and a path would
    /// send the content of a local file to the author's server.
    pub fn from_untrusted(text: &str) -> Result<Self> {
        let flags = ConnectionOptions::default();
        let file = Kubeconfig::from_text(text).context("it is not a valid kubeconfig")?;
        let selection = Selection::new(&file, &flags)?;
        let user = &selection.user;
        ensure!(
            user.exec.is_none() && user.auth_provider.is_none(),
            "it would run a credential plugin"
        );
        let paths = [
            &selection.cluster.certificate_authority,
            &user.token_file,
            &user.client_certificate,
            &user.client_key,
        ];
        ensure!(
            paths.into_iter().all(Option::is_none),
            "it would read a local file"
        );
        ensure!(selection.cluster.server.is_some(), "it names no server");
        Self::new(selection, &flags, &Surroundings::only_proxies())
    }
}
