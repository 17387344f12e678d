//! Finding the project file, and checking all of it, whichever environment is asked for.

use super::{
    document::{Document, unknown},
    entries::{EnvironmentEntry, FORMAT, ProjectEntry, StackEntry},
    model::{Environment, Project},
    stack::{Output, Stack, Template},
    variables::{Resolver, Variables},
};
use crate::{
    inventory::ApplySet,
    manifest::{Json, ValidationError, ValidationErrors, text::is_dns_label, yaml},
    plan::{Edge, Graph, Need},
    source::read_text,
};
use anyhow::{Result, anyhow, bail};
use serde_json::{Map, Value};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    rc::Rc,
};

const FILE_NAME: &str = "kstack.yaml";
const MOST_ENTRIES: usize = 50_000;
const NAMING: &str = "use up to 63 lower-case letters, digits and dashes";

impl Project {
    /// Without a path, it is the nearest one from here upwards.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let path = match path {
            Some(folder) if folder.is_dir() => folder.join(FILE_NAME),
            Some(file) => file.into(),
            None => find()?,
        };
        let name = path.to_string_lossy();
        let text = read_text(&name).map_err(|why| anyhow!("{name}: {why}"))?;
        Ok(Self::parse(&path, &text)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, ValidationErrors> {
        let document = Document::parse(&path.to_string_lossy(), text)?;
        let mut reader = Reader {
            document: Rc::new(document),
            folder: path.parent().unwrap_or(Path::new("")).into(),
            faults: Vec::new(),
        };
        let project = reader.project(path);
        if let Some(mark) = yaml::pasted_mark(text).filter(|_| !reader.faults.is_empty()) {
            reader
                .faults
                .push(ValidationError::new(format!("{}: {mark}", path.display())));
        }
        ValidationErrors::check(reader.faults)?;
        project.ok_or(ValidationErrors(Vec::new()))
    }
}

/// A relative path, so that messages stay short.
fn find() -> Result<PathBuf> {
    let mut folder = PathBuf::new();
    for _ in std::env::current_dir()?.ancestors() {
        if folder.join(FILE_NAME).exists() {
            return Ok(folder.join(FILE_NAME));
        }
        folder.push("..");
    }
    bail!("there is no {FILE_NAME} here or in a folder above; --project FILE names one")
}

struct Reader {
    document: Rc<Document>,
    folder: PathBuf,
    faults: Vec<ValidationError>,
}

impl Reader {
    fn fault(&mut self, path: &[&str], why: impl Into<String>) {
        self.faults.push(self.document.fault(path, why));
    }

    /// In the file's order.
    fn names(&self, section: &str) -> Vec<String> {
        let mut names = Vec::from_iter(
            self.document.content[section]
                .entries()
                .map(|(name, _)| name.clone()),
        );
        names.sort_by_cached_key(|name| self.document.origin(&[section, name]).line);
        names
    }

    fn project(&mut self, path: &Path) -> Option<Project> {
        let document = self.document.clone();
        if let Some(format) = document.content["format"]
            .as_u64()
            .filter(|format| *format != u64::from(FORMAT))
        {
            self.fault(
                &["format"],
                format!("it has format {format}, which this kstack cannot read; upgrade kstack"),
            );
            return None;
        }
        let entry: ProjectEntry =
            document.typed(&[], document.content.clone(), &mut self.faults)?;
        let ProjectEntry {
            project: name,
            vars,
            environments,
            stacks,
            format: _format,
        } = entry;
        if !is_dns_label(&name) {
            self.fault(
                &["project"],
                format!("{name:?} is not a project's name: {NAMING}"),
            );
        }
        if environments.len() * stacks.map_or(0, |stacks| stacks.len()) > MOST_ENTRIES {
            self.fault(
                &["stacks"],
                format!("stacks times environments is more than the limit of {MOST_ENTRIES}"),
            );
            return None;
        }
        let (names, stack_names) = (self.names("environments"), self.names("stacks"));
        for name in &stack_names {
            self.check_only(name);
        }
        let (mut environments, mut edges) = (Vec::new(), Vec::new());
        for (position, own) in names.iter().enumerate() {
            let mut variables = Variables {
                project: name.clone(),
                environment: own.clone(),
                vars: Value::Null,
            };
            let entry = self.environment_entry(&mut variables, &vars);
            for earlier in entry.after.items() {
                match names.iter().position(|other| other == earlier) {
                    Some(to) => edges.push(Edge::new(position, to, Need::Ready, "after")),
                    None => self.fault(
                        &["environments", own, "after"],
                        unknown("environment", earlier, names.iter().map(String::as_str)),
                    ),
                }
            }
            environments.push(self.environment(entry, &Rc::new(variables), &stack_names));
        }
        let order = self.ordered(
            "environments",
            &Vec::from_iter(names.iter().map(String::as_str)),
            edges,
        );
        Some(Project {
            name,
            path: path.into(),
            environments,
            order,
        })
    }

