//! The macOS backend: a profile for `sandbox-exec`. Of the rules that match, the last one wins.
//!
//! Paths are passed as parameters, so that no file name can alter the profile.

use std::ffi::OsString;
use std::path::Path;

use super::layout::Layout;

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.logger"))
(allow file-read*)
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/tty") (literal "/dev/ptmx") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
"#;

#[cfg(target_os = "macos")]
pub(super) fn wrap(
    limits: super::blocked::Limits,
    command: &[OsString],
) -> std::io::Result<super::Confined> {
    use super::network::{Proxy, proxy_variables};

    let (proxy, port) =
        (!limits.reach.is_off()).then(|| Proxy::on_loopback(&limits.reach)).transpose()?.unzip();
    let local: Vec<u16> = (1..=u16::MAX).filter(|port| limits.reach.allows_local(*port)).collect();
    let ports = if local.len() == usize::from(u16::MAX) {
        vec!["*".into()]
    } else {
        local.iter().chain(&port).map(u16::to_string).collect()
    };
    let argv = [&arguments(&limits.layout, &ports), command].concat();
    Ok(super::Confined { argv, env: port.map(proxy_variables).unwrap_or_default(), limits, proxy })
}

/// `ports` are those of the loopback that may be reached, or `*`.
fn arguments(layout: &Layout, ports: &[String]) -> Vec<OsString> {
    let mut profile = BASE.to_owned();
    let mut parameters = Vec::new();
    let mut rule = |action: &str, filter: &str, path: &Path| {
        let name = format!("P{}", parameters.len());
        profile += &format!("({action} ({filter} (param \"{name}\")))\n");
        let mut parameter = OsString::from(format!("-D{name}="));
        parameter.push(path);
        parameters.push(parameter);
    };
    let open = layout.writable.iter().map(|path| (path, "allow file-read* file-write*"));
    let shut = layout
        .hidden
        .iter()
        .chain(&layout.env_files)
        .map(|path| (path, "deny file-read-data file-write*"));
    let mut nested: Vec<_> = open.chain(shut).collect();
    nested.sort_by_key(|(path, _)| *path);
    for (path, action) in nested {
        rule(action, "subpath", path);
    }
    for path in &layout.read_only {
        rule("deny file-write*", "subpath", path);
    }
    // Rules go by path, so renaming a folder would free what is in it.
    let kept =
        layout.read_only.iter().chain(&layout.hidden).flat_map(|path| path.ancestors().skip(1));
    for folder in kept
        .filter(|folder| layout.root_of(folder).is_some())
        .collect::<std::collections::BTreeSet<_>>()
    {
        rule("deny file-write-unlink", "literal", folder);
    }
    rule("allow network-bind network-outbound", "subpath", &layout.temporary);
    for port in ports {
        profile += &format!("(allow network-outbound (remote ip \"localhost:{port}\"))\n");
        profile +=
            &format!("(allow network-bind network-inbound (local ip \"localhost:{port}\"))\n");
    }
    [
        vec!["/usr/bin/sandbox-exec".into(), "-p".into(), profile.into()],
        parameters,
        vec!["--".into()],
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denials_follow_the_grants_that_they_narrow_and_paths_stay_out_of_the_profile() {
        let layout = Layout {
            writable: vec!["/p\")".into()],
            read_only: vec!["/p\")/.git/hooks".into()],
            hidden: vec!["/home/.ssh".into()],
            temporary: "/t".into(),
            ..Layout::default()
        };
        let argv = arguments(&layout, &["8080".into()]);
        let rules = r#"(deny file-read-data file-write* (subpath (param "P0")))
(allow file-read* file-write* (subpath (param "P1")))
(deny file-write* (subpath (param "P2")))
(deny file-write-unlink (literal (param "P3")))
(deny file-write-unlink (literal (param "P4")))
(allow network-bind network-outbound (subpath (param "P5")))
(allow network-outbound (remote ip "localhost:8080"))
(allow network-bind network-inbound (local ip "localhost:8080"))
"#;
        assert_eq!(argv[2], *format!("{BASE}{rules}"));
        assert_eq!(
            argv[3..],
            [
                "-DP0=/home/.ssh",
                "-DP1=/p\")",
                "-DP2=/p\")/.git/hooks",
                "-DP3=/p\")",
                "-DP4=/p\")/.git",
                "-DP5=/t",
                "--"
            ]
        );
        assert!(!arguments(&layout, &[])[2].to_string_lossy().contains(" ip "));
    }
}
