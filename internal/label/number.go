package label

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// minusSigns is what typesetters and word processors put for a minus.
const minusSigns = "\u2212\u2010\u2011\u2012\u2013\u2014\ufe63\uff0d"

func plainMinus(r rune) rune {
	if r >= utf8.RuneSelf && strings.ContainsRune(minusSigns, r) {
		return '-'
	}
	return r
}

// Number returns the finite number that label spells, rounded to a float64.
func Number(label string) (float64, bool) {
	if label == "" || 'A' <= label[0] && label[0] <= 'z' {
		return 0, false // Most labels are words, and this is asked for every row.
	}
	label = strings.Map(plainMinus, label)
	// ParseFloat also takes inf, 0x1p3 and 1_000, which in a label are names.
	if strings.Trim(label, "0123456789+-.eE") != "" {
		return 0, false
	}
	v, err := strconv.ParseFloat(label, 64)
	if err != nil {
		return 0, false
	}
	return v, true
}

// OfNumber returns the label of the number v.
func OfNumber(v float64) string {
	if v == 0 {
		return "0" // and never "-0"
	}
	if size := math.Abs(v); size < 1e-6 || size >= 1e21 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// numberKey gives each number one spelling. A whole number keeps all its digits,
// because from 2^53 on several round to one float64.
func numberKey(label string) (string, bool) {
	v, ok := Number(label)
	if !ok {
		return "", false
	}
	if math.Abs(v) >= 1<<53 {
		exact, ok := new(big.Rat).SetString(strings.Map(plainMinus, label))
		if ok && exact.IsInt() && exact.RatString() != strconv.FormatFloat(v, 'f', -1, 64) {
			return exact.RatString(), true
		}
	}
	return OfNumber(v), true
}

// compareNumbers orders two results of numberKey.
func compareNumbers(a, b string) int {
	x, _ := Number(a)
	y, _ := Number(b)
	if x != y {
		return cmp.Compare(x, y)
	}
	exactA, _ := new(big.Rat).SetString(a)
	exactB, _ := new(big.Rat).SetString(b)
	return exactA.Cmp(exactB)
}
