package run

import (
	"cmp"
	"context"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Budget grants memory and sizes, or refuses them in the name of a place. It is safe for concurrent use.
type Budget interface {
	Take(place fault.Place, bytes float64) error
	// Spare takes bytes that a run can do without, if there is plenty of room, and reports whether it has.
	Spare(bytes float64) bool
	TakeMatrix(place fault.Place, rows, features int) error
	CheckFeatures(place fault.Place, features float64) error
	CheckSparseFeatures(place fault.Place, features int) error
}

// Lift says what a new model's map makes of its inputs: monomials up to a degree, or so many bumps.
type Lift struct {
	Degree, Bumps int
	Width         float64 // of the bumps; 0 to choose one
}

// Split is the rows of a data set to train on, and those that only judge the result.
type Split struct{ Training, HeldOut []int32 }

// Fit splits the rows, unless they are split already, and fits the encoder and the map to those that are trained on. It
// needs the classes, the seed and the lift. A copy of a fitted specification can be fitted again.
func (s *Spec) Fit(ctx context.Context, budget Budget) error {
	room := func(bytes float64) error { return budget.Take(fault.Data, bytes) }
	if s.table == nil {
		s.table, s.rawTest = feature.NewTable(s.Data, room), s.Test
	}
	s.Data, s.Test = s.table.Set, s.rawTest
	if err := s.holdOut(); err != nil {
		return err
	}
	if err := s.encode(ctx, room); err != nil {
		return err
	} else if s.From != nil {
		return s.admitFeatures(budget)
	}
	set := s.Data
	inputs := feature.Map{Inputs: set.FeatureNames}
	if set.Indices != nil {
		inputs.Features, inputs.Indices = set.Features, set.Indices
	}
	if s.Lift.Bumps > 0 {
		return s.fitRadial(ctx, budget, &inputs)
	}
	var err error
	s.Map, err = NewMap(budget, s.Labeling, inputs, s.Lift.Degree)
	if set.X.Sparse() && s.Encoder == nil && !inputs.Wide() && s.Lift.Degree == 1 && CheckSize("", s.Labeling, set.Features) != nil {
		err = fault.Advise(err, fault.KindTooLarge, "with %v past %d, only those that occur count", fault.Features, data.MaxFeatures)
	}
	return err
}

func (s *Spec) holdOut() error {
	if s.Split != nil {
		return nil
	} else if s.Holdout == 0 {
		s.Split = &Split{Training: s.Data.Rows}
		return nil
	}
	p, err := s.Data.Problem(s.Labeling)
	if err != nil {
		return fault.At(fault.Data, err)
	}
	training, held := evaluate.Split(p, s.Data.Group, s.Holdout, s.Settings.Seed)
	if s.Split = (&Split{training, held}); len(held) == 0 {
		return fault.Invalid(fault.Holdout, "no row or group can be held out and leave each class a row to train on")
	}
	return nil
}

// NewMap checks a degree, and the size of the model that it leads to. inputs has only its Inputs, or only its Features
// and Indices.
func NewMap(budget Budget, labeling label.Labeling, inputs feature.Map, degree int) (*feature.Map, error) {
	place := fault.Degree
	switch {
	case degree < 1:
		return nil, fault.Invalid(place, "%d is less than 1", degree)
	case inputs.Wide() && degree > 1:
		return nil, fault.TooLarge(place, "monomials take rows that are known to have at most %d features", data.MaxFeatures)
	case inputs.Wide():
		inputs.Degree = 1
		return &inputs, cmp.Or(budget.CheckSparseFeatures(fault.Data, inputs.Features), CheckSize(fault.Data, labeling, inputs.Len()))
	case degree == 1:
		place = fault.Data
	}
	features := feature.Size(len(inputs.Inputs), degree)
	if err := budget.CheckFeatures(place, features); err != nil {
		return nil, err
	}
	if err := CheckSize(place, labeling, int(features)); err != nil {
		return nil, err
	}
	m, err := feature.NewMap(inputs.Inputs, degree)
	return m, fault.At(place, err)
}

// CheckSize refuses a model with too many weights.
func CheckSize(place fault.Place, labeling label.Labeling, features int) error {
	classes := len(labeling.Classes)
	if size := linear.Hyperplanes(classes) * (features + 1); size > data.MaxWeights {
		return fault.TooLarge(place, "%d classes of %d features take %d weights; the limit is %d", classes, features, size, data.MaxWeights)
	}
	return nil
}

// CheckBumps refuses too many for some inputs, and takes the memory of their centres.
func CheckBumps(budget Budget, labeling label.Labeling, inputs *feature.Map, bumps int) error {
	if inputs.Wide() {
		return fault.TooLarge(fault.Radial, "bumps take rows that are known to have at most %d features", data.MaxFeatures)
	} else if bumps > feature.MaxRadialValues/len(inputs.Inputs) {
		return fault.TooLarge(fault.Radial, "the centres of %d bumps among %d features pass the limit of %d values",
			bumps, len(inputs.Inputs), feature.MaxRadialValues)
	}
	return cmp.Or(budget.CheckFeatures(fault.Radial, float64(bumps)), CheckSize(fault.Radial, labeling, bumps),
		budget.Take(fault.Radial, float64(32*(bumps+32)*len(inputs.Inputs))))
}

func (s *Spec) fitRadial(ctx context.Context, budget Budget, inputs *feature.Map) error {
	rows := s.Split.Training
	o := feature.RadialOptions{Bumps: min(s.Lift.Bumps, len(rows)), Width: s.Lift.Width, Seed: s.Settings.Seed, Standardize: s.Standardize}
	if err := CheckBumps(budget, s.Labeling, inputs, o.Bumps); err != nil {
		return err
	}
	if o.Indicators = s.Encoder.Indicators(inputs); s.Standardize && (s.Data.X.Sparse() || o.Indicators != nil) {
		if err := budget.TakeMatrix(fault.Radial, len(rows), max(1, len(inputs.Inputs)-count(o.Indicators))); err != nil {
			return err
		}
	}
	radial, err := feature.FitRadial(ctx, s.Data.X, rows, o)
	if err == nil {
		s.Map, err = feature.NewRadialMap(inputs.Inputs, radial)
	}
	return err
}

func count(marks []bool) (n int) {
	for _, marked := range marks {
		if marked {
			n++
		}
	}
	return n
}

// indicators marks the map's features that are only ever 0 or 1, or is nil.
func (s *Spec) indicators() []bool {
	if s.Map.Radial != nil {
		return nil
	}
	return s.Encoder.Indicators(s.Map)
}

// admitFeatures lets the model that a run goes on from learn the features of its sparse rows.
func (s *Spec) admitFeatures(budget Budget) error {
	set, m := s.Data, s.Map
	switch _, err := m.Select(set); {
	case err != nil:
		return fault.At(fault.Data, err)
	case !m.Wide() && !set.Named && set.Features > len(m.Inputs):
		return fault.Invalid(fault.Data, "the rows have the index %d, but the model has only %d features", set.Features-1, len(m.Inputs))
	case !m.Wide():
		return nil
	}
	features := max(m.Features, set.Features)
	indices := linear.NewRanks(features, m.Indices, feature.IndicesOf(set)).Indices
	err := cmp.Or(CheckSize(fault.Data, s.Labeling, len(indices)), budget.Take(fault.Data, ModelBytes(s.Labeling, len(indices), true)))
	if err != nil {
		return err
	}
	s.From = s.From.Widen(indices, features)
	s.Map = s.From.Map
	return nil
}
