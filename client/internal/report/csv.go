package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// column is a CSV column, and the keys of the fields that fill it. A list of
// numbers fills the column with its key and those after it.
type column struct {
	name string
	keys []string
}

// columnsNamed returns columns that are each filled by the field of their name.
func columnsNamed(names ...string) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = column{name, []string{name}}
	}
	return columns
}

// csvRows writes one row for each record, under a header. Fields without a column
// are left out, and columns without a field are empty.
type csvRows struct {
	writer *csv.Writer
	index  map[string]int
	header []string // nil once written
	row    []string
}

func newCSV(out io.Writer, columns []column) *csvRows {
	c := &csvRows{writer: csv.NewWriter(out), index: map[string]int{}, row: make([]string, len(columns))}
	for i, column := range columns {
		c.header = append(c.header, escapeFormula(column.name))
		for _, key := range column.keys {
			c.index[key] = i
		}
	}
	return c
}

func (c *csvRows) begin(event string) {
	clear(c.row)
	c.text("event", event)
}

func (c *csvRows) number(key string, spelled []byte) {
	if i, ok := c.index[key]; ok {
		c.row[i] = string(spelled)
	}
}

func (c *csvRows) text(key, value string) {
	if i, ok := c.index[key]; ok {
		c.row[i] = escapeFormula(value)
	}
}

func (c *csvRows) floats(key string, values []float64) {
	if first, ok := c.index[key]; ok {
		for j, v := range values {
			c.row[first+j] = string(appendFloat(make([]byte, 0, 32), v))
		}
	}
}

func (*csvRows) nested(string, any) {}

func (c *csvRows) end() error {
	rows := [][]string{c.row}
	if c.header != nil {
		rows, c.header = [][]string{c.header, c.row}, nil
	}
	return c.writer.WriteAll(rows)
}

var signedNumber = regexp.MustCompile(`^[-+]\d+(\.\d+)?(e[-+]\d+)?$`)

// escapeFormula makes text safe for a terminal, and keeps a spreadsheet from running it
// as a formula.
func escapeFormula(text string) string {
	text = Printable(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 && !signedNumber.MatchString(text) {
		return "'" + text
	}
	return text
}
