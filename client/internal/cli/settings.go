package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// trainingFlags is what train, pocket and learn ask of the server. Each command lists the flags that
// apply to it. It takes the others unlisted, so that the server can say why they do not.
type trainingFlags struct {
	settings    pb.Settings
	stream      pb.StreamOptions
	from        string
	savePath    string
	boardFolder string
}

func (f *trainingFlags) ruleGroup() group {
	g, s := newGroup("The rule"), &f.settings
	g.Var(oneOf(&s.Rule, "fixed|error-correction|batch|absolute",
		pb.Rule_RULE_FIXED, pb.Rule_RULE_ERROR_CORRECTION, pb.Rule_RULE_BATCH, pb.Rule_RULE_ABSOLUTE),
		"rule", "what an update adds (default fixed)")
	g.float(&s.Rate, "rate", "the learning rate `R` (default 1)")
	g.Var(oneOf(&s.Schedule, "constant|inverse", pb.Schedule_SCHEDULE_CONSTANT, pb.Schedule_SCHEDULE_INVERSE),
		"schedule", "the same rate, or R/t for update t (default constant)")
	g.Float64Var(&s.MinScore, "min-score", 0, "update while y*s <= `S`, for a margin")
	g.BoolVar(&s.NoBias, "no-bias", false, "keep the bias at 0")
	g.BoolVar(&s.Standardize, "standardize", false,
		"train on features of mean 0 and deviation 1; the weights stay in the data's units")
	g.lifts(&s.Degree, &s.Radial, &s.RadialWidth)
	g.BoolVar(&s.Average, "average", false, "make the result the mean of the weights after every visit")
	g.BoolVar(&s.Ratchet, "ratchet", false, "count errors only of weights that outlast the pocket's")
	g.BoolVar(&s.Refine, "refine", false, "then search for fewer errors, and for a proof that there are no fewer")
	g.float(&s.Effort, "effort", "the work of --refine, as a `multiple` of the usual (default 1)")
	return g
}

func (f *trainingFlags) startGroup(order, init string) group {
	g, s := newGroup("The start and the order"), &f.settings
	g.Var(oneOf(&s.Init, "zero|random", pb.Init_INIT_ZERO, pb.Init_INIT_RANDOM),
		"init", "where the weights start (default "+init+")")
	g.Float64SliceVar(&s.Weights, "weights", nil, "start from the weights `W1,W2,...`")
	g.Lookup("weights").DefValue = ""
	g.float(&s.Bias, "bias", "start from the bias `B`")
	g.StringVar(&f.from, "from", "",
		"go on from the model in this `file`, with its settings; a flag such as --average=false overrides one")
	g.Var(oneOf(&s.Order, "cyclic|shuffle|shuffle-once|random",
		pb.Order_ORDER_CYCLIC, pb.Order_ORDER_SHUFFLE, pb.Order_ORDER_SHUFFLE_ONCE, pb.Order_ORDER_RANDOM),
		"order", "file order, a new permutation for each epoch, one for all, or independent draws (default "+order+")")
	g.seed(&s.Seed, "the seed `S` of all that is random (default 0)")
	return g
}

func (f *trainingFlags) limitsGroup() group {
	g, s := newGroup("Limits"), &f.settings
	g.int(&s.MaxEpochs, "epochs", "stop after `N` epochs (default 1000)")
	g.int(&s.MaxUpdates, "updates", "stop after `N` updates")
	g.duration(&s.TimeLimit, "time-limit", "stop after this `time`, such as 30s")
	return g
}

func (f *trainingFlags) outputFlags(g group) {
	g.int(&f.stream.Every, "every", "show every `K`-th update; 0 shows no updates, epochs or trials")
	g.float(&f.stream.MaxEventsPerSecond, "events-per-second",
		"after 200 updates, show at most `N` updates and epochs a second")
	g.BoolVar(&f.stream.Changes, "changes", false,
		"show in each update only the weights that changed, as is always done for a large model")
	saveFlag(g, &f.savePath)
	tensorboardFlag(g, &f.boardFolder)
}

// loadFrom loads the model of --from, if there is one, and has the flags that are given override its settings.
func (a *app) loadFrom(cmd *cobra.Command, f *trainingFlags) (*pb.Model, error) {
	model, err := a.loadModel(f.from)
	if model == nil {
		return nil, err
	}
	if model.GetTraining() == nil {
		a.say("%s holds no settings, so the run goes on with the defaults and the flags given", f.from)
	}
	f.overrideFrom(cmd)
	return model, nil
}

// overrideFrom has the flags that are given override a model's settings, even those that look unset when false or 0.
func (f *trainingFlags) overrideFrom(cmd *cobra.Command) {
	for _, name := range []string{"min-score", "no-bias", "standardize", "average", "ratchet", "refine"} {
		if cmd.Flags().Changed(name) {
			f.settings.Overrides = append(f.settings.Overrides, strings.ReplaceAll(name, "-", "_"))
		}
	}
}

// thinnedRate is enough events a second for a person to follow, and too few to slow a run. An update of a large
// model may list most of its weights, so those come more rarely.
const thinnedRate, largeThinnedRate = 40.0, 1.0

// mayBeLarge reports whether a model of these rows, with so many classes, is large in the API's sense. The
// columns of a table are nil if they are not known yet.
func mayBeLarge(layout table.Layout, columns []table.Column, classes int) bool {
	features := layout.Width
	for _, c := range columns {
		features += len(c.Text)
	}
	return layout.Wide || layout.Table && columns == nil || data.Large(classes, features)
}

// subscription is the events to ask for, and those of them to print.
type subscription struct {
	options *pb.StreamOptions
	chosen  bool // the user has said how many to show
	visits  bool // the user has asked for them, and not just a picture
	muted   bool // updates, epochs and trials are not printed
}

// subscribe asks for a thinned stream where that is enough. Even a user who wants no updates printed gets a
// few, since they feed the live view and may be all that a run leaves if it is cut short.
func (f *trainingFlags) subscribe(format report.Format, drawn, large bool) subscription {
	o := proto.CloneOf(&f.stream)
	s := subscription{options: o, visits: o.GetVisits(), chosen: o.Every != nil || o.MaxEventsPerSecond != nil || o.FromUpdate != nil || o.GetVisits()}
	if s.muted = o.Every != nil && o.GetEvery() == 0 && !o.GetCurve(); s.muted {
		o.Every = nil
	}
	if drawn = drawn || f.boardFolder != ""; drawn && o.Every == nil {
		o.Every = new(int64(1)) // For Fit, unset sends none.
	}
	if (s.muted || format == report.Text && !s.chosen && !o.GetCurve()) && !drawn && o.MaxEventsPerSecond == nil {
		o.MaxEventsPerSecond = new(thinnedRate)
		if large {
			o.MaxEventsPerSecond = new(largeThinnedRate)
		}
	}
	return s
}
