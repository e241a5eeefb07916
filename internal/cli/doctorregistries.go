package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/registry"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// registryDetails is what a finding about a package tool has besides its sentence.
type registryDetails struct {
	Tool  string         `json:"tool"`
	State registry.State `json:"state"`
	Hosts []string       `json:"hosts"`
}

// checkRegistries lists what `--allow-host registries` opens. It contacts no host unless it has been told to
// relearn them, or a rule allows them.
func (d *doctor) checkRegistries(ctx context.Context, box *toolbox.Toolbox) {
	registries := box.Registries()
	switch {
	case d.relearnRegistries:
		registries.Relearn(ctx)
	case box.Rights.Policy.AllowsRegistries():
		registries.Learn(ctx)
	}

	statuses := registries.Statuses()
	if len(statuses) == 0 {
		d.pass("registries", "none, since no package tool was found outside the places that commands can write")
	}
	for _, status := range statuses {
		d.findings = append(d.findings, registryFinding(status))
	}
}

func registryFinding(status registry.Status) finding {
	hosts := "no host"
	if len(status.Addresses) > 0 {
		hosts = strings.Join(status.Addresses, ", ")
	}

	outcome := findingOK
	var remark string
	switch status.State {
	case registry.Learned:
	case registry.Absent:
		remark = " (from its settings alone)"
	case registry.Untried:
		remark = " so far; `bamboo doctor --allow-host registries` will try it"
	case registry.Blocked:
		outcome = findingWarn
		remark = "; it is not tried, since " + status.Problem
	case registry.Failed:
		outcome = findingWarn
		remark = fmt.Sprintf("; its probe failed (%s), and runs again after %s or with --relearn-registries",
			status.Problem, status.Retry.Local().Format(time.DateTime))
	}

	return finding{
		Name:   "registries",
		Status: outcome,
		Detail: status.Tool + ": " + hosts + remark,
		registryDetails: &registryDetails{
			Tool:  status.Tool,
			State: status.State,
			Hosts: append([]string{}, status.Addresses...), // A nil slice would be printed as null.
		},
	}
}
