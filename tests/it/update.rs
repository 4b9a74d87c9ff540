//! `cowrite update`, against a server that the test starts. A release's binary is a shell script.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cowrite_tests::{World, assert_contains, binary};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::web::{Site, ok, redirect, send};

const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");
const MANIFEST: &str = "dist-manifest.json";
const NEW_BINARY: &str = "#!/bin/sh\necho cowrite 99.0.0\n";

fn target() -> String {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
    format!("{}-{system}", std::env::consts::ARCH)
}

fn package() -> String {
    format!("cowrite-{}.tar.gz", target())
}

fn checksum() -> String {
    format!("{}.sha256", package())
}

/// The files of a release, shaped as cargo-dist makes them.
struct Release(BTreeMap<String, Vec<u8>>);

impl Release {
    fn new(world: &World) -> Release {
        Release(BTreeMap::new()).named("99.0.0").holding(world, "cowrite", NEW_BINARY)
    }

    fn named(self, version: &str) -> Release {
        let (other, installer) = ("cowrite-x86_64-pc-windows-msvc.tar.gz", "cowrite-installer.sh");
        let manifest = json!({
            "releases": [{
                "app_name": "cowrite",
                "app_version": version,
                "artifacts": [installer, other, checksum(), package()],
            }],
            "artifacts": {
                installer: {"kind": "installer", "target_triples": [target()]},
                other: {"kind": "executable-zip", "target_triples": ["x86_64-pc-windows-msvc"]},
                checksum(): {"kind": "checksum", "target_triples": [target()]},
                package(): {
                    "kind": "executable-zip",
                    "target_triples": [target()],
                    "checksum": checksum(),
                },
            },
        });
        self.with(MANIFEST, manifest.to_string())
    }

    fn holding(self, world: &World, name: &str, text: &str) -> Release {
        let [readme, file] = ["README.md", name].map(|it| format!("cowrite-{}/{it}", target()));
        world.write(&readme, "# Cowrite\n");
        world.write(&file, text);
        let tar = world.command("tar").args(["-czf", "-", &readme, &file]).output().expect("tar");
        assert!(tar.status.success(), "{tar:?}");
        self.packed_as(tar.stdout)
    }

    fn packed_as(self, bytes: Vec<u8>) -> Release {
        let hex: String =
            digest(&SHA256, &bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        self.with(&checksum(), format!("{hex} *{}\n\n", package())).with(&package(), bytes)
    }

    fn with(mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Release {
        self.0.insert(name.into(), bytes.into());
        self
    }

    fn without(mut self, name: &str) -> Release {
        self.0.remove(name);
        self
    }

    fn with_package_field(self, field: &str, value: Value) -> Release {
        let mut manifest: Value = serde_json::from_slice(&self.0[MANIFEST]).expect("JSON");
        manifest["artifacts"][package()][field] = value;
        self.with(MANIFEST, manifest.to_string())
    }

    /// At `/latest`, which redirects as a forge's address for its newest release does.
    fn serve(self) -> Site {
        Site::start(move |path, stream| {
            let file = path.strip_prefix("/files/").and_then(|name| self.0.get(name));
            match (path.strip_prefix("/latest/"), file) {
                (Some(name), _) => redirect(stream, &format!("/files/{name}")),
                (_, Some(bytes)) => ok(stream, "application/octet-stream", bytes),
                _ => send(stream, "404 Not Found", ""),
            }
        })
    }
}

/// The binary under test, at a place of its own.
struct Installed {
    root: TempDir,
    path: PathBuf,
    inode: u64,
}

impl Installed {
    fn at(world: &World, place: &str) -> Installed {
        // Beside the binary, a hard link can stand in for a copy of hundreds of megabytes.
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder");
        let path = root.path().join(place);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        if fs::hard_link(binary(), &path).is_err() {
            // A file that this process had open for writing could be busy in another test's fork.
            assert!(world.command("cp").arg(binary()).arg(&path).status().expect("cp").success());
        }
        Installed { root, inode: fs::metadata(&path).expect("the binary").ino(), path }
    }

    /// The exit code, and stdout followed by stderr.
    fn update(&self, world: &World, flags: &[&str]) -> (i32, String) {
        update(world, &self.path, flags)
    }

    fn neighbours(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path.parent().expect("a folder")).expect("a folder");
        let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| name != "cowrite").collect()
    }

