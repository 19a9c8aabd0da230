package feature

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// Binding is an encoder at work on the rows of one set. It is for one goroutine.
type Binding struct {
	*Encoder
	// Reports counts the gaps and the unseen values of each column, in the rows so far.
	Reports []Report
	// Unseen and Filled are the columns of the last row whose category has no indicator, and whose gap has none.
	Unseen, Filled []int32
	// OnHash, if set, is told of the values that are hashed.
	OnHash func(column int, bucket int32, value string)

	set     *Table
	sources []source
	row     linear.Vector
}

// source is the column of the set that an encoding reads.
type source struct {
	*valueReader
	lookup
	// indicators has, for each category or each word of words, 2 more than its indicator; 0 until it is looked up.
	indicators []int32
	words      *wordIndex // nil if the texts have not been split beforehand
}

// Bind finds the encoder's columns in a set: by name if it has names of its own, and otherwise by position.
func (e *Encoder) Bind(set *Table) (*Binding, error) {
	if set.X.Sparse() {
		return nil, fault.Invalid("", "the model was trained on a table, so it takes the same columns, and not sparse rows")
	}
	inputs := &Map{Inputs: e.Inputs()}
	selection, err := inputs.Select(set.Set)
	if err != nil {
		return nil, err
	}
	b := &Binding{Encoder: e, set: set, sources: make([]source, len(e.Columns)), Reports: e.Reports()}
	for j := range set.Features {
		k := j
		if selection.positions != nil {
			k = int(selection.positions[j])
		}
		if k < 0 {
			continue
		}
		own, c, s := &e.Columns[k], cellsOf(set.Set, j), &b.sources[k]
		if c.Kind != cell.AnyKind && c.Kind != own.Kind {
			return nil, fault.Invalid("", "column %s is given as %v, but the model takes it for %v", fault.Quote(c.name), c.Kind, own.Kind)
		}
		if s.valueReader, err = c.values(own.Kind, own.Order); err != nil {
			return nil, err
		}
		if !own.isValue() && own.Buckets == 0 {
			s.lookup = e.lookups[k]()
		}
		if own.Kind == cell.Categories {
			s.indicators = make([]int32, len(c.Text))
		} else if s.words = set.knownWords(j); s.words != nil {
			s.indicators = make([]int32, len(s.words.vocabulary))
		}
	}
	return b, nil
}

// Reports returns one for each column, with nothing counted.
func (e *Encoder) Reports() []Report {
	reports := make([]Report, len(e.Columns))
	for k, c := range e.Columns {
		reports[k] = Report{Name: c.Name, Kind: c.Kind, Features: c.Width()}
	}
	return reports
}

// AddTo adds the binding's counts to reports, which have its columns in order, and perhaps others between them.
func (b *Binding) AddTo(reports []Report) {
	own := b.Reports
	for j := range reports {
		if r := &reports[j]; len(own) > 0 && r.Name == own[0].Name {
			r.Gaps, r.Unseen, own = r.Gaps+own[0].Gaps, r.Unseen+own[0].Unseen, own[1:]
		}
	}
}

// Row returns the features of a row, which are valid until the next call.
func (b *Binding) Row(row int32) (linear.Vector, error) {
	b.row, b.Unseen, b.Filled = b.row.Emptied(), b.Unseen[:0], b.Filled[:0]
	for k := range b.sources {
		e, s := &b.Columns[k], &b.sources[k]
		v, err := s.at(row), error(nil)
		if e.isValue() {
			if v, err = s.value(row); err != nil {
				return b.row, err
			}
		}
		switch {
		case math.IsNaN(v):
			err = b.addGap(k, row)
		case e.Kind == cell.Numbers:
			b.add(b.first[k], v)
		case e.Kind == cell.Times:
			b.add(b.first[k], v-e.Median)
		case e.Kind == cell.Categories:
			b.addCategory(k, v)
		case s.words != nil:
			b.addKnownWords(k, s.words.of[int(v)])
		default:
			b.addWords(k, s.spell(v))
		}
		if err != nil {
			return b.row, err
		}
	}
	return b.row, nil
}

func (b *Binding) add(feature int32, v float64) {
	b.row.Indices, b.row.Values = append(b.row.Indices, feature), append(b.row.Values, v)
}

func (b *Binding) addGap(k int, row int32) error {
	e := &b.Columns[k]
	if math.IsNaN(e.Median) {
		return fault.InvalidRow(int(row), "column %s has a gap, and the model has no median to fill it with", fault.Quote(e.Name))
	}
	if b.Reports[k].Gaps++; e.Kind == cell.Numbers {
		b.add(b.first[k], e.Median)
	}
	if e.Gaps {
		b.add(b.first[k+1]-1, 1)
	} else if e.Kind != cell.Words {
		b.Filled = append(b.Filled, int32(k))
	}
	return nil
}

