package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/report"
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

// rescue prints and saves the latest weights of a run that failure has cut short, and returns failure.
func (a *app) rescue(failure error, latest *client.Latest, printer report.RunPrinter, path, labelName string) error {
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

// checkOutput refuses a file that could not be written, before the work whose answer it is to hold.
func (a *app) checkOutput(flag, path string) error {
	if path == "" {
		return nil
	}
	if slices.Contains(a.outputs, filepath.Clean(path)) {
		return badInput("%s: %s is named for another output too", flag, path)
	}
	a.outputs = append(a.outputs, filepath.Clean(path))
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return badInput("%s: %s is not a regular file", flag, path)
		}
		for _, input := range a.inputs {
			if read, err := os.Stat(input); err == nil && os.SameFile(info, read) {
				return badInput("%s: %s is the data, which this would overwrite", flag, path)
			}
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".perceptron")
	if err != nil {
		return badInput("%s: cannot write %s: %w", flag, path, errors.Unwrap(err))
	}
	return cmp.Or(probe.Close(), os.Remove(probe.Name()))
}
