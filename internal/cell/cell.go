// Package cell says what the cells of a table mean: which are gaps, dates and words, and what kind of column they
// make. The reader of files and the server both ask it, so every client gets the same features.
package cell

import (
	"strings"

	"github.com/perceptron/perceptron/internal/label"
)

// Kind is what a column is taken for. Its values are those of ColumnKind in the API.
type Kind int32

// The kinds. The last two are left out of a model.
const (
	AnyKind Kind = iota
	Numbers
	Categories
	Words
	Times
	IDs
	Empty
)

func (k Kind) String() string {
	return [...]string{"any", "numbers", "categories", "words", "times", "ids", "empty"}[k]
}

// IsGap reports whether text stands for no value, in a column of any kind.
func IsGap(text string) bool {
	if len(text) > 4 {
		return false
	}
	if text != "" && !strings.ContainsRune("?nN#<-", rune(text[0])) {
		return false
	}
	switch strings.ToLower(text) {
	case "", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null":
		return true
	}
	return false
}

// IsGapAmongValues is like IsGap, for a column of numbers or times. In others, a dash or None may be a category.
func IsGapAmongValues(text string) bool {
	switch text {
	case "-", "--", "–", "—", ".", "..", "None", "none", "NONE", "nil", `\N`, "NaT", "n.a.", "N.A.",
		"missing", "Missing", "MISSING", "0000-00-00", "0000-00-00 00:00:00":
		return true
	}
	return IsGap(text)
}

// Truth reads the True and False that pandas and R write.
func Truth(text string) (float64, bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}

// Number reads a plain number, or a truth value.
func Number(text string) (float64, bool) {
	if v, ok := Truth(text); ok {
		return v, true
	}
	return label.Number(text)
}
