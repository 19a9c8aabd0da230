package report

import (
	"io"
	"slices"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

type runRecords struct {
	*record // which has no recorder until an event has named the columns
	out     io.Writer
	source  Source
	start   *pb.Started
	titles  []string // of its columns
	names   features
	extras  []extra
	options RunOptions
	contest contest
	scores  []*pb.Score // that wait for the header of a CSV file
}

func (r *runRecords) Print(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Plan:
		if r.contest = newContest(kind.Plan, r.options.Command); r.format == JSONL {
			r.record = newRecord(JSONL, r.out, columns{})
			return r.plan()
		}
	case *pb.Event_Score:
		if r.format == JSONL {
			return r.score(kind.Score)
		}
		r.scores = append(r.scores, kind.Score)
	case *pb.Event_Trial:
		return r.trial(kind.Trial)
	case *pb.Event_Started:
		r.start, r.names, r.extras = kind.Started, featuresOf(r.source, kind.Started), extrasOf(r.source, kind.Started)
		if header := r.header(kind.Started); r.record == nil || !slices.Equal(header.header, r.titles) {
			r.record, r.titles = newRecord(r.format, r.out, header), header.header
		}
		for _, score := range r.scores {
			if err := r.score(score); err != nil {
				return err
			}
		}
		return r.started(kind.Started)
	case *pb.Event_Visit:
		return r.visit(kind.Visit)
	case *pb.Event_Update:
		return r.update(kind.Update)
	case *pb.Event_Epoch:
		return r.epoch(kind.Epoch)
	case *pb.Event_Pocket:
		return r.pocket(kind.Pocket)
	case *pb.Event_Bound:
		r.begin("bound")
		r.int("lower_bound", kind.Bound.GetLowerBound())
		return r.end()
	case *pb.Event_Result:
		return r.result(kind.Result)
	default:
		return r.streamEvent(event)
	}
	return nil
}

func (r *runRecords) header(started *pb.Started) columns {
	c := newColumns("event", "update", "epoch", "row", "mistakes", "errors", "loss", "margin", "stop")
	c.index["updates"], c.index["epochs"] = c.index["update"], c.index["epoch"]
	for _, e := range r.extras {
		c.add(e.key)
	}
	if r.options.Visits {
		c.add(visitColumns(started)...)
	}
	if started.GetSettings().GetAverage() {
		c.add("running_errors")
	}
	if started.GetSettings().GetRefine() {
		c.add("lower_bound", "optimal")
	}
	if started.GetHeldOutRows() > 0 {
		c.add("held_out_rows", "held_out_errors", "held_out_baseline_errors")
	}
	if isWeighted(r.source, started) {
		c.add("weighted_errors", "total_weight")
		if started.GetSettings().GetAverage() {
			c.add("running_weighted_errors")
		}
		if started.GetHeldOutRows() > 0 {
			c.add("held_out_weighted_errors", "held_out_total_weight")
		}
	}
	if r.contest.Plan != nil {
		c.add(fitColumns...)
	} else if r.options.Trials {
		c.add(trialColumns...)
	}
	if len(started.GetClassWeights()) > 0 || r.options.NewClasses || r.options.Watching && isLearn(started) {
		c.add("class")
	}
	if started.GetChanges() {
		c.add("feature", "value")
	} else {
		c.addFeatures("weights", "w_", started.GetFeatureNames())
	}
	if c.add("bias"); isLearn(started) {
		c.add(streamColumns...)
	}
	return c
}

func (r *runRecords) started(s *pb.Started) error {
	r.begin("started")
	if !isLearn(s) {
		r.int("rows", s.GetRows())
	}
	if s.GetUpdates() > 0 {
		r.int("update", s.GetUpdates())
	}
	r.int("features", int64(s.GetFeatures()))
	r.nested("classes", s.GetClasses())
	r.nested("seed", s.GetSettings().GetSeed())
	r.features(r.names)
	if r.source.Label != "" && r.format == JSONL { // In CSV, "label" is a visit's.
		r.text("label", r.source.Label)
	}
	r.settings(s.GetSettings())
	r.bumps(s.GetRadial(), s.GetFeatureNames())
	r.weighting(s)
	if b := s.GetBounds(); b != nil {
		ifSet(r.float, "max_squared_norm", b.MaxSquaredNorm)
		ifSet(r.float, "g", b.Margin)
		ifSet(r.float, "update_bound", b.UpdateBound)
	}
	return r.endWith(s, false)
}

