package run

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/pace"
)

// Trials is many runs on one data set: each candidate, for each seed, on each fold. They share the rows and all the
// cores, and each is the run that its own specification would give.
type Trials struct {
	// Candidates are copies of one fitted specification, which may differ in their lift, scaling and settings.
	Candidates []Spec
	Repeats    int // of the seed, which rises by 1 each time
	Folds      int // 0 if each run is judged by its own holdout
	// Rarest is the class that has left fewer folds than were wanted, or -1.
	Rarest int
	// Share returns a budget for one run, and the function that gives back all that it has granted.
	Share func() (_ Budget, release func())

	problem *data.Problem // of the rows that the folds divide
	groups  [][]int32
}

// Trial is how one of those runs has ended.
type Trial struct {
	Candidate, Repeat, Fold int
	Seed                    uint64
	Stop                    train.Stop
	train.Counts
	Rows, Errors int     // of the training rows; Errors is counted only if there is one candidate
	HeldOutRows  int     // 0 if there are none
	Wrong        []int32 // the held-out rows that are errors
	// Failure is set if the run has overflowed or is too large, and there are other candidates.
	Failure error
}

// NewTrials returns trials of some candidates. If a class is in fewer groups than there are folds, it makes fewer, unless
// each group is to be a fold of its own.
func NewTrials(candidates []Spec, repeats, folds int, share func() (Budget, func())) (*Trials, error) {
	t, first := &Trials{Candidates: candidates, Repeats: repeats, Folds: folds, Rarest: -1, Share: share}, &candidates[0]
	if folds == 0 {
		return t, nil
	}
	p, err := first.Data.Problem(first.Labeling)
	if err != nil {
		return nil, fault.At(fault.Data, err)
	}
	t.problem = p.View(first.Split.Training)
	if t.groups = evaluate.Groups(t.problem, first.Data.Group); len(t.groups) < 2 {
		return nil, fault.Invalid(fault.Folds, "the training rows are all in one group, so none can be held out")
	}
	if class, count := evaluate.Rarest(t.problem, t.groups); max(2, count) < folds && folds != len(t.groups) {
		t.Folds, t.Rarest = max(2, count), class
	}
	return t, nil
}

// Run hands each trial to visit, one at a time and in an order that does not depend on the cores.
func (t *Trials) Run(ctx context.Context, visit func(Trial) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	families, folds := t.families(), max(1, t.Folds)
	n := len(families) * t.Repeats * folds
	var mu sync.Mutex
	var memory sync.RWMutex // A run that finds it all taken tries again alone, so that more cores refuse no more.
	type outcome struct {
		trials []Trial
		err    error
	}
	waiting, next, dealer := map[int]outcome{}, 0, dealer{Trials: t}
	_ = pace.Each(ctx, pace.Workers(n), n, func(i int) error { // Failures go through cancel, in order.
		run := func(lock sync.Locker) ([]Trial, error) {
			lock.Lock()
			defer lock.Unlock()
			return t.runFamily(ctx, &dealer, families[i/folds/t.Repeats], i/folds%t.Repeats, i%folds)
		}
		trials, err := run(memory.RLocker())
		if f, ok := errors.AsType[*fault.Error](err); ok && f.Kind == fault.KindBusy {
			trials, err = run(&memory)
		}
		mu.Lock()
		defer mu.Unlock()
		waiting[i] = outcome{trials, err}
		for o, due := waiting[next]; due && ctx.Err() == nil; o, due = waiting[next] {
			delete(waiting, next)
			for k := 0; k < len(o.trials) && o.err == nil; k++ {
				o.err = visit(o.trials[k])
			}
			if next++; o.err != nil {
				cancel(o.err)
			}
		}
		return nil
	})
	return context.Cause(ctx)
}

// A family is candidates that have the same features. Each of its lines is those that differ only in their epochs, from
// the fewest up, so that one run passes through them all.
type family [][]int

func (t *Trials) families() (families []family) {
	sameFeatures := func(a, b *Spec) bool {
		return a.Lift == b.Lift && a.Standardize == b.Standardize && a.Settings.NoBias == b.Settings.NoBias
	}
	sameLine := func(a, b Spec) bool {
		a.Settings.MaxEpochs = b.Settings.MaxEpochs
		return a.Settings == b.Settings && a.Average == b.Average && a.RandomStart == b.RandomStart
	}
	for k, c := range t.Candidates {
		i := slices.IndexFunc(families, func(f family) bool { return sameFeatures(&t.Candidates[f[0][0]], &c) })
		if i < 0 {
			i, families = len(families), append(families, nil)
		}
		j := slices.IndexFunc(families[i], func(line []int) bool { return sameLine(t.Candidates[line[0]], c) })
		if j < 0 {
			j, families[i] = len(families[i]), append(families[i], nil)
		}
		families[i][j] = append(families[i][j], k)
		slices.SortStableFunc(families[i][j], func(a, b int) int {
			return cmp.Compare(t.Candidates[a].Settings.MaxEpochs, t.Candidates[b].Settings.MaxEpochs)
		})
	}
	return families
}

