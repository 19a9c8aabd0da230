package report

import (
	"fmt"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// The text table of visits has a line for each. A mistake shares its line with its update.

func (t *runText) layOutVisits() {
	t.grid.add("visit", 0)
	t.grid.add("epoch", 0)
	t.grid.add("row", len(fmt.Sprint(t.started.GetRows())))
	t.grid.add("label", widest(t.started.GetClasses(), numberWidth+4))
	t.grid.add("score", numberWidth)
	if len(t.started.GetClasses()) > 2 {
		t.grid.add("rival's", numberWidth)
	}
	t.grid.add("verdict", len("too near"))
	t.grid.add("update", 0)
}

func (t *runText) visitCells(v *pb.Visit) []string {
	cells := []string{fmt.Sprint(v.GetVisit()), fmt.Sprint(v.GetEpoch()), fmt.Sprint(v.GetRow()), Clip(v.GetLabel(), numberWidth+4), brief(v.GetScore())}
	if len(t.started.GetClasses()) > 2 {
		cells = append(cells, brief(v.GetRivalScore()))
	}
	switch {
	case !v.GetMistake():
		return append(cells, "right")
	case v.GetPrediction() == v.GetLabel() && v.GetScore() != v.GetRivalScore(): // It is within --min-score.
		return append(cells, "too near")
	}
	return append(cells, "mistake")
}

func (t *runText) visit(v *pb.Visit) error {
	if v.GetMistake() {
		t.mistake = v
		return nil
	}
	return t.write(t.underHeader(t.grid.row(t.visitCells(v)...)))
}

// endMistake lists a waiting mistake by itself, unless next is its update. next may be nil.
func (t *runText) endMistake(next *pb.Update) error {
	v := t.mistake
	if v == nil || next != nil && next.Row != nil {
		return nil
	}
	t.mistake = nil
	return t.write(t.underHeader(t.grid.row(t.visitCells(v)...)))
}

// besideUpdate returns the cells before an update's weights. Under the batch rule, no one visit has caused it.
func (t *runText) besideUpdate(u *pb.Update, row string) []string {
	cells := t.visitCells(t.mistake)
	if t.mistake == nil {
		clear(cells)
		cells[1], cells[2] = fmt.Sprint(u.GetEpoch()), row
	}
	t.mistake = nil
	return append(cells, fmt.Sprint(u.GetUpdate()))
}

// visitColumns is what CSV needs for visits.
func visitColumns(started *pb.Started) []string {
	columns := []string{"visit", "label", "score", "mistake", "prediction"}
	if len(started.GetClasses()) > 2 {
		columns = append(columns, "rival", "rival_score")
	}
	return columns
}

func (r *runRecords) visit(v *pb.Visit) error {
	r.begin("visit")
	r.int("visit", v.GetVisit())
	r.int("epoch", v.GetEpoch())
	r.int("row", v.GetRow())
	r.text("label", v.GetLabel())
	r.float("score", v.GetScore())
	r.bool("mistake", v.GetMistake())
	r.text("prediction", v.GetPrediction())
	if v.RivalScore != nil {
		r.text("rival", v.GetRival())
		r.float("rival_score", v.GetRivalScore())
	}
	if v.GetX() != nil {
		r.floats("x", v.GetX())
	}
	return r.end()
}
