package ctyjson

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const (
	precision       = 512
	maxNumberLength = 4096
	maxBinaryExp    = MaxExponent*3322/1000 + 1 // 3.322 bits a digit
)

// ParseNumber reads a decimal number, with optional sign, fraction and exponent,
// at OpenTofu's precision. It refuses infinity and what lies beyond [MaxExponent].
func ParseNumber(text string) (cty.Value, error) {
	if len(text) > maxNumberLength {
		return cty.NilVal, tooLarge("a number is longer than %d characters", maxNumberLength)
	}
	if strings.Trim(text, "0123456789+-.eE") != "" || strings.ContainsAny(text, "pP") {
		return cty.NilVal, invalid("a number is required")
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		// Atoi saturates, so an exponent of any length is caught before it is computed.
		if exp, _ := strconv.Atoi(text[i+1:]); exp > 2*maxNumberLength || exp < -2*maxNumberLength {
			return cty.NilVal, outOfRange()
		}
	}
	f, err := parseFloat(text)
	if err != nil {
		return cty.NilVal, invalid("a number is required")
	}
	if !inRange(f) {
		return cty.NilVal, outOfRange()
	}
	return cty.NumberVal(f), nil
}

func parseFloat(text string) (*big.Float, error) {
	f, _, err := big.ParseFloat(text, 10, precision, big.ToNearestEven)
	return f, err
}

func inRange(f *big.Float) bool {
	exp := f.MantExp(nil)
	return !f.IsInf() && -maxBinaryExp <= exp && exp <= maxBinaryExp
}

func outOfRange() error {
	return tooLarge("a number lies outside 1e-%d to 1e%d", MaxExponent, MaxExponent)
}

// appendNumber writes the plain decimal that [ParseNumber] reads back as an equal value.
func appendNumber(b []byte, f *big.Float) ([]byte, error) {
	switch {
	case f.IsInf():
		return b, invalid("infinity cannot be written as JSON")
	case !inRange(f):
		return b, outOfRange()
	case f.Sign() == 0: // a set tells 0 from -0
		return f.Append(b, 'f', 0), nil
	case f.IsInt() && f.MantExp(nil) <= precision:
		i, _ := f.Int(nil)
		return i.Append(b, 10), nil
	case f.IsInt() || f.Prec() > precision:
		f = new(big.Float).SetPrec(precision).Set(f)
	}
	if f.Prec() < precision {
		return f.Append(b, 'f', -1), nil
	}
	// Most numbers were typed with few digits, which strconv finds far sooner than math/big.
	short, _ := f.Float64()
	if text := strconv.FormatFloat(short, 'f', -1, 64); readsAs(text, f) {
		return append(b, text...), nil
	}
	if text := f.Text('f', -1); readsAs(text, f) {
		return append(b, text...), nil
	}
	// At a power of two, math/big's shortest form can be that of the number below.
	return f.Append(b, 'f', max(0, int(f.MinPrec())-f.MantExp(nil))), nil
}

func readsAs(text string, f *big.Float) bool {
	g, err := parseFloat(text)
	return err == nil && g.Cmp(f) == 0
}
