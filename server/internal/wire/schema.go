package wire

import (
	"cmp"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// labelingOf returns the classes of a new model for set, which came as d.
func labelingOf(set *data.Set, d *pb.Dataset) (label.Labeling, error) {
	labeling, err := set.Labeling(d.GetPositive(), label.Case(d.GetLabelCase()))
	return labeling, fault.At(fault.Positive, err)
}

// liftOf checks the fields that ask for monomials or bumps. The degree's own range is checked with its map.
func liftOf(degree int32, radial *int32, width *float64) (run.Lift, error) {
	lift := run.Lift{Degree: int(degree), Bumps: int(*cmp.Or(radial, new(int32))), Width: *cmp.Or(width, new(float64))}
	switch {
	case radial == nil && width != nil:
		return lift, fault.Invalid(fault.RadialWidth, "it is the width of %v, which is not set", fault.Radial)
	case radial == nil:
		return lift, nil
	case degree != 1:
		return lift, fault.Invalid(fault.Radial, "bumps take the place of monomials, so leave out %v", fault.Degree)
	}
	return lift, cmp.Or(checkAtLeast(fault.Radial, new(int64(*radial)), 1), checkPositive(fault.RadialWidth, width))
}

// liftIn names the fields of a lift as those of another message than the settings, whose path is prefix.
func liftIn(prefix fault.Place, err error) error {
	rename := func(p fault.Place) fault.Place {
		if name, isLift := map[fault.Place]fault.Place{fault.Degree: "degree", fault.Radial: "radial", fault.RadialWidth: "radial_width"}[p]; isLift {
			return prefix + name
		}
		return p
	}
	return fault.Change(err, func(f *fault.Error) { f.Place, f.Cause = rename(f.Place), f.Cause.Rename(rename) })
}

// checkRadial returns the map of a model that has bumps.
func (c Checker) checkRadial(m *pb.Model, labeling label.Labeling, inputs feature.Map) (*feature.Map, error) {
	r, d := m.GetRadial(), len(inputs.Inputs)
	centres, scale := r.GetCentres(), r.GetScale()
	if inputs.Wide() || m.GetVersion() < m.OldestVersion() || m.GetDegree() != 1 || len(centres) == 0 || len(centres)%d != 0 ||
		checkWeights("", centres, len(centres)) != nil || len(scale) != 0 && len(scale) != d || !(r.GetWidth() > 0) {
		return nil, fault.Invalid("model.radial", "it takes version 4, degree 1, a positive width, finite centres with a "+
			"number for each feature, and a scale for each feature or for none")
	}
	if err := run.CheckBumps(c.Lease, labeling, &inputs, len(centres)/d); err != nil {
		return nil, err
	}
	return feature.NewRadialMap(inputs.Inputs, feature.Radial{Centres: centres, Scale: scale, Width: r.GetWidth()})
}

func radialOf(m *feature.Map) *pb.Radial {
	if m.Radial == nil {
		return nil
	}
	return &pb.Radial{Centres: m.Radial.Centres, Scale: m.Radial.Scale, Width: m.Radial.Width}
}

// pairOf returns a set without the rows that are not of the two classes which d names, if it names any.
func pairOf(set *data.Set, d *pb.Dataset) (*data.Set, error) {
	const field = "dataset.classes"
	names, labelCase := d.GetClasses(), label.Case(d.GetLabelCase())
	switch {
	case len(names) == 0:
		return set, nil
	case set.Unlabelled != nil:
		return nil, set.Unlabelled
	case len(names) != 2:
		return nil, fault.Invalid(field, "it takes two classes, and not %d", len(names))
	}
	known, _ := label.Sort(set.Classes, labelCase)
	all := label.Labeling{Classes: known, Case: labelCase}
	for _, name := range names {
		if all.Find(name) < 0 {
			return nil, fault.Invalid(field, "%s is not a class; the classes are %s", fault.Quote(name), fault.QuoteList(known))
		}
	}
	first, second := all.Find(names[0]), all.Find(names[1])
	if first == second {
		return nil, fault.Invalid(field, "%s and %s are one class", fault.Quote(names[0]), fault.Quote(names[1]))
	}
	return set.Without(func(name string) bool { return all.Find(name) != first && all.Find(name) != second }), nil
}
