package numfmt

import (
	"math"
	"testing"
)

func TestShow(t *testing.T) {
	const (
		accounting = `_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`
		phone      = `[<=9999999]###-####;(###) ###-####`
		afternoon  = 45296.5678 // 5 January 2024, 13:37:37.92
	)
	for _, test := range []struct {
		code  string
		value float64
		want  string
	}{
		{"General", -1234.5, "-1234.5"},
		{"General", 1.5e-12, "1.5E-12"},
		{"@", 42, "42"},
		{`General" kg"`, 2.5, "2.5 kg"},
		{"0", 2.5, "3"},
		{"0.00", 1.005, "1.01"},
		{"0.00", -0.001, "0.00"},
		{"0.0#", 3, "3.0"},
		{".00", 0.256, ".26"},
		{"#,##0", 1234567.891, "1,234,568"},
		{"00000", 501, "00501"},
		{"000-00-0000", 1234567, "001-23-4567"},
		{"0.0%", 0.256, "25.6%"},
		{`0.0,,"M"`, 1234567, "1.2M"},
		{`0 "days"`, 3, "3 days"},
		{`#,##0.00\ [$€-407]`, -1234.5, "-1,234.50 €"},
		{`#,##0;[Red](#,##0)`, -1200, "(1,200)"},
		{accounting, 1234.5, "$1,234.50"},
		{accounting, -1234.5, "$(1,234.50)"},
		{accounting, 0, "$-"},
		{phone, 5551234, "555-1234"},
		{phone, 2025551234, "(202) 555-1234"},
		{"0.00E+00", 9.999, "1.00E+01"},
		{"0.00E+00", 0.00012, "1.20E-04"},
		{"##0.0E+0", 12345, "12.3E+3"},
		{"# ?/?", 1.25, "1 1/4"},
		{"# ??/??", 0.3125, "5/16"},
		{"?/8", 1.25, "10/8"},
		{"0;;", -1, ""},

		{"dd/mm/yyyy", afternoon, "05/01/2024"},
		{"DD.MM.YY HH:MM", afternoon, "05.01.24 13:37"},
		{"d/mmm/yy h:mm AM/PM", afternoon, "5/Jan/24 1:37 PM"},
		{`[$-409]dddd\,\ mmmm\ d;@`, afternoon, "Friday, January 5"},
		{`yyyy"年"m"月"d"日"`, afternoon, "2024年1月5日"},
		{"mm:ss", afternoon, "37:38"},
		{"hh:mm:ss.00", afternoon, "13:37:37.92"},
		{"h:mm", 0.9999999, "0:00"},
		{"[h]:mm", 1.5, "36:00"},
		{"yyyy-mm-dd", 1, "1900-01-01"},
		{"yyyy-mm-dd", 61, "1900-03-01"},
		{"yyyy-mm-dd", -5, "-5"},
	} {
		if got := Parse(test.code).Show(test.value); got != test.want {
			t.Errorf("%v as %s is %q, want %q", test.value, test.code, got, test.want)
		}
	}
}

func FuzzShow(f *testing.F) {
	f.Add(`[>1]#,##0.0,"k";# ?/?;0.0E+0`, 12.5)
	f.Add(`[h]:mm:ss.00 d mmm`, 45296.5)
	f.Fuzz(func(t *testing.T, code string, value float64) {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return
		}
		if shown := Parse(code).Show(value); len(shown) > 10_000 {
			t.Errorf("%v as %s has %d bytes", value, code, len(shown))
		}
	})
}
