//! Landlock: the whole sandbox where bubblewrap cannot run, and the guard of Unix sockets in both.
//!
//! It can only grant, and a grant covers all below it. So a hidden path is left out by granting its
//! siblings, and nothing inside a writable root can be made read-only.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath,
    PathFd, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};
use serde::{Deserialize, Serialize};

use super::seccomp::{self, Internet, Sockets};

/// The first that guards truncation, in Linux 6.2.
const FILES: ABI = ABI::V3;
const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/shm",
];

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) writable: Vec<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
    pub(super) temporary: PathBuf,
    /// The TCP ports that may be reached. Landlock cannot tell one address from another.
    pub(super) ports: Vec<u16>,
}

pub(super) fn confine(plan: &Plan) -> io::Result<()> {
    limit_files(plan).map_err(|error| {
        io::Error::other(format!("Landlock needs Linux 6.2, with it enabled: {error}"))
    })?;
    // Signals are guarded from Linux 6.12 on.
    _ = strict()
        .scope(Scope::Signal)
        .and_then(Ruleset::create)
        .and_then(RulesetCreated::restrict_self);
    let has_ports = !plan.ports.is_empty() && limit_ports(&plan.ports).is_ok();
    let unix = limit_unix_sockets(&plan.temporary);
    // Root's capabilities would let it read the environment of any process.
    caps::clear(None, caps::CapSet::Permitted).map_err(io::Error::other)?;
    seccomp::install(Sockets {
        unix,
        internet: if has_ports { Internet::OutgoingTcp } else { Internet::Off },
    })
}

/// Lets the calling thread reach only the Unix sockets that the sandbox has made in one folder.
/// Returns whether the kernel can do that.
pub(super) fn limit_unix_sockets(folder: &Path) -> bool {
    let limit = || -> Outcome {
        // Any rule about files forbids moving them between folders, unless that is granted.
        let rules = strict()
            .handle_access(AccessFs::ResolveUnix | AccessFs::Refer)?
            .scope(Scope::AbstractUnixSocket)?
            .create()?;
        let rules = rules.add_rule(PathBeneath::new(PathFd::new("/")?, AccessFs::Refer))?;
        enforce(rules.add_rule(PathBeneath::new(PathFd::new(folder)?, AccessFs::ResolveUnix))?)
    };
    limit().is_ok()
}

fn limit_files(plan: &Plan) -> Outcome {
    let mut rules = strict().handle_access(AccessFs::from_all(FILES))?.create()?;
    grant(&mut rules, "/".as_ref(), AccessFs::ReadDir.into(), &[]);
    // Other terminals and the disks are devices too.
    let unreadable = [&plan.hidden[..], &["/dev".into()]].concat();
    grant(&mut rules, "/".as_ref(), AccessFs::from_read(FILES), &unreadable);
    // The binary starts itself again for a terminal, and may lie in a hidden folder.
    grant(&mut rules, &super::own_binary()?, AccessFs::from_read(FILES), &[]);
    let terminal =
        fs::read_link("/proc/self/fd/0").ok().filter(|path| path.starts_with("/dev/pts"));
    let write = AccessFs::from_all(FILES) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    for path in plan.writable.iter().cloned().chain(DEVICES.map(Into::into)).chain(terminal) {
        grant(&mut rules, &path, write, &plan.hidden);
    }
    enforce(rules)
}

fn limit_ports(ports: &[u16]) -> Outcome {
    let mut rules = strict().handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?.create()?;
    for &port in ports {
        rules = rules.add_rule(NetPort::new(port, AccessNet::ConnectTcp))?;
    }
    enforce(rules)
}

fn grant(rules: &mut RulesetCreated, path: &Path, access: BitFlags<AccessFs>, except: &[PathBuf]) {
    if path.is_symlink() || except.iter().any(|hidden| hidden == path) {
        return;
    }
    if except.iter().any(|hidden| hidden.starts_with(path)) {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        return entries.for_each(|entry| grant(rules, &entry.path(), access, except));
    }
    let access = if path.is_dir() { access } else { access & AccessFs::from_file(FILES) };
    // What has just vanished needs no grant.
    if let Ok(opened) = PathFd::new(path) {
        _ = rules.add_rule(PathBeneath::new(opened, access));
    }
}

/// By default the library leaves out whatever the kernel lacks.
fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

fn enforce(rules: RulesetCreated) -> Outcome {
    match rules.restrict_self()?.ruleset {
        RulesetStatus::FullyEnforced => Ok(()),
        status => Err(format!("the kernel reported {status:?}").into()),
    }
}
