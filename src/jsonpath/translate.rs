//! Rewriting the dialect as RFC 9535, in the terms that jsonpath-rust evaluates.

use super::syntax::{Condition, Operand, PathCheck, Segment, Sign};
use jsonpath_rust::parser::model::{
    self as rfc, Comparable, Comparison, Filter, FilterAtom, FnArg, JpQuery, Literal, Selector,
    TestFunction,
};
use serde_json::Value;

/// Inside a filter, matches that repeat are not weeded out, so each of these multiplies the work.
const MOST_REPEATS: usize = 2;
const MOST_CHOICES: usize = 8;

/// Where a query in a condition begins.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Root,
    Here,
}

/// Where a condition stands.
#[derive(Clone, Copy)]
struct Place {
    /// What `@` means. In a test, it is the object.
    here: Start,
    repeats: usize,
}

/// One segment of a path, for a query of its own.
pub fn step(segment: &Segment) -> Result<rfc::Segment, String> {
    let place = Place {
        here: Start::Here,
        repeats: 0,
    };
    Ok(match segment {
        Segment::Descend => {
            rfc::Segment::Descendant(Box::new(rfc::Segment::Selector(Selector::Wildcard)))
        }
        _ => rfc::Segment::Selectors(place.selectors(segment)?),
    })
}

/// A query that selects something if the test holds for an object, which must not be empty.
pub fn test(condition: &Condition) -> Result<JpQuery, String> {
    let place = Place {
        here: Start::Root,
        repeats: 0,
    };
    Ok(JpQuery::new(vec![filtering(place.filter(condition)?)]))
}

/// The dialect lets the node decide whether a number is a key or a position.
pub fn key(name: &str) -> Vec<Selector> {
    let mut selectors = vec![Selector::Name(name.into())];
    if let Ok(position) = name.parse::<u32>() {
        selectors.push(Selector::Index(position.into()));
    }
    selectors
}

impl Place {
    fn selectors(self, segment: &Segment) -> Result<Vec<Selector>, String> {
        Ok(match segment {
            Segment::Name(name) => key(name),
            Segment::FromEnd(back) => vec![Selector::Index(-i64::from(*back))],
            Segment::Slice(slice) => {
                let [start, end] = [slice.start, slice.end].map(|bound| bound.map(i64::from));
                vec![Selector::Slice(start, end, Some(slice.step.into()))]
            }
            Segment::Wildcard | Segment::Descend => vec![Selector::Wildcard],
            Segment::Filter(condition) => vec![Selector::Filter(self.inside().filter(condition)?)],
            Segment::Union(choices) => {
                let mut selectors = Vec::new();
                for choice in choices {
                    selectors.extend(self.selectors(choice)?);
                }
                selectors
            }
        })
    }

    fn inside(self) -> Self {
        Self {
            here: Start::Here,
            ..self
        }
    }

    fn filter(self, condition: &Condition) -> Result<Filter, String> {
        let each = |all: &[Condition]| {
            all.iter()
                .map(|own| self.filter(own))
                .collect::<Result<_, _>>()
        };
        Ok(match condition {
            Condition::Any(all) => Filter::Or(each(all)?),
            Condition::All(all) => Filter::And(each(all)?),
            Condition::Not(inner) => not(self.filter(inner)?),
            Condition::Check(Operand::Literal(value), check) => {
                self.passes(vec![Reading::literal(value)], check)?
            }
            Condition::Check(Operand::FromRoot(segments), check) => {
                self.some_passes(Start::Root, segments, check)?
            }
            Condition::Check(Operand::FromHere(segments), check) => {
                self.some_passes(self.here, segments, check)?
            }
        })
    }

