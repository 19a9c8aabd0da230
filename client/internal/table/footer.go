package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// footer passes over the totals and notes below a table. Only the end of the file tells them from rows, so it holds
// them back until that or another row comes.
type footer struct {
	source func() (record, error)
	width  int
	// predicting is set if every row needs an answer at once, so that only a line too short to be one can be a note.
	predicting bool
	totalIsRow bool // one has stood among the rows, as a category may
	held       []record
	failure    error // that follows the records which are held
	skipped    []record
}

func isTotal(cell string) bool {
	cell = strings.TrimSuffix(cell, ":")
	for _, word := range [...]string{"total", "totals", "grand total", "sum"} {
		if len(cell) == len(word) && strings.EqualFold(cell, word) {
			return true
		}
	}
	return false
}

func (r record) firstFilled() string { return r.cell(max(0, slices.IndexFunc(r.cells, isFilled))) }

// mayHave reports whether r is a total, or a phrase on its own.
func (f *footer) mayHave(r record) bool {
	first := r.firstFilled()
	if f.predicting && len(r.cells) >= f.width {
		return false
	} else if isTotal(first) {
		return !f.totalIsRow && r.count(isWord) == 1
	}
	return r.count(isFilled) == 1 && strings.Contains(first, " ") && isWord(first)
}

// trim returns the rows of a sample without those at its end that may be the footer.
func (f *footer) trim(rows []record) []record {
	for len(rows) > 1 && f.mayHave(rows[len(rows)-1]) {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// isHolding reports whether next must be called before any further line is read. f may be nil.
func (f *footer) isHolding() bool { return f != nil && (len(f.held) > 0 || f.failure != nil) }

func (f *footer) next() (record, error) {
	if !f.isHolding() {
		r, err := f.source()
		if err != nil || !f.mayHave(r) {
			return r, err
		}
		f.holdFrom(r)
	}
	if len(f.held) == 0 {
		return record{}, f.failure
	}
	r := f.held[0]
	f.held, f.totalIsRow = f.held[1:], f.totalIsRow || isTotal(r.firstFilled())
	return r, nil
}

// holdFrom reads on from r, up to a record that is surely a row.
func (f *footer) holdFrom(r record) {
	for ; f.failure == nil; r, f.failure = f.source() {
		r.cells = slices.Clone(r.cells)
		if f.held = append(f.held, r); !f.mayHave(r) || len(f.held) > fewLines {
			return
		}
	}
	if errors.Is(f.failure, io.EOF) {
		f.held, f.skipped = nil, f.held
	}
}

// notes takes a footer that may be nil.
func (f *footer) notes() []string {
	if f == nil || f.skipped == nil {
		return nil
	}
	return []string{fmt.Sprintf("skipped %s of totals or notes at the end, from %s on line %d",
		plural(len(f.skipped), "line"), fault.Quote(f.skipped[0].firstFilled()), f.skipped[0].line)}
}
