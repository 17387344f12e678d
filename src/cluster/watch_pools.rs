//! The connections that watches share.
//!
//! A server allows one connection as few as 100 requests at a time, and hyper lets a further one wait. A watch may never
//! end, so each connection takes only some of them.

use super::connect::{Body, Service};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use std::sync::{Arc, Mutex, PoisonError};
use tokio::sync::OnceCell;
use tower::{BoxError, ServiceExt};

const WATCHES_PER_CONNECTION: usize = 32;

pub struct WatchPools {
    /// Each open watch holds a reference to its pool.
    pools: Mutex<Vec<Arc<Pool>>>,
    open_another: Box<dyn Fn() -> Service + Send + Sync>,
}

struct Pool {
    service: Service,
    /// Until one request has shown that the server speaks HTTP/2, each would make a connection of its own.
    first_request: OnceCell<()>,
}

impl WatchPools {
    /// The first watches go with `in_use`, which saves them a handshake.
    pub fn new(
        in_use: Service,
        open_another: impl Fn() -> Service + Send + Sync + 'static,
    ) -> Self {
        let first = Pool {
            service: in_use,
            first_request: OnceCell::new_with(Some(())),
        };
        Self {
            pools: Mutex::new(vec![Arc::new(first)]),
            open_another: Box::new(open_another),
        }
    }

    pub async fn send(&self, request: Request<Full<Bytes>>) -> Result<Response<Body>, BoxError> {
        let pool = self.with_room();
        let send = || pool.service.clone().oneshot(request.clone());
        let mut first_reply = None;
        pool.first_request
            .get_or_init(async || first_reply = Some(send().await))
            .await;
        let reply = match first_reply {
            Some(reply) => reply?,
            None => send().await?,
        };
        Ok(reply.map(|body| {
            let holding = body.map_frame(move |frame| {
                let _held = &pool;
                frame
            });
            holding.boxed_unsync()
        }))
    }

    fn with_room(&self) -> Arc<Pool> {
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = pools
            .iter()
            .find(|pool| Arc::strong_count(pool) <= WATCHES_PER_CONNECTION)
        {
            return pool.clone();
        }
        let pool = Arc::new(Pool {
            service: (self.open_another)(),
            first_request: OnceCell::new(),
        });
        pools.push(pool.clone());
        pool
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service() -> Service {
        Service::new(tower::service_fn(async |_| {
            Ok(Response::new(Body::default()))
        }))
    }

    #[tokio::test]
    async fn a_connection_is_added_only_while_the_others_are_full() {
        let pools = WatchPools::new(service(), service);
        let mut open = Vec::new();
        for _ in 0..3 {
            open.clear();
            for _ in 0..=WATCHES_PER_CONNECTION {
                open.push(pools.send(Request::default()).await.unwrap());
            }
            assert_eq!(pools.pools.lock().unwrap().len(), 2);
        }
    }
}
