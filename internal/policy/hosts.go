package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/tools"
)

// judgeRequest decides a call that reaches a host or a configured endpoint. The rules about
// http_request bind whichever tool makes the request, and so does a rule against that tool itself.
func (p *Policy) judgeRequest(tool string, action *tools.Action) Judgement {
	byTool := p.decide(tool, need{})
	byDestination := p.judgeDestination(action)
	if byTool.Verdict != Allow && byTool.outranks(byDestination) {
		return byTool
	}
	return byDestination
}

// judgeDestination decides a request by where it goes.
func (p *Policy) judgeDestination(action *tools.Action) Judgement {
	host := strings.TrimSuffix(action.Host, ":443")
	grant := ruleText(httpTool, cmp.Or(host, action.Endpoint))
	if action.Private {
		return Judgement{
			Verdict: Deny,
			Rule:    action.Host + " is a private address, and no rule names that very host",
			Flag:    allowFlag(grant),
		}
	}

	applies := func(r Rule) bool {
		if r.pattern == "" || !r.namesTool(httpTool) {
			return false
		}
		if action.Host == "" {
			return matchWildcard(r.pattern, action.Endpoint)
		}
		return r.matchesAddress(action.Host)
	}
	fallback := p.byMode(p.requestImpact(action), "a request to "+cmp.Or(action.Host, action.Endpoint))

	judgement := p.decide(httpTool, simpleNeed(applies, fallback, grant))
	judgement.NamedHost = slices.ContainsFunc(p.allowRules(), func(r Rule) bool {
		return applies(r) && r.namesOneHost()
	})
	return judgement
}

// requestImpact trusts an endpoint, since the user has configured it, except that read-only mode
// still sends it no writes. A server that a command has started can do no more than that command could.
func (p *Policy) requestImpact(action *tools.Action) impact {
	if action.ToOwnServer != nil && action.ToOwnServer() {
		return routineImpact
	}
	if action.Endpoint == "" {
		return seriousImpact
	}
	if action.Writes && p.Mode == ReadOnly {
		return seriousImpact
	}
	return noImpact
}
