package server_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
	"github.com/perceptron/perceptron/server/internal/store/database"
)

// withStore gives every server that it configures the same new store.
func withStore(t *testing.T) func(*server.Config) {
	return storeAt(filepath.Join(t.TempDir(), "store.db"))
}

func storeAt(path string) func(*server.Config) {
	return func(c *server.Config) { c.Store, c.Lease = database.At(path), 400*time.Millisecond }
}

func getModel(t *testing.T, c *client.Client, name string) (*pb.NamedModel, *pb.Model) {
	t.Helper()
	named, model, err := c.GetModel(t.Context(), &pb.GetModelRequest{Name: name})
	require.NoError(t, err)
	return named, model
}

func awaitName(t *testing.T, c *client.Client, name string, holds func(*pb.NamedModel) bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		named, _, _ := c.GetModel(t.Context(), &pb.GetModelRequest{Name: name, HeaderOnly: true})
		return holds(named)
	}, time.Minute, 5*time.Millisecond)
}

// openStream is a call of Learn that a test feeds by hand.
type openStream struct {
	feed chan *pb.Dataset
	next func() (*pb.Event, error, bool)
	rows int64
}

func openLearn(t *testing.T, c *client.Client, setup string) *openStream {
	s := &openStream{feed: make(chan *pb.Dataset, 1)}
	next, stop := iter.Pull2(c.LearnParts(t.Context(), parse[pb.LearnSetup](t, setup), s.feed))
	s.next = next
	t.Cleanup(stop)
	return s
}

// send returns once the rows are acknowledged.
func (s *openStream) send(rows []*pb.Row) error {
	s.feed <- asRows(rows)
	for s.rows += int64(len(rows)); ; {
		if event, err, _ := s.next(); err != nil || event.GetCheckpoint().GetRows() >= s.rows {
			return err
		}
	}
}

