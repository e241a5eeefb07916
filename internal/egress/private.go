package egress

import (
	"net"
	"net/netip"
	"slices"
)

// nat64Prefix holds the IPv6 addresses that stand for the IPv4 address in their last four bytes.
const nat64Prefix = "64:ff9b::/96"

// specialPrefixes are not on the internet, although [netip.Addr] takes them for global and public.
// They are parsed when needed, which keeps that out of start-up.
var specialPrefixes = []string{
	"0.0.0.0/8",        // this network
	"100.64.0.0/10",    // carrier-grade NAT
	"168.63.129.16/32", // Azure's platform services
	"192.0.0.0/24",     // IETF protocol assignments
	"198.18.0.0/15",    // benchmarking
	"240.0.0.0/4",      // reserved
	"::/96",            // IPv4-compatible
	"64:ff9b:1::/48",   // local NAT64
	"2001::/32",        // Teredo
	"2002::/16",        // 6to4
	"fec0::/10",        // site-local
}

// IsPrivate is true of every address that is not an ordinary one on the internet, and of those
// that can carry such an address inside them.
func IsPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix(nat64Prefix).Contains(addr) {
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}

	if !addr.IsGlobalUnicast() || addr.IsPrivate() {
		return true
	}
	return slices.ContainsFunc(specialPrefixes, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(addr)
	})
}

// isOwn reports whether an address is one of this machine's. A public one still leads to its services,
// past whatever firewall stands in front of it.
func isOwn(addr netip.Addr) bool {
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(candidate net.Addr) bool {
		prefix, err := netip.ParsePrefix(candidate.String())
		return err == nil && prefix.Addr() == addr
	})
}
