package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/guards"
	"github.com/bamboo/bamboo/internal/text"
)

// roster is the agents that a role can turn to.
type roster []colleague

type colleague struct {
	// written is its name or path, as the profile has it.
	written string
	config  *config.Config
}

func (a *Agent) loadRoster(c *config.Config, names []string) (roster, error) {
	var all roster
	for _, name := range names {
		theirs, err := colleagueOf(a.first, c, name)
		if err != nil {
			return nil, err
		}
		all = append(all, colleague{written: name, config: theirs})
	}
	return all, nil
}

// loadHelpers returns the sub-agents of a role: its profile's, and then those written for Claude Code. As there, only
// the top agent has the latter. So has no agent whose Go program has a tool of its own by that name.
func (a *Agent) loadHelpers(c *config.Config) (roster, error) {
	helpers, err := a.loadRoster(c, slices.Sorted(maps.Keys(c.Profile.Agents)))
	if err != nil {
		return nil, err
	}
	if a.depth() > 0 || slices.Contains(a.options.Extensions.Tools.Names(), "agent") {
		return helpers, nil
	}

	for _, written := range c.Foreign.Agents {
		if _, taken := c.Profile.Agents[written.Name]; taken {
			continue
		}
		theirs, err := c.ForeignAgent(written)
		if err != nil {
			return nil, err
		}
		helpers = append(helpers, colleague{written: written.Name, config: theirs})
	}
	return helpers, nil
}

// colleagueOf is [config.Config.Agent], except that the agent with which the conversation began can be
// reached again by its own name.
func colleagueOf(first, c *config.Config, name string) (*config.Config, error) {
	_, inline := c.Profile.Agents[name]
	if name == first.Name && !inline && c != first {
		return first, nil
	}
	return c.Agent(name)
}

// maxColleagues bounds the search for the agents that one can lead to.
const maxColleagues = 100

// Colleagues returns the configurations of the agents that one can lead to, directly or not.
func Colleagues(c *config.Config) []*config.Config {
	var found []*config.Config
	visited := map[string]bool{}
	for queue := []*config.Config{c}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(from.Profile.Agents)), from.Profile.Handoffs) {
			if visited[name] || len(visited) >= maxColleagues {
				continue
			}
			visited[name] = true
			next, err := from.Agent(name)
			if err != nil {
				continue // An agent that cannot be loaded runs nothing. Whoever turns to it is told why.
			}
			found = append(found, next)
			queue = append(queue, next)
		}
	}
	return found
}

// filesOfColleagues lists the profiles and hook scripts of an agent's colleagues. Those run outside the sandbox
// once their agent starts, so this one must not change them beforehand.
func filesOfColleagues(c *config.Config) []string {
	var files []string
	for _, theirs := range Colleagues(c) {
		files = slices.Concat(files, theirs.Real(theirs.Files()), guards.ScriptsOf(theirs))
	}
	return files
}

// describe lists the agents for a tool's description.
func (r roster) describe() string {
	var lines strings.Builder
	for _, one := range r {
		fmt.Fprintf(&lines, "\n- %s: %s", one.config.Name, one.config.Profile.Description)
	}
	return lines.String()
}

func (r roster) find(name string) (colleague, error) {
	var names []string
	for _, one := range r {
		if one.config.Name == name {
			return one, nil
		}
		names = append(names, one.config.Name)
	}
	slices.Sort(names)
	return colleague{}, fmt.Errorf("there is no agent %q; %s", name, text.Suggest(name, names))
}
