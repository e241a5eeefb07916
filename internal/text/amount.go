package text

import (
	"fmt"
	"strings"
)

// Size spells a byte count for people: "12 bytes", "1.5 kB", "10 MB".
func Size[N int | int64](n N) string {
	switch {
	case n >= 1e9:
		return withUnit(float64(n)/1e9, "GB")
	case n >= 1e6:
		return withUnit(float64(n)/1e6, "MB")
	case n >= 1e3:
		return withUnit(float64(n)/1e3, "kB")
	default:
		return Count(int(n), "byte")
	}
}

// withUnit spells an amount to one decimal place, which is left out if it is zero.
func withUnit(amount float64, unit string) string {
	number := strings.TrimSuffix(fmt.Sprintf("%.1f", amount), ".0")
	return number + " " + unit
}

// Count spells a number of things: "1 line", "2 lines".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
