package agent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/cron"
	"github.com/bamboo/bamboo/internal/tools/database"
	"github.com/bamboo/bamboo/internal/tools/knowledge"
	"github.com/bamboo/bamboo/internal/tools/web"
)

// opsTools returns those of the database, knowledge and cron tools that the profile configures.
func (b *Toolbox) opsTools(requests *web.Web) (_ tools.Set, err error) {
	p := b.Profile
	all := (&database.Databases{Named: p.Databases, Workspace: b.Workspace, MaxOutput: func() int { return b.gate.MaxOutput }}).Tool()
	if p.Knowledge != nil {
		b.Knowledge, err = b.newKnowledge(p.Knowledge, requests)
		all = append(all, b.Knowledge.Tools()...)
	}
	// What a ceiling leaves of an agent's rights is not in a form that a job could store.
	if p.Cron.Enabled && b.ceiling == nil {
		all = append(all, (&cron.Cron{Store: schedule.Open(), Workspace: b.Workspace, MaxJobs: p.Cron.MaxJobs, Inherit: b.inherit}).Tool())
	}
	return all, err
}

func (b *Toolbox) newKnowledge(settings *profile.Knowledge, requests *web.Web) (_ *knowledge.Base, err error) {
	base := &knowledge.Base{
		Workspace: b.Workspace, Screen: b.gate.Redact, Web: requests, EmbeddingModel: settings.Embeddings,
		MayRead: func(path string) bool {
			return b.gate.Policy.MayList("knowledge_load", tools.Path{Named: path, Real: path})
		},
		MayShow: func(source string) bool {
			action := &tools.Action{Path: tools.Path{Named: source, Real: source}}
			if strings.Contains(source, "://") {
				if action, _ = requests.Fetch(source, nil); action == nil {
					return false
				}
				return b.gate.Policy.Judge("http_request", action).Verdict != policy.Deny
			}
			return b.gate.Policy.MayList("knowledge_search", action.Path)
		},
		Runner: func() proc.Runner { return b.Runner("") },
	}
	for _, source := range settings.Sources {
		if !strings.Contains(source.Text, "://") {
			source.Text = paths.Abs(cmp.Or(source.Base, b.Workspace), source.Text)
		}
		base.Sources = append(base.Sources, source.Text)
	}
	if settings.Embeddings != "" {
		if base.Embed, err = b.Resolver(b.secrets).Embedder(settings.Embeddings); err != nil {
			err = fmt.Errorf("knowledge.embeddings: %w", err)
		}
	}
	return base, err
}

// inherit gives a job the flags of this run and, since the files that those name may change, its rights as they are now.
func (b *Toolbox) inherit(prompt string) ([]string, *profile.Rights, error) {
	return b.Args, b.Rights(), b.Storable(append(slices.Clone(b.Args), prompt)...)
}

// Storable refuses text that holds one of the profile's secrets, or an address with a password.
func (c *Config) Storable(texts ...string) error {
	secrets := c.Secrets()
	for _, s := range texts {
		if secrets.Hide(s) != s || regexp.MustCompile(`://[^/\s:@]*:[^/\s@$][^/\s@]*@`).MatchString(s) {
			return errors.New("a job is stored in plain text, and this one would hold a secret; have the profile take that from a ${VARIABLE}")
		}
	}
	return nil
}
