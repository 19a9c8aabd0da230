package feature

import (
	"cmp"
	"context"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
)

// Report says what a column has become, and what was met in it.
type Report struct {
	Name     string
	Kind     cell.Kind
	Features int
	Gaps     int64
	Merged   int64 // the spellings that were taken for another, which differs only in case
	Unseen   int64 // the cells whose category has no indicator
}

// A Room leases memory, or refuses it.
type Room func(bytes float64) error

// Fit returns the encoder for some rows of a table, and a report for each of its columns. The other rows have a say
// only in how cells are read: as numbers or as text, and with the day or the month first.
func Fit(ctx context.Context, table *Table, rows []int32) (*Encoder, []Report, error) {
	columns, reports, err := fitColumns(ctx, table.Set, func(c cells, e *Encoding, report *Report) error {
		switch e.Kind = c.kind(rows, false); e.Kind {
		case cell.Numbers, cell.Times:
			return e.fitMedian(c, rows)
		case cell.Categories:
			return e.fitCategories(c, rows, report, table.room)
		default:
			return nil
		}
	})
	for j := 0; j < len(columns) && err == nil; j++ {
		if columns[j].Kind == cell.Words { // One such column keeps all the cores busy.
			err = columns[j].fitWords(ctx, table, cellsOf(table.Set, j), rows)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return encoderOf(columns, reports)
}

// FitStream is like Fit for the first rows of an endless stream. It hashes categories and words, and gives every other
// column an indicator for its gaps.
func FitStream(ctx context.Context, first *data.Set) (*Encoder, []Report, error) {
	const mostBuckets = 1 << 20
	buckets, rows := mostBuckets, linear.InOrder(first.X.Rows())
	for (buckets+2)*first.Features > data.MaxSparseFeatures {
		buckets /= 2
	}
	columns, reports, err := fitColumns(ctx, first, func(c cells, e *Encoding, _ *Report) (err error) {
		if e.Kind = c.kind(rows, true); e.Kind == cell.Times {
			// The first time will do for an origin, and does not depend on where the first rows end.
			start := max(0, slices.IndexFunc(rows, func(row int32) bool { return !math.IsNaN(c.at(row)) }))
			err = e.fitMedian(c, rows[start:start+1])
			e.Kind = cell.Times
		}
		if e.Gaps = e.Kind != cell.Words; !e.isValue() {
			e.Buckets = buckets
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return encoderOf(columns, reports)
}

func fitColumns(ctx context.Context, table *data.Set, fit func(cells, *Encoding, *Report) error) ([]Encoding, []Report, error) {
	const leastShared = 1 << 14 // cells
	n, workers := table.Features, 1
	if len(table.X.Values()) >= leastShared {
		workers = pace.Workers(n)
	}
	columns, reports := make([]Encoding, n), make([]Report, n)
	err := pace.Each(ctx, workers, n, func(j int) error {
		columns[j].Name = table.FeatureNames[j]
		return fit(cellsOf(table, j), &columns[j], &reports[j])
	})
	return columns, reports, err
}

// encoderOf leaves out the columns of no use, and completes the reports.
func encoderOf(columns []Encoding, reports []Report) (*Encoder, []Report, error) {
	var kept []Encoding
	width := 0
	for j, e := range columns {
		if reports[j].Name, reports[j].Kind = e.Name, e.Kind; e.Kind < cell.IDs {
			reports[j].Features, width, kept = e.Width(), width+e.Width(), append(kept, e)
		}
	}
	if width == 0 {
		return nil, nil, noFeatures(reports[0])
	} else if width > data.MaxSparseFeatures {
		return nil, nil, fault.TooLarge("", "the columns make %d features; the limit is %d", width, data.MaxSparseFeatures)
	}
	return NewEncoder(kept), reports, nil
}

func noFeatures(first Report) error {
	why := map[cell.Kind]string{
		cell.IDs: "differs in every row, like an id", cell.Words: "has no word that is in two rows", cell.Empty: "is empty",
	}
	err := fault.Invalid("", "no column makes a feature: %s %s", fault.Quote(first.Name), why[first.Kind])
	if first.Kind == cell.Empty {
		return err
	}
	return fault.Advise(err, fault.KindInvalid, "to take its values for categories, use %v", fault.Categorical)
}

// kind returns the column's kind: what the user has said, or else what some rows suggest.
func (c *cells) kind(rows []int32, moreToCome bool) cell.Kind {
	if c.Kind != cell.AnyKind {
		return c.Kind
	} else if c.Text == nil {
		return cell.Numbers
	}
	var mix cell.Mix
	var dates cell.Dates
	var texts cell.Texts
	values, _ := c.count(rows)
	all, filled := values, false
	if len(rows) < c.x.Rows() {
		all, _ = c.count(linear.InOrder(c.x.Rows()))
	}
	for _, v := range all {
		if cell.IsGapAmongValues(v.text) {
			continue
		} else if number, ok := cell.Number(v.text); ok {
			mix.AddNumber(number, v.cells)
		} else {
			mix.AddText(v.text, v.cells)
		}
		dates.Add(v.text, v.cells)
		filled = true
	}
	for _, v := range values {
		texts.Add(v.text, v.cells)
	}
	switch {
	case filled && !mix.IsText():
		return cell.Numbers
	case dates.AreTimes():
		return cell.Times
	case len(values) == 0 && !moreToCome:
		return cell.Empty
	}
	return texts.Kind(moreToCome)
}

func (e *Encoding) fitMedian(c cells, rows []int32) error {
	reader, err := c.values(e.Kind, cell.AnyOrder)
	if err != nil {
		return err
	}
	values := make([]float64, 0, len(rows))
	for _, row := range rows {
		v := c.at(row)
		if c.Text != nil || reader.times != nil {
			if v, err = reader.value(row); err != nil {
				return fault.Advise(err, fault.KindInvalid, "or take the column for categories, with %v", fault.Categorical)
			}
		}
		if !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	if reader.times != nil {
		e.Order = reader.times.Order
	}
	if e.Gaps = len(values) < len(rows); len(values) == 0 {
		e.Kind = cell.Empty
	} else {
		e.Median = median(values)
	}
	return nil
}

// valueBytes is about what a value takes beside its text, in a map and a list.
const valueBytes = 96

func (e *Encoding) fitCategories(c cells, rows []int32, report *Report, room Room) error {
	values, gaps := c.count(rows)
	if err := room(float64(2 * valueBytes * len(values))); err != nil {
		return err
	}
	// The commonest spelling stands for the others, and the first of them on a tie.
	slices.SortStableFunc(values, func(a, b tally) int { return cmp.Compare(b.cells, a.cells) })
	exact, folded, areWords := map[string]bool{}, map[string]bool{}, false
	var merged []string
	for _, v := range values {
		key := label.Key(v.text)
		if exact[key] {
			continue
		}
		exact[key], e.Values = true, append(e.Values, key)
		if fold := cell.Fold(key); folded[fold] {
			areWords = areWords || utf8.RuneCountInString(key) > 2
		} else {
			folded[fold], merged = true, append(merged, key)
		}
	}
	// Male and male are one value, but codes such as Aa and aa may be two.
	if areWords && c.Kind == cell.AnyKind {
		report.Merged, e.Values = int64(len(e.Values)-len(merged)), merged
	}
	e.Values, _ = label.Sort(e.Values, label.KeepCase)
	if e.Gaps = gaps > 0; len(e.Values) == 0 {
		e.Kind = cell.Empty
	}
	return nil
}
