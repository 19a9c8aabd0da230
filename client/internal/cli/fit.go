package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) fitCommand() *cobra.Command {
	f := &fitCommand{runCommand: runCommand{app: a, folds: new(int32(5))}}
	f.events, f.stream.Every = f.fitEvents, new(int64(0))
	choosing := newGroup("Choosing")
	choosing.int32(&f.folds, "folds", "compare the candidates on `K` folds (default 5)")
	choosing.seed(&f.settings.Seed, "the seed `S` of all that is random (default 0)")
	choosing.Func("candidate", "the `flags` of a run of train, such as '--average --degree 2'; give it once for each "+
		"candidate, from the plainest on (default: some that suit the data)", f.addCandidate)
	output := a.outputGroup()
	output.int(&f.stream.Every, "every", "show every `K`-th update of the winner's run (default: none)")
	saveFlag(output, &f.savePath)
	tensorboardFlag(output, &f.boardFolder)
	f.plot.flag(output, plotHelp, true)
	cmd := &cobra.Command{
		Use:   "fit [DATA]",
		Short: "Find a good classifier, and say what errors to expect of it",
		Long:  "Cross-validate some settings, and train the best on all the rows." + dataHelp,
		Example: `  perceptron fit --example iris --save iris.json
  perceptron fit --example iris --features 1,2 --plot iris.png
  perceptron fit --example iris --candidate '--average' --candidate '--average --degree 2'`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	data, weights, judging, file := f.data.pairGroup(), f.weightsGroup(&f.data, true), f.judgingGroup(), f.data.fileGroup()
	withFlags(cmd, data, choosing, weights, judging, output, f.namingGroup(), file, a.server.group(cmd))
	for _, g := range []group{data, weights, judging, file} {
		g.VisitAll(f.passOn)
	}
	f.passOn(choosing.Lookup("seed"))
	return cmd
}

type fitCommand struct {
	runCommand
	candidates []*pb.Settings
	shared     []string // the flags that train takes too, as they were typed
}

func (f *fitCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-" {
		args = []string{"./" + args[0]}
	}
	f.printing.Command = slices.Concat([]string{"perceptron", "train"}, args, f.shared)
	if f.data.options.Group != "" && f.fraction == nil {
		f.printing.Command = append(f.printing.Command, "--folds", fmt.Sprint(*f.folds))
	}
	return f.runCommand.run(cmd, args)
}

func (f *fitCommand) fitEvents(ctx context.Context, c *client.Client, t *pb.TrainRequest) iter.Seq2[*pb.Event, error] {
	return c.FitEvents(ctx, &pb.FitRequest{
		Dataset: t.Dataset, Holdout: t.Holdout, ClassWeight: t.Settings.ClassWeight, Seed: t.Settings.Seed, Folds: t.Folds,
		Candidates: f.candidates, Stream: t.Stream, Name: t.Name, Replace: t.Replace, Detach: t.Detach, Origin: t.Origin,
	})
}

func (f *fitCommand) addCandidate(text string) error {
	var own trainingFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, g := range []group{own.ruleGroup(), own.startGroup("", ""), own.limitsGroup()} {
		flags.AddFlagSet(g.FlagSet)
	}
	switch err := flags.Parse(strings.Fields(text)); {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("%s is not a flag", fault.Quote(flags.Arg(0)))
	case own.from != "":
		return errors.New("a model may have been trained on the rows that a fold would hold out, so there is no --from")
	}
	f.candidates = append(f.candidates, &own.settings)
	return nil
}

// candidateFlag names a setting of a candidate, such as "candidates[0]". The setting may be "".
func candidateFlag(candidate, setting string) string {
	var index int
	if _, err := fmt.Sscanf(candidate, "candidates[%d]", &index); err != nil {
		return "--candidate"
	} else if setting == "" {
		return fmt.Sprint("candidate ", index+1)
	}
	return fmt.Sprint(flagOf("settings."+setting), " of candidate ", index+1)
}

// passOn has each use of a flag go into the train command that is printed.
func (f *fitCommand) passOn(flag *pflag.Flag) {
	flag.Value = observed{flag.Value, func(text string) {
		switch name := "--" + flag.Name; flag.NoOptDefVal {
		case "":
			f.shared = append(f.shared, name, text)
		case text:
			f.shared = append(f.shared, name)
		default:
			f.shared = append(f.shared, name+"="+text)
		}
	}}
	if flag.DefValue == "[]" || flag.DefValue == "false" {
		flag.DefValue = "" // The help knows these for zero values only by the type that is now hidden.
	}
}

// observed is the value of a flag, which also hands its text to a function.
type observed struct {
	pflag.Value
	observe func(text string)
}

func (o observed) choices() []string {
	if c, ok := o.Value.(hasChoices); ok {
		return c.choices()
	}
	return nil
}

func (o observed) Set(text string) error {
	o.observe(text)
	return o.Value.Set(text)
}
