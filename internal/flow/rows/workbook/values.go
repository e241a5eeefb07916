package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/tealeg/xlsx"

	"github.com/bamboo/bamboo/internal/text"
)

// These are the parts of a workbook that bear on its values.
const (
	workbookPart  = "xl/workbook.xml"
	relationsPart = "xl/_rels/workbook.xml.rels"
	stringsPart   = "xl/sharedStrings.xml"
	stylesPart    = "xl/styles.xml"
	sheetParts    = "xl/worksheets/*.xml"

	namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
)

var errTooManyCells = overLimit(humanize.Comma(MaxCells) + " cells")

// valueCopier counts what it copies against the limits.
type valueCopier struct {
	unpacked uint64
	cells    int
}

// copyValues returns a workbook with only the values and the number formats of another, or an error if they are over
// the limits. The library has no limits of its own: it unpacks whatever it is given, and allocates each cell that a
// sheet claims to span.
func copyValues(archive *zip.Reader) (*zip.Reader, error) {
	var copier valueCopier
	parts := map[string][]byte{}
	for _, part := range archive.File {
		isSheet, _ := path.Match(sheetParts, part.Name)
		if !isSheet && !slices.Contains([]string{workbookPart, relationsPart, stringsPart, stylesPart}, part.Name) {
			continue
		}
		content, err := copier.valuesOf(part)
		if err != nil {
			return nil, err
		}
		parts[part.Name] = content
	}

	if parts[workbookPart] == nil {
		return nil, errors.New("it is an archive but not an .xlsx workbook; unpack it, or save it as .xlsx or CSV")
	}
	worksheets, err := worksheetsOf(parts[workbookPart], parts[relationsPart])
	if err != nil {
		return nil, err
	}
	parts[workbookPart] = worksheets
	return pack(parts)
}

// pack makes an archive in memory, with no compression.
func pack(parts map[string][]byte) (*zip.Reader, error) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for name, content := range parts {
		entry, err := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}

func (c *valueCopier) valuesOf(part *zip.File) ([]byte, error) {
	content, err := c.unpack(part)
	if err != nil {
		return nil, err
	}
	switch part.Name {
	case workbookPart, relationsPart:
		return content, nil
	case stringsPart:
		if bytes.Count(content, []byte("<si")) > MaxCells {
			return nil, errTooManyCells
		}
		return content, nil
	case stylesPart:
		return numberFormatsOf(content)
	default:
		return c.filledRowsOf(content)
	}
}

// unpack may trust the size that a part declares, since package zip reads no further than that.
func (c *valueCopier) unpack(part *zip.File) ([]byte, error) {
	if part.UncompressedSize64 > maxSize-c.unpacked {
		return nil, overLimit(text.Size(maxSize) + " when unpacked")
	}
	c.unpacked += part.UncompressedSize64

	reader, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	if err != nil {
		return nil, damaged(err)
	}
	return content, nil
}

// rowElement is a row of a sheet. Its number, and the reference of a cell, may be left out if they are the next.
type rowElement struct {
	Number int    `xml:"r,attr"`
	XML    []byte `xml:",innerxml"`
	Cells  []struct {
		Reference string    `xml:"r,attr"`
		Value     *struct{} `xml:"v"`
		Text      *struct{} `xml:"is"`
		Formula   *struct{} `xml:"f"`
	} `xml:"c"`
}

// measure returns how many columns the row spans, and whether any of its cells has more than a style.
func (r *rowElement) measure() (width int, isFilled bool) {
	for _, cell := range r.Cells {
		width++
		if column, _, err := xlsx.GetCoordsFromCellIDString(cell.Reference); err == nil {
			width = max(width, min(column, MaxCells)+1)
		}
		isFilled = isFilled || cell.Value != nil || cell.Text != nil || cell.Formula != nil
	}
	return width, isFilled
}

// filledRowsOf returns a sheet with only the rows that have values. It states their true extent, which some programs
// get wrong, and beyond which the library would drop them.
func (c *valueCopier) filledRowsOf(sheet []byte) ([]byte, error) {
	var rows bytes.Buffer
	var number, lastFilled, widest int

	decoder := xml.NewDecoder(bytes.NewReader(sheet))
	for {
		row, err := nextRow(decoder)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, damaged(err)
		}
		number = max(number+1, min(row.Number, 2*MaxCells))
		width, isFilled := row.measure()
		if !isFilled {
			continue
		}

		blankRows := number - lastFilled - 1
		c.cells += blankRows + width
		if c.cells > MaxCells {
			return nil, errTooManyCells
		}
		lastFilled = number
		widest = max(widest, width)
		fmt.Fprintf(&rows, `<row r="%d" spans="1:%d">%s</row>`, number, width, row.XML)
	}

	corner := xlsx.GetCellIDStringFromCoords(max(widest, 1)-1, max(lastFilled, 1)-1)
	const layout = `<worksheet xmlns=%q><dimension ref="A1:%s"/><sheetData>%s</sheetData></worksheet>`
	return fmt.Appendf(nil, layout, namespace, corner, rows.Bytes()), nil
}

func nextRow(decoder *xml.Decoder) (*rowElement, error) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "row" {
			row := &rowElement{}
			return row, decoder.DecodeElement(row, &start)
		}
	}
}
