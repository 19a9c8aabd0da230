package server

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/capacity"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/separate"
)

// check refuses a request that is wrong or too large, before any of its work is done.
func (q *inquiry) check() error {
	r := q.request
	switch own := r.GetDataset() != nil; {
	case own && len(q.points) > 0:
		return fault.Invalid("points", "the data gives P; leave out the list")
	case own && len(q.dimensions) > 0:
		return fault.Invalid("dimensions", "the data gives N; leave out the list")
	case !own && r.GetNoBias():
		return fault.Invalid("no_bias", "it is for points of your own; otherwise N counts all the weights")
	case r.GetDataset().GetPositive() != "":
		return fault.Invalid("dataset.positive", "every labeling is counted, so no class is positive")
	case r.Trials == nil && r.Epochs != nil:
		return fault.Invalid("epochs", "it is for an experiment, and there are no trials")
	case r.Trials == nil && r.Seed != nil:
		return fault.Invalid("seed", "it is for an experiment, and there are no trials")
	case r.Trials == nil && r.GetEachTrial():
		return fault.Invalid("each_trial", "it is for an experiment, and there are no trials")
	}
	err := cmp.Or(checkAtLeast("trials", r.Trials, 1), checkAtLeast("epochs", r.Epochs, 1), checkAtLeast("skip_pairs", &r.SkipPairs, 0))
	if err == nil && r.GetDataset() != nil {
		err = q.takePoints()
	}
	if err := cmp.Or(err, checkSizes("points", q.points), checkSizes("dimensions", q.dimensions)); err != nil {
		return err
	}
	if pairs := int64(len(q.points)) * int64(len(q.dimensions)); pairs > maxPairs {
		return fault.TooLarge("points", "%d pairs of P and N; the limit is %d", pairs, maxPairs)
	}
	return q.checkWork()
}

func checkSizes(field string, sizes []int64) error {
	if len(sizes) == 0 {
		return fault.Invalid(field, "the list is empty; give at least one number")
	}
	if most := slices.Max(sizes); most > capacity.MaxSize {
		return fault.TooLarge(field, "%d is past the limit of %d", most, int64(capacity.MaxSize))
	}
	return checkAtLeast(field, new(slices.Min(sizes)), 1)
}

func (q *inquiry) takePoints() error {
	set, err := q.dataset("dataset", q.request.GetDataset())
	if err != nil {
		return err
	}
	if err := q.lease.Take("dataset", float64(q.workers)*separate.Bytes(set.X)); err != nil {
		return err
	}
	if q.frame, err = capacity.NewFrame(q.ctx, set.X, q.request.GetNoBias()); err != nil {
		return err
	}
	q.points, q.dimensions = []int64{int64(set.X.Rows())}, []int64{int64(q.frame.Dim)}
	if q.request.Trials == nil {
		q.census, err = capacity.NewCensus(q.ctx, q.frame)
	}
	return err
}

func (q *inquiry) checkWork() error {
	const tooMuch = "the work is about %.2g; the limit is %.2g (perceptrond --max-capacity-work)"
	limit, work := q.config.MaxCapacityWork, 0.0
	if q.census != nil && q.census.Work() > limit {
		return fault.TooLarge("dataset", "the labelings are too many to count: "+tooMuch+"; estimate their share with trials", q.census.Work(), limit)
	}
	for _, n := range q.dimensions {
		for _, p := range q.points {
			work += capacity.CoverWork(p, n) + capacity.Work(float64(p), float64(n), float64(q.request.GetTrials()), float64(q.request.GetEpochs()))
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
	largest := q.experiment(slices.Max(q.points), slices.Max(q.dimensions))
	if q.frame == nil {
		if err := q.lease.CheckFeatures("dimensions", float64(largest.Dim)); err != nil {
			return err
		}
	}
	return q.lease.Take("trials", largest.Bytes())
}
