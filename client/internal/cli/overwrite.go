package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	if info, err := os.Stat(plotPath); err == nil && a.inputs.piped && info.Size() > 0 && !isPicture(plotPath) {
		return badInput("--plot: %s is not a picture, and may be the data that is piped in; remove it or choose another name", plotPath)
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
	if err := tryWriting(path); err != nil {
		return badInput("%s: cannot write %s: %w", flag, path, errors.Unwrap(err))
	}
	return nil
}

// isPicture reports whether the file at path begins as a PNG, a GIF or an SVG does.
func isPicture(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 512)
	n, _ := file.Read(start)
	kind := http.DetectContentType(start[:n])
	return kind == "image/png" || kind == "image/gif" || strings.HasPrefix(kind, "text/xml")
}

// tryWriting returns the error that writing to path would meet, and changes nothing.
func tryWriting(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		return file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folder, _ := destination(path)
	probe, err := os.CreateTemp(folder, ".perceptron")
	if err != nil {
		return err
	}
	return cmp.Or(probe.Close(), os.Remove(probe.Name()))
}

// destination returns where writing to path would make a file, which for a dangling link is at its far end.
func destination(path string) (folder, name string) {
	const mostLinks = 255
	for range mostLinks {
		folder, name = filepath.Split(path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + target
		}
	}
	return cmp.Or(folder, "."), name
}

// sameOutput reports whether two paths name one file, which need not exist yet.
func sameOutput(a, b string) bool {
	sameFile := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	folderA, nameA := destination(a)
	folderB, nameB := destination(b)
	return sameFile(a, b) || nameA == nameB && sameFile(folderA, folderB)
}
