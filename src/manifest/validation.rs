//! Faults in the user's input, each tied to where it stands.

use super::ObjectId;
use std::{fmt, sync::Arc};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub file: Arc<str>,
    pub line: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValidationError {
    pub origin: Option<Origin>,
    pub object: Option<ObjectId>,
    pub message: String,
}

impl ValidationError {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            origin: None,
            object: None,
            message: message.into(),
        }
    }

    pub fn at(origin: &Origin, message: impl Into<String>) -> Self {
        Self {
            origin: Some(origin.clone()),
            ..Self::new(message)
        }
    }

    pub fn about(self, object: &ObjectId) -> Self {
        Self {
            object: Some(object.clone()),
            ..self
        }
    }
}

/// Everything that was found wrong before the first write.
#[derive(Debug, thiserror::Error)]
#[error("the input has {} faults", .0.len())]
pub struct ValidationErrors(pub Vec<ValidationError>);

impl ValidationErrors {
    pub fn check(mut errors: Vec<ValidationError>) -> Result<(), Self> {
        errors.sort();
        errors.dedup();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Self(errors))
        }
    }
}