    fn is_untouched(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| file.ino() == self.inode)
    }
}

fn update(world: &World, program: &Path, flags: &[&str]) -> (i32, String) {
    let output = world.command(program).arg("update").args(flags).output().expect("it starts");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code().expect("no signal"), text)
}

#[test]
fn a_newer_release_takes_the_place_of_the_file_that_a_link_leads_to() {
    let world = World::new();
    let (site, installed) = (Release::new(&world).serve(), Installed::at(&world, "bin/cowrite"));
    let (link, mode) = (world.path("link"), fs::metadata(&installed.path).unwrap().mode());
    symlink(&installed.path, &link).unwrap();
    // Another crate's record does not make the folder cargo's.
    fs::write(installed.root.path().join(".crates.toml"), "[v1]\n\"not-cowrite 1.0.0\" = []")
        .unwrap();

    let (code, text) = update(&world, &link, &["--from", &site.url("/latest")]);

    assert_eq!(code, 0, "{text}");
    assert_contains!(text, format!("Updated Cowrite from {OWN_VERSION} to 99.0.0."));
    assert_eq!(fs::read_to_string(&installed.path).unwrap(), NEW_BINARY);
    assert_eq!(fs::metadata(&installed.path).unwrap().mode(), mode);
    assert!(link.is_symlink() && !installed.is_untouched());
    assert_eq!(installed.neighbours(), [""; 0]);
}

#[test]
fn only_a_newer_release_is_downloaded_and_a_check_downloads_none() {
    let world = World::new();
    let installed = Installed::at(&world, "bin/cowrite");
    let cases = [
        ("99.0.0", Some("--check"), "99.0.0 is available"),
        (OWN_VERSION, Some("--check"), "is up to date"),
        (OWN_VERSION, None, "is up to date"),
        (concat!(env!("CARGO_PKG_VERSION"), "-rc.1"), None, "is up to date"),
        ("0.0.1", None, "is up to date: the release there is 0.0.1"),
    ];
    for (version, flag, expected) in cases {
        let site = Release::new(&world).named(version).serve();
        let told = World::new().with_env("COWRITE_UPDATE_URL", site.url("/files/"));

        let (code, text) = installed.update(&told, flag.as_slice());

        assert_contains!(text, expected);
        assert_eq!((code, site.requests().len()), (0, 1), "{version}");
        assert!(installed.is_untouched());
    }
}

#[test]
fn a_faulty_release_is_explained_and_changes_nothing() {
    let world = World::new();
    let installed = Installed::at(&world, "bin/cowrite");
    let good = || Release::new(&world);
    let holding = |name, text| good().holding(&world, name, text);
    let whole = good().0[&package()].clone();
    let half = whole[..whole.len() / 2].to_vec();
    let altered =
        holding("cowrite", "#!/bin/sh\n: >ran\necho cowrite 99.0.0").0[&package()].clone();
    let cases = [
        (good().with(&package(), altered), "does not match its checksum"),
        (good().with(&package(), half.clone()), "does not match its checksum"),
        (good().with(&checksum(), ""), "is not a SHA-256 checksum"),
        (good().without(&checksum()), ".sha256: the server answered 404"),
        (good().with_package_field("checksum", Value::Null), "has no checksum"),
        (good().with_package_field("target_triples", json!([])), "has no package for"),
        (good().without(MANIFEST), "dist-manifest.json: the server answered 404"),
        (good().with(MANIFEST, "<html>Sign in"), "is not the manifest of a Cowrite release"),
        (good().with(MANIFEST, vec![b' '; 4_000_001]), "larger than 4 MB"),
        (good().named("soon"), "is not the manifest of a Cowrite release"),
        (good().named("99.1.0"), "it is named 99.1.0, but holds `cowrite 99.0.0`"),
        (good().packed_as(half), "cannot be unpacked"),
        (holding("other", NEW_BINARY), "it holds no cowrite"),
        (holding("cowrite", "#!/bin/sh\necho too old >&2; exit 1"), "does not run here: too old"),
    ];
    for (release, expected) in cases {
        let (code, text) = installed.update(&world, &["--from", &release.serve().url("/latest")]);

        assert_contains!(text, expected);
        assert_eq!((code, installed.neighbours()), (1, vec![]), "{text}");
        assert!(installed.is_untouched() && !world.path("ran").exists(), "{text}");
    }
}

