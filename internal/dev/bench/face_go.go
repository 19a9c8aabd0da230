package main

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// request fills in a message with the options of a call.
func request[M proto.Message](c call, into M) M {
	settings, stream := map[string]any{}, map[string]any{"every": 0}
	fields := map[string]any{}
	if c.command != "separate" && c.command != "capacity" {
		fields["stream"] = stream
	}
	for name, value := range c.options {
		switch name {
		case "row_weight":
		case "holdout":
			fields[name] = map[string]any{"fraction": value}
		case "curve":
			stream[name], stream["every"] = value, 1<<40
		case "class_weight":
			settings[name] = map[string]any{"balanced": true}
		case "epochs", "updates":
			settings["max_"+name] = value
		case "order", "rule", "schedule", "init":
			settings[name] = strings.ToUpper(name + "_" + strings.ReplaceAll(value.(string), "-", "_"))
		case "points":
			fields[name] = []any{value}
		case "dim":
			fields["dimensions"] = []any{value}
		default:
			if into.ProtoReflect().Descriptor().Fields().ByTextName(name) != nil {
				fields[name] = value
			} else {
				settings[name] = value
			}
		}
	}
	if len(settings) > 0 {
		fields["settings"] = settings
	}
	check(protojson.Unmarshal(must(json.Marshal(fields)), into))
	return into
}

func (d *set) classNames() (names []string) {
	for k := range d.classes {
		names = append(names, strconv.Itoa(k))
	}
	return names
}

func (d *set) learnSetup(c call) *pb.LearnSetup {
	setup := request(c, &pb.LearnSetup{})
	if setup.Classes = d.classNames(); d.sparse() {
		setup.Features = int32(d.features)
	}
	return setup
}

// model returns the weights after one epoch, to predict with.
func (d *set) model() *pb.Model {
	r := &pb.TrainRequest{Dataset: d.uploaded(false), Settings: &pb.Settings{MaxEpochs: new(int64(1))}}
	model := must(d.daemon.Client.Train(d.ctx, r)).GetModel()
	model.Training = nil
	return model
}

func (d *set) answerOf(r *pb.Result) answer {
	a := answer{Errors: float64(r.GetErrors()) / float64(d.rows), Epochs: int(r.GetEpochs()), Updates: int(r.GetUpdates())}
	if r.GetTally() != nil {
		a.Errors = float64(r.GetTally().GetErrors()) / float64(d.rows)
	} else if r.GetChoice() != nil {
		a.Errors = r.GetChoice().GetExpectedError()
	}
	a.Numbers = weightsOf(r.GetModel())
	return a
}

// weightsOf returns those of the last class that are not 0, and then its bias.
func weightsOf(m *pb.Model) []float64 {
	weights, bias := slices.Concat(m.GetWeights(), m.GetSparse().GetValues()), m.GetBias()
	if n := len(m.GetClassWeights()); n > 0 {
		last := m.GetClassWeights()[n-1]
		weights, bias = slices.Concat(last.GetWeights(), last.GetSparse().GetValues()), last.GetBias()
	}
	return append(slices.DeleteFunc(weights, func(w float64) bool { return w == 0 }), bias)
}

func verdictOf(separable bool) answer {
	if separable {
		return answer{Numbers: []float64{1}}
	}
	return answer{Numbers: []float64{0}}
}

func experimentOf(e *pb.Experiment) answer {
	return answer{Errors: float64(e.GetSeparable()) / float64(e.GetTrials())}
}

// wrong counts the predictions that are not their row's label.
func (d *set) wrong(predictions []*pb.Prediction) answer {
	names, errors := d.classNames(), 0.0
	for i, y := range d.y {
		if predictions[i].GetLabel() != names[int(y)] {
			errors++
		}
	}
	return answer{Numbers: []float64{errors}}
}

func last(events iter.Seq2[*pb.Event, error]) (r *pb.Result) {
	for event, err := range events {
		check(err)
		r = event.GetResult()
	}
	return r
}

// throughGo has the rows uploaded already, or packed for Learn.
func throughGo(c call, d *set) work {
	library, rows := d.daemon.Client, d.uploaded(c.has("row_weight"))
	switch c.command {
	case "train":
		r := request(c, &pb.TrainRequest{})
		r.Dataset = rows
		return timed(func() answer { return d.answerOf(last(library.TrainEvents(d.ctx, r))) })
	case "pocket":
		r := request(c, &pb.PocketRequest{})
		r.Dataset = rows
		return timed(func() answer { return d.answerOf(must(library.Pocket(d.ctx, r))) })
	case "fit":
		return timed(func() answer { return d.answerOf(must(library.Fit(d.ctx, &pb.FitRequest{Dataset: rows}))) })
	case "learn":
		parts := slices.Collect(d.parts)
		return timed(func() answer {
			queue := make(chan *pb.Dataset, len(parts))
			for _, part := range parts {
				queue <- part
			}
			close(queue)
			return d.answerOf(last(library.LearnParts(d.ctx, d.learnSetup(c), queue)))
		})
	case "predict":
		model := d.model()
		return timed(func() answer { return d.wrong(must(library.Predict(d.ctx, model, rows))) })
	case "separate":
		r := request(c, &pb.SeparateRequest{})
		r.Dataset = rows
		return timed(func() answer {
			return verdictOf(must(library.Separate(d.ctx, r)).GetVerdict() == pb.Verdict_VERDICT_SEPARABLE)
		})
	case "capacity":
		return timed(func() answer {
			points, _, err := library.Capacity(d.ctx, request(c, &pb.CapacityRequest{}))
			check(err)
			return experimentOf(points[0].GetExperiment())
		})
	}
	panic(fmt.Sprint("no such command: ", c.command))
}
