package toolbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/cron"
	"github.com/bamboo/bamboo/internal/tools/database"
	"github.com/bamboo/bamboo/internal/tools/knowledge"
)

// opsTools returns those of the database, knowledge and cron tools that the profile configures.
func (b *Toolbox) opsTools() (tools.Set, error) {
	settings := b.Config.Profile
	b.databases = &database.Databases{
		Named:     settings.Databases,
		Workspace: b.Config.Workspace,
		MaxOutput: func() int { return b.Gate.MaxOutput },
	}
	all := b.databases.Tools()

	if settings.Knowledge != nil {
		base, err := b.newKnowledge(settings.Knowledge)
		if err != nil {
			return nil, err
		}
		b.Knowledge = base
		all = append(all, base.Tools()...)
	}
	if settings.Cron.Enabled {
		scheduler := &cron.Cron{
			Store:     schedule.Open(),
			Workspace: b.Config.Workspace,
			MaxJobs:   settings.Cron.MaxJobs,
			Inherit:   b.passOnToJob,
		}
		all = append(all, scheduler.Tool())
	}
	return all, nil
}

func (b *Toolbox) newKnowledge(settings *profile.Knowledge) (*knowledge.Base, error) {
	base := &knowledge.Base{
		Workspace:      b.Config.Workspace,
		Screen:         b.Gate.Redact,
		Web:            b.web,
		EmbeddingModel: settings.Embeddings,
		MayRead:        func(path string) bool { return b.mayList("knowledge_load", path) },
		MayShow:        b.mayShowSource,
		Runner:         b.Runner,
	}
	for _, source := range settings.Sources {
		location := source.Location.Text
		if !isURL(location) {
			location = paths.Abs(cmp.Or(source.Location.Base, b.Config.Workspace), location)
		}
		base.Sources = append(base.Sources, knowledge.ProfileSource{
			Location: location,
			Required: source.Required || settings.Required,
		})
	}
	if settings.Embeddings == "" {
		return base, nil
	}

	embed, err := b.Config.Resolver(b.options.Secrets).Embedder(settings.Embeddings)
	if err != nil {
		return nil, fmt.Errorf("knowledge.embeddings: %w", err)
	}
	base.Embed = embed
	return base, nil
}

// mayShowSource reports whether a search may return passages from something that was indexed, perhaps by another run.
func (b *Toolbox) mayShowSource(source string) bool {
	if !isURL(source) {
		return b.mayList("knowledge_search", source)
	}
	fetch, _ := b.web.Fetch(source, nil) // There is no action for an address that cannot be fetched.
	return fetch != nil && b.Rights.Policy.Judge("http_request", fetch).Verdict != policy.Deny
}

func (b *Toolbox) mayList(tool, realPath string) bool {
	return b.Rights.Policy.MayList(tool, tools.Path{Named: realPath, Real: realPath})
}

func isURL(source string) bool { return strings.Contains(source, "://") }

// passOnToJob gives a job the flags of this run and, since the files that those name may change, its rights
// as they are now.
func (b *Toolbox) passOnToJob(prompt string) ([]string, *profile.Rights, error) {
	args := b.Config.Args
	if err := b.Config.CheckStorable(append(slices.Clone(args), prompt)...); err != nil {
		return nil, nil, err
	}
	return args, b.Rights.Store(b.Config, b.Gate.Tools.Names()), nil
}
