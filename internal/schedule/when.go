package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/robfig/cron/v3"

	"github.com/bamboo/bamboo/internal/text"
)

// When is a schedule: a cron expression, an interval or one time.
type When struct {
	Cron  string `json:"cron,omitempty"`
	Every string `json:"every,omitempty"`
	// At is the one time or, with Every, the time from which intervals count.
	At   time.Time `json:"at,omitzero"`
	Zone string    `json:"tz"`
}

// Request is a schedule as it is written. It has one of the first four fields.
type Request struct{ Cron, Every, In, At, Zone string }

// Parse checks a schedule, and fixes what is relative to now.
func (r Request) Parse(now time.Time) (w When, err error) {
	w = When{Cron: strings.TrimSpace(r.Cron), Every: r.Every, Zone: r.Zone}
	if w.Zone == "" {
		w.Zone = localZone()
	}
	zone, err := time.LoadLocation(w.Zone)
	if err != nil || w.Zone == "Local" {
		return w, fmt.Errorf("unknown time zone %q; name one like Europe/Paris or UTC", w.Zone)
	}
	var span time.Duration
	switch given := r.Cron + r.Every + r.In + r.At; {
	case given == "" || given != r.Cron && given != r.Every && given != r.In && given != r.At:
		return w, errors.New("give exactly one of cron, every, in and at")
	case r.Cron != "":
		_, err = parseCron(w.Cron)
	case r.At != "":
		w.At, err = parseTime(r.At, now.In(zone))
	default:
		if span, err = ParseSpan(given); r.In == "" {
			span = 0
		}
		w.At = now.Add(span).In(zone).Round(0).Truncate(time.Millisecond)
	}
	if err == nil && w.Next(now).IsZero() {
		err = errors.New("that time has passed or never comes; give one in the future")
	}
	return w, err
}

// ParseSpan reads a duration of at least a second, which may be in days.
func ParseSpan(s string) (time.Duration, error) {
	span, err := text.ParseDuration(s)
	if err != nil || span < time.Second {
		return 0, fmt.Errorf("%q is not a span of a second or more; write it like 30s, 15m, 2h or 7d", s)
	}
	return span, nil
}

func parseTime(s string, now time.Time) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return t.In(now.Location()), nil
	}
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime, time.DateOnly} {
		if wall, err := time.Parse(layout, strings.Replace(s, "T", " ", 1)); err == nil {
			return onClock(wall, now.Location()), nil
		}
	}
	if clock, err := time.Parse("15:04", s); err == nil {
		return When{Cron: fmt.Sprint(clock.Minute(), clock.Hour(), " * * *"), Zone: now.Location().String()}.Next(now), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 09:30, 2027-01-31 09:30 or 2027-01-31T09:30:00Z", s)
}

func parseCron(expression string) (*cron.SpecSchedule, error) {
	if fields := strings.Fields(expression); len(fields) == 5 {
		fields[4] = withSunday(fields[4])
		expression = strings.Join(fields, " ")
	}
	if strings.Contains(expression, "TZ=") || strings.HasPrefix(expression, "@every") {
		return nil, errors.New("give a time zone or an interval on its own, not in the cron expression")
	}
	parsed, err := cron.ParseStandard(expression)
	if err != nil {
		return nil, fmt.Errorf("bad cron expression: %w; write minute, hour, day, month and weekday, like \"30 7 * * 1-5\"", err)
	}
	return parsed.(*cron.SpecSchedule), nil
}

// withSunday rewrites the weekdays that end at 7 or SUN, which the library knows only as the start of the week.
func withSunday(field string) string {
	const names = "SUN MON TUE WED THU FRI SAT"
	parts := strings.Split(field, ",")
	for i, part := range parts {
		m := regexp.MustCompile(`^(?:([0-7]|MON|TUE|WED|THU|FRI|SAT)-)?(?:7|SUN)(?:/([1-7]))?$`).FindStringSubmatch(strings.ToUpper(part))
		if m == nil || m[1] == "" && m[2] != "" {
			continue
		}
		first, err := strconv.Atoi(cmp.Or(m[1], "7"))
		if err != nil {
			first = strings.Index(names, m[1]) / 4
		}
		step, _ := strconv.Atoi(cmp.Or(m[2], "1"))
		var days []string
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
		parts[i] = strings.Join(days, ",")
	}
	return strings.Join(parts, ",")
}

func localZone() string {
	link, _ := os.Readlink("/etc/localtime")
	for _, name := range []string{strings.TrimPrefix(os.Getenv("TZ"), ":"), link} {
		if _, rest, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = rest
		}
		if _, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
			return name
		}
	}
	return "UTC"
}

// Location is the schedule's time zone.
func (w When) Location() *time.Location {
	if zone, err := time.LoadLocation(w.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// Next returns the first slot after t, or the zero time if there is none.
func (w When) Next(t time.Time) time.Time { return w.slots()(t) }

func (w When) slots() func(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	zone := w.Location()
	every, _ := ParseSpan(w.Every)
	spec, _ := parseCron(w.Cron)
	return func(after time.Time) time.Time {
		switch after = after.In(zone); {
		case every > 0:
			return w.At.Add((max(after.Sub(w.At), 0)/every + 1) * every).In(zone)
		case spec == nil && w.At.After(after):
			return w.At.In(zone)
		case spec == nil:
			return time.Time{}
		case spec.Hour&everyHour == everyHour: // it goes by time passed, so an hour that repeats has its runs again
			return spec.Next(after)
		}
		for wall := wallOf(after); ; {
			if wall = spec.Next(wall); wall.IsZero() {
				return wall
			} else if slot := onClock(wall, zone); slot.After(after) {
				return slot
			}
		}
	}
}

// wallOf is what the clock shows at t, as a time in UTC, where clocks never change.
func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// onClock returns the first moment at which a zone's clocks show wall or later: the first pass through
// an hour that repeats, and the end of one that is skipped.
func onClock(wall time.Time, zone *time.Location) time.Time {
	for t := wall.Add(-24 * time.Hour).In(zone); ; {
		_, change := t.ZoneBounds()
		settled := !change.After(t) // no change is to come; or, on the last day of a leap year, Go names one that is past
		if t = t.Add(max(wall.Sub(wallOf(t)), 0)); settled || t.Before(change) {
			return t
		}
		t = change
	}
}

func (w When) String() string {
	switch {
	case w.Cron != "":
		return w.Cron + " " + w.Zone
	case w.Every != "":
		return "every " + w.Every + " " + w.Zone
	}
	return "at " + w.At.In(w.Location()).Format(time.DateTime) + " " + w.Zone
}
