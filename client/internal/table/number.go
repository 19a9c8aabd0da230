package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Decimal is the mark between a number's whole part and its fraction.
type Decimal byte

// The decimal marks.
const (
	AnyDecimal   Decimal = 0
	DecimalPoint Decimal = '.'
	DecimalComma Decimal = ','
)

func (d Decimal) String() string {
	if d == DecimalComma {
		return "comma"
	}
	return "point"
}

// Numbers with their thousands marked, or their lakhs, for each decimal mark.
var grouped = map[Decimal]*regexp.Regexp{
	DecimalPoint: regexp.MustCompile(`^[-+]?[1-9](\d{0,2}([,'’ \x{a0}\x{202f}]\d{3})+|\d?(,\d\d)+,\d{3})(\.\d*)?$`),
	DecimalComma: regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.'’ \x{a0}\x{202f}]\d{3})+(,\d*)?$`),
}

// parseNumber reads a cell that has the given decimal mark. A number too large
// for a float64 is an infinity.
func parseNumber(cell string, mark Decimal) (float64, bool) {
	if v, ok := parsePlain(cell, mark); ok {
		return v, true
	}
	if unsigned, ok := strings.CutPrefix(cell, "−"); ok { // as typeset
		return parseNumber("-"+unsigned, mark)
	}
	if last, _ := utf8.DecodeLastRuneInString(cell); cell == "" || 'A' <= cell[0] && cell[0] <= 'z' || unicode.IsLetter(last) {
		return 0, false // Most text ends here.
	}
	if share, ok := strings.CutSuffix(cell, "%"); ok && !strings.HasSuffix(share, "%") {
		return parseShare(strings.TrimSpace(share), mark)
	}
	if amount, ok := cutDebit(cell); ok {
		v, ok := parseNumber(amount, mark)
		return -v, ok
	}
	if amount, ok := cutCurrency(cell); ok {
		return parseNumber(amount, mark)
	}
	if !grouped[mark].MatchString(cell) {
		return 0, false
	}
	return parsePlain(strings.Map(func(r rune) rune {
		if r == rune(mark) || r == '-' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, cell), mark)
}

// parseShare reads a number of hundredths. Moving the point rounds once, where a division would round again.
func parseShare(percent string, mark Decimal) (float64, bool) {
	v, ok := parseNumber(percent, mark)
	if !ok || math.IsInf(v, 0) {
		return v, ok
	}
	return parsePlain(strconv.FormatFloat(v, 'f', -1, 64)+"e-2", DecimalPoint)
}

// debit matches a negative amount as accounts write it: (1,234.50), ($5) or 12,50-. Without a fraction or a currency,
// as in (1), (1,2) and 50-, it may be something else.
var debit = pattern(`^(?:\((\p{Sc} ?[\d.,]+|[\d,]+\.[\d,]+)\)|([\d.,]+[.,]\d+)-)$`)

func cutDebit(cell string) (amount string, found bool) {
	if cell[0] != '(' && cell[len(cell)-1] != '-' {
		return "", false
	}
	match := debit().FindStringSubmatch(cell)
	if match == nil {
		return "", false
	}
	return match[1] + match[2], true
}

// cutCurrency takes one sign of a currency from the start or the end of an amount.
func cutCurrency(cell string) (amount string, found bool) {
	isCurrency := func(r rune) bool { return unicode.Is(unicode.Sc, r) }
	at := strings.IndexFunc(cell, isCurrency)
	if at < 0 {
		return "", false
	}
	_, size := utf8.DecodeRuneInString(cell[at:])
	before, after := strings.TrimSpace(cell[:at]), strings.TrimSpace(cell[at+size:])
	return before + after, (before == "" || before == "-" || after == "") && !strings.ContainsFunc(after, isCurrency)
}

// plainBytes keeps out what ParseFloat would also take: 0x1p3, 1_000, inf, nan.
var plainBytes = func() (allowed [256]bool) {
	for _, c := range "0123456789+-eE.," {
		allowed[c] = true
	}
	return allowed
}()

func parsePlain(cell string, mark Decimal) (float64, bool) {
	if cell == "" || !plainBytes[cell[0]] {
		return 0, false
	}
	if v, end, ok := scanNumber([]byte(cell), 0, mark); ok && end == len(cell) {
		return v, true
	}
	for i := range len(cell) {
		if !plainBytes[cell[i]] {
			return 0, false
		}
	}
	if mark == DecimalComma {
		if strings.Contains(cell, ".") {
			return 0, false
		}
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

// anyNumber reads a cell with whichever decimal mark suits it.
func anyNumber(cell string) (float64, bool) {
	if v, ok := parseNumber(cell, DecimalPoint); ok {
		return v, true
	}
	return parseNumber(cell, DecimalComma)
}

func isNumber(cell string) bool {
	_, ok := anyNumber(cell)
	return ok
}

// impliedMark returns the only decimal mark with which cell is a number, or
// AnyDecimal if it is one with both or with neither.
func impliedMark(cell string) Decimal {
	if !strings.ContainsAny(cell, ".,") {
		return AnyDecimal
	}
	_, point := parseNumber(cell, DecimalPoint)
	switch _, comma := parseNumber(cell, DecimalComma); {
	case point == comma:
		return AnyDecimal
	case point:
		return DecimalPoint
	}
	return DecimalComma
}

func isInfinity(cell string) bool {
	word := strings.TrimLeft(cell, "+-")
	return strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
}

// isValue reports whether cell belongs in a column of numbers.
func isValue(cell string) bool {
	_, truth := parseTruth(cell)
	return truth || isNumber(cell) || isInfinity(cell)
}

// isWord reports whether cell is text that no column of numbers would hold.
func isWord(cell string) bool { return !isMissing(cell) && !isValue(cell) }
