package template

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestComparisons(t *testing.T) {
	hundredDigits := strings.Repeat("9", 100)
	for _, condition := range []string{
		`eq .price 1.5`,
		`eq .cell .price`,
		`eq .padded 7`,
		`eq .thousand 1000`,
		`eq "-0.0" 0`,
		`lt .price .count`,
		`lt "9" "10"`,
		`lt .negative "-3"`,
		`gt .tiny 0`,
		`gt .huge .big`,
		`gt .huge "1e999999998"`,
		`eq "18446744073709551615" 18446744073709551615`,
		`eq .long 0.12345678901234567890123456789`,
		`lt "` + hundredDigits + `1" "` + hundredDigits + `2"`,
		`lt "10" "9 lives"`,
		`ne "Inf" "inf"`,
		`ne "1p1" 2`,
		`ne .blank 0`,
	} {
		got, err := fill("{{"+condition+"}}", numbersJSON)
		if err != nil || got != "true" {
			t.Errorf("%s gives %q, %v", condition, got, err)
		}
	}
}

func TestNumbersCompareLikeExactFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	randomNumber := func() (string, *big.Rat) {
		written := fmt.Sprint(
			pick("", "-", "+"),
			pick("0", "1", "10", "012", "120", "9"),
			pick("", ".", ".0", ".2", ".20", ".012"),
			pick("", "e0", "e1", "E+2", "e-1", "e-2"),
		)
		exact, ok := new(big.Rat).SetString(written)
		if !ok {
			t.Fatalf("%q is not a number", written)
		}
		return written, exact
	}
	for range 5000 {
		a, exactA := randomNumber()
		b, exactB := randomNumber()
		if got, want := compare(a, b), exactA.Cmp(exactB); got != want {
			t.Fatalf("%s against %s gives %d, want %d", a, b, got, want)
		}
	}
}
