//! The memory that a run will need for an input, estimated while it is read.
//!
//! The figures are for the worst of an apply and a diff of everything, which hold several copies of each object, some of
//! them with the server's defaults and field managers. `cargo xtask bench limits` checks them.

use serde_json::Value;
use std::ops::AddAssign;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weight(usize);

impl Weight {
    /// The rest of 2 GB is for what the estimate cannot know.
    const MOST: usize = 1_500_000_000;
    pub const LIMIT: &str = "what fits in 2 GB of memory";
    /// However small it is.
    pub const MAP: Self = Self(2000);

    pub fn is_excessive(self) -> bool {
        self.0 > Self::MOST
    }

    /// Beside its parts. One with a `spec` gains defaults and a status, and is waited for.
    pub fn of_object(body: &Value) -> Self {
        Self(if body["spec"].is_object() {
            40_000
        } else {
            8000
        })
    }

    /// Of any value or key, beside its text. A diff indents it by its depth.
    pub fn of_node(depth: usize) -> Self {
        Self(270 + 10 * depth)
    }

    pub fn of_text(text: &str, depth: usize) -> Self {
        let line_breaks = text.bytes().filter(|byte| *byte == b'\n').count();
        Self(7 * text.len() + (60 + 10 * depth) * line_breaks)
    }

    /// Beside its weight as text, since the field managers repeat it.
    pub fn of_key(key: &str) -> Self {
        Self(12 * key.len())
    }
}

impl AddAssign for Weight {
    fn add_assign(&mut self, more: Self) {
        self.0 = self.0.saturating_add(more.0);
    }
}
