//! Fetching input from a URL, over the same HTTP stack as the API server's requests.

use super::{
    connect::{Body, Trust, web},
    error::causes,
    retry::pauses,
};
use backon::Retryable;
use http::{Request, StatusCode};
use http_body_util::Full;
use tokio::runtime::Handle;
use tower::BoxError;

const RETRIES: usize = 2;

#[derive(Debug, thiserror::Error)]
#[error("the server answered {0}")]
struct Refusal(StatusCode);

/// Blocks until the body has arrived, or more than `limit` bytes of it.
///
/// It follows redirects, and tries again on a 5xx, as kubectl does.
pub fn fetch(url: &str, limit: u64) -> Result<Vec<u8>, String> {
    tokio::task::block_in_place(|| Handle::current().block_on(read(url, limit)))
        .map_err(|error| causes(&*error))
}

async fn read(url: &str, limit: u64) -> Result<Vec<u8>, BoxError> {
    let may_pass = |error: &BoxError| {
        let refusal = error.downcast_ref::<Refusal>();
        refusal.is_some_and(|Refusal(status)| status.is_server_error())
    };
    let opening = (|| open(url)).retry(pauses().with_max_times(RETRIES));
    web::read(opening.when(may_pass).await?, limit).await
}

async fn open(url: &str) -> Result<Body, BoxError> {
    let request = Request::get(url).body(Full::default())?;
    let response = web::send(request, &Trust::System).await?;
    if !response.status().is_success() {
        return Err(Refusal(response.status()).into());
    }
    Ok(response.into_body())
}
