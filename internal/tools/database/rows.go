package database

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// boundQuery is a statement in the form that a database/sql driver takes.
type boundQuery struct {
	sql    string
	values []any
	writes bool
}

// readRows runs a query through database/sql and adds its rows to out. If out has column names, it keeps them.
//
// When out is full, readRows calls stop, since closing the rows would otherwise read them all. A statement
// that writes is not stopped, because it must run to its end.
func readRows(ctx context.Context, conn *sql.Conn, query boundQuery, stop func(), out *table) error {
	rows, err := conn.QueryContext(ctx, query.sql, query.values...)
	if err != nil {
		return err
	}
	defer rows.Close()

	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	if out.columns == nil {
		for _, column := range columns {
			out.columns = append(out.columns, column.Name())
		}
	}

	row := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		cells := make([]cell, len(row))
		for i, value := range row {
			cells[i] = sqlCell(columns[i].DatabaseTypeName(), value)
		}
		hasRoom := out.add(cells)
		if !hasRoom && !query.writes {
			stop()
			return nil
		}
	}
	return rows.Err()
}

// sqlCell converts a value that a driver has read from a column of the named type.
func sqlCell(typeName string, value any) cell {
	switch value := value.(type) {
	case nil:
		return nullCell
	case string:
		return textCell([]byte(value))
	case time.Time:
		formatted := value.Format("2006-01-02 15:04:05.999999999Z07:00")
		return textCell([]byte(strings.TrimSuffix(formatted, "Z")))
	case float64:
		return numberCell(strconv.AppendFloat(nil, value, 'g', -1, 64))
	case []byte:
		return bytesCell(typeName, value)
	default:
		return numberCell(fmt.Append(nil, value))
	}
}

// bytesCell converts a value that came as bytes, where only the column's type tells what they stand for.
func bytesCell(typeName string, value []byte) cell {
	switch {
	case typeName == "DECIMAL", strings.HasSuffix(typeName, "INT"):
		return numberCell(value)
	case typeName == "", typeName == "BIT", typeName == "GEOMETRY":
		return binaryCell(value)
	case strings.HasSuffix(typeName, "BLOB"), strings.HasSuffix(typeName, "BINARY"):
		return binaryCell(value)
	default:
		return textCell(value)
	}
}