    /// Also gives the variables their `vars`.
    fn environment_entry(
        &mut self,
        variables: &mut Variables,
        shared: &Map<String, Value>,
    ) -> EnvironmentEntry {
        let path = ["environments", &variables.environment];
        if !is_dns_label(path[1]) {
            self.fault(
                &path,
                format!("{:?} is not an environment's name: {NAMING}", path[1]),
            );
        }
        let mut own = self.resolved(&path, self.document.content.at(&path).clone(), variables);
        if own.is_null() {
            own = Map::new().into();
        }
        let entry: EnvironmentEntry = self
            .document
            .typed(&path, own, &mut self.faults)
            .unwrap_or_default();
        let mut vars = self.resolved(&["vars"], shared.clone().into(), variables);
        json_patch::merge(&mut vars, &entry.vars.clone().into());
        variables.vars = vars;
        entry
    }

    fn resolved(&mut self, path: &[&str], mut value: Value, variables: &Variables) -> Value {
        let mut resolver = Resolver {
            variables,
            outputs: &mut |_, _, _| Err(ONLY_IN_VALUES.into()),
            path: path.iter().map(ToString::to_string).collect(),
            faults: Vec::new(),
        };
        resolver.resolve(&mut value);
        for (path, why) in resolver.faults {
            self.faults.push(self.document.fault(&path, why));
        }
        value
    }

    fn environment(
        &mut self,
        entry: EnvironmentEntry,
        variables: &Rc<Variables>,
        names: &[String],
    ) -> Environment {
        let default_namespace = entry.namespace.as_deref().unwrap_or("default");
        let mut stacks = Vec::new();
        for name in names {
            if self.has_stack(name, &variables.environment) {
                stacks.extend(self.stack(name, variables, default_namespace));
            }
        }
        let positions: HashMap<&str, usize> = (0..)
            .zip(&stacks)
            .map(|(position, stack)| (stack.name(), position))
            .collect();
        let mut edges = Vec::new();
        for (from, stack) in stacks.iter().enumerate() {
            for earlier in stack.entry.after.items() {
                if !names.contains(earlier) {
                    self.fault(
                        &["stacks", stack.name(), "after"],
                        unknown("stack", earlier, names.iter().map(String::as_str)),
                    );
                }
                // One that this environment lacks holds nothing up.
                edges.extend(
                    positions
                        .get(earlier.as_str())
                        .map(|to| Edge::new(from, *to, Need::Ready, "after")),
                );
            }
            for (source, output) in &stack.takes {
                let edge =
                    |to: &usize| Edge::new(from, *to, Need::Ready, format!("its output {output}"));
                edges.extend(positions.get(source.as_str()).map(edge));
            }
        }
        self.ordered(
            "stacks",
            &Vec::from_iter(stacks.iter().map(Stack::name)),
            edges.clone(),
        );
        Environment {
            name: variables.environment.clone(),
            context: entry.context,
            stacks,
            edges,
        }
    }

    /// By the entry as it is written, since the variables that it uses may be missing where it does not go.
    fn has_stack(&self, name: &str, environment: &str) -> bool {
        match &self.document.content["stacks"][name]["only"] {
            Value::Null => true,
            only => only == environment || only.items().iter().any(|own| own == environment),
        }
    }

    fn check_only(&mut self, name: &str) {
        let document = self.document.clone();
        let (only, environments) = (
            &document.content["stacks"][name]["only"],
            &document.content["environments"],
        );
        for own in only
            .items()
            .iter()
            .chain([only])
            .filter(|own| !own.is_null() && !own.is_array())
        {
            if environments.get(own.text()).is_none() {
                let known = environments.entries().map(|(name, _)| name.as_str());
                self.fault(
                    &["stacks", name, "only"],
                    unknown("environment", &crate::plan::as_text(own), known),
                );
            }
        }
    }

