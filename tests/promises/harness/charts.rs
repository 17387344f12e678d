//! Charts, the servers that publish them, and files that SOPS has encrypted.

use super::{Desk, Value, json};
use base64::{Engine, engine::general_purpose::STANDARD};
use sha2::{Digest, Sha256};
use std::{
    collections::BTreeMap,
    fs,
    sync::{Arc, Mutex},
};
use xtask::server::{Reply, Server};

const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// The text of a Secret's key.
pub fn value_in(secret: &Value, key: &str) -> String {
    let encoded = secret["data"][key]
        .as_str()
        .unwrap_or_else(|| panic!("no {key} in {secret}"));
    String::from_utf8(STANDARD.decode(encoded).unwrap()).unwrap()
}

impl Desk {
    /// A chart that is named as its folder, with one template.
    pub fn write_chart(&self, folder: &str, version: &str, documents: &[&str]) {
        let name = folder.rsplit('/').next().unwrap();
        self.write(
            &format!("{folder}/Chart.yaml"),
            format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
        );
        self.write(
            &format!("{folder}/templates/all.yaml"),
            documents.join("\n---\n"),
        );
    }

    /// With a key in the place where sops looks for one.
    pub fn write_encrypted(&self, name: &str, text: &str, flags: &str) {
        self.write(name, text);
        let key = ".config/sops/age/keys.txt";
        self.shell(&format!(
            "mkdir -p .config/sops/age; [ -f {key} ] || age-keygen -o {key}; sops encrypt -i --age $(age-keygen -y {key}) {flags} {name}"
        ))
        .ok();
    }
}

/// A chart repository, and a registry with the same charts under `charts/`.
pub struct ChartServer {
    server: Server,
    state: Arc<Mutex<Published>>,
}

#[derive(Default)]
struct Published {
    /// By path, with the content type.
    files: BTreeMap<String, (&'static str, Vec<u8>)>,
    /// Each name, version and digest.
    charts: Vec<(String, String, String)>,
    login: Option<String>,
    requests: usize,
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

impl ChartServer {
    pub fn start() -> Self {
        let state = Arc::<Mutex<Published>>::default();
        let shared = state.clone();
        let server = Server::http(move |request| {
            let mut state = shared.lock().unwrap();
            state.requests += 1;
            if state.login.is_some() && request.header("authorization") != state.login.as_deref() {
                return Reply::new(401, "{}")
                    .with_header("www-authenticate", "Basic realm=\"charts\"");
            }
            let path = request.target.split('?').next().unwrap();
            match state.files.get(path) {
                None if path == "/v2/" => Reply::new(200, "{}"),
                None => Reply::new(404, "{}"),
                Some((kind, bytes)) => Reply::Answer {
                    status: 200,
                    headers: vec![
                        ("content-type".into(), kind.to_string()),
                        ("content-length".into(), bytes.len().to_string()),
                        ("docker-content-digest".into(), digest(bytes)),
                    ],
                    body: Box::new(std::io::Cursor::new(if request.method == "HEAD" {
                        Vec::new()
                    } else {
                        bytes.clone()
                    })),
                },
            }
        });
        Self { server, state }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn registry(&self) -> String {
        format!("127.0.0.1:{}", self.server.port())
    }

    pub fn requests(&self) -> usize {
        self.state.lock().unwrap().requests
    }

    pub fn require_login(&self, user_and_password: &str) {
        self.state.lock().unwrap().login =
            Some(format!("Basic {}", STANDARD.encode(user_and_password)));
    }

    fn package(desk: &Desk, name: &str, version: &str, documents: &[&str]) -> Vec<u8> {
        desk.write_chart(&format!("published/{name}"), version, documents);
        desk.shell(&format!("cd published && tar czf archive.tgz {name}"))
            .ok();
        fs::read(desk.path("published/archive.tgz")).unwrap()
    }

    pub fn publish(&self, desk: &Desk, name: &str, version: &str, documents: &[&str]) {
        let archive = Self::package(desk, name, version, documents);
        let mut state = self.state.lock().unwrap();
        state
            .charts
            .retain(|own| (&*own.0, &*own.1) != (name, version));
        state
            .charts
            .push((name.into(), version.into(), digest(&archive)[7..].into()));
        let mut index = json!({"apiVersion": "v1", "entries": {}});
        for (name, ..) in &state.charts {
            let versions = state.charts.iter().filter(|own| own.0 == *name).map(|(name, version, digest)| {
                json!({"apiVersion": "v2", "name": name, "version": version, "digest": digest, "urls": [format!("{name}-{version}.tgz")]})
            });
            index["entries"][name] = versions.collect();
        }
        let tags = Vec::from_iter(
            state
                .charts
                .iter()
                .filter(|own| own.0 == name)
                .map(|own| &own.1),
        );
        let tags = json!({"name": name, "tags": tags}).to_string().into_bytes();
        let config = json!({"apiVersion": "v2", "name": name, "version": version})
            .to_string()
            .into_bytes();
        let describe = |kind: &str, bytes: &[u8]| json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest(bytes), "size": bytes.len()});
        let manifest = json!({
            "schemaVersion": 2, "mediaType": OCI_MANIFEST,
            "config": describe("config.v1+json", &config), "layers": [describe("chart.content.v1.tar+gzip", &archive)],
        });
        let (root, manifest) = (
            format!("/v2/charts/{name}"),
            manifest.to_string().into_bytes(),
        );
        for (path, kind, bytes) in [
            (
                "/index.yaml".into(),
                "text/yaml",
                index.to_string().into_bytes(),
            ),
            (
                format!("/{name}-{version}.tgz"),
                "application/gzip",
                archive.clone(),
            ),
            (format!("{root}/tags/list"), "application/json", tags),
            (
                format!("{root}/manifests/{version}"),
                OCI_MANIFEST,
                manifest.clone(),
            ),
            (
                format!("{root}/manifests/{}", digest(&manifest)),
                OCI_MANIFEST,
                manifest,
            ),
            (
                format!("{root}/blobs/{}", digest(&config)),
                "application/octet-stream",
                config,
            ),
            (
                format!("{root}/blobs/{}", digest(&archive)),
                "application/octet-stream",
                archive,
            ),
        ] {
            state.files.insert(path, (kind, bytes));
        }
    }

    /// Swaps the archive, and leaves its digests as they are.
    pub fn tamper(&self, desk: &Desk, name: &str, version: &str, documents: &[&str]) {
        let (forged, mut state) = (
            Self::package(desk, name, version, documents),
            self.state.lock().unwrap(),
        );
        let genuine = state.files[&format!("/{name}-{version}.tgz")].1.clone();
        for (_, bytes) in state
            .files
            .values_mut()
            .filter(|(_, bytes)| *bytes == genuine)
        {
            bytes.clone_from(&forged);
        }
    }
}
