//! What a path or a test is made of.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// A key, or a position if it is a number: the dialect lets the node decide.
    Name(String),
    /// From the end of a list, where 1 is its last item.
    FromEnd(u32),
    Slice(Slice),
    Wildcard,
    Filter(Condition),
    Union(Vec<Segment>),
    /// A node and all that is inside it, for the next segment to choose from.
    Descend,
}

impl Segment {
    pub fn is_name(&self, name: &str) -> bool {
        matches!(self, Self::Name(own) if own == name)
    }

    pub fn is_singular(&self) -> bool {
        matches!(self, Self::Name(_) | Self::FromEnd(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    pub start: Option<i32>,
    pub end: Option<i32>,
    pub step: i32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    /// It holds if some value of the operand passes.
    Check(Operand, PathCheck),
}

#[derive(Clone, Debug, PartialEq)]
pub enum PathCheck {
    /// None of null, false, zero and empty.
    Truthy,
    /// A regular expression, which is known to compile.
    Matches(String),
    Compares(Sign, Operand),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Literal(Value),
    /// `$`
    FromRoot(Vec<Segment>),
    /// `@`
    FromHere(Vec<Segment>),
}
