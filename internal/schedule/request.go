package schedule

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

// WhenSpec is a schedule as it is written. Exactly one of Cron, Every, In and At must be set.
type WhenSpec struct {
	Cron  string
	Every string
	In    string
	At    string
	// Zone is the name of a time zone. By default it is this machine's.
	Zone string
}

// Parse checks a schedule, and turns what is relative to now into a fixed time.
func (r WhenSpec) Parse(now time.Time) (When, error) {
	zoneName := r.Zone
	if zoneName == "" {
		zoneName = localZoneName()
	}
	zone, ok := loadZone(zoneName)
	if !ok {
		return When{}, fmt.Errorf("unknown time zone %q; name one like Europe/Paris or UTC", zoneName)
	}
	if r.formsGiven() != 1 {
		return When{}, errors.New("give exactly one of cron, every, in and at")
	}

	when := When{
		Cron:  strings.TrimSpace(r.Cron),
		Every: r.Every,
		Zone:  zoneName,
	}
	var err error
	switch {
	case r.Cron != "":
		_, err = parseCron(when.Cron)
	case r.Every != "":
		_, err = ParseSpan(r.Every)
		when.At = toMillisecond(now.In(zone))
	case r.In != "":
		when.At, err = parseDelay(r.In, now.In(zone))
	default:
		when.At, err = parseTime(r.At, now.In(zone))
	}
	if err != nil {
		return When{}, err
	}

	if when.Next(now).IsZero() {
		return When{}, errors.New("that time has passed or never comes; give one in the future")
	}
	return when, nil
}

// formsGiven counts how many of Cron, Every, In and At are set.
func (r WhenSpec) formsGiven() int {
	count := 0
	for _, form := range []string{r.Cron, r.Every, r.In, r.At} {
		if form != "" {
			count++
		}
	}
	return count
}

// ParseSpan reads a duration of at least a second, which may be in days.
func ParseSpan(written string) (time.Duration, error) {
	span, err := text.ParseDuration(written)
	if err != nil || span < time.Second {
		return 0, fmt.Errorf("%q is not a span of a second or more; write it like 30s, 15m, 2h or 7d", written)
	}
	return span, nil
}

// parseDelay returns the time that is a written span after now.
func parseDelay(written string, now time.Time) (time.Time, error) {
	span, err := ParseSpan(written)
	if err != nil {
		return time.Time{}, err
	}
	return toMillisecond(now.Add(span)), nil
}

// toMillisecond drops the monotonic reading of t, and whatever is finer than a millisecond.
func toMillisecond(t time.Time) time.Time {
	return t.Round(0).Truncate(time.Millisecond)
}

// parseTime reads a time in the zone of now. A time of day with no date means the next time that it comes.
func parseTime(written string, now time.Time) (time.Time, error) {
	zone := now.Location()
	if exact, err := time.Parse(time.RFC3339, written); err == nil {
		return exact.In(zone), nil
	}

	spaced := strings.Replace(written, "T", " ", 1)
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime, time.DateOnly} {
		if wall, err := time.Parse(layout, spaced); err == nil {
			return fromWallClock(wall, zone), nil
		}
	}

	if clock, err := time.Parse("15:04", written); err == nil {
		daily := When{
			Cron: fmt.Sprintf("%d %d * * *", clock.Minute(), clock.Hour()),
			Zone: zone.String(),
		}
		return daily.Next(now), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 09:30, 2027-01-31 09:30 or 2027-01-31T09:30:00Z",
		written)
}

// loadZone loads a zone by a name that means the same on every machine, which "Local" does not.
func loadZone(name string) (*time.Location, bool) {
	if name == "" || name == "Local" {
		return nil, false
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil
}

// localZoneName returns the name of this machine's zone, from TZ or /etc/localtime, or else "UTC".
func localZoneName() string {
	variable := strings.TrimPrefix(os.Getenv("TZ"), ":")
	link, _ := os.Readlink("/etc/localtime")
	for _, name := range []string{variable, link} {
		if _, rest, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = rest
		}
		if _, ok := loadZone(name); ok {
			return name
		}
	}
	return "UTC"
}
