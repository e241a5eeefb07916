package template

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// numbersJSON has each kind of number. Those in quotes are as the cells of a CSV file arrive.
const numbersJSON = `{
	"price": 1.50,
	"count": 3,
	"round": 2.0,
	"thousand": 1e3,
	"negative": -255,
	"big": 123456789012345678901234567890,
	"long": 0.12345678901234567890123456789,
	"huge": 1e999999999,
	"tiny": 1e-999999999,
	"cell": " 1.5 ",
	"padded": "007",
	"word": "n/a",
	"blank": "",
	"shout": "100%!d(x)",
	"yes": true,
	"null": null,
	"list": [1, 2.50, "a"],
	"object": {"k": 1}
}`

func TestPrintf(t *testing.T) {
	for call, want := range map[string]string{
		`"%.2f" .price`:                         "1.50",
		`"%.2f" .count`:                         "3.00",
		`"%.2f" .cell`:                          "1.50",
		`"%.2f" 2`:                              "2.00",
		`"%5.1f|%-6.1f|" .price .price`:         "  1.5|1.5   |",
		`"%+08.2f" .negative`:                   "-0255.00",
		`"%e %G" .price .thousand`:              "1.500000e+00 1000",
		`"%d %d %d" .round .thousand .padded`:   "2 1000 7",
		`"%x %#X %o" .negative 255.0 "8"`:       "-ff 0XFF 10",
		`"%b %c %U" .count "65" 65`:             "11 A U+0041",
		`"%x" .word`:                            "6e2f61",
		`"%d" .big`:                             "123456789012345678901234567890",
		`"%x" .big`:                             "18ee90ff6c373e0ee4e3f0ad2",
		`"%.1f" .big`:                           "123456789012345678901234567890.0",
		`"%.0f" "1e23"`:                         "100000000000000000000000",
		`"%.29f" .long`:                         "0.12345678901234567890123456789",
		`"%g" .long`:                            "0.12345678901234567890123456789",
		`"%d" 18446744073709551615`:             "18446744073709551615",
		`"%s %v %q" .price .price .price`:       `1.50 1.50 "1.50"`,
		`"%s %v %q" .count .count .count`:       `3 3 "3"`,
		`"%s %v %s" .thousand .big .huge`:       "1e3 123456789012345678901234567890 1e999999999",
		`"%s %06v" .padded .negative`:           "007 -00255",
		`"%s %v" .list .object`:                 `[1,2.50,"a"] {"k":1}`,
		`"<%s%v>" .null .null`:                  "<>",
		`"%s %t %t" .yes .yes "false"`:          "true true false",
		`"%*d|%*d|" .count 1 "-3" 1`:            "  1|1  |",
		`"%*.*f" .padded .round .price`:         "   1.50",
		`"%.f" .count`:                          "3",
		`"%[2]s %[1]d %s" .count .word`:         "n/a 3 n/a",
		`"%[3]*.[2]*[1]f" .price 1 5 "ignored"`: "  1.5",
		`"%d%%!" .count`:                        "3%!",
		`"%s" .shout`:                           "100%!d(x)",
	} {
		got, err := fill("{{printf "+call+"}}", numbersJSON)
		if err != nil || got != want {
			t.Errorf("printf %s gives %q, %v; want %q", call, got, err, want)
		}
	}
}

func TestPrintfNamesTheVerbAndTheValueThatDoNotFit(t *testing.T) {
	for call, want := range map[string]string{
		`"%d" .price`:                  `%d needs a whole number, not 1.50`,
		`"%x" .cell`:                   `%x needs a whole number, not " 1.5 "`,
		`"%5.1f" .word`:                `%5.1f needs a number, not "n/a"`,
		`"%f" .blank`:                  `%f needs a number, not ""`,
		`"%f" "NaN"`:                   `%f needs a number, not "NaN"`,
		`"%d" .null`:                   `%d needs a whole number, not null`,
		`"%d" .list`:                   `%d needs a whole number, not [1,2.50,"a"]`,
		`"%e" .yes`:                    `%e needs a number, not true`,
		`"%t" .count`:                  `%t needs true or false, not 3`,
		`"%c" .big`:                    `%c needs the number of a character, not 123456789012345678901234567890`,
		`"%d" .huge`:                   `%d needs a number of at most 10000 digits, not 1e999999999`,
		`"%f" .tiny`:                   `%f needs a number of at most 10000 digits, not 1e-999999999`,
		`"%*d" .price 1`:               `%*d needs a whole number up to 1000000 as its width, not 1.50`,
		`"%99999999999999999999d" 1`:   `as its width, not "99999999999999999999"`,
		`"%.*f" -1 1`:                  `%.*f needs a whole number from 0 to 1000000 as its precision, not -1`,
		`"%z" .count`:                  `%z is not a verb, so it cannot print 3`,
		`"%d %s" .count`:               `%s has no value to print`,
		`"%[2]d" .count`:               `%[2]d has no value to print`,
		`"%[0]d" .count`:               `%[0]d has no value to print`,
		`"%d" .count .word`:            `"%d" has no verb for the value "n/a"`,
		`"100%"`:                       `"100%" ends before its verb; write %% for a percent sign`,
		`"100%!"`:                      `write %% for a percent sign`,
		`(printf "%s" "%[x]d") .count`: `%[ is not a verb`,
	} {
		source := "{{printf " + call + "}}"
		got, err := fill(source, numbersJSON)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("printf %s gives %q, %v; want an error with %q", call, got, err, want)
		}
	}
}

func TestPrintfEnds(t *testing.T) {
	source := `{{printf "` + strings.Repeat("%1000000[1]d", 100_000) + `" 1}}`
	if _, err := fill(source, numbersJSON); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

// A number that Go's own types can hold prints as it does in Go, whether it is JSON or a CSV cell.
func TestPrintfAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 2000 {
		options := "%" + pick("", "+", "-", "0", " ", "#", "+0") + pick("", "3", "12") + pick("", ".0", ".2", ".20")
		integer := random.Int64N(2_000_000) - 1_000_000
		fraction := float64(integer) / 1000

		written := strconv.FormatInt(integer, 10)
		format := options + pick("d", "x", "X", "o", "b")
		want := fmt.Sprintf(format, integer)
		if random.IntN(2) == 0 {
			written = strconv.FormatFloat(fraction, 'f', 3, 64)
			format = options + pick("f", "F", "e", "E", "g", "G")
			want = fmt.Sprintf(format, fraction)
		}

		for _, value := range []string{written, strconv.Quote(written)} {
			got, err := fill(`{{printf "`+format+`" .n}}`, `{"n": `+value+`}`)
			if err != nil || got != want {
				t.Fatalf("%s of %s gives %q, %v; want %q", format, value, got, err, want)
			}
		}
	}
}

// Package fmt reports a mistake in its result, starting with %!. Only a ! in the format may put one there.
func FuzzPrintf(f *testing.F) {
	f.Add("%5.2f %s", "1.5")
	f.Add("%[2]*.[1]*[1]e", "3")
	f.Add("%#x %c", "1e30")
	f.Fuzz(func(t *testing.T, format, cell string) {
		got, err := printf([]any{format, cell, Decode([]byte(cell))})
		mayPrintAMark := strings.ContainsAny(format, "!c") || strings.ContainsAny(cell, `!\`)
		if err == nil && !mayPrintAMark && strings.Contains(got.(string), "%!") {
			t.Errorf("%q of %q gives %q", format, cell, got)
		}
	})
}
