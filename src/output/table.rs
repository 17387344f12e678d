//! Tables in kubectl's style. On a terminal that is too narrow, the last column moves under its row.

use super::console::{is_terminal, out};
use comfy_table::{ContentArrangement, Table, presets::NOTHING};
use console::{Term, measure_text_width};

const GAP: u16 = 2;
const NARROWEST_LAST_COLUMN: usize = 30;

/// Cells must already be safe to print. The last column is the free text.
pub fn print(header: &[&str], rows: Vec<Vec<String>>) {
    let width = is_terminal().then(|| Term::stdout().size().1);
    render(header, rows, width).into_iter().for_each(out);
}

/// For a terminal, with the last column under its row however little room the others take.
pub fn print_noted(header: &[&str], mut rows: Vec<Vec<String>>) {
    rows.insert(0, header.iter().map(ToString::to_string).collect());
    with_notes_below(rows, Term::stdout().size().1)
        .into_iter()
        .for_each(out);
}

/// Whether all but the last column fit, as they always do in a pipe.
pub fn fits(header: &[&str], rows: &[Vec<String>]) -> bool {
    let header = header.iter().map(ToString::to_string).collect();
    let leading = [&header]
        .into_iter()
        .chain(rows)
        .map(|row: &Vec<String>| row[..row.len().saturating_sub(1)].to_vec());
    let fits = |line: &String| measure_text_width(line) <= usize::from(Term::stdout().size().1);
    !is_terminal() || lay_out(leading.collect(), None).iter().all(fits)
}

fn render(header: &[&str], mut rows: Vec<Vec<String>>, width: Option<u16>) -> Vec<String> {
    rows.insert(0, header.iter().map(ToString::to_string).collect());
    let widest = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| measure_text_width(cell))
            .max()
            .unwrap_or(0)
    };
    let last = header.len().saturating_sub(1);
    let leading: usize = (0..last)
        .map(|column| widest(column) + usize::from(GAP))
        .sum();
    let Some(width) = width.filter(|width| leading + widest(last) > usize::from(*width)) else {
        return lay_out(rows, None);
    };
    if leading + NARROWEST_LAST_COLUMN <= usize::from(width) {
        let wrapped = |row: &mut Vec<String>| {
            row.last_mut()
                .map(|text| *text = wrap(text, usize::from(width) - leading).join("\n"))
        };
        rows.iter_mut().for_each(|row| _ = wrapped(row));
        return lay_out(rows, None);
    }
    with_notes_below(rows, width)
}

/// The first row is the header.
fn with_notes_below(mut rows: Vec<Vec<String>>, width: u16) -> Vec<String> {
    let notes: Vec<String> = rows
        .iter_mut()
        .map(|row| row.pop().unwrap_or_default())
        .collect();
    let noted = lay_out(rows, None)
        .into_iter()
        .zip(notes)
        .enumerate()
        .flat_map(|(at, (line, note))| {
            let below = if at == 0 || note.is_empty() || note == "-" {
                Vec::new()
            } else {
                wrap(&note, usize::from(width).saturating_sub(4))
            };
            std::iter::once(line).chain(below.into_iter().map(|line| format!("    {line}")))
        });
    noted.collect()
}

pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    lay_out(vec![vec![text.into()]], u16::try_from(width).ok())
}

fn lay_out(rows: Vec<Vec<String>>, width: Option<u16>) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows);
    if let Some(width) = width {
        table
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(width + GAP);
    }
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, GAP)));
    table.lines().map(|line| line.trim_end().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_never_broken_and_text_fits_the_terminal() {
        let rows = |name: &str| vec![vec![name.to_owned(), "word ".repeat(30)]];
        for name in ["short".to_owned(), "n".repeat(60)] {
            let lines = render(&["NAME", "MESSAGE"], rows(&name), Some(80));
            assert!(lines.iter().all(|line| line.len() <= 80), "{lines:#?}");
            assert!(lines[1].starts_with(&name));
            assert_eq!(lines.concat().matches("word").count(), 30);
        }
    }
}
