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
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) learnCommand() *cobra.Command {
	l := &learnCommand{app: a}
	rows := l.data.dataGroup()
	rows.StringSliceVar(&l.classes, "classes", nil,
		"every `label` that will occur; needed unless there is --positive or a model to go on from")
	rows.BoolVar(&l.setup.NewClasses, "new-classes", false, "make a class of any other label, when it first occurs")
	rows.BoolVar(&l.setup.SkipBad, "skip-bad", false, "count the rows that cannot be learned from, and go on")
	naming := l.nameGroup("learn under this `name`, and go on from the model that it has")
	naming.Func("producer", "who sends these rows; after a restart, those that this `id` has sent before are passed over",
		notEmpty(&l.setup.Producer))
	naming.Int64Var(&l.setup.FirstRow, "first-row", 0, "the producer's `number`, from 0, for the first row of DATA")
	output := a.outputGroup()
	l.outputFlags(output)
	cmd := &cobra.Command{
		Use:   "learn [DATA]",
		Short: "Learn from rows as they arrive",
		Long: "Predict each row and then learn from it, in constant memory, until the input ends or Ctrl-C.\n" +
			"A row with no label is only predicted. " +
			"DATA is standard input unless a file is named.\n" +
			"LIBSVM rows may list any index, unless --features or a model limits them.\n" +
			"To follow a log from its header on:\n" +
			"tail -n +1 -f events.csv | perceptron learn ...",
		Example: `  printf '1,2,no\n3,1,yes\n4,0,yes\n' | perceptron learn --classes no,yes --output jsonl
  perceptron learn --example iris --positive setosa --save setosa.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: l.run,
	}
	withFlags(cmd, rows, l.ruleGroup(), l.weightsGroup(&l.data, false), l.startGroup("cyclic", "zero"),
		l.limitsGroup(), output, naming, l.data.fileGroup(), a.server.group(cmd))
	return unlist(cmd, "radial", "radial-width", "ratchet", "refine", "effort", "order", "epochs", "updates", "time-limit")
}

type learnCommand struct {
	*app
	trainingFlags
	nameFlags
	setup       pb.LearnSetup
	data        dataFlags
	classes     []string
	sawPositive atomic.Bool
	skipped     atomic.Int64 // the rows that could not even be sent
}

func (l *learnCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && l.data.example == "" {
		args = []string{"-"}
	}
	from, model, err := l.start(cmd)
	if err != nil {
		return err
	}
	for i, class := range l.classes {
		l.classes[i] = strings.TrimSpace(class)
	}
	// If there is a model, its classes take the place of these.
	l.data.options.Classes = label.Labeling{Classes: l.classes, Case: l.data.options.LabelCase}
	if len(l.classes) == 0 {
		l.data.options.Classes = label.OneAgainstRest(l.data.positive, l.data.options.LabelCase)
	}
	l.data.options.AbsentLabels, l.data.options.Unlabelled = l.absentLabels(model), true
	if l.setup.GetSkipBad() {
		l.data.options.OnBadRow = l.skip
	}
	reader, in, err := l.openReader(&l.data, args, model, false)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := l.checkOutputs(l.savePath, ""); err != nil {
		return err
	}
	layout := reader.Layout()
	l.places.anyIndex, l.places.data.SkipsZero = layout.Width == 0 && model == nil, reader.SkipsZero
	wanted := l.subscribe(l.format, false, mayBeLarge(layout, nil, max(len(l.classes), len(model.GetClasses()))))
	if wanted.muted && l.ownsServer() && l.boardFolder == "" {
		wanted.options.Every = new(int64(0)) // Nothing can cut this call short: even after Ctrl-C the result comes.
	}
	l.notes(l.places.data.Name, layout.Notes)
	setup, source := &l.setup, originOf(layout, model)
	setup.Settings, setup.Model, setup.Stream, setup.FeatureNames = &l.settings, from, wanted.options, layout.Features
	setup.Classes, setup.Positive, setup.LabelCase = l.classes, l.data.positive, pb.LabelCase(l.data.options.LabelCase)
	if setup.Name, setup.Replace = l.name, l.replace; l.name != "" {
		setup.Origin = source.message()
	}
	if layout.Wide {
		if setup.Features = int32(layout.Width); model != nil && from == nil {
			setup.Features = cmp.Or(setup.Features, data.MaxSparseFeatures) // So the server starts even if the name has gone.
		}
	} else if layout.Table && model == nil {
		setup.FeatureNames = nil // The columns have them.
	}
	printer := report.NewRunPrinter(l.format, l.stdout, l.places.data, report.RunOptions{Whole: true, NewClasses: setup.GetNewClasses()})
	log := runLog{app: l.app, wanted: wanted, printer: printer}
	err = log.call(cmd.Context(), l.boardFolder, func(ctx context.Context, c *client.Client) error {
		l.view.Show(nil)
		return l.follow(ctx, c, model != nil, reader, log.observe)
	})
	source.skipsZero = reader.SkipsZero()
	if log.result == nil {
		return log.savePartial(err, l.savePath, source)
	}
	if errors.Is(err, table.ErrMisread) {
		return err
	}
	if t := log.result.GetTally(); t.GetRows()+t.GetUnlabelled() == 0 {
		return cmp.Or(err, badInput("%s: there are no rows", l.places.data.Name))
	}
	if l.data.positive != "" && !l.sawPositive.Load() {
		l.say("--positive: no row had the label %s", fault.Quote(l.data.positive))
	}
	return cmp.Or(l.save(l.savePath, log.result.GetModel(), source), err)
}

// start returns the model of --from, and the model that the rows must line up with: that one, or the header of the name's.
// Either may be nil.
func (l *learnCommand) start(cmd *cobra.Command) (from, model *pb.Model, err error) {
	if cmd.Flags().Changed("first-row") && l.setup.GetProducer() == "" {
		return nil, nil, badInput("--first-row numbers the rows of --producer, which is not set")
	} else if err := l.checkName(l.name); err != nil {
		return nil, nil, err
	}
	if from, err = l.loadFrom(cmd, &l.trainingFlags); err == nil && from == nil && l.name != "" && !l.replace {
		model, err = l.namedHeader(cmd.Context(), l.name, false)
		l.overrideFrom(cmd)
	}
	if model = cmp.Or(from, model); err == nil && len(l.classes) == 0 && l.data.positive == "" && model == nil {
		err = badInput("name the classes with --classes, such as --classes no,yes; or pass --positive or --from")
	}
	return from, model, err
}

// skip tells of the first few rows that cannot be read.
func (l *learnCommand) skip(err error) {
	const mostTold = 5
	if n := l.skipped.Add(1); n <= mostTold {
		fmt.Fprintln(l.stderr, "perceptron: skipped", report.Printable(err.Error()))
	} else if n == mostTold+1 {
		fmt.Fprintln(l.stderr, "perceptron: further bad rows are only counted")
	}
}

// follow feeds the rows to the server. Ctrl-C, like a bad row, only ends the input, so the model still comes.
func (l *learnCommand) follow(
	interrupt context.Context, c *client.Client, hasModel bool, reader *table.Reader, visit func(*pb.Event) error,
) error {
	setup := &l.setup
	ctx, cancel := context.WithCancel(context.WithoutCancel(interrupt))
	defer cancel()
	rows, ended := make(chan *pb.Dataset), make(chan error, 1)
	var inputErr error
	notes, begun := len(reader.Layout().Notes), false
	begin := func(check func(*table.Row) error) {
		begun = true
		go func() {
			defer close(rows)
			ended <- l.forward(ctx, interrupt, reader, check, rows)
		}()
	}
	// A server that does not know the features starts only with the first rows. There is then no model, so the flags
	// say all that there is to know of the labels.
	if setup.GetFeatureNames() == nil && setup.GetFeatures() == 0 && !hasModel {
		labeling := l.data.options.Classes
		if chosen, err := labeling.Choose(l.data.positive); err == nil && len(l.classes) > 0 && l.data.positive != "" {
			labeling = chosen
		}
		begin(l.labelChecker(labeling, setup.GetSettings()))
	}
	first := true
	err := each(c.LearnParts(ctx, setup, rows), func(event *pb.Event) error {
		if started := event.GetStarted(); started != nil && !begun {
			begin(l.labelChecker(labelingOf(started, label.CaseUnset), started.GetTraining().GetSettings()))
		}
		if started := event.GetStarted(); started != nil && first {
			first = false
			l.noteStart(started)
		}
		if tally := cmp.Or(event.GetTally(), event.GetResult().GetTally()); tally != nil {
			tally.Skipped += l.skipped.Load()
		}
		l.noteColumns(event.GetResult().GetColumns())
		// The server takes a bad line, which never reaches it, for the end of the input.
		if result := event.GetResult(); result.GetStop() == pb.Stop_STOP_END_OF_INPUT {
			if inputErr = <-ended; inputErr != nil && !errors.Is(inputErr, errInterrupted) {
				result.Stop = pb.Stop_STOP_FAILED
			}
		}
		return visit(event)
	})
	// If the input ended before its first row, the server knows only that it got none.
	if err != nil && len(ended) > 0 && lacksRows(err) {
		return cmp.Or(<-ended, err)
	} else if err != nil {
		return err
	}
	if errors.Is(inputErr, errInterrupted) {
		l.say("interrupted; the model is that of the rows so far")
		return nil
	}
	l.notes(l.places.data.Name, reader.Layout().Notes[notes:])
	return inputErr
}

func (l *learnCommand) noteStart(started *pb.Started) {
	l.noteSeed(&l.settings, started.GetSettings())
	if again := started.GetLearnedRows() - l.setup.GetFirstRow(); again > 0 {
		l.say("%s has sent %d rows before, so the first %d of %s are passed over; if they are new, pass --first-row %[2]d",
			l.setup.GetProducer(), started.GetLearnedRows(), again, l.places.data.Name)
	}
}

// forward sends the rows of reader to the channel. It checks each label first, while its line is known.
func (l *learnCommand) forward(
	ctx, interrupt context.Context, reader *table.Reader, check func(*table.Row) error, to chan<- *pb.Dataset,
) error {
	isTable := reader.Layout().Table
	from := startFeed(ctx, reader, check)
	var last *table.Batch // that the client may still use
	for sent := 0; ; {
		select {
		case batch, open := <-from.batches:
			if !open {
				if bad, ok := errors.AsType[*table.Error](from.err); ok && bad.Line > 0 {
					bad.Cause = fmt.Sprintf("row %d: %s", sent, bad.Cause)
				}
				return from.err
			}
			part, err := datasetOf(batch.Rows, batch.Labels)
			if err != nil {
				return err
			} else if isTable {
				l.data.describeColumns(part, batch.Columns)
			}
			select {
			case to <- part:
				if last != nil && l.ownsServer() {
					last.Release()
				}
				sent, last = sent+len(batch.Lines), batch
			case <-ctx.Done():
				return ctx.Err()
			}
		case <-interrupt.Done():
			return errInterrupted
		}
	}
}

// labelChecker returns a function that respells a row's label as the run does, or refuses it.
func (l *learnCommand) labelChecker(labeling label.Labeling, settings *pb.Settings) func(*table.Row) error {
	name, absent := l.places.data.Name, absentLabels(settings, labeling.Case)
	respelled := map[string]string{}
	return func(row *table.Row) error {
		if row.Label == "" {
			return nil
		}
		spelling, known := respelled[row.Label]
		if known {
			row.Label = spelling
			return nil
		}
		class := labeling.Find(row.Label)
		if class == 1 {
			l.sawPositive.Store(true)
		}
		switch i := absent.Find(row.Label); {
		case i >= 0:
			spelling = absent.Classes[i]
		case class >= 0:
			spelling = labeling.Classes[class]
		case l.setup.GetNewClasses():
			spelling = row.Label
		default:
			return &table.Error{File: name, Line: row.Line, Cause: labeling.Unknown(fault.NoRow, row.Label).Error()}
		}
		if len(respelled) < data.MaxLabels {
			respelled[strings.Clone(row.Label)] = spelling
		}
		row.Label = spelling
		return nil
	}
}
