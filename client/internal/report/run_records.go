package report

import (
	"io"
	"slices"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

type runRecords struct {
	*record
	format Format
	out    io.Writer
	source Source
	extras []extra
}

func (r *runRecords) Print(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Started:
		r.extras = extrasOf(kind.Started)
		r.record = newRecord(r.format, r.out, runColumns(kind.Started, r.extras))
		return r.started(kind.Started)
	case *pb.Event_Update:
		return r.update(kind.Update)
	case *pb.Event_Epoch:
		return r.epoch(kind.Epoch)
	case *pb.Event_Pocket:
		return r.pocket(kind.Pocket)
	case *pb.Event_Result:
		return r.result(kind.Result)
	}
	return nil
}

func runColumns(started *pb.Started, extras []extra) []column {
	names := []string{"row", "mistakes", "errors", "loss", "margin", "stop"}
	for _, e := range extras {
		if !slices.Contains(names, e.key) {
			names = append(names, e.key)
		}
	}
	if started.GetSettings().GetAverage() {
		names = append(names, "running_errors")
	}
	if started.GetSettings().GetRefine() {
		names = append(names, "lower_bound", "optimal")
	}
	if started.GetHeldOutRows() > 0 {
		names = append(names, "held_out_rows", "held_out_errors", "held_out_baseline_errors")
	}
	if len(started.GetClassWeights()) > 0 {
		names = append(names, "class")
	}
	return slices.Concat(
		columnsNamed("event"),
		[]column{{"update", []string{"update", "updates"}}, {"epoch", []string{"epoch", "epochs"}}},
		columnsNamed(names...),
		featureColumns("w_", "weights", started.GetFeatureNames()),
		columnsNamed("bias"))
}

// featureColumns holds the list under key. The prefix keeps a feature from taking the name of
// another column.
func featureColumns(prefix, key string, features []string) []column {
	columns := make([]column, len(features))
	for j, name := range features {
		columns[j].name = prefix + name
	}
	columns[0].keys = []string{key}
	return columns
}

func (r *runRecords) started(s *pb.Started) error {
	r.begin("started")
	if !isLearn(s) {
		r.int("rows", s.GetRows())
	}
	r.int("features", int64(s.GetFeatures()))
	r.nested("classes", s.GetClasses())
	r.nested("seed", s.GetSettings().GetSeed())
	r.nested("feature_names", s.GetFeatureNames())
	if r.source.Label != "" {
		r.text("label", r.source.Label)
	}
	r.settings(s.GetSettings())
	if b := s.GetBounds(); b != nil {
		r.optionalFloat("max_squared_norm", b.MaxSquaredNorm)
		r.optionalFloat("g", b.Margin)
		r.optionalFloat("update_bound", b.UpdateBound)
	}
	return r.endWith(s)
}

func (r *runRecords) settings(s *pb.Settings) {
	r.text("rule", enumWord(s.GetRule()))
	r.float("rate", s.GetRate())
	r.text("schedule", enumWord(s.GetSchedule()))
	r.float("min_score", s.GetMinScore())
	r.optionalInt("max_epochs", s.MaxEpochs)
	r.optionalInt("max_updates", s.MaxUpdates)
	if limit := s.GetTimeLimit(); limit != nil {
		r.float("time_limit", limit.AsDuration().Seconds())
	}
	r.text("order", enumWord(s.GetOrder()))
	r.text("init", enumWord(s.GetInit()))
	r.bool("no_bias", s.GetNoBias())
	r.bool("standardize", s.GetStandardize())
	r.int("degree", int64(s.GetDegree()))
	r.bool("average", s.GetAverage())
	r.bool("ratchet", s.GetRatchet())
	r.optionalFloat("effort", s.Effort)
}

func (r *runRecords) update(u *pb.Update) error {
	r.begin("update")
	r.int("update", u.GetUpdate())
	r.int("epoch", u.GetEpoch())
	r.optionalInt("row", u.Row)
	if u.GetTally() != nil {
		r.int("rows", u.GetTally().GetRows())
		r.int("errors", u.GetTally().GetErrors())
	}
	for _, e := range r.extras {
		r.optionalFloat(e.key, e.value(u))
	}
	return r.endWith(u)
}

