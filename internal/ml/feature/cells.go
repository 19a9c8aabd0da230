package feature

import (
	"cmp"
	"math"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// cells is one column of a set. A set that is no table has only numbers.
type cells struct {
	data.Column
	name  string
	x     *linear.Matrix
	index int
}

func cellsOf(set *data.Set, j int) cells {
	c := cells{name: set.FeatureNames[j], x: set.X, index: j}
	if set.Columns != nil {
		c.Column = set.Columns[j]
	}
	return c
}

func (c *cells) at(row int32) float64 { return c.x.Values()[int(row)*c.x.Features()+c.index] }

// spell returns the text of a cell that is no gap.
func (c *cells) spell(v float64) string {
	if c.Text == nil {
		return label.OfNumber(v)
	}
	return c.Text[int(v)]
}

// tally is a value, and the number of cells that have it.
type tally struct {
	text  string
	cells int
	code  int32 // its index in the column's Text, if that is not nil
}

// count returns the different values in some rows, and the number of gaps.
func (c *cells) count(rows []int32) (values []tally, gaps int) {
	values = make([]tally, 0, min(len(c.Text), len(rows)))
	places, numbers := make([]int32, len(c.Text)), map[float64]int32{} // in values, from 1
	for _, row := range rows {
		v, place := c.at(row), int32(0)
		switch {
		case math.IsNaN(v):
			gaps++
			continue
		case c.Text == nil:
			place = cmp.Or(numbers[v], int32(len(values)+1))
			numbers[v] = place
		default:
			place = cmp.Or(places[int(v)], int32(len(values)+1))
			places[int(v)] = place
		}
		if int(place) > len(values) {
			values = append(values, tally{text: c.spell(v), code: int32(min(v, math.MaxInt32))})
		}
		values[place-1].cells++
	}
	return values, gaps
}

// valueReader reads a column as numbers, or as times in days from 1970.
type valueReader struct {
	cells
	times *cell.TimeReader // nil for numbers
	read  []float64        // the value of each text, or 0 if it has not been read
}

// values returns a reader of the column as a kind. Dates are in the order that the user has said, or that the column
// shows, or else in the order usual.
func (c cells) values(kind cell.Kind, usual cell.DateOrder) (*valueReader, error) {
	r := &valueReader{cells: c}
	if kind == cell.Numbers || kind == cell.Times {
		r.read = make([]float64, len(c.Text))
	}
	if kind != cell.Times {
		return r, nil
	}
	var dates cell.Dates
	for _, text := range c.Text {
		dates.Add(text, 1)
	}
	shown, inDoubt := dates.Order()
	if r.times = (&cell.TimeReader{Order: cmp.Or(c.Order, shown, usual)}); r.times.Order == cell.AnyOrder && inDoubt != "" {
		return nil, fault.Invalid("", "column %s has dates such as %s, and none shows whether the day or the month comes first; "+
			"say which with %v", fault.Quote(c.name), fault.Quote(inDoubt), fault.DateOrder)
	}
	return r, nil
}

// value returns that of a row, or NaN for a gap.
func (r *valueReader) value(row int32) (float64, error) {
	v := r.at(row)
	switch {
	case r.Text == nil && r.times != nil:
		return v / cell.SecondsInDay, nil
	case r.Text == nil || math.IsNaN(v):
		return v, nil
	case r.read[int(v)] != 0:
		return r.read[int(v)], nil
	}
	text := r.Text[int(v)]
	value, ok := r.parse(text)
	switch {
	case cell.IsGapAmongValues(text):
		value = math.NaN()
	case !ok && r.times != nil:
		return 0, fault.InvalidRow(int(row), "column %s is %s, which is not a date like the others; mend it",
			fault.Quote(r.name), fault.Quote(text))
	case !ok:
		return 0, fault.InvalidRow(int(row), "column %s is %s, which is not a number like the others; mend it",
			fault.Quote(r.name), fault.Quote(text))
	}
	r.read[int(v)] = value
	return value, nil
}

func (r *valueReader) parse(text string) (float64, bool) {
	if r.times == nil {
		return cell.Number(text)
	}
	if days, ok := r.times.Days(text); ok || r.times.Order != cell.AnyOrder {
		return days, ok
	}
	return (&cell.TimeReader{Order: cell.DayFirst}).Days(text) // It is the same in both orders, as 1/1/2024 is.
}
