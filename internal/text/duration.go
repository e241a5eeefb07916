package text

import (
	"strconv"
	"strings"
	"time"
)

// ParseDuration is [time.ParseDuration], and also takes a whole number of days, like 7d.
func ParseDuration(s string) (time.Duration, error) {
	if number, ok := strings.CutSuffix(s, "d"); ok {
		// Any 16-bit number of days fits in a Duration.
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	return time.ParseDuration(s)
}
