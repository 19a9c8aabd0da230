package cli_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/perceptron/perceptron/internal/dev/harness"
)

const rpcs = "/perceptron.v1.PerceptronService/"

// site is a running perceptron web.
type site struct {
	t       *testing.T
	address string
}

func startWeb(t *testing.T, flags ...string) site {
	cmd := exec.CommandContext(t.Context(), "perceptron", append([]string{"web", "--no-open", "--listen", "127.0.0.1:0"}, flags...)...)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	require.Contains(t, line, "serving on")
	return site{t, regexp.MustCompile(`127[.\d]+:\d+`).FindString(line)}
}

// answer is a response, and whether it was broken off.
type answer struct {
	status int
	header http.Header
	lines  []string
	broken bool
}

func (a answer) last(path string) string { return gjson.Get(a.lines[len(a.lines)-1], path).String() }

// send takes headers as names and values in turn.
func (s site) send(method, path string, body io.Reader, headers ...string) answer {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+path, body)
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, strings.Split(strings.TrimSpace(string(text)), "\n"), err != nil}
}

func (s site) call(rpc, body string, headers ...string) answer {
	return s.send(http.MethodPost, rpcs+rpc, strings.NewReader(body), headers...)
}

// resultIn returns a field of the last event of a stream's line.
func resultIn(line, field string) string {
	return gjson.Get(line, "result.events.@reverse.0.result."+field).String()
}

const and = `{"dataset":{"example":"and"}}`

func TestTheAPIOverHTTP(t *testing.T) {
	s := startWeb(t)
	trained := s.call("Train", and)
	assert.Equal(t, "[3,2]", resultIn(trained.lines[len(trained.lines)-1], "weights"))
	assert.False(t, trained.broken)
	assert.Equal(t, "VERDICT_SEPARABLE", s.call("Separate", and).last("verdict"))
	id := s.call("UploadDataset", `{"part":{"rows":[{"x":[1],"y":1}]}} {"part":{"rows":[{"x":[2],"y":0}]}}`).last("id")
	assert.Equal(t, "2", s.call("Separate", `{"dataset":{"id":"`+id+`"}}`).last("rows"))

	for _, c := range []struct {
		rpc, body string
		status    int
		cause     string
	}{
		{"Train", `{"dataset":{"exampel":"and"}}`, 400, `unknown field "exampel"`},
		{"Train", and + and, 400, "more follows it"},
		{"Train", `{"dataset":`, 400, "unexpected EOF"},
		{"Train", `{"dataset":{"example":"nand"}}`, 400, "dataset.example"},
		{"Train?every=0", and, 400, "not in the URL"},
		{"Separate", `{"dataset":{"id":"gone"}}`, 404, "dataset.id"},
		{"Learn", `{"setup":{"clases":["a","b"]}}`, 400, `unknown field "clases"`},
		{"UploadDataset", `{"part":{"rows":[{"x":[1],"y":1}]}} {"prat":{}}`, 400, "message 2 of the body"},
		{"Train", `{"dataset":{"example":"iris"},"settings":{"degree":500}}`, 413, "limit"},
		{"Train", `{"name":"` + strings.Repeat("n", 8<<20) + `"}`, 413, "of the body: it passes the limit of 8 MiB"},
		{"Trian", and, 404, "no RPC"},
	} {
		refused := s.call(c.rpc, c.body)
		assert.Equal(t, c.status, refused.status, c.cause)
		assert.Contains(t, refused.last("error.message"), c.cause)
	}
}

func TestAStreamThatFailsNeverLooksFinished(t *testing.T) {
	s := startWeb(t)
	overflow := s.call("Train", `{"dataset":{"rows":[{"x":[1e200],"y":1},{"x":[1e200],"y":0}]}}`)
	assert.Equal(t, "NOT_FINITE", overflow.last("error.details.0.reason"))
	assert.True(t, overflow.broken)

	const setup, row = `{"setup":{"classes":["0","1"],"stream":{"every":0}}}`, `{"part":{"rows":[{"x":[1],"y":1},{"x":[2],"y":0}]}}` + "\n"
	for _, rest := range []string{`{"part":{"rwos":[]}}` + row, `{"part":`} {
		cut := s.call("Learn", setup+row+rest)
		assert.Contains(t, cut.last("error.message"), "message 3 of the body")
		assert.Equal(t, "STOP_FAILED", resultIn(cut.lines[len(cut.lines)-2], "stop"))
		assert.Equal(t, "2", resultIn(cut.lines[len(cut.lines)-2], "tally.rows"))
		assert.True(t, cut.broken)
	}
	whole := s.call("Learn", setup+strings.Repeat(row, 20_000))
	assert.Equal(t, "40000", resultIn(whole.lines[len(whole.lines)-1], "tally.rows"))
}

