//! Standing between kstack and the API server.

use super::{Case, Run, Value, eventually};
use std::sync::Arc;
use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering::SeqCst},
};
use xtask::{
    relay::{Conditions, Relay},
    sandbox::Api,
    server::{Reply, Request, Server},
};

/// Routes the case through a proxy. `fault` gets each request with its number, and may answer in the server's place.
pub fn intercept(
    case: &Case,
    fault: impl Fn(&Api, &Request, usize) -> Option<Reply> + Send + Sync + 'static,
) -> Server {
    let (api, count) = (case.api.clone(), AtomicUsize::new(0));
    // Over plain HTTP no credentials are sent.
    let proxy = Server::https(0, &case.sandbox().identity, move |request| {
        fault(&api, request, count.fetch_add(1, SeqCst)).unwrap_or_else(|| api.forward(request))
    });
    case.connect_through(&proxy.url);
    proxy
}

/// Runs `interfere` once, just before the first request with this method and the end of this path reaches the server.
pub fn just_before(
    case: &Case,
    method: &'static str,
    path: &str,
    interfere: impl FnOnce(&Api) + Send + 'static,
) -> Server {
    let path = case.fill(path);
    let interfere = Mutex::new(Some(interfere));
    intercept(case, move |api, request, _| {
        let is_it = request.method == method && request.target.split('?').next()?.ends_with(&path);
        if is_it && let Some(interfere) = interfere.lock().unwrap().take() {
            interfere(api);
        }
        None
    })
}

/// A link to the server that can go down, for commands that are given `--kubeconfig relayed`.
pub fn relayed(case: &Case) -> Relay {
    let relay = Relay::start(case.sandbox().port, Conditions::default());
    case.write(
        "relayed",
        case.sandbox().kubeconfig(&case.user, &case.ns, &relay.url),
    );
    relay
}

/// Kills runs just after a chosen write, and notes what they create.
pub struct Killer {
    state: Arc<Mutex<Writes>>,
    _proxy: Server,
}

type IsLast = Box<dyn FnMut(&Request) -> bool + Send>;

#[derive(Default)]
struct Writes {
    is_last: Option<IsLast>,
    is_cut: bool,
    created: Vec<String>,
}

impl Killer {
    pub fn new(case: &Case) -> Self {
        let state = Arc::<Mutex<Writes>>::default();
        let shared = state.clone();
        let proxy = intercept(case, move |api, request, _| {
            let is_write = request.method != "GET"
                && !request.target.contains("dryRun")
                && !request.target.contains("reviews");
            if !is_write || String::from_utf8_lossy(&request.body).contains("dryRun") {
                return None;
            }
            let mut writes = shared.lock().unwrap();
            if writes.is_cut {
                return Some(Reply::HangUp);
            }
            let reply = api.forward(request);
            if matches!(reply, Reply::Answer { status: 201, .. }) {
                let object: Value = serde_json::from_slice(&request.body).unwrap_or_default();
                writes
                    .created
                    .extend(object["metadata"]["name"].as_str().map(String::from));
            }
            writes.is_cut = writes
                .is_last
                .as_mut()
                .is_some_and(|is_last| is_last(request));
            Some(if writes.is_cut { Reply::HangUp } else { reply })
        });
        Self {
            state,
            _proxy: proxy,
        }
    }

    /// The code is -1 if it was killed.
    pub fn run(
        &self,
        case: &Case,
        args: &str,
        is_last: impl FnMut(&Request) -> bool + Send + 'static,
    ) -> Run {
        self.state.lock().unwrap().is_last = Some(Box::new(is_last));
        let mut running = case.start(args);
        eventually("it ends or is cut off", || {
            self.state.lock().unwrap().is_cut || running.so_far().code.is_some()
        });
        let run = running.signal("KILL").finish();
        // A request that it had sent may still be on its way to the proxy.
        if run.code == Some(-1) {
            std::thread::sleep(std::time::Duration::from_millis(100));
            case.lapse_locks();
        }
        let mut writes = self.state.lock().unwrap();
        (writes.is_last, writes.is_cut) = (None, false);
        run
    }

    pub fn after_writes(&self, case: &Case, args: &str, mut count: usize) -> Run {
        self.run(case, args, move |_| {
            count -= 1;
            count == 0
        })
    }

    /// Kills it after the first write with this method that has this text in its path or body.
    #[track_caller]
    pub fn after(&self, case: &Case, args: &str, method: &'static str, text: &'static str) {
        let is_last = move |request: &Request| {
            request.method == method
                && (request.target.contains(text)
                    || String::from_utf8_lossy(&request.body).contains(text))
        };
        self.run(case, args, is_last).exits(-1);
    }

    pub fn times_created(&self, name: &str) -> usize {
        self.state
            .lock()
            .unwrap()
            .created
            .iter()
            .filter(|own| *own == name)
            .count()
    }
}
