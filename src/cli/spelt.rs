//! A group of flags together with the words that gave them, so that they can be passed on to another command.

use clap::{ArgMatches, Args, Command, Error, FromArgMatches, parser::ValueSource};

pub struct Spelt<T> {
    pub flags: T,
    /// Each is `--name` or `--name=value`.
    pub words: Vec<String>,
}

impl<T: Args> FromArgMatches for Spelt<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut words = Vec::new();
        for flag in T::augment_args(Command::new("")).get_arguments() {
            let id = flag.get_id().as_str();
            let Some(name) = flag
                .get_long()
                .filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine))
            else {
                continue;
            };
            if !flag.get_action().takes_values() {
                words.push(format!("--{name}"));
                continue;
            }
            let values: Vec<_> = matches
                .get_raw(id)
                .into_iter()
                .flatten()
                .map(|value| value.to_string_lossy())
                .collect();
            // Only lists can have several values, and all of ours may be written with commas.
            words.push(format!("--{name}={}", values.join(",")));
        }
        Ok(Self {
            flags: T::from_arg_matches(matches)?,
            words,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl<T: Args> Args for Spelt<T> {
    fn augment_args(command: Command) -> Command {
        T::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        T::augment_args_for_update(command)
    }
}
