//! `kubectl kstack apply`

use super::{
    Exit, Session,
    change_flags::{ChangeFlags, HistoryFlags},
    readiness_flags::Judging,
    rollback::Rollback,
    session::TimeoutFlag,
    session::confirm,
    signals::is_interrupted,
    stack_flags::DryRunFlag,
};
use crate::{
    cluster::DryRun,
    manifest::duration,
    output::{
        console,
        json::ApplyJson,
        run::{Reporter, RunFormat, consent_question, print_consent_request},
    },
    stack::{
        apply::{Apply, Chronicle, Consent, ConsentRequest, Mode, Options},
        load::{Loaded, Wanted},
        membership::Stack,
        report::{Action, Event, Report},
        site::Site,
    },
};
use anyhow::{Result, bail, ensure};
use std::time::Duration;

/// Apply manifests in dependency order, and wait until they are ready
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack apply -f manifests/
  kubectl kstack apply -k overlays/prod --stack shop --prune
  helm template shop ./chart | kubectl kstack apply -f - --dry-run=server")]
pub struct Args {
    #[command(flatten)]
    change: ChangeFlags,
    /// Write nothing unless the plan still has the ID that `diff` printed
    #[arg(long, value_name = "ID")]
    expect_plan: Option<String>,
    /// If it fails, go back to the last revision that succeeded; the exit code is still 1
    #[arg(long, alias = "atomic", requires = "stack")]
    rollback_on_failure: bool,
    /// How long that rollback may take; by default as long as --timeout
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_flag, requires = "rollback_on_failure")]
    rollback_timeout: Option<Duration>,
    #[command(flatten)]
    history: HistoryFlags,
    #[command(flatten)]
    dry_run: DryRunFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let loaded = args.change.load(session).await?;
    console::name_place(&loaded.place());
    let judging = args.change.write.readiness.read(&loaded)?;
    // A plan that was reviewed has said what it needs consent for.
    let mut consent = if args.change.yes || args.expect_plan.is_some() {
        Consent::Given
    } else {
        Consent::default()
    };
    // The question is put while nothing is held and no clock runs. The apply then starts afresh.
    loop {
        let request: ConsentRequest = match apply(&args, session, &loaded, &judging, consent).await
        {
            Ok(exit) => return Ok(exit),
            Err(error) => error.downcast()?,
        };
        print_consent_request(&request);
        ensure!(
            console::can_ask(args.change.input.reads_stdin()),
            "nothing was written: {request}; if that is meant, pass --yes, or --expect-plan with the ID that `diff` prints"
        );
        let question = consent_question(&request, &loaded.place());
        ensure!(confirm(question).await, "nothing was written");
        consent = Consent::For(request.objects());
    }
}

async fn apply(
    args: &Args,
    session: &Session,
    loaded: &Loaded,
    judging: &Judging,
    consent: Consent,
) -> Result<Exit> {
    let dry_run = args.dry_run.dry_run;
    let options = &Options {
        chronicle: Some(Chronicle {
            message: args.history.message.clone().unwrap_or_default(),
            limit: args.history.history_max,
        }),
        expected_plan: args.expect_plan.as_ref().map(|id| id.trim().into()),
        ..args.change.options(loaded, dry_run.into(), consent).await?
    };
    let stop = session.start_change(&args.change.write.pace.timeout, dry_run);
    let reporter = Reporter::new("Applying", args.output, dry_run);
    let events = |event: Event| reporter.on(event);
    let apply = Apply {
        context: args
            .change
            .write
            .pace
            .context(loaded, &stop, &events, judging),
        plan: &loaded.plan,
        stack: loaded.stack.as_ref(),
        options,
    };
    let report = apply.run().await?;
    reporter.finish(&report);
    let mut rollback = None;
    if args.rollback_on_failure
        && !report.succeeded()
        && dry_run == DryRun::None
        && !is_interrupted()
    {
        rollback = Some(
            roll_back(args, session, loaded, judging, &report)
                .await
                .unwrap_or_else(|error| {
                    let errors = Report::explain(&error);
                    for why in &errors {
                        console::error(&format!("not rolled back: {why}"));
                    }
                    Report {
                        errors,
                        ..Report::default()
                    }
                }),
        );
    }
    if args.output == RunFormat::Json {
        console::json(&ApplyJson::new(&report, rollback.as_ref()));
    }
    Ok(Exit::from_success(report.succeeded()))
}

async fn roll_back(
    args: &Args,
    session: &Session,
    loaded: &Loaded,
    judging: &Judging,
    failed: &Report,
) -> Result<Report> {
    let write = &args.change.write;
    let timeout = TimeoutFlag {
        timeout: args.rollback_timeout.unwrap_or(write.pace.timeout.timeout),
    };
    let stop = session.start_change(&timeout, DryRun::None);
    let (Some(Stack::ApplySet(stack)), Some(number)) = (&loaded.stack, failed.revision) else {
        bail!("this apply is not in the stack's history");
    };
    let loading = async {
        let site = Site::home(
            loaded.site.cluster.clone(),
            loaded.site.cluster.discover_surely().await?,
        );
        let remotes = write.binds.open(&site.cluster, session).await?;
        Rollback::load(site, remotes, stack.clone(), Wanted::Before(number), write).await
    };
    let rollback = stop.or_fail(loading).await?;
    console::note(&format!(
        "rolling back to revision {}",
        rollback.revision.number
    ));
    let created = failed
        .outcomes
        .iter()
        .filter(|outcome| outcome.action == Some(Action::Created));
    let options = Options {
        consent: Consent::ToUndo(created.map(|outcome| outcome.id.clone()).collect()),
        // It was given for the apply, whose consequences the user could foresee.
        force: false,
        ..rollback.options(Mode::Apply, &args.history)
    };
    rollback
        .carry_out(&options, judging, &stop, args.output)
        .await
}
