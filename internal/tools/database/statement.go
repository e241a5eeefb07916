package database

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// statement is one statement that has been looked over.
type statement struct {
	sql    string
	tokens []token
	params []param
	// writes is true if it is not known to be a read, and why names the reason.
	writes bool
	why    string
}

// param is a value as the model wrote it, so that no digit is lost.
type param = json.RawMessage

// binaryParam returns the bytes of a value that is written as results write them.
func binaryParam(p param) ([]byte, bool) {
	value := gjson.ParseBytes(p)
	data, err := hex.DecodeString(value.Get("hex").Str)
	return append([]byte{}, data...), err == nil && value.IsObject() && len(value.Map()) == 1 && value.Get("hex").Type == gjson.String
}

// paramText is how a server reads the value, or nil for NULL.
func paramText(p param) []byte {
	switch value := gjson.ParseBytes(p); value.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		return append([]byte{}, value.Str...)
	default:
		return p
	}
}

// bind gives the parameters to a database/sql driver. A number that no int64 holds is bound as text if
// the server has decimals, and then cast to one: as bare text it would be reckoned with as a float.
func (s *statement) bind(hasDecimals bool) (query string, values []any) {
	query = s.sql
	marks := slices.DeleteFunc(slices.Clone(s.tokens), func(t token) bool { return !t.is("?") })
	for i, p := range slices.Backward(s.params) {
		var integer int64
		var bound any
		data, isBinary := binaryParam(p)
		switch value := gjson.ParseBytes(p); {
		case isBinary:
			bound = data
		case value.Type == gjson.Null || value.IsBool():
			bound = value.Value()
		case value.Type != gjson.Number:
			bound = string(paramText(p))
		case json.Unmarshal(p, &integer) == nil:
			bound = integer
		case !hasDecimals || strings.ContainsAny(value.Raw, "eE") || i >= len(marks):
			bound = value.Num
		default:
			_, fraction, _ := strings.Cut(value.Raw, ".")
			bound, query = value.Raw, fmt.Sprintf("%sCAST(? AS DECIMAL(65, %d))%s", query[:marks[i].end-1], min(len(fraction), 30), query[marks[i].end:])
		}
		values = append(values, bound)
	}
	slices.Reverse(values)
	return query, values
}

func (s *statement) preview(database string) string {
	shown := "-- on " + database + "\n" + s.sql
	if len(s.params) > 0 {
		shown += "\n-- with " + string(llm.JSON(s.params))
	}
	return shown
}

// never are the statements that are refused even where writes are allowed: they control transactions or
// the connection, which lasts one call, or reach files.
var never = strings.Fields("BEGIN START COMMIT END ROLLBACK ABORT SAVEPOINT RELEASE XA PREPARE EXECUTE SET RESET USE LOCK UNLOCK PRAGMA ATTACH DETACH COPY LOAD")

func parse(engine, sql string, params []param) (*statement, error) {
	tokens, err := lex(engine, strings.TrimPrefix(sql, "\ufeff"))
	if err != nil {
		return nil, err
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	start := slices.IndexFunc(tokens, func(t token) bool { return !t.is("(") })
	if start < 0 {
		return nil, errors.New("the query is empty")
	}
	s := &statement{sql: strings.TrimPrefix(sql, "\ufeff")[:tokens[len(tokens)-1].end], tokens: tokens, params: params}
	first := tokens[start]
	switch verb := strings.ToUpper(first.text); {
	case s.has(";"):
		return nil, errors.New("give one statement in each call")
	case tokens[len(tokens)-1].is("-"): // MySQL would take two of them, at the very end, for a comment
		return nil, errors.New("the statement ends in a minus sign; put a space after -- to start a comment")
	case first.is("PRAGMA"):
		return nil, errors.New("PRAGMA is not allowed; for the schema, use SHOW TABLES and DESCRIBE name")
	case first.is(never...), first.is("VACUUM") && s.has("INTO"), engine == mysql && s.has("INTO") && s.has("OUTFILE", "DUMPFILE"):
		return nil, fmt.Errorf("%s like this is not allowed: each call is one transaction on a connection of its own, and reaches no files", verb)
	case engine != mysql && s.describes(engine):
	case first.is("SHOW"):
	case first.is("EXPLAIN", "DESCRIBE", "DESC"):
		options := tokens // which end where the statement begins
		if i := slices.IndexFunc(tokens, func(t token) bool { return t.is("SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE") }); i >= 0 {
			options = tokens[:i]
		}
		if slices.ContainsFunc(options, func(t token) bool { return slices.Contains([]string{"ANALYZE", "ANALYSE"}, strings.ToUpper(t.text)) }) {
			s.writes, s.why = true, "EXPLAIN ANALYZE, which runs the statement,"
		} else if engine == sqlite && s.has("PRAGMA") { // which takes effect as it is compiled
			return nil, errors.New("PRAGMA is not allowed")
		}
	case !first.is("SELECT", "WITH", "VALUES", "TABLE"):
		s.writes, s.why = true, verb
	default:
		s.findWrite()
	}
	return s, nil
}

func (s *statement) has(keywords ...string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.is(keywords...) })
}

// findWrite looks for a change inside what starts as a query.
func (s *statement) findWrite() {
	for i, t := range s.tokens[:len(s.tokens)-1] {
		next := s.tokens[i+1]
		opens := i > 0 && s.tokens[i-1].is("(", ")") && next.kind != symbol && (!t.is("MERGE", "REPLACE") || next.is("INTO"))
		if t.is("INTO") && !s.tokens[i-1].is(".", "AS") {
			s.writes, s.why = true, "SELECT INTO"
			return
		} else if opens && t.is("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE") {
			s.writes, s.why = true, strings.ToUpper(t.text)
			return
		}
	}
}

// describes rewrites SHOW TABLES and DESCRIBE for an engine that lacks them, and reports whether it has.
func (s *statement) describes(engine string) bool {
	t := s.tokens
	switch {
	case len(t) == 2 && t[0].is("SHOW") && t[1].is("TABLES"):
		s.sql, s.params = map[string]string{postgres: postgresTables, sqlite: sqliteTables}[engine], nil
	case len(t) > 1 && len(t) <= 4 && t[0].is("DESCRIBE", "DESC"):
		name := t[len(t)-1].text
		if engine == postgres { // which reads the name itself, with its schema and quotes
			name = strings.TrimSpace(s.sql[t[0].end:])
		}
		s.sql, s.params = map[string]string{postgres: postgresColumns, sqlite: sqliteColumns}[engine], []param{llm.JSON(name)}
	default:
		return false
	}
	s.tokens = nil
	return true
}

// calls lists the names that may be those of functions being called.
func (s *statement) calls() (names []string) {
	for i, t := range s.tokens {
		// PostgreSQL also reads (x).f as f(x); and t.f, if t is a function's result, of which there must then be a call.
		dotted := i > 1 && s.tokens[i-1].is(".") && !s.tokens[i-2].is("pg_catalog") && s.has("(")
		if i+1 < len(s.tokens) && s.tokens[i+1].is("(") || dotted {
			if t.kind == word {
				t.text = strings.ToLower(t.text)
			}
			names = append(names, t.text)
		}
	}
	return names
}
