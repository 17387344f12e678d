//! A real control plane on loopback: etcd, kube-apiserver and kube-controller-manager, with a real node or a stand-in.

mod api;
mod kubelet;
mod node;
pub mod real_node;
mod seats;

pub use api::{Api, Controller};
pub use node::environment_digest;
pub use seats::Shedding;

use crate::{
    process::{Guarded, Scratch, free_port},
    programs::{API_SERVER, CONTROLLER_MANAGER, ETCD, Program},
    relay,
    server::{Identity, Listener},
};
use anyhow::{Context, Result, bail};
use base64::{Engine, engine::general_purpose::STANDARD};
use real_node::Namespaces;
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

/// There are this many users `admin-N` with every right, and as many `guest-N` with none. Only they are audited.
pub const USERS: usize = 2000;

pub struct Sandbox {
    // Dropped in this order: clients before servers, and the folder last.
    node: Option<node::Node>,
    real_node: Vec<Guarded>,
    controller_manager: Option<Guarded>,
    api_server: Option<Guarded>,
    etcd: Option<Guarded>,
    /// With a real node all programs are in its network, and this leads there from the same port out here.
    isolation: Option<(Listener, Namespaces)>,
    scratch: Scratch,
    etcd_port: u16,
    /// Ends every token, so that another user of this machine cannot guess one.
    secret: String,
    /// The API server's certificate. A test's proxy shows it too, and so is trusted by the same kubeconfig.
    pub identity: Identity,
    pub port: u16,
    pub api: Api,
}

/// One request that the API server received.
#[derive(Debug)]
pub struct Audited {
    pub verb: String,
    pub resource: String,
    pub name: String,
    pub uri: String,
}

impl Audited {
    pub fn is_write(&self) -> bool {
        !["get", "list", "watch"].contains(&self.verb.as_str()) && !self.uri.contains("dryRun")
    }

    /// A write of anything but a stack's record or history.
    pub fn is_object_write(&self) -> bool {
        // Records and revisions are posted, which leaves the name out. An object of the input is patched.
        let is_bookkeeping = self.name.starts_with("kstack-") || self.name.is_empty();
        self.is_write() && !is_bookkeeping
    }
}

impl Sandbox {
    /// With the controller manager and the stand-in node.
    pub fn start() -> Result<Self> {
        let mut sandbox = Self::start_bare()?;
        sandbox.node = Some(node::start(&sandbox.api)?);
        sandbox.with_controller_manager()
    }

    /// With a node that runs containers. See [`real_node::obstacle`].
    pub fn start_real() -> Result<Self> {
        let mut sandbox = Self::start_in(true)?.with_controller_manager()?;
        let mut kubeconfig = sandbox.kubeconfig("controller-manager", "default", &sandbox.url());
        let authority = STANDARD.encode(sandbox.identity.certificate.pem());
        kubeconfig["clusters"][0]["cluster"] =
            json!({"server": sandbox.url(), "certificate-authority-data": authority});
        sandbox.real_node = real_node::start(
            sandbox.namespaces()?,
            &sandbox.api,
            &kubeconfig,
            sandbox.dir(),
        )?;
        Ok(sandbox)
    }

    /// With a real node where the machine allows it. It says which.
    pub fn start_best() -> Result<Self> {
        if let Some(why) = real_node::obstacle() {
            println!("No container will run: {why}. A stand-in node reports pods as started.");
            return Self::start();
        }
        println!(
            "Starting a control plane, and a node that runs real containers in namespaces of its own."
        );
        Self::start_real()
    }

    pub fn has_real_node(&self) -> bool {
        !self.real_node.is_empty()
    }

    /// Gives the real node the images of an archive.
    pub fn import(&self, images: &[u8]) -> Result<()> {
        real_node::import(self.namespaces()?, images)
    }

    fn namespaces(&self) -> Result<&Namespaces> {
        Ok(&self.isolation.as_ref().context("there is no real node")?.1)
    }

