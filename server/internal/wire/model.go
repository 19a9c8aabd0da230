package wire

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// newestVersion is the last format of a model.
const newestVersion = 4

// Model is a model that has been checked. Any number of calls may share it.
type Model struct {
	run.Model
	predictor *evaluate.Predictor
	header    *pb.Model // with just what a request's settings depend on, and its origin
}

// model checks the model in a request, or finds the upload that it names. It passes over the training unless that is
// wanted.
func (c Checker) model(m *pb.Model, training bool) (_ *Model, err error) {
	if m.GetId() != "" {
		if !proto.Equal(m, &pb.Model{Id: m.GetId()}) {
			return nil, fault.Invalid("model.id", "it stands for the whole model; set no other field")
		}
		model, err := c.UploadedModel(m.GetId())
		return model, fault.At("model.id", err)
	}
	model := &Model{header: &pb.Model{
		Degree: m.GetDegree(), LabelCase: m.GetLabelCase(), Training: &pb.Training{Settings: m.GetTraining().GetSettings()},
	}}
	setOrigin(model.header, m)
	var t *pb.Training
	if training {
		t = m.GetTraining()
	}
	if model.Schema, err = c.checkSchema(m, t); err != nil {
		return nil, err
	}
	if err := c.Lease.Take("model", run.ModelBytes(model.Labeling, model.Map.Len(), len(t.GetRunning()) > 0)); err != nil {
		return nil, err
	}
	if model.Weights, err = checkClassifier(m, model.Map); err != nil {
		return nil, err
	}
	model.predictor = evaluate.NewPredictor(model.Weights)
	return model, checkTraining(t, &model.Model)
}

// header returns what a request's settings depend on, in its model, which may be nil.
func (c Checker) header(m *pb.Model) (*pb.Model, error) {
	if m.GetId() == "" {
		return m, nil
	}
	model, err := c.model(m, false)
	if err != nil {
		return nil, err
	}
	return model.header, nil
}

func (c Checker) checkSchema(m *pb.Model, t *pb.Training) (s run.Schema, err error) {
	if err := checkModelNames(m); err != nil {
		return s, err
	}
	if s.Encoder, err = c.checkEncodings(m); err != nil {
		return s, err
	}
	inputs := feature.Map{Inputs: m.GetFeatureNames(), Features: int(m.GetFeatures())}
	if s.Encoder != nil {
		if inputs = inputsOfEncoder(s.Encoder); inputs.Features != int(m.GetFeatures()) {
			return s, fault.Invalid("model.features", "it is %d, but for these encodings it must be %d", m.GetFeatures(), inputs.Features)
		}
	}
	if inputs.Wide() {
		listed, err := listedFeatures(m, t)
		if err != nil {
			return s, err
		} else if inputs.Indices == nil {
			inputs.Indices = listed
		}
	}
	s.Labeling = label.Labeling{Classes: m.GetClasses(), AgainstRest: m.GetOneAgainstRest(), Case: label.Case(m.GetLabelCase())}
	if m.GetRadial() != nil {
		s.Map, err = c.checkRadial(m, s.Labeling, inputs)
	} else {
		s.Map, err = run.NewMap(c.Lease, s.Labeling, inputs, int(m.GetDegree()))
	}
	if err != nil {
		return s, liftIn("model.", err)
	}
	centre := m.GetCentre()
	fits := m.GetVersion() >= 2 && m.GetDegree() > 1 && checkWeights("", centre, len(s.Map.Inputs)) == nil
	if len(centre) > 0 && !fits {
		return s, fault.Invalid("model.centre", "it takes version 2, a degree above 1, and a finite number for each feature")
	}
	s.Map, err = s.Map.About(centre)
	return s, fault.At("model.centre", err)
}

// listedFeatures returns those that a wide model has any number for, in rising order.
func listedFeatures(m *pb.Model, t *pb.Training) ([]int32, error) {
	lists := [][]int32{m.GetSparse().GetIndices(), t.GetScaling().GetIndices()}
	for _, class := range m.GetClassWeights() {
		lists = append(lists, class.GetSparse().GetIndices())
	}
	for _, h := range t.GetRunning() {
		lists = append(lists, h.GetSparse().GetIndices())
	}
	for _, sum := range t.GetSums() {
		lists = append(lists, sum.GetSum().GetSparse().GetIndices())
	}
	for _, list := range lists {
		if i := slices.IndexFunc(list, func(j int32) bool { return j < 0 || j >= m.GetFeatures() }); i >= 0 {
			return nil, fault.Invalid("model", "the index %d is not from 0 to %d", list[i], m.GetFeatures()-1)
		}
	}
	return linear.NewRanks(int(m.GetFeatures()), lists...).Indices, nil
}

