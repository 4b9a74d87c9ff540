//! Which addresses are not on the public internet. Pure: nothing here touches the network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub(crate) const LOOPBACK: &str = "a loopback";
const PRIVATE: &str = "a private";
const LINK_LOCAL: &str = "a link-local";
const RESERVED: &str = "a reserved";

/// What kind of special address this is, with its article. `None` for a public one.
pub(crate) fn special(address: IpAddr) -> Option<&'static str> {
    match address {
        IpAddr::V4(address) => special_v4(address),
        IpAddr::V6(address) => special_v6(address),
    }
}

fn special_v4(address: Ipv4Addr) -> Option<&'static str> {
    match address.octets() {
        [127, ..] => Some(LOOPBACK),
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => Some(PRIVATE),
        [169, 254, ..] => Some(LINK_LOCAL),
        // This network, multicast and above; protocol assignments, 6to4 relays and benchmarks.
        [0 | 224.., ..] | [192, 0, 0, _] | [192, 88, 99, _] | [198, 18..=19, ..] => Some(RESERVED),
        // Azure's virtual machines reach their host at this otherwise public address.
        [168, 63, 129, 16] => Some(RESERVED),
        _ => address.is_documentation().then_some(RESERVED),
    }
}

fn special_v6(address: Ipv6Addr) -> Option<&'static str> {
    let embedded =
        |high: u16, low: u16| special_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Some(LOOPBACK),
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => embedded(high, low),
        [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Some(PRIVATE),
        [0xfe80..=0xfebf, ..] => Some(LINK_LOCAL),
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => Some(RESERVED),
        [0x2000..=0x3fff, ..] => None,
        _ => Some(RESERVED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_ranges_end_where_public_ones_begin() {
        let table = [
            (Some(LOOPBACK), "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1"),
            (Some(PRIVATE), "10.0.0.0 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.0"),
            (Some(PRIVATE), "100.127.255.255 fc00:: fdff::1 fec0::1 2002:a00:1:: 64:ff9b::a00:1"),
            (Some(LINK_LOCAL), "169.254.0.1 fe80::1 febf::1 ::ffff:169.254.0.1"),
            (Some(RESERVED), "0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 192.0.0.8 192.0.2.1"),
            (Some(RESERVED), "198.19.0.1 198.51.100.1 203.0.113.1 :: ::127.0.0.1 ff02::1 100::1"),
            (Some(RESERVED), "64:ff9b:1::1 ::ffff:0:a00:1 2001::1 2001:db8::1 3fff::1 5f00::1"),
            (None, "9.255.255.255 11.0.0.0 126.255.255.255 128.0.0.0 172.15.255.255 172.32.0.0"),
            (None, "100.63.255.255 100.128.0.0 169.253.0.1 192.169.0.0 198.20.0.0 223.255.255.255"),
            (None, "2600::1 2001:200::1 ::ffff:11.0.0.1 64:ff9b::b00:1 2002:b00:1::"),
        ];
        for (kind, addresses) in table {
            for address in addresses.split(' ') {
                assert_eq!(special(address.parse().expect(address)), kind, "{address}");
            }
        }
    }
}
