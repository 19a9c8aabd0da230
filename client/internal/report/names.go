package report

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var namedColumns = []string{"event", "name", "writer", "state", "updates", "rows", "errors", "classes", "features", "stored_bytes", "changed", "failure"}

// Models lists some names.
func Models(format Format, out io.Writer, models []*pb.NamedModel) (err error) {
	if format != Text {
		r := newRecord(format, out, newColumns(namedColumns...))
		for i := 0; i < len(models) && err == nil; i++ {
			err = r.named(models[i])
		}
		return err
	}
	rows := [][]string{{"name", "by", "state", "updates", "classes", "features", "size", "changed"}}
	for _, m := range models {
		rows = append(rows, []string{
			Printable(m.GetName()), enumWord(m.GetWriter()), enumWord(m.GetState()), humanize.Comma(m.GetUpdates()), fmt.Sprint(m.GetClasses()),
			humanize.Comma(int64(m.GetFeatures())), humanize.Bytes(uint64(m.GetStoredBytes())), humanize.Time(m.GetChanged().AsTime()),
		})
	}
	var g grid
	for k, title := range rows[0] {
		width := 0
		for _, row := range rows {
			width = max(width, displayWidth(row[k]))
		}
		g.add(title, width)
	}
	for i := 0; len(models) > 0 && i < len(rows) && err == nil; i++ {
		_, err = io.WriteString(out, g.row(rows[i]...))
	}
	return err
}

// Model says all that is known of a name.
func Model(format Format, out io.Writer, m *pb.NamedModel) error {
	if format != Text {
		r := newRecord(format, out, newColumns(append(namedColumns, "producer")...))
		err := r.named(m)
		for i := 0; i < len(m.GetProducers()) && err == nil; i++ {
			r.begin("producer")
			r.text("producer", m.Producers[i].GetId())
			r.int("rows", m.Producers[i].GetRows())
			err = r.end()
		}
		return err
	}
	var s summary
	s.headline("%s: %s, %s, after %s.", Printable(m.GetName()), enumWord(m.GetWriter()), enumWord(m.GetState()), plural(m.GetUpdates(), "update"))
	if m.GetFailure() != "" {
		s.fact("failure", "%s", Printable(m.GetFailure()))
	}
	if m.GetClasses() > 0 {
		s.fact("model", "%d classes, %s", m.GetClasses(), plural(int64(m.GetFeatures()), "feature"))
	}
	if m.GetRows() > 0 {
		s.fact("errors", "%s, each row predicted before it was learned from", outOf(m.GetErrors(), m.GetRows()))
	}
	s.fact("stored", "%s, changed %s", humanize.Bytes(uint64(m.GetStoredBytes())), humanize.Time(m.GetChanged().AsTime()))
	for _, p := range m.GetProducers() {
		s.fact("producer", "%s, %s", Printable(p.GetId()), plural(p.GetRows(), "row"))
	}
	return s.writeTo(out)
}

func (r *record) named(m *pb.NamedModel) error {
	r.begin("model")
	r.text("name", m.GetName())
	r.text("writer", enumWord(m.GetWriter()))
	r.text("state", enumWord(m.GetState()))
	r.int("updates", m.GetUpdates())
	if m.GetWriter() == pb.Writer_WRITER_LEARN {
		r.int("rows", m.GetRows())
		r.int("errors", m.GetErrors())
	}
	r.int("classes", int64(m.GetClasses()))
	r.int("features", int64(m.GetFeatures()))
	r.int("stored_bytes", m.GetStoredBytes())
	r.text("changed", m.GetChanged().AsTime().Format(time.RFC3339))
	if m.GetFailure() != "" {
		r.text("failure", m.GetFailure())
	}
	return r.end()
}
