package feature

import (
	"cmp"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Running is the statistics of the rows of a stream so far.
type Running struct {
	Rows          int64
	Mean, Squares []float64 // the second sums the squared distances from the first
}

// NewRunningScaler returns a scaler that has seen no row, and so changes nothing.
func NewRunningScaler(features int) *Scaler {
	ones := slices.Repeat([]float64{1}, features)
	zeros := func() []float64 { return make([]float64, features) }
	return &Scaler{Unit: ones, Centre: zeros(), Spread: slices.Clone(ones), Running: &Running{Mean: zeros(), Squares: zeros()}}
}

// Clone returns a scaler that stays as it is while s follows its stream. s may be nil.
func (s *Scaler) Clone() *Scaler {
	if s == nil || s.Running == nil {
		return s
	}
	r := s.Running
	return &Scaler{
		Unit: s.Unit, Centre: slices.Clone(s.Centre), Spread: slices.Clone(s.Spread),
		Running: &Running{r.Rows, slices.Clone(r.Mean), slices.Clone(r.Squares)},
	}
}

// A Follower brings a running scaler up to date, a row at a time, by Welford's method. A row counts before it is scaled,
// so no scaled value passes the square root of the rows.
type Follower struct {
	At            []int32 // the features that are scaled
	Centred       bool    // if not, they are divided by their root mean square
	row           []float64
	mean, squares []float64 // of those features, before the last row
}

// Add counts a row, and reports whether the statistics are still finite.
func (f *Follower) Add(s *Scaler, x linear.Vector) (finite bool) {
	r, values := s.Running, x.Values
	if x.Indices != nil && len(f.At) > 0 {
		end := f.At[len(f.At)-1] + 1
		f.row = slices.Grow(f.row[:0], int(end))[:end]
		for _, j := range f.At {
			f.row[j] = 0
		}
		for i, j := range x.Indices {
			if j < end {
				f.row[j] = x.Values[i]
			}
		}
		values = f.row
	}
	f.mean, f.squares, finite = f.mean[:0], f.squares[:0], true
	r.Rows++
	for _, j := range f.At {
		f.mean, f.squares = append(f.mean, r.Mean[j]), append(f.squares, r.Squares[j])
		gap := values[j] - r.Mean[j]
		r.Mean[j] += gap / float64(r.Rows)
		r.Squares[j] += float64(gap * (values[j] - r.Mean[j]))
		finite = f.scale(s, j) && finite
	}
	return finite
}

// TakeBack undoes the last Add.
func (f *Follower) TakeBack(s *Scaler) {
	s.Running.Rows--
	for i, j := range f.At {
		s.Running.Mean[j], s.Running.Squares[j] = f.mean[i], f.squares[i]
		f.scale(s, j)
	}
}

func (f *Follower) scale(s *Scaler, j int32) (finite bool) {
	mean, variance := s.Running.Mean[j], s.Running.Squares[j]/float64(max(1, s.Running.Rows))
	if f.Centred {
		s.Centre[j] = mean
	} else {
		variance += float64(mean * mean)
	}
	deviation := math.Sqrt(variance)
	if deviation <= LastBits*math.Abs(mean) {
		deviation = 0
	}
	s.Spread[j] = cmp.Or(deviation, math.Abs(mean), 1)
	return linear.Finite(variance)
}
