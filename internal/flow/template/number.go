package template

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

const decimalDigits = "0123456789"

// decimal is a number with every digit that it was written with. Its size is 0.digits times ten to the power of
// point. Reading and comparing one take time in proportion to its text, however large its exponent is.
type decimal struct {
	sign   int    // -1, 0 or 1
	digits string // with no zero at either end
	point  int64
}

// asDecimal reads a number, or a string that holds one, as a cell of a CSV file may.
func asDecimal(value any) (decimal, bool) {
	written := strings.TrimSpace(asText(value))

	sign := 1
	if unsigned, ok := strings.CutPrefix(written, "-"); ok {
		sign = -1
		written = unsigned
	} else {
		written = strings.TrimPrefix(written, "+")
	}

	var exponent int64
	if at := strings.IndexAny(written, "eE"); at >= 0 {
		var err error
		exponent, err = strconv.ParseInt(written[at+1:], 10, 32)
		if err != nil {
			return decimal{}, false
		}
		written = written[:at]
	}

	whole, fraction, _ := strings.Cut(written, ".")
	allDigits := whole + fraction
	if allDigits == "" || strings.TrimLeft(allDigits, decimalDigits) != "" {
		return decimal{}, false
	}

	significant := strings.TrimLeft(allDigits, "0")
	if significant == "" {
		return decimal{}, true
	}
	return decimal{
		sign:   sign,
		digits: strings.TrimRight(significant, "0"),
		point:  int64(len(significant)-len(fraction)) + exponent,
	}, true
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	if d.point != other.point {
		return d.sign * cmp.Compare(d.point, other.point)
	}
	return d.sign * strings.Compare(d.digits, other.digits)
}

func (d decimal) isWhole() bool {
	return d.point >= int64(len(d.digits))
}

// length is the number of digits that it has when written without an exponent.
func (d decimal) length() int64 {
	if d.point < 0 {
		return int64(len(d.digits)) - d.point
	}
	return max(int64(len(d.digits)), d.point)
}

// bigFloat is exact for a whole number, and otherwise has precision to spare. The caller bounds the length.
func (d decimal) bigFloat() *big.Float {
	const bitsPerDigit, spareBits = 4, 64
	precision := uint(bitsPerDigit*d.length() + spareBits)

	written := fmt.Sprintf("0.%se%d", d.digits, d.point)
	exact, _ := new(big.Rat).SetString(written) // it is well formed
	number := new(big.Float).SetPrec(precision).SetRat(exact)
	if d.sign < 0 {
		number.Neg(number)
	}
	return number
}

// float64 returns the number as a float64, and reports whether that keeps all its digits. The caller bounds the
// length.
func (d decimal) float64() (float64, bool) {
	nearest, accuracy := d.bigFloat().Float64()
	if d.isWhole() {
		return nearest, accuracy == big.Exact
	}
	shortest, ok := asDecimal(strconv.FormatFloat(nearest, 'e', -1, 64))
	return nearest, ok && shortest == d
}

// compare orders two values as numbers if both are, so that 1 can be compared with 1.5 or with the "1" of a CSV
// file. Otherwise it orders them as text.
func compare(a, b any) int {
	x, aIsNumber := asDecimal(a)
	y, bIsNumber := asDecimal(b)
	if aIsNumber && bIsNumber {
		return x.compare(y)
	}
	return strings.Compare(asText(a), asText(b))
}
