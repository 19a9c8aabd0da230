// Command load keeps 200 streams open on a perceptrond for a minute, and then 1,000 watchers, and checks what
// they and the server do. Run it with `make load`, on Linux.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	streams  = 200
	duration = time.Minute
	// warmUp is how long memory may take to reach its level.
	warmUp = 15 * time.Second
)

func main() {
	var err error
	if len(os.Args) > 1 {
		err = (&run{address: os.Args[1]}).all()
	} else {
		err = errors.Join(oversee(), stallWatchers())
	}
	if err != nil {
		log.Fatal(err)
	}
}

// oversee gives the streams a process of their own. In this one, its requests would queue behind their decoding.
func oversee() error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	d, err := harness.Start(ctx, "bin/perceptrond")
	if err != nil {
		return err
	}
	defer d.Kill()
	child := exec.CommandContext(ctx, os.Args[0], d.Address)
	child.Stderr = os.Stderr
	out, err := child.StdoutPipe()
	if err := cmp.Or(err, child.Start()); err != nil {
		return err
	}
	lines := bufio.NewScanner(out)
	if lines.Scan() {
		fmt.Println(lines.Text())
		err = watch(ctx, d)
	}
	for lines.Scan() {
		fmt.Println(lines.Text())
	}
	return errors.Join(err, child.Wait())
}

// watch asks for AND again and again, and follows the server's memory.
func watch(ctx context.Context, d *harness.Daemon) error {
	var waits []time.Duration
	var memory []float64
	for began := time.Now(); time.Since(began) < duration; time.Sleep(50 * time.Millisecond) {
		asked := time.Now()
		result, err := d.Client.Train(ctx, &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
		if err != nil || !slices.Equal(result.GetWeights(), []float64{3, 2}) {
			return fmt.Errorf("AND gave %v: %w", result.GetWeights(), err)
		}
		waits = append(waits, time.Since(asked))
		if now, _, err := d.Memory(); err != nil {
			return err
		} else if time.Since(began) > warmUp {
			memory = append(memory, now/1e6)
		}
	}
	slow := percentile(waits, 99)
	early, late := percentile(memory[:len(memory)/2], 50), percentile(memory[len(memory)/2:], 50)
	fmt.Printf("AND, %d times: median %v, 99th percentile %v\n",
		len(waits), percentile(waits, 50).Round(time.Millisecond), slow.Round(time.Millisecond))
	fmt.Printf("the server's memory after %v: a median of %.0f MB in the first half and %.0f MB in the second; "+
		"at most %.0f MB\n", warmUp, early, late, slices.Max(memory))
	if slow > 250*time.Millisecond || late > 1.15*early {
		return errors.New("AND took over 250 ms, or memory grew by over 15%")
	}
	return nil
}

func percentile[T cmp.Ordered](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}
