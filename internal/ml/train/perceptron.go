package train

import (
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// next is the perceptron. It visits rows until one causes an update or the epoch ends.
func (t *Trainer) next(ctx context.Context) (Kind, error) {
	for {
		visit, err := t.scanner.Next(ctx, t.visits, t.state.EpochVisits, t.trigger)
		t.moveTo(visit)
		if err != nil {
			return 0, err
		}
		if visit == len(t.visits) {
			return t.endEpoch()
		}
		mistake := t.scanner.Mistake(int(t.visits[visit]))
		t.setZ(mistake)
		t.moveTo(visit + 1)
		t.state.Mistakes++
		if step := t.rule.Mistake(mistake, t.settings.Rate); step != nil {
			return t.update(step, mistake)
		}
	}
}

func (t *Trainer) endEpoch() (Kind, error) {
	if step := t.rule.EndEpoch(t.settings.Rate); step != nil {
		return t.update(step, &scan.Mistake{Row: fault.NoRow})
	}
	t.state.InEpoch = false
	t.noteEpoch()
	return EpochEnded, nil
}

func (t *Trainer) update(step *linear.Step, cause *scan.Mistake) (Kind, error) {
	if !t.weights.Apply(step) {
		return 0, fault.Overflow(cause.Row, "a weight is not finite")
	}
	t.state.Updates++
	t.cause, t.changed = cause, step.At
	return Updated, nil
}

// converged reports, between epochs, whether no row is a mistake.
func (t *Trainer) converged(ctx context.Context) (bool, error) {
	clean := t.state.Epochs > 0 && t.state.Mistakes == 0
	if !clean || t.settings.Order != Random {
		return clean, nil
	}
	// Random draws may have missed the rows that are still mistakes.
	first, err := t.scanner.Next(ctx, t.problem.Rows, 0, t.trigger)
	return err == nil && first == len(t.problem.Rows), err
}
