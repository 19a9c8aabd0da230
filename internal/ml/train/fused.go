package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// fused has the scanner make a rule's updates by itself. An option that changes the updates wraps the rule or the
// weights, which hides the methods that this needs, so no option can be passed over here.
type fused struct {
	scanner *scan.BinaryScanner
	scan.FusedUpdates
}

// A rule opts in to fused updates by saying that each is the same multiple of y*z.
type fixedSize interface{ size(rate float64) float64 }

func newFused(r rule, w weights, settings Settings) *fused {
	sized, ruleAllows := r.(fixedSize)
	scanner, weightsAllow := w.(*scan.BinaryScanner)
	if !ruleAllows || !weightsAllow {
		return nil
	}
	size := sized.size(settings.Rate)
	f := &fused{scanner, scan.FusedUpdates{MinScore: settings.MinScore, Step: size, BiasStep: size}}
	if settings.NoBias {
		f.BiasStep = 0
	}
	return f
}

// advanceFused makes what updates it can, up to the one numbered last, and until the visits have passed pause.
func (t *Trainer) advanceFused(ctx context.Context, last, pause int64) error {
	s := &t.state
	for s.Updates < last && s.Visits < pause && s.EpochVisits < len(t.visits) {
		t.fused.Most = last - s.Updates
		passed, made, stopped, err := t.fused.scanner.Fuse(ctx, t.visits[s.EpochVisits:], t.fused.FusedUpdates)
		t.moveTo(s.EpochVisits + passed)
		s.Updates, s.Mistakes = s.Updates+int64(made), s.Mistakes+int64(made)
		if stopped || err != nil {
			return err
		}
	}
	return nil
}
