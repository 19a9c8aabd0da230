package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/kernel"
)

// hurry makes the updates that the observer will not miss, from a visit on, and returns the visit that it reached
// and their number. They are the very updates that the rule would make. It applies only where each is the same
// multiple of y*z, and nothing else changes with it.
func (l *learner) hurry(ctx context.Context, visits []int32, visit int) (_ int, updates int64, err error) {
	step := l.steadyStep()
	for more := step != 0; more && err == nil && visit < len(visits); {
		stride := kernel.Stride{MinScore: l.MinScore, Step: step, BiasStep: step, Most: l.Unheeded(l.updates)}
		if l.NoBias {
			stride.BiasStep = 0
		}
		if l.MaxUpdates > 0 {
			stride.Most = min(stride.Most, l.MaxUpdates-1-l.updates)
		}
		if stride.Most <= 0 {
			break
		}
		var passed, made int
		plane := l.units[0].plane
		passed, made, more, err = plane.Learn(ctx, visits[visit:], stride)
		visit, updates, l.updates, l.weights[0] = visit+passed, updates+int64(made), l.updates+int64(made), plane.Weights()
	}
	return visit, updates, err
}

// steadyStep returns that multiple, or 0.
func (l *learner) steadyStep() float64 {
	switch {
	case l.Unheeded == nil || len(l.units) > 1 || l.Schedule != Constant || l.Average || l.Scaler != nil:
	case l.Rule == Fixed:
		return l.Rate
	case l.Rule == ErrorCorrection:
		return 2 * l.Rate
	}
	return 0
}
