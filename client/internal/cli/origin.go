package cli

import (
	"cmp"

	"github.com/perceptron/perceptron/client/internal/table"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// origin is what a saved model remembers of the file that it was learned from.
type origin struct {
	labelName, weightName string
	firstIndex            int
	ignored               []string
	// skipsZero is set if the run had each index for its position, and the file proved to be numbered from 1.
	skipsZero bool
}

// originOf returns the origin of a model that is learned from a file with this layout. from may be nil.
func originOf(layout table.Layout, from *pb.Model) origin {
	return origin{
		labelName: layout.LabelName, weightName: cmp.Or(layout.WeightName, from.GetWeightName()),
		firstIndex: layout.FirstIndex, ignored: layout.Ignored,
	}
}

func originOfModel(m *pb.Model) origin {
	return origin{labelName: m.GetLabelName(), weightName: m.GetWeightName(), firstIndex: int(m.GetFirstIndex()), ignored: m.GetIgnoredIndices()}
}

// record writes o into model.
func (o origin) record(model *pb.Model) {
	model.LabelName, model.WeightName = o.labelName, o.weightName
	model.FirstIndex, model.IgnoredIndices = int32(o.firstIndex), o.ignored
	if o.skipsZero {
		numberFromOne(model)
	}
}

// numberFromOne moves each feature of a wide model, which has none at position 0, down by one position.
func numberFromOne(model *pb.Model) {
	model.FirstIndex = 1
	training := model.GetTraining()
	vectors := []*pb.Sparse{model.GetSparse()}
	for _, class := range model.GetClassWeights() {
		vectors = append(vectors, class.GetSparse())
	}
	for _, running := range training.GetRunning() {
		vectors = append(vectors, running.GetSparse())
	}
	for _, sum := range training.GetSums() {
		vectors = append(vectors, sum.GetSum().GetSparse())
	}
	for _, v := range vectors {
		if v != nil {
			v.Indices = lowered(v.GetIndices())
		}
	}
	if training != nil {
		training.RowsDigest = nil // It hashes the old positions.
	}
}

// lowered returns a copy, since vectors may share their positions.
func lowered(positions []int32) []int32 {
	lower := make([]int32, len(positions))
	for k, position := range positions {
		lower[k] = position - 1
	}
	return lower
}
