package egress

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// maxHostLength is the longest name that DNS can hold.
const maxHostLength = 253

// AddressOf returns the [Canonical] address of an HTTP or HTTPS URL, and false for any other.
func AddressOf(target *url.URL) (string, bool) {
	switch target.Scheme {
	case "http":
		return Canonical(target.Hostname(), cmp.Or(target.Port(), "80"))
	case "https":
		return Canonical(target.Hostname(), cmp.Or(target.Port(), "443"))
	default:
		return "", false
	}
}

// Canonical returns HOST:PORT in the one spelling that is judged and dialled, so that no other spelling
// gets past a rule. It reports false for what is no host or no port, so the result can be put in a rule or a message.
func Canonical(host, port string) (string, bool) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", false
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return netip.AddrPortFrom(addr.Unmap().WithZone(""), uint16(number)).String(), true
	}

	host = strings.ToLower(host)
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	host = strings.TrimSuffix(host, ".")
	if !isHostName(host) {
		return "", false
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), true
}

// isHostName is false of a name that ends in a number, such as 127.1 or 0x7f000001, which some resolvers
// take for an address.
func isHostName(host string) bool {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	if host == "" || len(host) > maxHostLength || strings.Trim(host, nameCharacters) != "" {
		return false
	}
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	isNumber := strings.Trim(lastLabel, "0123456789") == "" || strings.HasPrefix(lastLabel, "0x")
	return !isNumber
}

// LoopbackPort returns the port of a canonical address whose host means "this machine", and false for any other.
func LoopbackPort(address string) (int, bool) {
	host, port, _ := net.SplitHostPort(address)
	addr, _ := netip.ParseAddr(host)
	isLocalName := host == "localhost" || strings.HasSuffix(host, ".localhost")
	if !isLocalName && !addr.IsLoopback() && !addr.IsUnspecified() {
		return 0, false
	}
	number, err := strconv.Atoi(port)
	return number, err == nil
}
