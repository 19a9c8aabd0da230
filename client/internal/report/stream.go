package report

import (
	"fmt"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// streamLine returns the text of an event that only a model which is learning has, or "".
func streamLine(event *pb.Event) string {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Tally:
		return DescribeTally(kind.Tally) + "\n"
	case *pb.Event_Prediction:
		p := kind.Prediction
		return fmt.Sprintf("row %d has no label: %s, with score %s\n", p.GetRow(), clipName(p.GetLabel()), brief(p.GetScore()))
	case *pb.Event_Gap:
		return fmt.Sprintf("… missed the updates %s to %s\n", humanize.Comma(kind.Gap.GetFirstUpdate()), humanize.Comma(kind.Gap.GetLastUpdate()))
	}
	return ""
}

// DescribeTally says in a line how Learn's predictions have fared.
func DescribeTally(t *pb.Tally) string {
	text := plural(t.GetRows(), "row")
	if t.GetRows() > 0 {
		text += ": " + percent(t.GetErrorRate()) + " errors, and " + percent(t.GetRecentErrorRate()) + " of late"
	}
	if t.GetSkipped() > 0 {
		text += "; " + plural(t.GetSkipped(), "bad row") + " skipped"
	}
	return text
}

// otherRows says what a tally has beside its errors.
func (s *summary) otherRows(t *pb.Tally) {
	const recentRows = 1000
	if t.GetRows() > recentRows {
		s.fact("", "%s of the last %s", percent(t.GetRecentErrorRate()), humanize.Comma(recentRows))
	}
	if t.GetUnlabelled() > 0 {
		s.fact("no label", "another %s, only predicted", plural(t.GetUnlabelled(), "row"))
	}
	if t.GetSkipped() > 0 {
		s.fact("skipped", "%s", plural(t.GetSkipped(), "bad row"))
	}
}

// streamColumns are those that CSV has for the records of a model that is learning. They come last.
var streamColumns = []string{"rows", "recent_error_rate", "skipped", "prediction", "score", "last_update"}

func (r *runRecords) streamEvent(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Tally:
		r.begin("tally")
		r.wholeTally(kind.Tally)
	case *pb.Event_Prediction:
		r.begin("prediction")
		r.int("row", kind.Prediction.GetRow())
		r.int("update", kind.Prediction.GetUpdate())
		if r.format == CSV {
			r.text("prediction", kind.Prediction.GetLabel()) // Its "class" is that of some weights.
		} else {
			r.text("class", kind.Prediction.GetLabel())
		}
		r.float("score", kind.Prediction.GetScore())
	case *pb.Event_Gap:
		r.begin("gap")
		r.int("update", kind.Gap.GetFirstUpdate())
		r.int("last_update", kind.Gap.GetLastUpdate())
	default:
		return nil
	}
	return r.end()
}

func (r *runRecords) wholeTally(t *pb.Tally) {
	r.tally(t)
	ifSet(r.float, "error_rate", t.ErrorRate)
	ifSet(r.float, "recent_error_rate", t.RecentErrorRate)
	ifSet(r.float, "weighted_error_rate", weightedRate(t))
	if t.GetUnlabelled() > 0 {
		r.int("unlabelled", t.GetUnlabelled())
	}
	if t.GetSkipped() > 0 {
		r.int("skipped", t.GetSkipped())
	}
}
