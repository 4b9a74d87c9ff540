//! Whether another program installed the binary. Replacing it would then falsify that program's
//! records, and its next run would undo the update.

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner {
    /// Follows the binary's path in a sentence.
    pub claim: &'static str,
    /// How to update it, as a sentence.
    pub advice: &'static str,
}

const fn owner(claim: &'static str, advice: &'static str) -> Owner {
    Owner { claim, advice }
}

const CARGO: Owner = owner("was installed by cargo", "Run the same `cargo install` again.");
const CHECKOUT: Owner = owner("was built from source", "Get newer source, and build it again.");
const CONDA: Owner = owner("belongs to a conda environment", "Run `conda update cowrite`.");
const EDITOR: Owner = owner("is an editor's own copy", "Update the agent in that editor.");
const EXTENSION: Owner = owner("is part of the VS Code extension", "Update the extension.");
const NPM: Owner = owner("belongs to an npm package", "Run the same `npm install` again.");
const SYSTEM: Owner = owner("belongs to a system package", "Use the system's package manager.");

/// Folders that give their owner away wherever they are, in lower case.
const FOLDERS: [(&str, Owner); 11] = [
    ("/nix/store/", owner("belongs to Nix", "Update it through your profile or configuration.")),
    ("/gnu/store/", owner("belongs to Guix", "Run `guix upgrade cowrite`.")),
    ("/cellar/cowrite/", owner("was installed by Homebrew", "Run `brew upgrade cowrite`.")),
    // An editor may install an npm package, so these come first.
    ("/external_agents/", EDITOR),
    ("/acp-agents/", EDITOR),
    ("/node_modules/", NPM),
    ("/mise/installs/", owner("was installed by mise", "Run `mise upgrade`.")),
    ("/.asdf/installs/", owner("was installed by asdf", "Run `asdf install cowrite latest`.")),
    ("/scoop/apps/", owner("was installed by Scoop", "Run `scoop update cowrite`.")),
    ("/winget/packages/", owner("was installed by WinGet", "Run `winget upgrade cowrite`.")),
    ("/chocolatey/lib/", owner("was installed by Chocolatey", "Run `choco upgrade cowrite`.")),
];

/// Not all of `/usr`: `/usr/local` is the administrator's own.
const SYSTEM_ROOTS: [&str; 8] = [
    "/bin",
    "/opt/local",
    "/snap",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
];

/// `binary` has no symlinks in it.
pub(crate) fn of(binary: &Path) -> Option<Owner> {
    by_place(binary).or_else(|| by_records(binary.parent()?))
}

fn by_place(binary: &Path) -> Option<Owner> {
    let path = binary.to_string_lossy().replace('\\', "/").to_lowercase();
    let named = FOLDERS.iter().find(|(folder, _)| path.contains(folder)).map(|(_, owner)| *owner);
    named.or_else(|| SYSTEM_ROOTS.iter().any(|root| binary.starts_with(root)).then_some(SYSTEM))
}

/// These share their folder with files that they do not own, or can be anywhere.
fn by_records(folder: &Path) -> Option<Owner> {
    if folder.join(".cargo-lock").exists() {
        return Some(CHECKOUT);
    }
    let root = folder.parent().filter(|_| folder.ends_with("bin"))?;
    let says = |file, text| fs::read_to_string(root.join(file)).is_ok_and(|it| it.contains(text));
    let conda_records = fs::read_dir(root.join("conda-meta")).into_iter().flatten().flatten();
    let mut conda_names = conda_records.map(|record| record.file_name());
    if says(".crates.toml", "\n\"cowrite ") {
        Some(CARGO)
    } else if says("package.json", "\"cowrite\"") && says("package.json", "\"vscode\"") {
        Some(EXTENSION)
    } else {
        conda_names.any(|name| name.to_string_lossy().starts_with("cowrite-")).then_some(CONDA)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_folders_and_windows_paths_are_known() {
        let claim = |path| by_place(Path::new(path)).map(|owner| owner.claim);
        assert_eq!(claim("/usr/bin/cowrite"), Some(SYSTEM.claim));
        assert_eq!(claim("/usr/lib/node_modules/cowrite/cowrite"), Some(NPM.claim));
        assert_eq!(
            claim(r"\\?\C:\Users\u\AppData\Local\Microsoft\WinGet\Packages\c\cowrite.exe"),
            Some("was installed by WinGet")
        );
        for own in ["/usr/local/bin/cowrite", "/binaries/cowrite", "/home/u/usr/bin/cowrite"] {
            assert_eq!(claim(own), None, "{own}");
        }
    }
}
