package run

import "github.com/perceptron/perceptron/internal/ml/linear"

// Tally is the record of predictions that were each made before their row was learned from.
type Tally struct {
	Rows, Errors        int64
	RecentErrors        int64 // among the last RecentRows
	Unlabelled, Skipped int64
	Weight, Cost        linear.Total // of those rows, and of those errors
	Weighted            bool
}

// RecentRows is how far back a tally's recent errors go.
const RecentRows = 1000

// Recent has a bit for each of those rows that was an error, at its number modulo RecentRows.
type Recent [RecentRows / 8]byte

func (t *Tally) add(recent *Recent, weight float64, wrong bool) {
	at := uint64(t.Rows) % RecentRows
	bits, bit := &recent[at/8], byte(1)<<(at%8)
	t.Rows++
	t.Weight.Add(weight)
	if *bits&bit != 0 {
		*bits, t.RecentErrors = *bits&^bit, t.RecentErrors-1
	}
	if wrong {
		*bits, t.RecentErrors, t.Errors = *bits|bit, t.RecentErrors+1, t.Errors+1
		t.Cost.Add(weight)
	}
}
