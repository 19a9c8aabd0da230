package scan

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

const (
	// With more features too few bits of an entry would be left for its value, and on longer rows float32 would round too much.
	mostPackedFeatures, longestPacked = 1 << 24, 1 << 16
	// No sum can overflow a float32 while the weights, and with many classes the values, are below mostRough.
	mostRough = 0x1p50
)

// PackedBytes returns the memory that [Pack] takes, which is 0 if it would not be safe or would gain nothing.
func PackedBytes(x *linear.Matrix, features, classes int) float64 {
	// Short rows and few weights are as quick as they are, and the copies only add to the cost of an update.
	const leastValues, longRow, manyWeights = 1 << 18, 32, 1 << 17
	gains := len(x.Values()) >= leastValues && (x.RowLength() >= longRow || features*linear.Hyperplanes(classes) >= manyWeights)
	switch _, longest := x.Extremes(); {
	case !gains || longest > longestPacked || chosen.scanPacked == nil:
	case classes > 2:
		return float64(4 * features * roughStride(classes))
	case features <= mostPackedFeatures:
		return float64(4*len(x.Values()) + 8*x.Rows() + 4*features)
	}
	return 0
}

// Pack says that a scanner will pass over its rows again and again, until Bind. If they are sparse it makes a rough copy of
// the weights, and with two classes of the rows, which stays in the cache far better.
func Pack(ctx context.Context, scanner Scanner) error {
	s, sparse := scanner.(*sparseScanner)
	if !sparse || s.packed != nil || s.roughByFeature != nil || PackedBytes(s.X, s.X.Features(), s.Classes) == 0 {
		return nil
	}
	return s.pack(ctx)
}

func (s *sparseScanner) pack(ctx context.Context) error {
	if s.Classes > 2 {
		s.roughByFeature = newRoughByFeature(s.weights)
		return nil
	}
	packed, err := newPackedRows(ctx, s.X)
	if err == nil {
		s.packed, s.rough, s.stale = packed, linear.Allocate[float32](s.X.Features()), true
		copyRough(s.rough, 1, s.weights[0].W, nil)
	}
	return err
}

// copyRough writes w at some indices, or at all if at is nil, to every stride-th value of into.
func copyRough(into []float32, stride int, w []float64, at []int32) {
	for j := 0; at == nil && j < len(w); j++ {
		into[j*stride] = float32(w[j])
	}
	for _, j := range at {
		into[int(j)*stride] = float32(w[j])
	}
}
