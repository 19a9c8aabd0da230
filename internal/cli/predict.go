package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/report"
	"github.com/perceptron/perceptron/internal/table"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) predictCommand() *cobra.Command {
	p := &predictCommand{app: a}
	data := newGroup("Data")
	p.data.exampleFlag(data)
	cmd := &cobra.Command{
		Use:   "predict MODEL [DATA]",
		Short: "Classify rows with a saved model",
		Long: "Give the class, the score and the distance to the boundary of each row. Under a header, columns are\n" +
			"matched by name. If there are labels too, end with the errors and the confusion matrix.",
		Example: `  perceptron pocket --example iris --save iris.json
  perceptron predict iris.json --example iris
  printf '5.9,3,5.1,1.8\n' | perceptron predict iris.json - --output jsonl`,
		Args: cobra.MaximumNArgs(2),
		RunE: action(p.run),
	}
	return withFlags(cmd, data, a.outputGroup(), p.data.fileGroup(), a.server.group(cmd))
}

type predictCommand struct {
	*app
	data    dataFlags
	model   *pb.Model
	printer *report.PredictPrinter
	rows    int // printed so far
}

// query is a row to classify.
type query struct {
	table.Row
	class int // of its label, among the model's; or -1
}

func (p *predictCommand) run(cmd *cobra.Command, args []string) (err error) {
	if len(args) == 0 || args[0] == "" {
		return badInput("name a model file, which --save writes, and then the data")
	}
	if p.model, err = p.loadModel(args[0]); err != nil {
		return err
	}
	reader, in, err := p.openReader(&p.data, args[1:], p.model, true)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := p.checkOutputs("", ""); err != nil {
		return err
	}
	p.printer = report.NewPredictPrinter(p.format, p.stdout, p.places.data, p.model)
	if err := p.call(cmd.Context(), func(ctx context.Context, c *client.Client) error { return p.classifyAll(ctx, c, reader) }); err != nil {
		return err
	}
	p.notes(p.places.data.Name, reader.Layout())
	switch {
	case p.rows == 0:
		return badInput("%s: there are no rows", p.places.data.Name)
	case p.format == report.Text:
		return p.printer.Summary(p.stdout)
	case p.format == report.JSONL:
		return p.printer.Result()
	case p.places.data.Label != "":
		// CSV has no room for it.
		return cmp.Or(p.stdout.Flush(), p.printer.Summary(p.stderr))
	}
	return nil
}

func (p *predictCommand) classifyAll(ctx context.Context, c *client.Client, reader *table.Reader) error {
	p.view.Show(nil)
	labeling := labelingOf(p.model)
	queries := startFeed(ctx, reader, func(row table.Row) (query, error) {
		return query{row, p.data.classOf(labeling, row.Label)}, nil
	})
	for {
		select {
		case first, open := <-queries.rows:
			if !open {
				return queries.err
			}
			batch := []query{first}
			for range len(queries.rows) {
				batch = append(batch, <-queries.rows)
			}
			if err := p.classify(ctx, c, batch); err != nil {
				return err
			}
		case <-ctx.Done():
			return errInterrupted
		}
	}
}

func (p *predictCommand) classify(ctx context.Context, c *client.Client, batch []query) error {
	x := make([][]float64, len(batch))
	for i, q := range batch {
		x[i] = q.X
	}
	rows, err := client.FromRows[int](x, nil)
	if err != nil {
		return err
	}
	predictions, err := c.Predict(ctx, p.model, rows)
	if status.Code(err) == codes.OutOfRange {
		// One row at a time delivers those before the one at fault, and finds its line.
		for i := 0; len(batch) > 1 && i < len(batch); i++ {
			if err := p.classify(ctx, c, batch[i:i+1]); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s:%d: row %d: the score is not finite", p.places.data.Name, batch[0].Line, p.rows)
	}
	for i, prediction := range predictions {
		if err := p.printer.Print(prediction, batch[i].Line, batch[i].Label, batch[i].class); err != nil {
			return err
		}
		p.rows++
	}
	return err
}
