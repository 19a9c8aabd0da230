package report

import (
	"encoding/csv"
	"regexp"
	"strings"

	"github.com/perceptron/perceptron/client/internal/numbers"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// columns is the header of a CSV file, and the column that each field's key fills.
type columns struct {
	header []string
	index  map[string]int
}

func newColumns(names ...string) columns {
	c := columns{index: map[string]int{}}
	c.add(names...)
	return c
}

// add appends columns that are each filled by the field of their name, unless they are there already.
func (c *columns) add(names ...string) {
	for _, name := range names {
		if _, present := c.index[name]; !present {
			c.index[name], c.header = len(c.header), append(c.header, name)
		}
	}
}

// addFeatures appends a column for each feature, which the list of numbers under key fills. The prefix keeps a
// feature from taking the name of another column.
func (c *columns) addFeatures(key, prefix string, features []string) {
	c.index[key] = len(c.header)
	for _, name := range features {
		c.header = append(c.header, escapeFormula(prefix+name))
	}
}

// csvRows writes one row for each record, under a header. Fields without a column
// are left out, and columns without a field are empty.
type csvRows struct {
	columns // whose header is nil once written
	writer  *csv.Writer
	row     []string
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

func (c *csvRows) userText(key, value string) { c.text(key, value) }

func (c *csvRows) floats(key string, values []float64) {
	if first, ok := c.index[key]; ok {
		for j, v := range values {
			c.row[first+j] = string(numbers.AppendFloat(make([]byte, 0, 32), v))
		}
	}
}

func (*csvRows) nested(string, any)             {}
func (*csvRows) sparse(string, *pb.Sparse)      {}
func (*csvRows) objects(string, int, func(int)) {}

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
