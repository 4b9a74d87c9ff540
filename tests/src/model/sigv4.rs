//! Verifies AWS Signature Version 4. The secret of the access key `K` is `secret-of-K`.

use ring::{digest, hmac};

use super::Request;
use super::rules::{Checked, require};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

/// Passes a request that claims no such signature.
pub(super) fn check(request: &Request) -> Checked {
    let header = |name: &str| request.headers.get(name).map_or("", String::as_str);
    let Some(claim) = header("authorization").strip_prefix(ALGORITHM) else { return Ok(()) };
    let field = |name: &str| {
        let value = claim.split(',').find_map(|field| field.trim().strip_prefix(name));
        value.ok_or(format!("the signature lacks {name}"))
    };
    let (key, scope) = field("Credential=")?.split_once('/').ok_or("the key has no scope")?;
    require!(scope.ends_with("/bedrock/aws4_request"), "{scope} is another service's scope");
    let signed = field("SignedHeaders=")?;
    for name in ["host", "x-amz-date", "x-amz-security-token"] {
        require!(header(name).is_empty() || signed.contains(name), "{name} is not signed");
    }

    let headers: String =
        signed.split(';').map(|name| format!("{name}:{}\n", header(name))).collect();
    let path = request.path.replace('%', "%25").replace(':', "%3A");
    let body = hash(&request.body.to_string());
    let canonical = ["POST", &path, &request.query, &headers, signed, &body].join("\n");
    let text = [ALGORITHM, header("x-amz-date"), scope, &hash(&canonical)].join("\n");
    let secret = format!("AWS4secret-of-{key}").into_bytes();
    let signature = scope.split('/').chain([text.as_str()]).fold(secret, |key, part| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
    });
    require!(field("Signature=")? == hex(&signature), "the signature does not match");
    Ok(())
}

fn hash(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
