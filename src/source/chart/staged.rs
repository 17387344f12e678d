//! A chart and its values in a private folder, and one render of them.

use super::{contents::Contents, dependencies, helm::Helm, request::Chart};
use crate::manifest::documents::parse_all;
use crate::{
    manifest::{ChartVersion, text::to_json},
    source::{
        location::{FileOrInline, display_name, read_any, read_file, read_text},
        patch::Patches,
        program::Runner,
        scratch::Scratch,
        sops,
    },
};
use base64::{Engine, engine::general_purpose::STANDARD};
use ring::pbkdf2;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::{
    collections::BTreeMap,
    num::NonZeroU32,
    sync::atomic::{AtomicUsize, Ordering},
};

/// `helm template` prints no NOTES, so this template does. Helm renders it after the others, as its name sorts first.
const NOTES_FILE: &str = "templates/0-kstack-notes.yaml";
const NOTES_TEMPLATE: &str =
    r#"notes: "{{ include (print .Template.BasePath "/NOTES.txt") . | b64enc }}""#;
/// No flag sets the revision, so a template does. Helm renders the deepest first.
const REVISION_DEPTH: usize = 32;
const STRETCH: NonZeroU32 = NonZeroU32::new(100_000).unwrap();

pub struct Staged {
    /// For a message.
    pub name: String,
    pub version: ChartVersion,
    pub release_name: Option<String>,
    pub regenerates: bool,
    /// A digest of the chart, its values and the patches.
    pub inputs: String,
    pub crd_files: Vec<Vec<u8>>,
    helm: Helm,
    scratch: Scratch,
    value_flags: Vec<String>,
    /// The copy of each file of values, and its name for the user.
    value_names: Vec<(String, String)>,
    renders: AtomicUsize,
}

/// What a render is for.
#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub is_upgrade: bool,
    pub revision: u32,
}

#[derive(Default)]
pub struct Render {
    /// By template.
    pub files: BTreeMap<String, String>,
    pub notes: String,
    pub remarks: Vec<String>,
}

