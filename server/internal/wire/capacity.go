package wire

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/capacity"
	"github.com/perceptron/perceptron/internal/proof/separate"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
)

// Inquiry is a request to Capacity that has been checked.
type Inquiry struct {
	Points, Dimensions []int64
	Census             *capacity.Census // of the user's own points, unless trials estimate it
	Workers            int              // that the lease pays for

	request *pb.CapacityRequest
	frame   *separate.Frame // the user's own points, or nil
}

// Capacity checks a request, before any of its work is done.
func (c Checker) Capacity(ctx context.Context, r *pb.CapacityRequest, maxWork float64) (*Inquiry, error) {
	q := &Inquiry{request: r, Points: r.GetPoints(), Dimensions: r.GetDimensions(), Workers: pace.Workers(math.MaxInt)}
	if err := q.check(ctx, c); err != nil {
		return nil, err
	}
	return q, q.checkWork(c.Lease, maxWork)
}

func (q *Inquiry) check(ctx context.Context, c Checker) error {
	const maxPairs, noTrials = 1_000_000, "it is for an experiment, and there are no trials"
	r := q.request
	switch own := r.GetDataset() != nil; {
	case own && len(q.Points) > 0:
		return fault.Invalid("points", "the data gives P; leave out the list")
	case own && len(q.Dimensions) > 0:
		return fault.Invalid("dimensions", "the data gives N; leave out the list")
	case !own && r.GetNoBias():
		return fault.Invalid("no_bias", "it is for points of your own; otherwise N counts all the weights")
	case r.GetDataset().GetClasses() != nil:
		return fault.Invalid("dataset.classes", "every labeling is counted, so the labels are not used")
	case r.GetDataset().GetPositive() != "":
		return fault.Invalid("dataset.positive", "every labeling is counted, so no class is positive")
	case r.Trials == nil && r.Epochs != nil:
		return fault.Invalid("epochs", noTrials)
	case r.Trials == nil && r.Seed != nil:
		return fault.Invalid("seed", noTrials)
	case r.Trials == nil && r.GetEachTrial():
		return fault.Invalid("each_trial", noTrials)
	}
	err := cmp.Or(checkAtLeast("trials", r.Trials, 1), checkAtLeast("epochs", r.Epochs, 1),
		checkAtLeast("skip_pairs", &r.SkipPairs, 0))
	if err == nil && r.GetDataset() != nil {
		err = q.takePoints(ctx, c)
	}
	if err := cmp.Or(err, checkSizes("points", q.Points), checkSizes("dimensions", q.Dimensions)); err != nil {
		return err
	}
	if pairs := int64(len(q.Points)) * int64(len(q.Dimensions)); pairs > maxPairs {
		return fault.TooLarge("points", "%d pairs of P and N; the limit is %d", pairs, maxPairs)
	}
	return nil
}

func checkSizes(field fault.Place, sizes []int64) error {
	if len(sizes) == 0 {
		return fault.Invalid(field, "the list is empty; give at least one number")
	}
	if most := slices.Max(sizes); most > capacity.MaxSize {
		return fault.TooLarge(field, "%d is past the limit of %d", most, int64(capacity.MaxSize))
	}
	return checkAtLeast(field, new(slices.Min(sizes)), 1)
}

func (q *Inquiry) takePoints(ctx context.Context, c Checker) error {
	set, err := c.dataset("dataset", q.request.GetDataset())
	if err != nil {
		return err
	}
	if set.Columns != nil {
		return fault.Invalid("dataset", "a count of labelings is about points, so it takes numbers and not a table")
	}
	if set.X.Sparse() {
		if err := c.Lease.TakeMatrix("dataset", set.X.Rows(), set.Features); err != nil {
			return err
		}
		dense := *set
		dense.X, set = set.X.Dense(), &dense
	}
	if set.Weight != nil {
		return fault.Invalid("dataset", "the rows have weights, which mean nothing in a count of labelings; leave them out")
	}
	if err := c.Lease.Take("dataset", float64(q.Workers)*separate.Bytes(set.X.Rows(), set.X.Features())); err != nil {
		return err
	}
	if q.frame, err = capacity.NewFrame(ctx, set.X, q.request.GetNoBias()); err != nil {
		return err
	}
	q.Points, q.Dimensions = []int64{int64(set.X.Rows())}, []int64{int64(q.frame.Dim)}
	if q.request.Trials == nil {
		q.Census, err = capacity.NewCensus(ctx, q.frame)
	}
	return err
}

func (q *Inquiry) checkWork(lease *quota.Lease, limit float64) error {
	const tooMuch = "the work is about %.2g; the limit is %.2g${--max-capacity-work}"
	work, trials, epochs := 0.0, float64(q.request.GetTrials()), float64(q.request.GetEpochs())
	if q.Census != nil && q.Census.Work() > limit {
		return fault.TooLarge("dataset", "the labelings are too many to count: "+tooMuch+"; estimate their share with ${trials}",
			q.Census.Work(), limit)
	}
	for _, n := range q.Dimensions {
		for _, p := range q.Points {
			work += capacity.CoverWork(p, n) + capacity.Work(float64(p), float64(n), trials, epochs)
		}
	}
	switch {
	case work > limit && q.request.Trials != nil:
		return fault.TooLarge("trials", tooMuch, work, limit)
	case work > limit:
		return fault.TooLarge("points", tooMuch, work, limit)
	case q.request.Trials == nil:
		return nil
	}
	largest := q.Experiment(slices.Max(q.Points), slices.Max(q.Dimensions))
	if q.frame == nil {
		if err := lease.CheckFeatures("dimensions", float64(largest.Dim)); err != nil {
			return err
		}
	}
	return lease.Take("trials", largest.Bytes())
}

// Experiment returns the trials of one pair.
func (q *Inquiry) Experiment(p, n int64) capacity.Experiment {
	return capacity.Experiment{
		Frame: q.frame, Points: int(p), Dim: int(n), Trials: q.request.GetTrials(),
		Seed: q.request.GetSeed(), Epochs: q.request.GetEpochs(), Workers: q.Workers,
	}
}

// Point returns Cover's numbers for a pair, and what its trials have found if there are any.
func (q *Inquiry) Point(p, n int64, numbers capacity.Numbers, tally capacity.Tally) *pb.CapacityEvent {
	point := &pb.CapacityPoint{Points: p, Dimension: n, Fraction: &numbers.Fraction, Log10: &numbers.Log10}
	point.Count = decimal(numbers.Count)
	if trials := q.request.GetTrials(); trials > 0 {
		low, _ := capacity.Wilson(tally.Separable, trials)
		_, high := capacity.Wilson(tally.Separable+tally.Undecided, trials)
		point.Experiment = &pb.Experiment{Trials: trials, Separable: &tally.Separable, Undecided: &tally.Undecided}
		point.Experiment.Low, point.Experiment.High = &low, &high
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
	progress := &pb.Progress{Points: p, Dimension: n, Done: done, Total: total}
	return &pb.CapacityEvent{Kind: &pb.CapacityEvent_Progress{Progress: progress}}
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