func (r *runRecords) epoch(e *pb.Epoch) error {
	r.begin("epoch")
	r.int("epoch", e.GetEpoch())
	r.int("mistakes", e.GetMistakes())
	r.int("updates", e.GetUpdates())
	r.optionalInt("errors", e.Errors)
	r.optionalFloat("loss", e.Loss)
	return r.end()
}

func (r *runRecords) pocket(p *pb.Improvement) error {
	r.begin("pocket")
	r.int("update", p.GetUpdate())
	r.int("epoch", p.GetEpoch())
	r.int("errors", p.GetErrors())
	if p.GetRefined() {
		r.bool("refined", true)
	}
	return r.endWith(p)
}

func (r *runRecords) result(result *pb.Result) error {
	r.begin("result")
	r.text("stop", enumWord(result.GetStop()))
	r.int("epochs", result.GetEpochs())
	r.int("updates", result.GetUpdates())
	r.optionalInt("errors", result.Errors)
	if t := result.GetTally(); t != nil {
		r.int("rows", t.GetRows())
		r.int("errors", t.GetErrors())
		r.optionalFloat("error_rate", t.ErrorRate)
	}
	r.optionalFloat("loss", result.Loss)
	r.optionalFloat("margin", result.Margin)
	r.optionalInt("rounding_row", result.RoundingRow)
	r.optionalInt("pocket_update", result.PocketUpdate)
	r.optionalInt("lower_bound", result.LowerBound)
	r.optionalBool("optimal", result.Optimal)
	if running := result.GetRunning(); running != nil {
		r.optionalInt("running_errors", running.Errors)
		if len(running.GetClassWeights()) > 0 {
			r.nested("running_class_weights", classRecords(running))
		} else {
			r.floats("running_weights", running.GetWeights())
			r.float("running_bias", running.GetBias())
		}
	}
	if training := result.GetTraining(); training != nil {
		r.text("baseline_class", training.GetBaselineLabel())
		r.evaluation("", training)
	}
	if held := result.GetHeldOut(); held != nil {
		r.int("held_out_rows", held.GetRows())
		r.int("held_out_errors", held.GetErrors())
		r.evaluation("held_out_", held)
	}
	return r.endWith(result)
}

func (r *runRecords) evaluation(prefix string, e *pb.Evaluation) {
	type classErrors struct {
		Class  string `json:"class"`
		Rows   int64  `json:"rows"`
		Errors int64  `json:"errors"`
	}
	var classes []classErrors
	for _, c := range e.GetByClass() {
		classes = append(classes, classErrors{c.GetLabel(), c.GetRows(), c.GetErrors()})
	}
	r.int(prefix+"baseline_errors", e.GetBaselineErrors())
	r.nested(prefix+"by_class", classes)
}

func (r *runRecords) CutShort(latest *client.Latest) error {
	r.begin("cut_short")
	if r.int("update", latest.Update()); latest.Pocket() != nil {
		r.int("errors", latest.Pocket().GetErrors())
	}
	return r.endWith(latest.Model())
}

// endWith ends a record with its weights. In CSV each class has a row of its own.
func (r *runRecords) endWith(w weighted) error {
	switch classes := w.GetClassWeights(); {
	case len(classes) == 0:
		r.weights(w.GetWeights(), w.GetBias())
	case r.format == JSONL:
		r.nested("class_weights", classRecords(w))
	default:
		for _, class := range classes {
			r.text("class", class.GetLabel())
			r.weights(class.GetWeights(), class.GetBias())
			if err := r.end(); err != nil {
				return err
			}
		}
		return nil
	}
	return r.end()
}

func (r *record) weights(weights []float64, bias float64) {
	r.floats("weights", weights)
	r.float("bias", bias)
}

type classRecord struct {
	Class   string    `json:"class"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
}

func classRecords(w weighted) []classRecord {
	var records []classRecord
	for _, class := range w.GetClassWeights() {
		records = append(records, classRecord{class.GetLabel(), class.GetWeights(), class.GetBias()})
	}
	return records
}
