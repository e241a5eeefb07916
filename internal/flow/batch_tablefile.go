package flow

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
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
	// Answers describes those tables, by their digests.
	Answers map[string]tableAnswers `json:"answers,omitempty"`
}

// tableAnswers says what would be lost with a table.
type tableAnswers struct {
	Count int `json:"count"`
	// Results is the path of the file that they were taken from, or empty if there was none.
	Results string `json:"results,omitempty"`
}

// knownTable is a file that bamboo wrote. It is zero if there is no file.
type knownTable struct {
	sum     string
	answers tableAnswers
}

// TableFile is where a batch's table goes.
type TableFile struct {
	name       string // as the user gave it
	path       string // with no links in it
	isWorkbook bool
	results    string // the path of the batch's results, with no links in it; empty if it has no such file
	// recognised is the file that [TableFile.Check] has found to be what the results give.
	recognised knownTable
}

// NewTableFile takes the names of a table and of its results, which may be empty. It changes nothing.
func NewTableFile(name, results string) (*TableFile, error) {
	extension := strings.ToLower(filepath.Ext(name))
	if extension != ".csv" && extension != ".xlsx" {
		return nil, fmt.Errorf("--table writes a .csv or an .xlsx file, and %s is neither; name one of those", name)
	}
	t := &TableFile{name: name, isWorkbook: extension == ".xlsx"}
	var err error
	t.path, err = resolvedPath(name)
	if err == nil && results != "" {
		t.results, err = resolvedPath(results)
	}
	return t, err
}

// resolvedPath is absolute, and has no links in it.
func resolvedPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	return paths.Real("", absolute), err
}

// Check refuses a file that is not a table as bamboo left it, and changes nothing. A file with the content that the
// results now give needs no record, so it may have been moved, or come from another machine.
func (t *TableFile) Check(current *Tabulation) error {
	known, err := t.checkReplaceable()
	isOfTheseResults := err == nil && known.answers.Results == t.results
	if isOfTheseResults || t.results == "" || !t.holds(current) {
		return err
	}
	sum, err := sumOfFile(t.path)
	if err != nil {
		return t.cannotWrite(err)
	}
	t.recognised = knownTable{sum: sum, answers: t.answersOf(current)}
	return nil
}

func (t *TableFile) answersOf(table *Tabulation) tableAnswers {
	return tableAnswers{Count: table.answered, Results: t.results}
}

