package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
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
	data.StringVar(&p.name, "name", "", "in place of MODEL, use the latest weights that the daemon has under this `name`")
	output := a.outputGroup()
	output.StringSliceVar(&p.data.options.Keep, "keep", nil, "`columns` of DATA, such as an id, to pass through to the output")
	cmd := &cobra.Command{
		Use:   "predict (MODEL | --name NAME) [DATA]",
		Short: "Classify rows with a saved model",
		Long: "Give the class, the score and the distance to the boundary of each row. Under a header, columns are\n" +
			"matched by name. If there are labels too, end with the errors and the confusion matrix.",
		Example: `  perceptron pocket --example iris --save iris.json
  perceptron predict iris.json --example iris
  printf '5.9,3,5.1,1.8\n' | perceptron predict iris.json - --output jsonl`,
		Args: cobra.MaximumNArgs(2),
		RunE: p.run,
	}
	return withFlags(cmd, data, output, p.data.fileGroup(), a.server.group(cmd))
}

type predictCommand struct {
	*app
	data     dataFlags
	name     string
	model    *pb.Model // of a name, only its header
	uploaded *pb.Model // the server's copy of a large model
	printer  *report.PredictPrinter
	rows     int // printed so far
	labels   labelTally
	isTable  bool
	// columns counts, for each of the model's, the values that it has never seen and the gaps that are new to it.
	columns []*pb.ColumnReport
}

func (p *predictCommand) run(cmd *cobra.Command, args []string) (err error) {
	if p.name == "" && (len(args) == 0 || args[0] == "") {
		return badInput("name a model file, which --save writes, and then the data")
	} else if p.name != "" && len(args) == 2 {
		return badInput("there is both a model file and --name; leave one out")
	}
	if p.data.options.NoLabel && p.data.options.Label != "" {
		return badInput("there is both --label and --no-label; leave one out")
	}
	if p.name == "" {
		p.model, err = p.loadModel(args[0])
		args = args[1:]
	} else if err = p.checkName(p.name); err == nil {
		p.model, err = p.namedHeader(cmd.Context(), p.name, true)
	}
	if err != nil {
		return err
	}
	p.labels.Labeling = labelingOf(p.model, p.data.options.LabelCase)
	reader, in, err := p.openReader(&p.data, args, p.model, true)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := p.checkOutputs("", ""); err != nil {
		return err
	}
	firstNotes := reader.Layout().Notes
	p.isTable = reader.Layout().Table
	for _, name := range p.model.GetFeatureNames() {
		p.columns = append(p.columns, &pb.ColumnReport{Name: name})
	}
	p.notes(p.places.data.Name, firstNotes)
	p.printer = report.NewPredictPrinter(p.format, p.stdout, p.places.data, p.model, p.name != "")
	err = p.call(cmd.Context(), func(ctx context.Context, c *client.Client) error { return p.classifyAll(ctx, c, reader) })
	if err != nil {
		return err
	}
	p.notes(p.places.data.Name, reader.Layout().Notes[len(firstNotes):])
	p.notes(p.places.data.Name, report.PredictionNotes(p.columns))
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
			if err := p.classify(ctx, c, batch, len(batch.Lines)); err != nil {
				return err
			}
			batch.Release()
		case <-ctx.Done():
			return errInterrupted
		}
	}
}

// classify prints the predictions for the rows of a batch before end.
func (p *predictCommand) classify(ctx context.Context, c *client.Client, batch *table.Batch, end int) error {
	set, err := datasetOf[int](batch.Slice(0, end), nil)
	if err != nil {
		return err
	}
	if p.isTable {
		p.data.describeColumns(set, batch.Columns)
	} else if p.name != "" && batch.Starts == nil {
		set.FeatureNames = p.model.GetFeatureNames() // The name may come to stand for another model.
	}
	predictions, err := p.predict(ctx, c, set)
	about := errorInfo(status.Convert(err)).GetMetadata()
	if bad, missing := strconv.Atoi(about["row"]); missing == nil && bad < end {
		if bad > 0 { // The rows before the one at fault are still delivered.
			if err := p.classify(ctx, c, batch, bad); err != nil {
				return err
			}
		}
		cause := fault.Text(about["cause"]).Spell(p.userName)
		if status.Code(err) == codes.OutOfRange {
			return fmt.Errorf("%s:%d: row %d: %s", p.places.data.Name, batch.Lines[bad], p.rows, cause)
		}
		return &table.Error{File: p.places.data.Name, Line: batch.Lines[bad], Cause: cause}
	}
	for i, prediction := range predictions {
		if p.name != "" && !slices.Contains(p.labels.Classes, prediction.GetLabel()) { // The model has gained it.
			p.labels.Classes = append(slices.Clip(p.labels.Classes), prediction.GetLabel())
			p.printer.AddClass(prediction.GetLabel())
		}
		row := report.PredictedRow{Line: batch.Lines[i], Label: batch.Labels[i], Class: p.labels.Find(batch.Labels[i])}
		if batch.Kept != nil {
			row.Kept = batch.Kept[i]
		}
		if err := p.printer.Print(prediction, row); err != nil {
			return err
		}
		p.rows++
		p.labels.add(row.Label, row.Class, prediction.GetLabel())
		if noted := slices.Concat(prediction.GetUnseen(), prediction.GetNewGaps()); noted != nil && int(slices.Max(noted)) >= len(p.columns) {
			return fmt.Errorf("%s: it has been replaced by a model of other columns", p.name)
		}
		for _, k := range prediction.GetUnseen() {
			p.columns[k].Unseen++
		}
		for _, k := range prediction.GetNewGaps() {
			p.columns[k].Gaps++
		}
	}
	return err
}

// predict uploads a large model once, and again only if the server has lost it.
func (p *predictCommand) predict(ctx context.Context, c *client.Client, rows *pb.Dataset) (_ []*pb.Prediction, err error) {
	if p.name != "" {
		return c.PredictNamed(ctx, p.name, rows)
	} else if !p.model.IsLarge() {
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
