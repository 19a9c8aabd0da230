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

// rowsOf returns those of a table of numbers. One with no label is absent.
func rowsOf(t *pb.Table) Rows {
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

// present returns the rows that a weight of 0, their own or their class's, does not make absent.
func (r Rows) present(labeling label.Labeling, weighting *pb.ClassWeighting) Rows {
	absent := label.Labeling{Case: labeling.Case}
	for _, class := range weighting.GetByLabel() {
		if class.GetWeight() == 0 {
			absent.Classes = append(absent.Classes, class.GetLabel())
		}
	}
	if r.Weights == nil && absent.Classes == nil {
		return r
	}
	isAbsent := func(text string) bool {
		k := labeling.Find(text)
		if k < 0 {
			return absent.Find(text) >= 0
		}
		// Among the rest, a label can have a weight of 0 of its own.
		return slices.Contains(absent.Classes, labeling.Classes[k]) || labeling.AgainstRest && k == 0 && absent.Find(text) >= 0
	}
	kept := Rows{Features: r.Features}
	for i, text := range r.Labels {
		if (r.Weights == nil || r.Weights[i] != 0) && !isAbsent(text) {
			kept.X, kept.Labels = append(kept.X, r.X[i]), append(kept.Labels, text)
		}
	}
	return kept
}
