package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// maxListed keeps a list of sizes inside one message.
const maxListed = 500_000

func (a *app) capacityCommand() *cobra.Command {
	c := &capacityCommand{app: a}
	r := &c.request
	sizes := newGroup("Points in general position (a list is like 4, or 5,25, or 1:100, or 10:200:10 with a step)")
	sizes.Func("points", "the `list` of P, the number of points", appendSizes(&r.Points))
	sizes.Func("dim", "the `list` of N, the number of weights; a bias counts as one", appendSizes(&r.Dimensions))
	own := newGroup("Points of your own")
	c.data.exampleFlag(own)
	own.BoolVar(&c.data.options.NoLabel, "no-label", false, "the last column of DATA is a coordinate, and not a label")
	own.BoolVar(&r.NoBias, "no-bias", false, "allow only hyperplanes through the origin")
	experiment := newGroup("An experiment")
	experiment.int(&r.Trials, "trials", "decide `T` random labelings for each P and N")
	experiment.seed(&r.Seed, "the seed `S` of the trials (default 0)")
	experiment.int(&r.Epochs, "epochs", "also give each to the perceptron, for at most `E` epochs")
	experiment.BoolVar(&r.EachTrial, "each-trial", false, "show each trial's verdict, with its weights")
	output := a.outputGroup()
	c.plot.flag(output, "draw C against P/N to this .png or .svg `file`", false)
	cmd := &cobra.Command{
		Use:   "capacity [DATA]",
		Short: "Count the labelings that a hyperplane can separate",
		Long: "Give Cover's count L of the labelings of P points in general position that N weights can separate,\n" +
			"and their share C of all 2^P labelings. With DATA, count those of its points.",
		Example: `  perceptron capacity --points 4 --dim 3
  perceptron capacity --points 2:40:2 --dim 5,10 --trials 100 --plot capacity.png
  printf '0,0\n1,1\n2,2\n0,1\n' | perceptron capacity - --no-label`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	return withFlags(cmd, sizes, own, experiment, output, c.data.fileGroup(), a.server.group(cmd))
}

type capacityCommand struct {
	*app
	request pb.CapacityRequest
	data    dataFlags
	plot    plotFlags
}

func (c *capacityCommand) prepare(args []string) error {
	own := len(args) > 0 || c.data.example != ""
	switch curves := len(slices.Compact(slices.Sorted(slices.Values(c.request.GetDimensions())))); {
	case c.data.options.NoLabel && c.data.options.Label != "":
		return badInput("there is both --label and --no-label; leave one out")
	case !own && (c.data.file.given() != "" || c.data.options.NoLabel):
		return badInput("%s is for reading DATA, and there is none", cmp.Or(c.data.file.given(), "--no-label"))
	case c.plot.path != "" && own && c.request.Trials == nil:
		return badInput("--plot draws shares, not a count; add --trials")
	case c.plot.path != "" && curves > chart.MostCurves:
		return badInput("--plot: %d values of --dim; a picture has room for %d", curves, chart.MostCurves)
	case own:
		d, err := c.load(&c.data, args, nil)
		if err != nil {
			return err
		}
		if d.table.Layout.Table {
			return badInput("%s: the points must be numbers without gaps; choose their columns with --features, "+
				"or pass --drop-missing", d.Name)
		}
		c.request.Dataset = d.dataset
		if c.format != report.Text && d.Label != "" {
			c.say("%s: left out the label, %s; --no-label makes it a coordinate", d.Name, d.Label)
		}
	}
	return c.checkOutputs("", c.plot.path)
}

func (c *capacityCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.prepare(args); err != nil {
		return err
	}
	printer, picture := report.NewCapacityPrinter(c.format, c.stdout, c.places.data, &c.request), chart.NewCapacity()
	err := c.call(cmd.Context(), func(ctx context.Context, server *client.Client) error {
		return each(server.CapacityEvents(ctx, &c.request), func(event *pb.CapacityEvent) error {
			if p := event.GetProgress(); p != nil {
				title := fmt.Sprintf("P = %d, N = %d", p.GetPoints(), p.GetDimension())
				c.view.Show(live.Bar(title, p.GetDone(), p.GetTotal()))
				return nil
			}
			if c.plot.path != "" {
				picture.Observe(event)
			}
			return printer.Print(event)
		})
	})
	if err != nil || c.plot.path == "" {
		return err
	}
	return c.writePlot(&c.plot, func(out io.Writer) error { return picture.Write(out, c.plot.format) })
}

// appendSizes returns a parser of numbers and first:last:step ranges, with commas between them.
func appendSizes(sizes *[]int64) func(string) error {
	return func(list string) error {
		for item := range strings.SplitSeq(list, ",") {
			first, last, step, err := parseSpan(item)
			if err != nil {
				return err
			}
			more := (last - first) / step
			if more >= maxListed-int64(len(*sizes)) {
				return fmt.Errorf("the list has more than %d numbers", maxListed)
			}
			for i := range more + 1 {
				*sizes = append(*sizes, first+i*step)
			}
		}
		return nil
	}
}

func parseSpan(item string) (first, last, step int64, err error) {
	var bounds []int64
	for part := range strings.SplitSeq(item, ":") {
		n, err := strconv.ParseInt(strings.TrimSpace(part), 10, 64)
		if err != nil || n < 1 {
			return 0, 0, 0, fmt.Errorf("%q is not a whole number, 1 or more", part)
		}
		bounds = append(bounds, n)
	}
	switch {
	case len(bounds) == 1:
		return bounds[0], bounds[0], 1, nil
	case len(bounds) > 3 || bounds[1] < bounds[0]:
		return 0, 0, 0, errors.New("a range is first:last or first:last:step, with first no more than last")
	}
	return bounds[0], bounds[1], append(bounds, 1)[2], nil
}
