package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func saveFlag(g group, path *string) {
	g.StringVar(path, "save", "", "write the model to this JSON `file`")
}

// save writes a model, unless path is "".
func (a *app) save(path string, model *pb.Model, labelName string) error {
	if path == "" {
		return nil
	}
	model.LabelName = labelName
	if err := client.SaveModel(path, model); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	a.say("saved the model to %s", path)
	return nil
}

// savePartial prints and saves the latest weights of a run that failure has cut short, and returns failure.
func (a *app) savePartial(failure error, latest *client.Latest, printer report.RunPrinter, path, labelName string) error {
	model := latest.Model()
	if _, useless := errors.AsType[overflow](failure); useless || model == nil {
		return failure
	}
	if latest.Update() == 0 && !latest.Pocket().GetRefined() {
		if path != "" {
			a.say("no weights but the starting ones had arrived, so %s is left as it was", path)
		}
		return failure
	}
	if printer.CutShort(latest) == nil && a.stdout.Flush() == nil || path != "" {
		a.say("the run was cut short; the weights are %s", report.Provenance(latest))
	}
	return cmp.Or(a.save(path, model, labelName), failure)
}

// pipe is standard output. If a command has files to write, a reader that leaves ends only the printing.
type pipe struct {
	io.Writer
	outlive, closed atomic.Bool
}

func (p *pipe) Write(text []byte) (int, error) {
	n, err := p.Writer.Write(text)
	if closedPipe(err) && p.outlive.Load() {
		p.closed.Store(true)
		return len(text), nil
	}
	return n, err
}
