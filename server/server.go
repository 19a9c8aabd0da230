// Package server is the perceptron gRPC service. Each call is admitted, checked,
// run, and streamed back. For a server inside your own process, see
// [github.com/perceptron/perceptron/server/local].
package server

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	_ "google.golang.org/grpc/encoding/gzip" // lets clients compress their calls
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/perceptron/perceptron/internal/buffers"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/store"
)

// Server serves PerceptronService, with health and reflection.
type Server struct {
	grpc    *grpc.Server
	health  *health.Server
	service *service
}

type service struct {
	pb.UnimplementedPerceptronServiceServer
	config   Config
	calls    *calls
	memory   *quota.Pool
	uploads  *uploadStore
	watchers *calls
	turns    *semaphore.Weighted // the cores that watchers may keep busy
	names    *registry.Registry
	learners learners
	detached detachedRuns
	updates  atomic.Int64 // made by all runs so far
}

const (
	// streamsPerConnection bounds what one client can hold with calls that never
	// start, or whose last bytes it never reads.
	streamsPerConnection = 1024
	// flushGrace is how long the calls that the server ends have to say so.
	flushGrace       = time.Second
	handshakeTimeout = 20 * time.Second
)

// New returns a server with the limits of config. It answers nothing until [Server.Serve] is called.
func New(config Config) *Server {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	limits := quota.Limits{Features: min(config.MaxFeatures, data.MaxFeatures), DatasetBytes: config.MaxDataset}
	limits.TotalBytes = config.MaxMemory
	s := &service{
		config:   config,
		calls:    newCalls(config.MaxRuns, "%d runs are at work; the limit is %d${--max-runs}"),
		watchers: newCalls(config.MaxWatchers, "there are %d watchers; the limit is %d${--max-watchers}"),
		turns:    semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))),
		memory:   quota.NewPool(limits),
		uploads:  newUploadStore(config.UploadIdle),
	}
	s.names = registry.New(store.New(config.Store, store.Limits{Names: config.MaxNames, Bytes: config.MaxStored}), s.memory, config.Lease)
	s.detached.start(s)
	options := append(s.middleware(),
		grpc.WaitForHandlers(true),
		grpc.ForceServerCodecV2(lateCodec{encoding.GetCodecV2("proto")}),
		experimental.BufferPool(buffers.Pool),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.MaxConcurrentStreams(streamsPerConnection),
		// The server's own pings find dead peers, and keep quiet streams alive through
		// routers that forget them.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: max(config.StallTimeout, 10*time.Minute)}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}))
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	server := &Server{grpc: grpc.NewServer(options...), health: health.NewServer(), service: s}
	pb.RegisterPerceptronServiceServer(server.grpc, s)
	server.health.SetServingStatus(pb.PerceptronService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(server.grpc, server.health)
	reflection.Register(server.grpc)
	return server
}

// Serve answers calls on listener until Shutdown or Stop.
func (s *Server) Serve(listener net.Listener) error { return s.grpc.Serve(listener) }

// Shutdown reports NOT_SERVING, refuses new calls and waits up to grace for those at
// work. It ends the rest with UNAVAILABLE, and returns at most two seconds later.
func (s *Server) Shutdown(grace time.Duration) {
	s.health.Shutdown()
	s.service.calls.drain(grace)
	s.service.watchers.drain(0)
	// GracefulStop alone would wait for a stalled reader or a health watch, and even Stop waits for a peer that
	// is silent in its handshake.
	force := time.AfterFunc(flushGrace, s.grpc.Stop)
	defer force.Stop()
	waiting, stopped := context.WithTimeout(context.Background(), 2*flushGrace)
	go func() {
		s.grpc.GracefulStop()
		s.service.close()
		stopped()
	}()
	<-waiting.Done()
	s.service.uploads.clear()
}

// Stop cuts every connection, and returns when the calls' work has ended.
func (s *Server) Stop() {
	s.grpc.Stop()
	s.service.close()
}

// close frees all that the service holds, once no call is at work.
func (s *service) close() {
	s.detached.stop()
	s.names.Close()
	s.uploads.clear()
}
