//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

// command returns a command that is killed if a failing test would otherwise wait for ever.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// started starts cmd, and returns the lines of its output.
func started(t *testing.T, cmd *exec.Cmd) *bufio.Scanner {
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return bufio.NewScanner(out)
}

// await returns all the lines up to the first that has text in it.
func await(t *testing.T, lines *bufio.Scanner, text string) string {
	var seen strings.Builder
	for lines.Scan() {
		if seen.WriteString(lines.Text() + "\n"); strings.Contains(lines.Text(), text) {
			return seen.String()
		}
	}
	require.Failf(t, "the output ended early", "no line has %q", text)
	return ""
}

func TestEveryExampleInTheHelpRuns(t *testing.T) {
	for _, name := range []string{"train", "pocket", "separate", "capacity", "predict", "learn", "fit"} {
		help, err := command(t, "perceptron", name, "--help").Output()
		require.NoError(t, err)
		_, examples, _ := strings.Cut(string(help), "Examples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		require.Contains(t, examples, "perceptron "+name)
		script := command(t, "sh", "-ec", examples)
		script.Dir = t.TempDir()
		out, err := script.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}

func TestHelpLeadsWithTheMostUsedFlagsAndListsEachOnce(t *testing.T) {
	for _, name := range []string{"train", "pocket", "fit", "separate", "capacity", "predict", "learn", "watch", "web"} {
		help, err := command(t, "perceptron", name, "--help").Output()
		require.NoError(t, err)
		_, flags, _ := strings.Cut(string(help), "\n\nMost used:\n")
		require.True(t, strings.HasPrefix(flags, "      --"), name)
		require.Equal(t, 1, strings.Count(flags, "      --server address"), name)
	}
}

func TestARunThatIsCutShortKeepsItsBestWeights(t *testing.T) {
	for name, cut := range map[string]func(*exec.Cmd, *server.Server){
		"Ctrl-C":      func(cmd *exec.Cmd, _ *server.Server) { require.NoError(t, cmd.Process.Signal(os.Interrupt)) },
		"lost server": func(_ *exec.Cmd, s *server.Server) { s.Stop() },
	} {
		s, address, err := startServer()
		require.NoError(t, err)
		t.Cleanup(s.Stop)
		path := filepath.Join(t.TempDir(), "model.json")
		cmd := command(t, "perceptron", "pocket", "--example", "xor", "--epochs", "9000000000000000000", "-o", "jsonl",
			"--save", path, "--server", address, "--retry-for", "0s")
		lines := started(t, cmd)
		await(t, lines, `"errors":1,`)
		_, best, _ := strings.Cut(lines.Text(), `"weights"`)
		cut(cmd, s)
		await(t, lines, "cut_short")
		assert.Contains(t, lines.Text(), best, name)
		require.EqualError(t, cmd.Wait(), "exit status 1", name)
		judged, err := command(t, "perceptron", "predict", path, "--example", "xor").Output()
		require.NoError(t, err)
		assert.Contains(t, string(judged), "1 of 4", name)
	}
}

func TestLearnIsLiveOnAPipe(t *testing.T) {
	cmd := command(t, "perceptron", "learn", "--classes", "no,yes", "-o", "jsonl")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	lines := started(t, cmd)
	for _, step := range [][2]string{{"2,yes\n", `"weights":[2]`}, {"1,no\n", `"weights":[1]`}} {
		_, err := io.WriteString(in, step[0])
		require.NoError(t, err)
		await(t, lines, step[1])
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	await(t, lines, `"event":"result"`)
	require.NoError(t, cmd.Wait())
}

// The batches of a long file, and its messages in the server, use the same memory again and again.
func TestALongFileIsLearnedAsItsOneEpochIsTrained(t *testing.T) {
	s, address, err := startServer()
	require.NoError(t, err)
	t.Cleanup(s.Stop)
	rng, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var text []byte
	for range 6000 {
		text = strconv.AppendInt(text, rng.Int64N(2), 10)
		for index := 1 + rng.IntN(5000); index < 200_000; index += 1 + rng.IntN(5000) {
			text = fmt.Appendf(text, " %d:%v", index, []float64{1, 12, float64(rng.IntN(1e6)) / -1000, rng.Float64()}[rng.IntN(4)])
		}
		text = append(text, '\n')
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, "long.svm"), text, 0o600))
	weightsOf := func(script string) *pb.Sparse {
		out, err := shell(t, folder, script+" --every 0 --save model.json")
		require.NoError(t, err, out)
		model, err := client.LoadModel(filepath.Join(folder, "model.json"))
		require.NoError(t, err)
		return model.GetSparse()
	}
	want := weightsOf("perceptron train long.svm --epochs 1")
	require.Greater(t, len(want.GetIndices()), 100_000)
	for _, script := range []string{
		"perceptron learn --classes 0,1 long.svm",
		"perceptron learn --classes 0,1 long.svm --server " + address,
		"cat long.svm | perceptron learn --classes 0,1",
	} {
		require.True(t, proto.Equal(want, weightsOf(script)), script)
	}
}

func TestALearnThatShowsNoUpdatesStillSavesAfterALostServer(t *testing.T) {
	s, address, err := startServer()
	require.NoError(t, err)
	t.Cleanup(s.Stop)
	path := filepath.Join(t.TempDir(), "model.json")
	cmd := command(t, "perceptron", "learn", "--classes", "no,yes", "-o", "jsonl", "--every", "0", "--save", path,
		"--server", address, "--retry-for", "0s")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	lines := started(t, cmd)
	// The second tally comes after the checkpoint of the first row.
	for rows := range 2 {
		_, err := io.WriteString(in, "2,yes\n")
		require.NoError(t, err)
		await(t, lines, fmt.Sprintf(`"rows":%d`, rows+1))
	}
	s.Stop()
	await(t, lines, "cut_short")
	require.EqualError(t, cmd.Wait(), "exit status 1")
	model, err := client.LoadModel(path)
	require.NoError(t, err)
	require.Equal(t, []float64{2}, model.GetWeights())
}

func TestATerminalGetsTheLiveView(t *testing.T) {
	for _, noColor := range []string{"", "1"} {
		cmd := command(t, "perceptron", "pocket", "--example", "xor", "--epochs", "9000000000000000000")
		cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR="+noColor)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Skip("there is no terminal to be had:", err)
		}
		screen := await(t, bufio.NewScanner(terminal), "mistakes by epoch")
		assert.Contains(t, screen, "a second; fewest errors 1")
		assert.Equal(t, noColor == "", strings.Contains(screen, "\x1b[36m"))
		require.NoError(t, cmd.Process.Kill())
		_ = cmd.Wait()
		require.NoError(t, terminal.Close())
	}
}

