//! Keeps downloads away from the user's own machine and network.

use std::net::{IpAddr, Ipv4Addr};

use playcrew_project::Code;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// The user's own list of `host` and `host:port`, with commas between them.
const ALLOWED_VARIABLE: &str = "PLAYCREW_ALLOWED_HOSTS";

/// A resolver that refuses private addresses. It checks the same addresses that are then connected
/// to, also after redirects.
#[derive(Debug)]
pub struct PublicOnly;

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        address.octets(),
        [0 | 224.., ..]
            | [100, 64..128, ..]
            | [192, 0, 0, _]
            | [192, 88, 99, _]
            | [198, 18 | 19, ..]
    );
    !(is_reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public(address: IpAddr) -> bool {
    let embedded_v4 =
        |high: u16, low: u16| is_public_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to the IPv4 address that they carry.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                embedded_v4(high, low)
            }
            [0x2001, ..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

impl Resolver for PublicOnly {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let found = DefaultResolver::default().resolve(uri, config, timeout)?;
        let (host, allowed) =
            (uri.host().unwrap_or_default(), std::env::var(ALLOWED_VARIABLE).unwrap_or_default());
        let is_allowed = |port: u16| {
            let names = [host.into(), format!("{host}:{port}")];
            allowed
                .split(',')
                .any(|entry| names.iter().any(|it: &String| it.eq_ignore_ascii_case(entry.trim())))
        };
        let Some(private) = found.iter().find(|it| !is_public(it.ip()) && !is_allowed(it.port()))
        else {
            return Ok(found);
        };
        let refusal = Code::PermissionDenied
            .error(format!("it leads to {private}, which is a private or loopback address"))
            .hint(format!(
                "the human can allow it by adding {host}:{} to {ALLOWED_VARIABLE}",
                private.port()
            ));
        Err(ureq::Error::Other(Box::new(refusal)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_addresses_on_the_internet_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.0.1 172.31.0.1 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:101:: 2001::1 fc00::1 fd12::1 fe80::1 ff02::1";
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2a00::1";
        for (list, expected) in [(private, false), (public, true)] {
            list.split_whitespace()
                .for_each(|it| assert_eq!(super::is_public(it.parse().unwrap()), expected, "{it}"));
        }
    }
}
