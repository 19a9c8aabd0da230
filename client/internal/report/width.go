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

// displayWidth returns the width of printable text. A CJK character takes two columns, and a combining accent none.
func displayWidth(text string) int { return terminal.StringWidth(text) }

// widest returns the columns that the widest of names takes, or limit if that is less.
func widest(names []string, limit int) int {
	width := 0
	for _, name := range names {
		width = max(width, displayWidth(Printable(name)))
	}
	return min(width, limit)
}

// Clip makes name printable, and shortens it if it is wider than width.
func Clip(name string, width int) string { return terminal.Truncate(Printable(name), width, "…") }

func clipName(name string) string { return Clip(name, nameWidth) }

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