func (r *runRecords) settings(s *pb.Settings) {
	r.text("rule", enumWord(s.GetRule()))
	r.float("rate", s.GetRate())
	r.text("schedule", enumWord(s.GetSchedule()))
	r.float("min_score", s.GetMinScore())
	ifSet(r.int, "max_epochs", s.MaxEpochs)
	ifSet(r.int, "max_updates", s.MaxUpdates)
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
	ifSet(r.float, "effort", s.Effort)
}

func (r *runRecords) update(u *pb.Update) error {
	r.begin("update")
	r.int("update", u.GetUpdate())
	r.int("epoch", u.GetEpoch())
	ifSet(r.int, "row", u.Row)
	if u.GetTally() != nil {
		r.tally(u.GetTally())
	}
	for _, e := range r.extras {
		ifSet(r.float, e.key, e.value(u))
	}
	return r.endWith(u, r.start.GetChanges())
}

func (r *runRecords) tally(t *pb.Tally) {
	r.int("rows", t.GetRows())
	r.int("errors", t.GetErrors())
	r.weightedErrors("", t.WeightedErrors, t.Weight)
}

func (r *runRecords) epoch(e *pb.Epoch) error {
	r.begin("epoch")
	r.int("epoch", e.GetEpoch())
	r.int("mistakes", e.GetMistakes())
	r.int("updates", e.GetUpdates())
	ifSet(r.int, "errors", e.Errors)
	r.weightedErrors("", e.WeightedErrors, nil)
	ifSet(r.float, "loss", e.Loss)
	return r.end()
}

func (r *runRecords) pocket(p *pb.Improvement) error {
	r.begin("pocket")
	r.int("update", p.GetUpdate())
	r.int("epoch", p.GetEpoch())
	r.int("errors", p.GetErrors())
	r.weightedErrors("", p.WeightedErrors, nil)
	if p.GetRefined() {
		r.bool("refined", true)
	}
	return r.endWith(p, r.start.GetChanges())
}

func (r *runRecords) result(result *pb.Result) error {
	r.begin("result")
	r.text("stop", enumWord(result.GetStop()))
	r.int("epochs", result.GetEpochs())
	r.int("updates", result.GetUpdates())
	ifSet(r.int, "errors", result.Errors)
	if t := result.GetTally(); t != nil {
		r.wholeTally(t)
	}
	ifSet(r.float, "loss", result.Loss)
	ifSet(r.float, "margin", result.Margin)
	ifSet(r.int, "rounding_row", result.RoundingRow)
	if c := result.GetCycle(); c != nil {
		r.nested("cycle", map[string]int64{"from_epoch": c.GetFromEpoch(), "to_epoch": c.GetToEpoch()})
	}
	ifSet(r.int, "pocket_update", result.PocketUpdate)
	ifSet(r.int, "lower_bound", result.LowerBound)
	ifSet(r.bool, "optimal", result.Optimal)
	if result.LowerBound != nil {
		r.bool("decimals", result.GetDecimals())
	}
	if running := result.GetRunning(); running != nil {
		ifSet(r.int, "running_errors", running.Errors)
		r.weightedErrors("running_", running.WeightedErrors, nil)
		switch {
		case r.start.GetLarge(): // Only the model's training state has them.
		case len(running.GetClassWeights()) > 0:
			r.nested("running_class_weights", classRecords(running))
		default:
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
	if choice := result.GetChoice(); choice != nil {
		r.choice(choice)
	} else if trials := result.GetTrials(); trials != nil {
		r.trials(trials)
	}
	r.names = r.names.after(result)
	r.columns(result.GetColumns())
	if r.start.GetLarge() {
		return r.endWith(result.GetModel(), false)
	}
	return r.endWith(result, false)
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
	r.weightedErrors(prefix, e.WeightedErrors, e.Weight)
	r.int(prefix+"baseline_errors", e.GetBaselineErrors())
	r.nested(prefix+"by_class", classes)
}

func (r *runRecords) CutShort(latest *client.Latest) error {
	r.begin("cut_short")
	r.int("update", latest.Update())
	if p := latest.Pocket(); p != nil {
		r.int("errors", p.GetErrors())
		r.weightedErrors("", p.WeightedErrors, nil)
	}
	if r.start.GetSettings().GetRefine() {
		r.int("lower_bound", latest.LowerBound())
	}
	return r.endWith(latest.Model(), false)
}
