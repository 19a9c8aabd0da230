package wire

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/proof/separate"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Separate checks a request, and leases the memory of its answer.
func (c Checker) Separate(ctx context.Context, request *pb.SeparateRequest) (spec run.Spec, err error) {
	if err := c.checkTimeLimit("time_limit", request.GetTimeLimit()); err != nil {
		return spec, err
	}
	spec.Settings.NoBias, spec.Solve, spec.Verdict = request.GetNoBias(), true, true
	if spec.Data, err = c.dataset("dataset", request.GetDataset()); err != nil {
		return spec, err
	}
	if spec.Data, err = pairOf(spec.Data, request.GetDataset()); err != nil {
		return spec, err
	}
	if err := c.dropAbsentFeatures(&spec); err != nil {
		return spec, err
	}
	if spec.Labeling, err = labelingOf(spec.Data, request.GetDataset()); err != nil {
		return spec, err
	}
	spec.Settings.Seed = request.GetSeed()
	spec.Lift, err = liftOf(*cmp.Or(request.Degree, new(int32(1))), request.Radial, request.RadialWidth)
	if err == nil && request.Seed != nil && request.Radial == nil {
		err = fault.Invalid("seed", "it draws the centres of %v, which is not set", fault.Radial)
	}
	if err == nil {
		err = spec.Fit(ctx, c.Lease)
	}
	if err == nil {
		err = spec.Reserve(c.Lease)
	}
	return spec, liftIn("", err)
}

// Answer returns the response that has an answer about the rows of r, unless it would not fit a message.
func Answer(r *run.Run, answer separate.Answer, outOfTime bool) (*pb.SeparateResponse, error) {
	response := &pb.SeparateResponse{
		Verdict: verdictOf(answer.Verdict), Rows: int64(len(r.Training.Rows)), FeatureNames: r.Map.Names, Classes: r.Classes,
		Radial: radialOf(r.Map),
	}
	if response.Columns = reportsOf(r.Reports); response.Columns != nil {
		response.Encodings = encodingsOf(r.Encoder)
	}
	if columns := r.SolvedColumns(); columns != nil {
		response.FeatureNames = nil
		for _, j := range columns {
			if response.Indices = append(response.Indices, formOf(r.Schema).index(int(j))); !r.Map.Wide() {
				response.FeatureNames = append(response.FeatureNames, r.Map.Names[j])
			}
		}
	}
	training := &pb.Training{Settings: &pb.Settings{NoBias: r.Settings.NoBias}, RowsDigest: (*uint64)(r.Digest)}
	switch {
	case answer.Joint != nil:
		var weights linear.Classifier
		for _, h := range answer.Joint {
			weights = append(weights, r.Solvable().Widen(h))
		}
		response.Verdict, response.Exact, response.Model = pb.Verdict_VERDICT_SEPARABLE, new(true), modelOf(r.Schema, weights, training)
	case answer.Separator != nil:
		m := modelOf(r.Schema, linear.Classifier{r.Solvable().Widen(*answer.Separator)}, training)
		response.Exact, response.Model, response.Weights, response.Bias = new(true), m, answer.Separator.W, m.Bias
		response.Margin, response.UpdateBound = ifKnown(answer.Width.Margin), ifKnown(answer.Bounds.Updates(1))
		if response.Margin != nil {
			response.Widest, response.MarginBound = new(answer.Width.Widest()), ifKnown(answer.Width.AtMost)
		}
	case answer.Witness != nil:
		response.Exact, response.Witness = new(answer.Witness.Exact()), witnessOf(answer.Witness, r)
	default:
		response.OutOfTime = outOfTime
	}
	if response.Model != nil && proto.Size(response) > 2*answerBytes {
		return nil, fault.TooLarge("dataset", "the rows are separable, which has been checked, but the weights of %d features "+
			"do not fit a message; train in shuffled order to get some", len(r.SolvedColumns()))
	}
	return response, nil
}

func verdictOf(v separate.Verdict) pb.Verdict {
	switch {
	case v.Separator != nil:
		return pb.Verdict_VERDICT_SEPARABLE
	case v.Witness != nil:
		return pb.Verdict_VERDICT_NOT_SEPARABLE
	}
	return pb.Verdict_VERDICT_UNDECIDED
}

func witnessOf(w *separate.Witness, r *run.Run) *pb.Witness {
	witness := &pb.Witness{Coefficients: w.Coefficients, Point: w.Point, Decimals: w.Decimals, ErrorBound: w.Bounded, Fractions: fractionsOf(w)}
	for i, row := range w.Rows {
		class := r.Training.Class[row]
		witness.Rows, witness.Labels = append(witness.Rows, int64(row)), append(witness.Labels, r.Classes[class])
		rival := 1 - class
		if w.Rivals != nil {
			rival = w.Rivals[i]
			witness.Rivals = append(witness.Rivals, r.Classes[rival])
		}
		if w.Point != nil {
			witness.Y = append(witness.Y, int32(cmp.Compare(class, rival)))
		}
	}
	if !w.Exact() {
		witness.Residual = ifFinite(w.Residual)
	}
	return witness
}

func fractionsOf(w *separate.Witness) (fractions []string) {
	const mostBytes = 1 << 20
	if w.Denominator == nil || float64(2*len(w.Rows)*w.Denominator.BitLen())*math.Log10(2) > mostBytes {
		return nil
	}
	for _, n := range w.Numerators {
		fractions = append(fractions, new(big.Rat).SetFrac(n, w.Denominator).RatString())
	}
	return fractions
}

// Check answers a request to Check.
func (c Checker) Check(ctx context.Context, request *pb.CheckRequest) (*pb.CheckResponse, error) {
	model, err := c.model(request.GetModel(), false)
	if err != nil {
		return nil, err
	}
	set, err := c.dataset("dataset", request.GetDataset())
	switch {
	case err != nil:
		return nil, err
	case set.X.Sparse() || set.Columns != nil:
		return nil, fault.Invalid("dataset", "the rows must be dense numbers, and not a table")
	case request.GetDataset().GetPositive() != "" || request.GetDataset().GetClasses() != nil ||
		request.GetDataset().GetLabelCase() != pb.LabelCase_LABEL_CASE_UNSPECIFIED:
		return nil, fault.Invalid("dataset", "the model has its own classes; leave out positive, classes and label_case")
	case len(model.Classes) != 2 || model.Encoder != nil || model.Map.Wide():
		return nil, fault.Invalid("model", "it must have two classes, and be for dense numbers")
	case request.GetWorst() < 0:
		return nil, fault.Invalid("worst", "%d is negative", request.GetWorst())
	}
	spec := run.Spec{Schema: model.Schema, Data: set, From: &run.Model{Schema: model.Schema, Weights: model.Weights}}
	if err := spec.Fit(ctx, c.Lease); err != nil {
		return nil, err
	} else if err := spec.Reserve(c.Lease); err != nil {
		return nil, err
	}
	const framing = 32
	checked, err := run.Check(ctx, spec, min(int(request.GetWorst()), answerBytes/(8*set.X.Features()+framing)))
	response := &pb.CheckResponse{Separates: checked.Separates, Margin: ifKnown(checked.Margin)}
	for _, s := range checked.Worst {
		x := slices.Clone(set.X.Row(int(s.Row))) // An upload may be deleted before the answer has gone.
		response.Worst = append(response.Worst, &pb.ScoredRow{Row: new(int64(s.Row)), X: x, Y: int32(s.Y), Score: &s.Score})
	}
	return response, err
}
