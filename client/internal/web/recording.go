package web

import (
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/trail"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	// OpeningVisits is how many a recording has use for.
	OpeningVisits = 3000
	// Of the rest it keeps evenly spaced samples, with at most so many numbers in each kind.
	mostSamples, mostNumbers, mostPoints = 1000, 200_000, 4000
)

// Recording keeps what the player needs of a run, in bounded memory: its opening whole, and then samples.
type Recording struct {
	title   string
	rows    chart.Rows
	started *pb.Started
	running client.Latest // sees no pocket events, so that it keeps the running weights

	opening          []*pb.Event
	isWhole          bool  // the opening goes on
	numbers          int   // that it still has room for
	visits, mistakes int64 // so far

	updates, epochs, pockets *trail.Trail[*pb.Event]
	result                   *pb.Event
}

// NewRecording returns that of a run on rows.
func NewRecording(title string, rows chart.Rows) *Recording {
	return &Recording{title: title, rows: rows}
}

// Observe takes the next event. At the first, it fails if the player cannot show the run.
func (r *Recording) Observe(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Rows:
		r.rows = chart.RowsOf(kind.Rows.GetTable())
	case *pb.Event_Started:
		return r.start(event)
	case *pb.Event_Visit:
		r.visit(event)
	case *pb.Event_Update:
		r.update(event)
	case *pb.Event_Epoch:
		r.epochs.Add(event)
	case *pb.Event_Pocket:
		if r.started.GetChanges() {
			p := proto.CloneOf(kind.Pocket)
			p.Changes, p.Bias, p.ClassWeights = nil, nil, nil
			event = &pb.Event{Kind: &pb.Event_Pocket{Pocket: p}}
		}
		r.pockets.Add(event)
	case *pb.Event_Result:
		result := proto.CloneOf(kind.Result)
		result.Model = nil
		r.result = &pb.Event{Kind: &pb.Event_Result{Result: result}}
	}
	return nil
}

func (r *Recording) start(event *pb.Event) error {
	s := event.GetStarted()
	if s.GetLarge() {
		return errors.New("the model is large, with too many weights to play; draw the mistakes to a .png or an .svg")
	}
	r.running.Observe(event)
	r.started, r.isWhole, r.numbers = s, true, mostNumbers
	samples := max(1, min(mostSamples, mostNumbers/r.weights())/2) * 2
	r.updates, r.pockets, r.epochs = trail.New[*pb.Event](samples), trail.New[*pb.Event](samples), trail.New[*pb.Event](mostSamples)
	return nil
}

func (r *Recording) weights() int {
	return int(1+r.started.GetFeatures()) * max(1, len(r.started.GetClassWeights()))
}

func (r *Recording) visit(event *pb.Event) {
	v := event.GetVisit()
	// The weights of a visit are known only if every update before it has come.
	r.visits++
	missed := v.GetVisit() != r.visits || r.mistakes != r.running.Update() && r.started.GetSettings().GetRule() != pb.Rule_RULE_BATCH
	r.numbers -= len(v.GetX())
	if r.isWhole = r.isWhole && !missed && r.numbers > 0 && v.GetVisit() <= OpeningVisits; r.isWhole {
		r.opening = append(r.opening, event)
	}
	if v.GetMistake() {
		r.mistakes++
	}
}

// update keeps an update with all its weights, in whatever form it has come.
func (r *Recording) update(event *pb.Event) {
	u := event.GetUpdate()
	isNext := u.GetUpdate() == r.running.Update()+1
	r.running.Observe(event)
	m := r.running.Model()
	whole := &pb.Event{Kind: &pb.Event_Update{Update: &pb.Update{
		Update: u.GetUpdate(), Epoch: u.GetEpoch(), Row: u.Row, Norm: u.GetNorm(),
		Weights: m.GetWeights(), Bias: m.Bias, ClassWeights: m.GetClassWeights(),
	}}}
	followsVisit := len(r.opening) > 0 && r.opening[len(r.opening)-1].GetVisit() != nil
	if r.isWhole = r.isWhole && isNext && followsVisit; r.isWhole {
		r.opening, r.numbers = append(r.opening, whole), r.numbers-r.weights()
	} else {
		r.updates.Add(whole)
	}
}

// point is a row that is drawn.
type point struct {
	Row   int       `json:"row"`
	X     []float64 `json:"x"`
	Class int       `json:"k"`
}

// kept returns the events for the player, and the rows if it can draw them: all of a few, and of many a sample with those
// that the events name.
func (r *Recording) kept() (events []*pb.Event, points []point) {
	started := proto.CloneOf(r.started)
	started.Training, started.Encodings, started.Changes = nil, nil, false
	events = slices.Concat([]*pb.Event{{Kind: &pb.Event_Started{Started: started}}},
		r.opening, r.updates.Items(), r.epochs.Items(), r.pockets.Items(), []*pb.Event{r.result})
	classes := r.rows.ClassesIn(r.started)
	if classes == nil {
		return events, nil
	}
	named := map[int64]bool{}
	for _, event := range events {
		named[cmp.Or(event.GetVisit().GetRow(), event.GetUpdate().GetRow())] = true
	}
	for row, class := range classes {
		if class >= 0 && (row%(1+(len(classes)-1)/mostPoints) == 0 || named[int64(row)]) {
			points = append(points, point{row, r.rows.X[row], class})
		}
	}
	return events, points
}
