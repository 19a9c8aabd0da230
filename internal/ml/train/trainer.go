// Package train is the perceptron and the pocket. The one loop is in perceptron.go, and each rule and option has a
// file of its name.
package train

import (
	"cmp"
	"context"
	"math"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Settings is a valid choice of how to train, with no defaults left to fill in. Whether a run standardizes or
// averages is part of its [State].
type Settings struct {
	Rule     Rule
	Rate     float64
	Schedule Schedule
	MinScore float64
	NoBias   bool
	Order    Order
	Seed     uint64
	// The limits. Zero is none.
	MaxEpochs, MaxUpdates int64
}

// Stop is why a run has ended.
type Stop int

// The reasons.
const (
	NotStopped Stop = iota
	Converged
	MaxEpochs
	MaxUpdates
	TimeLimit
	EndOfInput
)

// Kind is the sort of an event.
type Kind int

// The kinds. Those that have the same updates and epochs behind them happen in this order.
const (
	Updated    Kind = iota
	Improved        // the pocket has taken new weights
	EpochEnded      // after its last visit, and not at a limit
	Refined         // a search after the run has found still fewer errors
	Stopped
)

// Event is something that has happened in a run.
type Event struct {
	Kind Kind
	Position
	Weights      linear.Classifier // in the user's units, and valid until the run is advanced again
	scan.Mistake                   // that caused an update; its Row is fault.NoRow under the batch rule
	Errors       int               // of the weights, if they are Improved or Refined
}

// Trainer is a run of the perceptron, which goes only as far as it is told. It is for one goroutine.
type Trainer struct {
	problem  *data.Problem
	settings Settings
	state    State // its Weights are the scanner's
	stop     Stop

	scanner scan.Scanner
	trigger scan.Trigger
	rule    rule
	weights weights
	fused   *fused // nil unless the rule and the weights both allow it
	orders  orders
	visits  []int32   // of the current epoch
	scaled  []float64 // the memory of z
}

// weights is what steps are applied to: the scanner, or an option that wraps it.
type weights interface {
	// Weights returns the weights that steps are added to.
	Weights() linear.Classifier
	// Apply makes a step, and reports whether the weights are still finite.
	Apply(linear.Step) bool
}

// New returns a trainer that stands at a copy of from.
func New(problem *data.Problem, settings Settings, from State) *Trainer {
	t := &Trainer{problem: problem, settings: settings, state: from.Clone(), scanner: scan.New(problem, from.Weights)}
	t.state.Weights, t.weights = t.scanner.Weights(), t.scanner
	if from.Scaler != nil {
		t.scaled = make([]float64, problem.X.Features())
		t.weights = &standardized{&t.state, t.scanner, make([]float64, problem.X.Features())}
	}
	if from.Sums != nil {
		t.weights = averaged{t.weights, &t.state}
	}
	t.rule, t.trigger = t.newRule()
	t.fused = newFused(t.rule, t.weights, settings)
	t.orders = orders{Order: settings.Order, rows: problem.Rows, drawer: seeds.Order.Drawer(settings.Seed)}
	return t
}

// Advance makes up to so many updates, and returns the last as an event. It returns sooner at the end of an epoch
// or of the run, and at the first update after about a millisecond's work. If ctx ends it fails, and can be called
// again. After an overflow the trainer is of no more use.
func (t *Trainer) Advance(ctx context.Context, updates int64) (Event, error) {
	if err := t.prepare(ctx); err != nil || t.stop != NotStopped {
		return t.event(Stopped), err
	}
	const pauseValues = 1 << 21
	last := t.state.Updates + min(updates, cmp.Or(t.settings.MaxUpdates, math.MaxInt64)-t.state.Updates)
	pause := t.state.Visits + int64(pauseValues/(t.problem.X.Features()+16)/len(t.state.Weights))
	for {
		if err := t.advanceFused(ctx, last-1, pause); err != nil {
			return Event{}, err
		}
		event, err := t.next(ctx)
		if err != nil || event.Kind != Updated || event.Updates >= last || event.Visits >= pause {
			return event, err
		}
	}
}

// prepare finds whether the run is over, and otherwise makes sure that an epoch has begun.
func (t *Trainer) prepare(ctx context.Context) (err error) {
	s := &t.state
	if t.settings.MaxUpdates > 0 && s.Updates >= t.settings.MaxUpdates {
		t.Halt(MaxUpdates)
	}
	if t.stop == NotStopped && !s.InEpoch {
		switch converged, err := t.converged(ctx); {
		case err != nil:
			return err
		case converged:
			t.Halt(Converged)
		case t.settings.MaxEpochs > 0 && s.Epochs >= t.settings.MaxEpochs:
			t.Halt(MaxEpochs)
		default:
			s.InEpoch, s.Epochs, s.EpochVisits, s.Mistakes = true, s.Epochs+1, 0, 0
		}
	}
	if t.stop == NotStopped {
		t.visits, err = t.orders.of(ctx, s.Earlier.Epochs+s.Epochs)
	}
	return err
}

// Finish advances the trainer until it stops.
func (t *Trainer) Finish(ctx context.Context) (err error) {
	for err == nil && t.stop == NotStopped {
		_, err = t.Advance(ctx, math.MaxInt64)
	}
	return err
}

// Halt ends the run, unless it is over already.
func (t *Trainer) Halt(why Stop) { t.stop = cmp.Or(t.stop, why) }

// Stop returns why the run has ended, or NotStopped.
func (t *Trainer) Stop() Stop { return t.stop }

// State returns a copy of the state, and changes nothing.
func (t *Trainer) State() State { return t.state.Clone() }

func (t *Trainer) event(kind Kind) Event {
	return Event{Kind: kind, Position: t.state.Position, Weights: t.state.Weights}
}

// moveTo counts the visits up to this one of the epoch as made.
func (t *Trainer) moveTo(visit int) {
	t.state.Visits += int64(visit - t.state.EpochVisits)
	t.state.EpochVisits = visit
}

// z returns a row as training sees it, with the constant that stands for the bias. It is valid until the next call.
func (t *Trainer) z(row int) linear.Hyperplane {
	z := linear.Hyperplane{W: t.problem.X.Row(row), B: 1}
	if t.settings.NoBias {
		z.B = 0
	}
	if t.state.Scaler != nil {
		t.state.Scaler.Apply(t.scaled, z.W)
		z.W = t.scaled
	}
	return z
}
