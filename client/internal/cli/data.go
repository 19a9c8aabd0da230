package cli

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const dataHelp = "\nDATA is a table (CSV, Excel, Parquet, ARFF or JSON lines) or a LIBSVM file, or - for standard input."

// dataFlags says where the rows come from.
type dataFlags struct {
	example   string
	positive  string
	pair      []string
	options   table.Options
	noHeader  bool
	dateOrder pb.DateOrder
	// wantMedians has even plain numbers go as a table, so that their model can fill gaps.
	wantMedians bool
	file        group // the flags for reading a file
}

func (f *dataFlags) exampleFlag(g group) {
	names := data.ExampleNames()
	g.Var(oneOf(&f.example, strings.Join(names, "|"), names...), "example", "use a built-in data set in place of DATA")
}

func (f *dataFlags) dataGroup() group {
	g := newGroup("Data")
	f.exampleFlag(g)
	g.StringVar(&f.positive, "positive", "",
		"the `class` that is +1, against all the others (default: the greater of two)")
	return g
}

// pairGroup is dataGroup for a command that has all its rows at once.
func (f *dataFlags) pairGroup() group {
	g := f.dataGroup()
	g.StringSliceVar(&f.pair, "classes", nil, "use only the rows of the two classes `A,B`")
	return g
}

func (f *dataFlags) fileGroup() group {
	g, o := newGroup("Reading a file (a column is a name, a number from 1, or a range such as 3-6)"), &f.options
	g.StringVar(&o.Label, "label", "",
		"the `column` of classes (default: the model's, or one called label, class or target, or the last)")
	g.StringSliceVar(&o.Features, "features", nil,
		"the `columns` to use (default: all the others except ids, or the model's)")
	g.StringSliceVar(&o.Ignore, "ignore", nil, "`columns` to leave out")
	g.StringSliceVar(&o.Categorical, "categorical", nil, "`columns` to take for categories, such as those of numeric codes")
	g.StringSliceVar(&o.Text, "text", nil, "`columns` to take for free text, with a feature for each word")
	g.BoolVar(&o.DropMissing, "drop-missing", false, "leave out rows with a missing cell, and do not fill it in")
	g.StringVar(&o.Sheet, "sheet", "", "the `name` or number of a workbook's sheet (default: the first)")
	g.Var(oneOf(&f.dateOrder, "day-first|month-first", pb.DateOrder_DATE_ORDER_DAY_FIRST, pb.DateOrder_DATE_ORDER_MONTH_FIRST),
		"date-order", "how to read 01/02/2024, if the file leaves it in doubt")
	g.IntVar(&o.Header, "header", 0, "the `line` of the header, if the file leaves it in doubt")
	g.BoolVar(&f.noHeader, "no-header", false, "the file has no header")
	g.Var(oneOf(&o.Decimal, "point|comma", table.DecimalPoint, table.DecimalComma),
		"decimal", "the decimal mark, if the file leaves it in doubt")
	g.Var(oneOf(&o.LabelCase, "fold|keep", label.FoldCase, label.KeepCase),
		"label-case", "whether Yes, yes and \"yes.\" are one class or several")
	g.StringSliceVar(&o.KeepLabels, "keep-label", nil, "`labels` such as NA that are classes, and not missing cells")
	g.Func("separator",
		"the `name` of what is between cells: comma, semicolon, tab, bar or spaces (default: worked out)",
		oneOf(&o.Separator, "comma|semicolon|tab|bar|spaces",
			table.Comma, table.Semicolon, table.Tab, table.Bar, table.Spaces).Set)
	f.file = g
	return g
}

func (f *dataFlags) tableOptions() (table.Options, error) {
	options := f.options
	if f.positive != "" {
		options.KeepLabels = append(slices.Clone(options.KeepLabels), f.positive)
	}
	if f.pair != nil && len(f.pair) != 2 {
		return options, badInput("--classes: it takes two classes, and not %d; quote one that has a comma", len(f.pair))
	}
	options.KeepLabels, options.OnlyKept = slices.Concat(options.KeepLabels, f.pair), f.pair != nil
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

// input is an open file, standard input or a built-in example.
type input struct {
	io.ReadCloser
	name     string
	size     int64 // of a regular file; otherwise 0
	live     bool  // it may pause
	reopened bool  // the command has opened this very file before
	// copy reads a regular file again, without moving the first reader; otherwise it is nil.
	copy *io.SectionReader
}

// open opens the data that the command line names, and returns the options to read it with.
func (a *app) open(f *dataFlags, args []string) (in input, options table.Options, err error) {
	switch options, err = f.tableOptions(); {
	case err != nil:
	case len(args) == 0 && f.example == "":
		err = badInput("name a data file, or - for standard input, or pass --example")
	case len(args) > 0 && f.example != "":
		err = badInput("there is both a data file and --example; leave one out")
	case f.example != "":
		in = input{ReadCloser: io.NopCloser(strings.NewReader(data.ExampleCSV(f.example))), name: f.example}
	default:
		in, err = a.openFile(args[0])
	}
	return in, options, err
}

func (a *app) openFile(path string) (input, error) {
	if a.page != nil {
		return a.page.data(), nil
	}
	in, reader := input{ReadCloser: io.NopCloser(a.stdin), name: "stdin", live: true}, a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return input{}, badFile(err)
		}
		in.ReadCloser, in.name, reader = file, path, file
	}
	if file, ok := reader.(*os.File); ok {
		info, err := file.Stat()
		if err != nil {
			return input{}, badFile(err)
		}
		in.reopened = info.Mode().IsRegular() && a.isInput(info)
		a.inputs = append(a.inputs, info)
		if info.Mode().IsRegular() {
			in.size, in.live = info.Size(), false
			if at, err := file.Seek(0, io.SeekCurrent); err == nil {
				in.copy = io.NewSectionReader(file, at, in.size-at)
			}
		}
	}
	return in, nil
}

