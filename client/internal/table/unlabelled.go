package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/perceptron/perceptron/internal/fault"
)

// unlabelled counts the rows that are left out for want of a label.
type unlabelled struct {
	rows int
	// A label such as NA may stand for North America. These are the first such word, its line, and the rows with one.
	word           string
	line, withWord int
}

func (u *unlabelled) add(text string, line int) {
	u.rows++
	if text == "" || text == "?" || strings.EqualFold(text, "nan") || text[0] == '#' || text[0] == '<' {
		return
	}
	if u.withWord++; u.word == "" {
		u.word, u.line = strings.Clone(text), line
	}
}

func (u *unlabelled) keepHint() string {
	if u.word == "" {
		return ""
	}
	return fmt.Sprintf("; if %s is a class, pass --keep-label '%s'", fault.Quote(u.word), u.word)
}

// mayBeClass reports whether the word is too like the classes of so many rows to pass for a gap: they are words too,
// and it is common or they are all in capitals.
func (u *unlabelled) mayBeClass(classes []string, rows int) bool {
	hasLower := func(class string) bool { return strings.ContainsFunc(class, unicode.IsLower) || len(class) < 2 }
	return u.word != "" && slices.ContainsFunc(classes, isWord) && (10*u.withWord >= rows || !slices.ContainsFunc(classes, hasLower))
}
