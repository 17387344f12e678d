//! What the tests share. In any text that passes through a [`Case`], `%ns` stands for the case's own namespace.

mod charts;
mod generated;
pub mod management;
mod manifests;
mod proxy;
pub mod reloading;
mod run;

pub use charts::{ChartServer, value_in};
pub use generated::{assert_generated, assert_screen};
pub use manifests::*;
pub use proxy::{Killer, intercept, just_before, relayed};
pub use run::{Run, Running};
pub use serde_json::{Value, json};

use base64::{Engine, engine::general_purpose::STANDARD};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{
        Arc, LazyLock, RwLock, RwLockReadGuard,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};
use xtask::{
    process::{Scratch, path_with},
    programs::{AGE_KEYGEN, HELM, HELM_3, KUBECTL, SOPS},
    sandbox::{Api, Audited, Sandbox, USERS},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_kubectl-kstack");

static SHARED: LazyLock<Arc<RwLock<Sandbox>>> =
    LazyLock::new(|| Arc::new(Sandbox::start().unwrap().into()));
static NEXT: AtomicUsize = AtomicUsize::new(0);

/// A folder to run commands in, with a cleared environment and no cluster.
pub struct Desk {
    scratch: Scratch,
    pub ns: String,
    has_helm_3: bool,
}

/// A [`Desk`] with a namespace and a user of its own in a sandbox.
pub struct Case {
    desk: Desk,
    number: usize,
    pub sandbox: Arc<RwLock<Sandbox>>,
    pub api: Api,
    pub user: String,
    /// A user with no rights.
    pub guest: String,
}

impl std::ops::Deref for Case {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl Desk {
    pub fn new() -> Self {
        Self {
            scratch: Scratch::new().unwrap(),
            ns: "default".into(),
            has_helm_3: false,
        }
    }

    pub fn fill(&self, text: &str) -> String {
        text.replace("%ns", &self.ns)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path.join(name)
    }

    pub fn write(&self, name: &str, text: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), self.fill(&text.to_string())).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Gives a command this folder, and an environment with only the programs under test.
    pub fn prepare(&self, command: &mut Command) {
        let helm = if self.has_helm_3 { HELM_3 } else { HELM };
        let programs = [KUBECTL, helm, SOPS, AGE_KEYGEN].map(|program| program.path().unwrap());
        let programs = programs
            .iter()
            .map(PathBuf::as_path)
            .chain([Path::new(BINARY)]);
        let folders = Vec::from_iter(programs.filter_map(Path::parent));
        command
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", path_with(&folders))
            .env("HOME", self.path(""))
            .env("KUBECONFIG", self.path("kubeconfig"));
    }

    pub fn start_shell(&self, line: &str) -> Running {
        let mut command = Command::new("sh");
        self.prepare(command.args(["-c", &self.fill(line)]));
        Running::start(&mut command, &self.ns)
    }

    pub fn shell(&self, line: &str) -> Run {
        self.start_shell(line).finish()
    }

    /// Runs a shell line on a terminal, which `script` provides, and types `keys` and Enter. It is wide, so that no
    /// message is wrapped unless the line narrows it.
    pub fn on_terminal(&self, keys: &str, line: &str) -> Run {
        self.shell(&format!(
            "echo {keys} | TERM=xterm script -qec 'stty cols 400 rows 24; {line}' /dev/null"
        ))
    }

    pub fn start(&self, args: &str) -> Running {
        self.start_shell(&format!("exec kubectl-kstack {args}"))
    }

    pub fn kstack(&self, args: &str) -> Run {
        self.start(args).finish()
    }

    /// Runs a command on these documents, which become `in.yaml`.
    pub fn on(&self, documents: &[&str], args: &str) -> Run {
        self.start_on(documents, args).finish()
    }

    pub fn start_on(&self, documents: &[&str], args: &str) -> Running {
        self.write("in.yaml", documents.join("\n---\n"));
        self.start(&format!("{args} -f in.yaml"))
    }
}

impl Case {
    pub fn new() -> Self {
        Self::in_sandbox(SHARED.clone())
    }

    pub fn for_each_helm() -> [Self; 2] {
        let mut older = Self::new();
        older.desk.has_helm_3 = true;
        [Self::new(), older]
    }

    /// For a test that breaks the cluster, or changes it for everyone.
    pub fn alone(sandbox: anyhow::Result<Sandbox>) -> Self {
        Self::in_sandbox(Arc::new(sandbox.unwrap().into()))
    }

    pub fn in_sandbox(sandbox: Arc<RwLock<Sandbox>>) -> Self {
        Self::numbered(sandbox, NEXT.fetch_add(1, Ordering::SeqCst))
    }

    /// A case with the same namespace and user in another sandbox.
    pub fn twin_in(&self, sandbox: Arc<RwLock<Sandbox>>) -> Self {
        Self::numbered(sandbox, self.number)
    }

    fn numbered(sandbox: Arc<RwLock<Sandbox>>, number: usize) -> Self {
        assert!(number < USERS, "the sandbox has too few users");
        let api = sandbox.read().unwrap().api.clone();
        let desk = Desk {
            ns: format!("case{number}x"),
            ..Desk::new()
        };
        let case = Self {
            desk,
            number,
            sandbox,
            api,
            user: format!("admin-{number}"),
            guest: format!("guest-{number}"),
        };
        case.put(&namespace("%ns"));
        case.connect_through(&case.sandbox().url());
        case
    }

    pub fn sandbox(&self) -> RwLockReadGuard<'_, Sandbox> {
        self.sandbox.read().unwrap()
    }

    pub fn kubeconfig(&self, user: &str) -> Value {
        let url = self.sandbox().url();
        self.sandbox().kubeconfig(user, &self.ns, &url)
    }

    /// One that names no file, as a kubeconfig in a Secret must be.
    pub fn inline_kubeconfig(&self, server: &str) -> Value {
        let mut kubeconfig = self.kubeconfig(&self.user);
        let authority = STANDARD.encode(self.sandbox().identity.certificate.pem());
        kubeconfig["clusters"][0]["cluster"] =
            json!({"server": server, "certificate-authority-data": authority});
        kubeconfig
    }

    pub fn connect_through(&self, server: &str) {
        self.write(
            "kubeconfig",
            self.sandbox().kubeconfig(&self.user, &self.ns, server),
        );
    }

    /// Makes later commands run as the guest, with these RBAC rules in the case's namespace.
    pub fn become_guest(&self, rules: &str) {
        let header = "apiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: guest}";
        self.put(&format!("{header}\nkind: Role\nrules: {rules}"));
        self.put(&format!(
            "{header}\nkind: RoleBinding\nroleRef: {{kind: Role, name: guest}}\nsubjects: [{{kind: User, name: {}}}]",
            self.guest
        ));
        self.write("kubeconfig", self.kubeconfig(&self.guest));
        let rule = &parse(rules)[0];
        let question = format!(
            "kubectl auth can-i '{}' '{}'",
            rule["verbs"][0].as_str().unwrap(),
            rule["resources"][0].as_str().unwrap()
        );
        eventually("the role takes effect", || {
            self.shell(&question).code == Some(0)
        });
    }

    pub fn apply(&self, documents: &[&str], flags: &str) -> Run {
        self.on(documents, &format!("apply {flags}"))
    }

    /// The object in the case's namespace, unless its kind has none.
    pub fn object(&self, manifest: &str) -> Value {
        let mut object = parse(&self.fill(manifest));
        let is_global = [
            "Namespace",
            "CustomResourceDefinition",
            "APIService",
            "Node",
            "ClusterRole",
            "ClusterRoleBinding",
            "StorageClass",
        ]
        .iter()
        .any(|kind| object["kind"] == *kind)
            || object["apiVersion"] == "admissionregistration.k8s.io/v1";
        if !is_global && object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = self.ns.as_str().into();
        }
        object
    }

    /// Writes an object as someone other than kstack.
    pub fn put(&self, manifest: &str) -> Value {
        self.api.apply("someone", &self.object(manifest)).unwrap()
    }

    pub fn install(&self, definition: &str) {
        let crd = self.put(definition);
        let spec = &crd["spec"];
        let version = spec["versions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|version| version["storage"] == true)
            .unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let root = format!("/apis/{}/{}", text(&spec["group"]), text(&version["name"]));
        let is_listed = || {
            self.api.get(&root).is_some_and(|list| {
                list["resources"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|found| found["name"] == spec["names"]["plural"])
            })
        };
        eventually("the CRD is served", || {
            is_listed()
                && self
                    .api
                    .get(&format!("{root}/{}", text(&spec["names"]["plural"])))
                    .is_some()
        });
    }

    /// The live state of the object that a manifest names, or null.
    pub fn live(&self, manifest: &str) -> Value {
        self.api
            .find(&Api::path_of(&self.object(manifest)))
            .unwrap()
            .unwrap_or_default()
    }

    pub fn exists(&self, manifest: &str) -> bool {
        !self.live(manifest).is_null()
    }

    pub fn await_live(&self, manifest: &str) -> Value {
        eventually("the object exists", || self.exists(manifest));
        self.live(manifest)
    }

    pub fn edit(&self, manifest: &str, patch: Value) {
        self.api
            .merge(&Api::path_of(&self.object(manifest)), &patch)
            .unwrap();
    }

    /// Stands in for the seconds in which a killed run's lock lapses.
    pub fn lapse_locks(&self) {
        let lapsed = json!({"holder": "killed", "run": "0", "renewed": "2020-01-01T00:00:00Z"});
        let patch =
            json!({"metadata": {"annotations": {"kstack.dev/held-by": lapsed.to_string()}}});
        for record in self
            .api
            .list(&format!("/api/v1/namespaces/{}/configmaps", self.ns))
        {
            if record["metadata"]["annotations"]["kstack.dev/held-by"].is_string() {
                self.edit(
                    &map(record["metadata"]["name"].as_str().unwrap()),
                    patch.clone(),
                );
            }
        }
    }

    /// Each revision's number and result.
    pub fn revisions(&self, stack: &str) -> Vec<(u64, String)> {
        let listed = self.kstack(&format!("history {stack} -o json")).ok().json();
        let each = listed["revisions"].as_array().unwrap().iter();
        each.map(|revision| {
            (
                revision["revision"].as_u64().unwrap(),
                revision["result"].as_str().unwrap().into(),
            )
        })
        .collect()
    }

    pub fn open_gate(&self) {
        self.edit(&gate(), json!({"data": {"open": "yes"}}));
    }

    /// The API path of the object that a manifest names.
    pub fn path_of(&self, manifest: &str) -> String {
        Api::path_of(&self.object(manifest))
    }

    pub fn remove(&self, manifest: &str) {
        self.api
            .delete(&Api::path_of(&self.object(manifest)))
            .unwrap();
    }

    pub fn set_status(&self, manifest: &str, status: Value) {
        self.api
            .set_status(&self.await_live(manifest), status)
            .unwrap();
    }

    /// Installs upstream CRDs from the conformance data.
    pub fn install_upstream(&self, folder: &str) {
        let files = fs::read_dir(xtask::conformance::path(folder)).unwrap();
        files.for_each(|file| self.install(&fs::read_to_string(file.unwrap().path()).unwrap()));
    }

    /// How many pod templates a Deployment has rolled out.
    pub fn rollouts(&self, name: &str) -> usize {
        let is_seen =
            |live: Value| live["status"]["observedGeneration"] == live["metadata"]["generation"];
        eventually("the controller has seen it", || {
            is_seen(self.live(&deployment(name, "")))
        });
        self.api
            .list(&format!(
                "/apis/apps/v1/namespaces/{}/replicasets?labelSelector=app%3D{name}",
                self.ns
            ))
            .len()
    }

    pub fn pods(&self, app: &str) -> Vec<Value> {
        self.api.list(&format!(
            "/api/v1/namespaces/{}/pods?labelSelector=app%3D{app}",
            self.ns
        ))
    }

    /// Waits until the workload runs just `count` pods, which happens a moment after it is ready.
    pub fn settle(&self, app: &str, count: usize) {
        let is_up = |pod: &Value| {
            pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null()
        };
        eventually("the pods have settled", || {
            Some(self.pods(app)).is_some_and(|pods| pods.len() == count && pods.iter().all(is_up))
        });
    }

    pub fn audit(&self) -> Vec<Audited> {
        self.sandbox().audit(&self.user)
    }

    /// The requests that `act` makes.
    pub fn requests_of(&self, act: impl FnOnce()) -> Vec<Audited> {
        let before = self.audit().len();
        act();
        self.audit().split_off(before)
    }

    /// Asserts that the first request with this verb to each `resource/name` came in this order.
    #[track_caller]
    pub fn assert_order(&self, verb: &str, names: &[&str]) {
        let seen: Vec<_> = self
            .audit()
            .iter()
            .filter(|request| request.verb == verb)
            .map(|request| format!("{}/{}", request.resource, request.name))
            .collect();
        let places: Vec<_> = names
            .iter()
            .map(|name| seen.iter().position(|own| *own == self.fill(name)))
            .collect();
        assert!(
            places.iter().all(Option::is_some) && places.is_sorted(),
            "wanted {names:?} in {seen:#?}"
        );
    }

    #[track_caller]
    pub fn assert_no_writes(&self, act: impl FnOnce()) {
        let writes: Vec<_> = self
            .requests_of(act)
            .into_iter()
            .filter(Audited::is_write)
            .collect();
        assert!(writes.is_empty(), "{writes:#?}");
    }
}

pub fn parse(yaml: &str) -> Value {
    serde_saphyr::from_str_with_options(yaml, serde_saphyr::options! { budget: None }).unwrap()
}

/// The limit is only there so that a broken test ends.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(40));
    }
}

/// Kubernetes keeps times in whole seconds, and `reload` allows two more for clocks.
pub fn outlast_the_tolerance() {
    std::thread::sleep(Duration::from_millis(3100));
}
