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
	format Format
	point  *pb.CapacityPoint // the last
}

func newCapacityRecords(format Format, out io.Writer, request *pb.CapacityRequest) *capacityRecords {
	names := []string{"points", "dim", "count", "fraction", "log10"}
	if isCensus(request) {
		names = []string{"points", "dim", "count", "cover_count", "general_position", "exact", "undecided", "decimals"}
	}
	if request.Trials != nil {
		names = append(names, "trials", "separable", "undecided", "share", "low", "high")
	}
	if request.Epochs != nil {
		names = append(names, "learned", "learned_share", "median_updates")
	}
	if request.GetEachTrial() {
		names = slices.Concat([]string{"event"}, names, []string{"trial", "verdict", "updates"})
	}
	columns := columnsNamed(names...)
	if request.GetEachTrial() && format == CSV {
		features := request.GetDataset().GetFeatureNames()
		if features == nil {
			// The server refuses more, or none, before any row is written.
			features = data.DefaultNames(int(min(slices.Max(append([]int64{1}, request.GetDimensions()...)), data.MaxFeatures)))
		}
		columns = slices.Concat(columns, featureColumns("w_", "weights", features), columnsNamed("bias"))
	}
	return &capacityRecords{record: newRecord(format, out, columns), census: isCensus(request), format: format}
}

func (r *capacityRecords) Print(event *pb.CapacityEvent) error {
	switch kind := event.GetKind().(type) {
	case *pb.CapacityEvent_Point:
		if r.point = kind.Point; r.census && r.format == CSV {
			return nil // The count's own row has Cover's.
		}
		r.pair("point", kind.Point)
		r.optionalText("count", kind.Point.Count)
		r.float("fraction", kind.Point.GetFraction())
		r.float("log10", kind.Point.GetLog10())
		r.experiment(kind.Point.GetExperiment())
	case *pb.CapacityEvent_Trial:
		r.pair("trial", kind.Trial)
		r.int("trial", kind.Trial.GetTrial())
		r.text("verdict", enumWord(kind.Trial.GetVerdict()))
		if r.optionalInt("updates", kind.Trial.Updates); kind.Trial.Bias != nil {
			r.weights(kind.Trial.GetWeights(), kind.Trial.GetBias())
		}
	case *pb.CapacityEvent_Result:
		if !r.census {
			return nil
		}
		r.pair("result", r.point)
		r.optionalText("count", kind.Result.Count)
		r.optionalText("cover_count", kind.Result.CoverCount)
		r.optionalBool("general_position", kind.Result.GeneralPosition)
		r.optionalBool("exact", kind.Result.Exact)
		r.optionalInt("undecided", kind.Result.Undecided)
		r.optionalBool("decimals", kind.Result.Decimals)
	default:
		return nil
	}
	return r.end()
}

func (r *capacityRecords) pair(event string, of interface {
	GetPoints() int64
	GetDimension() int64
}) {
	r.begin(event)
	r.int("points", of.GetPoints())
	r.int("dim", of.GetDimension())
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
		r.optionalFloat("median_updates", e.MedianUpdates)
	}
}
