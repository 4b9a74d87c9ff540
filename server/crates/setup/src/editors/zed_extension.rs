//! Zed's extension, which Zed needs before it will start `cowrite lsp`.
//!
//! Zed loads only WebAssembly, and the binary carries only the source. So the source is written
//! out, and built if Rust can do that here. Otherwise Zed's own "install dev extension" takes that
//! folder. No toolchain or target is ever installed for the user.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use super::{Action, Machine, Plan};

const TARGET: &str = "wasm32-wasip2";
const MANIFEST: (&str, &str) =
    ("extension.toml", include_str!("../../../../../editors/zed/extension.toml"));
const SOURCE: [(&str, &str); 4] = [
    MANIFEST,
    ("Cargo.toml", include_str!("../../../../../editors/zed/Cargo.toml")),
    ("Cargo.lock", include_str!("../../../../../editors/zed/Cargo.lock")),
    ("src/lib.rs", include_str!("../../../../../editors/zed/src/lib.rs")),
];
const MODULE: &str = "extension.wasm";

/// `zed_data` is the folder in which Zed keeps its extensions.
pub(super) fn plan(plan: &mut Plan, machine: &Machine, zed_data: &Path, action: Action) {
    let source = machine.data.join("cowrite").join("zed-extension");
    let installed = zed_data.join("extensions").join("installed").join("cowrite");
    if action == Action::Remove {
        // Zed's own build leaves more files in the source, and installs a link to it.
        for folder in [installed, source].into_iter().filter(|it| it.symlink_metadata().is_ok()) {
            let summary = format!("delete {}", folder.display());
            plan.task(folder.clone(), summary, move || fs::remove_dir_all(&folder));
        }
        return;
    }
    if is_current(&installed) {
        return;
    }
    plan.files(action, &source, SOURCE);
    if can_build(&machine.home) {
        let summary =
            format!("build the extension with cargo, and install it as {}", installed.display());
        plan.task(installed.clone(), summary, move || install(&source, &installed));
        plan.tell("If an open file shows no sign of Cowrite, close it and open it again.");
    } else {
        plan.last_step = Some(last_step(machine, &source));
    }
}

fn is_current(installed: &Path) -> bool {
    let (name, manifest) = MANIFEST;
    installed.join(MODULE).is_file()
        && fs::read_to_string(installed.join(name)).is_ok_and(|text| text == manifest)
}

fn last_step(machine: &Machine, source: &Path) -> String {
    let rustup = match machine.has_program("rustup") {
        true => "Run",
        false => "Install Rust from https://rustup.rs, then run",
    };
    format!(
        "Reference counts need Cowrite's extension, which Rust must build. \
         {rustup} `rustup target add {TARGET}` and `cowrite setup zed`. \
         Or run `zed: install dev extension` in Zed, and pick {}.",
        source.display()
    )
}

fn can_build(home: &Path) -> bool {
    let answer =
        rust("rustc", home).args(["--print", "target-libdir", "--target", TARGET]).output();
    answer.is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_dir())
}

/// Never runs in the current folder, whose project could name a toolchain of its own.
fn rust(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("RUSTUP_AUTO_INSTALL", "0").stdin(Stdio::null());
    command
}

fn install(source: &Path, installed: &Path) -> io::Result<()> {
    let output = source.join("target");
    let module = fs::read(build(source, &output)?)?;
    // Hundreds of megabytes, which nothing needs again.
    _ = fs::remove_dir_all(output);
    // Zed reloads when the manifest appears, so that comes last.
    cowrite_config::replace_file(&installed.join(MODULE), module)?;
    cowrite_config::replace_file(&installed.join(MANIFEST.0), MANIFEST.1)
}

fn build(source: &Path, output: &Path) -> io::Result<PathBuf> {
    let status = rust("cargo", source)
        .args(["build", "--release", "--locked", "--target", TARGET, "--target-dir"])
        .arg(output)
        .stdout(io::stderr())
        .status()
        .map_err(|error| io::Error::other(format!("cargo did not start: {error}")))?;
    if !status.success() {
        return Err(io::Error::other("cargo could not build the extension, and says why above"));
    }
    Ok(output.join(TARGET).join("release").join("cowrite_zed.wasm"))
}
