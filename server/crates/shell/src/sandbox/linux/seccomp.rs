//! The system calls that would lead around the mounts, the namespaces or Landlock.

use std::collections::BTreeMap;
use std::io;

use libc::c_int;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

/// With mounts a command could uncover a path. `io_uring` opens sockets unseen by this filter. The
/// kernel's keyrings hold credentials.
const FORBIDDEN: [libc::c_long; 16] = [
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_mount_setattr,
    libc::SYS_setns,
    libc::SYS_open_by_handle_at,
    libc::SYS_io_uring_setup,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
];
/// A socket's type, without its flags.
const SOCKET_TYPE: SeccompCmpOp = MaskedEq(0xf);

#[derive(Clone, Copy)]
pub(super) struct Sockets {
    /// Whether something else keeps the host's Unix sockets out of reach.
    pub(super) unix: bool,
    pub(super) internet: Internet,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Internet {
    /// The network namespace holds only the sandbox.
    Private,
    /// Landlock guards the ports, but only those of plain TCP connections.
    OutgoingTcp,
    Off,
}

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// Filters the calling thread, and all that it starts.
pub(super) fn install(sockets: Sockets) -> io::Result<()> {
    // Sockets get an error of their own, by which a block can be told from other failures.
    let programs = [
        socket_rules(sockets).and_then(|rules| compile(rules, libc::EAFNOSUPPORT)),
        other_rules(sockets).and_then(|rules| compile(rules, libc::EPERM)),
    ];
    for program in programs {
        seccompiler::apply_filter(&program.map_err(io::Error::other)?).map_err(io::Error::other)?;
    }
    Ok(())
}

fn socket_rules(Sockets { unix, internet }: Sockets) -> Result<Rules, BackendError> {
    let mut families = vec![libc::AF_NETLINK];
    families.extend(unix.then_some(libc::AF_UNIX));
    if internet != Internet::Off {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    let mut socket = vec![
        rule(families.into_iter().map(|family| (0, Ne, family)))?,
        rule([(0, Eq, libc::AF_NETLINK), (2, Ne, libc::NETLINK_ROUTE)])?,
    ];
    if internet == Internet::OutgoingTcp {
        for family in [libc::AF_INET, libc::AF_INET6] {
            socket.push(rule([(0, Eq, family), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)])?);
            for kind in (0..16).filter(|kind| *kind != libc::SOCK_STREAM) {
                socket.push(rule([(0, Eq, family), (1, SOCKET_TYPE, kind)])?);
            }
        }
    }
    let mut pair = vec![rule([(0, Ne, libc::AF_UNIX)])?];
    if !unix {
        // One of a pair of datagram sockets can still send to any address.
        pair.extend([
            rule([(1, SOCKET_TYPE, libc::SOCK_DGRAM)])?,
            rule([(1, SOCKET_TYPE, libc::SOCK_RAW)])?,
        ]);
    }
    Ok([(libc::SYS_socket, socket), (libc::SYS_socketpair, pair)].into())
}

fn other_rules(sockets: Sockets) -> Result<Rules, BackendError> {
    let mut rules: Rules = FORBIDDEN.map(|call| (call, Vec::new())).into();
    // These type into a terminal that others read.
    rules.insert(
        libc::SYS_ioctl,
        vec![rule([(1, Eq, libc::TIOCSTI as c_int)])?, rule([(1, Eq, libc::TIOCLINUX as c_int)])?],
    );
    if sockets.internet == Internet::OutgoingTcp {
        // These take a port without the `bind` or `connect` that Landlock checks.
        rules.insert(libc::SYS_listen, Vec::new());
        for (call, flags) in
            [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)]
        {
            rules.insert(
                call,
                vec![rule([(flags, MaskedEq(libc::MSG_FASTOPEN as u64), libc::MSG_FASTOPEN)])?],
            );
        }
    }
    Ok(rules)
}

/// Matches when every comparison of an argument holds.
fn rule(
    comparisons: impl IntoIterator<Item = (u8, SeccompCmpOp, c_int)>,
) -> Result<SeccompRule, BackendError> {
    let condition = |(argument, operator, value)| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, value as u64)
    };
    SeccompRule::new(comparisons.into_iter().map(condition).collect::<Result<_, _>>()?)
}

fn compile(rules: Rules, errno: c_int) -> Result<BpfProgram, BackendError> {
    const X32_CALLS: u32 = 0x4000_0000;
    let refuse = SeccompAction::Errno(errno as u32);
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refuse.clone(),
        std::env::consts::ARCH.try_into()?,
    )?;
    // The x32 interface has every call again under another number, which the library does not check.
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let guard = vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_CALLS),
        step(libc::BPF_RET | libc::BPF_K, 0, refuse.into()),
    ];
    Ok([guard, filter.try_into()?].concat())
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};

    use super::*;

    /// A recent kernel never takes this path by itself, since Landlock guards the sockets there.
    #[test]
    fn without_landlock_a_unix_socket_is_refused_but_a_pair_works() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("socket");
        let _server = UnixListener::bind(&path)?;
        for unix in [true, false] {
            let path = path.clone();
            let filtered = std::thread::spawn(move || {
                install(Sockets { unix, internet: Internet::Private })?;
                io::Result::Ok([
                    UnixStream::connect(path).is_ok(),
                    UnixDatagram::pair().is_ok(),
                    UnixStream::pair().is_ok(),
                ])
            });
            assert_eq!(filtered.join().expect("the thread ends")?, [unix, unix, true]);
        }
        Ok(())
    }
}
