package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/report"
	"github.com/perceptron/perceptron/internal/table"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// dataFlags says where the rows come from.
type dataFlags struct {
	example  string
	positive string
	options  table.Options
	noHeader bool
	// file is the flags that make sense only for a file.
	file group
}

func (f *dataFlags) groups() []group {
	g := newGroup("Data")
	var examples []option[string]
	for _, name := range dataset.ExampleNames() {
		examples = append(examples, option[string]{name, name})
	}
	g.Var(oneOf(&f.example, examples), "example", "use a built-in data set in place of DATA")
	g.StringVar(&f.positive, "positive", "", "the `class` that is +1, against all the others (default: the greater of two)")

	o := &f.options
	f.file = newGroup("Reading a file (a column is a name, a number from 1, or a range such as 3-6)")
	f.file.StringVar(&o.Label, "label", "", "the `column` of classes (default: the last)")
	f.file.StringSliceVar(&o.Features, "features", nil, "the `columns` to learn from (default: all the others, except ids)")
	f.file.StringSliceVar(&o.Ignore, "ignore", nil, "`columns` to leave out")
	f.file.BoolVar(&o.DropMissing, "drop-missing", false, "leave out rows with a missing cell, and say how many")
	f.file.IntVar(&o.Header, "header", 0, "the `line` of the header, if the file leaves it in doubt")
	f.file.BoolVar(&f.noHeader, "no-header", false, "the file has no header")
	f.file.Var(oneOf(&o.Decimal, []option[table.Decimal]{{"point", table.DecimalPoint}, {"comma", table.DecimalComma}}),
		"decimal", "the decimal mark, if the file leaves it in doubt")
	f.file.Var(oneOf(&o.LabelCase, []option[table.LabelCase]{{"fold", table.FoldCase}, {"keep", table.KeepCase}}),
		"label-case", "whether Yes and yes are one class or two")
	f.file.Func("separator", "the `name` of what is between cells: comma, semicolon, tab, bar or spaces (default: worked out)",
		oneOf(&o.Separator, []option[table.Separator]{
			{"comma", table.Comma}, {"semicolon", table.Semicolon}, {"tab", table.Tab}, {"bar", table.Bar}, {"spaces", table.Spaces},
		}).Set)
	return []group{g, f.file}
}

// data is rows that are ready to send.
type data struct {
	report.Source
	dataset *pb.Dataset
}

// load reads the data that the command line names.
func (a *app) load(f *dataFlags, args []string) (data, error) {
	switch {
	case len(args) == 0 && f.example == "":
		return data{}, badInput("name a data file, or - for standard input, or pass --example")
	case len(args) > 0 && f.example != "":
		return data{}, badInput("there is both a data file and --example; leave one out")
	case f.example != "":
		if given := changed(f.file); given != "" {
			return data{}, badInput("%s is for reading a file, and --example needs none", given)
		}
		return data{report.Source{Name: f.example}, &pb.Dataset{Example: f.example, Positive: f.positive}}, nil
	}
	options, err := f.tableOptions()
	if err != nil {
		return data{}, err
	}
	name, input, err := a.open(args[0])
	if err != nil {
		return data{}, err
	}
	defer input.Close()
	t, err := table.Load(name, input, options)
	if err != nil {
		return data{}, err
	}
	for _, note := range t.Notes {
		a.say("%s: %s", name, note)
	}
	set, err := client.FromRows(t.X, t.Labels())
	if err != nil {
		return data{}, err
	}
	set.FeatureNames, set.Positive = t.Features, f.positive
	return data{report.Source{Name: name, Label: t.Label, Lines: t.Lines}, set}, nil
}

func (f *dataFlags) tableOptions() (table.Options, error) {
	options := f.options
	switch header := f.file.Changed("header"); {
	case header && f.noHeader:
		return options, badInput("there is both --header and --no-header; leave one out")
	case header && options.Header < 1:
		return options, badInput("--header: %d is not a line; lines count from 1", options.Header)
	case f.noHeader:
		options.Header = table.NoHeader
	}
	return options, nil
}

// open opens a file, or standard input for "-", and returns its name for messages.
func (a *app) open(path string) (string, io.ReadCloser, error) {
	if path == "-" {
		return "stdin", io.NopCloser(a.stdin), nil
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", nil, badInput("%s: %w", path, pathErr.Err)
	}
	return path, file, err
}

// changed lists the flags of g that the user gave.
func changed(g group) string {
	var names []string
	g.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, "--"+flag.Name)
		}
	})
	return strings.Join(names, ", ")
}
