//! Imports point down the layers that `docs/architecture.md` lists.

use regex::Regex;

/// Those of one layer do not import each other either.
const LAYERS: [&[&str]; 7] = [
    &["cli"],
    &["output"],
    &["stack"],
    &["reload", "machines", "controlplane"],
    &["readiness"],
    &["cluster"],
    &["manifest"],
];

#[test]
fn no_module_imports_one_beside_or_above_it() {
    let statement = Regex::new(r"use crate::\{\n[^;]*;|crate::\{?\w+").unwrap();
    for (depth, layer) in LAYERS.iter().enumerate() {
        for own in *layer {
            let mut others = LAYERS[..=depth].concat();
            others.retain(|other| other != own);
            let import =
                Regex::new(&format!(r"(crate::\{{?|\n    )({})\b", others.join("|"))).unwrap();
            let files = walkdir::WalkDir::new(xtask::root().join("src").join(own));
            for file in files.into_iter().flatten().filter(|_| !others.is_empty()) {
                let text = std::fs::read_to_string(file.path()).unwrap_or_default();
                let found = statement
                    .find_iter(&text)
                    .find(|own| import.is_match(own.as_str()));
                assert_eq!(found, None, "{}", file.path().display());
            }
        }
    }
}
