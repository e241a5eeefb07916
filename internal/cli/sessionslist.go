package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// userOrigin is what --origin and the table call the empty origin of a session that a person started.
const userOrigin = "user"

type sessionsListFlags struct {
	workspace *profileFlags
	here      bool
	since     *string
	origin    string
}

func (a *app) sessionsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List sessions, the newest first",
		Example: `  bamboo sessions list --here -o json
  bamboo sessions list --since 7d --origin cron`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	f := &sessionsListFlags{workspace: workspaceFlag(flags), since: sinceFlag(flags)}
	flags.BoolVar(&f.here, "here", false, "only those of this folder")
	flags.StringVar(&f.origin, "origin", "",
		"only those started by `WHAT`: user, cron, serve, flow, batch, agent, mcp or replay")
	cmd.RunE = func(*cobra.Command, []string) error {
		return a.listSessions(f)
	}
	return cmd
}

// sessionRow has every key, with null for an origin or a job that the session lacks.
type sessionRow struct {
	journal.Summary
	OriginOrNull *string `json:"origin"`
	JobOrNull    *string `json:"job"`
}

func (a *app) listSessions(f *sessionsListFlags) error {
	workspace, err := f.workspace.workspace()
	if err != nil {
		return err
	}
	since, err := parseSince(*f.since, time.Now())
	if err != nil {
		return usage(err)
	}
	sessions, err := journal.ListSince(since)
	if err != nil {
		return err
	}

	if f.origin != "" {
		sessions, err = withOrigin(sessions, f.origin)
		if err != nil {
			return usage(err)
		}
	}
	if f.here {
		sessions = slices.DeleteFunc(sessions, func(s journal.Summary) bool { return s.Cwd != workspace })
	}
	journal.AddCosts(sessions)
	a.addCronJobs(sessions)

	rows := make([]sessionRow, len(sessions))
	for i, session := range sessions {
		rows[i] = sessionRow{Summary: session, OriginOrNull: orNull(session.Origin), JobOrNull: orNull(session.Job)}
	}
	return list(a, rows, "ID, UPDATED, STATUS, COST, ORIGIN, FOLDER, REQUEST", sessionCells)
}

// withOrigin keeps the sessions of one origin. One that is neither known nor found is taken for a slip.
func withOrigin(sessions []journal.Summary, origin string) ([]journal.Summary, error) {
	isOther := func(session journal.Summary) bool { return cmp.Or(session.Origin, userOrigin) != origin }
	sessions = slices.DeleteFunc(sessions, isOther)
	if len(sessions) > 0 {
		return sessions, nil
	}
	return nil, oneOf("--origin", origin, userOrigin, "cron", "serve", "flow", "batch", "agent", "mcp", "replay")
}

// addCronJobs only warns if it fails, since the sessions can be shown without their jobs.
func (a *app) addCronJobs(sessions []journal.Summary) {
	if err := journal.AddCronJobs(sessions); err != nil {
		a.ui().Warn("cannot tell the jobs of older cron sessions: " + err.Error())
	}
}

func orNull(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

func sessionCells(session sessionRow) []string {
	cost := "unknown"
	if session.CostUSD != nil {
		cost = ui.Cost(session.CostUSD)
	}
	origin := cmp.Or(session.Origin, userOrigin)
	if session.Job != "" {
		origin += ":" + session.Job
	}
	return []string{
		session.ID,
		session.Updated.Local().Format("2006-01-02 15:04"),
		session.Status,
		cost,
		origin,
		session.Cwd,
		text.Clip(session.Title, 60),
	}
}
