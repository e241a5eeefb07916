package journal

import (
	"os"

	"github.com/bamboo/bamboo/internal/paths"
)

// ReadRecords visits the records of a session in order, until visit returns an error. It takes no lock and mends
// nothing. Torn is true if a half-written record follows the whole ones.
func ReadRecords(id string, visit func(*Record) error) (torn bool, err error) {
	file, err := os.OpenFile(Path(id), paths.ReadFlags, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()

	empty := true
	found, err := scan(file, line{}, func(next line) error {
		empty = false
		record, err := next.decode()
		if err != nil {
			return err
		}
		addMissingMarks(record)
		return visit(record)
	})
	if err == nil && empty {
		err = notAJournal(file.Name())
	}
	return found.torn, err
}

// ReadSpend returns all that a session has spent, its sub-agents included. Unrecorded is true if a turn was killed
// before it recorded its share.
func ReadSpend(id string) (spent Spend, unrecorded bool, err error) {
	file, err := os.OpenFile(Path(id), paths.ReadFlags, 0)
	if err != nil {
		return Spend{}, false, err
	}
	defer file.Close()

	totals, _ := readTotals(file)
	return totals.all(), totals.Unrecorded, nil
}
