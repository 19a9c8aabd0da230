package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) predictCommand() *cobra.Command {
	p := &predictCommand{app: a}
	data := newGroup("Data")
	p.data.exampleFlag(data)
	data.BoolVar(&p.data.options.NoLabel, "no-label", false, "only predict, and pass over any labels")
	cmd := &cobra.Command{
		Use:   "predict MODEL [DATA]",
		Short: "Classify rows with a saved model",
		Long: "Give the class, the score and the distance to the boundary of each row. Under a header, columns are\n" +
			"matched by name. If there are labels too, end with the errors and the confusion matrix.",
		Example: `  perceptron pocket --example iris --save iris.json
  perceptron predict iris.json --example iris
  printf '5.9,3,5.1,1.8\n' | perceptron predict iris.json - --output jsonl`,
		Args: cobra.MaximumNArgs(2),
		RunE: p.run,
	}
	return withFlags(cmd, data, a.outputGroup(), p.data.fileGroup(), a.server.group(cmd))
}

type predictCommand struct {
	*app
	data     dataFlags
	model    *pb.Model
	uploaded *pb.Model // the server's copy of a large model
	printer  *report.PredictPrinter
	rows     int // printed so far
	labels   labelTally
}

func (p *predictCommand) run(cmd *cobra.Command, args []string) (err error) {
	if len(args) == 0 || args[0] == "" {
		return badInput("name a model file, which --save writes, and then the data")
	}
	if p.data.options.NoLabel && p.data.options.Label != "" {
		return badInput("there is both --label and --no-label; leave one out")
	}
	if p.model, err = p.loadModel(args[0]); err != nil {
		return err
	}
	p.labels.Labeling = labelingOf(p.model, p.data.options.LabelCase)
	reader, in, err := p.openReader(&p.data, args[1:], p.model, true)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := p.checkOutputs("", ""); err != nil {
		return err
	}
	firstNotes := reader.Layout().Notes
	p.notes(p.places.data.Name, firstNotes)
	p.printer = report.NewPredictPrinter(p.format, p.stdout, p.places.data, p.model)
	err = p.call(cmd.Context(), func(ctx context.Context, c *client.Client) error { return p.classifyAll(ctx, c, reader) })
	if err != nil {
		return err
	}
	p.notes(p.places.data.Name, reader.Layout().Notes[len(firstNotes):])
	if err := p.checkLabels(); err != nil {
		return badInput("%w; to predict without them, pass --no-label", err)
	}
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

// labelTally counts how the rows' labels match the model's classes.
type labelTally struct {
	label.Labeling
	matched, unmatched int64    // against the rest, only the positive class is a match
	examples           []string // the first few different labels that did not match
	predictedPositive  int64    // of the unmatched rows
}

func (t *labelTally) add(text string, class int, predicted string) {
	const mostExamples = 100
	switch {
	case text == "":
	case class > 0 || class == 0 && !t.AgainstRest:
		t.matched++
	default:
		t.unmatched++
		if t.AgainstRest && predicted == t.Classes[1] {
			t.predictedPositive++
		}
		if len(t.examples) < mostExamples && !slices.Contains(t.examples, text) {
			t.examples = append(t.examples, strings.Clone(text))
		}
	}
}

// checkLabels refuses a file that names its classes unlike the model, since its accuracy would mean nothing.
func (p *predictCommand) checkLabels() error {
	t, name := p.labels, p.places.data.Name
	switch {
	case t.unmatched == 0:
	case t.matched == 0 && t.AgainstRest:
		if err := p.checkRest(name, t.Labeling, t.examples); err != nil {
			return err
		}
		return checkNegatives(name, t.Labeling, t.examples, t.predictedPositive, t.unmatched)
	case t.matched == 0:
		return noLabelMatches(name, t.Labeling, t.examples)
	case !t.AgainstRest:
		p.say("%s: the model has no class for %s, so those rows count as errors", name, fault.QuoteList(t.examples))
	}
	return nil
}

func (p *predictCommand) classifyAll(ctx context.Context, c *client.Client, reader *table.Reader) error {
	p.view.Show(nil)
	feed := startFeed(ctx, reader, func(*table.Row) error { return nil })
	defer p.deleteUpload(ctx, c)
	for {
		select {
		case batch, open := <-feed.batches:
			if ctx.Err() != nil {
				return errInterrupted
			} else if !open {
				return feed.err
			}
			if err := p.classify(ctx, c, batch.Rows, batch.Labels); err != nil {
				return err
			}
		case <-ctx.Done():
			return errInterrupted
		}
	}
}

func (p *predictCommand) classify(ctx context.Context, c *client.Client, rows table.Rows, labels []string) error {
	set, err := datasetOf[int](rows, nil)
	if err != nil {
		return err
	}
	predictions, err := p.predict(ctx, c, set)
	if status.Code(err) == codes.OutOfRange {
		// One row at a time delivers those before the one at fault, and finds its line.
		for i := 0; len(labels) > 1 && i < len(labels); i++ {
			if err := p.classify(ctx, c, rows.Slice(i, i+1), labels[i:i+1]); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s:%d: row %d: the score is not finite", p.places.data.Name, rows.Lines[0], p.rows)
	}
	for i, prediction := range predictions {
		class := p.labels.Find(labels[i])
		if err := p.printer.Print(prediction, rows.Lines[i], labels[i], class); err != nil {
			return err
		}
		p.rows++
		p.labels.add(labels[i], class, prediction.GetLabel())
	}
	return err
}

// predict uploads a large model once, and again only if the server has lost it.
func (p *predictCommand) predict(ctx context.Context, c *client.Client, rows *pb.Dataset) (_ []*pb.Prediction, err error) {
	const largeFormat = 3
	if p.model.GetVersion() < largeFormat {
		return c.Predict(ctx, p.model, rows)
	}
	if p.uploaded != nil {
		if predictions, err := c.Predict(ctx, p.uploaded, rows); status.Code(err) != codes.NotFound {
			return predictions, err
		}
	}
	p.model.Training = nil // Prediction ignores it.
	if p.uploaded, err = c.UploadModel(ctx, p.model); err != nil {
		return nil, err
	}
	return c.Predict(ctx, p.uploaded, rows)
}

func (p *predictCommand) deleteUpload(ctx context.Context, c *client.Client) {
	if p.uploaded == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = c.DeleteModel(ctx, p.uploaded) // It expires anyway.
}
