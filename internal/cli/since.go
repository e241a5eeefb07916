package cli

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/text"
)

func sinceFlag(flags *pflag.FlagSet) *string {
	return flags.String("since", "", "only since `WHEN`: an age like 36h, 7d or 2w, a date like 2026-03-01, or today")
}

// parseSince returns the time that a value of --since stands for. That of an empty one is zero.
func parseSince(written string, now time.Time) (time.Time, error) {
	written = strings.TrimSpace(written)
	word := strings.ToLower(written)
	year, month, day := now.Date()
	switch word {
	case "":
		return time.Time{}, nil
	case "today":
		return time.Date(year, month, day, 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(year, month, day-1, 0, 0, 0, 0, now.Location()), nil
	}

	layouts := []string{
		time.DateOnly, "2006-01", time.RFC3339,
		time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04",
	}
	for _, layout := range layouts {
		if moment, err := time.ParseInLocation(layout, written, now.Location()); err == nil {
			return moment, nil
		}
	}
	if age, ok := parseAge(word); ok {
		return now.Add(-age), nil
	}
	return time.Time{}, fmt.Errorf("--since: %q is neither an age nor a date; write it like 36h, 7d, 2w or %s",
		text.Clip(written, 60), now.Format(time.DateOnly))
}

var agePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(minute|min|hour|day|d|week|w)s?(?: ago)?$`)
})

// parseAge reads a duration such as 1h30m, or a number of one unit, such as 2w or "3 days ago".
func parseAge(written string) (age time.Duration, ok bool) {
	match := agePattern().FindStringSubmatch(written)
	if match == nil {
		age, err := time.ParseDuration(written)
		return age, err == nil && age >= 0
	}

	const day = 24 * time.Hour
	unitByInitial := map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}
	count, _ := strconv.ParseFloat(match[1], 64) // One that is too large comes back infinite.
	nanoseconds := count * float64(unitByInitial[match[2][0]])
	if nanoseconds >= math.MaxInt64 {
		return math.MaxInt64, true
	}
	return time.Duration(nanoseconds), true
}
