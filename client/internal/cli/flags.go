package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/perceptron/perceptron/client/internal/report"
)

// group is flags that --help lists together.
type group struct {
	*pflag.FlagSet
}

func newGroup(title string) group {
	g := group{pflag.NewFlagSet(title, pflag.ContinueOnError)}
	g.SortFlags = false
	return g
}

// hasChoices is the value of a flag that takes one of a few words.
type hasChoices interface{ choices() []string }

// completeChoices has the shell complete those words, for cmd and the commands under it.
func completeChoices(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(hasChoices); ok && c.choices() != nil {
			complete := cobra.FixedCompletions(c.choices(), cobra.ShellCompDirectiveNoFileComp)
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
		}
	})
	for _, sub := range cmd.Commands() {
		completeChoices(sub)
	}
}

// withFlags gives cmd its flags.
func withFlags(cmd *cobra.Command, groups ...group) *cobra.Command {
	for _, g := range groups {
		cmd.Flags().AddFlagSet(g.FlagSet)
		g.VisitAll(func(flag *pflag.Flag) {
			if c, ok := flag.Value.(hasChoices); ok {
				flag.Usage = strings.Join(c.choices(), "|") + ": " + flag.Usage
			}
		})
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		cmd.Printf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		if cmd.HasSubCommands() {
			cmd.Printf("\nCommands:\n")
		}
		for _, sub := range cmd.Commands() {
			cmd.Printf("  %-17s %s\n", sub.Use, sub.Short)
		}
		for _, g := range leadWith(strings.Fields(mostUsed[cmd.Name()]), cmd.Flags(), groups) {
			if g.HasAvailableFlags() {
				cmd.Printf("\n%s:\n%s", g.Name(), g.FlagUsagesWrapped(100))
			}
		}
		return nil
	})
	return cmd
}

// mostUsed is the flags that each command's help leads with.
var mostUsed = map[string]string{
	"train":    "example label epochs standardize holdout save plot output",
	"pocket":   "example label refine standardize holdout save plot output",
	"fit":      "example label ignore test class-weight save",
	"separate": "example label classes positive degree plot",
	"capacity": "points dim trials plot",
	"predict":  "keep output name",
	"learn":    "classes label save from name output",
	"watch":    "server every plot output",
	"web":      "listen no-open server",
}

// leadWith returns groups with some of all their flags moved to one of their own.
func leadWith(names []string, all *pflag.FlagSet, groups []group) []group {
	listed := []group{newGroup("Most used")}
	for _, name := range names {
		listed[0].AddFlag(all.Lookup(name))
	}
	for _, g := range groups {
		rest := newGroup(g.Name())
		g.VisitAll(func(flag *pflag.Flag) {
			if !slices.Contains(names, flag.Name) {
				rest.AddFlag(flag)
			}
		})
		listed = append(listed, rest)
	}
	return listed
}

// given lists the flags of g that the user gave.
func (g group) given() string {
	var names []string
	g.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, "--"+flag.Name)
		}
	})
	return strings.Join(names, ", ")
}

// unlist keeps flags out of cmd's help and completion.
func unlist(cmd *cobra.Command, names ...string) *cobra.Command {
	for _, name := range names {
		cobra.CheckErr(cmd.Flags().MarkHidden(name))
	}
	return cmd
}

// choice is a flag that takes one of a few words.
type choice[T any] struct {
	target *T
	words  []string
	values []T // of the words
}

// oneOf returns a flag that takes one of words, such as "zero|random", and sets target to the matching one of values.
func oneOf[T any](target *T, words string, values ...T) choice[T] {
	return choice[T]{target, strings.Split(words, "|"), values}
}

func (c choice[T]) Set(word string) error {
	i := slices.Index(c.words, strings.ReplaceAll(strings.ToLower(word), "_", "-"))
	if i < 0 {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.target = c.values[i]
	return nil
}

func (c choice[T]) choices() []string { return c.words }

// Type is the short name that --help shows. A long list would push every description aside.
func (c choice[T]) Type() string { return "word" }

func (choice[T]) String() string { return "" }

// The flags below set a field of a request only when they are given, so that the
// defaults are the server's alone.

func (g group) float(target **float64, name, usage string) {
	g.Func(name, usage, func(text string) error {
		v, err := strconv.ParseFloat(text, 64)
		*target = &v
		return takes("a number", err)
	})
}

func (g group) int(target **int64, name, usage string) {
	g.Func(name, usage, func(text string) error {
		v, err := strconv.ParseInt(text, 10, 64)
		*target = &v
		return takes("a whole number", err)
	})
}

func (g group) int32(target **int32, name, usage string) {
	g.Func(name, usage, func(text string) error {
		v, err := strconv.ParseInt(text, 10, 32)
		*target = new(int32(v))
		return takes("a small whole number", err)
	})
}

// lifts adds the flags that make a boundary curved.
func (g group) lifts(degree, radial **int32, width **float64) {
	g.int32(degree, "degree", "use all the monomials up to degree `K`, for a curved boundary (default 1)")
	g.int32(radial, "radial", "use `N` Gaussian bumps, centred on training rows, for a boundary of any shape")
	g.float(width, "radial-width", "the `distance` at which a bump falls to 0.61 (default: chosen from the rows)")
}

func (g group) seed(target **uint64, usage string) {
	g.Func("seed", usage, func(text string) error {
		v, err := strconv.ParseUint(text, 10, 64)
		*target = &v
		return takes("a whole number, 0 or more", err)
	})
}

func (g group) duration(target **durationpb.Duration, name, usage string) {
	g.Func(name, usage, func(text string) error {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		v, err := time.ParseDuration(text)
		*target = durationpb.New(v)
		return takes("a time such as 500ms, 30s or 5m", err)
	})
}

func takes(what string, err error) error {
	if err != nil {
		return errors.New("it takes " + what)
	}
	return nil
}

// outputGroup starts the group that says what to print.
func (a *app) outputGroup() group {
	g := newGroup("Output")
	g.VarP(oneOf(&a.format, "text|jsonl|csv", report.Text, report.JSONL, report.CSV),
		"output", "o", "text for a person, the others for a program (default text)")
	return g
}
