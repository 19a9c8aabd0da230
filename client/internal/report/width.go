package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// terminal measures text in columns. It ignores the locale, so that the same run always prints the same bytes.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// columnsOf returns the width of printable text. A CJK character takes two columns, and a combining accent none.
func columnsOf(text string) int { return terminal.StringWidth(text) }

// widest returns the columns that the widest of names takes.
func widest(names []string) int {
	width := 0
	for _, name := range names {
		width = max(width, columnsOf(Printable(name)))
	}
	return width
}

// alignRight pads printable text to so many columns.
func alignRight(text string, columns int) string { return terminal.FillLeft(text, columns) }

// Clip makes a name printable, and no wider than so many columns.
func Clip(name string, columns int) string { return terminal.Truncate(Printable(name), columns, "…") }

// Printable spells out what a terminal would obey, what XML forbids, and bytes that are not UTF-8.
func Printable(text string) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}
