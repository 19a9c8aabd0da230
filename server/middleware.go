package server

import (
	"context"
	"fmt"
	"path"
	"runtime/debug"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/perceptron/perceptron/internal/access"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// middleware is what stands between gRPC and a handler. Logs and metrics come first,
// so that they see the status that the client will.
func (s *service) middleware() []grpc.ServerOption {
	metrics := s.metrics()
	logger, logged := logCall(s.config.Logger), []logging.Option{
		logging.WithLogOnEvents(logging.FinishCall),
		logging.WithDurationField(logging.DurationToDurationField),
	}
	recovered := recovery.WithRecoveryHandler(func(p any) error {
		s.config.Logger.Error("panic", "value", fmt.Sprint(p), "stack", string(debug.Stack()))
		return fault.New(fault.KindInternal, "the server failed on this call")
	})
	return []grpc.ServerOption{
		grpc.StatsHandler(sizeCounter{}),
		grpc.ChainUnaryInterceptor(
			logging.UnaryServerInterceptor(logger, logged...), metrics.UnaryServerInterceptor(), countResponse, unaryStatus,
			recovery.UnaryServerInterceptor(recovered), auth.UnaryServerInterceptor(s.authenticate), s.decodeUnary),
		grpc.ChainStreamInterceptor(
			logging.StreamServerInterceptor(logger, logged...), metrics.StreamServerInterceptor(), streamStatus,
			recovery.StreamServerInterceptor(recovered), auth.StreamServerInterceptor(s.authenticate), s.decodeStream),
	}
}

func isHealth(ctx context.Context) bool {
	method, _ := grpc.Method(ctx)
	return path.Dir(method) == "/"+grpc_health_v1.Health_ServiceDesc.ServiceName
}

func (s *service) authenticate(ctx context.Context) (context.Context, error) {
	if s.config.Token == "" || isHealth(ctx) {
		return ctx, nil
	}
	token, _ := auth.AuthFromMD(ctx, "bearer") // A missing token is a wrong one.
	if !access.Matches(token, s.config.Token) {
		return nil, fault.New(fault.KindUnauthenticated, "the bearer token is missing or wrong")
	}
	return ctx, nil
}

func (s *service) metrics() *grpcprom.ServerMetrics {
	calls := grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram())
	if s.config.Metrics != nil {
		s.config.Metrics.MustRegister(calls,
			prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "perceptron_runs", Help: "Calls that are at work."},
				func() float64 { return float64(s.calls.count()) }),
			prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "perceptron_held_bytes", Help: "Bytes that count against --max-memory."},
				func() float64 { return float64(s.memory.Held()) }),
			prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "perceptron_updates_total", Help: "Updates made, sent or not."},
				func() float64 { return float64(s.updates.Load()) }))
	}
	return calls
}

func unaryStatus(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	response, err := handler(ctx, request)
	return response, wire.Status(err)
}

func streamStatus(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return wire.Status(handler(service, stream))
}
