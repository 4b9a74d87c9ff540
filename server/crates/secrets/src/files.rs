//! Which files hold credentials, judged by name alone.

use std::path::Path;

const NAMES: [&str; 17] = [
    ".dev.vars",
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".vault-token",
    "_netrc",
    "application_default_credentials.json",
    "credentials.json",
    "credentials.toml",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
];
const EXTENSIONS: [&str; 12] = [
    "env", "jks", "kdbx", "key", "keystore", "p12", "p8", "pem", "pfx", "ppk", "tfstate", "tfvars",
];
const SSH_KEYS: [&str; 4] = ["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
const JSON_PREFIXES: [&str; 3] = ["client_secret", "service-account", "service_account"];
/// A dotted part of a name that marks a file as made to be shared.
const PUBLIC_PARTS: [&str; 6] = ["defaults", "dist", "example", "pub", "sample", "template"];
const FOLDERS: [&str; 2] = [".gnupg", ".ssh"];
const IN_FOLDER: [(&str, &str); 5] = [
    (".aws", "credentials"),
    (".cargo", "credentials"),
    (".docker", "config.json"),
    (".kube", "config"),
    ("gh", "hosts.yml"),
];

/// Whether a file of this name usually holds credentials: `.env` and key files, but not
/// `.env.example` or a public key. Links are not followed.
pub fn is_secret(path: &Path) -> bool {
    // Case is ignored, as it is by the usual file systems of macOS and Windows.
    let mut parts = path.iter().rev().map(|part| part.to_string_lossy());
    let Some(name) = parts.next().map(|name| name.to_ascii_lowercase()) else { return false };
    let name = name.trim_end_matches('~');
    let name =
        [".bak", ".old", ".orig"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_dotenv = name.starts_with(".env.") || name.starts_with(".env-");
    // `example.com.key` is a real key, so only a `.env` may have the mark in the middle.
    if name
        .rsplit('.')
        .take(if is_dotenv { usize::MAX } else { 1 })
        .any(|part| PUBLIC_PARTS.contains(&part))
        || name.strip_suffix(".env").is_some_and(|stem| PUBLIC_PARTS.contains(&stem))
    {
        return false;
    }
    let is_in = |folder: &str| {
        path.parent().and_then(Path::file_name).is_some_and(|own| own.eq_ignore_ascii_case(folder))
    };
    is_dotenv
        || NAMES.contains(&name)
        || EXTENSIONS.contains(&extension)
        || (extension.is_empty() && SSH_KEYS.iter().any(|key| name.starts_with(key)))
        || (extension == "json" && JSON_PREFIXES.iter().any(|start| name.starts_with(start)))
        || IN_FOLDER.iter().any(|(folder, file)| name == *file && is_in(folder))
        || (name == "environ" && path.starts_with("/proc"))
        || parts.any(|part| FOLDERS.iter().any(|folder| part.eq_ignore_ascii_case(folder)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_their_public_twins() {
        let secret = ".env a/.ENV .env.local .env.production.local .env~ prod.env .envrc tls.pem \
                      example.com.key tls.key.bak id_rsa id_ed25519_work /h/.ssh/deploy .npmrc \
                      /h/.aws/credentials credentials.json client_secret_1.json /proc/1/environ";
        let public = ".env.example .env.local.sample example.env env.rs .env/lib/a.py id_rsa.pub \
                      /h/.ssh/deploy.pub key.rs id_rsa_test.go credentials.rs src/credentials \
                      secrets.rs config.json environ /";
        for path in secret.split(' ') {
            assert!(is_secret(Path::new(path)), "{path}");
        }
        for path in public.split(' ') {
            assert!(!is_secret(Path::new(path)), "{path}");
        }
    }
}
