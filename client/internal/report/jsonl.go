package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"unicode"

	"github.com/perceptron/perceptron/client/internal/numbers"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// jsonLines writes one object a line. A run can have millions, so the numbers
// are appended by hand.
type jsonLines struct {
	out  io.Writer
	line []byte
	err  error
	// opened is set between the brace of an inner object and its first key.
	opened bool
}

func (j *jsonLines) begin(event string) {
	j.line = append(append(append(j.line[:0], `{"event":"`...), event...), '"')
}

func (j *jsonLines) key(key string) {
	if !j.opened {
		j.line = append(j.line, ',')
	}
	j.line, j.opened = append(append(append(j.line, '"'), key...), `":`...), false
}

func (j *jsonLines) number(key string, spelled []byte) {
	j.key(key)
	j.line = append(j.line, spelled...)
}

func (j *jsonLines) text(key, value string) { j.nested(key, value) }

func (j *jsonLines) userText(key, value string) {
	j.line = append(j.line, ',')
	j.value(key)
	j.line = append(j.line, ':')
	j.value(value)
}

func (j *jsonLines) floats(key string, values []float64) {
	j.numbers(key, len(values), func(text []byte, i int) []byte { return numbers.AppendFloat(text, values[i]) })
}

func (j *jsonLines) sparse(key string, list *pb.Sparse) {
	j.key(key)
	j.object(func() {
		indices := list.GetIndices()
		j.numbers("indices", len(indices), func(text []byte, i int) []byte { return numbers.AppendInt(text, int64(indices[i])) })
		j.floats("values", list.GetValues())
	})
}

func (j *jsonLines) objects(key string, n int, fill func(i int)) {
	j.list(key, n, func(i int) { j.object(func() { fill(i) }) })
}

func (j *jsonLines) object(fill func()) {
	j.line, j.opened = append(j.line, '{'), true
	fill()
	j.line, j.opened = append(j.line, '}'), false
}

// list writes n items. It passes a long line on as it grows, since that of a large model can take a gigabyte.
func (j *jsonLines) list(key string, n int, item func(i int)) {
	const mostHeld = 4 << 20
	j.key(key)
	j.line = append(j.line, '[')
	for i := range n {
		if i > 0 {
			j.line = append(j.line, ',')
		}
		item(i)
		if len(j.line) > mostHeld {
			j.flush()
		}
	}
	j.line = append(j.line, ']')
}

// numbers is like list for items that item appends to text. A long one is made on all the cores.
func (j *jsonLines) numbers(key string, n int, item func(text []byte, i int) []byte) {
	if n <= 2*numbers.Block {
		j.list(key, n, func(i int) { j.line = item(j.line, i) })
		return
	}
	j.key(key)
	j.line = append(j.line, '[')
	if j.flush(); j.err == nil {
		j.err = numbers.WriteList(j.out, n, item)
	}
	j.line = append(j.line, ']')
}

func (j *jsonLines) flush() {
	if j.err == nil {
		_, j.err = j.out.Write(j.line)
	}
	j.line = j.line[:0]
}

func (j *jsonLines) nested(key string, value any) {
	j.key(key)
	j.value(value)
}

func (j *jsonLines) value(value any) {
	encoded, err := json.Marshal(value)
	j.err = cmp.Or(j.err, err)
	// JSON lets DEL, the C1 controls and the direction marks through, and
	// terminals obey them.
	for _, r := range string(encoded) {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			j.line = fmt.Appendf(j.line, `\u%04x`, r)
		} else {
			j.line = append(j.line, string(r)...)
		}
	}
}

func (j *jsonLines) end() error {
	j.line = append(j.line, '}', '\n')
	j.flush()
	return j.err
}