    /// The RFC compares single values only, so the check moves into the last wildcard or filter.
    fn some_passes(
        self,
        start: Start,
        segments: &[Segment],
        check: &PathCheck,
    ) -> Result<Filter, String> {
        let Some(at) = segments.iter().rposition(|segment| !segment.is_singular()) else {
            return self.passes(self.readings(start, segments)?, check);
        };
        let (before, after) = (&segments[..at], &segments[at + 1..]);
        if self.here == Start::Here && matches!(check, PathCheck::Compares(_, Operand::FromHere(_)))
        {
            return Err("a path with several matches cannot be compared with one from @".into());
        }
        // jsonpath-rust would put that filter to @ itself, and not to what it holds.
        if start == Start::Here && begins_with_a_filter(segments, at) {
            return Err("in a filter, @ needs a key before a wildcard or another filter".into());
        }
        let place = self.repeating(start, before)?;
        let mut inner = place.passes(place.readings(Start::Here, after)?, check)?;
        match &segments[at] {
            Segment::Wildcard => {}
            Segment::Filter(condition) => {
                inner = Filter::And(vec![place.inside().filter(condition)?, inner])
            }
            _ => {
                return Err(
                    "a test cannot end in a slice, a union or ..; follow it with * or a filter"
                        .into(),
                );
            }
        }
        Ok(exists(
            start,
            place.segments(before, Some(filtering(inner)))?,
        ))
    }

    /// The place inside a query that has these segments.
    fn repeating(mut self, start: Start, segments: &[Segment]) -> Result<Self, String> {
        // It is followed anew for each node that the filter around it is put to.
        self.repeats += usize::from(start == Start::Root && self.here == Start::Here);
        for segment in segments {
            match segment {
                Segment::Union(choices) if choices.len() > MOST_CHOICES => {
                    return Err(format!(
                        "a union in a filter or a test is past the limit of {MOST_CHOICES} choices"
                    ));
                }
                Segment::Union(_) | Segment::Descend => self.repeats += 1,
                _ => {}
            }
        }
        if self.repeats > MOST_REPEATS {
            return Err(format!(
                "its filters are past the limit of {MOST_REPEATS} unions, .. and $ paths with several matches"
            ));
        }
        Ok(self)
    }

    fn segments(
        self,
        own: &[Segment],
        last: Option<rfc::Segment>,
    ) -> Result<Vec<rfc::Segment>, String> {
        let (mut segments, mut is_below) = (Vec::new(), false);
        let mut push = |segment, is_below| {
            segments.push(if is_below {
                rfc::Segment::Descendant(Box::new(segment))
            } else {
                segment
            });
        };
        for segment in own {
            if *segment != Segment::Descend {
                push(rfc::Segment::Selectors(self.selectors(segment)?), is_below);
            }
            is_below = *segment == Segment::Descend;
        }
        if let Some(last) = last {
            push(last, is_below);
        }
        Ok(segments)
    }

    /// What a path with one match at most may stand for. `.length` is a size, unless there is such a key.
    fn readings(self, start: Start, segments: &[Segment]) -> Result<Vec<Reading>, String> {
        let whole = self.segments(segments, None)?;
        let is_there = exists(start, whole.clone());
        let mut readings = vec![Reading {
            guard: is_there.clone(),
            term: Term::value_of(start, whole),
        }];
        if let Some((last, before)) = segments.split_last()
            && last.is_name("length")
        {
            let size = Term::value_of(start, self.segments(before, None)?).size();
            let has_size = size.compare(Sign::AtLeast, &Term::Literal(Literal::Int(0)));
            readings.push(Reading {
                guard: Filter::And(vec![not(is_there), has_size]),
                term: size,
            });
        }
        Ok(readings)
    }

    /// A comparison with something absent is false, even with `!=`.
    fn passes(self, readings: Vec<Reading>, check: &PathCheck) -> Result<Filter, String> {
        let mut ways = Vec::new();
        for Reading { guard, term } in readings {
            let test = match check {
                PathCheck::Truthy => term.is_truthy(),
                PathCheck::Matches(pattern) => term.matches(pattern),
                PathCheck::Compares(sign, other) => {
                    let others = match other {
                        Operand::Literal(value) => vec![Reading::literal(value)],
                        Operand::FromRoot(segments) => self.readings(Start::Root, segments)?,
                        Operand::FromHere(segments) => self.readings(self.here, segments)?,
                    };
                    let each = others.into_iter().map(|other| {
                        Filter::And(vec![other.guard, term.compare(*sign, &other.term)])
                    });
                    Filter::Or(each.collect())
                }
            };
            ways.push(Filter::And(vec![guard, test]));
        }
        Ok(Filter::Or(ways))
    }
}

