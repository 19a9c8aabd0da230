package server

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"google.golang.org/grpc"
	"google.golang.org/grpc/stats"
	"google.golang.org/protobuf/proto"
)

// logged names the middleware's fields that reach the log. An error's text is not among
// them, because it may quote the user's data.
var logged = map[string]string{"grpc.method": "method", "peer.address": "peer", "grpc.code": "code", "grpc.duration": "duration"}

func logCall(logger *slog.Logger) logging.Logger {
	return logging.LoggerFunc(func(ctx context.Context, level logging.Level, _ string, fields ...any) {
		var kept []any
		for field := logging.Fields(fields).Iterator(); field.Next(); {
			if key, value := field.At(); logged[key] != "" {
				kept = append(kept, logged[key], value)
			}
		}
		if isHealth(ctx) && level == logging.LevelInfo {
			level = logging.LevelDebug // A proxy asks every second.
		}
		size := sizesOf(ctx)
		logger.Log(ctx, slog.Level(level), "call",
			append(kept, "received_bytes", size.received.Load(), "sent_bytes", size.sent.Load())...)
	})
}

// sizes is the bytes of one call's messages.
type sizes struct{ received, sent atomic.Int64 }

func sizesOf(ctx context.Context) *sizes { return ctx.Value(sizeCounter{}).(*sizes) }

// sizeCounter is a stats.Handler that gives each call its sizes.
type sizeCounter struct{}

func (sizeCounter) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context {
	return context.WithValue(ctx, sizeCounter{}, &sizes{})
}

func (sizeCounter) HandleRPC(ctx context.Context, event stats.RPCStats) {
	switch payload := event.(type) {
	case *stats.InPayload:
		sizesOf(ctx).received.Add(int64(payload.Length))
	case *stats.OutPayload:
		sizesOf(ctx).sent.Add(int64(payload.Length))
	}
}

func (sizeCounter) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (sizeCounter) HandleConn(context.Context, stats.ConnStats)                       {}

// countResponse counts a unary response, which is sent only after the call is logged.
func countResponse(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	response, err := handler(ctx, request)
	if err == nil {
		sizesOf(ctx).sent.Add(int64(proto.Size(response.(proto.Message))))
	}
	return response, err
}
