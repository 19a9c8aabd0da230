package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func saveFlag(g group, path *string) {
	g.StringVar(path, "save", "", "write the model to this JSON `file`")
}

// save writes a model, unless path is "".
func (a *app) save(path string, model *pb.Model, o origin) error {
	if path == "" {
		return nil
	}
	o.record(model)
	if err := client.SaveModel(path, model); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	a.say("saved the model to %s", path)
	return nil
}

// plotFlags says what to draw.
type plotFlags struct {
	path   string
	format chart.Format
	view   chart.View
}

func (p *plotFlags) flag(g group, usage string, animated bool) {
	g.Func("plot", usage, func(path string) (err error) {
		p.path = path
		p.format, err = chart.FormatOf(path)
		if p.format == chart.GIF && !animated {
			return errors.New("only a run can be animated; use .png or .svg")
		}
		return err
	})
}

// writePlot saves the picture that draw makes.
func (a *app) writePlot(p *plotFlags, draw func(io.Writer) error) error {
	var picture bytes.Buffer
	a.view.Show(live.Waiting("drawing"))
	err := draw(&picture)
	a.view.Show(nil)
	if err == nil {
		err = os.WriteFile(p.path, picture.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--plot: %w", err)
	}
	a.say("drew %s", p.path)
	return nil
}

// runLog prints the events of a run, and keeps what the command needs of them afterwards.
type runLog struct {
	*app
	printer report.RunPrinter
	wanted  subscription
	latest  client.Latest
	result  *pb.Result // nil unless it was the last event
}

func (r *runLog) observe(event *pb.Event) error {
	r.latest.Observe(event)
	r.result = event.GetResult()
	if r.pipe.closed.Load() || r.wanted.muted && (event.GetUpdate() != nil || event.GetEpoch() != nil || event.GetTrial() != nil) {
		return nil
	}
	return r.printer.Print(event)
}

// savePartial prints and saves the latest weights of a run that failure has cut short, and returns failure.
func (r *runLog) savePartial(failure error, path string, o origin) error {
	model := r.latest.Model()
	if _, useless := errors.AsType[overflow](failure); useless || model == nil {
		return failure
	}
	if r.latest.Update() == 0 && !r.latest.Pocket().GetRefined() {
		if path != "" {
			r.say("no weights but the starting ones had arrived, so %s is left as it was", path)
		}
		return failure
	}
	if r.printer.CutShort(&r.latest) == nil && r.stdout.Flush() == nil || path != "" {
		r.say("the run was cut short; the weights are %s", report.Provenance(&r.latest))
	}
	return cmp.Or(r.save(path, model, o), failure)
}

// pipe is standard output. If a command has files to write, a reader that leaves ends only the printing.
type pipe struct {
	io.Writer
	ignoreClosed, closed atomic.Bool
}

func (p *pipe) Write(text []byte) (int, error) {
	n, err := p.Writer.Write(text)
	if closedPipe(err) && p.ignoreClosed.Load() {
		p.closed.Store(true)
		return len(text), nil
	}
	return n, err
}