func TestANameKeepsItsModelAndIsTakenOverOnlyOnRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "store.db")
	c := start(t, storeAt(path))
	and := &pb.Dataset{Example: "and"}
	_, err := c.PredictNamed(t.Context(), "m", and)
	assert.Equal(t, "UNKNOWN_NAME", requireRefusal(t, err, codes.NotFound, "nothing has this name").GetReason())
	requireRefusal(t, c.DeleteName(t.Context(), "m"), codes.NotFound, "nothing has this name")
	assert.NoFileExists(t, path)

	result, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: and, Name: "m"})
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	other := start(t, storeAt(path))
	named, model := getModel(t, other, "m")
	requireFields(t, `{"writer":"WRITER_TRAIN","state":"STATE_FINISHED","updates":18,"classes":2,"features":2}`, named)
	assert.Empty(t, named.GetCallId())
	requireSame(t, result.GetModel(), model)
	predictions, err := other.PredictNamed(t.Context(), "m", and)
	require.NoError(t, err)
	requireFields(t, `{"label":"1","score":1,"update":18}`, predictions[3])

	_, err = c.Pocket(t.Context(), &pb.PocketRequest{Dataset: and, Name: "m"})
	requireRefusal(t, err, codes.AlreadyExists, "take it over with replace")
	_, err = c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"or"},"name":"m","replace":true,"settings":{"rate":-1}}`))
	requireRefusal(t, err, codes.InvalidArgument, "settings.rate")
	model.Bias, model.Training, model.LabelName = new(9.0), nil, "y"
	_, err = c.PutModel(t.Context(), &pb.PutModelRequest{Name: "m", Model: model})
	requireRefusal(t, err, codes.AlreadyExists, "in use")
	_, kept := getModel(t, c, "m")
	requireSame(t, result.GetModel(), kept)
	_, err = c.PutModel(t.Context(), &pb.PutModelRequest{Name: "m", Model: model, Replace: true})
	require.NoError(t, err)
	_, kept = getModel(t, other, "m")
	requireSame(t, model, kept)

	require.NoError(t, c.DeleteName(t.Context(), "m"))
	models, err := other.ListModels(t.Context())
	require.NoError(t, err)
	assert.Empty(t, models)
}

func TestNamesAreRefusedPastTheirLimits(t *testing.T) {
	c := start(t, withStore(t), func(c *server.Config) { c.MaxNames, c.MaxStored, c.MaxWatchers = 2, 3000, 0 })
	train := func(example, fields string) error {
		_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"`+example+`"},`+fields+`}`))
		return err
	}
	requireRefusal(t, train("iris", `"name":"a"`), codes.ResourceExhausted, "the limit is 3000 (perceptrond --max-stored)")
	require.NoError(t, errors.Join(train("and", `"name":"a"`), train("and", `"name":"größe.2"`)))
	requireRefusal(t, train("and", `"name":"c"`), codes.ResourceExhausted, "the limit is 2 (perceptrond --max-names)")
	for _, fields := range []string{`"name":"../a"`, `"name":"a b"`, `"name":"` + strings.Repeat("n", 129) + `"`, `"detach":true`, `"replace":true`,
		`"call_id":"a"`, `"origin":{}`} {
		requireRefusal(t, train("and", fields), codes.InvalidArgument, "name")
	}
	_, err := collect(c.WatchEvents(t.Context(), &pb.WatchRequest{Name: "a"}))
	requireRefusal(t, err, codes.ResourceExhausted, "--max-watchers")
	_, err = start(t).Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"name":"a"}`))
	requireRefusal(t, err, codes.FailedPrecondition, "keeps no names")
}

func TestANameAnswersWhileItLearnsAndGoesOnLater(t *testing.T) {
	c, all := start(t, withStore(t)), noisyRows(90, 2)
	const setup = `{"classes":["d","e"],"settings":{"average":true,"standardize":true}`
	s := openLearn(t, c, setup+`,"name":"m"}`)
	for end := 30; end <= 60; end += 30 {
		require.NoError(t, s.send(all[end-30:end]))
		want := resultOf(learnAll(t, c, parse[pb.LearnSetup](t, setup+`}`), asRows(all[:end])))
		wanted, err := c.Predict(t.Context(), want.GetModel(), asRows(all[:1]))
		require.NoError(t, err)
		got, err := c.PredictNamed(t.Context(), "m", asRows(all[:1]))
		require.NoError(t, err)
		wanted[0].Update = want.Updates
		requireSame(t, wanted[0], got[0])
	}
	_, err := c.Learn(t.Context(), parse[pb.LearnSetup](t, `{"name":"m","settings":{"rate":3}}`), fed())
	requireRefusal(t, err, codes.InvalidArgument, "other settings")
	_, err = c.CancelRun(t.Context(), "m")
	require.NoError(t, err)
	assert.Equal(t, "ENDED", requireRefusal(t, s.send(all[60:]), codes.Aborted, "cancelled").GetReason())
	requireSame(t, resultOf(learnAll(t, c, parse[pb.LearnSetup](t, setup+`}`), asRows(all))),
		resultOf(learnAll(t, c, &pb.LearnSetup{Name: "m"}, asRows(all[60:]))))
}

func TestEachRowOfEachProducerCountsOnce(t *testing.T) {
	c := start(t, withStore(t))
	var producers sync.WaitGroup
	_, parts := streamOf(t, "classes", "", 1000)
	for _, id := range []string{"a", "b", "c"} {
		producers.Go(func() {
			// It stops after some rows, and later sends them all.
			for _, some := range [][]*pb.Dataset{{parts[0], parts[1], asRows(parts[2].Rows[:7])}, parts} {
				setup, _ := streamOf(t, "classes", `,"name":"m","producer":"`+id+`"`, 0)
				_, err := collect(c.LearnParts(t.Context(), setup, fedParts(some...)))
				assert.NoError(t, err)
			}
		})
	}
	producers.Wait()
	named, _ := getModel(t, c, "m")
	assert.EqualValues(t, 3*900, named.GetRows())
	require.Len(t, named.GetProducers(), 3)
	for _, p := range named.GetProducers() {
		assert.EqualValues(t, 1000, p.GetRows())
	}
	events := learnAll(t, c, &pb.LearnSetup{Name: "m", Producer: "b", FirstRow: 990}, parts[0])
	assert.EqualValues(t, 1000, events[0].GetStarted().GetLearnedRows())
	assert.EqualValues(t, 3*900+36, resultOf(events).GetTally().GetRows())
}

func TestOneReplicaLearnsAtATimeAndAStaleOneCannotWrite(t *testing.T) {
	shared, all := withStore(t), noisyRows(60, 2)
	slow := func(c *server.Config) { c.Lease = time.Hour } // It then finds out only by writing.
	_, first := serve(t, shared, slow)
	_, second := serve(t, shared)
	one, other := connect(t, first, client.WithPatience(0)), connect(t, second, client.WithPatience(0))
	s := openLearn(t, one, `{"classes":["d","e"],"name":"m","call_id":"c"}`)
	s.feed <- asRows(all[:20])
	_, err, _ := s.next()
	require.NoError(t, err)
	awaitName(t, other, "m", func(n *pb.NamedModel) bool { return n.GetRows() == 18 })
	_, err = other.Learn(t.Context(), &pb.LearnSetup{Name: "m"}, fed(all[20:]...))
	assert.Equal(t, "NAME_HELD", requireRefusal(t, err, codes.Unavailable, "another replica").GetReason())

	want, err := other.Learn(t.Context(), &pb.LearnSetup{Name: "m", CallId: "c"}, fed(all...))
	require.NoError(t, err)
	assert.EqualValues(t, 54, want.GetTally().GetRows())
	s.rows = 20
	requireRefusal(t, s.send(all[50:]), codes.Unavailable, "taken it over")
	for _, c := range []*client.Client{one, other} {
		_, got := getModel(t, c, "m")
		requireSame(t, want.GetModel(), got)
	}
}

// smallDisk is a SQLite file that cannot grow past some pages.
type smallDisk struct{ server.Database }

func (d smallDisk) Open(ctx context.Context, create bool) (reader, writer *sql.DB, err error) {
	if reader, writer, err = d.Database.Open(ctx, create); writer != nil {
		_, err = writer.ExecContext(ctx, "PRAGMA max_page_count = 20")
	}
	return reader, writer, err
}

func TestAFullDiskFailsTheCallAndKeepsTheLastState(t *testing.T) {
	c := start(t, withStore(t), func(c *server.Config) { c.Store = smallDisk{c.Store} })
	row := func(values int, label string) []*pb.Row {
		x := &pb.Sparse{Values: slices.Repeat([]float64{1}, values)}
		for j := range values {
			x.Indices = append(x.Indices, int32(j))
		}
		return []*pb.Row{{Sparse: x, Class: &pb.Row_Label{Label: label}}}
	}
	s := openLearn(t, c, `{"classes":["a","b"],"name":"m","producer":"p"}`)
	require.NoError(t, s.send(row(3, "b")))
	_, want := getModel(t, c, "m")
	assert.Equal(t, "STORE_FULL", requireRefusal(t, s.send(row(50_000, "a")), codes.ResourceExhausted, "keeps its last state").GetReason())
	named, got := getModel(t, c, "m")
	requireSame(t, want, got)
	requireFields(t, `{"state":"STATE_FAILED","rows":1,"producers":[{"id":"p","rows":1}]}`, named)

	x, y := cloud(1, 1000, 50, false)
	_, err := c.Train(t.Context(), &pb.TrainRequest{Dataset: rows(t, x, y), Name: "m", Replace: true})
	requireRefusal(t, err, codes.ResourceExhausted, "cannot be written")
	_, got = getModel(t, c, "m")
	requireSame(t, want, got)
}

func TestANamedRunOutlivesItsServer(t *testing.T) {
	c, replace := replaceable(t, withStore(t))
	x, y := cloud(1, 2000, 50, false)
	request := &pb.TrainRequest{Dataset: rows(t, x, y), Settings: &pb.Settings{MaxEpochs: new(int64(8))}}
	whole, err := collect(c.TrainEvents(t.Context(), request))
	require.NoError(t, err)
	request.Name = "attached"
	requireSame(t, &pb.TrainResponse{Events: whole}, &pb.TrainResponse{Events: disturbed(t, c.TrainEvents(t.Context(), request), len(whole), replace)})

	const settings = `{"dataset":{"example":"xor"},"settings":{"max_epochs":%d}%s}`
	want, err := c.Train(t.Context(), parse[pb.TrainRequest](t, fmt.Sprintf(settings, 300_000, "")))
	require.NoError(t, err)
	events := trainEvents(t, c, fmt.Sprintf(settings, 300_000, `,"name":"detached","detach":true`))
	require.Len(t, events, 1)
	requireFields(t, `{"name":"detached","state":"STATE_RUNNING"}`, events[0].GetNamed())
	replace()
	awaitName(t, c, "detached", func(n *pb.NamedModel) bool { return n.GetState() == pb.State_STATE_FINISHED })
	_, got := getModel(t, c, "detached")
	requireSame(t, want.GetModel(), got)
}

func TestTheFirstStoreOpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	kept, err := os.ReadFile("testdata/store-1.db")
	require.NoError(t, errors.Join(err, os.WriteFile(path, kept, 0o600)))
	c := start(t, storeAt(path))
	events, err := collect(c.WatchEvents(t.Context(), &pb.WatchRequest{Name: "and"}))
	require.NoError(t, err)
	assert.Len(t, only(events, (*pb.Event).GetUpdate), 18)
	requireFields(t, `{"weights":[3,2],"bias":-4}`, resultOf(events))
	result, err := c.Learn(t.Context(), &pb.LearnSetup{Name: "live", Producer: "p", FirstRow: 2}, fed(parse[pb.Row](t, `{"x":[-1],"label":"yes"}`)))
	require.NoError(t, err)
	requireFields(t, `{"updates":3,"weights":[0],"bias":1}`, result)
}

func TestAProducerThatComesBackMustStillSuitTheModel(t *testing.T) {
	c := start(t, withStore(t))
	learn := func(fields string) error {
		_, err := c.Learn(t.Context(), parse[pb.LearnSetup](t, `{"name":"m",`+fields+`}`), fed(noisyRows(5, 2)...))
		return err
	}
	for range 2 {
		require.NoError(t, learn(`"producer":"p","positive":"d","feature_names":["a","b","c"],"settings":{"bias":1}`))
	}
	requireRefusal(t, learn(`"producer":"p","positive":"e"`), codes.InvalidArgument, "setup.positive: the model has its own classes")
	requireRefusal(t, learn(`"producer":"p","feature_names":["b","a","c"]`), codes.InvalidArgument, "in that order")
	for _, part := range []string{`{"packed":{"features":3,"starts":"AAAA"}}`, `{"positive":"e","rows":[{},{},{},{},{},{"x":[1,2,3],"label":"d"}]}`} {
		_, err := collect(c.LearnParts(t.Context(), &pb.LearnSetup{Name: "m", Producer: "p"}, fedParts(parse[pb.Dataset](t, part))))
		requireRefusal(t, err, codes.InvalidArgument, "part")
	}
	requireRefusal(t, learn(`"producer":"q","settings":{"bias":1}`), codes.InvalidArgument, "name: it gives the start already")
}

func TestAClientThatDoesNotReadItsModelIsCutOff(t *testing.T) {
	_, address := serve(t, withStore(t), func(c *server.Config) { c.StallTimeout, c.MaxRuns = 500*time.Millisecond, 1 })
	c, model := connect(t, address), parse[pb.Model](t, `{"version":3,"classes":["a","b"],"degree":1,"bias":0,"features":300000,"sparse":{}}`)
	for j := range model.GetFeatures() {
		model.Sparse.Indices, model.Sparse.Values = append(model.Sparse.Indices, j), append(model.Sparse.Values, 1)
	}
	_, err := c.PutModel(t.Context(), &pb.PutModelRequest{Name: "m", Model: model})
	require.NoError(t, err)
	stalled, err := pb.NewPerceptronServiceClient(dial(t, address)).GetModel(t.Context(), &pb.GetModelRequest{Name: "m"})
	require.NoError(t, err)
	_, err = stalled.Header()
	require.NoError(t, err)
	awaitName(t, c, "m", func(n *pb.NamedModel) bool { return n != nil })
}
