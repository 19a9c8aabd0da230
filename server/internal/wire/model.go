package wire

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// The formats of a model. Each is written only by a model that needs it.
const (
	plainVersion   = 1
	centredVersion = 2
)

// newSchema checks the degree in a field, and the size of the model that it leads to.
func (c Checker) newSchema(labeling label.Labeling, inputs []string, field fault.Place, degree int32) (s run.Schema, err error) {
	if degree < 1 {
		return s, fault.Invalid(field, "%d is less than 1", degree)
	}
	features, classes := feature.Size(len(inputs), int(degree)), len(labeling.Classes)
	if degree == 1 {
		field = "dataset"
	}
	if err := c.Lease.CheckFeatures(field, features); err != nil {
		return s, err
	}
	if size := float64(linear.Hyperplanes(classes)) * (features + 1); size > data.MaxWeights {
		return s, fault.TooLarge(field, "%d classes of %.0f features take %.0f weights; the limit is %d",
			classes, features, size, data.MaxWeights)
	}
	s.Labeling = labeling
	s.Map, err = feature.NewMap(inputs, int(degree))
	return s, fault.At(field, err)
}

// schemaOf returns the schema of a new model for set, which came as d.
func (c Checker) schemaOf(set *data.Set, d *pb.Dataset, degreeField fault.Place, degree int32) (run.Schema, error) {
	labeling, err := set.Labeling(d.GetPositive(), label.Case(d.GetLabelCase()))
	if err != nil {
		return run.Schema{}, fault.At(fault.Positive, err)
	}
	return c.newSchema(labeling, set.FeatureNames, degreeField, degree)
}

// model checks all of a model but its training.
func (c Checker) model(m *pb.Model) (model *run.Model, err error) {
	if err := checkModelNames(m); err != nil {
		return nil, err
	}
	model = &run.Model{}
	labeling := label.Labeling{Classes: m.GetClasses(), AgainstRest: m.GetOneAgainstRest(), Case: label.Case(m.GetLabelCase())}
	if model.Schema, err = c.newSchema(labeling, m.GetFeatureNames(), "model.degree", m.GetDegree()); err != nil {
		return nil, err
	}
	centre := m.GetCentre()
	fits := m.GetVersion() >= centredVersion && m.GetDegree() > 1 && checkWeights("", centre, len(model.Map.Inputs)) == nil
	if len(centre) > 0 && !fits {
		return nil, fault.Invalid("model.centre", "it takes version 2, a degree above 1, and a finite number for each feature")
	}
	if model.Map, err = model.Map.About(centre); err != nil {
		return nil, fault.At("model.centre", err)
	}
	model.Weights, err = checkClassifier(m, len(model.Map.Names))
	return model, err
}

func checkClassifier(m *pb.Model, features int) (weights linear.Classifier, err error) {
	classes, entries, field := m.GetClasses(), m.GetClassWeights(), fault.Place("model.class_weights")
	if len(classes) == 2 && len(entries) == 0 {
		entries, field = []*pb.ClassWeights{{Label: classes[0], Weights: m.GetWeights(), Bias: m.Bias}}, "model.weights"
	} else if len(classes) == 2 || len(entries) != len(classes) || len(m.GetWeights()) > 0 || m.Bias != nil {
		return nil, fault.Invalid(field, "%d entries for %d classes; two classes take weights and bias, "+
			"and more take one entry each", len(entries), len(classes))
	}
	for k, entry := range entries {
		switch {
		case entry.GetLabel() != classes[k]:
			return nil, fault.Invalid(field, "entry %d is for %s, but that class is %s",
				k, fault.Quote(entry.GetLabel()), fault.Quote(classes[k]))
		case entry.Bias == nil || !linear.Finite(entry.GetBias()):
			return nil, fault.Invalid(field, "the bias is missing or not finite")
		}
		if err := checkWeights(field, entry.GetWeights(), features); err != nil {
			return nil, err
		}
		weights = append(weights, linear.Hyperplane{W: entry.GetWeights(), B: entry.GetBias()})
	}
	return weights, nil
}

func checkModelNames(m *pb.Model) error {
	classes := m.GetClasses()
	switch {
	case m == nil:
		return fault.Invalid("model", "it is missing")
	case m.GetVersion() < plainVersion || m.GetVersion() > centredVersion:
		return fault.Invalid("model.version", "it is %d, but this server reads versions %d to %d",
			m.GetVersion(), plainVersion, centredVersion)
	case len(m.GetFeatureNames()) == 0:
		return fault.Invalid("model.feature_names", "there are no features")
	case len(classes) < 2 || len(classes) > data.MaxClasses || m.GetOneAgainstRest() && len(classes) != 2:
		return fault.Invalid("model.classes", "there are %d; a model has 2 to %d, and 2 if one is against the rest",
			len(classes), data.MaxClasses)
	}
	for k, class := range classes {
		if class == "" || len(class) > data.MaxLabelBytes+len("not ") || slices.Index(classes, class) != k {
			return fault.Invalid("model.classes", "%s is empty, too long or repeated", fault.Quote(class))
		}
	}
	return cmp.Or(checkEnum("model.label_case", m.GetLabelCase()),
		fault.At("model.feature_names", data.CheckNames(m.GetFeatureNames())))
}

// weightsOf returns c as messages carry it, sharing its memory.
func weightsOf(c linear.Classifier, classes []string) (weights []float64, bias *float64, byClass []*pb.ClassWeights) {
	if c.Classes() == 2 {
		return c[0].W, &c[0].B, nil
	}
	for k := range c {
		byClass = append(byClass, classWeights(c, classes, k))
	}
	return nil, nil, byClass
}

func classWeights(c linear.Classifier, classes []string, k int) *pb.ClassWeights {
	return &pb.ClassWeights{Label: classes[k], Weights: c[k].W, Bias: &c[k].B}
}

func modelOf(s run.Schema, c linear.Classifier, training *pb.Training) *pb.Model {
	m := &pb.Model{
		Version: plainVersion, FeatureNames: s.Map.Inputs, Degree: int32(s.Map.Degree), Centre: s.Map.Centre,
		Classes: s.Classes, OneAgainstRest: s.AgainstRest, LabelCase: pb.LabelCase(s.Case), Training: training,
	}
	if s.Map.Centre != nil {
		m.Version = centredVersion
	}
	m.Weights, m.Bias, m.ClassWeights = weightsOf(c, s.Classes)
	return m
}
