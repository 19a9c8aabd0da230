package web

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// joiningConn joins what the server sends in parts, since those are in protobuf's encoding.
type joiningConn struct{ grpc.ClientConnInterface }

func (c joiningConn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := c.ClientConnInterface.NewStream(ctx, desc, method, options...)
	return &joiningStream{ClientStream: stream}, err
}

type joiningStream struct {
	grpc.ClientStream
	joiner pb.Joiner
}

// batch is a response that has events.
type batch interface {
	proto.Message
	GetEvents() []*pb.Event
}

func (s *joiningStream) RecvMsg(into any) error {
	switch response := into.(type) {
	case batch:
		return s.receiveEvents(response)
	case *pb.GetModelResponse:
		return s.receiveModel(response)
	}
	return s.ClientStream.RecvMsg(into)
}

func (s *joiningStream) receiveEvents(response batch) error {
	for {
		if err := s.ClientStream.RecvMsg(response); err != nil {
			return err
		}
		whole, err := s.joiner.Join(response.GetEvents())
		if message := response.ProtoReflect(); err != nil || len(whole) > 0 {
			message.Mutable(message.Descriptor().Fields().ByName("events")).List().Truncate(len(whole))
			return err
		}
	}
}

func (s *joiningStream) receiveModel(response *pb.GetModelResponse) error {
	if err := s.ClientStream.RecvMsg(response); err != nil {
		return err
	}
	var next pb.GetModelResponse
	err := s.ClientStream.RecvMsg(&next)
	for ; err == nil; err = s.ClientStream.RecvMsg(&next) {
		response.Part = append(response.Part, next.GetPart()...)
	}
	if !errors.Is(err, io.EOF) {
		return err
	} else if len(response.GetPart()) == 0 {
		return nil
	}
	encoded := response.GetPart()
	response.Part, response.Model = nil, &pb.Model{}
	return proto.Unmarshal(encoded, response.Model)
}
