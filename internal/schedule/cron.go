package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

// lastSunday is the number of Sunday at the end of the week. At the start of the week it is 0.
const lastSunday = 7

// parseCron reads a cron expression of five fields, or a name like @daily.
func parseCron(expression string) (*cron.SpecSchedule, error) {
	const (
		fieldCount   = 5
		weekdayField = 4
	)
	if fields := strings.Fields(expression); len(fields) == fieldCount {
		fields[weekdayField] = rewriteLastSunday(fields[weekdayField])
		expression = strings.Join(fields, " ")
	}
	if strings.Contains(expression, "TZ=") || strings.HasPrefix(expression, "@every") {
		return nil, errors.New("give a time zone or an interval on its own, not in the cron expression")
	}

	parsed, err := cron.ParseStandard(expression)
	if err != nil {
		const advice = `write minute, hour, day, month and weekday, like "30 7 * * 1-5"`
		return nil, fmt.Errorf("bad cron expression: %w; %s", err, advice)
	}
	return parsed.(*cron.SpecSchedule), nil // Only @every gives another type.
}

// runsEveryHour reports whether the hour field of an expression takes in the whole day.
func runsEveryHour(spec *cron.SpecSchedule) bool {
	const allHours = 1<<24 - 1 // The field has a bit for each hour.
	return spec.Hour&allHours == allHours
}

// rewriteLastSunday turns each range of weekdays that ends at 7 or SUN into a list of days, because the
// library knows Sunday only as the start of the week.
func rewriteLastSunday(field string) string {
	endsOnSunday := regexp.MustCompile(`^(?:([0-7]|MON|TUE|WED|THU|FRI|SAT)-)?(?:7|SUN)(?:/([1-7]))?$`)
	parts := strings.Split(field, ",")
	for i, part := range parts {
		match := endsOnSunday.FindStringSubmatch(strings.ToUpper(part))
		if match == nil {
			continue
		}
		first, step := match[1], match[2]
		switch {
		case first != "":
			parts[i] = daysThroughSunday(first, step)
		case step == "":
			parts[i] = "0"
		default:
			// As in SUN/2, Sunday starts the range rather than ending it.
		}
	}
	return strings.Join(parts, ",")
}

// daysThroughSunday lists the days from first to the end of the week, as the library numbers them. First is a
// digit or a name, and step is a digit or empty.
func daysThroughSunday(first, step string) string {
	start, err := strconv.Atoi(first)
	if err != nil {
		start = slices.Index([]string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}, first)
	}
	stride, err := strconv.Atoi(step)
	if err != nil {
		stride = 1
	}

	var days []string
	for day := start; day <= lastSunday; day += stride {
		days = append(days, strconv.Itoa(day%lastSunday))
	}
	return strings.Join(days, ",")
}
