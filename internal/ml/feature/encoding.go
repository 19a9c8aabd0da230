package feature

import (
	"hash/fnv"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
)

// Encoding is how one column of a table becomes features. A number or a time makes one. Categories and words make an
// indicator for each of Values, or for each bucket. The indicator of a gap comes last.
type Encoding struct {
	Name string
	Kind cell.Kind
	// Median fills a gap among numbers; if it is NaN, a gap is refused. A time is in days from it.
	Median float64
	Order  cell.DateOrder
	Gaps   bool // have an indicator
	Values []string
	// Buckets, unless it is 0, is how many indicators values are hashed into. Values then only names some of them.
	Buckets int
}

// Width returns the number of features that the column makes.
func (e *Encoding) Width() int {
	width := 1
	if !e.isValue() {
		width = len(e.Values)
	}
	if e.Buckets > 0 {
		width = e.Buckets
	}
	if e.Gaps {
		width++
	}
	return width
}

func (e *Encoding) isValue() bool { return e.Kind == cell.Numbers || e.Kind == cell.Times }

// featureName returns that of the column's i-th feature, unless the values are hashed.
func (e *Encoding) featureName(i int) string {
	switch {
	case e.Gaps && i == e.Width()-1:
		return e.Name + "=(missing)"
	case e.isValue():
		return e.Name
	case e.Kind == cell.Words:
		return e.Name + ":" + e.Values[i]
	}
	return e.Name + "=" + e.Values[i]
}

// Bucket returns the indicator of a word, or of a category's key, among hashed ones. Saved models depend on this, so
// it must not change.
func (e *Encoding) Bucket(value string) int32 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(value)) // A hash takes any bytes.
	sum := h.Sum64()
	return int32((sum ^ sum>>32) % uint64(e.Buckets))
}

// Encoder turns the cells of a table into features, column after column. Any number of goroutines may share it.
type Encoder struct {
	Columns []Encoding
	first   []int32 // each column's first feature, and then the width
	lookups []func() lookup
}

// lookup finds a column's indicators by their values.
type lookup struct {
	exact  map[string]int32
	folded map[string]int32 // of categories; -1 where two fold alike
}

// NewEncoder returns the encoder of some columns, whose widths the caller has checked.
func NewEncoder(columns []Encoding) *Encoder {
	e := &Encoder{Columns: columns, first: make([]int32, len(columns)+1), lookups: make([]func() lookup, len(columns))}
	for j := range columns {
		e.first[j+1] = e.first[j] + int32(columns[j].Width())
		if !columns[j].isValue() {
			e.lookups[j] = sync.OnceValue(columns[j].newLookup)
		}
	}
	return e
}

// NumberEncoder returns the encoder of a model that was not trained on a table. It has no medians to fill gaps with.
func NumberEncoder(names []string) *Encoder {
	columns := make([]Encoding, len(names))
	for j, name := range names {
		columns[j] = Encoding{Name: name, Kind: cell.Numbers, Median: math.NaN()}
	}
	return NewEncoder(columns)
}

func (e *Encoding) newLookup() lookup {
	l := lookup{make(map[string]int32, len(e.Values)), map[string]int32{}}
	for i, value := range e.Values {
		if l.exact[value] = int32(i); e.Kind == cell.Words {
			continue
		}
		key := cell.Fold(value)
		if _, shared := l.folded[key]; shared {
			i = -1
		}
		l.folded[key] = int32(i)
	}
	return l
}

// category returns the indicator of a value, or else that of the only one which differs from it in case, or -1.
func (l lookup) category(text string) int32 {
	key := label.Key(text)
	if i, known := l.exact[key]; known {
		return i
	} else if i, known := l.folded[cell.Fold(key)]; known {
		return i
	}
	return -1
}

// Width returns the number of features.
func (e *Encoder) Width() int { return int(e.first[len(e.Columns)]) }

// Inputs returns the names of the columns.
func (e *Encoder) Inputs() []string {
	names := make([]string, len(e.Columns))
	for j, c := range e.Columns {
		names[j] = c.Name
	}
	return names
}

// Plain reports whether the features are just the columns, so that the encoder only fills gaps. That is true of nil.
func (e *Encoder) Plain() bool {
	return e == nil || !slices.ContainsFunc(e.Columns, func(c Encoding) bool { return c.Kind != cell.Numbers || c.Gaps })
}

// Hashed reports whether the values of some column are.
func (e *Encoder) Hashed() bool {
	return e != nil && slices.ContainsFunc(e.Columns, func(c Encoding) bool { return c.Buckets > 0 })
}

// Names returns those of the features, or nil if they are too many or too long, which makes them wide.
func (e *Encoder) Names() (names []string) {
	if e.Width() > data.MaxFeatures || e.Hashed() {
		return nil
	}
	size := 0
	for _, c := range e.Columns {
		for i := range c.Width() {
			names = append(names, c.featureName(i))
			if size += len(names[len(names)-1]); size > data.MaxNameBytes {
				return nil
			}
		}
	}
	return names
}

// locate returns the column that makes a feature, and which of the column's features it is.
func (e *Encoder) locate(feature int32) (column *Encoding, i int) {
	j := sort.Search(len(e.Columns), func(j int) bool { return e.first[j+1] > feature })
	return &e.Columns[j], int(feature - e.first[j])
}

// Values returns the features that are numbers or times.
func (e *Encoder) Values() (features []int32) {
	for k := range e.Columns {
		if e.Columns[k].isValue() {
			features = append(features, e.first[k])
		}
	}
	return features
}

// Indicators returns which of the features that m makes of the encoder's are only ever 0 or 1, or nil if none are.
func (e *Encoder) Indicators(m *Map) []bool {
	if e.Plain() {
		return nil
	}
	indicators := make([]bool, 0, m.Len())
	for j := range len(m.Inputs) + len(m.Indices) {
		feature := int32(j)
		if m.Wide() {
			feature = m.Indices[j]
		}
		column, i := e.locate(feature)
		indicators = append(indicators, i > 0 || !column.isValue())
	}
	for _, p := range m.Products {
		indicators = append(indicators, indicators[p.Monomial] && indicators[p.Input])
	}
	return indicators
}
