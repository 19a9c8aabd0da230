package scan

import (
	"context"
	"math"
)

// A Fuser is a [Scanner] that can make a rule's updates without leaving its back end, which is two to three times as fast.
type Fuser interface {
	Scanner
	// Fuse makes the updates of up to a block of visits, and returns how many rows it passed and how many updates it
	// made. It stops before a row whose score is in doubt, or that would be one update too many. Then stopped is set,
	// and that row is for Next.
	Fuse(ctx context.Context, visits []int32, u *FusedUpdates) (passed, made int, stopped bool, err error)
}

// FusedUpdates says what Fuse does at a mistake. The size of the step is Rate / number * weight * Times, from left to
// right. With a Rate of 0 it only counts.
type FusedUpdates struct {
	Trigger
	Rate, Times float64
	Number      float64   // of the first update, if the rate falls with it; otherwise 0
	Weight      []float64 // of each row; nil if all are 1
	MaxWeight   float64
	BiasZ       float64 // 1, or 0 to keep the biases
	Most        int64   // updates
	Averages
}

// size returns that of the step on a row, after so many have been made.
func (u *FusedUpdates) size(row, made int) float64 {
	return stepSize(u.Rate, u.Number, u.Times, u.Weight, row, made)
}

// Averages is the sums of each hyperplane over the visits, or else empty. On dense rows, a step first brings its
// hyperplane's sum up to the visit before its own.
type Averages struct {
	Sums                 [][]float64 // from [PaddedZeros]
	SumBiases, SumVisits []float64
	Visits               float64 // before the first of those given to Fuse
}

// fusion is what a back end's fuseTwo, fuseColumns and fuseMany take. They pass over up to count rows of order whose class leads by
// more than limit, with the scores summed in any order. They go on past up to most rows whose lead is below sure, and
// make an update at each. They return the visits that they have passed, and those updates.
//
// It is not a defined type, so that the compiler holds it equal to the struct that the assembly was generated for.
type fusion = struct {
	x                      []float64
	y                      []int8
	class, order           []int32
	features, count, ahead int
	// For fuseColumns, y*z from the first visit on: feature by feature, and then y.
	columns      []float64
	columnStride int

	// The weights of a hyperplane are padded to stride. With many classes, w, b and scores have room for whole groups,
	// and the spare biases are the lowest float64. scores is left with those of the last row that was looked at.
	w, b, scores    []float64
	stride, classes int
	// With many classes, an update also needs its rival to be more than doubt above all the others.
	limit, sure, doubt float64

	rate, times, number, biasZ float64
	weight                     []float64
	most                       int

	sums                 [][]float64
	sumBiases, sumVisits []float64
	visits               float64
}

// begin readies the fusion for a block of visits. It returns the most by which an update raises any row's terms.
func (r *denseRows) begin(visits []int32, block int, u *FusedUpdates) (growth float64) {
	f := &r.fusion
	f.order, f.count = visits, min(block, len(visits))
	f.rate, f.times, f.number, f.biasZ, f.weight, f.most = u.Rate, u.Times, u.Number, u.BiasZ, u.Weight, int(min(u.Most, int64(f.count)))
	f.sums, f.sumBiases, f.sumVisits, f.visits = u.Sums, u.SumBiases, u.SumVisits, u.Visits
	for _, sum := range u.Sums {
		_ = sum[:f.stride]
	}
	if hyperplanes := max(1, f.classes); u.Weight != nil && len(u.Weight) != len(r.y) ||
		u.Sums != nil && (len(u.Sums) != hyperplanes || len(u.SumBiases) != hyperplanes || len(u.SumVisits) != hyperplanes) {
		panic("scan: updates do not match rows")
	}
	return u.Rate / max(1, u.Number) * max(1, u.MaxWeight) * u.Times * r.squaredNormBound
}

// safeGrowth is so small that no block of updates can make a weight overflow.
const safeGrowth = 0x1p900

