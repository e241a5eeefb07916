package rows

import (
	"strings"
	"testing"
)

func TestOnlyWhatCouldBeCalculatedGetsAnApostrophe(t *testing.T) {
	numbers := []string{"-5", "-.5", "-5%", "-1,234.57 €", "-1 234,57\u00a0€", "-$3.00", "-1e-07", "-1.23E+03"}
	others := []string{"-", "-2+3", "-1-1", "-e1", "-$A$1", "-1e1+A1", "-5%A1", "-5\n=1", "+33 1", "=1", "@a"}
	for prefix, fields := range map[string][]string{"": numbers, "'": others} {
		for _, field := range fields {
			if got := strings.Trim(csvField(Cell{Text: field}), `"`); got != prefix+field {
				t.Errorf("%q is written as %q, want %q", field, got, prefix+field)
			}
		}
	}
}
