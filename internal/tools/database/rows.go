package database

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// readRows runs a query through database/sql. When the table is full it calls stop, since closing
// the rows would otherwise read them all; but a statement that writes must run to its end.
func readRows(ctx context.Context, conn *sql.Conn, query string, values []any, writes bool, stop func(), out *table) error {
	rows, err := conn.QueryContext(ctx, query, values...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	row, targets, named := make([]any, len(columns)), make([]any, len(columns)), out.columns != nil
	for i, column := range columns {
		if targets[i] = &row[i]; !named {
			out.columns = append(out.columns, column.Name())
		}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		cells := make([]cell, len(row))
		for i, value := range row {
			cells[i] = sqlCell(columns[i].DatabaseTypeName(), value)
		}
		if !out.add(cells) && !writes {
			stop()
			return nil
		}
	}
	return rows.Err()
}

func sqlCell(kind string, value any) cell {
	switch v := value.(type) {
	case nil:
		return null
	case string:
		return textCell([]byte(v))
	case time.Time:
		return textCell([]byte(strings.TrimSuffix(v.Format("2006-01-02 15:04:05.999999999Z07:00"), "Z")))
	case float64:
		return numberCell(strconv.AppendFloat(nil, v, 'g', -1, 64))
	case []byte:
		switch {
		case kind == "DECIMAL" || strings.HasSuffix(kind, "INT"):
			return numberCell(v)
		case kind == "" || kind == "BIT" || kind == "GEOMETRY" || strings.HasSuffix(kind, "BLOB") || strings.HasSuffix(kind, "BINARY"):
			return binaryCell(v)
		}
		return textCell(v)
	}
	return numberCell(fmt.Append(nil, value))
}
