package table

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/ml/data"
)

// A file is held to the server's limits as it is read, before the memory is taken.
const (
	maxFeatures = data.MaxFeatures
	maxValues   = data.MaxBytes / 8
	maxCells    = 2 * maxFeatures // on a line, used or not
	// A row takes memory beside its values, so very many short ones need a limit of their own.
	maxRows          = 100_000_000
	maxUnpackedBytes = 4 << 30
)

// Table is all the rows of a file.
type Table struct {
	Layout
	Classes []string
	X       [][]float64
	Class   []int32   // for each row, an index into Classes, which is 0 if it is absent; nil without labels
	Groups  []string  // for each row; nil without Options.Group
	Weights []float64 // for each row; nil without a WeightName
	Lines   []int     // for each row, its line in the file
}

// Labels returns the label of each row, or nil.
func (t *Table) Labels() []string {
	if t.Class == nil {
		return nil
	}
	return mapped(t.Class, func(class int32) string { return t.Classes[class] })
}

// Load reads the whole of input, which messages call name.
func Load(name string, input io.Reader, options Options) (*Table, error) {
	r, err := open(name, input, options, maxUnpackedBytes)
	if err != nil {
		return nil, err
	}
	d, isDelimited := r.format.(*delimited)
	if isDelimited {
		d.readAhead = true
		defer d.close()
		d.suspects.markLikelyIDs(d.decimal.mark)
	}
	var store rowStore = &denseRows{}
	if !r.FixedWidth() {
		store = &sparseRows{format: r.format.(*sparse)}
	}
	t, classes := &Table{}, newClasses(options)
	weighted, present := r.Layout().WeightName != "", 0
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		t.Lines = append(t.Lines, row.Line)
		if weighted {
			t.Weights = append(t.Weights, row.Weight)
		}
		if row.Absent {
			t.Class = append(t.Class, 0)
		} else {
			present++
		}
		if row.Label != "" {
			class, err := classes.find(row.Label, row.Line)
			if err != nil {
				return nil, r.lines.wrap(row.Line, err)
			}
			t.Class = append(t.Class, int32(class))
		}
		if options.Group != "" {
			t.Groups = append(t.Groups, strings.Clone(row.Group))
		}
		if features := store.add(row.X); int64(len(t.Lines))*int64(max(features, 1)) > maxValues {
			return nil, r.lines.errorf(row.Line, "%d rows of %d features are past the limit of %d GiB",
				len(t.Lines), features, data.MaxBytes>>30)
		}
		if len(t.Lines) > maxRows {
			return nil, r.lines.errorf(row.Line, "the rows are past the limit of %d million", maxRows/1_000_000)
		}
	}
	var ids []int
	if isDelimited {
		if ids, err = d.leaveOutIDs(d.suspects); err != nil {
			return nil, err
		}
	}
	t.Layout, t.Classes = r.Layout(), classes.names
	switch {
	case len(t.Lines) == 0 && r.dropped > 0:
		return nil, r.lines.errorf(0, "every row has a missing cell, so none is left")
	case len(t.Lines) == 0:
		return nil, r.lines.errorf(0, "there are no rows")
	case present == 0:
		return nil, r.lines.errorf(0, "every row has the weight 0, so none is left")
	case len(t.Features) == 0:
		return nil, r.lines.errorf(0, "there are no features")
	case isDelimited && d.presumedRow == t.Lines[0] && t.onlyFirstLabelIsUnique():
		return nil, r.lines.ambiguousHeader(t.Lines[0], "has a label that no other has")
	}
	t.X = store.rows()
	for i, x := range t.X {
		t.X[i] = without(x, ids)
	}
	return t, nil
}

func (t *Table) onlyFirstLabelIsUnique() bool {
	sizes := make([]int, len(t.Classes))
	for i, class := range t.Class {
		if t.Weights == nil || t.Weights[i] > 0 {
			sizes[class]++
		}
	}
	return (t.Weights == nil || t.Weights[0] > 0) && len(sizes) > 2 && sizes[0] == 1 && !slices.Contains(sizes[1:], 1)
}

// A rowStore gathers rows.
type rowStore interface {
	// add copies in the current row, and returns the number of features so far.
	add(x []float64) int
	rows() [][]float64
}

// denseRows copies rows into blocks, so that growing never moves one.
type denseRows struct {
	x     [][]float64
	block []float64
}

func (d *denseRows) add(x []float64) int {
	const blockValues = 1 << 17
	if cap(d.block)-len(d.block) < len(x) {
		d.block = make([]float64, 0, max(len(x), min(2*cap(d.block), blockValues)))
	}
	d.block = append(d.block, x...)
	d.x = append(d.x, slices.Clip(d.block[len(d.block)-len(x):]))
	return len(x)
}

func (d *denseRows) rows() [][]float64 { return d.x }

// sparseRows keeps pairs until the highest index is known.
type sparseRows struct {
	format  *sparse
	indices []int32
	values  []float64
	ends    []int
}

func (s *sparseRows) add([]float64) int {
	for _, index := range s.format.pairs {
		s.indices, s.values = append(s.indices, int32(index)), append(s.values, s.format.values[index])
	}
	s.ends = append(s.ends, len(s.indices))
	return s.format.highest - s.format.lowest + 1
}

func (s *sparseRows) rows() [][]float64 {
	indices := s.format.indices()
	position := make([]int, s.format.highest+1)
	for j, index := range indices {
		position[index] = j
	}
	x := slices.Collect(slices.Chunk(make([]float64, len(s.ends)*len(indices)), len(indices)))
	start := 0
	for i, end := range s.ends {
		for k := start; k < end; k++ {
			x[i][position[s.indices[k]]] = s.values[k]
		}
		start = end
	}
	return x
}
