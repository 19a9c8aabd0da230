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
	"github.com/perceptron/perceptron/client/internal/web"
)

func (a *app) addInputs(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			a.inputs = append(a.inputs, info)
		}
	}
}

func (a *app) isInput(info fs.FileInfo) bool {
	return slices.ContainsFunc(a.inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) })
}

// checkOutputs refuses an output that cannot be written or would destroy something.
// Call it once the inputs are open, and before the work. A path may be "".
func (a *app) checkOutputs(savePath, plotPath string) error {
	if a.page != nil { // It has no files.
		return nil
	}
	a.addInputs(a.server.tokenFile, a.server.caFile, a.server.certFile, a.server.keyFile)
	if err := a.checkOutput("--save", savePath, "model", isModel); err != nil {
		return err
	}
	a.addInputs(a.places.model) // Only --save may replace the model that a run goes on from.
	if err := a.checkOutput("--plot", plotPath, "picture", isPicture); err != nil {
		return err
	}
	if savePath != "" && plotPath != "" && sameOutput(savePath, plotPath) {
		return badInput("--plot: %s is named for another output too", plotPath)
	}
	if a.stdoutFile != nil && a.isInput(a.stdoutFile) {
		return badInput("standard output goes to a file that this command reads")
	}
	a.pipe.ignoreClosed.Store(savePath != "" || plotPath != "")
	return nil
}

// checkOutput checks one output. The file behind piped data cannot be known, so then it may replace only its own kind.
func (a *app) checkOutput(flag, path, kind string, isKind func(path string) bool) error {
	if path == "" {
		return nil
	}
	info, statErr := os.Stat(path)
	switch {
	case statErr != nil:
	case !info.Mode().IsRegular():
		return badInput("%s: %s is not a regular file", flag, path)
	case a.isInput(info):
		return badInput("%s: %s is the data, which this would overwrite", flag, path)
	case a.stdoutFile != nil && os.SameFile(info, a.stdoutFile):
		return badInput("%s: standard output goes to %s too", flag, path)
	}
	if err := tryWriting(path); err != nil {
		return badInput("%s: cannot write %s: %w", flag, path, errors.Unwrap(err))
	}
	piped := slices.ContainsFunc(a.inputs, func(input fs.FileInfo) bool { return !input.Mode().IsRegular() })
	if statErr == nil && piped && info.Size() > 0 && !isKind(path) {
		return badInput("%s: %s is not a %s, and may be the data that is piped in; remove it or choose another name",
			flag, path, kind)
	}
	return nil
}

func isModel(path string) bool {
	_, err := client.LoadModel(path)
	return err == nil
}

// isPicture reports whether the file at path begins as a PNG, a GIF, an SVG or a player does.
func isPicture(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 512)
	n, _ := file.Read(start)
	kind := http.DetectContentType(start[:n])
	return kind == "image/png" || kind == "image/gif" || strings.HasPrefix(kind, "text/xml") ||
		strings.HasPrefix(string(start), web.HandoutStart)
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

// destination returns where writing to path would make a file. It follows links, even dangling ones.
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
