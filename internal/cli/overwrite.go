package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perceptron/perceptron/client"
)

// inputs is what a command reads, which no output may overwrite.
type inputs struct {
	files []fs.FileInfo
	piped bool // some data comes through a pipe, from a file that cannot be known
}

func (in *inputs) add(info fs.FileInfo) {
	if info.Mode().IsRegular() {
		in.files = append(in.files, info)
	} else {
		in.piped = true
	}
}

func (in *inputs) addPaths(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			in.add(info)
		}
	}
}

func (in *inputs) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(in.files, func(input fs.FileInfo) bool { return os.SameFile(info, input) })
}

// checkOutputs refuses outputs that could not be written, or would destroy something, before the work whose answer
// they are to hold. It is called once the inputs are open. A path may be "".
func (a *app) checkOutputs(savePath, plotPath string) error {
	a.inputs.addPaths(a.server.tokenFile, a.server.caFile, a.server.certFile, a.server.keyFile)
	if err := a.checkOutput("--save", savePath); err != nil {
		return err
	}
	if info, err := os.Stat(savePath); err == nil && a.inputs.piped && info.Size() > 0 {
		if _, err := client.LoadModel(savePath); err != nil {
			return badInput("--save: %s is not a model, and may be the data that is piped in; remove it or choose another name", savePath)
		}
	}
	a.inputs.addPaths(a.places.model) // Only --save may replace the model that a run goes on from.
	if err := a.checkOutput("--plot", plotPath); err != nil {
		return err
	}
	if savePath != "" && plotPath != "" && sameOutput(savePath, plotPath) {
		return badInput("--plot: %s is named for another output too", plotPath)
	}
	if a.stdoutFile != nil && a.inputs.has(a.stdoutFile) {
		return badInput("standard output goes to a file that this command reads")
	}
	a.pipe.outlive.Store(savePath != "" || plotPath != "")
	return nil
}

func (a *app) checkOutput(flag, path string) error {
	if path == "" {
		return nil
	}
	switch info, err := os.Stat(path); {
	case err != nil:
	case !info.Mode().IsRegular():
		return badInput("%s: %s is not a regular file", flag, path)
	case a.inputs.has(info):
		return badInput("%s: %s is the data, which this would overwrite", flag, path)
	case a.stdoutFile != nil && os.SameFile(info, a.stdoutFile):
		return badInput("%s: standard output goes to %s too", flag, path)
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".perceptron")
	if err != nil {
		return badInput("%s: cannot write %s: %w", flag, path, errors.Unwrap(err))
	}
	return cmp.Or(probe.Close(), os.Remove(probe.Name()))
}

// sameOutput reports whether two paths name one file, which need not exist yet.
func sameOutput(a, b string) bool {
	sameFile := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	return sameFile(a, b) || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}
