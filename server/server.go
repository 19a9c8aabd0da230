// Package server is the perceptron gRPC service. Each call is validated into
// the algorithms' own types, run, and streamed back.
package server

import (
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Server serves PerceptronService, with health and reflection.
type Server struct {
	grpc *grpc.Server
}

// New returns a server that is not yet listening.
func New() *Server {
	s := &Server{grpc: grpc.NewServer(
		grpc.WaitForHandlers(true),
		grpc.UnaryInterceptor(unaryStatus),
		grpc.StreamInterceptor(streamStatus),
	)}
	pb.RegisterPerceptronServiceServer(s.grpc, &service{uploads: newStore()})
	checks := health.NewServer()
	checks.SetServingStatus(pb.PerceptronService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(s.grpc, checks)
	reflection.Register(s.grpc)
	return s
}

// Serve answers calls on listener until Stop.
func (s *Server) Serve(listener net.Listener) error { return s.grpc.Serve(listener) }

// Stop cancels every call, and returns when their work has ended.
func (s *Server) Stop() { s.grpc.Stop() }

type service struct {
	pb.UnimplementedPerceptronServiceServer
	uploads *store
}
