package wire

import (
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const classWeightField = "settings.class_weight"

func checkWeighting(w *pb.ClassWeighting) error {
	if w.GetBalanced() && len(w.GetByLabel()) > 0 {
		return fault.Invalid(classWeightField, "balanced gives every class its weight; leave out by_label")
	}
	if len(w.GetByLabel()) > data.MaxLabels {
		return fault.TooLarge(classWeightField, "%d labels; the limit is %d", len(w.GetByLabel()), data.MaxLabels)
	}
	for _, entry := range w.GetByLabel() {
		switch name, weight := entry.GetLabel(), entry.GetWeight(); {
		case name == "" || len(name) > data.MaxLabelBytes+len("not "):
			return fault.Invalid(classWeightField, "the label %s is empty or too long", fault.Quote(name))
		case entry.Weight == nil:
			return fault.Invalid(classWeightField, "%s has no weight", fault.Quote(name))
		case weight < 0 || !linear.Finite(weight):
			return fault.Invalid(classWeightField, "the weight of %s is %v; it must be finite, and 0 or more", fault.Quote(name), weight)
		}
	}
	return nil
}

// absence returns the test of whether a label has the class weight 0, or nil if none has. Its error names a label of
// that weight which is not among those known.
func (j *Job) absence(known []string, c label.Case) (absent func(string) bool, err error) {
	var names []string
	for _, entry := range j.Settings.GetClassWeight().GetByLabel() {
		if entry.GetWeight() != 0 {
			continue
		}
		among := label.Labeling{Classes: known, Case: c}
		if k := among.Find(entry.GetLabel()); k >= 0 {
			names = append(names, known[k])
		} else {
			names, err = append(names, entry.GetLabel()), fault.At(classWeightField, among.Unknown(fault.NoRow, entry.GetLabel()))
		}
	}
	if names == nil {
		return nil, nil
	}
	others := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return slices.Contains(names, name) })
	all := label.Labeling{Classes: slices.Concat(names, others), Case: c}
	return func(name string) bool {
		k := all.Find(name)
		return 0 <= k && k < len(names)
	}, err
}

// present returns a set without the rows whose class has the weight 0. Its error is that of absence.
func (j *Job) present(set *data.Set, c label.Case) (*data.Set, error) {
	if labelled := set != nil && set.Unlabelled == nil; !labelled || j.Settings.GetClassWeight() == nil {
		return set, nil
	}
	known, _ := label.Sort(set.Classes, c)
	absent, err := j.absence(known, c)
	if absent != nil {
		set = set.Without(absent)
	}
	return set, err
}

// checkClassWeights gives the job's classes their weights.
func (j *Job) checkClassWeights() error {
	spec, entries := &j.Spec, j.Settings.GetClassWeight().GetByLabel()
	if spec.Balanced = j.Settings.GetClassWeight().GetBalanced(); len(entries) == 0 {
		return nil
	}
	spec.ClassWeight = slices.Repeat([]float64{1}, len(spec.Classes))
	classes, given := label.Labeling{Classes: spec.Classes, Case: spec.Case}, map[int]bool{}
	for _, entry := range entries {
		switch k := classes.Find(entry.GetLabel()); {
		case k < 0 && entry.GetWeight() == 0:
		case k < 0:
			return fault.At(classWeightField, classes.Unknown(fault.NoRow, entry.GetLabel()))
		case given[k]:
			return fault.Invalid(classWeightField, "the class %s has two weights", fault.Quote(spec.Classes[k]))
		case entry.GetWeight() == 0 && spec.AgainstRest && k == 0:
			return fault.Invalid(classWeightField, "%s stands for many labels; give the weight 0 to each", fault.Quote(spec.Classes[k]))
		case entry.GetWeight() == 0:
			given[k] = true // Its rows are gone, but rows that only resemble them are not.
		default:
			spec.ClassWeight[k], given[k] = entry.GetWeight(), true
		}
	}
	return nil
}

// keptWeighting returns the class weights as a model keeps them: balanced ones as the numbers that they came to.
func (j *Job) keptWeighting(byClass []float64) *pb.ClassWeighting {
	if !j.Spec.Balanced {
		return j.Settings.GetClassWeight()
	}
	kept := &pb.ClassWeighting{}
	for k := range byClass {
		kept.ByLabel = append(kept.ByLabel, &pb.LabelWeight{Label: j.Spec.Classes[k], Weight: &byClass[k]})
	}
	return kept
}

// ifWeighted returns a sum of weights for a field that only a weighted run sets.
func (j *Job) ifWeighted(sum float64) *float64 {
	if !j.Spec.Weighted() {
		return nil
	}
	return &sum
}
