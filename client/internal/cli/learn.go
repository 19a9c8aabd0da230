package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) learnCommand() *cobra.Command {
	l := &learnCommand{app: a}
	data := l.data.dataGroup()
	data.StringSliceVar(&l.classes, "classes", nil, "every `label` that will occur; needed unless there is --positive or --from")
	output := a.outputGroup()
	l.outputFlags(output)
	cmd := &cobra.Command{
		Use:   "learn [DATA]",
		Short: "Learn from rows as they arrive",
		Long: "Predict each row and then learn from it, in constant memory, until the input ends or Ctrl-C.\n" +
			"DATA is standard input unless a file is named. To follow a log from its header on:\n" +
			"tail -n +1 -f events.csv | perceptron learn ...",
		Example: `  printf '1,2,no\n3,1,yes\n4,0,yes\n' | perceptron learn --classes no,yes --output jsonl
  perceptron learn --example iris --positive setosa --save setosa.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(l.run),
	}
	withFlags(cmd, data, l.ruleGroup(), l.startGroup("cyclic", "zero"), l.limitsGroup(), output, l.data.fileGroup(), a.server.group(cmd))
	return unlist(cmd, "standardize", "ratchet", "refine", "effort", "order", "epochs", "updates", "time-limit")
}

type learnCommand struct {
	*app
	trainingFlags
	data        dataFlags
	classes     []string
	sawPositive atomic.Bool
}

func (l *learnCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && l.data.example == "" {
		args = []string{"-"}
	}
	if len(l.classes) == 0 && l.data.positive == "" && l.from == "" {
		return badInput("name the classes with --classes, such as --classes no,yes; or pass --positive or --from")
	}
	model, err := l.goOnFrom(cmd, &l.trainingFlags)
	if err != nil {
		return err
	}
	for i, class := range l.classes {
		l.classes[i] = strings.TrimSpace(class)
	}
	l.data.options.Classes = l.namedClasses()
	reader, in, err := l.openReader(&l.data, args, model, false)
	if err != nil {
		return err
	}
	defer in.Close()
	if !reader.FixedWidth() {
		return badInput("%s: the LIBSVM format does not say how many features are to come; pass them, such as --features 1-100", l.places.data.Name)
	}
	if err := l.checkOutputs(l.savePath, ""); err != nil {
		return err
	}
	layout, wanted := reader.Layout(), l.subscribe(l.format, false)
	l.notes(l.places.data.Name, layout)
	setup := &pb.LearnSetup{Settings: &l.settings, Classes: l.classes, Positive: l.data.positive, FeatureNames: layout.Features, Model: model, Stream: wanted.options}
	setup.LabelCase = pb.LabelCase(l.data.options.LabelCase)
	printer := report.NewRunPrinter(l.format, l.stdout, l.places.data, report.RunOptions{Whole: true})
	var latest client.Latest
	var result *pb.Result
	err = l.call(cmd.Context(), func(ctx context.Context, c *client.Client) error {
		l.view.Show(nil)
		return l.follow(ctx, c, setup, reader, func(event *pb.Event) error {
			latest.Observe(event)
			if result = event.GetResult(); wanted.prints(event) && !l.pipe.closed.Load() {
				return printer.Print(event)
			}
			return nil
		})
	})
	if result == nil {
		return l.savePartial(err, &latest, printer, l.savePath, layout.LabelName)
	}
	if errors.Is(err, table.ErrMisread) {
		return err
	}
	if result.GetTally().GetRows() == 0 {
		return cmp.Or(err, badInput("%s: there are no rows", l.places.data.Name))
	}
	if l.data.positive != "" && !l.sawPositive.Load() {
		l.say("--positive: no row had the label %s", fault.Quote(l.data.positive))
	}
	return cmp.Or(l.save(l.savePath, result.GetModel(), layout.LabelName), err)
}

// namedClasses returns the classes as the flags give them. A model's take their place.
func (l *learnCommand) namedClasses() label.Labeling {
	labelCase := l.data.options.LabelCase
	if len(l.classes) == 0 {
		return label.OneAgainstRest(l.data.positive, labelCase)
	}
	return label.Labeling{Classes: l.classes, Case: labelCase}
}

// follow feeds the rows to the server. Ctrl-C, like a bad row, only ends the input, so the model still comes.
func (l *learnCommand) follow(interrupt context.Context, c *client.Client, setup *pb.LearnSetup, reader *table.Reader, visit func(*pb.Event) error) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(interrupt))
	defer cancel()
	rows, ended := make(chan *pb.Row, feedRows(len(setup.GetFeatureNames()))), make(chan error, 1)
	var inputErr error
	notes := len(reader.Layout().Notes)
	err := each(c.LearnEvents(ctx, setup, rows), func(event *pb.Event) error {
		if started := event.GetStarted(); started != nil {
			go func() {
				defer close(rows)
				ended <- l.forward(ctx, interrupt, reader, labelingOf(started, label.CaseUnset), rows)
			}()
		}
		// The server takes a bad line, which never reaches it, for the end of the input.
		if result := event.GetResult(); result.GetStop() == pb.Stop_STOP_END_OF_INPUT {
			if inputErr = <-ended; inputErr != nil && !errors.Is(inputErr, errInterrupted) {
				result.Stop = pb.Stop_STOP_FAILED
			}
		}
		return visit(event)
	})
	if err != nil {
		return err
	}
	if errors.Is(inputErr, errInterrupted) {
		l.say("interrupted; the model is that of the rows so far")
		return nil
	}
	l.notes(l.places.data.Name, table.Layout{Notes: reader.Layout().Notes[notes:]})
	return inputErr
}

// forward checks each label here, where its line is known.
func (l *learnCommand) forward(
	ctx, interrupt context.Context, reader *table.Reader, labeling label.Labeling, to chan<- *pb.Row,
) error {
	name := l.places.data.Name
	from := startFeed(ctx, reader, func(row table.Row) (*pb.Row, error) {
		class := labeling.Find(row.Label)
		if class < 0 {
			return nil, &table.Error{File: name, Line: row.Line, Cause: labeling.Unknown(fault.NoRow, row.Label).Error()}
		}
		if class == 1 {
			l.sawPositive.Store(true)
		}
		return &pb.Row{X: row.X, Class: &pb.Row_Label{Label: labeling.Classes[class]}}, nil
	})
	for sent := 0; ; sent++ {
		select {
		case row, open := <-from.rows:
			if !open {
				if bad, ok := errors.AsType[*table.Error](from.err); ok && bad.Line > 0 {
					bad.Cause = fmt.Sprintf("row %d: %s", sent, bad.Cause)
				}
				return from.err
			}
			select {
			case to <- row:
			case <-ctx.Done():
				return ctx.Err()
			}
		case <-interrupt.Done():
			return errInterrupted
		}
	}
}
