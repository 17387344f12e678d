//! The time of a render, which is a generated value too, though two renders in one second agree on it.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use regex::Regex;
use std::sync::LazyLock;

/// A date with a time of day in the usual layouts and Go's own, or Unix time.
pub const PATTERN: &str = concat!(
    r"20[0-9]{2}[-/.]?[01][0-9][-/.]?[0-3][0-9][T _-]?[0-2][0-9][:.-]?[0-5][0-9](?:[:.-]?[0-5][0-9])?",
    r"(?:\.[0-9]+)?(?: [+-][0-9]{4} [A-Z0-9+-]+(?: m=[+-][0-9.]+)?|Z|[+-][0-9]{2}:[0-9]{2})?",
    r"|[12][0-9]{9}(?:[0-9]{3}){0,3}",
);
/// How long ago a render may have begun, in seconds.
const RECENT: i64 = 180;
/// Time zones are multiples of a quarter of an hour.
const ZONE_STEP: i64 = 15 * 60;
const FARTHEST_ZONE: i64 = 15 * 3600;

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?-u:\b)(?:{PATTERN})(?-u:\b)")).expect("the pattern is valid")
});

/// Alters each mention of the current time, so that it differs from the same in another render.
pub fn shift_current_times(text: &mut String, now: Timestamp) {
    let current = TIME
        .find_iter(text)
        .filter(|found| is_current(found.as_str(), now));
    for start in Vec::from_iter(current.map(|found| found.start())) {
        let digit = start + 3..start + 4;
        let other = if &text[digit.clone()] == "0" {
            "1"
        } else {
            "0"
        };
        text.replace_range(digit, other);
    }
}

pub fn has_current_time(text: &str, now: Timestamp) -> bool {
    TIME.find_iter(text)
        .any(|found| is_current(found.as_str(), now))
}

fn is_current(text: &str, now: Timestamp) -> bool {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let unix = digits
        .get(..10)
        .and_then(|seconds| seconds.parse::<i64>().ok());
    if unix.is_some_and(|seconds| (now.as_second() - seconds).abs() < RECENT) {
        return true;
    }
    let civil = digits
        .get(..12)
        .and_then(|minute| DateTime::strptime("%Y%m%d%H%M", minute).ok());
    let Some(Ok(time)) = civil.map(|civil| TimeZone::UTC.to_timestamp(civil)) else {
        return false;
    };
    let age = now.as_second() - time.as_second();
    age.abs() < FARTHEST_ZONE && age.rem_euclid(ZONE_STEP) < RECENT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_current_time_is_known_in_any_zone_and_layout() {
        let now: Timestamp = "2030-05-06T07:08:09Z".parse().unwrap();
        for (text, is_current) in [
            ("at: 2030-05-06T07:08:08Z", true),
            ("job-20300506123808", true),
            ("2030-05-06 00:08:08.25 -0700 PDT m=+0.05", true),
            (&now.as_second().to_string(), true),
            ("2030-05-06T07:01:08Z", false),
            ("2029-05-06T07:08:08Z 1073741824", false),
        ] {
            let mut shifted = text.to_owned();
            shift_current_times(&mut shifted, now);
            assert_eq!(shifted != text, is_current, "{text}");
        }
    }
}
