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
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) trainCommand() *cobra.Command {
	return (&runCommand{app: a}).command(&cobra.Command{
		Use:   "train [DATA]",
		Short: "Run the perceptron, and show its updates",
		Long:  "Run the perceptron until no row is a mistake or a limit is reached." + dataHelp,
		Example: `  perceptron train --example and
  perceptron train --example xor --degree 2 --plot xor.png
  perceptron train --example iris --standardize --average --holdout 0.2 --save iris.json
  printf 'x,y\n1,no\n3,yes\n' | perceptron train - --output jsonl`,
	}, "cyclic", "zero", "ratchet", "refine", "effort")
}

func (a *app) pocketCommand() *cobra.Command {
	return (&runCommand{app: a, pocket: true}).command(&cobra.Command{
		Use:   "pocket [DATA]",
		Short: "Run the perceptron, and keep the weights with the fewest errors",
		Long: "Run the perceptron on rows that may not be separable, and keep the weights with the fewest errors." +
			dataHelp,
		Example: `  perceptron pocket --example xor
  perceptron pocket --example iris --positive virginica --refine
  perceptron pocket --example iris --features petal_length,petal_width --plot iris.png`,
	}, "random", "random", "average")
}

// runCommand is train or pocket.
type runCommand struct {
	*app
	trainingFlags
	pocket   bool
	data     dataFlags
	plot     plotFlags
	testPath string
	test     loaded
	fraction *float64
	// checkHeldOut is set if only the result can show whether the test file's labels match the classes.
	checkHeldOut func(*pb.Evaluation) error
}

func (r *runCommand) command(cmd *cobra.Command, order, init string, unlisted ...string) *cobra.Command {
	cmd.Args, cmd.RunE = cobra.MaximumNArgs(1), r.run
	judging := newGroup("Judging the result")
	judging.StringVar(&r.testPath, "test", "", "count the errors on the rows of this `file` too")
	judging.float(&r.fraction, "holdout", "keep this `share` of each class out of training, and count the errors on it")
	judging.StringVar(&r.data.options.Group, "group", "",
		"keep rows with the same value in this `column` on one side of --holdout")

	output := r.outputGroup()
	r.outputFlags(output)
	output.int(&r.stream.FromUpdate, "from-update",
		"show nothing before update `N`; with --updates, a window of a long run")
	output.BoolVar(&r.stream.Curve, "curve", false, "give each epoch's errors and loss over all the rows")
	output.BoolVar(&r.stream.Bounds, "bounds", false,
		"give the squared norm of the weights, and the convergence theorem's limits on it")
	r.plot.flag(output, "draw the run to this .png or .svg `file`, or animate it in a .gif", true)
	output.Var(oneOf(&r.plot.view, "boundary|mistakes|weights|bounds",
		chart.Boundary, chart.Mistakes, chart.Weights, chart.Bounds),
		"view", "what --plot draws (default: the boundary if there are two features)")

	withFlags(cmd, r.data.dataGroup(), r.ruleGroup(), r.weightsGroup(&r.data, true), r.startGroup(order, init),
		r.limitsGroup(), judging, output, r.data.fileGroup(), r.server.group(cmd))
	return unlist(cmd, unlisted...)
}

func (r *runCommand) checkFlags(args []string) error {
	switch {
	case r.testPath == "-" && slices.Contains(args, "-"):
		return badInput("DATA and --test cannot both be standard input")
	case r.testPath != "" && r.fraction != nil:
		return badInput("there is both --test and --holdout; leave one out")
	case r.data.options.Group != "" && r.fraction == nil:
		return badInput("--group keeps rows on one side of --holdout, which is not set")
	case r.plot.view != chart.AnyView && r.plot.path == "":
		return badInput("--view says what --plot draws, and there is no --plot")
	}
	r.stream.Bounds = r.stream.Bounds || r.plot.view == chart.Bounds
	return nil
}

// request reads the files into a TrainRequest, which has the same fields as a PocketRequest.
func (r *runCommand) request(cmd *cobra.Command, args []string) (request *pb.TrainRequest, d loaded, err error) {
	request = &pb.TrainRequest{Settings: &r.settings}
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

func (r *runCommand) events(ctx context.Context, c *client.Client, t *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	if r.pocket {
		return c.PocketEvents(ctx, &pb.PocketRequest{
			Dataset: t.Dataset, Settings: t.Settings, Stream: t.Stream, Model: t.Model, Holdout: t.Holdout,
		})
	}
	return c.TrainEvents(ctx, t)
}

// leftUncentred reports whether a run with a bias standardizes sparse rows without moving their means to 0.
func leftUncentred(layout table.Layout, started *pb.Started) bool {
	s := started.GetSettings()
	centred := slices.ContainsFunc(started.GetTraining().GetScaling().GetCentre(), func(c float64) bool { return c != 0 })
	return layout.Sparse && s.GetStandardize() && !s.GetNoBias() && !centred &&
		(layout.Wide || started.GetRows()*int64(layout.Width) > data.MaxCentredValues)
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
	options := report.RunOptions{Pocket: r.pocket, Whole: wanted.chosen, Curve: r.stream.GetCurve()}
	log := runLog{app: r.app, wanted: wanted, printer: report.NewRunPrinter(r.format, r.stdout, d.Source, options)}
	progress := live.NewRun()
	var mismatch error
	err = r.call(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		for _, rows := range []loaded{d, r.test} {
			if err := r.handOver(ctx, c, rows); err != nil {
				return err
			}
		}
		return each(r.events(ctx, c, request), func(event *pb.Event) error {
			if started := event.GetStarted(); started != nil && leftUncentred(d.table.Layout, started) {
				r.say("--standardize scales these sparse rows and does not centre them, which would fill in their zeros")
			}
			r.noteColumns(event.GetStarted().GetColumns())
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
	if log.result.GetBadlyScaled() && !log.latest.Started().GetSettings().GetRefine() {
		r.say("the features are badly scaled or far from zero, which slows the perceptron; try --standardize")
	}
	if failed := r.save(r.savePath, log.result.GetModel(), source); failed != nil || picture == nil {
		return cmp.Or(failed, err)
	}
	return cmp.Or(r.writePlot(&r.plot, picture.Write), err)
}
