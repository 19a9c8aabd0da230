package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/client"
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
	out      io.Writer
	source   Source
	options  RunOptions
	started  *pb.Started
	features features
	grid     grid
	extras   []extra
	shown    int // the weights that fit the page
	headed   bool
	contest  contest
	mistake  *pb.Visit // that waits for its update, to share its line
	byFold   []int64   // the held-out errors of the first seed's folds

	// Until a run proves long or short, lines past the opening wait in both forms.
	long               bool
	ifShort, ifLong    strings.Builder
	lastPocket         float64 // its errors, by weight if the run has weights
	lastBound, updates int64   // that was listed, and the last that has come
	nextEpoch          int64
}

func (t *runText) Print(event *pb.Event) error {
	if err := t.endMistake(event.GetUpdate()); err != nil {
		return err
	}
	switch kind := event.GetKind().(type) {
	case *pb.Event_Plan:
		t.contest = newContest(kind.Plan, t.options.Command)
		return t.write(t.contest.heading())
	case *pb.Event_Score:
		return t.write(t.contest.line(kind.Score))
	case *pb.Event_Trial:
		if int(kind.Trial.GetFold()) > len(t.byFold) {
			t.byFold = append(t.byFold, kind.Trial.GetHeldOutErrors())
		}
	case *pb.Event_Started:
		return t.start(kind.Started)
	case *pb.Event_Tally, *pb.Event_Prediction, *pb.Event_Gap:
		return t.write(streamLine(event))
	case *pb.Event_Visit:
		return t.visit(kind.Visit)
	case *pb.Event_Update:
		return t.update(kind.Update)
	case *pb.Event_Epoch:
		return t.epoch(kind.Epoch)
	case *pb.Event_Pocket:
		return t.pocket(kind.Pocket)
	case *pb.Event_Bound:
		return t.bound(kind.Bound.GetLowerBound())
	case *pb.Event_Result:
		result := kind.Result
		return t.sumUp(result.GetUpdates(), func(s *summary) { t.summarize(s, result) })
	}
	return nil
}

// start may come again, with more classes or after a gap. A watcher of a model that is learning is shown its weights.
func (t *runText) start(started *pb.Started) error {
	var s summary
	if t.started != nil && len(started.GetClasses()) > len(t.started.GetClasses()) {
		s.list("classes", len(started.GetClasses()), func(k int) string { return clipName(started.Classes[k]) })
		t.headed = false
	}
	t.layOut(started)
	if t.options.Watching && isLearn(started) {
		var latest client.Latest
		latest.Observe(&pb.Event{Kind: &pb.Event_Started{Started: started}})
		s.large = started.GetLarge()
		s.fact("update", "%s", humanize.Comma(started.GetUpdates()))
		s.weights(t.features, latest.Model())
	}
	return s.writeTo(t.out)
}

func (t *runText) layOut(started *pb.Started) {
	t.grid, t.shown = grid{}, 0
	t.started, t.features, t.extras = started, featuresOf(t.source, started), extrasOf(t.source, started)
	width := pageWidth
	if t.options.Visits {
		t.layOutVisits()
		width += 4 * numberWidth
	} else {
		t.grid.add("update", 0)
		t.grid.add("epoch", 0)
		t.grid.add("row", len(fmt.Sprint(started.GetRows())))
	}
	if len(started.GetClassWeights()) > 0 {
		t.grid.add("class", widest(started.GetClasses(), numberWidth+4))
	}
	for _, e := range t.extras {
		t.grid.add(e.title, numberWidth)
	}
	if started.GetChanges() {
		t.grid.add("bias", numberWidth)
		t.grid.add("changes", 0)
		return
	}
	for j, name := range started.GetFeatureNames() {
		if last := j == len(started.GetFeatureNames())-1; t.grid.width() > width-3*numberWidth && !last {
			t.grid.add("…", 0)
			break
		}
		t.grid.add(Clip(name, 2*numberWidth), numberWidth)
		t.shown++
	}
	t.grid.add("bias", numberWidth)
}

func (t *runText) update(u *pb.Update) error {
	t.updates = u.GetUpdate()
	if !t.options.Whole && u.GetUpdate() > shortRun {
		return t.turnLong()
	}
	cells := []string{fmt.Sprint(u.GetUpdate()), fmt.Sprint(u.GetEpoch()), "all"}
	if u.Row != nil {
		cells[2] = fmt.Sprint(u.GetRow())
	}
	if t.options.Visits {
		cells = t.besideUpdate(u, cells[2])
	}
	var extras []string
	for _, e := range t.extras {
		extras = append(extras, briefIfSet(e.value(u)))
	}
	var line string
	if classes := u.GetClassWeights(); len(classes) == 0 {
		line = t.line(slices.Concat(cells, extras), u)
	} else {
		for _, class := range classes[:min(2, len(classes))] {
			label := []string{Clip(class.GetLabel(), numberWidth+4)}
			line += t.line(slices.Concat(cells, label, extras), class)
			clear(cells)
			clear(extras)
		}
	}
	line = t.underHeader(line)
	if t.options.Whole || u.GetUpdate() <= openingUpdates {
		return t.write(line)
	}
	t.ifShort.WriteString(line)
	return nil
}

