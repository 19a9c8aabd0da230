//go:build interop

package interop_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func startWithStore(t *testing.T, store string, flags ...string) *harness.Daemon {
	d, err := harness.StartWith(t.Context(), root+"bin/perceptrond", append(flags, "--store", store, "--lease", "400ms"))
	require.NoError(t, err)
	t.Cleanup(d.Kill)
	return d
}

// partOf returns 100 rows of a set, which starts again after its last.
func partOf(d harness.Data, i int) *pb.Dataset {
	first := i * 100 % len(d.Y)
	return harness.Data{Features: d.Features, X: d.X[first*d.Features:][:100*d.Features], Y: d.Y[first:][:100]}.Dataset()
}

func learnParts(ctx context.Context, c *client.Client, name string, parts []*pb.Dataset) (result *pb.Result, _ error) {
	feed := make(chan *pb.Dataset, len(parts))
	for _, part := range parts {
		feed <- part
	}
	close(feed)
	for event, err := range c.LearnParts(ctx, setupOf(name), feed) {
		if err != nil {
			return nil, err
		}
		result = event.GetResult()
	}
	return result, nil
}

func setupOf(name string) *pb.LearnSetup {
	return &pb.LearnSetup{Name: name, Classes: []string{"-1", "1"}, Settings: &pb.Settings{Average: true, Standardize: true}}
}

// survivesKills feeds a name while the replica that learns is killed 100 times, and started again.
func survivesKills(t *testing.T, store, address string, replicas []*harness.Daemon) {
	const kills = 100
	var outages, acknowledged atomic.Int64
	c, err := client.New(address, client.WithPatience(time.Minute), client.OnRetry(func(error) { outages.Add(1) }))
	require.NoError(t, err)
	defer c.Close()
	feed, stop, ended := make(chan *pb.Dataset), make(chan struct{}), make(chan struct{})
	var sent []*pb.Dataset
	go func() {
		defer close(feed)
		for data := harness.NewData(20_000, 8, 0.05); ; time.Sleep(2 * time.Millisecond) {
			select {
			case feed <- partOf(data, len(sent)):
				sent = append(sent, partOf(data, len(sent)))
			case <-stop:
				return
			}
		}
	}()
	var got *pb.Result
	go func() {
		defer close(ended)
		for event, err := range c.LearnParts(t.Context(), setupOf("m"), feed) {
			if !assert.NoError(t, err) {
				acknowledged.Store(1 << 62)
				return
			}
			acknowledged.Store(max(acknowledged.Load(), event.GetCheckpoint().GetRows()))
			got = event.GetResult()
		}
	}()
	rng := rand.New(rand.NewPCG(1, 2))
	for k, before := 0, int64(0); outages.Load() < kills && !t.Failed(); {
		require.Eventually(t, func() bool { return acknowledged.Load() > before || t.Failed() }, time.Minute, time.Millisecond)
		time.Sleep(time.Duration(rng.Int64N(int64(60 * time.Millisecond))))
		had := outages.Load()
		replicas[k].Kill()
		before = acknowledged.Load()
		if len(replicas) > 1 && had%10 == 0 { // It stays away until the other has taken over.
			require.Eventually(t, func() bool { return acknowledged.Load() > before+5000 }, time.Minute, time.Millisecond)
		}
		replicas[k] = startWithStore(t, store, "--listen", replicas[k].Address)
		named, _, err := replicas[k].Client.GetModel(t.Context(), &pb.GetModelRequest{Name: "m", HeaderOnly: true})
		require.NoError(t, err)
		require.GreaterOrEqual(t, named.GetRows(), before, "an acknowledged row is lost")
		if outages.Load() == had { // That replica was not the one learning.
			k = (k + 1) % len(replicas)
		}
	}
	close(stop)
	<-ended
	want, err := learnParts(t.Context(), startDaemon(t).Client, "", sent)
	require.NoError(t, err)
	assert.True(t, proto.Equal(want, got), "want %v\n got %v", want, got)
	_, stored, err := c.GetModel(t.Context(), &pb.GetModelRequest{Name: "m"})
	require.NoError(t, err)
	assert.True(t, proto.Equal(want.GetModel(), stored))
	t.Logf("%d rows through %d outages", got.GetTally().GetRows(), outages.Load())
}

func TestLearnSurvivesAHundredKillsOnSQLite(t *testing.T) {
	t.Parallel()
	store := filepath.Join(t.TempDir(), "store.db")
	d := startWithStore(t, store)
	survivesKills(t, store, d.Address, []*harness.Daemon{d})
}

func TestLearnSurvivesAHundredKillsAmongReplicas(t *testing.T) {
	t.Parallel()
	store := startPostgres(t)
	replicas := []*harness.Daemon{startWithStore(t, store), startWithStore(t, store)}
	survivesKills(t, store, startProxyOf(t, replicas), replicas)
}

func TestAFrozenReplicaLosesItsNamesAndOverwritesNothing(t *testing.T) {
	store, data := startPostgres(t), harness.NewData(1000, 3, 0.1)
	frozen, other := startWithStore(t, store), startWithStore(t, store)
	run := &pb.TrainRequest{Dataset: data.Dataset(), Settings: &pb.Settings{MaxEpochs: new(int64(100_000))}, Name: "run", Detach: true}
	impatient, err := client.New(frozen.Address, client.WithPatience(0))
	require.NoError(t, err)
	defer impatient.Close()
	feed := make(chan *pb.Dataset, 1)
	feed <- partOf(data, 0)
	var newer *pb.Result
	for event, failure := range impatient.LearnParts(t.Context(), setupOf("m"), feed) {
		if err = failure; event.GetCheckpoint().GetRows() != 100 || newer != nil {
			continue
		}
		_, failure = frozen.Client.Train(t.Context(), run)
		require.NoError(t, errors.Join(failure, frozen.Signal(syscall.SIGSTOP)))
		feed <- partOf(data, 1)
		newer, failure = learnParts(t.Context(), other.Client, "m", []*pb.Dataset{partOf(data, 2)})
		require.NoError(t, failure)
		var replayed *pb.Result
		for event, err := range other.Client.WatchEvents(t.Context(), &pb.WatchRequest{Name: "run", Stream: &pb.StreamOptions{Every: new(int64(0))}}) {
			require.NoError(t, err)
			replayed = event.GetResult()
		}
		assert.EqualValues(t, 100_000, replayed.GetEpochs())
		require.NoError(t, frozen.Signal(syscall.SIGCONT))
	}
	assert.Equal(t, codes.Unavailable, status.Code(err))
	for _, d := range []*harness.Daemon{frozen, other} {
		named, stored, err := d.Client.GetModel(t.Context(), &pb.GetModelRequest{Name: "m"})
		require.NoError(t, err)
		assert.EqualValues(t, 200, named.GetRows())
		assert.True(t, proto.Equal(newer.GetModel(), stored))
	}
}
