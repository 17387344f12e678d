//! `kubectl kstack rollback`

use super::{
    Exit, Session,
    change_flags::{HistoryFlags, WriteFlags},
    readiness_flags::Judging,
    session::confirm,
    stack_flags::{self, DryRunFlag},
};
use crate::{
    cluster::{DryRun, Stop},
    manifest::text::some_of,
    output::{
        console, diff,
        json::ApplyJson,
        run::{Reporter, RunFormat},
    },
    stack::{
        apply::{Apply, Chronicle, Consent, Mode, Options},
        fields::managers::Manager,
        history::Revision,
        hook::Occasion,
        load::{self, Loaded, Wanted},
        membership::ApplySet,
        remote::Remotes,
        report::{Event, Rejection, Report},
        site::Site,
    },
};
use anyhow::{Result, ensure};

/// Bring a stack back to an earlier revision: show the diff, ask, apply and prune
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack rollback --stack shop
  kubectl kstack rollback --stack shop --to 3 --yes")]
pub struct Args {
    /// The stack
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    stack: String,
    /// The revision; by default the last that succeeded before the present one
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Do not ask; required without a terminal
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    history: HistoryFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    dry_run: DryRunFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let (site, stack) = stack_flags::open(session, &args.stack).await?;
    let wanted = args.to.map_or(Wanted::Previous, Wanted::Number);
    let remotes = args.write.binds.open(&site.cluster, session).await?;
    let rollback = Rollback::load(site, remotes, stack, wanted, &args.write).await?;
    console::name_place(&rollback.loaded.place());
    let judging = &args.write.readiness.read(&rollback.loaded)?;
    let dry_run = args.dry_run.dry_run;
    let mut options = rollback.options(dry_run.into(), &args.history);
    let is_asking = !args.yes && dry_run == DryRun::None;
    console::note(&format!(
        "going back to revision {}",
        rollback.revision.number
    ));
    let previewing = Options {
        mode: Mode::Diff,
        consent: Consent::default(),
        ..options.clone()
    };
    let stop = args.write.pace.timeout.start();
    let mut preview = rollback
        .run(
            &previewing,
            judging,
            &stop,
            &Reporter::progress_only("Comparing"),
        )
        .await?;
    // What was agreed to is what is done.
    options.expected_plan = preview.plan_id.take().filter(|_| is_asking);
    if is_asking || args.output == RunFormat::Text {
        diff::print_changes(&preview, diff::Detail::Changes);
        diff::print_plan(&preview);
    }
    // Other failures may be just what going back mends, as with a webhook that is down.
    let conflicting: Vec<String> = preview
        .outcomes
        .iter()
        .filter(|outcome| outcome.preview.rejection == Some(Rejection::Conflict))
        .map(|outcome| outcome.id.short())
        .collect();
    ensure!(
        conflicting.is_empty(),
        "nothing was written: others have changed fields of {}; --force-conflicts overwrites them",
        some_of(conflicting, 5)
    );
    if is_asking {
        ensure!(
            console::can_ask(false),
            "nothing was written: without a terminal to ask on, --yes is required"
        );
        if let Some(concern) = &preview.needs_consent {
            console::warn(concern);
        }
        let place = console::plain(rollback.loaded.place());
        let question = format!(
            "Roll {} back to revision {} in {place}?",
            console::plain(&args.stack),
            rollback.revision.number
        );
        ensure!(confirm(question).await, "nothing was written");
    }
    let stop = session.start_change(&args.write.pace.timeout, dry_run);
    let report = rollback
        .carry_out(&options, judging, &stop, args.output)
        .await?;
    if args.output == RunFormat::Json {
        console::json(&ApplyJson::new(&report, None));
    }
    Ok(Exit::from_success(report.succeeded()))
}

pub struct Rollback<'a> {
    loaded: Loaded,
    pub revision: Revision,
    flags: &'a WriteFlags,
}

impl<'a> Rollback<'a> {
    pub async fn load(
        site: Site,
        remotes: Remotes,
        stack: ApplySet,
        wanted: Wanted,
        flags: &'a WriteFlags,
    ) -> Result<Self> {
        let (loaded, revision) = load::revision(
            site,
            remotes,
            stack,
            wanted,
            flags.programme(&[Occasion::Rollback]),
        )
        .await?;
        Ok(Self {
            loaded,
            revision,
            flags,
        })
    }

    pub fn options(&self, mode: Mode, history: &HistoryFlags) -> Options {
        let what = format!("rollback to {}", self.revision.number);
        let message = history
            .message
            .as_ref()
            .map_or(what.clone(), |note| format!("{what} ({note})"));
        Options {
            manager: Manager(self.revision.field_manager.clone()),
            prune: true,
            // A rollback always asks, or takes --yes.
            consent: Consent::Given,
            chronicle: Some(Chronicle {
                message,
                limit: history.history_max,
            }),
            ..self.flags.options(mode)
        }
    }

    pub async fn carry_out(
        &self,
        options: &Options,
        judging: &Judging,
        stop: &Stop,
        format: RunFormat,
    ) -> Result<Report> {
        let dry_run = options.mode.dry_run();
        let reporter = Reporter::new("Rolling back", format, dry_run);
        let report = self.run(options, judging, stop, &reporter).await?;
        reporter.finish(&report);
        Ok(report)
    }

    async fn run(
        &self,
        options: &Options,
        judging: &Judging,
        stop: &Stop,
        reporter: &Reporter,
    ) -> Result<Report> {
        let events = |event: Event| reporter.on(event);
        let Loaded { plan, stack, .. } = &self.loaded;
        let context = self
            .flags
            .pace
            .context(&self.loaded, stop, &events, judging);
        Apply {
            context,
            plan,
            stack: stack.as_ref(),
            options,
        }
        .run()
        .await
    }
}
