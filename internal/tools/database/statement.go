package database

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// statement is one SQL statement that has been checked and classed as a read or a write.
type statement struct {
	sql string
	// tokens is nil once sql has been replaced by one of this package's own queries.
	tokens []token
	params []param
	// writes is true unless the statement is known to be a read.
	writes bool
	// writeReason names the part of the statement that makes it a write.
	writeReason string
	// describesTable is true if sql is the query that stands in for DESCRIBE.
	describesTable bool
}

// forbiddenVerbs start the statements that are refused even where writes are allowed. They reach files, or
// they control transactions or the connection, which lasts only one call.
var forbiddenVerbs = []string{
	"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE", "XA",
	"PREPARE", "EXECUTE", "SET", "RESET", "USE", "LOCK", "UNLOCK", "PRAGMA",
	"ATTACH", "DETACH", "COPY", "LOAD",
}

// parse checks that sql is a single statement of a kind that is allowed, and works out whether it writes.
func parse(engine, sql string, params []param) (*statement, error) {
	sql = strings.TrimPrefix(sql, "\ufeff")
	tokens, err := lex(engine, sql)
	if err != nil {
		return nil, err
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	verbIndex := slices.IndexFunc(tokens, func(t token) bool { return !t.is("(") })
	if verbIndex < 0 {
		return nil, errors.New("the query is empty")
	}

	verb := tokens[verbIndex]
	stmt := &statement{
		sql:    sql[:tokens[len(tokens)-1].end],
		tokens: tokens,
		params: params,
	}
	if err := stmt.checkAllowed(engine, verb); err != nil {
		return nil, err
	}
	if stmt.rewriteSchemaQuery(engine) {
		return stmt, nil
	}
	if err := stmt.classify(engine, verb); err != nil {
		return nil, err
	}
	return stmt, nil
}

// checkAllowed refuses what may not run on any database, whether or not it allows writes.
func (s *statement) checkAllowed(engine string, verb token) error {
	last := s.tokens[len(s.tokens)-1]
	switch {
	case s.has(";"):
		return errors.New("give one statement in each call")
	case last.is("-"):
		// MySQL would take two minus signs at the very end for a comment.
		return errors.New("the statement ends in a minus sign; put a space after -- to start a comment")
	case verb.is("PRAGMA"):
		return errors.New("PRAGMA is not allowed; for the schema, use SHOW TABLES and DESCRIBE name")
	case verb.is(forbiddenVerbs...), s.writesFile(engine, verb):
		return fmt.Errorf("%s like this is not allowed: "+
			"each call is one transaction on a connection of its own, and reaches no files", strings.ToUpper(verb.text))
	default:
		return nil
	}
}

// writesFile reports whether the statement is VACUUM INTO, or MySQL's INTO OUTFILE or INTO DUMPFILE.
func (s *statement) writesFile(engine string, verb token) bool {
	if !s.has("INTO") {
		return false
	}
	return verb.is("VACUUM") || engine == mysql && s.has("OUTFILE", "DUMPFILE")
}

// rewriteSchemaQuery replaces SHOW TABLES or DESCRIBE on an engine that lacks them. It reports whether it did.
func (s *statement) rewriteSchemaQuery(engine string) bool {
	var tablesQuery, columnsQuery string
	switch engine {
	case postgres:
		tablesQuery = postgresTables
		columnsQuery = postgresColumns
	case sqlite:
		tablesQuery = sqliteTables
		columnsQuery = sqliteColumns
	default:
		return false
	}

	const maxNameTokens = 3 // as in schema.table
	first, rest := s.tokens[0], s.tokens[1:]
	switch {
	case first.is("SHOW") && len(rest) == 1 && rest[0].is("TABLES"):
		*s = statement{sql: tablesQuery}
		return true
	case first.is("DESCRIBE", "DESC") && len(rest) >= 1 && len(rest) <= maxNameTokens:
		name := rest[len(rest)-1].text
		if engine == postgres { // The server reads the name itself, with its schema and quotes.
			name = strings.TrimSpace(s.sql[first.end:])
		}
		*s = statement{
			sql:            columnsQuery,
			params:         []param{llm.JSON(name)},
			describesTable: true,
		}
		return true
	default:
		return false
	}
}

// classify marks the statement as a write, unless it is known to be a read.
func (s *statement) classify(engine string, verb token) error {
	switch {
	case verb.is("SHOW"):
		// It only reads.
	case verb.is("EXPLAIN", "DESCRIBE", "DESC"):
		if s.hasAnalyzeOption() {
			s.markWrite("EXPLAIN ANALYZE, which runs the statement,")
		} else if engine == sqlite && s.has("PRAGMA") {
			// A pragma takes effect as it is compiled, so explaining one runs it.
			return errors.New("PRAGMA is not allowed")
		}
	case verb.is("SELECT", "WITH", "VALUES", "TABLE"):
		if reason, found := s.findWriteInQuery(); found {
			s.markWrite(reason)
		}
	default:
		s.markWrite(strings.ToUpper(verb.text))
	}
	return nil
}

func (s *statement) markWrite(reason string) {
	s.writes = true
	s.writeReason = reason
}

// hasAnalyzeOption reports whether ANALYZE, in quotes or not, is among the options of an EXPLAIN. The options
// end where the statement to be explained begins.
func (s *statement) hasAnalyzeOption() bool {
	for _, t := range s.tokens {
		if t.is("SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE") {
			return false
		}
		option := strings.ToUpper(t.text)
		if option == "ANALYZE" || option == "ANALYSE" {
			return true
		}
	}
	return false
}

// findWriteInQuery looks for a change inside what starts as a query, and returns its name.
func (s *statement) findWriteInQuery() (reason string, found bool) {
	for i := 1; i+1 < len(s.tokens); i++ {
		previous, current, next := s.tokens[i-1], s.tokens[i], s.tokens[i+1]
		if current.is("INTO") && !previous.is(".", "AS") {
			return "SELECT INTO", true
		}

		// A statement can start inside a WITH clause or after one. Before a symbol, the word is only a name.
		mayStartStatement := previous.is("(", ")") && next.kind != symbolToken
		isWriteVerb := current.is("INSERT", "UPDATE", "DELETE") || current.is("MERGE", "REPLACE") && next.is("INTO")
		if mayStartStatement && isWriteVerb {
			return strings.ToUpper(current.text), true
		}
	}
	return "", false
}

// has reports whether any token is one of the keywords or symbols.
func (s *statement) has(keywords ...string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.is(keywords...) })
}

// calledNames lists the names that may be those of functions being called. Bare names are put in lower case.
func (s *statement) calledNames() []string {
	hasParenthesis := s.has("(")
	var names []string
	for i, t := range s.tokens {
		beforeParenthesis := i+1 < len(s.tokens) && s.tokens[i+1].is("(")
		// PostgreSQL also reads (x).f as f(x). It reads t.f that way if t is the result of a function.
		// Both need a parenthesis somewhere in the statement.
		afterDot := i > 1 && s.tokens[i-1].is(".") && !s.tokens[i-2].is("pg_catalog")
		mayBeCalled := beforeParenthesis || afterDot && hasParenthesis
		if !mayBeCalled {
			continue
		}

		name := t.text
		if t.kind == wordToken {
			name = strings.ToLower(name)
		}
		names = append(names, name)
	}
	return names
}

// preview shows the statement to whoever is asked to approve it.
func (s *statement) preview(database string) string {
	shown := "-- on " + database + "\n" + s.sql
	if len(s.params) > 0 {
		shown += "\n-- with " + string(llm.JSON(s.params))
	}
	return shown
}
