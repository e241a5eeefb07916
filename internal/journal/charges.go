package journal

import (
	"os"
	"time"
)

// The origins that bear on what a session has spent, and for whom: those of a sub-agent and of a cron job.
const (
	OriginAgent = "agent"
	OriginCron  = "cron"
)

// charge is what one reply came to. In a journal that has no usage records, it is a whole turn.
type charge struct {
	Spend
	time   time.Time
	turn   int
	folder string
	model  string
	// forParent is true if another session's journal has the same charge.
	forParent bool
}

// gaps says what is missing from the charges of a journal.
type gaps struct {
	// damaged is true if a record could not be read, and torn if the last one is half written.
	damaged bool
	torn    bool
	// unrecorded is true if a turn had replies, and was killed before it recorded what they came to.
	unrecorded bool
}

// readCharges visits all that a journal says was spent, in order. It goes on past damaged records.
func readCharges(file *os.File, visit func(charge)) gaps {
	reader := chargeReader{visit: visit}
	found, err := scan(file, line{}, func(next line) error {
		reader.read(next)
		return nil
	})
	reader.closeTurn()
	reader.gaps.torn = found.torn
	if err != nil {
		reader.gaps.damaged = true
	}
	return reader.gaps
}

// chargeReader turns records into charges.
type chargeReader struct {
	visit  func(charge)
	origin string
	turn   chargedTurn
	gaps   gaps
}

// chargedTurn is what is known of the turn that is being read.
type chargedTurn struct {
	Circumstances
	number int
	// itemised is true once it has a usage record, and called once it has a call.
	itemised bool
	called   bool
	// end is nil while it is under way.
	end *Record
}

func (r *chargeReader) read(next line) {
	switch next.recordType() {
	case TypeCall:
		r.turn.called = true
	case TypeResume:
		r.turn.end = nil
	case TypeSession, TypeTurn, TypeUsage, TypeEnd, "":
		record, err := next.decode()
		if err != nil {
			r.gaps.damaged = true
			return
		}
		r.apply(record)
	}
}

func (r *chargeReader) apply(record *Record) {
	switch record.Type {
	case TypeSession:
		r.origin = record.Origin
		r.turn.Circumstances = record.Circumstances
	case TypeTurn:
		r.closeTurn()
		r.turn = chargedTurn{Circumstances: record.Circumstances, number: r.turn.number + 1}
	case TypeUsage:
		// One that follows the end is for a compaction that the user asked for.
		inTurn := r.turn.end == nil
		if inTurn {
			r.turn.itemised = true
		}
		r.charge(record, inTurn && r.turn.Parent != "")
	case TypeEnd:
		r.turn.end = record
	}
}

// closeTurn charges a turn that has no usage records with the total at its end.
func (r *chargeReader) closeTurn() {
	turn := r.turn
	if turn.itemised {
		return
	}
	// Such a journal names no parent, and a sub-agent's first turn is in its parent's total.
	forParent := r.origin == OriginAgent && turn.number == 1
	switch {
	case turn.end == nil && turn.called && !forParent:
		r.gaps.unrecorded = true
	case turn.end != nil && turn.end.Totals == nil:
		r.charge(turn.end, forParent)
	}
}

func (r *chargeReader) charge(record *Record, forParent bool) {
	spent := record.Spend()
	if spent == (Spend{}) {
		return // No model was asked, as in a replay.
	}
	r.visit(charge{
		Spend:     spent,
		time:      record.Time,
		turn:      r.turn.number,
		folder:    r.turn.lastingFolder(),
		model:     record.Model,
		forParent: forParent,
	})
}
