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
	f.Fuzz(func(t *testing.T, written string, kind uint8) {
		r := Request{Zone: "Europe/Berlin"}
		*[]*string{&r.Cron, &r.Every, &r.In, &r.At}[kind%4] = written
		w, err := r.Parse(now)
		if err != nil {
			return
		}
		if first := w.Next(now); !first.After(now) || !w.Next(first).IsZero() && !w.Next(first).After(first) {
			t.Errorf("%s gives %s, then %s", w, first, w.Next(first))
		}
	})
}
