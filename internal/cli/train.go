package cli

import (
	"context"
	"iter"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// textEventsPerSecond is enough for a person to follow, and too few to slow a run.
const textEventsPerSecond = 40.0

func (a *app) trainCommand() *cobra.Command {
	r := &runCommand{app: a}
	r.events = func(ctx context.Context, c *client.Client, d *pb.Dataset) iter.Seq2[*pb.Event, error] {
		return c.TrainEvents(ctx, &pb.TrainRequest{Dataset: d, Settings: &r.settings, Stream: &r.stream})
	}
	return r.command(&cobra.Command{
		Use:   "train [DATA]",
		Short: "Run the perceptron, and show its updates",
		Long:  "Run the perceptron until no row is a mistake or a limit is reached.\nDATA is a file, or - for standard input.",
		Example: `  perceptron train --example and
  perceptron train --example iris --positive setosa --order shuffle --seed 7
  printf 'x,y\n1,no\n3,yes\n' | perceptron train - --output jsonl`,
	}, r.trainingGroup("cyclic", "zero"))
}

func (a *app) pocketCommand() *cobra.Command {
	r := &runCommand{app: a}
	r.events = func(ctx context.Context, c *client.Client, d *pb.Dataset) iter.Seq2[*pb.Event, error] {
		return c.PocketEvents(ctx, &pb.PocketRequest{Dataset: d, Settings: &r.settings, Stream: &r.stream})
	}
	return r.command(&cobra.Command{
		Use:   "pocket [DATA]",
		Short: "Run the perceptron, and keep the weights with the fewest errors",
		Long:  "Run the perceptron on rows that may not be separable, and keep the weights with the fewest errors.\nDATA is a file, or - for standard input.",
		Example: `  perceptron pocket --example xor
  perceptron pocket --example iris --positive virginica --every 0 --output csv`,
	}, r.trainingGroup("random", "random"))
}

// runCommand is train or pocket.
type runCommand struct {
	*app
	data     dataFlags
	settings pb.Settings
	stream   pb.StreamOptions
	events   func(context.Context, *client.Client, *pb.Dataset) iter.Seq2[*pb.Event, error]
}

func (r *runCommand) command(cmd *cobra.Command, training group) *cobra.Command {
	cmd.Args, cmd.RunE = cobra.MaximumNArgs(1), action(r.run)
	output := r.outputGroup()
	output.int(&r.stream.Every, "every", "show every `K`-th update; 0 shows no updates or epochs")
	output.float(&r.stream.MaxEventsPerSecond, "events-per-second", "after 200 updates, show at most `N` updates and epochs a second")
	return withFlags(cmd, append(r.data.groups(), training, r.limitsGroup(), output, r.server.group())...)
}

func (r *runCommand) trainingGroup(order, init string) group {
	g, s := newGroup("Training"), &r.settings
	g.float(&s.Rate, "rate", "the learning rate `R` (default 1)")
	g.Var(oneOf(&s.Order, []option[pb.Order]{
		{"cyclic", pb.Order_ORDER_CYCLIC}, {"shuffle", pb.Order_ORDER_SHUFFLE}, {"random", pb.Order_ORDER_RANDOM},
	}), "order", "file order, a new permutation for each epoch, or independent draws (default "+order+")")
	g.seed(&s.Seed, "the seed `S` of all that is random (default 0)")
	g.Var(oneOf(&s.Init, []option[pb.Init]{{"zero", pb.Init_INIT_ZERO}, {"random", pb.Init_INIT_RANDOM}}),
		"init", "where the weights start (default "+init+")")
	g.Float64SliceVar(&s.Weights, "weights", nil, "start from the weights `W1,W2,...`")
	g.Lookup("weights").DefValue = ""
	g.float(&s.Bias, "bias", "start from the bias `B`")
	g.BoolVar(&s.NoBias, "no-bias", false, "keep the bias at 0")
	return g
}

func (r *runCommand) limitsGroup() group {
	g, s := newGroup("Limits"), &r.settings
	g.int(&s.MaxEpochs, "epochs", "stop after `N` epochs (default 1000)")
	g.int(&s.MaxUpdates, "updates", "stop after `N` updates")
	g.duration(&s.TimeLimit, "time-limit", "stop after this `time`, such as 30s")
	return g
}

func (r *runCommand) run(cmd *cobra.Command, args []string) error {
	d, err := r.load(&r.data, args)
	if err != nil {
		return err
	}
	chosen := r.stream.Every != nil || r.stream.MaxEventsPerSecond != nil
	if r.format == report.Text && !chosen {
		r.stream.MaxEventsPerSecond = new(textEventsPerSecond)
	}
	printer := report.NewRunPrinter(r.format, r.stdout, d.Source, chosen)
	return r.call(cmd.Context(), d.Source, func(ctx context.Context, c *client.Client) error {
		return printAll(r.events(ctx, c, d.dataset), printer.Print)
	})
}

// printAll prints events until they end or one cannot be printed.
func printAll[E any](events iter.Seq2[E, error], printEvent func(E) error) error {
	for event, err := range events {
		if err != nil {
			return err
		}
		if err := printEvent(event); err != nil {
			return err
		}
	}
	return nil
}
