// Package harness is what the interop tests, the load run and the benchmark share: perceptrond as a
// process of its own, and the data that they give it.
package harness

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Daemon is a perceptrond on loopback.
type Daemon struct {
	Address string
	Client  *client.Client
	// Calls counts the calls that have ended.
	Calls   atomic.Int64
	process *exec.Cmd
}

var listening = regexp.MustCompile(`msg=listening address=(\S+)`)

// Start runs program with no store, and with more variables in its environment. The caller must call Kill.
func Start(ctx context.Context, program string, env ...string) (*Daemon, error) {
	return StartWith(ctx, program, []string{"--store", "none"}, env...)
}

// StartWith is like Start, with more flags.
func StartWith(ctx context.Context, program string, flags []string, env ...string) (*Daemon, error) {
	d := &Daemon{process: exec.CommandContext(ctx, program, append([]string{"--listen", "127.0.0.1:0"}, flags...)...)}
	d.process.Env = append(os.Environ(), env...)
	log, err := d.process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := d.process.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(log)
	lines.Scan()
	found := listening.FindStringSubmatch(lines.Text())
	if found == nil {
		d.Kill()
		return nil, fmt.Errorf("%s did not start: %s", program, lines.Text())
	}
	go func() {
		for lines.Scan() {
			d.Calls.Add(1)
		}
	}()
	d.Address = found[1]
	d.Client, err = client.New(d.Address)
	return d, err
}

// Terminate sends SIGTERM.
func (d *Daemon) Terminate() error { return d.Signal(syscall.SIGTERM) }

// Signal sends any.
func (d *Daemon) Signal(s os.Signal) error { return d.process.Process.Signal(s) }

// Kill sends SIGKILL, and waits for the end.
func (d *Daemon) Kill() {
	if d.Client != nil {
		_ = d.Client.Close()
	}
	_ = d.process.Process.Kill()
	_ = d.process.Wait()
}

// Memory returns the bytes of the process that are resident, now and at their peak. It needs Linux.
func (d *Daemon) Memory() (now, peak float64, err error) { return Memory(d.process.Process) }

// Memory is like [Daemon.Memory] for any process. It fails once that has ended.
func Memory(process *os.Process) (now, peak float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if err == nil {
		lines := regexp.MustCompile(`VmHWM.*\n.*`).Find(status)
		_, err = fmt.Sscanf(string(lines), "VmHWM: %f kB\nVmRSS: %f kB", &peak, &now)
	}
	return 1024 * now, 1024 * peak, err
}

// Data is Gaussian rows, one after another, and their labels.
type Data struct {
	Features int
	X, Y     []float64
}

// NewData labels the rows by a random hyperplane, and then flips a share of the labels.
func NewData(rows, features int, flipped float64) Data {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(features)))
	d, normal := Data{Features: features, X: make([]float64, rows*features)}, make([]float64, features)
	for j := range normal {
		normal[j] = rng.NormFloat64()
	}
	for row := range slices.Chunk(d.X, features) {
		score := 0.0
		for j := range row {
			row[j] = rng.NormFloat64()
			score += row[j] * normal[j]
		}
		d.Y = append(d.Y, 1)
		if (score < 0) != (rng.Float64() < flipped) {
			d.Y[len(d.Y)-1] = -1
		}
	}
	return d
}

// Dataset packs the data for a request.
func (d Data) Dataset() *pb.Dataset {
	packed, err := client.FromMatrix(d.X, d.Features, d.Y)
	if err != nil {
		panic(err) // NewData makes whole rows.
	}
	return packed
}

// WriteCSV writes the rows, with the label last and no header, so that they read back bit for bit.
func (d Data) WriteCSV(path string) error {
	var text []byte
	for i, y := range d.Y {
		for _, v := range d.X[i*d.Features:][:d.Features] {
			text = append(strconv.AppendFloat(text, v, 'g', -1, 64), ',')
		}
		text = fmt.Appendln(text, y)
	}
	return os.WriteFile(path, text, 0o600)
}
