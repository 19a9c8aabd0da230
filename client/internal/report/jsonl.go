package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
)

// jsonLines writes one object a line. A run can have millions, so the numbers
// are appended by hand.
type jsonLines struct {
	out  io.Writer
	line []byte
	err  error
}

func (j *jsonLines) begin(event string) {
	j.line = append(append(append(j.line[:0], `{"event":"`...), event...), '"')
}

func (j *jsonLines) key(key string) {
	j.line = append(append(append(j.line, `,"`...), key...), `":`...)
}

func (j *jsonLines) number(key string, spelled []byte) {
	j.key(key)
	j.line = append(j.line, spelled...)
}

func (j *jsonLines) text(key, value string) { j.nested(key, value) }

func (j *jsonLines) floats(key string, values []float64) {
	j.key(key)
	j.line = append(j.line, '[')
	for i, v := range values {
		if i > 0 {
			j.line = append(j.line, ',')
		}
		j.line = appendFloat(j.line, v)
	}
	j.line = append(j.line, ']')
}

func (j *jsonLines) nested(key string, value any) {
	encoded, err := json.Marshal(value)
	j.err = cmp.Or(j.err, err)
	j.key(key)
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
	if j.err == nil {
		j.line = append(j.line, '}', '\n')
		_, j.err = j.out.Write(j.line)
	}
	return j.err
}
