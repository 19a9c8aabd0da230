// Package train is the perceptron and the pocket. The one loop is in perceptron.go, and each rule and option has a
// file of its name.
package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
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
	// Undo keeps the state whole after an overflow, as it was before that row. It costs a copy at each update.
	Undo bool
	// Frugal does without the copies of the rows that make a run quicker.
	Frugal bool
}

// biasZ returns the constant that stands for the bias in a row.
func (s *Settings) biasZ() float64 {
	if s.NoBias {
		return 0
	}
	return 1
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
	Bounded         // that search has proved a higher bound
	Stopped
	Predicted // a row of a stream has no label
)

// Event is something that has happened in a run. One that comes by pointer is valid, with its weights, only until
// the run is advanced again.
type Event struct {
	Kind Kind
	Counts
	Weights  linear.Classifier // in the user's units
	Mistakes int64             // in the epoch so far
	Cost     scan.Cost         // of the weights, if they are Improved or Refined; if it is Bounded, the bound is its Weight

	// Of an update: its row, or fault.NoRow under the batch rule; and the hyperplanes that it has changed.
	Row, Raise, Lower int
	Mispredicted      bool
	// Changed is the only indices at which it has changed them, or at which an improvement differs from the one before,
	// which was of update Since. It is nil if that may be any.
	Changed  []int32
	Since    int64
	Rescaled bool // the other hyperplanes have changed there too
}

// Hyperplanes yields the index of each that an update has changed.
func (e *Event) Hyperplanes(yield func(k int) bool) {
	for k := 0; e.Rescaled && k < len(e.Weights); k++ {
		if !yield(k) {
			return
		}
	}
	for k := range (&linear.Step{Raise: e.Raise, Lower: e.Lower}).Changes {
		if e.Rescaled || !yield(k) {
			return
		}
	}
}

// Trainer is a run of the perceptron, which goes only as far as it is told. It is for one goroutine.
type Trainer struct {
	problem  *data.Problem
	settings Settings
	state    State // its Weights belong to a scanner
	stop     Stop

	scanner      scan.Scanner
	trigger      scan.Trigger
	rule         rule
	weights      weights
	fused        *fused        // nil unless the rule and the weights both allow it
	summer       *scan.Summer  // nil until an epoch is summed
	standardized *standardized // nil without a scaler
	// prescaled is nil unless the scanner works on standardized rows.
	prescaled *prescaled
	orders    orders
	cycles    *cycles       // nil unless they are looked for
	visits    []int32       // of the current epoch
	scaled    []float64     // the memory of z
	centred   []int32       // the features that the scaler moves
	mean      [2][]float64  // the memory of Scores
	listed    linear.Vector // the memory of a sparse row with those
	cause     *scan.Mistake // of the last update, unless that was fused
	changed   []int32       // by that update
	last      Event
	// pauseVisits is about a millisecond's work.
	pauseVisits int64
}

// weights is what steps are applied to: the scanner, or an option that wraps it.
type weights interface {
	// Weights returns the weights that steps are added to.
	Weights() linear.Classifier
	// Apply makes a step, and reports whether the weights are still finite.
	Apply(*linear.Step) bool
}

// New returns a trainer that stands at a copy of from.
func New(problem *data.Problem, settings Settings, from State) *Trainer {
	t := &Trainer{settings: settings, scanner: scan.New(problem, from.Weights)}
	from.Weights = nil
	t.state = from.Clone()
	t.state.Weights, t.weights = t.scanner.Weights(), t.scanner
	if from.Scaler != nil {
		t.standardized = &standardized{state: &t.state, scanner: t.scanner}
		t.weights, t.centred = t.standardized, from.Scaler.Centred()
	}
	if from.Sums != nil {
		t.weights = averaged{t.weights, &t.state}
	}
	if settings.Undo {
		t.weights = &undoable{weights: t.weights, trainer: t}
	}
	t.orders = newOrders(settings, problem.Rows)
	t.bind(problem)
	return t
}

func (t *Trainer) bind(problem *data.Problem) {
	t.problem, t.orders.rows, t.summer = problem, problem.Rows, nil
	t.pauseVisits = int64((1 << 21) / (problem.X.RowLength() + 16) / len(t.state.Weights))
	t.rule, t.trigger = t.newRule()
	t.fused = t.newFused()
}

// Advance makes up to so many updates, and returns the last as an event. It returns sooner at the end of an epoch
// or of the run, and at the first update after about a millisecond's work. If ctx ends it fails, and can be called
// again. After an overflow the trainer cannot go on.
func (t *Trainer) Advance(ctx context.Context, updates int64) (*Event, error) {
	s, left := &t.state, math.MaxInt64-t.state.Updates
	if t.settings.MaxUpdates > 0 {
		left = t.settings.MaxUpdates - s.Updates
	}
	if left <= 0 {
		t.Halt(MaxUpdates)
	}
	if t.stop == NotStopped && (!s.InEpoch || t.visits == nil) {
		if err := t.beginEpoch(ctx); err != nil {
			return nil, err
		}
	}
	if t.stop != NotStopped {
		return t.event(Stopped), nil
	}
	if s.EpochVisits == 0 && t.sums() {
		if err := t.sumEpoch(ctx); err != nil {
			return nil, err
		}
	}
	for last, pause := s.Updates+min(updates, left), s.Visits+t.pauseVisits; ; {
		if t.fused != nil && s.Updates+1 < last {
			if err := t.advanceFused(ctx, last-1, pause); err != nil {
				return nil, err
			}
		}
		if kind, err := t.next(ctx); err != nil {
			return nil, err
		} else if kind != Updated || s.Updates >= last || s.Visits >= pause {
			return t.event(kind), nil
		}
	}
}

