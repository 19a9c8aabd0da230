package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) watchCommand() *cobra.Command {
	w := &watchCommand{app: a}
	cmd := &cobra.Command{
		Use:   "watch NAME",
		Short: "Follow the run or the learning under a name",
		Long: "Show a run of train, pocket or fit from its start, even after it has ended. Of any other model, show the\n" +
			"current weights and then each update, until Ctrl-C.",
		Example: `  perceptron pocket --example iris --name iris --detach --server localhost:50051
  perceptron watch iris --plot iris.png --server localhost:50051`,
		Args: cobra.ExactArgs(1),
		RunE: w.run,
	}
	return withFlags(cmd, a.runOutputGroup(&w.trainingFlags, &w.plot), a.server.group(cmd))
}

type watchCommand struct {
	*app
	trainingFlags
	plot plotFlags
}

func (w *watchCommand) run(cmd *cobra.Command, args []string) error {
	name := args[0]
	if err := cmp.Or(w.needDaemon(), w.checkName(name), w.plot.check(&w.stream), w.checkOutputs(w.savePath, w.plot.path)); err != nil {
		return err
	}
	log := &runLog{app: w.app, progress: live.NewRun(0)}
	var header *pb.Model
	isRun := false
	err := log.call(cmd.Context(), w.boardFolder, func(ctx context.Context, c *client.Client) (err error) {
		var named *pb.NamedModel
		if named, header, err = c.GetModel(ctx, &pb.GetModelRequest{Name: name, HeaderOnly: true}); err != nil {
			return err
		}
		writer := named.GetWriter()
		isRun = writer != pb.Writer_WRITER_LEARN && writer != pb.Writer_WRITER_PUT
		if writer == pb.Writer_WRITER_FIT && w.stream.Every == nil && w.format == report.Text {
			w.stream.Every = new(int64(0))
		}
		wanted := w.subscribe(w.format, w.plot.path != "", header.IsLarge())
		source := report.Source{Name: name, Label: header.GetLabelName(), FirstIndex: header.GetFirstIndex()}
		options := report.RunOptions{
			Pocket: writer == pb.Writer_WRITER_POCKET, Whole: wanted.chosen || !isRun, Curve: w.stream.GetCurve(), Trials: isRun, Watching: true,
			Visits: w.stream.GetVisits(),
		}
		wanted.options.Curve = wanted.options.Curve || isRun && w.boardFolder != ""
		log.wanted, log.printer = wanted, report.NewRunPrinter(w.format, w.stdout, source, options)
		if w.plot.format == chart.HTML && !isRun {
			return badInput("--plot: a model that is learning has no run to play; draw its error rates to a .png or an .svg")
		} else if w.plot.path != "" {
			log.picture = w.plot.picture(name, chart.Rows{}, wanted.options)
		}
		// The header may be missing, or that of an earlier run. The run has its own once its replay is past the start.
		stale := isRun && w.savePath != ""
		return each(c.WatchEvents(ctx, &pb.WatchRequest{Name: name, Stream: wanted.options, Rows: log.picture != nil}), func(event *pb.Event) (err error) {
			if stale && log.latest.Started() != nil {
				stale = false
				_, header, err = c.GetModel(ctx, &pb.GetModelRequest{Name: name, HeaderOnly: true})
			}
			if err != nil {
				return err
			}
			return log.observe(event)
		})
	})
	switch {
	case log.printer == nil:
		return err
	case log.result != nil:
		return log.saveAndDraw(err, log.result.GetModel(), w.savePath, originOfModel(header), &w.plot)
	case isRun || !errors.Is(err, errInterrupted) || log.latest.Model() == nil:
		return log.savePartial(err, w.savePath, originOfModel(header))
	}
	// A model that is learning has no end but Ctrl-C.
	return log.saveAndDraw(log.printer.CutShort(&log.latest), log.latest.Model(), w.savePath, originOfModel(header), &w.plot)
}