// holds reports whether the file has just that content.
func (t *TableFile) holds(table *Tabulation) bool {
	info, err := os.Stat(t.path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, _, err := t.encode(table)
	if err != nil {
		return false
	}
	if t.isWorkbook {
		return hasSameParts(t.path, content)
	}
	sum, err := sumOfFile(t.path)
	return err == nil && sum == sumOf(content)
}

// hasSameParts compares two workbooks by the checksums of their parts, which are packed in no fixed order.
func hasSameParts(path string, content []byte) bool {
	stored, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer stored.Close()
	fresh, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	return err == nil && maps.Equal(checksumsOf(&stored.Reader), checksumsOf(fresh))
}

func checksumsOf(archive *zip.Reader) map[string]uint32 {
	checksums := map[string]uint32{}
	for _, part := range archive.File {
		checksums[part.Name] = part.CRC32
	}
	return checksums
}

// CheckKeepsAnswers refuses a run that cannot end with as many answers as the file has. The limit is [Batch.Limit].
func (t *TableFile) CheckKeepsAnswers(current *Tabulation, limit int) error {
	known, err := t.checkReplaceable()
	if err != nil {
		return err
	}
	toCome := len(current.records) - 1 - current.answered
	if limit > 0 {
		toCome = min(toCome, limit)
	}
	if most := t.countKept(current, known) + toCome; most < known.answers.Count {
		return fmt.Errorf("%s has %s, which --out does not hold, and this run would leave at most %d; "+
			"give --table another file, or move or delete this one",
			t.name, text.Count(known.answers.Count, "answer"), most)
	}
	return nil
}

// countKept counts the answers that there would be if a table replaced the known one. The results count in full only
// if the known table was made from them, since others would not have its answers.
func (t *TableFile) countKept(table *Tabulation, known knownTable) int {
	if t.results != "" && t.results == known.answers.Results {
		return table.saved
	}
	return table.answered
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

// Prepare makes the table's folder and tries to write there, so that no row is paid for in vain. It records a file
// that was recognised, which after a kill would no longer be what the results give.
func (t *TableFile) Prepare() error {
	if t.recognised.sum != "" {
		if err := t.saveRecord(t.recognised); err != nil {
			return err
		}
	}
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

// checkReplaceable returns what is known of the file that is there.
func (t *TableFile) checkReplaceable() (knownTable, error) {
	info, err := os.Stat(t.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return knownTable{}, nil
	case err != nil:
		return knownTable{}, t.cannotWrite(err)
	case !info.Mode().IsRegular():
		return knownTable{}, fmt.Errorf("%s is not a file; give --table another name", t.name)
	case info.Size() == 0:
		return knownTable{}, nil
	}

	sum, err := sumOfFile(t.path)
	if err != nil {
		return knownTable{}, t.cannotWrite(err)
	}
	if sum == t.recognised.sum {
		return t.recognised, nil
	}
	var record tableRecord
	stored, _ := os.ReadFile(t.recordPath()) // Without a record that can be read, the file is not known to be ours.
	if json.Unmarshal(stored, &record) != nil || !slices.Contains(record.SHA256, sum) {
		return knownTable{}, fmt.Errorf("%s is not a table that bamboo wrote, or has been edited since, "+
			"and was left as it is; move or delete it, or give --table another file", t.name)
	}
	return knownTable{sum: sum, answers: record.Answers[sum]}, nil
}

// saveRecord takes the latest table first.
func (t *TableFile) saveRecord(tables ...knownTable) error {
	record := tableRecord{Version: tableRecordVersion, Answers: map[string]tableAnswers{}}
	for _, table := range tables {
		if table.sum != "" && !slices.Contains(record.SHA256, table.sum) {
			record.SHA256 = append(record.SHA256, table.sum)
			record.Answers[table.sum] = table.answers
		}
	}
	if err := paths.WriteFile(t.recordPath(), append(llm.JSON(record), '\n')); err != nil {
		return t.cannotWrite(err)
	}
	return nil
}

func sumOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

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

// Write replaces the file all at once or not at all. The file may be the only copy of its answers, so a table that
// would leave fewer is written beside it, and one with none is not written.
func (t *TableFile) Write(table *Tabulation, warn func(string)) error {
	known, err := t.checkReplaceable()
	if err != nil {
		return err
	}
	if known.sum != "" && table.answered == 0 {
		warn("no row has an answer, so the table was left as an earlier run wrote it")
		return nil
	}
	if t.countKept(table, known) < known.answers.Count {
		partial := t.beside()
		if err := partial.Write(table, warn); err != nil {
			return err
		}
		warn(fmt.Sprintf("%s has %s and was left as it is; this run's table, with %d, is %s",
			t.name, text.Count(known.answers.Count, "answer"), table.answered, partial.name))
		return nil
	}

	content, cut, err := t.encode(table)
	if err != nil {
		return err
	}
	if cut > 0 {
		warn(fmt.Sprintf("%s has %s cut at Excel's limit of 32,767 characters; the results and a .csv table have all",
			t.name, text.Count(cut, "cell")))
	}
	if err := t.saveRecord(knownTable{sum: sumOf(content), answers: t.answersOf(table)}, known); err != nil {
		return err
	}
	return t.replace(content)
}

// beside returns the first of NAME.partial.csv, NAME.partial-2.csv and so on that does not exist.
func (t *TableFile) beside() *TableFile {
	extension := filepath.Ext(t.name)
	stem := strings.TrimSuffix(t.path, filepath.Ext(t.path))
	path := stem + ".partial" + extension
	for number := 2; ; number++ {
		if _, err := os.Lstat(path); err != nil {
			return &TableFile{name: path, path: path, isWorkbook: t.isWorkbook, results: t.results}
		}
		path = fmt.Sprintf("%s.partial-%d%s", stem, number, extension)
	}
}

// encode also returns how many cells were cut to fit. CSV has semicolons if the input had them, since that is then what
// the user's Excel expects.
func (t *TableFile) encode(table *Tabulation) (content []byte, cut int, err error) {
	if !t.isWorkbook {
		separator := ","
		if table.inputSeparator == ";" {
			separator = ";"
		}
		return rows.EncodeCSV(table.records, separator), 0, nil
	}

	if len(table.records[0]) > workbook.MaxColumns {
		return nil, 0, errors.New("the answers have more fields than a sheet has columns; give --table a .csv file")
	}
	var book bytes.Buffer
	cut, err = workbook.Write(&book, "Results", table.records)
	if err != nil {
		return nil, 0, t.cannotWrite(err)
	}
	return book.Bytes(), cut, nil
}

func (t *TableFile) replace(content []byte) error {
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