func (b *Binding) addCategory(k int, v float64) {
	s := &b.sources[k]
	var i int32
	switch {
	case s.Text == nil:
		i = b.category(k, s.spell(v))
	case s.indicators[int(v)] == 0:
		i = b.category(k, s.spell(v))
		s.indicators[int(v)] = i + 2
	default:
		i = s.indicators[int(v)] - 2
	}
	if i >= 0 {
		b.add(b.first[k]+i, 1)
	} else {
		b.Reports[k].Unseen, b.Unseen = b.Reports[k].Unseen+1, append(b.Unseen, int32(k))
	}
}

func (b *Binding) category(k int, text string) int32 {
	if b.Columns[k].Buckets == 0 {
		return b.sources[k].category(text)
	}
	return b.hash(k, label.Key(text))
}

func (b *Binding) hash(k int, value string) int32 {
	bucket := b.Columns[k].Bucket(value)
	if b.OnHash != nil {
		b.OnHash(k, bucket, value)
	}
	return bucket
}

// addKnownWords needs no sort, since the encoding that the words were found for has them in the same order.
func (b *Binding) addKnownWords(k int, words []int32) {
	s := &b.sources[k]
	for _, word := range words {
		if s.indicators[word] == 0 {
			s.indicators[word] = 1
			if i, known := s.exact[s.words.vocabulary[word]]; known {
				s.indicators[word] = i + 2
			}
		}
		if i := s.indicators[word] - 2; i >= 0 {
			b.add(b.first[k]+i, 1)
		}
	}
}

func (b *Binding) addWords(k int, text string) {
	start, exact := len(b.row.Indices), b.sources[k].exact
	for word := range cell.WordsOf(text) {
		if b.Columns[k].Buckets > 0 {
			b.row.Indices = append(b.row.Indices, b.first[k]+b.hash(k, word))
		} else if i, known := exact[word]; known {
			b.row.Indices = append(b.row.Indices, b.first[k]+i)
		}
	}
	slices.Sort(b.row.Indices[start:])
	b.row.Indices = b.row.Indices[:start+len(slices.Compact(b.row.Indices[start:]))]
	for len(b.row.Values) < len(b.row.Indices) {
		b.row.Values = append(b.row.Values, 1)
	}
}

// Sparse reports whether the rows that it makes are.
func (e *Encoder) Sparse() bool {
	return e.Width() > max(32, 3*len(e.Columns)) || e.Names() == nil
}

// Set returns the set with features in the place of its cells.
func (b *Binding) Set(ctx context.Context) (*data.Set, error) {
	x, err := b.matrix(ctx, b.set.Rows)
	if err != nil {
		return nil, err
	}
	return b.set.Encoded(x, b.Names(), b.Hashed()), nil
}

// matrix returns the features of some rising rows of the set, with the others left 0. It may be the set's own matrix.
func (b *Binding) matrix(ctx context.Context, rows []int32) (*linear.Matrix, error) {
	if b.ChangesNothing() {
		return b.set.X, nil
	}
	n, x := b.set.X.Rows(), linear.NewSparseMatrix(b.Width())
	var dense []float64
	if !b.Sparse() {
		if err := b.set.room(8 * float64(n) * float64(b.Width())); err != nil {
			return nil, err
		}
		x = linear.NewMatrix(b.Width(), n)
	}
	x.Reserve(n)
	var pacer pace.Pacer
	for row := range int32(n) {
		v, err := b.row.Emptied(), error(nil)
		if len(rows) > 0 && rows[0] == row {
			v, err = b.Row(row)
			rows = rows[1:]
		}
		if needed := len(x.Values()) + len(v.Values); err == nil && x.Sparse() && needed > cap(x.Values()) {
			// The rows so far tell how many values all will have.
			capacity := 1<<12 + needed + int(min(1.05*float64(needed)*float64(n-int(row))/float64(row+1), 4*float64(needed)*float64(row)))
			if err = b.set.room(12 * float64(capacity)); err == nil {
				x.ReserveValues(capacity)
			}
		}
		if err == nil {
			err = pacer.Step(ctx, 32*len(v.Values))
		}
		switch {
		case err != nil:
			return nil, err
		case x.Sparse():
			x.AppendSparse(v)
		default:
			dense = v.Dense(dense, b.Width())
			x.Append(dense)
		}
	}
	return x, nil
}

// ChangesNothing reports whether the cells are the features already.
func (b *Binding) ChangesNothing() bool {
	for k, s := range b.sources {
		if s.index != k || s.Text != nil || b.set.X.HasGap(k) {
			return false
		}
	}
	return b.Plain() && len(b.sources) == b.set.Features
}
