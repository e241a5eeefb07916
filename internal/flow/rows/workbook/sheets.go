package workbook

import (
	"encoding/xml"
	"errors"
	"path"
	"slices"
)

// sheetList is as much of a workbook's main part as bears on its values.
type sheetList struct {
	XMLName    xml.Name
	Properties struct {
		CountsFrom1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []listedSheet `xml:"sheets>sheet"`
}

type listedSheet struct {
	Name     string `xml:"name,attr"`
	State    string `xml:"state,attr,omitempty"`
	Relation string `xml:"http://schemas.openxmlformats.org/officeDocument/2006/relationships id,attr"`
}

type relationList struct {
	Relations []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`
}

// worksheetsOf returns a main part that lists only sheets of cells, and none of them twice. The library would give a
// sheet that is a chart the cells of some other.
func worksheetsOf(workbook, relations []byte) ([]byte, error) {
	var list sheetList
	var related relationList
	if err := errors.Join(xml.Unmarshal(workbook, &list), xml.Unmarshal(relations, &related)); err != nil {
		return nil, damaged(err)
	}
	if list.XMLName.Space != namespace {
		return nil, errors.New("it is in the Strict Open XML format; save it as an ordinary Excel workbook, or as CSV")
	}

	parts := map[string]string{} // by relation
	for _, relation := range related.Relations {
		if path.Base(relation.Type) == "worksheet" {
			parts[relation.ID] = path.Base(relation.Target)
		}
	}
	isListed := map[string]bool{}
	list.Sheets = slices.DeleteFunc(list.Sheets, func(sheet listedSheet) bool {
		part := parts[sheet.Relation]
		isRepeat := isListed[part]
		isListed[part] = true
		return part == "" || isRepeat
	})
	return xml.Marshal(list)
}
