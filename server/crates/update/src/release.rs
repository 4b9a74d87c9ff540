//! A release as cargo-dist lays it out: a manifest, a `.tar.gz` for each platform, and beside each
//! of those its SHA-256.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::{self, Read};

use flate2::read::GzDecoder;
use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use semver::Version;
use serde::Deserialize;

use crate::{Source, UpdateError, VERSION};

const MANIFEST: &str = "dist-manifest.json";
const MAX_TEXT_MB: usize = 4;
const MAX_PACKAGE_MB: usize = 100;
const MAX_UNPACKED_MB: u64 = 150;

#[derive(Deserialize)]
struct Manifest {
    releases: Vec<App>,
    artifacts: BTreeMap<String, Artifact>,
}

#[derive(Deserialize)]
struct App {
    app_name: String,
    app_version: String,
    artifacts: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Artifact {
    kind: String,
    target_triples: Vec<String>,
    /// The name of the file that holds it.
    checksum: Option<String>,
}

/// A release that has a package for this platform.
pub struct Release {
    pub version: Version,
    source: Source,
    package: String,
    checksum: String,
}

impl Release {
    pub async fn at(source: Source) -> Result<Self, UpdateError> {
        let unexpected = || UpdateError::Unexpected {
            address: source.address_of(MANIFEST),
            expected: "the manifest of a Cowrite release",
        };
        let text = source.fetch(MANIFEST, MAX_TEXT_MB).await?;
        let Manifest { releases, artifacts } =
            serde_json::from_slice(&text).map_err(|_| unexpected())?;
        let app = releases.iter().find(|app| app.app_name == "cowrite").ok_or_else(unexpected)?;
        let version = Version::parse(&app.app_version).map_err(|_| unexpected())?;

        let target = target();
        let (package, artifact) = (app.artifacts.iter())
            .filter_map(|name| Some((name.clone(), artifacts.get(name)?)))
            .find(|(_, it)| it.kind == "executable-zip" && it.target_triples.contains(&target))
            .ok_or_else(|| UpdateError::NoPackage { version: version.to_string(), target })?;
        let checksum = (artifact.checksum.clone())
            .ok_or_else(|| UpdateError::Unusable(format!("{package} has no checksum")))?;
        Ok(Self { version, source, package, checksum })
    }

    /// Than the running binary.
    pub fn is_newer(&self) -> bool {
        Version::parse(VERSION).is_ok_and(|own| self.version.cmp_precedence(&own).is_gt())
    }

    /// The new binary. The package is not opened until it has matched its checksum.
    pub(crate) async fn download(&self) -> Result<Vec<u8>, UpdateError> {
        let listed = self.source.fetch(&self.checksum, MAX_TEXT_MB).await?;
        let wanted = first_digest(&listed).ok_or_else(|| UpdateError::Unexpected {
            address: self.source.address_of(&self.checksum),
            expected: "a SHA-256 checksum",
        })?;
        let package = self.source.fetch(&self.package, MAX_PACKAGE_MB).await?;
        let found: String =
            digest(&SHA256, &package).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        if !found.eq_ignore_ascii_case(wanted) {
            return Err(UpdateError::Checksum { name: self.package.clone() });
        }
        unpack_binary(&package).map_err(|error| {
            UpdateError::Unusable(format!("{} cannot be unpacked ({error})", self.package))
        })
    }
}

/// On Linux the static package serves every build.
fn target() -> String {
    match OS {
        "linux" => format!("{ARCH}-unknown-linux-musl"),
        "macos" => format!("{ARCH}-apple-darwin"),
        "windows" => format!("{ARCH}-pc-windows-msvc"),
        other => format!("{ARCH}-unknown-{other}"),
    }
}

/// Of a file as `sha256sum` writes it.
fn first_digest(file: &[u8]) -> Option<&str> {
    let word =
        str::from_utf8(file).ok()?.trim_start_matches('\u{feff}').split_whitespace().next()?;
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hex && word.len() == 2 * SHA256_OUTPUT_LEN).then_some(word)
}

/// Into memory, so that no path in the package is ever written to.
fn unpack_binary(package: &[u8]) -> io::Result<Vec<u8>> {
    let name = format!("cowrite{EXE_SUFFIX}");
    let mut archive = tar::Archive::new(GzDecoder::new(package).take(MAX_UNPACKED_MB * 1_000_000));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        // On Linux, a packer may keep a file's holes.
        if (kind.is_file() || kind.is_gnu_sparse()) && entry.path()?.ends_with(&name) {
            let (size, mut binary) = (entry.size(), Vec::new());
            if size > MAX_UNPACKED_MB * 1_000_000 || entry.read_to_end(&mut binary)? as u64 != size
            {
                let problem = format!("{name} is cut short, or larger than {MAX_UNPACKED_MB} MB");
                return Err(io::Error::other(problem));
            }
            return Ok(binary);
        }
    }
    Err(io::Error::other(format!("it holds no {name}")))
}
