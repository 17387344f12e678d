//! Which credential plugins the user's kuberc allows. Its aliases and defaults are for kubectl's own commands.

use super::{home::kube_folder, kubeconfig::read_document};
use crate::manifest::Json;
use anyhow::{Context as _, Result, bail, ensure};
use serde_json::Value;
use std::{env, path::PathBuf};

/// `flag` is the value of `--kuberc`. A file that cannot be read allows nothing, since it may have been meant to forbid.
pub fn ensure_allowed(plugin: &str, flag: Option<&PathBuf>) -> Result<()> {
    let Some(path) = locate(flag) else {
        return Ok(());
    };
    read_document(&path)
        .and_then(|kuberc| check(&kuberc, plugin))
        .with_context(|| {
            format!(
                "the credential plugin {plugin} was not run: kuberc {}",
                path.display()
            )
        })
}

fn locate(flag: Option<&PathBuf>) -> Option<PathBuf> {
    let variable = env::var_os("KUBERC").filter(|value| !value.is_empty());
    let is_gate_closed =
        env::var("KUBECTL_KUBERC").is_ok_and(|value| value.eq_ignore_ascii_case("false"));
    if is_gate_closed || variable.as_ref().is_some_and(|value| value == "off") {
        return None;
    }
    let named = flag.filter(|path| !path.as_os_str().is_empty()).cloned();
    let usual =
        || Some(kube_folder()?.join("kuberc")).filter(|path| path.try_exists().unwrap_or(true));
    named.or(variable.map(PathBuf::from)).or_else(usual)
}

fn check(kuberc: &Value, plugin: &str) -> Result<()> {
    let allowlist = &kuberc["credentialPluginAllowlist"];
    match kuberc["credentialPluginPolicy"].text() {
        "" | "AllowAll" => ensure!(
            allowlist.is_null(),
            "it has a credentialPluginAllowlist, but its credentialPluginPolicy is not Allowlist"
        ),
        "DenyAll" => bail!("its credentialPluginPolicy is DenyAll"),
        "Allowlist" => {
            // kubectl 1.35 calls the field `name`, and later ones `command`.
            let entries = allowlist.items().iter();
            let mut allowed =
                entries.flat_map(|entry| [entry["command"].text(), entry["name"].text()]);
            ensure!(
                allowed.any(|entry| is_same_program(entry, plugin)),
                "its credentialPluginAllowlist does not have that command"
            );
        }
        other => bail!(
            "its credentialPluginPolicy is {other:?}, and must be AllowAll, DenyAll or Allowlist"
        ),
    }
    Ok(())
}

/// As for kubectl, a name and the path at which it is found are the same, and a link is not what it leads to.
fn is_same_program(entry: &str, plugin: &str) -> bool {
    entry == plugin || which::which(entry).is_ok_and(|found| which::which(plugin) == Ok(found))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_a_valid_policy_that_covers_the_plugin_lets_it_run() {
        let shell = which::which("sh").unwrap();
        for (policy, allowlist, is_allowed) in [
            ("", json!(null), true),
            ("AllowAll", json!(null), true),
            ("DenyAll", json!(null), false),
            ("denyall", json!(null), false),
            ("", json!([{"command": "sh"}]), false),
            ("Allowlist", json!(null), false),
            ("Allowlist", json!([{"command": "other"}, {}]), false),
            (
                "Allowlist",
                json!([{"command": "other"}, {"name": "sh"}]),
                true,
            ),
            ("Allowlist", json!([{"command": shell}]), true),
        ] {
            let kuberc =
                json!({"credentialPluginPolicy": policy, "credentialPluginAllowlist": allowlist});
            assert_eq!(check(&kuberc, "sh").is_ok(), is_allowed, "{kuberc}");
        }
    }
}
