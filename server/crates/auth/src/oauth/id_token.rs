//! Checks an OpenID Connect ID token. Only RS256 is accepted, whatever the token claims to be.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents};
use serde_json::Value;

use super::{now, printable};

const CLOCK_SKEW_S: u64 = 300;

pub(crate) struct Expected<'a> {
    pub(crate) issuer: &'a str,
    pub(crate) client_id: &'a str,
    pub(crate) nonce: &'a str,
}

/// Returns the account's email address, if the token has one. An error follows "the ID token".
pub(crate) fn verify_id_token(
    token: &str,
    key_set: &Value,
    expected: &Expected<'_>,
) -> Result<Option<String>, &'static str> {
    const MALFORMED: &str = "is malformed";
    let (signed, signature) = token.rsplit_once('.').ok_or(MALFORMED)?;
    let signature = decode(signature).ok_or(MALFORMED)?;
    let mut keys = key_set["keys"].as_array().into_iter().flatten().filter_map(|key| {
        let (n, e) = (decode(key["n"].as_str()?)?, decode(key["e"].as_str()?)?);
        Some(RsaPublicKeyComponents { n, e })
    });
    let algorithm = &RSA_PKCS1_2048_8192_SHA256;
    if !keys.any(|key| key.verify(algorithm, signed.as_bytes(), &signature).is_ok()) {
        return Err("is not signed by the issuer");
    }

    let claims = signed.split_once('.').and_then(|(_, claims)| decode(claims)).ok_or(MALFORMED)?;
    let claims: Value = serde_json::from_slice(&claims).map_err(|_| MALFORMED)?;
    let audience = &claims["aud"];
    let audiences = audience.as_array().map_or(std::slice::from_ref(audience), Vec::as_slice);
    if claims["iss"].as_str().map(|issuer| issuer.trim_end_matches('/')) != Some(expected.issuer) {
        Err("is from another issuer")
    } else if !audiences.iter().any(|audience| audience == expected.client_id) {
        Err("is for another client")
    } else if claims["nonce"] != expected.nonce {
        Err("is of another sign-in")
    } else if claims["exp"].as_u64().is_none_or(|end| end < now().saturating_sub(CLOCK_SKEW_S)) {
        Err("has expired, or this machine's clock is wrong")
    } else {
        Ok(claims["email"].as_str().map(printable))
    }
}

fn decode(part: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()
}