func badFile(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return badInput("%s: %w", pathErr.Path, pathErr.Err)
	}
	return badInput("%w", err)
}

// loaded is rows that are ready to send.
type loaded struct {
	report.Source
	table   *table.Table
	dataset *pb.Dataset
}

// chartRows returns the columns that are numbers, since a picture shows no others.
func (d loaded) chartRows() chart.Rows {
	rows := chart.Rows{Features: d.table.Layout.Features, Labels: d.table.Labels(), Weights: d.table.Weights}
	var numbers []int
	if d.table.Layout.Table {
		rows.Features = nil
	}
	for k, c := range d.table.Columns {
		if d.table.Layout.Table && !c.IsText && !slices.ContainsFunc(d.table.Column(k), math.IsNaN) {
			numbers, rows.Features = append(numbers, k), append(rows.Features, c.Name)
		}
	}
	// No picture shows rows of more features.
	if width := len(rows.Features); width == 1 || width == 2 {
		rows.X = d.table.Dense()
	}
	for i := 0; numbers != nil && i < len(rows.X); i++ {
		for n, k := range numbers {
			rows.X[i][n] = rows.X[i][k]
		}
	}
	return rows
}

// load reads the data that the command line names. With a model, the rows have its features.
func (a *app) load(f *dataFlags, args []string, model *pb.Model) (loaded, error) {
	in, options, err := a.open(f, args)
	if err != nil {
		return loaded{}, err
	}
	d, err := a.read(f, in, expecting(options, model, false))
	if err != nil {
		return loaded{}, err
	}
	d.dataset.Positive, d.dataset.Classes, d.dataset.LabelCase = f.positive, f.pair, pb.LabelCase(options.LabelCase)
	d.Paired = f.pair != nil
	if f.example != "" {
		d.Lines = nil
	}
	a.places.data = d.Source
	return d, nil
}

// read reads all of in, and closes it.
func (a *app) read(f *dataFlags, in input, options table.Options) (loaded, error) {
	defer in.Close()
	if in.size >= worthHugePages {
		askForHugePages()
	}
	counted, scene := live.Reading(in.name, in, in.size)
	if !in.live || a.stdinIsPiped() {
		a.view.Show(scene)
	}
	options.Copy = in.copy
	t, err := table.Load(in.name, counted, options)
	a.view.Show(nil)
	if err != nil {
		return loaded{}, err
	}
	a.notes(in.name, t.Layout.Notes)
	// The labels go as numbers into the list of classes, which spares a string for each row.
	var y []float64
	if t.Class != nil {
		y = make([]float64, len(t.Class))
	}
	for i, class := range t.Class {
		y[i] = float64(class)
	}
	set, err := datasetOf(t.Rows, y)
	if err != nil {
		return loaded{}, err
	}
	if set.Packed.Labels = t.Classes; t.Layout.Table || f.wantMedians && t.Columns != nil {
		f.describeColumns(set, t.Columns)
	} else {
		set.FeatureNames = t.Layout.Features
	}
	if t.Groups != nil {
		client.SetGroups(set, t.Groups)
	}
	source := sourceOf(in.name, t.Layout)
	source.Lines = t.Lines
	return loaded{source, t, set}, nil
}

func sourceOf(name string, layout table.Layout) report.Source {
	return report.Source{Name: name, Label: layout.Label, Weight: layout.WeightName, FirstIndex: int32(layout.FirstIndex), Kept: layout.Kept}
}

// datasetOf returns rows as a data set that shares their memory.
func datasetOf[L client.Label](rows table.Rows, y []L) (set *pb.Dataset, err error) {
	if rows.Starts == nil {
		set, err = client.FromMatrix(rows.Values, rows.Width, y)
	} else {
		set, err = client.FromCSR(rows.Starts, rows.Positions, rows.Values, rows.Width, y)
	}
	if err == nil && rows.Weights != nil {
		client.SetWeights(set, rows.Weights)
	}
	return set, err
}

// describeColumns makes a table of a data set.
func (f *dataFlags) describeColumns(set *pb.Dataset, columns []table.Column) {
	for _, c := range columns {
		set.Packed.Columns = append(set.Packed.Columns,
			&pb.Column{Name: c.Name, Kind: pb.ColumnKind(c.Kind), Text: c.Text, DateOrder: f.dateOrder})
	}
}

// noteColumns tells what the server has made of a table, as far as the output will not.
func (a *app) noteColumns(columns []*pb.ColumnReport) {
	if a.format == report.CSV && columns != nil {
		a.say("%s: %s", a.places.data.Name, strings.Join(report.DescribeColumns(columns), "; "))
	}
	a.notes(a.places.data.Name, report.ColumnNotes(columns))
}

// stdinIsPiped is false while someone may be typing rows, which the view must not draw over.
func (a *app) stdinIsPiped() bool {
	file, ok := a.stdin.(*os.File)
	return !ok || !term.IsTerminal(int(file.Fd()))
}

func (a *app) notes(name string, notes []string) {
	for _, note := range notes {
		a.say("%s: %s", name, note)
	}
}
