package scan

import "github.com/perceptron/perceptron/internal/ml/linear"

const (
	// window is the visits that a back end's fuseColumns scores at once. It may read as many past the last.
	window = 16
	// The limits on rows that are worth a copy as columns.
	mostColumnFeatures, mostColumnValues = 8, 1 << 25
)

// ColumnBytes returns the memory that [BinaryScanner.Expect] takes.
func ColumnBytes(visits, features int) float64 {
	if values := columnStride(visits) * (features + 1); features <= mostColumnFeatures && values <= mostColumnValues {
		return float64(8 * values)
	}
	return 0
}

// columnStride is an odd number of cache lines, so that the columns do not share a set of the cache.
func columnStride(visits int) int { return (visits+window)/(2*widest)*(2*widest) + 3*widest }

// Expect says that Fuse will be given the ends of these visits again and again, until Bind. If the rows are narrow, the
// scanner copies y*z for them, feature by feature, which makes it three times as fast.
func (s *BinaryScanner) Expect(visits []int32) {
	d, stride := s.x.Features(), columnStride(len(visits))
	if s.expected != nil || s.backend.fuseColumns == nil || ColumnBytes(len(visits), d) == 0 {
		return
	}
	s.expected, s.columns, s.fusion.columnStride, s.fusion.scores = visits, linear.Allocate[float64](stride*(d+1)), stride, make([]float64, window)
	for i, row := range visits {
		y := float64(s.y[row])
		for j, v := range s.x.Row(int(row)) {
			s.columns[j*stride+i] = y * v
		}
		s.columns[d*stride+i] = y
	}
}

// fuser returns the back end's loop for the fusion's visits.
func (s *BinaryScanner) fuser() func(*fusion) (passed, made int) {
	f := &s.fusion
	if from := len(s.expected) - len(f.order); from >= 0 && f.count > 0 && f.rate != 0 && &s.expected[from] == &f.order[0] {
		f.columns = s.columns[from:]
		return s.backend.fuseColumns
	}
	return s.backend.fuseTwo
}