    fn stack(
        &mut self,
        name: &str,
        variables: &Rc<Variables>,
        default_namespace: &str,
    ) -> Option<Stack> {
        let template = Template {
            document: self.document.clone(),
            variables: variables.clone(),
            folder: self.folder.clone(),
            name: name.into(),
        };
        let (mut takes, mut faults) = (BTreeSet::new(), Vec::new());
        let mut take = |path: &[String], stack: &str, output: &str| {
            self.check_output(path, stack, output, &variables.environment)?;
            takes.insert((stack.into(), output.into()));
            Ok("".into())
        };
        let entry = template.entry(&mut take, &mut faults);
        let is_sound = faults.is_empty();
        self.faults.append(&mut faults);
        let entry = entry?;
        if let Some(why) = contradiction(&entry).filter(|_| is_sound) {
            self.fault(&["stacks", name], format!("stack {name} {why}"));
        }
        let namespace = entry.namespace.as_deref().unwrap_or(default_namespace);
        if is_sound && !is_dns_label(namespace) {
            self.fault(
                &["stacks", name, "namespace"],
                format!("{namespace:?} is not a namespace's name: {NAMING}"),
            );
        }
        if let Err(why) = ApplySet::parse(&format!("default/{name}"), "") {
            self.fault(&["stacks", name], why.replacen("default/", "", 1));
        }
        let mut outputs = BTreeMap::new();
        for (own, output) in &entry.outputs {
            match Output::new(output, namespace) {
                Ok(output) => _ = outputs.insert(own.clone(), output),
                Err(why) => self.fault(
                    &["stacks", name, "outputs", own],
                    format!("output {own}: {why}"),
                ),
            }
        }
        Some(Stack {
            set: ApplySet::new(name, namespace),
            origin: self.document.origin(&["stacks", name]),
            timeout: template.duration("timeout", entry.timeout.as_ref(), &mut self.faults),
            settle: template.duration("settle", entry.settle.as_ref(), &mut self.faults),
            bindings: template.bindings(&entry.bind, &mut self.faults),
            entry,
            outputs,
            takes,
            template,
        })
    }

    fn check_output(
        &self,
        path: &[String],
        stack: &str,
        output: &str,
        environment: &str,
    ) -> Result<(), String> {
        let stacks = &self.document.content["stacks"];
        fn keys(map: &Value) -> impl Iterator<Item = &str> {
            map.entries().map(|(name, _)| name.as_str())
        }
        let is_inline = match path {
            [_, _, key, rest @ ..] => {
                ["values", "patches"].contains(&key.as_str())
                    && rest.iter().any(|key| key.parse::<usize>().is_err())
            }
            _ => false,
        };
        if !is_inline {
            Err(ONLY_IN_VALUES.into())
        } else if stacks.get(stack).is_none() {
            Err(unknown("stack", stack, keys(stacks)))
        } else if stacks[stack]["outputs"].get(output).is_none() {
            Err(format!(
                "stack {stack}: {}",
                unknown("output", output, keys(&stacks[stack]["outputs"]))
            ))
        } else if !self.has_stack(stack, environment) {
            Err(format!(
                "environment {environment} has no stack {stack} to take {output} from"
            ))
        } else {
            Ok(())
        }
    }

    fn ordered(&mut self, section: &str, names: &[&str], mut edges: Vec<Edge>) -> Graph {
        for edge in edges.extract_if(.., |edge| edge.from == edge.to) {
            let name = names[edge.from];
            self.fault(
                &[section, name],
                format!("{name} cannot come after itself ({})", edge.reason),
            );
        }
        let (graph, cycles) = Graph::build(names.len(), edges, Vec::new());
        for cycle in cycles.iter().filter(|cycle| !cycle.is_empty()) {
            self.fault(
                &[section, names[cycle[0]]],
                describe_cycle(&graph, cycle, names),
            );
        }
        graph
    }
}

const ONLY_IN_VALUES: &str =
    "an output can stand only inside the values and patches that this file holds itself";

pub fn describe_cycle(graph: &Graph, cycle: &[usize], names: &[&str]) -> String {
    let edges = cycle
        .iter()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .flat_map(|from| graph.of(*from));
    let inner = edges.filter(|edge| cycle.contains(&edge.to));
    let steps = inner.map(|edge| {
        format!(
            "{} needs {} ({})",
            names[edge.from], names[edge.to], edge.reason
        )
    });
    format!(
        "a cycle: {}; drop one of these, or move what they share into a stack of its own",
        Vec::from_iter(steps).join(", ")
    )
}

fn contradiction(entry: &StackEntry) -> Option<&'static str> {
    let has_values = !entry.values.items().is_empty()
        || [&entry.set, &entry.set_string, &entry.set_file]
            .iter()
            .any(|list| !list.items().is_empty());
    let needs_chart = has_values
        || entry.repo.is_some()
        || entry.version.is_some()
        || entry.release_name.is_some();
    match entry.chart {
        Some(_) => None,
        None if entry.files.items().is_empty() && entry.kustomize.is_none() => {
            Some("needs files, kustomize or chart")
        }
        None => needs_chart
            .then_some("has settings for a chart, but no chart; `patches` can change any manifest"),
    }
}
