package scan

import (
	"context"
	"sync/atomic"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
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
		return float64(4*len(x.Values()) + 8*x.Rows() + 8*features)
	}
	return 0
}

// Pack says that a scanner will pass over its rows again and again, until Bind. If they are sparse it makes a rough copy of
// the weights, and with two classes of the rows, which stays in the cache far better. If [PackAhead] is still making that, the scanner
// goes on without it, until Pack or Fuse finds it ready.
func Pack(ctx context.Context, scanner Scanner) error {
	if s, gains := gainsByPacking(scanner); gains {
		return s.pack(ctx)
	}
	return nil
}

// PackAhead says that [Pack] is likely to follow, so that a spare core may copy the rows meanwhile. That stops if ctx ends.
func PackAhead(ctx context.Context, scanner Scanner) {
	s, gains := gainsByPacking(scanner)
	if !gains || s.Classes > 2 || s.packing != nil {
		return
	}
	p, x := new(packing), s.X
	s.packing, p.finish = p, pace.Ahead(func() {
		p.running.Store(true)
		defer p.running.Store(false)
		p.rows, _ = newPackedRows(ctx, x) // If it has been stopped, pack starts again.
	})
}

// packing is the work of [PackAhead].
type packing struct {
	running atomic.Bool
	wanted  bool // Pack has been called
	finish  func()
	rows    *packedRows
}

func gainsByPacking(scanner Scanner) (*sparseScanner, bool) {
	s, sparse := scanner.(*sparseScanner)
	return s, sparse && s.packed == nil && s.roughByFeature == nil && PackedBytes(s.X, s.X.Features(), s.Classes) > 0
}

func (s *sparseScanner) pack(ctx context.Context) (err error) {
	if s.Classes > 2 {
		s.roughByFeature = newRoughByFeature(s.weights)
		return nil
	}
	if p := s.packing; p != nil && p.running.Load() {
		p.wanted = true
		return nil
	} else if p != nil {
		p.finish()
		s.packed, s.packing = p.rows, nil
	}
	if s.packed == nil {
		if s.packed, err = newPackedRows(ctx, s.X); err != nil {
			return err
		}
	}
	s.rough, s.stale = linear.Allocate[float32](1+s.X.Features()), true
	s.packed.follow(s.rough, s.weights[0].W, nil)
	return nil
}

// takePacked takes the copy that Pack has not waited for, if it is now ready.
func (s *sparseScanner) takePacked(ctx context.Context) error {
	if s.packing == nil || !s.packing.wanted {
		return nil
	}
	return s.pack(ctx)
}