// dealer keeps the folds of the last seed that was asked for.
type dealer struct {
	*Trials
	mu     sync.Mutex
	seed   uint64
	foldOf []int32
}

func (d *dealer) split(ctx context.Context, seed uint64, fold int) (_ *Split, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.foldOf == nil || d.seed != seed {
		d.foldOf, err = evaluate.Folds(ctx, d.problem, d.groups, d.Folds, seed)
		d.seed = seed
	}
	s := &Split{Training: make([]int32, 0, len(d.problem.Rows))}
	for _, row := range d.problem.Rows {
		if int(d.foldOf[row]) == fold {
			s.HeldOut = append(s.HeldOut, row)
		} else {
			s.Training = append(s.Training, row)
		}
	}
	return s, err
}

func (t *Trials) runFamily(ctx context.Context, d *dealer, f family, repeat, fold int) (trials []Trial, err error) {
	spec := t.Candidates[f[0][0]]
	spec.Settings.Seed += uint64(repeat)
	spec.Split, spec.Solve, spec.Average = nil, false, true // That has room for any of the family.
	if repeat > 0 && spec.From != nil {
		spec.From = new(*spec.From)
		spec.From.State.Earlier.Epochs = 0 // The orders come from another sequence.
	}
	if t.Folds > 0 {
		spec.rawTest = nil
		spec.Split, err = d.split(ctx, spec.Settings.Seed, fold)
	}
	budget, release := t.Share()
	defer release()
	var prepared *Run
	if err == nil {
		err = spec.Fit(ctx, budget)
	}
	if err == nil {
		err = spec.Reserve(budget)
	}
	if err == nil {
		prepared, err = prepare(ctx, spec)
	}
	for _, line := range f {
		var r Run
		failure := err
		if err == nil {
			last := &t.Candidates[line[len(line)-1]]
			r = *prepared
			r.Settings, r.Average, r.RandomStart = last.Settings, last.Average, last.RandomStart
			// The memory for copies of the rows suits the rule and the order of the first.
			first := spec.Settings
			r.Settings.Seed, r.Settings.Frugal = first.Seed, first.Frugal || r.Settings.Rule != first.Rule || r.Settings.Order != first.Order
			failure = r.begin()
		}
		for _, k := range line {
			trial := Trial{Candidate: k, Repeat: repeat, Fold: fold, Seed: spec.Settings.Seed}
			if failure == nil {
				failure = r.judge(ctx, t.Candidates[k].Settings.MaxEpochs, len(t.Candidates) == 1, &trial)
			}
			if trial.Failure = failure; failure != nil && (len(t.Candidates) == 1 || !isCandidates(failure)) {
				return nil, t.locate(failure, trial)
			}
			trials = append(trials, trial)
		}
	}
	return trials, nil
}

// locate says which trial has failed, since the same may not be true of the whole data set or of the first seed.
func (t *Trials) locate(failure error, trial Trial) error {
	where := fault.Textf("with the seed %d, ", trial.Seed)
	if t.Folds > 0 {
		where += fault.Textf("once fold %d of %d is held out, ", trial.Fold+1, t.Folds)
	}
	return fault.Change(failure, func(f *fault.Error) { f.Cause = where + f.Cause })
}

// isCandidates reports whether a failure may be the fault of one candidate alone.
func isCandidates(failure error) bool {
	f, ok := errors.AsType[*fault.Error](failure)
	if !ok || f.Kind == fault.KindBusy {
		return false
	}
	return f.Kind == fault.KindNotFinite || f.Kind == fault.KindTooLarge ||
		f.Place == fault.Radial || f.Place == fault.RadialWidth || f.Place == fault.Degree
}

// advanceTo goes on to the end of so many epochs, or with 0 to the end of the run.
func (r *Run) advanceTo(ctx context.Context, epochs int64) error {
	for {
		if at := r.trainer.Position(); epochs > 0 && at.Epochs == epochs && !at.InEpoch {
			return nil
		}
		if event, err := r.Advance(ctx, math.MaxInt64); err != nil || event.Kind == train.Stopped {
			return err
		}
	}
}

// judge advances the run as far as a candidate of so many epochs goes, and fills in its trial.
func (r *Run) judge(ctx context.Context, epochs int64, onTraining bool, t *Trial) error {
	if epochs == r.Settings.MaxEpochs {
		epochs = 0
	}
	if err := r.advanceTo(ctx, epochs); err != nil {
		return err
	}
	state := r.state()
	t.Stop, t.Counts, t.Rows = r.trainer.Stop(), state.Counts, len(r.Training.Rows)
	model, err := r.model(state, nil)
	if err == nil && onTraining {
		var wrong []int32
		wrong, err = evaluate.Wrong(ctx, r.Training, model.Weights)
		t.Errors = len(wrong)
	}
	if err == nil && r.HeldOut != nil {
		t.HeldOutRows = len(r.HeldOut.Rows)
		t.Wrong, err = evaluate.Wrong(ctx, r.HeldOut, model.Weights)
	}
	return advise(err)
}
