package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/perceptron/perceptron/internal/cell"
)

// A grid is the cells of a file, before any column has a role. Each format but LIBSVM makes one.
type grid struct {
	heading
	width    int
	rowCount int64    // 0 unless the file says
	first    []record // the rows of the sample
	// next returns each row in turn, those of the sample too. Its cells are valid until the next call.
	next func() (record, error)
	// declared has the kind that the file gives each column, or is nil.
	declared []cell.Kind
	remarks  []string // for the user
	// delimited is nil for the other formats, whose numbers always have a decimal point.
	delimited *recordReader
	// wantNumbers, if set, is told the columns whose cells may be given as numbers, and not spelled.
	wantNumbers func(columns []int)
}

// sampleOf returns copies of the first records of next, and a function that gives all the records. While more reports
// false, it waits for no further one.
func sampleOf(next func() (record, error), more func() bool) (sample []record, all func() (record, error), err error) {
	for cells := 0; len(sample) < sampleLines && (len(sample) < fewLines || cells < sampleCells) && more(); {
		var r record
		if r, err = next(); err != nil {
			break
		}
		r.cells = slices.Clone(r.cells)
		sample, cells = append(sample, r), cells+len(r.cells)
	}
	queue, failure := sample, err
	all = func() (record, error) {
		if len(queue) > 0 {
			r := queue[0]
			queue = queue[1:]
			return r, nil
		} else if failure != nil {
			return record{}, failure
		}
		return next()
	}
	if len(sample) > 0 {
		err = nil // The rows before a bad one still count.
	}
	return slices.Clone(sample), all, err
}

// namedGrid returns the grid of a format that names its columns.
func namedGrid(lines *lines, names []string, next func() (record, error)) (*grid, error) {
	if len(names) > maxCells {
		return nil, lines.errorf(0, "there are %d columns; the limit is %d", len(names), maxCells)
	}
	g, taken := &grid{heading: heading{names: names}, width: len(names)}, 0
	var err error
	g.first, g.next, err = sampleOf(next, func() bool {
		taken++
		return taken == 1 || lines.ready()
	})
	if errors.Is(err, io.EOF) {
		err = lines.errorf(0, "there are no rows")
	}
	return g, err
}

// refuseUnused refuses the options that mean nothing for a format, among those that only some formats have.
func (o *Options) refuseUnused(format string, used ...string) error {
	for _, option := range []struct {
		flag  string
		given bool
	}{
		{"--separator", o.Separator != AnySeparator}, {"--decimal comma", o.Decimal == DecimalComma},
		{"--header", o.Header > 0}, {"--no-header", o.Header == NoHeader}, {"--sheet", o.Sheet != ""},
	} {
		if option.given && !o.Borrowed && !slices.Contains(used, option.flag) {
			return fmt.Errorf("this is %s, which has no use for %s", format, option.flag)
		}
	}
	return nil
}

func isMissing(text string) bool { return cell.IsGap(text) }

func parseTruth(text string) (float64, bool) { return cell.Truth(text) }

// spellTime writes a date, with its time unless that is midnight.
func spellTime(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// guarded turns a library's panic over a damaged file into an error.
func guarded(read func() error) (err error) {
	if recovered := panics.Try(func() { err = read() }); recovered != nil {
		return fmt.Errorf("the file is damaged: %v", recovered.Value)
	}
	return err
}

// guardedRows is like guarded for each call of next, whose errors it gives their place.
func guardedRows(lines *lines, next func() (record, error)) func() (record, error) {
	return func() (r record, err error) {
		err = guarded(func() (err error) {
			r, err = next()
			return err
		})
		if errors.Is(err, io.EOF) {
			return r, io.EOF
		}
		return r, lines.wrap(r.line, err)
	}
}
