package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/client/internal/numbers"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// A recorder writes flat records for a program. Each event is described to it
// once, and comes out as a JSON line or a CSV row.
type recorder interface {
	begin(event string)
	// number takes a value that is already spelled as a JSON number or boolean.
	number(key string, spelled []byte)
	text(key, value string)
	// userText is like text, for a key that a user has chosen.
	userText(key, value string)
	floats(key string, values []float64)
	// nested takes any value that encoding/json can write. CSV has no room for it.
	nested(key string, value any)
	// sparse and objects are like nested, and fast for any length. fill writes the fields of the i-th of n objects.
	sparse(key string, list *pb.Sparse)
	objects(key string, n int, fill func(i int))
	end() error
}

// record adds the typed setters to a recorder.
type record struct {
	recorder
	format  Format
	scratch []byte
}

// newRecord returns a writer of JSONL or CSV. Only CSV needs the columns.
func newRecord(format Format, out io.Writer, c columns) *record {
	if format == CSV {
		rows := &csvRows{columns: c, writer: csv.NewWriter(out), row: make([]string, len(c.header))}
		return &record{format: CSV, recorder: rows}
	}
	return &record{format: JSONL, recorder: &jsonLines{out: out}}
}

func (r *record) int(key string, v int64) {
	r.scratch = numbers.AppendInt(r.scratch[:0], v)
	r.number(key, r.scratch)
}

func (r *record) bool(key string, v bool) {
	r.scratch = strconv.AppendBool(r.scratch[:0], v)
	r.number(key, r.scratch)
}

func (r *record) float(key string, v float64) {
	r.scratch = numbers.AppendFloat(r.scratch[:0], v)
	r.number(key, r.scratch)
}

func (r *record) weights(weights []float64, bias float64) {
	r.floats("weights", weights)
	r.float("bias", bias)
}

// ifSet writes an optional field with one of a record's setters, and leaves it out if v is nil.
func ifSet[T any](write func(key string, v T), key string, v *T) {
	if v != nil {
		write(key, *v)
	}
}

// enumWord turns STOP_MAX_EPOCHS into max_epochs.
func enumWord(value fmt.Stringer) string {
	_, word, _ := strings.Cut(value.String(), "_")
	return strings.ToLower(word)
}

// flagWord is enumWord as a flag spells it, with hyphens.
func flagWord(value fmt.Stringer) string { return strings.ReplaceAll(enumWord(value), "_", "-") }
