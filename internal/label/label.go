// Package label says when two labels are one class, and in which order classes
// stand. The reader of files, the server, the CLI and the pictures all ask it.
package label

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Case says whether labels that differ only as Yes, yes and "yes." do are one
// class. Its values are those of LabelCase in the API.
type Case int32

// The choices.
const (
	// CaseUnset keeps such labels apart within one data set, but lets a label that
	// is no known class stand for the only one that it resembles.
	CaseUnset Case = iota
	FoldCase
	KeepCase
)

// Key returns a text that two labels share only if they are one class under every
// Case: the same number, or the same letters however their accents are encoded.
func Key(label string) string {
	if name, ok := numberKey(label); ok {
		return name
	}
	return norm.NFC.String(label)
}

// FoldedKey is like [Key], but also overlooks case, the width of letters,
// invisible marks and a final full stop.
func FoldedKey(label string) string {
	if strings.ContainsFunc(label, func(r rune) bool { return r >= utf8.RuneSelf }) {
		label = cases.Fold().String(norm.NFKC.String(strings.Map(dropInvisible, label)))
	}
	return Key(strings.ToLower(strings.TrimSuffix(label, ".")))
}

func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// Key returns the text that the labels of one class share under c.
func (c Case) Key(label string) string {
	if c == FoldCase {
		return FoldedKey(label)
	}
	return Key(label)
}

// Abbreviates reports whether one of two labels is the other with words left out
// at either end, as setosa is Iris-setosa. A denial such as non-spam is another class.
func Abbreviates(a, b string) bool {
	a, b = spacedWords(a), spacedWords(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	return a != b && strings.Contains(b, a) && !denial.MatchString(b)
}

var (
	betweenWords = regexp.MustCompile(`[^\pL\pN]+`)
	denial       = regexp.MustCompile(` (no|non|not) `)
)

// spacedWords returns the words of label in lower case, with one space on each side of each.
func spacedWords(label string) string {
	return betweenWords.ReplaceAllString(" "+FoldedKey(label)+" ", " ")
}