#[test]
fn a_binary_that_another_program_owns_is_left_to_it() {
    let world = World::new();
    let site = Release::new(&world).serve();
    let from = format!("--from={}", site.url("/files"));
    let crates = "[v1]\n\"cowrite 0.1.0 (path+file:///src/server)\" = [\"cowrite\"]\n";
    let extension = r#"{"name": "cowrite", "engines": {"vscode": "^1.100.0"}}"#;
    let cases = [
        ("bin/cowrite", Some((".crates.toml", crates)), "`cargo install`"),
        ("bin/cowrite", Some(("package.json", extension)), "Update the extension"),
        ("bin/cowrite", Some(("conda-meta/cowrite-0.1.0-0.json", "{}")), "`conda update"),
        ("release/cowrite", Some(("release/.cargo-lock", "")), "build it again"),
        ("Cellar/cowrite/0.1.0/bin/cowrite", None, "`brew upgrade cowrite`"),
        ("lib/node_modules/cowrite/node_modules/.bin_real/cowrite", None, "`npm install`"),
        ("nix/store/0a1b-cowrite/bin/cowrite", None, "your profile"),
        ("zed/external_agents/registry/cowrite/cowrite", None, "in that editor"),
    ];
    for (place, record, advice) in cases {
        let installed = Installed::at(&world, place);
        if let Some((name, text)) = record {
            world.write(installed.root.path().join(name), text);
        }
        let requests = site.requests().len();

        let (code, text) = installed.update(&world, &[&from]);

        assert_contains!(text, advice);
        assert_eq!((code, site.requests().len()), (1, requests), "{place}");
        let (code, text) = installed.update(&world, &[&from, "--check"]);
        assert_contains!(text, advice);
        assert!(code == 0 && installed.is_untouched(), "{text}");
    }
}

#[test]
fn the_address_must_be_given_and_safe_and_its_password_is_never_shown() {
    let world = World::new();
    let installed = Installed::at(&world, "bin/cowrite");
    let circle = Site::start(|path, stream| redirect(stream, path));
    // The proxy is the test's own, so that a request for the made-up host would arrive there.
    let proxy = Site::start(|_, stream| send(stream, "502 Bad Gateway", ""));
    let world = world.with_env("ALL_PROXY", proxy.url(""));
    let private = format!("http://me:hunter2@{}/a?token=hunter2", circle.host());
    let cases: [(&[&str], _, _); 4] = [
        (&[], 2, "knows no address for releases"),
        (&["--from", "releases"], 2, "must begin with https://"),
        (&["--from", "http://releases.invalid"], 2, "must begin with https://"),
        (&["--from", &private], 1, "/a/dist-manifest.json: it redirects too often"),
    ];
    for (flags, expected_code, expected) in cases {
        let (code, text) = installed.update(&world, flags);

        assert_contains!(text, expected);
        assert!(code == expected_code && !text.contains("hunter2"), "{code}: {text}");
    }
    assert_eq!(proxy.requests(), [""; 0]);
}

#[test]
fn what_a_killed_update_left_is_removed_once_it_is_old() {
    let world = World::new();
    let (site, installed) = (Release::new(&world).serve(), Installed::at(&world, "bin/cowrite"));
    let create = |name| File::create(installed.path.with_file_name(name)).unwrap();
    create(".cowrite-update-young");
    create(".cowrite-update-old").set_modified(SystemTime::UNIX_EPOCH).unwrap();
    create("another-program").set_modified(SystemTime::UNIX_EPOCH).unwrap();

    assert_eq!(installed.update(&world, &["--from", &site.url("/files")]).0, 0);

    let mut left = installed.neighbours();
    left.sort();
    assert_eq!(left, [".cowrite-update-young", "another-program"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_folder_is_reported_before_the_download() {
    let world = World::new();
    let (site, installed) = (Release::new(&world).serve(), Installed::at(&world, "bin/cowrite"));

    // Permissions would not stop root.
    let mut read_only = world.command("bwrap");
    read_only.args(["--ro-bind", "/", "/"]).arg(&installed.path);
    let output = read_only.args(["update", "--from", &site.url("/files")]).output().unwrap();

    assert_contains!(String::from_utf8_lossy(&output.stderr), "the right to write in its folder");
    assert_eq!((output.status.code(), site.requests().len()), (Some(1), 1));
}
