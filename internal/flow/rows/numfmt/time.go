package numfmt

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// afterLastDay is the first day of the year 10000.
	afterLastDay = 2958466
	// leapDay1900 is 29 February 1900, which spreadsheets count although it never was.
	leapDay1900 = 60

	millisecondsInDay = 24 * 60 * 60 * 1000
)

// unit returns y, m, d, h or s for a part of a date or a time, elapsed or not, and otherwise 0.
func (t token) unit() byte {
	letters := strings.Trim(t.symbol, "[]")
	if strings.IndexAny(letters, "ymdhs") != 0 {
		return 0
	}
	return letters[0]
}

func (t token) isElapsed() bool { return t.unit() != 0 && t.symbol[0] == '[' }

func (s *section) isDateOrTime() bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.unit() != 0 })
}

func (s *section) showsDay() bool {
	for i, t := range s.tokens {
		if t.unit() == 'y' || t.unit() == 'd' || t.unit() == 'm' && !s.isMinutes(i) {
			return true
		}
	}
	return false
}

// isMinutes tells whether the m at a place is minutes or a month. Minutes follow hours, or come before seconds.
func (s *section) isMinutes(at int) bool {
	if s.tokens[at].isElapsed() {
		return true
	}
	var previous, next byte
	for i, t := range s.tokens {
		if i < at && t.unit() != 0 {
			previous = t.unit()
		}
		if i > at && next == 0 {
			next = t.unit()
		}
	}
	return len(s.tokens[at].symbol) <= 2 && (previous == 'h' || next == 's')
}

// moment is a number of days, both as a date and as a length of time.
type moment struct {
	date         time.Time
	milliseconds int64
}

// newMoment rounds to a second, or to as many as three decimals of one.
func newMoment(days float64, decimals int) moment {
	precision := math.Pow10(3 - min(decimals, 3))
	milliseconds := int64(math.Round(days*millisecondsInDay/precision) * precision)

	dayZero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if days < leapDay1900 {
		dayZero = dayZero.AddDate(0, 0, 1)
	}
	return moment{date: time.UnixMilli(dayZero.UnixMilli() + milliseconds).UTC(), milliseconds: milliseconds}
}

// showTime shows a number that is no date as it is, where a spreadsheet would fill the cell with #.
func (s *section) showTime(days float64) string {
	if days < 0 || days >= afterLastDay {
		return general(days)
	}
	at := newMoment(days, countPlaceholders(s.tokens))
	decimals := fmt.Sprintf("%03d", at.milliseconds%1000)

	var shown strings.Builder
	for i, t := range s.tokens {
		if t.isPlaceholder() && decimals != "" {
			shown.WriteByte(decimals[0])
			decimals = decimals[1:]
		} else {
			shown.WriteString(s.showTimePart(i, at))
		}
	}
	return shown.String()
}

func (s *section) showTimePart(place int, at moment) string {
	t := s.tokens[place]
	width := len(strings.Trim(t.symbol, "[]"))
	number := func(n int) string { return fmt.Sprintf("%0*d", min(width, 2), n) }
	byWidth := func(layouts ...string) string { return at.date.Format(layouts[min(width, len(layouts))-1]) }

	switch {
	case t.symbol == "am/pm":
		return at.date.Format("PM")
	case t.symbol == "a/p":
		return at.date.Format("PM")[:1]
	case t.isElapsed():
		return number(at.elapsed(t.unit()))
	case t.unit() == 'y':
		return byWidth("06", "06", "2006")
	case t.unit() == 'd':
		return byWidth("2", "02", "Mon", "Monday")
	case t.unit() == 'h' && s.index("am/pm", "a/p") >= 0:
		return byWidth("3", "03")
	case t.unit() == 'h':
		return number(at.date.Hour())
	case t.unit() == 's':
		return number(at.date.Second())
	case t.unit() == 'm' && s.isMinutes(place):
		return number(at.date.Minute())
	case t.symbol == "mmmmm":
		return at.date.Format("Jan")[:1]
	case t.unit() == 'm':
		return byWidth("1", "01", "Jan", "January")
	default:
		return t.text
	}
}

// elapsed returns the whole hours, minutes or seconds.
func (m moment) elapsed(unit byte) int {
	seconds := m.milliseconds / 1000
	switch unit {
	case 'h':
		return int(seconds / 3600)
	case 'm':
		return int(seconds / 60)
	default:
		return int(seconds)
	}
}