    fn with_controller_manager(self) -> Result<Self> {
        let mut sandbox = self;
        let kubeconfig =
            sandbox.write_kubeconfig("controller-manager", "default", &sandbox.url())?;
        let args = format!(
            "--kubeconfig={} --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=1000 \
             --controllers=*,-node-lifecycle-controller,-pod-garbage-collector-controller,-taint-eviction-controller \
             --service-account-private-key-file={{dir}}/tokens.key --root-ca-file={{dir}}/server.crt",
            kubeconfig.display()
        );
        sandbox.controller_manager = Some(sandbox.spawn(CONTROLLER_MANAGER, &args)?);
        let api = sandbox.api.clone();
        let has_account = || {
            api.get("/api/v1/namespaces/default/serviceaccounts/default")
                .is_some()
        };
        await_start(
            sandbox.controller_manager.as_mut(),
            &sandbox.scratch.path.join("kube-controller-manager.log"),
            has_account,
        )?;
        Ok(sandbox)
    }

    /// Only etcd and the API server.
    pub fn start_bare() -> Result<Self> {
        Self::start_in(false)
    }

    fn start_in(is_isolated: bool) -> Result<Self> {
        let (scratch, port, secret) = (
            Scratch::new()?,
            free_port(),
            format!("{:032x}", fastrand::u128(..)),
        );
        let api = Api::new(
            format!("https://127.0.0.1:{port}"),
            format!("sandbox.{secret}"),
        );
        let mut isolation = None;
        if is_isolated {
            let namespaces = real_node::isolate(&scratch.path)?;
            let enter = namespaces.network_entry()?;
            let listener = Listener::start(port, move |client| {
                enter().and_then(|()| relay::join(&client, port))
            });
            isolation = Some((listener, namespaces));
        }
        let mut sandbox = Self {
            isolation,
            real_node: Vec::new(),
            node: None,
            controller_manager: None,
            api_server: None,
            etcd: None,
            scratch,
            etcd_port: free_port(),
            secret,
            identity: Identity::generate(),
            port,
            api,
        };
        sandbox.write_credentials()?;
        let (client, peer) = (
            format!("http://127.0.0.1:{}", sandbox.etcd_port),
            format!("http://127.0.0.1:{}", free_port()),
        );
        let args = format!(
            "--data-dir={{dir}}/etcd --unsafe-no-fsync --log-level=warn --listen-client-urls={client} --advertise-client-urls={client} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer} \
             --heartbeat-interval=20 --election-timeout=100"
        );
        sandbox.etcd = Some(sandbox.spawn(ETCD, &args)?);
        sandbox.start_api_server()?;
        Ok(sandbox)
    }

    fn write_credentials(&self) -> Result<()> {
        let numbered =
            |role: &'static str| (0..USERS).map(move |number| format!("{role}-{number}"));
        let audited: Vec<String> = numbered("admin").chain(numbered("guest")).collect();
        let users =
            audited
                .iter()
                .map(String::as_str)
                .chain(["sandbox", "controller-manager", "you"]);
        let group = |user: &str| {
            if user.starts_with("guest") {
                "guests"
            } else {
                "system:masters"
            }
        };
        let tokens: String = users
            .map(|user| format!("{},{user},{user},{}\n", self.token(user), group(user)))
            .collect();
        let policy = json!({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy",
            "omitStages": ["ResponseStarted", "ResponseComplete"],
            "rules": [{"level": "Metadata", "users": audited}],
        });
        let signer = rcgen::KeyPair::generate()?;
        let files = [
            ("tokens.csv", tokens),
            ("audit.json", policy.to_string()),
            ("server.crt", self.identity.certificate.pem()),
            ("server.key", self.identity.key.serialize_pem()),
            ("tokens.key", signer.serialize_pem()),
            ("tokens.pub", signer.public_key_pem()),
        ];
        Ok(files
            .into_iter()
            .try_for_each(|(name, content)| fs::write(self.dir().join(name), content))?)
    }

    fn spawn(&self, program: Program, args: &str) -> Result<Guarded> {
        let args: Vec<String> = args
            .split(" --")
            .map(|arg| {
                format!(
                    "--{}",
                    arg.trim_start_matches('-')
                        .replace("{dir}", &self.dir().to_string_lossy())
                )
            })
            .collect();
        let (path, log) = (
            program.path()?,
            self.dir().join(format!("{}.log", program.name)),
        );
        let Ok(namespaces) = self.namespaces() else {
            return Guarded::spawn(&path, &args, &log);
        };
        let args = [
            namespaces.network_args(),
            vec![path.display().to_string()],
            args,
        ]
        .concat();
        Guarded::spawn(Path::new("nsenter"), &args, &log)
    }

