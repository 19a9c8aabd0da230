package client_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
	"google.golang.org/grpc"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server"
)

// answerWithLoopback serves DNS until conn is closed, and returns the types that were asked for.
func answerWithLoopback(conn net.PacketConn) (asked []dnsmessage.Type) {
	packet := make([]byte, 1500)
	for {
		size, from, err := conn.ReadFrom(packet)
		var message dnsmessage.Message
		if err != nil || message.Unpack(packet[:size]) != nil {
			return asked
		}
		question := message.Questions[0]
		asked = append(asked, question.Type)
		message.Response, message.Authoritative = true, true
		if question.Type == dnsmessage.TypeA {
			message.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
			}}
		}
		answer, _ := message.Pack()
		_, _ = conn.WriteTo(answer, from) // Without an answer the call fails, and the test with it.
	}
}

func TestTheFirstCallLooksUpNoTXTRecord(t *testing.T) {
	loopback := net.IPv4(127, 0, 0, 1)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback})
	require.NoError(t, err)
	s := server.New(server.DefaultConfig())
	go func() { _ = s.Serve(listener) }()
	defer s.Stop()
	resolver, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback})
	require.NoError(t, err)
	asked := make(chan []dnsmessage.Type, 1)
	go func() { asked <- answerWithLoopback(resolver) }()

	// An address that names a DNS server is looked up there alone.
	address := fmt.Sprintf("dns://%s/perceptron.test.:%d", resolver.LocalAddr(), listener.Addr().(*net.TCPAddr).Port)
	c, err := client.New(address, client.WithDialOptions(grpc.WithNoProxy()))
	require.NoError(t, err)
	defer c.Close()
	_, err = c.Train(t.Context(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
	assert.NoError(t, err)

	require.NoError(t, resolver.Close())
	types := <-asked
	assert.Contains(t, types, dnsmessage.TypeA)
	assert.NotContains(t, types, dnsmessage.TypeTXT)
}
