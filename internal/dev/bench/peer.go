package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/dev/harness"
)

// peer is a running peer.py.
type peer struct {
	folder  string
	in      io.WriteCloser
	answers *json.Decoder
}

// startPeer gives numpy one thread. It drops any OpenBLAS settings, which could keep numpy from the best code for
// this CPU.
func startPeer(ctx context.Context) *peer {
	cmd := exec.CommandContext(ctx, ".cache/python/bin/python", "internal/dev/bench/peer.py")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	cmd.Env, cmd.Stderr = append(cmd.Env, "OPENBLAS_NUM_THREADS=1"), os.Stderr
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	return &peer{folder: must(os.MkdirTemp("", "bench")), in: in, answers: json.NewDecoder(out)}
}

func (p *peer) stop() {
	check(p.in.Close())
	check(os.RemoveAll(p.folder))
}

// work returns one of peer.py's tasks, on d. It replaces the data of any earlier work.
func (p *peer) work(task string, d harness.Data, count int, text string) work {
	path, packed := filepath.Join(p.folder, "data"), d.Dataset().GetPacked()
	check(os.WriteFile(path, slices.Concat(packed.GetX(), packed.GetY()), 0o600))
	return p.task(task, path, len(d.Y), count, text)
}

// sparseWork is like work, for sparse rows.
func (p *peer) sparseWork(task string, d sparseData, count int) work {
	path, packed := filepath.Join(p.folder, "data"), d.dataset().GetPacked()
	check(os.WriteFile(path, slices.Concat(packed.GetY(), packed.GetStarts(), packed.GetX(), packed.GetIndices()), 0o600))
	return p.task(task, path, len(d.y), count, strconv.Itoa(d.features))
}

func (p *peer) task(task, path string, rows, count int, text string) work {
	request := map[string]any{"Task": task, "Data": path, "Rows": rows, "Count": count, "Text": text}
	return func() (a answer) {
		check(json.NewEncoder(p.in).Encode(request))
		check(p.answers.Decode(&a))
		return a
	}
}
