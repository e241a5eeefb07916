package repl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/ui"
)

// permissions lists every rule, and offers to remove one of those that an answer of "always" has saved.
func (c *conversation) permissions(ctx context.Context, argument string) error {
	saved, err := profile.Approvals(c.workspace)
	if err != nil {
		return err
	}
	if rule, isRemoval := strings.CutPrefix(argument, "remove "); isRemoval {
		return c.removeRule(strings.TrimSpace(rule), saved)
	}
	if argument != "" {
		return errors.New("type /permissions, or /permissions remove RULE")
	}

	c.tellTable(c.ruleRows(saved))
	if len(saved) == 0 {
		c.tell(ui.Dim, "no rules are saved for this workspace")
		return nil
	}

	// The first item does nothing, so that a second Enter removes no rule.
	items := []item{{label: "keep them all"}}
	for _, rule := range saved {
		items = append(items, item{value: rule, label: "remove " + rule})
	}
	if rule, _ := c.screen.pick(ctx, "Remove a saved rule?", items); rule != "" {
		return c.removeRule(rule, saved)
	}
	return nil
}

func (c *conversation) ruleRows(saved []string) [][]string {
	rights := c.agent.Toolbox().Rights
	rows := [][]string{{"mode", string(rights.Mode())}}
	add := func(verdict string, rules []policy.Rule) {
		for _, rule := range rules {
			if rule.Source != profile.ApprovalsPath(c.workspace) {
				rows = append(rows, []string{verdict, rule.Text + " (" + rule.Source + ")"})
			}
		}
	}
	add("deny", rights.Policy.Deny)
	add("ask", rights.Policy.Ask)
	add("allow", rights.Policy.LastingRules())
	for _, rule := range saved {
		rows = append(rows, []string{"allow", rule + " (saved)"})
	}
	return rows
}

func (c *conversation) removeRule(rule string, saved []string) error {
	if !slices.Contains(saved, rule) {
		return fmt.Errorf("%s is not a saved rule; /permissions shows where each rule is written", rule)
	}
	if err := c.agent.Toolbox().Rights.Revoke(rule); err != nil {
		return err
	}
	c.agent.Toolbox().Gate.ForgetApprovedHosts()
	c.tell(ui.Dim, "removed the rule "+rule)
	return nil
}
