//! One way in which an object is not as its owner wants it.

use crate::manifest::ObjectId;
use serde::{Serialize, Serializer};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Annotation,
    /// Only a new Machine ends this one.
    BootstrapSetting,
    Condition,
    Label,
    NodeAnnotationOfRke2,
    /// The whole of it.
    Object,
    Owner,
    /// Any other field of a spec.
    Plain,
    ProcessedGeneration,
    ReadinessGate,
    Taint,
    TemplateAnnotation,
    TemplateLabel,
    Timeout,
    /// The object of this kind that an entry of a topology asks for.
    Worker(&'static str),
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Annotation => "annotation",
            Self::BootstrapSetting => "bootstrap setting",
            Self::Condition => "condition",
            Self::Label => "label",
            Self::NodeAnnotationOfRke2 => "RKE2 nodeAnnotation",
            Self::Object => "object",
            Self::Owner => "owner",
            Self::Plain => "field",
            Self::ProcessedGeneration => "processed generation",
            Self::ReadinessGate => "readiness gate",
            Self::Taint => "taint",
            Self::TemplateAnnotation => "template annotation",
            Self::TemplateLabel => "template label",
            Self::Timeout => "timeout",
            Self::Worker(kind) => return write!(f, "{kind} for"),
        })
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Problem {
    Missing,
    Different,
    /// No longer wanted, and still held by the manager that propagated it.
    LeftBehind,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub object: ObjectId,
    pub problem: Problem,
    pub field: Field,
    pub key: String,
    pub wanted: Option<String>,
    pub actual: Option<String>,
}

impl Finding {
    pub fn new(
        object: &ObjectId,
        field: Field,
        key: &str,
        wanted: Option<&str>,
        actual: Option<&str>,
    ) -> Self {
        let problem = match (wanted, actual) {
            (_, None) => Problem::Missing,
            (None, _) => Problem::LeftBehind,
            _ => Problem::Different,
        };
        let (wanted, actual) = (wanted.map(String::from), actual.map(String::from));
        Self {
            object: object.clone(),
            problem,
            field,
            key: key.into(),
            wanted,
            actual,
        }
    }
}
