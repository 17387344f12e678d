//! Which chart is wanted, and with which values.

use crate::source::location::{FileOrInline, display_name};

#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub location: ChartLocation,
    /// A later one wins.
    pub values: Vec<FileOrInline>,
    /// As Helm's flags of these names have them.
    pub set: Vec<String>,
    pub set_string: Vec<String>,
    pub set_file: Vec<String>,
    pub release_name: Option<String>,
    /// Whether generated values are made anew instead of kept.
    pub regenerates: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ChartLocation {
    /// A folder, an archive, a URL, an OCI reference, `REPO/NAME`, or a name in `repository`.
    pub reference: String,
    pub repository: Option<String>,
    /// One version, or a range.
    pub version: Option<String>,
    /// The SHA-256 that the archive must have, in hex.
    pub digest: Option<String>,
    pub uses_plain_http: bool,
}

impl Chart {
    /// For a message.
    pub fn name(&self) -> String {
        format!("chart {}", display_name(&self.location.reference))
    }

    pub fn value_files(&self) -> impl Iterator<Item = &str> {
        let whole = self.values.iter().filter_map(FileOrInline::file);
        whole.chain(self.file_settings().map(|(_, location)| location))
    }

    /// The key and the file of each `--set-file`. As in Helm, commas part them unless they follow a backslash.
    pub fn file_settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let unescaped = |separator: char| {
            let mut is_escaped = false;
            move |c: char| !std::mem::replace(&mut is_escaped, c == '\\') && c == separator
        };
        let settings = self
            .set_file
            .iter()
            .flat_map(move |text| text.split(unescaped(',')));
        settings.map(move |setting| setting.split_once(unescaped('=')).unwrap_or((setting, "")))
    }
}

impl ChartLocation {
    /// As in Helm, a path that exists wins over a name in one of its repositories.
    pub fn is_local(&self) -> bool {
        let path = std::path::Path::new(&self.reference);
        let is_remote_name =
            self.reference.contains('/') && !self.reference.starts_with('.') && !path.is_absolute();
        self.repository.is_none() && (path.exists() || !is_remote_name)
    }

    /// The version, unless it is a range.
    pub fn exact_version(&self) -> Option<&str> {
        self.version.as_deref().filter(|version| is_exact(version))
    }
}

pub fn is_exact(version: &str) -> bool {
    let numbers = version
        .trim_start_matches('v')
        .split(['-', '+'])
        .next()
        .unwrap_or_default();
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    !version.contains([' ', ',', '|'])
        && numbers.split('.').count() == 3
        && numbers.split('.').all(is_number)
}

/// Helm takes `1.2.3` for `v1.2.3`, and ignores the build.
pub fn is_same_version(one: &str, other: &str) -> bool {
    let bare = |version: &str| {
        version
            .trim_start_matches('v')
            .split('+')
            .next()
            .map(String::from)
    };
    bare(one) == bare(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_version_is_exact() {
        for version in ["1.2.3", "v1.2.3", "1.2.3-rc.1+7"] {
            assert!(is_exact(version), "{version}");
        }
        for range in [
            "1.2",
            "^1.2.3",
            "1.2.x",
            "1.2.3 - 2.0.0",
            "1.2.3-0 || 2",
            "",
        ] {
            assert!(!is_exact(range), "{range}");
        }
    }

    #[test]
    fn file_settings_are_parted_as_helm_parts_them() {
        let chart = Chart {
            set_file: vec![r"a=x,b\,c\=d=y=z".into()],
            ..Chart::default()
        };
        assert_eq!(
            Vec::from_iter(chart.file_settings()),
            [("a", "x"), (r"b\,c\=d", "y=z")]
        );
    }
}
