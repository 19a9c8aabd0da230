package train

import "github.com/perceptron/perceptron/internal/kernel"

// An Observer follows a run, on the run's goroutine. The weights that it is
// shown are valid only during the call. An error from it ends the run.
type Observer interface {
	Started(kernel.Classifier) error
	Updated(Update) error
	EpochEnded(Epoch) error
}

// Update is one change of the weights.
type Update struct {
	Number int64
	Epoch  int64
	Visits int64 // in the run so far, this one included
	Row    int   // fault.NoRow under the batch rule
	// With more than two classes, the row's own and the wrong one that scored best.
	Raised, Lowered int
	Weights         kernel.Classifier // after the change
}

// Epoch is an epoch that ran to its end.
type Epoch struct {
	Number   int64
	Mistakes int64 // the visits that called for an update
	Updates  int64 // in the run so far
	Visits   int64 // likewise
	Weights  kernel.Classifier
}

// Stop is why a run ended.
type Stop int

// The reasons.
const (
	Converged Stop = iota
	MaxEpochs
	MaxUpdates
	TimeLimit
	EndOfInput
)

// Result is how a run ended. The caller owns the weights.
type Result struct {
	Stop    Stop
	Epochs  int64 // begun
	Updates int64
	Weights kernel.Classifier
	Running kernel.Classifier // when Weights is their mean, the last weights
	State   State
	// RoundingRow is a row of a converged run that is right by less than the rounding errors, or nil.
	RoundingRow *int64
}
