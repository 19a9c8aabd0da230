package chart

import (
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/perceptron/perceptron/internal/label"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Rows is the data behind a picture.
type Rows struct {
	Features []string
	X        [][]float64
	Labels   []string
	Weights  []float64 // nil if the rows have none
}

// RowsOf returns those of a table of numbers. One with no label is absent.
func RowsOf(t *pb.Table) Rows {
	rows := Rows{Labels: t.GetLabels(), X: make([][]float64, len(t.GetLabels())), Weights: slices.Repeat([]float64{1}, len(t.GetLabels()))}
	for _, c := range t.GetColumns() {
		rows.Features = append(rows.Features, c.GetName())
		for i, v := range c.GetNumbers() {
			rows.X[i] = append(rows.X[i], v)
		}
	}
	for i, label := range rows.Labels {
		if label == "" {
			rows.Weights[i] = 0
		}
	}
	return rows
}

// areFeatures reports whether the rows are just what a model with these encodings weighs.
func (r Rows) areFeatures(encodings []*pb.Encoding) bool {
	return encodings == nil || pb.IsPlain(encodings) && len(encodings) == len(r.Features)
}

func (r Rows) point(row int) plotter.XY { return plotter.XY{X: r.X[row][0], Y: r.X[row][1]} }

func labelingOf(s *pb.Started) label.Labeling {
	return label.Labeling{Classes: s.GetClasses(), AgainstRest: s.GetOneAgainstRest(), Case: label.Case(s.GetLabelCase())}
}

// ClassesIn returns the class that each row has in a run, or -1 if it is absent. It returns nil unless the rows are points
// of one or two features, which are all that the run has.
func (r Rows) ClassesIn(s *pb.Started) (classes []int) {
	if r.X == nil || !r.areFeatures(s.GetEncodings()) {
		return nil
	}
	labeling := labelingOf(s)
	isPresent := r.presence(labeling, s.GetTraining().GetSettings().GetClassWeight())
	for i, text := range r.Labels {
		if classes = append(classes, -1); isPresent(i) {
			classes[i] = labeling.Find(text)
		}
	}
	return classes
}

// presence returns a function that is false for a row which a weight of 0, its own or its class's, makes absent.
func (r Rows) presence(labeling label.Labeling, weighting *pb.ClassWeighting) func(row int) bool {
	absent := label.Labeling{Case: labeling.Case}
	for _, class := range weighting.GetByLabel() {
		if class.GetWeight() == 0 {
			absent.Classes = append(absent.Classes, class.GetLabel())
		}
	}
	isAbsent := func(text string) bool {
		k := labeling.Find(text)
		if k < 0 { // The run would have refused a row that is present and of no class.
			return true
		}
		// Among the rest, a label can have a weight of 0 of its own.
		return slices.Contains(absent.Classes, labeling.Classes[k]) || labeling.AgainstRest && k == 0 && absent.Find(text) >= 0
	}
	return func(row int) bool {
		return (r.Weights == nil || r.Weights[row] != 0) && !isAbsent(r.Labels[row])
	}
}

// present returns the rows that are not absent.
func (r Rows) present(labeling label.Labeling, weighting *pb.ClassWeighting) Rows {
	kept, isPresent := Rows{Features: r.Features}, r.presence(labeling, weighting)
	for i := range r.X {
		if isPresent(i) {
			kept.X, kept.Labels = append(kept.X, r.X[i]), append(kept.Labels, r.Labels[i])
		}
	}
	return kept
}
