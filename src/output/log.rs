//! The log of a command that runs for days.

use super::{
    Format, console,
    streams::{self, Stream},
};
use jiff::Timestamp;
use std::{fmt, io};
use tracing::{Event, Level, Metadata, Subscriber, field::Field};
use tracing_subscriber::{
    filter::Targets,
    fmt::{FmtContext, FormatEvent, FormatFields, MakeWriter, format::Writer},
    layer::SubscriberExt,
    registry::LookupSpan,
    util::SubscriberInitExt,
};

/// The target of the lines that are results, which a text log gives to stdout.
pub const RESULT: &str = "kubectl_kstack::result";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogLevel {
    Trace,
    Debug,
    #[default]
    Info,
    Warning,
    Error,
}

pub fn start(level: LogLevel, format: Format) {
    let level = match level {
        LogLevel::Trace => Level::TRACE,
        LogLevel::Debug => Level::DEBUG,
        LogLevel::Info => Level::INFO,
        LogLevel::Warning => Level::WARN,
        LogLevel::Error => Level::ERROR,
    };
    // What libraries trace may quote headers and bodies.
    let own =
        tracing_subscriber::registry().with(Targets::new().with_target("kubectl_kstack", level));
    let layer = tracing_subscriber::fmt::layer().with_writer(Streams(format));
    let started = match format {
        Format::Text => own.with(layer.event_format(Plain)).try_init(),
        Format::Json => own
            .with(layer.json().flatten_event(true).with_target(false))
            .try_init(),
    };
    if started.is_ok() {
        console::divert_to_log();
    }
}

struct Streams(Format);

impl MakeWriter<'_> for Streams {
    type Writer = Stream;

    fn make_writer(&self) -> Stream {
        Stream::Err
    }

    fn make_writer_for(&self, metadata: &Metadata) -> Stream {
        if self.0 == Format::Text && metadata.target() == RESULT {
            Stream::Out
        } else {
            Stream::Err
        }
    }
}

impl io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        streams::write(*self, String::from_utf8_lossy(bytes).into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The time and the message. The other fields repeat parts of the message, for those who read JSON.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Plain
{
    fn format_event(&self, _: &FmtContext<S, N>, mut writer: Writer, event: &Event) -> fmt::Result {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                text = format!("{value:?}");
            }
        });
        let label = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "Warning: ",
            _ => "",
        };
        writeln!(
            writer,
            "{} {label}{}",
            Timestamp::now().strftime("%FT%TZ"),
            console::message(&text)
        )
    }
}
