//! Reading the JSONPath dialect of cli-utils (ajson).

use super::syntax::{Condition, Operand, PathCheck, Segment, Sign, Slice};
use crate::manifest::pattern;
use serde_json::Value;

const MAX_LENGTH: usize = 2000;
const MAX_NESTING: usize = 6;
/// Each before any that it begins with.
const SIGNS: [(&str, Sign); 6] = [
    ("==", Sign::Equal),
    ("!=", Sign::Unequal),
    ("<=", Sign::AtMost),
    (">=", Sign::AtLeast),
    ("<", Sign::Less),
    (">", Sign::Greater),
];

pub fn path(text: &str) -> Result<Vec<Segment>, String> {
    let mut parser = Parser::new(text.trim())?;
    if !parser.eat("$") && !parser.eat("@") {
        return Err("it must start with $, as in $.spec.clusterIP".into());
    }
    let segments = parser.segments(|c| c == '.' || c == '[')?;
    parser.end().map(|()| segments)
}

/// Also gives the paths that the test mentions.
pub fn test(text: &str) -> Result<(Condition, Vec<&str>), String> {
    let mut parser = Parser::new(text)?;
    let condition = parser.any_of()?;
    parser.end().map(|()| (condition, parser.mentions))
}

struct Parser<'a> {
    rest: &'a str,
    nesting: usize,
    mentions: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("it is longer than the limit of {MAX_LENGTH} bytes"));
        }
        Ok(Self {
            rest: text,
            nesting: 0,
            mentions: Vec::new(),
        })
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn eat_spaced(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat(token)
    }

    fn expected(&self, what: &str) -> String {
        if self.rest.is_empty() {
            format!("expected {what} at the end")
        } else {
            format!("expected {what} before {:?}", self.rest)
        }
    }

    fn require(&mut self, token: &str) -> Result<(), String> {
        if self.eat_spaced(token) {
            Ok(())
        } else {
            Err(self.expected(token))
        }
    }

    fn end(&self) -> Result<(), String> {
        if self.rest.trim().is_empty() {
            Ok(())
        } else {
            Err(self.expected("the end"))
        }
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn segments(&mut self, ends_name: fn(char) -> bool) -> Result<Vec<Segment>, String> {
        let mut segments = Vec::new();
        loop {
            if self.eat("[") {
                segments.push(self.bracket()?);
                self.require("]")?;
            } else if self.eat(".") {
                if self.eat(".") {
                    segments.push(Segment::Descend);
                }
                match self.until(ends_name) {
                    "" => {}
                    "*" => segments.push(Segment::Wildcard),
                    name => segments.push(Segment::Name(name.into())),
                }
            } else if segments.last() == Some(&Segment::Descend) {
                return Err(self.expected("a key after .."));
            } else {
                return Ok(segments);
            }
        }
    }

    fn bracket(&mut self) -> Result<Segment, String> {
        if self.eat_spaced("?") {
            return self.any_of().map(Segment::Filter);
        }
        if self.eat("(") {
            let script: String = self.until(|c| c == ')').split_whitespace().collect();
            let back = script
                .strip_prefix("@.length-")
                .and_then(|number| number.parse::<u32>().ok())
                .filter(|back| *back > 0);
            let back = back.ok_or("the only script supported is (@.length-N)")?;
            return self.require(")").map(|()| Segment::FromEnd(back));
        }
        let mut choices = vec![self.choice()?];
        while self.eat_spaced(",") {
            choices.push(self.choice()?);
        }
        Ok(match choices.as_slice() {
            [only] => only.clone(),
            _ => Segment::Union(choices),
        })
    }

    fn choice(&mut self) -> Result<Segment, String> {
        if let Some(name) = self.string()? {
            return Ok(Segment::Name(name));
        }
        let word = self.until(|c| c == ']' || c == ',').trim();
        Ok(match word.parse::<i32>() {
            _ if word.is_empty() => return Err(self.expected("a key or an index")),
            _ if word == "*" => Segment::Wildcard,
            _ if word.contains(':') => {
                Segment::Slice(slice(word).ok_or_else(|| {
                    format!("{word:?} is no slice; a key with a colon needs quotes")
                })?)
            }
            Ok(index) if index < 0 => Segment::FromEnd(index.unsigned_abs()),
            _ => Segment::Name(word.into()),
        })
    }

    fn string(&mut self) -> Result<Option<String>, String> {
        let Some(mark) = ['\'', '"']
            .into_iter()
            .find(|mark| self.eat_spaced(&mark.to_string()))
        else {
            return Ok(None);
        };
        let mut text = String::new();
        loop {
            text += self.until(|c| c == mark || c == '\\');
            if self.eat(&mark.to_string()) {
                return Ok(Some(text));
            }
            if !self.eat("\\") {
                return Err(self.expected("a closing quote"));
            }
            let code = self
                .rest
                .strip_prefix('u')
                .and_then(|rest| u32::from_str_radix(rest.get(..4)?, 16).ok());
            let (meaning, length) = match (code.and_then(char::from_u32), self.rest.chars().next())
            {
                (Some(c), _) => (c, 5),
                (_, Some('n')) => ('\n', 1),
                (_, Some('t')) => ('\t', 1),
                (_, Some(c @ ('\'' | '"' | '\\' | '/'))) => (c, 1),
                // Anything else is an escape of a regular expression, such as `\d`.
                _ => ('\\', 0),
            };
            text.push(meaning);
            self.rest = &self.rest[length..];
        }
    }

    fn any_of(&mut self) -> Result<Condition, String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!(
                "it is nested deeper than the limit of {MAX_NESTING} levels"
            ));
        }
        let mut each = vec![self.all_of()?];
        while self.eat_spaced("||") {
            each.push(self.all_of()?);
        }
        self.nesting -= 1;
        Ok(Condition::Any(each))
    }

    fn all_of(&mut self) -> Result<Condition, String> {
        let mut each = vec![self.condition()?];
        while self.eat_spaced("&&") {
            each.push(self.condition()?);
        }
        Ok(Condition::All(each))
    }

    fn condition(&mut self) -> Result<Condition, String> {
        let is_negated = self.eat_spaced("!") || self.eat("not");
        let condition = if self.eat_spaced("(") {
            let inner = self.any_of()?;
            self.require(")")?;
            inner
        } else {
            Condition::Check(self.operand()?, self.check()?)
        };
        Ok(if is_negated {
            Condition::Not(Box::new(condition))
        } else {
            condition
        })
    }

    fn check(&mut self) -> Result<PathCheck, String> {
        if self.eat_spaced("=~") {
            let text = self
                .string()?
                .ok_or_else(|| self.expected("a quoted regular expression"))?;
            pattern::compiled(&text)
                .map_err(|_| format!("{text:?} is not a regular expression"))?;
            return Ok(PathCheck::Matches(text));
        }
        let Some((_, sign)) = SIGNS.into_iter().find(|(text, _)| self.eat_spaced(text)) else {
            return Ok(PathCheck::Truthy);
        };
        match self.operand()? {
            Operand::FromRoot(segments) | Operand::FromHere(segments)
                if !segments.iter().all(Segment::is_singular) =>
            {
                Err("the right side must be one value".into())
            }
            right => Ok(PathCheck::Compares(sign, right)),
        }
    }

    fn operand(&mut self) -> Result<Operand, String> {
        if let Some(text) = self.string()? {
            return Ok(Operand::Literal(text.into()));
        }
        let ends_word = |c: char| c.is_whitespace() || "[]()=!<>&|,".contains(c);
        let start = self.rest;
        if self.eat("@") || self.eat("$") {
            let segments = self.segments(|c| c.is_whitespace() || ".[]()=!<>&|,".contains(c))?;
            if self.nesting == 1 {
                self.mentions.push(&start[..start.len() - self.rest.len()]);
            }
            return Ok(if start.starts_with('@') {
                Operand::FromHere(segments)
            } else {
                Operand::FromRoot(segments)
            });
        }
        let word = self.until(ends_word).to_lowercase();
        if let Ok(value) = serde_json::from_str::<Value>(&word)
            && !value.is_object()
        {
            return Ok(Operand::Literal(value));
        }
        self.rest = start;
        Err(self.expected("a path, a number or quoted text"))
    }
}

/// `start:end` or `start:end:step`, where each may be left out.
fn slice(text: &str) -> Option<Slice> {
    let number = |part: &str| match part.trim() {
        "" => Some(None),
        digits => digits.parse().ok().map(Some),
    };
    match text.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [start, end] | [start, end, None] => Some(Slice {
            start,
            end,
            step: 1,
        }),
        [start, end, Some(step)] => Some(Slice { start, end, step }),
        _ => None,
    }
}
