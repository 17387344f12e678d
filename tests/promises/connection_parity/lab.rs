//! The servers of one table, and running both tools on a row.
//!
//! In a row's text, `%secure`, `%plain`, `%proxy`, `%tlsproxy` and `%socks` stand for the servers' ports.

use super::{
    pki::{Holder, authority, leaf},
    witnesses::{self, Facts, REACHED},
};
use crate::harness::*;
use base64::{Engine, engine::general_purpose::STANDARD};
use std::collections::BTreeSet;
use xtask::server::Listener;

pub const KUBECTL: &str = "kubectl get configmap a --ignore-not-found";
pub const KSTACK: &str = "kubectl-kstack apply -f in.yaml --dry-run=client";
/// The fact of the token that a row's user has unless it is given another.
pub const TOKEN: &str = "Bearer usual";

pub struct Lab {
    pub desk: Desk,
    pub facts: Facts,
    servers: Vec<(&'static str, Listener)>,
}

impl Lab {
    pub fn new() -> Self {
        let ca = Holder::self_signed(authority("ca"));
        let server = ca.issue(leaf("server"));
        Self::serving(&server, &ca.pem())
    }

    /// The API server shows `server`, and the kubeconfig trusts `trusted`.
    pub fn serving(server: &Holder, trusted: &str) -> Self {
        let desk = Desk::new();
        desk.write("in.yaml", map("a"));
        desk.write("ca.crt", trusted);
        let facts = Facts::default();
        let secure = witnesses::secure_api(&facts, server);
        let servers = vec![
            ("%plain", witnesses::plain_api(&facts)),
            ("%proxy", witnesses::http_proxy(&facts, secure.port)),
            ("%tlsproxy", witnesses::secure_proxy(&facts, server)),
            ("%socks", witnesses::socks_proxy(&facts, secure.port)),
            ("%secure", secure),
        ];
        Self {
            desk,
            facts,
            servers,
        }
    }

    pub fn write(&self, name: &str, text: impl ToString) {
        self.desk.write(name, self.fill(&text.to_string()));
    }

    fn fill(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, server) in &self.servers {
            text = text.replace(name, &server.port.to_string());
        }
        text
    }

    pub fn row(&self) -> Row<'_> {
        let cluster =
            json!({"server": "https://127.0.0.1:%secure", "certificate-authority": "ca.crt"});
        Row {
            lab: self,
            kubeconfig: json!({
                "apiVersion": "v1", "kind": "Config", "current-context": "main",
                "clusters": [{"name": "main", "cluster": cluster}],
                "users": [{"name": "main", "user": {"token": "usual"}}],
                "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
            }),
            variables: String::new(),
            flags: String::new(),
            mounts: None,
        }
    }
}

pub struct Row<'a> {
    lab: &'a Lab,
    pub kubeconfig: Value,
    variables: String,
    flags: String,
    mounts: Option<&'static str>,
}

impl Row<'_> {
    /// Merges fields into the cluster; null removes one.
    pub fn cluster(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self.kubeconfig["clusters"][0]["cluster"], &patch);
        self
    }

    pub fn server(self, url: &str) -> Self {
        self.cluster(json!({"server": url}))
    }

    pub fn context(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self.kubeconfig["contexts"][0]["context"], &patch);
        self
    }

    pub fn user(mut self, user: Value) -> Self {
        self.kubeconfig["users"][0]["user"] = user;
        self
    }

    pub fn env(mut self, variables: &str) -> Self {
        self.variables += &format!(" {variables}");
        self
    }

    pub fn flags(mut self, flags: &str) -> Self {
        self.flags = flags.into();
        self
    }

    /// Commands that run first, in a mount namespace of the row's own.
    pub fn mounting(mut self, commands: &'static str) -> Self {
        self.mounts = Some(commands);
        self
    }

    pub fn run(&self, tool: &str) -> (Run, BTreeSet<String>) {
        self.lab.write("kubeconfig", &self.kubeconfig);
        // With no server kubectl would try localhost:8080, which is not ours.
        let line = format!(
            "KUBERNETES_MASTER=http://127.0.0.1:%plain/default {} {tool} {}",
            self.variables, self.flags
        );
        let run = match self.mounts {
            Some(mounts) => {
                self.lab.write("inside.sh", format!("{mounts} && {line}"));
                self.lab.desk.shell("unshare -rm sh inside.sh")
            }
            None => self.lab.desk.shell(&self.lab.fill(&line)),
        };
        (run, self.lab.facts.take())
    }

    /// Both tools succeed, and the servers see exactly this of each.
    #[track_caller]
    pub fn gives(&self, facts: &[&str]) {
        for tool in [KUBECTL, KSTACK] {
            self.gives_with(tool, facts);
        }
    }

    #[track_caller]
    pub fn gives_with(&self, tool: &str, facts: &[&str]) {
        let expected = facts
            .iter()
            .chain(&[REACHED])
            .map(|fact| fact.to_string())
            .collect();
        let (run, seen) = self.run(tool);
        assert_eq!(seen, expected, "{self}{run}");
        run.ok();
    }

    /// Both tools fail before any server gets a request, and kstack says why.
    #[track_caller]
    pub fn is_refused(&self, why: &str) {
        for (tool, texts) in [(KUBECTL, &[][..]), (KSTACK, &[why])] {
            let (run, seen) = self.run(tool);
            assert!(seen.is_empty(), "{seen:?} {self}{run}");
            run.exits(1).says(texts).never_says(&["panicked"]);
        }
    }
}

impl std::fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {} {}", self.variables, self.flags, self.kubeconfig)
    }
}

/// Base64 in lines, as the `base64` program writes it.
pub fn wrapped(text: &str) -> String {
    let encoded = STANDARD.encode(text);
    let lines = encoded.as_bytes().chunks(76);
    lines
        .map(|line| format!("{}\n", String::from_utf8_lossy(line)))
        .collect()
}
