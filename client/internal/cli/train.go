package cli

import (
	"context"
	"iter"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) trainCommand() *cobra.Command {
	r := &runCommand{app: a, events: trainEvents}
	return r.withTrainFlags(&cobra.Command{
		Use:   "train [DATA]",
		Short: "Run the perceptron, and show its updates",
		Long:  "Run the perceptron until no row is a mistake or a limit is reached." + dataHelp,
		Example: `  perceptron train --example and
  perceptron train --example xor --degree 2 --plot xor.png
  perceptron train --example iris --standardize --average --holdout 0.2 --save iris.json
  perceptron train --example iris --positive setosa --order shuffle --repeat 2000 --every 0
  printf 'x,y\n1,no\n3,yes\n' | perceptron train - --output jsonl`,
	}, "cyclic", "zero", "ratchet", "refine", "effort")
}

func trainEvents(ctx context.Context, c *client.Client, t *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	return c.TrainEvents(ctx, t)
}

func (a *app) pocketCommand() *cobra.Command {
	r := &runCommand{app: a, events: pocketEvents, printing: report.RunOptions{Pocket: true}}
	return r.withTrainFlags(&cobra.Command{
		Use:   "pocket [DATA]",
		Short: "Run the perceptron, and keep the weights with the fewest errors",
		Long: "Run the perceptron on rows that may not be separable, and keep the weights with the fewest errors." +
			dataHelp,
		Example: `  perceptron pocket --example xor
  perceptron pocket --example iris --classes versicolor,virginica --refine
  perceptron pocket --example iris --standardize --folds 5
  perceptron pocket --example iris --features petal_length,petal_width --plot iris.png`,
	}, "random", "random", "average")
}

func pocketEvents(ctx context.Context, c *client.Client, t *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	return c.PocketEvents(ctx, &pb.PocketRequest{
		Dataset: t.Dataset, Settings: t.Settings, Stream: t.Stream, Model: t.Model, Holdout: t.Holdout, Folds: t.Folds, Repeat: t.Repeat,
		Name: t.Name, Replace: t.Replace, Detach: t.Detach, Origin: t.Origin,
	})
}

func (r *runCommand) withTrainFlags(cmd *cobra.Command, order, init string, unlisted ...string) *cobra.Command {
	cmd.Args, cmd.RunE = cobra.MaximumNArgs(1), r.run
	judging := r.judgingGroup()
	judging.int32(&r.folds, "folds", "also cross-validate the settings, on `K` folds")
	judging.int32(&r.repeat, "repeat", "also run with `N` seeds, from --seed on, and sum the runs up")

	withFlags(cmd, r.data.pairGroup(), r.ruleGroup(), r.weightsGroup(&r.data, true), r.startGroup(order, init),
		r.limitsGroup(), judging, r.runOutputGroup(&r.trainingFlags, &r.plot), r.namingGroup(), r.data.fileGroup(), r.server.group(cmd))
	return unlist(cmd, unlisted...)
}
