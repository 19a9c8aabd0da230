package table

import (
	"slices"

	"github.com/perceptron/perceptron/internal/cell"
)

// Rows is some rows of a file, in the form in which they are sent.
type Rows struct {
	// Width is the number of features. It is 0 for sparse rows that may list any.
	Width int
	// Values is the rows one after another. A sparse row i lists Values[Starts[i]:Starts[i+1]], for the
	// features at the same places of Positions.
	Values []float64
	// Columns is nil for LIBSVM. In the other formats a value of NaN is a gap.
	Columns   []Column
	Positions []int32
	Starts    []int64   // nil for dense rows
	Weights   []float64 // for each row; nil without a Layout.WeightName
	Lines     []int     // for each row, its line in the file
}

// Column describes a feature of a table.
type Column struct {
	Name string
	Kind cell.Kind // that the user or the file has given it
	// IsText says that its values are indices into Text.
	IsText bool
	Text   []string
	Gaps   bool // it has some, or its model has an indicator for them
}

// Slice returns the rows from first up to but not including end. They share r's memory.
func (r *Rows) Slice(first, end int) Rows {
	part := Rows{Width: r.Width, Columns: r.Columns, Lines: r.Lines[first:end]}
	if r.Weights != nil {
		part.Weights = r.Weights[first:end]
	}
	if r.Starts == nil {
		part.Values = r.Values[first*r.Width : end*r.Width]
		return part
	}
	from, to := r.Starts[first]-r.Starts[0], r.Starts[end]-r.Starts[0]
	part.Starts, part.Values, part.Positions = r.Starts[first:end+1], r.Values[from:to], r.Positions[from:to]
	return part
}

// Column returns a copy of the values of a feature of dense rows.
func (r *Rows) Column(k int) (values []float64) {
	for row := range slices.Chunk(r.Values, r.Width) {
		values = append(values, row[k])
	}
	return values
}

// Dense returns a copy of each row, with all its features. For sparse rows that takes memory in the width.
func (r *Rows) Dense() [][]float64 {
	if r.Starts == nil {
		return slices.Collect(slices.Chunk(slices.Clone(r.Values), r.Width))
	}
	x := slices.Collect(slices.Chunk(make([]float64, len(r.Lines)*r.Width), r.Width))
	for i := range x {
		row := r.Slice(i, i+1)
		for k, position := range row.Positions {
			x[i][position] = row.Values[k]
		}
	}
	return x
}

// rowPile gathers Rows.
type rowPile struct {
	sparse, weighted bool
	values, weights  pile[float64]
	positions        pile[int32]
	starts           pile[int64]
	lines            pile[int]
}

func newRowPile(layout Layout) *rowPile {
	p := &rowPile{sparse: layout.Sparse, weighted: layout.WeightName != ""}
	if p.sparse {
		p.starts.add(0)
	}
	return p
}

// clear removes the rows, once they have been joined, and keeps their memory.
func (p *rowPile) clear() {
	p.values.truncate(0)
	p.weights.truncate(0)
	p.positions.truncate(0)
	p.starts.truncate(min(1, p.starts.size))
	p.lines.truncate(0)
}

func (p *rowPile) add(row *Row) {
	p.lines.add(row.Line)
	p.values.add(row.X...)
	if p.weighted {
		p.weights.add(row.Weight)
	}
	if p.sparse {
		p.positions.add(row.Positions...)
		p.starts.add(int64(p.values.size))
	}
}

// bytes returns the memory of the features.
func (p *rowPile) bytes() int64 { return 8*int64(p.values.size) + 4*int64(p.positions.size) }

// reserve makes room for so many rows and values in all.
func (p *rowPile) reserve(rows, values int) {
	p.lines.reserve(rows)
	p.values.reserve(values)
	if p.weighted {
		p.weights.reserve(rows)
	}
	if p.sparse {
		p.positions.reserve(values)
		p.starts.reserve(rows + 1)
	}
}

func (p *rowPile) join(width int) Rows {
	return Rows{
		Width: width, Values: p.values.join(), Positions: p.positions.join(), Starts: p.starts.join(),
		Weights: p.weights.join(), Lines: p.lines.join(),
	}
}
