package cli

import (
	"testing"
	"time"
)

func TestSince(t *testing.T) {
	now := time.Date(2026, 3, 15, 10, 0, 0, 0, time.FixedZone("", 2*60*60))
	wants := map[string]string{
		"7d":                   "2026-03-08 10:00",
		" 7 Days ago":          "2026-03-08 10:00",
		"1.5d":                 "2026-03-13 22:00",
		"36h":                  "2026-03-13 22:00",
		"1h30m":                "2026-03-15 08:30",
		"2w":                   "2026-03-01 10:00",
		"999999w":              "1733-12-04 10:12",
		"today":                "2026-03-15 00:00",
		"yesterday":            "2026-03-14 00:00",
		"2026-02":              "2026-02-01 00:00",
		"2026-02-03":           "2026-02-03 00:00",
		"2026-02-03 04:05":     "2026-02-03 04:05",
		"2026-02-03T04:05:00Z": "2026-02-03 06:05",
	}
	for written, want := range wants {
		since, err := parseSince(written, now)
		if got := since.In(now.Location()).Format("2006-01-02 15:04"); err != nil || got != want {
			t.Errorf("%q is %s (%v), want %s", written, got, err, want)
		}
	}
	for _, written := range []string{"7", "-7d", "-1h", "d", "2026-02-30", "03/04/2026"} {
		if since, err := parseSince(written, now); err == nil {
			t.Errorf("%q is taken for %s", written, since)
		}
	}
}