func TestWhatComesInPartsIsJoinedForHTTP(t *testing.T) {
	program := filepath.Join(t.TempDir(), "perceptrond.exe")
	require.NoError(t, exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../../server/cmd/perceptrond").Run())
	d, err := harness.StartWith(t.Context(), program, []string{"--store", filepath.Join(t.TempDir(), "store.db")})
	require.NoError(t, err)
	defer d.Kill()
	s := startWeb(t, "--server", d.Address)
	var rows []string
	for k := range 60 {
		rows = append(rows, fmt.Sprintf(`{"sparse":{"indices":[%d],"values":[1]},"label":"c%d"}`, k, k%30))
	}
	trained := s.call("Train", `{"name":"big","dataset":{"features":15000,"rows":[`+strings.Join(rows, ",")+`]},
		"settings":{"init":"INIT_RANDOM","max_epochs":1},"stream":{"every":0}}`)
	assert.Equal(t, "15000", resultIn(trained.lines[len(trained.lines)-1], "model.class_weights.29.sparse.values.#"))
	assert.Equal(t, "15000", s.call("GetModel", `{"name":"big"}`).last("result.model.class_weights.29.sparse.values.#"))
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := startWeb(t)
	for _, headers := range [][]string{
		{"Origin", "https://example.com"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Sec-Fetch-Site", "same-site"},
		{"Host", "example.com"}, {"Host", "localhost.example.com:8080"},
	} {
		assert.Equal(t, 403, s.call("Train", and, headers...).status, headers)
		assert.Equal(t, 403, s.send(http.MethodOptions, rpcs+"Train", nil, headers...).status, headers)
		assert.Equal(t, 403, s.send(http.MethodGet, "/", nil, headers...).status, headers)
	}
	assert.Equal(t, 200, s.call("Train", and, "Origin", "http://localhost:9", "Host", "localhost:9").status)
	assert.Equal(t, 405, s.send(http.MethodGet, rpcs+"ListModels", nil).status)
	linked := s.send(http.MethodGet, "/", nil, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document")
	assert.Equal(t, 200, linked.status)
	assert.Contains(t, linked.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
}

func TestEveryCallNeedsTheToken(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte("secret"), 0o600))
	s := startWeb(t, "--token-file", file)
	assert.Equal(t, 401, s.call("Train", and).status)
	assert.Equal(t, 401, s.call("Train", and, "Authorization", "Bearer guess").status)
	assert.Equal(t, 401, s.send(http.MethodPost, "/page/command", nil).status)
	assert.Equal(t, 200, s.call("Train", and, "Authorization", "Bearer secret").status)
}

func TestThePageReachesNoFileOfTheServer(t *testing.T) {
	s, path := startWeb(t), filepath.Join(t.TempDir(), "model.json")
	train := func(flag string) answer {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		require.NoError(t, form.WriteField("command", "train"))
		require.NoError(t, form.WriteField("flag", flag))
		file, err := form.CreateFormFile("data", path)
		require.NoError(t, err)
		fmt.Fprint(file, "x,y\n1,no\n3,yes\n")
		require.NoError(t, form.Close())
		return s.send(http.MethodPost, "/page/command", &body, "Content-Type", form.FormDataContentType())
	}
	assert.Equal(t, "true", train("--average").last("done"))
	for _, flag := range []string{"--save=" + path, "--from=" + path, "--test=" + path, "--tensorboard=" + path, "--server=127.0.0.1:1", path, "-o"} {
		assert.Contains(t, train(flag).last("error.message"), "the page may not give")
	}
	assert.NoFileExists(t, path)
}

func TestAClientThatStallsIsCutOff(t *testing.T) {
	s := startWeb(t, "--stall-timeout", "300ms")
	const endless = `{"dataset":{"example":"xor"},"settings":{"max_epochs":9e18}}`
	const start = "POST " + rpcs + "Train HTTP/1.1\r\nHost: localhost\r\n"
	for name, sent := range map[string]string{
		"idle": "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", "headers": start, "body": start + "Content-Length: 9\r\n\r\n{",
		"reader": fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", start, len(endless), endless),
	} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.address)
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprint(conn, sent)
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		for ; name == "reader" && err == nil; time.Sleep(50 * time.Millisecond) { // A write fails once the server has closed.
			_, err = conn.Write([]byte("\n"))
		}
		if err == nil {
			_, err = io.Copy(io.Discard, conn)
		}
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, name)
	}

	// A call that is quiet, and the rows of Learn, may take longer.
	quiet := s.call("Train", `{"dataset":{"example":"xor"},"settings":{"max_epochs":9e18,"time_limit":"1s"},"stream":{"every":0}}`)
	assert.Equal(t, "STOP_TIME_LIMIT", resultIn(quiet.lines[len(quiet.lines)-1], "stop"))
	body, rows := io.Pipe()
	go func() {
		fmt.Fprint(rows, `{"setup":{"classes":["0","1"]}}`)
		time.Sleep(time.Second)
		fmt.Fprint(rows, `{"part":{"rows":[{"x":[1],"y":1}]}}`)
		rows.Close()
	}()
	slow := s.send(http.MethodPost, rpcs+"Learn", body)
	assert.Equal(t, "STOP_END_OF_INPUT", resultIn(slow.lines[len(slow.lines)-1], "stop"))
}
