//! A project that has been checked, with each stack as each environment has it.

use super::stack::Stack;
use crate::plan::{Edge, Graph};
use std::path::PathBuf;

pub struct Project {
    pub name: String,
    pub path: PathBuf,
    /// In the file's order.
    pub environments: Vec<Environment>,
    /// Between the environments.
    pub order: Graph,
}

pub struct Environment {
    pub name: String,
    pub context: Option<String>,
    /// In the file's order.
    pub stacks: Vec<Stack>,
    /// From `after` and from outputs.
    pub edges: Vec<Edge>,
}

impl Environment {
    pub fn position(&self, stack: &str) -> Option<usize> {
        self.stacks.iter().position(|own| own.set.name == stack)
    }
}
