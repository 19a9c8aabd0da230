package wire

import (
	"math/big"

	"github.com/perceptron/perceptron/internal/proof/capacity"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Point returns Cover's numbers for a pair, and what its trials have found if there are any.
func (q *Inquiry) Point(p, n int64, numbers capacity.Numbers, tally capacity.Tally) *pb.CapacityEvent {
	point := &pb.CapacityPoint{Points: p, Dimension: n, Fraction: &numbers.Fraction, Log10: &numbers.Log10, Count: decimal(numbers.Count)}
	if trials := q.request.GetTrials(); trials > 0 {
		low, _ := capacity.Wilson(tally.Separable, trials)
		_, high := capacity.Wilson(tally.Separable+tally.Undecided, trials)
		point.Experiment = &pb.Experiment{Trials: trials, Separable: &tally.Separable, Undecided: &tally.Undecided, Low: &low, High: &high}
	}
	if q.request.Epochs != nil {
		point.Experiment.Learned, point.Experiment.MedianUpdates = &tally.Learned, ifFinite(tally.MedianUpdates)
	}
	return &pb.CapacityEvent{Kind: &pb.CapacityEvent_Point{Point: point}}
}

func decimal(n *big.Int) *string {
	if n == nil {
		return nil
	}
	return new(n.String())
}

// Trial returns the event of one trial.
func Trial(p, n int64, t capacity.Trial) *pb.CapacityEvent {
	trial := &pb.Trial{Points: p, Dimension: n, Trial: t.Number, Verdict: verdictOf(t.Verdict)}
	if t.Separator != nil {
		trial.Weights, trial.Bias = t.Separator.W, &t.Separator.B
	}
	if t.Learned {
		trial.Updates = &t.Updates
	}
	return &pb.CapacityEvent{Kind: &pb.CapacityEvent_Trial{Trial: trial}}
}

// Progress returns the event for so much of a pair's work.
func Progress(p, n, done, total int64) *pb.CapacityEvent {
	return &pb.CapacityEvent{Kind: &pb.CapacityEvent_Progress{Progress: &pb.Progress{Points: p, Dimension: n, Done: done, Total: total}}}
}

// Result returns the last event. count is nil without a census, and cover is then not read.
func (q *Inquiry) Result(count *capacity.Count, cover *big.Int) *pb.CapacityEvent {
	result := &pb.CapacityResult{Pairs: int64(len(q.Points)) * int64(len(q.Dimensions))}
	if count != nil {
		result.Count, result.CoverCount, result.Undecided = decimal(count.Separable), decimal(cover), &count.Undecided
		result.Exact, result.Decimals = new(count.Undecided == 0), &q.frame.Decimals
		if general := cover != nil && cover.Cmp(count.Separable) == 0; general || count.Undecided == 0 {
			result.GeneralPosition = &general
		}
	}
	return &pb.CapacityEvent{Kind: &pb.CapacityEvent_Result{Result: result}}
}
