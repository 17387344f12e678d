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
    /// A class's template that has been edited in place.
    EditedTemplate,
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
    /// Which of a class's templates it was made from.
    Template,
    TemplateAnnotation,
    TemplateLabel,
    Timeout,
    /// That it can be reconciled.
    Topology,
    /// The object of this kind that an entry of a topology asks for.
    Worker(&'static str),
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Annotation => "annotation",
            Self::BootstrapSetting => "bootstrap setting",
            Self::Condition => "condition",
            Self::EditedTemplate => "edited template",
            Self::Template => "template",
            Self::Topology => "topology",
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
    pub fn describe(&self) -> String {
        let (wanted, actual) = (
            self.wanted.as_deref().unwrap_or_default(),
            self.actual.as_deref().unwrap_or_default(),
        );
        let subject = format!("{} {}", self.field, self.key).trim().to_owned();
        match self.problem {
            _ if self.field == Field::Object => "does not exist".into(),
            _ if self.field == Field::BootstrapSetting => {
                format!(
                    "{} differs from the control plane's, so a replacement is pending",
                    self.key
                )
            }
            _ if self.field == Field::EditedTemplate => format!(
                "{} has been edited in place, and Cluster API takes that up only at its next resync or change of the Cluster",
                self.key
            ),
            _ if self.field == Field::Topology => {
                format!("its topology cannot be reconciled: {actual}")
            }
            Problem::Missing => format!("{subject} is missing, wanted {wanted:?}"),
            Problem::Different => format!("{subject} is {actual:?}, wanted {wanted:?}"),
            Problem::LeftBehind => format!("{subject} is left behind as {actual:?}, wanted none"),
        }
    }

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
