package run

import (
	"context"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/proof/fewest"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// New returns the run of a fitted specification, before its first update.
func New(ctx context.Context, spec Spec) (*Run, error) {
	r, err := prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := r.begin(); err != nil {
		return nil, err
	}
	r.trainer.LookForCycle()
	return r, nil
}

// prepare returns a run that has its rows and its scaler. Copies of it may begin with other settings.
func prepare(ctx context.Context, spec Spec) (_ *Run, err error) {
	r := &Run{Spec: spec}
	if r.Training, err = r.inputs(r.Data); err != nil {
		return nil, fault.At(fault.Data, err)
	}
	if err := r.split(); err != nil {
		return nil, err
	}
	if r.scaler, err = r.lift(ctx); err == nil && r.Test != nil {
		err = fault.At(fault.Test, r.takeTest(ctx))
	}
	if err != nil {
		return nil, err
	}
	if x := r.Training.X; r.prescales() && !r.Settings.Frugal {
		if r.prescaled, err = train.Prescale(ctx, x, r.scaler); err != nil {
			return nil, err
		}
	}
	return r, r.weigh()
}

func (r *Run) begin() (err error) {
	if r.Start, err = r.start(r.scaler); err != nil {
		return advise(err)
	}
	if !r.sameRows || r.Settings.Order.Repeats() {
		r.Start.Earlier.Epochs = 0
	}
	r.trainer = train.New(r.Training, r.Settings, r.Start)
	if r.prescaled != nil {
		r.trainer.ScanPrescaled(r.prescaled)
	}
	if r.Ratchet {
		r.pocket = train.NewRatchet(r.trainer)
	} else if r.Pocket {
		r.pocket = train.NewPocket(r.trainer)
	}
	return nil
}

// inputs returns the problem of a set, with just the columns that the map takes.
func (r *Run) inputs(set *data.Set) (*data.Problem, error) {
	selection, err := r.Map.Select(set)
	if err != nil {
		return nil, err
	}
	p, err := set.Problem(r.Labeling)
	if err == nil {
		p.X = selection.Matrix(set.X)
	}
	return p, err
}

// split takes the holdout from the training rows, unless a model may have learned from those that it would take.
func (r *Run) split() error {
	if r.Split.HeldOut != nil {
		r.Training, r.HeldOut = r.Training.View(r.Split.Training), r.Training.View(r.Split.HeldOut)
	}
	digest := data.DigestOf(r.Training, r.Data)
	switch r.sameRows = r.learnedJust(digest); {
	case r.From == nil || r.sameRows:
		r.Digest = &digest
	case r.HeldOut != nil:
		return fault.Invalid(fault.Holdout, "the model may have been trained on the rows that this would hold out; "+
			"split the same data as its own run did, or give rows that it has never seen in %v", fault.Test)
	case r.From.Digest != nil:
		r.Digest = new(*r.From.Digest + digest)
	}
	return nil
}

// weigh multiplies the weights of the rows by those of their classes.
func (r *Run) weigh() (err error) {
	if r.Balanced {
		r.ClassWeight = r.Training.Balance()
	}
	if r.Training, err = r.Training.Weigh(r.ClassWeight); err != nil {
		return fault.At(fault.Data, err)
	}
	if r.Effort > 0 && r.Training.Weight != nil {
		if err := checkWhole(r.Training); err != nil {
			return err
		}
	}
	if r.HeldOut != nil {
		r.HeldOut, err = r.HeldOut.Weigh(r.ClassWeight)
	}
	if r.Test != nil {
		return fault.At(fault.Test, err)
	}
	return fault.At(fault.Data, err)
}

// checkWhole refuses weights that the proof of the fewest errors cannot count in.
func checkWhole(p *data.Problem) error {
	for _, row := range p.Rows {
		if w := p.Weight[row]; w != math.Trunc(w) {
			return fault.Invalid(fault.Refine, "its proof counts in whole numbers, and a row has the weight %v; scale the weights up, and round them", w)
		}
	}
	if total := p.TotalWeight(); total > fewest.MaxWeight {
		return fault.TooLarge(fault.Refine, "the rows' weights add up to %v; the limit is %d", total, fewest.MaxWeight)
	}
	return nil
}

// learnedJust reports whether the run goes on from a model that has learned from the rows of a digest, and no others.
func (r *Run) learnedJust(digest data.Digest) bool {
	return r.From != nil && r.From.Digest != nil && *r.From.Digest == digest
}

// lift applies the map, and fits the scaler to the training rows.
func (r *Run) lift(ctx context.Context) (scaler *feature.Scaler, err error) {
	if r.fillsZeros() {
		r.Training.X = r.Training.X.Dense()
	}
	inputs, rows := r.Training.X, r.Training.Rows
	scaler = r.keptScaler()
	newScaler := r.Standardize && scaler == nil
	var shift *feature.Shift
	if newScaler && !r.Settings.NoBias && r.Map.Degree > 1 && r.Map.Centre == nil {
		if shift, err = r.centre(ctx); err != nil {
			return nil, err
		}
	}
	if r.Training.X, err = r.Map.Matrix(ctx, inputs); err != nil {
		return nil, err
	}
	if r.HeldOut != nil {
		r.HeldOut.X = r.Training.X
	}
	if r.Map.Degree > 1 {
		r.origin = &separate.Origin{Map: r.Map, X: inputs}
	}
	if !newScaler {
		return scaler, nil
	}
	indicators := r.indicators()
	switch {
	case shift != nil:
		scaler, err = feature.NewShiftedScaler(ctx, r.Training.X, rows, shift)
		scaler.Spare(indicators)
		return scaler, err
	case indicators != nil: // Learn gives hashed features their columns out of order, which centring cannot follow.
		return feature.NewScalerSparing(ctx, r.Training.X, rows, !r.Settings.NoBias && !r.Encoder.Hashed(), indicators)
	}
	return feature.NewScaler(ctx, r.Training.X, rows, !r.Settings.NoBias)
}

// centre returns the shift between the monomials of the centred inputs and those of the inputs as given. Where
// weights would lose their digits in that shift, it centres the map of a new model instead.
func (r *Run) centre(ctx context.Context) (*feature.Shift, error) {
	c, err := feature.Centre(ctx, r.Training.X, r.Training.Rows, r.Map.Degree, r.indicators())
	switch {
	case err != nil || !slices.ContainsFunc(c.Means, func(mean float64) bool { return mean != 0 }):
	case c.Expandable:
		return r.Map.Shift(c.Means), nil
	case r.From == nil:
		r.Map, err = r.Map.About(c.Means)
	}
	return nil, fault.At(fault.Degree, err)
}

func (r *Run) takeTest(ctx context.Context) (err error) {
	if r.HeldOut, err = r.inputs(r.Test); err != nil {
		return err
	}
	if r.From != nil && r.learnedJust(data.DigestOf(r.HeldOut, r.Test)) {
		return fault.Invalid(fault.Test, "these are the rows that the model was trained on, so they cannot judge it")
	}
	r.HeldOut.X, err = r.Map.Matrix(ctx, r.HeldOut.X)
	return err
}
