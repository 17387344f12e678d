//! A command is a function, so one process can run several stacks.

use crate::harness::*;
use futures::future::LocalBoxFuture;
use kubectl_kstack::{
    Answer, ApplyRequest, ChangeRequest, Connection, Event, Question, Scope, Settings, Sink,
    Source, apply,
};
use std::{cell::RefCell, sync::Arc, time::Duration};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
struct Log(RefCell<Vec<String>>);

impl Sink for Log {
    fn emit(&self, stack: Option<&str>, event: Event) {
        if let Event::Finished(outcome) = event {
            self.0
                .borrow_mut()
                .push(format!("{} {}", stack.unwrap(), outcome.id.name));
        }
    }

    fn ask<'a>(&'a self, _: Question<'a>, _: &'a str) -> LocalBoxFuture<'a, Answer> {
        Box::pin(async { Answer::NobodyToAsk })
    }

    fn interruption(&self) -> CancellationToken {
        CancellationToken::new()
    }
}

fn request(case: &Case, stack: &str, manifests: &str) -> ApplyRequest {
    case.write(stack, manifests);
    let mut connection = Connection {
        options: Default::default(),
        notify: Arc::new(|_| {}),
        bindings: Vec::new(),
        forgotten: Vec::new(),
    };
    connection.options.kubeconfig = Some(case.path("kubeconfig"));
    let source = Source {
        files: vec![case.path(stack).display().to_string()],
        ..Source::default()
    };
    let change = ChangeRequest {
        scope: Scope {
            source: Some(source),
            stack: Some(stack.into()),
            selector: None,
        },
        settings: Settings {
            connection,
            timeout: Duration::from_secs(120),
            has_timeout: true,
            concurrency: 4,
            wait_options: Default::default(),
            rule_files: Vec::new(),
            siblings: Default::default(),
        },
        options: Default::default(),
        creates_namespace: false,
        helm_release: None,
    };
    ApplyRequest {
        change,
        rollback_timeout: None,
    }
}

#[test]
fn two_stacks_run_side_by_side_and_each_event_names_its_own() {
    let thread = std::thread::Builder::new().stack_size(kubectl_kstack::STACK_BYTES);
    thread.spawn(run_two_stacks).unwrap().join().unwrap();
}

fn run_two_stacks() {
    let case = Case::new();
    let (first, second) = (
        request(&case, "one", &gate()),
        request(&case, "two", &map("a")),
    );
    let log = Log::default();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    // The first ends only after the second has.
    let opening = async {
        let report = apply(&second, &log).await;
        while !case.exists(&gate()) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        case.open_gate();
        report
    };
    let (one, two) = runtime.block_on(async { tokio::join!(apply(&first, &log), opening) });
    assert!(one.unwrap().apply.succeeded() && two.unwrap().apply.succeeded());
    for expected in ["%ns/one gate", "%ns/two a"] {
        assert!(log.0.borrow().contains(&case.fill(expected)), "{:?}", log.0);
    }
}
