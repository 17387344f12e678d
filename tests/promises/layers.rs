//! Imports point down the layers that `docs/architecture.md` lists, and no files import each other in a circle.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Attribute, ItemMod, ItemUse, UseTree, visit::Visit};

/// From the top. Those of one layer do not import each other either.
const LAYERS: [&[&str]; 12] = [
    &["cli"],
    &["output"],
    &["project"],
    &["deploy"],
    &["source", "reload", "machines", "controlplane"],
    &["inventory"],
    &["plan"],
    &["ownership"],
    &["readiness"],
    &["cluster"],
    &["jsonpath"],
    &["manifest"],
];
const DEPLOY_LAYERS: [&[&str]; 5] = [
    &["commands"],
    &["test_run", "prediction", "drift"],
    &["teardown", "status"],
    &["reconcile"],
    &["remove"],
];

type Path = Vec<String>;

/// What one file names, outside its tests.
#[derive(Default)]
struct Imports {
    module: Path,
    paths: Vec<Path>,
    /// By the name under which the file has it.
    used: BTreeMap<String, Path>,
}

impl Imports {
    fn absolute(&self, path: &[String]) -> Path {
        let mut absolute = self.module.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => absolute.clear(),
                "super" => drop(absolute.pop()),
                "self" => {}
                _ => absolute.push(segment.clone()),
            }
        }
        absolute
    }

    fn add(&mut self, mut path: Path, tree: &UseTree, is_export: bool) {
        match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add(path, &step.tree, is_export);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|item| self.add(path.clone(), item, is_export));
            }
            UseTree::Name(name) => path.push(name.ident.to_string()),
            UseTree::Rename(rename) => path.push(rename.ident.to_string()),
            UseTree::Glob(_) => {}
        }
        let absolute = self.absolute(&path);
        if let Some(name) = absolute.last() {
            self.used.insert(name.clone(), absolute.clone());
        }
        // A front door only passes names on.
        if !is_export {
            self.paths.push(absolute);
        }
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let list = attribute.meta.require_list();
        list.is_ok_and(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
    })
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let is_export = !matches!(item.vis, syn::Visibility::Inherited);
        self.add(Path::new(), &item.tree, is_export);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        if !is_for_tests(&item.attrs) {
            syn::visit::visit_item_mod(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let mut segments = Path::from_iter(path.segments.iter().map(|own| own.ident.to_string()));
        if let Some(module) = self.used.get(&segments[0]).filter(|_| segments.len() > 1) {
            segments.splice(..1, module.clone());
            self.paths.push(segments);
        } else if segments.len() > 1 && ["crate", "super"].contains(&segments[0].as_str()) {
            self.paths.push(self.absolute(&segments));
        }
        syn::visit::visit_path(self, path);
    }
}

/// The module that defines what `path` names. `None` if it is another crate's.
fn definer<'a>(modules: &'a BTreeMap<Path, Imports>, path: &[String]) -> Option<&'a Path> {
    let length = (1..=path.len()).rfind(|length| modules.contains_key(&path[..*length]))?;
    let (module, imports) = modules.get_key_value(&path[..length])?;
    match path.get(length).and_then(|name| imports.used.get(name)) {
        Some(further) if !further.starts_with(&path[..=length]) => {
            definer(modules, &[further, &path[length + 1..]].concat())
        }
        _ => Some(module),
    }
}

fn points_up(layers: &[&[&str]], from: &str, to: &str) -> bool {
    let depth = |name: &str| layers.iter().position(|layer| layer.contains(&name));
    from != to && depth(from).is_some() && depth(to).is_some_and(|to| Some(to) <= depth(from))
}

/// Each file is its path below `src/`, and its text.
fn violations(files: &[(String, String)]) -> BTreeSet<String> {
    let mut modules = BTreeMap::new();
    for (file, text) in files {
        let name = file.trim_end_matches(".rs").trim_end_matches("/mod");
        let mut imports = Imports {
            module: name.split('/').map(String::from).collect(),
            ..Imports::default()
        };
        imports.visit_file(&syn::parse_file(text).unwrap());
        modules.insert(imports.module.clone(), imports);
    }
    let mut found = BTreeSet::new();
    let mut graph = DiGraphMap::<_, _, std::hash::RandomState>::new();
    for (from, imports) in &modules {
        if !LAYERS.concat().contains(&from[0].as_str()) {
            found.insert(format!("{} is in no layer", from[0]));
        }
        for path in &imports.paths {
            if from[0] != "cli"
                && path
                    .strip_prefix(&from[..])
                    .is_some_and(|rest| rest.starts_with(&["clap".into()]))
            {
                found.insert(format!("{} imports clap", from.join("/")));
            }
            let Some(to) = definer(&modules, path).filter(|to| *to != from) else {
                continue;
            };
            graph.add_edge(from, to, ());
            let is_up_in_deploy = match (&from[..], &to[..]) {
                ([one, from, ..], [other, to, ..]) if one == "deploy" && other == "deploy" => {
                    (from == "engine" && to != "engine") || points_up(&DEPLOY_LAYERS, from, to)
                }
                _ => false,
            };
            if is_up_in_deploy || points_up(&LAYERS, &from[0], &to[0]) {
                found.insert(format!("{} imports {}", from.join("/"), to.join("/")));
            }
        }
    }
    for circle in tarjan_scc(&graph)
        .into_iter()
        .filter(|circle| circle.len() > 1)
    {
        let names = BTreeSet::from_iter(circle.iter().map(|module| module.join("/")));
        found.insert(format!("a circle: {}", Vec::from_iter(names).join(", ")));
    }
    found
}

#[test]
fn imports_point_down_and_make_no_circle() {
    let root = xtask::root().join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let is_test_code =
            name.starts_with("fuzz") || name.starts_with("testing") || name.ends_with("tests.rs");
        if name.ends_with(".rs") && !is_test_code {
            files.push((name.to_owned(), std::fs::read_to_string(&path).unwrap()));
        }
    }
    assert_eq!(violations(&files), BTreeSet::new());
}

#[test]
fn each_way_of_writing_a_wrong_import_is_caught() {
    let check = |text: &str| {
        let files = [
            ("plan/a.rs", text),
            ("plan/b.rs", "use crate::plan::A;"),
            ("plan/mod.rs", "pub use a::A; pub use b::B;"),
            ("cli/mod.rs", ""),
            ("manifest/mod.rs", ""),
        ];
        Vec::from_iter(violations(
            &files.map(|(name, text)| (name.into(), text.into())),
        ))
        .concat()
    };
    for upward in [
        "use crate::{manifest::X, cli::Y};",
        "use super::super::cli::Y as Z;",
        "fn f() { crate::cli::main() }",
    ] {
        assert_eq!(check(upward), "plan/a imports cli");
    }
    assert_eq!(check("use super::B;"), "a circle: plan/a, plan/b");
    assert_eq!(check("use clap::Args;"), "plan/a imports clap");
    assert_eq!(
        check("use crate::manifest::X; #[cfg(test)] mod tests { use crate::cli::Y; }"),
        ""
    );
}