/// `checked` is the position of the segment that the check turns into a filter.
fn begins_with_a_filter(segments: &[Segment], checked: usize) -> bool {
    let first = segments
        .iter()
        .position(|segment| *segment != Segment::Descend);
    first.is_some_and(|first| first == checked || matches!(segments[first], Segment::Filter(_)))
}

/// A term, and when it counts.
struct Reading {
    guard: Filter,
    term: Term,
}

impl Reading {
    fn literal(value: &Value) -> Self {
        let literal = match value {
            Value::Bool(flag) => Literal::Bool(*flag),
            Value::String(text) => Literal::String(text.clone()),
            _ => {
                let number = value.as_i64().map(Literal::Int);
                number
                    .or(value.as_f64().map(Literal::Float))
                    .unwrap_or(Literal::Null)
            }
        };
        Self {
            guard: Filter::And(Vec::new()),
            term: Term::Literal(literal),
        }
    }
}

/// One value.
enum Term {
    Literal(Literal),
    Call(TestFunction),
}

impl Term {
    fn value_of(start: Start, segments: Vec<rfc::Segment>) -> Self {
        Self::Call(TestFunction::Value(FnArg::Test(Box::new(query(
            start, segments,
        )))))
    }

    fn argument(&self) -> FnArg {
        match self {
            Self::Literal(literal) => FnArg::Literal(literal.clone()),
            Self::Call(call) => FnArg::Test(Box::new(rfc::Test::Function(Box::new(call.clone())))),
        }
    }

    /// Of a list, a map or a text.
    fn size(&self) -> Self {
        Self::Call(TestFunction::Length(Box::new(self.argument())))
    }

    fn compare(&self, sign: Sign, other: &Self) -> Filter {
        let [left, right] = [self, other].map(|term| match term {
            Self::Literal(literal) => Comparable::Literal(literal.clone()),
            Self::Call(call) => Comparable::Function(call.clone()),
        });
        Filter::Atom(FilterAtom::cmp(Box::new(match sign {
            Sign::Equal => Comparison::Eq(left, right),
            Sign::Unequal => Comparison::Ne(left, right),
            Sign::Less => Comparison::Lt(left, right),
            Sign::AtMost => Comparison::Lte(left, right),
            Sign::Greater => Comparison::Gt(left, right),
            Sign::AtLeast => Comparison::Gte(left, right),
        })))
    }

    fn is_truthy(&self) -> Filter {
        let zero = &Self::Literal(Literal::Int(0));
        Filter::Or(vec![
            self.compare(Sign::Equal, &Self::Literal(Literal::Bool(true))),
            self.compare(Sign::Greater, zero),
            self.compare(Sign::Less, zero),
            self.size().compare(Sign::Greater, zero),
        ])
    }

    fn matches(&self, pattern: &str) -> Filter {
        let pattern = FnArg::Literal(Literal::String(pattern.into()));
        let search = TestFunction::Search(self.argument(), pattern);
        Filter::Atom(FilterAtom::test(
            rfc::Test::Function(Box::new(search)),
            false,
        ))
    }
}

fn query(start: Start, segments: Vec<rfc::Segment>) -> rfc::Test {
    match start {
        Start::Root => rfc::Test::AbsQuery(JpQuery::new(segments)),
        Start::Here => rfc::Test::RelQuery(segments),
    }
}

fn exists(start: Start, segments: Vec<rfc::Segment>) -> Filter {
    Filter::Atom(FilterAtom::test(query(start, segments), false))
}

fn not(filter: Filter) -> Filter {
    Filter::Atom(FilterAtom::filter(filter, true))
}

fn filtering(filter: Filter) -> rfc::Segment {
    rfc::Segment::Selector(Selector::Filter(filter))
}
