package train

import (
	"context"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// fused has the scanner make a rule's updates by itself.
type fused struct {
	scanner scan.Fuser
	scan.FusedUpdates
	inverse bool
}

// newFused returns nil unless it knows the rule, the weights and every option that wraps them. So no new option can be
// passed over here.
func (t *Trainer) newFused() *fused {
	f := &fused{FusedUpdates: scan.FusedUpdates{Trigger: t.trigger, Rate: t.settings.Rate, BiasZ: t.settings.biasZ()}}
	r, w := t.rule, t.weights
	if wrapper, ok := r.(inverse); ok {
		r, f.inverse = wrapper.rule, true
	}
	if wrapper, ok := r.(weighted); ok {
		r, f.Weight = wrapper.rule, wrapper.weight
	}
	wrapper, averages := w.(averaged)
	if averages {
		w = wrapper.weights
	}
	sized, ruleAllows := r.(interface{ size(rate float64) float64 })
	scanner, weightsAllow := w.(scan.Fuser)
	const exactCount = 1 << 50 // The back end counts in float64.
	if !ruleAllows || !weightsAllow || max(t.state.Earlier.Visits, t.state.Earlier.Updates) > exactCount {
		return nil
	}
	if f.Weight != nil {
		f.MaxWeight = slices.Max(f.Weight)
	}
	f.scanner, f.Times = scanner, sized.size(1)
	for k := 0; averages && k < len(t.state.Sums); k++ {
		sum := &t.state.Sums[k]
		sum.W = append(scan.PaddedZeros(len(sum.W))[:0], sum.W...)
		f.Sums, f.SumBiases, f.SumVisits = append(f.Sums, sum.W), append(f.SumBiases, 0), append(f.SumVisits, 0)
	}
	return f
}

// advanceFused makes what updates it can, up to the one numbered last, and until the visits have passed pause.
func (t *Trainer) advanceFused(ctx context.Context, last, pause int64) (err error) {
	s, f := &t.state, t.fused
	if two, ok := f.scanner.(*scan.BinaryScanner); ok && s.Epochs > 2 && t.settings.Order.Repeats() && !t.settings.Frugal {
		two.Expect(t.visits)
	}
	for k, sum := range s.Sums {
		f.SumBiases[k], f.SumVisits[k] = sum.B, float64(sum.Visits)
	}
	for stopped := false; !stopped && err == nil && s.Updates < last && s.Visits < pause && s.EpochVisits < len(t.visits); {
		if f.Most, f.Visits = last-s.Updates, float64(s.Earlier.Visits+s.Visits); f.inverse {
			f.Number = inverse{state: s}.t()
		}
		var passed, made int
		passed, made, stopped, err = f.scanner.Fuse(ctx, t.visits[s.EpochVisits:], &f.FusedUpdates)
		t.moveTo(s.EpochVisits + passed)
		if s.Updates, s.Mistakes = s.Updates+int64(made), s.Mistakes+int64(made); made > 0 {
			t.cause = nil
		}
	}
	for k := range s.Sums {
		s.Sums[k].B, s.Sums[k].Visits = f.SumBiases[k], int64(f.SumVisits[k])
	}
	return err
}

// sums reports whether sumEpoch can make the visits of an epoch.
func (t *Trainer) sums() bool {
	return t.settings.Rule == Batch && t.settings.Order == Cyclic && !t.settings.Frugal && (t.state.Scaler == nil || t.prescaled != nil)
}

// sumEpoch makes all the visits of an epoch under the batch rule at once.
func (t *Trainer) sumEpoch(ctx context.Context) error {
	if t.summer == nil {
		p := *t.problem
		if t.prescaled != nil {
			p.X = t.prescaled.rows
		}
		summer, err := scan.NewSummer(ctx, t.scanner, &p)
		if err != nil {
			return err
		}
		t.summer = summer
	}
	sum, mistakes, err := t.summer.Sum(ctx, t.settings.MinScore, t.settings.biasZ())
	if err != nil {
		return context.Cause(ctx) // The plain loop will come to an overflow.
	}
	if t.state.Mistakes = int64(mistakes); mistakes > 0 {
		t.state.BatchSum = linear.Classifier{sum}
	}
	t.moveTo(len(t.visits))
	return nil
}
