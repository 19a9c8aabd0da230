package server

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/lift"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// The formats of a model. Each is written only by a model that needs it.
const (
	plainVersion   = 1
	centredVersion = 2
)

// shape is all of a model but its weights.
type shape struct {
	dataset.Labeling
	lift *lift.Lift
}

// newShape checks a degree, and the size of the model that it leads to.
func (c *call) newShape(labeling dataset.Labeling, inputs []string, field string, degree int32) (shape, error) {
	if degree < 1 {
		return shape{}, fault.Invalid(field, "%d is less than 1", degree)
	}
	features := lift.Size(len(inputs), int(degree))
	if degree == 1 {
		field = "dataset"
	}
	if err := c.lease.CheckFeatures(field, features); err != nil {
		return shape{}, err
	}
	if size := float64(kernel.Planes(len(labeling.Classes))) * (features + 1); size > dataset.MaxWeights {
		return shape{}, fault.TooLarge(field, "%d classes of %.0f features take %.0f weights; the limit is %d", len(labeling.Classes), features, size, dataset.MaxWeights)
	}
	l, err := lift.New(field, inputs, int(degree))
	return shape{labeling, l}, err
}

// twoClasses refuses more classes, in the name of what needs two.
func (s shape) twoClasses(field string) error {
	if len(s.Classes) == 2 {
		return nil
	}
	return fault.Invalid(field, "this needs two classes, but there are %d (%s); set one against the rest with dataset.positive",
		len(s.Classes), fault.QuoteList(s.Classes))
}

// wire returns c as events carry it, sharing its memory.
func (s shape) wire(c kernel.Classifier) (weights []float64, bias *float64, byClass []*pb.ClassWeights) {
	if len(c) == 1 {
		return c[0].W, &c[0].B, nil
	}
	for k := range c {
		byClass = append(byClass, s.wireClass(c, k))
	}
	return nil, nil, byClass
}

func (s shape) wireClass(c kernel.Classifier, k int) *pb.ClassWeights {
	return &pb.ClassWeights{Label: s.Classes[k], Weights: c[k].W, Bias: &c[k].B}
}

func (s shape) model(c kernel.Classifier) *pb.Model {
	m := &pb.Model{
		Version: plainVersion, FeatureNames: s.lift.Inputs, Classes: s.Classes, OneAgainstRest: s.AgainstRest, Degree: int32(s.lift.Degree),
		LabelCase: pb.LabelCase(s.Case),
	}
	if s.lift.Centre != nil {
		m.Version, m.Centre = centredVersion, s.lift.Centre
	}
	m.Weights, m.Bias, m.ClassWeights = s.wire(c)
	return m
}

// checkModel turns a request's model into a shape and weights.
func (c *call) checkModel(m *pb.Model) (shape, kernel.Classifier, error) {
	if err := checkModelNames(m); err != nil {
		return shape{}, nil, err
	}
	labeling := label.Labeling{Classes: m.GetClasses(), AgainstRest: m.GetOneAgainstRest(), Case: label.Case(m.GetLabelCase())}
	s, err := c.newShape(labeling, m.GetFeatureNames(), "model.degree", m.GetDegree())
	if err != nil {
		return shape{}, nil, err
	}
	if centre := m.GetCentre(); len(centre) > 0 {
		if m.GetVersion() < centredVersion || m.GetDegree() == 1 || checkWeights("", centre, len(s.lift.Inputs)) != nil {
			return shape{}, nil, fault.Invalid("model.centre", "it takes version 2, a degree above 1, and a finite number for each feature")
		}
		if s.lift, err = s.lift.About("model.centre", centre); err != nil {
			return shape{}, nil, err
		}
	}
	planes, field := m.GetClassWeights(), "model.class_weights"
	if len(s.Classes) == 2 && len(planes) == 0 {
		planes, field = []*pb.ClassWeights{{Label: s.Classes[0], Weights: m.GetWeights(), Bias: m.Bias}}, "model.weights"
	} else if len(s.Classes) == 2 || len(planes) != len(s.Classes) || len(m.GetWeights()) > 0 || m.Bias != nil {
		return shape{}, nil, fault.Invalid(field, "%d entries for %d classes; two classes take weights and bias, and more take one entry each", len(planes), len(s.Classes))
	}
	var weights kernel.Classifier
	for k, plane := range planes {
		switch {
		case plane.GetLabel() != s.Classes[k]:
			err = fault.Invalid(field, "entry %d is for %s, but that class is %s", k, fault.Quote(plane.GetLabel()), fault.Quote(s.Classes[k]))
		case plane.Bias == nil || !kernel.Finite(plane.GetBias()):
			err = fault.Invalid(field, "the bias is missing or not finite")
		default:
			err = checkWeights(field, plane.GetWeights(), len(s.lift.Names))
		}
		if err != nil {
			return shape{}, nil, err
		}
		weights = append(weights, kernel.Weights{W: plane.GetWeights(), B: plane.GetBias()})
	}
	return s, weights, nil
}

func checkModelNames(m *pb.Model) error {
	classes := m.GetClasses()
	switch {
	case m == nil:
		return fault.Invalid("model", "it is missing")
	case m.GetVersion() < plainVersion || m.GetVersion() > centredVersion:
		return fault.Invalid("model.version", "it is %d, but this server reads versions %d to %d", m.GetVersion(), plainVersion, centredVersion)
	case len(m.GetFeatureNames()) == 0:
		return fault.Invalid("model.feature_names", "there are no features")
	case len(classes) < 2 || len(classes) > dataset.MaxClasses || m.GetOneAgainstRest() && len(classes) != 2:
		return fault.Invalid("model.classes", "there are %d; a model has 2 to %d, and 2 if one is against the rest", len(classes), dataset.MaxClasses)
	}
	for k, class := range classes {
		if class == "" || len(class) > dataset.MaxLabelBytes+len("not ") || slices.Index(classes, class) != k {
			return fault.Invalid("model.classes", "%s is empty, too long or repeated", fault.Quote(class))
		}
	}
	return cmp.Or(checkLabelCase("model.label_case", m.GetLabelCase()),
		dataset.CheckNames("model.feature_names", m.GetFeatureNames()))
}

func checkWeights(field string, weights []float64, features int) error {
	if len(weights) != features {
		return fault.Invalid(field, "%d weights for %d features", len(weights), features)
	}
	if bad := slices.IndexFunc(weights, func(w float64) bool { return !kernel.Finite(w) }); bad >= 0 {
		return fault.Invalid(field, "weights[%d] is %v; every weight must be finite", bad, weights[bad])
	}
	return nil
}

// continueFrom checks a model that a run goes on from, against the request's other
// choices.
func (c *call) continueFrom(m *pb.Model, settings *pb.Settings, positiveField, positive string) (shape, kernel.Classifier, error) {
	s, weights, err := c.checkModel(m)
	switch {
	case err != nil:
	case settings.GetDegree() != m.GetDegree():
		err = fault.Invalid("settings.degree", "it is %d, but the model's is %d; leave it out", settings.GetDegree(), m.GetDegree())
	case positive != "" && (len(s.Classes) != 2 || s.Find(positive) != 1):
		err = fault.Invalid(positiveField, "the model has its own classes, %s; leave it out", fault.QuoteList(s.Classes))
	}
	return s, weights, err
}
