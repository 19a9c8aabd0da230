package report

import (
	"io"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

type capacityRecords struct {
	*record
	census bool
	point  *pb.CapacityPoint // the last
}

func newCapacityRecords(format Format, out io.Writer, request *pb.CapacityRequest) *capacityRecords {
	c := newColumns()
	if request.GetEachTrial() {
		c.add("event")
	}
	if isCensus(request) {
		c.add("points", "dim", "count", "cover_count", "general_position", "exact", "undecided", "decimals")
	} else {
		c.add("points", "dim", "count", "fraction", "log10")
	}
	if request.Trials != nil {
		c.add("trials", "separable", "undecided", "share", "low", "high")
	}
	if request.Epochs != nil {
		c.add("learned", "learned_share", "median_updates")
	}
	if request.GetEachTrial() && format == CSV {
		features := request.GetDataset().GetFeatureNames()
		if features == nil {
			// The server refuses more, or none, before any row is written.
			most := slices.Max(append([]int64{1}, request.GetDimensions()...))
			features = data.DefaultNames(int(min(most, data.MaxFeatures)))
		}
		c.add("trial", "verdict", "updates")
		c.addFeatures("weights", "w_", features)
		c.add("bias")
	}
	return &capacityRecords{record: newRecord(format, out, c), census: isCensus(request)}
}

func (r *capacityRecords) Print(event *pb.CapacityEvent) error {
	switch kind := event.GetKind().(type) {
	case *pb.CapacityEvent_Point:
		r.point = kind.Point
		if r.census && r.format == CSV {
			return nil // The count's own row has Cover's.
		}
		r.beginPair("point", kind.Point.GetPoints(), kind.Point.GetDimension())
		ifSet(r.text, "count", kind.Point.Count)
		r.float("fraction", kind.Point.GetFraction())
		r.float("log10", kind.Point.GetLog10())
		r.experiment(kind.Point.GetExperiment())
	case *pb.CapacityEvent_Trial:
		r.beginPair("trial", kind.Trial.GetPoints(), kind.Trial.GetDimension())
		r.int("trial", kind.Trial.GetTrial())
		r.text("verdict", enumWord(kind.Trial.GetVerdict()))
		ifSet(r.int, "updates", kind.Trial.Updates)
		if kind.Trial.Bias != nil {
			r.weights(kind.Trial.GetWeights(), kind.Trial.GetBias())
		}
	case *pb.CapacityEvent_Result:
		if !r.census {
			return nil
		}
		r.beginPair("result", r.point.GetPoints(), r.point.GetDimension())
		ifSet(r.text, "count", kind.Result.Count)
		ifSet(r.text, "cover_count", kind.Result.CoverCount)
		ifSet(r.bool, "general_position", kind.Result.GeneralPosition)
		ifSet(r.bool, "exact", kind.Result.Exact)
		ifSet(r.int, "undecided", kind.Result.Undecided)
		ifSet(r.bool, "decimals", kind.Result.Decimals)
	default:
		return nil
	}
	return r.end()
}

func (r *capacityRecords) beginPair(event string, points, dim int64) {
	r.begin(event)
	r.int("points", points)
	r.int("dim", dim)
}

func (r *capacityRecords) experiment(e *pb.Experiment) {
	if e == nil {
		return
	}
	r.int("trials", e.GetTrials())
	r.int("separable", e.GetSeparable())
	r.int("undecided", e.GetUndecided())
	r.float("share", share(e, e.GetSeparable()))
	r.float("low", e.GetLow())
	r.float("high", e.GetHigh())
	if e.Learned != nil {
		r.int("learned", e.GetLearned())
		r.float("learned_share", share(e, e.GetLearned()))
		ifSet(r.float, "median_updates", e.MedianUpdates)
	}
}
