package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Printable spells out the characters of text that a terminal would obey.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var english = message.NewPrinter(language.English)

// Commas writes 2729231 as 2,729,231.
func Commas(n int64) string { return english.Sprintf("%d", n) }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Commas(n) + " " + noun
}

// outOf writes "3 of 150 (2%)".
func outOf(part, whole int64) string {
	if part == 0 || part == whole {
		return Commas(part) + " of " + Commas(whole)
	}
	return fmt.Sprintf("%s of %s (%.3g%%)", Commas(part), Commas(whole), 100*float64(part)/float64(whole))
}

// brief writes a number for reading, and precise one that reads back as the same bits.
func brief(v float64) string   { return strconv.FormatFloat(v, 'g', 5, 64) }
func precise(v float64) string { return string(appendFloat(nil, v)) }

// Clip makes a name printable, and no longer than most characters.
func Clip(name string, most int) string {
	runes := []rune(Printable(name))
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}

func briefIfSet(v *float64) string {
	if v == nil {
		return "-"
	}
	return brief(*v)
}

func widest(names []string) int {
	width := 0
	for _, name := range names {
		width = max(width, utf8.RuneCountInString(Printable(name)))
	}
	return width
}
