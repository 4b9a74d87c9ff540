//! Reading what a server answered, or why it did not.

use std::error::Error;

use reqwest::Response;

/// The whole body, or `None` as soon as it has passed `limit` bytes.
pub async fn body_within(mut response: Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// As [`innermost`], and without the request's address, which may hold a key.
pub fn root_cause(error: reqwest::Error) -> String {
    innermost(&error.without_url())
}

/// The last of a chain of causes. The outer ones only say that a request failed.
pub fn innermost(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
