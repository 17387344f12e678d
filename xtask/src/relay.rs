//! A TCP relay on loopback that makes the network slow or unreliable. TLS and HTTP/2 pass through it unchanged.

use crate::server::Listener;
use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub round_trip: Duration,
    /// Cuts the connection that carries each such multiple of the bytes that clients send.
    pub cut_every: Option<usize>,
    /// In each direction, for all connections together.
    pub bytes_per_second: Option<u32>,
}

impl Conditions {
    pub fn with_round_trip(milliseconds: u64) -> Self {
        Self {
            round_trip: Duration::from_millis(milliseconds),
            ..Self::default()
        }
    }
}

/// One direction of a slow link.
struct Pipe {
    bytes_per_second: u32,
    free_at: Mutex<Instant>,
}

impl Pipe {
    /// Small, so that connections take turns.
    const PACKET: usize = 4 << 10;

    fn pass(&self, bytes: usize) {
        let time = Duration::from_secs_f64(bytes as f64 / f64::from(self.bytes_per_second));
        let mut free_at = self.free_at.lock().expect("no holder panics");
        // A sleep ends a little late, which must not count as an idle link.
        let passed = (*free_at).max(Instant::now() - Duration::from_millis(5)) + time;
        *free_at = passed;
        drop(free_at);
        thread::sleep(passed.saturating_duration_since(Instant::now()));
    }
}

#[derive(Default)]
pub struct Counters {
    is_down: AtomicBool,
    pub cuts: AtomicUsize,
    sent: AtomicUsize,
}

pub struct Relay {
    pub url: String,
    pub counters: Arc<Counters>,
    _listener: Listener,
}

impl Relay {
    pub fn start(upstream: u16, conditions: Conditions) -> Self {
        let counters = Arc::<Counters>::default();
        let shared = counters.clone();
        let pipes = conditions.bytes_per_second.map(|bytes_per_second| {
            [(); 2].map(|()| Pipe {
                bytes_per_second,
                free_at: Mutex::new(Instant::now()),
            })
        });
        let listener = Listener::start(0, move |client| {
            let is_cut = |size: usize| {
                let before = shared.sent.fetch_add(size, Ordering::SeqCst);
                let is_due = conditions
                    .cut_every
                    .is_some_and(|every| (before + size) / every > before / every);
                shared.cuts.fetch_add(is_due.into(), Ordering::SeqCst);
                is_due
            };
            let link = Link {
                delay: conditions.round_trip / 2,
                is_down: &shared.is_down,
                pipes: pipes.as_ref(),
            };
            connect(&client, upstream, link, is_cut)
        });
        Self {
            url: format!("https://127.0.0.1:{}", listener.port),
            counters,
            _listener: listener,
        }
    }

    /// While the link is down, bytes wait in it. They arrive when it is back, even if their sender has died.
    pub fn set_down(&self, is_down: bool) {
        self.counters.is_down.store(is_down, Ordering::SeqCst);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.set_down(false);
    }
}

#[derive(Clone, Copy)]
struct Link<'a> {
    delay: Duration,
    is_down: &'a AtomicBool,
    /// Up and down.
    pipes: Option<&'a [Pipe; 2]>,
}

/// Carries bytes both ways between a client and a loopback port, until either side closes.
pub fn join(client: &TcpStream, upstream: u16) -> io::Result<()> {
    let link = Link {
        delay: Duration::ZERO,
        is_down: &AtomicBool::new(false),
        pipes: None,
    };
    connect(client, upstream, link, |_| false)
}

fn connect(
    client: &TcpStream,
    upstream: u16,
    link: Link,
    is_cut: impl Fn(usize) -> bool,
) -> io::Result<()> {
    let server = &TcpStream::connect(("127.0.0.1", upstream))?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            carry(
                server,
                client,
                link,
                link.pipes.map(|[_, down]| down),
                |_| false,
            )
        });
        carry(client, server, link, link.pipes.map(|[up, _]| up), is_cut);
    });
    Ok(())
}

fn carry(
    mut from: &TcpStream,
    mut to: &TcpStream,
    link: Link,
    pipe: Option<&Pipe>,
    is_cut: impl Fn(usize) -> bool,
) {
    let (sender, in_transit) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::scope(|scope| {
        // Delivery has its own thread, so that the delay is latency and not a limit on throughput.
        scope.spawn(move || {
            let _ = in_transit.iter().try_for_each(|(due, bytes)| {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                while link.is_down.load(Ordering::SeqCst) {
                    thread::sleep(Duration::from_millis(20));
                }
                to.write_all(&bytes)
            });
            let _ = (to.shutdown(Shutdown::Both), from.shutdown(Shutdown::Both));
        });
        let mut buffer = vec![0; pipe.map_or(64 << 10, |_| Pipe::PACKET)];
        while let Ok(size @ 1..) = from.read(&mut buffer) {
            if let Some(pipe) = pipe {
                pipe.pass(size);
            }
            let cut = is_cut(size);
            if sender
                .send((
                    Instant::now() + link.delay,
                    buffer[..if cut { size / 2 } else { size }].to_vec(),
                ))
                .is_err()
                || cut
            {
                break;
            }
        }
        drop(sender);
    });
}
