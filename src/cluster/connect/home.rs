//! The folder `.kube`, where kubectl would look for it.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

pub fn kube_folder() -> Option<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    let home = if cfg!(windows) {
        on_windows(variable, Path::exists)
    } else {
        variable("HOME").map(PathBuf::from)
    };
    Some(home?.join(".kube"))
}

/// Windows has up to three homes. The first with a kubeconfig counts, and the home drive goes last if none has one.
fn on_windows(
    variable: impl Fn(&str) -> Option<OsString>,
    exists: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    let drive = variable("HOMEDRIVE").zip(variable("HOMEPATH"));
    let drive = drive.map(|(drive, path)| OsString::from_iter([drive, path]));
    let [home, drive, profile] =
        [variable("HOME"), drive, variable("USERPROFILE")].map(|folder| folder.map(PathBuf::from));
    let mut folders = [&home, &drive, &profile].into_iter().flatten();
    let configured = folders.find(|folder| exists(&folder.join(".kube").join("config")));
    let mut folders = [&home, &profile, &drive].into_iter().flatten();
    configured
        .or_else(|| folders.find(|folder| exists(folder)))
        .cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_the_first_home_with_a_kubeconfig_counts() {
        let variable = |name: &str| match name {
            "HOME" => Some("home".into()),
            "HOMEDRIVE" => Some("dri".into()),
            "HOMEPATH" => Some("ve".into()),
            _ => Some("profile".into()),
        };
        for (present, expected) in [
            (&["home/.kube/config", "drive/.kube/config"][..], "home"),
            (
                &["home", "drive/.kube/config", "profile/.kube/config"],
                "drive",
            ),
            (&["home", "drive", "profile/.kube/config"], "profile"),
            (&["drive", "profile"], "profile"),
        ] {
            let exists = |path: &Path| present.iter().any(|own| Path::new(own) == path);
            assert_eq!(on_windows(variable, exists), Some(expected.into()));
        }
    }
}
