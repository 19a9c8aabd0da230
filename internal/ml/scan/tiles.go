package scan

import (
	"context"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// The shape of the inner loop over tiles: so many rows against so many hyperplanes.
const (
	tileRows = 8
	lanes    = 16
)

// tiledRows is the [bounder] for two classes. It has a hyperplane in each lane.
type tiledRows struct {
	singleRows
	rows []int32 // in the order of the tiles
}

func newTiledRows(p *data.Problem) *tiledRows {
	return &tiledRows{singleRows: newSingleRows(p, tileRows)}
}

func (t *tiledRows) arrange(ctx context.Context, guide linear.Classifier) error {
	sorted, err := t.hardestFirst(ctx, guide)
	if err != nil {
		return err
	}
	t.rows = inTurn(sorted, t.Y)
	return t.fill(ctx, t.rows)
}

// inTurn takes rows from each class in turn, while both last. Weights that swing from side to side err on one class
// at a time, and would otherwise have to pass all the hard rows of the other.
func inTurn(rows []int32, y []int8) []int32 {
	mixed := make([]int32, 0, len(rows))
	var next [2]int
	for len(mixed) < len(rows) {
		for class, label := range [2]int8{-1, 1} {
			for next[class] < len(rows) && y[rows[next[class]]] != label {
				next[class]++
			}
			if next[class] < len(rows) {
				mixed = append(mixed, rows[next[class]])
				next[class]++
			}
		}
	}
	return mixed
}
