package schedule

import (
	"testing"
	"time"
)

// A schedule that is accepted has a slot to come, and its slots move forward.
func FuzzWhen(f *testing.F) {
	f.Add("*/5 2 * * MON", uint8(0))
	f.Add("1d 12h", uint8(1))
	f.Add("90m", uint8(2))
	f.Add("2027-03-28 02:30", uint8(3))
	now := time.Date(2027, 3, 27, 0, 0, 0, 0, time.UTC)

	f.Fuzz(func(t *testing.T, written string, form uint8) {
		request := WhenSpec{Zone: "Europe/Berlin"}
		switch form % 4 {
		case 0:
			request.Cron = written
		case 1:
			request.Every = written
		case 2:
			request.In = written
		case 3:
			request.At = written
		}
		when, err := request.Parse(now)
		if err != nil {
			return
		}

		first := when.Next(now)
		second := when.Next(first)
		movesForward := second.IsZero() || second.After(first)
		if !first.After(now) || !movesForward {
			t.Errorf("%s gives %s, then %s", when, first, second)
		}
	})
}
