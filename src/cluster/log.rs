//! A container's log.

use super::{client::Cluster, error::Error, resource::Resource, sender::ReplyMode};
use crate::manifest::ObjectId;
use http::{HeaderValue, header};
use http_body_util::BodyExt;
use kube::core::subresource::LogParams;

/// A few lines can still be of any length.
const MOST_BYTES: usize = 256 << 10;
/// Far more than is ever shown of one, so that a value which begins in that part is masked whole.
const LONGEST_LINE: usize = 8 << 10;

impl Cluster {
    /// It is tried once: a node that does not answer is one of the things that a log is asked for to explain.
    pub async fn log_tail(
        &self,
        pod: &ObjectId,
        container: &str,
        is_previous: bool,
        lines: usize,
    ) -> Result<String, Error> {
        let params = LogParams {
            container: Some(container.into()),
            previous: is_previous,
            tail_lines: lines.try_into().ok(),
            limit_bytes: MOST_BYTES.try_into().ok(),
            ..LogParams::default()
        };
        let mut body = self.open_log(pod, &params).await?;
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            if let Ok(data) = frame.map_err(|error| self.own_error(error))?.into_data() {
                bytes.extend_from_slice(&data);
            }
            if bytes.len() >= MOST_BYTES {
                // The line that was cut could end in the first half of a Secret's value, which no mask would match.
                bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').unwrap_or(0));
                break;
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Hands over each line as it is written, until the container ends or `each` says no. The end of a very long line is lost.
    pub async fn follow_log(
        &self,
        pod: &ObjectId,
        params: &LogParams,
        mut each: impl FnMut(&str) -> bool,
    ) -> Result<(), Error> {
        let mut body = self.open_log(pod, params).await?;
        let mut line = Vec::new();
        while let Some(frame) = body.frame().await {
            let data = frame
                .map_err(|error| self.own_error(error))?
                .into_data()
                .unwrap_or_default();
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                line.extend(piece.iter().take(LONGEST_LINE.saturating_sub(line.len())));
                if piece.ends_with(b"\n")
                    && !each(&String::from_utf8_lossy(&std::mem::take(&mut line)))
                {
                    return Ok(());
                }
            }
        }
        if !line.is_empty() {
            each(&String::from_utf8_lossy(&line));
        }
        Ok(())
    }

    async fn open_log(
        &self,
        pod: &ObjectId,
        params: &LogParams,
    ) -> Result<kube::client::Body, Error> {
        let pods = Resource::builtin("", "Pod").requests(&pod.namespace);
        let mut request = pods.logs(&pod.name, params)?;
        request
            .headers_mut()
            .insert(header::ACCEPT, HeaderValue::from_static("*/*"));
        Ok(self.send(request, ReplyMode::Stream).await?.into_body())
    }
}