    pub fn start_api_server(&mut self) -> Result<()> {
        let addresses = if self.isolation.is_some() {
            format!(
                "--bind-address=0.0.0.0 --advertise-address={} --kubelet-preferred-address-types=InternalIP",
                real_node::ADDRESS
            )
        } else {
            "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none"
                .into()
        };
        // With aggregator routing a webhook's Service resolves to its endpoints. The stand-in's pods have no address, so
        // nothing off loopback is dialled.
        let args = format!(
            "--etcd-servers=http://127.0.0.1:{} --secure-port={} {addresses} \
             --service-cluster-ip-range=10.96.0.0/16 --allow-privileged=true \
             --tls-cert-file={{dir}}/server.crt --tls-private-key-file={{dir}}/server.key \
             --enable-aggregator-routing=true --token-auth-file={{dir}}/tokens.csv --authorization-mode=RBAC \
             --service-account-issuer=https://kubernetes.default.svc --service-account-key-file={{dir}}/tokens.pub \
             --service-account-signing-key-file={{dir}}/tokens.key \
             --audit-policy-file={{dir}}/audit.json --audit-log-path={{dir}}/audit.log --audit-log-maxsize=1000",
            self.etcd_port, self.port
        );
        self.api_server = Some(self.spawn(API_SERVER, &args)?);
        let is_ready = || {
            self.api.call("GET", "/readyz", "", None).is_ok()
                && self.api.get("/api/v1/namespaces/default").is_some()
        };
        await_start(
            self.api_server.as_mut(),
            &self.scratch.path.join("kube-apiserver.log"),
            is_ready,
        )
    }

    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    /// What the API server and etcd have used so far.
    pub fn processor_seconds(&self) -> Result<f64> {
        let servers = self.api_server.iter().chain(&self.etcd);
        servers.map(Guarded::processor_seconds).sum()
    }

    pub fn dir(&self) -> &Path {
        &self.scratch.path
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    pub fn token(&self, user: &str) -> String {
        format!("{user}.{}", self.secret)
    }

    /// A client with a connection of its own.
    pub fn api_through(&self, server: &str, user: &str) -> Api {
        Api::new(server.into(), self.token(user))
    }

    pub fn kubeconfig(&self, user: &str, namespace: &str, server: &str) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "sandbox",
            "clusters": [{"name": "sandbox", "cluster": {"server": server, "certificate-authority": self.dir().join("server.crt")}}],
            "users": [{"name": user, "user": {"token": self.token(user)}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user, "namespace": namespace}}],
        })
    }

    pub fn write_kubeconfig(&self, user: &str, namespace: &str, server: &str) -> Result<PathBuf> {
        let path = self.dir().join(format!("{user}.kubeconfig"));
        fs::write(&path, self.kubeconfig(user, namespace, server).to_string())?;
        Ok(path)
    }

    /// The user's requests so far, in the order in which they arrived.
    pub fn audit(&self, user: &str) -> Vec<Audited> {
        let log = fs::read_to_string(self.dir().join("audit.log")).unwrap_or_default();
        let own = format!("\"user\":{{\"username\":\"{user}\"");
        let entries = log
            .lines()
            .filter(|line| line.contains(&own))
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let audited = entries.map(|entry| Audited {
            verb: text(&entry["verb"]),
            resource: text(&entry["objectRef"]["resource"]),
            name: text(&entry["objectRef"]["name"]),
            uri: text(&entry["requestURI"]),
        });
        audited.collect()
    }
}

/// Waits until a program is up, and shows the end of its log if it never is.
pub fn await_start(
    mut process: Option<&mut Guarded>,
    log: &Path,
    is_up: impl Fn() -> bool,
) -> Result<()> {
    let started = Instant::now();
    while !is_up() {
        if process.as_mut().is_some_and(|process| process.has_ended())
            || started.elapsed() > Duration::from_secs(120)
        {
            let text = fs::read_to_string(log)?;
            let lines: Vec<&str> = text.lines().collect();
            bail!(
                "{} ends with:\n{}",
                log.display(),
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
        }
        sleep(Duration::from_millis(50));
    }
    Ok(())
}