// underHeader puts the table's header before its first line.
func (t *runText) underHeader(line string) string {
	if t.headed {
		return line
	}
	t.headed = true
	return t.grid.header() + line
}

func (t *runText) line(cells []string, h hyperplane) string {
	if t.started.GetChanges() {
		_, changes := listed(t.started, h, true)
		return t.changes(t.grid.row(append(cells, brief(h.GetBias()))...), changes)
	}
	for _, w := range h.GetWeights()[:t.shown] {
		cells = append(cells, brief(w))
	}
	if t.shown < len(h.GetWeights()) {
		cells = append(cells, "…")
	}
	return t.grid.row(append(cells, brief(h.GetBias()))...)
}

// changes ends row with the new values of as many weights as fit the page, and at least one.
func (t *runText) changes(row string, changes *pb.Sparse) string {
	const more = len(", and 1,000 more")
	line, names, indices := strings.TrimSuffix(row, "\n"), t.features, changes.GetIndices()
	if len(indices) == 0 {
		return line + "  none\n"
	}
	line += "  " + names.equation(indices[0], changes.Values[0])
	for n := 1; n < len(indices); n++ {
		next, room := ", "+names.equation(indices[n], changes.Values[n]), pageWidth-displayWidth(line)
		if n < len(indices)-1 {
			room -= more
		}
		if displayWidth(next) > room {
			return line + ", and " + humanize.Comma(int64(len(indices)-n)) + " more\n"
		}
		line += next
	}
	return line + "\n"
}

// epoch lists a learning curve: every epoch at first, and then ten for each power of ten.
func (t *runText) epoch(e *pb.Epoch) error {
	if e.Errors == nil || !t.options.Curve || e.GetEpoch() < t.nextEpoch {
		return nil
	}
	if !t.options.Whole {
		step := int64(math.Pow10(len(fmt.Sprint(e.GetEpoch())) - 1))
		t.nextEpoch = (e.GetEpoch()/step + 1) * step
	}
	line := fmt.Sprintf("epoch %s: %s, %s, loss %s\n",
		humanize.Comma(e.GetEpoch()), plural(e.GetMistakes(), "mistake"), errorCount(e.GetErrors(), e.WeightedErrors),
		briefIfSet(e.Loss))
	return t.note(e.GetUpdates(), line, true)
}

func (t *runText) pocket(p *pb.Improvement) error {
	errors, cost := errorCount(p.GetErrors(), p.WeightedErrors), Cost(p.GetErrors(), p.WeightedErrors)
	line := fmt.Sprintf("pocket: %s after update %s\n", errors, humanize.Comma(p.GetUpdate()))
	if p.GetUpdate() == 0 {
		line = fmt.Sprintf("pocket: %s at the start\n", errors)
	}
	if p.GetRefined() {
		line = fmt.Sprintf("refine: %s\n", errors)
	}
	// A long run lists only gains of a tenth, so the list grows as the logarithm
	// of the rows.
	notable := p.GetUpdate() <= openingUpdates || 10*cost <= 9*t.lastPocket
	if notable {
		t.lastPocket = cost
	}
	return t.note(p.GetUpdate(), line, notable)
}

// bound lists only gains of a tenth, unless the user has chosen what to see.
func (t *runText) bound(bound int64) error {
	if !t.options.Whole && 10*bound < 11*t.lastBound {
		return nil
	}
	t.lastBound = bound
	return t.note(t.updates, "refine: proved "+atLeast(bound, t.started)+"\n", true)
}

// note lists a line that follows the update numbered updates. A long run lists it only if it is notable.
func (t *runText) note(updates int64, line string, notable bool) error {
	switch {
	case t.options.Whole || updates <= openingUpdates:
		return t.write(line)
	case updates <= shortRun:
		t.ifShort.WriteString(line)
		if notable {
			t.ifLong.WriteString(line)
		}
		return nil
	}
	if err := t.turnLong(); err != nil || !notable {
		return err
	}
	return t.write(line)
}

func (t *runText) turnLong() error {
	if t.long {
		return nil
	}
	t.long = true
	return t.write("… a long run: --every K lists every K-th update\n" + t.ifLong.String())
}

func (t *runText) CutShort(latest *client.Latest) error {
	return t.sumUp(latest.Update(), func(s *summary) { s.cutShort(t.source, latest, t.options.Watching) })
}

func (t *runText) sumUp(updates int64, write func(*summary)) error {
	s := summary{large: t.started.GetLarge()}
	if t.options.Whole || updates <= shortRun && !t.long {
		s.WriteString(t.ifShort.String())
	} else if err := t.turnLong(); err != nil {
		return err
	}
	if t.headed || t.long || t.options.Pocket || t.contest.Plan != nil {
		s.WriteString("\n")
	}
	write(&s)
	return s.writeTo(t.out)
}

func (t *runText) write(text string) error {
	_, err := io.WriteString(t.out, text)
	return err
}
