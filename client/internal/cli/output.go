package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/export"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/web"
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
	if o.record(model); a.page != nil {
		return client.WriteModel(a.page.reply.Lines("model"), model)
	}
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
		if (p.format == chart.GIF || p.format == chart.HTML) && !animated {
			return errors.New("only a run can be animated; use .png or .svg")
		}
		return err
	})
}

// check has the stream carry what the view needs.
func (p *plotFlags) check(stream *pb.StreamOptions) error {
	if p.view != chart.AnyView && p.path == "" {
		return badInput("--view says what --plot draws, and there is no --plot")
	} else if p.view != chart.AnyView && p.view != chart.Bounds && p.format == chart.HTML {
		return badInput("--view: an .html file has every view, and needs only --bounds for that one; leave it out")
	}
	stream.Bounds = stream.Bounds || p.view == chart.Bounds
	return nil
}

// picture follows the events of a run, and then draws them.
type picture interface {
	Observe(*pb.Event) error
	Write(io.Writer) error
}

// picture returns that of a run on rows, and has the stream carry what it needs.
func (p *plotFlags) picture(title string, rows chart.Rows, stream *pb.StreamOptions) picture {
	if p.format != chart.HTML {
		return chart.NewRun(p.view, p.format, rows)
	}
	if stream.FromUpdate == nil && !stream.GetVisits() {
		stream.Visits, stream.MaxVisits = true, new(int64(web.OpeningVisits))
	}
	return web.NewRecording(filepath.Base(title), rows)
}

const plotHelp = "draw the run to this .png or .svg `file`, animate it in a .gif, or write a player of it as .html"

// runOutputGroup says what to show of a run of Train or Pocket.
func (a *app) runOutputGroup(f *trainingFlags, plot *plotFlags) group {
	output := a.outputGroup()
	f.outputFlags(output)
	output.int(&f.stream.FromUpdate, "from-update",
		"show nothing before update `N`; with --updates, a window of a long run")
	output.BoolVar(&f.stream.Visits, "visits", false, "list every visit, with its row, its score and the verdict")
	output.BoolVar(&f.stream.Curve, "curve", false, "give each epoch's errors and loss over all the rows")
	output.BoolVar(&f.stream.Bounds, "bounds", false,
		"give the squared norm of the weights, and the convergence theorem's limits on it")
	plot.flag(output, plotHelp, true)
	output.Var(oneOf(&plot.view, "boundary|mistakes|weights|bounds",
		chart.Boundary, chart.Mistakes, chart.Weights, chart.Bounds),
		"view", "what --plot draws (default: the boundary if there are two features)")
	return output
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
	printer  report.RunPrinter
	wanted   subscription
	picture  picture       // or nil
	progress *live.Run     // or nil
	board    *export.Board // or nil
	latest   client.Latest
	result   *pb.Result // nil unless it was the last event
}

func (r *runLog) observe(event *pb.Event) error {
	if r.picture != nil {
		if err := r.picture.Observe(event); err != nil {
			return badInput("--plot: %w", err)
		}
	}
	if r.board != nil {
		if err := r.board.Observe(event); err != nil {
			return fmt.Errorf("--tensorboard: %w", err)
		}
	}
	if r.progress != nil && r.view.Visible() {
		r.progress.Observe(event)
		r.view.Show(r.progress.Scene)
	}
	r.latest.Observe(event)
	r.result = event.GetResult()
	if cycle := r.result.GetCycle(); cycle != nil && r.format == report.CSV {
		r.say("%s", report.DescribeCycle(cycle))
	}
	if r.pipe.closed.Load() || event.GetVisit() != nil && !r.wanted.visits || r.wanted.muted && (event.GetUpdate() != nil || event.GetEpoch() != nil || event.GetTrial() != nil) {
		return nil
	}
	return r.printer.Print(event)
}

// saveAndDraw writes the files of a run that has ended, and returns any failure.
func (r *runLog) saveAndDraw(failure error, model *pb.Model, path string, o origin, plot *plotFlags) error {
	if failed := r.save(path, model, o); failed != nil || r.picture == nil {
		return cmp.Or(failed, failure)
	}
	return cmp.Or(r.writePlot(plot, r.picture.Write), failure)
}

// savePartial prints and saves the latest weights of a run that failure has cut short, and returns failure.
func (r *runLog) savePartial(failure error, path string, o origin) error {
	model := r.latest.Model()
	if _, useless := errors.AsType[overflow](failure); useless || model == nil {
		return failure
	}
	if r.latest.Update() == r.latest.Started().GetUpdates() && !r.latest.Pocket().GetRefined() {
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
