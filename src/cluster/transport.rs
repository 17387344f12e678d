//! Connections to the API server, with one set of credentials.
//!
//! kube's own connector speaks only HTTP/1.1, where every concurrent request costs a connection and a handshake. So the pools
//! are our own, and kube adds the headers that say who is asking.

use super::{
    connect::{Endpoint, Grant, Protocol, Route, Service, tls},
    error::{Error, causes},
    watch_pools::WatchPools,
};
use http::header::AUTHORIZATION;
use jiff::Timestamp;
use kube::{Config, client::ConfigExt};
use tower::{BoxError, Layer};

pub struct Transport {
    /// HTTP/2 where the server offers it: all requests share one connection.
    pub shared: Service,
    pub watches: WatchPools,
    /// HTTP/1.1, for unsteady networks.
    pub separate: Service,
    expires: Option<Timestamp>,
}

impl Transport {
    /// Reads the files of credentials and certificates afresh, so that opening again picks up rotated ones.
    pub async fn open(endpoint: &Endpoint) -> Result<Self, Error> {
        let grant = endpoint
            .credentials
            .grant()
            .await
            .map_err(|error| Error::Credentials(causes(&*error)))?;
        Self::with_grant(endpoint, grant).map_err(|error| Error::Connection {
            server: endpoint.server.authority().into(),
            cause: causes(&*error),
        })
    }

    fn with_grant(endpoint: &Endpoint, grant: Grant) -> Result<Self, BoxError> {
        let route = Route {
            proxy: endpoint.proxy.clone(),
            tls: tls::client_config(&endpoint.trust, grant.identity)?,
            server_name: endpoint.server_name.clone(),
            compression: endpoint.compression,
        };
        let mut config = Config::new(endpoint.server.url.clone());
        config.auth_info = endpoint.impersonation.clone();
        if let Some(authorization) = grant.authorization {
            config.headers.push((AUTHORIZATION, authorization));
        }
        let headers = config.extra_headers_layer()?;
        let service = move |protocol| Service::new(headers.layer(route.pool(protocol)));
        let shared = service(Protocol::Http2WhereOffered);
        Ok(Self {
            separate: service(Protocol::Http1),
            watches: WatchPools::new(shared.clone(), move || service(Protocol::Http2WhereOffered)),
            shared,
            // Credentials that are already old by our clock are kept until the server refuses them.
            expires: grant.expires.filter(|time| *time > Timestamp::now()),
        })
    }

    #[cfg(test)]
    pub fn of(service: Service) -> Self {
        Self {
            shared: service.clone(),
            separate: service.clone(),
            watches: WatchPools::new(service.clone(), move || service.clone()),
            expires: None,
        }
    }

    pub fn is_expired(&self) -> bool {
        self.expires.is_some_and(|time| time <= Timestamp::now())
    }
}