impl Staged {
    /// Blocks.
    pub fn new(runner: &Runner, chart: &Chart, patches: &Patches) -> Result<Self, String> {
        let helm = Helm::find(runner)?;
        let contents = dependencies::load(runner, &chart.location)?;
        let mut staged = Self {
            name: chart.name(),
            version: contents.version()?,
            release_name: chart.release_name.clone(),
            regenerates: chart.regenerates,
            inputs: String::new(),
            crd_files: contents.crd_files(),
            helm,
            scratch: Scratch::new()?,
            value_flags: Vec::new(),
            value_names: Vec::new(),
            renders: AtomicUsize::new(0),
        };
        let of_chart = staged.add_chart(&contents)?;
        let mut of_values = staged.add_values(runner, chart)?;
        of_values.update(patches.text());
        let mut inputs = [0; 16];
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            STRETCH,
            &of_chart.finalize(),
            &of_values.finalize(),
            &mut inputs,
        );
        staged.inputs = hex::encode(inputs);
        Ok(staged)
    }

    fn add_chart(&self, contents: &Contents) -> Result<Sha256, String> {
        let mut digest = Sha256::new();
        for (path, bytes) in &contents.files {
            self.scratch.write(format!("chart/{path}"), bytes)?;
            digest.update(format!("{path} {}", bytes.len()));
            digest.update(bytes);
        }
        if contents.files.contains_key("templates/NOTES.txt") {
            self.scratch
                .write(format!("chart/{NOTES_FILE}"), NOTES_TEMPLATE)?;
        }
        Ok(digest)
    }

    fn add_values(&mut self, runner: &Runner, chart: &Chart) -> Result<Sha256, String> {
        let mut digest = Sha256::new();
        for values in &chart.values {
            let name = values.name();
            let text = match values {
                FileOrInline::Inline { content, .. } => Ok(to_json(content)),
                FileOrInline::File(location) => {
                    read_text(location).and_then(|text| sops::plain_text(runner, location, text))
                }
            };
            let text = text.map_err(|why| format!("{name}: {why}"))?;
            // Neither a comment nor a line ending is a change.
            let parsed: Vec<_> = parse_all(&text).into_iter().map(Result::ok).collect();
            digest.update(to_json(&parsed));
            self.add_value_file("--values=", name, text.as_bytes())?;
        }
        for (key, location) in chart.file_settings() {
            let named = |why| format!("--set-file {key}={}: {why}", display_name(location));
            let bytes = read_any(location).map_err(named)?;
            let bytes = sops::decrypt_bytes(runner, location, &bytes)
                .map_err(named)?
                .unwrap_or(bytes);
            digest.update(Sha256::digest(&bytes));
            self.add_value_file(
                &format!("--set-file={key}="),
                display_name(location),
                &bytes,
            )?;
        }
        for (flag, settings) in [("--set", &chart.set), ("--set-string", &chart.set_string)] {
            self.value_flags
                .extend(settings.iter().map(|setting| format!("{flag}={setting}")));
        }
        digest.update(to_json(&self.value_flags));
        Ok(digest)
    }

    fn add_value_file(&mut self, flag: &str, name: String, bytes: &[u8]) -> Result<(), String> {
        let copy = format!("values/{}.copy", self.value_names.len());
        self.scratch.write(&copy, bytes)?;
        self.value_flags.push(format!("{flag}{copy}"));
        self.value_names.push((copy, name));
        Ok(())
    }

    /// For the renders that follow.
    pub fn set_revision(&self, revision: u32) -> Result<(), String> {
        let path = format!("chart/templates/{}kstack.yaml", "z/".repeat(REVISION_DEPTH));
        let template = format!(r#"{{{{- $_ := set .Release "Revision" {revision} -}}}}"#);
        self.scratch.write(path, template).map(drop)
    }

    /// Blocks. `server` is the address of the cluster, if there is one.
    pub fn render(
        &self,
        runner: &Runner,
        release: &Release,
        server: Option<&str>,
        has_crds: bool,
    ) -> Result<Render, String> {
        let number = self.renders.fetch_add(1, Ordering::Relaxed);
        let (kubeconfig, output) = (format!("kubeconfig-{number}"), format!("output-{number}"));
        let config = json!({
            "clusters": [{"name": "front", "cluster": {"server": server}}],
            "contexts": [{"name": "front", "context": {"cluster": "front"}}],
            "current-context": "front",
        });
        self.scratch.write(&kubeconfig, to_json(&config))?;
        let mut command = self.helm.template(&kubeconfig, server.is_some());
        // By relative paths, a Helm that outlives us can write nothing once the folder has gone.
        command
            .current_dir(self.scratch.path())
            .args(["--output-dir", &output, "--namespace", &release.namespace])
            .args(release.is_upgrade.then_some("--is-upgrade"))
            .args(has_crds.then_some("--include-crds"))
            .args(&self.value_flags)
            .args(["--", &release.name, "./chart"]);
        let remarks = runner
            .run(command, &[])
            .map_err(|why| self.in_users_terms(why))?
            .remarks;
        let mut render = self.read_output(&output)?;
        render.remarks = remarks
            .into_iter()
            // Helm 4 says that of any chart with CRDs. Here it is told of the kinds that they will bring.
            .filter(|line| !line.contains("Rendering may fail or contain inaccuracies"))
            .map(|line| self.in_users_terms(line))
            .collect();
        Ok(render)
    }

    fn read_output(&self, folder: &str) -> Result<Render, String> {
        let (root, mut render) = (self.scratch.path().join(folder), Render::default());
        let mut size = 0;
        // There is no folder if the chart renders nothing.
        for entry in walkdir::WalkDir::new(&root)
            .into_iter()
            .filter(|_| root.exists())
        {
            let entry = entry.map_err(|error| error.to_string())?;
            if !entry.file_type().is_file() {
                continue;
            }
            let parts = entry
                .path()
                .strip_prefix(&root)
                .unwrap_or(entry.path())
                .iter();
            let name = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            let text = read_file(entry.path())
                .map_err(|why| format!("what helm made of {name} is {why}"))?;
            size += text.len();
            if size > crate::manifest::read::MOST_TEXT_BYTES {
                return Err("helm rendered more than the limit of 256 MiB".into());
            }
            if name.ends_with(NOTES_FILE) {
                let notes = STANDARD
                    .decode(text.split('"').nth(1).unwrap_or_default())
                    .unwrap_or_default();
                render.notes = String::from_utf8_lossy(&notes).into();
            } else {
                render.files.insert(name, text);
            }
        }
        Ok(render)
    }

    fn in_users_terms(&self, mut text: String) -> String {
        for (copy, name) in &self.value_names {
            text = text.replace(copy, name);
        }
        let advice = "Use --debug flag to render out invalid YAML";
        text.replace(advice, "")
            .replace(NOTES_FILE, "templates/NOTES.txt")
            .trim()
            .into()
    }
}