// beginEpoch begins an epoch, or takes up that of the state which the trainer has started from. It stops the run
// instead if that is over.
func (t *Trainer) beginEpoch(ctx context.Context) (err error) {
	s := &t.state
	// A packed copy makes visits cheaper and updates dearer.
	fewMistakes := s.Epochs > 0 && 4*s.Mistakes < int64(len(t.problem.Rows))
	if !s.InEpoch {
		switch converged, err := t.converged(ctx); {
		case err != nil:
			return err
		case converged:
			t.stop = Converged
		case t.settings.MaxEpochs > 0 && s.Epochs >= t.settings.MaxEpochs:
			t.stop = MaxEpochs
		default:
			s.InEpoch, s.Epochs, s.EpochVisits, s.Mistakes = true, s.Epochs+1, 0, 0
		}
	}
	if !s.InEpoch {
		return nil
	}
	const leastEpochs = 3 // that repay the copy
	switch t.visits, err = t.orders.of(ctx, s.Earlier.Epochs+s.Epochs); {
	case err != nil || t.settings.Frugal || t.sums():
	case fewMistakes:
		err = scan.Pack(ctx, t.scanner)
	case t.settings.MaxUpdates == 0 && cmp.Or(t.settings.MaxEpochs, leastEpochs) >= leastEpochs:
		scan.PackAhead(ctx, t.scanner)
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

// Closest returns some rows that have the same errors, loss and margin as all of them, under the weights of [Trainer.State].
func (t *Trainer) Closest(ctx context.Context) ([]int32, error) {
	if t.stop != Converged || t.prescaled != nil {
		return t.problem.Rows, nil
	}
	return scan.Closest(ctx, t.scanner, t.problem.Rows)
}

// Halt ends the run, unless it is over already.
func (t *Trainer) Halt(why Stop) { t.stop = cmp.Or(t.stop, why) }

// Stop returns why the run has ended, or NotStopped.
func (t *Trainer) Stop() Stop { return t.stop }

// Features returns the number of weights in a hyperplane.
func (t *Trainer) Features() int { return t.problem.X.Features() }

// Position returns where the run stands.
func (t *Trainer) Position() Position { return t.state.Position }

// State returns the state, and changes nothing. Its weights belong to the trainer, and change when that advances.
func (t *Trainer) State() State {
	t.fold()
	return t.state
}

// event sets its fields one by one, since a copy of a whole struct would cost as much as an update of a few features.
func (t *Trainer) event(kind Kind) *Event {
	t.fold()
	e, s := &t.last, &t.state
	e.Kind, e.Epochs, e.Updates, e.Visits, e.Mistakes, e.Weights = kind, s.Epochs, s.Updates, s.Visits, s.Mistakes, s.Weights
	e.Row, e.Raise, e.Lower, e.Mispredicted, e.Changed = fault.NoRow, 0, 0, false, nil
	if m := t.cause; kind == Updated && m != nil {
		e.Row, e.Raise, e.Lower, e.Mispredicted, e.Changed = m.Row, m.Raise, m.Lower, m.Mispredicted, t.changed
	}
	return e
}

// moveTo counts the visits up to this one of the epoch as made.
func (t *Trainer) moveTo(visit int) {
	t.state.Visits += int64(visit - t.state.EpochVisits)
	t.state.EpochVisits = visit
}

// row returns a row that lists every feature which a step on it would change. It is valid until the next call.
func (t *Trainer) row(i int) linear.Vector {
	x := t.problem.X.Vector(i)
	if t.centred == nil || x.Indices == nil {
		return x
	}
	t.listed = x.Listing(t.listed, t.centred)
	return t.listed
}

// setZ gives a mistake its row as training sees it, with the constant that stands for the bias. It is valid until the
// next call.
func (t *Trainer) setZ(m *scan.Mistake) {
	if m.Z.B = t.settings.biasZ(); t.prescaled != nil {
		z := t.prescaled.rows.Vector(m.Row)
		m.Z.W, m.At = z.Values, z.Indices
		return
	}
	x := t.row(m.Row)
	m.Z.W, m.At = x.Values, x.Indices
	if t.state.Scaler != nil {
		t.scaled = slices.Grow(t.scaled[:0], len(x.Values))[:len(x.Values)]
		t.state.Scaler.ApplyAt(t.scaled, x.Values, x.Indices)
		m.Z.W = t.scaled
	}
}
