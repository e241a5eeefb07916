package policy

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/shellword"
)

const (
	// NetworkRule is the name, in rules, questions and results, of the connections that confined commands make.
	NetworkRule = "network"
	// Registries is the pattern that stands for the hosts of the user's package tools.
	Registries = "registries"

	localhost = "localhost"
	anyPort   = "*"
)

// Connection is a confined command's wish to reach a host.
type Connection struct {
	// Address is HOST:PORT, as [egress.Canonical] spells it.
	Address string
	// Private is true if the host has turned out to have a private address.
	Private bool
	// ToRegistry reports whether the host is a package registry. It may be slow, so it is called last, and only
	// if a rule is about registries.
	ToRegistry func() bool
}

// Pattern returns the narrowest pattern that covers the connection.
func (c Connection) Pattern() string {
	host, port := c.hostAndPort()
	if host != localhost && isWebPort(port) {
		return strings.TrimSuffix(c.Address, ":"+port)
	}
	return net.JoinHostPort(host, port)
}

func (c Connection) hostAndPort() (host, port string) {
	host, port, _ = net.SplitHostPort(c.Address)
	return oneNameForLoopback(host), port
}

func oneNameForLoopback(host string) string {
	if host == "127.0.0.1" || host == "::1" {
		return localhost
	}
	return host
}

func isWebPort(port string) bool { return port == "80" || port == "443" }

// hostPattern is what a network rule is about.
type hostPattern struct {
	// registries is true for [Registries], which has no host or port.
	registries bool
	// host is a name, an address, *.NAME or *.
	host string
	// port is a number or [anyPort]. It is empty if the pattern names none.
	port string
}

func parseHostPattern(pattern string) (*hostPattern, error) {
	switch pattern {
	case "":
		return &hostPattern{host: "*", port: anyPort}, nil
	case Registries:
		return &hostPattern{registries: true}, nil
	}

	host, port, err := net.SplitHostPort(pattern)
	if err != nil {
		host = strings.Trim(pattern, "[]")
	}
	parsed := &hostPattern{host: canonicalHost(host), port: port}
	if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
		parsed.port = strconv.FormatUint(number, 10)
	} else if port != "" && port != anyPort {
		parsed.host = ""
	}

	switch {
	case parsed.host == "":
		return nil, errors.New("name a host and perhaps a port, like example.com, *.example.com:8443 or " +
			"localhost:5432, or write registries; a URL will not do")
	case parsed.host == localhost && parsed.port == anyPort:
		return nil, errors.New("name each port of this machine, like localhost:5432")
	}
	return parsed, nil
}

// canonicalHost spells the host of a pattern as that of a connection is spelled, or returns nothing if it is malformed.
func canonicalHost(host string) string {
	if host == "*" {
		return host
	}
	name, isWildcard := strings.CutPrefix(host, "*.")
	address, ok := egress.Canonical(name, "80")
	if !ok {
		return ""
	}
	name, _, _ = net.SplitHostPort(address)
	if isWildcard {
		return "*." + name
	}
	return oneNameForLoopback(name)
}

// opposes matches a connection for a deny or ask rule, in which a host with no port stands for all its ports.
func (h *hostPattern) opposes(c Connection) bool {
	if h.registries {
		return c.ToRegistry()
	}
	host, port := c.hostAndPort()
	return matchWildcard(h.host, host) && (h.port == "" || h.port == anyPort || h.port == port)
}

// covers matches a connection for an allow rule. A wildcard reaches nothing private.
func (h *hostPattern) covers(c Connection) bool {
	host, port := c.hostAndPort()
	if strings.HasPrefix(h.host, "*") && (c.Private || isLoopback(host)) {
		return false
	}
	if !h.registries && h.port == "" && !isWebPort(port) {
		return false
	}
	return h.opposes(c)
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return host == localhost || addr.IsLoopback()
}

