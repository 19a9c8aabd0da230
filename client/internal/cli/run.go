package cli

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// runCommand is train, pocket or fit.
type runCommand struct {
	*app
	trainingFlags
	nameFlags
	// events makes the command's own call, with what a request to Train would have.
	events        func(context.Context, *client.Client, *pb.TrainRequest) iter.Seq2[*pb.Event, error]
	printing      report.RunOptions
	data          dataFlags
	plot          plotFlags
	testPath      string
	test          loaded
	fraction      *float64
	folds, repeat *int32
	// checkHeldOut is set if only the result can show whether the test file's labels match the classes.
	checkHeldOut func(*pb.Evaluation) error
}

func (r *runCommand) namingGroup() group {
	g := r.nameGroup("keep the run, its data and its latest weights under this `name`")
	g.BoolVar(&r.detach, "detach", false, "leave the run to the daemon, and return at once")
	return g
}

func (r *runCommand) judgingGroup() group {
	g := newGroup("Judging the result")
	g.StringVar(&r.testPath, "test", "", "count the errors on the rows of this `file` too")
	g.float(&r.fraction, "holdout", "keep this `share` of each class out of training, and count the errors on it")
	g.StringVar(&r.data.options.Group, "group", "",
		"keep rows with the same value in this `column` on one side of --holdout, and in one fold")
	return g
}

func (r *runCommand) checkFlags(cmd *cobra.Command, args []string) error {
	for _, flag := range []string{"save", "plot", "tensorboard", "every", "events-per-second", "changes", "from-update", "visits", "curve", "bounds"} {
		if r.detach && cmd.Flags().Changed(flag) {
			return badInput("--detach shows and saves nothing; give --%s to perceptron watch", flag)
		}
	}
	switch {
	case r.testPath == "-" && slices.Contains(args, "-"):
		return badInput("DATA and --test cannot both be standard input")
	case r.testPath != "" && r.fraction != nil:
		return badInput("there is both --test and --holdout; leave one out")
	case r.data.options.Group != "" && r.fraction == nil && r.folds == nil:
		return badInput("--group keeps rows on one side of --holdout or in one of --folds, and neither is set")
	}
	return cmp.Or(r.plot.check(&r.stream), r.checkName(r.name))
}

// request reads the files into a request to Train.
func (r *runCommand) request(cmd *cobra.Command, args []string) (request *pb.TrainRequest, d loaded, err error) {
	request = &pb.TrainRequest{Settings: &r.settings, Folds: r.folds, Repeat: r.repeat, Name: r.name, Replace: r.replace, Detach: r.detach}
	if request.Model, err = r.loadFrom(cmd, &r.trainingFlags); err != nil {
		return nil, d, err
	}
	r.data.options.AbsentLabels, r.data.wantMedians = r.absentLabels(request.GetModel()), r.savePath+r.name != "" && r.from == ""
	if d, err = r.load(&r.data, args, request.GetModel()); err != nil {
		return nil, d, err
	}
	request.Dataset = d.dataset
	if r.fraction != nil {
		request.Holdout = &pb.Holdout{Fraction: r.fraction}
	} else if r.testPath != "" {
		request.Holdout = &pb.Holdout{}
		request.Holdout.Test, err = r.loadTest(d, request.GetModel())
		d.Test = r.places.test.Name
	}
	return request, d, cmp.Or(err, r.checkOutputs(r.savePath, r.plot.path))
}

// loadTest reads the test file with the features of the training data.
func (r *runCommand) loadTest(training loaded, model *pb.Model) (*pb.Dataset, error) {
	options, _ := r.data.tableOptions() // Loading the training data has checked them.
	if model == nil {
		options = expectingLike(options, training.table, r.data.positive)
	} else {
		options = expecting(options, model, false)
	}
	options.Borrowed = true
	options.Weight, options.Expect.WeightName = "", originOf(training.table.Layout, model).weightName
	in, err := r.openFile(r.testPath)
	if err != nil {
		return nil, err
	}
	if in.reopened {
		in.Close()
		return nil, badInput("--test: %s is the training data, so its rows are not held out; "+
			"give other rows, or pass --holdout", in.name)
	}
	test, err := r.read(&r.data, in, options)
	if err != nil {
		return nil, err
	}
	r.test, r.places.test = test, test.Source
	labels := test.table.Classes
	isNew := func(text string) bool { return model != nil || !slices.Contains(training.table.Classes, text) }
	if lacksPositive(options.Classes, labels) && slices.ContainsFunc(labels, isNew) {
		r.checkHeldOut = func(e *pb.Evaluation) error {
			return checkNegatives(in.name, options.Classes, labels, e.GetErrors(), e.GetRows())
		}
	}
	return test.dataset, r.checkRest(in.name, options.Classes, labels)
}

func (r *runCommand) run(cmd *cobra.Command, args []string) error {
	if err := r.checkFlags(cmd, args); err != nil {
		return err
	}
	request, d, err := r.request(cmd, args)
	if err != nil {
		return err
	}
	wanted := r.subscribe(r.format, r.plot.path != "", mayBeLarge(d.table.Layout, d.table.Columns, len(d.table.Classes)))
	wanted.options.Curve = wanted.options.Curve || r.boardFolder != ""
	source := originOf(d.table.Layout, request.GetModel())
	if request.Stream = wanted.options; r.name != "" {
		request.Origin = source.message()
	}
	if r.detach {
		request.Stream = nil
	}
	options := r.printing
	options.Whole, options.Curve, options.Visits = wanted.chosen, r.stream.GetCurve(), r.stream.GetVisits()
	options.Trials = r.folds != nil || r.repeat != nil
	log := runLog{app: r.app, wanted: wanted, printer: report.NewRunPrinter(r.format, r.stdout, d.Source, options)}
	log.progress = live.NewRun(int64(max(1, request.GetFolds())) * int64(max(1, request.GetRepeat())))
	if r.plot.path != "" {
		log.picture = r.plot.picture(d.Name, d.chartRows(), request.Stream)
	}
	var mismatch error
	err = log.call(cmd.Context(), r.boardFolder, func(ctx context.Context, c *client.Client) error {
		for _, rows := range []loaded{d, r.test} {
			if err := r.handOver(ctx, c, rows); err != nil {
				return err
			}
		}
		return each(r.events(ctx, c, request), func(event *pb.Event) error {
			r.note(event, d.table.Layout)
			if named := event.GetNamed(); named != nil {
				r.say("the daemon runs %s; perceptron watch %[1]s follows it, and perceptron models cancel %[1]s ends it", r.name)
				return report.Models(r.format, r.stdout, []*pb.NamedModel{named})
			}
			if result := event.GetResult(); result != nil && r.checkHeldOut != nil {
				if mismatch = r.checkHeldOut(result.GetHeldOut()); mismatch != nil {
					result.HeldOut = nil // The model is sound, and is still printed and saved.
				}
			}
			return log.observe(event)
		})
	})
	if log.result == nil {
		return log.savePartial(err, r.savePath, source)
	}
	err = cmp.Or(err, mismatch)
	r.hint(log.latest.Started().GetSettings(), log.result)
	return log.saveAndDraw(err, log.result.GetModel(), r.savePath, source, &r.plot)
}
