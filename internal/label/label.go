// Package label says when two labels are one class, and in which order classes
// stand. The reader of files, the server, the CLI and the pictures all ask it.
package label

import (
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
