package workbook

import (
	"encoding/xml"
)

const (
	generalFormat = "General"
	textFormat    = "@"
	// firstCustomFormat is the lowest id that is not built in.
	firstCustomFormat = 164
)

// styleSheet is as much of a workbook's styles as says how numbers are shown.
type styleSheet struct {
	XMLName xml.Name
	Formats []numberFormat `xml:"numFmts>numFmt"`
	Styles  struct {
		Count int `xml:"count,attr"`
		List  []struct {
			FormatID int `xml:"numFmtId,attr"`
		} `xml:"xf"`
	} `xml:"cellXfs"`
}

type numberFormat struct {
	ID   int    `xml:"numFmtId,attr"`
	Code string `xml:"formatCode,attr"`
}

// numberFormatsOf returns styles in which every number format is spelled out. The library knows only some of those
// that are built in, and would show a date in one of the others as a count of days.
func numberFormatsOf(styles []byte) ([]byte, error) {
	var sheet styleSheet
	if err := xml.Unmarshal(styles, &sheet); err != nil {
		return nil, damaged(err)
	}
	codes := map[int]string{}
	for _, format := range sheet.Formats {
		codes[format.ID] = format.Code
	}

	sheet.XMLName = xml.Name{Space: namespace, Local: "styleSheet"}
	sheet.Formats = nil
	sheet.Styles.Count = len(sheet.Styles.List)
	newIDs := map[int]int{}
	for i, style := range sheet.Styles.List {
		if newIDs[style.FormatID] == 0 {
			code, isSpelledOut := codes[style.FormatID]
			if !isSpelledOut {
				code = builtInFormat(style.FormatID)
			}
			newIDs[style.FormatID] = firstCustomFormat + len(sheet.Formats)
			sheet.Formats = append(sheet.Formats, numberFormat{ID: newIDs[style.FormatID], Code: code})
		}
		sheet.Styles.List[i].FormatID = newIDs[style.FormatID]
	}
	return xml.Marshal(sheet)
}

// builtInFormat returns the code of a format that a workbook names only by its id. Some of them follow the region of
// whoever looks at the file. Such a date is given year first, which nobody misreads, and such a currency has no sign.
func builtInFormat(id int) string {
	switch id {
	case 1:
		return "0"
	case 2:
		return "0.00"
	case 3:
		return "#,##0"
	case 4:
		return "#,##0.00"
	case 5, 6, 37, 38:
		return "#,##0;(#,##0)"
	case 7, 8, 39, 40:
		return "#,##0.00;(#,##0.00)"
	case 9:
		return "0%"
	case 10:
		return "0.00%"
	case 11:
		return "0.00E+00"
	case 12:
		return "# ?/?"
	case 13:
		return "# ??/??"
	case 14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58:
		return "yyyy-mm-dd"
	case 15:
		return "d-mmm-yy"
	case 16:
		return "d-mmm"
	case 17:
		return "mmm-yy"
	case 18:
		return "h:mm AM/PM"
	case 19:
		return "h:mm:ss AM/PM"
	case 20, 32:
		return "h:mm"
	case 21, 33:
		return "h:mm:ss"
	case 22, 34, 35, 55, 56: // The last four are a time in China, and a date in Japan and Korea.
		return "yyyy-mm-dd hh:mm"
	case 41, 42:
		return `#,##0;(#,##0);"-"`
	case 43, 44:
		return `#,##0.00;(#,##0.00);"-"`
	case 45:
		return "mm:ss"
	case 46:
		return "[h]:mm:ss"
	case 47:
		return "mm:ss.0"
	case 48:
		return "##0.0E+0"
	default:
		return generalFormat
	}
}
