package report

import (
	"io"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// RunPrinter prints the events of Train or Pocket, in order.
type RunPrinter interface {
	Print(*pb.Event) error
}

// NewRunPrinter returns a printer. With whole set, text output lists every update
// that it is given, however many.
func NewRunPrinter(format Format, out io.Writer, source Source, whole bool) RunPrinter {
	if format == Text {
		return &runText{out: out, source: source, whole: whole}
	}
	return &runRecords{format: format, out: out, source: source}
}

type runRecords struct {
	*record
	format Format
	out    io.Writer
	source Source
}

func (r *runRecords) Print(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Started:
		r.record = newRecord(r.format, r.out, runColumns(kind.Started))
		r.started(kind.Started)
	case *pb.Event_Update:
		r.update(kind.Update)
	case *pb.Event_Epoch:
		r.epoch(kind.Epoch)
	case *pb.Event_Pocket:
		r.pocket(kind.Pocket)
	case *pb.Event_Result:
		r.result(kind.Result)
	default:
		return nil
	}
	return r.end()
}

// runColumns prefixes the weights' names, so that no feature can take the name of
// another column.
func runColumns(started *pb.Started) []column {
	weights := make([]column, started.GetFeatures())
	for j, name := range started.GetFeatureNames() {
		weights[j].name = "w_" + name
	}
	weights[0].keys = []string{"weights"}
	return slices.Concat(
		columnsNamed("event"),
		[]column{{"update", []string{"update", "updates"}}, {"epoch", []string{"epoch", "epochs"}}},
		columnsNamed("row", "mistakes", "errors", "loss", "margin", "stop"),
		weights,
		columnsNamed("bias"))
}

func (r *runRecords) started(s *pb.Started) {
	settings := s.GetSettings()
	r.begin("started")
	r.int("rows", s.GetRows())
	r.int("features", int64(s.GetFeatures()))
	r.nested("classes", s.GetClasses())
	r.nested("seed", settings.GetSeed())
	r.nested("feature_names", s.GetFeatureNames())
	if r.source.Label != "" {
		r.text("label", r.source.Label)
	}
	r.float("rate", settings.GetRate())
	r.int("max_epochs", settings.GetMaxEpochs())
	r.optionalInt("max_updates", settings.MaxUpdates)
	if limit := settings.GetTimeLimit(); limit != nil {
		r.float("time_limit", limit.AsDuration().Seconds())
	}
	r.text("order", enumWord(settings.GetOrder()))
	r.text("init", enumWord(settings.GetInit()))
	r.bool("no_bias", settings.GetNoBias())
	r.weights(s)
}

func (r *runRecords) update(u *pb.Update) {
	r.begin("update")
	r.int("update", u.GetUpdate())
	r.int("epoch", u.GetEpoch())
	r.int("row", int64(u.GetRow()))
	r.weights(u)
}

func (r *runRecords) epoch(e *pb.Epoch) {
	r.begin("epoch")
	r.int("epoch", e.GetEpoch())
	r.int("mistakes", e.GetMistakes())
	r.int("updates", e.GetUpdates())
}

func (r *runRecords) pocket(p *pb.Improvement) {
	r.begin("pocket")
	r.int("update", p.GetUpdate())
	r.int("epoch", p.GetEpoch())
	r.int("errors", p.GetErrors())
	r.weights(p)
}

func (r *runRecords) result(result *pb.Result) {
	r.begin("result")
	r.text("stop", enumWord(result.GetStop()))
	r.int("epochs", result.GetEpochs())
	r.int("updates", result.GetUpdates())
	r.int("errors", result.GetErrors())
	r.weights(result)
	r.optionalFloat("loss", result.Loss)
	r.optionalFloat("margin", result.Margin)
	r.optionalInt("pocket_update", result.PocketUpdate)
}

// weighted is any message that carries weights.
type weighted interface {
	GetWeights() []float64
	GetBias() float64
}

func (r *record) weights(w weighted) {
	r.floats("weights", w.GetWeights())
	r.float("bias", w.GetBias())
}
