package server

import (
	"math"
	"math/big"

	"github.com/perceptron/perceptron/internal/capacity"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/separate"
	"github.com/perceptron/perceptron/internal/stream"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const maxPairs = 1_000_000

func (s *service) Capacity(request *pb.CapacityRequest, rpc pb.PerceptronService_CapacityServer) error {
	c, err := s.admitRun(rpc.Context())
	if err != nil {
		return err
	}
	defer c.end()
	q := &inquiry{call: c, request: request, points: request.GetPoints(), dimensions: request.GetDimensions()}
	q.workers = pace.Workers(math.MaxInt)
	if err := q.check(); err != nil {
		return err
	}
	return send(c, rpc, func(out *stream.Batcher) error {
		q.out = out
		result := &pb.CapacityResult{}
		for _, n := range q.dimensions {
			for _, p := range q.points {
				if result.Pairs++; result.Pairs > request.GetSkipPairs() {
					if err := q.pair(p, n); err != nil {
						return err
					}
				}
			}
		}
		if q.census != nil {
			if err := q.count(result); err != nil {
				return err
			}
		}
		return out.Add(&pb.CapacityEvent{Kind: &pb.CapacityEvent_Result{Result: result}})
	})
}

// inquiry is one call of Capacity.
type inquiry struct {
	*call
	request            *pb.CapacityRequest
	points, dimensions []int64
	frame              *separate.Frame  // the user's own points, or nil
	census             *capacity.Census // of those, unless trials estimate it
	workers            int              // that the lease pays for
	out                *stream.Batcher
}

func (q *inquiry) pair(p, n int64) error {
	numbers, err := capacity.Cover(q.ctx, p, n)
	if err != nil {
		return err
	}
	point := &pb.CapacityPoint{Points: p, Dimension: n, Fraction: &numbers.Fraction, Log10: &numbers.Log10, Count: decimal(numbers.Count)}
	if q.request.Trials != nil {
		if point.Experiment, err = q.runTrials(p, n); err != nil {
			return err
		}
	}
	return q.out.Add(&pb.CapacityEvent{Kind: &pb.CapacityEvent_Point{Point: point}})
}

func decimal(n *big.Int) *string {
	if n == nil {
		return nil
	}
	return new(n.String())
}

func (q *inquiry) experiment(p, n int64) capacity.Experiment {
	return capacity.Experiment{
		Frame: q.frame, Points: int(p), Dim: int(n), Trials: q.request.GetTrials(),
		Seed: q.request.GetSeed(), Epochs: q.request.GetEpochs(), Workers: q.workers,
	}
}

func (q *inquiry) runTrials(p, n int64) (*pb.Experiment, error) {
	trials := q.request.GetTrials()
	tally, err := q.experiment(p, n).Run(q.ctx, func(batch []capacity.Trial) error {
		for i := 0; i < len(batch) && q.request.GetEachTrial(); i++ {
			if err := q.out.Add(&pb.CapacityEvent{Kind: &pb.CapacityEvent_Trial{Trial: trialOf(p, n, batch[i])}}); err != nil {
				return err
			}
		}
		if done := batch[len(batch)-1].Number; done < trials {
			return q.progress(p, n, done, trials)
		}
		return nil
	})
	e := &pb.Experiment{Trials: trials, Separable: &tally.Separable, Undecided: &tally.Undecided}
	low, _ := capacity.Wilson(tally.Separable, trials)
	_, high := capacity.Wilson(tally.Separable+tally.Undecided, trials)
	if e.Low, e.High = &low, &high; q.request.Epochs != nil {
		e.Learned, e.MedianUpdates = &tally.Learned, ifFinite(tally.MedianUpdates)
	}
	return e, err
}

func trialOf(p, n int64, t capacity.Trial) *pb.Trial {
	trial := &pb.Trial{Points: p, Dimension: n, Trial: t.Number, Verdict: verdictOf(t.Verdict)}
	if t.Separator != nil {
		trial.Weights, trial.Bias = t.Separator.W, &t.Separator.B
	}
	if t.Learned {
		trial.Updates = &t.Updates
	}
	return trial
}

func (q *inquiry) progress(p, n, done, total int64) error {
	return q.out.Add(&pb.CapacityEvent{Kind: &pb.CapacityEvent_Progress{Progress: &pb.Progress{Points: p, Dimension: n, Done: done, Total: total}}})
}

func (q *inquiry) count(result *pb.CapacityResult) error {
	p, n := q.points[0], q.dimensions[0]
	cover, err := capacity.Cover(q.ctx, p, n)
	if err != nil {
		return err
	}
	count, err := q.census.Run(q.ctx, q.workers, func(done, total int) error {
		return q.progress(p, n, int64(done), int64(total))
	})
	if err != nil {
		return err
	}
	result.Count, result.CoverCount, result.Undecided = decimal(count.Separable), decimal(cover.Count), &count.Undecided
	result.Exact, result.Decimals = new(count.Undecided == 0), &q.frame.Decimals
	if general := cover.Count != nil && cover.Count.Cmp(count.Separable) == 0; general || count.Undecided == 0 {
		result.GeneralPosition = &general
	}
	return nil
}
