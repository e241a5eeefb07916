package journal

import "os"

// Totals adds up the charges of a journal. Each end record has those of all that came before it, so that
// a reader of many sessions seldom needs more than the last line of each.
type Totals struct {
	// Runs and Models are for what the session spent on its own account. Folder is where, unless that
	// was in more than one.
	Runs   int              `json:"runs"`
	Models map[string]Share `json:"models,omitempty"`
	Folder string           `json:"folder,omitempty"`
	// ForParent is the rest, which another session's journal has too.
	ForParent Spend `json:"for_parent,omitzero"`
	// Unrecorded is true if a turn was killed before it recorded what its replies came to.
	Unrecorded bool `json:"unrecorded,omitempty"`
}

// Share is a part of what was spent, with the number of turns that had a part in it.
type Share struct {
	Runs int `json:"runs"`
	Spend
}

func (s Share) plus(other Share) Share {
	return Share{Runs: s.Runs + other.Runs, Spend: s.Plus(other.Spend)}
}

// readTotals adds up a whole journal.
func readTotals(file *os.File) (*Totals, gaps) {
	totals := &Totals{}
	byModel := newBreakdown()
	missing := readCharges(file, func(next charge) {
		if next.forParent {
			totals.ForParent = totals.ForParent.Plus(next.Spend)
			return
		}
		if byModel.whole.Runs == 0 {
			totals.Folder = next.folder
		} else if totals.Folder != next.folder {
			totals.Folder = ""
		}
		byModel.add(next.model, next)
	})
	totals.Runs = byModel.whole.Runs
	totals.Models = byModel.shares
	totals.Unrecorded = missing.unrecorded
	return totals, missing
}

// own is what the session spent on its own account.
func (t *Totals) own() Share {
	own := Share{Runs: t.Runs}
	for _, share := range t.Models {
		own.Spend = own.Plus(share.Spend)
	}
	return own
}

func (t *Totals) all() Spend { return t.own().Plus(t.ForParent) }

// costUSD is for the whole session, and nil if that is not known.
func (t *Totals) costUSD() *float64 {
	all := t.all()
	if t.Unrecorded && all == (Spend{}) {
		return nil
	}
	return all.CostUSD()
}

// breakdown adds up one session's charges by a key. A turn counts as a run once in each share that it
// has a part in, and once in the whole.
type breakdown struct {
	shares map[string]Share
	whole  Share

	// turn is that of the latest charge, and keysOfTurn are the shares in which it has been counted.
	turn       int
	keysOfTurn map[string]bool
}

func newBreakdown() *breakdown {
	return &breakdown{shares: map[string]Share{}, keysOfTurn: map[string]bool{}}
}

func (b *breakdown) add(key string, next charge) {
	if b.whole.Runs == 0 || next.turn != b.turn {
		b.turn = next.turn
		b.whole.Runs++
		clear(b.keysOfTurn)
	}
	b.whole.Spend = b.whole.Plus(next.Spend)

	added := Share{Spend: next.Spend}
	if !b.keysOfTurn[key] {
		b.keysOfTurn[key] = true
		added.Runs = 1
	}
	b.shares[key] = b.shares[key].plus(added)
}
