//! Which of a user's credentials are sent, when it has several.

use super::{
    address::{Address, Login},
    exec::Plugin,
    grant::Grant,
    oidc::Oidc,
    pem::Pem,
    selection::Selection,
    tls,
};
use anyhow::{Context as _, Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use kube::config::AuthInfo;
use secrecy::{ExposeSecret, SecretString};
use std::fs;
use tokio::sync::Mutex;

const TOKEN_FILE_READ_EVERY: SignedDuration = SignedDuration::from_mins(1);

pub struct Credentials {
    method: Method,
    certificate: Option<ClientCertificate>,
}

enum Method {
    Anonymous,
    Basic(Login),
    Token(SecretString),
    TokenFile(TokenFile),
    Exec(Box<Plugin>),
    Oidc(Oidc),
}

struct ClientCertificate {
    chain: Pem,
    key: Pem,
}

struct TokenFile {
    path: String,
    /// For when the file is missing or empty: the token that it last held, or at first the kubeconfig's `token`.
    fallback: Mutex<Option<SecretString>>,
}

impl Credentials {
    pub(super) fn choose(selection: &Selection, server: &Address) -> Result<Self> {
        let mut credentials = if server.is_encrypted() {
            Self::of_user(selection)?
        } else {
            Self {
                method: Method::Anonymous,
                certificate: None,
            }
        };
        // Go sends a login that is written into the address, over either scheme and in place of any other.
        if let Some(login) = &server.login {
            credentials.method = Method::Basic(login.clone());
        }
        Ok(credentials)
    }

    fn of_user(selection: &Selection) -> Result<Self> {
        let user = &selection.user;
        let has_token = user.token.is_some() || user.token_file.is_some();
        let has_login = user.username.is_some() || user.password.is_some();
        ensure!(
            !(has_token && has_login),
            "a token and a username or password exclude each other"
        );
        ensure!(
            user.exec.is_none() || user.auth_provider.is_none(),
            "exec and auth-provider exclude each other"
        );
        let certificate = ClientCertificate::of_user(user)?;
        let method = if let Some(path) = &user.token_file {
            Method::TokenFile(TokenFile {
                path: path.clone(),
                fallback: Mutex::new(user.token.clone()),
            })
        } else if let Some(token) = &user.token {
            Method::Token(token.clone())
        } else if let Some(name) = &user.username {
            let password = user
                .password
                .as_ref()
                .map_or("", ExposeSecret::expose_secret);
            Method::Basic(Login {
                user: name.clone(),
                password: password.into(),
            })
        } else if let Some(provider) = &user.auth_provider {
            Method::Oidc(Oidc::new(provider, selection.user_origin.clone())?)
        } else if let Some(config) = &user.exec
            && certificate.is_none()
        {
            Method::Exec(Box::new(Plugin {
                config: config.clone(),
                cluster: selection.cluster.clone(),
                kuberc: selection.kuberc.clone(),
            }))
        } else {
            Method::Anonymous
        };
        Ok(Self {
            method,
            certificate,
        })
    }

    /// Reads the files, runs the plugin or refreshes the token, as needed.
    pub async fn grant(&self) -> Result<Grant> {
        let mut grant = match &self.method {
            Method::Anonymous => Grant::default(),
            Method::Basic(login) => Grant {
                authorization: Some(login.header()),
                ..Grant::default()
            },
            Method::Token(token) => Grant::bearer(token.expose_secret(), None)?,
            Method::TokenFile(file) => file.grant().await?,
            Method::Exec(plugin) => plugin.grant().await?,
            Method::Oidc(oidc) => oidc.grant().await?,
        };
        if let Some(ClientCertificate { chain, key }) = &self.certificate {
            grant.identity = Some(tls::identity(&chain.read()?, &key.read()?)?);
        }
        Ok(grant)
    }
}

impl ClientCertificate {
    /// A key with no certificate is ignored, as kubectl ignores it.
    fn of_user(user: &AuthInfo) -> Result<Option<Self>> {
        let chain = Pem::from_fields(
            "client-certificate",
            user.client_certificate.as_deref(),
            user.client_certificate_data.as_deref(),
        )?;
        let Some(chain) = chain else {
            return Ok(None);
        };
        let key = Pem::from_fields(
            "client-key",
            user.client_key.as_deref(),
            user.client_key_data
                .as_ref()
                .map(ExposeSecret::expose_secret),
        )?;
        let key = key.context("a client certificate needs client-key or client-key-data")?;
        Ok(Some(Self { chain, key }))
    }
}

impl TokenFile {
    async fn grant(&self) -> Result<Grant> {
        let mut fallback = self.fallback.lock().await;
        let token = match self.read() {
            Ok(token) => &*fallback.insert(token),
            Err(error) => fallback.as_ref().ok_or(error)?,
        };
        let expires = Timestamp::now().checked_add(TOKEN_FILE_READ_EVERY).ok();
        Grant::bearer(token.expose_secret(), expires)
    }

    fn read(&self) -> Result<SecretString> {
        let path = &self.path;
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
        match text.trim() {
            "" => bail!("{path} is empty"),
            token => Ok(token.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_token_file_is_read_anew_and_its_last_token_outlives_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let source = TokenFile {
            path: file.path().display().to_string(),
            fallback: Mutex::default(),
        };
        assert!(source.grant().await.is_err());
        for (content, expected) in [("one\r\n", "one"), (" two\n", "two"), ("", "two")] {
            fs::write(file.path(), content).unwrap();
            let grant = source.grant().await.unwrap();
            assert_eq!(grant.authorization.unwrap(), format!("Bearer {expected}"));
            assert!(grant.expires.is_some());
        }
    }
}