// JudgeConnection decides a connection. Only network rules have a say: one about every tool, such as *, opens no host.
func (p *Policy) JudgeConnection(c Connection) Judgement {
	own := p.judgeConnectionWithoutCeiling(c)
	if p.Ceiling == nil {
		return own
	}
	if ceiling := p.Ceiling.JudgeConnection(c); ceiling.outranks(own) {
		return ceiling
	}
	return own
}

func (p *Policy) judgeConnectionWithoutCeiling(c Connection) Judgement {
	for _, rule := range networkRules(p.Deny) {
		if rule.hosts.opposes(c) {
			return rule.judgement(Deny)
		}
	}
	for _, rule := range networkRules(p.Ask) {
		if rule.hosts.opposes(c) {
			return p.askedByRule(rule)
		}
	}

	if p.Network || p.Sandbox == Off {
		return Judgement{Verdict: Allow, Rule: "commands have the whole network"}
	}
	for _, rule := range networkRules(p.allowRules()) {
		if rule.hosts.covers(c) {
			return rule.judgement(Allow)
		}
	}

	reason := "no rule allows " + c.Pattern()
	if c.Private {
		reason = c.Pattern() + " has a private address, and no rule names that very host"
	}
	judgement := p.byMode(seriousImpact, reason)
	judgement.Flag = "--allow-host " + shellword.Quote(c.Pattern())
	judgement.Grants = []string{ruleText(NetworkRule, c.Pattern())}
	return judgement
}

// askedByRule keeps an ask rule from turning what read-only mode refuses into a question.
func (p *Policy) askedByRule(rule Rule) Judgement {
	if p.Mode == ReadOnly {
		return rule.judgement(Deny)
	}
	judgement := rule.judgement(Ask)
	judgement.NeedsPerson = true
	return judgement
}

// networkRules picks the rules about connections, with those about registries last.
func networkRules(rules []Rule) []Rule {
	var byHost, byRegistry []Rule
	for _, rule := range rules {
		switch {
		case rule.hosts == nil:
		case rule.hosts.registries:
			byRegistry = append(byRegistry, rule)
		default:
			byHost = append(byHost, rule)
		}
	}
	return append(byHost, byRegistry...)
}

// AllowedHosts lists the patterns that the allow rules open. Under ceilings, it is those that each of them has too.
func (p *Policy) AllowedHosts() []string {
	var patterns []string
	limited := false
	for held := p; held != nil; held = held.Ceiling {
		if held.Network || held.Sandbox == Off {
			continue
		}
		own := hostPatterns(held.allowRules())
		if limited {
			own = slices.DeleteFunc(own, func(pattern string) bool { return !slices.Contains(patterns, pattern) })
		}
		patterns = own
		limited = true
	}
	return patterns
}

// AllowsRegistries reports whether an allow rule of the policy or a ceiling is about registries.
func (p *Policy) AllowsRegistries() bool {
	isAboutRegistries := func(rule Rule) bool { return rule.hosts != nil && rule.hosts.registries }
	if slices.ContainsFunc(p.allowRules(), isAboutRegistries) {
		return true
	}
	return p.Ceiling != nil && p.Ceiling.AllowsRegistries()
}

// RestrictsHosts reports whether a deny or ask rule is about connections.
func (p *Policy) RestrictsHosts() bool {
	return len(networkRules(p.Deny)) > 0 || len(networkRules(p.Ask)) > 0
}

func hostPatterns(rules []Rule) []string {
	var patterns []string
	for _, rule := range networkRules(rules) {
		pattern := rule.pattern
		if pattern == "" {
			pattern = "*:*"
		}
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// LocalPorts lists the ports of this machine that an allow or ask rule names, in the policy or a ceiling.
// Each connection to one has still to be judged.
func (p *Policy) LocalPorts() []int {
	var ports []int
	for held := p; held != nil; held = held.Ceiling {
		for _, rule := range networkRules(slices.Concat(held.allowRules(), held.Ask)) {
			if rule.hosts.host != localhost {
				continue
			}
			if port, err := strconv.Atoi(rule.hosts.port); err == nil {
				ports = append(ports, port)
			} else {
				ports = append(ports, 80, 443)
			}
		}
	}
	return ports
}
