package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/internal/label"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) separateCommand() *cobra.Command {
	s := &separateCommand{app: a}
	question := newGroup("The question")
	question.BoolVar(&s.request.NoBias, "no-bias", false, "allow only hyperplanes through the origin")
	question.lifts(&s.request.Degree, &s.request.Radial, &s.request.RadialWidth)
	question.seed(&s.request.Seed, "the seed `S` that draws the centres of --radial (default 0)")
	question.duration(&s.request.TimeLimit, "time-limit", "answer \"undecided\" after this `time`, such as 30s")
	s.data.rowWeightFlag(question, "leave out the rows that have a 0 in this `column` of weights")
	output := a.outputGroup()
	saveFlag(output, &s.savePath)
	s.plot.flag(output, "draw the proof, for two features, to this .png or .svg `file`", false)
	cmd := &cobra.Command{
		Use:   "separate [DATA]",
		Short: "Prove that some weights make no mistake, or that none do",
		Long: "Give weights that make no mistake, or a point that lies among the rows of two classes. With more\n" +
			"than two, each class has its own weights, and the highest score wins." + dataHelp,
		Example: `  perceptron separate --example xor
  perceptron separate --example xor --degree 2 --plot xor.svg
  perceptron separate --example iris
  perceptron separate --example iris --classes setosa,virginica --output jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: s.run,
	}
	return withFlags(cmd, s.data.pairGroup(), question, output, s.data.fileGroup(), a.server.group(cmd))
}

type separateCommand struct {
	*app
	request  pb.SeparateRequest
	data     dataFlags
	plot     plotFlags
	savePath string
}

func (s *separateCommand) run(cmd *cobra.Command, args []string) error {
	s.data.wantMedians = s.savePath != ""
	d, err := s.load(&s.data, args, nil)
	if err := cmp.Or(err, s.checkOutputs(s.savePath, s.plot.path)); err != nil {
		return err
	}
	s.request.Dataset = d.dataset
	var drawn chart.Rows
	if s.plot.path != "" {
		drawn = d.chartRows()
	}
	if features := d.table.Width; s.plot.path != "" && len(drawn.Features) != 2 {
		return badInput("--plot: it takes two features that are numbers without gaps, but there are %d of %d; "+
			"choose two with --features", len(drawn.Features), features)
	}
	if classes, _ := label.Sort(d.table.Classes, s.data.options.LabelCase); s.plot.path != "" && len(classes) > 2 && s.data.positive == "" && !d.Paired {
		return badInput("--plot: it draws the proof for two classes, and there are %d; choose them with --classes or --positive", len(classes))
	}
	var response *pb.SeparateResponse
	err = s.call(cmd.Context(), func(ctx context.Context, c *client.Client) (err error) {
		if err = s.handOver(ctx, c, d); err == nil {
			response, err = c.Separate(ctx, &s.request)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.noteColumns(response.GetColumns())
	s.noteBumps(s.request.Radial, len(response.GetFeatureNames()))
	s.noteMargin(response)
	if err := report.RestoreFeatures(response, d.table.Layout.Features, s.request.GetDegree()); err != nil {
		return err
	}
	printed := report.Separate(s.format, s.stdout, d.Source, s.request.GetNoBias(), response)
	if response.GetModel() != nil {
		err = s.save(s.savePath, response.GetModel(), originOf(d.table.Layout, nil))
	} else if s.savePath != "" {
		s.say("there is no separator, so %s is not written", s.savePath)
	}
	if err == nil && s.plot.path != "" {
		err = s.writePlot(&s.plot, func(out io.Writer) error {
			return chart.Separate(out, s.plot.format, drawn, &s.request, response)
		})
	}
	return cmp.Or(err, printed)
}

// noteMargin says why the solver has not answered, if the perceptron has.
func (s *separateCommand) noteMargin(response *pb.SeparateResponse) {
	switch {
	case response.GetIndices() == nil || response.Margin == nil || response.MarginBound != nil || response.UpdateBound != nil:
	case s.request.GetTimeLimit() != nil:
		s.say("the search for the widest margin ran out of time, or the rows are past its limits")
	default:
		s.say("on so many sparse rows, the widest margin is sought only with a --time-limit, and in up to 65,536 features")
	}
}