// Fuse implements [Fuser].
func (s *BinaryScanner) Fuse(ctx context.Context, visits []int32, u *FusedUpdates) (passed, made int, stopped bool, err error) {
	// One rounding bound must hold for all the weights on the way.
	f, h, growth := &s.fusion, &s.weights[0], s.begin(visits, s.block, u)
	bound := RoundingBound(s.termsBound+float64(f.most)*growth, f.features)
	if !(growth < safeGrowth) || math.IsInf(bound, 1) {
		return 0, 0, true, nil
	}
	f.limit, f.sure, f.b[0] = u.MinScore+bound, u.MinScore-bound, h.B
	if passed, made = s.fuser()(f); made > 0 && u.Rate != 0 {
		h.B = f.b[0]
		s.Set(*h)
	}
	return passed, made, passed < f.count, s.pacer.Step(ctx, passed*(f.features+visitWork))
}

// Errors implements [Scanner].
func (s *BinaryScanner) Errors(ctx context.Context, rows []int32, most int) (int, error) {
	return countFused(ctx, s, rows, most, s.mayOverflow())
}

// countFused is [Scanner.Errors]. If a score may overflow it looks at every row, so as not to hide that.
func countFused(ctx context.Context, s Fuser, rows []int32, most int, mayOverflow bool) (errors int, err error) {
	counting := FusedUpdates{Trigger: Trigger{ErrorsOnly: true}}
	for len(rows) > 0 && (errors < most || mayOverflow) {
		counting.Most = int64(most - errors)
		passed, certain, stopped, err := s.Fuse(ctx, rows, &counting)
		errors += certain
		if err == nil && stopped {
			if passed, err = s.Next(ctx, rows, passed, counting.Trigger); passed < len(rows) {
				passed, errors = passed+1, errors+1
			}
		}
		if err != nil {
			return 0, err
		}
		rows = rows[passed:]
	}
	return min(errors, most), nil
}

func fuseTwoGo(f *fusion) (_, made int) {
	w := f.w[:f.features]
	for visit, row := range f.order[:f.count] {
		sign := float64(f.y[row])
		ys := sign * (dot(w, f.x[int(row)*len(w):][:len(w)]) + f.b[0])
		if ys > f.limit {
			continue
		} else if !(ys < f.sure) || made >= f.most {
			return visit, made
		}
		if f.rate != 0 {
			update(f, 0, visit, sign*stepSize(f.rate, f.number, f.times, f.weight, int(row), made))
		}
		made++
	}
	return f.count, made
}

func fuseManyGo(f *fusion) (_, made int) {
	for visit, row := range f.order[:f.count] {
		x, own, scores := f.x[int(row)*f.features:][:f.features], int(f.class[row]), f.scores[:f.classes]
		for k := range scores {
			scores[k] = dot(f.w[k*f.stride:][:len(x)], x) + f.b[k]
		}
		rival, gap := rivalOf(scores, own)
		if lead := scores[own] - scores[rival]; lead > f.limit {
			continue
		} else if !(lead < f.sure) || made >= f.most || f.rate != 0 && !(gap > f.doubt) {
			return visit, made
		}
		if f.rate != 0 {
			size := stepSize(f.rate, f.number, f.times, f.weight, int(row), made)
			update(f, own, visit, size)
			update(f, rival, visit, -size)
		}
		made++
	}
	return f.count, made
}

// rivalOf returns a class other than own with the highest score, and how far that is above the rest of them.
func rivalOf(scores []float64, own int) (rival int, gap float64) {
	highest, next := math.Inf(-1), math.Inf(-1)
	for k, score := range scores {
		switch {
		case k == own:
		case score > highest:
			rival, highest, next = k, score, highest
		case score > next:
			next = score
		}
	}
	return rival, highest - next
}

func stepSize(rate, number, times float64, weight []float64, row, made int) float64 {
	if number != 0 {
		rate /= number + float64(made)
	}
	if weight != nil {
		rate *= weight[row]
	}
	return rate * times
}

func update(f *fusion, k, visit int, size float64) {
	w := f.w[k*f.stride:][:f.features]
	if f.sums != nil {
		now := f.visits + float64(visit)
		addMultipleGo(f.sums[k][:len(w)], w, now-f.sumVisits[k])
		f.sumBiases[k], f.sumVisits[k] = f.sumBiases[k]+float64((now-f.sumVisits[k])*f.b[k]), now
	}
	addMultipleGo(w, f.x[int(f.order[visit])*len(w):], size)
	f.b[k] += float64(size * f.biasZ)
}
