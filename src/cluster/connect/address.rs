//! The URL of a server or a proxy.

use anyhow::{Context as _, Result, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderValue, Uri};
use percent_encoding::percent_decode_str;

#[derive(Clone)]
pub struct Address {
    /// It has a scheme and a host, and no login.
    pub url: Uri,
    pub login: Option<Login>,
}

#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub password: String,
}

impl Address {
    /// With no scheme it is `http`. Errors do not quote the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, host) = match authority.rsplit_once('@') {
            Some((login, host)) => (Some(Login::from_url(login)), host),
            None => (None, authority),
        };
        let url: Uri = format!("{}://{host}{path}", scheme.to_ascii_lowercase())
            .parse()
            .ok()
            .context("it is not a URL")?;
        let name = url.host().unwrap_or_default();
        ensure!(!name.is_empty(), "it names no host");
        // `Uri` takes a bad port for none, and so for the scheme's usual one.
        let has_no_port = host.trim_end_matches(':') == name;
        ensure!(has_no_port || url.port().is_some(), "its port is not valid");
        Ok(Self { url, login })
    }

    /// The same scheme, port and path at another host.
    pub fn at_host(&self, host: &str) -> Result<Self> {
        let host = if host.contains(':') {
            format!("[{host}]")
        } else {
            host.into()
        };
        let moved = Self::parse(&format!(
            "{}://{host}:{}{}",
            self.scheme(),
            self.port(),
            self.url.path()
        ))?;
        Ok(Self {
            login: self.login.clone(),
            ..moved
        })
    }

    pub fn scheme(&self) -> &str {
        self.url.scheme_str().unwrap_or_default()
    }

    pub fn is_encrypted(&self) -> bool {
        self.scheme() == "https"
    }

    pub fn is_socks(&self) -> bool {
        matches!(self.scheme(), "socks5" | "socks5h")
    }

    /// Without the brackets of an IPv6 address.
    pub fn host(&self) -> &str {
        self.url.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn port(&self) -> u16 {
        match self.url.port_u16() {
            Some(port) => port,
            None if self.is_encrypted() => 443,
            None if self.is_socks() => 1080,
            None => 80,
        }
    }

    /// The whole URL of a path and query that lie below this address.
    pub fn join(&self, target: &str) -> String {
        let prefix = self.url.path().trim_end_matches('/');
        format!("{}://{}{prefix}{target}", self.scheme(), self.authority())
    }

    /// The host, and the port if one is written.
    pub fn authority(&self) -> &str {
        self.url.authority().map_or("", |both| both.as_str())
    }
}

impl Login {
    fn from_url(text: &str) -> Self {
        let (user, password) = text.split_once(':').unwrap_or((text, ""));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into();
        Self {
            user: decoded(user),
            password: decoded(password),
        }
    }

    /// The value of an `Authorization` or `Proxy-Authorization` header.
    pub fn header(&self) -> HeaderValue {
        let encoded = STANDARD.encode(format!("{}:{}", self.user, self.password));
        // Base64 has no character that a header forbids.
        let mut value = HeaderValue::try_from(format!("Basic {encoded}"))
            .unwrap_or(HeaderValue::from_static("Basic"));
        value.set_sensitive(true);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scheme_and_port_have_defaults() {
        let cases = [
            ("example.test:3128", "http", "example.test", 3128),
            ("HTTPS://example.test/prefix", "https", "example.test", 443),
            ("https://[::1]:6443", "https", "::1", 6443),
            ("https://[::1]", "https", "::1", 443),
            ("socks5://example.test", "socks5", "example.test", 1080),
        ];
        for (text, scheme, host, port) in cases {
            let address = Address::parse(text).unwrap();
            let found = (address.scheme(), address.host(), address.port());
            assert_eq!(found, (scheme, host, port), "{text}");
        }
    }

    #[test]
    fn the_login_is_taken_out_and_decoded() {
        let address = Address::parse("http://me:p@s%3A@example.test/a@b").unwrap();
        assert_eq!(address.url, "http://example.test/a@b");
        let login = address.login.unwrap();
        assert_eq!((&*login.user, &*login.password), ("me", "p@s:"));
    }

    #[test]
    fn a_bad_address_is_refused_and_not_quoted() {
        for rest in ["", ":443", "host:99999", "host:x", "ho st", "host\n"] {
            let error = Address::parse(&format!("https://me:hush@{rest}")).err();
            assert!(!error.expect(rest).to_string().contains("hush"));
        }
    }
}
