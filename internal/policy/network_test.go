package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/tools"
)

// connectionTo makes up a network, in which inner.* is private and mirror.* is a registry.
func connectionTo(address string) Connection {
	return Connection{
		Address:    address,
		Private:    strings.Contains(address, "inner."),
		ToRegistry: func() bool { return strings.HasPrefix(address, "mirror.") },
	}
}

func TestConnections(t *testing.T) {
	f := newFixture(t)
	tests := []struct {
		settings string
		address  string
		want     Verdict
		flag     string
	}{
		{"auto", "a.test:443", Ask, "--allow-host a.test"},
		{"auto", "a.test:8443", Ask, "--allow-host a.test:8443"},
		{"auto", "127.0.0.1:80", Ask, "--allow-host localhost:80"},
		{"auto", "[2001:db8::1]:443", Ask, "--allow-host '[2001:db8::1]'"},
		{"read-only", "a.test:443", Deny, "--allow-host a.test"},
		{"read-only; allow network(a.test)", "a.test:443", Allow, ""},

		// A rule about tools opens no host.
		{"auto; allow *; allow shell; allow http_request(a.test)", "a.test:443", Ask, "--allow-host a.test"},

		{"auto; allow network(A.test.)", "a.test:80", Allow, ""},
		{"auto; allow network(bücher.test)", "xn--bcher-kva.test:443", Allow, ""},
		{"auto; allow network([2001:DB8::1])", "[2001:db8::1]:443", Allow, ""},
		{"auto; allow network(a.test)", "a.test:22", Ask, "--allow-host a.test:22"},
		{"auto; allow network(a.test)", "b.a.test:443", Ask, "--allow-host b.a.test"},
		{"auto; allow network(a.test:*)", "a.test:22", Allow, ""},
		{"auto; allow network(*.a.test:8443)", "c.b.a.test:8443", Allow, ""},
		{"auto; allow network(*.a.test:8443)", "b.a.test:443", Ask, "--allow-host b.a.test"},
		{"auto; allow network(*.a.test)", "a.test:443", Ask, "--allow-host a.test"},
		{"auto; allow network(*.a.test)", "nota.test:443", Ask, "--allow-host nota.test"},
		{"auto; allow network", "a.test:22", Allow, ""},

		// Only its own name, or being a registry, opens a private host.
		{"auto; allow network(inner.test)", "inner.test:443", Allow, ""},
		{"auto; allow network(*.test)", "inner.test:443", Ask, "--allow-host inner.test"},
		{"auto; allow network", "localhost:5432", Ask, "--allow-host localhost:5432"},
		{"auto; allow network(127.0.0.1:5432)", "[::1]:5432", Allow, ""},
		{"auto; allow network(registries)", "mirror.inner.test:8081", Allow, ""},
		{"auto; allow network(registries)", "a.test:443", Ask, "--allow-host a.test"},

		{"auto; allow network(a.test:22); deny network(a.test)", "a.test:22", Deny, ""},
		{"auto; allow network(a.test); deny network(a.test:80)", "a.test:443", Allow, ""},
		{"auto; allow network(mirror.test); deny network(registries)", "mirror.test:443", Deny, ""},
		{"auto; allow network(registries); deny network", "mirror.test:443", Deny, ""},
		{"auto; allow network(a.test); ask network(*.test)", "a.test:443", Ask, ""},
		{"read-only; ask network(a.test)", "a.test:443", Deny, ""},
	}
	for _, test := range tests {
		got := f.policy(test.settings).JudgeConnection(connectionTo(test.address))
		if got.Verdict != test.want || got.Flag != test.flag {
			t.Errorf("%s, %s: got %+v, want %v and %q", test.settings, test.address, got, test.want, test.flag)
		}
	}
}

func TestTheRuleThatAlwaysSavesCoversItsConnection(t *testing.T) {
	f := newFixture(t)
	for _, address := range []string{"a.test:443", "a.test:22", "inner.test:80", "[::1]:443", "[2001:db8::1]:80"} {
		grant := f.policy("auto").JudgeConnection(connectionTo(address)).Grants[0]
		if got := f.policy("auto; allow " + grant).JudgeConnection(connectionTo(address)); got.Verdict != Allow {
			t.Errorf("%s does not cover %s: %+v", grant, address, got)
		}
	}
}

func TestRegistriesAreLookedUpLast(t *testing.T) {
	connection := connectionTo("a.test:443")
	connection.ToRegistry = func() bool {
		t.Error("the registries were looked up")
		return false
	}
	f := newFixture(t)
	f.policy("auto").JudgeConnection(connection)
	f.policy("auto; allow network(registries); allow network(a.test)").JudgeConnection(connection)
}

func TestACeilingBoundsHosts(t *testing.T) {
	f := newFixture(t)
	p := f.policy("auto; allow network(a.test); allow network(b.test)")
	p.Ceiling = f.policy("auto; allow network(b.test); allow network(c.test)")
	expect := func(want ...string) {
		t.Helper()
		var allowed []string
		for _, host := range []string{"a.test", "b.test", "c.test"} {
			if p.JudgeConnection(connectionTo(host+":443")).Verdict == Allow {
				allowed = append(allowed, host)
			}
		}
		if told := p.AllowedHosts(); !slices.Equal(allowed, want) || !slices.Equal(told, want) {
			t.Errorf("%q are allowed and the model is told of %q, want %q", allowed, told, want)
		}
	}
	expect("b.test")

	p.Network = true
	expect("b.test", "c.test")

	p.Network = false
	p.Ceiling.Network = true
	expect("a.test", "b.test")
}

func TestMalformedHostPatterns(t *testing.T) {
	patterns := []string{
		"https://a.test", "a.test/path", "a.test:http", "a.test:0", "a.test:70000", "a*.test", "a.*", "10.0.0.0/8",
		"a b", "localhost:*", "127.1", "user@a.test", "/run/app.sock",
	}
	for _, pattern := range patterns {
		if _, err := ParseRule("network("+pattern+")", "a test", "/", tools.BuiltIn()); err == nil {
			t.Errorf("%s is taken for a host", pattern)
		}
	}
}
