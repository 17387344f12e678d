//! Posting a message to a URL that the user has given.

use super::{connect::web, error::causes};
use http::{Request, header};
use http_body_util::Full;

#[derive(Clone)]
pub struct Webhook {
    /// It often holds a token, so no message quotes it.
    pub url: String,
    pub proxy: Option<String>,
}

impl Webhook {
    /// Tried once, and never redirected.
    pub async fn post(&self, content_type: &str, body: String) -> Result<(), String> {
        let request = Request::post(self.url.trim())
            .header(header::CONTENT_TYPE, content_type)
            .body(Full::from(body))
            .map_err(|_| "its address is not a URL")?;
        let response = web::send_once(request, self.proxy.as_deref())
            .await
            .map_err(|error| causes(&*error))?;
        match response.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("the server answered {status}")),
        }
    }
}
