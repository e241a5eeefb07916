package toolbox

import (
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// maxListed is how many folders or hosts the model is told of.
const maxListed = 12

// Surroundings tells the model what holds in this run: what commands may write and reach, and whether anyone
// can approve more. It is empty for an agent with no tools.
func (b *Toolbox) Surroundings() string {
	if len(b.Gate.Tools) == 0 {
		return ""
	}
	var sentences []string
	if b.offersCommands() {
		sentences = append(b.describeCommands(), b.describeAccess())
	}
	sentences = append(sentences, b.describeApproval())
	return strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), " ")
}

func (b *Toolbox) offersCommands() bool {
	offered := b.Gate.Tools.Names()
	return slices.Contains(offered, "shell") || slices.Contains(offered, "code_exec")
}

func (b *Toolbox) describeCommands() []string {
	if b.Rights.Policy.Sandbox != policy.Confined {
		return []string{"Commands run with no sandbox, and have the network."}
	}

	spec := b.Rights.Sandbox
	writable := slices.Concat([]string{os.TempDir(), "package caches"}, spec.Writable)
	if !spec.ReadOnly {
		writable = slices.Concat([]string{"the workspace (but not git's hooks)"}, spec.Workspaces[1:], writable)
	}
	return []string{
		"Commands run in a sandbox that hides credentials and lets them write only " + listed(writable) + ".",
		b.describeNetwork(),
	}
}

func (b *Toolbox) describeNetwork() string {
	switch {
	case b.Rights.Sandbox.Network:
		return "They have the network."
	case !sandbox.ExpectsLoopback():
		return "They have no network, not even localhost."
	}

	ownLoopback := " They share a localhost of their own."
	if slices.Contains(b.Gate.Tools.Names(), "http_request") {
		ownLoopback = " They share a localhost of their own, which http_request reaches too."
	}
	hosts := b.Rights.Policy.AllowedHosts()
	if registries := slices.Index(hosts, policy.Registries); registries >= 0 {
		hosts[registries] = "the package registries"
	}
	through := "Through a proxy they reach "
	if b.Rights.Policy.RestrictsHosts() {
		through = "Unless a rule objects, they reach through a proxy "
	}
	mayAsk := b.Gate.CanAsk() && b.Rights.Mode() != policy.ReadOnly
	switch {
	case len(hosts) == 0 && mayAsk:
		return "Each host that they try to reach is put to the user." + ownLoopback
	case len(hosts) == 0:
		return "They have no network, so nothing can be downloaded." + ownLoopback
	case mayAsk:
		return through + listed(hosts) + "; any other host is put to the user." + ownLoopback
	default:
		return through + listed(hosts) + ", and no other host." + ownLoopback
	}
}

func (b *Toolbox) describeApproval() string {
	var needsApproval string
	switch b.Rights.Mode() {
	case policy.ReadOnly:
		return "This run is read-only: a call that would change something is denied."
	case policy.AskMode:
		needsApproval = "Every change needs approval"
	case policy.Auto:
		needsApproval = "What cannot be undone, such as git push or deleting ignored data, needs approval"
	default:
		needsApproval = "A rule may require approval for a call"
	}

	if b.options.Pauses {
		return needsApproval + ". Just make the call: the run waits until the user has answered."
	}
	if b.Gate.CanAsk() {
		return needsApproval + ", for which the user is asked."
	}
	return needsApproval + ", which nobody is there to give: trying fails the run."
}

// listed joins names as a sentence does.
func listed(names []string) string {
	if len(names) > maxListed {
		names = append(names[:maxListed:maxListed], "more")
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
