package database

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// postgresArrayTypes picks, from a JSON array of OIDs, the arrays and the domains over arrays. Of each it gives what
// separates the elements, and whether they are JSON.
const postgresArrayTypes = "SELECT t.oid, e.typdelim, e.oid IN ('json'::regtype, 'jsonb'::regtype)\n" +
	"FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_type base ON base.oid = t.typbasetype\n" +
	"LEFT JOIN pg_catalog.pg_type e ON e.oid = COALESCE(base.typelem, t.typelem)\n" +
	"WHERE t.typcategory = 'A' AND t.oid IN (SELECT pg_catalog.json_array_elements_text($1)::oid)"

// arrayType is how an array of some type is written.
type arrayType struct {
	delimiter string
	holdsJSON bool
}

// postgresParams writes parameters in the server's text format. A JSON array becomes an array where the statement takes
// one, and stays JSON elsewhere, as for a jsonb column.
func postgresParams(ctx context.Context, conn *pgconn.PgConn, stmt *statement) ([][]byte, error) {
	isArray := func(p param) bool { return gjson.ParseBytes(p).IsArray() }
	var arrays map[int]arrayType
	if slices.ContainsFunc(stmt.params, isArray) {
		var err error
		arrays, err = findArrayParams(ctx, conn, stmt.sql)
		if err != nil {
			return nil, err
		}
	}

	var values [][]byte
	for i, p := range stmt.params {
		if array, takesArray := arrays[i]; takesArray && isArray(p) {
			values = append(values, []byte(array.literal(gjson.ParseBytes(p))))
		} else {
			values = append(values, postgresValue(p))
		}
	}
	return values, nil
}

// postgresValue returns nil only for NULL.
func postgresValue(p param) []byte {
	if data, ok := binaryParam(p); ok {
		return fmt.Appendf(nil, `\x%x`, data)
	}
	return paramText(p)
}

// findArrayParams asks the server which parameters of a statement are arrays. It returns them by their place.
func findArrayParams(ctx context.Context, conn *pgconn.PgConn, sql string) (map[int]arrayType, error) {
	described, err := conn.Prepare(ctx, "", sql, nil)
	if err != nil || len(described.ParamOIDs) == 0 {
		return nil, err
	}
	found := conn.ExecParams(ctx, postgresArrayTypes, [][]byte{llm.JSON(described.ParamOIDs)}, nil, nil, nil).Read()

	arrays := map[int]arrayType{}
	for _, row := range found.Rows {
		oid, delimiter, holdsJSON := string(row[0]), string(row[1]), string(row[2]) == "t"
		for place, paramOID := range described.ParamOIDs {
			if strconv.FormatUint(uint64(paramOID), 10) == oid {
				arrays[place] = arrayType{delimiter: delimiter, holdsJSON: holdsJSON}
			}
		}
	}
	return arrays, found.Err
}

// literal writes an array. One inside it is another dimension, unless the elements are JSON.
func (t arrayType) literal(array gjson.Result) string {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var elements []string
	for _, element := range array.Array() {
		switch {
		case element.Type == gjson.Null:
			elements = append(elements, "NULL")
		case element.IsArray() && !t.holdsJSON:
			elements = append(elements, t.literal(element))
		default:
			elements = append(elements, `"`+escaper.Replace(string(postgresValue(param(element.Raw))))+`"`)
		}
	}
	return "{" + strings.Join(elements, t.delimiter) + "}"
}
