//! Kubernetes resource quantities such as `500m` and `1.5Gi`.

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANO: i128 = 1_000_000_000;

/// The spelling that the API server gives a quantity, or `None` if `text` is not one.
pub fn canonical(text: &str) -> Option<String> {
    let (nanos, binary, decimal) = parse(text)?;
    if nanos == 0 {
        return Some("0".into());
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    if binary.is_some() && nanos % NANO == 0 && nanos / NANO >= 1024 {
        let (value, steps) = reduce(nanos / NANO, 1024, BINARY.len());
        return Some(format!(
            "{sign}{value}{}",
            steps.checked_sub(1).map_or("", |index| BINARY[index])
        ));
    }
    let (value, steps) = reduce(nanos, 1000, DECIMAL.len() - 1);
    Some(match steps as i32 * 3 - 9 {
        exponent if exponent != 0 && binary.is_none() && decimal.is_none() => {
            format!("{sign}{value}e{exponent}")
        }
        _ => format!("{sign}{value}{}", DECIMAL[steps]),
    })
}

/// In billionths, and without its sign.
pub fn magnitude(text: &str) -> Option<i128> {
    Some(parse(text)?.0)
}

/// The magnitude, and the place of the suffix among the binary and the decimal ones.
fn parse(text: &str) -> Option<(i128, Option<usize>, Option<usize>)> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (number, suffix) = unsigned.split_at(
        unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len()),
    );
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let binary = BINARY.iter().position(|known| *known == suffix);
    let decimal = DECIMAL.iter().position(|known| *known == suffix);
    let (factor, exponent) = match (binary, decimal) {
        (Some(index), _) => (1024_i128.pow(index as u32 + 1), 0),
        (_, Some(index)) => (1, index as i32 * 3 - 9),
        _ => (
            1,
            i32::from(suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?),
        ),
    };
    let shift = exponent + 9 - i32::try_from(fraction.len()).ok()?;
    let (scaled, power) = (
        digits.checked_mul(factor)?,
        10_i128.checked_pow(shift.unsigned_abs())?,
    );
    // Anything finer than a nano rounds up.
    let nanos = if shift >= 0 {
        scaled.checked_mul(power)?
    } else {
        scaled.checked_add(power - 1)? / power
    };
    Some((nanos, binary, decimal))
}

fn reduce(mut value: i128, base: i128, most: usize) -> (i128, usize) {
    let mut steps = 0;
    while steps < most && value % base == 0 {
        value /= base;
        steps += 1;
    }
    (value, steps)
}

#[cfg(test)]
mod tests {
    use crate::manifest::quantity::canonical;

    #[test]
    fn spells_as_the_server_does() {
        let cases = [
            ("0.5", "500m"),
            ("1000m", "1"),
            ("2", "2"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("2000", "2k"),
            ("0.5Ki", "512"),
            ("12e6", "12e6"),
            ("0Gi", "0"),
            ("0.1Mi", "104857600m"),
        ];
        for (text, expected) in cases {
            assert_eq!(canonical(text).as_deref(), Some(expected), "{text}");
        }
        for text in ["", "Gi", "1GB", "1.2.3", "1e999", "one", "--1"] {
            assert_eq!(canonical(text), None, "{text}");
        }
    }
}
