package table

import (
	"errors"
	"fmt"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// lookAheadBytes bounds the search for a cell that shows the decimal mark.
const lookAheadBytes = 16 << 20

// commaToPoint respells a number that has a decimal comma.
var commaToPoint = strings.NewReplacer(".", "", ",", ".")

// decimalMark is a file's one decimal mark, and how it is known.
type decimalMark struct {
	mark Decimal
	line int // of the cell that showed it; 0 if the user said so
	cell string
}

// parse reads a cell. While the mark is unknown it takes only cells that have none.
func (d *decimalMark) parse(cell string) (float64, bool) {
	if d.mark != AnyDecimal {
		return parseNumber(cell, d.mark)
	}
	if strings.IndexByte(cell, '.') >= 0 || strings.IndexByte(cell, ',') >= 0 {
		return 0, false
	}
	return parseNumber(cell, DecimalPoint)
}

// learn sets an unknown mark from the first cell, in these columns of rows, that has only one reading.
func (d *decimalMark) learn(rows []record, columns []int) {
	for _, r := range rows {
		for _, j := range columns {
			if d.mark != AnyDecimal {
				return
			}
			*d = decimalMark{impliedMark(r.cell(j)), r.line, r.cell(j)}
		}
	}
}

// settle tries to find the mark when cell, in row r, depends on it.
func (d *decimalMark) settle(r record, cell string, columns []int, lines *lines, separator Separator) error {
	d.learn([]record{r}, columns)
	// Only those who separate with semicolons write a thousand as 1.000.
	if d.mark == AnyDecimal && separator != Semicolon && !strings.Contains(cell, ",") {
		*d = decimalMark{DecimalPoint, r.line, cell}
	}
	peeked, size := 0, 0
	ahead := newRecordReader(separator, func() (line, error) {
		next, err := lines.peek(peeked, false)
		peeked, size = peeked+1, size+len(next.text)
		return next, err
	}, func() (line, error) { return lines.peek(peeked, false) })
	for d.mark == AnyDecimal && size < lookAheadBytes {
		next, err := ahead.next()
		if _, unreadable := errors.AsType[*Error](err); unreadable {
			return err
		} else if err != nil {
			return nil //nolint:nilerr // The end of the input, or quotes that the row's own turn reports.
		}
		d.learn([]record{next}, columns)
	}
	return nil
}

// evidence says why a number with the other mark is refused.
func (d *decimalMark) evidence() string {
	if d.line == 0 {
		return "--decimal is " + d.mark.String()
	}
	return fmt.Sprintf("%s on line %d has a decimal %v; use one mark throughout, and name it with --decimal",
		fault.Quote(d.cell), d.line, d.mark)
}
