// Package database is the tool that runs one SQL statement on PostgreSQL, MySQL, MariaDB or SQLite.
//
// Each call has a connection of its own, so nothing that one does to its session reaches the next.
package database

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	defaultMaxRows = 200
	defaultTimeout = 10 * time.Second
	maxQueryBytes  = 1_000_000
)

// Databases are the databases that one agent may use.
type Databases struct {
	Named     map[string]profile.Database
	Workspace string
	// MaxOutput returns the size of the largest result that the gate lets through whole.
	MaxOutput func() int
}

type executeArgs struct {
	Query    string            `json:"query"`
	Params   []json.RawMessage `json:"params,omitempty" jsonschema:"Values for the placeholders, in order"`
	Database string            `json:"database,omitempty"`
}

// Tools returns database_execute, or nothing if there is no database.
func (d *Databases) Tools() tools.Set {
	if len(d.Named) == 0 {
		return nil
	}
	return tools.Set{tools.Typed("database_execute", d.description(), d.prepare)}
}

func (d *Databases) names() []string {
	return slices.Sorted(maps.Keys(d.Named))
}

// description tells the model which databases there are, and what each one takes.
func (d *Databases) description() string {
	var b strings.Builder
	b.WriteString("Run one SQL statement. SHOW TABLES and DESCRIBE name give the schema of any of these databases:")
	for _, name := range d.names() {
		db := d.Named[name]
		placeholder := "?"
		if db.DSN.Engine == postgres {
			placeholder = "$1"
		}
		access := "read-only"
		if db.AllowWrite {
			access = "writes need approval"
		}
		fmt.Fprintf(&b, "\n- %s (%s, %s, placeholders like %s) %s",
			name, db.DSN.Engine, access, placeholder, db.Description)
	}
	return strings.TrimSpace(b.String())
}

func (d *Databases) prepare(args executeArgs) (*tools.Action, error) {
	names := d.names()
	name := args.Database
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	db, known := d.Named[name]
	if !known {
		return nil, fmt.Errorf("database must be one of: %s", strings.Join(names, ", "))
	}
	if len(args.Query) > maxQueryBytes {
		return nil, fmt.Errorf("the query is over the limit of %s; pass values as params", text.Size(maxQueryBytes))
	}

	stmt, err := parse(db.DSN.Engine, args.Query, args.Params)
	if err != nil {
		return nil, err
	}
	if stmt.writes && !db.AllowWrite {
		return nil, fmt.Errorf("%w, and %s is not allowed; it takes SELECT, WITH, SHOW, DESCRIBE and plain EXPLAIN",
			errReadOnly, stmt.writeReason)
	}

	action := newAction(name, stmt)
	action.Bindings = func() []string { return []string{db.DSN.Engine, db.DSN.Address} }
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := d.run(ctx, db, stmt)
		onlyLookedLikeRead := errors.Is(err, errReadOnly) && !stmt.writes
		if !onlyLookedLikeRead || !db.AllowWrite {
			return result, d.blame(ctx, name, err)
		}

		// The statement was permitted as a read, so it needs permission again to run as a write.
		stmt.writes = true
		if _, err := permit.Extend(ctx, newAction(name, stmt)); err != nil {
			return tools.Result{}, err
		}
		result, err = d.run(ctx, db, stmt)
		return result, d.blame(ctx, name, err)
	}
	return action, nil
}

// newAction describes a statement to the gate. It leaves Run unset.
func newAction(database string, stmt *statement) *tools.Action {
	return &tools.Action{
		Subject: database,
		Writes:  stmt.writes,
		Preview: func() (string, error) { return stmt.preview(database), nil },
	}
}

// run runs a statement within the database's limits on time, rows and bytes.
func (d *Databases) run(ctx context.Context, db profile.Database, stmt *statement) (tools.Result, error) {
	timeout := timeoutOf(db)
	timedOut := fmt.Errorf("%w after %s and was cancelled; ask for less", errTimedOut, timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, timedOut)
	defer cancel()

	address := db.DSN.Address
	if db.DSN.Engine == sqlite {
		address = paths.Abs(cmp.Or(db.DSN.Base, d.Workspace), address)
	}
	maxOutput := d.MaxOutput()
	out := &table{
		maxRows:  cmp.Or(db.MaxRows, defaultMaxRows),
		maxBytes: min(cmp.Or(db.MaxBytes, maxOutput), maxOutput),
	}

	runEngine := engines[db.DSN.Engine]
	if err := runEngine(ctx, address, stmt, out); err != nil {
		return tools.Result{}, explainFailure(ctx, stmt, err)
	}

	// SQLite describes a table that does not exist as one with no columns.
	if db.DSN.Engine == sqlite && stmt.describesTable && len(out.rows) == 0 {
		return tools.Result{}, errors.New("there is no such table; SHOW TABLES lists them")
	}
	return tools.Result{Text: out.String()}, nil
}

func timeoutOf(db profile.Database) time.Duration {
	return cmp.Or(time.Duration(db.Timeout), defaultTimeout)
}

// explainFailure returns err, unless ctx has ended. The reason for that says more than a driver's error does.
func explainFailure(ctx context.Context, stmt *statement, err error) error {
	cause := context.Cause(ctx)
	switch {
	case cause == nil:
		return err
	case stmt.writes:
		return fmt.Errorf("%w. Check whether it took effect before you repeat it", cause)
	default:
		return cause
	}
}
