package schedule

import (
	"time"
	_ "time/tzdata" // A container may have no zone files.

	"github.com/robfig/cron/v3"
)

// When is a schedule: a cron expression, an interval or one time.
type When struct {
	Cron  string `json:"cron,omitempty"`
	Every string `json:"every,omitempty"`
	// At is the one time or, with Every, the time from which intervals count.
	At   time.Time `json:"at,omitzero"`
	Zone string    `json:"tz"`
}

// String describes the schedule, and ends with its time zone.
func (w When) String() string {
	switch {
	case w.Cron != "":
		return w.Cron + " " + w.Zone
	case w.Every != "":
		return "every " + w.Every + " " + w.Zone
	default:
		return "at " + w.At.In(w.Location()).Format(time.DateTime) + " " + w.Zone
	}
}

// Location returns the schedule's time zone, or UTC if that is unknown.
func (w When) Location() *time.Location {
	zone, err := time.LoadLocation(w.Zone)
	if err != nil {
		return time.UTC
	}
	return zone
}

// Next returns the first slot after t, or the zero time if there is none.
func (w When) Next(t time.Time) time.Time {
	return w.timetable().next(t)
}

// timetable is a [When] that has been parsed, so that it can give many slots cheaply.
type timetable struct {
	zone     *time.Location
	at       time.Time
	interval time.Duration      // It is 0 unless the schedule is an interval.
	spec     *cron.SpecSchedule // It is nil unless the schedule is a cron expression.
}

func (w When) timetable() timetable {
	// The fields that are not in use are empty, and so do not parse.
	interval, _ := ParseSpan(w.Every)
	spec, _ := parseCron(w.Cron)
	return timetable{
		zone:     w.Location(),
		at:       w.At,
		interval: interval,
		spec:     spec,
	}
}

// next returns the first slot after a time, or the zero time if there is none.
func (t timetable) next(after time.Time) time.Time {
	after = after.In(t.zone)
	switch {
	case t.interval > 0:
		intervalsPassed := max(after.Sub(t.at), 0) / t.interval
		return t.at.Add((intervalsPassed + 1) * t.interval).In(t.zone)
	case t.spec != nil && runsEveryHour(t.spec):
		// Such a schedule goes by the time that has passed, so an hour that repeats has its runs again.
		return t.spec.Next(after)
	case t.spec != nil:
		return t.nextOnWallClock(after)
	case t.at.After(after):
		return t.at.In(t.zone)
	default:
		return time.Time{}
	}
}

// nextOnWallClock follows the cron expression by what the clocks show, so that a change of the clocks neither
// drops a slot nor repeats one.
func (t timetable) nextOnWallClock(after time.Time) time.Time {
	wall := toWallClock(after)
	for {
		wall = t.spec.Next(wall)
		if wall.IsZero() {
			return time.Time{}
		}
		if slot := fromWallClock(wall, t.zone); slot.After(after) {
			return slot
		}
	}
}

// toWallClock returns what the clocks show at t, as a time in UTC, where clocks never change.
func toWallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// fromWallClock returns the first moment at which a zone's clocks show wall or later. In an hour that repeats,
// that is the first pass through it. For an hour that is skipped, it is the end of that hour.
func fromWallClock(wall time.Time, zone *time.Location) time.Time {
	// Start from a moment that is too early in any zone, and go forward one change of the clocks at a time.
	from := wall.Add(-24 * time.Hour).In(zone)
	for {
		remaining := max(wall.Sub(toWallClock(from)), 0)
		moment := from.Add(remaining)

		// The next change is zero if none is to come. On the last day of a leap year, Go names one that is past.
		_, nextChange := from.ZoneBounds()
		changeIsAhead := nextChange.After(from)
		if !changeIsAhead || moment.Before(nextChange) {
			return moment
		}
		from = nextChange
	}
}
