package text

import (
	"strconv"
	"strings"
	"time"
)

// ParseDuration is [time.ParseDuration], and also takes a whole number of days, like 7d.
func ParseDuration(s string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(s, "d"), 10, 16); err == nil && strings.HasSuffix(s, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	return time.ParseDuration(s)
}
