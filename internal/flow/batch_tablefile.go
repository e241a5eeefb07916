package flow

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/flow/rows/workbook"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tempname"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	tableRecordVersion = 1
	// roomForAnswers is how many of a sheet's columns the input must leave free.
	roomForAnswers = 384
)

// tableRecord tells a table as bamboo left it from any other file at its path, and from one that has been edited.
type tableRecord struct {
	Version int `json:"version"`
	// SHA256 has the digest of the latest table, and of the one before, which a kill may have left in its place.
	SHA256 []string `json:"sha256"`
}

// TableFile is where a batch's table goes.
type TableFile struct {
	name       string // as the user gave it
	path       string // with no links in it
	isWorkbook bool
}

// NewTableFile checks that a table may be written to a file. It changes nothing.
func NewTableFile(name string) (*TableFile, error) {
	extension := strings.ToLower(filepath.Ext(name))
	if extension != ".csv" && extension != ".xlsx" {
		return nil, fmt.Errorf("--table writes a .csv or an .xlsx file, and %s is neither; name one of those", name)
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	t := &TableFile{name: name, path: paths.Real("", absolute), isWorkbook: extension == ".xlsx"}
	_, err = t.checkReplaceable()
	return t, err
}

// Exists reports whether an earlier run has left a table.
func (t *TableFile) Exists() bool {
	info, err := os.Stat(t.path)
	return err == nil && info.Size() > 0
}

// CheckFits refuses an input that is too large for this kind of file.
func (t *TableFile) CheckFits(input *rows.Table) error {
	columns := max(len(input.Headings), 1)
	isTooLarge := columns*len(input.Rows) > workbook.MaxCells || columns > workbook.MaxColumns-roomForAnswers
	if t.isWorkbook && isTooLarge {
		return errors.New("an .xlsx table takes an input of up to a million cells, in 16,000 columns; " +
			"give --table a .csv file")
	}
	return nil
}

// CheckWritable makes the table's folder and tries to write there, so that no row is paid for in vain.
func (t *TableFile) CheckWritable() error {
	temp, err := t.createTemp()
	if err != nil {
		return t.cannotWrite(err)
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

func (t *TableFile) cannotWrite(err error) error {
	return fmt.Errorf("cannot write the table %s: %w", t.name, paths.Cause(err))
}

func (t *TableFile) recordPath() string { return paths.RecordFile("batches", t.path, ".table.json") }

// checkReplaceable returns the digest of the file that is there, or nothing if there is none.
func (t *TableFile) checkReplaceable() (string, error) {
	info, err := os.Stat(t.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", t.cannotWrite(err)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file; give --table another name", t.name)
	case info.Size() == 0:
		return "", nil
	}

	sum, err := sumOfFile(t.path)
	if err != nil {
		return "", t.cannotWrite(err)
	}
	var record tableRecord
	stored, _ := os.ReadFile(t.recordPath()) // Without a record that can be read, the file is not known to be ours.
	if json.Unmarshal(stored, &record) != nil || !slices.Contains(record.SHA256, sum) {
		return "", fmt.Errorf("%s is not a table that bamboo wrote, or has been edited since, and was left as it is; "+
			"move or delete it, or give --table another file", t.name)
	}
	return sum, nil
}

func sumOfFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Write replaces the file all at once or not at all. CSV has semicolons if the input had them, since that is then what
// the user's Excel expects.
func (t *TableFile) Write(records [][]rows.Cell, inputSeparator string, warn func(string)) error {
	if !t.isWorkbook {
		separator := ","
		if inputSeparator == ";" {
			separator = ";"
		}
		return t.replace(rows.EncodeCSV(records, separator))
	}

	if len(records[0]) > workbook.MaxColumns {
		return errors.New("the answers have more fields than a sheet has columns; give --table a .csv file")
	}
	var content bytes.Buffer
	cut, err := workbook.Write(&content, "Results", records)
	if err != nil {
		return t.cannotWrite(err)
	}
	if cut > 0 {
		warn(fmt.Sprintf("%s has %s cut at Excel's limit of 32,767 characters; the results and a .csv table have all",
			t.name, text.Count(cut, "cell")))
	}
	return t.replace(content.Bytes())
}

func (t *TableFile) replace(content []byte) error {
	previous, err := t.checkReplaceable()
	if err != nil {
		return err
	}
	record := tableRecord{Version: tableRecordVersion, SHA256: []string{fmt.Sprintf("%x", sha256.Sum256(content))}}
	if previous != "" {
		record.SHA256 = append(record.SHA256, previous)
	}
	if err := paths.WriteFile(t.recordPath(), append(llm.JSON(record), '\n')); err != nil {
		return t.cannotWrite(err)
	}

	temp, err := t.createTemp()
	if err != nil {
		return t.cannotWrite(err)
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(t.fill(temp, content), temp.Close()); err != nil {
		return t.cannotWrite(err)
	}
	if err := os.Rename(temp.Name(), t.path); err != nil {
		return fmt.Errorf("%w; close it if it is open, and run the batch again", t.cannotWrite(err))
	}
	return nil
}

// createTemp makes a file beside the table that, like the results, only the user may read.
func (t *TableFile) createTemp() (*os.File, error) {
	folder := filepath.Dir(t.path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	tempname.Clear(folder)
	return os.OpenFile(filepath.Join(folder, tempname.New()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// fill gives the file its content, and the mode of the table that it is to replace.
func (t *TableFile) fill(temp *os.File, content []byte) error {
	if _, err := temp.Write(content); err != nil {
		return err
	}
	if info, err := os.Stat(t.path); err == nil {
		if err := temp.Chmod(info.Mode()); err != nil {
			return err
		}
	}
	return temp.Sync()
}
