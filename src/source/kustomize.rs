//! A kustomization, as kubectl builds it.

use super::location::login_of;
use crate::manifest::read::text_of;
use std::process::Command;

pub fn build(folder: &str, warnings: &mut Vec<String>) -> Result<String, String> {
    let output = Command::new("kubectl")
        .args(["kustomize", "--", folder])
        .output()
        .map_err(|error| format!("cannot run kubectl: {error}"))?;
    let remarks = String::from_utf8_lossy(&output.stderr).replace(login_of(folder), "");
    if !output.status.success() {
        return Err(remarks.trim().trim_start_matches("error: ").into());
    }
    warnings.extend(remarks.lines().map(String::from));
    text_of(output.stdout.as_slice())
}
