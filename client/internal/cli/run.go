package cli

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// runCommand is train, pocket or fit.
type runCommand struct {
	*app
	trainingFlags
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

const plotHelp = "draw the run to this .png or .svg `file`, or animate it in a .gif"

func (r *runCommand) judgingGroup() group {
	g := newGroup("Judging the result")
	g.StringVar(&r.testPath, "test", "", "count the errors on the rows of this `file` too")
	g.float(&r.fraction, "holdout", "keep this `share` of each class out of training, and count the errors on it")
	g.StringVar(&r.data.options.Group, "group", "",
		"keep rows with the same value in this `column` on one side of --holdout, and in one fold")
	return g
}

func (r *runCommand) checkFlags(args []string) error {
	switch {
	case r.testPath == "-" && slices.Contains(args, "-"):
		return badInput("DATA and --test cannot both be standard input")
	case r.testPath != "" && r.fraction != nil:
		return badInput("there is both --test and --holdout; leave one out")
	case r.data.options.Group != "" && r.fraction == nil && r.folds == nil:
		return badInput("--group keeps rows on one side of --holdout or in one of --folds, and neither is set")
	case r.plot.view != chart.AnyView && r.plot.path == "":
		return badInput("--view says what --plot draws, and there is no --plot")
	}
	r.stream.Bounds = r.stream.Bounds || r.plot.view == chart.Bounds
	return nil
}

// request reads the files into a request to Train.
func (r *runCommand) request(cmd *cobra.Command, args []string) (request *pb.TrainRequest, d loaded, err error) {
	request = &pb.TrainRequest{Settings: &r.settings, Folds: r.folds, Repeat: r.repeat}
	if request.Model, err = r.loadFrom(cmd, &r.trainingFlags); err != nil {
		return nil, d, err
	}
	r.data.options.AbsentLabels, r.data.wantMedians = r.absentLabels(request.GetModel()), r.savePath != "" && r.from == ""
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
	if err := r.checkFlags(args); err != nil {
		return err
	}
	request, d, err := r.request(cmd, args)
	if err != nil {
		return err
	}
	var picture *chart.Run
	if r.plot.path != "" {
		picture = chart.NewRun(r.plot.view, r.plot.format, d.chartRows())
	}
	wanted := r.subscribe(r.format, picture != nil, mayBeLarge(d.table.Layout, d.table.Columns, len(d.table.Classes)))
	source := originOf(d.table.Layout, request.GetModel())
	request.Stream = wanted.options
	options := r.printing
	options.Whole, options.Curve = wanted.chosen, r.stream.GetCurve()
	options.Trials = r.folds != nil || r.repeat != nil
	log := runLog{app: r.app, wanted: wanted, printer: report.NewRunPrinter(r.format, r.stdout, d.Source, options)}
	progress := live.NewRun(int64(max(1, request.GetFolds())) * int64(max(1, request.GetRepeat())))
	var mismatch error
	err = r.call(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		for _, rows := range []loaded{d, r.test} {
			if err := r.handOver(ctx, c, rows); err != nil {
				return err
			}
		}
		return each(r.events(ctx, c, request), func(event *pb.Event) error {
			r.note(event, d.table.Layout)
			if picture != nil {
				if err := picture.Observe(event); err != nil {
					return badInput("--plot: %w", err)
				}
			}
			if result := event.GetResult(); result != nil && r.checkHeldOut != nil {
				if mismatch = r.checkHeldOut(result.GetHeldOut()); mismatch != nil {
					result.HeldOut = nil // The model is sound, and is still printed and saved.
				}
			}
			if r.view.Visible() {
				progress.Observe(event)
				r.view.Show(progress.Scene)
			}
			return log.observe(event)
		})
	})
	if log.result == nil {
		return log.savePartial(err, r.savePath, source)
	}
	err = cmp.Or(err, mismatch)
	r.hint(log.latest.Started().GetSettings(), log.result)
	if failed := r.save(r.savePath, log.result.GetModel(), source); failed != nil || picture == nil {
		return cmp.Or(failed, err)
	}
	return cmp.Or(r.writePlot(&r.plot, picture.Write), err)
}
