package table

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
)

// A file is held to the server's limits as it is read, before the memory is taken.
const (
	maxFeatures = data.MaxFeatures // that have names; a file with more is wide
	maxIndex    = data.MaxSparseFeatures - 1
	maxCells    = 2 * maxFeatures // on a line, used or not
	// A row takes memory beside its values, so very many short ones need a limit of their own.
	maxRows          = 100_000_000
	maxUnpackedBytes = 4 << 30
)

// Table is all the rows of a file.
type Table struct {
	Layout Layout
	Rows
	Classes []string
	Class   []int32  // for each row, an index into Classes, which is 0 if its own weight is; nil without labels
	Groups  []string // for each row; nil without Options.Group
}

// Labels returns the label of each row, or nil.
func (t *Table) Labels() []string {
	if t.Class == nil {
		return nil
	}
	return mapped(t.Class, func(class int32) string { return t.Classes[class] })
}

// Load reads the whole of input, which messages call name.
func Load(name string, input io.Reader, options Options) (*Table, error) {
	r, err := open(name, input, options, maxUnpackedBytes)
	if err != nil {
		return nil, err
	}
	return r.load(math.MaxInt64)
}

// load reads the rows, until their features take so many bytes.
func (r *Reader) load(bytes int64) (*Table, error) {
	d, isTabular := r.format.(*tabular)
	if isTabular {
		d.open = true
		d.suspects.markLikelyIDs(d.decimal.mark)
	}
	if isTabular && bytes > data.MaxBytes && (d.rowCount > maxRows || 8*d.rowCount*int64(len(d.features)) > data.MaxBytes) {
		return nil, r.lines.errorf(0, "%d rows of %d features are past the limit of %d million rows, or %d GiB",
			d.rowCount, len(d.features), maxRows/1_000_000, data.MaxBytes>>30)
	}
	defer r.readAhead()()
	t, err := r.readAll(bytes)
	if err != nil {
		return nil, err
	}
	if err := r.format.settle(&t.Rows); err != nil {
		return nil, err
	}
	t.Layout = r.Layout()
	t.Width, t.Columns = t.Layout.Width, r.format.takeColumns()
	switch u := &r.unlabelled; {
	case !r.options.DropMissing && r.options.Expect == nil && u.mayBeClass(t.Classes, len(t.Lines)+u.rows):
		return nil, r.lines.errorf(u.line, "the label is %s, which may be a class or a gap; "+
			"pass --keep-label '%s' if it is a class, or --drop-missing if not", fault.Quote(u.word), u.word)
	case len(t.Lines) == 0 && r.dropped == 0 && u.rows > 0:
		return nil, r.lines.errorf(0, "no row has a label%s", u.keepHint())
	case len(t.Lines) == 0 && r.dropped > 0:
		return nil, r.lines.errorf(0, "every row has a missing cell, so none is left")
	case len(t.Lines) == 0:
		return nil, r.lines.errorf(0, "there are no rows")
	case t.Weights != nil && slices.Max(t.Weights) == 0:
		return nil, r.lines.errorf(0, "every row has the weight 0, so none is left")
	case len(t.Layout.Features) == 0 && !t.Layout.Wide:
		return nil, r.lines.errorf(0, "there are no features")
	case isTabular && d.presumedRow == t.Lines[0] && t.onlyFirstLabelIsUnique():
		return nil, r.lines.ambiguousHeader(t.Lines[0], "has a label that no other has")
	}
	return t, nil
}

// readAll returns a table that still lacks its layout.
func (r *Reader) readAll(bytes int64) (*Table, error) {
	t, classes, rows := &Table{}, newClasses(r.options), newRowPile(r.Layout())
	var class pile[int32]
	var size int64
	if r.options.Copy != nil {
		size = r.options.Copy.Size()
	}
	for reserved := false; ; {
		row, err := Row{}, io.EOF
		if rows.bytes() < bytes {
			row, err = r.Next()
		}
		if errors.Is(err, io.EOF) {
			if i := classes.placeholder(r.options); i >= 0 {
				return nil, r.lines.errorf(classes.lines[i], "the label is %s, and the others are numbers; "+
					"pass --keep-label='%s' if it is a class, or --class-weight='%[2]s=0' to leave out its rows",
					fault.Quote(classes.names[i]), classes.names[i])
			}
			t.Rows, t.Class, t.Classes = rows.join(r.Layout().Width), class.join(), classes.names
			return t, nil
		} else if err != nil {
			return nil, err
		}
		if row.Absent && row.Label == "" {
			class.add(0)
		} else if row.Label != "" {
			found, err := classes.find(row.Label, row.Line)
			if err != nil {
				return nil, r.lines.wrap(row.Line, err)
			}
			class.add(int32(found))
		}
		if r.options.Group != "" {
			t.Groups = append(t.Groups, row.Group)
		}
		rows.add(&row)
		if d, isTabular := r.format.(*tabular); isTabular && bytes > data.MaxBytes {
			if err := d.takePlainRows(classes.bySpelling, rows, &class); err != nil {
				return nil, err
			}
		}
		if rows.bytes()+r.format.heldBytes() > data.MaxBytes {
			return nil, r.lines.errorf(row.Line, "%d rows with %d values are past the limit of %d GiB",
				rows.lines.size, rows.values.size, data.MaxBytes>>30)
		}
		if rows.lines.size > maxRows {
			return nil, r.lines.errorf(row.Line, "the rows are past the limit of %d million", maxRows/1_000_000)
		}
		// The start of a file tells how much the whole will take, give or take what has been read ahead.
		const start, margin = 4 << 20, 1.05
		if read := r.lines.bytesRead(); !reserved && read >= start && size > read {
			growth := min(margin*float64(size)/float64(read),
				float64(min(bytes, data.MaxBytes))/float64(rows.bytes()), maxRows/float64(rows.lines.size))
			rows.reserve(int(growth*float64(rows.lines.size)), int(growth*float64(rows.values.size)))
			reserved = true
		}
	}
}

func (t *Table) onlyFirstLabelIsUnique() bool {
	sizes := make([]int, len(t.Classes))
	for i, class := range t.Class {
		if t.Weights == nil || t.Weights[i] > 0 {
			sizes[class]++
		}
	}
	return (t.Weights == nil || t.Weights[0] > 0) && len(sizes) > 2 && sizes[0] == 1 && !slices.Contains(sizes[1:], 1)
}
