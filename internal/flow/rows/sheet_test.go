package rows

import (
	"archive/zip"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func readFixture(t *testing.T, name string) string {
	content, err := os.ReadFile("testdata/workbooks/" + name + ".xlsx")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestWorkbooksOfOtherProgramsReadAsTheyAreShown(t *testing.T) {
	const clean = "Key,Summary,Labels,Labels,Created,Zip,Cost,Share,Open\n" +
		`T-1,Login is down,auth,web,4 Mar 2026 09:30,00501,"$1,234.50",25.6%,TRUE` + "\n" +
		"T-2,\"Café\n世界\",,ui,31 Dec 1999 23:59,10115,-$3.00,100.0%,FALSE\n"
	want := describeRows(clean)

	for _, name := range []string{"openpyxl", "xlsxwriter", "inline-1904", "libreoffice"} {
		got := describeRowsWith(readFixture(t, name), Options{Needed: []string{"summary", "labels_2"}})
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestChoosingASheet(t *testing.T) {
	book := readFixture(t, "xlsxwriter")
	for sheet, want := range map[string]string{
		"closed": `{"Key":"T-0"}`,
		"3":      `{"Key":"T-0"}`,
		"Done":   `book: no sheet is named "Done"; give --sheet one of: "Lists", "Tickets", "Closed"`,
	} {
		if got := describeRowsWith(book, Options{Name: "book", Sheet: sheet}); !slices.Equal(got, []string{want}) {
			t.Errorf("%s gives %q, want %s", sheet, got, want)
		}
	}

	withChart := describeRowsWith(readFixture(t, "openpyxl"), Options{Sheet: "Costs"})
	if !strings.HasSuffix(withChart[0], `one of: "Sheet", "Tickets"`) {
		t.Errorf("a chart gives %q", withChart)
	}

	var warning string
	describeRowsWith(book, Options{Name: "book", Warn: func(message string) { warning = message }})
	if want := `only the sheet "Tickets" of book is read; --sheet names another: Closed`; warning != want {
		t.Errorf("the warning is %q, want %q", warning, want)
	}
}

func zipped(t *testing.T, parts map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.Create(name)
		if err == nil {
			_, err = part.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// workbookWith returns a workbook with a column v, in which the rows follow. Its style N has the built-in format N.
func workbookWith(t *testing.T, rows string, moreParts map[string]string) string {
	const (
		main      = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		packaging = `xmlns="http://schemas.openxmlformats.org/package/2006/relationships"`
		relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	)
	var styles strings.Builder
	for id := range 60 {
		fmt.Fprintf(&styles, `<xf numFmtId="%d"/>`, id)
	}
	parts := map[string]string{
		"xl/workbook.xml": `<workbook ` + main + ` xmlns:r="` + relations + `">` +
			`<sheets><sheet name="S" sheetId="1" r:id="rId1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships ` + packaging + `><Relationship Id="rId1" ` +
			`Type="` + relations + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet ` + main + `><cellXfs>` + styles.String() + `</cellXfs></styleSheet>`,
		"xl/sharedStrings.xml": `<sst ` + main + `><si><t>v</t></si><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>` +
			`<si><t>a_x000D_&#10;b_x005F_x0041_</t></si></sst>`,
		"xl/worksheets/sheet1.xml": `<worksheet ` + main + `><dimension ref="A1:A1"/><sheetData>` +
			`<row r="1"><c r="A1" t="s"><v>0</v></c></row>` + rows + `</sheetData></worksheet>`,
	}
	maps.Copy(parts, moreParts)
	return zipped(t, parts)
}

func TestCellsOfAWorkbook(t *testing.T) {
	for cell, want := range map[string]string{
		`<c r="A2" t="s"><v>1</v></c>`:                 "東京",
		`<c r="A2" t="s"><v>2</v></c>`:                 `a\nb_x0041_`,
		`<c><v>7</v></c>`:                              "7",
		`<c r="A2"><v>0.30000000000000004</v></c>`:     "0.3",
		`<c r="A2"><v>1.23456789012E+11</v></c>`:       "123456789012",
		`<c r="A2"><v>1234567890123456789</v></c>`:     "1234567890123456789",
		`<c r="A2" s="14"><v>46085</v></c>`:            "2026-03-04",
		`<c r="A2" s="31"><v>46085</v></c>`:            "2026-03-04",
		`<c r="A2" s="22"><v>46085.5</v></c>`:          "2026-03-04 12:00",
		`<c r="A2" s="7"><v>-1200</v></c>`:             "(1,200.00)",
		`<c r="A2" t="e"><f>1/0</f><v>#DIV/0!</v></c>`: "#DIV/0!",
		`<c r="A2"><v>1</v></c><c r="D2"><v>2</v></c>`: "1",
		`<c r="A2" t="d"><v>2026-03-04T09:30</v></c>`:  "2026-03-04T09:30",
	} {
		got := describeRowsWith(workbookWith(t, "<row>"+cell+"</row>", nil), Options{Needed: []string{"v"}})
		if !slices.Equal(got, []string{`{"v":"` + want + `"}`}) {
			t.Errorf("%s gives %q, want %s", cell, got, want)
		}
	}
}

func TestDoubtfulRowsOfAWorkbookAreNamed(t *testing.T) {
	const wideHeader = `<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c><c t="str"><v>c</v></c></row>`
	const wideRows = wideHeader + wideHeader
	for rows, want := range map[string]string{
		`<row r="2"><c r="A2"><f>1+1</f><v></v></c></row>`:      "the formula in A2 has no saved result",
		wideRows + `<row><c t="str"><v>Generated</v></c></row>`: `row 4 of book has only "Generated"`,
	} {
		var warning string
		options := Options{Name: "book", Warn: func(message string) { warning = message }}
		describeRowsWith(workbookWith(t, rows, nil), options)
		if !strings.Contains(warning, want) {
			t.Errorf("the warning is %q, want %s", warning, want)
		}
	}
}

func TestWorkbooksThatCannotBeRead(t *testing.T) {
	whole := readFixture(t, "xlsxwriter")
	strict := map[string]string{"xl/workbook.xml": `<workbook xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main"/>`}
	wideRows := strings.Repeat(`<row><c r="XFD2"><v>1</v></c></row>`, 62)
	padding := map[string]string{"xl/sharedStrings.xml": strings.Repeat(" ", 100_000_001)}
	for _, test := range []struct{ content, want string }{
		{content: whole[:len(whole)/2], want: "damaged or cut short"},
		{content: workbookWith(t, `<row r="2"><c r="A2">`, nil), want: "damaged or cut short"},
		{content: workbookWith(t, `<row r="2"><c r="A2" t="s"><v>99</v></c></row>`, nil), want: "damaged or cut short"},
		{content: workbookWith(t, "", padding), want: "100 MB when unpacked"},
		{content: workbookWith(t, wideRows, nil), want: "1,000,000 cells"},
		{content: workbookWith(t, `<row r="2000000000"><c><v>1</v></c></row>`, nil), want: "1,000,000 cells"},
		{content: zipped(t, map[string]string{"content.xml": ""}), want: "not an .xlsx workbook"},
		{content: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", want: "old .xls workbook, or has a password"},
		{content: workbookWith(t, "", strict), want: "Strict Open XML"},
		{content: "<html>\n<table>", want: "a web page"},
	} {
		got := describeRowsWith(test.content, Options{Name: "book.xlsx"})
		if len(got) != 1 || !strings.Contains(got[0], test.want) {
			t.Errorf("got %q, want %s", got, test.want)
		}
	}
}
