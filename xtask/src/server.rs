//! A small HTTP/1.1 server on loopback, for webhooks, downloads and the proxy that injects faults.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// The path and query.
    pub target: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }
}

pub enum Reply {
    Answer {
        status: u16,
        headers: Vec<(String, String)>,
        body: Box<dyn Read>,
    },
    /// Closes the connection without a word.
    HangUp,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("content-type".into(), "application/json".into())];
        Self::Answer {
            status,
            headers,
            body: Box::new(io::Cursor::new(body.into())),
        }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        if let Self::Answer { headers, .. } = &mut self {
            headers.push((name.into(), value.into()));
        }
        self
    }
}

/// Hands each connection to a thread, until it is dropped.
pub struct Listener {
    pub port: u16,
    is_closed: Arc<AtomicBool>,
}

impl Listener {
    /// Port 0 picks a free one.
    pub fn start(
        port: u16,
        serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind(("127.0.0.1", port)).expect("the port is free");
        let own = Self {
            port: listener.local_addr().expect("it is bound").port(),
            is_closed: Arc::default(),
        };
        let (serve, is_closed) = (Arc::new(serve), own.is_closed.clone());
        thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !is_closed.load(Ordering::SeqCst))
            {
                let serve = serve.clone();
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(stream)));
            }
        });
        own
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

pub struct Server {
    pub url: String,
    listener: Listener,
}

impl Server {
    pub fn port(&self) -> u16 {
        self.listener.port
    }

    pub fn http(handle: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = Listener::start(0, move |stream| converse(stream, &handle));
        Self {
            url: format!("http://127.0.0.1:{}", listener.port),
            listener,
        }
    }

    pub fn https(
        port: u16,
        identity: &Identity,
        handle: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let config = rustls::ServerConfig::builder_with_provider(crate::install_crypto())
            .with_safe_default_protocol_versions()
            .expect("ring supports them")
            .with_no_client_auth();
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(identity.key.serialize_der());
        let config = Arc::new(
            config
                .with_single_cert(vec![identity.certificate.der().clone()], key.into())
                .expect("the key fits"),
        );
        let listener = Listener::start(port, move |stream| {
            let connection =
                rustls::ServerConnection::new(config.clone()).map_err(io::Error::other)?;
            converse(rustls::StreamOwned::new(connection, stream), &handle)
        });
        Self {
            url: format!("https://127.0.0.1:{}", listener.port),
            listener,
        }
    }
}

/// A self-signed certificate for loopback, which is also its own authority.
pub struct Identity {
    pub certificate: rcgen::Certificate,
    pub key: rcgen::KeyPair,
}

impl Identity {
    pub fn generate() -> Self {
        let made = rcgen::generate_simple_self_signed(
            ["127.0.0.1", "localhost", "10.96.0.1"].map(String::from),
        )
        .expect("the names are valid");
        Self {
            certificate: made.cert,
            key: made.signing_key,
        }
    }
}

/// Answers the requests on one connection.
pub fn converse(stream: impl Read + Write, handle: &impl Fn(&Request) -> Reply) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    while let Some(request) = read_request(&mut stream)? {
        let Reply::Answer {
            status,
            headers,
            mut body,
        } = handle(&request)
        else {
            break;
        };
        let headers: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let out = stream.get_mut();
        if headers.contains("content-length:") {
            write!(out, "HTTP/1.1 {status} \r\n{headers}\r\n")?;
            io::copy(&mut body, out)?;
            out.flush()?;
            continue;
        }
        out.write_all(
            format!("HTTP/1.1 {status} \r\n{headers}transfer-encoding: chunked\r\n\r\n").as_bytes(),
        )?;
        let mut buffer = [0; 16 << 10];
        loop {
            out.flush()?;
            let size = body.read(&mut buffer)?;
            out.write_all(
                &[format!("{size:x}\r\n").as_bytes(), &buffer[..size], b"\r\n"].concat(),
            )?;
            if size == 0 {
                break out.flush()?;
            }
        }
    }
    Ok(())
}

/// `None` once the client has closed the connection.
pub fn read_request(stream: &mut impl BufRead) -> io::Result<Option<Request>> {
    let head = stream
        .lines()
        .take_while(|line| !matches!(line.as_deref(), Ok("")))
        .collect::<io::Result<Vec<_>>>()?;
    let Some([method, target, ..]) = head
        .first()
        .and_then(|line| <[&str; 3]>::try_from(line.split(' ').collect::<Vec<_>>()).ok())
    else {
        return Ok(None);
    };
    let headers = head[1..]
        .iter()
        .filter_map(|line| line.split_once(':'))
        .map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let mut request = Request {
        method: method.into(),
        target: target.into(),
        headers: headers.collect(),
        body: Vec::new(),
    };
    request.body = vec![
        0;
        request
            .header("content-length")
            .and_then(|length| length.parse().ok())
            .unwrap_or(0)
    ];
    stream.read_exact(&mut request.body)?;
    Ok(Some(request))
}
