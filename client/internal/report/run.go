package report

import (
	"io"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// RunPrinter prints the events of Train, Pocket, Fit or Learn, in order.
type RunPrinter interface {
	Print(*pb.Event) error
	// CutShort takes the place of the result, for a run that started and did not end.
	CutShort(*client.Latest) error
}

// RunOptions is what a printer cannot tell from the events.
type RunOptions struct {
	Pocket     bool
	Whole      bool // text output lists every update that it is given, however many
	Curve      bool // text output lists epochs
	Visits     bool // there is an event for each
	Trials     bool // there are folds or repeats
	NewClasses bool // Learn may gain some
	Watching   bool // the run is another's
	// Command is, for Fit, the words of the train command that gives the winner, but for its settings.
	Command []string
}

// NewRunPrinter returns a printer.
func NewRunPrinter(format Format, out io.Writer, source Source, options RunOptions) RunPrinter {
	if format == Text {
		return &runText{out: out, source: source, options: options}
	}
	return &runRecords{record: &record{format: format}, out: out, source: source, options: options}
}

// weighted is any message that carries weights.
type weighted interface {
	hyperplane
	GetClassWeights() []*pb.ClassWeights
}

// extra is a number that the updates of some runs carry.
type extra struct {
	key, title string
	value      func(*pb.Update) *float64
}

// isWeighted asks source too, since the server of Learn has seen no row when it starts.
func isWeighted(source Source, started *pb.Started) bool {
	return started.GetWeighted() || source.Weight != ""
}

func extrasOf(source Source, started *pb.Started) []extra {
	switch {
	case started.GetSettings().GetRule() == pb.Rule_RULE_BATCH:
		return []extra{{"loss", "loss", func(u *pb.Update) *float64 { return u.Loss }}}
	case started.GetBounds() != nil:
		return []extra{
			{"lower", "lower", func(u *pb.Update) *float64 { return u.GetNorm().Lower }},
			{"squared_norm", "norm^2", func(u *pb.Update) *float64 { return u.GetNorm().Value }},
			{"upper", "upper", func(u *pb.Update) *float64 { return u.GetNorm().Upper }},
		}
	case isLearn(started):
		rates := []extra{{"error_rate", "error rate", func(u *pb.Update) *float64 { return u.GetTally().ErrorRate }}}
		if isWeighted(source, started) {
			rates = append(rates, extra{"weighted_error_rate", "by weight", func(u *pb.Update) *float64 {
				return weightedRate(u.GetTally())
			}})
		}
		return rates
	}
	return nil
}

func isLearn(started *pb.Started) bool { return started.GetRows() == 0 }
