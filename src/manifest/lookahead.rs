//! Parsing the next documents on all processors, which is most of an unchanged apply of large CRDs.
//!
//! The limits add up over documents in their order. So each is parsed ahead within its own size, and is charged when its
//! turn comes. One that fails, or that the limits no longer cover, is parsed again then, for the exact fault.

use super::{
    documents::Document,
    yaml::{Allowance, Cost, SyntaxError},
};
use rayon::prelude::*;
use serde_json::Value;
use std::collections::HashMap;

/// The most text that is parsed before the limit on memory has seen it.
pub const BATCH_BYTES: usize = 2 << 20;

pub struct Lookahead<'a> {
    documents: &'a [Document<'a>],
    /// By position in `documents`.
    parsed: HashMap<usize, (Value, Cost)>,
    batch_end: usize,
}

impl<'a> Lookahead<'a> {
    pub fn new(documents: &'a [Document<'a>]) -> Self {
        Self {
            documents,
            parsed: HashMap::new(),
            batch_end: 0,
        }
    }

    /// As [`Document::parse`]. It is fast if the positions rise.
    pub fn parse(&mut self, position: usize, allowance: &Allowance) -> Result<Value, SyntaxError> {
        if position >= self.batch_end {
            self.parse_batch(position);
        }
        if let Some((body, cost)) = self.parsed.remove(&position)
            && allowance.pay(cost)
        {
            return Ok(body);
        }
        self.documents[position].parse(allowance)
    }

    fn parse_batch(&mut self, start: usize) {
        let mut bytes = 0;
        let fitting = self.documents[start..].iter().take_while(|document| {
            bytes += document.text.len();
            bytes <= BATCH_BYTES
        });
        self.batch_end = start + fitting.count();
        self.parsed = (start..self.batch_end)
            .into_par_iter()
            // Documents differ too much in size to be shared out by their number.
            .with_max_len(1)
            .filter_map(|position| Some((position, parse_alone(&self.documents[position])?)))
            .collect();
    }
}

fn parse_alone(document: &Document) -> Option<(Value, Cost)> {
    document.blank_lines()?;
    let allowance = Allowance::without_aliases(document.text);
    let body = document.parse(&allowance).ok()?;
    Some((body, allowance.spent()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::documents::split;
    use proptest::prelude::*;

    fn document() -> impl Strategy<Value = String> {
        prop_oneof![
            "a: [a-z0-9]{0,5}\nb: \\[1, \\{c: d\\}\\]",
            "[-a:, \n\\[\\]{}*&#]{0,12}",
            (0..40_usize).prop_map(|uses| format!("a: &a [x, y]\nb: [{}]", "*a,".repeat(uses))),
        ]
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn it_parses_and_charges_as_if_one_by_one(
            texts in prop::collection::vec(document(), 0..8),
            covered in 0..300_usize,
        ) {
            let text = texts.join("\n---\n");
            let documents = split(&text);
            // An allowance for a part of the text runs out on the way.
            let allowance = || Allowance::without_aliases(&text[..covered.min(text.len())]);
            let (ahead, in_turn) = (allowance(), allowance());
            let mut lookahead = Lookahead::new(&documents);
            for (position, document) in documents.iter().enumerate() {
                prop_assert_eq!(lookahead.parse(position, &ahead), document.parse(&in_turn));
                prop_assert_eq!(ahead.spent(), in_turn.spent());
            }
        }
    }
}
