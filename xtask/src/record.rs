//! `cargo xtask record`: the README's recording, as an animated SVG of real commands at their real speed.

use anyhow::Result;
use std::{fmt::Write, fs, time::Duration};
use vt100::{Color, Screen};
use xtask::{
    process::{build_plugin, path_with},
    programs::KUBECTL,
    sandbox::Sandbox,
    terminal::{COLUMNS, Recording, emulator},
};

const COMMANDS: [&str; 3] = [
    "kubectl kstack apply -f fixtures/shop --stack shop",
    r#"kubectl patch configmap web -p '{"data": {"LOG_LEVEL": "debug"}}'"#,
    "kubectl kstack reload trigger --stale --wait",
];
const ROWS: u16 = 19;
const CELL_WIDTH: f32 = 8.4;
const CELL_HEIGHT: f32 = 18.0;
const MARGIN: f32 = 12.0;
const PAUSE: Duration = Duration::from_millis(1500);
/// Screens that last less than this are left out.
const SHORTEST_FRAME: Duration = Duration::from_millis(40);
const COLOURS: [&str; 7] = ["#888", "#f77", "#7d7", "#ec6", "#7af", "#d8d", "#6cc"];

pub fn run() -> Result<()> {
    let (plugin, kubectl) = (build_plugin(true)?, KUBECTL.path()?);
    let sandbox = Sandbox::start()?;
    let path = path_with(&[&plugin.with_file_name(""), &kubectl.with_file_name("")]);
    let kubeconfig = sandbox.write_kubeconfig("you", "shop", &sandbox.url())?;

    let mut terminal = emulator(ROWS);
    let (mut frames, mut clock) = (Vec::<(Duration, String)>::new(), Duration::ZERO);
    let mut show = |time: Duration, bytes: &[u8]| {
        terminal.process(bytes);
        let drawn = frames.pop_if(|(last, _)| time - *last < SHORTEST_FRAME);
        frames.push((
            drawn.map_or(time, |(last, _)| last),
            draw(terminal.screen()),
        ));
    };
    for line in COMMANDS {
        show(clock, format!("$ {line}\r\n").as_bytes());
        clock += PAUSE / 2;
        let Recording(pieces) = Recording::of(line, |command| {
            command
                .current_dir(xtask::root())
                .env("PATH", &path)
                .env("KUBECONFIG", &kubeconfig);
        })?;
        for (time, bytes) in &pieces {
            show(clock + *time, bytes);
        }
        clock += pieces.last().map_or(Duration::ZERO, |(time, _)| *time) + PAUSE;
        std::thread::sleep(PAUSE);
    }
    Ok(fs::write(
        xtask::root().join("docs/recording.svg"),
        animation(&frames, clock + 3 * PAUSE)?,
    )?)
}

/// A viewer that does not animate shows the last frame.
fn animation(frames: &[(Duration, String)], length: Duration) -> Result<String> {
    let (width, height) = (
        f32::from(COLUMNS) * CELL_WIDTH + 2.0 * MARGIN,
        f32::from(ROWS) * CELL_HEIGHT + 2.0 * MARGIN,
    );
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="#ddd" xml:space="preserve">
<rect width="100%" height="100%" rx="6" fill="#1c1c1c"/>
"##
    );
    let share = |time: Duration| time.as_secs_f32() / length.as_secs_f32();
    for (position, (start, text)) in frames.iter().enumerate() {
        let next = frames.get(position + 1);
        let (end, at_rest) = next.map_or((length, "visible"), |(end, _)| (*end, "hidden"));
        writeln!(
            svg,
            r#"<g visibility="{at_rest}"><animate attributeName="visibility" values="hidden;visible;hidden" keyTimes="0;{:.4};{:.4}" dur="{:.1}s" repeatCount="indefinite"/>{text}</g>"#,
            share(*start),
            share(end),
            length.as_secs_f32()
        )?;
    }
    Ok(svg + "</svg>\n")
}

fn draw(screen: &Screen) -> String {
    let mut svg = String::new();
    for row in 0..ROWS {
        let mut runs: Vec<(String, String)> = Vec::new();
        for cell in (0..COLUMNS).filter_map(|column| screen.cell(row, column)) {
            let (style, text) = (
                style(cell),
                if cell.has_contents() {
                    cell.contents()
                } else {
                    " "
                },
            );
            match runs.last_mut() {
                Some((same, run)) if *same == style => run.push_str(text),
                _ => runs.push((style, text.into())),
            }
        }
        if let Some((_, last)) = runs.last_mut() {
            last.truncate(last.trim_end().len());
        }
        runs.retain(|(_, text)| !text.is_empty());
        let span = |(style, text): &(String, String)| {
            format!(
                "<tspan{style}>{}</tspan>",
                text.replace('&', "&amp;").replace('<', "&lt;")
            )
        };
        if !runs.is_empty() {
            let y = MARGIN + CELL_HEIGHT * (f32::from(row) + 0.8);
            svg += &format!(
                r#"<text x="{MARGIN}" y="{y:.0}">{}</text>"#,
                runs.iter().map(span).collect::<String>()
            );
        }
    }
    svg
}

fn style(cell: &vt100::Cell) -> String {
    let colour = match cell.fgcolor() {
        Color::Idx(index) => COLOURS.get(usize::from(index)),
        _ => cell.dim().then_some(&COLOURS[0]),
    };
    let fill = colour.map(|colour| format!(r#" fill="{colour}""#));
    fill.unwrap_or_default()
        + if cell.bold() {
            r#" font-weight="bold""#
        } else {
            ""
        }
}
