package scan

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Fuse implements [Fuser]. Unless the scanner is a proxy, it settles a row in doubt by itself.
func (s *sparseScanner) Fuse(ctx context.Context, visits []int32, u *FusedUpdates) (passed, made int, stopped bool, err error) {
	largest, _ := s.X.Extremes()
	if !(s.largest < safeGrowth && u.Rate*max(1, u.MaxWeight)*u.Times*max(1, largest) < safeGrowth) {
		return 0, 0, true, nil
	}
	if err := s.takePacked(ctx); err != nil {
		return 0, 0, false, err
	}
	for count := s.block(visits); passed < count; passed++ {
		more, found := s.scan(visits[passed:], u.MinScore)
		if passed += more; !found {
			break
		}
		row := int(visits[passed])
		if s.proxied == nil {
			s.settle(row)
		}
		own := int(s.Class[row])
		rival := s.scores.Rival(own)
		if lead := s.scores[own] - s.scores[rival]; !s.scores.Finite() {
			stopped = true
		} else if lead > u.MinScore || lead == 0 && !u.Fires(s.scores, own) {
			continue
		}
		if stopped = stopped || int64(made) >= u.Most; stopped {
			break
		}
		if u.Rate != 0 {
			size := u.size(row, made)
			s.step(s.weights.Index(own), size, row, u, passed)
			s.step(s.weights.Index(rival), -size, row, u, passed)
		}
		made++
	}
	return passed, made, stopped, s.pacer.Step(ctx, 4*(passed+1)*s.work*len(s.weights))
}

// step adds a multiple of a row to hyperplane k, if there is one, at one of the visits that Fuse was given. It takes that
// multiple back from the hyperplane's sum, for the earlier visits.
func (s *sparseScanner) step(k int, size float64, row int, u *FusedUpdates, visit int) {
	if k == linear.None {
		return
	}
	x := s.X.Vector(row)
	if u.Sums != nil {
		times := -size * (u.Visits + float64(visit) - u.SumVisits[k])
		addAt(u.Sums[k], times, x.Indices, x.Values)
		u.SumBiases[k] += float64(times * u.BiasZ)
	}
	h := &s.weights[k]
	h.B += float64(size * u.BiasZ)
	if _, starts := s.X.Compressed(); s.packed != nil {
		s.raise(k, s.packed.add(s.rough, h.W, size, x, starts[row]))
	} else {
		s.follow(k, x.Indices, addAt(h.W, size, x.Indices, x.Values))
	}
}

// addAt is [linear.Hyperplane.AddAt] without the bias. It returns the largest [linear.Magnitude] of the new weights.
func addAt(w []float64, size float64, at []int32, values []float64) (largest uint64) {
	for i, j := range at[:len(values)] {
		wj := w[j] + float64(size*values[i])
		w[j], largest = wj, max(largest, linear.Magnitude(wj))
	}
	return largest
}