func checkClassifier(m *pb.Model, features *feature.Map) (weights linear.Classifier, err error) {
	classes, entries, field := m.GetClasses(), m.GetClassWeights(), fault.Place("model.class_weights")
	if len(classes) == 2 && len(entries) == 0 {
		entries = []*pb.ClassWeights{{Label: classes[0], Weights: m.GetWeights(), Sparse: m.GetSparse(), Bias: m.Bias}}
		field = "model.weights"
	} else if len(classes) == 2 || len(entries) != len(classes) || len(m.GetWeights()) > 0 || m.GetSparse() != nil || m.Bias != nil {
		return nil, fault.Invalid(field, "%d entries for %d classes; two classes take weights and bias, "+
			"and more take one entry each", len(entries), len(classes))
	}
	for k, entry := range entries {
		switch {
		case entry.GetLabel() != classes[k]:
			return nil, fault.Invalid(field, "entry %d is for %s, but that class is %s",
				k, fault.Quote(entry.GetLabel()), fault.Quote(classes[k]))
		case entry.Bias == nil:
			return nil, fault.Invalid(field, "the bias is missing or not finite")
		case entry.GetChanges() != nil:
			return nil, fault.Invalid(field, "a model takes whole weights, and not changes")
		}
		h, err := checkHyperplane(field, entry, features)
		if err != nil {
			return nil, err
		}
		weights = append(weights, h)
	}
	return weights, nil
}

func checkModelNames(m *pb.Model) error {
	classes := m.GetClasses()
	switch {
	case m == nil:
		return fault.Invalid("model", "it is missing")
	case m.GetVersion() < 1 || m.GetVersion() > newestVersion:
		return fault.Invalid("model.version", "it is %d, but this server reads versions 1 to %d", m.GetVersion(), newestVersion)
	case m.GetFeatures() != 0 && len(m.GetEncodings()) == 0 &&
		(m.GetFeatures() <= data.MaxFeatures || m.GetFeatures() > data.MaxSparseFeatures || len(m.GetFeatureNames()) > 0):
		return fault.Invalid("model.features", "it is %d; a wide model has %d to %d, and no names",
			m.GetFeatures(), data.MaxFeatures+1, data.MaxSparseFeatures)
	case len(m.GetFeatureNames()) == 0 && m.GetFeatures() == 0:
		return fault.Invalid("model.feature_names", "there are no features")
	case len(classes) < 2 || len(classes) > data.MaxClasses || m.GetOneAgainstRest() && len(classes) != 2:
		return fault.Invalid("model.classes", "there are %d; a model has 2 to %d, and 2 if one is against the rest",
			len(classes), data.MaxClasses)
	}
	seen := map[string]bool{}
	for _, class := range classes {
		if class == "" || len(class) > data.MaxLabelBytes+len("not ") || seen[class] {
			return fault.Invalid("model.classes", "%s is empty, too long or repeated", fault.Quote(class))
		}
		seen[class] = true
	}
	return cmp.Or(checkEnum("model.label_case", m.GetLabelCase()),
		fault.At("model.feature_names", data.CheckNames(m.GetFeatureNames())))
}

func modelOf(s run.Schema, c linear.Classifier, training *pb.Training) *pb.Model {
	m := &pb.Model{
		FeatureNames: s.Columns(), Encodings: encodingsOf(s.Encoder), Degree: int32(s.Map.Degree), Centre: s.Map.Centre,
		Classes: s.Classes, OneAgainstRest: s.AgainstRest, LabelCase: pb.LabelCase(s.Case), Training: training,
		Features: int32(s.Map.Features), Radial: radialOf(s.Map),
	}
	m.Weights, m.Sparse, m.Bias, m.ClassWeights = formOf(s).weights(c)
	m.Version = m.OldestVersion()
	return m
}
