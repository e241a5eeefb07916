// Package workbook reads and writes .xlsx files, through github.com/tealeg/xlsx.
//
// That library costs nothing until it is used. The better known excelize fills its tables whenever the program starts,
// and calls methods by name, which keeps the linker from dropping any.
package workbook

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tealeg/xlsx"

	"github.com/bamboo/bamboo/internal/flow/rows/numfmt"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// MaxCells bounds a workbook, all of which is held in memory.
	MaxCells = 1_000_000
	// maxSize is for the file, and also for what is unpacked of it.
	maxSize = 100_000_000

	// daysBefore1904 is how much less a date is in a workbook that counts from 1904, as old Macs did.
	daysBefore1904 = 1462
)

// Cell is a value as it is shown, with what it takes to write it again as what it was.
type Cell struct {
	Text string
	// Number is empty unless the cell is a number or a date, and Format is then its code, which may be empty.
	Number string
	Format string
	// IsBool is true if Text is true or false, in either case, and is not a word.
	IsBool bool
}

// Sheet is the values of one sheet.
type Sheet struct {
	Name string
	// Rows has every row from the first, and no blank cells at the end of any.
	Rows [][]Cell
	// Others names the other visible sheets that have values.
	Others []string
	// Uncalculated names the first cell, such as C2, whose formula has no saved result. It is empty if there is none.
	Uncalculated string
}

// Read returns the sheet with a name or a number or, if that is empty, the first visible one that has values.
func Read(source io.Reader, sheetName string) (*Sheet, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, overLimit(text.Size(maxSize))
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	values, err := copyValues(archive)
	if err != nil {
		return nil, err
	}
	file, err := load(values)
	if err != nil {
		return nil, damaged(err)
	}

	chosen, err := choose(file.Sheets, sheetName)
	if err != nil {
		return nil, err
	}
	sheet := show(chosen)
	for _, other := range file.Sheets {
		if other != chosen && isInUse(other) {
			sheet.Others = append(sheet.Others, other.Name)
		}
	}
	return sheet, nil
}

func overLimit(limit string) error {
	return fmt.Errorf("the workbook is over the limit of %s; save the sheet as CSV, which may be of any size", limit)
}

func damaged(cause error) error {
	return fmt.Errorf("the workbook is damaged or cut short (%w); export it again, or save the sheet as CSV", cause)
}

// load also returns an error for the damage at which the library panics.
func load(archive *zip.Reader) (file *xlsx.File, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	file, err = xlsx.ReadZipReader(archive)
	if err == nil && len(file.Sheets) == 0 {
		return nil, errors.New("it lists no sheets")
	}
	return file, err
}

func isInUse(sheet *xlsx.Sheet) bool { return !sheet.Hidden && len(sheet.Rows) > 0 }

func choose(sheets []*xlsx.Sheet, name string) (*xlsx.Sheet, error) {
	if name == "" {
		return sheets[max(slices.IndexFunc(sheets, isInUse), 0)], nil
	}

	var names []string
	for _, sheet := range sheets {
		if strings.EqualFold(strings.TrimSpace(sheet.Name), strings.TrimSpace(name)) {
			return sheet, nil
		}
		names = append(names, strconv.Quote(sheet.Name))
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(sheets) {
		return sheets[number-1], nil
	}
	return nil, fmt.Errorf("no sheet is named %q; give --sheet one of: %s",
		name, text.Clip(strings.Join(names, ", "), 300))
}

// show turns the library's cells into ours.
func show(source *xlsx.Sheet) *Sheet {
	sheet := &Sheet{Name: source.Name}
	viewer := cellViewer{countsFrom1904: source.File.Date1904, formats: map[string]*numfmt.Format{}}
	for y, row := range source.Rows {
		var cells []Cell
		for x, cell := range row.Cells {
			if sheet.Uncalculated == "" && lacksResult(cell) {
				sheet.Uncalculated = xlsx.GetCellIDStringFromCoords(x, y)
			}
			cells = append(cells, viewer.show(cell))
		}
		for len(cells) > 0 && cells[len(cells)-1].Text == "" {
			cells = cells[:len(cells)-1]
		}
		sheet.Rows = append(sheet.Rows, cells)
	}
	return sheet
}

// lacksResult is false for a formula whose result is empty text.
func lacksResult(cell *xlsx.Cell) bool {
	return cell.Formula() != "" && cell.Value == "" && cell.Type() == xlsx.CellTypeNumeric
}

// cellViewer shows the cells of one workbook.
type cellViewer struct {
	countsFrom1904 bool
	formats        map[string]*numfmt.Format // by code
}

func (v cellViewer) show(cell *xlsx.Cell) Cell {
	switch cell.Type() {
	case xlsx.CellTypeBool:
		return Cell{Text: strings.ToUpper(strconv.FormatBool(cell.Bool())), IsBool: true}
	case xlsx.CellTypeNumeric:
		return v.showNumber(cell)
	default:
		return Cell{Text: text.LF(unescape(cell.Value))}
	}
}

// showNumber does not use the library's formatting, which drops leading zeros and the commas of thousands.
func (v cellViewer) showNumber(cell *xlsx.Cell) Cell {
	value, err := cell.Float()
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return Cell{Text: cell.Value}
	}
	// A program may have stored an id with more digits than a spreadsheet keeps.
	if isLongInteger(cell.Value) && strings.EqualFold(cell.NumFmt, generalFormat) {
		return Cell{Text: cell.Value}
	}

	format := v.formats[cell.NumFmt]
	if format == nil {
		format = numfmt.Parse(cell.NumFmt)
		v.formats[cell.NumFmt] = format
	}
	if v.countsFrom1904 && format.IsDate() {
		value += daysBefore1904
	}
	return Cell{Text: format.Show(value), Number: strconv.FormatFloat(value, 'f', -1, 64), Format: cell.NumFmt}
}

// isLongInteger reports whether a spreadsheet would replace the last digits of a number with zeros.
func isLongInteger(number string) bool {
	digits := strings.TrimPrefix(number, "-")
	return len(digits) > 15 && strings.Trim(digits, "0123456789") == ""
}
