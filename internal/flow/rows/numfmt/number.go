package numfmt

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxDenominatorDigits bounds the search for the nearest fraction.
const maxDenominatorDigits = 4

// isPlaceholder reports whether the token stands for a digit. Of the three kinds, only 0 shows a zero that means
// nothing.
func (t token) isPlaceholder() bool {
	return t.symbol == "0" || t.symbol == "#" || t.symbol == "?"
}

func (t token) isDigit() bool {
	return len(t.symbol) == 1 && t.symbol[0] >= '0' && t.symbol[0] <= '9'
}

func countPlaceholders(tokens []token) int {
	count := 0
	for _, t := range tokens {
		if t.isPlaceholder() {
			count++
		}
	}
	return count
}

func plainText(tokens []token) string {
	var shown strings.Builder
	for _, t := range tokens {
		shown.WriteString(t.text)
	}
	return shown.String()
}

// showNumber shows a value that is not negative.
func (s *section) showNumber(value float64) string {
	if at := s.index("general"); at >= 0 {
		return plainText(s.tokens[:at]) + general(value) + plainText(s.tokens[at+1:])
	}
	if countPlaceholders(s.tokens) == 0 {
		return plainText(s.tokens)
	}
	if at := s.index("e+", "e-"); at >= 0 {
		return showScientific(value, s.tokens[:at], s.tokens[at], s.tokens[at+1:])
	}
	if at := s.index("/"); at > 0 && s.tokens[at-1].isPlaceholder() {
		return showFraction(value, s.tokens[:at], s.tokens[at+1:])
	}
	return showDecimal(value, s.tokens)
}

// showDecimal calculates in decimal, so that 1.005 rounds to 1.01 as it does in a spreadsheet.
func showDecimal(value float64, tokens []token) string {
	amount, _ := new(big.Rat).SetString(scientific(value))
	isGrouped := false
	var shown []token
	for i, t := range tokens {
		if t.symbol == "%" {
			amount.Mul(amount, big.NewRat(100, 1))
		}

		// A comma among placeholders groups thousands, and one after them divides by a thousand.
		isMark := t.symbol == "," && len(shown) > 0 && shown[len(shown)-1].isPlaceholder()
		switch {
		case !isMark:
			shown = append(shown, t)
		case i+1 < len(tokens) && tokens[i+1].isPlaceholder():
			isGrouped = true
		default:
			amount.Quo(amount, big.NewRat(1000, 1))
		}
	}

	wholeTokens, decimalTokens := splitAtPoint(shown)
	whole, decimals, _ := strings.Cut(amount.FloatString(countPlaceholders(decimalTokens)), ".")
	return fillWhole(wholeTokens, whole, isGrouped) + fillDecimals(decimalTokens, decimals)
}

// splitAtPoint leaves the point with the decimals.
func splitAtPoint(tokens []token) (whole, decimals []token) {
	point := slices.IndexFunc(tokens, func(t token) bool { return t.symbol == "." })
	if point < 0 {
		return tokens, nil
	}
	return tokens[:point], tokens[point:]
}

// fillWhole puts digits into placeholders from the right. The first placeholder takes all that are left.
func fillWhole(tokens []token, digits string, isGrouped bool) string {
	digits = strings.TrimLeft(digits, "0")
	first := slices.IndexFunc(tokens, token.isPlaceholder)
	if first < 0 {
		return plainText(tokens) + digits
	}

	shown := ""
	placed := 0
	place := func() {
		if isGrouped && placed > 0 && placed%3 == 0 {
			shown = "," + shown
		}
		placed++
		if placed > len(digits) {
			shown = "0" + shown
		} else {
			shown = string(digits[len(digits)-placed]) + shown
		}
	}
	for i, t := range slices.Backward(tokens) {
		if !t.isPlaceholder() {
			shown = t.text + shown
		} else if placed < len(digits) || t.symbol == "0" {
			place()
		}
		for i == first && placed < len(digits) {
			place()
		}
	}
	return shown
}

// fillDecimals is given a digit for each placeholder.
func fillDecimals(tokens []token, digits string) string {
	significant := len(strings.TrimRight(digits, "0"))
	var shown strings.Builder
	next := 0
	for _, t := range tokens {
		if !t.isPlaceholder() {
			shown.WriteString(t.text)
			continue
		}
		if next < significant || t.symbol == "0" {
			shown.WriteByte(digits[next])
		}
		next++
	}
	return shown.String()
}

// showScientific makes the exponent a multiple of the number of whole digits, as ##0.0E+0 asks.
func showScientific(value float64, mantissa []token, mark token, exponentTokens []token) string {
	whole, decimals := splitAtPoint(mantissa)
	step := max(countPlaceholders(whole), 1)

	// Rounding may carry into the exponent, as when 9.999 becomes 1.00E+01.
	rounded := strconv.FormatFloat(value, 'e', countPlaceholders(decimals)+step-1, 64)
	leading, power, _ := strings.Cut(rounded, "e")
	exponent, _ := strconv.Atoi(power)
	shift := (exponent%step + step) % step
	exponent -= shift
	scaled, _ := strconv.ParseFloat(leading+"e"+strconv.Itoa(shift), 64)

	sign := ""
	if exponent < 0 {
		sign = "-"
	} else if mark.symbol == "e+" {
		sign = "+"
	}
	digits := strconv.Itoa(max(exponent, -exponent))
	return showDecimal(scaled, mantissa) + mark.text[:1] + sign + fillWhole(exponentTokens, digits, false)
}

// showFraction is given the tokens on each side of the slash, in a code such as # ?/? or ?/8.
func showFraction(value float64, before, after []token) string {
	for len(before) > 0 && before[len(before)-1].isPlaceholder() {
		before = before[:len(before)-1]
	}
	end := 0
	for end < len(after) && (after[end].isPlaceholder() || after[end].isDigit()) {
		end++
	}
	suffix := plainText(after[end:])

	denominator, _ := strconv.ParseFloat(plainText(after[:end]), 64)
	if denominator == 0 { // It is made of placeholders.
		denominator = nearestDenominator(value, min(end, maxDenominatorDigits))
	}
	numerator := math.Round(value * denominator)
	if countPlaceholders(before) == 0 {
		return plainText(before) + general(numerator) + "/" + general(denominator) + suffix
	}

	whole := math.Floor(numerator / denominator)
	numerator -= whole * denominator
	if numerator == 0 && whole == 0 {
		return "0" + suffix
	}
	if numerator == 0 {
		return strings.TrimSpace(showDecimal(whole, before)) + suffix
	}
	return showDecimal(whole, before) + general(numerator) + "/" + general(denominator) + suffix
}

// nearestDenominator returns the smallest of so many digits that comes nearest to the value.
func nearestDenominator(value float64, digits int) float64 {
	_, fraction := math.Modf(value)
	miss := func(denominator float64) float64 {
		return math.Abs(fraction - math.Round(fraction*denominator)/denominator)
	}
	best := 1.0
	for denominator := 2.0; denominator < math.Pow10(digits); denominator++ {
		if miss(denominator) < miss(best) {
			best = denominator
		}
	}
	return best
}