// shell runs a script in a folder that has some rows in v.csv, and returns what it printed.
func shell(t *testing.T, folder, script string) (string, error) {
	require.NoError(t, os.WriteFile(filepath.Join(folder, "v.csv"), []byte(someRows), 0o600))
	cmd := command(t, "sh", "-c", script)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	return string(out), err
}

const someRows = "a,b,y\n0,0,no\n0,1,no\n1,0,no\n1,1,yes\n"

func TestNoOutputOverwritesAnInput(t *testing.T) {
	for _, script := range []string{
		"perceptron train - --save v.csv < v.csv",
		"perceptron learn --classes no,yes --save ./v.csv < v.csv",
		"perceptron train /dev/stdin --save v.csv < v.csv",
		"cat v.csv | perceptron separate - --save v.csv",
		"cat v.csv | perceptron learn --classes no,yes --save v.csv",
		"cp v.csv w.csv && perceptron train w.csv --test - --save v.csv < v.csv",
		"ln v.csv v.png && perceptron train v.csv --plot v.png",
		"ln -s v.csv v.svg && perceptron capacity - --trials 2 --plot v.svg < v.csv",
		"ln v.csv v.svg && cat v.svg | perceptron train - --plot v.svg",
		"perceptron train v.csv >> v.csv",
		"perceptron train v.csv --save m.json && perceptron predict m.json v.csv >> v.csv",
		"perceptron train v.csv --save m.png && perceptron train v.csv --from m.png --plot m.png",
		"perceptron train --example and --save v.csv >> v.csv",
		"perceptron train --example and --save v.csv --server localhost:1 --token-file v.csv",
		`perceptron train --example and --save m.png --plot "$PWD/m.png"`,
	} {
		folder := t.TempDir()
		out, err := shell(t, folder, script)
		require.EqualError(t, err, "exit status 2", "%s: %s", script, out)
		assert.Regexp(t, "overwrite|may be the data|standard output goes to|another output", out, script)
		kept, err := os.ReadFile(filepath.Join(folder, "v.csv"))
		require.NoError(t, err)
		assert.Equal(t, someRows, string(kept), script)
	}
}

func TestWithPipedDataAPictureIsStillReplaced(t *testing.T) {
	for _, name := range []string{"p.svg", "p.png", "p.gif"} {
		draw := "cat v.csv | perceptron train - --updates 2 --plot " + name
		out, err := shell(t, t.TempDir(), draw+" && "+draw)
		require.NoError(t, err, out)
	}
}

func TestAClosedPipeEndsThePrintingAndNotARunThatHasFilesToWrite(t *testing.T) {
	for _, script := range []string{
		"perceptron train --example xor --epochs 5000 -o jsonl --save",
		"perceptron pocket --example iris --epochs 300 -o csv --save",
		"yes '1,no\n1,yes' | head -n 20000 | perceptron learn --classes no,yes -o jsonl --save",
		"perceptron train --example xor --epochs 5000 -o jsonl --plot",
	} {
		out, err := shell(t, t.TempDir(), script+" whole.svg >/dev/null && "+script+" piped.svg | head -n 1 && cmp whole.svg piped.svg")
		require.NoError(t, err, "%s: %s", script, out)
	}
	out, err := shell(t, t.TempDir(), "perceptron train --example xor --epochs 9000000000000000000 -o jsonl | head -n 1")
	require.NoError(t, err, out)
}
