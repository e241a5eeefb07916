package egress

import (
	"net/netip"
	"testing"
)

func TestPrivateAddresses(t *testing.T) {
	private := []string{
		"127.0.0.1", "10.1.1.1", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0",
		"::1", "::", "fe80::1%a", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::",
	}
	for _, address := range private {
		if !IsPrivate(netip.MustParseAddr(address)) {
			t.Errorf("%s is taken for public", address)
		}
	}

	public := []string{"203.0.113.1", "172.32.0.1", "2001:db8::1", "64:ff9b::cb00:7101"}
	for _, address := range public {
		if IsPrivate(netip.MustParseAddr(address)) {
			t.Errorf("%s is taken for private", address)
		}
	}
}

func TestCanonical(t *testing.T) {
	spellings := map[string]string{
		"Example.COM.":     "example.com:80",
		"bücher.example":   "xn--bcher-kva.example:80",
		"build_1.internal": "build_1.internal:80",
		"::FFFF:10.0.0.1":  "10.0.0.1:80",
		"0:0:0:0:0:0:0:1":  "[::1]:80",
	}
	for host, want := range spellings {
		if got, _ := Canonical(host, "0080"); got != want {
			t.Errorf("%s is spelled %q, want %s", host, got, want)
		}
	}

	malformed := []string{"", "*", "*.example.com", "a)b", "a b", "a\x1b[2J", "127.1", "2130706433", "0x7f000001"}
	for _, host := range malformed {
		if got, ok := Canonical(host, "80"); ok {
			t.Errorf("%q is taken for the host of %s", host, got)
		}
	}
	for _, port := range []string{"", "0", "65536", "-1", "+80", "http"} {
		if got, ok := Canonical("example.com", port); ok {
			t.Errorf("%q is taken for the port of %s", port, got)
		}
	}
}
