package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	// A run of up to shortRun updates is listed whole. The server sends that many
	// even when it thins by rate. Of a longer one, only the first openingUpdates
	// are listed.
	shortRun       = 200
	openingUpdates = 20
	numberWidth    = 11
)

// runText prints a table of updates, and then a summary.
type runText struct {
	out     io.Writer
	source  Source
	whole   bool
	started *pb.Started
	grid    grid
	shown   int // the weights that fit the page
	headed  bool

	// Until a run proves long or short, lines past the opening wait in both forms.
	long            bool
	ifShort, ifLong strings.Builder
	lastPocket      int64
}

func (t *runText) Print(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Started:
		t.layOut(kind.Started)
	case *pb.Event_Update:
		return t.update(kind.Update)
	case *pb.Event_Pocket:
		return t.pocket(kind.Pocket)
	case *pb.Event_Result:
		return t.result(kind.Result)
	}
	return nil
}

func (t *runText) layOut(started *pb.Started) {
	t.started = started
	t.grid.add("update", 0)
	t.grid.add("epoch", 0)
	t.grid.add("row", len(strconv.FormatInt(started.GetRows(), 10)))
	for _, name := range started.GetFeatureNames() {
		if t.grid.width() > pageWidth-3*numberWidth {
			t.grid.add("…", 0)
			break
		}
		t.grid.add(clip(name, 2*numberWidth), numberWidth)
		t.shown++
	}
	t.grid.add("bias", numberWidth)
}

func (t *runText) update(u *pb.Update) error {
	if !t.whole && u.GetUpdate() > shortRun {
		return t.turnLong()
	}
	cells := []string{fmt.Sprint(u.GetUpdate()), fmt.Sprint(u.GetEpoch()), fmt.Sprint(u.GetRow())}
	for _, w := range u.GetWeights()[:t.shown] {
		cells = append(cells, brief(w))
	}
	if t.shown < len(u.GetWeights()) {
		cells = append(cells, "…")
	}
	line := t.grid.row(append(cells, brief(u.GetBias()))...)
	if !t.headed {
		line, t.headed = t.grid.header()+line, true
	}
	if t.whole || u.GetUpdate() <= openingUpdates {
		return t.write(line)
	}
	t.ifShort.WriteString(line)
	return nil
}

func (t *runText) pocket(p *pb.Improvement) error {
	line := fmt.Sprintf("pocket: %s after update %s\n", plural(p.GetErrors(), "error"), commas(p.GetUpdate()))
	if p.GetUpdate() == 0 {
		line = fmt.Sprintf("pocket: %s at the start\n", plural(p.GetErrors(), "error"))
	}
	if t.whole || p.GetUpdate() <= openingUpdates {
		t.lastPocket = p.GetErrors()
		return t.write(line)
	}
	if p.GetUpdate() <= shortRun {
		t.ifShort.WriteString(line)
	} else if err := t.turnLong(); err != nil {
		return err
	}
	// A long run lists only gains of a tenth, so the list grows as the logarithm
	// of the rows.
	if 10*p.GetErrors() > 9*t.lastPocket {
		return nil
	}
	if t.lastPocket = p.GetErrors(); t.long {
		return t.write(line)
	}
	t.ifLong.WriteString(line)
	return nil
}

func (t *runText) turnLong() error {
	if t.long {
		return nil
	}
	t.long = true
	return t.write("… a long run: --every K lists every K-th update\n" + t.ifLong.String())
}

func (t *runText) result(result *pb.Result) error {
	var s summary
	if t.whole || result.GetUpdates() <= shortRun {
		s.WriteString(t.ifShort.String())
	} else if err := t.turnLong(); err != nil {
		return err
	}
	if t.headed || result.PocketUpdate != nil {
		s.WriteString("\n")
	}
	s.run(t.source, t.started, result)
	return s.writeTo(t.out)
}

func (t *runText) write(text string) error {
	_, err := io.WriteString(t.out, text)
	return err
}
