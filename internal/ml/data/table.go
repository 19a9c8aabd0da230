package data

import (
	"math"
	"strings"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Column is a column of a table. A table is a [Set] whose X holds cells, and not yet features: NaN for a gap, and
// otherwise a number, or an index into the column's Text.
type Column struct {
	Kind  cell.Kind      // as the user has said
	Order cell.DateOrder // the same
	Text  []string       // its different values; nil in a column of numbers
}

// tableBuilder is the columns of a [Builder].
type tableBuilder struct {
	index   []map[string]int32 // of each column's Text
	numbers []bool             // whether each has had one
}

// Table makes the set a table of so many columns, before any Reserve. It returns them, for their kinds to be set.
func (b *Builder) Table(columns int) []Column {
	b.set.Columns = make([]Column, columns)
	b.table = tableBuilder{make([]map[string]int32, columns), make([]bool, columns)}
	return b.set.Columns
}

// Intern returns the cell that stands for text in a column, and whether the text is new to it.
func (b *Builder) Intern(column int, text string) (_ float64, isNew bool) {
	if text = strings.TrimSpace(text); cell.IsGap(text) {
		return math.NaN(), false
	}
	c, index := &b.set.Columns[column], &b.table.index[column]
	code, known := (*index)[text]
	if !known {
		if *index == nil {
			*index = map[string]int32{}
		}
		code = int32(len(c.Text))
		(*index)[text], c.Text = code, append(c.Text, text)
	}
	return float64(code), !known
}

// NoteNumbers records that a column has numbers.
func (b *Builder) NoteNumbers(column int) { b.table.numbers[column] = true }

func (b *Builder) checkColumns(names []string) error {
	for j, c := range b.set.Columns {
		if c.Text != nil && b.table.numbers[j] {
			return fault.Invalid("", "the column %s has numbers in one part and text in another; send it all as text",
				fault.Quote(names[j]))
		}
	}
	return nil
}

// Encoded returns the set that has the features x in place of a table's cells. Without names it is wide, and if they
// are hashed it keeps only those that occur.
func (s Set) Encoded(x *linear.Matrix, names []string, hashed bool) *Set {
	if x != s.X {
		s.hash = make([]uint64, x.Rows())
		for row := range s.hash {
			s.hash[row] = HashOf(x.Vector(row))
		}
	}
	s.X, s.Columns, s.Features, s.FeatureNames, s.Named = x, nil, x.Features(), names, names != nil
	if hashed {
		s.keepOccurring()
	} else if names == nil {
		s.Indices = linear.InOrder(s.Features)
	}
	return &s
}
